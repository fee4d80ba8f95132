package submit

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// batch is one submission to a queue: its own commands, and then perhaps a recording.
type batch struct {
	Program
	queue    *Queue
	number   uint64
	waits    []vk.Point
	replay   []Command      // the recording's, to name them after a failure
	replayed []*vk.Commands // the same, encoded for this queue
	nextLook int            // the number of commands at which to consider sending it
	waiters  int            // goroutines that are waiting for it without the lock

	timing    timing
	flushedAt time.Time
	stopwatch *Stopwatch

	objects batchObjects // the driver's, kept from one use of the batch to the next
}

func (b *batch) allCommands(yield func(*Command) bool) {
	for _, list := range [][]Command{b.Commands, b.replay} {
		for i := range list {
			if !yield(&list[i]) {
				return
			}
		}
	}
}

func (b *batch) isSent() bool { return b.number <= b.queue.sent.Load() }

func (b *batch) reset() {
	b.Program.reset()
	b.waits, b.replay, b.replayed, b.stopwatch, b.nextLook = b.waits[:0], nil, nil, nil, smallBatch
}

// flushDelay is how long a command may sit in an open batch while the program does something else.
const flushDelay = time.Millisecond

// sender encodes and submits batches on a goroutine of its own, so that recording and encoding overlap. One
// goroutine serves all queues, so a batch is always submitted after those that it waits for.
type sender struct {
	qs      *Queues
	outbox  chan *batch
	stopped chan struct{}
	unsent  atomic.Int32
	timer   *time.Timer
	armed   bool
	alone   bool // there is one core, so nothing would overlap
}

func (s *sender) start(qs *Queues) {
	s.qs, s.outbox, s.stopped = qs, make(chan *batch, MaxQueues*maxInFlight), make(chan struct{})
	s.alone = runtime.GOMAXPROCS(0) == 1
	go func() {
		defer close(s.stopped)
		for b := range s.outbox {
			s.submit(b)
			s.unsent.Add(-1)
		}
	}()
}

// send submits an urgent batch itself when it can, which saves waking a thread.
func (s *sender) send(b *batch, urgent bool) {
	if (urgent || s.alone) && s.unsent.Load() == 0 {
		s.submit(b)
		return
	}
	s.unsent.Add(1)
	s.outbox <- b
}

func (s *sender) submit(b *batch) {
	if s.qs.failure.Load() != nil {
		return
	}
	if err := b.queue.driver.submit(b); err != nil {
		s.qs.fail(err)
		return
	}
	b.queue.sent.Store(b.number)
}

// flushSoon has the open batches flushed after flushDelay, or later if the device has enough work.
func (s *sender) flushSoon() {
	if s.armed {
		return
	}
	s.armed = true
	if s.timer == nil {
		s.timer = time.AfterFunc(flushDelay, s.flushLate)
	} else {
		s.timer.Reset(flushDelay)
	}
}

func (s *sender) flushLate() {
	if s.qs.guard.Enter() != nil {
		return
	}
	defer s.qs.guard.Unlock()
	s.armed = false
	for _, q := range s.qs.all {
		q.poll()
		if len(q.inFlight) < lookahead {
			q.flush(false)
		} else if q.open != nil {
			s.flushSoon()
		}
	}
}

func (s *sender) stop() {
	if s.timer != nil {
		s.timer.Stop()
	}
	close(s.outbox)
	<-s.stopped
}
