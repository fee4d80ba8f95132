package memory

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

func TestClassesWasteLittleAndKeepToTheLimit(t *testing.T) {
	config := largeCard
	config.LargestBuffer = 3*gib - 1
	r := newRig(t, config)
	for size := 0; size < 2*gib; size += size/7 + 1 {
		if class := r.BufferClass(ForDevice, size).Bytes; class < size || class%smallestClass != 0 || class > size+size/8+smallestClass {
			t.Fatalf("%d bytes get %d", size, class)
		}
	}
	if got := r.buffer(3*gib - 100).Class().Bytes; got > config.LargestBuffer {
		t.Errorf("a buffer of %d bytes was made", got)
	}
}

func TestLiveAllocationsNeverOverlap(t *testing.T) {
	r, random := newRig(t, integrated), rand.New(rand.NewPCG(7, 8))
	var live []*Allocation
	for range 3000 {
		if len(live) > 50 {
			i := random.IntN(len(live))
			r.Release(live[i])
			live = slices.Delete(live, i, i+1)
		}
		a := r.buffer(random.IntN(1 << random.IntN(27)))
		for _, other := range live {
			if a.place.block == other.place.block && a.place.bytes.Overlaps(other.place.bytes) {
				t.Fatalf("%v overlaps %v", a.place, other.place)
			}
		}
		live = append(live, a)
	}
}

func TestRecycling(t *testing.T) {
	r := newRig(t, largeCard)
	r.device.busy = true
	for name, test := range map[string]struct {
		class    Class
		recycled bool
	}{
		"a buffer":                       {r.BufferClass(ForDevice, mib), true},
		"an image":                       {Class{Bytes: 400, Image: vk.ImageSpec{Dims: 1, Extent: [3]uint32{100}}}, true},
		"memory that the host writes to": {r.BufferClass(ForUpload, mib), false},
	} {
		first := r.get(test.class)
		r.Release(first)
		if recycled := r.get(test.class) == first; recycled != test.recycled {
			t.Errorf("%s, in use by the device: recycled is %v", name, recycled)
		}
	}
}

func TestPinsPutOffRecycling(t *testing.T) {
	r := newRig(t, largeCard)
	plain, addressed := r.buffer(mib), r.leased(2*mib)
	r.Address(addressed.Allocation)
	r.Pin(plain)
	r.PinAddressed()
	r.Release(plain)
	r.Release(addressed.Allocation)
	if r.buffer(mib) == plain || r.buffer(2*mib) == addressed.Allocation {
		t.Error("pinned memory was given out")
	}
	r.Unpin(plain)
	r.UnpinAddressed()
	if r.buffer(mib) != plain || r.buffer(2*mib) != addressed.Allocation {
		t.Error("unpinned memory was not given out")
	}
}

// Each loop keeps its last few results and drops the rest. After a while it must live on what it has.
func TestLoopsThatDropTheirResults(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for name, loop := range map[string]struct {
		size        func(turn int) int
		keep, turns int
		steady      bool
	}{
		"small":       {func(int) int { return mib / 4 }, 5, 4000, true},
		"middling":    {func(int) int { return 17 * mib }, 5, 200, true},
		"large":       {func(int) int { return 300 * mib }, 2, 40, true},
		"mixed":       {func(turn int) int { return []int{4, 9 * mib, mib, 40 * mib, 9 * mib}[turn%5] }, 10, 400, true},
		"growing":     {func(turn int) int { return (40 + turn) * mib }, 2, 100, false},
		"of any size": {func(int) int { return mib + random.IntN(60*mib) }, 8, 200, false},
	} {
		for device, config := range map[string]Config{"a card": largeCard, "integrated": integrated} {
			r, kept := newRig(t, config), make([]*Lease, loop.keep)
			sizes, mostLive, createdByHalf := make([]int, loop.keep), 0, 0
			for turn := range loop.turns {
				size := loop.size(turn)
				result, live := r.leased(size), size
				for i, other := range kept {
					live += sizes[i]
					if other != nil && other.Allocation == result.Allocation {
						t.Fatalf("%s on %s: memory in use was given out again", name, device)
					}
				}
				kept[turn%loop.keep], sizes[turn%loop.keep], mostLive = result, size, max(mostLive, live)
				if held := r.blocks.reserved; held > 3*mostLive+128*mib {
					t.Fatalf("%s on %s: %d MiB are held for %d", name, device, held/mib, mostLive/mib)
				}
				if turn == loop.turns/2 {
					createdByHalf = r.device.created
				}
			}
			// A card that has collected ahead at first may still grow to its full allowance.
			if late := r.device.created - createdByHalf; loop.steady && late > createdByHalf {
				t.Errorf("%s on %s: %d buffers were created in the first half, and %d in the second", name, device, createdByHalf, late)
			} else if loop.steady && r.device.created > loop.turns/3 {
				t.Errorf("%s on %s: %d buffers were created in %d turns", name, device, r.device.created, loop.turns)
			}
		}
	}
}

func TestALeaseThatWasEndedKeepsNothingForTheNextOwner(t *testing.T) {
	r := newRig(t, largeCard)
	first := r.leased(mib)
	r.End(first)
	second := r.leased(mib)
	runtime.GC()
	if second.Allocation != first.Allocation || r.buffer(mib) == second.Allocation {
		t.Fatal("the second owner did not get the memory, or not alone")
	}
	runtime.KeepAlive(second)
	r.collectNow()
	if r.buffer(mib) != first.Allocation {
		t.Error("the memory did not come back once its second owner had dropped it")
	}
}

func TestTemporariesThatAreFreedAreNotEvicted(t *testing.T) {
	r := newRig(t, largeCard)
	input := r.leased(10 * mib)
	for turn := range 100 {
		r.Release(r.buffer([]int{900, 40, 300, 1000, 500}[turn%5] * mib))
	}
	if r.device.created > 10 {
		t.Errorf("%d buffers were created", r.device.created)
	}
	runtime.KeepAlive(input)
}

// No collection need fall on the moment at which a call has the most temporaries, yet the pool must keep them all.
func TestTemporariesThatAreNeededTogetherAreNotEvicted(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	for range 40 {
		r := newRig(t, largeCard)
		input, sizes := r.leased(random.IntN(200*mib)), make([]int, 2+random.IntN(12))
		for i := range sizes {
			sizes[i] = (40 + random.IntN(100)) * mib
		}
		for range 12 {
			var temporaries []*Allocation
			for _, size := range sizes {
				temporaries = append(temporaries, r.buffer(size))
			}
			for _, a := range temporaries {
				r.Release(a)
			}
			r.collectNow()
			r.Release(r.buffer(mib + random.IntN(mib)))
		}
		if r.device.created > len(sizes)+13 {
			t.Errorf("%d buffers were created for %v", r.device.created, sizes)
		}
		runtime.KeepAlive(input)
	}
}

func TestASettledLoopWithTemporariesWaitsForNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 14))
	for range 30 {
		r := newRig(t, largeCard)
		input, sizes := r.leased(random.IntN(200*mib)), make([]int, 2+random.IntN(5))
		for range 20 { // earlier work leaves other sizes in the cache
			r.Release(r.buffer((40 + random.IntN(300)) * mib))
		}
		for i := range sizes {
			sizes[i] = (40 + random.IntN(150)) * mib
		}
		for turn := range 12 {
			if turn == 6 {
				r.device.flushes = 0
			}
			var temporaries []*Allocation
			for _, size := range sizes {
				temporaries = append(temporaries, r.buffer(size))
			}
			for _, a := range temporaries {
				r.Release(a)
			}
		}
		if r.device.flushes > 0 {
			t.Errorf("it waited %d times for the collector with %v", r.device.flushes, sizes)
		}
		runtime.KeepAlive(input)
	}
}

func TestRunningOutReclaimsFirst(t *testing.T) {
	r := newRig(t, cardWithWindow)
	r.device.busy = true
	r.leased(7 * gib)
	r.Release(r.buffer(6 * gib))
	if err := r.Trim(t.Context()); err != nil || r.Stats().Reserved != 0 {
		t.Errorf("%+v is left: %v", r.Stats(), err)
	}
}

func TestTheCountOfBlocksKeepsToTheLimit(t *testing.T) {
	config := largeCard
	config.MostAllocations = 3
	r := newRig(t, config)
	for range 3 {
		r.buffer(100 * mib)
	}
	if _, _, err := r.Get(t.Context(), r.BufferClass(ForDevice, 100*mib)); !errors.Is(err, vk.ErrOutOfMemory) {
		t.Errorf("a fourth block gave %v", err)
	}
}

func TestTexelViewsAreBounded(t *testing.T) {
	r := newRig(t, largeCard)
	a := r.buffer(mib)
	for size := range 3 * MostTexelViews {
		r.LimitTexelViews(a)
		if _, err := r.TexelView(a, 1, 0, size, nil); err != nil || r.device.objects > MostTexelViews+3 {
			t.Fatalf("there are %d objects: %v", r.device.objects, err)
		}
	}
}

func TestOnlyLiveMemoryIsZeroed(t *testing.T) {
	r := newRig(t, largeCard)
	due, overwritten, released := r.buffer(8), r.buffer(8), r.buffer(8)
	for _, a := range []*Allocation{due, overwritten, released} {
		r.ZeroLater(a, 8)
	}
	overwritten.CancelZeroing()
	r.Release(released)
	if r.NextUnzeroed() != due {
		t.Error("the wrong allocation is due")
	}
	due.CancelZeroing()
	if r.NextUnzeroed() != nil {
		t.Error("something is still due")
	}
}
