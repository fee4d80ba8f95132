package gpu

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/signature"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// A slice at an offset that the device cannot bind reaches a kernel in one of two ways. A detour copies it to a
// temporary and back. A shift binds it from the aligned offset before it, to a variant of the kernel whose block starts
// that much later. That costs a compile for each new set of offsets, and then nothing.

const (
	smallestShift = 256 << 10 // a smaller slice is shifted only after the kernel has taken manyDetours detours
	manyDetours   = 256
	mostVariants  = 64 // of one kernel, beyond which it gets no new shifts
)

// detour is a binding that the device cannot make as it is. It is copied to a temporary, and back if it is written.
type detour struct {
	real, temporary span
	written         bool
}

// needsDetour is true in three cases: the offset is not aligned; the device would round the binding's end up, into
// the elements after it; or the last element lacks its padding, so that the shader's length() would leave it out.
func (b *bound) needsDetour(s *signature.Slot) bool {
	return b.offset&(s.Alignment-1) != 0 || b.size&(s.Granule-1) != 0 && b.offset+b.size < b.storage.size || b.padding > 0
}

func (l *lowering) addDetour(detours []detour, b *bound, writes bool) ([]detour, error) {
	for i := range detours {
		if detours[i].real == b.span && detours[i].temporary.size == b.size+b.padding {
			detours[i].written = detours[i].written || writes
			b.span = detours[i].temporary
			return detours, nil
		}
	}
	temporary, err := l.temporary(MemoryDevice, b.size+b.padding)
	if err != nil {
		return nil, err
	}
	if err := l.copyApart(temporary.part(0, b.size), b.span); err != nil {
		return nil, err
	}
	detours = append(detours, detour{b.span, temporary, writes})
	b.span = temporary
	return detours, nil
}

// checkDetours refuses a dispatch in which copying a temporary back would undo writes through another binding.
func checkDetours(o *op) error {
	slots := o.kernel.code.Slots
	for i := range o.bound {
		b := &o.bound[i]
		slot := &slots[b.slot]
		if !slot.Writes || slot.Alignment == 0 || b.size == 0 || !b.needsDetour(slot) {
			continue
		}
		for _, other := range o.bound {
			if slots[other.slot].Writes && (other.span != b.span || other.padding != b.padding) && other.overlaps(b.span) {
				return fmt.Errorf("'%s' and '%s' overlap and are both written, so '%s' must start and end at a multiple of %d bytes",
					slot.Name, slots[other.slot].Name, slot.Name, slot.Alignment)
			}
		}
	}
	return nil
}

// shift is how many bytes before a slice its binding starts.
type shift struct {
	spirv.Place
	bytes int
}

// shifting is a kernel's state for shifts.
type shifting struct {
	steps   map[spirv.Place]int // see spirv.Module.ShiftStep
	known   []string            // the sets of shifts that have a variant, by shiftsKey
	detours int
}

// shiftSlices widens the entries of l.bound that are better shifted than copied, and returns their shifts.
func (l *lowering) shiftSlices(o *op) []shift {
	code := o.kernel.code
	l.shifts = l.shifts[:0]
	for i := range l.bound {
		bytes := l.shiftFor(o, &l.bound[i])
		if bytes > 0 {
			l.shifts = append(l.shifts, shift{code.Slots[l.bound[i].slot].Place(), bytes})
		}
	}
	if len(l.shifts) == 0 || !code.shifting.admits(l.shifts) {
		return nil
	}
	for i := range l.bound {
		b := &l.bound[i]
		if at := slices.IndexFunc(l.shifts, func(s shift) bool { return s.Place == code.Slots[b.slot].Place() }); at >= 0 {
			b.span = b.part(-l.shifts[at].bytes, l.shifts[at].bytes+b.size)
		}
	}
	l.exceedsOp = true
	return l.shifts
}

func (s *shifting) admits(shifts []shift) bool {
	key := shiftsKey(shifts)
	if !slices.Contains(s.known, key) && len(s.known) < mostVariants {
		s.known = append(s.known, key)
	}
	return slices.Contains(s.known, key)
}

// shiftsKey returns a value that is equal for equal shifts.
func shiftsKey(shifts []shift) string {
	var key []byte
	for _, s := range shifts {
		for _, number := range [...]uint32{s.Set, s.Binding, uint32(s.bytes)} {
			key = binary.AppendUvarint(key, uint64(number))
		}
	}
	return string(key)
}

// shiftFor returns the shift for one binding, or 0.
func (l *lowering) shiftFor(o *op, b *bound) int {
	code, info := o.kernel.code, l.d.info
	slot := &code.Slots[b.slot]
	bytes := b.offset & (slot.Alignment - 1)
	if bytes == 0 || slot.Kind != spirv.StorageBuffer || !slot.Used || o.raw || b.size == 0 {
		return 0
	}
	// A shift would put wrong offsets into the reports of checks and traces. On a software device, a copy is faster than
	// the guards that a shift adds.
	if l.d.opts.Check || o.purpose() != toRun || info.IsSoftware() && info.Memory.Unified {
		return 0
	}
	if b.size < smallestShift && code.shifting.detours < manyDetours {
		code.shifting.detours++
		return 0
	}
	widened := *b
	widened.span = b.part(-bytes, bytes+b.size)
	if widened.needsDetour(slot) || widened.size > info.Limits.MaxStorageBufferRange || o.overlapsInPart(b) {
		return 0
	}
	if step := code.shiftStep(slot.Place()); step == 0 || bytes%step != 0 {
		return 0
	}
	return bytes
}

// overlapsInPart tells whether a binding shares some bytes with a different one, and one of them is written.
// Such a binding always takes a detour, so that small and large slices behave alike: the kernel reads the old bytes.
func (o *op) overlapsInPart(b *bound) bool {
	slots := o.kernel.code.Slots
	return slices.ContainsFunc(o.bound, func(other bound) bool {
		return other.span != b.span && other.overlaps(b.span) && (slots[b.slot].Writes || slots[other.slot].Writes)
	})
}

func (c *kernelCode) shiftStep(slot spirv.Place) int {
	step, known := c.shifting.steps[slot]
	if !known {
		if c.shifting.steps == nil {
			c.shifting.steps = map[spirv.Place]int{}
		}
		step = c.module.ShiftStep(slot, c.dev.info.Features["scalar_block_layout"])
		c.shifting.steps[slot] = step
	}
	return step
}

// withShifts returns the module with its blocks shifted.
func withShifts(module *spirv.Module, shifts []shift) (*spirv.Module, error) {
	editor := module.Edit()
	for _, s := range shifts {
		editor.Shift(s.Place, s.bytes)
	}
	return spirv.Parse(editor.Code())
}
