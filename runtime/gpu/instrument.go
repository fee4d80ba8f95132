package gpu

import (
	"fmt"
	"math"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hardware"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spirv"
	"github.com/vkscript/vkscript/runtime/spirv/instrument"
)

// instrument adds to a shader what the device and its options ask for, or what an inspection needs.
func (c *kernelCode) instrument(module *spirv.Module, needs pipelineNeeds, bindings []vk.Binding) (*instrument.Shader, error) {
	const slack = 64 // for whatever a driver puts between shared variables
	info, opts := c.dev.info, &c.dev.opts
	how := c.dev.instrumentation(bindings)
	how.Split, how.Empty, how.Constants = needs.split, needs.empty, c.constants
	how.Guard = how.Guard || needs.shifts != nil
	how.SharedRoom = info.Limits.MaxComputeSharedMemorySize - c.shader.SharedBytes - slack
	if needs.purpose == toRun {
		how.Check, how.BufferRaces, how.NaNs = opts.Check, opts.CheckRaces, opts.CheckNaNs
		how.SharedRaces = opts.CheckRaces || opts.Check && !c.vetted
	} else {
		how.Trace, how.FindWriter, how.ConfineShared = needs.purpose == toTrace, needs.purpose == toFindWriter, true
	}
	shader, err := instrument.Rewrite(module, c.shader.Entry, how)
	if err == nil && how.SharedRaces && c.dev.checkDescriptors(shader, slices.Concat(bindings, hiddenBindings(shader))) != nil {
		how.SharedRaces = false // the shader may have left too few descriptors for just this check
		return instrument.Rewrite(module, c.shader.Entry, how)
	}
	return shader, err
}

// instrumentation is what shaders need on this device, so that they are safe and do not fail silently.
func (d *Device) instrumentation(bindings []vk.Binding) instrument.Options {
	has := d.info.Features
	return instrument.Options{
		DropFences:   isLavapipeBefore(23, d.info.Driver),
		InStep:       isLavapipeBefore(math.MaxInt, d.info.Driver),
		HideUniforms: isLavapipeBefore(25, d.info.Driver),
		LoopLimit:    loopLimit(d.info.Driver), SubgroupArithmetic: has["subgroup_arithmetic"],
		Guard:         !has["robust_buffer_access2"] || !has["robust_image_access2"],
		GuardMatrices: !has["cooperative_matrix_robust_buffer_access"],
		ConfineShared: d.info.IsSoftware(), // there, shared memory lies in the process's own heap
		Descriptors: func(set, binding uint32) int {
			for _, b := range bindings {
				if b.Set == set && b.Binding == binding {
					return int(b.Count)
				}
			}
			return math.MaxInt32
		},
	}
}

// loopLimit is the number of turns after which a driver ends loops, or 0. Mesa 25.0 dropped its limit.
func loopLimit(driver string) int {
	if isLavapipeBefore(25, driver) {
		return 65535
	}
	return 0
}

func isLavapipeBefore(version int, driver string) bool {
	var major int
	_, err := fmt.Sscanf(driver, "llvmpipe Mesa %d.", &major)
	return err == nil && major < version
}

// checkDescriptors tells whether the device has enough for a shader's own bindings and the hidden ones. Where it stands
// in for a lesser one, the buffers of checks and of old lavapipe's loops count only against its real limit.
func (d *Device) checkDescriptors(shader *instrument.Shader, all []vk.Binding) error {
	var spare int
	if shader.ReportBinding >= 0 && (d.opts.Check || loopLimit(d.info.Driver) > 0) {
		spare++
	}
	for _, number := range []int{shader.ScratchBinding, shader.GroupShadowBinding} {
		if number >= 0 {
			spare++
		}
	}
	roomy := *d.info
	most := &roomy.Limits.MaxPerStageDescriptorStorageBuffers
	*most += min(spare, hardware.LimitsOf(hardware.Physical(d.info)).MaxPerStageDescriptorStorageBuffers-*most)
	return hardware.CheckDescriptors(&roomy, all)
}

// hiddenBindings are those that instrumenting added, in the order of bindHidden.
func hiddenBindings(shader *instrument.Shader) (bindings []vk.Binding) {
	if shader.ParamsBinding >= 0 {
		bindings = append(bindings, vk.Binding{Binding: uint32(shader.ParamsBinding), Count: 1, Type: vk.UniformBuffer})
	}
	for _, number := range []int{shader.ScratchBinding, shader.GroupShadowBinding, shader.ReportBinding} {
		if number >= 0 {
			bindings = append(bindings, vk.Binding{Binding: uint32(number), Count: 1, Type: vk.StorageBuffer})
		}
	}
	return bindings
}

func (l *lowering) bindHidden(c *submit.Command, p *pipeline, params instrument.Params, e *extras) error {
	d := l.d
	if p.ParamsBinding >= 0 {
		params.Dispatch, params.Windows, params.Traced = d.reports.idOf(p, l.op.site), e.windows, e.traced
		var room [64]byte
		staged, err := l.stage(p.AppendParams(room[:0], params))
		if err != nil {
			return err
		}
		l.bindOwn(staged)
	}
	if p.ScratchBinding >= 0 {
		l.bindOwnAs(e.scratch, hazard.KernelRead.With(hazard.KernelWrite))
	}
	if p.GroupShadowBinding >= 0 {
		l.bindOwnAs(e.groupShadow, hazard.KernelRead.With(hazard.KernelWrite))
	}
	if p.reports() {
		report := d.reports.buffer.whole()
		l.bindOwn(report)
		// Prints come in program order; and the layer cannot see that kernels share the report through atomics.
		if p.Prints() || d.instance.vk.Validating() {
			both := hazard.KernelRead.With(hazard.KernelWrite)
			c.Dependency, c.Sync = hazard.Dependency{Src: both, Dst: both}, &submit.Sync{Ranges: []vk.Range{report.vulkan()}}
		}
	}
	return nil
}
