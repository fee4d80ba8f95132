package gpu

import (
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/cache"
	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hardware"
	"github.com/vkscript/vkscript/runtime/gpu/internal/signature"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spirv"
	"github.com/vkscript/vkscript/runtime/spirv/instrument"
)

// pipeline is a kernel's code as the driver has compiled it.
type pipeline struct {
	submit.Pipeline
	*instrument.Shader
	spec      vk.PipelineSpec
	reporters map[Site]uint32 // for each site that dispatches it, the number that its reports carry
	hasHidden bool            // it has bindings that instrumenting added
	warned    bool            // the user has been told that its buffers are too large to check
}

// variant tells apart the pipelines of one kernel.
type variant struct {
	purpose    purpose
	split      bool
	wide       bool   // see widen.go
	formats    string // of the images that declare none, on a device that must be told
	lengths    string // of its unsized arrays of descriptors
	empty      string // the buffers that are empty, on a device that can only bind a byte in their place
	shifts     string // see lower_slices.go
	filterings string // of the samplers whose work it does itself
}

var descriptorTypes = [...]vk.DescriptorType{
	spirv.StorageBuffer: vk.StorageBuffer, spirv.UniformBuffer: vk.UniformBuffer, spirv.StorageImage: vk.StorageImage,
	spirv.SampledImage: vk.SampledImage, spirv.CombinedImageSampler: vk.CombinedImageSampler, spirv.Sampler: vk.SamplerDescriptor,
	spirv.StorageTexelBuffer: vk.StorageTexelBuffer, spirv.UniformTexelBuffer: vk.UniformTexelBuffer,
}

func (p *pipeline) reports() bool { return p.ReportBinding >= 0 }

// pipelineFor returns the pipeline for a dispatch, and compiles it if it is the first of its kind.
// It completes the needs from the bindings.
func (c *kernelCode) pipelineFor(needs *pipelineNeeds, bindings []bound) (*pipeline, error) {
	for i := range bindings {
		b := &bindings[i]
		slot := &c.Slots[b.slot]
		if b.size == 0 && slot.Kind == spirv.StorageBuffer && !slot.IsArray && !c.dev.info.Features["null_descriptor"] {
			needs.empty = append(needs.empty, [2]uint32{slot.Set, slot.Binding.Binding})
		}
		if b.filtering != nil {
			if err := needs.noteFiltering(slot, *b.filtering); err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
		}
		if c.needsFormats && slot.Used && slot.Image.Format == "" && (slot.Kind == spirv.StorageImage || slot.Kind == spirv.StorageTexelBuffer) {
			if err := needs.noteFormat(slot, b); err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	rewritten := needs.split || needs.empty != nil || needs.formats != nil || needs.shifts != nil || needs.filterings != nil
	if needs.purpose == toRun && needs.wide == c.plainIsWide() && !c.unsized && !rewritten {
		return c.plain, nil
	}
	if c.unsized {
		needs.lengths = make([]int, len(c.Slots))
		for _, b := range bindings {
			needs.lengths[b.slot]++
		}
	}
	key := needs.variant()
	if c.variants[key] == nil {
		p, err := c.newPipeline(*needs)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		c.variants[key] = p
	}
	return c.variants[key], nil
}

// pipelineNeeds is how a dispatch needs the shader changed. A variant is the same in a form that can be a map's key.
type pipelineNeeds struct {
	purpose     purpose
	split, wide bool
	formats     map[[2]uint32]string // by set and binding
	lengths     []int                // by slot
	empty       [][2]uint32
	shifts      []shift
	filterings  map[spirv.Place]spirv.Filtering
}

func (n *pipelineNeeds) variant() variant {
	key := variant{purpose: n.purpose, split: n.split, wide: n.wide, shifts: shiftsKey(n.shifts)}
	if n.formats != nil || n.lengths != nil || n.empty != nil { // fmt is too slow to run on every dispatch
		key.formats, key.lengths, key.empty = fmt.Sprint(n.formats), fmt.Sprint(n.lengths), fmt.Sprint(n.empty)
	}
	if n.filterings != nil {
		key.filterings = fmt.Sprint(n.filterings)
	}
	return key
}

func (n *pipelineNeeds) noteFiltering(slot *signature.Slot, filtering spirv.Filtering) error {
	if earlier, has := n.filterings[slot.Place()]; has && earlier != filtering {
		return fmt.Errorf("the samplers of '%s' must all compare and filter alike, since the kernel does that itself", slot.Name)
	}
	if n.filterings == nil {
		n.filterings = map[spirv.Place]spirv.Filtering{}
	}
	n.filterings[slot.Place()] = filtering
	return nil
}

func (n *pipelineNeeds) noteFormat(slot *signature.Slot, b *bound) error {
	format, at := b.texels, [2]uint32{slot.Set, slot.Binding.Binding}
	if format == nil {
		format = b.picture.format
	}
	if n.formats == nil {
		n.formats = map[[2]uint32]string{}
	}
	if earlier, has := n.formats[at]; has && earlier != format.Name {
		return errs.Unsupported("the images of '%s' must have one format on this device, got %s and %s", slot.Name, earlier, format.Name)
	}
	n.formats[at] = format.Name
	return nil
}

// bindings lists the descriptors that the shader uses. lengths may be nil.
func (c *kernelCode) bindings(lengths []int) (list []vk.Binding) {
	for i, slot := range c.Slots {
		if !slot.Used {
			continue
		}
		count := max(slot.Count, 1)
		if lengths != nil {
			count = lengths[i]
		}
		list = append(list, vk.Binding{Set: slot.Set, Binding: slot.Binding.Binding, Count: uint32(count), Type: descriptorTypes[slot.Kind]})
	}
	return list
}

// newPipeline rewrites and compiles the shader. The caller need not hold mu.
func (c *kernelCode) newPipeline(needs pipelineNeeds) (_ *pipeline, err error) {
	d, module := c.dev, c.module
	spec := vk.PipelineSpec{Entry: c.shader.Entry, Constants: c.vulkanConstants(), PushBytes: c.PushSize, Bindings: c.bindings(needs.lengths)}
	if c.needsFormats {
		module, err = module.WithImageFormats(func(set, binding uint32) string { return needs.formats[[2]uint32{set, binding}] })
		if err != nil {
			return nil, errs.Unsupported("%v, for which %s lacks the feature", err, d.info.Name)
		}
	}
	if needs.filterings != nil {
		module, err = module.WithFiltering(c.shader.Entry, needs.filterings)
		if err != nil {
			return nil, err
		}
	}
	if needs.shifts != nil {
		module, err = withShifts(module, needs.shifts)
		if err != nil {
			return nil, err
		}
	}
	instrumented, err := c.instrument(module, needs, spec.Bindings)
	if err != nil {
		return nil, err
	}
	spec.Bindings = append(spec.Bindings, hiddenBindings(instrumented)...)
	if needs.wide {
		instrumented, err = c.widen(instrumented, &spec)
		if err != nil {
			return nil, err
		}
	}
	if err := d.checkDescriptors(instrumented, spec.Bindings); err != nil {
		return nil, err
	}
	if c.subgroup != 0 && hardware.CanRequireSubgroupSize(d.info) {
		spec.SubgroupSize = uint32(c.subgroup)
		spec.FullGroups = d.info.Features["compute_full_subgroups"] && c.shader.LocalSize[0]%spec.SubgroupSize == 0
	}
	return d.compile(c.name, instrumented, spec)
}

func (d *Device) compile(name string, code *instrument.Shader, spec vk.PipelineSpec) (*pipeline, error) {
	if d.info.Features["push_descriptors"] {
		spec.PushLimit = d.info.Limits.MaxPushDescriptors
	}
	spec.Code, spec.Statistics = code.Code, d.profiled.Load() && d.reportsUsage()
	handle, usage, err := d.createPipeline(spec)
	if err != nil {
		return nil, err
	}
	d.vk.Name(handle, name)
	p := &pipeline{Pipeline: submit.Pipeline{Handle: handle, Kernel: name, Usage: usage}, Shader: code, spec: spec}
	p.hasHidden = len(hiddenBindings(code)) > 0
	return p, nil
}

// createPipeline has the driver compile the code, with the help of what it made of it in an earlier run.
func (d *Device) createPipeline(spec vk.PipelineSpec) (*vk.Pipeline, Usage, error) {
	withoutCode := spec
	withoutCode.Code = nil
	key := cache.NewKey("pipeline", string(spec.Code), fmt.Sprint(withoutCode, hardware.Physical(d.info).Properties.PipelineCacheUUID,
		d.info.VendorID, d.info.DeviceID, d.info.DriverVersion, d.info.Features["robust_buffer_access2"]))
	spec.Cache, _ = d.opts.Cache.Get(key)
	handle, compiled, err := d.vk.NewPipeline(spec)
	if err != nil {
		return nil, Usage{}, fmt.Errorf("the driver cannot compile it: %w", err)
	}
	if len(compiled) > 0 {
		d.opts.Cache.Put(key, compiled)
	}
	if !spec.Statistics {
		return handle, Usage{}, nil
	}
	statistics, _ := d.vk.Statistics(handle) // a kernel can run without them
	return handle, hardware.UsageOf(statistics), nil
}

func (d *Device) destroyPipeline(p *pipeline) {
	d.reports.forget(p)
	d.vk.DestroyPipeline(p.Handle)
}

// takeFormatNeeds tells whether the shader uses images with no format on a device that cannot. It then removes that
// from the shader's needs, since each dispatch compiles the formats in.
func takeFormatNeeds(shader *spirv.Interface, info *Info) bool {
	has := func(feature string) bool { return info.Features[feature] }
	before := len(shader.Needs)
	shader.Needs = slices.DeleteFunc(shader.Needs, func(n spirv.Need) bool {
		return (n.Capability == "StorageImageReadWithoutFormat" || n.Capability == "StorageImageWriteWithoutFormat") && !slices.ContainsFunc(n.AnyOf, has)
	})
	return len(shader.Needs) < before
}

// vulkanConstants has every constant, also those left at their defaults, since two declarations of one id may have
// different ones.
func (c *kernelCode) vulkanConstants() []vk.Constant {
	var list []vk.Constant
	for _, constant := range c.allConstants() {
		if !constant.Fixed {
			list = append(list, vk.Constant{ID: constant.ID, Size: constant.Scalar.Size(), Bits: constant.Bits})
		}
	}
	return list
}
