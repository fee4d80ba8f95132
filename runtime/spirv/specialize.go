package spirv

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
)

// A value is a specialized constant: a scalar's bits, or a composite's parts. Nil is one that we cannot work out.
type value struct {
	bits     uint64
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

// A specialization holds the value of every constant, by id.
type specialization struct {
	*Module
	values map[uint32]*value
}

func (m *Module) specialize(given map[uint32]uint64) specialization {
	s := specialization{m, map[uint32]*value{}}
	// All declarations of one id get one value, even if their defaults differ.
	chosen := map[uint32]uint64{}
	for _, constant := range m.Constants() {
		chosen[constant.ID] = constant.Bits
	}
	maps.Copy(chosen, given)
	for _, in := range m.sections[sectionDeclarations] {
		t := m.def(in.typ)
		v := &value{width: widthOf(t)}
		switch in.op {
		case opConstant, opConstantTrue, opConstantFalse, opSpecConstant, opSpecConstantTrue, opSpecConstantFalse:
			v.bits = m.bitsOf(in)
			if id, ok := m.decoration(in.id, whole, decorSpecID); ok {
				if bits, ok := chosen[id]; ok && t.op == opTypeBool {
					v.bits = min(bits, 1)
				} else if ok {
					v.bits = truncate(bits, v.width)
				}
			}
		case opConstantNull, opUndef:
			v.repeated = v
		case opConstantComposite, opSpecConstantComposite:
			for _, id := range in.args {
				v.parts = append(v.parts, s.values[id])
			}
		case opConstantCompositeReplicateEXT, opSpecConstantCompositeReplicateEXT:
			v.repeated = s.values[in.arg(0)]
		case opSpecConstantOp:
			v = s.evaluate(&instruction{op: opcode(in.arg(0)), typ: in.typ, args: in.args[1:]})
		default:
			continue
		}
		s.values[in.id] = v
	}
	return s
}

func (s specialization) evaluate(in *instruction) *value {
	t := s.def(in.typ)
	a, b, c := s.values[in.arg(0)], s.values[in.arg(1)], s.values[in.arg(2)]
	switch {
	case in.op == opCompositeExtract && len(in.args) > 1:
		for _, index := range in.args[1:] {
			a = a.part(index)
		}
		return a
	case t.op != opTypeVector:
		return operate(in.op, widthOf(t), a, b, c)
	}
	v := &value{width: 1}
	for i := range t.arg(1) {
		var part *value
		switch from, firstLen := in.arg(2+int(i)), s.typeOf(in.arg(0)).arg(1); {
		case in.op == opVectorShuffle && from < firstLen:
			part = a.part(from)
		case in.op == opVectorShuffle:
			part = b.part(from - firstLen)
		case in.op == opCompositeInsert && i == in.arg(2):
			part = a
		case in.op == opCompositeInsert:
			part = b.part(i)
		default: // a selection may have one condition for all components
			part = operate(in.op, widthOf(s.def(t.arg(0))), cmp.Or(a.part(i), a), b.part(i), c.part(i))
		}
		v.parts = append(v.parts, part)
	}
	return v
}

// operate applies an operation on integers or booleans, whose result has the given width.
func operate(op opcode, width uint32, a, b, c *value) *value {
	if a == nil {
		return nil
	}
	var bits uint64
	switch op {
	case opSelect:
		if a.bits != 0 {
			return b
		}
		return c
	case opUConvert:
		bits = a.bits
	case opSConvert:
		bits = uint64(signExtend(a.bits, a.width))
	case opSNegate:
		bits = -a.bits
	case opNot, opLogicalNot:
		bits = ^a.bits
	default:
		if b == nil {
			return nil
		}
		var ok bool
		if bits, ok = binaryOperation(op, a, b); !ok {
			return nil
		}
	}
	return &value{bits: truncate(bits, width), width: width}
}

func binaryOperation(op opcode, a, b *value) (bits uint64, ok bool) {
	x, y, sx, sy := a.bits, b.bits, signExtend(a.bits, a.width), signExtend(b.bits, b.width)
	if y == 0 && op >= opUDiv && op <= opSMod {
		return 0, false
	}
	var holds bool
	switch op {
	case opIAdd:
		return x + y, true
	case opISub:
		return x - y, true
	case opIMul:
		return x * y, true
	case opUDiv:
		return x / y, true
	case opSDiv:
		return uint64(sx / sy), true
	case opUMod:
		return x % y, true
	case opSRem:
		return uint64(sx % sy), true
	case opSMod:
		return uint64((sx%sy + sy) % sy), true
	case opShiftLeftLogical:
		return x << y, true
	case opShiftRightLogical:
		return x >> y, true
	case opShiftRightArithmetic:
		return uint64(sx >> y), true
	case opBitwiseOr, opLogicalOr:
		return x | y, true
	case opBitwiseAnd, opLogicalAnd:
		return x & y, true
	case opBitwiseXor:
		return x ^ y, true
	case opIEqual, opLogicalEqual:
		holds = x == y
	case opINotEqual, opLogicalNotEqual:
		holds = x != y
	case opULessThan:
		holds = x < y
	case opSLessThan:
		holds = sx < sy
	case opULessThanEqual:
		holds = x <= y
	case opSLessThanEqual:
		holds = sx <= sy
	case opUGreaterThan:
		holds = x > y
	case opSGreaterThan:
		holds = sx > sy
	case opUGreaterThanEqual:
		holds = x >= y
	case opSGreaterThanEqual:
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
func (s specialization) count(id uint32, what string) (int, error) {
	v := s.values[id]
	if v == nil {
		return 0, fmt.Errorf("%s cannot be worked out from the constants: it may divide by zero", what)
	}
	n := int64(v.bits)
	if isSigned(s.typeOf(id)) {
		n = signExtend(v.bits, v.width)
	}
	if name := s.name(id); name != "" {
		what += " (" + name + ")"
	}
	if n < 1 || n > math.MaxInt32 {
		return 0, fmt.Errorf("%s is %d, and must be from 1 to %d", what, n, math.MaxInt32)
	}
	return int(n), nil
}

func (s specialization) localSizeOf(e entryPoint) (size [3]uint32, err error) {
	for i, axis := range s.localSize(e) {
		size[i] = axis.number
		if axis.constant != 0 {
			n, err := s.count(axis.constant, "the local size in "+"xyz"[i:i+1])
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
