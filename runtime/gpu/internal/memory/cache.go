package memory

import (
	"cmp"
	"maps"
	"slices"
)

const (
	sharedCache  = 384 << 20 // what the cache may hold where memory is the host's too, unless much is live
	handleWeight = 16 << 10  // counted for each cached allocation, so that tiny ones are bounded as well
	cheapSpare   = 1 << 20   // below this, a second allocation costs less than a barrier
)

// cache is the released allocations that wait for a new owner.
type cache struct {
	byClass     map[Class][]*Allocation // oldest first
	weight      int
	deviceBytes int // of those that are ForDevice
	added       uint64
}

func (c *cache) add(a *Allocation) {
	c.added++
	a.cached = c.added
	c.byClass[a.class] = append(c.byClass[a.class], a)
	c.count(a.class, 1)
}

func (c *cache) take(class Class, at int) *Allocation {
	list := c.byClass[class]
	a := list[at]
	if at == 0 && len(list) > 1 {
		c.byClass[class] = list[1:]
	} else {
		c.byClass[class] = slices.Delete(list, at, at+1)
	}
	c.count(class, -1)
	return a
}

func (c *cache) count(class Class, n int) {
	c.weight += n * (class.Bytes + handleWeight)
	if class.Purpose == ForDevice {
		c.deviceBytes += n * class.Bytes
	}
}

func (c *cache) oldestFirst() (all []*Allocation) {
	for _, list := range c.byClass {
		all = append(all, list...)
	}
	slices.SortFunc(all, func(a, b *Allocation) int { return cmp.Compare(a.cached, b.cached) })
	return all
}

// cacheLimit is the most that the cache may weigh.
func (p *Pool) cacheLimit() int {
	if p.config.OwnMemory {
		return LocalSize(p.config.Info) / 4
	}
	return max(sharedCache, p.liveBytes)
}

// findCached returns a cached allocation for a request, or nil. It runs the collector where that beats taking more
// memory from the driver, and failing that evicts enough to keep to the budget.
func (p *Pool) findCached(class Class) *Allocation {
	if a := p.recycle(class); a != nil {
		return a
	}
	excess := func() int { return p.liveBytes + p.cache.deviceBytes + class.Bytes - p.budget() }
	// A collection that was running may have started before the garbage of this class was dropped.
	for tries := 0; tries < 2; tries++ {
		if used := p.fullness(class.Bytes); used <= 0.5 || used <= 1 && excess() <= 0 {
			break
		}
		wasRunning := p.collector.running != nil
		p.collectFor(class.Bytes)
		if a := p.recycle(class); a != nil {
			return a
		}
		if !wasRunning {
			break
		}
	}
	if class.Purpose != ForDevice || excess() <= 0 {
		return nil
	}
	if a := p.recycleLarger(class); a != nil {
		return a
	}
	p.evict(func(a *Allocation) bool { return a.class.Purpose == ForDevice && excess() > 0 })
	return nil
}

// recycle returns a cached allocation of a class, or nil.
func (p *Pool) recycle(class Class) *Allocation {
	list := p.cache.byClass[class]
	newest := len(list) - 1
	switch {
	case newest < 0:
		return nil
	case class.Purpose != ForDevice: // the host writes to it at once, so the device must be done with it
		if !p.queues.IsIdle(&list[0].History) {
			return nil
		}
		return p.cache.take(class, 0)
	case class.Bytes < cheapSpare && p.queues.UsedSinceBarrier(&list[newest].History):
		if newest == 0 {
			return nil
		}
		return p.cache.take(class, newest-1) // two temporaries that take turns need no barrier between their uses
	default:
		return p.cache.take(class, newest) // which the GPU's caches may still hold
	}
}

// recycleLarger returns the smallest cached buffer of up to twice the size, or nil.
func (p *Pool) recycleLarger(class Class) *Allocation {
	best := Class{Bytes: 2*class.Bytes + 1}
	for other, list := range p.cache.byClass {
		if len(list) > 0 && other.Purpose == class.Purpose && other.Image == class.Image && other.Bytes >= class.Bytes && other.Bytes < best.Bytes {
			best = other
		}
	}
	return p.recycle(best)
}

// evict destroys the cached allocations that goes picks, once the device is done with them. It asks oldest first.
func (p *Pool) evict(goes func(*Allocation) bool) {
	for _, a := range p.cache.oldestFirst() {
		if !goes(a) {
			continue
		}
		p.cache.take(a.class, slices.Index(p.cache.byClass[a.class], a))
		p.dyingBytes += a.class.Bytes
		p.queues.AfterLastUse(&a.History, func() {
			p.dyingBytes -= a.class.Bytes
			p.destroy(a)
		})
	}
	maps.DeleteFunc(p.cache.byClass, func(_ Class, list []*Allocation) bool { return len(list) == 0 })
}
