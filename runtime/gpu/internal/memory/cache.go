package memory

import "slices"

const (
	sharedCache  = 384 << 20 // where memory is the host's too, the cache may hold this or as much as is live
	handleWeight = 16 << 10  // counted for each cached allocation, so that tiny ones are bounded as well
	cheapSpare   = 1 << 20   // below this, a second allocation costs less than a barrier
)

// cache is the released allocations that wait for a new owner. Each is on the shelf of its class, and in a list by age.
type cache struct {
	buffers     map[int]*shelf // by bufferKey, which hashes much faster than a Class
	images      map[Class]*shelf
	device      ageList
	host        ageList
	weight      int
	deviceBytes int
	added       uint64
}

// shelf is the cached allocations of one class, oldest first.
type shelf struct {
	class   Class
	items   []*Allocation
	removed bool // from the cache's maps
}

// cacheEntry is the cache's part of an allocation.
type cacheEntry struct {
	shelf        *shelf // kept while it is live, to save looking it up
	older, newer *Allocation
	cached       uint64 // when, by cache.added
}

type ageList struct{ oldest, newest *Allocation }

func bufferKey(class Class) int { return class.Bytes<<2 | int(class.Purpose) }

// find returns the shelf of a class, or nil.
func (c *cache) find(class Class) *shelf {
	if class.Image.Dims == 0 {
		return c.buffers[bufferKey(class)]
	}
	return c.images[class]
}

func (c *cache) shelfFor(class Class) *shelf {
	s := c.find(class)
	if s != nil {
		return s
	}
	if c.buffers == nil {
		c.buffers, c.images = map[int]*shelf{}, map[Class]*shelf{}
	}
	s = &shelf{class: class}
	if class.Image.Dims == 0 {
		c.buffers[bufferKey(class)] = s
	} else {
		c.images[class] = s
	}
	return s
}

func (c *cache) removeShelf(s *shelf) {
	s.removed = true
	if s.class.Image.Dims == 0 {
		delete(c.buffers, bufferKey(s.class))
	} else {
		delete(c.images, s.class)
	}
}

// count adds an allocation to the totals n times, and returns its list.
func (c *cache) count(a *Allocation, n int) *ageList {
	c.weight += n * (a.class.Bytes + handleWeight)
	if a.class.Purpose != ForDevice {
		return &c.host
	}
	c.deviceBytes += n * a.class.Bytes
	return &c.device
}

func (c *cache) add(a *Allocation) {
	if a.shelf == nil || a.shelf.removed {
		a.shelf = c.shelfFor(a.class)
	}
	a.shelf.items = append(a.shelf.items, a)
	list := c.count(a, 1)
	c.added++
	a.cached, a.older = c.added, list.newest
	if list.newest != nil {
		list.newest.newer = a
	} else {
		list.oldest = a
	}
	list.newest = a
}

func (c *cache) take(s *shelf, at int) *Allocation {
	a := s.items[at]
	if at == 0 && len(s.items) > 8 { // a short shelf keeps its room
		s.items = s.items[1:]
	} else {
		s.items = slices.Delete(s.items, at, at+1)
	}
	list := c.count(a, -1)
	if a.older != nil {
		a.older.newer = a.newer
	} else {
		list.oldest = a.newer
	}
	if a.newer != nil {
		a.newer.older = a.older
	} else {
		list.newest = a.older
	}
	a.older, a.newer = nil, nil
	return a
}

// oldest returns the allocation that has been cached longest, or nil.
func (c *cache) oldest() *Allocation {
	device, host := c.device.oldest, c.host.oldest
	if device == nil || host != nil && host.cached < device.cached {
		return host
	}
	return device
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
	a := p.recycle(class)
	if a != nil {
		return a
	}
	overBudget := func() bool { return p.liveBytes+p.cache.deviceBytes+class.Bytes > p.budget() }
	// This is decided once. A loop that got a larger buffer only after a collection would wait for one at every turn.
	find := p.recycle
	if class.Purpose == ForDevice && overBudget() {
		find = p.recycleUpToDouble
		a = find(class)
	}
	// A collection that was running may have started before the garbage of this class was dropped.
	for tries := 0; a == nil && tries < 2; tries++ {
		if used := p.fullness(class.Bytes); used <= 0.5 || used <= 1 && !overBudget() {
			break
		}
		wasRunning := p.collector.running != nil
		p.awaitCollection(class.Bytes)
		a = find(class)
		if !wasRunning {
			break
		}
	}
	for a == nil && class.Purpose == ForDevice && p.cache.device.oldest != nil && overBudget() {
		p.evict(p.cache.device.oldest)
	}
	return a
}

// recycle returns a cached allocation of a class, or nil.
func (p *Pool) recycle(class Class) *Allocation {
	s := p.cache.find(class)
	if s == nil {
		return nil
	}
	switch newest := len(s.items) - 1; {
	case newest < 0:
		return nil
	case class.Purpose != ForDevice: // the host writes to it at once, so the device must be done with it
		if !p.queues.IsIdle(&s.items[0].History) {
			return nil
		}
		return p.cache.take(s, 0)
	case class.Bytes < cheapSpare && p.queues.UsedSinceBarrier(&s.items[newest].History):
		if newest == 0 {
			return nil
		}
		return p.cache.take(s, newest-1) // two temporaries that take turns need no barrier between their uses
	default:
		return p.cache.take(s, newest) // the newest may still be in the GPU's caches
	}
}

// recycleUpToDouble returns the smallest cached allocation of a class or, for a buffer, of up to twice its size, or nil.
func (p *Pool) recycleUpToDouble(class Class) *Allocation {
	a := p.recycle(class)
	for larger := class; a == nil && class.Image.Dims == 0 && larger.Bytes < min(2*class.Bytes, p.largest); {
		larger = p.BufferClass(class.Purpose, larger.Bytes+1)
		a = p.recycle(larger)
	}
	return a
}

// evict destroys an allocation that is the oldest of its class, once the device is done with it.
func (p *Pool) evict(a *Allocation) {
	p.cache.take(a.shelf, 0)
	if len(a.shelf.items) == 0 {
		p.cache.removeShelf(a.shelf)
	}
	p.dyingBytes += a.class.Bytes
	p.queues.AfterLastUse(&a.History, func() {
		p.dyingBytes -= a.class.Bytes
		p.destroy(a)
	})
}
