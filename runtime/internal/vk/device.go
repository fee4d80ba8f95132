package vk

import (
	"slices"
	"unsafe"

	"github.com/goki/vulkan"

	"github.com/vkscript/vkscript/runtime/internal/dynlib"
)

// Device is a VkDevice.
type Device struct {
	Physical *Physical
	Handle   uintptr

	raw       vulkan.Device
	borrowed  bool
	families  []uint32 // those in use, which share every buffer and image
	addresses bool
	fn        deviceFunctions
}

type deviceFunctions struct {
	GetDeviceQueue, QueueSubmit, QueueWaitIdle, WaitSemaphores, GetSemaphoreCounterValue,
	GetBufferMemoryRequirements2, GetImageMemoryRequirements2, GetBufferDeviceAddress, AllocateMemory,
	FlushMappedMemoryRanges, InvalidateMappedMemoryRanges, CreateSemaphore, CreateImageView,
	CreateDescriptorSetLayout, CreatePipelineLayout, CreateComputePipelines, CreateDescriptorPool, ResetDescriptorPool,
	CreateDescriptorUpdateTemplate, DestroyDescriptorUpdateTemplate, AllocateDescriptorSets, UpdateDescriptorSetWithTemplate,
	ResetCommandPool, BeginCommandBuffer, EndCommandBuffer, ResetQueryPool, GetCalibratedTimestampsEXT,
	GetPipelineExecutableStatisticsKHR,
	CmdBindPipeline, CmdBindDescriptorSets, CmdPushDescriptorSetWithTemplateKHR, CmdPushConstants,
	CmdDispatch, CmdDispatchIndirect, CmdFillBuffer, CmdClearColorImage, CmdCopyBuffer, CmdCopyBufferToImage, CmdCopyImageToBuffer,
	CmdPipelineBarrier, CmdSetEvent, CmdResetEvent, CmdWaitEvents, CmdResetQueryPool, CmdWriteTimestamp proc
}

// QueueID names one queue of a device.
type QueueID struct{ Family, Index uint32 }

// NewDevice creates a device. A family's queues are numbered from 0 without gaps.
func (p *Physical) NewDevice(queues []QueueID, extensions []string, features map[string]bool) (*Device, error) {
	var queueInfos []deviceQueueCreateInfo
	priorities := slices.Repeat([]float32{0.5}, len(queues))
	for _, family := range familiesOf(queues) {
		info := deviceQueueCreateInfo{header: header{sType: vulkan.StructureTypeDeviceQueueCreateInfo}, family: family, priorities: first(priorities)}
		for _, queue := range queues {
			if queue.Family == family {
				info.count++
			}
		}
		queueInfos = append(queueInfos, info)
	}
	info := deviceCreateInfo{
		header:     header{vulkan.StructureTypeDeviceCreateInfo, unsafe.Pointer(featureChain(features))},
		queueCount: uint32(len(queueInfos)), queues: first(queueInfos),
		extensionCount: uint32(len(extensions)), extensions: first(cStrings(extensions)),
	}
	var handle uintptr
	if err := p.instance.fn.CreateDevice.check(p.Handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&handle)), 0, 0); err != nil {
		return nil, err
	}
	d := p.BorrowDevice(handle, queues, features)
	d.borrowed = false
	return d, nil
}

// BorrowDevice uses an application's device, made with at least these queues and features, and never destroys it.
func (p *Physical) BorrowDevice(handle uintptr, queues []QueueID, features map[string]bool) *Device {
	d := &Device{
		Physical: p, Handle: handle, raw: as[vulkan.Device](handle), borrowed: true,
		families: familiesOf(queues), addresses: features["buffer_device_address"],
	}
	lookup := p.instance.fn.GetDeviceProcAddr
	resolve(&d.fn, lookup, handle)
	if p.UsableVersion < Version12 {
		for _, promoted := range []*proc{&d.fn.WaitSemaphores, &d.fn.GetSemaphoreCounterValue, &d.fn.GetBufferDeviceAddress} {
			*promoted = find(lookup, handle, promoted.name+"KHR")
		}
		d.fn.ResetQueryPool = find(lookup, handle, "vkResetQueryPoolEXT")
	}
	return d
}

func familiesOf(queues []QueueID) []uint32 {
	var families []uint32
	for _, queue := range queues {
		if !slices.Contains(families, queue.Family) {
			families = append(families, queue.Family)
		}
	}
	return families
}

// Destroy ends the device. All that was made from it must be gone.
func (d *Device) Destroy() {
	if !d.borrowed {
		vulkan.DestroyDevice(d.raw, nil)
	}
}

// Name gives a Buffer, Image or *Pipeline the name that debuggers and validation messages show.
func (d *Device) Name(object any, name string) {
	if !d.Physical.instance.names {
		return
	}
	info := debugUtilsObjectNameInfo{header: header{sType: vulkan.StructureTypeDebugUtilsObjectNameInfo}, name: dynlib.CString(name)}
	switch object := object.(type) {
	case Buffer:
		info.kind, info.handle = vulkan.ObjectTypeBuffer, uint64(object)
	case Image:
		info.kind, info.handle = vulkan.ObjectTypeImage, uint64(object)
	case *Pipeline:
		info.kind, info.handle = vulkan.ObjectTypePipeline, uint64(object.handle)
	}
	d.Physical.instance.fn.SetDebugUtilsObjectNameEXT.call(d.Handle, uintptr(unsafe.Pointer(&info)), 0, 0, 0, 0)
}
