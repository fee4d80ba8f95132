package spirv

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
func (r *rewriter) releases(h *handoff, in *instruction) bool {
	var scope, semantics int
	switch {
	case in.op == opMemoryBarrier:
		scope, semantics = r.constant(in.arg(0)), r.constant(in.arg(1))
	case in.op == opControlBarrier && h.semantics != semanticsShared: // for shared memory it ends the era
		scope, semantics = r.constant(in.arg(1)), r.constant(in.arg(2))
	case in.op.isAtomic():
		scope, semantics = r.constant(in.arg(1)), r.constant(in.arg(2))|int(h.semantics)
	}
	return scope != scopeSubgroup && semantics&int(h.semantics) != 0 &&
		semantics&(semanticsRelease|semanticsAcquireRelease|semanticsSequential) != 0
}

func (r *rewriter) signals(in *instruction) bool {
	return in.op.isAtomic() && in.op != opAtomicLoad || r.accesses(in, atomicWrite)
}

func (r *rewriter) listens(in *instruction) bool {
	return (in.op.isAtomic() || r.accesses(in, atomicRead)) && len(r.memory.users[in.id]) > 0
}

func (r *rewriter) accesses(in *instruction, kind accessKind) bool {
	return len(r.accessesBy[in]) > 0 && r.accessesBy[in][0].kind == kind
}

// timeOf returns a stamp's era and clock, as a word that is never 0.
func (r *rewriter) timeOf(s *shadow, stamp uint32) uint32 {
	return r.or(r.and(stamp, r.or(r.load(s.era), r.load(s.clock))), r.number(1))
}

func (r *rewriter) currentEra(s *shadow) uint32 {
	return r.or(r.and(r.load(s.now), r.load(s.era)), r.number(1))
}

// The two tables of a handoff.
const (
	tableOfReleases = iota
	tableOfListening
)

func (r *rewriter) tableWord(s *shadow, table int, stamp uint32) uint32 {
	h := s.handoff
	return r.plus(r.number(h.table+table*h.teams), r.arith(opUMod, r.fieldOf(stamp, s.team), r.number(h.teams)))
}

// announce raises the team's word of a table, and makes sure that it is seen before anything that the thread does next.
func (r *rewriter) announce(s *shadow, table int, value uint32) {
	r.atomicOn(s, opAtomicUMax, r.tableWord(s, table, r.load(s.now)), value)
	r.do(opMemoryBarrier, r.number(int(s.scope)), r.number(semanticsAcquireRelease|semanticsBuffers|semanticsShared))
}

// noteRelease comes before an instruction.
func (r *rewriter) noteRelease(s *shadow, in *instruction) {
	h := s.handoff
	if h == nil {
		return
	}
	switch releases := r.releases(h, in); {
	case releases && h.fenced == 0:
		r.announce(s, tableOfReleases, r.timeOf(s, r.load(s.now)))
	case releases:
		r.store(h.fenced, r.timeOf(s, r.load(s.now)))
	}
	if h.fenced != 0 && r.signals(in) {
		r.announce(s, tableOfReleases, r.load(h.fenced))
	}
}

// noteListening comes after an instruction.
func (r *rewriter) noteListening(s *shadow, in *instruction) {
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
		s.handoff.excuse = r.procedure(nil, func([]uint32) {
			rival := r.load(s.rival)
			r.when(r.isSet(rival), func() {
				released := r.atomicOn(s, opAtomicLoad, r.tableWord(s, tableOfReleases, rival))
				listened := r.atomicOn(s, opAtomicLoad, r.tableWord(s, tableOfListening, r.load(s.now)))
				r.storeIf(r.both(r.equal(listened, r.currentEra(s)), r.not(r.less(released, r.timeOf(s, rival)))), s.rival, r.number(0))
			})
		})
	}
	r.call(s.handoff.excuse)
}
