package gpu_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/layout"
)

// paths are the ways through the runtime that differ most.
var paths = map[string][]string{"default": nil, "fallbacks": {"unified_memory", "timeline_semaphores", "push_descriptors", "coherent_memory"}}

func onEachPath(t *testing.T, test func(t *testing.T, d *gpu.Device)) {
	t.Helper()
	for name, disable := range paths {
		t.Run(name, func(t *testing.T) { test(t, must(validated(t).Open(gpu.Options{Disable: disable}))) })
	}
}

func TestManyGoroutines(t *testing.T) {
	onEachPath(t, func(t *testing.T, d *gpu.Device) {
		const workers, rounds = 6, 40
		saxpy, x, total := newSaxpy(d), must(gpu.Upload(d, []float32{1, 2})), floats(d, 2)
		var group sync.WaitGroup
		for worker := range workers {
			group.Go(func() {
				stream, timeline, own := must(d.NewStream(gpu.KindCompute)), must(d.NewSemaphore(0)), newSaxpy(d)
				for round := range uint64(rounds) {
					y := floats(d, 2)
					ok(stream.Dispatch(saxpy, gpu.Threads(2), gpu.Args{"x": x, "y": total, "a": 1}))
					commands := must(d.NewCommandBuffer(gpu.CommandBufferOptions{}))
					ok(commands.Dispatch(own, gpu.Threads(2), gpu.Args{"x": x, "y": y, "a": worker}))
					must(stream.Run(commands, gpu.SubmitOptions{Wait: []gpu.Point{{Semaphore: timeline, Value: round + 1}}}))
					group.Go(func() { ok(timeline.Signal(round + 1)) })
					expectFloats(t, y, float32(worker), float32(2*worker))
					if round%2 == 0 {
						y.Free()
					} else if round%13 == 0 {
						runtime.GC()
						d.Stats()
					}
				}
			})
		}
		group.Wait()
		expectFloats(t, total, workers*rounds, 2*workers*rounds)
	})
}

func TestCloseWhileOthersWork(t *testing.T) {
	onEachPath(t, func(t *testing.T, d *gpu.Device) {
		saxpy, never, data := newSaxpy(d), must(d.NewSemaphore(0)), make([]byte, 5<<20)
		x, big := floats(d, 64), floats(d, len(data)/4)
		var started, ended sync.WaitGroup
		for _, work := range []func() error{
			func() error { return d.Stream().Dispatch(saxpy, gpu.Threads(64), gpu.Args{"x": x, "y": x, "a": 1}) },
			func() error { return d.Stream().Update(big, data) },
			func() error { _, err := x.Bytes(t.Context()); return err },
			func() error { _, err := d.NewKernel(saxpyCode(), gpu.KernelOptions{}); return err },
			func() error { return never.Wait(t.Context(), 1) },
		} {
			started.Add(1)
			ended.Go(func() {
				started.Done()
				err := work()
				for err == nil {
					err = work()
				}
				if !errors.Is(err, gpu.ErrClosed) {
					t.Error(err)
				}
			})
		}
		started.Wait()
		time.Sleep(20 * time.Millisecond)
		ok(d.Close(t.Context()))
		ended.Wait()
		if stats := d.Stats(); stats.ReservedBytes != 0 || stats.LiveBuffers != 0 {
			t.Errorf("a closed device has %+v", stats)
		}
	})
}

func TestLargeTransfers(t *testing.T) {
	onEachPath(t, func(t *testing.T, d *gpu.Device) {
		data := make([]byte, 9<<20+3)
		must(rand.NewChaCha8([32]byte{}).Read(data))
		whole := must(d.NewBuffer(layout.Raw, []int{len(data) + 2}, gpu.BufferOptions{}))
		part := must(whole.Slice(1, len(data)))
		for name, load := range map[string]func() error{
			"Update":     func() error { return d.Stream().Update(part, data) },
			"Load":       func() error { return part.Load(t.Context(), bytes.NewReader(data)) },
			"LoadStream": func() error { return part.LoadStream(t.Context(), iotest.HalfReader(bytes.NewReader(data))) },
		} {
			ok(d.Stream().Fill(part, 1))
			ok(load())
			var saved bytes.Buffer
			ok(part.Save(t.Context(), &saved))
			all := must(whole.Bytes(t.Context()))
			if !bytes.Equal(saved.Bytes(), data) || !bytes.Equal(all[1:len(all)-1], data) || all[0] != 0 || all[len(all)-1] != 0 {
				t.Errorf("%s changed the bytes", name)
			}
		}

		whole.Free()
		fresh := must(d.NewBuffer(layout.Raw, whole.Shape(), gpu.BufferOptions{}))
		if err := fresh.Load(t.Context(), bytes.NewReader(data[:3<<20])); err == nil {
			t.Error("a short source was accepted")
		}
		if rest := must(fresh.Bytes(t.Context()))[4<<20:]; bytes.Count(rest, []byte{0}) != len(rest) {
			t.Error("a failed load left the last owner's bytes in a new buffer")
		}
	})
}

func TestErrorClasses(t *testing.T) {
	instance := validated(t)
	d := must(instance.Open(gpu.Options{}))
	errorOf := func(_ any, err error) error { return err }
	freed, never := floats(d, 1), must(d.NewSemaphore(0))
	freed.Free()
	expired, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	for want, got := range map[error]error{
		gpu.ErrUnavailable:       errorOf(instance.Open(gpu.Options{Device: "no such device"})),
		gpu.ErrUnsupported:       errorOf(instance.Open(gpu.Options{Extensions: []string{"VK_NO_such_extension"}})),
		gpu.ErrOutOfMemory:       errorOf(d.NewBuffer(layout.Raw, []int{1 << 40}, gpu.BufferOptions{})),
		gpu.ErrFreed:             d.Stream().Fill(freed, 1),
		gpu.ErrDeadlock:          never.Wait(gpu.SoleSignaller(t.Context()), 1),
		context.DeadlineExceeded: never.Wait(expired, 1),
	} {
		if !errors.Is(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestWrapLeavesTheDeviceAlive(t *testing.T) {
	owner := must(validated(t).Open(gpu.Options{}))
	handles := owner.Handles()
	for _, features := range [][]string{handles.Features, nil} {
		if handles.Features = features; features == nil {
			handles.Extensions = nil
		}
		wrapped := must(gpu.Wrap(handles, gpu.Options{}))
		x, y := must(gpu.Upload(wrapped, []float32{1, 2, 3, 4})), floats(wrapped, 4)
		ok(wrapped.Stream().Dispatch(newSaxpy(wrapped), gpu.Threads(64), gpu.Args{"x": x, "y": must(y.Slice(0, 2)), "a": 3}))
		expectFloats(t, y, 3, 6, 0, 0)
		ok(wrapped.Close(t.Context()))
	}
	y := floats(owner, 2)
	ok(owner.Stream().Fill(y, 5))
	expectFloats(t, y, 5, 5)
}

func TestReplaceReachesRecordedCommands(t *testing.T) {
	d := must(validated(t).Open(gpu.Options{}))
	edited := func(old, text string) *gpu.Kernel {
		return must(d.NewKernel(compile(strings.ReplaceAll(saxpySource, old, text)), gpu.KernelOptions{}))
	}
	saxpy, x, y := newSaxpy(d), must(gpu.Upload(d, []float32{1, 2})), floats(d, 2)
	commands := must(d.NewCommandBuffer(gpu.CommandBufferOptions{}))
	ok(commands.Dispatch(saxpy, gpu.Threads(2), struct {
		X, Y *gpu.Buffer
		A    float32
	}{x, y, 10}))
	must(commands.Submit(gpu.SubmitOptions{}))
	ok(saxpy.Replace(edited("a * x[i]", "a + x[i]")))
	must(commands.Submit(gpu.SubmitOptions{}))
	if err := saxpy.Replace(edited("float a;", "int a;")); !errors.Is(err, gpu.ErrArgumentsChanged) {
		t.Errorf("got %v", err)
	}
	must(commands.Submit(gpu.SubmitOptions{}))
	expectFloats(t, y, 10+11+11, 20+12+12)
}

func TestDispatchDoesNotAllocate(t *testing.T) {
	d := must(gpu.Open(gpu.Options{}))
	defer func() { ok(d.Close(t.Context())) }()
	saxpy, args := newSaxpy(d), gpu.Args{"x": floats(d, 64), "y": floats(d, 64), "a": 2.5}
	const dispatches = 2000
	run := func() {
		for range dispatches {
			ok(d.Stream().Dispatch(saxpy, gpu.Threads(64), args))
		}
		ok(d.Sync(t.Context()))
	}
	// New batches and each poll of a wait allocate too, the more the slower the device is. What a dispatch itself
	// allocates shows in every run, so one clean run is proof.
	var each float64
	for range 30 {
		if each = testing.AllocsPerRun(1, run) / dispatches; each <= 0.05 {
			return
		}
	}
	t.Errorf("%.3f allocations a dispatch", each)
}

func BenchmarkRecord(b *testing.B) {
	d := must(gpu.Open(gpu.Options{}))
	defer func() { ok(d.Close(b.Context())) }()
	saxpy, args := newSaxpy(d), gpu.Args{"x": floats(d, 64), "y": floats(d, 64), "a": 2.5}
	commands := must(d.NewCommandBuffer(gpu.CommandBufferOptions{}))
	for b.Loop() {
		ok(commands.Dispatch(saxpy, gpu.Threads(64), args))
	}
}

func BenchmarkChain(b *testing.B) {
	d := must(gpu.Open(gpu.Options{}))
	defer func() { ok(d.Close(b.Context())) }()
	x, y, saxpy := floats(d, 1024), floats(d, 1024), newSaxpy(d)
	ok(d.Stream().Fill(x, 1))
	args := gpu.Args{"x": x, "y": y, "a": 1.0}
	b.ResetTimer()
	for range b.N {
		ok(d.Stream().Dispatch(saxpy, gpu.Threads(1024), args))
	}
	if got := must(gpu.Download[float32](b.Context(), y))[1023]; got != float32(b.N) {
		b.Fatalf("got %v after %d dispatches", got, b.N)
	}
}

func BenchmarkTransfer(b *testing.B) {
	d := must(gpu.Open(gpu.Options{}))
	defer func() { ok(d.Close(b.Context())) }()
	data, back := make([]byte, 256<<20), make([]byte, 256<<20)
	must(rand.NewChaCha8([32]byte{}).Read(data))
	buffer := must(gpu.Upload(d, data))
	ok(buffer.Read(b.Context(), back))
	for name, transfer := range map[string]func() error{
		"upload":   func() error { return errors.Join(d.Stream().Update(buffer, data), d.Sync(b.Context())) },
		"download": func() error { return buffer.Read(b.Context(), back) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				ok(transfer())
			}
		})
	}
	if !bytes.Equal(data, back) {
		b.Fatal("the download differs from the upload")
	}
}

func TestRecordingsKeepTheirTexelViews(t *testing.T) {
	d := must(validated(t).Open(gpu.Options{}))
	measure := must(d.NewKernel(compile(`
		layout(binding = 0, r32f) uniform imageBuffer texels;
		void main() { imageStore(texels, imageSize(texels) - 1, vec4(imageSize(texels))); }`), gpu.KernelOptions{}))
	b, want := floats(d, 3*memory.MostTexelViews), []float32{}
	cmd := must(d.NewCommandBuffer(gpu.CommandBufferOptions{}))
	ok(cmd.Dispatch(measure, gpu.Threads(1), gpu.Args{"texels": must(b.Slice(0, 1))}))
	must(cmd.Submit(gpu.SubmitOptions{}))
	for n := 1; n <= b.Len(); n++ {
		ok(d.Stream().Dispatch(measure, gpu.Threads(1), gpu.Args{"texels": must(b.Slice(0, n))}))
		want = append(want, float32(n))
	}
	ok(d.Stream().Set(b, 0, 0))
	ok(d.Sync(t.Context()))
	must(cmd.Submit(gpu.SubmitOptions{}))
	expectFloats(t, b, want...)
}
