package array

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spell"
)

// TakeOptions are the options of Take.
type TakeOptions struct {
	Out *Array
	// Axis, unless nil, is the one that the indices go along. Otherwise the array is taken flat.
	Axis *int
}

// Take returns the elements at some positions of an axis, which may count from -1 at its end. The indices' shape takes
// the axis' place. An index out of range is an error at the next wait.
func (l Library) Take(a, indices *Array, opts TakeOptions) (*Array, error) {
	describe := func(d *description) { d.array(a).array(indices).axis(opts.Axis).array(opts.Out) }
	return l.usual("vk.take", describe, func(c *call) *Array {
		a, indices = c.input("the first argument", a), c.indexInput(indices)
		from, to := a.indexedAxes(opts.Axis)
		result := c.output("out", opts.Out, a.typ, slices.Concat(a.shape[:from], indices.shape, a.shape[to:]))
		c.take(result, a, indices, from, to, c.name)
		return returned(opts.Out, result)
	})
}

func (c *call) indexInput(indices *Array) *Array {
	indices = c.numberInput("indices", indices)
	if indices.typ.Scalar.IsFloat() {
		refuse("indices must hold integers, got a buffer of %s; cast converts it", indices.typ)
	}
	return indices
}

// indexedAxes returns the axes that indices run over: one, or all.
func (a *Array) indexedAxes(axis *int) (from, to int) {
	if axis == nil {
		return 0, len(a.shape)
	}
	from = must(a.axis(*axis))
	return from, from + 1
}

// indexing returns the program that checks an index against a length, and with a format also looks it up.
func (c *call) indexing(checker string, index, format layout.Scalar, length int) *program {
	t := c.counter(length + 1)
	return c.program("index", func() (*expr.Program, error) { return expr.Index(checker, index, format, t), nil },
		[]expr.Argument{{Name: checker}}, int(index), int(format), int(t))
}

// take looks indices up on the axes of an array from one to another. Errors name the checker; without one there are none.
func (c *call) take(result, a, indices *Array, from, to int, checker string) {
	length := product(a.shape[from:to])
	if length == 0 && indices.count() > 0 {
		refuse("there are no elements to take: the shape is %s", shapeText(a.shape))
	}
	if result.count() == 0 || a.typ.Size == 0 {
		return
	}
	both := asMovable(result, a)
	result, a = both[0], both[1]
	looked := view{0, a.shape[from:to], a.strides[from:to]}.merged()
	if length == 1 {
		looked = view{0, []int{1}, []int{a.typ.Size}}
	}
	others := view{a.offset, slices.Delete(slices.Clone(a.shape), from, to), slices.Delete(slices.Clone(a.strides), from, to)}
	others = others.withAxes(from, indices.shape...)
	source := view{a.offset, slices.Concat(others.shape, looked.shape), slices.Concat(others.strides, looked.strides)}
	spread := indices.withAxes(len(indices.shape), a.shape[to:]...)
	c.evaluate(c.indexing(checker, indices.typ.Scalar, a.typ.Scalar, length), result,
		[]*Array{indices.viewed(spread, indices.typ), a.viewed(source, a.typ)}, wholeNumber(length))
}

// PutOptions are the options of Put.
type PutOptions struct {
	// Axis is as in TakeOptions.
	Axis *int
	// Op is "set", which is the default, "add", "min" or "max".
	Op string
}

// PutOps are what PutOptions.Op may be.
var PutOps = []string{"set", "add", "min", "max"}

// Put is the inverse of Take: it changes the array at the indices. The values are an array that can be repeated to the
// shape that Take would return, or a number. Where an index comes several times, "set" keeps its last value, and the
// other operations take in all, in an order that is the same in every run.
func (l Library) Put(a, indices *Array, values any, opts PutOptions) error {
	describe := func(d *description) {
		d.array(a).array(indices).fixed(operandOf("", values)).axis(opts.Axis).text(opts.Op)
	}
	_, err := l.usual("vk.put", describe, func(c *call) *Array {
		how, known := map[string]Reduction{"": "", "set": "", "add": Sum, "min": Min, "max": Max}[opts.Op]
		if !known {
			check(spell.Unknown("op", opts.Op, PutOps))
		}
		target := c.input("the first argument", a)
		if target != a {
			c.copies = append(c.copies, struct{ to, from *Array }{a, target})
		}
		indices = c.indexInput(indices)
		from, to := target.indexedAxes(opts.Axis)
		shape := slices.Concat(target.shape[:from], indices.shape, target.shape[to:])
		source := c.putValues(operandOf("values", values), target.typ, shape)
		job := putJob{how: how, length: product(target.shape[from:to]), count: indices.count(), split: to - from}
		if job.length == 0 && job.count > 0 || max(job.length, job.count) >= 1<<32-1 {
			refuse("it cannot put %d values on an axis of %d elements", job.count, job.length)
		}
		if source.count() == 0 || target.typ.Size == 0 {
			return nil
		}
		// The indexed axes come first, and the indices are flat.
		job.target = target.viewed(target.permuted(movedFirst(len(target.shape), from, to)), target.typ)
		source = source.viewed(source.permuted(movedFirst(len(shape), from, from+len(indices.shape))), source.typ)
		job.values = c.reshape(source, append([]int{job.count}, job.target.shape[job.split:]...))
		job.slots = c.evaluate(c.indexing(c.name, indices.typ.Scalar, 0, job.length), c.make(layout.Of(layout.U32), indices.shape...),
			[]*Array{indices}, wholeNumber(job.length))
		job.slots = c.reshape(job.slots, []int{job.count})
		c.put(job)
		return nil
	})
	return err
}

// movedFirst lists the axes of a rank, with those from one to another at the start.
func movedFirst(rank, from, to int) []int {
	axes := allAxes(rank)
	return slices.Concat(axes[from:to], axes[:from], axes[to:])
}

// putValues returns the values of a put in the target's type, repeated to a shape.
func (c *call) putValues(given Operand, t *layout.Type, shape []int) *Array {
	values := given.Array
	if values == nil {
		value, _, ok := numberOf(given.Number)
		if !ok || !isNumberOrVector(t) {
			refuse("values must be a buffer, or a number for a buffer of numbers, got %s", given.Number)
		}
		must(layout.ScalarBits(t.Scalar, given.Number))
		values = c.fill(c.make(t, 1), value)
	}
	values = c.input("values", values)
	if isNumberOrVector(t) && values.typ.Kind == t.Kind && values.typ.Len == t.Len && (t.Scalar.IsFloat() || !values.typ.Scalar.IsFloat()) {
		values = c.converted(values, t.Scalar)
	} else if !layout.Equal(values.typ, t) {
		refuse("values must hold %s, got a buffer of %s; cast converts it", t, values.typ)
	}
	v, fits := values.broadcast(shape)
	if !fits && len(values.shape) == 1 && values.count() == countOf(shape) {
		v, fits = values.reshaped(shape)
	}
	if !fits {
		refuse("values has the shape %s, which does not fit the %s that the indices pick", shapeText(values.shape), shapeText(shape))
	}
	return values.viewed(v, values.typ)
}
