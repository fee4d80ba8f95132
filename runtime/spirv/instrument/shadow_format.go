package instrument

import (
	"math/bits"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// A stamp is one word that says who made an access, when and where. From its highest bits to its lowest:
//
//	era     how many barriers of all the teams the thread has passed
//	team    threads that have barriers of their own
//	clock   how many of those the thread has passed
//	member  the thread within its team
//	site    the line, and what it does there; never 0
//
// For shared memory an era ends at barrier(), and a team is a subgroup; a shader that has no subgroup barriers is all
// one team. For buffers and images there are no eras, and a team is a workgroup.
//
// Two accesses are unordered if they are of one era, and either of different teams, or by different members at the
// same clock. That does not depend on which came first, so a race is found whatever the timing.

// stampFormat is the private variables that hold a thread's stamp and the masks of its fields. The sizes of
// subgroups and of dispatches set the masks, so only the shader knows them.
type stampFormat struct {
	now                      uint32 // the thread's stamp, with no site
	era, team, clock, member uint32
	// rivals masks the bits of member in which another thread must differ to race with this one. It becomes 0 when
	// the clock can count no further, since any two members may then have a barrier between them.
	rivals uint32
	off    uint32 // not 0 where a field has overflowed, so that the thread can check nothing

	hasEras   bool
	isOneTeam bool         // with no clock
	sites     []accessSite // by their number - 1
	// siteBits is set once all the sites are known.
	siteBits int
}

// An accessSite is a line of source, and what it does: an accessKind, or one of the two below.
type accessSite struct {
	line string
	kind accessKind
}

const (
	atBarrier = accessKinds + iota
	atEnd
)

// maxSites is how many sites a stamp tells apart. All further ones get the next number, which names no line.
const maxSites = 1022

func (r *rewriter) newStampFormat(hasEras bool) stampFormat {
	f := stampFormat{hasEras: hasEras}
	for _, variable := range []*uint32{&f.now, &f.era, &f.team, &f.clock, &f.member, &f.rivals, &f.off} {
		*variable = r.PrivateWord()
	}
	return f
}

// numberOf returns a site's number, and gives it one if it is new.
func (f *stampFormat) numberOf(site accessSite) int {
	if i := slices.Index(f.sites, site); i >= 0 {
		return i + 1
	}
	return f.addSite(site)
}

func (f *stampFormat) addSite(site accessSite) int {
	if len(f.sites) == maxSites {
		return maxSites + 1
	}
	f.sites = append(f.sites, site)
	return len(f.sites)
}

// siteOf is the inverse of numberOf. A site past maxSites has no line, and is called a write.
func (f *stampFormat) siteOf(number uint32) accessSite {
	if number < 1 || int(number) > len(f.sites) {
		return accessSite{kind: plainWrite}
	}
	return f.sites[number-1]
}

// closeSites sets the size of the site field. The member and site fields together also hold the hash of a stored
// value, for which it leaves room.
func (f *stampFormat) closeSites(memberBits int) {
	const hashBits = 12
	f.siteBits = max(bits.Len(uint(len(f.sites)+1)), hashBits-memberBits)
}

func (f *stampFormat) siteMask() int { return 1<<f.siteBits - 1 }

// roundUpToPower returns the least power of two that is at least n.
func (r *rewriter) roundUpToPower(n uint32) uint32 {
	n = r.Minus(n, r.Number(1))
	for shift := 1; shift < 32; shift *= 2 {
		n = r.Or(n, r.ShiftRight(n, r.Number(shift)))
	}
	return r.Plus(n, r.Number(1))
}

// lowestBit returns the 1 of the field that has this mask, and 1 for a field of no bits.
func (r *rewriter) lowestBit(mask uint32) uint32 {
	return r.Choose(r.IsZero(mask), r.Number(1), r.And(mask, r.Arith(ir.OpSNegate, mask)))
}

// fieldOf returns the number in a field of a stamp, given the variable that holds the field's mask.
func (r *rewriter) fieldOf(stamp, field uint32) uint32 {
	mask := r.Load(field)
	return r.Arith(ir.OpUDiv, r.And(stamp, mask), r.lowestBit(mask))
}

// isCurrent tells a stamp of this era from an older one, and from a word that nothing has stamped.
func (r *rewriter) isCurrent(f *stampFormat, stamp uint32) uint32 {
	if f.hasEras {
		return r.IsZero(r.And(r.Xor(stamp, r.Load(f.now)), r.Load(f.era)))
	}
	return r.IsSet(r.And(stamp, r.Number(f.siteMask())))
}

// isUnordered tells whether no barrier lies between an access and the present, and another thread made it.
func (r *rewriter) isUnordered(f *stampFormat, stamp uint32) uint32 {
	difference := r.Xor(stamp, r.Load(f.now))
	if f.isOneTeam { // the highest bit that differs must be the member's
		return r.Less(r.Minus(difference, r.Number(1<<f.siteBits)), r.Load(f.member))
	}
	differsIn := func(field uint32) uint32 { return r.IsSet(r.And(difference, r.Load(field))) }
	rival := r.Both(r.Not(differsIn(f.clock)), differsIn(f.rivals))
	return r.Both(r.isCurrent(f, stamp), r.Either(differsIn(f.team), rival))
}

// advanceClock follows a barrier of the team, before which the latest of its clocks was the given one.
func (r *rewriter) advanceClock(f *stampFormat, latest uint32) {
	mask := r.Load(f.clock)
	isFull := r.Equal(latest, mask)
	next := r.Choose(isFull, latest, r.Plus(latest, r.lowestBit(mask)))
	r.Store(f.now, r.Or(r.And(r.Load(f.now), r.Arith(ir.OpNot, mask)), next))
	r.StoreIf(isFull, f.rivals, r.Number(0))
}

// advanceEra follows a barrier of all the teams.
func (r *rewriter) advanceEra(f *stampFormat) {
	mask := r.Load(f.era)
	now := r.Plus(r.And(r.Load(f.now), r.Arith(ir.OpNot, r.Load(f.clock))), r.lowestBit(mask))
	r.Store(f.now, now)
	r.Store(f.rivals, r.Load(f.member))
	r.StoreIf(r.Equal(r.And(now, mask), mask), f.off, r.Number(1))
}

// The words that stand for another thread's stamp in a report.
const (
	otherSite       = iota
	otherLocalIndex // as gl_LocalInvocationIndex
	otherGroup      // counted in the same way through the dispatch
	otherGroupsX
	otherGroupsY
	otherWords
)

// other reads those words.
func (f *stampFormat) other(words []uint32, localSize [3]uint32) (site accessSite, thread string) {
	return f.siteOf(words[otherSite]), threadName(globalID(words[otherGroup], words[otherGroupsX:], words[otherLocalIndex], localSize))
}

// globalID returns the gl_GlobalInvocationID of a thread, given the counts of groups on the first two axes.
func globalID(group uint32, groups []uint32, local uint32, localSize [3]uint32) []uint32 {
	id := make([]uint32, 3)
	for axis := range 2 {
		across, size := max(1, groups[axis]), max(1, localSize[axis])
		id[axis] = group%across*size + local%size
		group, local = group/across, local/size
	}
	id[2] = group*localSize[2] + local
	return id
}

// atLine gives " at blur.comp:12", or nothing in a stripped module.
func atLine(line string) string {
	if line == "" {
		return ""
	}
	return " at " + line
}
