package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"weak"

	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
)

const (
	sharedCache   = 384 << 20 // what the cache may hold where memory is the host's too
	handleWeight  = 16 << 10  // counted for each cached allocation, so that tiny ones are bounded as well
	smallestClass = 256
	cheapSpare    = 1 << 20 // below this, a second allocation costs less than a barrier
)

// pool recycles allocations, and finds those whose storage was dropped.
type pool struct {
	live                 []*allocation
	liveBytes            int
	userCount, userBytes int
	cache                map[poolClass][]*allocation // oldest first
	cachedWeight         int
	limit                int // of the cache, and of the garbage between collections
	releases             uint64
	retiredBytes         int
	waiting              []*allocation // released while a host transfer, or a held kernel with addresses, may still use them
	collector
}

type poolClass struct {
	memory Memory
	bytes  int
}

func (p *pool) init(info *Info) {
	p.cache, p.limit = map[poolClass][]*allocation{}, info.Memory.localSize()/8
	if p.ownMemory = info.Type == "discrete"; !p.ownMemory {
		p.limit = sharedCache
	}
}

// sizeClass rounds up by an eighth at most, and large sizes to 2 MiB, so that near sizes recycle each other.
func sizeClass(size int) int {
	step := 1 << max(bits.Len(uint(size))-4, 0)
	return layout.RoundUp(max(size, 1), min(max(step, smallestClass), 2<<20))
}

// newStorage returns memory of unknown contents. The caller releases it, or hands it to the collector with track.
func (d *Device) newStorage(ctx context.Context, memory Memory, size int) (*storage, error) {
	if err := d.checkAllocatable(size); err != nil {
		return nil, err
	}
	class := poolClass{memory, sizeClass(size)}
	d.collectAhead(class.bytes)
	a := d.recycle(class)
	if a == nil && d.collectIfDue(class.bytes) {
		a = d.recycle(class)
	}
	if a == nil {
		var err error
		if a, err = d.allocate(ctx, class, func() (vk.Resource, error) {
			buffer, err := d.vk.NewBuffer(class.bytes)
			return vk.Resource{Buffer: buffer}, err
		}); err != nil {
			return nil, err
		}
	}
	return d.occupy(a, size), nil
}

func (d *Device) checkAllocatable(size int) error {
	largestHeap := slices.MaxFunc(d.info.Memory.Heaps, func(a, b Heap) int { return cmp.Compare(a.Size, b.Size) }).Size
	if limit := min(d.info.Limits.MaxBufferSize, d.info.Limits.MaxMemoryAllocationSize, largestHeap); size > limit {
		return errorOf(ErrOutOfMemory, "out of device memory: cannot allocate %s; the limit of %s is %s", byteCount(size), d.info.Name, byteCount(limit))
	}
	return nil
}

func (d *Device) occupy(a *allocation, size int) *storage {
	p := &d.pool
	a.index, a.userBytes, a.owner = len(p.live), -1, weak.Pointer[storage]{}
	p.live = append(p.live, a)
	p.liveBytes += a.class.bytes
	return &storage{allocation: a, dev: d, size: size}
}

// track has the storage released when it is dropped.
func (s *storage) track() { s.owner = weak.Make(s) }

func (a *allocation) isTracked() bool { return a.owner != weak.Pointer[storage]{} }

// handOut makes a storage the user's.
func (d *Device) handOut(s *storage, name string) {
	s.track()
	s.name, s.userBytes = name, s.size
	d.pool.userCount++
	d.pool.userBytes += s.size
	if name != "" && s.image != nil {
		d.vk.Name(s.Image, name)
	} else if name != "" {
		d.vk.Name(s.Buffer, name)
	}
}

// recycle returns a cached allocation, or nil.
func (d *Device) recycle(class poolClass) *allocation {
	p := &d.pool
	list := p.cache[class]
	at := d.bestToRecycle(list, class)
	if at < 0 {
		return nil
	}
	a := list[at]
	if at == 0 {
		p.cache[class] = list[1:]
	} else {
		p.cache[class] = slices.Delete(list, at, at+1)
	}
	p.cachedWeight -= class.bytes + handleWeight
	return a
}

// bestToRecycle returns an index into a class's cache, or -1.
func (d *Device) bestToRecycle(list []*allocation, class poolClass) int {
	newest := len(list) - 1
	switch {
	case newest < 0:
		return -1
	case class.memory != MemoryDevice: // the host writes to it at once, so the device must be done with it
		if d.reached(d.lastUse(list[0], true)) {
			return 0
		}
		return -1
	case class.bytes < cheapSpare && d.queues[0].hazards.find(list[newest]) != nil:
		return newest - 1 // two temporaries that take turns need no barrier between one's last use and the next's first
	default:
		return newest // which the GPU's caches may still hold
	}
}

// allocate creates a resource and its memory. When memory runs out it reclaims all that it can and tries once more.
func (d *Device) allocate(ctx context.Context, class poolClass, create func() (vk.Resource, error)) (*allocation, error) {
	if d.pool.retiredBytes > collectBytes {
		if err := d.drain(ctx); err != nil {
			return nil, err
		}
	}
	try := func() (*allocation, error) {
		resource, err := create()
		if err != nil {
			return nil, err
		}
		place, err := d.heap.place(resource, class.memory)
		if err != nil {
			d.vk.DestroyResource(resource)
			return nil, err
		}
		return &allocation{Resource: resource, placement: place, class: class}, nil
	}
	a, err := try()
	if errors.Is(err, ErrOutOfMemory) {
		if err := d.trim(ctx); err != nil {
			return nil, err
		}
		a, err = try()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: cannot allocate %s with %s in use", err, byteCount(class.bytes), byteCount(d.pool.liveBytes))
	}
	return a, nil
}

// Trim finishes the work that can run, and gives all memory that no live buffer or image needs back to the driver.
func (d *Device) Trim(ctx context.Context) error {
	if err := d.lock(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	return d.trim(ctx)
}

func (d *Device) trim(ctx context.Context) error {
	d.collect()
	d.evict(0)
	err := d.drain(ctx)
	d.heap.trim()
	return err
}

// uncount takes an allocation out of the user's statistics.
func (d *Device) uncount(a *allocation) {
	if a.userBytes >= 0 {
		d.pool.userCount--
		d.pool.userBytes -= a.userBytes
		a.userBytes = -1
	}
}

// release ends a storage's claim on its allocation.
func (d *Device) release(a *allocation) {
	if d.closed { // which released everything, while the caller was waiting
		return
	}
	p := &d.pool
	d.uncount(a)
	last := p.live[len(p.live)-1]
	p.live[a.index], last.index = last, a.index
	p.live = p.live[:len(p.live)-1]
	p.liveBytes -= a.class.bytes
	p.kept = amount{min(p.kept.bytes, p.liveBytes), min(p.kept.count, len(p.live))}
	d.shelve(a)
}

func (d *Device) shelve(a *allocation) {
	p := &d.pool
	if uses := d.held.memory[a]; uses != nil {
		uses.released = true
		return
	}
	if a.pins > 0 || d.held.wild != nil && a.address != 0 && a.isTracked() {
		p.waiting = append(p.waiting, a)
		return
	}
	if a.unzeroed = 0; a.image != nil {
		d.retireAllocation(a)
		return
	}
	d.retireViews(a)
	p.releases++
	a.released = p.releases
	p.cache[a.class] = append(p.cache[a.class], a)
	if p.cachedWeight += a.class.bytes + handleWeight; p.cachedWeight > p.limit {
		d.evict(p.limit * 3 / 4)
	}
}

// shelveWaiting is called when such a kernel was issued or a host transfer ended.
func (d *Device) shelveWaiting() {
	waiting := d.pool.waiting
	d.pool.waiting = nil
	for _, a := range waiting {
		d.shelve(a)
	}
}

func (d *Device) unpin(a *allocation) {
	if a.pins--; a.pins == 0 && slices.Contains(d.pool.waiting, a) {
		d.shelveWaiting()
	}
}

// evict destroys the oldest cached allocations until the cache weighs no more than target.
func (d *Device) evict(target int) {
	p := &d.pool
	var all []*allocation
	for _, list := range p.cache {
		all = append(all, list...)
	}
	slices.SortFunc(all, func(a, b *allocation) int { return cmp.Compare(a.released, b.released) })
	for _, a := range all {
		if p.cachedWeight <= target {
			break
		}
		if p.cache[a.class] = p.cache[a.class][1:]; len(p.cache[a.class]) == 0 {
			delete(p.cache, a.class)
		}
		p.cachedWeight -= a.class.bytes + handleWeight
		d.retireAllocation(a)
	}
}

func (d *Device) retireAllocation(a *allocation) {
	d.retire(d.lastUse(a, true), a.class.bytes, func() { d.destroyAllocation(a) })
}

func (d *Device) destroyAllocation(a *allocation) {
	d.destroyViews(a.views)
	if a.image != nil {
		d.vk.DestroyImageView(a.image.view)
	}
	d.vk.DestroyResource(a.Resource)
	d.heap.release(a.placement)
}

func (d *Device) destroyPool() {
	all := slices.Concat(d.pool.live, d.pool.waiting)
	for _, list := range d.pool.cache {
		all = append(all, list...)
	}
	for a, uses := range d.held.memory {
		if uses.released {
			all = append(all, a)
		}
	}
	for _, a := range all {
		d.destroyAllocation(a)
	}
	d.pool = pool{}
}
