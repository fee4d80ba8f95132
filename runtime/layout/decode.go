package layout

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
			columns[c] = decodeRun(src[t.ComponentOffset(c, 0):], Of(t.Scalar), t.ComponentOffset(0, 1), t.Rows, sink)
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
