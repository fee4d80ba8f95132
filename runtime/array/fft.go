package array

import (
	"math"
	"slices"

	"github.com/vkscript/vkscript/runtime/internal/fft"
	"github.com/vkscript/vkscript/runtime/layout"
)

// Norm says which direction of a Fourier transform is divided by the number of points.
type Norm int

const (
	NormBackward Norm = iota // the inverse
	NormOrtho                // each by its square root
	NormForward
)

// NormNames are the names that scripts use, in the order of the constants.
var NormNames = []string{"backward", "ortho", "forward"}

// FFTOptions are the options of FFT.
type FFTOptions struct {
	Result
	// Axes are those to transform, or nil for the last. They do not count a complex array's last dimension of 2.
	Axes []int
	// Lengths cut the last so many of those axes short, or extend them with zeros.
	// An inverse transform to reals takes the length of its result here, which is otherwise even.
	Lengths []int
	Inverse bool
	// Real makes the input real, or the result if Inverse is set. The complex side then has only the first
	// length/2 + 1 points of the last of the axes.
	Real bool
	Norm Norm
}

// FFT returns the discrete Fourier transform. Complex numbers are a last dimension of 2, or vectors of two numbers.
func (l Library) FFT(a *Array, opts FFTOptions) (*Array, error) {
	describe := func(d *description) {
		d.array(a).list(opts.Axes).list(opts.Lengths).ints(flag(opts.Inverse), flag(opts.Real), int(opts.Norm)).result(opts.Result)
	}
	return l.usual("vk.fft", describe, func(c *call) *Array {
		fromReal, toReal := opts.Real && !opts.Inverse, opts.Real && opts.Inverse
		a = c.fftInput(a, fromReal)
		points := a.viewed(a.permuted(allAxes(len(a.shape)-flag(!fromReal))), a.typ)
		steps, shape := opts.steps(points)

		format := layout.F32
		if a.typ.Scalar == layout.F64 || opts.format() == layout.F64 {
			format = layout.F64
		}
		result, to := c.fftOutput(opts.Result, format, shape, toReal)
		switch {
		case to.count() == 0:
			return result
		case a.count() == 0:
			c.fill(to, number{})
			return result
		}
		for i, step := range steps {
			step.Double = format == layout.F64
			if i < len(steps)-1 {
				a = c.transformAxis(a, nil, step, 1)
			} else {
				c.transformAxis(a, to, step, opts.scale(steps))
			}
		}
		return result
	})
}

// fftInput returns the input as plain numbers, with a last dimension of 2 unless it is real.
func (c *call) fftInput(a *Array, isReal bool) *Array {
	const name = "the first argument"
	if isReal {
		return c.numberInput(name, a)
	}
	given := c.vectorInput(name, a)
	a = withComponents(given)
	if len(a.shape) < 2 || a.shape[len(a.shape)-1] != 2 {
		refuse("complex numbers need a last dimension of 2, got %s; real = true transforms real numbers", given.Signature())
	}
	return a
}

// withComponents shows the numbers of vectors along a last axis.
func withComponents(a *Array) *Array {
	if a.typ.Kind != layout.KindVector {
		return a
	}
	v := a.withAxes(len(a.shape), a.typ.Len)
	v.strides[len(a.shape)] = a.typ.Scalar.Size()
	return a.viewed(v, layout.Of(a.typ.Scalar))
}

// fftOutput returns what the call returns, and the same as plain numbers for its last kernel to write.
func (c *call) fftOutput(r Result, format layout.Scalar, shape []int, isReal bool) (result, to *Array) {
	asked, count := r.Type, 1
	if asked == nil && r.Out != nil {
		asked = r.Out.typ
	}
	if !isReal && asked != nil && asked.Kind == layout.KindVector {
		count = 2
	} else if !isReal {
		shape = append(shape, 2)
	}
	to = c.output("out", r.Out, r.resultType(format, count, nil), shape)
	return returned(r.Out, to), withComponents(to)
}

// axisStep is the transform along one axis.
type axisStep struct {
	fft.Transform
	axis int
}

// steps returns the axes' transforms in the order in which they run, and the shape of the result without its last 2.
func (opts FFTOptions) steps(points *Array) (steps []axisStep, shape []int) {
	if opts.Axes == nil {
		opts.Axes = []int{-1}
	}
	axes := must(points.distinctAxes(opts.Axes))
	unstated := len(axes) - len(opts.Lengths)
	switch {
	case len(axes) == 0:
		refuse("axes must name at least one axis")
	case unstated < 0:
		refuse("there are %d lengths, but only the axes %s", len(opts.Lengths), shapeText(opts.Axes))
	case opts.Norm < 0 || int(opts.Norm) >= len(NormNames):
		refuse("there is no norm %d", opts.Norm)
	}
	shape = slices.Clone(points.shape)
	for i, axis := range axes {
		t := fft.Transform{Kind: fft.Forward, Length: shape[axis], Given: shape[axis]}
		switch halved := opts.Real && i == len(axes)-1; {
		case halved && opts.Inverse:
			t.Kind, t.Length = fft.ToReal, max(2*(t.Given-1), 0)
		case halved:
			t.Kind = fft.FromReal
		case opts.Inverse:
			t.Kind = fft.Inverse
		}
		if i >= unstated {
			t.Length = opts.Lengths[i-unstated]
		}
		if t.Length < 1 || t.Length > fft.MaxLength {
			refuse("the length of a transform must be from 1 to %d, but that along axis %d is %d", fft.MaxLength, axis, t.Length)
		}
		steps, shape[axis] = append(steps, axisStep{t, axis}), t.Writes()
	}
	if !opts.Inverse { // the real side is at the outside
		slices.Reverse(steps)
	}
	return steps, shape
}

func (opts FFTOptions) scale(steps []axisStep) float64 {
	count := 1.0
	for _, step := range steps {
		count *= float64(step.Length)
	}
	if opts.Norm == NormOrtho {
		return 1 / math.Sqrt(count)
	} else if opts.Inverse == (opts.Norm == NormBackward) {
		return 1 / count
	}
	return 1
}
