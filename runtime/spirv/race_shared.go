package spirv

import (
	"fmt"
	"math/bits"
	"slices"
)

// sharedCheck finds races on shared memory, reads of it that nothing wrote, and barriers that only part of a group
// reaches. Its shadow lies in shared memory where there is room, and otherwise in the group's part of a buffer.
type sharedCheck struct {
	*rewriter
	*shadow
	regions  map[uint32]*sharedRegion // by variable
	words    int                      // in the shadow of one group
	firstOwn uint32                   // a private variable with the group's first word in the buffer, or 0
	arrive   uint32                   // the function that checks a barrier, or 0 in a shader that has none
}

// A sharedRegion is the cells of one variable, or of all the blocks that overlay each other.
type sharedRegion struct {
	accesses            []*memoryAccess
	bytes, grain        int
	firstWord           int
	cells               cellLayout
	contentsAreComplete bool // the cells know of every write
}

// A thread that has gone out of range turns to a spare cell, so that the elements which it hit by mistake show no race.
const spareCell, spareCellWords = barrierSlots, 2*int(accessKinds) + 1

const (
	subgroupClockBits = 6
	leastSubgroupBits = 2
	sharedTeams       = 32 // for a handoff
	clearedAtOnce     = 4  // words, in each turn of a loop, since old lavapipe counts the turns
)

// newSharedCheck returns nil for a shader that has neither shared memory nor barriers.
func (r *rewriter) newSharedCheck() observer {
	c := &sharedCheck{rewriter: r, regions: map[uint32]*sharedRegion{}}
	regions, overlaid := c.findRegions()
	if len(regions) == 0 && !r.hasBarrier(scopeWorkgroup) {
		return nil
	}
	c.shadow = r.newShadow(faultSharedRace, scopeWorkgroup)
	c.locate = c.threadOf
	c.numberSites(regions)
	c.words = spareCell + spareCellWords
	if c.handoff = r.newHandoff(semanticsShared, c.words, sharedTeams); c.handoff != nil {
		c.handoff.fenced = r.privateWord()
	}
	c.words += c.handoff.words()
	for _, region := range regions {
		region.firstWord = c.words
		c.words += region.locations() * region.cells.words()
	}
	c.words += -c.words & (clearedAtOnce - 1)
	if !overlaid && 4*c.words <= r.SharedRoom {
		c.placeInSharedMemory()
	} else {
		c.placeInBuffer()
	}
	if r.hasBarrier(scopeWorkgroup) {
		c.arrive = r.procedure([]uint32{r.uintType()}, func(p []uint32) { c.checkArrival(p[0]) })
	}
	return c
}

func (g *sharedRegion) locations() int { return (g.bytes + g.grain - 1) / g.grain }

// findRegions also tells whether the shader declares blocks, beside which it can have no other shared variable.
func (c *sharedCheck) findRegions() (regions []*sharedRegion, overlaid bool) {
	var blocks *sharedRegion
	for _, variable := range c.variables(classWorkgroup) {
		t := c.pointee(variable.id)
		region := &sharedRegion{contentsAreComplete: true}
		if c.has(t.id, whole, decorBlock) {
			if blocks == nil {
				blocks = region
			}
			region = blocks
		}
		region.bytes = max(region.bytes, c.sizeOf(storedType{instruction: t}), 1)
		if initialized := len(variable.args) > 1; initialized || c.memory.unseenWrites[variable.id] {
			region.contentsAreComplete = false
		}
		c.regions[variable.id] = region
	}
	for _, a := range c.memory.accesses {
		if region := c.regions[a.root]; region != nil {
			if region.accesses = append(region.accesses, a); len(region.accesses) == 1 {
				regions = append(regions, region)
			}
		}
	}
	for _, region := range regions {
		if region.grain = grainOf(region.accesses); region.grain == 0 {
			region.grain = region.bytes
		}
		region.cells = cellsFor(region.accesses)
		for _, a := range region.accesses { // any write shows that a location has contents
			region.cells[a.kind] = region.cells[a.kind] || a.kind.writes()
		}
	}
	return regions, blocks != nil
}

func (c *sharedCheck) numberSites(regions []*sharedRegion) {
	c.numberOf(accessSite{kind: atEnd})
	for in := range c.reachedCode() {
		if c.isBarrier(in, scopeWorkgroup) {
			c.numberOf(accessSite{c.line(), atBarrier})
		}
	}
	for _, region := range regions {
		for _, a := range region.accesses {
			c.numberOf(accessSite{a.line, a.kind})
		}
	}
	if c.hasBarrier(scopeSubgroup) {
		c.closeSites(leastSubgroupBits + 2) // a shorter hash, to leave bits for the era
	} else {
		c.closeSites(bits.Len(uint(c.groupThreads() - 1)))
	}
}

func (c *sharedCheck) placeInSharedMemory() {
	variable := c.variable(classWorkgroup, c.declare(opTypeArray, 0, c.uintType(), c.number(c.words)))
	c.word = func(index uint32) uint32 {
		return c.compute(opAccessChain, c.pointerType(classWorkgroup, c.uintType()), variable, index)
	}
}

func (c *sharedCheck) placeInBuffer() {
	c.firstOwn, c.scope, c.out.GroupShadowBytes = c.privateWord(), c.deviceScope(), 4*c.words
	c.word = func(index uint32) uint32 {
		return c.bufferWord(&c.groupShadow, &c.out.GroupShadowBinding, c.plus(c.load(c.firstOwn), index))
	}
}

// start gives the thread its stamp, and clears the shadow.
func (c *sharedCheck) start() {
	localIndex, memberUnit := c.builtInWord(builtInLocalInvocationIndex), c.number(1<<c.siteBits)
	member, members := localIndex, c.number(c.groupThreads())
	team, teams, ticks := c.number(0), c.number(1), 1
	if c.hasBarrier(scopeSubgroup) {
		member, members = c.builtInWord(builtInSubgroupInvocationID), c.builtInWord(builtInSubgroupSize)
		team, teams, ticks = c.builtInWord(builtInSubgroupID), c.builtInWord(builtInNumSubgroups), 1<<subgroupClockBits
	}
	clockUnit := c.times(memberUnit, c.roundUpToPower(members))
	teamUnit := c.times(clockUnit, c.number(ticks))
	eraUnit := c.times(teamUnit, c.roundUpToPower(teams))
	c.store(c.member, c.minus(clockUnit, memberUnit))
	c.store(c.rivals, c.load(c.member))
	c.store(c.clock, c.minus(teamUnit, clockUnit))
	c.store(c.team, c.minus(eraUnit, teamUnit))
	c.store(c.era, c.arith(opSNegate, eraUnit))
	c.store(c.now, c.plus(eraUnit, c.plus(c.times(team, teamUnit), c.times(member, memberUnit))))
	if c.firstOwn != 0 {
		c.takePartOfBuffer()
	}

	perThread := c.words / clearedAtOnce
	c.loop(localIndex, c.number(perThread), c.number(c.groupThreads()), func(i uint32) {
		for run := range clearedAtOnce {
			c.do(opAtomicStore, c.word(c.plus(i, c.number(run*perThread))), c.number(int(c.scope)), c.number(0), c.number(0))
		}
	})
	c.orderShadow()
	c.do(opControlBarrier, c.number(scopeWorkgroup), c.number(scopeWorkgroup), c.number(semanticsAcquireRelease|semanticsShared))
	c.orderShadow()
}

// takePartOfBuffer gives the group its own part. The last part is for all the groups that get none, which only an
// indirect dispatch has; they are not checked.
func (c *sharedCheck) takePartOfBuffer() {
	c.word(c.number(0)) // declares the buffer
	last := c.minus(c.arith(opUDiv, c.arith(opArrayLength, c.groupShadow, 0), c.number(c.words)), c.number(1))
	group := c.linearGroup(c.partOfDispatch)
	c.storeIf(c.not(c.less(group, last)), c.off, c.number(1))
	c.store(c.firstOwn, c.times(c.smaller(group, last), c.number(c.words)))
}

// orderShadow stands on both sides of each barrier, which by itself may order only shared memory.
func (c *sharedCheck) orderShadow() {
	if c.firstOwn != 0 {
		c.do(opMemoryBarrier, c.number(scopeWorkgroup), c.number(semanticsAcquireRelease|semanticsBuffers))
	}
}

func (c *sharedCheck) threadOf(stamp uint32) (group, localIndex uint32) {
	localIndex = c.fieldOf(stamp, c.member)
	if c.hasBarrier(scopeSubgroup) {
		localIndex = c.plus(localIndex, c.times(c.fieldOf(stamp, c.team), c.builtInWord(builtInSubgroupSize)))
	}
	return c.linearGroup(c.builtInVector), localIndex
}

func (c *sharedCheck) before(in *instruction) {
	c.noteRelease(c.shadow, in)
	if c.isBarrier(in, scopeWorkgroup) {
		c.call(c.arrive, c.number(c.numberOf(accessSite{c.line(), atBarrier})))
	}
	if in.op == opControlBarrier {
		c.orderShadow()
	}
}

func (c *sharedCheck) after(in *instruction) {
	for _, a := range c.accessesBy[in] {
		if region := c.regions[a.root]; region != nil {
			c.check(a, region)
		}
	}
	c.noteListening(c.shadow, in)
	switch {
	case c.isBarrier(in, scopeWorkgroup):
		c.orderShadow()
		c.advanceEra(&c.stampFormat)
	case c.isBarrier(in, scopeSubgroup):
		c.orderShadow()
		latest := c.and(c.load(c.now), c.load(c.clock))
		if c.SubgroupArithmetic { // threads that a branch kept from an earlier barrier catch up
			const reduce = 0
			c.require(capSubgroupArithmetic)
			latest = c.arith(opGroupNonUniformUMax, c.number(scopeSubgroup), reduce, latest)
		}
		c.advanceClock(&c.stampFormat, latest)
	}
}

func (c *sharedCheck) end() {
	if c.arrive != 0 {
		c.call(c.arrive, c.number(c.numberOf(accessSite{kind: atEnd})))
	}
}

func (c *sharedCheck) check(a *memoryAccess, region *sharedRegion) {
	replaces := a.kind == plainWrite || slices.Contains([]opcode{opAtomicStore, opAtomicExchange}, a.user.op)
	needsContents := region.contentsAreComplete && !replaces
	path, indices := c.pathTo(a.operand, len(a.indices)), c.outerIndices(a.operand, len(a.indices))
	name := func(v []uint32) string { return path.fill(v[:len(indices)]) }
	c.store(c.unwritten, c.number(0))
	c.checkAccess(c.shadow, a, indices, name, func() {
		c.eachLocation(a, region.grain, func(offset, hash uint32) {
			location := c.smaller(c.arith(opUDiv, offset, c.number(region.grain)), c.number(region.locations()-1))
			cell := c.plus(c.number(region.firstWord), c.times(location, c.number(region.cells.words())))
			c.visit(c.shadow, region.cells, a, needsContents, c.choose(c.hasNoFault(faultOperation), cell, c.number(spareCell)), hash)
		})
		c.storeIf(c.not(c.hasNoFault(faultOperation)), c.rival, c.number(0))
	})
	if needsContents {
		c.keepFault(faultUnwritten, c.both(c.isSet(c.load(c.unwritten)), c.isZero(c.load(c.off))), indices,
			func(v []uint32, thread string) string {
				return fmt.Sprintf("%s%s%s, which nothing has written, by %s", prefix(a.line), a.verb, name(v), thread)
			})
	}
}
