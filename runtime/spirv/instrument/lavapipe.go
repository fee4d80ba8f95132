package instrument

import "github.com/vkscript/vkscript/runtime/spirv/internal/ir"

// Old lavapipe looks for uniforms and push constants that alone decide a branch, and compiles the shader again with their
// values in it. Mesa 22 does that for every dispatch and never frees the result, and it corrupts memory over a fourth
// uniform buffer. HideUniforms makes each load depend on the workgroup as well, so that the driver finds none.

// alwaysTrue is a condition that the driver cannot work out.
func (r *rewriter) alwaysTrue() uint32 {
	return r.Not(r.Equal(r.partOfDispatch(ir.BuiltInWorkgroupID)[2], r.Number(-1)))
}

func (r *rewriter) mustHide(o operand) bool {
	return r.HideUniforms &&
		(o.class == ir.ClassPushConstant || o.class == ir.ClassUniform && r.Has(r.ResourceType(o.Root).ID, ir.Whole, ir.DecorBlock))
}

// Mesa 22 runs a group's subgroups in turn, and takes every kind of memory barrier for the end of a turn. It ends the
// group with its last subgroup, so any other that passes more of them is cut short. They do nothing else there.

// dropFence writes an instruction that orders memory without doing so, and reports whether it was one.
func (r *rewriter) dropFence(in *ir.Instruction) bool {
	switch scope, _ := r.Literal(in.Arg(0)); {
	case in.Op == ir.OpMemoryBarrier, in.Op == ir.OpControlBarrier && scope == ir.ScopeSubgroup:
		r.Number(0) // a new id marks the module as changed
		return true
	case in.Op.IsAtomic() && len(in.Args) > 2:
		if semantics, _ := r.Literal(in.Arg(2)); semantics&ordering == 0 {
			return false
		}
		relaxed := in.With(2, r.Number(0))
		if in.Op == ir.OpAtomicCompareExchange {
			relaxed = relaxed.With(3, r.Number(0))
		}
		r.guard(relaxed)
		return true
	}
	return false
}

// Later versions still end a turn at a subgroup's barrier, although its threads are in step there anyway.

// relaxSubgroupBarrier writes only the part of such a barrier that orders memory, and reports whether it was one.
func (r *rewriter) relaxSubgroupBarrier(in *ir.Instruction) bool {
	if scope, _ := r.Literal(in.Arg(0)); in.Op != ir.OpControlBarrier || scope != ir.ScopeSubgroup {
		return false
	}
	r.Number(0) // a new id marks the module as changed
	if semantics, _ := r.Literal(in.Arg(2)); semantics&ordering != 0 && semantics&^ordering != 0 {
		r.Do(ir.OpMemoryBarrier, in.Arg(1), in.Arg(2))
	}
	return true
}

const ordering = ir.SemanticsAcquire | ir.SemanticsRelease | ir.SemanticsAcquireRelease | ir.SemanticsSequential
