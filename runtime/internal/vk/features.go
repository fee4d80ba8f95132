package vk

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/goki/vulkan"
)

// featureGroup is one of Vulkan's feature structs, which are all a header and a run of booleans.
type featureGroup struct {
	sType     vulkan.StructureType
	core      Version // where it needs no extension; zero if it always does
	extension string
	header    int    // the first header revision with it, where that is late enough to meet older validation layers
	names     string // of its members, in order; "-" is one that compute work has no use for
}

// featureGroups is every feature that the runtime enables. The first group is VkPhysicalDeviceFeatures2.
var featureGroups = []featureGroup{
	{vulkan.StructureTypePhysicalDeviceFeatures2, Version11, "", 0, `robust_buffer_access - image_cube_array
		- - - - - - - - - - - - - - - - - - - - - - - - - shader_image_gather_extended
		shader_storage_image_extended_formats - shader_storage_image_read_without_format
		shader_storage_image_write_without_format shader_uniform_buffer_array_dynamic_indexing
		shader_sampled_image_array_dynamic_indexing shader_storage_buffer_array_dynamic_indexing
		shader_storage_image_array_dynamic_indexing - - shader_float64 shader_int64 shader_int16`},
	{1000083000, Version11, "", 0, "storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16"},
	{1000120000, Version11, "", 0, "variable_pointers_storage_buffer variable_pointers"},
	{1000177000, Version12, "VK_KHR_8bit_storage", 0, "storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8"},
	{1000082000, Version12, "VK_KHR_shader_float16_int8", 0, "shader_float16 shader_int8"},
	{1000180000, Version12, "VK_KHR_shader_atomic_int64", 0, "shader_buffer_int64_atomics shader_shared_int64_atomics"},
	{1000161001, Version12, "VK_EXT_descriptor_indexing", 0, `- shader_uniform_texel_buffer_array_dynamic_indexing
		shader_storage_texel_buffer_array_dynamic_indexing shader_uniform_buffer_array_non_uniform_indexing
		shader_sampled_image_array_non_uniform_indexing shader_storage_buffer_array_non_uniform_indexing
		shader_storage_image_array_non_uniform_indexing - shader_uniform_texel_buffer_array_non_uniform_indexing
		shader_storage_texel_buffer_array_non_uniform_indexing - - - - - - - - - runtime_descriptor_array`},
	{1000221000, Version12, "VK_EXT_scalar_block_layout", 0, "scalar_block_layout"},
	{1000253000, Version12, "VK_KHR_uniform_buffer_standard_layout", 0, "uniform_buffer_standard_layout"},
	{1000175000, Version12, "VK_KHR_shader_subgroup_extended_types", 0, "shader_subgroup_extended_types"},
	{1000261000, Version12, "VK_EXT_host_query_reset", 0, "host_query_reset"},
	{1000207000, Version12, "VK_KHR_timeline_semaphore", 0, "timeline_semaphore"},
	{1000257000, Version12, "VK_KHR_buffer_device_address", 0, "buffer_device_address"},
	{1000211000, Version12, "VK_KHR_vulkan_memory_model", 0, "vulkan_memory_model vulkan_memory_model_device_scope vulkan_memory_model_availability_visibility_chains"},
	{1000413000, Version13, "VK_KHR_maintenance4", 0, "maintenance4"},
	{1000325000, Version13, "VK_KHR_zero_initialize_workgroup_memory", 0, "shader_zero_initialize_workgroup_memory"},
	{1000335000, Version13, "VK_EXT_image_robustness", 0, "robust_image_access"},
	{1000225002, Version13, "VK_EXT_subgroup_size_control", 0, "subgroup_size_control compute_full_subgroups"},
	{1000280000, Version13, "VK_KHR_shader_integer_dot_product", 0, "shader_integer_dot_product"},
	{1000276000, Version13, "VK_EXT_shader_demote_to_helper_invocation", 0, "shader_demote_to_helper_invocation"},
	{1000163000, 0, "VK_KHR_portability_subset", 0, "- portability_events"},
	{1000286000, 0, "VK_EXT_robustness2", 0, "robust_buffer_access2 robust_image_access2 null_descriptor"},
	{1000260000, 0, "VK_EXT_shader_atomic_float", 0, `shader_buffer_float32_atomics shader_buffer_float32_atomic_add
		shader_buffer_float64_atomics shader_buffer_float64_atomic_add shader_shared_float32_atomics
		shader_shared_float32_atomic_add shader_shared_float64_atomics shader_shared_float64_atomic_add
		shader_image_float32_atomics shader_image_float32_atomic_add`},
	{1000273000, 0, "VK_EXT_shader_atomic_float2", 0, `shader_buffer_float16_atomics shader_buffer_float16_atomic_add
		shader_buffer_float16_atomic_min_max shader_buffer_float32_atomic_min_max shader_buffer_float64_atomic_min_max
		shader_shared_float16_atomics shader_shared_float16_atomic_add shader_shared_float16_atomic_min_max
		shader_shared_float32_atomic_min_max shader_shared_float64_atomic_min_max shader_image_float32_atomic_min_max`},
	{1000234000, 0, "VK_EXT_shader_image_atomic_int64", 0, "shader_image_int64_atomics"},
	{1000181000, 0, "VK_KHR_shader_clock", 0, "shader_subgroup_clock shader_device_clock"},
	{1000323000, 0, "VK_KHR_shader_subgroup_uniform_control_flow", 0, "shader_subgroup_uniform_control_flow"},
	{1000336000, 0, "VK_KHR_workgroup_memory_explicit_layout", 0, `workgroup_memory_explicit_layout
		workgroup_memory_explicit_layout_scalar_block_layout workgroup_memory_explicit_layout8_bit_access
		workgroup_memory_explicit_layout16_bit_access`},
	{1000201000, 0, "VK_NV_compute_shader_derivatives", 0, "compute_derivative_group_quads compute_derivative_group_linear"},
	{1000209000, 0, "VK_INTEL_shader_integer_functions2", 0, "shader_integer_functions2"},
	{1000497000, 0, "VK_ARM_shader_core_builtins", 230, "shader_core_builtins"},
	{1000269000, 0, "VK_KHR_pipeline_executable_properties", 0, "pipeline_executable_info"},
	{1000154000, 0, "VK_NV_shader_sm_builtins", 0, "shader_sm_builtins"},
	{1000249000, 0, "VK_NV_cooperative_matrix", 0, "cooperative_matrix_nv cooperative_matrix_robust_buffer_access_nv"},
	{1000506000, 0, "VK_KHR_cooperative_matrix", 255, "cooperative_matrix cooperative_matrix_robust_buffer_access"},
	{1000416000, 0, "VK_KHR_shader_subgroup_rotate", 276, "shader_subgroup_rotate shader_subgroup_rotate_clustered"},
	{1000434000, 0, "VK_KHR_shader_maximal_reconvergence", 276, "shader_maximal_reconvergence"},
	{1000235000, 0, "VK_KHR_shader_quad_control", 276, "shader_quad_control"},
	{1000544000, 0, "VK_KHR_shader_expect_assume", 276, "shader_expect_assume"},
	{1000528000, 0, "VK_KHR_shader_float_controls2", 276, "shader_float_controls2"},
	{1000563000, 0, "VK_NV_shader_atomic_float16_vector", 278, "shader_float16_vector_atomics"},
	{1000564000, 0, "VK_EXT_shader_replicated_composites", 286, "shader_replicated_composites"},
	{1000201000, 0, "VK_KHR_compute_shader_derivatives", 295, "compute_derivative_group_quads compute_derivative_group_linear"},
	{1000593000, 0, "VK_NV_cooperative_matrix2", 300, `cooperative_matrix_workgroup_scope cooperative_matrix_flexible_dimensions
		cooperative_matrix_reductions cooperative_matrix_conversions cooperative_matrix_per_element_operations
		cooperative_matrix_tensor_addressing cooperative_matrix_block_loads`},
	{1000491000, 0, "VK_NV_cooperative_vector", 307, "cooperative_vector cooperative_vector_training"},
	{1000141000, 0, "VK_KHR_shader_bfloat16", 311, "shader_bfloat16_type shader_bfloat16_dot_product shader_bfloat16_cooperative_matrix"},
	{1000567000, 0, "VK_EXT_shader_float8", 317, "shader_float8 shader_float8_cooperative_matrix"},
	{1000579000, 0, "VK_KHR_shader_fma", 329, "shader_fma_float16 shader_fma_float32 shader_fma_float64"},
}

// Extensions that the runtime asks about by name.
const (
	PushDescriptor       = "VK_KHR_push_descriptor"
	CalibratedTimestamps = "VK_EXT_calibrated_timestamps"
	memoryBudget         = "VK_EXT_memory_budget"
)

// plainExtensions have no features, and are enabled where they exist and are not yet core.
var plainExtensions = []featureGroup{
	{extension: PushDescriptor}, {extension: CalibratedTimestamps}, {extension: memoryBudget},
	{extension: "VK_KHR_portability_subset"}, {extension: "VK_NV_shader_subgroup_partitioned"},
	{extension: "VK_EXT_shader_subgroup_ballot"}, {extension: "VK_EXT_shader_subgroup_vote"},
	{extension: "VK_AMD_shader_ballot"}, {extension: "VK_AMD_shader_trinary_minmax"}, {extension: "VK_AMD_gcn_shader"},
	{extension: "VK_AMD_gpu_shader_half_float"}, {extension: "VK_AMD_gpu_shader_int16"}, {extension: "VK_AMD_shader_image_load_store_lod"},
	{extension: "VK_KHR_shader_float_controls", core: Version12},
	{extension: "VK_KHR_shader_non_semantic_info", core: Version13},
}

func (p *Physical) offers(group featureGroup) bool {
	// Where RenderDoc cannot replay addresses it hides their extension, still reports the feature, and then fails to
	// create a device with it. Drivers themselves go on listing an extension that has become core.
	if group.names == "buffer_device_address" && !slices.Contains(p.Extensions, group.extension) {
		return false
	}
	if group.core != 0 && p.UsableVersion >= group.core {
		return true
	}
	// A validation layer reports every struct that is newer than itself.
	tooNew := p.instance.Validating() && group.header > p.instance.layerVersion.patch()
	return !tooNew && slices.Contains(p.Extensions, group.extension)
}

// structOf returns the first group with the same struct. An extension that took over from a vendor's shares that one's.
func structOf(group featureGroup) int {
	return slices.IndexFunc(featureGroups, func(other featureGroup) bool { return other.sType == group.sType })
}

func (p *Physical) queryFeatures() {
	structs := make([]physicalDeviceFeatures2, len(featureGroups))
	for i, group := range featureGroups {
		structs[i].sType = group.sType
		offersStruct := func(other featureGroup) bool { return other.sType == group.sType && p.offers(other) }
		if i > 0 && i == structOf(group) && slices.ContainsFunc(featureGroups, offersStruct) {
			structs[0].chain(&structs[i].header)
		}
	}
	p.instance.fn.GetPhysicalDeviceFeatures2.call(p.Handle, uintptr(unsafe.Pointer(&structs[0])), 0, 0, 0, 0)
	p.Features = map[string]bool{}
	for _, group := range featureGroups {
		for member, name := range strings.Fields(group.names) {
			if name != "-" {
				p.Features[name] = structs[structOf(group)].values[member] != 0
			}
		}
	}
}

// ExtensionsFor lists the extensions that a device with these features needs, and those that the runtime can use.
func (p *Physical) ExtensionsFor(features map[string]bool) []string {
	var names []string
	for _, group := range slices.Concat(featureGroups, plainExtensions) {
		wanted := group.names == "" || slices.ContainsFunc(strings.Fields(group.names), func(n string) bool { return features[n] })
		if wanted && p.offers(group) && (group.core == 0 || p.UsableVersion < group.core) {
			names = append(names, group.extension)
		}
	}
	return names
}

// featureChain is the pNext chain that enables the features.
func featureChain(features map[string]bool) *header {
	structs := make([]physicalDeviceFeatures2, len(featureGroups))
	for i, group := range featureGroups {
		structs[i].sType = group.sType
		for member, name := range strings.Fields(group.names) {
			if features[name] {
				structs[i].values[member] = 1
			}
		}
		if i > 0 && i == structOf(group) && slices.Contains(structs[i].values[:], 1) {
			structs[0].chain(&structs[i].header)
		}
	}
	return &structs[0].header
}
