// Package submit takes commands to a device's queues. It adds the barriers and the waits between queues that their
// uses of memory call for, gathers them into batches, submits those from a goroutine of its own, and waits for them.
//
// Callers hold the lock that they gave as [Guard]. Waits release it meanwhile, unless they say otherwise.
package submit

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// MaxQueues is the most queues that a device uses. Each one that is asked for lengthens start-up.
const MaxQueues = hazard.MaxTrackers

// Guard is the lock around the queues.
type Guard interface {
	// Enter takes the lock, unless it returns Err's error.
	Enter() error
	Unlock()
	// Without runs fn with the lock released. Nothing is destroyed meanwhile.
	Without(fn func())
	// Err tells why no more work can be done, which includes [Queues.Failure].
	Err() error
}

// Config describes a device's queues.
type Config struct {
	Queues          []QueueConfig // the first is the main one, and can compute
	Timelines       bool          // without timeline semaphores there can be only one queue
	Software        bool          // the device is the host's own processor
	SharedClock     bool          // the host can read the device's clock
	TickNanoseconds float64
}

// QueueConfig describes one queue.
type QueueConfig struct {
	ID            vk.QueueID
	Compute       bool
	TimestampBits int // 0 if its work cannot be timed
}

// Mark is a point in the work of all queues: a batch number for each. Batches count from 1, so the zero Mark is
// always reached.
type Mark [MaxQueues]uint64

// Max returns the mark that is reached when both are.
func (m Mark) Max(other Mark) Mark {
	for i := range m {
		m[i] = max(m[i], other[i])
	}
	return m
}

// History is what the queues know of one buffer or image. It stays with the memory from one owner to the next, which
// is how the next owner's work is ordered after the last one's with no wait on the host.
type History struct {
	// Mapped says that the host may read the memory directly.
	Mapped bool

	tracked       hazard.Tracked
	read, written Mark // the last batches that do so
	lastWriter    *Queue
}

// Written is when the last command that names the memory has written it.
func (h *History) Written() Mark { return h.written }

// LastWriter returns the queue of the last command that writes the memory, or nil.
func (h *History) LastWriter() *Queue { return h.lastWriter }

// Use is a command's use of memory.
type Use = hazard.Use[*History]

// Queues is all the queues of a device.
type Queues struct {
	// Barriers and Submits count the barriers that were added, and the batches.
	Barriers, Submits int

	guard    Guard
	config   Config
	all      []*Queue
	sender   sender
	profiler profiler
	cleanups []cleanup
	failure  atomic.Pointer[error] // once set, nothing more is submitted
}

// cleanup is something to destroy once a mark is reached.
type cleanup struct {
	after   Mark
	destroy func()
}

// Open starts using a device's queues.
func Open(device *vk.Device, config Config, guard Guard) (*Queues, error) {
	qs := newQueues(config, guard)
	for _, c := range config.Queues {
		driver, err := newVulkanQueue(device, c, config.Timelines)
		if err != nil {
			qs.Close()
			return nil, err
		}
		qs.add(c, driver)
	}
	return qs, nil
}

func newQueues(config Config, guard Guard) *Queues {
	qs := &Queues{guard: guard, config: config}
	qs.sender.start(qs)
	return qs
}

// Close waits for the submitted work, drops the rest, and runs what is left of [Queues.After].
func (qs *Queues) Close() {
	qs.sender.stop()
	for _, q := range qs.all {
		q.driver.waitIdle()
	}
	for _, q := range qs.all {
		q.destroy()
	}
	for _, c := range qs.cleanups {
		c.destroy()
	}
	qs.cleanups = nil
}

// All returns the queues. Callers must not change the list.
func (qs *Queues) All() []*Queue { return qs.all }

// Main returns the first queue.
func (qs *Queues) Main() *Queue { return qs.all[0] }

// Latest is when all commands given so far are done.
func (qs *Queues) Latest() (m Mark) {
	for i, q := range qs.all {
		m[i] = q.Latest()
	}
	return m
}

// LastWrite is when nothing writes the memory any more. That includes the commands that may touch any memory.
func (qs *Queues) LastWrite(h *History) (m Mark) {
	for i, q := range qs.all {
		m[i] = max(h.written[i], q.lastTouchingAll)
	}
	return m
}

// LastUse is when nothing reads or writes the memory any more.
func (qs *Queues) LastUse(h *History) Mark { return qs.LastWrite(h).Max(h.read) }

// IsIdle asks the device whether it is done with the memory.
func (qs *Queues) IsIdle(h *History) bool { return qs.Reached(qs.LastUse(h)) }

// UsedSinceBarrier tells whether the main queue would need a barrier before it overwrote the memory.
func (qs *Queues) UsedSinceBarrier(h *History) bool { return qs.Main().tracker.Has(&h.tracked) }

// Flush starts the commands given so far.
func (qs *Queues) Flush() {
	for _, q := range qs.all {
		q.flush(false)
	}
}

// FlushUpTo starts the commands up to a mark, which someone is about to wait for.
func (qs *Queues) FlushUpTo(m Mark) {
	for i, q := range qs.all {
		if m[i] > q.flushed {
			q.flush(true)
		}
	}
}

// After calls destroy once the mark is reached, which may be at once.
func (qs *Queues) After(m Mark, destroy func()) {
	if qs.KnownReached(m) {
		destroy()
		return
	}
	qs.cleanups = append(qs.cleanups, cleanup{m, destroy})
}

// AfterLastUse calls destroy once the device is done with the memory.
func (qs *Queues) AfterLastUse(h *History, destroy func()) { qs.After(qs.LastUse(h), destroy) }

// PendingCleanups counts the calls that After still has to make.
func (qs *Queues) PendingCleanups() int { return len(qs.cleanups) }

func (qs *Queues) runCleanups() {
	done := 0
	for ; done < len(qs.cleanups) && qs.KnownReached(qs.cleanups[done].after); done++ {
		qs.cleanups[done].destroy()
	}
	clear(qs.cleanups[:done])
	qs.cleanups = qs.cleanups[done:]
}

// fail ends the queues' work. Whatever the cause, commands were lost, and later results would be wrong.
func (qs *Queues) fail(err error) {
	if !errors.Is(err, vk.ErrDeviceLost) {
		err = fmt.Errorf("%w: %w", vk.ErrDeviceLost, err)
	}
	qs.failure.CompareAndSwap(nil, &err)
}

// Failure returns why the queues run nothing more, or nil. The error names the kernels that were in flight.
func (qs *Queues) Failure() error {
	failure := qs.failure.Load()
	if failure == nil {
		return nil
	}
	if kernels := qs.InFlight(); kernels != "" {
		return fmt.Errorf("%w; in flight: %s", *failure, kernels)
	}
	return *failure
}

// InFlight names the kernels that were submitted and are not known to have finished, oldest first.
func (qs *Queues) InFlight() string {
	const mostNamed = 8
	var names []string
	seen := map[*Pipeline]bool{}
	for _, q := range qs.all {
		for _, b := range q.inFlight {
			for c := range b.allCommands {
				if c.Kind == Dispatch && c.Pipeline.Kernel != "" && b.number > q.completed && !seen[c.Pipeline] {
					seen[c.Pipeline] = true
					names = append(names, fmt.Sprintf("%s (dispatched at %s)", c.Pipeline.Kernel, c.Site))
				}
			}
		}
	}
	if len(names) > mostNamed {
		names = append(names[:mostNamed], fmt.Sprintf("and %d more", len(names)-mostNamed))
	}
	return strings.Join(names, ", ")
}
