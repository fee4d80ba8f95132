package compare

import (
	"context"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/units"
)

// Array is the contents of a buffer or an image.
type Array struct {
	data   []byte
	t      *layout.Type
	shape  []int
	format *gpu.Format // of an image

	// The numbers are those of head, and then those of each element.
	head, element   []layout.Number
	start, stride   int
	elements        int
	elementsGoUnder string // the name of a block's trailing array
}

// Read waits for the contents of a buffer or an image.
func Read(ctx context.Context, resource gpu.Resource) (*Array, error) {
	if buffer, isBuffer := resource.(*gpu.Buffer); isBuffer {
		data, err := buffer.Bytes(ctx)
		return NewArray(data, buffer.Type(), buffer.Shape()), err
	}
	image := resource.(*gpu.Image)
	data, err := image.Bytes(ctx)
	if err != nil {
		return nil, err
	}
	format := image.Format()
	a := NewArray(data, layout.Of(format.Scalar), append(image.Shape(), format.Channels))
	a.format, a.elements = format, format.ChannelsIn(len(data))
	return a, nil
}

// NewArray describes the bytes of a buffer.
func NewArray(data []byte, t *layout.Type, shape []int) *Array {
	a := &Array{data: data, t: t, shape: shape, element: t.Numbers(), stride: t.Size}
	if trailing, found := t.Trailing(); found {
		a.head, a.element = a.element, trailing.Type.Elem.Numbers()
		a.start, a.stride, a.elementsGoUnder = trailing.Offset, trailing.Type.Stride, trailing.Name
	}
	a.elements = max(0, len(data)-a.start) / max(a.stride, 1)
	return a
}

func (a *Array) dims() []int { return append([]int{}, a.shape...) }
func (a *Array) count() int  { return len(a.head) + a.elements*len(a.element) }

// locate returns the element that holds a number, or -1 for the head, and the number's place in that.
func (a *Array) locate(i int) (element int, part layout.Number) {
	if i < len(a.head) {
		return -1, a.head[i]
	}
	i -= len(a.head)
	return i / len(a.element), a.element[i%len(a.element)]
}

func (a *Array) at(i int) number {
	if f := a.format; f != nil && !f.IsPlain() {
		return number{value: f.Value(a.data, i), scalar: f.Scalar, step: f.Step(a.data, i)}
	}
	element, part := a.locate(i)
	data := a.data[part.Offset:]
	if element >= 0 {
		data = data[a.start+element*a.stride:]
	}
	return numberAt(data, part.Scalar)
}

// position counts from 0, as buffers and shaders do.
func (a *Array) position(i int) string {
	element, part := a.locate(i)
	if element < 0 {
		return part.Path
	}
	index := make([]int, len(a.shape))
	for axis, rest := len(index)-1, element; axis >= 0; axis-- {
		index[axis], rest = rest%a.shape[axis], rest/a.shape[axis]
	}
	if a.format != nil {
		slices.Reverse(index)
		return fmt.Sprintf("texel %s, channel %c", units.List(index[1:]), "rgba"[index[0]])
	}
	if part.Path != "" && part.Path[0] != '[' {
		part.Path = "." + part.Path
	}
	text := fmt.Sprintf("%s[%d]%s", a.elementsGoUnder, element, part.Path)
	if len(index) > 1 {
		text += fmt.Sprintf(", which is %s of %s", units.List(index), units.List(a.shape))
	}
	return text
}

// hasNames tells whether values for the type are tables by name, which only the type can put in order.
func hasNames(t *layout.Type) bool {
	return t.Kind == layout.KindStruct || t.Kind == layout.KindArray && hasNames(t.Elem)
}
