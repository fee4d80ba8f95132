package gpu

import (
	"context"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
)

// chunkBytes is the size of the buffers that constants and small updates are cut from.
const chunkBytes = 128 << 10

// lowering turns an op into steps. What Vulkan cannot do at once, such as a binding at an odd offset or a copy that
// overlaps, takes several steps and temporaries.
type lowering struct {
	d           *Device
	ctx         context.Context
	op          *op
	mayDispatch bool // the steps will run on a compute queue
	exceedsOp   bool // a step runs in another stage than the op, or touches more bytes, so the user's barriers may miss it

	steps       []step
	accesses    []access
	descriptors []vk.Descriptor
	bound       []bound // what a dispatch binds: the op's own list, or boundCopy where an entry has to change
	boundCopy   []bound
	shifts      []shift
	temporaries []*storage                  // in use until the steps are recorded
	spare       map[memory.Class][]*storage // temporaries of a recording's earlier ops, which this op may use again
	probes      []probe
	views       memory.TexelViews // of a recording; nil on a stream

	chunk     *storage
	chunkUsed int
}

// step is a command with the memory that it touches.
type step struct {
	submit.Command
	accesses []access
	parallel bool // it needs no barrier after the step before
}

// lower sets l.steps to the steps of o. The temporaries are the caller's to release, also after an error.
func (l *lowering) lower(ctx context.Context, o *op) error {
	l.ctx, l.op, l.exceedsOp = ctx, o, false
	l.steps, l.accesses, l.descriptors = l.steps[:0], l.accesses[:0], l.descriptors[:0]
	switch o.kind {
	case opDispatch:
		return l.dispatch(o)
	case opFill:
		return l.fill(o.dst, o.data)
	case opUpdate:
		return l.update(o.dst, o.data)
	case opCopy:
		return l.copy(o.dst, o.src)
	case opDiscard:
	default:
		l.synchronize(o)
	}
	return nil
}

// forget lets go of the user's objects, so that they can be collected.
func (l *lowering) forget() {
	clear(l.accesses)
	clear(l.boundCopy)
	l.ctx, l.op, l.bound, l.boundCopy = nil, nil, nil, l.boundCopy[:0]
	for i := range l.steps {
		l.steps[i].accesses = nil
	}
}

// newStep adds a step to fill in. It is valid until the next one is added.
func (l *lowering) newStep(kind submit.Kind) *step {
	l.steps = slices.Grow(l.steps, 1)[:len(l.steps)+1]
	s := &l.steps[len(l.steps)-1]
	*s = step{}
	s.Kind, s.Origin, s.Site, s.Label = kind, l.op.kind.String(), l.op.site, l.op.label
	return s
}

func (l *lowering) emit(c submit.Command, accesses ...access) *step {
	s := l.newStep(c.Kind)
	c.Origin, c.Site, c.Label = s.Origin, s.Site, s.Label
	if l.op.kind == opDispatch && (c.Kind != submit.Dispatch || c.Pipeline.Kernel == "") {
		c.Origin = opCopy.String()
	}
	start := len(l.accesses)
	l.accesses = append(l.accesses, accesses...)
	s.Command, s.accesses = c, l.accesses[start:]
	return s
}

func (l *lowering) temporary(purpose Memory, size int) (span, error) {
	class := l.d.pool.BufferClass(purpose, size)
	if spare := l.spare[class]; len(spare) > 0 {
		l.spare[class] = spare[1:]
		return span{spare[0], 0, size}, nil
	}
	s, err := l.d.newStorage(l.ctx, purpose, size)
	if err != nil {
		return span{}, err
	}
	l.temporaries = append(l.temporaries, s)
	return s.whole(), nil
}

// stage puts bytes where the device can read them, aligned for a uniform or storage block.
func (l *lowering) stage(data []byte) (s span, err error) {
	if len(data) > chunkBytes/2 {
		s, err = l.temporary(MemoryUpload, len(data))
	} else {
		s, err = l.cutChunk(len(data))
	}
	if err != nil {
		return span{}, err
	}
	copy(s.mapping(), data)
	return s, l.d.pool.Flush(s.Allocation)
}

func (l *lowering) cutChunk(size int) (span, error) {
	if l.chunk == nil || l.chunkUsed+size > chunkBytes {
		next, err := l.d.newStorage(l.ctx, memory.ForConstants, chunkBytes)
		if err != nil {
			return span{}, err
		}
		l.endChunk()
		l.chunk, l.chunkUsed = next, 0
	}
	s := span{l.chunk, l.chunkUsed, size}
	l.chunkUsed += layout.RoundUp(size, max(l.d.info.Limits.MinUniformBufferOffsetAlignment, l.d.info.Limits.MinStorageBufferOffsetAlignment, 16))
	return s, nil
}

func (l *lowering) endChunk() {
	if l.chunk != nil {
		l.temporaries, l.chunk = append(l.temporaries, l.chunk), nil
	}
}

func (l *lowering) update(dst span, data []byte) error {
	staged, err := l.stage(data)
	if err == nil {
		l.emitCopy(dst, staged, hazard.BarrierFreeRead)
	}
	return err
}

func (l *lowering) synchronize(o *op) {
	kinds := [...]submit.Kind{
		opBarrier: submit.Barrier, opSignalEvent: submit.SignalEvent, opResetEvent: submit.ResetEvent, opWaitEvents: submit.WaitEvents,
	}
	c := submit.Command{Kind: kinds[o.kind], Dependency: o.dependency.Dependency, Sync: &submit.Sync{}}
	for _, r := range o.dependency.ranges {
		c.Sync.Ranges = append(c.Sync.Ranges, span{r.Memory, r.Lo, r.Size()}.vulkan())
	}
	for _, event := range o.events {
		if !slices.Contains(c.Sync.Events, event.handle) {
			c.Sync.Events = append(c.Sync.Events, event.handle)
		}
	}
	l.emit(c, o.appendAccesses(nil)...)
}
