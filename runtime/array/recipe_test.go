package array_test

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/vkscript/vkscript/runtime/array"
	"github.com/vkscript/vkscript/runtime/gpu"
)

// A call that repeats an earlier one's shapes follows its recipe. These differ from the earlier one in all else.
func TestCallsThatLookAlike(t *testing.T) {
	device := must(gpu.Open(gpu.Options{}))
	defer func() { ok(device.Close(context.Background())) }()
	lib := array.New(device, nil)
	upload := func(values ...int8) *array.Array { return array.Of(must(gpu.Upload(device, values))) }
	expect := func(t *testing.T, a *array.Array, want ...int8) {
		t.Helper()
		if got := must(gpu.Download[int8](t.Context(), must(lib.Plain(a)))); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}

	t.Run("numbers are each call's own, and are checked", func(t *testing.T) {
		expect(t, must(lib.Apply("//", upload(12, 7), 3)), 4, 2)
		expect(t, must(lib.Apply("//", upload(20, 9), 4)), 5, 2)
		for divisor, want := range map[int]string{0: "which is 0", 128: "cast the buffer"} {
			if _, err := lib.Apply("//", upload(1, 2), divisor); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("dividing by %d gave the error %v", divisor, err)
			}
		}
	})

	t.Run("an out that overlaps is noticed", func(t *testing.T) {
		reversed := func(a *array.Array) *array.Array { return must(a.Narrow(0, 3, 4, -1)) }
		x, y := upload(1, 2, 3, 4), upload(0, 0, 0, 0)
		ok(lib.Copy(y, reversed(x)))
		ok(lib.Copy(x, reversed(x)))
		expect(t, x, 4, 3, 2, 1)
		expect(t, y, 4, 3, 2, 1)
	})

	t.Run("a fused function repeats a call on other arrays", func(t *testing.T) {
		for turn := range int8(2) {
			x, y := upload(1, turn), upload(10, 20)
			results := must(lib.Fuse(func(lib array.Library) ([]*array.Array, error) {
				a, b := must(lib.Apply("*", x, 2)), must(lib.Apply("*", y, 3))
				return []*array.Array{must(lib.Apply("-", a, b)), must(lib.Apply("-", b, a))}, nil
			}))
			expect(t, results[0], -28, 2*turn-60)
			expect(t, results[1], 28, 60-2*turn)
		}
	})

	t.Run("no recipe keeps its arrays alive", func(t *testing.T) {
		must(lib.Scan(upload(1, 2, 3), array.ScanOptions{Result: array.Result{Type: upload(0).Type()}}))
		ok(device.Stream().Sync(t.Context()))
		runtime.GC()
		before := device.Stats().UsedBytes
		must(lib.Scan(upload(make([]int8, 5)...), array.ScanOptions{Result: array.Result{Type: upload(0).Type()}}))
		ok(device.Stream().Sync(t.Context()))
		runtime.GC()
		if after := device.Stats().UsedBytes; after != before {
			t.Errorf("%d bytes are in use, and %d were before", after, before)
		}
	})
}
