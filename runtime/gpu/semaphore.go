package gpu

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
)

// Semaphore is a timeline semaphore: a counter that only grows, which the host and submissions signal and wait for.
//
// It has no Vulkan object. A submission that waits for a signal not yet given is held on the host, so each value only
// has to name a batch on a queue. That works on devices with timeline semaphores and on those with fences alone.
type Semaphore struct {
	dev     *Device
	value   uint64
	pending []signal // issued and not known to be done; by value
	waiters []waiter // by value
}

type waiter struct {
	value uint64
	entry *heldEntry
}

type signal struct {
	value uint64
	at    submit.Mark
}

// Point is a value of a semaphore.
type Point struct {
	Semaphore *Semaphore
	Value     uint64
}

// NewSemaphore creates a semaphore.
func (d *Device) NewSemaphore(initial uint64) (*Semaphore, error) {
	if err := d.Err(); err != nil {
		return nil, err
	}
	return &Semaphore{dev: d, value: initial}, nil
}

// promised is the value that the semaphore will reach with no more help from the host.
func (s *Semaphore) promised() uint64 {
	if n := len(s.pending); n > 0 {
		return max(s.value, s.pending[n-1].value)
	}
	return s.value
}

// when returns the mark at which the semaphore reaches a value, which must be at most promised().
func (s *Semaphore) when(value uint64) submit.Mark {
	if value <= s.value {
		return submit.Mark{}
	}
	return s.pending[slices.IndexFunc(s.pending, func(p signal) bool { return p.value >= value })].at
}

func (s *Semaphore) refresh() {
	s.dev.queues.Poll()
	for _, p := range s.pending {
		if s.dev.queues.KnownReached(p.at) {
			s.value = max(s.value, p.value)
		}
	}
	s.pending = slices.DeleteFunc(s.pending, func(p signal) bool { return p.value <= s.value })
}

func (s *Semaphore) signalAt(value uint64, at submit.Mark) {
	s.refresh()
	if value > s.promised() {
		s.pending = append(s.pending, signal{value, at})
		s.wakeWaiters()
	}
}

func (s *Semaphore) addWaiter(value uint64, entry *heldEntry) {
	at := sort.Search(len(s.waiters), func(i int) bool { return s.waiters[i].value > value })
	s.waiters = slices.Insert(s.waiters, at, waiter{value, entry})
}

func (s *Semaphore) wakeWaiters() {
	for ; len(s.waiters) > 0 && s.waiters[0].value <= s.promised(); s.waiters = s.waiters[1:] {
		s.dev.scheduler.held.Satisfy(s.waiters[0].entry)
	}
}

func (s *Semaphore) checkGrows(value uint64) error {
	if value <= s.promised() {
		return fmt.Errorf("a semaphore's value must grow: cannot signal %d after %d", value, s.promised())
	}
	return nil
}

// Value returns the value that the semaphore has now, without waiting.
func (s *Semaphore) Value() (uint64, error) {
	if err := s.dev.mu.Enter(); err != nil {
		return 0, err
	}
	defer s.dev.mu.Unlock()
	s.refresh()
	return s.value, s.dev.mu.Err()
}

// Signal raises the semaphore from the host, and starts the work that was waiting for that.
func (s *Semaphore) Signal(value uint64) error {
	if err := s.dev.mu.Enter(); err != nil {
		return err
	}
	defer s.dev.mu.Unlock()
	if err := s.checkGrows(value); err != nil {
		return err
	}
	s.value = value
	s.wakeWaiters()
	s.dev.scheduler.issueReady()
	return nil
}

// Wait waits until the semaphore has at least this value.
func (s *Semaphore) Wait(ctx context.Context, value uint64) error {
	return WaitAll(ctx, Point{s, value})
}

func (p Point) isPromised() bool { return p.Semaphore.promised() >= p.Value }

func (p Point) neverReached() error {
	if signaller := p.Semaphore.dev.scheduler.held.First(func(o heldOp) bool {
		return o.kind == opSubmit && slices.ContainsFunc(o.submission.signals, func(s Point) bool { return s.Semaphore == p.Semaphore && s.Value >= p.Value })
	}); signaller != nil {
		return deadlock(signaller)
	}
	return errs.Of(ErrDeadlock, "this wait can never finish: the semaphore gets to %d, not %d, and nothing else signals it", p.Semaphore.promised(), p.Value)
}

func checkPoints(d *Device, points []Point) error {
	for _, p := range points {
		if p.Semaphore == nil || p.Semaphore.dev != d {
			return errors.New("the semaphore belongs to another device")
		}
	}
	return nil
}

// WaitAll waits until every point is reached. The semaphores may be on different devices.
func WaitAll(ctx context.Context, points ...Point) error {
	for _, p := range points {
		if _, err := WaitAny(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// WaitAny waits until one of the points is reached, and returns the index of the first that is.
// The semaphores must be on one device.
func WaitAny(ctx context.Context, points ...Point) (int, error) {
	if len(points) == 0 || points[0].Semaphore == nil {
		return 0, errors.New("there is no semaphore to wait for")
	}
	d := points[0].Semaphore.dev
	if checkPoints(d, points) != nil {
		return 0, errors.New("one of the semaphores belongs to another device; a wait for any takes those of one device")
	}
	if err := d.mu.Enter(); err != nil {
		return 0, err
	}
	defer d.mu.Unlock()
	if err := d.scheduler.awaitSignal(ctx, func() bool { return slices.ContainsFunc(points, Point.isPromised) }, points[0].neverReached); err != nil {
		return 0, err
	}
	// Another point, or a signal from the host, can end the wait before the batch that it blocks on does.
	const slice = 500 * time.Microsecond
	for start := time.Now(); ; {
		for i, p := range points {
			p.Semaphore.refresh()
			if p.Semaphore.value >= p.Value {
				return i, d.reportLate(ctx)
			}
		}
		p := points[slices.IndexFunc(points, Point.isPromised)]
		if err := d.queues.WaitBriefly(ctx, p.Semaphore.when(p.Value), time.Since(start) < submit.WaitSlice, slice); err != nil {
			return 0, err
		}
	}
}
