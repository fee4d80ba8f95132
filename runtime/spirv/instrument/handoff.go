package instrument

import "github.com/vkscript/vkscript/runtime/spirv/internal/ir"

// A handoff is one thread passing data to another with no barrier. The first writes, releases (a memory barrier, or
// an atomic operation with release semantics) and signals with an atomic write. The second learns of that from an
// atomic read, and goes on to the data.
//
// The check does not follow each signal to its reader. An access is excused if the other thread's team has released
// it and this thread's team has used the result of an atomic read. That misses some races and raises no false alarm.
type handoff struct {
	// The shadow has two tables with a word for each team, one after the other: the time of the team's last release,
	// and the era of its last atomic read. Teams past their length share words with earlier ones.
	table, teams int
	semantics    uint32 // the memory that a fence must cover
	// fenced is a private variable with the time of the thread's last fence, which its next signal makes a release.
	// It is 0 where a fence counts at once, because another thread of the team may give the signal.
	fenced uint32
	excuse uint32 // the function that excuseHandoff calls
}

// newHandoff returns nil for a shader that cannot hand over the memory that the semantics stand for.
func (r *rewriter) newHandoff(semantics uint32, table, teams int) *handoff {
	h := &handoff{table: table, teams: teams, semantics: semantics}
	var releases, signals, listens bool
	for in := range r.reachedCode() {
		releases, signals, listens = releases || r.releases(h, in), signals || r.signals(in), listens || r.listens(in)
	}
	if !releases || !signals || !listens {
		return nil
	}
	return h
}

func (h *handoff) words() int {
	if h == nil {
		return 0
	}
	return 2 * h.teams
}

// releases tells the instructions that make earlier accesses available to other subgroups.
func (r *rewriter) releases(h *handoff, in *ir.Instruction) bool {
	var scope, semantics int
	switch {
	case in.Op == ir.OpMemoryBarrier:
		scope, semantics = r.constant(in.Arg(0)), r.constant(in.Arg(1))
	case in.Op == ir.OpControlBarrier && h.semantics != ir.SemanticsShared: // for shared memory it ends the era
		scope, semantics = r.constant(in.Arg(1)), r.constant(in.Arg(2))
	case in.Op.IsAtomic():
		scope, semantics = r.constant(in.Arg(1)), r.constant(in.Arg(2))|int(h.semantics)
	}
	return scope != ir.ScopeSubgroup && semantics&int(h.semantics) != 0 &&
		semantics&(ir.SemanticsRelease|ir.SemanticsAcquireRelease|ir.SemanticsSequential) != 0
}

func (r *rewriter) signals(in *ir.Instruction) bool {
	return in.Op.IsAtomic() && in.Op != ir.OpAtomicLoad || r.accesses(in, atomicWrite)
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

// The two tables of a handoff.
const (
	tableOfReleases = iota
	tableOfListening
)

func (r *rewriter) tableWord(s *shadow, table int, stamp uint32) uint32 {
	h := s.handoff
	return r.Plus(r.Number(h.table+table*h.teams), r.Arith(ir.OpUMod, r.fieldOf(stamp, s.team), r.Number(h.teams)))
}

// announce raises the team's word of a table, and makes sure that it is seen before anything that the thread does next.
func (r *rewriter) announce(s *shadow, table int, value uint32) {
	r.atomicOn(s, ir.OpAtomicUMax, r.tableWord(s, table, r.Load(s.now)), value)
	r.fence(int(s.scope), ir.SemanticsBuffers|ir.SemanticsShared)
}

// fence writes a memory barrier. Lavapipe before Mesa 25 gets none: its atomic operations are ordered anyway, and
// it gives wrong results where the threads of a group pass different numbers of memory barriers.
func (r *rewriter) fence(scope, memory int) {
	if r.LoopLimit == 0 {
		r.Do(ir.OpMemoryBarrier, r.Number(scope), r.Number(ir.SemanticsAcquireRelease|memory))
	}
}

// noteRelease comes before an instruction.
func (r *rewriter) noteRelease(s *shadow, in *ir.Instruction) {
	h := s.handoff
	if h == nil {
		return
	}
	switch releases := r.releases(h, in); {
	case releases && h.fenced == 0:
		r.announce(s, tableOfReleases, r.timeOf(s, r.Load(s.now)))
	case releases:
		r.Store(h.fenced, r.timeOf(s, r.Load(s.now)))
	}
	if h.fenced != 0 && r.signals(in) {
		r.announce(s, tableOfReleases, r.Load(h.fenced))
	}
}

// noteListening comes after an instruction.
func (r *rewriter) noteListening(s *shadow, in *ir.Instruction) {
	if s.handoff != nil && r.listens(in) {
		r.announce(s, tableOfListening, r.currentEra(s))
	}
}

// excuseHandoff clears shadow.rival if that access may have been handed over.
func (r *rewriter) excuseHandoff(s *shadow) {
	if s.handoff == nil {
		return
	}
	if s.handoff.excuse == 0 {
		s.handoff.excuse = r.Procedure(nil, func([]uint32) {
			rival := r.Load(s.rival)
			r.When(r.IsSet(rival), func() {
				released := r.atomicOn(s, ir.OpAtomicLoad, r.tableWord(s, tableOfReleases, rival))
				listened := r.atomicOn(s, ir.OpAtomicLoad, r.tableWord(s, tableOfListening, r.Load(s.now)))
				r.StoreIf(r.Both(r.Equal(listened, r.currentEra(s)), r.Not(r.Less(released, r.timeOf(s, rival)))), s.rival, r.Number(0))
			})
		})
	}
	r.Call(s.handoff.excuse)
}
