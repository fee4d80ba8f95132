package gpu

import (
	"fmt"
	"math"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/instrument"
)

// The checks for races keep notes on the memory that a dispatch touches, in a shadow of it. This file gives each
// dispatch its shadows, and whatever else an instrumented shader needs for just one dispatch.

// extras is what a dispatch binds for the sake of its instrumentation.
type extras struct {
	scratch, groupShadow span
	windows              []instrument.Window
	traced               [3]uint32
}

// prepareExtras comes after slices are shifted, and before any goes through a temporary, which would hide its overlaps.
func (l *lowering) prepareExtras(o *op, p *pipeline, groupsAtOnce [3]int) (e extras, err error) {
	if p.GroupShadowBytes > 0 {
		groups := groupsAtOnce[0] * groupsAtOnce[1] * groupsAtOnce[2]
		if o.src.storage != nil { // an indirect dispatch may have any number
			groups = l.d.shadowedGroups(p)
		}
		e.groupShadow, err = l.temporary(MemoryDevice, (groups+1)*p.GroupShadowBytes)
		if err != nil {
			return e, err
		}
	}
	switch {
	case o.inspection != nil:
		e.scratch, e.windows = o.inspection.result.span, o.inspection.windowsFor(l.watched(o, p))
		e.traced, o.inspection.shader = o.inspection.thread, p.Shader
	case p.ScratchBinding >= 0:
		e.scratch, e.windows, err = l.bufferShadow(o, p)
	}
	return e, err
}

// shadowedGroups returns how many groups may run at once, of a shader whose shared memory is shadowed in a buffer.
// They are more than the device can hold at a time.
func (d *Device) shadowedGroups(p *pipeline) int {
	budget := 256 << 20
	if d.info.IsSoftware() {
		budget = 16 << 20
	}
	return max(1, min(budget, d.info.Limits.MaxStorageBufferRange)/p.GroupShadowBytes-1)
}

// groupsAtOnce returns the most groups on each axis that one part of a dispatch can have.
func (d *Device) groupsAtOnce(p *pipeline, groups [3]int) (most [3]int) {
	for axis, limit := range d.info.Limits.MaxComputeWorkGroupCount {
		most[axis] = min(groups[axis], limit)
	}
	if p.GroupShadowBytes > 0 {
		left := d.shadowedGroups(p)
		for axis := range most {
			most[axis] = min(most[axis], left)
			left /= max(1, most[axis])
		}
	}
	return most
}

// bufferShadow returns the zeroed shadow of a dispatch's buffers and images.
func (l *lowering) bufferShadow(o *op, p *pipeline) (span, []instrument.Window, error) {
	const budget = 2 << 30
	var regions []instrument.Region
	var storages []*storage
	memoryOf := func(s *storage) int {
		if !slices.Contains(storages, s) {
			storages = append(storages, s)
		}
		return slices.Index(storages, s)
	}
	for _, b := range l.watched(o, p) {
		regions = append(regions, instrument.Region{
			Memory: memoryOf(b.storage), Offset: b.offset, Size: b.size + b.padding,
			TexelBytes: b.texelBytes(), Written: o.kernel.code.Slots[b.slot].Writes,
		})
	}
	for _, s := range addressedBy(o, p.Addressed) {
		regions = append(regions, instrument.Region{Memory: memoryOf(s), Size: s.size, Address: l.d.pool.Address(s.Allocation)})
	}
	plan := p.PlanShadow(regions, min(budget, l.d.info.Limits.MaxStorageBufferRange))
	if plan.Partial && !p.warned {
		p.warned = true
		l.d.reports.print(fmt.Sprintf("%s: its buffers and images are too large to check whole, so races near their ends go unseen", o.site))
	}
	shadow, err := l.temporary(MemoryDevice, plan.Bytes)
	if err != nil {
		return span{}, nil, err
	}
	return shadow, plan.Windows, l.fill(shadow, make([]byte, 4))
}

// addressedBy returns the first so many buffers that a dispatch can reach by address: its arguments, and then those
// whose addresses other buffers hold. It leaves out any in which offsets need more than 32 bits.
func addressedBy(o *op, most int) (reached []*storage) {
	add := func(all ...*storage) {
		for _, s := range all {
			if len(reached) < most && !s.freed && s.size > 0 && uint64(s.size) <= math.MaxUint32 && !slices.Contains(reached, s) {
				reached = append(reached, s)
			}
		}
	}
	follow := func(holder *storage) {
		if holder.placed != nil {
			holder.placed.Scan(func(k addressRange) bool {
				add(k.targets...)
				return len(reached) < most
			})
		}
		for target := range holder.stored {
			add(target)
		}
	}
	add(o.targets...)
	for _, b := range o.bound {
		if b.storage != nil && most > 0 {
			follow(b.storage)
		}
	}
	for i := 0; i < len(reached); i++ {
		follow(reached[i])
	}
	return reached
}

// watched returns what a dispatch binds to each descriptor that its shader watches, as the shader sees it.
func (l *lowering) watched(o *op, p *pipeline) (all []bound) {
	for _, wanted := range p.Watched {
		for _, b := range l.bound {
			if slot := &o.kernel.code.Slots[b.slot]; slot.Set == wanted.Set && slot.Binding.Binding == wanted.Binding {
				if o.raw {
					b.span = b.widened()
				}
				all = append(all, b)
			}
		}
	}
	return all
}

// texelBytes is 0 for a binding that the shader reaches by bytes.
func (b *bound) texelBytes() int {
	if b.picture != nil {
		return b.picture.format.TexelSize()
	}
	return b.texels.TexelSize()
}
