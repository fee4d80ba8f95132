package gpu

import (
	"errors"
	"fmt"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv/instrument"
	"github.com/vkscript/vkscript/runtime/trace"
)

// inspection makes a dispatch run a variant of its kernel that looks at what one thread does.
type inspection struct {
	purpose purpose
	undone  bool      // it is a rehearsal, whose writes are put back
	thread  [3]uint32 // to trace
	target  span      // whose writer is wanted
	result  *Buffer
	shader  *instrument.Shader // which can read the result; nil until the dispatch is lowered
}

// purpose is what a variant of a kernel is for.
type purpose uint8

const (
	toRun purpose = iota
	toTrace
	toFindWriter
)

func (o *op) purpose() purpose {
	if o.inspection == nil {
		return toRun
	}
	return o.inspection.purpose
}

// Trace runs a dispatch as Dispatch does, waits for it, and returns what one of its threads did. thread is that one's
// gl_GlobalInvocationID. The dispatch raises no fault: it is not checked, and the trace shows the thread's assertions.
func (r Recorder) Trace(k *Kernel, size Size, args any, thread [3]uint32) (*trace.Trace, error) {
	return r.trace(k, size, r.binding(k, args), &inspection{purpose: toTrace, thread: thread})
}

func (r *Recorder) trace(k *Kernel, size Size, bind bindFunc, how *inspection) (*trace.Trace, error) {
	thread := how.thread
	data, err := r.inspect(k, size, bind, how, instrument.TraceBytes)
	if err != nil {
		return nil, err
	}
	if data != nil {
		if steps := how.shader.DecodeTrace(data, thread); steps != nil {
			return steps, nil
		}
	}
	return nil, fmt.Errorf("the dispatch has no thread (%d, %d, %d); threads count from 0", thread[0], thread[1], thread[2])
}

// FindWriter tells which thread of a dispatch would be the last to write an element of a buffer, or a texel of an
// image. Elements count from 0, and texels in the order of their bytes; see [Image.TexelIndex].
//
// It rehearses the dispatch, waits for it, and undoes its writes, so a Trace or a Dispatch can follow. It costs nothing
// where the arguments do not let the kernel write there.
func (r Recorder) FindWriter(k *Kernel, size Size, args any, target Resource, index int) (thread [3]uint32, found bool, err error) {
	if isNil(target) {
		return thread, false, errNoResource
	}
	var each int
	switch target := target.(type) {
	case *Buffer:
		each = max(1, target.Type().Size)
	case *Image:
		each = target.Format().TexelSize()
	}
	if count := target.Size() / each; index < 0 || index >= count {
		return thread, false, fmt.Errorf("%d is outside %s, whose positions are 0 to %d", index, target.Signature(), count-1)
	}
	return r.findWriter(k, size, r.binding(k, args), target.base().part(index*each, each))
}

func (r *Recorder) findWriter(k *Kernel, size Size, bind bindFunc, target span) (thread [3]uint32, found bool, err error) {
	how := &inspection{purpose: toFindWriter, undone: true, target: target}
	data, err := r.inspect(k, size, bind, how, instrument.WriterBytes)
	if data == nil {
		return thread, false, err
	}
	thread, found = how.shader.DecodeWriter(data)
	return thread, found, nil
}

// TexelIndex returns the index by which FindWriter knows the texel at {x, y, z}.
func (m *Image) TexelIndex(position [3]int) (index int, err error) {
	extent := m.Extent()
	for axis := len(position) - 1; axis >= 0; axis-- {
		if position[axis] < 0 || position[axis] >= extent[axis] {
			return 0, fmt.Errorf("the texel %v is outside %s", position, m.Signature())
		}
		index = index*extent[axis] + position[axis]
	}
	return index, nil
}

var errNotWritten = errors.New("the dispatch cannot write the target")

// inspect returns the bytes of the result, or nil where nothing ran.
func (r *Recorder) inspect(k *Kernel, size Size, bind bindFunc, how *inspection, resultBytes int) (data []byte, err error) {
	if r.Recording() {
		return nil, errors.New("a trace waits for its dispatch, so it cannot be recorded")
	}
	how.result, err = r.dev.NewBuffer(layout.Raw, []int{resultBytes}, BufferOptions{})
	if err != nil {
		return nil, err
	}
	defer how.result.Free()
	err = r.dispatchUnwatched(k, size, func(b *binder) (*op, error) {
		o, err := bind(b)
		if err != nil {
			return nil, err
		}
		o.inspection = how
		return o, how.check(o)
	})
	if errors.Is(err, errNotWritten) {
		return nil, nil
	}
	if err == nil {
		data, err = how.result.Bytes(r.ctx)
	}
	if err != nil || how.shader == nil {
		return nil, err
	}
	return data, nil
}

// check refuses the search for a writer where it would find none, or could not be undone.
func (how *inspection) check(o *op) error {
	if how.purpose != toFindWriter {
		return nil
	}
	for _, b := range o.written() {
		if !b.overlaps(how.target) {
			continue
		}
		if o.kernel.code.shader.UsesAddresses {
			return errs.Unsupported("%s uses buffer references, whose writes cannot be undone; trace it by thread", o.kernel.name)
		}
		return nil
	}
	return errNotWritten
}

// written returns the memory that a dispatch may write through its bindings.
func (o *op) written() (all []span) {
	for _, b := range o.bound {
		if o.kernel.code.Slots[b.slot].Writes && b.size > 0 {
			all = append(all, b.span)
		}
	}
	return all
}

// windowsFor shows the shader where the target lies in each binding.
func (how *inspection) windowsFor(watched []bound) (windows []instrument.Window) {
	for _, b := range watched {
		var w instrument.Window
		if unit, start := max(1, b.texelBytes()), how.target.offset-b.offset; b.overlaps(how.target) {
			w.Start, w.End = uint32(max(0, start)/unit), uint32((start+how.target.size+unit-1)/unit)
		}
		windows = append(windows, w)
	}
	return windows
}

// saveWritten copies what a dispatch may write, as detours that put it back.
func (l *lowering) saveWritten(o *op) (saved []detour, err error) {
	for _, s := range o.written() {
		temporary, err := l.temporary(MemoryDevice, s.size)
		if err == nil {
			err = l.copy(temporary, s)
		}
		if err != nil {
			return nil, err
		}
		saved = append(saved, detour{s, temporary, true})
	}
	return saved, nil
}
