package gpu

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/vkscript/vkscript/runtime/layout"
)

// Storage is the memory that a buffer shares with its slices and views. Two are equal if they are the same memory.
type Storage struct{ s *storage }

// Range is some bytes of a Storage.
type Range struct {
	Storage
	Offset, Size int
}

// Range returns the bytes that a buffer or image covers.
func (r *resource) Range() Range { return Range{Storage{r.storage}, r.offset, r.size} }

// Device returns the device that holds the memory.
func (s Storage) Device() *Device { return s.s.dev }

// View returns the buffer of a type and shape that starts at an offset in bytes.
func (s Storage) View(offset int, t *layout.Type, shape []int) (*Buffer, error) {
	count, err := elementCount(shape)
	if err != nil {
		return nil, err
	}
	size, err := t.Bytes(count)
	if err == nil && (s.s.image != nil || offset < 0 || size > s.s.size-offset) {
		err = fmt.Errorf("%d bytes from %d do not lie within %s", size, offset, s.s.describe(""))
	}
	if err != nil {
		return nil, err
	}
	return &Buffer{resource{span{s.s, offset, size}}, t, shape, count}, nil
}

// RawAlignment is the largest alignment that a device may ask of a binding.
const RawAlignment = 256

// DispatchRaw runs some groups of a generated kernel, whose author lays out its arguments.
//
// values are the bytes of its push constants, or of its uniform block. Range n goes to storage binding n, which starts
// at the multiple of RawAlignment before the range and ends on a whole word, so that no range needs a copy. The kernel
// must keep to the ranges. One that uses addresses gets those same starts in its first values, 8 bytes for each.
func (r Recorder) DispatchRaw(k *Kernel, groups int, values []byte, ranges []Range) error {
	return r.dispatch(k, Groups(groups), func(b *binder) (*op, error) { return b.bindRaw(k, values, ranges) })
}

func (b *binder) bindRaw(k *Kernel, values []byte, ranges []Range) (*op, error) {
	code := k.code
	b.start(k)
	b.op.raw = true
	for _, r := range ranges {
		if r.s == nil || r.s.image != nil || r.Offset < 0 || r.Size <= 0 || r.Size > r.s.size-r.Offset {
			return nil, errors.New("a raw dispatch takes ranges that lie within buffers, and are not empty")
		}
		if err := r.s.usableOn(b.d); err != nil {
			return nil, err
		}
	}
	data := b.op.data[:code.PushSize]
	for i := range code.Slots {
		switch slot, number := &code.Slots[i], int(code.Slots[i].Binding.Binding); {
		case slot.Block != nil:
			data = b.op.data[slot.DataOffset:][:slot.DataSize]
			b.op.bound = append(b.op.bound, bound{slot: i})
		case number < len(ranges):
			b.op.bound = append(b.op.bound, bound{span: span{ranges[number].s, ranges[number].Offset, ranges[number].Size}, slot: i})
		case slot.Used:
			return nil, fmt.Errorf("missing range %d of %s", number, k.name)
		}
	}
	copy(data, values)
	if !code.shader.UsesAddresses {
		return &b.op, nil
	}
	for i, r := range ranges {
		start := &Buffer{resource: resource{span{r.s, r.Offset &^ (RawAlignment - 1), 0}}, typ: layout.Raw}
		address, err := b.d.addressOf(start, &b.op.targets)
		if err != nil {
			return nil, err
		}
		if len(data) < 8*i+8 {
			return nil, fmt.Errorf("%s has no room for the address of range %d", k.name, i)
		}
		binary.LittleEndian.PutUint64(data[8*i:], address)
	}
	return &b.op, nil
}

// widened returns the bytes that a raw dispatch binds for a span. An allocation is always whole words.
func (s span) widened() span {
	start := s.offset &^ (RawAlignment - 1)
	return span{s.storage, start, layout.RoundUp(s.offset+s.size, 4) - start}
}

// paddingOf returns what a raw dispatch binds around its ranges.
func paddingOf(o *op) (padding []access) {
	for _, b := range o.bound {
		if slot := &o.kernel.code.Slots[b.slot]; o.raw && slot.Used && b.storage != nil {
			wide, end := b.widened(), b.offset+b.size
			padding = appendAccess(padding, span{b.storage, wide.offset, b.offset - wide.offset}, slot.Scope)
			padding = appendAccess(padding, span{b.storage, end, wide.offset + wide.size - end}, slot.Scope)
		}
	}
	return padding
}
