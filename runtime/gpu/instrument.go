package gpu

import (
	"fmt"
	"math"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// instrumentation is what shaders need on this device, so that they are safe and do not fail silently.
func (d *Device) instrumentation(bindings []vk.Binding) spirv.Instrumentation {
	has := d.info.Features
	return spirv.Instrumentation{
		Check: d.opts.Check, LoopLimit: loopLimit(d.info.Driver),
		Guard:         !has["robust_buffer_access2"] || !has["robust_image_access2"],
		GuardMatrices: !has["cooperative_matrix_robust_buffer_access"],
		ConfineShared: d.info.isSoftware(), // there, shared memory lies in the process's own heap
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
	var major int
	if _, err := fmt.Sscanf(driver, "llvmpipe Mesa %d.", &major); err == nil && major < 25 {
		return 65535
	}
	return 0
}

// hiddenBindings are those that instrumenting added, in the order of bindHidden.
func hiddenBindings(shader *spirv.Instrumented) (bindings []vk.Binding) {
	if shader.ParamsBinding >= 0 {
		bindings = append(bindings, vk.Binding{Binding: uint32(shader.ParamsBinding), Count: 1, Type: vk.UniformBuffer})
	}
	if shader.ReportBinding >= 0 {
		bindings = append(bindings, vk.Binding{Binding: uint32(shader.ReportBinding), Count: 1, Type: vk.StorageBuffer})
	}
	return bindings
}

func (l *lowering) bindHidden(c *submit.Command, p *pipeline, params spirv.Params) error {
	d := l.d
	if p.ParamsBinding >= 0 {
		params.Dispatch = d.reports.idOf(p, l.op.site)
		var data [spirv.ParamsBytes]byte
		spirv.PutParams(data[:], params)
		staged, err := l.stage(data[:])
		if err != nil {
			return err
		}
		l.bindOwn(staged)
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
