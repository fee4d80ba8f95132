package submit

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// A batch is sent early while the device is short of work, and is otherwise left to grow, since each one has a cost.
const (
	smallBatch  = 64 // commands
	largeBatch  = 512
	heavyBytes  = 16 << 20 // a command that touches this much is worth sending at once to an idle device
	lookahead   = 3        // batches in flight that keep the device busy
	piecesAhead = 2        // batches of a transfer that keep the bus busy
)

// Queue gathers the commands of one Vulkan queue into batches, with the barriers and waits that order them.
// Streams that share a queue share all of this.
type Queue struct {
	QueueConfig
	// Index is the queue's place in a Mark.
	Index int

	qs     *Queues
	driver driver

	open     *batch // nil until there is a command
	next     *batch // the one to open next, if that has been chosen
	inFlight []*batch
	spare    []*batch

	// A batch is flushed when it is closed, sent when the driver has it, and completed when it is known to be done.
	// These are the numbers of the last of each.
	flushed   uint64
	sent      atomic.Uint64
	completed uint64

	waited          Mark   // what it has been made to wait for on the other queues
	lastTouchingAll uint64 // the last batch with a command that may touch any memory

	tracker     hazard.Tracker // the bytes that commands have used since the last barrier
	pending     hazard.Scope   // how they have used them
	visible     hazard.Scope   // the destination of that barrier
	lastBarrier int            // its index in the open batch, where its destination can still grow; -1 once it is flushed
}

func (qs *Queues) add(config QueueConfig, driver driver) {
	index := len(qs.all)
	qs.all = append(qs.all, &Queue{
		QueueConfig: config, Index: index, qs: qs, driver: driver,
		tracker: hazard.NewTracker(index), visible: hazard.Everything, lastBarrier: -1,
	})
}

// Latest is the number of the batch that holds the queue's last command.
func (q *Queue) Latest() uint64 {
	if q.open != nil {
		return q.flushed + 1
	}
	return q.flushed
}

// batch returns the open batch, which it opens if need be.
func (q *Queue) batch() *batch {
	if q.open == nil {
		q.open, q.next = q.nextBatch(), nil
		q.open.number = q.flushed + 1
		q.qs.sender.flushSoon()
	}
	return q.open
}

func (q *Queue) nextBatch() *batch {
	if last := len(q.spare) - 1; q.next == nil && last >= 0 {
		q.next, q.spare = q.spare[last], q.spare[:last]
	} else if q.next == nil {
		q.next = &batch{queue: q, nextLook: smallBatch}
	}
	return q.next
}

// Record adds a command after all that it depends on. It may reorder the uses. A command that touches all, such as
// a kernel that follows addresses, is ordered against all other work.
func (q *Queue) Record(c *Command, uses []Use, touchesAll bool) {
	q.followOtherQueues(uses, touchesAll, Mark{})
	if ordered := hazard.NeedingBarriers(uses); len(ordered) > 0 || touchesAll {
		q.order(ordered, touchesAll)
	}
	b := q.batch()
	b.Add(c)
	if c.Kind == Barrier && (c.Sync == nil || len(c.Sync.Ranges) == 0) && c.Dependency.IsFull() {
		q.passBarrier(hazard.Everything)
	}
	bytes := q.noteUses(uses, touchesAll)
	if bytes >= heavyBytes && q.isIdle() {
		q.flush(true)
	} else if len(b.Commands) >= b.nextLook {
		q.flushIfUseful()
	}
}

// followOtherQueues makes what comes next wait for a mark, and for other queues' use of the same buffers.
func (q *Queue) followOtherQueues(uses []Use, touchesAll bool, after Mark) {
	for i, other := range q.qs.all {
		known := max(other.completed, q.waited[i])
		if other == q || other.Latest() <= known {
			continue
		}
		need := max(after[i], other.lastTouchingAll)
		if touchesAll {
			need = other.Latest()
		}
		for j := range uses {
			need = max(need, uses[j].Memory.written[i])
			if uses[j].Writes() {
				need = max(need, uses[j].Memory.read[i])
			}
		}
		if need <= known {
			continue
		}
		if need > other.flushed {
			other.flush(false)
		}
		if q.open != nil && len(q.open.Commands) > 0 {
			q.flush(false) // what is already there need not wait
		}
		b := q.batch()
		b.waits, q.waited[i] = append(b.waits, vk.Point{Semaphore: other.driver.timeline(), Value: need}), need
	}
}

// order adds the barrier that a command with these uses needs, if any. One barrier on all memory costs no more
// than one on a range, and ends every pending hazard. Its stages are kept narrow, since wider ones are slower.
func (q *Queue) order(uses []Use, touchesAll bool) {
	var work hazard.Scope
	hasHazard := touchesAll && !q.tracker.IsEmpty()
	for i := range uses {
		use := &uses[i]
		work = work.With(use.Scope)
		hasHazard = hasHazard || q.tracker.NeedsBarrier(&use.Memory.tracked, use.Interval, use.Writes())
	}
	work = work.AsTarget()
	if touchesAll {
		work = hazard.Everything
	}
	switch {
	case hasHazard:
		q.addBarrier(q.pending.AsSource(), work)
		q.passBarrier(work)
		q.qs.Barriers++
	case q.visible == hazard.Everything || q.visible.With(work) == q.visible: // the last barrier serves this work too
	case q.lastBarrier >= 0:
		q.visible = q.visible.With(work)
		q.open.Commands[q.lastBarrier].Dependency.Dst = q.visible
	default: // the last barrier has been flushed and cannot be widened, so a second one extends it to all stages
		q.addBarrier(hazard.Scope{Stages: q.visible.Stages}, hazard.Everything)
		q.visible = hazard.Everything
	}
	for i := range uses {
		q.tracker.Note(&uses[i].Memory.tracked, uses[i].Interval, uses[i].Writes())
	}
	if touchesAll {
		q.tracker.NoteAll()
	}
	q.pending = q.pending.With(work)
}

func (q *Queue) addBarrier(src, dst hazard.Scope) {
	b := q.batch()
	q.lastBarrier = len(b.Commands)
	c := b.extend()
	c.Kind, c.Dependency = Barrier, hazard.Dependency{Src: src, Dst: dst}
}

// passBarrier forgets the pending hazards, after a barrier whose destination is visible.
func (q *Queue) passBarrier(visible hazard.Scope) {
	q.tracker.Reset()
	q.pending, q.visible = hazard.Scope{}, visible
}

// noteUses marks memory as used by the open batch, and returns how many bytes that is.
func (q *Queue) noteUses(uses []Use, touchesAll bool) (bytes int) {
	b := q.batch()
	if touchesAll {
		q.lastTouchingAll, b.hostReads = b.number, true
	}
	for i := range uses {
		use, h := &uses[i], uses[i].Memory
		bytes += use.Size()
		if use.Writes() {
			h.written[q.Index], h.lastWriter = b.number, q
			b.hostReads = b.hostReads || h.Mapped
		} else {
			h.read[q.Index] = b.number
		}
	}
	return bytes
}

func (q *Queue) isIdle() bool {
	q.poll()
	return len(q.inFlight) == 0
}

// Flush starts the commands given so far, from this thread if it can.
func (q *Queue) Flush() { q.flush(true) }

// FlushIfShortOfWork is for the pieces of a transfer. Those that come while the bus has work share a batch, since
// the device takes almost as long between two batches as over a piece.
func (q *Queue) FlushIfShortOfWork() {
	q.poll()
	if q.flushed-q.completed < piecesAhead {
		q.flush(true)
	}
}

func (q *Queue) flushIfUseful() {
	b := q.open
	b.nextLook = len(b.Commands) + smallBatch
	q.poll()
	if len(b.Commands) >= largeBatch || len(q.inFlight) < lookahead {
		q.flush(false)
	}
}

// flush hands the open batch to the sender. An urgent one is about to be waited for, or the device is idle.
func (q *Queue) flush(urgent bool) {
	b := q.open
	if b == nil {
		return
	}
	q.open, q.flushed, q.lastBarrier = nil, b.number, -1
	q.inFlight = append(q.inFlight, b)
	q.qs.Submits++
	b.timing = q.qs.profiler.timingFor(b)
	if b.timing != untimed {
		b.flushedAt = time.Now()
	}
	q.qs.sender.send(b, urgent)
}

// poll asks the device how far it is, and recycles the batches that are done.
func (q *Queue) poll() {
	if q.completed < q.flushed && q.qs.failure.Load() == nil {
		finished, err := q.driver.finished(q.inFlight)
		if err == nil && finished > q.flushed { // some drivers tell of a lost device only by jumping to the end
			err = vk.ErrDeviceLost
		}
		if err != nil {
			q.qs.fail(err)
		} else {
			q.completed = max(q.completed, finished)
		}
	}
	q.recycleBatches()
}

// recycleBatches takes back the completed batches that neither the sender nor a waiter still looks at.
func (q *Queue) recycleBatches() {
	done, limit := 0, min(q.completed, q.sent.Load())
	for ; done < len(q.inFlight) && q.inFlight[done].number <= limit && q.inFlight[done].waiters == 0; done++ {
		b := q.inFlight[done]
		q.qs.readTimes(b)
		b.reset()
		q.spare = append(q.spare, b)
	}
	if done > 0 {
		q.inFlight = slices.Delete(q.inFlight, 0, done)
		q.qs.runCleanups()
	}
}

func (q *Queue) destroy() {
	all := slices.Concat(q.spare, q.inFlight, []*batch{q.open, q.next})
	q.driver.destroy(slices.DeleteFunc(all, func(b *batch) bool { return b == nil }))
	q.open, q.next, q.spare, q.inFlight = nil, nil, nil, nil
}
