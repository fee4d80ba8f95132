// Package bench measures the time that a device takes over a command buffer.
package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/units"
)

const (
	// warmUp lets an idle device raise its clocks.
	warmUp = 25 * time.Millisecond
	// budget is the wall time of the runs that count, within the limits on their number.
	budget              = 100 * time.Millisecond
	fewestRuns, maxRuns = 5, 1000
	// queued runs keep the device busy while the host reads the time of an earlier one.
	queued = 3
	// evictBytes is several times the largest cache of a GPU.
	evictBytes = 256 << 20
)

// Options configures a measurement.
type Options struct {
	// Bytes and Flops are the work of one run, or 0. They give the result its rates.
	Bytes, Flops float64
	// Cold evicts the device's caches before each run.
	Cold bool
	// GiveUpAbove, unless 0, ends the measurement early where no run is this fast.
	GiveUpAbove time.Duration
}

// Result is the device's time for one run.
type Result struct {
	Median, Min, Max time.Duration
	// Spread is the range of the middle half of the runs, over the median.
	Spread float64
	Runs   int
	// The rates are 0 where the options gave no amount.
	BytesPerSecond, FlopsPerSecond float64
}

func (r Result) String() string {
	text := fmt.Sprintf("%s (%s to %s, spread %.1f%%, %d runs)", units.Time(r.Median), units.Time(r.Min), units.Time(r.Max), 100*r.Spread, r.Runs)
	if r.BytesPerSecond > 0 {
		text += ", " + units.Bandwidth(r.BytesPerSecond)
	}
	if r.FlopsPerSecond > 0 {
		text += ", " + units.Flops(r.FlopsPerSecond)
	}
	return text
}

// ErrEmpty means that a command buffer has nothing to time.
var ErrEmpty = errors.New("no command was recorded, so there is nothing to time")

// Run replays the commands on a stream until their time is known. It first waits for the device's other work.
func Run(ctx context.Context, stream gpu.Recorder, commands *gpu.CommandBuffer, opts Options) (Result, error) {
	for _, amount := range []float64{opts.Bytes, opts.Flops} {
		if !(amount >= 0 && amount <= math.MaxFloat64) {
			return Result{}, fmt.Errorf("bytes and flops must be finite numbers from 0, got %v", amount)
		}
	}
	if commands.Stats().Commands == 0 {
		return Result{}, ErrEmpty
	}
	if err := stream.Device().FinishStarted(ctx); err != nil {
		return Result{}, err
	}
	r := &replayer{stream: stream.WithContext(ctx).From(layout.Go), commands: commands}
	if opts.Cold {
		var err error
		r.evictor, err = newEvictor(stream.Device())
		if err != nil {
			return Result{}, err
		}
		defer r.evictor.Free()
	}
	times, err := r.measure(ctx, opts.GiveUpAbove)
	if err != nil {
		return Result{}, err
	}
	return summarize(times, opts), nil
}

func newEvictor(device *gpu.Device) (*gpu.Buffer, error) {
	size := min(evictBytes, device.Info().Limits.MaxBufferSize)
	for _, heap := range device.Info().Memory.Heaps {
		if heap.DeviceLocal && heap.Size > evictBytes { // a smaller one is only a window for the host
			size = min(size, heap.Size/8)
		}
	}
	return device.NewBuffer(layout.Of(layout.U32), []int{size / 4}, gpu.BufferOptions{Name: "cache eviction", Scratch: true})
}

type replayer struct {
	stream   gpu.Recorder
	commands *gpu.CommandBuffer
	evictor  *gpu.Buffer
	pending  []*gpu.Submission
}

func (r *replayer) measure(ctx context.Context, giveUpAbove time.Duration) (times []time.Duration, err error) {
	// Warming up queues nothing ahead, so a run that takes seconds, or faults, is not repeated needlessly.
	for start := time.Now(); time.Since(start) < warmUp; {
		if _, err := r.next(ctx, 1); err != nil {
			return nil, err
		}
	}
	start, depth := time.Now(), 1
	for depth > 0 || len(r.pending) > 0 {
		took, err := r.next(ctx, depth)
		if err != nil {
			return nil, err
		}
		times = append(times, took)
		begun := len(times) + len(r.pending)
		hopeless := giveUpAbove > 0 && len(times) >= 2 && slices.Min(times) > giveUpAbove
		if hopeless || begun >= maxRuns || begun >= fewestRuns && time.Since(start) >= budget {
			depth = 0
		} else if depth > 0 && took < warmUp {
			depth = queued
		}
	}
	return times, nil
}

// next brings the pending runs up to depth, and returns the time of the oldest.
func (r *replayer) next(ctx context.Context, depth int) (time.Duration, error) {
	for len(r.pending) < depth {
		if r.evictor != nil {
			if err := r.stream.Fill(r.evictor, 1); err != nil {
				return 0, err
			}
		}
		submission, err := r.stream.Run(r.commands, gpu.SubmitOptions{Timed: true})
		if err != nil {
			return 0, err
		}
		r.pending = append(r.pending, submission)
	}
	oldest := r.pending[0]
	r.pending = r.pending[1:]
	return oldest.DeviceTime(ctx)
}

func summarize(times []time.Duration, opts Options) Result {
	slices.Sort(times)
	n := len(times)
	median := (times[(n-1)/2] + times[n/2]) / 2
	seconds := max(median, 1).Seconds() // a coarse clock can give 0
	return Result{
		Median: median, Min: times[0], Max: times[n-1], Runs: n,
		Spread:         (times[n-1-n/4] - times[n/4]).Seconds() / seconds,
		BytesPerSecond: opts.Bytes / seconds, FlopsPerSecond: opts.Flops / seconds,
	}
}
