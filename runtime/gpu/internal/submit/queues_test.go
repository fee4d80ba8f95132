package submit

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// fakeQueue finishes a batch only when it is waited for.
type fakeQueue struct {
	mu        sync.Mutex
	semaphore vk.Semaphore
	log       []string // a word for each wait and command that was submitted
	sent      uint64
	done      uint64
	failure   error
}

func (q *fakeQueue) submit(b *batch) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, wait := range b.waits {
		q.log = append(q.log, fmt.Sprintf("wait(%d,%d)", wait.Semaphore, wait.Value))
	}
	for c := range b.allCommands {
		q.log = append(q.log, cmp.Or(c.Label, "|"))
	}
	q.sent = b.number
	return q.failure
}

func (q *fakeQueue) finished([]*batch) (uint64, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.done, nil
}

func (q *fakeQueue) wait(b *batch, _ bool, _ time.Duration) (bool, error) {
	runtime.Gosched()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.done = max(q.done, min(b.number, q.sent))
	return q.done >= b.number, nil
}

func (q *fakeQueue) prepare(*batch) error   { return nil }
func (q *fakeQueue) waitIdle()              {}
func (q *fakeQueue) timeline() vk.Semaphore { return q.semaphore }
func (q *fakeQueue) destroy([]*batch)       {}
func (q *fakeQueue) clock() (uint64, error) { return 0, nil }

func (q *fakeQueue) encodeReusable(*Program) ([]*vk.Commands, error) { return []*vk.Commands{nil}, nil }

// timestamps are 10 ticks apart.
func (q *fakeQueue) timestamps(b *batch) ([]uint64, error) {
	ticks := []uint64{0}
	for c := range b.allCommands {
		if c.doesWork() {
			ticks = append(ticks, uint64(10*len(ticks)))
		}
	}
	return ticks, nil
}

// rig is two queues, and their guard. The test is the only user: the timer that flushes late never gets in.
type rig struct {
	*Queues
	t     *testing.T
	fakes [2]fakeQueue
}

func (r *rig) Enter() error      { return errors.ErrUnsupported }
func (r *rig) Unlock()           {}
func (r *rig) Without(fn func()) { fn() }
func (r *rig) Err() error        { return r.Failure() }

func newRig(t *testing.T) *rig {
	r := &rig{t: t}
	r.Queues = newQueues(Config{TickNanoseconds: 2}, r)
	for i := range r.fakes {
		r.fakes[i].semaphore = vk.Semaphore(i)
		r.add(QueueConfig{Compute: true, TimestampBits: 64}, &r.fakes[i])
	}
	t.Cleanup(r.Close)
	return r
}

func reads(h *History, lo, hi int) Use {
	return Use{Memory: h, Interval: hazard.Interval{Lo: lo, Hi: hi}, Scope: hazard.KernelRead}
}

func writes(h *History, lo, hi int) Use {
	return Use{Memory: h, Interval: hazard.Interval{Lo: lo, Hi: hi}, Scope: hazard.KernelWrite}
}

func (r *rig) dispatch(queue int, name string, uses ...Use) {
	r.all[queue].Record(&Command{Label: name, Site: Site{File: "test", Line: 1}, Pipeline: &Pipeline{Kernel: name}}, uses, uses == nil)
}

// expect finishes all work, and compares what each queue was given. A bar is a barrier.
func (r *rig) expect(logs ...string) {
	r.t.Helper()
	if err := r.Wait(r.t.Context(), r.Latest()); err != nil {
		r.t.Fatal(err)
	}
	for i, want := range logs {
		if got := strings.Join(r.fakes[i].log, " "); got != want {
			r.t.Errorf("queue %d got %q, want %q", i, got, want)
		}
		r.fakes[i].log = nil
	}
}

func TestBarriersComeOnlyAtHazards(t *testing.T) {
	r, x, y := newRig(t), &History{}, &History{}
	r.dispatch(0, "a", writes(x, 0, 4))
	r.dispatch(0, "b", writes(x, 4, 8))
	r.dispatch(0, "c", reads(x, 3, 5), writes(y, 0, 1))
	r.dispatch(0, "d", reads(x, 0, 8))
	r.dispatch(0, "anything")
	r.dispatch(0, "e", writes(y, 0, 1))
	r.expect("a b | c d | anything | e")
	r.dispatch(0, "f", reads(y, 0, 1))
	r.expect("f") // the host has waited for e
}

func TestQueuesWaitForSharedMemoryOnly(t *testing.T) {
	r, x, y := newRig(t), &History{}, &History{}
	r.dispatch(0, "a", writes(x, 0, 4))
	r.dispatch(1, "b", writes(y, 0, 4))
	r.dispatch(1, "c", reads(x, 0, 4))
	r.dispatch(0, "d", writes(x, 8, 12))
	r.expect("a wait(1,2) d", "b wait(0,1) c")
}

func TestReplayHasABarrierOnEachSide(t *testing.T) {
	r, x := newRig(t), &History{}
	recording, stopwatch := &Recording{Uses: []Use{writes(x, 0, 4)}}, &Stopwatch{}
	recording.Add(&Command{Label: "recorded"})
	r.dispatch(0, "a", writes(x, 0, 4))
	end, err := r.Main().Replay(recording, Mark{}, stopwatch)
	if err != nil || r.LastWrite(x) != end {
		t.Fatalf("the replay ends at %v and its write at %v: %v", end, r.LastWrite(x), err)
	}
	r.dispatch(0, "b", reads(x, 0, 4))
	r.expect("a | recorded | b")
	if elapsed, err := r.Elapsed(stopwatch); elapsed != 20 || err != nil {
		t.Errorf("it took %v: %v", elapsed, err)
	}
}

func TestCleanupsWaitForTheLastUse(t *testing.T) {
	r, x, destroyed := newRig(t), &History{}, false
	r.dispatch(1, "a", reads(x, 0, 4))
	r.AfterLastUse(x, func() { destroyed = true })
	r.FlushUpTo(r.Latest())
	if r.IsIdle(x) || destroyed {
		t.Error("memory in use counts as idle")
	}
	r.expect("", "a")
	if !r.IsIdle(x) || !destroyed {
		t.Error("idle memory counts as in use")
	}
}

func TestThrottleBoundsTheBatchesInFlight(t *testing.T) {
	r, x := newRig(t), &History{}
	for range 3 * maxInFlight {
		if err := r.Throttle(t.Context()); err != nil || len(r.Main().inFlight) > maxInFlight+1 {
			t.Fatalf("%d are in flight: %v", len(r.Main().inFlight), err)
		}
		r.dispatch(0, "a", reads(x, 0, 4))
		r.Main().Flush()
	}
}

func TestProfileCountsTimeAndBarriers(t *testing.T) {
	r, x, got := newRig(t), &History{}, ""
	r.Profile(func(timings []Timing) {
		for _, timing := range timings {
			got += fmt.Sprint(timing.Kernel, ":", timing.Duration, ",", timing.Barriers, " ")
		}
	})
	r.dispatch(0, "a", writes(x, 0, 4))
	r.dispatch(0, "b", writes(x, 0, 4))
	r.expect("a | b")
	if got != "a:20ns,0 b:20ns,1 " || r.BusyTime() != 40 {
		t.Errorf("got %q, in %v", got, r.BusyTime())
	}
}

func TestAFailedSubmissionEndsAllWork(t *testing.T) {
	r := newRig(t)
	r.fakes[0].failure = vk.ErrOutOfMemory
	r.dispatch(0, "blur")
	err := r.Wait(t.Context(), r.Latest())
	if !errors.Is(err, vk.ErrDeviceLost) || !errors.Is(err, vk.ErrOutOfMemory) || !strings.Contains(err.Error(), "blur (dispatched at test:1)") {
		t.Errorf("got %v", err)
	}
}
