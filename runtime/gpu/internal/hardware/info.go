// Package hardware is what a device offers: its description, the choices that follow from that, and whether a shader's
// needs are met. It can also narrow a device to another machine's. It opens nothing, so its tests run on tables.
package hardware

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"strings"

	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Info describes a device. That of an open device lists only the features and extensions that are enabled.
type Info struct {
	Index         int    `json:"index"` // from 0, best first
	Name          string `json:"name"`
	Type          string `json:"type"` // discrete, integrated, virtual, cpu or other
	Vendor        string `json:"vendor"`
	VendorID      uint32 `json:"vendor_id"`
	DeviceID      uint32 `json:"device_id"`
	Driver        string `json:"driver"`
	DriverVersion string `json:"driver_version"`
	APIVersion    string `json:"api_version"`
	SPIRVVersion  string `json:"spirv_version"` // the highest that kernels may use

	Limits Limits `json:"limits"`
	// Features has Vulkan's names in snake_case, subgroup_ before each subgroup operation, and also
	// push_descriptors, dedicated_allocation, unified_memory and timestamps. The float controls are among them.
	// compute_full_subgroups is set only where a kernel can also require a subgroup size.
	Features            map[string]bool `json:"features"`
	Subgroup            Subgroup        `json:"subgroup"`
	CooperativeMatrices []MatrixShape   `json:"cooperative_matrices"`
	Memory              memory.Info     `json:"memory"`
	Queues              []QueueFamily   `json:"queues"`
	Extensions          []string        `json:"extensions"`
	// MissingOptional lists the optional extensions and features that were asked for and are not there.
	MissingOptional []string `json:"missing_optional"`

	physical *vk.Physical
	borrowed bool // another program has opened it
}

// Physical returns the Vulkan device that an Info describes.
func Physical(i *Info) *vk.Physical { return i.physical }

// Limits are the device's limits on compute work, by Vulkan's names.
type Limits struct {
	MaxComputeSharedMemorySize          int     `json:"max_compute_shared_memory_size"`
	MaxComputeWorkGroupCount            [3]int  `json:"max_compute_work_group_count"`
	MaxComputeWorkGroupInvocations      int     `json:"max_compute_work_group_invocations"`
	MaxComputeWorkGroupSize             [3]int  `json:"max_compute_work_group_size"`
	MaxPushConstantsSize                int     `json:"max_push_constants_size"`
	MaxStorageBufferRange               int     `json:"max_storage_buffer_range"`
	MaxUniformBufferRange               int     `json:"max_uniform_buffer_range"`
	MaxTexelBufferElements              int     `json:"max_texel_buffer_elements"`
	MaxImageDimension1D                 int     `json:"max_image_dimension_1d"`
	MaxImageDimension2D                 int     `json:"max_image_dimension_2d"`
	MaxImageDimension3D                 int     `json:"max_image_dimension_3d"`
	MaxImageDimensionCube               int     `json:"max_image_dimension_cube"`
	MaxImageArrayLayers                 int     `json:"max_image_array_layers"`
	MaxBoundDescriptorSets              int     `json:"max_bound_descriptor_sets"`
	MaxPerStageResources                int     `json:"max_per_stage_resources"`
	MaxPerStageDescriptorStorageBuffers int     `json:"max_per_stage_descriptor_storage_buffers"`
	MaxPerStageDescriptorUniformBuffers int     `json:"max_per_stage_descriptor_uniform_buffers"`
	MaxPerStageDescriptorStorageImages  int     `json:"max_per_stage_descriptor_storage_images"`
	MaxPerStageDescriptorSampledImages  int     `json:"max_per_stage_descriptor_sampled_images"`
	MaxPerStageDescriptorSamplers       int     `json:"max_per_stage_descriptor_samplers"`
	MaxPushDescriptors                  int     `json:"max_push_descriptors"`
	MaxMemoryAllocationCount            int     `json:"max_memory_allocation_count"`
	MaxMemoryAllocationSize             int     `json:"max_memory_allocation_size"`
	MaxBufferSize                       int     `json:"max_buffer_size"`
	MinStorageBufferOffsetAlignment     int     `json:"min_storage_buffer_offset_alignment"`
	MinUniformBufferOffsetAlignment     int     `json:"min_uniform_buffer_offset_alignment"`
	MinTexelBufferOffsetAlignment       int     `json:"min_texel_buffer_offset_alignment"`
	NonCoherentAtomSize                 int     `json:"non_coherent_atom_size"`
	TimestampPeriod                     float64 `json:"timestamp_period"` // nanoseconds a tick
}

// Subgroup describes the groups of invocations that run in step.
type Subgroup struct {
	Size       int      `json:"size"`
	MinSize    int      `json:"min_size"`
	MaxSize    int      `json:"max_size"`
	MaxCount   int      `json:"max_count"` // in a group of a kernel that requires their size
	Operations []string `json:"operations"`
}

// MatrixShape is one cooperative multiplication: Result[M×N] = A[M×K] · B[K×N] + C.
type MatrixShape struct {
	M          int    `json:"m"`
	N          int    `json:"n"`
	K          int    `json:"k"`
	A          string `json:"a"`
	B          string `json:"b"`
	C          string `json:"c"`
	Result     string `json:"result"`
	Saturating bool   `json:"saturating"`
	Scope      string `json:"scope"`
}

// QueueFamily is a set of like queues.
type QueueFamily struct {
	Count         int  `json:"count"`
	Graphics      bool `json:"graphics"`
	Compute       bool `json:"compute"`
	Transfer      bool `json:"transfer"`
	Media         bool `json:"media"` // it serves video or optical flow
	TimestampBits int  `json:"timestamp_bits"`
}

const (
	vendorNVIDIA = 0x10de
	vendorIntel  = 0x8086
	// largestSize stands in for limits that are too large for a script's numbers.
	largestSize = 1 << 53
)

var (
	vendors = map[uint32]string{
		0x1002: "AMD", 0x1010: "Imagination", 0x106b: "Apple", vendorNVIDIA: "NVIDIA", 0x13b5: "Arm", 0x1414: "Microsoft",
		0x144d: "Samsung", 0x14e4: "Broadcom", 0x1ae0: "Google", 0x5143: "Qualcomm", vendorIntel: "Intel", 0x10005: "Mesa",
	}
	deviceTypes    = map[int]string{0: "other", 1: "integrated", 2: "discrete", 3: "virtual", 4: "cpu"}
	matrixScopes   = map[uint32]string{1: "device", 2: "workgroup", 3: "subgroup", 5: "queue_family"}
	componentTypes = map[uint32]string{
		0: "f16", 1: "f32", 2: "f64", 3: "i8", 4: "i16", 5: "i32", 6: "i64", 7: "u8", 8: "u16", 9: "u32", 10: "u64",
		1000141000: "bf16", 1000491000: "i8_packed", 1000491001: "u8_packed", 1000491002: "f8e4m3", 1000491003: "f8e5m2",
	}
	subgroupOperations = []string{"basic", "vote", "arithmetic", "ballot", "shuffle", "shuffle_relative", "clustered", "quad", "partitioned"}
)

// VulkanMinor is the x of the Vulkan 1.x that shaders should be compiled for.
func (i *Info) VulkanMinor() int { return i.physical.UsableVersion.Minor() }

func (i *Info) spirvMinor() int { return [...]int{1: 3, 2: 5, 3: 6}[i.VulkanMinor()] }

// IsSoftware tells whether the device is the host's own processor.
func (i *Info) IsSoftware() bool { return i.Type == "cpu" }

// SharesHostMemory tells whether the device has no memory of its own.
func (i *Info) SharesHostMemory() bool { return i.Type == "integrated" || i.IsSoftware() }

func describe(p *vk.Physical) *Info {
	properties := &p.Properties
	info := &Info{
		Name: p.Name, Type: deviceTypes[int(properties.DeviceType)],
		Vendor: vendors[properties.VendorID], VendorID: properties.VendorID, DeviceID: properties.DeviceID,
		Driver:        strings.TrimSpace(p.DriverName + " " + p.DriverInfo),
		DriverVersion: driverVersion(properties.VendorID, properties.DriverVersion, runtime.GOOS),
		APIVersion:    vk.Version(properties.ApiVersion).String(),
		Limits:        LimitsOf(p), Features: maps.Clone(p.Features), Extensions: p.Extensions, physical: p,
		Subgroup:            Subgroup{Size: int(p.SubgroupSize), MinSize: int(p.SubgroupSize), MaxSize: int(p.SubgroupSize), MaxCount: int(p.MaxSubgroups)},
		CooperativeMatrices: []MatrixShape{}, MissingOptional: []string{},
	}
	info.SPIRVVersion = fmt.Sprintf("1.%d", info.spirvMinor())
	if info.Vendor == "" {
		info.Vendor = fmt.Sprintf("%#x", properties.VendorID)
	}
	if p.MinSubgroupSize != 0 {
		info.Subgroup.MinSize, info.Subgroup.MaxSize = int(p.MinSubgroupSize), int(p.MaxSubgroupSize)
	}
	for bit, name := range subgroupOperations {
		has := p.SubgroupOperations>>bit&1 != 0
		info.Features["subgroup_"+name] = has
		if has {
			info.Subgroup.Operations = append(info.Subgroup.Operations, name)
		}
	}
	for _, m := range p.Matrices {
		info.CooperativeMatrices = append(info.CooperativeMatrices, MatrixShape{
			int(m.M), int(m.N), int(m.K), componentTypes[m.A], componentTypes[m.B], componentTypes[m.C], componentTypes[m.Result],
			m.Saturating != 0, matrixScopes[m.Scope],
		})
	}
	for _, f := range p.Families {
		info.Queues = append(info.Queues, QueueFamily{
			Count: int(f.Count), Graphics: f.Flags&1 != 0, Compute: f.Flags&2 != 0, Transfer: f.Flags&7 != 0,
			Media: f.Flags&0x160 != 0, TimestampBits: int(f.TimestampBits),
		})
	}
	maps.Copy(info.Features, p.FloatControls)
	info.Features["compute_full_subgroups"] = info.Features["compute_full_subgroups"] && p.CanRequireSubgroupSize
	info.Memory = MemoryOf(p.Memory)
	info.Memory.Unified = memory.IsUnified(info.SharesHostMemory(), info.Memory.Types)
	info.Features["unified_memory"] = info.Memory.Unified
	info.Features["push_descriptors"] = p.MaxPushDescriptors > 0
	info.Features["dedicated_allocation"] = true // core in Vulkan 1.1
	queues := ChooseQueues(info.Queues)
	info.Features["timestamps"] = len(queues) > 0 && info.Queues[queues[0].Family].TimestampBits > 0
	return info
}

// driverVersion decodes a number that each vendor packs in its own way.
func driverVersion(vendor, packed uint32, system string) string {
	switch {
	case vendor == vendorNVIDIA:
		return fmt.Sprintf("%d.%d.%02d", packed>>22, packed>>14&0xff, packed>>6&0xff)
	case vendor == vendorIntel && system == "windows":
		return fmt.Sprintf("%d.%d", packed>>14, packed&0x3fff)
	default:
		return fmt.Sprintf("%d.%d.%d", packed>>22, packed>>12&0x3ff, packed&0xfff)
	}
}

// LimitsOf returns a device's real limits.
func LimitsOf(p *vk.Physical) Limits {
	limits := Limits{
		MaxPushDescriptors:      int(p.MaxPushDescriptors),
		MaxMemoryAllocationSize: int(min(p.MaxAllocationSize, largestSize)),
		MaxBufferSize:           int(min(p.MaxBufferSize, largestSize)),
	}
	if limits.MaxBufferSize == 0 {
		limits.MaxBufferSize = limits.MaxMemoryAllocationSize
	}
	ours, vulkan := reflect.ValueOf(&limits).Elem(), reflect.ValueOf(&p.Properties.Limits).Elem()
	for i := range ours.NumField() {
		to, from := ours.Field(i), vulkan.FieldByName(ours.Type().Field(i).Name)
		switch from.Kind() {
		case reflect.Invalid: // one of the three above
		case reflect.Array:
			for axis := range from.Len() {
				to.Index(axis).SetInt(int64(from.Index(axis).Uint()))
			}
		default:
			to.Set(from.Convert(to.Type()))
		}
	}
	return limits
}

// MemoryOf converts what Vulkan says of memory.
func MemoryOf(m vk.Memory) memory.Info {
	var info memory.Info
	for i, h := range m.Heaps[:m.HeapCount] {
		heap := memory.Heap{Size: int(h.Size), Budget: int(m.Budgets[i]), Usage: int(m.Usages[i]), DeviceLocal: h.Flags&1 != 0}
		if heap.Budget == 0 {
			heap.Budget = heap.Size
		}
		info.Heaps = append(info.Heaps, heap)
	}
	for _, t := range m.Types[:m.TypeCount] {
		info.Types = append(info.Types, memory.Type{
			Heap: int(t.Heap), DeviceLocal: t.Flags&1 != 0, HostVisible: t.Flags&2 != 0, HostCoherent: t.Flags&4 != 0, HostCached: t.Flags&8 != 0,
			Special: t.Flags > 15,
		})
	}
	return info
}
