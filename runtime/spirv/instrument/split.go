package instrument

import "github.com/vkscript/vkscript/runtime/spirv/internal/ir"

// wholeDispatch turns what a built-in holds in one part of a split dispatch into what it would hold in the whole.
func (r *rewriter) wholeDispatch(builtIn uint32, part []uint32) []uint32 {
	out := make([]uint32, len(part))
	for i, axis := range r.LocalSize(r.entry) {
		if builtIn == ir.BuiltInNumWorkgroups {
			out[i] = r.param(paramGroupCount + i)
			continue
		}
		base := r.param(paramBaseGroup + i)
		if builtIn == ir.BuiltInGlobalInvocationID {
			base = r.Arith(ir.OpIMul, base, r.WordOf(axis))
		}
		out[i] = r.Arith(ir.OpIAdd, part[i], base)
	}
	return out
}

// shiftBuiltIn rewrites a load of a built-in that splitting changes, and reports whether in was one.
func (r *rewriter) shiftBuiltIn(in *ir.Instruction) bool {
	var o ir.Origin
	switch in.Op {
	case ir.OpLoad:
		o = r.OriginOf(in.Arg(0))
	case ir.OpCopyMemory:
		o = r.OriginOf(in.Arg(1))
	default:
		return false
	}
	builtIn, _ := r.Decoration(o.Root, ir.Whole, ir.DecorBuiltIn)
	if builtIn != ir.BuiltInNumWorkgroups && builtIn != ir.BuiltInWorkgroupID && builtIn != ir.BuiltInGlobalInvocationID {
		return false
	}
	t := r.Pointee(o.Root)
	value := r.Cast(r.Uvec3(r.builtInVector(builtIn)...), r.UvecType(3), t.ID)
	if len(o.Indices) > 0 {
		value = r.Compute(ir.OpVectorExtractDynamic, t.Arg(0), value, o.Indices[0])
	}
	if in.Op == ir.OpLoad {
		r.Put(&ir.Instruction{Op: ir.OpCopyObject, Type: in.Type, ID: in.ID, Args: []uint32{value}})
	} else {
		r.Do(ir.OpStore, in.Arg(0), value)
	}
	return true
}
