package hazard

import (
	"math"

	"github.com/tidwall/btree"
)

// partition gives every byte of some memory a value. Neighbouring bytes share a piece until they need to differ.
// In the zero partition every byte has the zero value.
type partition[T any] struct {
	// Most buffers are always used whole, so the first interval that is asked for is kept without a tree.
	first  piece[T]
	pieces *btree.Map[int, *piece[T]] // by start; nil until a second interval is asked for
}

type piece[T any] struct {
	Interval
	value T
}

// cover cuts pieces so that some cover exactly r, which must not be empty, and returns those in list's memory.
func (p *partition[T]) cover(r Interval, list []*piece[T]) []*piece[T] {
	list = list[:0]
	if p.pieces == nil {
		if p.first.Size() == 0 || p.first.Interval == r {
			p.first.Interval = r
			return append(list, &p.first)
		}
		p.plantTree()
	}
	p.cutAt(r.Lo)
	p.cutAt(r.Hi)
	p.pieces.Ascend(r.Lo, func(lo int, found *piece[T]) bool {
		if lo < r.Hi {
			list = append(list, found)
		}
		return lo < r.Hi
	})
	return list
}

func (p *partition[T]) plantTree() {
	p.pieces = &btree.Map[int, *piece[T]]{}
	if p.first.Lo > 0 {
		p.pieces.Set(0, &piece[T]{Interval: Interval{0, p.first.Lo}})
	}
	p.pieces.Set(p.first.Lo, &p.first)
	p.pieces.Set(p.first.Hi, &piece[T]{Interval: Interval{p.first.Hi, math.MaxInt}})
}

func (p *partition[T]) cutAt(position int) {
	var lower *piece[T]
	p.pieces.Descend(position, func(_ int, found *piece[T]) bool {
		lower = found
		return false
	})
	if lower.Lo < position {
		upper := *lower
		lower.Hi, upper.Lo = position, position
		p.pieces.Set(position, &upper)
	}
}

// join makes one piece of two neighbours, with the first one's value.
func (p *partition[T]) join(first, next *piece[T]) {
	first.Hi = next.Hi
	p.pieces.Delete(next.Lo)
}

// overwrite makes one piece, with a new value, of what cover returned.
func (p *partition[T]) overwrite(list []*piece[T], value T) {
	for _, next := range list[1:] {
		p.join(list[0], next)
	}
	list[0].value = value
}
