package gpu

import (
	"errors"
	"fmt"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/layout"
)

// Dispatch runs a kernel. args is an [Args], a struct or nil.
func (r Recorder) Dispatch(k *Kernel, size Size, args any) error {
	return r.dispatch(k, size, r.binding(k, args))
}

// bindFunc makes the op of a dispatch, which lasts until the binder's next use.
type bindFunc func(*binder) (*op, error)

func (r *Recorder) binding(k *Kernel, args any) bindFunc {
	return func(b *binder) (*op, error) { return b.bind(k, r.source, args) }
}

func (r *Recorder) dispatch(k *Kernel, size Size, bind bindFunc) error {
	if log := r.dev.writers.Load(); log != nil && r.cmd == nil && r.keep == nil {
		return log.dispatch(r, k, size, bind)
	}
	return r.dispatchUnwatched(k, size, bind)
}

// dispatchUnwatched is dispatch without the WriterLog's rehearsals.
func (r *Recorder) dispatchUnwatched(k *Kernel, size Size, bind bindFunc) error {
	d := r.dev
	switch {
	case k == nil:
		return errors.New("the kernel is nil")
	case k.dev != d:
		return fmt.Errorf("%s belongs to another device (%s)", k.name, k.dev.info.Name)
	case r.kind() == KindTransfer:
		return errors.New("a transfer stream or command buffer cannot dispatch")
	}
	if err := r.begin(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	var groups [3]int
	if err := size.countGroups(&groups, &k.code.shader.LocalSize, &d.info.Limits.MaxComputeWorkGroupCount); err != nil {
		return err
	}
	defer d.binder.forget()
	o, err := bind(&d.binder)
	if err == nil && size.indirect != nil {
		o.src, err = size.countsOn(d)
	}
	if err != nil || min(groups[0], groups[1], groups[2]) == 0 {
		return err
	}
	o.size = size
	return r.accept(o)
}

// Size is how much a dispatch runs. Zero on any axis runs nothing.
type Size struct {
	counts   [3]int
	axes     int
	inGroups bool
	indirect *Buffer
}

// Threads is a size in invocations on one to three axes, rounded up to whole groups. Surplus invocations do run.
func Threads(counts ...int) Size {
	s := Size{counts: [3]int{1, 1, 1}, axes: len(counts)}
	copy(s.counts[:], counts)
	return s
}

// Groups is a size in workgroups on one to three axes.
func Groups(counts ...int) Size {
	s := Threads(counts...)
	s.inGroups = true
	return s
}

// Indirect is a size that the device reads when it gets there: three u32 group counts at the start of the buffer.
func Indirect(counts *Buffer) Size { return Size{indirect: counts} }

const (
	// maxThreads is where a shader's 32-bit invocation ids would wrap.
	maxThreads = 1 << 32
	// maxParts bounds the work of splitting a dispatch that is past the device's group limit.
	maxParts = 1 << 12
	// indirectBytes is the size of three group counts.
	indirectBytes = 12
)

// countGroups sets the number of groups on each axis; for an indirect size, ones. Arrays go by pointer on this path,
// since copying one that was just written stalls the processor.
func (s *Size) countGroups(groups *[3]int, local *[3]uint32, limit *[3]int) error {
	if s.indirect != nil {
		*groups = [3]int{1, 1, 1}
		return nil
	}
	if s.axes < 1 || s.axes > 3 {
		return fmt.Errorf("a dispatch's size has 1 to 3 numbers, not %d", s.axes)
	}
	parts := 1
	for axis, count := range &s.counts {
		if count < 0 {
			return fmt.Errorf("a dispatch's size cannot be negative, got %d", count)
		}
		size := int(local[axis])
		groups[axis] = count
		if !s.inGroups && count > 1 {
			groups[axis] = (count-1)/size + 1
		}
		if groups[axis] <= limit[axis] && groups[axis]*size <= maxThreads {
			continue
		}
		if groups[axis] > maxThreads/size {
			return errs.Unsupported("%d groups of %d on axis %c are past the limit of %d threads", groups[axis], size, "xyz"[axis], maxThreads)
		}
		parts *= (groups[axis]-1)/limit[axis] + 1
		if parts > maxParts {
			return errs.Unsupported("the size %v would take more than %d dispatches of at most %v groups", s.counts, maxParts, *limit)
		}
	}
	return nil
}

// countsOn returns the part of an indirect size's buffer that the device reads.
func (s *Size) countsOn(d *Device) (span, error) {
	b := s.indirect
	if err := b.usableOn(d); err != nil {
		return span{}, err
	}
	if b.typ.Kind != layout.KindRaw && b.typ.Kind != layout.KindStruct && b.typ.Scalar != layout.U32 || b.size < indirectBytes {
		return span{}, fmt.Errorf("an indirect size needs three u32 group counts, got %s", b.Signature())
	}
	if b.offset%4 != 0 {
		return span{}, errors.New("an indirect size must start at a multiple of 4 bytes")
	}
	return b.part(0, indirectBytes), nil
}
