package gpu

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
)

const (
	chunkBytes = 128 << 10 // constants and small updates are cut from chunks of this size
	tileBytes  = 16 << 10  // a fill that Vulkan cannot do starts from this much of its pattern
)

// lowering turns an op into steps. What Vulkan cannot do at once, such as a binding at an odd offset or a copy that
// overlaps, takes several steps and temporaries.
type lowering struct {
	d           *Device
	ctx         context.Context
	op          *op
	mayDispatch bool // the steps will run on a compute queue
	disguised   bool // a step runs in another stage than the user's barriers expect of the op

	steps       []step
	accesses    []access
	descriptors []vk.Descriptor
	bound       []bound
	temporaries []*storage               // in use until the steps are recorded
	spare       map[poolClass][]*storage // of a recording's earlier ops, which barriers set apart from this one
	probes      []probe
	views       texelViews // of a recording; nil on a stream

	chunk     *storage
	chunkUsed int
}

// step is a command with the memory that it touches.
type step struct {
	command
	accesses []access
	joined   bool // it is independent of the step before
}

// lower replaces the steps by those of o. The temporaries are the caller's to release, also after an error.
func (l *lowering) lower(ctx context.Context, o *op) error {
	l.ctx, l.op, l.disguised = ctx, o, false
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
	case opInitImage:
		c := barrierCommand(everything, everything)
		c.sync = &syncDetail{ranges: []vk.Range{{Resource: o.dst.Resource, Fresh: true}}}
		l.emit(c, access{o.dst, untrackedEdit})
	case opDiscard:
	default:
		l.synchronize(o)
	}
	return nil
}

// forget lets go of the user's objects, so that they can be collected.
func (l *lowering) forget() {
	clear(l.accesses)
	clear(l.bound)
	l.ctx, l.op = nil, nil
	for i := range l.steps {
		l.steps[i].accesses = nil
	}
}

func (l *lowering) emit(c command, accesses ...access) *step {
	c.origin, c.site, c.label = l.op.kind, l.op.site, l.op.label
	start := len(l.accesses)
	l.accesses = append(l.accesses, accesses...)
	l.steps = append(l.steps, step{command: c, accesses: l.accesses[start:]})
	return &l.steps[len(l.steps)-1]
}

func (l *lowering) temporary(memory Memory, size int) (span, error) {
	class := poolClass{memory, sizeClass(size)}
	if spare := l.spare[class]; len(spare) > 0 {
		l.spare[class] = spare[1:]
		return span{spare[0], 0, size}, nil
	}
	s, err := l.d.newStorage(l.ctx, memory, size)
	if err != nil {
		return span{}, err
	}
	l.temporaries = append(l.temporaries, s)
	return s.whole(), nil
}

// stage puts bytes where the device can read them, aligned for a uniform block.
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
	return s, l.d.heap.flush(s.placement)
}

func (l *lowering) cutChunk(size int) (span, error) {
	if l.chunk == nil || l.chunkUsed+size > chunkBytes {
		next, err := l.d.newStorage(l.ctx, memoryConstants, chunkBytes)
		if err != nil {
			return span{}, err
		}
		l.endChunk()
		l.chunk, l.chunkUsed = next, 0
	}
	s := span{l.chunk, l.chunkUsed, size}
	l.chunkUsed += layout.RoundUp(size, max(l.d.info.Limits.MinUniformBufferOffsetAlignment, 16))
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
		l.emitCopy(dst, staged, untracked)
	}
	return err
}

func (l *lowering) fill(dst span, pattern []byte) error {
	if dst.image != nil {
		l.emit(command{kind: commandFill, dst: dst.vulkan(), words: dst.image.format.color(pattern)}, access{dst, transferWrite})
		return nil
	}
	repeated := func(from, size int) []byte {
		from %= len(pattern)
		return bytes.Repeat(pattern, (from+size)/len(pattern)+1)[from:][:size]
	}
	if len(pattern) == 4 && dst.offset%4 == 0 && dst.size%4 == 0 {
		l.emit(command{kind: commandFill, dst: dst.vulkan(), words: [4]uint32{binary.LittleEndian.Uint32(pattern)}}, access{dst, transferWrite})
		return nil
	}
	head := min(-dst.offset&3, dst.size)
	body := (dst.size - head) &^ 3
	if body == 0 || !bytes.Equal(repeated(0, len(pattern)), repeated(4, len(pattern))) {
		return l.fillByDoubling(dst, repeated(0, min(dst.size, layout.RoundUp(tileBytes, len(pattern)))))
	}
	// Vulkan fills whole words, so the edges are copied.
	if err := l.fill(dst.part(head, body), repeated(head, 4)); err != nil {
		return err
	}
	for _, edge := range []interval{{0, head}, {head + body, dst.size}} {
		if size := edge.hi - edge.lo; size > 0 {
			if err := l.update(dst.part(edge.lo, size), repeated(edge.lo, size)); err != nil {
				return err
			}
			l.steps[len(l.steps)-1].joined = true
		}
	}
	return nil
}

func (l *lowering) fillByDoubling(dst span, tile []byte) error {
	if err := l.update(dst.part(0, len(tile)), tile); err != nil {
		return err
	}
	for done := len(tile); done < dst.size; done *= 2 {
		size := min(done, dst.size-done)
		if err := l.copyApart(dst.part(done, size), dst.part(0, size)); err != nil {
			return err
		}
	}
	return nil
}

func (l *lowering) synchronize(o *op) {
	c := command{masks: o.dependency.vulkan(), sync: &syncDetail{}, kind: commandBarrier + commandKind(o.kind-opBarrier)}
	for _, s := range o.dependency.spans {
		if s.size > 0 {
			c.sync.ranges = append(c.sync.ranges, s.vulkan())
		}
	}
	for _, event := range o.events {
		if !slices.Contains(c.sync.events, event.handle) {
			c.sync.events = append(c.sync.events, event.handle)
		}
	}
	l.emit(c, o.appendAccesses(nil)...)
}
