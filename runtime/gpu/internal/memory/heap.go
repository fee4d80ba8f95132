package memory

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
)

// Blocks start small, since mapping memory costs start-up time, and grow with use, since drivers allow few of them.
const (
	smallestBlock = 1 << 20
	modestBlock   = 16 << 20
	largestBlock  = 128 << 20
	largestShared = 32 << 20 // anything larger gets a block of its own
	largestSmall  = 64 << 10 // for Config.MapSmall
)

var errNoSuchMemory = fmt.Errorf("%w of this kind", vk.ErrOutOfMemory)

// blocks cuts the memory of buffers and images from large Vulkan allocations.
type blocks struct {
	driver   Driver
	config   *Config
	shared   map[blockKind][]*block
	perHeap  []int // the bytes taken from each heap
	reserved int   // and from all
	count    int   // of blocks
}

// blockKind keeps images apart from buffers, so that the device's granularity between the two never matters.
type blockKind struct {
	memoryType     int
	images, mapped bool
}

// block is one Vulkan allocation.
type block struct {
	blockKind
	memory           vk.DeviceMemory
	size             int
	data             []byte // nil unless mapped
	coherent, cached bool
	shared           bool
	free             hazard.Set
}

// placement is where a buffer or image lives.
type placement struct {
	block *block
	bytes hazard.Interval
}

// place finds memory for a resource and binds it.
func (h *blocks) place(resource vk.Resource, purpose Purpose) (placement, error) {
	needs, isImage := h.driver.Requirements(resource), resource.Image != 0
	// A small buffer that the host can reach needs no copy command for reading or writing a few values.
	wantMapped := !isImage && (h.config.Unified || h.config.MapSmall && needs.Size <= largestSmall)
	lastErr := errNoSuchMemory
	for _, memoryType := range h.config.chooseTypes(needs.TypeBits, purpose, wantMapped) {
		mapped := !isImage && h.config.Types[memoryType].HostVisible && (purpose != ForDevice || wantMapped)
		p, err := h.reserve(blockKind{memoryType, isImage, mapped}, resource, needs)
		if errors.Is(err, vk.ErrOutOfMemory) {
			lastErr = err
			continue
		} else if err != nil {
			return placement{}, err
		}
		if err := h.driver.Bind(resource, p.block.memory, p.bytes.Lo); err != nil {
			h.release(p)
			return placement{}, err
		}
		return p, nil
	}
	return placement{}, lastErr
}

func (h *blocks) reserve(kind blockKind, resource vk.Resource, needs vk.Requirements) (placement, error) {
	size, alignment := int(needs.Size), int(needs.Alignment)
	plenty := h.count < h.config.MostAllocations/2 // half of the driver's limit is kept for shared blocks
	dedicated := needs.RequiresDedicated || needs.PrefersDedicated && h.config.Dedicated && plenty
	if dedicated {
		b, err := h.newBlock(kind, size, resource)
		return placement{b, hazard.Bytes(0, size)}, err
	}
	if kind.mapped { // flushes go by whole atoms, which must not reach a neighbour
		size, alignment = layout.RoundUp(size, h.config.AtomSize), max(alignment, h.config.AtomSize)
	}
	total := 0
	for _, b := range slices.Backward(h.shared[kind]) {
		p, ok := b.cut(size, alignment)
		if ok {
			return p, nil
		}
		total += b.size
	}
	if size > largestShared {
		b, err := h.newBlock(kind, size, vk.Resource{})
		return placement{b, hazard.Bytes(0, size)}, err
	}
	b, err := h.newBlock(kind, nextBlockSize(total, size), vk.Resource{})
	if errors.Is(err, vk.ErrOutOfMemory) {
		b, err = h.newBlock(kind, size, vk.Resource{})
	}
	if err != nil {
		return placement{}, err
	}
	b.shared, b.free = true, hazard.Set{hazard.Bytes(0, b.size)}
	h.shared[kind] = append(h.shared[kind], b)
	p, _ := b.cut(size, alignment)
	return p, nil
}

// nextBlockSize doubles the total while that is small, and later adds an eighth, so that little lies unused.
// The block holds a whole number of such requests, since more of the same are likely to follow.
func nextBlockSize(total, request int) int {
	size := min(max(smallestBlock, min(total, modestBlock), total/8), largestBlock)
	return max(size/request, 1) * request
}

// cut searches from the end, where the untouched rest of the block is.
func (b *block) cut(size, alignment int) (placement, bool) {
	for _, gap := range slices.Backward(b.free) {
		if bytes := hazard.Bytes(layout.RoundUp(gap.Lo, alignment), size); gap.Contains(bytes) {
			b.free.Remove(bytes)
			return placement{b, bytes}, true
		}
	}
	return placement{}, false
}

func (h *blocks) newBlock(kind blockKind, size int, dedicated vk.Resource) (*block, error) {
	t := h.config.Types[kind.memoryType]
	// A driver that uses the host's memory grants any amount, and the operating system then kills the process.
	if h.perHeap[t.Heap]+size > h.config.Heaps[t.Heap].Size || size > h.config.LargestAllocation || h.count >= h.config.MostAllocations {
		return nil, vk.ErrOutOfMemory
	}
	memory, err := h.driver.Allocate(size, kind.memoryType, dedicated)
	if err != nil {
		return nil, err
	}
	b := &block{blockKind: kind, memory: memory, size: size, coherent: t.HostCoherent && !h.config.NonCoherent, cached: t.HostCached}
	if kind.mapped {
		b.data, err = h.driver.Map(memory, size)
		if err != nil {
			h.driver.Free(memory)
			return nil, err
		}
	}
	h.perHeap[t.Heap] += size
	h.reserved += size
	h.count++
	return b, nil
}

func (h *blocks) release(p placement) {
	b := p.block
	if b.shared {
		b.free.Add(p.bytes)
		// The newest block stays though empty, or making and destroying one buffer would allocate every time.
		if all := h.shared[b.blockKind]; !b.isEmpty() || b == all[len(all)-1] {
			return
		}
	}
	h.freeBlock(b)
}

func (b *block) isEmpty() bool { return len(b.free) == 1 && b.free[0].Size() == b.size }

func (h *blocks) freeBlock(b *block) {
	if b.shared {
		h.shared[b.blockKind] = slices.DeleteFunc(h.shared[b.blockKind], func(other *block) bool { return other == b })
	}
	h.driver.Free(b.memory)
	h.perHeap[h.config.Types[b.memoryType].Heap] -= b.size
	h.reserved -= b.size
	h.count--
}

// trim gives every empty block back to the driver.
func (h *blocks) trim() {
	for _, all := range h.shared {
		for _, b := range slices.Clone(all) {
			if b.isEmpty() {
				h.freeBlock(b)
			}
		}
	}
}
