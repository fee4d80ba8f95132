package spirv

import "slices"

// A thread does not report a fault where it finds it. It keeps the fault in private variables, with selects and no
// branch, and reports it when it ends. That keeps each check small: drivers take minutes to compile an unrolled loop
// that has thousands of branches.

// A faultKind is a class of faults of which the first is kept. Where several kinds occur, the host reports the one
// that comes first here, because it can cause the later ones.
type faultKind int

const (
	faultOperation  faultKind = iota // an index out of range, a failed assertion, a new NaN
	faultBarrier                     // a barrier that only some threads reach
	faultSharedRace                  // a race on shared memory
	faultBufferRace                  // a race on a buffer or image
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
	if kept.site == 0 {
		kept.site = r.privateWord()
	}
	for len(kept.values) < len(values) {
		kept.values = append(kept.values, r.privateWord())
	}
	r.out.faults = append(r.out.faults, describe)
	isFirst := r.both(condition, r.isZero(r.load(kept.site)))
	r.storeIf(isFirst, kept.site, r.number(len(r.out.faults)))
	for i, value := range values {
		r.storeIf(isFirst, kept.values[i], value)
	}
}

// reportFaults hands the thread's faults to the host, each unless another thread's came first.
func (r *rewriter) reportFaults() {
	for kind, kept := range r.kept {
		if kept.site == 0 {
			continue
		}
		site := r.load(kept.site)
		r.when(r.isSet(site), func() {
			r.when(r.isZero(r.setOnce(wordFaultSites+kind, site)), func() {
				values := make([]uint32, len(kept.values))
				for i, variable := range kept.values {
					values[i] = r.load(variable)
				}
				if kept.finish != nil {
					values = kept.finish(values)
				}
				for i, word := range slices.Concat([]uint32{r.param(paramDispatch)}, r.invocation(), values) {
					r.do(opStore, r.reportWord(r.number(faultRecord(faultKind(kind))+i)), word)
				}
			})
		})
	}
}
