package spirv

// builtInVariable returns the entry point's variable for a built-in of n integers, and the type that it holds. It adds
// one if the entry point has none.
func (r *rewriter) builtInVariable(which uint32, n int) (variable, typ uint32) {
	_, afterName := r.entry.decl.text(2)
	for position, id := range r.entry.decl.ids() {
		if builtIn, _ := r.decoration(id, whole, decorBuiltIn); position >= afterName && builtIn == which {
			return id, r.pointee(id).id
		}
	}
	if r.addedBuiltIns[which] == 0 {
		r.addedBuiltIns[which] = r.variable(classInput, r.uvecType(n))
		r.decorate(r.addedBuiltIns[which], decorBuiltIn, which)
		if which >= builtInSubgroupSize {
			r.require(capSubgroups)
		}
	}
	return r.addedBuiltIns[which], r.uvecType(n)
}

func (r *rewriter) builtInWord(which uint32) uint32 {
	variable, typ := r.builtInVariable(which, 1)
	return r.cast(r.compute(opLoad, typ, variable), typ, r.uintType())
}

// partOfDispatch loads a built-in of three integers as the device gives it, which knows only one part of a split dispatch.
func (r *rewriter) partOfDispatch(which uint32) []uint32 {
	variable, typ := r.builtInVariable(which, 3)
	return r.components(r.cast(r.compute(opLoad, typ, variable), typ, r.uvecType(3)), r.uintType(), 3)
}

// builtInVector loads a built-in of three integers as the shader should see it.
func (r *rewriter) builtInVector(which uint32) []uint32 {
	if r.Split {
		return r.wholeDispatch(which, r.partOfDispatch(which))
	}
	return r.partOfDispatch(which)
}

func (r *rewriter) invocation() []uint32 { return r.builtInVector(builtInGlobalInvocationID) }

// linearGroup numbers the workgroup, with x changing fastest. load is builtInVector or partOfDispatch.
func (r *rewriter) linearGroup(load func(which uint32) []uint32) uint32 {
	id, counts := load(builtInWorkgroupID), load(builtInNumWorkgroups)
	return r.plus(id[0], r.times(counts[0], r.plus(id[1], r.times(counts[1], id[2]))))
}
