package layout

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"
)

// shownAtEachEnd is how much of a long array inside an element Format shows.
const shownAtEachEnd = 5

// Format returns the value at the start of src as print shows it, such as {pos = {1, 2, 3}}.
func Format(src []byte, t *Type) string {
	var parts []string
	switch t.Kind {
	case KindVector, KindArray:
		count, stride, elem := t.items(len(src))
		return formatRun(src, elem, stride, count)
	case KindMatrix:
		for c := range t.Len {
			parts = append(parts, formatRun(src[t.ComponentOffset(c, 0):], Of(t.Scalar), t.ComponentOffset(0, 1), t.Rows))
		}
	case KindStruct:
		for _, f := range t.Fields {
			parts = append(parts, strings.TrimPrefix(f.Name+" = ", " = ")+Format(src[f.Offset:], f.Type))
		}
	default:
		return string(AppendScalar(nil, src, t.Scalar))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func formatRun(src []byte, elem *Type, stride, count int) string {
	var parts []string
	for i := 0; i < count; i++ {
		if i == shownAtEachEnd && count > 2*shownAtEachEnd {
			parts, i = append(parts, "..."), count-shownAtEachEnd
		}
		parts = append(parts, Format(src[i*stride:], elem))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// AppendScalar appends the scalar at the start of src as Format shows it.
func AppendScalar(text, src []byte, s Scalar) []byte {
	switch {
	case s == Bool:
		return strconv.AppendBool(text, Float(src, s) != 0)
	case s == I64:
		return strconv.AppendInt(text, int64(binary.LittleEndian.Uint64(src)), 10)
	case s.stored() == U64:
		return strconv.AppendUint(text, binary.LittleEndian.Uint64(src), 10)
	case s.IsFloat():
		return appendFloat(text, Float(src, s), s)
	}
	return strconv.AppendInt(text, int64(Float(src, s)), 10)
}

// FormatFloat returns the fewest digits that read back as x in the float type s, or nan, inf or -inf.
func FormatFloat(x float64, s Scalar) string { return string(appendFloat(nil, x, s)) }

func appendFloat(text []byte, x float64, s Scalar) []byte {
	switch {
	case math.IsNaN(x):
		return append(text, "nan"...)
	case math.IsInf(x, 1):
		return append(text, "inf"...)
	case math.IsInf(x, -1):
		return append(text, "-inf"...)
	}
	bitSize := 64
	if s == F32 {
		bitSize = 32
	} else if s != F64 && (x != math.Trunc(x) || math.Abs(x) > 1<<16) { // 8192 reads better than 8190
		x = shortestHalf(x, s)
	}
	if size := math.Abs(x); x == 0 || float32(size) >= 1e-4 && size < 1e16 {
		return strconv.AppendFloat(text, x, 'f', -1, bitSize)
	}
	return strconv.AppendFloat(text, x, 'e', -1, bitSize)
}

// shortestHalf returns the number of fewest digits that rounds to x in a 16-bit float type.
func shortestHalf(x float64, s Scalar) float64 {
	want, _ := numberBits(s, x)
	for decimals := 0; ; decimals++ {
		short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', decimals, 64), 64)
		if got, _ := numberBits(s, short); got == want {
			return short
		}
	}
}
