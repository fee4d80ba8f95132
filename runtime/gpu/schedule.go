package gpu

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
)

// scheduler takes the ops of streams to the queues. An op is issued when its commands are given to a queue. That
// happens at once, unless the op is held.
type scheduler struct {
	d                *Device
	lowering         lowering
	followsAddresses bool // some buffer's address has been taken

	held      heldWork
	signalled chan struct{} // closed at the next signal of a semaphore
	lateError error         // of an op that was issued after its call had returned; the next wait gives it

	// Reused from op to op.
	accesses []access
	uses     []submit.Use
}

// schedule issues an op, or keeps a copy until it can be.
func (s *scheduler) schedule(ctx context.Context, stream *Stream, o *op) error {
	s.d.writers.Load().noteOp(o)
	if s.mustHold(o) {
		s.hold(stream, o)
		return nil
	}
	err := s.issue(ctx, stream, o)
	if o.kind == opSubmit && len(o.submission.signals) > 0 {
		s.issueReady()
	}
	return err
}

// issue gives an op to its stream's queue, or to the main queue where that one cannot run it.
func (s *scheduler) issue(ctx context.Context, stream *Stream, o *op) (err error) {
	q := stream.queue
	if !q.Compute && o.needsCompute() {
		q = s.d.queues.Main()
	}
	if s.d.opts.Check {
		if err := checkDiscards(o); err != nil {
			return err
		}
	}
	if s.needsZeroing(o) {
		s.zeroAll(stream)
	}
	if o.kind == opSubmit {
		err = s.replay(q, o.submission)
	} else {
		err = s.record(ctx, q, o)
	}
	if err == nil && o.overwritesAll() {
		o.dst.CancelZeroing()
	}
	if err == nil && s.followsAddresses {
		followAddresses(o)
	}
	if o.kind == opSubmit {
		o.submission.recording = nil
	}
	stream.last[q.Index] = q.Latest()
	return err
}

// record lowers an op, and gives the steps to a queue.
func (s *scheduler) record(ctx context.Context, q *submit.Queue, o *op) error {
	l := &s.lowering
	l.mayDispatch = q.Compute
	err := l.lower(ctx, o)
	if err == nil {
		touchesAll := o.touchesAll()
		for i := range l.steps {
			s.uses = appendUses(s.uses[:0], l.steps[i].accesses)
			q.Record(&l.steps[i].Command, s.uses, touchesAll)
		}
		s.count(o)
	}
	for _, temporary := range l.temporaries {
		s.d.pool.Release(temporary.Allocation)
	}
	l.temporaries, l.probes = l.temporaries[:0], nil
	l.forget()
	return err
}

func (s *scheduler) count(o *op) {
	switch o.kind {
	case opDispatch:
		s.d.stats.Dispatches++
		s.d.reports.expect(o.kernel.code.plain.reports(), s.lowering.probes)
	case opBarrier, opWaitEvents:
		s.d.stats.Barriers++
	default:
	}
}

func (s *scheduler) replay(q *submit.Queue, submission *Submission) (err error) {
	d, r := s.d, submission.recording
	var after submit.Mark
	for _, wait := range submission.waits {
		after = after.Max(wait.Semaphore.when(wait.Value))
	}
	submission.at, err = q.Replay(r.Recording, after, submission.stopwatch)
	if err != nil {
		return err
	}
	submission.issued = true
	for _, p := range submission.signals {
		p.Semaphore.signalAt(p.Value, submission.at)
	}
	d.stats.Dispatches += r.stats.Dispatches
	d.stats.Barriers += r.stats.Barriers
	d.reports.expect(r.reports, r.probes)
	return nil
}

// setLayout puts a new image into the general layout, where it stays.
func (s *scheduler) setLayout(image *storage) {
	c := submit.NewBarrier(hazard.Everything, hazard.Everything)
	c.Sync = &submit.Sync{Ranges: []vk.Range{{Resource: image.Resource, Fresh: true}}}
	s.d.queues.Main().Record(&c, appendUses(nil, []access{image.whole().as(hazard.BarrierFreeWrite)}), false)
}

// needsZeroing tells whether the op would see new memory that has not been zeroed yet.
func (s *scheduler) needsZeroing(o *op) bool {
	if s.d.pool.NextUnzeroed() == nil {
		return false
	}
	s.accesses = o.appendAccesses(s.accesses[:0])
	defer clear(s.accesses)
	return o.touchesAll() || slices.ContainsFunc(s.accesses, func(a access) bool {
		return a.Memory.Unzeroed() > 0 && (a.Memory != o.dst.storage || !o.overwritesAll())
	})
}

// zeroAll zeroes all new memory that is due, so that one barrier serves for all of it.
func (s *scheduler) zeroAll(stream *Stream) {
	for a := s.d.pool.NextUnzeroed(); a != nil; a = s.d.pool.NextUnzeroed() {
		q, size := stream.queue, layout.RoundUp(a.Unzeroed(), 4)
		if a.Image != 0 {
			q = s.d.queues.Main() // a transfer queue cannot clear images
		}
		s.uses = append(s.uses[:0], submit.Use{Memory: &a.History, Interval: hazard.Bytes(0, size), Scope: hazard.TransferWrite})
		q.Record(&submit.Command{Kind: submit.Fill, Origin: opFill.String(), Dst: vk.Range{Resource: a.Resource, Size: size}}, s.uses, false)
		a.CancelZeroing()
	}
}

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

// missingSignals returns the semaphore values that an op waits for, and that no work issued so far will signal.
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

// awaitSignal waits until holds is true, which only a signal from the host can bring about. If no other goroutine
// can signal (see [SoleSignaller]), it returns the error that explain makes.
func (s *scheduler) awaitSignal(ctx context.Context, holds func() bool, explain func() error) error {
	for !holds() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if ctx.Value(soleKey{}) != nil {
			if s.lateError != nil { // which may be why the signal is missing
				return s.d.reportLate(ctx)
			}
			return explain()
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

// awaitIssue waits until issued is true. On a deadlock, matches picks the held op that the error names.
func (s *scheduler) awaitIssue(ctx context.Context, issued func() bool, matches func(heldOp) bool) error {
	return s.awaitSignal(ctx, issued, func() error { return deadlock(s.held.First(matches)) })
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
