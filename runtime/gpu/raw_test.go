package gpu_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vkscript/vkscript/runtime/gpu"
)

func TestRawDispatchBindsFromTheAlignedStart(t *testing.T) {
	d := must(validated(t).Open(gpu.Options{}))
	k := must(d.NewKernel(compile(`
		layout(local_size_x = 2) in;
		layout(binding = 0) buffer Y { float y[]; };
		layout(push_constant) uniform P { uint first; };
		void main() { y[first + gl_LocalInvocationID.x] += 1; }`), gpu.KernelOptions{}))
	whole := floats(d, 100)
	part := must(whole.Slice(67, 2)).Range()
	first := []uint32{uint32(part.Offset % gpu.RawAlignment / 4)}
	ok(d.Stream().DispatchRaw(k, 1, gpu.AsBytes(first), []gpu.Range{part}))
	expectFloats(t, must(whole.Slice(66, 4)), 0, 1, 1, 0)

	part.Size = 400
	if d.Stream().DispatchRaw(k, 1, nil, []gpu.Range{part}) == nil {
		t.Error("a range past the end was taken")
	}
}

func TestTheLayerSeesARawDispatchsRangeButNotItsPadding(t *testing.T) {
	for copied, wantsHazard := range map[int]bool{65: false, 67: true} {
		var messages atomic.Int32
		instance := must(gpu.NewInstance(gpu.InstanceOptions{Validate: func(string) { messages.Add(1) }}))
		d := must(instance.Open(gpu.Options{}))
		k := must(d.NewKernel(compile("layout(binding = 0) buffer Y { float y[]; }; void main() { y[3] = 1; }"), gpu.KernelOptions{}))
		whole, commands := floats(d, 100), must(d.NewCommandBuffer(gpu.CommandBufferOptions{Barriers: gpu.BarriersUnchecked}))
		ok(commands.DispatchRaw(k, 1, nil, []gpu.Range{must(whole.Slice(67, 2)).Range()}))
		ok(commands.Copy(floats(d, 2), must(whole.Slice(copied, 2))))
		must(commands.Submit(gpu.SubmitOptions{}))
		ok(instance.Close(t.Context()))
		if n := messages.Load(); n > 0 != wantsHazard {
			t.Errorf("a copy from element %d with no barrier gave %d messages", copied, n)
		}
	}
}

func TestDeferredCommandsRunWhenIssued(t *testing.T) {
	d := must(validated(t).Open(gpu.Options{}))
	x, y := floats(d, 2), floats(d, 2)
	var kept []*gpu.Deferred
	later := d.Stream().Deferring(func(c *gpu.Deferred) { kept = append(kept, c) })
	ok(later.Write(x, 0, []float32{1, 2}))
	ok(later.Dispatch(newSaxpy(d), gpu.Threads(2), gpu.Args{"x": x, "y": y, "a": 2}))
	later.Free(x)
	ok(later.Fill(x, 1))
	expectFloats(t, x, 0, 0)

	written := map[gpu.Range]bool{}
	kept[1].Touches(func(bytes gpu.Range, writes bool) { written[bytes] = writes })
	if len(written) != 2 || written[x.Range()] || !written[y.Range()] {
		t.Errorf("the dispatch touches %v", written)
	}
	for _, c := range kept[:3] {
		ok(c.Issue())
	}
	expectFloats(t, y, 2, 4)
	if err := kept[3].Issue(); !errors.Is(err, gpu.ErrFreed) {
		t.Errorf("a fill after the free gave %v", err)
	}
}

func TestAVettedKernelsRaceShowsOnlyUnderCheckRaces(t *testing.T) {
	racy := compile(`
		layout(local_size_x = 2) in;
		layout(binding = 0) buffer Y { float y[]; };
		shared uint last;
		void main() { last = gl_LocalInvocationIndex; y[gl_LocalInvocationIndex] = last; }`)
	for _, c := range []struct {
		opts             gpu.Options
		vetted, reported bool
	}{{gpu.Options{Check: true}, false, true}, {gpu.Options{Check: true}, true, false}, {gpu.Options{CheckRaces: true}, true, true}} {
		d := must(validated(t).Open(c.opts))
		y := floats(d, 2)
		ok(d.Stream().DispatchRaw(must(d.NewKernel(racy, gpu.KernelOptions{Vetted: c.vetted})), 1, nil, []gpu.Range{y.Range()}))
		_, err := gpu.Download[float32](t.Context(), y)
		if err != nil != c.reported || c.reported && !strings.Contains(err.Error(), "race on last") {
			t.Errorf("vetted %v, CheckRaces %v: got %v", c.vetted, c.opts.CheckRaces, err)
		}
	}
}
