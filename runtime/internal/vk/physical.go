package vk

import (
	"slices"
	"unsafe"

	"github.com/goki/vulkan"

	"github.com/vkscript/vkscript/runtime/internal/dynlib"
)

// Physical is a VkPhysicalDevice and what it says of itself.
type Physical struct {
	Handle        uintptr
	Properties    vulkan.PhysicalDeviceProperties
	Name          string
	UsableVersion Version // the lower of the device's and the instance's
	DriverName    string
	DriverInfo    string
	Extensions    []string
	Features      map[string]bool
	FloatControls map[string]bool // properties, which need no enabling
	Families      []QueueFamily
	Matrices      []MatrixShape
	Memory

	SubgroupSize, SubgroupOperations, MinSubgroupSize, MaxSubgroupSize, MaxSubgroups uint32
	CanRequireSubgroupSize                                                           bool
	MaxPushDescriptors                                                               uint32
	MaxAllocationSize, MaxBufferSize                                                 uint64
	RobustStorageAlignment                                                           uint64 // bindings are bounded in steps of this

	instance *Instance
	imposed  *Memory // see ImposeMemory
}

// What Physical lists.
type (
	DeviceType  = vulkan.PhysicalDeviceType
	QueueFamily = queueFamilyProperties
	MatrixShape = cooperativeMatrixProperties
)

// MemoryLayout is a VkPhysicalDeviceMemoryProperties.
type MemoryLayout struct {
	TypeCount uint32
	Types     [32]struct{ Flags, Heap uint32 }
	HeapCount uint32
	Heaps     [16]struct {
		Size  uint64
		Flags uint32
	}
}

// Memory is a device's heaps and memory types, with each heap's budget.
type Memory struct {
	MemoryLayout
	Budgets, Usages [16]uint64 // zero where the driver does not tell
}

// PhysicalDevices describes every device that has Vulkan 1.1.
func (in *Instance) PhysicalDevices() ([]*Physical, error) {
	var result Result
	handles, err := enumerate(uintptr(0), func(count *uint32, items unsafe.Pointer) (err error) {
		result, err = in.fn.EnumeratePhysicalDevices.try(in.handle, uintptr(unsafe.Pointer(count)), uintptr(items), 0, 0, 0)
		return err
	})
	if err != nil && result != vulkan.ErrorInitializationFailed { // which is how the loader says "none"
		return nil, err
	}
	var devices []*Physical
	for _, handle := range handles {
		p := &Physical{Handle: handle, instance: in}
		vulkan.GetPhysicalDeviceProperties(as[vulkan.PhysicalDevice](handle), &p.Properties)
		p.Properties.Deref()
		p.Properties.Limits.Deref()
		p.Properties.Free()
		p.Name = dynlib.GoString(&p.Properties.DeviceName[0])
		p.UsableVersion = min(Version(p.Properties.ApiVersion)&^0xfff, in.apiVersion)
		if p.UsableVersion < Version11 {
			continue
		}
		if err := p.query(); err != nil {
			return nil, err
		}
		devices = append(devices, p)
	}
	return devices, nil
}

func (p *Physical) query() (err error) {
	fn := &p.instance.fn
	p.Extensions, err = extensionNames(func(count *uint32, items unsafe.Pointer) error {
		return fn.EnumerateDeviceExtensionProperties.check(p.Handle, 0, uintptr(unsafe.Pointer(count)), uintptr(items), 0, 0)
	})
	if err != nil {
		return err
	}
	p.queryFeatures()
	p.queryProperties()
	p.Memory = p.QueryMemory()
	p.Families, _ = enumerate(QueueFamily{}, func(count *uint32, items unsafe.Pointer) error {
		fn.GetPhysicalDeviceQueueFamilyProperties.call(p.Handle, uintptr(unsafe.Pointer(count)), uintptr(items), 0, 0, 0)
		return nil
	})
	if shapes := fn.GetPhysicalDeviceCooperativeMatrixPropertiesKHR; p.Features["cooperative_matrix"] && shapes.address != 0 {
		p.Matrices, err = enumerate(MatrixShape{header: header{sType: 1000506001}}, func(count *uint32, items unsafe.Pointer) error {
			return shapes.check(p.Handle, uintptr(unsafe.Pointer(count)), uintptr(items), 0, 0, 0)
		})
	}
	return err
}

func (p *Physical) queryProperties() {
	var (
		all          physicalDeviceProperties2
		driver       physicalDeviceDriverProperties
		subgroup     physicalDeviceSubgroupProperties
		sizeControl  physicalDeviceSubgroupSizeControlProperties
		floats       physicalDeviceFloatControlsProperties
		push         physicalDevicePushDescriptorProperties
		maintenance3 physicalDeviceMaintenance3Properties
		maintenance4 physicalDeviceMaintenance4Properties
		robustness   physicalDeviceRobustness2Properties
	)
	all.sType = vulkan.StructureTypePhysicalDeviceProperties2
	ask := func(offered bool, h *header, sType vulkan.StructureType) {
		h.sType = sType
		if offered {
			all.chain(h)
		}
	}
	ask(true, &subgroup.header, vulkan.StructureTypePhysicalDeviceSubgroupProperties)
	ask(true, &maintenance3.header, vulkan.StructureTypePhysicalDeviceMaintenance3Properties)
	ask(p.offers(featureGroup{core: Version12, extension: "VK_KHR_driver_properties"}), &driver.header, vulkan.StructureTypePhysicalDeviceDriverProperties)
	ask(p.offers(featureGroup{core: Version12, extension: "VK_KHR_shader_float_controls"}), &floats.header, vulkan.StructureTypePhysicalDeviceFloatControlsProperties)
	ask(p.Features["subgroup_size_control"], &sizeControl.header, vulkan.StructureTypePhysicalDeviceSubgroupSizeControlProperties)
	ask(p.Features["maintenance4"], &maintenance4.header, vulkan.StructureTypePhysicalDeviceMaintenance4Properties)
	ask(p.Features["robust_buffer_access2"], &robustness.header, vulkan.StructureTypePhysicalDeviceRobustness2Properties)
	ask(slices.Contains(p.Extensions, PushDescriptor), &push.header, vulkan.StructureTypePhysicalDevicePushDescriptorProperties)
	p.instance.fn.GetPhysicalDeviceProperties2.call(p.Handle, uintptr(unsafe.Pointer(&all)), 0, 0, 0, 0)

	p.DriverName, p.DriverInfo = dynlib.GoString(&driver.name[0]), dynlib.GoString(&driver.info[0])
	p.SubgroupSize, p.SubgroupOperations = subgroup.size, subgroup.operations
	p.MinSubgroupSize, p.MaxSubgroupSize, p.MaxSubgroups = sizeControl.minSize, sizeControl.maxSize, sizeControl.maxSubgroups
	p.CanRequireSubgroupSize = sizeControl.stages&uint32(vulkan.ShaderStageComputeBit) != 0
	p.MaxPushDescriptors = push.most
	p.MaxAllocationSize, p.MaxBufferSize = maintenance3.maxAllocationSize, maintenance4.maxBufferSize
	p.RobustStorageAlignment = robustness.storageAlignment
	const allWidths = 1
	p.FloatControls = map[string]bool{"independent_float_controls": floats.independence == [2]uint32{allWidths, allWidths}}
	for kind, name := range []string{"signed_zero_inf_nan_preserve", "denorm_preserve", "denorm_flush_to_zero", "rounding_mode_rte", "rounding_mode_rtz"} {
		for width, bits := range []string{"16", "32", "64"} {
			p.FloatControls["shader_"+name+"_float"+bits] = floats.controls[kind][width] != 0
		}
	}
}

// ImposeMemory makes a device whose only memory type serves every purpose, as a software device's does, report other
// heaps and types. All of them are then allocated from that one. It is false for any other device.
func (p *Physical) ImposeMemory(memory Memory) bool {
	const localMappedAndCached = 15
	if p.TypeCount != 1 || p.Types[0].Flags != localMappedAndCached {
		return false
	}
	p.Memory, p.imposed = memory, &memory
	return true
}

// QueryMemory reads the heaps and memory types, with the budgets as they are now.
func (p *Physical) QueryMemory() Memory {
	if p.imposed != nil {
		return *p.imposed
	}
	properties := physicalDeviceMemoryProperties2{header: header{sType: vulkan.StructureTypePhysicalDeviceMemoryProperties2}}
	budget := physicalDeviceMemoryBudgetProperties{header: header{sType: vulkan.StructureTypePhysicalDeviceMemoryBudgetProperties}}
	if slices.Contains(p.Extensions, memoryBudget) {
		properties.chain(&budget.header)
	}
	p.instance.fn.GetPhysicalDeviceMemoryProperties2.call(p.Handle, uintptr(unsafe.Pointer(&properties)), 0, 0, 0, 0)
	return Memory{properties.MemoryLayout, budget.budgets, budget.usages}
}

// FormatSupport tells what a format can be used for.
type FormatSupport struct{ Sampled, Linear, Storage, UniformTexels, StorageTexels bool }

// Format asks what the device can do with a format.
func (p *Physical) Format(format Format) FormatSupport {
	features := formatProperties2{header: header{sType: vulkan.StructureTypeFormatProperties2}}
	p.instance.fn.GetPhysicalDeviceFormatProperties2.call(p.Handle, uintptr(format), uintptr(unsafe.Pointer(&features)), 0, 0, 0)
	return FormatSupport{
		Sampled:       features.optimal&vulkan.FormatFeatureSampledImageBit != 0,
		Linear:        features.optimal&vulkan.FormatFeatureSampledImageFilterLinearBit != 0,
		Storage:       features.optimal&vulkan.FormatFeatureStorageImageBit != 0,
		UniformTexels: features.buffer&vulkan.FormatFeatureUniformTexelBufferBit != 0,
		StorageTexels: features.buffer&vulkan.FormatFeatureStorageTexelBufferBit != 0,
	}
}
