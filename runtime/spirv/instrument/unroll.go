package instrument

import "github.com/vkscript/vkscript/runtime/spirv/internal/ir"

// Checks make a loop's body several times longer, and drivers take time that grows faster than that to compile its
// unrolled copies. So a checked shader loses its requests to unroll.

// unrollRequests returns the OpLoopMerge instructions whose request to unroll can be dropped. A driver that limits the
// turns of loops would run out of them sooner, so there a loop inside another keeps its request.
func (r *rewriter) unrollRequests() map[*ir.Instruction]bool {
	type visit struct {
		function uint32
		inLoop   bool
	}
	droppable, visited := map[*ir.Instruction]bool{}, map[visit]bool{}
	var search func(v visit)
	search = func(v visit) {
		if visited[v] {
			return
		}
		visited[v] = true
		open := map[uint32]bool{} // the labels at which the loops around an instruction end
		for _, in := range r.FunctionByID[v.function].Body {
			inLoop := v.inLoop || len(open) > 0
			switch in.Op {
			case ir.OpLabel:
				delete(open, in.ID)
			case ir.OpFunctionCall:
				search(visit{in.Arg(0), inLoop})
			case ir.OpLoopMerge:
				open[in.Arg(0)] = true
				if inLoop && r.LoopLimit > 0 {
					droppable[in] = false
				} else if _, decided := droppable[in]; !decided {
					droppable[in] = in.Arg(2)&ir.LoopUnroll != 0
				}
			}
		}
	}
	search(visit{function: r.entry.Function})
	return droppable
}

// withoutUnrolling returns an OpLoopMerge as it should be written.
func (r *rewriter) withoutUnrolling(merge *ir.Instruction) *ir.Instruction {
	if r.keepRolled[merge] {
		return merge.With(2, merge.Arg(2)&^ir.LoopUnroll|ir.LoopDontUnroll)
	}
	return merge
}
