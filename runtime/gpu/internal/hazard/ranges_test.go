package hazard

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSetMatchesBits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var set Set
	var bits [100]bool
	for range 20000 {
		lo := random.IntN(len(bits) - 12)
		r, adding := Interval{lo, lo + 1 + random.IntN(12)}, random.IntN(2) == 0
		if got, want := set.Overlaps(r), slices.Contains(bits[r.Lo:r.Hi], true); got != want {
			t.Fatalf("%v overlaps %v: %v", set, r, got)
		}
		if adding {
			set.Add(r)
		} else {
			set.Remove(r)
		}
		for i := r.Lo; i < r.Hi; i++ {
			bits[i] = adding
		}
		for i := 1; i < len(set); i++ {
			if set[i-1].Hi >= set[i].Lo {
				t.Fatalf("%v is not sorted and apart", set)
			}
		}
	}
}
