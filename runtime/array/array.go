package array

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// Array is elements of one type on a device, with a shape and strides. It is a buffer, a view of one, an image,
// or a result that a fused function has yet to issue. An Array never changes; its elements may.
type Array struct {
	view
	typ    *layout.Type
	memory gpu.Storage // unless it is a view of a result, or an image
	result *result
	image  *gpu.Image
	buffer *gpu.Buffer // the same elements as a plain buffer, where that is known
}

// result is what a call makes. It gets memory only once something needs that.
type result struct {
	device *gpu.Device
	typ    *layout.Type
	shape  []int
	site   gpu.Site
	buffer *gpu.Buffer
	graph  *graph // while its call is waiting to be issued
	store  int    // its place in that graph
}

// Of returns a buffer as an array.
func Of(b *gpu.Buffer) *Array {
	bytes := b.Range()
	return &Array{view: denseView(bytes.Offset, b.Shape(), b.Type().Size), typ: b.Type(), memory: bytes.Storage, buffer: b}
}

// Type returns the type of the elements.
func (a *Array) Type() *layout.Type { return a.typ }

// Shape returns the dimensions, outermost first. Callers must not change it.
func (a *Array) Shape() []int { return a.shape }

// Len returns the number of elements.
func (a *Array) Len() int { return a.count() }

// Device returns the device that holds the elements.
func (a *Array) Device() *gpu.Device {
	switch {
	case a.result != nil:
		return a.result.device
	case a.image != nil:
		return a.image.Device()
	}
	return a.memory.Device()
}

// Signature returns the type and shape, such as "f32[2, 3]".
func (a *Array) Signature() string {
	return a.typ.String() + "[" + strings.Trim(shapeText(a.shape), "{}") + "]"
}

// Layout describes where the elements lie. It is equal for arrays that show the bytes of their Extent alike.
func (a *Array) Layout() string { return fmt.Sprint(a.shape, a.strides) }

// CanCopy tells whether [Library.Copy] takes a source for this array: a buffer of its type on its device.
func (a *Array) CanCopy(source *Array) bool {
	return a.image == nil && source.image == nil && a.Device() == source.Device() && layout.Equal(a.typ, source.typ) &&
		a.checkViewable() == nil && source.checkViewable() == nil
}

// IsStrided tells whether the elements lie apart or out of order, so that no plain buffer can show them.
func (a *Array) IsStrided() bool { return a.image != nil || !a.isDense(a.typ.Size) }

// IsPending tells whether the array is a result that has no memory: its fused function is running, or dropped it.
func (a *Array) IsPending() bool { return a.result != nil && a.result.buffer == nil }

// Buffer returns the plain buffer with the same memory. [Library.Clone] makes one of a strided array.
// Inside a fused function this gives a result its memory, for the function's own commands.
func (a *Array) Buffer() (*gpu.Buffer, error) {
	if a.buffer != nil {
		return a.buffer, nil
	}
	if a.IsStrided() {
		return nil, fmt.Errorf("%s is a strided view, whose elements are not side by side; clone makes a plain buffer of it", a.Signature())
	}
	if r := a.result; r != nil && a.offset == 0 && a.typ == r.typ && slices.Equal(a.shape, r.shape) {
		return r.allocate()
	}
	extent, err := a.Extent()
	if err != nil {
		return nil, err
	}
	return extent.View(a.typ, a.shape)
}

// Extent returns a buffer of the bytes from the array's first element to its last, with those in between.
func (a *Array) Extent() (*gpu.Buffer, error) {
	if a.image != nil {
		return nil, errors.New("an image has no buffer")
	}
	if a.result != nil {
		if _, err := a.result.allocate(); err != nil {
			return nil, err
		}
	}
	from, to := 0, 0
	if a.count() > 0 {
		from, to = a.bounds(a.typ.Size)
	}
	memory, _ := a.home()
	return memory.View(from, layout.Raw, []int{to - from})
}

func (r *result) allocate() (_ *gpu.Buffer, err error) {
	if r.buffer != nil {
		return r.buffer, nil
	}
	if r.graph == nil {
		return nil, r.dropped()
	}
	// Kernels leave a type's padding alone, so that has to start as zeros.
	scratch := r.typ.Kind != layout.KindVector || r.typ.Size == r.typ.Len*r.typ.Scalar.Size()
	r.buffer, err = r.device.NewBuffer(r.typ, r.shape, gpu.BufferOptions{Scratch: scratch})
	if err == nil {
		r.graph.giveMemory(r.store, r.buffer.Range().Storage)
	}
	return r.buffer, err
}

func (r *result) dropped() error {
	return fmt.Errorf("the buffer that was made at %s has no memory, since its fused function did not return it", r.site)
}

// viewed returns other elements of the same memory.
func (a *Array) viewed(v view, t *layout.Type) *Array {
	return &Array{view: v, typ: t, memory: a.memory, result: a.result}
}

func (a *Array) checkViewable() error {
	if a.image != nil {
		return errors.New("an image has no views; clone it into a buffer first")
	}
	if field, trailing := a.typ.Trailing(); trailing {
		return fmt.Errorf("%s is a whole block, which has no positions; take its field '%s' first", a.Signature(), field.Name)
	}
	return nil
}

// axis returns the place of an axis, which may count from -1 at the end.
func (a *Array) axis(axis int) (int, error) {
	rank := len(a.shape)
	if axis < -rank || axis >= rank {
		return 0, fmt.Errorf("axis must be a whole number from %d to %d, got %d", -rank, rank-1, axis)
	}
	return (axis + rank) % rank, nil
}

// distinctAxes returns the places of some axes, none of which may come twice.
func (a *Array) distinctAxes(given []int) ([]int, error) {
	axes := make([]int, len(given))
	for i := range given {
		axis, err := a.axis(given[i])
		if err != nil {
			return nil, err
		}
		if slices.Contains(axes[:i], axis) {
			return nil, fmt.Errorf("the axes %s name axis %d twice", shapeText(given), axis)
		}
		axes[i] = axis
	}
	return axes, nil
}

// Permute returns the view whose axis n is axes[n] of this one. With no axes it reverses them.
func (a *Array) Permute(axes ...int) (*Array, error) {
	if err := a.checkViewable(); err != nil {
		return nil, err
	}
	if len(axes) == 0 {
		axes = allAxes(len(a.shape))
		slices.Reverse(axes)
	}
	if len(axes) != len(a.shape) {
		return nil, fmt.Errorf("%s has %d axes, but the order %s lists %d", a.Signature(), len(a.shape), shapeText(axes), len(axes))
	}
	axes, err := a.distinctAxes(axes)
	if err != nil {
		return nil, err
	}
	return a.viewed(a.permuted(axes), a.typ), nil
}

// Narrow returns the view of count positions along an axis: start, start + step, and so on. The step may be negative.
func (a *Array) Narrow(axis, start, count, step int) (*Array, error) {
	if err := a.checkViewable(); err != nil {
		return nil, err
	}
	axis, err := a.axis(axis)
	if err != nil {
		return nil, err
	}
	size := a.shape[axis]
	room := size - 1 - start // how far the last position may lie from the first
	if step < 0 {
		room = start
	}
	switch {
	case step == 0:
		return nil, errors.New("the step cannot be 0")
	case start < 0 || count < 0:
		return nil, fmt.Errorf("a start or count cannot be negative, got %d", min(start, count))
	case start > size || count > 0 && (start == size || count-1 > room/abs(step)):
		return nil, fmt.Errorf("%d positions from %d in steps of %d go outside axis %d of %s, which has %d",
			count, start, step, axis, a.Signature(), size)
	}
	return a.viewed(a.narrowed(axis, start, count, step), a.typ), nil
}

// Field returns a view of one member of every struct. A member that is an array adds its axes at the end.
// Of a vector, the fields are x, y, z and w.
func (a *Array) Field(name string) (*Array, error) {
	if err := a.checkViewable(); err != nil {
		return nil, err
	}
	v := a.view
	if at := strings.Index("xyzw", name); a.typ.Kind == layout.KindVector && len(name) == 1 && at >= 0 && at < a.typ.Len {
		v.offset += at * a.typ.Scalar.Size()
		return a.viewed(v, layout.Of(a.typ.Scalar)), nil
	}
	field, err := a.typ.Field(name)
	if err != nil {
		return nil, err
	}
	v.offset += field.Offset
	t := field.Type
	for ; t.Kind == layout.KindArray; t = t.Elem {
		v.shape, v.strides = append(slices.Clip(v.shape), t.Len), append(slices.Clip(v.strides), t.Stride)
	}
	return a.viewed(v, t), nil
}

// Slice returns the flat view of count elements from a position in row-major order.
func (a *Array) Slice(position, count int) (*Array, error) {
	flat, ok := a.reshaped([]int{a.count()})
	if !ok {
		return nil, fmt.Errorf("%s is a strided view, of which no flat slice can be a view; use narrow, or clone it first", a.Signature())
	}
	if position < 0 || count < 0 || position > a.count() || count > a.count()-position {
		return nil, fmt.Errorf("%d elements from offset %d go past the end of %s, which has %d", count, position, a.Signature(), a.count())
	}
	return a.viewed(flat.narrowed(0, position, count, 1), a.typ), a.checkViewable()
}

// View shows the same bytes as another type, and in another shape unless that is nil. A strided array keeps its
// number of elements.
func (a *Array) View(t *layout.Type, shape []int) (_ *Array, err error) {
	defer catch(&err)
	check(a.checkViewable())
	count := must(t.Count(a.count() * a.typ.Size))
	if shape == nil && count == a.count() {
		shape = a.shape
	} else if shape == nil {
		shape = []int{count}
	}
	if countOf(shape) != count {
		refuse("cannot view %s as %d elements of %s: its bytes make %d", a.Signature(), countOf(shape), t, count)
	}
	if !a.IsStrided() {
		return a.viewed(denseView(a.offset, slices.Clone(shape), t.Size), t), nil
	}
	v, ok := view{}, t.Size == a.typ.Size
	if ok {
		v, ok = a.reshaped(slices.Clone(shape))
	}
	if !ok {
		refuse("%s is a strided view, which cannot be seen as %s of %s; clone it first", a.Signature(), shapeText(shape), t)
	}
	return a.viewed(v, t), nil
}

// Element returns the view of one element, by its position in row-major order.
func (a *Array) Element(position int) (*Array, error) {
	if position < 0 || position >= a.count() {
		return nil, fmt.Errorf("offset %d is past the end of %s, which has %d elements; positions count from 0", position, a.Signature(), a.count())
	}
	offset := a.offset
	for axis := len(a.shape) - 1; axis >= 0; axis-- {
		offset, position = offset+position%a.shape[axis]*a.strides[axis], position/a.shape[axis]
	}
	return a.viewed(denseView(offset, []int{1}, a.typ.Size), a.typ), a.checkViewable()
}

// SharesMemory tells whether two arrays are views of one buffer, image or result, whichever elements they show.
func (a *Array) SharesMemory(other *Array) bool {
	memory, pending := a.home()
	otherMemory, otherPending := other.home()
	return memory == otherMemory && pending == otherPending && a.image == other.image
}

// Overlaps tells whether two arrays may share any bytes, and whether they cover exactly the same ones.
func Overlaps(a, b *Array) (some, all bool) {
	if !a.SharesMemory(b) {
		return false, false
	}
	some = overlap(a.view, a.typ.Size, b.view, b.typ.Size)
	return some, a.typ.Size == b.typ.Size && a.inMemoryOrder().equal(b.inMemoryOrder())
}

func (a *Array) isSame(other *Array) bool {
	return a.memory == other.memory && a.result == other.result && a.image == other.image && a.typ == other.typ && a.equal(other.view)
}

// home returns an array's memory, or its result if that has none.
func (a *Array) home() (gpu.Storage, *result) {
	if a.result != nil && a.result.buffer != nil {
		return a.result.buffer.Range().Storage, nil
	}
	return a.memory, a.result
}

func (v view) inMemoryOrder() view {
	axes := allAxes(len(v.shape))
	slices.SortStableFunc(axes, func(a, b int) int { return abs(v.strides[b]) - abs(v.strides[a]) })
	v = v.permuted(axes)
	for axis, size := range v.shape {
		if v.strides[axis] < 0 {
			v = v.narrowed(axis, size-1, size, -1)
		}
	}
	return v.merged()
}

// asWords shows each element as unsigned words along a last axis, for calls that only move elements.
// Plain numbers stay as they are, with a last axis of 1.
func (a *Array) asWords(unit int) *Array {
	v := a.withAxes(len(a.shape), a.typ.Size/unit)
	v.strides[len(a.shape)] = unit
	return a.viewed(v, layout.Of(wordFormats[unit]))
}

var wordFormats = [...]layout.Scalar{1: layout.U8, 2: layout.U16, 4: layout.U32, 8: layout.U64}

// wordSize returns the largest word that the elements of all the arrays can move in.
func wordSize(arrays ...*Array) int {
	bits := 8
	for _, a := range arrays {
		bits |= a.typ.Size | a.offset
		for axis, size := range a.shape {
			if size > 1 {
				bits |= a.strides[axis]
			}
		}
	}
	return bits & -bits
}

// isAligned tells whether every number of the array starts at a multiple of its own size.
func (a *Array) isAligned() bool {
	unit := alignment(a.typ)
	return a.offset%unit == 0 && !slices.ContainsFunc(a.strides, func(stride int) bool { return stride%unit != 0 })
}

func alignment(t *layout.Type) (unit int) {
	switch t.Kind {
	case layout.KindArray:
		return alignment(t.Elem)
	case layout.KindStruct:
		for _, field := range t.Fields {
			unit = max(unit, alignment(field.Type))
		}
		return max(unit, 1)
	}
	return t.Scalar.Size()
}
