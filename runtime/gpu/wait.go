package gpu

import (
	"context"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// waitSlice is how long a wait goes without noticing a context or a lost device. Its first slice is spent polling,
// since waking a thread that has blocked can take as long as several small jobs.
const waitSlice = 10 * time.Millisecond

type soleKey struct{}

// SoleSignaller marks waits under the returned context as made by the only goroutine that signals semaphores.
// A wait that needs a signal that has not been given then fails with [ErrDeadlock], where it would block for ever.
func SoleSignaller(ctx context.Context) context.Context {
	return context.WithValue(ctx, soleKey{}, true)
}

// passed tells whether the queues are known to have finished these batches.
func (d *Device) passed(target serials) bool {
	for i, q := range d.queues {
		if target[i] > q.completed {
			return false
		}
	}
	return true
}

// reached is passed, after asking the device.
func (d *Device) reached(target serials) bool {
	for i, q := range d.queues {
		if target[i] > q.completed && target[i] <= q.flushed {
			q.poll()
		}
	}
	return d.passed(target)
}

// awaitAll waits for the batches, with mu released meanwhile.
func (d *Device) awaitAll(ctx context.Context, target serials) error {
	for i, q := range d.queues {
		q.flushUpTo(target[i], true)
	}
	for i, q := range d.queues {
		for spin := true; target[i] > q.completed; spin = false {
			if err := d.nap(ctx, q, target[i], spin, waitSlice); err != nil {
				return err
			}
		}
		if target[i] > 0 && q.completed == q.latest() {
			q.passBarrier(everything) // a submission sees all that the host has waited for
		}
	}
	return nil
}

// nap waits a little for a flushed batch. Work that is already done counts even when ctx has ended.
func (d *Device) nap(ctx context.Context, q *queue, serial uint64, spin bool, slice time.Duration) error {
	if ctx.Err() != nil {
		if q.poll(); q.completed >= serial {
			return nil
		}
		return context.Cause(ctx)
	}
	if err := d.usable(); err != nil {
		return err
	}
	if deadline, timed := ctx.Deadline(); timed {
		slice = max(0, min(slice, time.Until(deadline)))
	}
	b := q.inFlight[slices.IndexFunc(q.inFlight, func(b *batch) bool { return b.serial == serial })]
	b.waiters++
	var done bool
	d.without(func() { done = b.block(spin && d.info.Type != "cpu", slice) })
	if b.waiters--; done {
		q.completed = max(q.completed, serial)
	}
	if d.closed {
		return ErrClosed
	}
	q.reap()
	return d.usable()
}

// block waits for the batch for up to slice. It does not need mu.
func (b *batch) block(spin bool, slice time.Duration) bool {
	q := b.queue
	var (
		done  bool
		err   error
		value uint64
	)
	timeout, patience := slice, time.Duration(0)
	if spin {
		timeout, patience = 0, slice
	}
	for start := time.Now(); ; {
		switch {
		case q.timeline != 0 && spin:
			if err = q.d.vk.TimelineValue(q.timeline, &value); value == math.MaxUint64 {
				err = ErrDeviceLost
			}
			done = value >= b.serial
		case q.timeline != 0:
			done, err = q.d.vk.WaitTimeline(vk.Point{Semaphore: q.timeline, Value: b.serial}, timeout)
		case q.sent.Load() >= b.serial:
			done, err = q.d.vk.WaitFence(b.fence, timeout)
		default:
			runtime.Gosched() // its fence is still the sender's
		}
		if err != nil {
			q.d.fail(err)
			return false
		}
		if done || time.Since(start) >= patience {
			return done
		}
	}
}

// drain waits for all issued work without releasing mu, for callers that are halfway through a command.
func (d *Device) drain(ctx context.Context) error {
	for _, q := range d.queues {
		q.flush(true)
	}
	for _, q := range d.queues {
		for q.poll(); q.completed < q.flushed; q.poll() {
			if err := d.usable(); err != nil {
				return err
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			q.inFlight[len(q.inFlight)-1].block(false, waitSlice)
		}
	}
	d.destroyRetired()
	return nil
}

// awaitHost waits until a condition holds that only a signal from the host can bring about.
func (d *Device) awaitHost(ctx context.Context, holds func() bool, hopeless func() error) error {
	for !holds() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if ctx.Value(soleKey{}) != nil {
			if d.deferred != nil { // which may be why the signal is missing
				return d.settle(ctx)
			}
			return hopeless()
		}
		signalled := d.held.nextSignal()
		d.without(func() {
			select {
			case <-signalled:
			case <-ctx.Done():
			case <-time.After(waitSlice): // the device may be closed meanwhile
			}
		})
		if err := d.usable(); err != nil {
			return err
		}
	}
	return nil
}

// awaitIssue waits until no held op matches. holds tells the same more quickly.
func (d *Device) awaitIssue(ctx context.Context, holds func() bool, matches func(*heldOp) bool) error {
	return d.awaitHost(ctx, holds, func() error { return d.held.first(matches).deadlock() })
}

// settle ends every wait of the user's: it prints what shaders printed, and gives errors that came late.
func (d *Device) settle(ctx context.Context) error {
	if err := d.deferred; err != nil {
		d.deferred = nil
		return err
	}
	return d.collectReports(ctx)
}

// finish is a wait of the user's for some batches.
func (d *Device) finish(ctx context.Context, target serials) error {
	if err := d.awaitAll(ctx, target); err != nil {
		return err
	}
	return d.settle(ctx)
}

// Sync waits for all work on the device.
func (d *Device) Sync(ctx context.Context) error {
	if err := d.lock(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	if err := d.awaitIssue(ctx, func() bool { return len(d.held.ops) == 0 }, anyHeld); err != nil {
		return err
	}
	if err := d.zeroAll(ctx, d.main); err != nil {
		return err
	}
	return d.finish(ctx, d.latest())
}

// throttle waits while too much is queued. Commands call it first, since it may release mu.
func (d *Device) throttle(ctx context.Context) error {
	for _, q := range d.queues {
		for len(q.inFlight) > q.depth && q.inFlight[len(q.inFlight)-q.depth].serial > q.completed {
			if err := d.nap(ctx, q, q.inFlight[len(q.inFlight)-q.depth].serial, false, waitSlice); err != nil {
				return err
			}
		}
	}
	return nil
}
