package fft

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"testing"
)

var (
	card  = GPU(1024, 49152)
	least = GPU(128, 16384)
)

func TestEveryPlanFitsItsDevice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lengths := []int{MaxLength, MaxLength - 1, 7 * 7 * 7 * 7 * 7 * 7 * 7 * 7 * 7}
	for _, prime := range []int{13, 17, 19, 23, 29, 31, 37, 41, 43} {
		lengths = append(lengths, prime*prime*prime, prime<<12)
	}
	for n := 1; n <= 70; n++ {
		smooth := 1
		for range random.IntN(9) {
			smooth *= []int{2, 2, 3, 5, 7, 11}[random.IntN(6)]
		}
		lengths = append(lengths, n, smooth, 1<<(n%25), 1+random.IntN(1<<(n%25)))
	}
	shared := regexp.MustCompile(`exchanged\[(\d+)\];`)
	for _, length := range lengths {
		for _, device := range []Device{card, least, GPU(1024, 32768), CPU(1024, 32768), CPU(128, 16384)} {
			transform := Transform{Kind(random.IntN(4)), length, length, []int{1, 1, 2, 3, 7, 100}[random.IntN(6)], random.IntN(2) == 0, random.IntN(3) == 0}
			plan := NewPlan(transform, device)
			for _, pass := range slices.Concat(plan.Filter, plan.Passes) {
				k, bytes := pass.Kernel, 0
				if found := shared.FindStringSubmatch(k.Source()); found != nil {
					words, _ := strconv.Atoi(found[1])
					bytes = words * k.wordBytes()
				}
				if k.threads < 1 || k.threads > device.MaxThreads || bytes > device.SharedBytes || k.lines%k.inWidth+k.lines%k.outWidth != 0 {
					t.Fatalf("%+v has a kernel with %d shared bytes: %+v", transform, bytes, k)
				}
			}
		}
	}
}

func TestPassesOverMemory(t *testing.T) {
	for _, c := range []struct {
		kind                  Kind
		length, inner, passes int
	}{
		{Forward, 1, 1, 1}, {Forward, 16384, 1, 1}, {Forward, 6720, 1, 1}, {Forward, 4096, 4096, 1}, {Forward, 1024, 3, 1},
		{Forward, 1 << 16, 1, 2}, {Forward, 1 << 20, 1, 2}, {Forward, 1 << 24, 1, 3},
		{Forward, 1009, 1, 1}, {Inverse, 4099, 1, 1}, {Forward, 65537, 1, 3},
		{FromReal, 16, 1, 1}, {FromReal, 16384, 1, 1}, {FromReal, 1001, 1, 1}, {ToReal, 1 << 20, 1, 2},
	} {
		if got := len(NewPlan(Transform{c.kind, c.length, c.length, c.inner, false, false}, card).Passes); got != c.passes {
			t.Errorf("%+v takes %d passes", c, got)
		}
	}
}

func TestNearbyAwkwardLengthsShareKernels(t *testing.T) {
	kernel := func(length int) Kernel {
		return NewPlan(Transform{Forward, length, length, 1, false, false}, card).Passes[0].Kernel
	}
	if kernel(1009) != kernel(1013) {
		t.Error("two primes that are convolved at one length have different kernels")
	}
}
