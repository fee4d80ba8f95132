package layout

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"
)

// Sink makes the values of a host language. It may keep the slices that it is given.
type Sink[V any] interface {
	Number(float64) V
	Text(string) V
	Bool(bool) V
	List(values []V) V
	Record(names []string, values []V) V
}

// Decode returns the value at the start of src; a trailing array takes the rest of src.
// A 64-bit integer that a float64 cannot hold becomes decimal text.
func Decode[V any](src []byte, t *Type, sink Sink[V]) V {
	switch t.Kind {
	case KindVector, KindArray:
		count, stride, elem := t.items(len(src))
		return decodeRun(src, elem, stride, count, sink)
	case KindMatrix:
		columns := make([]V, t.Len)
		for c := range columns {
			columns[c] = decodeRun(src[t.componentOffset(c, 0):], Of(t.Scalar), t.componentOffset(0, 1), t.Rows, sink)
		}
		return sink.List(columns)
	case KindStruct:
		members := make([]V, len(t.Fields))
		for i, f := range t.Fields {
			members[i] = Decode(src[f.Offset:], f.Type, sink)
		}
		if t.positional() {
			return sink.List(members)
		}
		return sink.Record(t.fieldNames(), members)
	}
	switch {
	case t.Scalar == Bool:
		return sink.Bool(Float(src, Bool) != 0)
	case !Exact(src, t.Scalar):
		return sink.Text(Format(src, t))
	}
	return sink.Number(Float(src, t.Scalar))
}

// DecodeList returns a list of all the elements in src.
func DecodeList[V any](src []byte, t *Type, sink Sink[V]) V {
	return decodeRun(src, t, t.Size, len(src)/max(t.Size, 1), sink)
}

func decodeRun[V any](src []byte, elem *Type, stride, count int, sink Sink[V]) V {
	values, plain := make([]V, count), elem.isNumber() && elem.Scalar != Bool
	for i := range values {
		if item := src[i*stride:]; plain && Exact(item, elem.Scalar) {
			values[i] = sink.Number(Float(item, elem.Scalar))
		} else {
			values[i] = Decode(item, elem, sink)
		}
	}
	return sink.List(values)
}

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
			parts = append(parts, formatRun(src[t.componentOffset(c, 0):], Of(t.Scalar), t.componentOffset(0, 1), t.Rows))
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
