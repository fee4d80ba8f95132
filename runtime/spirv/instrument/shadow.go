package instrument

import (
	"fmt"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// A shadow is the memory in which threads leave stamps for each other, to find races. Each location of the shader's
// own memory has a cell there. For each kind of access a cell keeps two stamps: the greatest, and the one that would
// be greatest if threads were numbered in reverse. If any thread but this one has made such an access, one of the two
// shows it, and keeping them takes one atomic operation each.
//
// A thread first leaves its own stamp and then looks at the others, so of two that race, the later sees the earlier.
type shadow struct {
	stampFormat
	fault   faultKind
	word    func(index uint32) uint32 // writes a pointer into the shadow
	scope   uint32
	missing string // ends the message about a race
	// locate writes the group and the local index of the thread that has a stamp.
	locate  func(stamp uint32) (group, localIndex uint32)
	handoff *handoff // nil where the shader has no release and acquire

	// Private variables, in which the functions in visitors leave what they found.
	rival     uint32 // the stamp of an access that races with this one, or 0
	unwritten uint32 // not 0 for a read of a location that nothing has written
	visitors  map[visitorKey]uint32
}

// A cellLayout tells which kinds of access the cells of some memory keep stamps for.
type cellLayout [accessKinds]bool

type visitorKey struct {
	cells         cellLayout
	kind          accessKind
	rivals        kindSet
	needsContents bool
}

// cellsFor keeps the kinds of access that something in the list can race with.
func cellsFor(accesses []*memoryAccess) (cells cellLayout) {
	for _, a := range accesses {
		cells[a.kind] = cells[a.kind] || a.rivals != kindSet{}
	}
	return cells
}

// start returns the place in a cell of the two stamps for a kind. Those of plain writes are followed by a third
// word, about the last value that was stored.
func (c cellLayout) start(kind accessKind) (word int) {
	for before := range kind {
		if c[before] {
			word += 2
		}
	}
	if c[plainWrite] && kind > plainWrite {
		word++
	}
	return word
}

func (c cellLayout) words() int { return c.start(accessKinds) }

func (r *rewriter) newShadow(fault faultKind, scope uint32) *shadow {
	return &shadow{
		stampFormat: r.newStampFormat(fault == faultSharedRace), fault: fault, scope: scope, missing: "nothing to order them",
		rival: r.PrivateWord(), unwritten: r.PrivateWord(), visitors: map[visitorKey]uint32{},
	}
}

// atomicOn works on a word of a shadow, with no ordering.
func (r *rewriter) atomicOn(s *shadow, op ir.Opcode, index uint32, operands ...uint32) uint32 {
	return r.Arith(op, append([]uint32{s.word(index), r.Number(int(s.scope)), r.Number(0)}, operands...)...)
}

// visit stamps the cell that starts at a word of the shadow, and looks there for a race. needsContents also looks
// whether the location has been written.
func (r *rewriter) visit(s *shadow, cells cellLayout, a *memoryAccess, needsContents bool, cell, hash uint32) {
	key := visitorKey{cells, a.kind, a.rivals, needsContents}
	if s.visitors[key] == 0 {
		word := r.UintType()
		s.visitors[key] = r.Procedure([]uint32{word, word, word}, func(p []uint32) { r.writeVisitor(s, key, p[0], p[1], p[2]) })
	}
	r.Call(s.visitors[key], cell, r.Number(s.numberOf(accessSite{a.line, a.kind})), hash)
}

func (r *rewriter) writeVisitor(s *shadow, key visitorKey, cell, site, hash uint32) {
	wordOf := func(kind accessKind, i int) uint32 { return r.Plus(cell, r.Number(key.cells.start(kind)+i)) }
	reversal := r.Or(r.Load(s.team), r.Load(s.member))
	written := r.Number(0)
	if key.cells[key.kind] && (key.kind.writes() || key.rivals != kindSet{}) {
		stamp := r.Or(r.Load(s.now), site)
		before := r.atomicOn(s, ir.OpAtomicUMax, wordOf(key.kind, 0), stamp)
		if key.rivals != (kindSet{}) {
			r.atomicOn(s, ir.OpAtomicUMax, wordOf(key.kind, 1), r.Xor(stamp, reversal))
		}
		if key.kind.writes() {
			written = before
		}
	}
	look := func(kind accessKind, atBoth bool) (greatest uint32) {
		greatest = r.atomicOn(s, ir.OpAtomicLoad, wordOf(kind, 0))
		r.StoreIf(r.isUnordered(&s.stampFormat, greatest), s.rival, greatest)
		if atBoth {
			least := r.Xor(r.atomicOn(s, ir.OpAtomicLoad, wordOf(kind, 1)), reversal)
			r.StoreIf(r.isUnordered(&s.stampFormat, least), s.rival, least)
		}
		return greatest
	}
	for other := range accessKinds {
		switch {
		case !key.cells[other]:
		case other == plainWrite && key.kind == plainWrite:
			r.When(r.changesValue(s, wordOf(plainWrite, 2), hash), func() { look(plainWrite, true) })
		case key.rivals[other]:
			// One stamp is enough of plain writes: several threads that make them store one value, or race already.
			if greatest := look(other, other != plainWrite); other.writes() {
				written = r.Or(written, greatest)
			}
		case key.needsContents && other.writes() && other != key.kind:
			written = r.Or(written, r.atomicOn(s, ir.OpAtomicLoad, wordOf(other, 0)))
		}
	}
	if key.needsContents {
		r.StoreIf(r.IsZero(written), s.unwritten, r.Number(1))
	}
}

// changesValue tells whether a store replaces another value with no barrier between them. Threads that all store
// the same value do not race. The word holds a stamp whose member and site are replaced by a hash of the value.
func (r *rewriter) changesValue(s *shadow, word, hash uint32) uint32 {
	hashMask := r.Or(r.Load(s.member), r.Number(s.siteMask()))
	nonzeroHash := r.Or(r.ShiftLeft(hash, r.Number(1)), r.Number(1))
	mine := r.Or(r.And(r.Load(s.now), r.Arith(ir.OpNot, hashMask)), r.And(nonzeroHash, hashMask))
	before := r.atomicOn(s, ir.OpAtomicExchange, word, mine)
	differsIn := func(mask uint32) uint32 { return r.IsSet(r.And(r.Xor(before, mine), mask)) }
	noBarrier := r.Either(differsIn(r.Load(s.team)), r.Not(differsIn(r.Load(s.clock))))
	return r.All(r.isCurrent(&s.stampFormat, before), noBarrier, differsIn(hashMask))
}

// checkAccess runs visits, which calls visit for each location of an access, and keeps the race that they find.
// name words the location from the values.
func (r *rewriter) checkAccess(s *shadow, a *memoryAccess, values []uint32, name func([]uint32) string, visits func()) {
	r.noteAccess(s, a)
	if a.rivals == (kindSet{}) {
		visits()
		return
	}
	r.Store(s.rival, r.Number(0))
	visits()
	r.excuseHandoff(s)
	rival, localSize := r.Load(s.rival), r.groupSize
	r.keepFault(s.fault, r.Both(r.IsSet(rival), r.IsZero(r.Load(s.off))), append([]uint32{rival}, values...),
		func(v []uint32, thread string) string {
			other, otherThread := s.other(v, localSize)
			does := accessVerbs[other.kind%accessKinds]
			if a.kind == plainWrite && other.kind == plainWrite {
				does = "writes another value"
			}
			return fmt.Sprintf("%srace on %s: %s %s, and %s %s%s, with %s",
				linePrefix(a.line), name(v[otherWords:]), thread, accessVerbs[a.kind], otherThread, does, atLine(other.line), s.missing)
		})
	r.kept[s.fault].finish = r.spellOutStamp(s)
}

var accessVerbs = [accessKinds]string{"reads it", "writes it", "reads it atomically", "changes it atomically", "changes it in two steps"}

// spellOutStamp returns a keptFault.finish that replaces the first value, a stamp, by what stampFormat.other reads.
func (r *rewriter) spellOutStamp(s *shadow) func([]uint32) []uint32 {
	return func(values []uint32) []uint32 {
		words, groups := make([]uint32, otherWords), r.builtInVector(ir.BuiltInNumWorkgroups)
		words[otherSite] = r.And(values[0], r.Number(s.siteMask()))
		words[otherGroup], words[otherLocalIndex] = s.locate(values[0])
		words[otherGroupsX], words[otherGroupsY] = groups[0], groups[1]
		return append(words, values[1:]...)
	}
}
