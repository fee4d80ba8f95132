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
}

func floatNumber(x float64) number {
	if x < 0 {
		return number{x, uint64(int64(x))}
	}
	return number{x, uint64(x)}
}

func wholeNumber(n int) number { return number{float64(n), uint64(n)} }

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
		n := number{float64(v.Bits), v.Bits}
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
