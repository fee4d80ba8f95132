package array

import (
	"math"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/layout"
)

// number is one of the caller's numbers. A whole one keeps all its digits in bits.
type number struct {
	value float64
	bits  uint64
	// operand is its place from 1 among the operands that vary between the calls of a recipe, or 0.
	operand int
}

func floatNumber(x float64) number {
	if x < 0 {
		return number{value: x, bits: uint64(int64(x))}
	}
	return number{value: x, bits: uint64(x)}
}

func wholeNumber(n int) number { return number{value: float64(n), bits: uint64(n)} }

// numberOf converts a number or a boolean of any language.
func numberOf(v layout.Value) (number, expr.Class, bool) {
	switch v.Kind {
	case layout.ValueNumber:
		return floatNumber(v.Number), expr.ClassOf(v.Number), true
	case layout.ValueBool:
		return wholeNumber(int(v.Bits)), expr.Class{Bool: true}, true
	case layout.ValueInt:
		n := wholeNumber(int(v.Bits))
		return n, expr.ClassOf(max(min(n.value, math.Nextafter(0x1p63, 0)), math.Nextafter(-0x1p63, 0))), true
	case layout.ValueUint:
		n := number{value: float64(v.Bits), bits: v.Bits}
		return n, expr.ClassOf(min(n.value, math.Nextafter(0x1p64, 0))), true
	default:
		return number{}, expr.Class{}, false
	}
}

// put stores the number as a kernel's parameter.
func (n number) put(values []byte, slot numberSlot) {
	t, bits := expr.ValueType(slot.format), n.bits
	if t.IsFloat() {
		x := expr.Round(slot.format, n.value)
		if slot.rest && math.IsInf(x, 0) {
			x = 0
		} else if slot.rest {
			x = n.value - x
		}
		bits = math.Float64bits(x)
		if t == layout.F32 {
			bits = uint64(math.Float32bits(float32(x)))
		}
	}
	layout.PutBits(values, t, bits)
}
