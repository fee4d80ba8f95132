package spirv

import (
	"fmt"
	"math/bits"
)

// bufferCheck finds races on buffers and images within one dispatch. Its shadow is the scratch buffer, which the
// host zeroes and shares out among the bindings; see PlanShadow.
type bufferCheck struct {
	*rewriter
	*shadow
	cells    cellLayout
	visitors map[accessKind]uint32 // the functions that visit a location if it lies in its window
}

// bufferTeams is the length of a handoff's tables.
const bufferTeams = 4096

// newBufferCheck returns nil for a shader that can have no such race.
func (r *rewriter) newBufferCheck() observer {
	const largestGrain = 16 // of which the offsets of bindings are multiples in most cases
	accesses := r.boundAccesses()
	c := &bufferCheck{rewriter: r, cells: cellsFor(accesses), visitors: map[accessKind]uint32{}}
	if c.cells.words() == 0 {
		return nil
	}
	r.openWindows(accesses)
	c.shadow = r.newShadow(faultBufferRace, r.deviceScope())
	c.word = func(index uint32) uint32 { return r.scratchWord(index) }
	c.locate = func(stamp uint32) (uint32, uint32) { return r.fieldOf(stamp, c.team), r.fieldOf(stamp, c.member) }
	c.handoff = r.newHandoff(semanticsBuffers|semanticsImages, 0, bufferTeams)
	for _, a := range accesses {
		c.numberOf(accessSite{a.line, a.kind})
	}
	c.closeSites(bits.Len(uint(r.groupThreads() - 1)))
	r.out.shadow = shadowShape{gcd(grainOf(accesses), largestGrain), c.cells.words(), c.handoff.words()}
	return c
}

// start gives the thread its stamp. The team has the highest bits, as many as the dispatch needs, and the clock gets
// what is left.
func (c *bufferCheck) start() {
	memberUnit := c.number(1 << c.siteBits)
	member, members, lanes := c.builtInWord(builtInLocalInvocationIndex), c.number(c.groupThreads()), c.number(1)
	if c.hasBarrier(scopeSubgroup) { // there is no room to count these, so a subgroup's threads never race
		lanes = c.builtInWord(builtInSubgroupSize)
		member = c.plus(c.times(c.builtInWord(builtInSubgroupID), lanes), c.builtInWord(builtInSubgroupInvocationID))
		members = c.times(c.builtInWord(builtInNumSubgroups), lanes)
	}
	clockUnit, all := c.times(memberUnit, c.roundUpToPower(members)), c.number(-1)
	counts := c.builtInVector(builtInNumWorkgroups)
	lastTeam := c.smaller(c.or(c.minus(c.times(counts[0], c.times(counts[1], counts[2])), c.number(1)), c.number(1)), c.arith(opUDiv, all, clockUnit))
	teamUnit := c.plus(c.arith(opUDiv, all, c.roundUpToPower(c.plus(lastTeam, c.number(1)))), c.number(1))
	team := c.linearGroup(c.builtInVector)
	c.store(c.member, c.minus(clockUnit, memberUnit))
	c.store(c.rivals, c.minus(clockUnit, c.times(memberUnit, lanes)))
	c.store(c.clock, c.minus(teamUnit, clockUnit))
	c.store(c.team, c.arith(opSNegate, teamUnit))
	c.store(c.now, c.plus(c.times(team, teamUnit), c.times(member, memberUnit)))
	c.storeIf(c.less(lastTeam, team), c.off, c.number(1))
}

func (c *bufferCheck) before(in *instruction) {
	for _, a := range c.accessesBy[in] {
		if _, watched := c.windowOf[a.root]; watched {
			c.check(a)
		}
	}
	c.noteRelease(c.shadow, in)
}

func (c *bufferCheck) after(in *instruction) {
	c.noteListening(c.shadow, in)
	if c.isBarrier(in, scopeWorkgroup) {
		c.advanceClock(&c.stampFormat, c.and(c.load(c.now), c.load(c.clock)))
	}
}

func (c *bufferCheck) end() {}

func (c *bufferCheck) check(a *memoryAccess) {
	path, indices := c.pathTo(a.operand, len(a.indices)), c.outerIndices(a.operand, len(a.indices))
	window, grain := c.windowFor(a), c.out.shadow.grain
	if a.texel == nil {
		c.checkAccess(c.shadow, a, indices, func(v []uint32) string { return path.fill(v[:len(indices)]) }, func() {
			c.eachLocation(a, grain, func(offset, hash uint32) {
				c.visitInWindow(a, window, c.arith(opUDiv, c.plus(offset, window.skew), c.number(grain)), hash)
			})
		})
		return
	}
	position, location := c.texelNumber(a.texel)
	name := func(v []uint32) string {
		return fmt.Sprint(path.fill(v[:len(indices)]), " at ", tuple(v[len(indices):][:len(position)], true))
	}
	var stored []uint32
	if a.user.op == opImageWrite {
		stored = c.words(a.user.arg(2))
	}
	c.checkAccess(c.shadow, a, append(indices, position...), name, func() { c.visitInWindow(a, window, location, c.hash(stored)) })
}

// visitInWindow branches inside a function of its own, which leaves the shader's block whole.
func (c *bufferCheck) visitInWindow(a *memoryAccess, w windowWords, location, hash uint32) {
	word := c.uintType()
	if c.visitors[a.kind] == 0 {
		c.visitors[a.kind] = c.procedure([]uint32{c.boolType(), word, word, word}, func(p []uint32) {
			c.when(p[0], func() { c.writeVisitor(c.shadow, visitorKey{cells: c.cells, kind: a.kind}, p[1], p[2], p[3]) })
		})
	}
	inWindow := c.both(c.less(location, w.end), c.isZero(c.load(c.off)))
	cell := c.plus(w.firstWord, c.times(location, c.number(c.cells.words())))
	c.call(c.visitors[a.kind], inWindow, cell, c.number(c.numberOf(accessSite{a.line, a.kind})), hash)
}
