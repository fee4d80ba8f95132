package memory

import (
	"weak"

	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Class is what allocations must share to stand in for each other.
type Class struct {
	Purpose Purpose
	Bytes   int
	Image   vk.ImageSpec // zero for a buffer
}

// Allocation is a Vulkan buffer or image with its memory. It passes from one owner to the next through the pool.
type Allocation struct {
	vk.Resource
	// History is the queues' record, which the pool only passes back to them.
	History submit.History

	class      Class
	place      placement
	address    uint64
	texelViews TexelViews
	imageViews map[vk.ViewSpec]vk.ImageView
	tenancy
	spareToken *token // from the last lease
	zeroing    zeroing
	pins       int
	cacheEntry
}

// tenancy is the pool's record of an allocation's present owner.
type tenancy struct {
	index     int                 // in Pool.live
	lease     weak.Pointer[token] // zero unless it is released when dropped
	counted   bool                // it is in Stats
	userBytes int
}

// Lease is an owner's hold on an allocation. Owners embed it, so that it is dropped when they are.
type Lease struct {
	*Allocation
	token *token
}

// token is the object whose collection tells the pool that a lease was dropped. Only the lease refers to it; the pool
// has a weak pointer. Making a weak pointer is slow, so a lease that ends passes its token to the next.
type token struct {
	self weak.Pointer[token]
	_    [120]byte // keeps the tokens on a page few, since Go lists a page's weak pointers and searches that list
}

// ReleaseWhenDropped has the pool take the allocation back once nothing refers to the lease.
func (l *Lease) ReleaseWhenDropped() {
	l.token, l.spareToken = l.spareToken, nil
	if l.token == nil {
		l.token = new(token)
		l.token.self = weak.Make(l.token)
	}
	l.lease = l.token.self
}

// End is [Pool.Release] for an allocation that has a lease.
func (p *Pool) End(l *Lease) {
	l.spareToken, l.token = l.token, nil
	p.Release(l.Allocation)
}

func (a *Allocation) hasLease() bool { return a.lease != weak.Pointer[token]{} }

// Class returns what the allocation was made for.
func (a *Allocation) Class() Class { return a.class }

// Purpose returns what its memory was chosen for.
func (a *Allocation) Purpose() Purpose { return a.class.Purpose }

// IsMapped tells whether the host can reach the memory.
func (a *Allocation) IsMapped() bool { return a.History.Mapped }

// IsCached tells whether the host reads mapped memory as fast as its own.
func (a *Allocation) IsCached() bool { return a.place.block.cached }

// IsCoherent tells whether [Pool.Flush] and [Pool.Invalidate] have nothing to do.
func (a *Allocation) IsCoherent() bool { return a.place.block.coherent }

// Mapping returns some bytes of mapped memory.
func (a *Allocation) Mapping(offset, size int) []byte {
	return a.place.block.data[a.place.bytes.Lo+offset:][:size:size]
}

// Flush hands what the host wrote to the device.
func (p *Pool) Flush(a *Allocation) error {
	if a.IsCoherent() {
		return nil
	}
	return p.driver.Flush(a.place.block.memory, a.place.bytes.Lo, a.place.bytes.Size())
}

// Invalidate lets the host see what the device wrote.
func (p *Pool) Invalidate(a *Allocation) error {
	if a.IsCoherent() {
		return nil
	}
	return p.driver.Invalidate(a.place.block.memory, a.place.bytes.Lo, a.place.bytes.Size())
}

// Address returns where shaders find a buffer.
func (p *Pool) Address(a *Allocation) uint64 {
	if a.address == 0 {
		a.address = p.driver.Address(a.Buffer)
	}
	return a.address
}
