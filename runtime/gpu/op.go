package gpu

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// op is a command as the user gave it, checked and with its values captured. Command buffers and held work keep
// ops; lowering turns one into the Vulkan commands that carry it out.
type op struct {
	kind  opKind
	site  Site
	label string

	dst, src span
	data     []byte     // a fill's pattern, an update's bytes, or a dispatch's push constants and uniform values
	targets  []*storage // whose addresses are in data

	kernel *Kernel
	size   Size
	bound  []bound
	raw    bool // see DispatchRaw

	inspection *inspection // of a dispatch, or nil

	dependency *dependency // of a barrier or an event command
	events     []*Event

	submission   *Submission
	needsBarrier bool // its command buffer puts a barrier before it, hazard or not
	afterAll     bool // it is ordered against all other work, whatever it touches
}

type opKind uint8

const (
	opDispatch opKind = iota
	opFill
	opUpdate
	opCopy
	opDiscard
	opBarrier
	opSignalEvent
	opResetEvent
	opWaitEvents
	opSubmit
)

var opNames = [...]string{"dispatch", "fill", "update", "copy", "discard", "barrier", "signal_event", "reset_event", "wait_events", "submit"}

func (k opKind) String() string { return opNames[k] }

// bound is what a dispatch gives one descriptor. Without a storage it is a uniform block whose value is in op.data.
type bound struct {
	span
	slot      int
	padding   int     // bytes that the buffer lacks after its last number
	sampling  Sampler // as the user gave it
	sampler   vk.Sampler
	filtering *spirv.Filtering // if the kernel does the sampler's work
	texels    *Format          // of a texel buffer
	picture   *Image           // with the levels that the shader sees; the span is the first of them
}

// clone returns a copy that shares no scratch memory with o.
func (o *op) clone() *op {
	c := *o
	c.data, c.bound, c.targets = slices.Clone(o.data), slices.Clone(o.bound), slices.Clone(o.targets)
	return &c
}

// touchesAll tells whether the op may read and write any memory, as a kernel that follows addresses does.
func (o *op) touchesAll() bool {
	return o.afterAll || o.kind == opDispatch && o.kernel.code.shader.UsesAddresses || o.kind == opSubmit && o.submission.recording.TouchesAll
}

// needsCompute tells whether a transfer queue could not run the op.
func (o *op) needsCompute() bool {
	switch o.kind {
	case opDispatch, opSignalEvent, opResetEvent, opWaitEvents:
		return true
	case opFill:
		return o.dst.image != nil
	case opBarrier:
		return o.dependency.NeedsCompute()
	default:
		return o.kind == opSubmit && o.submission.recording.needsCompute
	}
}

// overwritesAll tells whether the op leaves nothing of its destination's old contents.
func (o *op) overwritesAll() bool {
	return o.dst.storage != nil && o.dst.isWhole() && o.src.storage != o.dst.storage
}

func appendAccess(list []access, s span, how hazard.Scope) []access {
	if s.size == 0 {
		return list
	}
	return append(list, s.as(how))
}

// appendAccesses lists the memory that the op touches.
func (o *op) appendAccesses(list []access) []access {
	switch o.kind {
	case opDispatch:
		if o.inspection != nil {
			list = appendAccess(list, o.inspection.result.span, hazard.KernelRead.With(hazard.KernelWrite))
		}
		return appendDispatchAccesses(list, o.kernel.code, o.bound, o.src)
	case opSubmit:
		return append(list, o.submission.recording.footprint...)
	case opSignalEvent, opResetEvent, opWaitEvents:
		for _, event := range o.events {
			list = append(list, event.whole().as(hazard.BarrierFreeWrite))
		}
		fallthrough
	case opBarrier:
		return append(list, o.dependency.ranges...) // a barrier names them, so they must outlive it
	case opDiscard:
		return appendAccess(list, o.dst, hazard.BarrierFreeWrite)
	default:
		return appendAccess(appendAccess(list, o.src, hazard.TransferRead), o.dst, hazard.TransferWrite)
	}
}

func appendDispatchAccesses(list []access, code *kernelCode, bindings []bound, indirect span) []access {
	for i := range bindings {
		b := &bindings[i]
		if slot := &code.Slots[b.slot]; slot.Used {
			list = appendAccess(list, b.span, slot.Scope)
			if m := b.picture; m != nil {
				for level := 1; level < m.Levels(); level++ {
					list = append(list, m.levelSpan(int(m.region.Level)+level, m.region).as(slot.Scope))
				}
			}
		}
	}
	return appendAccess(list, indirect, hazard.IndirectRead)
}

// argumentName is the name under which a dispatch was given the storage, or "".
func (o *op) argumentName(s *storage) string {
	for _, b := range o.bound {
		if b.storage == s {
			return o.kernel.code.Slots[b.slot].Name
		}
	}
	return ""
}
