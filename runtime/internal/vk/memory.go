package vk

import (
	"errors"
	"unsafe"

	"github.com/goki/vulkan"
)

// Handles of memory and of what lives in it.
type (
	DeviceMemory uintptr
	Buffer       uintptr
	Image        uintptr
)

// Format is a VkFormat.
type Format = vulkan.Format

// Requirements is what a buffer or image asks of its memory.
type Requirements struct {
	Size, Alignment                     uint64
	TypeBits                            uint32
	PrefersDedicated, RequiresDedicated bool
}

// Resource is a buffer or an image: one of the two is set.
type Resource struct {
	Image  Image
	Buffer Buffer
}

func (d *Device) sharing() (vulkan.SharingMode, uint32, []uint32) {
	if len(d.families) > 1 {
		return vulkan.SharingModeConcurrent, uint32(len(d.families)), d.families
	}
	return vulkan.SharingModeExclusive, 0, nil
}

// NewBuffer creates a buffer for every use that compute work has.
func (d *Device) NewBuffer(size int) (Buffer, error) {
	usage := vulkan.BufferUsageTransferSrcBit | vulkan.BufferUsageTransferDstBit | vulkan.BufferUsageIndirectBufferBit |
		vulkan.BufferUsageStorageBufferBit | vulkan.BufferUsageUniformBufferBit |
		vulkan.BufferUsageStorageTexelBufferBit | vulkan.BufferUsageUniformTexelBufferBit
	if d.addresses {
		usage |= vulkan.BufferUsageShaderDeviceAddressBit
	}
	info := &vulkan.BufferCreateInfo{SType: vulkan.StructureTypeBufferCreateInfo, Size: vulkan.DeviceSize(size), Usage: vulkan.BufferUsageFlags(usage)}
	info.SharingMode, info.QueueFamilyIndexCount, info.PQueueFamilyIndices = d.sharing()
	return create[Buffer](d, "vkCreateBuffer", info, vulkan.CreateBuffer)
}

// Requirements asks what memory a resource needs.
func (d *Device) Requirements(r Resource) Requirements {
	info := bufferMemoryRequirementsInfo2{header{sType: vulkan.StructureTypeBufferMemoryRequirementsInfo2}, uintptr(r.Buffer)}
	ask := d.fn.GetBufferMemoryRequirements2
	if r.Image != 0 {
		info.sType, info.handle, ask = vulkan.StructureTypeImageMemoryRequirementsInfo2, uintptr(r.Image), d.fn.GetImageMemoryRequirements2
	}
	dedicated := memoryDedicatedRequirements{header: header{sType: vulkan.StructureTypeMemoryDedicatedRequirements}}
	out := memoryRequirements2{header: header{vulkan.StructureTypeMemoryRequirements2, unsafe.Pointer(&dedicated)}}
	ask.call(d.Handle, uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&out)), 0, 0, 0)
	if imposed := d.Physical.imposed; imposed != nil {
		out.typeBits = 1<<imposed.TypeCount - 1
	}
	return Requirements{out.size, out.alignment, out.typeBits, dedicated.prefers != 0, dedicated.requires != 0}
}

// Allocate allocates memory, dedicated to a resource unless that is zero.
func (d *Device) Allocate(size int, memoryType int, dedicated Resource) (DeviceMemory, error) {
	if d.Physical.imposed != nil {
		memoryType = 0
	}
	info := memoryAllocateInfo{header{sType: vulkan.StructureTypeMemoryAllocateInfo}, uint64(size), uint32(memoryType)}
	if d.addresses {
		flags := &memoryAllocateFlagsInfo{header{sType: vulkan.StructureTypeMemoryAllocateFlagsInfo}, uint32(vulkan.MemoryAllocateDeviceAddressBit), 0}
		info.chain(&flags.header)
	}
	if dedicated != (Resource{}) {
		owner := &memoryDedicatedAllocateInfo{header{sType: vulkan.StructureTypeMemoryDedicatedAllocateInfo}, dedicated}
		info.chain(&owner.header)
	}
	var memory DeviceMemory
	err := d.fn.AllocateMemory.check(d.Handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&memory)), 0, 0)
	return memory, err
}

// Map maps all of an allocation until it is freed.
func (d *Device) Map(memory DeviceMemory, size int) ([]byte, error) {
	var data unsafe.Pointer
	if err := check("vkMapMemory", func() Result {
		return vulkan.MapMemory(d.raw, as[vulkan.DeviceMemory](memory), 0, vulkan.DeviceSize(size), 0, &data)
	}); err != nil {
		return nil, err
	}
	if uintptr(data) == ^uintptr(0) { // some Mesa versions pass on a failed mmap as success
		return nil, errors.New("the driver could not map memory; lavapipe may need XDG_RUNTIME_DIR to be set")
	}
	return unsafe.Slice((*byte)(data), size), nil
}

// Free frees memory, mapped or not.
func (d *Device) Free(memory DeviceMemory) {
	vulkan.FreeMemory(d.raw, as[vulkan.DeviceMemory](memory), nil)
}

// Flush hands the host's writes to non-coherent memory to the device.
func (d *Device) Flush(memory DeviceMemory, offset, size int) error {
	return d.mappedRange(d.fn.FlushMappedMemoryRanges, memory, offset, size)
}

// Invalidate lets the host see the device's writes to non-coherent memory.
func (d *Device) Invalidate(memory DeviceMemory, offset, size int) error {
	return d.mappedRange(d.fn.InvalidateMappedMemoryRanges, memory, offset, size)
}

func (d *Device) mappedRange(call proc, memory DeviceMemory, offset, size int) error {
	info := mappedMemoryRange{header{sType: vulkan.StructureTypeMappedMemoryRange}, memory, offset, size}
	return call.check(d.Handle, 1, uintptr(unsafe.Pointer(&info)), 0, 0, 0)
}

// Bind gives a resource its memory.
func (d *Device) Bind(r Resource, memory DeviceMemory, offset int) error {
	raw, at := as[vulkan.DeviceMemory](memory), vulkan.DeviceSize(offset)
	if r.Image != 0 {
		return check("vkBindImageMemory", func() Result { return vulkan.BindImageMemory(d.raw, as[vulkan.Image](r.Image), raw, at) })
	}
	return check("vkBindBufferMemory", func() Result { return vulkan.BindBufferMemory(d.raw, as[vulkan.Buffer](r.Buffer), raw, at) })
}

// DestroyResource destroys a buffer or image.
func (d *Device) DestroyResource(r Resource) {
	if r.Image != 0 {
		vulkan.DestroyImage(d.raw, as[vulkan.Image](r.Image), nil)
	} else {
		vulkan.DestroyBuffer(d.raw, as[vulkan.Buffer](r.Buffer), nil)
	}
}

// Address is where shaders find a buffer.
func (d *Device) Address(buffer Buffer) uint64 {
	info := bufferDeviceAddressInfo{header{sType: vulkan.StructureTypeBufferDeviceAddressInfo}, buffer}
	return d.fn.GetBufferDeviceAddress.call(d.Handle, uintptr(unsafe.Pointer(&info)), 0, 0, 0, 0)
}
