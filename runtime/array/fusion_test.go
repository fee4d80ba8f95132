package array_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/vkscript/vkscript/runtime/array"
	"github.com/vkscript/vkscript/runtime/gpu"
)

func TestFusionFromGo(t *testing.T) {
	device := must(gpu.Open(gpu.Options{}))
	defer func() { ok(device.Close(context.Background())) }()
	lib := array.New(device, nil)
	upload := func(values ...float32) *array.Array { return array.Of(must(gpu.Upload(device, values))) }
	expect := func(t *testing.T, a *array.Array, want ...float32) {
		t.Helper()
		if got := must(gpu.Download[float32](t.Context(), must(lib.Plain(a)))); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	scaledSum := func(lib array.Library, x *array.Array, scale int) (scaled, sum *array.Array) {
		scaled = must(lib.Apply("*", x, scale))
		return scaled, must(lib.Reduce(scaled, array.Sum, array.ReduceOptions{}))
	}

	t.Run("one kernel serves any length and number", func(t *testing.T) {
		var sources []string
		fusion := array.Fusion{OnKernel: func(_ string, _ gpu.Site, glsl string) { sources = append(sources, glsl) }}
		for _, length := range []int{3, 1000} {
			scaled, sum := scaledSum(lib.Within(&fusion), upload(slices.Repeat([]float32{2}, length)...), length)
			ok(fusion.Issue(sum))
			expect(t, sum, float32(2*length*length))
			if _, err := scaled.Buffer(); err == nil {
				t.Error("a result that nothing kept has memory")
			}
		}
		if len(sources) != 2 || sources[0] != sources[1] {
			t.Errorf("two runs took %d dispatches of %d kernels", len(sources), len(slices.Compact(sources)))
		}
	})

	t.Run("a failure issues nothing", func(t *testing.T) {
		x, failure := upload(1, 2), errors.New("no")
		_, err := lib.Fuse(func(lib array.Library) ([]*array.Array, error) {
			ok(lib.Fill(x, 0))
			return nil, failure
		})
		if !errors.Is(err, failure) {
			t.Errorf("got the error %v", err)
		}
		expect(t, x, 1, 2)
	})

	t.Run("the caller's commands keep their order", func(t *testing.T) {
		x := upload(1, 2)
		sums := must(lib.Fuse(func(lib array.Library) ([]*array.Array, error) {
			_, before := scaledSum(lib, x, 2)
			ok(lib.Recorder().Fill(must(x.Buffer()), 10))
			_, after := scaledSum(lib, x, 2)
			return []*array.Array{before, after}, nil
		}))
		expect(t, sums[0], 6)
		expect(t, sums[1], 40)
	})

	t.Run("goroutines share a library", func(t *testing.T) {
		x := upload(1, 2, 3)
		var group sync.WaitGroup
		for scale := range 8 {
			group.Go(func() {
				sums := must(lib.Fuse(func(lib array.Library) ([]*array.Array, error) {
					_, sum := scaledSum(lib, x, scale)
					return []*array.Array{sum}, nil
				}))
				expect(t, sums[0], float32(6*scale))
			})
		}
		group.Wait()
	})
}
