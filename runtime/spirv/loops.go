package spirv

import "fmt"

// probeLoopBudget finds out whether the driver ended a loop, at no cost inside the shader's own loops.
//
// Mesa's gallivm gives each SIMD group one budget for all its loops. Once that is spent, the running loop
// and every later one stop after their current pass. So a last loop of two turns gets through only one
// if any loop was cut short, or if the budget was within two passes of that. The loop counts from and to
// numbers that the compiler cannot know, or it would work out the first turn by itself.
func (r *rewriter) probeLoopBudget() {
	start := r.param(paramTwo)
	end := r.arith(opIAdd, start, start)
	before, header, body, again, after, next := r.block, r.newID(), r.newID(), r.newID(), r.newID(), r.newID()
	r.do(opBranch, header)
	r.begin(header)
	count := r.arith(opPhi, start, before, next, again)
	r.do(opLoopMerge, after, again, loopDontUnroll)
	r.do(opBranch, body)
	r.begin(body)
	r.do(opBranchConditional, r.test(opULessThan, count, end), again, after)
	r.begin(again)
	r.put(&instruction{opIAdd, r.uintType(), next, []uint32{count, r.number(1)}})
	r.do(opBranch, header)
	r.begin(after)
	r.when(r.test(opINotEqual, count, r.number(4)), func() {
		r.setOnce(wordCutDispatch, r.arith(opIAdd, r.param(paramDispatch), r.number(1)))
	})

	subject := r.loops[0] + "this loop"
	if len(r.loops) > 1 {
		subject = r.loops[0] + "this loop and the shader's others together"
	}
	r.out.cutMessage = fmt.Sprintf("%s used up the %d turns after which this lavapipe ends all loops, so the "+
		"results cannot be trusted: spread the work over more threads or dispatches, or use Mesa 25 or a GPU", subject, r.LoopLimit)
}
