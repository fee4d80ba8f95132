package gpu

import (
	"sync/atomic"
	"time"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// A batch is sent early while the device is short of work, and is otherwise left to grow, since each one has a cost.
const (
	smallBatch  = 64 // commands
	largeBatch  = 512
	heavyBytes  = 16 << 20 // a command that touches this much is worth sending at once to an idle device
	lookahead   = 3        // batches in flight that keep the device busy
	maxInFlight = 64       // recording waits beyond this
	maxOnHost   = 16       // likewise on a software device, whose queued commands crowd the caches that it computes with
)

// serials has a batch number for each queue. Batches count from 1.
type serials [maxQueues]uint64

// queue gathers the commands of one Vulkan queue into batches, with the barriers and waits that order them.
// Streams that share a queue share all of this.
type queue struct {
	d        *Device
	index    int
	id       vk.QueueID
	family   QueueFamily
	vk       *vk.Queue
	timeline vk.Semaphore // counts finished batches; zero where each batch has a fence instead

	open      *batch // nil until there is a command
	flushed   uint64
	sent      atomic.Uint64
	completed uint64
	polled    uint64
	inFlight  []*batch
	depth     int // the most of those
	spare     []*batch
	waited    serials // on the other queues
	lastWild  uint64

	// The commands since the last barrier: what they touch, how, and what that barrier lets commands do.
	hazards     hazards
	pending     scope
	visible     scope
	lastBarrier int // its index in the open batch, where it can still be widened; else -1
}

func newQueue(d *Device, index int, id vk.QueueID) (q *queue, err error) {
	q = &queue{d: d, index: index, id: id, family: d.info.Queues[id.Family], vk: d.vk.Queue(id), visible: everything, lastBarrier: -1}
	if q.hazards.slot, q.depth = index, maxInFlight; d.isHost() {
		q.depth = maxOnHost
	}
	if d.info.Features["timeline_semaphore"] {
		q.timeline, err = d.vk.NewTimeline()
	}
	return q, err
}

// latest is the batch that holds the queue's last command.
func (q *queue) latest() uint64 {
	if q.open != nil {
		return q.flushed + 1
	}
	return q.flushed
}

func (d *Device) latest() (s serials) {
	for i, q := range d.queues {
		s[i] = q.latest()
	}
	return s
}

func (q *queue) batch() *batch {
	if q.open == nil {
		if last := len(q.spare) - 1; last >= 0 {
			q.open, q.spare = q.spare[last], q.spare[:last]
		} else {
			q.open = &batch{queue: q, nextLook: smallBatch}
		}
		q.open.serial = q.flushed + 1
		q.d.sender.flushSoon()
	}
	return q.open
}

// record adds a step after all that it depends on.
func (q *queue) record(s *step, wild bool) {
	q.followOtherQueues(s.accesses, wild, serials{})
	ordered := tracked(s.accesses)
	if len(ordered) > 0 || wild {
		q.order(ordered, wild)
	}
	b := q.batch()
	b.add(&s.command)
	if q.use(s.accesses, wild) >= heavyBytes && q.isIdle() {
		q.flush(true)
	} else if len(b.commands) >= b.nextLook {
		q.flushIfUseful()
	}
}

// followOtherQueues makes what comes next wait for the given batches, and for other queues' use of the same buffers.
func (q *queue) followOtherQueues(accesses []access, wild bool, after serials) {
	for i, other := range q.d.queues {
		if other == q || other.latest() <= max(other.completed, q.waited[i]) {
			continue
		}
		need := max(after[i], other.lastWild)
		if wild {
			need = other.latest()
		}
		for j := range accesses {
			a := &accesses[j]
			if need = max(need, a.written[i]); a.writes() {
				need = max(need, a.read[i])
			}
		}
		if need > max(other.completed, q.waited[i]) {
			other.flushUpTo(need, false)
			if q.open != nil && len(q.open.commands) > 0 {
				q.flush(false) // what is already there need not wait
			}
			b := q.batch()
			b.waits, q.waited[i] = append(b.waits, vk.Point{Semaphore: other.timeline, Value: need}), need
		}
	}
}

// order adds the barrier that a command with these accesses needs, if any. One barrier on all memory costs no more
// than one on a range, and ends every pending hazard. Its stages are kept narrow, since wider ones are slower.
func (q *queue) order(accesses []access, wild bool) {
	var work scope
	for i := range accesses {
		work = work.with(accesses[i].scope)
	}
	if work = work.asTarget(); wild {
		work = everything
	}
	switch {
	case q.hazards.crowded || q.hazards.conflicts(accesses, wild):
		q.addBarrier(scope{q.pending.stages, q.pending.access &^ workReads}, work)
		q.passBarrier(work)
		q.d.stats.Barriers++
	case q.visible == everything || q.visible.with(work) == q.visible:
	case q.lastBarrier >= 0:
		q.visible = q.visible.with(work)
		masks := &q.open.commands[q.lastBarrier].masks
		masks.DstStage, masks.DstAccess = uint32(q.visible.stages), uint32(q.visible.access)
	default: // the last barrier is on its way, so another carries it on to all stages
		q.addBarrier(scope{stages: q.visible.stages}, everything)
		q.visible = everything
	}
	q.hazards.note(accesses, wild)
	q.pending = q.pending.with(work)
}

func (q *queue) addBarrier(src, dst scope) {
	b, c := q.batch(), barrierCommand(src, dst)
	q.lastBarrier = len(b.commands)
	b.add(&c)
}

// passBarrier notes that all earlier work is done for, and visible to, the given scope.
func (q *queue) passBarrier(visible scope) {
	q.hazards.reset()
	q.pending, q.visible = scope{}, visible
}

// use marks memory as used by the open batch, and returns how many bytes that is.
func (q *queue) use(accesses []access, wild bool) (bytes int) {
	b := q.batch()
	if wild {
		q.lastWild, b.hostReads = b.serial, true
	}
	for i := range accesses {
		a := &accesses[i]
		if bytes += a.size; a.writes() {
			a.written[q.index], a.lastWriter = b.serial, q
			b.hostReads = b.hostReads || a.isMapped()
		} else {
			a.read[q.index] = b.serial
		}
	}
	return bytes
}

func (q *queue) isIdle() bool {
	q.poll()
	return len(q.inFlight) == 0
}

// flushIfShort is for the pieces of a transfer. Those that come while the link has work share a batch, since the device
// takes almost as long between two batches as over a piece.
func (q *queue) flushIfShort() {
	if q.poll(); q.flushed-q.completed < piecesAhead {
		q.flush(true)
	}
}

func (q *queue) flushIfUseful() {
	b := q.open
	b.nextLook = len(b.commands) + smallBatch
	if q.poll(); len(b.commands) >= largeBatch || len(q.inFlight) < lookahead {
		q.flush(false)
	}
}

func (q *queue) flushUpTo(serial uint64, urgent bool) {
	if serial > q.flushed {
		q.flush(urgent)
	}
}

// flush hands the open batch to the sender. An urgent one is about to be waited for, or the device is idle.
func (q *queue) flush(urgent bool) {
	b := q.open
	if b == nil {
		return
	}
	q.open, q.flushed, q.lastBarrier = nil, b.serial, -1
	q.inFlight = append(q.inFlight, b)
	q.d.stats.Submits++
	if b.timing = q.d.profiler.timingFor(b); b.timing != untimed {
		b.flushedAt = time.Now()
	}
	q.d.sender.send(b, urgent)
}

// poll asks the device how far it is, and recycles the batches that are done.
func (q *queue) poll() {
	d := q.d
	if q.completed < q.flushed && d.failure.Load() == nil {
		if err := q.askProgress(); err != nil {
			d.fail(err)
		}
	}
	q.reap()
}

func (q *queue) askProgress() error {
	if q.timeline != 0 {
		err := q.d.vk.TimelineValue(q.timeline, &q.polled)
		if err == nil {
			err = q.advance(q.polled)
		}
		return err
	}
	for _, b := range q.inFlight {
		if b.serial > q.sent.Load() {
			break
		}
		if done, err := q.d.vk.WaitFence(b.fence, 0); !done {
			return err
		}
		q.completed = b.serial
	}
	return nil
}

// advance takes a value of the timeline. Some drivers tell of a lost device only by jumping it to the end.
func (q *queue) advance(value uint64) error {
	if value > q.flushed {
		return ErrDeviceLost
	}
	q.completed = max(q.completed, value)
	return nil
}

func (q *queue) reap() {
	done, limit := 0, min(q.completed, q.sent.Load())
	for ; done < len(q.inFlight) && q.inFlight[done].serial <= limit && q.inFlight[done].waiters == 0; done++ {
		b := q.inFlight[done]
		q.d.readTimes(b)
		b.reset()
		q.spare = append(q.spare, b)
	}
	if done > 0 {
		q.inFlight = q.inFlight[:copy(q.inFlight, q.inFlight[done:])]
		q.d.destroyRetired()
	}
}

func (q *queue) destroy() {
	if q.open != nil {
		q.spare = append(q.spare, q.open)
	}
	for _, b := range append(q.spare, q.inFlight...) {
		b.destroy()
	}
	q.open, q.spare, q.inFlight = nil, nil, nil
	q.d.vk.DestroyTimeline(q.timeline)
}
