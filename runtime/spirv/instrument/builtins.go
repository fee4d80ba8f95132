package instrument

import "github.com/vkscript/vkscript/runtime/spirv/internal/ir"

// builtInVariable returns the entry point's variable for a built-in of n integers, and the type that it holds. It adds
// one if the entry point has none.
func (r *rewriter) builtInVariable(which uint32, n int) (variable, typ uint32) {
	_, afterName := r.entry.Decl.Text(2)
	for position, id := range r.entry.Decl.IDs() {
		if builtIn, _ := r.Decoration(id, ir.Whole, ir.DecorBuiltIn); position >= afterName && builtIn == which {
			return id, r.Pointee(id).ID
		}
	}
	if r.addedBuiltIns[which] == 0 {
		r.addedBuiltIns[which] = r.Variable(ir.ClassInput, r.UvecType(n))
		r.Decorate(r.addedBuiltIns[which], ir.DecorBuiltIn, which)
		if which >= ir.BuiltInSubgroupSize {
			r.Require(ir.CapSubgroups)
		}
	}
	return r.addedBuiltIns[which], r.UvecType(n)
}

func (r *rewriter) builtInWord(which uint32) uint32 {
	variable, typ := r.builtInVariable(which, 1)
	return r.Cast(r.Compute(ir.OpLoad, typ, variable), typ, r.UintType())
}

// partOfDispatch loads a built-in of three integers as the device gives it, which knows only one part of a split dispatch.
func (r *rewriter) partOfDispatch(which uint32) []uint32 {
	variable, typ := r.builtInVariable(which, 3)
	return r.Components(r.Cast(r.Compute(ir.OpLoad, typ, variable), typ, r.UvecType(3)), r.UintType(), 3)
}

// builtInVector loads a built-in of three integers as the shader should see it.
func (r *rewriter) builtInVector(which uint32) []uint32 {
	if r.Split {
		return r.wholeDispatch(which, r.partOfDispatch(which))
	}
	return r.partOfDispatch(which)
}

func (r *rewriter) invocation() []uint32 { return r.builtInVector(ir.BuiltInGlobalInvocationID) }

// linearGroup numbers the workgroup, with x changing fastest. load is builtInVector or partOfDispatch.
func (r *rewriter) linearGroup(load func(which uint32) []uint32) uint32 {
	id, counts := load(ir.BuiltInWorkgroupID), load(ir.BuiltInNumWorkgroups)
	return r.Plus(id[0], r.Times(counts[0], r.Plus(id[1], r.Times(counts[1], id[2]))))
}
