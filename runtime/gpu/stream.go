package gpu

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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

// reportLate comes at the end of each wait that the user asks for. It prints what shaders printed, and returns the
// error of any command whose own call had already returned.
func (d *Device) reportLate(ctx context.Context) error {
	if err := d.scheduler.lateError; err != nil {
		d.scheduler.lateError = nil
		return err
	}
	return d.reports.collect(ctx)
}

// finish waits for a mark on the user's behalf.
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

// SubmitOptions orders a submission by semaphores. Order by shared memory needs none.
type SubmitOptions struct {
	// Wait may name values that are signalled only later. The submission is then held until they are, and only work
	// that shares its memory queues behind it.
	Wait   []Point
	Signal []Point
	// Timed makes [Submission.DeviceTime] available.
	Timed bool
}

// Submission is work that can be waited for.
type Submission struct {
	dev            *Device
	recording      *recording // until it is issued
	waits, signals []Point
	stopwatch      *submit.Stopwatch // nil unless it is timed
	issued         bool
	at             submit.Mark
}

// Run submits a command buffer to the recorder's stream.
func (r Recorder) Run(c *CommandBuffer, opts SubmitOptions) (*Submission, error) {
	d := r.dev
	switch {
	case r.keep != nil:
		return nil, errDeferring
	case r.cmd != nil:
		return nil, errors.New("a submission cannot be recorded into a command buffer")
	case c == nil || c.dev != d:
		return nil, errors.New("the command buffer and the stream belong to different devices")
	case r.stream.kind == KindTransfer && c.opts.Kind != KindTransfer:
		return nil, errors.New("a transfer stream takes only command buffers of kind 'transfer'")
	case opts.Timed && r.stream.queue.TimestampBits == 0:
		return nil, noTimestamps(d.info)
	}
	if err := checkPoints(d, slices.Concat(opts.Wait, opts.Signal)); err != nil {
		return nil, err
	}
	if err := r.begin(); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	for _, p := range opts.Signal {
		if err := p.Semaphore.checkGrows(p.Value); err != nil {
			return nil, err
		}
	}
	commit, err := r.stream.followEvents(c.eventOps)
	if err == nil {
		err = c.prepare(&r)
	}
	if err == nil {
		err = r.rearmEvents(c.eventOps)
	}
	if err != nil {
		return nil, err
	}
	s := &Submission{dev: d, recording: c.recording, waits: slices.Clone(opts.Wait), signals: slices.Clone(opts.Signal)}
	if opts.Timed {
		s.stopwatch = &submit.Stopwatch{}
	}
	if err := r.accept(&op{kind: opSubmit, submission: s}); err != nil {
		return nil, err
	}
	commit()
	c.submissions++
	return s, nil
}

// rearmEvents resets the events that are set and that the commands signal first. Their waits would otherwise pass
// at once, as in every submission after the first.
func (r *Recorder) rearmEvents(ops []*op) error {
	seen := map[*Event]bool{}
	for _, o := range ops {
		if e := o.events[0]; o.kind != opWaitEvents && !seen[e] {
			seen[e] = true
			if o.kind != opSignalEvent || !e.set {
				continue
			}
			if err := r.accept(&op{kind: opResetEvent, events: o.events, dependency: fullBarrier}); err != nil {
				return err
			}
			e.eventState = eventState{}
		}
	}
	return nil
}

// Mark starts all work given so far that is not held, and returns something to wait on for it.
func (d *Device) Mark() (*Submission, error) {
	if err := d.mu.Enter(); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	d.queues.Flush()
	return &Submission{dev: d, issued: true, at: d.queues.Latest()}, nil
}

// FinishStarted is Sync without the work that is held for a later signal. Call it before a measurement or a test, so
// that neither earlier work nor its faults count towards that.
func (d *Device) FinishStarted(ctx context.Context) error {
	mark, err := d.Mark()
	if err != nil {
		return err
	}
	return mark.Wait(ctx)
}

// Wait waits until the work is done.
func (s *Submission) Wait(ctx context.Context) error {
	d := s.dev
	if err := d.mu.Enter(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	if err := d.scheduler.awaitIssue(ctx, func() bool { return s.issued }, func(o heldOp) bool { return o.submission == s }); err != nil {
		return err
	}
	return d.finish(ctx, s.at)
}

// Done tells whether the work is done, without waiting.
func (s *Submission) Done() (bool, error) {
	if err := s.dev.mu.Enter(); err != nil {
		return false, err
	}
	defer s.dev.mu.Unlock()
	done := s.issued && s.dev.queues.Reached(s.at)
	return done, s.dev.mu.Err()
}

// DeviceTime waits for a timed submission, and returns how long the device took over it.
func (s *Submission) DeviceTime(ctx context.Context) (time.Duration, error) {
	if s.stopwatch == nil {
		return 0, errors.New("the submission was not timed")
	}
	if err := s.Wait(ctx); err != nil {
		return 0, err
	}
	d := s.dev
	if err := d.mu.Enter(); err != nil {
		return 0, err
	}
	defer d.mu.Unlock()
	return d.queues.Elapsed(s.stopwatch)
}
