package gpu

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

// collector is the part of the pool that finds dropped storages.
type collector struct {
	ownMemory  bool   // garbage takes no memory from the host, and the device none of its cores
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

func (p *pool) amountLive() amount { return amount{p.liveBytes, len(p.live)} }

// isDue tells whether there may be so many collections' worth of garbage. A card lets more build up for large buffers
// and slow collections, so that collecting stays a small share of the time.
func (p *pool) isDue(request, collections int) bool {
	allowed := min(collectBytes, p.limit)
	if p.ownMemory {
		allowed = min(max(ownMemoryBytes*max(1, int(p.took/slowCollection)), 16*p.largest, p.kept.bytes/2), p.limit/2)
	}
	return p.liveBytes+request > p.kept.bytes+collections*allowed || len(p.live) >= 2*p.kept.count+collections*collectCount
}

// collectAhead collects beside the program, so that the pool is filled again before it has to wait for that.
func (d *Device) collectAhead(request int) {
	p := &d.pool
	if p.running != nil && len(p.running.done) > 0 {
		d.endCollection()
	}
	if p.largest = max(p.largest, request); p.ownMemory && p.running == nil && p.isDue(request, 1) {
		p.startCollection()
	}
}

// collectIfDue is for a request that the cache cannot meet, and tells whether it may now.
func (d *Device) collectIfDue(request int) bool {
	p, collections := &d.pool, 1
	if p.ownMemory {
		collections = 2 // the first is running
	}
	if !p.isDue(request, collections) {
		return false
	}
	if p.running == nil {
		p.startCollection()
	}
	d.awaitCollection()
	return true
}

// collect releases all that has been dropped by now.
func (d *Device) collect() {
	d.pool.startCollection()
	d.awaitCollection()
}

func (p *pool) startCollection() {
	done, start := make(chan time.Duration, 1), time.Now()
	p.running = &collection{p.amountLive(), done}
	go func() {
		runtime.GC()
		done <- time.Since(start)
	}()
}

func (d *Device) awaitCollection() {
	for _, q := range d.queues {
		q.flush(false) // so that the device has work meanwhile
	}
	d.endCollection()
}

func (d *Device) endCollection() {
	p, running := &d.pool, d.pool.running
	p.took, p.running, p.largest = <-running.done, nil, p.largest/2
	// What was made meanwhile may be garbage too, which this run could not see.
	unseen := amount{max(0, p.liveBytes-running.from.bytes), max(0, len(p.live)-running.from.count)}
	d.sweep()
	p.kept = amount{max(0, p.liveBytes-unseen.bytes), max(0, len(p.live)-unseen.count)}
}

// sweep releases the allocations whose storage Go has collected.
func (d *Device) sweep() {
	p := &d.pool
	p.sinceCycle = weak.Make(new([32]byte))
	for i := len(p.live) - 1; i >= 0; i-- {
		if a := p.live[i]; a.isTracked() && a.owner.Value() == nil {
			d.release(a)
		}
	}
}

// sweepAfterCycle sweeps if Go has collected since the last time, for whatever reason.
func (d *Device) sweepAfterCycle() {
	if d.pool.sinceCycle.Value() == nil {
		d.sweep()
	}
}

// hostMemory returns room for a download. Faulting in fresh pages takes longer than the download does, so around a large
// one it collects, which lets a loop of them use the same memory again.
func (d *Device) hostMemory(size int) []byte {
	const large, huge, faultTimePerMiB = 32 << 20, 1 << 30, 50 * time.Microsecond
	if p := &d.pool; size >= large && d.lock() == nil {
		defer d.mu.Unlock()
		switch {
		case p.took > time.Duration(size>>20)*faultTimePerMiB:
		case size >= huge || !p.ownMemory:
			d.collect()
		default:
			defer p.startCollection() // during the download, for the next one, at the price of one more copy in memory
		}
	}
	// A Builder is the one way to get memory that Go has not zeroed, which takes as long as the download too.
	var room strings.Builder
	room.Grow(size + 1)
	room.WriteByte(0)
	data := unsafe.Slice(unsafe.StringData(room.String()), size)
	if size >= large {
		preferHugePages(data)
	}
	return data
}
