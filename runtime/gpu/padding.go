package gpu

import "slices"

// The validation layer takes a raw dispatch to touch all that is bound, also the padding around each range. Under the
// layer, a recording therefore gets a barrier where padding meets another access. It gets none elsewhere, since that
// would hide a barrier that is missing.

// paddingHazards holds the accesses since the last barrier that the recording added.
type paddingHazards struct{ bound, padding map[*storage][]access }

// follow takes the next op and all that it binds. It tells whether a barrier comes before it.
func (p *paddingHazards) follow(o *op, bound []access, fenced bool) bool {
	padding := paddingOf(o)
	if fenced = fenced || meet(padding, p.bound) || meet(bound, p.padding); fenced || p.bound == nil {
		p.bound, p.padding = map[*storage][]access{}, map[*storage][]access{}
	}
	note := func(in map[*storage][]access, accesses []access) {
		for _, a := range accesses {
			in[a.Memory] = append(in[a.Memory], a)
		}
	}
	note(p.bound, bound)
	note(p.padding, padding)
	return fenced
}

func meet(later []access, earlier map[*storage][]access) bool {
	return slices.ContainsFunc(later, func(a access) bool {
		return slices.ContainsFunc(earlier[a.Memory], func(b access) bool { return (a.Writes() || b.Writes()) && a.Overlaps(b.Interval) })
	})
}

func paddingOf(o *op) (padding []access) {
	for _, b := range o.bound {
		if slot := &o.kernel.code.slots[b.slot]; o.raw && slot.Used && b.storage != nil {
			wide, end := b.widened(), b.offset+b.size
			padding = appendAccess(padding, span{b.storage, wide.offset, b.offset - wide.offset}, slot.scope)
			padding = appendAccess(padding, span{b.storage, end, wide.offset + wide.size - end}, slot.scope)
		}
	}
	return padding
}
