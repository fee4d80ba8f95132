package spirv

import "slices"

// A thread does not report a fault where it finds it. It keeps the fault in private variables, with selects and no
// branch, and reports it when it ends. That keeps each check small: drivers take minutes to compile an unrolled loop
// that has thousands of branches.

// A faultKind is a class of faults of which the first is kept. Where one dispatch has several kinds, the host reports
// the one that comes first here, because it can cause the later ones.
type faultKind int

const (
	faultBarrier    faultKind = iota // a barrier that only some threads reach
	faultSharedRace                  // a race on shared memory
	faultBufferRace                  // a race on a buffer or image
	faultOperation                   // an index out of range, a failed assertion, a new NaN
	faultUnwritten                   // a read of shared memory that nothing wrote
	faultKinds
)

// A faultSite is a place in the code that can find a fault. It makes the message from the values that the thread
// kept, and from the thread's name, such as "invocation (3, 0, 0)".
type faultSite func(values []uint32, thread string) string

// A keptFault is the private variables that hold a thread's first fault of one kind.
type keptFault struct {
	site   uint32 // holds 1 + an index into Instrumented.faults, or 0 while there is no fault
	values []uint32
	// finish, unless nil, turns the kept values into those for the report. It runs once, and not at every site.
	finish func(values []uint32) []uint32
}

// expect keeps a fault unless ok holds.
func (r *rewriter) expect(ok uint32, values []uint32, describe faultSite) {
	r.keepFault(faultOperation, r.not(ok), values, describe)
}

// keepFault keeps a fault if the condition holds and the thread has none of that kind yet.
func (r *rewriter) keepFault(kind faultKind, condition uint32, values []uint32, describe faultSite) {
	kept := &r.kept[kind]
	for len(kept.values) < len(values) {
		kept.values = append(kept.values, r.privateWord())
	}
	r.out.faults = append(r.out.faults, describe)
	isFirst := r.both(condition, r.hasNoFault(kind))
	r.storeIf(isFirst, kept.site, r.number(len(r.out.faults)))
	for i, value := range values {
		r.storeIf(isFirst, kept.values[i], value)
	}
}

func (r *rewriter) hasNoFault(kind faultKind) uint32 {
	if r.kept[kind].site == 0 {
		r.kept[kind].site = r.privateWord()
	}
	return r.isZero(r.load(r.kept[kind].site))
}

// reportFaults hands the thread's foremost fault to the host, unless another thread's of that kind came first. One
// piece of code serves all the kinds, since each store takes lavapipe long to compile.
func (r *rewriter) reportFaults() {
	if len(r.out.faults) == 0 {
		return
	}
	site, kind := r.number(0), r.number(0)
	for k, kept := range slices.Backward(r.kept[:]) {
		if kept.site != 0 {
			own := r.load(kept.site)
			site, kind = r.choose(r.isSet(own), own, site), r.choose(r.isSet(own), r.number(k), kind)
		}
	}
	r.when(r.isSet(site), func() {
		r.when(r.isZero(r.setOnce(r.plus(r.number(wordFaultSites), kind), site)), func() {
			record := r.plus(r.number(wordFaultRecords), r.times(kind, r.number(faultRecordWords)))
			order := r.atomic(opAtomicIAdd, r.number(wordFaultCount), r.number(1))
			for i, word := range slices.Concat([]uint32{order, r.param(paramDispatch)}, r.invocation(), r.valuesOf(kind)) {
				r.store(r.reportWord(r.plus(record, r.number(i))), word)
			}
		})
	})
}

// valuesOf returns the values for the report, given the id of a kind of fault.
func (r *rewriter) valuesOf(kind uint32) (chosen []uint32) {
	for k, kept := range r.kept {
		values := make([]uint32, len(kept.values))
		for i, variable := range kept.values {
			values[i] = r.load(variable)
		}
		if kept.finish != nil {
			values = kept.finish(values)
		}
		for i, value := range values {
			if i == len(chosen) {
				chosen = append(chosen, value)
			} else {
				chosen[i] = r.choose(r.equal(kind, r.number(k)), value, chosen[i])
			}
		}
	}
	return chosen
}
