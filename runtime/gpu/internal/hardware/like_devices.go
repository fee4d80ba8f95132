package hardware

import "github.com/vkscript/vkscript/runtime/internal/vk"

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30
)

// Vulkan's flags for a memory type.
const (
	deviceLocal = 1 << iota
	hostVisible
	hostCoherent
	hostCached
)

// descriptions are the devices that gpu.InstanceOptions.Like can name. They leave out limits that are at least lavapipe's.
var descriptions = map[string]description{
	// The minimum of every limit in the Vulkan 1.1 specification, and no optional feature but timestamps.
	"least": {
		kind: "integrated", version: vk.Version11, subgroups: [2]int{1, 128},
		features: "robust_buffer_access subgroup_basic dedicated_allocation timestamps",
		limits: Limits{
			MaxComputeSharedMemorySize: 16 * kib, MaxComputeWorkGroupCount: [3]int{65535, 65535, 65535},
			MaxComputeWorkGroupInvocations: 128, MaxComputeWorkGroupSize: [3]int{128, 128, 64},
			MaxPushConstantsSize: 128, MaxStorageBufferRange: 128 * mib, MaxUniformBufferRange: 16 * kib, MaxTexelBufferElements: 65536,
			MaxImageDimension1D: 4096, MaxImageDimension2D: 4096, MaxImageDimension3D: 256, MaxImageDimensionCube: 4096, MaxImageArrayLayers: 256,
			MaxBoundDescriptorSets: 4, MaxPerStageResources: 44, MaxPerStageDescriptorStorageBuffers: 4, MaxPerStageDescriptorUniformBuffers: 12,
			MaxPerStageDescriptorStorageImages: 4, MaxPerStageDescriptorSampledImages: 16, MaxPerStageDescriptorSamplers: 16,
			MaxMemoryAllocationCount: 4096, MaxMemoryAllocationSize: gib, MaxBufferSize: gib,
			MinStorageBufferOffsetAlignment: 256, MinUniformBufferOffsetAlignment: 256, MinTexelBufferOffsetAlignment: 256, NonCoherentAtomSize: 256,
		},
		heaps: []describedHeap{{2 * gib, []uint32{deviceLocal}}, {2 * gib, []uint32{hostVisible | hostCoherent, hostVisible | hostCached}}},
	},
	// An M1 on macOS 13 or later, by the source of MoltenVK 1.3, which asks Metal for the limits of a group and the heap's size.
	"apple": {
		kind: "integrated", vendor: 0x106b, version: vk.Version13, subgroups: [2]int{4, 32},
		features: `robust_buffer_access robust_image_access* dedicated_allocation timestamps push_descriptors host_query_reset
			timeline_semaphore buffer_device_address scalar_block_layout uniform_buffer_standard_layout variable_pointers*
			shader_float16 shader_int8 shader_int16 shader_int64 *storage_buffer*_bit_access storage_push_constant*
			*_indexing runtime_descriptor_array image_cube_array shader_image_gather_extended shader_storage_image_*
			subgroup_* -subgroup_clustered -subgroup_partitioned shader_subgroup_extended_types shader_demote_to_helper_invocation
			compute_full_subgroups shader_subgroup_rotate* shader_expect_assume shader_integer_* maintenance4
			vulkan_memory_model vulkan_memory_model_device_scope shader_zero_initialize_workgroup_memory
			shader_*_float32_atomics shader_*_float32_atomic_add -shader_image_float*
			shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32`,
		limits: Limits{
			MaxComputeSharedMemorySize: 32 * kib, MaxComputeWorkGroupInvocations: 1024, MaxImageDimension3D: 2048,
			MaxTexelBufferElements: 64 * mib, MaxBoundDescriptorSets: 8, MaxPerStageResources: 159,
			MaxPerStageDescriptorStorageBuffers: 31, MaxPerStageDescriptorUniformBuffers: 31,
			MaxPerStageDescriptorStorageImages: 8, MaxPerStageDescriptorSampledImages: 128, MaxPerStageDescriptorSamplers: 16,
			MinStorageBufferOffsetAlignment: 16, MinUniformBufferOffsetAlignment: 16, NonCoherentAtomSize: 16,
		},
		heaps: []describedHeap{{8 * gib, []uint32{deviceLocal, deviceLocal | hostVisible | hostCoherent | hostCached}}},
	},
	// Tiger Lake's Iris Xe, by the source of Mesa's driver, but for the heap.
	"intel": {
		kind: "integrated", vendor: vendorIntel, version: vk.Version13, subgroups: [2]int{8, 32}, maxSubgroups: 64,
		features: "* " + noMatrices + ` -*float64* -*_atomic_add -*_float16_atomic* -shader_image_float32_atomic_min_max -shader_shared_int64_atomics
			-shader_storage_image_read_without_format -shader_device_clock -shader_denorm_flush_to_zero_float16`,
		limits: Limits{
			MaxComputeSharedMemorySize: 48 * kib, MaxComputeWorkGroupInvocations: 1024, MaxComputeWorkGroupCount: [3]int{1<<31 - 1, 65535, 65535},
			MaxPushConstantsSize: 128, MaxImageDimension3D: 2048, MaxBoundDescriptorSets: 8, MinUniformBufferOffsetAlignment: 64, NonCoherentAtomSize: 64,
		},
		heaps: []describedHeap{{8 * gib, []uint32{deviceLocal, deviceLocal | hostVisible | hostCoherent, deviceLocal | hostVisible | hostCoherent | hostCached}}},
	},
	// A Radeon RX 6800, as Mesa 26.1 reports it, without a resizable BAR.
	"amd": {
		kind: "discrete", vendor: 0x1002, version: vk.Version13, subgroups: [2]int{32, 64}, maxSubgroups: 1024,
		features: "* " + noMatrices + " -shader_buffer_float*_atomic_add -shader_image_float32_atomic_add -*visibility_chains",
		limits:   Limits{MaxComputeSharedMemorySize: 64 * kib, MaxComputeWorkGroupInvocations: 1024, MaxPushConstantsSize: 256, NonCoherentAtomSize: 64},
		heaps: []describedHeap{
			{16 * gib, []uint32{deviceLocal}}, {16 * gib, []uint32{hostVisible | hostCoherent, hostVisible | hostCoherent | hostCached}},
			{256 * mib, []uint32{deviceLocal | hostVisible | hostCoherent}},
		},
	},
	// Renoir's features as Mesa 26.1 reports them, with the small heap of its own that firmware often gives it.
	"amd-integrated": {
		kind: "integrated", vendor: 0x1002, version: vk.Version13, subgroups: [2]int{64, 64}, maxSubgroups: 1024,
		features: "* " + noMatrices + " -shader_buffer_float*_atomic_* -shader_image_float32_atomic_* -*visibility_chains",
		limits: Limits{
			MaxComputeSharedMemorySize: 64 * kib, MaxComputeWorkGroupInvocations: 1024, MaxPushConstantsSize: 256,
			MaxImageDimension3D: 2048, NonCoherentAtomSize: 64,
		},
		heaps: []describedHeap{
			{256 * mib, []uint32{deviceLocal, deviceLocal | hostVisible | hostCoherent}},
			{8 * gib, []uint32{hostVisible | hostCoherent, hostVisible | hostCoherent | hostCached}},
		},
	},
	// An Adreno 618, as Mesa 26.1 reports it.
	"adreno": {
		kind: "integrated", vendor: 0x5143, version: vk.Version13, subgroups: [2]int{64, 128}, maxSubgroups: 16,
		features: "* " + noMatrices + ` -*float64* -*_atomic_* -*int64_atomics -*storage_buffer*_bit_access -storage_push_constant*
			-subgroup_quad -shader_maximal_reconvergence -shader_denorm_preserve* -shader_rounding_mode_rtz* -compute_derivative_group_quads`,
		limits: Limits{
			MaxComputeSharedMemorySize: 32 * kib, MaxComputeWorkGroupCount: [3]int{65535, 65535, 65535}, MaxPushConstantsSize: 256,
			MaxStorageBufferRange: 128 * mib, MaxUniformBufferRange: 64 * kib, MaxImageDimension3D: 2048, MaxBoundDescriptorSets: 4,
			MinUniformBufferOffsetAlignment: 64, MinTexelBufferOffsetAlignment: 64, NonCoherentAtomSize: 64,
		},
		heaps: []describedHeap{{4 * gib, []uint32{
			deviceLocal | hostVisible | hostCoherent, deviceLocal | hostVisible | hostCoherent | hostCached, deviceLocal | hostVisible | hostCached,
		}}},
	},
}

// noMatrices takes away what only recent cards have.
const noMatrices = "-cooperative_* -shader_bfloat16* -shader_float8* -shader_float16_vector_atomics -shader_sm_builtins -subgroup_partitioned"
