package gpu

import (
	"errors"
	"slices"

	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
)

// Blocks start small, since mapping memory costs start-up time, and grow with use, since drivers allow few of them.
const (
	smallestBlock    = 1 << 20
	largestBlock     = 128 << 20
	largestReachable = 64 << 10 // a device buffer that is mapped, where mapSmall holds
	largestShared    = 32 << 20 // anything larger gets a block of its own
)

// heap cuts the memory of buffers and images from large Vulkan allocations.
type heap struct {
	d        *Device
	shared   map[blockKind][]*block
	perHeap  []int
	reserved int
	mapSmall bool // all of the card's memory can be mapped
	flushAll bool // treat all memory as non-coherent
}

// blockKind keeps images apart from buffers, so that the device's granularity between the two never matters.
type blockKind struct {
	memoryType     int
	images, mapped bool
}

type block struct {
	blockKind
	memory           vk.DeviceMemory
	size             int
	data             []byte // nil unless mapped
	coherent, cached bool
	shared           bool
	free             rangeSet
}

// placement is where a buffer or image lives.
type placement struct {
	block *block
	place interval
}

func (h *heap) init(d *Device) {
	*h = heap{
		d: d, shared: map[blockKind][]*block{}, perHeap: make([]int, len(d.info.Memory.Heaps)),
		mapSmall: d.info.Memory.isAllMappable() && !slices.Contains(d.opts.Disable, "unified_memory"),
		flushAll: slices.Contains(d.opts.Disable, "coherent_memory"),
	}
}

// place finds memory for a resource and binds it.
func (h *heap) place(resource vk.Resource, purpose Memory) (placement, error) {
	memory := h.d.info.Memory
	needs := h.d.vk.Requirements(resource)
	isImage := resource.Image != 0
	// A small buffer that the host can reach needs no copy command for reading or writing a few values.
	reachable := !isImage && (memory.Unified || h.mapSmall && needs.Size <= largestReachable)
	err := errorOf(ErrUnsupported, "the device has no memory of this kind")
	for _, memoryType := range chooseMemoryTypes(memory.Types, needs.TypeBits, purpose, reachable) {
		mapped := !isImage && memory.Types[memoryType].HostVisible && (purpose != MemoryDevice || reachable)
		var p placement
		if p, err = h.reserve(blockKind{memoryType, isImage, mapped}, resource, needs); errors.Is(err, ErrOutOfMemory) {
			continue
		} else if err != nil {
			break
		}
		if err = h.d.vk.Bind(resource, p.block.memory, p.place.lo); err != nil {
			h.release(p)
			break
		}
		return p, nil
	}
	return placement{}, err
}

func (h *heap) reserve(kind blockKind, resource vk.Resource, needs vk.Requirements) (placement, error) {
	size, alignment := int(needs.Size), int(needs.Alignment)
	dedicated := needs.RequiresDedicated || needs.PrefersDedicated && h.d.info.Features["dedicated_allocation"]
	if dedicated || size > largestShared {
		if !dedicated {
			resource = vk.Resource{}
		}
		b, err := h.newBlock(kind, size, resource)
		return placement{b, interval{0, size}}, err
	}
	if kind.mapped { // flushes go by whole atoms, which must not reach a neighbour
		atom := h.d.info.Limits.NonCoherentAtomSize
		size, alignment = layout.RoundUp(size, atom), max(alignment, atom)
	}
	total := 0
	for _, b := range slices.Backward(h.shared[kind]) {
		if p, ok := b.cut(size, alignment); ok {
			return p, nil
		}
		total += b.size
	}
	b, err := h.newBlock(kind, max(size, min(max(total, 2*size, smallestBlock), largestBlock)), vk.Resource{})
	if errors.Is(err, ErrOutOfMemory) {
		b, err = h.newBlock(kind, size, vk.Resource{})
	}
	if err != nil {
		return placement{}, err
	}
	b.shared, b.free = true, rangeSet{{0, b.size}}
	h.shared[kind] = append(h.shared[kind], b)
	p, _ := b.cut(size, alignment)
	return p, nil
}

// cut searches from the end, where the untouched rest of the block is.
func (b *block) cut(size, alignment int) (placement, bool) {
	for _, gap := range slices.Backward(b.free) {
		if start := layout.RoundUp(gap.lo, alignment); start+size <= gap.hi {
			place := interval{start, start + size}
			b.free.remove(place)
			return placement{b, place}, true
		}
	}
	return placement{}, false
}

func (h *heap) newBlock(kind blockKind, size int, dedicated vk.Resource) (*block, error) {
	info := h.d.info
	t := info.Memory.Types[kind.memoryType]
	// Drivers on shared memory promise any amount, and the kernel kills the process later.
	if h.perHeap[t.Heap]+size > info.Memory.Heaps[t.Heap].Size || size > info.Limits.MaxMemoryAllocationSize {
		return nil, ErrOutOfMemory
	}
	memory, err := h.d.vk.Allocate(size, kind.memoryType, dedicated)
	if err != nil {
		return nil, err
	}
	b := &block{blockKind: kind, memory: memory, size: size, coherent: t.HostCoherent && !h.flushAll, cached: t.HostCached}
	if kind.mapped {
		if b.data, err = h.d.vk.Map(memory, size); err != nil {
			h.d.vk.Free(memory)
			return nil, err
		}
	}
	h.perHeap[t.Heap] += size
	h.reserved += size
	return b, nil
}

func (h *heap) release(p placement) {
	b := p.block
	if b.shared {
		// The newest block stays though empty, or making and freeing one image would allocate every time.
		blocks := h.shared[b.blockKind]
		if b.free.add(p.place); !b.isEmpty() || b == blocks[len(blocks)-1] {
			return
		}
	}
	h.freeBlock(b)
}

func (b *block) isEmpty() bool { return len(b.free) == 1 && b.free[0] == interval{0, b.size} }

func (h *heap) freeBlock(b *block) {
	if b.shared {
		h.shared[b.blockKind] = slices.DeleteFunc(h.shared[b.blockKind], func(other *block) bool { return other == b })
	}
	h.d.vk.Free(b.memory)
	h.perHeap[h.d.info.Memory.Types[b.memoryType].Heap] -= b.size
	h.reserved -= b.size
}

// trim gives every empty block back to the driver.
func (h *heap) trim() {
	for _, blocks := range h.shared {
		for _, b := range slices.Clone(blocks) {
			if b.isEmpty() {
				h.freeBlock(b)
			}
		}
	}
}

// flush hands what the host wrote to the device.
func (h *heap) flush(p placement) error {
	if p.block.coherent {
		return nil
	}
	return h.d.vk.Flush(p.block.memory, p.place.lo, p.place.hi-p.place.lo)
}

// invalidate lets the host see what the device wrote.
func (h *heap) invalidate(p placement) error {
	if p.block.coherent {
		return nil
	}
	return h.d.vk.Invalidate(p.block.memory, p.place.lo, p.place.hi-p.place.lo)
}
