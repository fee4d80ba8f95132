package instrument

import "github.com/vkscript/vkscript/runtime/spirv/internal/ir"

// Old lavapipe lists the uniforms that alone decide a branch, and for those of a fourth or later buffer it writes past
// the end of that list. HideUniforms makes each load depend on the workgroup as well.

// alwaysTrue is a condition that the driver cannot work out.
func (r *rewriter) alwaysTrue() uint32 {
	return r.Not(r.Equal(r.partOfDispatch(ir.BuiltInWorkgroupID)[2], r.Number(-1)))
}

func (r *rewriter) mustHide(o operand) bool {
	return r.HideUniforms && o.class == ir.ClassUniform && r.Has(r.ResourceType(o.Root).ID, ir.Whole, ir.DecorBlock)
}
