package spirv

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// SpellOutDots writes the plain dot products of integer vectors as multiplications and additions. Slang gives them
// instructions of an optional feature, for which a device could refuse the shader. Packed products keep that need.
func (e *Editor) SpellOutDots() *Editor {
	b := &e.b
	for _, in := range e.parts[functionsPart] {
		if in.Op != ir.OpSDot && in.Op != ir.OpUDot {
			b.Put(in)
			continue
		}
		vector := b.TypeOf(in.Arg(0))
		if vector.Op != ir.OpTypeVector || vector.Arg(0) != in.Type { // it is packed, or sums in a wider type
			b.Put(in)
			continue
		}
		products, sum := b.Compute(ir.OpIMul, vector.ID, in.Arg(0), in.Arg(1)), b.Null(in.Type)
		for i := range vector.Arg(1) {
			sum = b.Compute(ir.OpIAdd, in.Type, sum, b.Compute(ir.OpCompositeExtract, in.Type, products, i))
		}
		b.Put(&ir.Instruction{Op: ir.OpCopyObject, Type: in.Type, ID: in.ID, Args: []uint32{sum}})
	}
	e.parts[functionsPart], b.Code = b.Code, nil
	if slices.ContainsFunc(e.parts[functionsPart], func(in *ir.Instruction) bool { return in.Op >= ir.OpSDot && in.Op <= ir.OpSUDotAccSat }) {
		return e
	}
	return e.replace(ir.SectionCapabilities, func(in *ir.Instruction) *ir.Instruction {
		if in.Op == ir.OpCapability && in.Arg(0) >= ir.CapDotProductInputAll && in.Arg(0) <= ir.CapDotProduct {
			return nil
		}
		return in
	}).replace(ir.SectionHeading, func(in *ir.Instruction) *ir.Instruction {
		if name, _ := in.Text(0); in.Op == ir.OpExtension && name == "SPV_KHR_integer_dot_product" {
			return nil
		}
		return in
	})
}
