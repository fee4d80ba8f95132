package instrument

import (
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// flatten turns a value into the words of its scalars, as builder.words does for a vector. Its type must be one that
// scalarsOf takes.
func (r *rewriter) flatten(value uint32, t *ir.Instruction) []uint32 {
	if t.Op == ir.OpTypeVector || ir.ScalarOf(t) != 0 {
		return r.WordsAs(value, t)
	}
	var words []uint32
	for i := range r.partCount(t) {
		part := r.Def(t.Arg(0))
		if t.Op == ir.OpTypeStruct {
			part = r.Def(t.Arg(i))
		}
		words = append(words, r.flatten(r.Compute(ir.OpCompositeExtract, part.ID, value, uint32(i)), part)...)
	}
	return words
}

// flatType describes the words that flatten gives, so that the host can show them. It is nil for a type that flatten
// does not take.
func (r *rewriter) flatType(t *ir.Instruction) *layout.Type {
	if r.scalarsOf(storedType{Instruction: t}) == nil {
		return nil
	}
	n := r.partCount(t)
	if t.Op == ir.OpTypeStruct {
		flat := &layout.Type{Kind: layout.KindStruct, Name: r.Name(t.ID)}
		for member := range n {
			field := r.flatType(r.Def(t.Arg(member)))
			flat.Fields = append(flat.Fields, layout.Field{Name: r.MemberName(t.ID, member), Offset: flat.Size, Type: field})
			flat.Size += field.Size
		}
		return flat
	}
	if n == 0 {
		return layout.Of(widened(ir.ScalarOf(t), t))
	}
	switch part := r.flatType(r.Def(t.Arg(0))); t.Op {
	case ir.OpTypeVector:
		return layout.Vector(part.Scalar, n)
	case ir.OpTypeMatrix:
		return &layout.Type{Kind: layout.KindMatrix, Scalar: part.Scalar, Len: n, Rows: part.Len, Stride: part.Size, Size: n * part.Size}
	default:
		return &layout.Type{Kind: layout.KindArray, Elem: part, Len: n, Stride: part.Size, Size: n * part.Size}
	}
}

// widened returns the scalar that builder.words makes of one of type t.
func widened(s layout.Scalar, t *ir.Instruction) layout.Scalar {
	switch {
	case s.Size() >= 4:
		return s
	case t.Op == ir.OpTypeFloat:
		return layout.F32
	case ir.IsSigned(t):
		return layout.I32
	}
	return layout.U32
}
