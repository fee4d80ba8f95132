package memory

import (
	"runtime"
	"strings"
	"time"
	"unsafe"
	"weak"
)

// Go's collector cannot see device memory, so the pool runs it whenever this much more is live than the last run left.
const (
	collectBytes   = 256 << 20
	ownMemoryBytes = 640 << 20 // on a card with memory of its own
	collectCount   = 4096
	slowCollection = 10 * time.Millisecond
)

// collector is the part of the pool that finds dropped leases.
type collector struct {
	kept       amount // by the last collection
	largest    int    // recent request
	took       time.Duration
	running    *collection
	sinceCycle weak.Pointer[[32]byte] // becomes nil when Go collects
}

type amount struct{ bytes, count int }

// collection is a run of Go's collector beside the program.
type collection struct {
	from amount // live at its start
	done chan time.Duration
}

func (p *Pool) amountLive() amount { return amount{p.liveBytes, len(p.live)} }

func (c *collector) noteRelease(live amount) {
	c.kept = amount{min(c.kept.bytes, live.bytes), min(c.kept.count, live.count)}
}

// isDue tells whether there may be so many collections' worth of garbage. A card lets more build up for large buffers
// and slow collections, so that collecting stays a small share of the time.
func (p *Pool) isDue(request, collections int) bool {
	c, allowed := &p.collector, min(collectBytes, p.cacheLimit)
	if p.config.OwnMemory {
		allowed = min(max(ownMemoryBytes*max(1, int(c.took/slowCollection)), 16*c.largest, c.kept.bytes/2), p.cacheLimit/2)
	}
	return p.liveBytes+request > c.kept.bytes+collections*allowed || len(p.live) >= 2*c.kept.count+collections*collectCount
}

// collectAhead collects beside the program, so that the pool is filled again before it has to wait for that.
func (p *Pool) collectAhead(request int) {
	c := &p.collector
	if c.running != nil && len(c.running.done) > 0 {
		p.endCollection()
	}
	c.largest = max(c.largest, request)
	if p.config.OwnMemory && c.running == nil && p.isDue(request, 1) {
		p.startCollection()
	}
}

// collectIfDue is for a request that the cache cannot meet, and tells whether it may now.
func (p *Pool) collectIfDue(request int) bool {
	collections := 1
	if p.config.OwnMemory {
		collections = 2 // the first is running
	}
	if !p.isDue(request, collections) {
		return false
	}
	if p.collector.running == nil {
		p.startCollection()
	}
	p.queues.Flush() // so that the device has work meanwhile
	p.endCollection()
	return true
}

// collectNow releases all that has been dropped by now.
func (p *Pool) collectNow() {
	p.startCollection()
	p.queues.Flush()
	p.endCollection()
}

func (p *Pool) startCollection() {
	done, start := make(chan time.Duration, 1), time.Now()
	p.collector.running = &collection{p.amountLive(), done}
	go func() {
		runtime.GC()
		done <- time.Since(start)
	}()
}

func (p *Pool) endCollection() {
	c, running := &p.collector, p.collector.running
	c.took, c.running, c.largest = <-running.done, nil, c.largest/2
	// What was made meanwhile may be garbage too, which this run could not see.
	unseen := amount{max(0, p.liveBytes-running.from.bytes), max(0, len(p.live)-running.from.count)}
	p.sweep()
	c.kept = amount{max(0, p.liveBytes-unseen.bytes), max(0, len(p.live)-unseen.count)}
}

// sweep releases the allocations whose lease Go has collected.
func (p *Pool) sweep() {
	p.collector.sinceCycle = weak.Make(new([32]byte))
	for i := len(p.live) - 1; i >= 0; i-- {
		if a := p.live[i]; a.hasLease() && a.lease.Value() == nil {
			p.Release(a)
		}
	}
}

// sweepAfterCycle sweeps if Go has collected since the last time, for whatever reason.
func (p *Pool) sweepAfterCycle() {
	if p.collector.sinceCycle.Value() == nil {
		p.sweep()
	}
}

// LargeDownload is the size from which a download's host memory should come from [Pool.HostBytes].
const LargeDownload = 32 << 20

// HostBytes returns room for a large download. Faulting in fresh pages takes longer than the download does, so it
// runs Go's collector, which lets a loop of downloads use the same memory again.
func (p *Pool) HostBytes(size int) []byte {
	const huge, faultTimePerMiB = 1 << 30, 50 * time.Microsecond
	switch {
	case p.collector.took > time.Duration(size>>20)*faultTimePerMiB: // collecting would take longer than it saves
	case size >= huge || !p.config.OwnMemory:
		p.collectNow()
	default:
		defer p.startCollection() // during the download, for the next one, at the price of one more copy in memory
	}
	data := UnzeroedBytes(size)
	preferHugePages(data)
	return data
}

// UnzeroedBytes returns host memory of unknown contents, since zeroing it would take as long as a download into it.
func UnzeroedBytes(size int) []byte {
	var room strings.Builder // the one way to get such memory from Go
	room.Grow(size + 1)
	room.WriteByte(0)
	return unsafe.Slice(unsafe.StringData(room.String()), size)
}
