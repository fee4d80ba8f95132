package gpu

import (
	"context"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
)

// Kind is the work that a stream or command buffer takes.
type Kind uint8

// The kinds. Compute takes every command, and transfer all but dispatches.
const (
	KindCompute Kind = iota
	KindTransfer
)

// KindNames are the names that scripts use, in the order of the constants.
var KindNames = []string{"compute", "transfer"}

// Stream runs commands as they come. Work on different streams may overlap unless it shares memory.
type Stream struct {
	Recorder
	queue *submit.Queue
	kind  Kind
	last  submit.Mark // the batches with its last commands
	held  int         // its ops that are held on the host
}

func newStream(d *Device, q *submit.Queue, kind Kind) *Stream {
	s := &Stream{Recorder: newRecorder(d), queue: q, kind: kind}
	s.stream = s
	return s
}

// NewStream creates a stream, on another queue than the default stream's where the device has one.
// Further streams take the fitting queues in turn.
func (d *Device) NewStream(kind Kind) (*Stream, error) {
	if kind > KindTransfer {
		return nil, fmt.Errorf("unknown kind of stream %d", kind)
	}
	if err := d.mu.Enter(); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	queues := d.queues.All()
	if kind == KindTransfer {
		return newStream(d, queues[len(queues)-1], kind), nil
	}
	compute := slices.DeleteFunc(slices.Clone(queues), func(q *submit.Queue) bool { return !q.Compute })
	d.nextStream++
	return newStream(d, compute[d.nextStream%len(compute)], kind), nil
}

// Queue tells which of the device's queues the stream runs on; the default stream's is 0.
func (s *Stream) Queue() int { return s.queue.Index }

// Flush starts the commands given so far. They start within a millisecond anyway.
func (s *Stream) Flush() error {
	d := s.dev
	if err := d.mu.Enter(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	d.queues.FlushUpTo(s.last)
	return d.mu.Err()
}

// Sync waits for the commands given so far.
func (s *Stream) Sync(ctx context.Context) error {
	d := s.dev
	if err := d.mu.Enter(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	if err := d.scheduler.awaitIssue(ctx, func() bool { return s.held == 0 }, func(o heldOp) bool { return o.stream == s }); err != nil {
		return err
	}
	return d.finish(ctx, s.last)
}

type soleKey struct{}

// SoleSignaller marks waits under the returned context as made by the only goroutine that signals semaphores.
// A wait that needs a signal that has not been given then fails with [ErrDeadlock], where it would block for ever.
func SoleSignaller(ctx context.Context) context.Context {
	return context.WithValue(ctx, soleKey{}, true)
}

// reportLate ends every wait of the user's: it prints what shaders printed, and gives errors that came late.
func (d *Device) reportLate(ctx context.Context) error {
	if err := d.scheduler.lateError; err != nil {
		d.scheduler.lateError = nil
		return err
	}
	return d.reports.collect(ctx)
}

// finish is a wait of the user's for a mark.
func (d *Device) finish(ctx context.Context, target submit.Mark) error {
	if err := d.queues.Wait(ctx, target); err != nil {
		return err
	}
	return d.reportLate(ctx)
}

// Sync waits for all work on the device.
func (d *Device) Sync(ctx context.Context) error {
	if err := d.mu.Enter(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	if err := d.scheduler.awaitIssue(ctx, func() bool { return d.scheduler.held.Len() == 0 }, anyHeld); err != nil {
		return err
	}
	d.scheduler.zeroAll(d.main)
	return d.finish(ctx, d.queues.Latest())
}
