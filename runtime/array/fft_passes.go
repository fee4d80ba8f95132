package array

import (
	"slices"
	"sync"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/internal/fft"
	"github.com/vkscript/vkscript/runtime/layout"
)

// fftPlan is a plan of package fft, with the code of each kernel: first the filter's, then the transform's.
type fftPlan struct {
	*fft.Plan
	code []*generatedCode
}

const mostFFTPlans = 256

func (e *engine) planFFT(t fft.Transform) *fftPlan {
	t.Inner, t.Given = min(t.Inner, fft.ManyColumns), min(t.Given, t.Reads())
	key := appendInts(nil, int(t.Kind), t.Length, t.Given, t.Inner, flag(t.Double), flag(t.Transposed))
	return cached(e, e.fftPlans, key, mostFFTPlans, func() *fftPlan {
		plan := &fftPlan{Plan: fft.NewPlan(t, e.fftDevice(e.maxGroup, e.shared))}
		for _, p := range slices.Concat(plan.Filter, plan.Passes) {
			plan.code = append(plan.code, &generatedCode{newID(), sync.OnceValue(p.Kernel.Source)})
		}
		return plan
	})
}

// transformAxis adds the passes along one axis. The last writes `to`, or a new array if that is nil, and returns it.
func (c *call) transformAxis(from, to *Array, step axisStep, scale float64) *Array {
	points := from.permuted(allAxes(len(from.shape) - flag(step.Kind != fft.FromReal)))
	step.Inner = product(points.shape[step.axis+1:])
	fastest := points.fastestAxis()
	step.Transposed = fastest >= 0 && (fastest == step.axis) != (step.Inner == 1)
	chain := fftChain{call: c, plan: c.planFFT(step.Transform), format: layout.F32}
	if step.Double {
		chain.format = layout.F64
	}
	for _, p := range chain.plan.Filter {
		chain.filter = chain.add(p, chain.filter, nil, []int{1}, 0)
	}
	for i, p := range chain.plan.Passes {
		if i < len(chain.plan.Passes)-1 {
			from = chain.add(p, from, nil, points.shape, step.axis)
		} else {
			p.Scale *= scale
			from = chain.add(p, from, to, points.shape, step.axis)
		}
	}
	return from
}

// fftChain adds a plan's passes to a call, one after another.
type fftChain struct {
	*call
	plan   *fftPlan
	format layout.Scalar
	filter *Array
	added  int
}

// add adds a pass over an array of some shape, whose axis it gives a new length. The filter's first pass reads nothing.
func (c *fftChain) add(p fft.Pass, from, to *Array, shape []int, axis int) *Array {
	const mostLines = 1 << 31
	inner := product(shape[axis+1:])
	lines := product(shape[:axis]) * inner * p.Lines
	if lines > mostLines {
		refuse("%w: one call takes at most %d lines of points, and this has %d", gpu.ErrUnsupported, mostLines, lines)
	}
	if to == nil {
		to = c.make(layout.Of(c.format), slices.Concat(shape[:axis], []int{p.Writes}, shape[axis+1:], []int{2})...)
	}
	t := &template{
		generated: c.plan.code[c.added], threads: p.Kernel.Threads(), passes: []pass{{groups: ceilDiv(lines, p.Kernel.Lines())}},
		epilogue: true, settings: make([]setting, 0, 10), numbers: make([]number, 0, 4), ports: make([]port, 0, 3),
	}
	c.added++
	t.defineType("Real", c.format)
	t.word("line_count", lines)
	t.word("inner_count", inner)
	t.word("point_count", c.plan.Points)
	t.word("in_count", p.Reads)
	t.word("out_count", p.Writes)
	t.number("half_step", c.format, floatNumber(c.plan.HalfStep()))
	t.number("in_sign", layout.F32, floatNumber(p.InSign))
	t.number("out_sign", layout.F32, floatNumber(p.OutSign))
	t.number("out_scale", c.format, floatNumber(p.Scale))
	if from != nil {
		// Pairs lie along a port's last index, which for reals with no columns has to be the points.
		splits := []int{axis, axis + 1}
		if len(from.shape) == len(shape) && inner == 1 {
			splits = splits[:1]
		}
		t.read(port{name: "source", splits: splits, as: c.format, pairs: true, inPlace: p.Lines == 1}, from)
	}
	if p.Kernel.Convolves() {
		t.read(port{name: "spectrum", as: c.format, pairs: true, opaque: true}, c.filter)
	}
	t.write(port{name: "result", as: c.format, pairs: true}, to)
	c.launch(t)
	return to
}
