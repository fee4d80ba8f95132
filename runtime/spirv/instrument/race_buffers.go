package instrument

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// bufferCheck finds races on buffers and images within one dispatch. Its shadow is the scratch buffer, which the
// host zeroes and shares out among the bindings; see PlanShadow.
type bufferCheck struct {
	*rewriter
	*shadow
	cells     cellLayout
	visitors  map[accessKind]uint32 // the functions that visit a location if it lies in its window
	addressed *addressWindows       // nil where the shader follows no address
}

// The lengths of a handoff's tables.
const bufferTeams, bufferThreads = 4096, 16384

// newBufferCheck returns nil for a shader that can have no such race.
func (r *rewriter) newBufferCheck() observer {
	const largestGrain = 16 // of which the offsets of bindings are multiples in most cases
	accesses := r.boundAccesses()
	var occurs kindSet
	for _, a := range accesses {
		occurs[a.kind] = true
	}
	for _, a := range accesses {
		for kind := range accessKinds {
			a.rivals[kind] = occurs[kind] && a.kind.racesWith(kind)
		}
	}
	c := &bufferCheck{rewriter: r, cells: cellsFor(accesses), visitors: map[accessKind]uint32{}}
	if c.cells.words() == 0 {
		return nil
	}
	r.openWindows(accesses)
	byAddress := slices.DeleteFunc(slices.Clone(accesses), func(a *memoryAccess) bool { return a.class != ir.ClassPhysical })
	if len(byAddress) > 0 {
		c.addressed = r.openAddressWindows()
	}
	c.shadow = r.newShadow(faultBufferRace, r.deviceScope())
	c.word = r.scratchWord
	c.locate = func(stamp uint32) (uint32, uint32) { return r.fieldOf(stamp, c.team), r.fieldOf(stamp, c.member) }
	c.handoff = r.newHandoff(ir.SemanticsBuffers|ir.SemanticsImages, 0, bufferTeams, bufferThreads)
	for _, a := range accesses {
		c.numberOf(accessSite{a.line, a.kind})
	}
	c.closeSites(bits.Len(uint(r.groupThreads() - 1)))
	r.out.shadow = shadowShape{
		gcd(grainOf(accesses), largestGrain), c.cells.words(), c.handoff.words(),
		slices.ContainsFunc(byAddress, func(a *memoryAccess) bool { return a.kind.writes() }),
	}
	return c
}

// start gives the thread its stamp. The team has the highest bits, as many as the dispatch needs, and the clock gets
// what is left. A field's unit is its lowest bit.
func (c *bufferCheck) start() {
	c.loadWindows()
	c.loadAddressWindows(c.addressed)
	memberUnit := c.Number(1 << c.siteBits)
	member, members, lanes := c.builtInWord(ir.BuiltInLocalInvocationIndex), c.Number(c.groupThreads()), c.Number(1)
	if c.hasBarrier(ir.ScopeSubgroup) { // there is no room to count these, so a subgroup's threads never race
		lanes = c.builtInWord(ir.BuiltInSubgroupSize)
		member = c.Plus(c.Times(c.builtInWord(ir.BuiltInSubgroupID), lanes), c.builtInWord(ir.BuiltInSubgroupInvocationID))
		members = c.Times(c.builtInWord(ir.BuiltInNumSubgroups), lanes)
	}
	clockUnit := c.Times(memberUnit, c.roundUpToPower(members))
	counts, allBits := c.builtInVector(ir.BuiltInNumWorkgroups), c.Number(-1)
	lastGroup := c.Minus(c.Times(counts[0], c.Times(counts[1], counts[2])), c.Number(1))
	// The team has at least one bit, and no more than lie above the member's.
	lastTeam := c.Smaller(c.Or(lastGroup, c.Number(1)), c.Arith(ir.OpUDiv, allBits, clockUnit))
	teams := c.roundUpToPower(c.Plus(lastTeam, c.Number(1)))
	teamUnit := c.Plus(c.Arith(ir.OpUDiv, allBits, teams), c.Number(1)) // 2^32 / teams
	team := c.linearGroup(c.builtInVector)
	c.Store(c.member, c.Minus(clockUnit, memberUnit))
	c.Store(c.rivals, c.Minus(clockUnit, c.Times(memberUnit, lanes)))
	c.Store(c.clock, c.Minus(teamUnit, clockUnit))
	c.Store(c.team, c.Arith(ir.OpSNegate, teamUnit))
	c.Store(c.now, c.Plus(c.Times(team, teamUnit), c.Times(member, memberUnit)))
	c.StoreIf(c.Less(lastTeam, team), c.off, c.Number(1))
}

func (c *bufferCheck) before(in *ir.Instruction) {
	c.passWindows(in)
	for _, a := range c.accessesBy[in] {
		if _, watched := c.windowOf[a.Root]; watched || a.class == ir.ClassPhysical {
			c.check(a)
		}
	}
	c.noteRelease(c.shadow, in)
}

func (c *bufferCheck) after(in *ir.Instruction) {
	c.noteListening(c.shadow, in)
	if c.isBarrier(in, ir.ScopeWorkgroup) {
		c.advanceClock(&c.stampFormat, c.And(c.Load(c.now), c.Load(c.clock)))
	}
}

func (c *bufferCheck) end() {}

func (c *bufferCheck) check(a *memoryAccess) {
	path, indices := c.pathTo(a.operand, len(a.Indices)), c.outerIndices(a.operand, len(a.Indices))
	window, grain := c.windowFor(a), c.out.shadow.grain
	if a.class == ir.ClassPhysical {
		window = c.windowAround(c.addressed, a.Root)
	}
	if a.texel == nil {
		c.checkAccess(c.shadow, a, indices, func(v []uint32) string { return path.fill(v[:len(indices)]) }, func() {
			c.eachLocation(a, grain, 1, func(offset, hash uint32) {
				c.visitInWindow(a, window, c.Arith(ir.OpUDiv, c.Plus(offset, window.skew), c.Number(grain)), hash)
			})
		})
		return
	}
	position, location := c.texelNumber(a.texel)
	name := func(v []uint32) string {
		return fmt.Sprint(path.fill(v[:len(indices)]), " at ", tuple(v[len(indices):][:len(position)], true))
	}
	var stored []uint32
	if a.user.Op == ir.OpImageWrite {
		stored = c.Words(a.user.Arg(2))
	}
	c.checkAccess(c.shadow, a, append(indices, position...), name, func() { c.visitInWindow(a, window, location, c.hash(stored)) })
}

// visitInWindow branches inside a function of its own, which leaves the shader's block whole.
func (c *bufferCheck) visitInWindow(a *memoryAccess, w windowWords, location, hash uint32) {
	word := c.UintType()
	if c.visitors[a.kind] == 0 {
		c.visitors[a.kind] = c.Procedure([]uint32{c.BoolType(), word, word, word}, func(p []uint32) {
			c.When(p[0], func() {
				c.writeVisitor(c.shadow, visitorKey{cells: c.cells, kind: a.kind, rivals: a.rivals}, p[1], p[2], p[3])
			})
		})
	}
	inWindow := c.Both(c.Less(location, w.end), c.IsZero(c.Load(c.off)))
	cell := c.Plus(w.firstWord, c.Times(location, c.Number(c.cells.words())))
	c.Call(c.visitors[a.kind], inWindow, cell, c.Number(c.numberOf(accessSite{a.line, a.kind})), hash)
}
