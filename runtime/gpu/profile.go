package gpu

import (
	"slices"
	"time"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Timing is one command's time on the device. Where commands overlap, each gets the time from the end of the one
// before it to its own end, so a queue's timings add up to the time that it was busy.
type Timing struct {
	Kind     string // dispatch, fill, update, copy, or replay for all of a timed submission
	Kernel   string // of a dispatch
	Label    string // nested labels are joined by "/"
	Site     Site
	Queue    int
	Bytes    int       // of a transfer
	Barriers int       // between the command before and this one
	Start    time.Time // on the host's clock
	Duration time.Duration
}

type timing uint8

const (
	untimed timing = iota
	timedWhole
	timedEach
)

type profiler struct {
	sink    func([]Timing)
	batches bool // time every batch as a whole
	busy    time.Duration
	// barriers counts those on each queue since its last timing.
	barriers [maxQueues]int

	// One moment on both clocks.
	anchor      time.Time
	anchorTicks uint64
}

// Profile has every later command timed, and hands the timings to sink as the work finishes, at the latest by the
// next Sync. The sink must not call into this package. A nil sink ends profiling.
func (d *Device) Profile(sink func([]Timing)) error {
	return d.setTiming(sink != nil, func(p *profiler) { p.sink = sink })
}

// TimeSubmissions turns on or off the count behind BusyTime, which costs two timestamps for each submission.
func (d *Device) TimeSubmissions(on bool) error {
	return d.setTiming(on, func(p *profiler) { p.batches = on })
}

// BusyTime is the time that the device has spent on timed work that is known to have finished.
func (d *Device) BusyTime() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.profiler.busy
}

func (d *Device) setTiming(on bool, change func(*profiler)) error {
	if err := d.lock(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	if on && !d.info.Features["timestamps"] {
		return d.noTimestamps()
	}
	for _, q := range d.queues {
		q.flush(false)
	}
	change(&d.profiler)
	return nil
}

// anchorLife is short enough for the two clocks not to drift apart, and for the device's not to wrap.
const anchorLife = time.Second

// hostTime returns the moment at which a finished batch started.
func (d *Device) hostTime(b *batch, ticks uint64) time.Time {
	p := &d.profiler
	stale := time.Since(p.anchor) > anchorLife
	if stale && slices.Contains(d.info.Extensions, vk.CalibratedTimestamps) {
		before := time.Now()
		if now, err := d.vk.Clock(); err == nil {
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

func (q *queue) between(from, to uint64) time.Duration {
	unused := 64 - q.family.TimestampBits // the counter wraps at its valid bits
	return time.Duration(float64(int64((to-from)<<unused)>>unused) * q.d.info.Limits.TimestampPeriod)
}

func (d *Device) noTimestamps() error {
	return errorOf(ErrUnsupported, "%s has no timestamps on this queue", d.info.Name)
}

func (q *queue) hasTimestamps() bool {
	return q.family.TimestampBits > 0 && (q.family.Compute || q.d.info.Features["host_query_reset"])
}

func (p *profiler) timingFor(b *batch) timing {
	switch {
	case p.sink == nil && !p.batches && b.timed == nil || !b.queue.hasTimestamps():
		return untimed
	case p.sink != nil && b.replayed == nil:
		return timedEach
	default:
		return timedWhole
	}
}

func (b *batch) encodeTimed(out *vk.Commands) (err error) {
	device, needed := b.queue.d.vk, 2
	if b.timing == timedEach {
		needed += len(b.commands)
	}
	if needed > b.stampRoom {
		device.DestroyTimestamps(b.stamps)
		b.stampRoom = 0
		if b.stamps, err = device.NewTimestamps(2 * needed); err != nil {
			return err
		}
		b.stampRoom = 2 * needed
	}
	if b.queue.family.Compute {
		out.ResetTimestamps(b.stamps, needed)
	} else {
		device.ResetTimestamps(b.stamps, needed)
	}
	b.stamp(out)
	if b.timing == timedEach {
		return b.program.encode(out, func() { b.stamp(out) })
	}
	if err = b.program.encode(out, nil); b.replayed == nil {
		b.stamp(out)
	}
	return err
}

func (b *batch) stamp(out *vk.Commands) {
	out.Timestamp(b.stamps, b.stampCount)
	b.stampCount++
}

// readTimes takes the timestamps of a finished batch.
func (d *Device) readTimes(b *batch) {
	if b.timing == untimed {
		return
	}
	ticks, err := d.vk.ReadTimestamps(b.stamps, b.stampCount)
	if err != nil {
		d.fail(err)
		return
	}
	p, total := &d.profiler, b.queue.between(ticks[0], ticks[len(ticks)-1])
	if p.busy += total; b.timed != nil {
		b.timed.elapsed = total
	}
	if p.sink == nil || b.timing != timedEach && b.timed == nil {
		return
	}
	start := d.hostTime(b, ticks[0])
	if b.timing != timedEach {
		p.sink([]Timing{{Kind: "replay", Queue: b.queue.index, Start: start, Duration: total}})
		return
	}
	timings, barriers := make([]Timing, 0, len(ticks)), p.barriers[b.queue.index]
	for i := range b.commands {
		c, n := &b.commands[i], len(timings)
		if c.kind >= commandBarrier {
			if c.kind == commandBarrier || c.kind == commandWaitEvents {
				barriers++
			}
			continue
		}
		t := Timing{
			Kind: c.origin.String(), Label: c.label, Site: c.site, Queue: b.queue.index, Bytes: c.dst.Size, Barriers: barriers,
			Start: start.Add(b.queue.between(ticks[0], ticks[n])), Duration: b.queue.between(ticks[n], ticks[n+1]),
		}
		if c.kind == commandDispatch && c.origin == opDispatch {
			t.Kernel = c.pipeline.name
		} else if c.origin == opDispatch {
			t.Kind = opCopy.String()
		}
		timings, barriers = append(timings, t), 0
	}
	p.barriers[b.queue.index] = barriers
	p.sink(timings)
}
