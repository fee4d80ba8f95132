package gpu

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
)

// Buffer is typed memory on a device, or a slice or view of such memory. Positions count elements from 0.
type Buffer struct {
	resource
	typ   *layout.Type
	shape []int
	count int
}

// BufferOptions configures a new buffer.
type BufferOptions struct {
	// Name is what messages and debuggers call it.
	Name   string
	Memory Memory
	// Scratch makes it a temporary, whose contents are unknown at first, and which Free recycles at once.
	Scratch bool
}

// NewBuffer creates a zero-filled, row-major buffer. For a block with a trailing array, the shape is that array's.
func (d *Device) NewBuffer(t *layout.Type, shape []int, opts BufferOptions) (*Buffer, error) {
	if t == nil || opts.Memory > MemoryReadback {
		return nil, fmt.Errorf("a buffer needs a type and a known kind of memory, got %v and %d", t, opts.Memory)
	}
	count, err := elementCount(shape)
	if err != nil {
		return nil, err
	}
	size, err := t.Bytes(count)
	if err != nil {
		return nil, err
	}
	if err := d.mu.Enter(); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	a, _, err := d.pool.Get(context.Background(), d.pool.BufferClass(opts.Memory, size))
	if err != nil {
		return nil, err
	}
	both := new(struct { // so that Go allocates once
		buffer  Buffer
		storage storage
	})
	b, s := &both.buffer, &both.storage
	s.Allocation, s.dev, s.size = a, d, size
	b.span, b.typ, b.shape, b.count = s.whole(), t, slices.Clone(shape), count
	s.handOut(opts.Name)
	s.scratch = opts.Scratch
	if !s.scratch {
		d.pool.ZeroLater(s.Allocation, size)
	}
	return b, nil
}

// NewArray creates a buffer from values, as [Recorder.Write] takes them; nested lists give its shape.
// It takes effect at once, also where r records a command buffer.
func (r Recorder) NewArray(t *layout.Type, values any, opts BufferOptions) (*Buffer, error) {
	data, shape, targets, err := r.encode(values, (&Buffer{typ: t}).encodeMany)
	if err != nil {
		return nil, err
	}
	if shape == nil {
		count, err := t.Count(len(data))
		if err != nil {
			return nil, err
		}
		shape = []int{count}
	}
	b, err := r.dev.NewBuffer(t, shape, opts)
	if err != nil {
		return nil, err
	}
	r.keep = nil
	if r.cmd != nil {
		r.cmd, r.stream = nil, r.dev.main
	}
	if err := r.update(b.span, data, targets); err != nil {
		b.Free()
		return nil, err
	}
	return b, nil
}

// Type returns the type of the elements.
func (b *Buffer) Type() *layout.Type { return b.typ }

// Len returns the number of elements.
func (b *Buffer) Len() int { return b.count }

// Shape returns the dimensions, outermost first. Callers must not change it.
func (b *Buffer) Shape() []int { return b.shape }

// Memory returns what the buffer's memory was chosen for.
func (b *Buffer) Memory() Memory { return b.Purpose() }

// IsBlock tells whether the buffer holds one whole block of a shader's, and not a list of elements.
func (b *Buffer) IsBlock() bool {
	_, trailing := b.typ.Trailing()
	return trailing || b.typ.Block && b.count == 1
}

// Signature returns the type and shape, such as "f32[2, 3]".
func (b *Buffer) Signature() string {
	dims := make([]string, len(b.shape))
	for i, n := range b.shape {
		dims[i] = strconv.Itoa(n)
	}
	return b.typ.String() + "[" + strings.Join(dims, ", ") + "]"
}

// checkRange refuses positions outside the buffer.
func (b *Buffer) checkRange(offset, count int) error {
	if field, trailing := b.typ.Trailing(); trailing {
		return fmt.Errorf("%s is a whole block, which has no positions; take its field '%s' first", b.Signature(), field.Name)
	}
	switch {
	case offset < 0 || count < 0:
		return fmt.Errorf("an offset or count cannot be negative, got %d", min(offset, count))
	case offset > b.count:
		return fmt.Errorf("offset %d is past the end of %s, which has %d elements", offset, b.Signature(), b.count)
	case count > b.count-offset:
		return fmt.Errorf("%d elements from offset %d go past the end of %s, which has %d", count, offset, b.Signature(), b.count)
	}
	return nil
}

// Slice returns a one-dimensional buffer that shares some of the elements.
func (b *Buffer) Slice(offset, count int) (*Buffer, error) {
	if err := b.checkRange(offset, count); err != nil {
		return nil, err
	}
	return &Buffer{resource{b.part(offset*b.typ.Size, count*b.typ.Size)}, b.typ, []int{count}, count}, nil
}

// From returns the slice from an offset to the end.
func (b *Buffer) From(offset int) (*Buffer, error) {
	return b.Slice(offset, max(0, b.count-max(offset, 0)))
}

// Element returns the slice that is one element.
func (b *Buffer) Element(offset int) (*Buffer, error) {
	if offset == b.count {
		return nil, fmt.Errorf("offset %d is past the end of %s, which has %d elements; positions count from 0", offset, b.Signature(), b.count)
	}
	return b.Slice(offset, 1)
}

// View returns a buffer that shows the same bytes as another type or shape. A nil shape keeps the buffer's own if
// the number of elements stays, and is otherwise flat.
func (b *Buffer) View(t *layout.Type, shape []int) (*Buffer, error) {
	count, err := t.Count(b.size)
	if err != nil {
		return nil, fmt.Errorf("cannot view %s as %s: %w", b.Signature(), t, err)
	}
	switch wanted, err := elementCount(shape); {
	case shape == nil && count == b.count:
		shape = b.shape
	case shape == nil:
		shape = []int{count}
	case err != nil:
		return nil, err
	case wanted != count:
		return nil, fmt.Errorf("cannot view %s as %d elements of %s: its %d bytes make %d", b.Signature(), wanted, t, b.size, count)
	default:
		shape = slices.Clone(shape)
	}
	return &Buffer{b.resource, t, shape, count}, nil
}

// HasOneStruct tells whether the buffer is a whole block or a single struct.
func (b *Buffer) HasOneStruct() bool {
	_, trailing := b.typ.Trailing()
	return b.typ.Kind == layout.KindStruct && (trailing || b.count == 1)
}

// Field returns a view of one member of a whole block or a single struct. An array gives its elements.
func (b *Buffer) Field(name string) (*Buffer, error) {
	if !b.HasOneStruct() {
		return nil, fmt.Errorf("only a whole block or a single struct has fields to view, not %s", b.Signature())
	}
	field, err := b.typ.Field(name)
	if err != nil {
		return nil, err
	}
	t, count := field.Type, 1
	if t.Kind == layout.KindArray {
		t, count = t.Elem, t.Len
		if count == 0 {
			count = b.count
		}
	}
	if field.Offset+count*t.Size > b.size {
		return nil, fmt.Errorf("the padding of field '%s' reaches past the end of %s", name, b.Signature())
	}
	return &Buffer{resource{b.part(field.Offset, count*t.Size)}, t, []int{count}, count}, nil
}

func (b *Buffer) newLike() (Resource, error) {
	return b.dev.NewBuffer(b.typ, b.shape, BufferOptions{Memory: b.Memory()})
}

func (b *Buffer) encodeOne(e *layout.Encoder, value any) ([]byte, error) {
	if v := e.Source.Inspect(value); b.typ.Kind != layout.KindScalar && isZero(v) {
		return make([]byte, max(b.typ.Size, 1)), nil // 0 is a value of every type
	}
	if err := b.checkRange(0, 0); err != nil {
		return nil, err
	}
	data := make([]byte, b.typ.Size)
	return data, e.Encode(data, b.typ, value)
}

func isZero(v layout.Value) bool {
	return v.Kind == layout.ValueNumber && v.Number == 0 || (v.Kind == layout.ValueInt || v.Kind == layout.ValueUint) && v.Bits == 0
}

func (b *Buffer) encodeMany(e *layout.Encoder, values any) ([]byte, []int, error) {
	return e.EncodeList(b.typ, values)
}

func (b *Buffer) partFor(offset, bytes int) (span, error) {
	count, err := b.typ.Count(bytes)
	if err != nil {
		return span{}, err
	}
	if _, trailing := b.typ.Trailing(); trailing && offset == 0 {
		if count > b.count {
			return span{}, fmt.Errorf("%d elements go past the end of %s, which has %d", count, b.Signature(), b.count)
		}
		return b.part(0, bytes), nil
	}
	if err := b.checkRange(offset, count); err != nil {
		return span{}, err
	}
	return b.part(offset*b.typ.Size, bytes), nil
}

// Describe returns the signature and the values, such as "f32[3] {2, 4, 6}". A long buffer shows its two ends.
func (b *Buffer) Describe(ctx context.Context) (string, error) {
	const whole, end, largestShown = 20, 6, 1024
	if _, trailing := b.typ.Trailing(); trailing && b.size <= largestShown {
		data, err := b.Bytes(ctx)
		if err != nil {
			return "", err
		}
		return b.Signature() + " " + layout.Format(data, b.typ), nil
	} else if trailing || b.typ.Size > largestShown {
		return b.Signature() + " {...}", nil
	}
	parts := []span{b.span}
	if b.count > whole {
		parts = []span{b.part(0, end*b.typ.Size), b.part((b.count-end)*b.typ.Size, end*b.typ.Size)}
	}
	var items []string
	for i, part := range parts {
		if i > 0 {
			items = append(items, "...")
		}
		data, err := (&resource{part}).Bytes(ctx)
		if err != nil {
			return "", err
		}
		for element := range slices.Chunk(data, max(b.typ.Size, 1)) {
			items = append(items, layout.Format(element, b.typ))
		}
	}
	return b.Signature() + " {" + strings.Join(items, ", ") + "}", nil
}
