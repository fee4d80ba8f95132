package arrayfile

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/vkscript/vkscript/runtime/layout"
)

// Memory is a row-major array that a program holds and no file does, such as one of NumPy's.
type Memory struct {
	Type  *layout.Type // a scalar, or a struct
	Shape []int
	Data  io.ReaderAt
}

// Open returns the array as a file of one array, whose numbers convert to t as a file's do. A nil t keeps the type,
// and layout.Raw gives the bytes. A struct converts to a struct by the names of its fields.
func (m *Memory) Open(t *layout.Type) (*File, error) {
	count, err := countOf(m.Shape, m.Type.Size)
	a := &Array{Type: m.Type, Shape: m.Shape, data: m.Data}
	switch {
	case err != nil || t == nil:
	case t == layout.Raw:
		a.Type, a.Shape = t, []int{count * m.Type.Size}
	case m.Type.Kind == layout.KindStruct:
		err = a.convertFields(t)
	default:
		err = a.convert(t)
	}
	a.file = &File{Kind: KindArray, Arrays: []*Array{a}, path: "the array"}
	return a.file, a.file.Fail(err)
}

// convertFields makes an array of structs deliver structs of type t.
func (a *Array) convertFields(t *layout.Type) error {
	to, err := elementOf(t)
	if err != nil {
		return err
	}
	from, err := elementOf(a.Type)
	if err != nil {
		return err
	}
	from.numbers, err = matchNumbers(a.Type, t, 0)
	if err != nil {
		return err
	}
	if !from.equal(to) {
		a.data = recoded(a.data, from, to)
	}
	a.Type = t
	return nil
}

// matchNumbers lists the numbers of a value at an offset, in the order of those that they become in another type.
func matchNumbers(from, to *layout.Type, offset int) (numbers []layout.Number, err error) {
	if from.Kind != layout.KindStruct && len(from.Numbers()) == len(to.Numbers()) {
		for _, number := range from.Numbers() {
			numbers = append(numbers, layout.Number{Offset: offset + number.Offset, Scalar: number.Scalar})
		}
		return numbers, nil
	}
	if from.Kind != layout.KindStruct || to.Kind != layout.KindStruct {
		return nil, fmt.Errorf("%s does not convert to %s", from.Detail(), to.Detail())
	}
	for _, field := range to.Fields {
		source, err := from.Field(field.Name)
		if err != nil {
			return nil, err
		}
		inside, err := matchNumbers(source.Type, field.Type, offset+source.Offset)
		if err != nil {
			return nil, fmt.Errorf("field '%s': %w", field.Name, err)
		}
		numbers = append(numbers, inside...)
	}
	return numbers, nil
}

// ForNumPy returns the item as NumPy can hold it. A vector, matrix or array becomes last dimensions, as in a .npy file.
// A struct keeps its size and its fields' offsets, with no padding inside a field. bf16 widens to f32, except in a struct.
func (item Item) ForNumPy() (Item, error) {
	if !holdsStruct(item.Type) {
		return item.asScalars(npyStored)
	}
	from, err := elementOf(item.Type)
	if err != nil {
		return item, err
	}
	dense := item
	dense.Type = unpadded(item.Type)
	if to := (element{dense.Type.Size, dense.Type.Numbers()}); !to.equal(from) {
		dense.Data = item.recoded(from, to)
	}
	return dense, nil
}

func holdsStruct(t *layout.Type) bool {
	return t.Kind == layout.KindStruct || t.Kind == layout.KindArray && holdsStruct(t.Elem)
}

// unpadded returns a type with the same numbers in the same order, made of scalars, structs, and arrays with no gaps.
func unpadded(t *layout.Type) *layout.Type {
	switch t.Kind {
	case layout.KindStruct:
		dense := *t
		dense.Fields = slices.Clone(t.Fields)
		for i, field := range t.Fields {
			dense.Fields[i].Type = unpadded(field.Type)
		}
		return &dense
	case layout.KindArray:
		return ArrayOf(unpadded(t.Elem), t.Len)
	case layout.KindMatrix:
		return ArrayOf(ArrayOf(layout.Of(t.Scalar), t.Rows), t.Len)
	case layout.KindVector:
		return ArrayOf(layout.Of(t.Scalar), t.Len)
	}
	return layout.Of(t.Numbers()[0].Scalar)
}

// ArrayOf returns the type of so many elements with no gaps between them.
func ArrayOf(element *layout.Type, length int) *layout.Type {
	return &layout.Type{Kind: layout.KindArray, Elem: element, Len: length, Stride: element.Size, Size: length * element.Size}
}

// recoded returns the item's data with each element laid out anew.
func (item Item) recoded(from, to element) Source {
	return sourceFunc(func(ctx context.Context, w io.Writer) error {
		var out []byte
		return item.eachRun(ctx, func(run []byte, first int64) error {
			size := len(run) / from.size * to.size
			out = slices.Grow(out[:0], size)[:size]
			err := recode(out, to, run, from, first)
			if err == nil {
				_, err = w.Write(out)
			}
			return err
		})
	})
}
