package hardware

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// need is an amount that a shader needs, and the limit on it.
type need struct {
	what         string
	amount, most int
	limit        string
}

func checkAmounts(info *Info, needs ...need) error {
	for _, n := range needs {
		if n.amount > n.most {
			return errs.Unsupported("it needs %d %s, but %s has %d (%s)", n.amount, n.what, info.Name, n.most, n.limit)
		}
	}
	return nil
}

// CheckNeeds refuses a shader that the device cannot run, since drivers may crash on one.
func CheckNeeds(info *Info, module *spirv.Module, shader *spirv.Interface, subgroupSize int) error {
	if major, minor := module.Version(); major > 1 || minor > info.spirvMinor() {
		return errs.Unsupported("it is SPIR-V %d.%d, but %s takes up to %s", major, minor, info.Name, info.SPIRVVersion)
	}
	for _, n := range slices.Concat(shader.Needs, module.ExtensionNeeds()) {
		if !slices.ContainsFunc(n.AnyOf, info.has) {
			return unmet(info, n)
		}
	}
	limits, local := &info.Limits, shader.LocalSize
	if slices.Contains(local[:], 0) {
		return errs.Unsupported("its local size %v has a zero", local)
	}
	push, invocations := 0, int(local[0])*int(local[1])*int(local[2])
	if shader.Push != nil {
		push = shader.Push.Type.Size
	}
	if err := checkAmounts(info,
		need{"invocations a group on axis x", int(local[0]), limits.MaxComputeWorkGroupSize[0], "max_compute_work_group_size"},
		need{"invocations a group on axis y", int(local[1]), limits.MaxComputeWorkGroupSize[1], "max_compute_work_group_size"},
		need{"invocations a group on axis z", int(local[2]), limits.MaxComputeWorkGroupSize[2], "max_compute_work_group_size"},
		need{"invocations a group", invocations, limits.MaxComputeWorkGroupInvocations, "max_compute_work_group_invocations"},
		need{"bytes of shared memory", shader.SharedBytes, limits.MaxComputeSharedMemorySize, "max_compute_shared_memory_size"},
		need{"bytes of push constants", push, limits.MaxPushConstantsSize, "max_push_constants_size"},
	); err != nil {
		return err
	}
	for _, b := range shader.Bindings {
		if b.Used && b.Kind == spirv.UniformBuffer {
			if err := checkAmounts(info, need{"bytes in a uniform block", b.Blocks[0].Type.Size, limits.MaxUniformBufferRange, "max_uniform_buffer_range"}); err != nil {
				return err
			}
		}
		if b.Used && b.Image.Multisampled {
			return errs.Unsupported("'%s' is a multisampled image, which only drawing can make", b.Blocks[0].Name)
		}
	}
	return checkSubgroupSize(info, subgroupSize, invocations)
}

// has tells whether the device has an item of [spirv.Need.AnyOf].
func (i *Info) has(name string) bool {
	if minor, isVersion := strings.CutPrefix(name, "vulkan_1_"); isVersion {
		if n, err := strconv.Atoi(minor); err == nil {
			return i.VulkanMinor() >= n
		}
	}
	return i.Features[name] || slices.Contains(i.Extensions, name)
}

func unmet(info *Info, n spirv.Need) error {
	isOffered := func(name string) bool { return slices.Contains(info.physical.Extensions, name) }
	isKnown := func(name string) bool {
		_, isFeature := info.Features[name]
		return isFeature || strings.HasPrefix(name, "VK_") || strings.HasPrefix(name, "vulkan_1_")
	}
	wanted := strings.Join(n.AnyOf, " or ")
	switch {
	case len(n.AnyOf) == 0:
		return errs.Unsupported("it uses SPIR-V's %s, which Vulkan does not allow", n.Capability)
	case slices.ContainsFunc(n.AnyOf, isOffered):
		return errs.Unsupported("it needs the extension %s (for %s); open the device with it among the extensions", wanted, n.Capability)
	case !slices.ContainsFunc(n.AnyOf, isKnown):
		return errs.Unsupported("it needs the feature %s (for %s), which vkscript does not support", wanted, n.Capability)
	default:
		return errs.Unsupported("it needs the feature %s (for %s), which %s lacks", wanted, n.Capability, info.Name)
	}
}

func checkSubgroupSize(info *Info, size, invocations int) error {
	subgroup := info.Subgroup
	switch {
	case size == 0:
		return nil
	case size < subgroup.MinSize || size > subgroup.MaxSize || size&(size-1) != 0:
		return errs.Unsupported("subgroup_size is %d, but %s has powers of two from %d to %d", size, info.Name, subgroup.MinSize, subgroup.MaxSize)
	case CanRequireSubgroupSize(info):
		return checkAmounts(info, need{"subgroups a group", (invocations + size - 1) / size, subgroup.MaxCount, "max_compute_workgroup_subgroups"})
	case subgroup.MinSize != subgroup.MaxSize:
		return errs.Unsupported("subgroup_size needs the feature subgroup_size_control, which %s lacks for compute shaders", info.Name)
	default:
		return nil
	}
}

// CanRequireSubgroupSize tells whether a kernel may choose the size of its subgroups.
func CanRequireSubgroupSize(info *Info) bool {
	return info.Features["subgroup_size_control"] && info.physical.CanRequireSubgroupSize
}

// CheckDescriptors refuses more bindings than the device allows a kernel.
func CheckDescriptors(info *Info, bindings []vk.Binding) error {
	count, sets, all := map[vk.DescriptorType]int{}, 0, 0
	for _, b := range bindings {
		count[b.Type] += int(b.Count)
		sets, all = max(sets, int(b.Set)+1), all+int(b.Count)
	}
	limits := &info.Limits
	return checkAmounts(info,
		need{"descriptor sets", sets, limits.MaxBoundDescriptorSets, "max_bound_descriptor_sets"},
		need{"storage buffers", count[vk.StorageBuffer], limits.MaxPerStageDescriptorStorageBuffers, "max_per_stage_descriptor_storage_buffers"},
		need{"uniform buffers", count[vk.UniformBuffer], limits.MaxPerStageDescriptorUniformBuffers, "max_per_stage_descriptor_uniform_buffers"},
		need{"storage images", count[vk.StorageImage] + count[vk.StorageTexelBuffer], limits.MaxPerStageDescriptorStorageImages, "max_per_stage_descriptor_storage_images"},
		need{
			"sampled images", count[vk.SampledImage] + count[vk.CombinedImageSampler] + count[vk.UniformTexelBuffer],
			limits.MaxPerStageDescriptorSampledImages, "max_per_stage_descriptor_sampled_images",
		},
		need{"samplers", count[vk.SamplerDescriptor] + count[vk.CombinedImageSampler], limits.MaxPerStageDescriptorSamplers, "max_per_stage_descriptor_samplers"},
		need{"descriptors", all - count[vk.SamplerDescriptor], limits.MaxPerStageResources, "max_per_stage_resources"},
	)
}

// CheckTexels refuses a texel buffer that is longer than the device allows.
func CheckTexels(info *Info, count int) error {
	return checkAmounts(info, need{"texels", count, info.Limits.MaxTexelBufferElements, "max_texel_buffer_elements"})
}
