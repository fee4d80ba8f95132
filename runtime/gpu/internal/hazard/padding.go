package hazard

import "slices"

// Padding finds the false hazards that the validation layer would report. The layer takes a dispatch to touch all that
// is bound, also the padding around a range that was widened to an aligned start. Under the layer, a recording
// therefore gets a barrier where padding meets another use. It gets no others, since they would keep the layer from
// finding a barrier that is really missing.
type Padding[M comparable] struct {
	bound, padding map[M][]Use[M] // since the last barrier
}

// Follow takes all that the next command binds, the padding within that, and whether a barrier comes before it anyway.
// It tells whether one must.
func (p *Padding[M]) Follow(bound, padding []Use[M], hasBarrier bool) bool {
	hasBarrier = hasBarrier || meet(padding, p.bound) || meet(bound, p.padding)
	if hasBarrier || p.bound == nil {
		p.bound, p.padding = map[M][]Use[M]{}, map[M][]Use[M]{}
	}
	for _, u := range bound {
		p.bound[u.Memory] = append(p.bound[u.Memory], u)
	}
	for _, u := range padding {
		p.padding[u.Memory] = append(p.padding[u.Memory], u)
	}
	return hasBarrier
}

func meet[M comparable](later []Use[M], earlier map[M][]Use[M]) bool {
	return slices.ContainsFunc(later, func(a Use[M]) bool {
		return slices.ContainsFunc(earlier[a.Memory], func(b Use[M]) bool { return (a.Writes() || b.Writes()) && a.Overlaps(b.Interval) })
	})
}
