package gpu

import "slices"

// interval is the bytes from lo up to, but not including, hi.
type interval struct{ lo, hi int }

func (r interval) overlaps(other interval) bool { return r.lo < other.hi && other.lo < r.hi }

func (r interval) contains(other interval) bool { return r.lo <= other.lo && other.hi <= r.hi }

// rangeSet is a set of bytes: sorted intervals that neither overlap nor touch.
type rangeSet []interval

// from returns the index of the first interval that ends after position.
func (s rangeSet) from(position int) int {
	lo, hi := 0, len(s)
	for lo < hi {
		if middle := (lo + hi) / 2; s[middle].hi > position {
			hi = middle
		} else {
			lo = middle + 1
		}
	}
	return lo
}

func (s rangeSet) overlaps(r interval) bool {
	i := s.from(r.lo)
	return i < len(s) && s[i].lo < r.hi
}

func (s *rangeSet) add(r interval) {
	set := *s
	start := set.from(r.lo - 1)
	end := start
	for ; end < len(set) && set[end].lo <= r.hi; end++ {
		r = interval{min(r.lo, set[end].lo), max(r.hi, set[end].hi)}
	}
	if end == start+1 {
		set[start] = r
		return
	}
	*s = slices.Replace(set, start, end, r)
}

// unite returns the set of the intervals, which it sorts so that each goes in at the end.
func unite(intervals []interval) (set rangeSet) {
	slices.SortFunc(intervals, func(a, b interval) int { return a.lo - b.lo })
	for _, r := range intervals {
		set.add(r)
	}
	return set
}

func (s *rangeSet) remove(r interval) {
	set := *s
	start := set.from(r.lo)
	end := start
	rest := make([]interval, 0, 2)
	for ; end < len(set) && set[end].lo < r.hi; end++ {
		if set[end].lo < r.lo {
			rest = append(rest, interval{set[end].lo, r.lo})
		}
		if set[end].hi > r.hi {
			rest = append(rest, interval{r.hi, set[end].hi})
		}
	}
	*s = slices.Replace(set, start, end, rest...)
}
