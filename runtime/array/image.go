package array

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// OfImage returns an image as an array of {height, width, channels}, with its depth or its layers first if it has those.
// The elements are the values that a shader reads, so those of a normalized format are f32.
func OfImage(m *gpu.Image) *Array {
	shape, format := slices.Clone(m.Shape()), m.Format()
	if len(shape) == 1 {
		shape = []int{1, shape[0]}
	}
	t := layout.Of(format.Scalar)
	if !format.IsPlain() {
		t = layout.Of(layout.F32)
	}
	return &Array{view: denseView(0, append(shape, format.Channels), t.Size), typ: t, image: m}
}

// texels returns a new flat buffer for an image's bytes, and the same as an array with an axis for the channels.
func (c *call) texels(m *gpu.Image) (*gpu.Buffer, *Array) {
	shape := OfImage(m).shape
	flat := c.make(layout.Of(m.Format().Scalar), product(shape))
	buffer := must(flat.Buffer())
	c.temporaries = append(c.temporaries, buffer)
	return buffer, c.reshape(flat, shape)
}

// asFloats returns a new rgba32f image with the contents of one whose texels only the device can take apart.
func (c *call) asFloats(m *gpu.Image) *gpu.Image {
	floats := must(c.commands().Resize(m, nil, gpu.ResizeOptions{Format: must(gpu.ParseFormat("rgba32f")), Filter: gpu.FilterNearest}))
	c.temporaries = append(c.temporaries, floats)
	return floats
}

func isCoded(format *gpu.Format) bool { return format.SRGB || format.IsPacked() }

// rescale converts between a normalized format's integers x and their values, where `one` stands for 1.
func (c *call) rescale(text string, format *gpu.Format, to, from *Array) *Array {
	o := c.unpack([]Operand{
		{Name: "x", Array: from}, operandOf("one", 1<<expr.Digits(format.Scalar)-1), operandOf("least", -flag(format.Scalar.IsSigned())),
	})
	return c.evaluate(c.expression(text, o, to.typ.Scalar, 0), to, o.arrays, o.numbers...)
}

func (c *call) readImage(image *Array) *Array {
	m := must(image.image.Level(0, 1))
	format := m.Format()
	if isCoded(format) {
		return must(c.readImage(OfImage(c.asFloats(m))).Narrow(-1, 0, format.Channels, 1))
	}
	buffer, texels := c.texels(m)
	check(c.commands().Copy(buffer, m))
	if format.Normalized {
		return c.rescale("max(float(x) / one, least)", format, c.make(image.typ, image.shape...), texels)
	}
	return texels
}

func (c *call) writeImage(image, from *Array) {
	m := must(image.image.Level(0, 1))
	format, target := m.Format(), m
	if isCoded(format) {
		target = c.asFloats(m)
	}
	buffer, texels := c.texels(target)
	if target.Format().Normalized {
		c.rescale("round(clamp(x, least, 1) * one)", format, texels, c.reshape(from, image.shape))
	} else {
		c.copy(must(texels.Narrow(-1, 0, format.Channels, 1)), from)
	}
	check(c.commands().Copy(target, buffer))
	if target != m {
		check(c.commands().ResizeInto(m, target, gpu.FilterNearest))
	}
}
