package spirv

import "github.com/vkscript/vkscript/runtime/layout"

// flatten turns a value into the words of its scalars, as builder.words does for a vector. Its type must be one that
// scalarsOf takes.
func (r *rewriter) flatten(value uint32, t *instruction) []uint32 {
	if t.op == opTypeVector || scalarOf(t) != 0 {
		return r.wordsAs(value, t)
	}
	var words []uint32
	for i := range r.partCount(t) {
		part := r.def(t.arg(0))
		if t.op == opTypeStruct {
			part = r.def(t.arg(i))
		}
		words = append(words, r.flatten(r.compute(opCompositeExtract, part.id, value, uint32(i)), part)...)
	}
	return words
}

// flatType describes the words that flatten gives, so that the host can show them. It is nil for a type that flatten
// does not take.
func (r *rewriter) flatType(t *instruction) *layout.Type {
	if r.scalarsOf(storedType{instruction: t}) == nil {
		return nil
	}
	n := r.partCount(t)
	if t.op == opTypeStruct {
		flat := &layout.Type{Kind: layout.KindStruct, Name: r.name(t.id)}
		for member := range n {
			field := r.flatType(r.def(t.arg(member)))
			flat.Fields = append(flat.Fields, layout.Field{Name: r.memberName(t.id, member), Offset: flat.Size, Type: field})
			flat.Size += field.Size
		}
		return flat
	}
	if n == 0 {
		return layout.Of(widened(scalarOf(t), t))
	}
	switch part := r.flatType(r.def(t.arg(0))); t.op {
	case opTypeVector:
		return layout.Vector(part.Scalar, n)
	case opTypeMatrix:
		return &layout.Type{Kind: layout.KindMatrix, Scalar: part.Scalar, Len: n, Rows: part.Len, Stride: part.Size, Size: n * part.Size}
	default:
		return &layout.Type{Kind: layout.KindArray, Elem: part, Len: n, Stride: part.Size, Size: n * part.Size}
	}
}

// widened returns the scalar that builder.words makes of one of type t.
func widened(s layout.Scalar, t *instruction) layout.Scalar {
	switch {
	case s.Size() >= 4:
		return s
	case t.op == opTypeFloat:
		return layout.F32
	case isSigned(t):
		return layout.I32
	}
	return layout.U32
}
