package instrument

import (
	"fmt"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// probeLoopBudget finds out whether the driver ended a loop, at no cost inside the shader's own loops.
//
// Mesa's gallivm gives each SIMD group one budget for all its loops. Once that is spent, the running loop
// and every later one stop after their current pass. So a last loop of two turns gets through only one
// if any loop was cut short, or if the budget was within two passes of that. The loop counts from and to
// numbers that the compiler cannot know, or it would work out the first turn by itself.
func (r *rewriter) probeLoopBudget() {
	start := r.param(paramTwo)
	count := r.Loop(start, r.Plus(start, start), r.Number(1), func(uint32) {})
	r.When(r.Test(ir.OpINotEqual, count, r.Number(4)), func() {
		r.setOnce(r.Number(wordCutDispatch), r.Arith(ir.OpIAdd, r.param(paramDispatch), r.Number(1)))
	})

	subject := r.loops[0] + "this loop"
	if len(r.loops) > 1 {
		subject = r.loops[0] + "this loop and the shader's others together"
	}
	r.out.cutMessage = fmt.Sprintf("%s used up the %d turns after which this lavapipe ends all loops, so the "+
		"results cannot be trusted: spread the work over more threads or dispatches, or use Mesa 25 or a GPU", subject, r.LoopLimit)
}

// onRealLanes keeps the lanes that pad a narrow group out of the shader's code. Gallivm runs them with ids past the
// group's, and only drops their writes, so a loop such as while (n % 2 == 0) n /= 2 can spend the budget on their zeros.
func (r *rewriter) onRealLanes(run func()) {
	const widestSubgroup, builtInLocalInvocationID = 16, 27
	width := r.LocalSize(r.entry)[0]
	n, fixed := uint64(width.Number), true
	if width.Constant != 0 {
		n, fixed = r.Literal(width.Constant)
	}
	if fixed && n%widestSubgroup == 0 {
		run()
		return
	}
	unforeseenWidth := r.Plus(r.WordOf(width), r.Minus(r.param(paramTwo), r.Number(2)))
	lane := r.partOfDispatch(builtInLocalInvocationID)[0]
	if (n == 1 || !fixed) && r.AtLeast(3) { // where the width is 1, the compiler takes the local id for 0
		lane = r.Choose(r.Equal(r.WordOf(width), r.Number(1)), r.builtInWord(ir.BuiltInSubgroupInvocationID), lane)
	}
	r.When(r.Less(lane, unforeseenWidth), run)
}
