package layout

import (
	"fmt"
	"math"
)

// MaxDims is the most dimensions of a shape. It also ends the descent into a list that contains itself.
const MaxDims = 32

// maxListBytes bounds what one list encodes to: a few small tables that share their rows can describe terabytes.
const maxListBytes = math.MaxInt32

// bulkRun is how many numbers a BulkSource hands over at once.
const bulkRun = 512

// EncodeList returns the bytes and shape of a list of elements, or of nested lists of equal lengths.
// A struct's table alone is one element. For a block with a trailing array, v is its one table and the
// shape is that array's length.
func (e *Encoder) EncodeList(t *Type, v any) (data []byte, shape []int, err error) {
	value := e.Source.Inspect(v)
	if _, ok := t.Trailing(); ok {
		return e.encodeBlock(t, v, e.trailingLength(t, v, value))
	}
	if value.Kind != ValueTable {
		return nil, nil, fmt.Errorf("expected a list of %s, got %s", t, value)
	}
	if t.Kind == KindStruct && !value.isList() {
		return e.encodeBlock(t, v, 1)
	}
	shape, err = e.shapeOf(t, v, value)
	if err != nil {
		return nil, nil, err
	}
	data, err = allocate(t, shape)
	if err != nil {
		return nil, nil, err
	}
	if err := e.inBulk(len(data)).encodeLevel(data, t, shape, v, value); err != nil {
		return nil, nil, err
	}
	return data, shape, nil
}

func (e *Encoder) encodeBlock(t *Type, v any, count int) ([]byte, []int, error) {
	shape := []int{count}
	data, err := allocate(t, shape)
	if err == nil {
		err = e.inBulk(len(data)).encode(data, t, v)
	}
	if err != nil {
		return nil, nil, err
	}
	return data, shape, nil
}

// trailingLength returns the length of the list given for a block's trailing array. Encoding reports any fault.
func (e *Encoder) trailingLength(t *Type, v any, value Value) (length int) {
	last := len(t.Fields) - 1
	if t.positional() && value.Len > last {
		return e.Source.Inspect(e.Source.Index(v, last)).Len
	}
	if value.Kind == ValueTable {
		_ = e.Source.Each(v, func(key Key, member any) error {
			if t.fieldIndex(key) == last {
				length = e.Source.Inspect(member).Len
			}
			return nil
		})
	}
	return length
}

// shapeOf follows the first item of each list, and leaves out the levels that belong to the element.
func (e *Encoder) shapeOf(t *Type, v any, value Value) ([]int, error) {
	own := t.listDepth()
	shape := []int{value.Len}
	for value.Len > 0 {
		v = e.Source.Index(v, 0)
		value = e.Source.Inspect(v)
		if !value.isList() {
			break
		}
		shape = append(shape, value.Len)
		if len(shape) > MaxDims+own {
			return nil, fmt.Errorf("lists are nested more than %d deep; does one contain itself?", MaxDims) //nolint:staticcheck // a question
		}
	}
	if t.Kind == KindStruct && own == 0 && value.isList() {
		own = 1 // an empty table here is more likely a struct that lacks its fields than a dimension of 0
	}
	return shape[:max(1, len(shape)-own)], nil
}

// listDepth returns how many lists lie around the first number or named field of a value.
func (t *Type) listDepth() int {
	switch {
	case t.Kind == KindVector:
		return 1
	case t.Kind == KindMatrix:
		return 2
	case t.Kind == KindArray:
		return 1 + t.Elem.listDepth()
	case t.positional():
		return 1 + t.Fields[0].Type.listDepth()
	}
	return 0
}

func allocate(t *Type, shape []int) ([]byte, error) {
	header, size := t.extent()
	for _, length := range shape {
		if length == 0 {
			return make([]byte, header), nil
		}
		if size > (maxListBytes-header)/length {
			return nil, fmt.Errorf("a list of shape %v of %s is past the limit of 2 GiB for one list; write it in parts", shape, t)
		}
		size *= length
	}
	return make([]byte, header+size), nil
}

// inBulk returns a copy of e that takes numbers many at once, for a value of that many bytes.
func (e Encoder) inBulk(bytes int) *Encoder {
	if bulk, ok := e.Source.(BulkSource); ok {
		e.bulk, e.numbers = bulk, make([]float64, min(bulkRun, bytes/4+1))
	}
	return &e
}

// encodeLevel writes nested lists of that shape.
func (e *Encoder) encodeLevel(dst []byte, elem *Type, shape []int, v any, value Value) error {
	if value.isList() && value.Keys <= value.Len && value.Len != shape[0] {
		return fmt.Errorf("the lists differ in length: this one has %d items, the first has %d", value.Len, shape[0])
	}
	if err := e.checkList(v, value, shape[0], nil); err != nil {
		return err
	}
	if len(shape) == 1 {
		return e.encodeRun(dst, elem, elem.Size, v, shape[0])
	}
	for i := range shape[0] {
		row, size := e.Source.Index(v, i), len(dst)/shape[0]
		if err := e.encodeLevel(dst[i*size:][:size], elem, shape[1:], row, e.Source.Inspect(row)); err != nil {
			return atIndex(i, err)
		}
	}
	return nil
}
