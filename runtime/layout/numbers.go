package layout

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// Number is one scalar inside a type.
type Number struct {
	Path   string // as in GLSL: pos.x, weights[0]
	Offset int
	Scalar Scalar // never Bool or Address, which count as U32 and U64
}

// Numbers lists the scalars of t in the order in which Format shows them. An array sized at run time has none.
func (t *Type) Numbers() []Number { return t.appendNumbers(nil, "", 0) }

func (t *Type) appendNumbers(list []Number, path string, offset int) []Number {
	switch t.Kind {
	case KindVector, KindArray:
		count, stride, elem := t.items(0)
		for i := range count {
			step := fmt.Sprintf("[%d]", i)
			if t.Kind == KindVector && count <= 4 {
				step = "." + "xyzw"[i:i+1]
			}
			list = elem.appendNumbers(list, path+step, offset+i*stride)
		}
	case KindMatrix:
		for i := range t.Len * t.Rows {
			column, row := i/t.Rows, i%t.Rows
			list = Of(t.Scalar).appendNumbers(list, fmt.Sprintf("%s[%d][%d]", path, column, row), offset+t.ComponentOffset(column, row))
		}
	case KindStruct:
		for _, f := range t.Fields {
			list = f.Type.appendNumbers(list, path+"."+f.Name, offset+f.Offset)
		}
	default:
		list = append(list, Number{strings.TrimPrefix(path, "."), offset, t.Scalar.stored()})
	}
	return list
}

// Convert stores the scalar at the start of src as another kind of scalar, by the rule of ScalarBits.
func Convert(dst []byte, to Scalar, src []byte, from Scalar) error {
	if to == from {
		copy(dst, src[:from.Size()])
		return nil
	}
	var value Value
	switch from.stored() {
	case I64:
		value = Value{Kind: ValueInt, Bits: binary.LittleEndian.Uint64(src)}
	case U64:
		value = Value{Kind: ValueUint, Bits: binary.LittleEndian.Uint64(src)}
	default:
		value = Value{Kind: ValueNumber, Number: Float(src, from)}
	}
	return Put(dst, to, value)
}

// Put stores v at the start of dst, by the rule of ScalarBits.
func Put(dst []byte, s Scalar, v Value) error {
	b, err := ScalarBits(s, v)
	if err == nil {
		PutBits(dst, s, b)
	}
	return err
}
