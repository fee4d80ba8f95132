package gpu

import (
	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/gpu/internal/signature"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spirv"
	"github.com/vkscript/vkscript/runtime/spirv/instrument"
)

func (l *lowering) dispatch(o *op) error {
	code := o.kernel.code
	var g launch
	if err := g.layOut(o); err != nil {
		return err
	}
	atOnce := l.d.groupsAtOnce(code.plain, g.groups)
	needs := pipelineNeeds{purpose: o.purpose(), wide: g.wide, split: !g.wide && atOnce != g.groups}
	var unusual []bound // nil if the device binds every entry as it is
	l.bound = o.bound
	if !l.bindsAsItIs(o) {
		l.boundCopy = append(l.boundCopy[:0], o.bound...)
		l.bound, unusual = l.boundCopy, o.bound
		needs.shifts = l.shiftSlices(o)
	}
	p, err := code.pipelineFor(&needs, unusual)
	if err != nil {
		return err
	}
	var extras extras
	if p.hasHidden || o.inspection != nil {
		extras, err = l.prepareExtras(o, p, atOnce)
		if err != nil {
			return err
		}
	}
	var detours []detour
	if unusual != nil {
		detours, err = l.bindable(o)
	}
	if err == nil && o.inspection != nil && o.inspection.undone {
		detours, err = l.saveWritten(o)
	}
	if err == nil && l.d.opts.Check && o.src.storage != nil {
		err = l.probeCounts(o)
	}
	if err != nil {
		return err
	}
	g.indirect = o.src
	if g.wide && o.src.storage != nil {
		if err := l.tileIndirect(&g, code.tiles); err != nil {
			return err
		}
	}
	for z := 0; z < g.groups[2]; z += atOnce[2] {
		for y := 0; y < g.groups[1]; y += atOnce[1] {
			for x := 0; x < g.groups[0]; x += atOnce[0] {
				if err := l.dispatchPart(o, p, &[3]int{x, y, z}, &atOnce, &g, &extras); err != nil {
					return err
				}
			}
		}
	}
	for _, detour := range detours {
		if detour.written {
			if err := l.copyApart(detour.real, detour.temporary.part(0, detour.real.size)); err != nil {
				return err
			}
		}
	}
	return nil
}

// bindsAsItIs is true of the usual dispatch, which has only storage buffers that the device takes as they are.
func (l *lowering) bindsAsItIs(o *op) bool {
	code := o.kernel.code
	for i := range o.bound {
		b := &o.bound[i]
		if slot := &code.Slots[b.slot]; slot.Kind != spirv.StorageBuffer || b.size == 0 || !o.raw && b.needsDetour(slot) {
			return false
		}
	}
	return o.inspection == nil && !code.unsized && (!o.raw || !l.d.instance.vk.Validating())
}

// bindable changes l.bound so that the device can bind each entry as it is.
func (l *lowering) bindable(o *op) (detours []detour, err error) {
	code := o.kernel.code
	for i := range l.bound {
		b := &l.bound[i]
		if b.texels != nil {
			l.d.pool.LimitTexelViews(b.Allocation)
		}
		switch slot := &code.Slots[b.slot]; {
		case !slot.Used || slot.Alignment == 0:
		case b.storage == nil:
			b.span, err = l.stage(o.data[slot.DataOffset:][:slot.DataSize])
		case b.size == 0 && !l.d.info.Features["null_descriptor"]:
			// Vulkan cannot bind 0 bytes, so a byte stands in. The pipeline is compiled to see a length of 0.
			b.span, err = l.temporary(MemoryDevice, max(1, b.texels.TexelSize()))
			if err == nil {
				err = l.fill(b.span, []byte{0})
			}
		case o.raw && l.d.instance.vk.Validating() && b.span != b.widened():
			// The validation layer assumes that a kernel touches all that is bound, and would report a hazard with the
			// bytes before the range.
			b.span = b.widened()
		case b.size > 0 && !o.raw && b.needsDetour(slot):
			detours, err = l.addDetour(detours, b, slot.Writes)
		}
		if err != nil {
			return nil, err
		}
	}
	return detours, nil
}

// dispatchPart emits the groups from base on, as many as the device runs at once.
func (l *lowering) dispatchPart(o *op, p *pipeline, base, atOnce *[3]int, g *launch, e *extras) error {
	code, groups := o.kernel.code, &g.groups
	c := l.newStep(submit.Dispatch)
	c.Pipeline, c.Push = &p.Pipeline, o.data[:code.PushSize]
	if g.indirect.storage != nil {
		c.Src = g.indirect.vulkan()
	}
	for axis, limit := range atOnce {
		c.Groups[axis] = uint32(min(groups[axis]-base[axis], limit))
	}
	firstDescriptor, firstAccess := len(l.descriptors), len(l.accesses)
	for i := range l.bound {
		b := &l.bound[i]
		switch slot := &code.Slots[b.slot]; {
		case !slot.Used:
		case o.raw && slot.Kind == spirv.StorageBuffer:
			l.descriptors = append(l.descriptors, b.widened().descriptor())
		case slot.Kind == spirv.StorageBuffer && b.size > 0:
			l.descriptors = append(l.descriptors, b.descriptor())
		default:
			descriptor, err := l.descriptor(b, slot)
			if err != nil {
				return err
			}
			l.descriptors = append(l.descriptors, descriptor)
		}
	}
	l.accesses = appendDispatchAccesses(l.accesses, code, l.bound, g.indirect)
	for i := firstAccess; i < len(l.accesses); i++ {
		if a := &l.accesses[i]; a.Memory.Purpose() == memory.ForConstants {
			a.Scope = hazard.BarrierFreeRead
		}
	}
	if p.hasHidden {
		var params instrument.Params
		for axis := range base {
			params.BaseGroup[axis], params.GroupCount[axis] = uint32(base[axis]), uint32(groups[axis])
		}
		if err := l.bindHidden(&c.Command, p, params, e); err != nil {
			return err
		}
	}
	if g.wide {
		if err := l.bindTiling(g, *base); err != nil {
			return err
		}
	}
	c.Descriptors, c.accesses = l.descriptors[firstDescriptor:], l.accesses[firstAccess:]
	return nil
}

// bindOwn binds one of the runtime's own buffers after the user's.
func (l *lowering) bindOwn(s span) { l.bindOwnAs(s, hazard.BarrierFreeRead) }

func (l *lowering) bindOwnAs(s span, how hazard.Scope) {
	l.descriptors = append(l.descriptors, s.descriptor())
	l.accesses = append(l.accesses, s.as(how))
}

func (l *lowering) descriptor(b *bound, slot *signature.Slot) (vk.Descriptor, error) {
	switch {
	case slot.Kind == spirv.Sampler:
		return vk.ImageDescriptor(0, b.sampler), nil
	case b.image != nil:
		return l.imageDescriptor(b, slot)
	case b.size == 0 && b.texels != nil:
		return vk.TexelDescriptor(0), nil
	case b.size == 0:
		return vk.BufferDescriptor(0, 0, -1), nil // a null descriptor, of VK_WHOLE_SIZE
	case b.texels == nil:
		return b.descriptor(), nil
	}
	view, err := l.d.pool.TexelView(b.Allocation, vulkanFormat(b.texels), b.offset, b.size, l.views)
	return vk.TexelDescriptor(view), err
}
