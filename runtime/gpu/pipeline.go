package gpu

import (
	"fmt"

	"github.com/vkscript/vkscript/runtime/cache"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// pipeline is a kernel's code as the driver has compiled it.
type pipeline struct {
	submit.Pipeline
	*spirv.Instrumented
	reporters map[Site]uint32 // the numbers by which its dispatches sign their reports
}

// variant tells apart the pipelines of one kernel. The zero variant is the usual one.
type variant struct {
	split   bool
	lengths string // of its unsized arrays of descriptors
	empty   string // the buffers that are empty, on a device that can only bind a byte in their place
}

var descriptorTypes = [...]vk.DescriptorType{
	spirv.StorageBuffer: vk.StorageBuffer, spirv.UniformBuffer: vk.UniformBuffer, spirv.StorageImage: vk.StorageImage,
	spirv.SampledImage: vk.SampledImage, spirv.CombinedImageSampler: vk.CombinedImageSampler, spirv.Sampler: vk.SamplerDescriptor,
	spirv.StorageTexelBuffer: vk.StorageTexelBuffer, spirv.UniformTexelBuffer: vk.UniformTexelBuffer,
}

func (p *pipeline) reports() bool { return p.ReportBinding >= 0 }

// pipelineFor returns the pipeline for a dispatch, and compiles it if it is the first of its kind.
func (c *kernelCode) pipelineFor(split bool, bindings []bound) (*pipeline, error) {
	var empty [][2]uint32
	for i := range bindings {
		b := &bindings[i]
		if slot := &c.slots[b.slot]; b.size == 0 && slot.Kind == spirv.StorageBuffer && !slot.IsArray && !c.dev.info.Features["null_descriptor"] {
			empty = append(empty, [2]uint32{slot.Set, slot.Binding.Binding})
		}
	}
	if !split && !c.unsized && empty == nil {
		return c.plain, nil
	}
	lengths := make([]int, len(c.slots))
	for _, b := range bindings {
		lengths[b.slot]++
	}
	key := variant{split, fmt.Sprint(lengths), fmt.Sprint(empty)}
	if c.variants[key] == nil {
		p, err := c.newPipeline(split, lengths, empty)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		c.variants[key] = p
	}
	return c.variants[key], nil
}

// newPipeline does not need mu.
func (c *kernelCode) newPipeline(split bool, lengths []int, empty [][2]uint32) (*pipeline, error) {
	d := c.dev
	spec := vk.PipelineSpec{Entry: c.shader.Entry, Constants: c.vulkanConstants(), PushBytes: c.pushSize}
	for i, slot := range c.slots {
		if !slot.Used {
			continue
		}
		count := max(slot.Count, 1)
		if lengths != nil {
			count = lengths[i]
		}
		spec.Bindings = append(spec.Bindings, vk.Binding{Set: slot.Set, Binding: slot.Binding.Binding, Count: uint32(count), Type: descriptorTypes[slot.Kind]})
	}
	instrumentation := d.instrumentation(spec.Bindings)
	instrumentation.Split, instrumentation.Empty = split, empty
	instrumented, err := c.module.Instrument(c.shader.Entry, instrumentation)
	if err != nil {
		return nil, err
	}
	spec.Bindings = append(spec.Bindings, hiddenBindings(instrumented)...)
	if err := checkDescriptors(d.info, spec.Bindings); err != nil {
		return nil, err
	}
	if c.subgroup != 0 && canRequireSubgroupSize(d.info) {
		spec.SubgroupSize = uint32(c.subgroup)
		spec.FullGroups = d.info.Features["compute_full_subgroups"] && c.shader.LocalSize[0]%spec.SubgroupSize == 0
	}
	return d.compile(c.name, instrumented, spec)
}

func (d *Device) compile(name string, code *spirv.Instrumented, spec vk.PipelineSpec) (*pipeline, error) {
	if d.info.Features["push_descriptors"] {
		spec.PushLimit = d.info.Limits.MaxPushDescriptors
	}
	key := cache.NewKey("pipeline", string(code.Code), fmt.Sprint(spec, d.info.physical.Properties.PipelineCacheUUID,
		d.info.VendorID, d.info.DeviceID, d.info.DriverVersion, d.info.Features["robust_buffer_access2"]))
	spec.Code = code.Code
	spec.Cache, _ = d.opts.Cache.Get(key)
	handle, compiled, err := d.vk.NewPipeline(spec)
	if err != nil {
		return nil, fmt.Errorf("the driver cannot compile it: %w", err)
	}
	if len(compiled) > 0 {
		d.opts.Cache.Put(key, compiled)
	}
	d.vk.Name(handle, name)
	return &pipeline{Pipeline: submit.Pipeline{Handle: handle, Kernel: name}, Instrumented: code}, nil
}

func (d *Device) destroyPipeline(p *pipeline) {
	d.reports.forget(p)
	d.vk.DestroyPipeline(p.Handle)
}
