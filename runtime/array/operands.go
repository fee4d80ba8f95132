package array

import (
	"cmp"
	"math"
	"slices"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// This file has the checks that all calls make of their arrays, and the rules for the types of results.

// countOf multiplies a new shape out.
func countOf(shape []int) int {
	if len(shape) > layout.MaxDims {
		refuse("a shape has at most %d dimensions, not %d", layout.MaxDims, len(shape))
	}
	count := 1
	for _, size := range shape {
		if size < 0 {
			refuse("a count cannot be negative, got %d", size)
		}
		if size > 0 && count > math.MaxInt/size {
			refuse("%w: the shape %s has more elements than can be counted", gpu.ErrOutOfMemory, shapeText(shape))
		}
		count *= size
	}
	return count
}

func (c *call) checkArray(name string, a *Array) {
	switch {
	case a == nil:
		refuse("%s must be a buffer, got nil", name)
	case a.Device() != c.device:
		refuse("%s is on another device than the other buffers; copy brings it over", name)
	case a.IsPending() && a.result.graph == nil:
		check(a.result.dropped())
	case a.image == nil:
		check(a.checkViewable())
	}
}

// input returns an argument as kernels can read it.
func (c *call) input(name string, a *Array) *Array {
	c.checkArray(name, a)
	if a.image != nil {
		return c.readImage(a)
	}
	if !a.isAligned() {
		aligned := c.make(a.typ, a.shape...)
		c.copy(aligned, a)
		return aligned
	}
	return a
}

func isNumber(t *layout.Type) bool { return t.Kind == layout.KindScalar && t.Scalar < layout.Bool }

func isNumberOrVector(t *layout.Type) bool {
	return isNumber(t) || t.Kind == layout.KindVector && t.Scalar < layout.Bool
}

// numberInput is input for an argument that must hold plain numbers.
func (c *call) numberInput(name string, a *Array) *Array {
	c.checkArray(name, a)
	if !isNumber(a.typ) {
		refuse("%s must hold plain numbers, got a buffer of %s; view gives it another type", name, a.typ)
	}
	return c.input(name, a)
}

// vectorInput is input for an argument that must hold numbers or vectors of them.
func (c *call) vectorInput(name string, a *Array) *Array {
	if a != nil && isNumberOrVector(a.typ) {
		return c.input(name, a)
	}
	return c.numberInput(name, a)
}

// components returns how many numbers a number or a vector has.
func components(t *layout.Type) int { return max(t.Len, 1) }

// typeOf returns the type of so many numbers in a format.
func typeOf(format layout.Scalar, components int) *layout.Type {
	if components == 1 {
		return layout.Of(format)
	}
	return layout.ParseVector(layout.Vector(format, components).String())
}

// resultType returns the type that the options give a result whose natural type is so many numbers of a format.
func (r Result) resultType(natural layout.Scalar, count int, fits func(out layout.Scalar) bool) *layout.Type {
	given, name := r.Type, "the type"
	if given == nil && r.Out == nil {
		return typeOf(natural, count)
	} else if given == nil {
		given, name = r.Out.typ, "out"
	}
	format := given.Scalar
	if !isNumberOrVector(given) {
		refuse("%s must be of plain numbers or vectors, such as f32 or vec3, got %s", name, given)
	}
	holds := !natural.IsFloat() && expr.Digits(format) >= expr.Digits(natural) && (format.IsSigned() || !natural.IsSigned())
	if r.Type == nil && !format.IsFloat() && !holds && (fits == nil || !fits(format)) {
		effect := "let it wrap around"
		if natural.IsFloat() {
			effect = "drop the fractions"
		}
		refuse("the result is %s, but out holds %s; add type = %q to %s", natural, format, format.String(), effect)
	}
	if components(given) != count && (r.Type == nil || given.Kind == layout.KindVector) {
		refuse("the result is %s, but %s is %s", typeOf(natural, count), name, given)
	}
	if given.Kind == layout.KindVector {
		return given
	}
	return typeOf(format, count)
}

// format returns the format that the options ask for, or 0.
func (r Result) format() layout.Scalar {
	t := r.Type
	if t == nil && r.Out != nil {
		t = r.Out.typ
	}
	if t == nil || !isNumberOrVector(t) {
		return 0
	}
	return t.Scalar
}

// output returns the array that a call's kernels are to write: a new one, out itself, or a temporary that is then
// copied to out. It has the shape that is asked for, whereas out may be flat or give a flat result its shape.
func (c *call) output(name string, out *Array, t *layout.Type, shape []int) *Array {
	if out == nil {
		return c.make(t, shape...)
	}
	c.checkArray(name, out)
	sameNumbers := isNumberOrVector(t) && out.typ.Kind == t.Kind && out.typ.Scalar == t.Scalar && out.typ.Len == t.Len
	switch count := countOf(shape); {
	case !layout.Equal(out.typ, t) && !sameNumbers:
		refuse("%s must hold %s, got a buffer of %s", name, t, out.typ)
	case out.count() != count:
		refuse("%s must have %d elements, got %d", name, count, out.count())
	case len(shape) > 1 && len(out.shape) > 1 && !slices.Equal(out.shape, shape) && (out.image == nil || !slices.Equal(out.withoutOnes(), view{shape: shape}.withoutOnes())):
		refuse("%s must be flat or have the shape %s, got %s", name, shapeText(shape), shapeText(out.shape))
	}
	if v, ok := out.reshaped(shape); ok && out.image == nil && out.isAligned() {
		return out.viewed(v, out.typ)
	}
	temporary := c.make(out.typ, shape...)
	c.copies = append(c.copies, struct{ to, from *Array }{out, temporary})
	return temporary
}

// withoutOnes returns the shape without its axes of 1.
func (v view) withoutOnes() []int {
	return slices.DeleteFunc(slices.Clone(v.shape), func(size int) bool { return size == 1 })
}

// returned is what a call returns for a result: the caller's out, if there is one.
func returned(out, made *Array) *Array { return cmp.Or(out, made) }

// sumFormat returns the format of the sums of a format's numbers.
func sumFormat(format layout.Scalar) layout.Scalar {
	switch {
	case format.IsFloat():
		return expr.ValueType(format)
	case format.IsSigned():
		return layout.I64
	}
	return layout.U64
}

// sumType returns what numbers of a format are added in, on their way to a result of another. Fractions are kept until
// the end, and integers pass through no float that could not hold them.
func (t *target) sumType(format, result layout.Scalar) expr.Type {
	switch {
	case format.IsFloat() && result.IsFloat():
		return max(expr.ValueType(format), expr.ValueType(result))
	case format.IsFloat() && t.hasF64:
		return expr.F64
	case format.IsFloat():
		return expr.ValueType(format)
	case !result.IsFloat():
		return expr.ValueType(result)
	case format.Size() == 8:
		return t.widestFloat()
	}
	return sumFormat(format)
}

func (t *target) widestFloat() expr.Type {
	if t.hasF64 {
		return expr.F64
	}
	return expr.F32
}

// lines returns an array with one axis moved to the end, and where a port's second index starts in that.
// With no axis, the whole array is one line.
func lines(a *Array, axis *int) (*Array, int) {
	if axis == nil {
		return a, 0
	}
	return a.viewed(a.permuted(axisLast(len(a.shape), must(a.axis(*axis)))), a.typ), len(a.shape) - 1
}

// promote returns the format in which two meet.
func (t *target) promote(a, b layout.Scalar) layout.Scalar {
	if format := expr.Promote(a, b); format != layout.F64 || t.hasF64 || a == layout.F64 || b == layout.F64 {
		return format
	}
	return layout.F32
}
