package instrument

import (
	"fmt"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// isBarrier tells the instructions at which all the threads of a scope wait for each other.
func (r *rewriter) isBarrier(in *ir.Instruction, scope int) bool {
	hasSubgroups := r.AtLeast(3)
	return in.Op == ir.OpControlBarrier && r.constant(in.Arg(0)) == scope && (scope != ir.ScopeSubgroup || hasSubgroups)
}

func (r *rewriter) hasBarrier(scope int) bool { return r.barrierScopes[scope] }

// numberBarriers gives each barrier a site of its own, even on one line. In a shader that has shared memory, it leaves
// out those that order only other memory, such as WGSL's storageBarrier(), unless a fence may make up for that.
func (c *sharedCheck) numberBarriers(hasMemory bool) {
	c.numberOf(accessSite{kind: atEnd})
	for in := range c.reachedCode() {
		if in.Op == ir.OpMemoryBarrier && c.constant(in.Arg(1))&ir.SemanticsShared != 0 {
			hasMemory = false
		}
	}
	c.barriers = map[*ir.Instruction]int{}
	for in := range c.reachedCode() {
		switch memory := c.constant(in.Arg(2)); {
		case !c.isBarrier(in, ir.ScopeWorkgroup):
		case hasMemory && memory&ir.SemanticsShared == 0 && memory&(ir.SemanticsBuffers|ir.SemanticsImages) != 0:
			c.missing = "no barrier on shared memory between"
		default:
			c.barriers[in] = c.addSite(accessSite{c.line(), atBarrier})
		}
	}
}

// barrierSlots is how many words at the start of a group's shadow are for barriers, which use them in turn. A thread
// that skipped a barrier may come to its next stop when the others are far ahead, and can then still see where they were.
const barrierSlots = 8

// checkArrival comes before each barrier, and at the thread's end. All the threads of a group must stop at the same
// place in each era, so each leaves its stamp and compares it with the one that was there.
func (c *sharedCheck) checkArrival(site uint32) {
	now, era := c.Load(c.now), c.Load(c.era)
	slot := c.And(c.fieldOf(now, c.era), c.Number(barrierSlots-1))
	other := c.atomicOn(c.shadow, ir.OpAtomicUMax, slot, c.Or(now, site))
	elsewhere := c.Both(c.isCurrent(&c.stampFormat, other), c.Not(c.Equal(c.And(other, c.Number(c.siteMask())), site)))
	ahead := c.Less(c.And(now, era), c.And(other, era))
	format, localSize := &c.stampFormat, c.groupSize
	c.keepFault(faultBarrier, c.Both(c.Either(elsewhere, ahead), c.IsZero(c.Load(c.off))), []uint32{other, site},
		func(v []uint32, thread string) string {
			other, otherThread := format.other(v, localSize)
			own := format.siteOf(v[otherWords])
			if own.kind == atEnd {
				own, thread, other, otherThread = other, otherThread, own, thread
			}
			instead := "waits at the one" + atLine(other.line)
			if other.line == own.line {
				instead = "waits at another"
			}
			switch {
			case own.kind == atEnd:
				return fmt.Sprintf("only part of the group reaches a barrier: %s passes more of them than %s", thread, otherThread)
			case other.kind == atEnd:
				instead = "ends without it"
			case v[otherSite] == v[otherWords]:
				instead = "has passed more barriers before it"
			}
			return fmt.Sprintf("%sonly part of the group reaches this barrier: %s does, but %s %s", linePrefix(own.line), thread, otherThread, instead)
		})
	c.kept[faultBarrier].finish = c.spellOutStamp(c.shadow)
}
