package memory

import (
	"runtime"
	"runtime/metrics"
	"time"
	"weak"
)

// A buffer that is dropped without being freed is garbage, which only Go's collector can find. That collector cannot see
// device memory, and would run too late. So the pool counts the bytes that it gives out, runs the collector when too many
// of them may be garbage, and takes back the allocations whose leases are gone.

// The allowance is how much garbage may build up: 96 MiB plus 1.75 times what is live. With rounding and the unused parts
// of blocks, all memory then stays within 128 MiB plus three times what is live.
const (
	leastAllowance  = 96 << 20
	sharedAllowance = 256 << 20 // the most, where memory is the host's too
	allowedCount    = 4096      // allocations, however small

	// A collection takes longer the more pointers Go's heap has, so past this size each byte allows for more garbage.
	smallHeap   = 16 << 20
	perHeapByte = 32
)

// collector is the part of the pool that finds dropped leases.
type collector struct {
	kept     amount // what the last collection left live
	demand   int    // the most bytes that were needed at once of late
	freed    int    // the bytes that owners have given back, less those given out since
	heapSize int    // of the part of Go's heap that has pointers
	took     time.Duration
	running  *collection

	sinceCycle weak.Pointer[[32]byte] // becomes nil when Go collects
}

type amount struct{ bytes, count int }

// collection is a run of Go's collector beside the program.
type collection struct {
	from    amount // live at its start
	request int    // the bytes that were asked for then
	done    chan time.Duration
}

func (p *Pool) amountLive() amount { return amount{p.liveBytes, len(p.live)} }

func (c *collector) noteRelease(live amount) {
	c.kept = amount{min(c.kept.bytes, live.bytes), min(c.kept.count, live.count)}
}

// noteFreed counts an owner's own release. That memory was no garbage, so it was needed on top of what is kept.
func (c *collector) noteFreed(bytes int) {
	c.freed += bytes
	c.demand = max(c.demand, c.kept.bytes+c.freed)
}

// allowance is how many bytes of garbage may build up beside so many live ones.
func (p *Pool) allowance(live int) int {
	return max(leastAllowance+live/4*7, perHeapByte*(p.collector.heapSize-smallHeap))
}

func (p *Pool) mostGarbage() int {
	if p.config.OwnMemory {
		return LocalSize(p.config.Info) / 8
	}
	return sharedAllowance
}

// budget is how much the pool should hold, live or cached.
func (p *Pool) budget() int { return p.collector.demand + p.allowance(p.collector.demand) }

// fullness is the share of the allowance that would be used up after a request, if all that is new were garbage.
func (p *Pool) fullness(request int) float64 {
	kept := p.collector.kept
	return max(
		float64(p.liveBytes+request-kept.bytes)/float64(min(p.allowance(kept.bytes), p.mostGarbage())),
		float64(len(p.live)-kept.count)/float64(kept.count+allowedCount))
}

// collectAhead starts a collection beside the program when half of the allowance is used up.
func (p *Pool) collectAhead(request int) {
	c := &p.collector
	if c.running != nil && len(c.running.done) > 0 {
		p.endCollection()
	}
	if p.config.OwnMemory && c.running == nil && p.fullness(request) > 0.5 { // a software device needs the cores itself
		p.startCollection(request)
	}
}

// awaitCollection is for a request that the cache cannot meet.
func (p *Pool) awaitCollection(request int) {
	if p.collector.running == nil {
		p.startCollection(request)
	}
	p.queues.Flush() // so that the device has work meanwhile
	p.endCollection()
}

// collectNow releases all that has been dropped by now.
func (p *Pool) collectNow() {
	p.collector.running = nil // it may have started before the last drop
	p.awaitCollection(0)
}

func (p *Pool) startCollection(request int) {
	running := &collection{p.amountLive(), request, make(chan time.Duration, 1)}
	p.collector.running = running
	go func() {
		start := time.Now()
		runtime.GC()
		running.done <- time.Since(start)
	}()
}

func (p *Pool) endCollection() {
	c, running := &p.collector, p.collector.running
	c.took, c.running = <-running.done, nil
	// What was allocated during the collection may be garbage by now, so it does not count as kept.
	unseen := amount{max(0, p.liveBytes-running.from.bytes), max(0, len(p.live)-running.from.count)}
	p.sweep()
	c.kept = amount{max(0, p.liveBytes-unseen.bytes), max(0, len(p.live)-unseen.count)}
	c.demand = max(c.kept.bytes+running.request, c.demand-c.demand/8)

	sample := []metrics.Sample{{Name: "/gc/scan/heap:bytes"}}
	metrics.Read(sample)
	c.heapSize = int(sample[0].Value.Uint64())
}

// sweep releases the allocations whose lease Go has collected.
func (p *Pool) sweep() {
	p.collector.sinceCycle = weak.Make(new([32]byte))
	for i := len(p.live) - 1; i >= 0; i-- {
		if a := p.live[i]; a.hasLease() && a.lease.Value() == nil {
			p.takeBack(a)
		}
	}
}

// sweepAfterCycle sweeps if Go has collected since the last time, for whatever reason.
func (p *Pool) sweepAfterCycle() {
	if p.collector.sinceCycle.Value() == nil {
		p.sweep()
	}
}
