package gpu

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
)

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

// FinishStarted is Sync without the work that is held for a later signal. It sets apart what is about to be
// measured or tested from the work and the faults of what came before.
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
