package ir

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
)

// A value is a specialized constant: a scalar's bits, or a composite's parts. Nil is one that we cannot work out.
type value struct {
	Bits     uint64
	width    uint32
	parts    []*value
	repeated *value // every part, in place of parts
}

func (v *value) part(i uint32) *value {
	switch {
	case v == nil:
		return nil
	case uint64(i) < uint64(len(v.parts)):
		return v.parts[i]
	}
	return v.repeated
}

// A Specialization holds the value of every constant, by id.
type Specialization struct {
	*Module
	Values map[uint32]*value
}

// Specialize works out every constant, given the bits of some specialization constants by their SpecId.
func (m *Module) Specialize(given map[uint32]uint64) Specialization {
	s := Specialization{m, map[uint32]*value{}}
	// All declarations of one id get one value, even if their defaults differ.
	chosen := map[uint32]uint64{}
	for _, constant := range m.Constants() {
		chosen[constant.ID] = constant.Bits
	}
	maps.Copy(chosen, given)
	for _, in := range m.Sections[SectionDeclarations] {
		t := m.Def(in.Type)
		v := &value{width: WidthOf(t)}
		switch in.Op {
		case OpConstant, OpConstantTrue, OpConstantFalse, OpSpecConstant, OpSpecConstantTrue, OpSpecConstantFalse:
			v.Bits = m.bitsOf(in)
			if id, ok := m.Decoration(in.ID, Whole, DecorSpecID); ok {
				if bits, ok := chosen[id]; ok && t.Op == OpTypeBool {
					v.Bits = min(bits, 1)
				} else if ok {
					v.Bits = Truncate(bits, v.width)
				}
			}
		case OpConstantNull, OpUndef:
			v.repeated = v
		case OpConstantComposite, OpSpecConstantComposite:
			for _, id := range in.Args {
				v.parts = append(v.parts, s.Values[id])
			}
		case OpConstantCompositeReplicateEXT, OpSpecConstantCompositeReplicateEXT:
			v.repeated = s.Values[in.Arg(0)]
		case OpSpecConstantOp:
			v = s.evaluate(&Instruction{Op: Opcode(in.Arg(0)), Type: in.Type, Args: in.Args[1:]})
		default:
			continue
		}
		s.Values[in.ID] = v
	}
	return s
}

func (s Specialization) evaluate(in *Instruction) *value {
	t := s.Def(in.Type)
	a, b, c := s.Values[in.Arg(0)], s.Values[in.Arg(1)], s.Values[in.Arg(2)]
	switch {
	case in.Op == OpCompositeExtract && len(in.Args) > 1:
		for _, index := range in.Args[1:] {
			a = a.part(index)
		}
		return a
	case t.Op != OpTypeVector:
		return operate(in.Op, WidthOf(t), a, b, c)
	}
	v := &value{width: 1}
	for i := range t.Arg(1) {
		var part *value
		switch from, firstLen := in.Arg(2+int(i)), s.TypeOf(in.Arg(0)).Arg(1); {
		case in.Op == OpVectorShuffle && from < firstLen:
			part = a.part(from)
		case in.Op == OpVectorShuffle:
			part = b.part(from - firstLen)
		case in.Op == OpCompositeInsert && i == in.Arg(2):
			part = a
		case in.Op == OpCompositeInsert:
			part = b.part(i)
		default: // a selection may have one condition for all components
			part = operate(in.Op, WidthOf(s.Def(t.Arg(0))), cmp.Or(a.part(i), a), b.part(i), c.part(i))
		}
		v.parts = append(v.parts, part)
	}
	return v
}

// operate applies an operation on integers or booleans, whose result has the given width.
func operate(op Opcode, width uint32, a, b, c *value) *value {
	if a == nil {
		return nil
	}
	var bits uint64
	switch op {
	case OpSelect:
		if a.Bits != 0 {
			return b
		}
		return c
	case OpUConvert:
		bits = a.Bits
	case OpSConvert:
		bits = uint64(SignExtend(a.Bits, a.width))
	case OpSNegate:
		bits = -a.Bits
	case OpNot, OpLogicalNot:
		bits = ^a.Bits
	default:
		if b == nil {
			return nil
		}
		var ok bool
		bits, ok = binaryOperation(op, a, b)
		if !ok {
			return nil
		}
	}
	return &value{Bits: Truncate(bits, width), width: width}
}

func binaryOperation(op Opcode, a, b *value) (bits uint64, ok bool) {
	x, y, sx, sy := a.Bits, b.Bits, SignExtend(a.Bits, a.width), SignExtend(b.Bits, b.width)
	if y == 0 && op >= OpUDiv && op <= OpSMod {
		return 0, false
	}
	var holds bool
	switch op {
	case OpIAdd:
		return x + y, true
	case OpISub:
		return x - y, true
	case OpIMul:
		return x * y, true
	case OpUDiv:
		return x / y, true
	case OpSDiv:
		return uint64(sx / sy), true
	case OpUMod:
		return x % y, true
	case OpSRem:
		return uint64(sx % sy), true
	case OpSMod:
		return uint64((sx%sy + sy) % sy), true
	case OpShiftLeftLogical:
		return x << y, true
	case OpShiftRightLogical:
		return x >> y, true
	case OpShiftRightArithmetic:
		return uint64(sx >> y), true
	case OpBitwiseOr, OpLogicalOr:
		return x | y, true
	case OpBitwiseAnd, OpLogicalAnd:
		return x & y, true
	case OpBitwiseXor:
		return x ^ y, true
	case OpIEqual, OpLogicalEqual:
		holds = x == y
	case OpINotEqual, OpLogicalNotEqual:
		holds = x != y
	case OpULessThan:
		holds = x < y
	case OpSLessThan:
		holds = sx < sy
	case OpULessThanEqual:
		holds = x <= y
	case OpSLessThanEqual:
		holds = sx <= sy
	case OpUGreaterThan:
		holds = x > y
	case OpSGreaterThan:
		holds = sx > sy
	case OpUGreaterThanEqual:
		holds = x >= y
	case OpSGreaterThanEqual:
		holds = sx >= sy
	default:
		return 0, false
	}
	if holds {
		return 1, true
	}
	return 0, true
}

// count returns a constant that must be at least 1; what names it in errors.
func (s Specialization) count(id uint32, what string) (int, error) {
	v := s.Values[id]
	if v == nil {
		return 0, fmt.Errorf("%s cannot be worked out from the constants: it may divide by zero", what)
	}
	n := int64(v.Bits)
	if IsSigned(s.TypeOf(id)) {
		n = SignExtend(v.Bits, v.width)
	}
	if name := s.Name(id); name != "" {
		what += " (" + name + ")"
	}
	if n < 1 || n > math.MaxInt32 {
		return 0, fmt.Errorf("%s is %d, and must be from 1 to %d", what, n, math.MaxInt32)
	}
	return int(n), nil
}

// LocalSizeOf returns the size of an entry point's groups.
func (s Specialization) LocalSizeOf(e EntryPoint) (size [3]uint32, err error) {
	for i, axis := range s.LocalSize(e) {
		size[i] = axis.Number
		if axis.Constant != 0 {
			n, err := s.count(axis.Constant, "the local size in "+"xyz"[i:i+1])
			if err != nil {
				return size, err
			}
			size[i] = uint32(n)
		}
		if size[i] == 0 {
			return size, errors.New("the shader has no local size")
		}
	}
	return size, nil
}

// Length returns an array type's length, or 0 for one that is sized at run time.
func (s Specialization) Length(array *Instruction) (int, error) {
	if array.Op == OpTypeRuntimeArray {
		return 0, nil
	}
	return s.count(array.Arg(1), "an array's length")
}
