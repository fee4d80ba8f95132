package gpu

import (
	"context"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
)

// scheduler takes the ops of streams to the queues. An op is issued when its commands are given to a queue. That
// happens at once, unless the op is held (see held.go).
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
