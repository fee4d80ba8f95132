package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/spell"
)

// Encoder turns a host language's values into bytes.
type Encoder struct {
	Source Source
	// Address returns the device address of a Value's Object. Where it is nil, only null addresses can be encoded.
	Address func(object any) (uint64, error)

	// For long lists: the Source if it is a BulkSource, and room for its numbers.
	bulk    BulkSource
	numbers []float64
}

// Encode writes one value at the start of dst and leaves padding as it is.
// A trailing array takes as many elements as dst has room for, or fewer.
func (e *Encoder) Encode(dst []byte, t *Type, v any) error {
	if len(dst) < t.Size {
		return fmt.Errorf("%s takes %d bytes, but there is room for %d", t, t.Size, len(dst))
	}
	return e.encode(dst, t, v)
}

func (e *Encoder) encode(dst []byte, t *Type, v any) error {
	switch t.Kind {
	case KindVector, KindArray:
		return e.encodeItems(dst, t, v)
	case KindMatrix:
		return e.encodeMatrix(dst, t, v)
	case KindStruct:
		if t.positional() {
			return e.encodeByPosition(dst, t, v)
		}
		return e.encodeStruct(dst, t, v)
	}
	value := e.Source.Inspect(v)
	if t.Scalar == Address {
		return e.encodeAddress(dst, t, value)
	}
	return Put(dst, t.Scalar, value)
}

// encodeAddress takes no number but 0, since a made-up address would fault the device and keep no buffer alive.
func (e *Encoder) encodeAddress(dst []byte, t *Type, value Value) error {
	address, err := ScalarBits(Address, value)
	if value.Kind == ValueObject && e.Address != nil {
		address, err = e.Address(value.Object)
		if err != nil {
			return err
		}
	} else if err != nil || address != 0 {
		return fmt.Errorf("expected a buffer, or 0 for none, got %s", value)
	}
	if t.Align > 1 && address%uint64(t.Align) != 0 {
		return fmt.Errorf("the shader takes an address that is a multiple of %d bytes (its buffer_reference_align), but this slice starts %d past one",
			t.Align, address%uint64(t.Align))
	}
	PutBits(dst, Address, address)
	return nil
}

func (e *Encoder) encodeItems(dst []byte, t *Type, v any) error {
	value := e.Source.Inspect(v)
	count, stride, elem := t.items(len(dst))
	if t.unsized() {
		if value.Len > count {
			return fmt.Errorf("there is room for %d elements, got %s", count, value)
		}
		count = value.Len
	}
	if err := e.checkList(v, value, count, t); err != nil {
		return err
	}
	return e.encodeRun(dst, elem, stride, v, count)
}

// encodeRun writes a list's first items, item i at i*stride.
func (e *Encoder) encodeRun(dst []byte, elem *Type, stride int, list any, count int) error {
	done := 0
	if e.bulk != nil && elem.isNumber() {
		done = e.encodeNumbers(dst, elem.Scalar, stride, list, count)
	}
	for i := done; i < count; i++ {
		if err := e.encode(dst[i*stride:], elem, e.Source.Index(list, i)); err != nil {
			return atIndex(i, err)
		}
	}
	return nil
}

// encodeNumbers writes the valid plain numbers that a list starts with, and returns how many they are.
func (e *Encoder) encodeNumbers(dst []byte, s Scalar, stride int, list any, count int) (done int) {
	for done < count {
		run := e.numbers[:min(len(e.numbers), count-done)]
		got := e.bulk.Numbers(list, done, run)
		for _, x := range run[:got] {
			b, ok := numberBits(s, x)
			if !ok {
				return done
			}
			PutBits(dst[done*stride:], s, b)
			done++
		}
		if got < len(run) {
			break
		}
	}
	return done
}

func (e *Encoder) encodeMatrix(dst []byte, t *Type, v any) error {
	if err := e.checkList(v, e.Source.Inspect(v), t.Len, t); err != nil {
		return err
	}
	for c := range t.Len {
		column := e.Source.Index(v, c)
		err := e.checkList(column, e.Source.Inspect(column), t.Rows, nil)
		if err == nil {
			err = e.encodeRun(dst[t.ComponentOffset(c, 0):], Of(t.Scalar), t.ComponentOffset(0, 1), column, t.Rows)
		}
		if err != nil {
			return atIndex(c, err)
		}
	}
	return nil
}

func (e *Encoder) encodeByPosition(dst []byte, t *Type, v any) error {
	if err := e.checkList(v, e.Source.Inspect(v), len(t.Fields), t); err != nil {
		return err
	}
	for i, f := range t.Fields {
		if err := e.encode(dst[f.Offset:], f.Type, e.Source.Index(v, i)); err != nil {
			return atIndex(i, err)
		}
	}
	return nil
}

func (e *Encoder) encodeStruct(dst []byte, t *Type, v any) error {
	if value := e.Source.Inspect(v); value.Kind != ValueTable || value.Len > 0 {
		return fmt.Errorf("expected a table with the fields of %s (%s), got %s", t, strings.Join(t.fieldNames(), ", "), value)
	}
	given := make([]bool, len(t.Fields))
	err := e.Source.Each(v, func(key Key, member any) error {
		i := t.fieldIndex(key)
		if i < 0 && key.IsIndex {
			return fmt.Errorf("the fields of %s go by name, but the table has the key [%d]", t, key.Index)
		} else if i < 0 {
			return spell.Unknown("field", key.Name, t.fieldNames())
		}
		f := t.Fields[i]
		given[i] = true
		if err := e.encode(dst[f.Offset:], f.Type, member); err != nil {
			return at(f.Name, err)
		}
		return nil
	})
	if i := slices.Index(given, false); err == nil && i >= 0 {
		return fmt.Errorf("missing field '%s' (%s) of %s", t.Fields[i].Name, t.Fields[i].Type, t)
	}
	return err
}

// fieldIndex returns the field that a key names, or -1. The key's own spelling wins over another case.
func (t *Type) fieldIndex(key Key) int {
	if i := slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == key.Name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.Fields, func(f Field) bool { return key.Matches(f.Name) })
}

// checkList requires a list of this length with no other keys. The type, where given, is what the list stands for.
func (e *Encoder) checkList(v any, value Value, length int, t *Type) error {
	if value.Kind == ValueTable && value.Keys > value.Len {
		if err := e.strayKey(v, value.Len); err != nil {
			return err
		}
	}
	switch {
	case value.Kind == ValueTable && value.Len == length:
		return nil
	case t == nil:
		return fmt.Errorf("expected a list of %d, got %s", length, value)
	case t.Kind == KindMatrix:
		return fmt.Errorf("expected a list of %d columns (%s), got %s", length, t, value)
	case t.unsized():
		return fmt.Errorf("expected a list (%s), got %s", t, value)
	}
	return fmt.Errorf("expected a list of %d (%s), got %s", length, t, value)
}

// strayKey names a key that lies outside a list's positions.
func (e *Encoder) strayKey(list any, length int) error {
	return e.Source.Each(list, func(key Key, _ any) error {
		switch {
		case !key.IsIndex:
			return fmt.Errorf("expected a list, but the table has the key '%s'", key.Name)
		case key.Index < 1:
			return fmt.Errorf("lists count from 1, but the table has the key [%d]", key.Index)
		case key.Index > length:
			return fmt.Errorf("the list has a hole: [%d] is nil, but [%d] is set", length+1, key.Index)
		}
		return nil
	})
}

// pathError is an error inside a value, at a path such as [3].pos[2].
type pathError struct {
	path string
	err  error
}

func (p *pathError) Error() string { return p.path + ": " + p.err.Error() }
func (p *pathError) Unwrap() error { return p.err }

func atIndex(i int, err error) error { return at(fmt.Sprintf("[%d]", i+1), err) }

// at puts one more step in front of an error's path.
func at(step string, err error) error {
	inner, ok := err.(*pathError)
	if !ok {
		return &pathError{step, err}
	}
	if !strings.HasPrefix(inner.path, "[") {
		step += "."
	}
	return &pathError{step + inner.path, inner.err}
}
