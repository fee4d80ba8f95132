package array

import (
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// This file has the calls that only move elements, and so take any type.

// asMovable returns arrays of one type as plain numbers. Those of any other type gain a last axis of words.
func asMovable(arrays ...*Array) []*Array {
	if isNumber(arrays[0].typ) && !slices.ContainsFunc(arrays, func(a *Array) bool { return !a.isAligned() }) {
		return arrays
	}
	unit, words := wordSize(arrays...), make([]*Array, len(arrays))
	for i, a := range arrays {
		if a.typ.Size != arrays[0].typ.Size {
			refuse("%s and %s have other paddings; cast one to the other's type", arrays[0].typ.Detail(), a.typ.Detail())
		}
		words[i] = a.asWords(unit)
	}
	return words
}

// copy adds the nodes that copy elements in row-major order, between arrays of one type and count.
func (c *call) copy(to, from *Array) {
	switch {
	case to.image != nil:
		c.writeImage(to, from)
	case to.count() == 0 || to.typ.Size == 0:
	case !slices.Equal(to.shape, from.shape):
		if v, ok := to.reshaped(from.shape); ok {
			c.copy(to.viewed(v, to.typ), from)
		} else {
			c.copy(to, c.reshape(from, to.shape))
		}
	case to.typ.Kind == layout.KindVector && to.isAligned() && from.isAligned() && to.typ.Size != to.typ.Len*to.typ.Scalar.Size(),
		to.typ.Size != from.typ.Size:
		c.evaluate(c.converting(from.typ, to.typ.Scalar), to, []*Array{from})
	default:
		both := asMovable(to, from)
		c.move(c.ref(both[0]), c.ref(both[1]))
	}
}

// reshape returns a view in another shape of the same count, or else a copy.
func (c *call) reshape(a *Array, shape []int) *Array {
	v, ok := a.reshaped(shape)
	if !ok {
		dense := c.make(a.typ, a.shape...)
		c.copy(dense, a)
		a, v = dense, denseView(0, shape, a.typ.Size)
	}
	return a.viewed(v, a.typ)
}

// Reshape returns the same elements in another shape: a view where the strides allow, and else a copy.
// One size may be -1, which stands for what the others leave.
func (l Library) Reshape(a *Array, shape ...int) (_ *Array, err error) {
	defer catch(&err)
	shape = slices.Clone(shape)

	if open := slices.Index(shape, -1); open >= 0 {
		shape[open] = 1
		if known := countOf(shape); known > 0 && a.count()%known == 0 {
			shape[open] = a.count() / known
		} else {
			shape[open] = -1
		}
	}
	if len(shape) == 0 || slices.Contains(shape, -1) || countOf(shape) != a.count() {
		return nil, fmt.Errorf("cannot reshape %s to %s: it has %d elements", a.Signature(), shapeText(shape), a.count())
	}
	if v, ok := a.reshaped(shape); ok && a.image == nil {
		return a.viewed(v, a.typ), a.checkViewable()
	}
	describe := func(d *description) { d.array(a).list(shape) }
	return l.usual("reshape", describe, func(c *call) *Array { return c.reshape(c.input("the buffer", a), shape) })
}

// Clone returns a new array with the same type, shape and elements, which lie side by side.
func (l Library) Clone(a *Array) (*Array, error) {
	return l.usual("clone", func(d *description) { d.array(a) }, func(c *call) *Array {
		a = c.input("the buffer", a)
		clone := c.make(a.typ, a.shape...)
		c.copy(clone, a)
		return clone
	})
}

// Plain returns an array's elements as a plain buffer: its own memory, or else a new copy.
func (l Library) Plain(a *Array) (_ *gpu.Buffer, err error) {
	if a.IsStrided() {
		a, err = l.Clone(a)
	}
	if err != nil {
		return nil, err
	}
	return a.Buffer()
}

// Copy copies the elements of one array to another of the same type and shape. Either may be flat, and they may overlap.
func (l Library) Copy(to, from *Array) error {
	_, err := l.usual("copy", func(d *description) { d.array(from).array(to) }, func(c *call) *Array {
		from = c.input("the source", from)
		c.copy(c.output("the destination", to, from.typ, from.shape), from)
		return nil
	})
	return err
}

// Fill sets every element to a value, which the recorder reads as it reads any other.
func (l Library) Fill(to *Array, value any) error {
	_, err := l.one("fill", func(c *call) *Array {
		if isNumber(to.typ) {
			if bits, err := layout.ScalarBits(to.typ.Scalar, c.recorder.Inspect(value)); err == nil {
				c.fill(c.output("the destination", to, to.typ, to.shape).asWords(to.typ.Size), number{bits: bits})
				return nil
			}
		}
		one := c.make(to.typ, 1)
		buffer := must(one.Buffer())
		check(c.commands().Fill(buffer, value))
		target := c.output("the destination", to, to.typ, to.shape)
		c.copy(target, one.viewed(view{}.withAxes(0, target.shape...), one.typ))
		c.temporaries = append(c.temporaries, buffer)
		return nil
	})
	return err
}

// Through lets commands that need plain buffers work on any arrays. A strided one is copied for them, and copied back
// if they write it. The commands must go through the recorder that they are given.
func (l Library) Through(arrays []*Array, commands func(r gpu.Recorder, buffers []*gpu.Buffer) error) error {
	_, err := l.one("copy", func(c *call) *Array {
		buffers, copies := make([]*gpu.Buffer, len(arrays)), make([]*Array, len(arrays))
		for i, a := range arrays {
			c.checkArray("a buffer", a)
			if same := slices.IndexFunc(arrays[:i], a.isSame); same >= 0 {
				buffers[i] = buffers[same]
			} else if !a.IsStrided() {
				buffers[i] = must(a.Buffer())
			} else {
				copies[i] = c.make(a.typ, a.shape...)
				buffers[i] = must(copies[i].Buffer())
				c.temporaries = append(c.temporaries, buffers[i])
				c.copy(copies[i], a)
			}
		}
		first := len(c.nodes)
		check(commands(c.commands(), buffers))
		written, anywhere := map[gpu.Storage]bool{}, false
		for _, n := range c.nodes[first:] {
			anywhere = n.command.Touches(func(bytes gpu.Range, writes bool) {
				written[bytes.Storage] = written[bytes.Storage] || writes
			}) || anywhere
		}
		for i, a := range arrays {
			if copies[i] == nil || !anywhere && !written[buffers[i].Range().Storage] {
				continue
			}
			for j, other := range arrays {
				if shares, _ := Overlaps(a, other); shares && buffers[j] != buffers[i] && written[buffers[j].Range().Storage] {
					refuse("a strided view goes through a copy, so it must not overlap another buffer that is written too")
				}
			}
			c.copy(a, copies[i])
		}
		return nil
	})
	return err
}

// commands returns the recorder whose commands become nodes of the call.
func (c *call) commands() gpu.Recorder { return c.deferring(c.recorder) }

// Transpose returns a copy of a matrix with its rows as columns. [Array.Permute] gives that as a view.
func (l Library) Transpose(matrix, out *Array) (*Array, error) {
	return l.usual("vk.transpose", func(d *description) { d.array(matrix).array(out) }, func(c *call) *Array {
		matrix = c.input("the matrix", matrix)
		if len(matrix.shape) != 2 {
			refuse("the matrix must have two dimensions, got the shape %s; permute orders any axes", shapeText(matrix.shape))
		}
		turned := must(matrix.Permute())
		to := c.output("out", out, matrix.typ, turned.shape)
		c.copy(to, turned)
		return returned(out, to)
	})
}

// Concat joins arrays along an axis, on which alone their shapes may differ. Numbers of several types meet in one, as
// they do in an operator.
func (l Library) Concat(arrays []*Array, axis int, out *Array) (*Array, error) {
	describe := func(d *description) {
		d.ints(len(arrays), axis)
		for _, a := range arrays {
			d.array(a)
		}
		d.array(out)
	}
	return l.usual("vk.concat", describe, func(c *call) *Array {
		if len(arrays) == 0 {
			refuse("it needs at least one buffer")
		}
		arrays = slices.Clone(arrays)
		for i, a := range arrays {
			arrays[i] = c.input(fmt.Sprint("item ", i+1), a)
		}
		axis, t, shape := must(arrays[0].axis(axis)), arrays[0].typ, slices.Clone(arrays[0].shape)
		shape[axis] = 0
		for i, a := range arrays {
			if len(a.shape) != len(shape) || !slices.Equal(a.shape[:axis], shape[:axis]) || !slices.Equal(a.shape[axis+1:], shape[axis+1:]) {
				refuse("item %d has the shape %s, which may differ from the first one's %s only on axis %d", i+1, shapeText(a.shape), shapeText(arrays[0].shape), axis)
			}
			shape[axis] += a.shape[axis]
			if isNumberOrVector(t) && a.typ.Kind == t.Kind && a.typ.Len == t.Len {
				t = typeOf(c.promote(t.Scalar, a.typ.Scalar), components(t))
			} else if !layout.Equal(a.typ, t) {
				refuse("item %d holds %s, but the first holds %s", i+1, a.typ, arrays[0].typ)
			}
		}
		to := c.output("out", out, t, shape)
		for i, a := range arrays { // writing one piece must not change a later one
			if shares, _ := Overlaps(a, to); shares {
				arrays[i] = c.make(a.typ, a.shape...)
				c.copy(arrays[i], a)
			}
		}
		start := 0
		for _, a := range arrays {
			piece := to.viewed(to.narrowed(axis, start, a.shape[axis], 1), to.typ)
			start += a.shape[axis]
			if isNumberOrVector(t) {
				c.evaluate(c.converting(a.typ, t.Scalar), piece, []*Array{a})
			} else {
				c.copy(piece, a)
			}
		}
		return returned(out, to)
	})
}
