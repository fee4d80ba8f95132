package spirv

// Checks make a loop's body several times longer, and drivers take time that grows faster than that to compile its
// unrolled copies. So a checked shader loses its requests to unroll.

// unrollRequests returns the OpLoopMerge instructions whose request to unroll can be dropped. A driver that limits the
// turns of loops would run out of them sooner, so there a loop inside another keeps its request.
func (r *rewriter) unrollRequests() map[*instruction]bool {
	type visit struct {
		function uint32
		inLoop   bool
	}
	droppable, visited := map[*instruction]bool{}, map[visit]bool{}
	var search func(v visit)
	search = func(v visit) {
		if visited[v] {
			return
		}
		visited[v] = true
		open := map[uint32]bool{} // the labels at which the loops around an instruction end
		for _, in := range r.functionByID[v.function].body {
			inLoop := v.inLoop || len(open) > 0
			switch in.op {
			case opLabel:
				delete(open, in.id)
			case opFunctionCall:
				search(visit{in.arg(0), inLoop})
			case opLoopMerge:
				open[in.arg(0)] = true
				if inLoop && r.LoopLimit > 0 {
					droppable[in] = false
				} else if _, decided := droppable[in]; !decided {
					droppable[in] = in.arg(2)&loopUnroll != 0
				}
			}
		}
	}
	search(visit{function: r.entry.function})
	return droppable
}

// withoutUnrolling returns an OpLoopMerge as it should be written.
func (r *rewriter) withoutUnrolling(merge *instruction) *instruction {
	if r.keepRolled[merge] {
		return merge.with(2, merge.arg(2)&^loopUnroll|loopDontUnroll)
	}
	return merge
}
