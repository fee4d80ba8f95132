package submit

import (
	"slices"
	"time"
)

// Timing is one command's time on the device. Where commands overlap, each gets the time from the end of the one
// before it to its own end, so a queue's timings add up to the time that it was busy.
type Timing struct {
	Kind     string // dispatch, fill, update, copy, or replay for all of a timed submission
	Kernel   string // of a dispatch
	Usage    Usage  // of that kernel, if it was loaded while the device was profiled
	Label    string // nested labels are joined by "/"
	Site     Site
	Queue    int
	Bytes    int       // of a transfer
	Barriers int       // between the command before and this one
	Start    time.Time // on the host's clock
	Duration time.Duration
}

// Stopwatch takes the device's time for one replay; see [Queues.Elapsed].
type Stopwatch struct{ elapsed time.Duration }

// timing is which timestamps a batch writes.
type timing uint8

const (
	untimed timing = iota
	timedWhole
	timedEach
)

type profiler struct {
	sink        func([]Timing)
	timeBatches bool
	busy        time.Duration
	barriers    [MaxQueues]int // on each queue since its last timing

	// The anchor is one moment, on both clocks.
	anchor      time.Time
	anchorTicks uint64
}

// anchorLife is short enough for the two clocks not to drift apart, and for the device's not to wrap.
const anchorLife = time.Second

// Profile has every later command timed, and hands the timings to sink as the work finishes. A nil sink ends that.
func (qs *Queues) Profile(sink func([]Timing)) {
	qs.Flush()
	qs.profiler.sink = sink
}

// TimeBatches turns on or off the timing of every later batch as a whole.
func (qs *Queues) TimeBatches(on bool) {
	qs.Flush()
	qs.profiler.timeBatches = on
}

// BusyTime is the time that the device has spent on timed work that is known to have finished.
func (qs *Queues) BusyTime() time.Duration { return qs.profiler.busy }

// Elapsed returns the time of a replay that has been waited for.
func (qs *Queues) Elapsed(stopwatch *Stopwatch) (time.Duration, error) {
	// A batch's timestamps are read when it is recycled, which the sender or another waiter may delay a little.
	for _, q := range qs.all {
		q.recycleBatches()
		for slices.ContainsFunc(q.inFlight, func(b *batch) bool { return b.stopwatch == stopwatch }) {
			qs.guard.Without(func() { time.Sleep(10 * time.Microsecond) })
			if err := qs.guard.Err(); err != nil {
				return 0, err
			}
			q.recycleBatches()
		}
	}
	return stopwatch.elapsed, nil
}

func (p *profiler) timingFor(b *batch) timing {
	switch {
	case p.sink == nil && !p.timeBatches && b.stopwatch == nil || b.queue.TimestampBits == 0:
		return untimed
	case p.sink != nil && b.replayed == nil:
		return timedEach
	default:
		return timedWhole
	}
}

// between returns the time from one timestamp to another.
func (q *Queue) between(from, to uint64) time.Duration {
	unused := 64 - q.TimestampBits // the counter wraps at its valid bits
	return time.Duration(float64(int64((to-from)<<unused)>>unused) * q.qs.config.TickNanoseconds)
}

// hostTime returns the moment at which a finished batch started, given its first timestamp.
func (qs *Queues) hostTime(b *batch, ticks uint64) time.Time {
	p := &qs.profiler
	stale := time.Since(p.anchor) > anchorLife
	if stale && qs.config.SharedClock {
		before := time.Now()
		if now, err := b.queue.driver.clock(); err == nil {
			p.anchor, p.anchorTicks, stale = before.Add(time.Since(before)/2), now, false
		}
	}
	// Without a shared clock, all that is known is that the batch ran between being sent and now.
	start := p.anchor.Add(b.queue.between(p.anchorTicks, ticks))
	if start.Before(b.flushedAt) || start.After(time.Now()) {
		start, stale = b.flushedAt, true
	}
	if stale {
		p.anchor, p.anchorTicks = start, ticks
	}
	return start
}

// readTimes takes the timestamps of a finished batch.
func (qs *Queues) readTimes(b *batch) {
	if b.timing == untimed {
		return
	}
	ticks, err := b.queue.driver.timestamps(b)
	if err != nil {
		qs.fail(err)
		return
	}
	p, total := &qs.profiler, b.queue.between(ticks[0], ticks[len(ticks)-1])
	p.busy += total
	if b.stopwatch != nil {
		b.stopwatch.elapsed = total
	}
	switch {
	case p.sink == nil:
	case b.timing == timedEach:
		p.sink(p.timingsOf(b, ticks, qs.hostTime(b, ticks[0])))
	case b.stopwatch != nil:
		p.sink([]Timing{{Kind: "replay", Queue: b.queue.Index, Start: qs.hostTime(b, ticks[0]), Duration: total}})
	}
}

// timingsOf pairs a batch's commands with its timestamps: one at the start, and one after each command that does work.
func (p *profiler) timingsOf(b *batch, ticks []uint64, start time.Time) []Timing {
	q := b.queue
	timings, barriers := make([]Timing, 0, len(ticks)), &p.barriers[q.Index]
	for i := range b.Commands {
		c, n := &b.Commands[i], len(timings)
		if c.Kind == Barrier || c.Kind == WaitEvents {
			*barriers++
		}
		if !c.doesWork() {
			continue
		}
		t := Timing{
			Kind: c.Origin, Label: c.Label, Site: c.Site, Queue: q.Index, Bytes: c.Dst.Size, Barriers: *barriers,
			Start: start.Add(q.between(ticks[0], ticks[n])), Duration: q.between(ticks[n], ticks[n+1]),
		}
		if c.Kind == Dispatch {
			t.Kernel, t.Usage = c.Pipeline.Kernel, c.Pipeline.Usage
		}
		timings, *barriers = append(timings, t), 0
	}
	return timings
}
