package spirv

// wholeDispatch turns what a built-in holds in one part of a split dispatch into what it would hold in the whole.
func (r *rewriter) wholeDispatch(builtIn uint32, part []uint32) []uint32 {
	out := make([]uint32, len(part))
	for i, axis := range r.localSize(r.entry) {
		if builtIn == builtInNumWorkgroups {
			out[i] = r.param(paramGroupCount + i)
			continue
		}
		base := r.param(paramBaseGroup + i)
		if builtIn == builtInGlobalInvocationID {
			base = r.arith(opIMul, base, r.wordOf(axis))
		}
		out[i] = r.arith(opIAdd, part[i], base)
	}
	return out
}

// shiftBuiltIn rewrites a load of a built-in that splitting changes, and reports whether in was one.
func (r *rewriter) shiftBuiltIn(in *instruction) bool {
	var o origin
	switch in.op {
	case opLoad:
		o = r.originOf(in.arg(0))
	case opCopyMemory:
		o = r.originOf(in.arg(1))
	default:
		return false
	}
	builtIn, _ := r.decoration(o.root, whole, decorBuiltIn)
	if builtIn != builtInNumWorkgroups && builtIn != builtInWorkgroupID && builtIn != builtInGlobalInvocationID {
		return false
	}
	t := r.pointee(o.root)
	value := r.cast(r.uvec3(r.builtInVector(builtIn)...), r.uvecType(3), t.id)
	if len(o.indices) > 0 {
		value = r.compute(opVectorExtractDynamic, t.arg(0), value, o.indices[0])
	}
	if in.op == opLoad {
		r.put(&instruction{opCopyObject, in.typ, in.id, []uint32{value}})
	} else {
		r.do(opStore, in.arg(0), value)
	}
	return true
}
