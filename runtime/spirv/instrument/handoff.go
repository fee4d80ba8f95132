package instrument

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// A handoff is one thread passing data to another with no barrier. The first writes, releases (a memory barrier, or
// an atomic operation with release semantics) and signals with an atomic write. The second learns of that from an
// atomic read, and goes on to the data.
//
// The check does not follow each signal to its reader. An access is excused if it has been released, and this thread
// has listened: it has used the result of an atomic read. A barrier lets one thread of a team do either for the others.
// That misses a wait for the wrong flag, and raises no false alarm.
type handoff struct {
	// The shadow has the tables from this word on. Teams and threads past their lengths share words with earlier ones.
	table, teams, threads int
	semantics             uint32 // the memory that a fence must cover
	acrossTeams           bool   // some fence reaches other teams
	votes                 bool   // a subgroup operation may spread what one thread has heard

	// Private variables. The first two have a bit for each site that the thread has passed, and had at its last fence.
	passed, fenced uint32
	listened       uint32 // the era in which the thread last did
	excuse         uint32 // the function that excuseHandoff calls
}

// The tables of a handoff. The last has a word for each thread, and the others for each team.
const (
	tableOfFences    = iota // the time of the last one
	tableOfSignals          // likewise
	tableOfListening        // the first time in the latest era, with the clock inverted
	tableOfSites            // those that the thread has itself released
)

// newHandoff returns nil for a shader that cannot hand over the memory that the semantics stand for.
func (r *rewriter) newHandoff(semantics uint32, table, teams, threads int) *handoff {
	h := &handoff{table: table, teams: teams, threads: threads, semantics: semantics}
	var releases, signals, listens bool
	for in := range r.reachedCode() {
		scope, isRelease := r.releases(h, in)
		releases, signals, listens = releases || isRelease, signals || r.signals(in), listens || r.listens(in)
		h.acrossTeams = h.acrossTeams || isRelease && (scope != ir.ScopeWorkgroup || semantics == ir.SemanticsShared)
		h.votes = h.votes || in.Op > ir.OpGroupNonUniformElect && in.Op <= ir.OpGroupNonUniformQuadSwap
	}
	if !releases || !signals || !listens {
		return nil
	}
	h.passed, h.fenced, h.listened = r.PrivateWord(), r.PrivateWord(), r.PrivateWord()
	return h
}

func (h *handoff) words() int {
	if h == nil {
		return 0
	}
	return tableOfSites*h.teams + h.threads
}

// releases tells the instructions that make earlier accesses available to other subgroups.
func (r *rewriter) releases(h *handoff, in *ir.Instruction) (scope int, _ bool) {
	var semantics int
	switch {
	case in.Op == ir.OpMemoryBarrier:
		scope, semantics = r.constant(in.Arg(0)), r.constant(in.Arg(1))
	case in.Op == ir.OpControlBarrier && h.semantics != ir.SemanticsShared: // for shared memory it ends the era
		scope, semantics = r.constant(in.Arg(1)), r.constant(in.Arg(2))
	case in.Op.IsAtomic():
		scope, semantics = r.constant(in.Arg(1)), r.constant(in.Arg(2))|int(h.semantics)
	}
	return scope, scope != ir.ScopeSubgroup && semantics&int(h.semantics) != 0 &&
		semantics&(ir.SemanticsRelease|ir.SemanticsAcquireRelease|ir.SemanticsSequential) != 0
}

func (r *rewriter) signals(in *ir.Instruction) bool {
	return in.Op.IsAtomic() && in.Op != ir.OpAtomicLoad || r.accesses(in, atomicWrite) || r.accesses(in, volatileUpdate)
}

func (r *rewriter) listens(in *ir.Instruction) bool {
	return (in.Op.IsAtomic() || r.accesses(in, atomicRead)) && len(r.memory.users[in.ID]) > 0
}

func (r *rewriter) accesses(in *ir.Instruction, kind accessKind) bool {
	return len(r.accessesBy[in]) > 0 && r.accessesBy[in][0].kind == kind
}

// timeOf returns a stamp's era and clock, as a word that is never 0.
func (r *rewriter) timeOf(s *shadow, stamp uint32) uint32 {
	return r.Or(r.And(stamp, r.Or(r.Load(s.era), r.Load(s.clock))), r.Number(1))
}

func (r *rewriter) currentEra(s *shadow) uint32 {
	return r.Or(r.And(r.Load(s.now), r.Load(s.era)), r.Number(1))
}

// tableWord returns the word for the team or thread that has a stamp.
func (r *rewriter) tableWord(s *shadow, table int, stamp uint32) uint32 {
	h := s.handoff
	owner, owners := r.fieldOf(stamp, s.team), h.teams
	if table == tableOfSites {
		members := r.Plus(r.fieldOf(r.Number(-1), s.member), r.Number(1))
		owner, owners = r.Plus(r.Times(owner, members), r.fieldOf(stamp, s.member)), h.threads
	}
	return r.Plus(r.Number(h.table+table*h.teams), r.Arith(ir.OpUMod, owner, r.Number(owners)))
}

// announce raises this thread's word of a table. A fence must follow.
func (r *rewriter) announce(s *shadow, op ir.Opcode, table int, value uint32) {
	r.atomicOn(s, op, r.tableWord(s, table, r.Load(s.now)), value)
}

// timeForTeam is what a thread announces for its team. That counts only for other clocks, unless the stamps miss some
// of the team's barriers: then it is a little greater, so that it counts for this clock too.
func (r *rewriter) timeForTeam(s *shadow, stamp uint32, always bool) uint32 {
	more := r.Number(2)
	if !always {
		more = r.Choose(r.Equal(r.Load(s.rivals), r.Load(s.member)), r.Number(0), more)
	}
	return r.Or(r.timeOf(s, stamp), more)
}

func (r *rewriter) invertedClock(s *shadow) uint32 { return r.Xor(r.Load(s.now), r.Load(s.clock)) }

// fence writes a memory barrier. Lavapipe before Mesa 25 gets none: its atomic operations are ordered anyway, and
// it gives wrong results where the threads of a group pass different numbers of memory barriers.
func (r *rewriter) fence(scope, memory int) {
	if r.LoopLimit == 0 {
		r.Do(ir.OpMemoryBarrier, r.Number(scope), r.Number(ir.SemanticsAcquireRelease|memory))
	}
}

// noteAccess comes with each access that the shadow watches.
func (r *rewriter) noteAccess(s *shadow, a *memoryAccess) {
	if h := s.handoff; h != nil {
		r.Store(h.passed, r.Or(r.Load(h.passed), r.siteBit(s, a)))
	}
}

func (r *rewriter) siteBit(s *shadow, a *memoryAccess) uint32 {
	return r.Number(1 << (s.numberOf(accessSite{a.line, a.kind}) % 32))
}

// noteRelease comes before an instruction.
func (r *rewriter) noteRelease(s *shadow, in *ir.Instruction) {
	h := s.handoff
	if h == nil {
		return
	}
	_, releases := r.releases(h, in)
	if releases {
		r.Store(h.fenced, r.Load(h.passed))
		r.announce(s, ir.OpAtomicUMax, tableOfFences, r.timeOf(s, r.Load(s.now)))
	}
	if r.signals(in) {
		sites := r.Load(h.fenced)
		for _, a := range r.accessesBy[in] { // the thread that hears a signal may then reset it
			if slices.Contains(s.sites, accessSite{a.line, a.kind}) {
				sites = r.Or(sites, r.siteBit(s, a))
			}
		}
		r.announce(s, ir.OpAtomicOr, tableOfSites, sites)
		r.announce(s, ir.OpAtomicUMax, tableOfSignals, r.timeForTeam(s, r.Load(s.now), false))
	}
	if releases || r.signals(in) {
		r.fence(int(s.scope), ir.SemanticsBuffers|ir.SemanticsShared)
	}
}

// noteListening comes after an instruction.
func (r *rewriter) noteListening(s *shadow, in *ir.Instruction) {
	if h := s.handoff; h != nil && r.listens(in) {
		r.Store(h.listened, r.currentEra(s))
		r.announce(s, ir.OpAtomicUMax, tableOfListening, r.timeForTeam(s, r.invertedClock(s), h.votes))
		r.fence(int(s.scope), ir.SemanticsBuffers|ir.SemanticsShared)
	}
}

// excuseHandoff clears shadow.rival if that access may have been handed over.
func (r *rewriter) excuseHandoff(s *shadow) {
	h := s.handoff
	if h == nil {
		return
	}
	if h.excuse == 0 {
		h.excuse = r.Procedure(nil, func([]uint32) {
			rival := r.Load(s.rival)
			r.When(r.IsSet(rival), func() { r.StoreIf(r.isHandedOver(s, rival), s.rival, r.Number(0)) })
		})
	}
	r.Call(h.excuse)
}

func (r *rewriter) isHandedOver(s *shadow, rival uint32) uint32 {
	h, now, then := s.handoff, r.Load(s.now), r.timeOf(s, rival)
	look := func(table int, stamp uint32) uint32 {
		return r.atomicOn(s, ir.OpAtomicLoad, r.tableWord(s, table, stamp))
	}
	site := r.And(rival, r.Number(s.siteMask()&31))
	byItself := r.IsSet(r.And(look(tableOfSites, rival), r.ShiftLeft(r.Number(1), site)))
	byItsTeam := r.Both(r.Not(r.Less(look(tableOfFences, rival), then)), r.Less(then, look(tableOfSignals, rival)))
	heard := r.Either(r.Equal(r.Load(h.listened), r.currentEra(s)), r.Less(r.timeOf(s, r.invertedClock(s)), look(tableOfListening, now)))
	handedOver := r.Both(r.Either(byItself, byItsTeam), heard)
	if !h.acrossTeams {
		return r.Both(handedOver, r.IsZero(r.And(r.Xor(rival, now), r.Load(s.team))))
	}
	return handedOver
}
