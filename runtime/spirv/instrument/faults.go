package instrument

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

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
	site   uint32 // holds 1 + an index into Shader.faults, or 0 while there is no fault
	values []uint32
	// finish, unless nil, turns the kept values into those for the report. It runs once, and not at every site.
	finish func(values []uint32) []uint32
}

// expect keeps a fault unless ok holds.
func (r *rewriter) expect(ok uint32, values []uint32, describe faultSite) {
	r.keepFault(faultOperation, r.Not(ok), values, describe)
}

// keepFault keeps a fault if the condition holds and the thread has none of that kind yet.
func (r *rewriter) keepFault(kind faultKind, condition uint32, values []uint32, describe faultSite) {
	kept := &r.kept[kind]
	for len(kept.values) < len(values) {
		kept.values = append(kept.values, r.PrivateWord())
	}
	r.out.faults = append(r.out.faults, describe)
	isFirst := r.Both(condition, r.hasNoFault(kind))
	r.StoreIf(isFirst, kept.site, r.Number(len(r.out.faults)))
	for i, value := range values {
		r.StoreIf(isFirst, kept.values[i], value)
	}
}

func (r *rewriter) hasNoFault(kind faultKind) uint32 {
	if r.kept[kind].site == 0 {
		r.kept[kind].site = r.PrivateWord()
	}
	return r.IsZero(r.Load(r.kept[kind].site))
}

// reportFaults hands the thread's foremost fault to the host, unless another thread's of that kind came first. One
// piece of code serves all the kinds, since each store takes lavapipe long to compile.
func (r *rewriter) reportFaults() {
	if len(r.out.faults) == 0 {
		return
	}
	site, kind := r.Number(0), r.Number(0)
	for k, kept := range slices.Backward(r.kept[:]) {
		if kept.site != 0 {
			own := r.Load(kept.site)
			site, kind = r.Choose(r.IsSet(own), own, site), r.Choose(r.IsSet(own), r.Number(k), kind)
		}
	}
	r.When(r.IsSet(site), func() {
		r.When(r.IsZero(r.setOnce(r.Plus(r.Number(wordFaultSites), kind), site)), func() {
			record := r.Plus(r.Number(wordFaultRecords), r.Times(kind, r.Number(faultRecordWords)))
			order := r.atomic(ir.OpAtomicIAdd, r.Number(wordFaultCount), r.Number(1))
			for i, word := range slices.Concat([]uint32{order, r.param(paramDispatch)}, r.invocation(), r.valuesOf(kind)) {
				r.Store(r.reportWord(r.Plus(record, r.Number(i))), word)
			}
		})
	})
}

// valuesOf returns the values for the report, given the id of a kind of fault.
func (r *rewriter) valuesOf(kind uint32) (chosen []uint32) {
	for k, kept := range r.kept {
		values := make([]uint32, len(kept.values))
		for i, variable := range kept.values {
			values[i] = r.Load(variable)
		}
		if kept.finish != nil {
			values = kept.finish(values)
		}
		for i, value := range values {
			if i == len(chosen) {
				chosen = append(chosen, value)
			} else {
				chosen[i] = r.Choose(r.Equal(kind, r.Number(k)), value, chosen[i])
			}
		}
	}
	return chosen
}
