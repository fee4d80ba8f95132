package instrument

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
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
	barriers map[*ir.Instruction]int  // the site of each one that ends an era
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
	if len(regions) == 0 && !r.hasBarrier(ir.ScopeWorkgroup) {
		return nil
	}
	c.shadow = r.newShadow(faultSharedRace, ir.ScopeWorkgroup)
	c.locate, c.missing = c.threadOf, "no barrier between"
	c.isOneTeam = !r.hasBarrier(ir.ScopeSubgroup)
	c.numberBarriers(len(regions) > 0)
	c.planCells(regions)
	c.numberSites(regions)
	c.words = spareCell + spareCellWords
	c.handoff = r.newHandoff(ir.SemanticsShared, c.words, sharedTeams, r.groupThreads())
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
	if len(c.barriers) > 0 {
		c.arrive = r.Procedure([]uint32{r.UintType()}, func(p []uint32) { c.checkArrival(p[0]) })
	}
	return c
}

func (g *sharedRegion) locations() int { return (g.bytes + g.grain - 1) / g.grain }

// findRegions also tells whether the shader declares blocks, beside which it can have no other shared variable.
func (c *sharedCheck) findRegions() (regions []*sharedRegion, overlaid bool) {
	var blocks *sharedRegion
	for _, variable := range c.Variables(ir.ClassWorkgroup) {
		t := c.Pointee(variable.ID)
		region := &sharedRegion{contentsAreComplete: true}
		if c.Has(t.ID, ir.Whole, ir.DecorBlock) {
			if blocks == nil {
				blocks = region
			}
			region = blocks
		}
		region.bytes = max(region.bytes, c.sizeOf(storedType{Instruction: t}), 1)
		if initialized := len(variable.Args) > 1; initialized || c.memory.unseenWrites[variable.ID] {
			region.contentsAreComplete = false
		}
		c.regions[variable.ID] = region
	}
	for _, a := range c.memory.accesses {
		if region := c.regions[c.variableOf(a.Root)]; region != nil {
			region.accesses = append(region.accesses, a)
			if len(region.accesses) == 1 {
				regions = append(regions, region)
			}
		}
	}
	return regions, blocks != nil
}

func (c *sharedCheck) planCells(regions []*sharedRegion) {
	phases := c.newPhases(c.barriers)
	for _, region := range regions {
		phases.noteRivals(region.accesses)
		region.grain = grainOf(region.accesses)
		if region.grain == 0 {
			region.grain = region.bytes
		}
		region.cells = cellsFor(region.accesses)
		for _, a := range region.accesses { // any write shows that a location has contents
			region.cells[a.kind] = region.cells[a.kind] || a.kind.writes()
		}
	}
}

func (c *sharedCheck) numberSites(regions []*sharedRegion) {
	for _, region := range regions {
		for _, a := range region.accesses {
			c.numberOf(accessSite{a.line, a.kind})
		}
	}
	if c.hasBarrier(ir.ScopeSubgroup) {
		c.closeSites(leastSubgroupBits + 2) // a shorter hash, to leave bits for the era
	} else {
		c.closeSites(bits.Len(uint(c.groupThreads() - 1)))
	}
}

func (c *sharedCheck) placeInSharedMemory() {
	variable := c.Variable(ir.ClassWorkgroup, c.Declare(ir.OpTypeArray, 0, c.UintType(), c.Number(c.words)))
	c.word = func(index uint32) uint32 {
		return c.Compute(ir.OpAccessChain, c.PointerType(ir.ClassWorkgroup, c.UintType()), variable, index)
	}
}

func (c *sharedCheck) placeInBuffer() {
	c.firstOwn, c.scope, c.out.GroupShadowBytes = c.PrivateWord(), c.deviceScope(), 4*c.words
	c.word = func(index uint32) uint32 {
		return c.bufferWord(&c.groupShadow, &c.out.GroupShadowBinding, c.Plus(c.Load(c.firstOwn), index))
	}
}

// start gives the thread its stamp, and clears the shadow. A field's unit is its lowest bit.
func (c *sharedCheck) start() {
	localIndex, memberUnit := c.builtInWord(ir.BuiltInLocalInvocationIndex), c.Number(1<<c.siteBits)
	member, members := localIndex, c.Number(c.groupThreads())
	team, teams, ticks := c.Number(0), c.Number(1), 1
	if c.hasBarrier(ir.ScopeSubgroup) {
		member, members = c.builtInWord(ir.BuiltInSubgroupInvocationID), c.builtInWord(ir.BuiltInSubgroupSize)
		team, teams, ticks = c.builtInWord(ir.BuiltInSubgroupID), c.builtInWord(ir.BuiltInNumSubgroups), 1<<subgroupClockBits
	}
	clockUnit := c.Times(memberUnit, c.roundUpToPower(members))
	teamUnit := c.Times(clockUnit, c.Number(ticks))
	eraUnit := c.Times(teamUnit, c.roundUpToPower(teams))
	c.Store(c.member, c.Minus(clockUnit, memberUnit))
	c.Store(c.rivals, c.Load(c.member))
	c.Store(c.clock, c.Minus(teamUnit, clockUnit))
	c.Store(c.team, c.Minus(eraUnit, teamUnit))
	c.Store(c.era, c.Arith(ir.OpSNegate, eraUnit))
	c.Store(c.now, c.Plus(eraUnit, c.Plus(c.Times(team, teamUnit), c.Times(member, memberUnit))))
	if c.firstOwn != 0 {
		c.takePartOfBuffer()
	}

	perThread := c.words / clearedAtOnce
	c.Loop(localIndex, c.Number(perThread), c.Number(c.groupThreads()), func(i uint32) {
		for run := range clearedAtOnce {
			c.Do(ir.OpAtomicStore, c.word(c.Plus(i, c.Number(run*perThread))), c.Number(int(c.scope)), c.Number(0), c.Number(0))
		}
	})
	c.orderShadow()
	c.Do(ir.OpControlBarrier, c.Number(ir.ScopeWorkgroup), c.Number(ir.ScopeWorkgroup), c.Number(ir.SemanticsAcquireRelease|ir.SemanticsShared))
	c.orderShadow()
}

// takePartOfBuffer gives the group its own part. The last part is for all the groups that get none, which only an
// indirect dispatch has; they are not checked.
func (c *sharedCheck) takePartOfBuffer() {
	c.word(c.Number(0)) // declares the buffer
	last := c.Minus(c.Arith(ir.OpUDiv, c.Arith(ir.OpArrayLength, c.groupShadow, 0), c.Number(c.words)), c.Number(1))
	group := c.linearGroup(c.partOfDispatch)
	c.StoreIf(c.Not(c.Less(group, last)), c.off, c.Number(1))
	c.Store(c.firstOwn, c.Times(c.Smaller(group, last), c.Number(c.words)))
}

// orderShadow stands on both sides of each barrier, which by itself may order only shared memory.
func (c *sharedCheck) orderShadow() {
	if c.firstOwn != 0 {
		c.fence(ir.ScopeWorkgroup, ir.SemanticsBuffers)
	}
}

func (c *sharedCheck) threadOf(stamp uint32) (group, localIndex uint32) {
	localIndex = c.fieldOf(stamp, c.member)
	if c.hasBarrier(ir.ScopeSubgroup) {
		localIndex = c.Plus(localIndex, c.Times(c.fieldOf(stamp, c.team), c.builtInWord(ir.BuiltInSubgroupSize)))
	}
	return c.linearGroup(c.builtInVector), localIndex
}

func (c *sharedCheck) before(in *ir.Instruction) {
	c.noteRelease(c.shadow, in)
	if site, endsEra := c.barriers[in]; endsEra {
		c.Call(c.arrive, c.Number(site))
	}
	if in.Op == ir.OpControlBarrier {
		c.orderShadow()
	}
}

func (c *sharedCheck) after(in *ir.Instruction) {
	for _, a := range c.accessesBy[in] {
		if region := c.regions[c.variableOf(a.Root)]; region != nil {
			c.check(a, region)
		}
	}
	c.noteListening(c.shadow, in)
	switch {
	case c.barriers[in] != 0:
		c.orderShadow()
		c.advanceEra(&c.stampFormat)
	case c.isBarrier(in, ir.ScopeSubgroup):
		c.orderShadow()
		latest := c.And(c.Load(c.now), c.Load(c.clock))
		if c.SubgroupArithmetic { // threads that a branch kept from an earlier barrier catch up
			const reduce = 0
			c.Require(ir.CapSubgroupArithmetic)
			latest = c.Arith(ir.OpGroupNonUniformUMax, c.Number(ir.ScopeSubgroup), reduce, latest)
		}
		c.advanceClock(&c.stampFormat, latest)
	}
}

func (c *sharedCheck) end() {
	if c.arrive != 0 {
		c.Call(c.arrive, c.Number(c.numberOf(accessSite{kind: atEnd})))
	}
}

func (c *sharedCheck) check(a *memoryAccess, region *sharedRegion) {
	replaces := a.kind == plainWrite || slices.Contains([]ir.Opcode{ir.OpAtomicStore, ir.OpAtomicExchange}, a.user.Op)
	needsContents := region.contentsAreComplete && !replaces && !a.mayIgnore
	path, indices := c.pathTo(a.operand, len(a.Indices)), c.outerIndices(a.operand, len(a.Indices))
	name := func(v []uint32) string { return path.fill(v[:len(indices)]) }
	hasRivals := a.rivals != kindSet{}
	if needsContents {
		c.Store(c.unwritten, c.Number(0))
	}
	c.checkAccess(c.shadow, a, indices, name, func() {
		if !hasRivals && !needsContents && !a.kind.writes() {
			return
		}
		unit := gcd(region.grain, a.alignment())
		c.eachLocation(a, region.grain, unit, func(offset, hash uint32) {
			cell := c.cellAt(a, region, offset, region.grain/unit)
			if hasRivals {
				cell = c.Choose(c.hasNoFault(faultOperation), cell, c.Number(spareCell))
			}
			c.visit(c.shadow, region.cells, a, needsContents, cell, hash)
		})
		if hasRivals {
			c.StoreIf(c.Not(c.hasNoFault(faultOperation)), c.rival, c.Number(0))
		}
	})
	if needsContents {
		c.keepFault(faultUnwritten, c.Both(c.IsSet(c.Load(c.unwritten)), c.IsZero(c.Load(c.off))), indices,
			func(v []uint32, thread string) string {
				return fmt.Sprintf("%s%s%s, which nothing has written, by %s", linePrefix(a.line), a.verb, name(v), thread)
			})
	}
}

// cellAt returns the first word of a cell, for an offset in units of which a location has so many.
func (c *sharedCheck) cellAt(a *memoryAccess, region *sharedRegion, location uint32, units int) uint32 {
	if units > 1 {
		location = c.Arith(ir.OpUDiv, location, c.Number(units))
	}
	if c.ConfineShared || a.matrix != nil || len(c.indexLimits(a.operand, len(a.Indices), false)) > 0 {
		location = c.Smaller(location, c.Number(region.locations()-1))
	}
	return c.Plus(c.Number(region.firstWord), c.Times(location, c.Number(region.cells.words())))
}
