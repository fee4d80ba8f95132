package submit

import (
	"context"
	"slices"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
)

// WaitSlice is how long a wait goes without noticing a context or a lost device. Its first slice is spent polling,
// since waking a thread that has blocked can take as long as several small jobs.
const WaitSlice = 10 * time.Millisecond

// Throttle waits beyond so many batches in flight. On a software device, queued commands crowd the caches that it
// computes with.
const (
	maxInFlight         = 64
	maxInFlightSoftware = 16
)

// KnownReached tells whether the mark was reached when the device was last asked.
func (qs *Queues) KnownReached(m Mark) bool {
	for i, q := range qs.all {
		if m[i] > q.completed {
			return false
		}
	}
	return true
}

// Reached asks the device whether the mark is reached.
func (qs *Queues) Reached(m Mark) bool {
	for i, q := range qs.all {
		if m[i] > q.completed && m[i] <= q.flushed {
			q.poll()
		}
	}
	return qs.KnownReached(m)
}

// Poll asks the device how far each queue is.
func (qs *Queues) Poll() {
	for _, q := range qs.all {
		q.poll()
	}
}

// Wait waits until the mark is reached.
func (qs *Queues) Wait(ctx context.Context, m Mark) error {
	qs.FlushUpTo(m)
	for i, q := range qs.all {
		if m[i] > q.completed && !qs.config.Software {
			// Use the wait to begin the next command buffer. If that fails, it fails again when the batch is submitted.
			_ = q.driver.prepare(q.nextBatch())
		}
		for poll := true; m[i] > q.completed; poll = false {
			if err := q.waitBriefly(ctx, m[i], poll, WaitSlice); err != nil {
				return err
			}
		}
		if m[i] > 0 && q.completed == q.Latest() {
			q.passBarrier(hazard.Everything) // the queue is idle, so later work needs no barrier
		}
	}
	return nil
}

// WaitBriefly waits for a mark that has been flushed, but only up to a time on each queue.
func (qs *Queues) WaitBriefly(ctx context.Context, m Mark, poll bool, limit time.Duration) error {
	for i, q := range qs.all {
		if m[i] > q.completed {
			if err := q.waitBriefly(ctx, m[i], poll, limit); err != nil {
				return err
			}
		}
	}
	return nil
}

// waitBriefly waits for a flushed batch for up to a time. Work that is already done counts even when ctx has ended.
func (q *Queue) waitBriefly(ctx context.Context, number uint64, poll bool, limit time.Duration) error {
	guard := q.qs.guard
	if ctx.Err() != nil {
		q.poll()
		if q.completed >= number {
			return nil
		}
		return context.Cause(ctx)
	}
	if err := guard.Err(); err != nil {
		return err
	}
	if deadline, timed := ctx.Deadline(); timed {
		limit = max(0, min(limit, time.Until(deadline)))
	}
	b := q.inFlight[slices.IndexFunc(q.inFlight, func(b *batch) bool { return b.number == number })]
	var done bool
	b.waiters++
	guard.Without(func() { done = q.waitFor(b, poll, limit) })
	b.waiters--
	if done {
		q.completed = max(q.completed, number)
	}
	if err := guard.Err(); err != nil {
		return err
	}
	q.recycleBatches()
	return guard.Err()
}

func (q *Queue) waitFor(b *batch, poll bool, limit time.Duration) bool {
	done, err := q.driver.wait(b, poll && !q.qs.config.Software, limit) // polling would take a core from a software device
	if err != nil {
		q.qs.fail(err)
	}
	return done
}

// Drain waits for all commands given so far without releasing the lock, for callers that are halfway through one.
func (qs *Queues) Drain(ctx context.Context) error {
	qs.FlushUpTo(qs.Latest())
	for _, q := range qs.all {
		for q.poll(); q.completed < q.flushed; q.poll() {
			if err := qs.guard.Err(); err != nil {
				return err
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			q.waitFor(q.inFlight[len(q.inFlight)-1], false, WaitSlice)
		}
	}
	qs.runCleanups()
	return nil
}

// Throttle waits while too much is queued. Call it before a command and not during one, since it may release the lock.
func (qs *Queues) Throttle(ctx context.Context) error {
	most := maxInFlight
	if qs.config.Software {
		most = maxInFlightSoftware
	}
	for _, q := range qs.all {
		for len(q.inFlight) > most && q.inFlight[len(q.inFlight)-most].number > q.completed {
			if err := q.waitBriefly(ctx, q.inFlight[len(q.inFlight)-most].number, false, WaitSlice); err != nil {
				return err
			}
		}
	}
	return nil
}
