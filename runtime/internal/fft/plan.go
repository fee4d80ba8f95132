// Package fft plans discrete Fourier transforms along one axis, and writes the GLSL of their kernels. It needs no device.
//
// An array is seen as {outer, points, inner}. A transform is a chain of passes over memory, by Stockham's method, which
// leaves the result in order. In each pass a workgroup takes some lines of points into its threads' registers, and
// transforms them in stages of small butterflies, with an exchange through shared memory between stages. A length with
// a large prime factor becomes a convolution of a convenient length, by Bluestein's method.
//
// Kernels compute their roots of unity from exact integer fractions, so there are no tables to upload or keep.
package fft

import (
	"math"
	"slices"
)

// MaxLength is the longest transform. A convolution is up to four times as long, and its positions have 31 bits.
const MaxLength = 1 << 28

// Kind says which of a transform's two sides is real.
type Kind int

const (
	Forward  Kind = iota // complex to complex
	Inverse              // likewise, with the opposite sign
	FromReal             // forward, to the Length/2 + 1 complex numbers that decide the rest
	ToReal               // the inverse of FromReal
)

// A Transform is the work along one axis.
type Transform struct {
	Kind   Kind
	Length int
	// Given is the length of the input's axis. Further points are ignored, and missing ones are zero.
	Given int
	// Inner is the product of the later axes. From ManyColumns on, it makes no difference to the plan.
	Inner  int
	Double bool
	// Transposed says that neighbours in the input's memory lie along the axis if there are columns, and else across it.
	Transposed bool
}

// Reads returns how many points of input the transform can use.
func (t Transform) Reads() int {
	if t.Kind == ToReal {
		return t.Length/2 + 1
	}
	return t.Length
}

// Writes returns the length of the result's axis.
func (t Transform) Writes() int {
	if t.Kind == FromReal {
		return t.Length/2 + 1
	}
	return t.Length
}

// A Pass is one dispatch, which reads what the pass before it wrote.
type Pass struct {
	Kernel Kernel
	// Lines is how many lines the kernel takes from each transform.
	Lines int
	// Reads and Writes are the lengths of the axis on its two sides.
	Reads, Writes int
	// InSign and OutSign multiply imaginary parts, and Scale the whole result.
	InSign, OutSign, Scale float64
}

// A Plan is the passes of a transform, with no scaling in either direction.
type Plan struct {
	Passes []Pass
	// Filter, for a convolution, makes from nothing the one line that a pass whose kernel Convolves multiplies by.
	Filter []Pass
	// Points is the length of the complex transform, which is half of an even real one.
	Points int
}

// HalfStep is the angle that kernels take as half_step: a quarter of that between 2 Points roots of unity.
func (p *Plan) HalfStep() float64 { return math.Pi / 4 / float64(p.Points) }

// NewPlan plans a transform whose length is from 1 to MaxLength.
func NewPlan(t Transform, device Device) *Plan {
	p := planner{Device: device, double: t.Double, inner: t.Inner, transposed: t.Transposed, routes: map[int]route{}}
	plan := &Plan{Points: t.Length}
	read, write := readComplex, writeComplex
	even := t.Length%2 == 0
	switch {
	case t.Kind == FromReal && even:
		read, plan.Points = readPairs, t.Length/2
	case t.Kind == FromReal:
		read = readReal
	case t.Kind == ToReal && even:
		read, write, plan.Points = readHalfToPairs, writePairs, t.Length/2
	case t.Kind == ToReal:
		read, write = readHalfMirrored, writeReal
	}
	if largestPrime(plan.Points) <= p.MaxPrime {
		plan.Passes = p.passes(plan.Points, p.route(plan.Points))
	} else {
		plan.Passes, plan.Filter = p.convolution(plan.Points)
	}

	if read == readPairs && len(plan.Passes) == 1 && plan.Passes[0].Kernel.canUntangle() {
		write = writeUntangled
	} else if read == readPairs {
		plan.Passes = append(plan.Passes, p.untangle(plan.Points))
	}
	first, last := &plan.Passes[0], &plan.Passes[len(plan.Passes)-1]
	first.Kernel.read, first.Reads = read, min(t.Given, t.Reads())
	first.Kernel.padded = t.Given < t.Reads()
	last.Kernel.write, last.Writes = write, t.Writes()
	last.Kernel.cropped = last.Kernel.cropped || read == readReal
	if read == readPairs {
		last.Scale = 0.5
	}
	if t.Kind == Inverse {
		first.InSign, last.OutSign = -1, -1
	}
	return plan
}

type planner struct {
	Device
	double     bool
	inner      int
	transposed bool
	routes     map[int]route
}

// A route is the lengths of the lines in each pass.
type route struct {
	lines []int
	cost  float64 // in passes over memory
}

// route finds the cheapest way through a length with no large prime factor.
func (p *planner) route(length int) route {
	best := p.severalPasses(length, false)
	if whole, fits := p.kernel(length, 1, length); fits && (whole.cost() <= best.cost || length == 1) {
		return route{[]int{length}, whole.cost()}
	}
	return best
}

// severalPasses is route for lines that lie side by side in memory. If alone is set, it may return a single pass.
func (p *planner) severalPasses(length int, alone bool) route {
	if known, ok := p.routes[length]; ok && alone {
		return known
	}
	best := route{cost: math.Inf(1)}
	for _, line := range divisors(length, p.MaxPoints) {
		if line == length && !alone || line != length && line*line > length && line > p.MaxPrime {
			continue
		}
		found := route{cost: math.Inf(1)}
		if line != length {
			found = p.severalPasses(line, true)
			rest := p.severalPasses(length/line, true)
			found = route{slices.Concat(found.lines, rest.lines), found.cost + rest.cost}
		} else if kernel, fits := p.kernel(line*manyLines, manyLines, line); fits {
			found = route{[]int{line}, kernel.cost()}
		}
		if found.cost < best.cost-1e-9 {
			best = found
		}
	}
	slices.Sort(best.lines)
	if alone {
		p.routes[length] = best
	}
	return best
}

// manyLines stands for enough neighbouring lines to fill any workgroup.
const manyLines = 1024

func newPass(k Kernel) Pass {
	return Pass{Kernel: k, Lines: k.length / k.line, Reads: k.length, Writes: k.length, InSign: 1, OutSign: 1, Scale: 1}
}

func (p *planner) passes(length int, r route) []Pass {
	var passes []Pass
	done := 1
	for _, line := range r.lines {
		kernel, _ := p.kernel(length, done, line)
		passes = append(passes, newPass(kernel))
		done *= line
	}
	if done != length {
		panic("fft: the device's preferences allow a prime that its limits have no room for")
	}
	return passes
}

// convolution transforms, multiplies by the filter and transforms back. The way back takes the lines in reverse order,
// so that its first pass wants just what the last forward pass holds, and one kernel does both.
func (p *planner) convolution(points int) (passes, filter []Pass) {
	length, cost := 0, math.Inf(1)
	for _, odd := range []int{1, 3, 5, 7, 9} {
		candidate := odd
		for candidate < 2*points {
			candidate *= 2
		}
		if c := float64(candidate) * p.route(candidate).cost; c < cost {
			length, cost = candidate, c
		}
	}
	there := p.route(length)
	back := route{lines: slices.Clone(there.lines)}
	slices.Reverse(back.lines)
	passes, rest := p.passes(length, there), p.passes(length, back)
	middle := &passes[len(passes)-1].Kernel
	middle.convolves, middle.outWidth = true, p.outWidth(*middle, 1)
	passes = append(passes, rest[1:]...)
	first, last := &passes[0], &passes[len(passes)-1]
	first.Kernel.chirpIn, last.Kernel.chirpOut, last.Kernel.cropped, last.Writes = true, true, true, points

	single := planner{Device: p.Device, double: p.double, inner: 1, routes: map[int]route{}}
	filter = single.passes(length, single.route(length))
	filter[0].Kernel.read, filter[len(filter)-1].Scale = readChirp, 1/float64(length)
	return passes, filter
}

// untangle is a pass that only turns the transform of pairs of reals into that of the reals.
func (p *planner) untangle(points int) Pass {
	kernel, _ := p.kernel(manyLines, manyLines, 1)
	kernel.length, kernel.done, kernel.read = 0, 1, readPairsToHalf
	return Pass{Kernel: kernel, Lines: points + 1, Reads: points, Writes: points + 1, InSign: 1, OutSign: 1, Scale: 1}
}
