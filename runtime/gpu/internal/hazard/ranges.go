package hazard

import "slices"

// Interval is the bytes from Lo up to, but not including, Hi.
type Interval struct{ Lo, Hi int }

// Bytes returns the interval of size bytes from an offset.
func Bytes(offset, size int) Interval { return Interval{offset, offset + size} }

// Size returns the number of bytes.
func (r Interval) Size() int { return r.Hi - r.Lo }

// Overlaps tells whether the two share a byte.
func (r Interval) Overlaps(other Interval) bool { return r.Lo < other.Hi && other.Lo < r.Hi }

// Contains tells whether all of other lies in r.
func (r Interval) Contains(other Interval) bool { return r.Lo <= other.Lo && other.Hi <= r.Hi }

// Set is a set of bytes: sorted intervals that neither overlap nor touch.
type Set []Interval

// Unite returns the set of the intervals. It sorts them in place, so that each is added at the end.
func Unite(intervals []Interval) (set Set) {
	slices.SortFunc(intervals, func(a, b Interval) int { return a.Lo - b.Lo })
	for _, r := range intervals {
		set.Add(r)
	}
	return set
}

// firstAfter returns the index of the first interval that ends after position.
func (s Set) firstAfter(position int) int {
	lo, hi := 0, len(s)
	for lo < hi {
		if middle := (lo + hi) / 2; s[middle].Hi > position {
			hi = middle
		} else {
			lo = middle + 1
		}
	}
	return lo
}

// Overlaps tells whether the set has a byte of r.
func (s Set) Overlaps(r Interval) bool {
	i := s.firstAfter(r.Lo)
	return i < len(s) && s[i].Lo < r.Hi
}

// Add puts bytes into the set.
func (s *Set) Add(r Interval) {
	set := *s
	start := set.firstAfter(r.Lo - 1)
	end := start
	for ; end < len(set) && set[end].Lo <= r.Hi; end++ {
		r = Interval{min(r.Lo, set[end].Lo), max(r.Hi, set[end].Hi)}
	}
	if end == start+1 {
		set[start] = r
		return
	}
	*s = slices.Replace(set, start, end, r)
}

// Remove takes bytes out of the set.
func (s *Set) Remove(r Interval) {
	set := *s
	start := set.firstAfter(r.Lo)
	end := start
	rest := make([]Interval, 0, 2)
	for ; end < len(set) && set[end].Lo < r.Hi; end++ {
		if set[end].Lo < r.Lo {
			rest = append(rest, Interval{set[end].Lo, r.Lo})
		}
		if set[end].Hi > r.Hi {
			rest = append(rest, Interval{r.Hi, set[end].Hi})
		}
	}
	*s = slices.Replace(set, start, end, rest...)
}
