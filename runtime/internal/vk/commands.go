package vk

import (
	"slices"
	"unsafe"

	"github.com/goki/vulkan"

	"github.com/vkscript/vkscript/runtime/internal/dynlib"
)

// Commands is a command buffer with the pools that it draws on. One goroutine records it at a time.
// Recording allocates nothing: what the driver reads through pointers lives in this struct.
type Commands struct {
	device       *Device
	fn           *deviceFunctions
	pool, handle uintptr
	sets         descriptorPools

	pipeline    *Pipeline
	descriptors []Descriptor // as last bound

	begin  commandBufferBeginInfo
	region bufferCopy
	clear  struct {
		color        [4]uint32
		subresources imageSubresourceRange
	}
	imageRegion    bufferImageCopy
	events         []Event
	memoryBarriers []memoryBarrier
	bufferBarriers []bufferMemoryBarrier
	imageBarriers  []imageMemoryBarrier
}

const (
	anyFamily   = ^uint32(0)
	bindCompute = uintptr(vulkan.PipelineBindPointCompute)
)

// NewCommands creates a command buffer for a queue family.
func (d *Device) NewCommands(family uint32) (*Commands, error) {
	pool, err := create[vulkan.CommandPool](d, "vkCreateCommandPool", &vulkan.CommandPoolCreateInfo{
		SType: vulkan.StructureTypeCommandPoolCreateInfo, QueueFamilyIndex: family,
	}, vulkan.CreateCommandPool)
	if err != nil {
		return nil, err
	}
	c := &Commands{device: d, fn: &d.fn, pool: as[uintptr](pool)}
	info := &vulkan.CommandBufferAllocateInfo{SType: vulkan.StructureTypeCommandBufferAllocateInfo, CommandPool: pool, CommandBufferCount: 1}
	defer info.Free()
	handles := make([]vulkan.CommandBuffer, 1)
	if err := check("vkAllocateCommandBuffers", func() Result { return vulkan.AllocateCommandBuffers(d.raw, info, handles) }); err != nil {
		c.Destroy()
		return nil, err
	}
	c.handle = as[uintptr](handles[0])
	return c, nil
}

// Destroy destroys the command buffer and its pools.
func (c *Commands) Destroy() {
	vulkan.DestroyCommandPool(c.device.raw, as[vulkan.CommandPool](c.pool), nil)
	c.sets.destroy(c.device)
}

// Begin forgets what was recorded and starts again. A reusable recording may be pending several times at once.
func (c *Commands) Begin(reusable bool) error {
	if err := c.fn.ResetCommandPool.check(c.device.Handle, c.pool, 0, 0, 0, 0); err != nil {
		return err
	}
	c.sets.reset(c.device)
	c.pipeline = nil
	c.begin.sType, c.begin.flags = vulkan.StructureTypeCommandBufferBeginInfo, vulkan.CommandBufferUsageOneTimeSubmitBit
	if reusable {
		c.begin.flags = vulkan.CommandBufferUsageSimultaneousUseBit
	}
	return c.fn.BeginCommandBuffer.check(c.handle, uintptr(unsafe.Pointer(&c.begin)), 0, 0, 0, 0)
}

// End ends the recording.
func (c *Commands) End() error { return c.fn.EndCommandBuffer.check(c.handle, 0, 0, 0, 0, 0) }

// Bind sets the state for a dispatch, leaving out what is already set. The descriptors must not change until End.
func (c *Commands) Bind(p *Pipeline, descriptors []Descriptor, push []byte) error {
	if c.pipeline != p {
		c.fn.CmdBindPipeline.call(c.handle, bindCompute, p.handle, 0, 0, 0)
		c.pipeline, c.descriptors = p, nil
	}
	if len(push) > 0 {
		c.fn.CmdPushConstants.call(c.handle, p.layout, uintptr(computeStage), 0, uintptr(len(push)), uintptr(first(push)))
	}
	if slices.Equal(descriptors, c.descriptors) {
		return nil
	}
	c.descriptors = descriptors
	for i := range p.sets {
		switch set := &p.sets[i]; {
		case set.pushed:
			c.fn.CmdPushDescriptorSetWithTemplateKHR.call(c.handle, set.template, p.layout, uintptr(i), uintptr(first(descriptors)), 0)
		case set.template != 0:
			handle, err := c.sets.allocate(c.device, set)
			if err != nil {
				return err
			}
			c.fn.UpdateDescriptorSetWithTemplate.call(c.device.Handle, handle, set.template, uintptr(first(descriptors)), 0, 0)
			c.fn.CmdBindDescriptorSets.call8(c.handle, bindCompute, p.layout, uintptr(i), 1, uintptr(unsafe.Pointer(&c.sets.set)), 0, 0)
		}
	}
	return nil
}

// Dispatch runs the bound pipeline.
func (c *Commands) Dispatch(groups [3]uint32) {
	c.fn.CmdDispatch.call(c.handle, uintptr(groups[0]), uintptr(groups[1]), uintptr(groups[2]), 0, 0)
}

// DispatchIndirect runs the bound pipeline with group counts from a buffer.
func (c *Commands) DispatchIndirect(counts Buffer, offset int) {
	c.fn.CmdDispatchIndirect.call(c.handle, uintptr(counts), uintptr(offset), 0, 0, 0)
}

// Fill repeats a word. Offset and size are multiples of 4.
func (c *Commands) Fill(dst Buffer, offset, size int, word uint32) {
	c.fn.CmdFillBuffer.call(c.handle, uintptr(dst), uintptr(offset), uintptr(size), uintptr(word), 0)
}

// Clear sets every texel of a region to a color, whose channels are floats or integers as the format is.
func (c *Commands) Clear(image Image, region Region, color [4]uint32) {
	c.clear.color, c.clear.subresources = color, region.vulkan()
	c.fn.CmdClearColorImage.call(c.handle, uintptr(image), uintptr(vulkan.ImageLayoutGeneral),
		uintptr(unsafe.Pointer(&c.clear.color)), 1, uintptr(unsafe.Pointer(&c.clear.subresources)))
}

// Copy copies between ranges that do not overlap.
func (c *Commands) Copy(dst Buffer, dstOffset int, src Buffer, srcOffset, size int) {
	c.region = bufferCopy{srcOffset, dstOffset, size}
	c.fn.CmdCopyBuffer.call(c.handle, uintptr(src), uintptr(dst), 1, uintptr(unsafe.Pointer(&c.region)), 0)
}

// CopyImage copies some layers of one level, of a size, to or from tightly packed texels in a buffer.
func (c *Commands) CopyImage(image Image, region Region, size [3]uint32, buffer Buffer, offset int, toImage bool) {
	r := region.vulkan()
	c.imageRegion = bufferImageCopy{offset: offset, aspect: r.aspect, level: r.level, layer: r.layer, layers: r.layers, size: size}
	general := uintptr(vulkan.ImageLayoutGeneral)
	if toImage {
		c.fn.CmdCopyBufferToImage.call(c.handle, uintptr(buffer), uintptr(image), general, 1, uintptr(unsafe.Pointer(&c.imageRegion)))
	} else {
		c.fn.CmdCopyImageToBuffer.call(c.handle, uintptr(image), general, uintptr(buffer), 1, uintptr(unsafe.Pointer(&c.imageRegion)))
	}
}

// Dependency is the four masks of a barrier.
type Dependency struct{ SrcStage, DstStage, SrcAccess, DstAccess uint32 }

// Range is some bytes of a buffer, or a region of an image.
type Range struct {
	Resource
	Offset, Size int
	Region       Region
	Fresh        bool // the image has no layout yet, and gets the general one
}

// Barrier records a barrier on the ranges, or on all memory where there are none. With events it waits for those.
func (c *Commands) Barrier(d Dependency, ranges []Range, events []Event) {
	c.memoryBarriers, c.bufferBarriers, c.imageBarriers = c.memoryBarriers[:0], c.bufferBarriers[:0], c.imageBarriers[:0]
	masks := func(sType vulkan.StructureType) memoryBarrier {
		return memoryBarrier{header{sType: sType}, d.SrcAccess, d.DstAccess}
	}
	if len(ranges) == 0 {
		c.memoryBarriers = append(c.memoryBarriers, masks(vulkan.StructureTypeMemoryBarrier))
	}
	for _, r := range ranges {
		if r.Image == 0 {
			c.bufferBarriers = append(c.bufferBarriers,
				bufferMemoryBarrier{masks(vulkan.StructureTypeBufferMemoryBarrier), anyFamily, anyFamily, r.Buffer, r.Offset, r.Size})
			continue
		}
		old := vulkan.ImageLayoutGeneral
		if r.Fresh {
			old = vulkan.ImageLayoutUndefined
		}
		c.imageBarriers = append(c.imageBarriers, imageMemoryBarrier{
			masks(vulkan.StructureTypeImageMemoryBarrier), old, vulkan.ImageLayoutGeneral,
			anyFamily, anyFamily, r.Image, r.Region.vulkan(),
		})
	}
	c.callBarrier(d.SrcStage, d.DstStage, events)
}

// SetEvent sets or resets an event once earlier commands have passed the stages.
func (c *Commands) SetEvent(event Event, stages uint32, set bool) {
	call := c.fn.CmdResetEvent
	if set {
		call = c.fn.CmdSetEvent
	}
	call.call(c.handle, uintptr(event), uintptr(stages), 0, 0, 0)
}

// Relabel closes the open debugger label, if there is one, and opens another unless that is empty.
func (c *Commands) Relabel(open, next string) {
	in := c.device.Physical.instance
	if !in.names {
		return
	}
	if open != "" {
		in.fn.CmdEndDebugUtilsLabelEXT.call(c.handle, 0, 0, 0, 0, 0)
	}
	if next != "" {
		info := debugUtilsLabel{header: header{sType: vulkan.StructureTypeDebugUtilsLabel}, name: dynlib.CString(next)}
		in.fn.CmdBeginDebugUtilsLabelEXT.call(c.handle, uintptr(unsafe.Pointer(&info)), 0, 0, 0, 0)
	}
}
