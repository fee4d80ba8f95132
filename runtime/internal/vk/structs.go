package vk

import (
	"unsafe"

	"github.com/goki/vulkan"
)

// The structs that pass through the trampolines, laid out as C lays them out on 64-bit platforms. Each has the name
// of its Vulkan struct without the "Vk" and any vendor's suffix, and structs_test.go holds it against the header.

// header starts every extensible Vulkan struct.
type header struct {
	sType vulkan.StructureType
	next  unsafe.Pointer
}

// chain puts a struct, given by its header, after h.
func (h *header) chain(other *header) {
	other.next, h.next = h.next, unsafe.Pointer(other)
}

// Instances and devices.
type (
	applicationInfo struct {
		header
		_          *byte
		_          uint32
		engine     *byte
		_          uint32
		apiVersion Version
	}
	instanceCreateInfo struct {
		header
		flags          uint32
		application    *applicationInfo
		layerCount     uint32
		layers         unsafe.Pointer
		extensionCount uint32
		extensions     unsafe.Pointer
	}
	layerProperties struct {
		name    [256]byte
		spec, _ Version
		_       [256]byte
	}
	extensionProperties struct {
		name [256]byte
		_    uint32
	}
	deviceQueueCreateInfo struct {
		header
		_, family, count uint32
		priorities       unsafe.Pointer
	}
	deviceCreateInfo struct {
		header
		_, queueCount  uint32
		queues         unsafe.Pointer
		_              uint32
		_              unsafe.Pointer
		extensionCount uint32
		extensions     unsafe.Pointer
		_              unsafe.Pointer
	}
)

// What a device says of itself.
type (
	// physicalDeviceFeatures2 is the longest struct of features, so it has room for each of the others.
	physicalDeviceFeatures2 struct {
		header
		values [55]uint32
	}
	physicalDeviceProperties2 struct {
		header
		_ [103]uint64 `vk:"opaque"` // goki reads these
	}
	physicalDeviceDriverProperties struct {
		header
		_          uint32
		name, info [256]byte
		_          [4]byte
	}
	physicalDeviceSubgroupProperties struct {
		header
		size, _, operations, _ uint32
	}
	physicalDeviceSubgroupSizeControlProperties struct {
		header
		minSize, maxSize, maxSubgroups, stages uint32
	}
	imageFormatProperties struct {
		extent                  [3]uint32
		levels, layers, samples uint32
		bytes                   uint64
	}
	physicalDeviceFloatControlsProperties struct {
		header
		independence [2]uint32    // of the widths' controls for subnormals, and for rounding
		controls     [5][3]uint32 // by kind, and then by width
	}
	physicalDevicePushDescriptorProperties struct {
		header
		most uint32
	}
	physicalDeviceMaintenance3Properties struct {
		header
		_                 uint32
		maxAllocationSize uint64
	}
	physicalDeviceMaintenance4Properties struct {
		header
		maxBufferSize uint64
	}
	physicalDeviceRobustness2Properties struct {
		header
		storageAlignment, _ uint64
	}
	physicalDeviceMemoryProperties2 struct {
		header
		MemoryLayout
	}
	physicalDeviceMemoryBudgetProperties struct {
		header
		budgets, usages [16]uint64
	}
	queueFamilyProperties struct {
		Flags, Count, TimestampBits uint32
		_                           [3]uint32
	}
	cooperativeMatrixProperties struct {
		header
		M, N, K, A, B, C, Result, Saturating, Scope uint32
	}
	formatProperties2 struct {
		header
		_, optimal, buffer vulkan.FormatFeatureFlagBits
	}
)

// Memory and images.
type (
	// bufferMemoryRequirementsInfo2 serves for an image too.
	bufferMemoryRequirementsInfo2 struct {
		header
		handle uintptr
	}
	memoryRequirements2 struct {
		header
		size, alignment uint64
		typeBits        uint32
	}
	memoryDedicatedRequirements struct {
		header
		prefers, requires uint32
	}
	memoryAllocateInfo struct {
		header
		size       uint64
		memoryType uint32
	}
	memoryAllocateFlagsInfo struct {
		header
		flags, deviceMask uint32
	}
	memoryDedicatedAllocateInfo struct {
		header
		Resource
	}
	mappedMemoryRange struct {
		header
		memory       DeviceMemory
		offset, size int
	}
	bufferDeviceAddressInfo struct {
		header
		buffer Buffer
	}
	imageSubresourceRange struct{ aspect, level, levels, layer, layers uint32 }
	imageViewCreateInfo   struct {
		header
		_            uint32
		image        Image
		kind         vulkan.ImageViewType
		format       Format
		_            [4]uint32
		subresources imageSubresourceRange
	}
	imageViewUsageCreateInfo struct {
		header
		usage vulkan.ImageUsageFlagBits
	}
)

// Pipelines and descriptors.
type (
	descriptorSetLayoutBinding struct {
		binding       uint32
		kind          DescriptorType
		count, stages uint32
		samplers      uintptr
	}
	descriptorSetLayoutCreateInfo struct {
		header
		flags, count uint32
		bindings     unsafe.Pointer
	}
	pushConstantRange        struct{ stages, offset, size uint32 }
	pipelineLayoutCreateInfo struct {
		header
		flags, setCount uint32
		sets            unsafe.Pointer
		rangeCount      uint32
		ranges          *pushConstantRange
	}
	descriptorUpdateTemplateEntry struct {
		binding, element, count uint32
		kind                    DescriptorType
		offset, stride          uintptr
	}
	descriptorUpdateTemplateCreateInfo struct {
		header
		flags, count uint32
		entries      unsafe.Pointer
		kind         vulkan.DescriptorUpdateTemplateType
		setLayout    uintptr
		bindPoint    vulkan.PipelineBindPoint
		layout       uintptr
		set          uint32
	}
	specializationMapEntry struct {
		id, offset uint32
		size       int
	}
	specializationInfo struct {
		count   uint32
		entries unsafe.Pointer
		size    int
		data    unsafe.Pointer
	}
	pipelineShaderStageCreateInfo struct {
		header
		flags, stage   uint32
		module         uintptr
		entry          *byte
		specialization *specializationInfo
	}
	pipelineShaderStageRequiredSubgroupSizeCreateInfo struct {
		header
		size uint32
	}
	pipelineExecutableInfo struct {
		header
		pipeline uintptr
		_        uint32
	}
	pipelineExecutableStatistic struct {
		header
		name, _ [256]byte
		format  uint32
		value   int64
	}
	computePipelineCreateInfo struct {
		header
		flags     uint32
		stage     pipelineShaderStageCreateInfo
		layout, _ uintptr
		_         int32
	}
	descriptorPoolSize       struct{ kind, count uint32 }
	descriptorPoolCreateInfo struct {
		header
		flags, maxSets, sizeCount uint32
		sizes                     unsafe.Pointer
	}
	descriptorSetAllocateInfo struct {
		header
		pool    uintptr
		count   uint32
		layouts *uintptr
	}
)

// Commands and synchronization.
type (
	commandBufferBeginInfo struct {
		header
		flags vulkan.CommandBufferUsageFlagBits
		_     uintptr
	}
	bufferCopy      struct{ srcOffset, dstOffset, size int }
	bufferImageCopy struct {
		offset                       int
		_, _                         uint32
		aspect, level, layer, layers uint32
		_, size                      [3]uint32
	}
	memoryBarrier struct {
		header
		srcAccess, dstAccess uint32
	}
	bufferMemoryBarrier struct {
		memoryBarrier
		srcFamily, dstFamily uint32
		buffer               Buffer
		offset, size         int
	}
	imageMemoryBarrier struct {
		memoryBarrier
		oldLayout, newLayout vulkan.ImageLayout
		srcFamily, dstFamily uint32
		image                Image
		subresources         imageSubresourceRange
	}
	submitInfo struct {
		header
		waitCount   uint32
		waits       unsafe.Pointer
		stages      unsafe.Pointer
		bufferCount uint32
		buffers     unsafe.Pointer
		signalCount uint32
		signals     unsafe.Pointer
	}
	timelineSemaphoreSubmitInfo struct {
		header
		waitCount   uint32
		waits       unsafe.Pointer
		signalCount uint32
		signals     unsafe.Pointer
	}
	semaphoreCreateInfo struct {
		header
		_ uint32
	}
	semaphoreTypeCreateInfo struct {
		header
		kind    vulkan.SemaphoreType
		initial uint64
	}
	semaphoreWaitInfo struct {
		header
		flags, count uint32
		semaphores   *Semaphore
		values       *uint64
	}
	calibratedTimestampInfo struct {
		header
		domain vulkan.TimeDomain
	}
)

// Debugging.
type (
	debugUtilsLabel struct {
		header
		name *byte
		_    [4]float32
	}
	debugUtilsObjectNameInfo struct {
		header
		kind   vulkan.ObjectType
		handle uint64
		name   *byte
	}
	debugUtilsMessengerCreateInfo struct {
		header
		_, severities, types uint32
		callback, user       uintptr
	}
	debugUtilsMessengerCallbackData struct {
		_       header
		_       uint32
		id      *byte
		_       int32
		message *byte
		_       [6]uint64 `vk:"opaque"`
	}
	validationFeatures struct {
		header
		enabledCount uint32
		enabled      *vulkan.ValidationFeatureEnable
		_            uint32
		_            unsafe.Pointer
	}
)
