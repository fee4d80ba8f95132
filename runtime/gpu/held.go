package gpu

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
)

// A submission that waits for a signal not yet given is held on the host, since a queue that waited for it could not
// run the later work that gives it. Later ops that share memory with a held one are held behind it.

type (
	heldWork  = hazard.Backlog[*storage, heldOp]
	heldEntry = hazard.Entry[*storage, heldOp]
)

type heldOp struct {
	*op
	stream     *Stream
	accesses   []access // whose memory it has pinned
	touchedAll bool     // as it was when it was held; a kernel's code may change meanwhile
}

func anyHeld(heldOp) bool { return true }

// missingSignals returns the points that an op waits for and that nothing issued so far will reach.
func (o *op) missingSignals() []Point {
	if o.kind != opSubmit {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(o.submission.waits), Point.isPromised)
}

func (s *scheduler) mustHold(o *op) bool {
	return len(o.missingSignals()) > 0 || s.held.Len() > 0 && len(s.held.InTheWay(o.appendAccesses(nil), o.touchesAll())) > 0
}

// isHeldUp tells whether an access would have to wait for held work.
func (s *scheduler) isHeldUp(bytes span, how hazard.Scope) bool {
	return s.held.Len() > 0 && len(s.held.InTheWay(appendAccess(nil, bytes, how), false)) > 0
}

// hold keeps a copy of an op. Its memory is pinned, since the user may free it meanwhile.
func (s *scheduler) hold(stream *Stream, o *op) {
	held, missing := heldOp{o.clone(), stream, o.appendAccesses(nil), o.touchesAll()}, o.missingSignals()
	entry := s.held.Add(held, held.accesses, held.touchedAll, len(missing))
	for _, p := range missing {
		p.Semaphore.addWaiter(p.Value, entry)
	}
	for _, a := range held.accesses {
		s.d.pool.Pin(a.Memory.Allocation)
	}
	if held.touchedAll {
		s.d.pool.PinAddressed()
	}
	stream.held++
}

// letGo undoes hold, for an op that was issued or is given up.
func (s *scheduler) letGo(entry *heldEntry) {
	held := entry.Command
	s.held.Remove(entry)
	for _, a := range held.accesses {
		s.d.pool.Unpin(a.Memory.Allocation)
	}
	if held.touchedAll {
		s.d.pool.UnpinAddressed()
	}
	held.stream.held--
	if held.kind == opSubmit {
		held.submission.issued = true // also where it failed, so that waits end with the error
	}
}

// issueReady issues the held work that a signal has freed, and what that frees in turn.
func (s *scheduler) issueReady() {
	for entry := s.held.NextReady(); entry != nil; entry = s.held.NextReady() {
		held := entry.Command
		err := s.issue(context.Background(), held.stream, held.op)
		if err != nil && s.lateError == nil {
			s.lateError = fmt.Errorf("the %s at %s: %w", held.kind, held.site, err)
		}
		s.letGo(entry)
	}
	if s.signalled != nil {
		close(s.signalled)
		s.signalled = nil
	}
}

// AbandonHeld drops the submissions that still wait for a signal, and the work held behind them. It is for a
// device that outlives the program that would have signalled: that work would block its memory for ever.
func (d *Device) AbandonHeld() {
	if d.mu.Enter() != nil {
		return
	}
	defer d.mu.Unlock()
	for entry := range d.scheduler.held.All() {
		d.scheduler.letGo(entry)
	}
	d.scheduler.issueReady() // nothing is left, but this wakes those who wait
}

// awaitSignal waits until a condition holds that only a signal from the host can bring about. Where no other
// goroutine can give one, it returns hopeless's error.
func (s *scheduler) awaitSignal(ctx context.Context, holds func() bool, hopeless func() error) error {
	for !holds() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if ctx.Value(soleKey{}) != nil {
			if s.lateError != nil { // which may be why the signal is missing
				return s.d.reportLate(ctx)
			}
			return hopeless()
		}
		if s.signalled == nil {
			s.signalled = make(chan struct{})
		}
		signalled := s.signalled
		s.d.mu.Without(func() {
			select {
			case <-signalled:
			case <-ctx.Done():
			case <-time.After(submit.WaitSlice): // the device may be closed meanwhile
			}
		})
		if err := s.d.mu.Err(); err != nil {
			return err
		}
	}
	return nil
}

// awaitIssue waits until no held op matches. noneMatches tells the same without a search.
func (s *scheduler) awaitIssue(ctx context.Context, noneMatches func() bool, matches func(heldOp) bool) error {
	return s.awaitSignal(ctx, noneMatches, func() error { return deadlock(s.held.First(matches)) })
}

// awaitMemory waits until no held work stands in the way of an access.
func (s *scheduler) awaitMemory(ctx context.Context, bytes span, how hazard.Scope) error {
	return s.awaitSignal(ctx, func() bool { return !s.isHeldUp(bytes, how) }, func() error {
		return deadlock(s.held.InTheWay(appendAccess(nil, bytes, how), false)[0])
	})
}

// deadlock is the error for a wait on a held op. It goes back through those that the op is held behind, to a
// submission that lacks a signal.
func deadlock(entry *heldEntry) error {
	for len(entry.Command.missingSignals()) == 0 {
		entry = entry.Blocker()
	}
	p := entry.Command.missingSignals()[0]
	return errs.Of(ErrDeadlock, "this can never finish: the submit at %s waits for a semaphore to reach %d, but it is at %d and nothing that can run signals it",
		entry.Command.site, p.Value, p.Semaphore.promised())
}
