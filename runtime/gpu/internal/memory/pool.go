// Package memory gives out a device's buffers and images. It chooses their kind of memory, cuts them from large
// blocks, recycles those that are released, and finds those that their owners have dropped.
//
// Nothing here is safe for concurrent use.
package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/units"
)

const (
	mostDying     = 16 << 20 // an allocation waits for the device while more than this waits to be destroyed
	smallestClass = 256
)

// Driver is all that the pool asks of Vulkan. It is a *vk.Device, except in tests.
type Driver interface {
	NewBuffer(size int) (vk.Buffer, error)
	NewImage(spec vk.ImageSpec) (vk.Image, error)
	DestroyResource(r vk.Resource)
	Requirements(r vk.Resource) vk.Requirements
	Allocate(size, memoryType int, dedicated vk.Resource) (vk.DeviceMemory, error)
	Free(memory vk.DeviceMemory)
	Bind(r vk.Resource, memory vk.DeviceMemory, offset int) error
	Map(memory vk.DeviceMemory, size int) ([]byte, error)
	Flush(memory vk.DeviceMemory, offset, size int) error
	Invalidate(memory vk.DeviceMemory, offset, size int) error
	Address(buffer vk.Buffer) uint64
	NewBufferView(buffer vk.Buffer, format vk.Format, offset, size int) (vk.BufferView, error)
	DestroyBufferView(view vk.BufferView)
	NewImageView(image vk.Image, spec vk.ViewSpec) (vk.ImageView, error)
	DestroyImageView(view vk.ImageView)
}

// Queues is all that the pool asks about the device's work. It is a *submit.Queues, except in tests.
type Queues interface {
	IsIdle(h *submit.History) bool
	UsedSinceBarrier(h *submit.History) bool
	AfterLastUse(h *submit.History, destroy func())
	Flush()
	Drain(ctx context.Context) error
}

// Config describes a device's memory, and how to use it.
type Config struct {
	Info
	DeviceName        string
	SharesHostMemory  bool // it is an integrated GPU or the processor
	OwnMemory         bool // it is a card: garbage takes no memory from the host, and the device none of its cores
	MapSmall          bool // map small device buffers; for cards whose memory can all be mapped
	NonCoherent       bool // treat all memory as non-coherent
	Dedicated         bool // give a resource a block of its own where the driver prefers that
	AtomSize          int  // flushes go by multiples of this
	LargestAllocation int
	LargestBuffer     int
	MostAllocations   int
}

// Stats counts memory.
type Stats struct {
	Count, Bytes int // of what was passed to [Pool.Count]
	Reserved     int // bytes taken from the driver
}

// Pool is a device's memory.
type Pool struct {
	driver  Driver
	queues  Queues
	config  Config
	blocks  blocks
	largest int // the size of a buffer or image

	live      []*Allocation
	liveBytes int
	counted   amount
	unzeroed  []*Allocation
	collector collector

	// A released allocation stays in pinned while something pins it. It then waits in the cache for a new owner. If it is
	// evicted from there, it is dying until the device is done with it.
	pinned        map[*Allocation]struct{}
	addressesPins int
	cache         cache
	dyingBytes    int
	destroyed     bool
}

// NewPool returns an empty pool.
func NewPool(driver Driver, queues Queues, config Config) *Pool {
	p := &Pool{driver: driver, queues: queues, config: config, pinned: map[*Allocation]struct{}{}}
	p.blocks = blocks{driver: driver, config: &p.config, shared: map[blockKind][]*block{}, perHeap: make([]int, len(config.Heaps))}
	largestHeap := slices.MaxFunc(config.Heaps, func(a, b Heap) int { return cmp.Compare(a.Size, b.Size) }).Size
	p.largest = min(config.LargestBuffer, config.LargestAllocation, largestHeap) &^ 15 // kernels copy 16 bytes at a time
	return p
}

// BufferClass returns the class of a buffer. Sizes are rounded up by an eighth at most, and large ones to 2 MiB,
// so that near sizes recycle each other.
func (p *Pool) BufferClass(purpose Purpose, size int) Class {
	step := 1 << max(bits.Len(uint(size))-4, 0)
	rounded := layout.RoundUp(max(size, 1), min(max(step, smallestClass), 2<<20))
	return Class{Purpose: purpose, Bytes: max(size, min(rounded, p.largest))}
}

// Get returns an allocation of unknown contents, which may be larger than asked for, and whether it is new from the driver.
// It may wait for the device, with the lock held. The caller releases the allocation, or has that done through a [Lease].
func (p *Pool) Get(ctx context.Context, class Class) (a *Allocation, isNew bool, err error) {
	if class.Bytes > p.largest {
		return nil, false, fmt.Errorf("%w: cannot allocate %s; the limit of %s is %s",
			vk.ErrOutOfMemory, units.ExactBytes(class.Bytes), p.config.DeviceName, units.ExactBytes(p.largest))
	}
	p.collectAhead(class.Bytes)
	a = p.findCached(class)
	if a == nil {
		a, err = p.allocate(ctx, class)
		if err != nil {
			return nil, false, err
		}
		isNew = true
	}
	a.tenancy = tenancy{index: len(p.live)}
	p.live = append(p.live, a)
	p.liveBytes += a.class.Bytes
	p.collector.freed = max(p.collector.freed-a.class.Bytes, 0)
	return a, isNew, nil
}

// allocate creates a resource and its memory. When memory runs out it reclaims all that it can and tries once more.
func (p *Pool) allocate(ctx context.Context, class Class) (*Allocation, error) {
	if p.dyingBytes > mostDying {
		if err := p.queues.Drain(ctx); err != nil {
			return nil, err
		}
	}
	a, err := p.create(class)
	if errors.Is(err, vk.ErrOutOfMemory) {
		if err := p.Trim(ctx); err != nil {
			return nil, err
		}
		a, err = p.create(class)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: cannot allocate %s with %s in use", err, units.ExactBytes(class.Bytes), units.ExactBytes(p.liveBytes))
	}
	return a, nil
}

func (p *Pool) create(class Class) (_ *Allocation, err error) {
	a := &Allocation{class: class}
	if class.Image == (vk.ImageSpec{}) {
		a.Buffer, err = p.driver.NewBuffer(class.Bytes)
	} else {
		a.Image, err = p.driver.NewImage(class.Image)
	}
	if err != nil {
		return nil, err
	}
	a.place, err = p.blocks.place(a.Resource, class.Purpose)
	if err != nil {
		p.driver.DestroyResource(a.Resource)
		return nil, err
	}
	a.History.Mapped = a.place.block.mapped
	return a, nil
}

// Count puts an allocation into Stats, as holding so many bytes, until it is released or uncounted.
func (p *Pool) Count(a *Allocation, bytes int) {
	a.counted, a.userBytes = true, bytes
	p.counted = amount{p.counted.bytes + bytes, p.counted.count + 1}
}

// Uncount takes an allocation out of Stats.
func (p *Pool) Uncount(a *Allocation) {
	if a.counted {
		a.counted = false
		p.counted = amount{p.counted.bytes - a.userBytes, p.counted.count - 1}
	}
}

// Stats returns the counts. What was dropped counts until Go's collector has run.
func (p *Pool) Stats() Stats {
	p.sweepAfterCycle()
	return Stats{p.counted.count, p.counted.bytes, p.blocks.reserved}
}

// Release ends an owner's hold on an allocation. The device may still be using it.
func (p *Pool) Release(a *Allocation) {
	if p.destroyed { // the device was closed while the caller was waiting, which released everything
		return
	}
	p.takeBack(a)
	p.collector.noteFreed(a.class.Bytes)
}

func (p *Pool) takeBack(a *Allocation) {
	p.Uncount(a)
	last := p.live[len(p.live)-1]
	p.live[a.index], last.index = last, a.index
	p.live = p.live[:len(p.live)-1]
	p.liveBytes -= a.class.Bytes
	p.collector.noteRelease(p.amountLive())
	p.cacheUnlessPinned(a)
}

// Pin keeps an allocation from its next owner until Unpin. It is for uses that the queues do not know of:
// the host's own transfers, and commands that are held back.
func (p *Pool) Pin(a *Allocation) { a.pins++ }

// Unpin undoes one Pin.
func (p *Pool) Unpin(a *Allocation) {
	a.pins--
	if _, released := p.pinned[a]; released {
		p.cacheUnlessPinned(a)
	}
}

// PinAddressed is Pin for every buffer whose address a kernel may know.
func (p *Pool) PinAddressed() { p.addressesPins++ }

// UnpinAddressed undoes one PinAddressed.
func (p *Pool) UnpinAddressed() {
	p.addressesPins--
	if p.addressesPins == 0 {
		for a := range p.pinned {
			p.cacheUnlessPinned(a)
		}
	}
}

func (p *Pool) cacheUnlessPinned(a *Allocation) {
	if a.pins > 0 || p.addressesPins > 0 && a.address != 0 && a.hasLease() {
		p.pinned[a] = struct{}{}
		return
	}
	if len(p.pinned) > 0 {
		delete(p.pinned, a)
	}
	a.CancelZeroing()
	p.dropTexelViews(a)
	p.cache.add(a)
	if limit := p.cacheLimit(); p.cache.weight > limit {
		for p.cache.weight > limit/4*3 {
			p.evict(p.cache.oldest())
		}
	}
}

func (p *Pool) destroy(a *Allocation) {
	p.DestroyTexelViews(a.texelViews)
	for _, view := range a.imageViews {
		p.driver.DestroyImageView(view)
	}
	p.driver.DestroyResource(a.Resource)
	p.blocks.release(a.place)
}

// Trim finishes the device's work, and gives all memory that nothing live needs back to the driver.
func (p *Pool) Trim(ctx context.Context) error {
	p.collectNow()
	for a := p.cache.oldest(); a != nil; a = p.cache.oldest() {
		p.evict(a)
	}
	err := p.queues.Drain(ctx)
	p.blocks.trim()
	return err
}

// Destroy destroys everything, live or not. The queues must have been closed.
func (p *Pool) Destroy() {
	for a := p.cache.oldest(); a != nil; a = p.cache.oldest() {
		p.destroy(p.cache.take(a.shelf, 0))
	}
	for _, a := range p.live {
		p.destroy(a)
	}
	for a := range p.pinned {
		p.destroy(a)
	}
	p.blocks.trim()
	*p = Pool{destroyed: true, blocks: blocks{reserved: p.blocks.reserved}}
}
