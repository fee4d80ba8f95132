package gpu

import (
	"context"
	"slices"

	"github.com/vkscript/vkscript/runtime/layout"
)

// New memory is zeroed at its first use, and not at all if that use overwrites it. All that is due is then zeroed
// together, behind one barrier.

func (d *Device) zeroLater(s *storage) {
	if s.unzeroed = s.size; !s.listed && s.size > 0 {
		s.listed, d.unzeroed = true, append(d.unzeroed, s.allocation)
	}
}

func (d *Device) zeroFor(ctx context.Context, s *Stream, o *op) error {
	for last := len(d.unzeroed) - 1; last >= 0 && d.unzeroed[last].unzeroed == 0; last-- {
		d.unzeroed[last].listed, d.unzeroed = false, d.unzeroed[:last]
	}
	if o.kind == opInitImage {
		return nil
	}
	d.accesses = o.appendAccesses(d.accesses[:0])
	needed := o.isWild() || slices.ContainsFunc(d.accesses, func(a access) bool {
		return a.unzeroed > 0 && (a.storage != o.dst.storage || !o.overwritesAll())
	})
	clear(d.accesses)
	if !needed {
		return nil
	}
	return d.zeroAll(ctx, s)
}

func (d *Device) zeroAll(ctx context.Context, s *Stream) error {
	var zeros [16]byte // the largest texel
	for len(d.unzeroed) > 0 {
		a := d.unzeroed[len(d.unzeroed)-1]
		if a.unzeroed > 0 {
			q, size, pattern := s.queue, layout.RoundUp(a.unzeroed, 4), zeros[:4]
			if a.image != nil {
				q, size, pattern = d.queues[0], a.unzeroed, zeros[:]
			}
			if err := q.issue(ctx, &op{kind: opFill, dst: (&storage{allocation: a, size: size}).whole(), data: pattern}); err != nil {
				return err
			}
		}
		a.unzeroed, a.listed, d.unzeroed = 0, false, d.unzeroed[:len(d.unzeroed)-1]
	}
	return nil
}
