package gpu

import (
	"errors"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
)

// Barrier orders the commands after it behind those before. Whatever is left zero means all.
type Barrier struct {
	SrcStage, DstStage   Stage
	SrcAccess, DstAccess Access
	Resources            []Resource
}

// Stage is a set of pipeline stages, with Vulkan's bits.
type Stage = hazard.Stage

// The stages.
const (
	StageTop      = hazard.StageTop
	StageIndirect = hazard.StageIndirect
	StageDispatch = hazard.StageDispatch
	StageTransfer = hazard.StageTransfer
	StageBottom   = hazard.StageBottom
	StageHost     = hazard.StageHost
	StageAll      = hazard.StageAll
)

// Access is a set of kinds of memory access, with Vulkan's bits.
type Access = hazard.Access

// The kinds of access.
const (
	AccessIndirectRead  = hazard.AccessIndirectRead
	AccessUniformRead   = hazard.AccessUniformRead
	AccessDispatchRead  = hazard.AccessDispatchRead
	AccessDispatchWrite = hazard.AccessDispatchWrite
	AccessTransferRead  = hazard.AccessTransferRead
	AccessTransferWrite = hazard.AccessTransferWrite
	AccessHostRead      = hazard.AccessHostRead
	AccessHostWrite     = hazard.AccessHostWrite
	AccessMemoryRead    = hazard.AccessMemoryRead
	AccessMemoryWrite   = hazard.AccessMemoryWrite
)

// ParseStages returns the stages with these names, such as "dispatch".
func ParseStages(names ...string) (Stage, error) { return hazard.ParseStages(names...) }

// ParseAccesses returns the accesses with these names, such as "dispatch_write".
func ParseAccesses(names ...string) (Access, error) { return hazard.ParseAccesses(names...) }

// dependency is a barrier as an op keeps it.
type dependency struct {
	hazard.Dependency
	ranges []access // nil: all memory
}

var fullBarrier = &dependency{Dependency: hazard.Full}

func (b Barrier) dependencyOn(d *Device) (*dependency, error) {
	src, err := hazard.NewScope("src", b.SrcStage, b.SrcAccess)
	if err != nil {
		return nil, err
	}
	dst, err := hazard.NewScope("dst", b.DstStage, b.DstAccess)
	if err != nil {
		return nil, err
	}
	dep := &dependency{Dependency: hazard.Dependency{Src: src, Dst: dst}}
	if len(b.Resources) > 0 {
		dep.ranges = []access{}
	}
	for _, r := range b.Resources {
		for _, level := range eachLevel(r) {
			s, err := spanOn(d, level)
			if err != nil {
				return nil, err
			}
			dep.ranges = appendAccess(dep.ranges, s, hazard.BarrierFreeRead)
		}
	}
	return dep, nil
}

// Barrier records a barrier. Streams, and command buffers by default, add those that are missing anyway.
func (r Recorder) Barrier(b Barrier) error { return r.synchronize(opBarrier, b, nil) }

// SignalEvent sets an event once the earlier commands have passed the stages; zero means all.
func (r Recorder) SignalEvent(e *Event, stages Stage) error {
	return r.synchronize(opSignalEvent, Barrier{SrcStage: stages}, []*Event{e})
}

// ResetEvent resets an event once the earlier commands have passed the stages; zero means all.
func (r Recorder) ResetEvent(e *Event, stages Stage) error {
	return r.synchronize(opResetEvent, Barrier{SrcStage: stages}, []*Event{e})
}

// WaitEvents is a barrier that waits only for the commands that came before the events' signals.
func (r Recorder) WaitEvents(events []*Event, b Barrier) error {
	if len(events) == 0 {
		return errors.New("there are no events to wait for")
	}
	return r.synchronize(opWaitEvents, b, append([]*Event(nil), events...))
}

func (r *Recorder) synchronize(kind opKind, b Barrier, events []*Event) error {
	if err := r.begin(); err != nil {
		return err
	}
	defer r.dev.mu.Unlock()
	for _, e := range events {
		if e == nil || e.dev != r.dev {
			return errors.New("the event belongs to another device")
		}
	}
	if len(events) > 0 && kind != opWaitEvents && b.SrcStage&StageHost != 0 {
		return errors.New("a command cannot change an event at stage 'host'; set or reset the event itself")
	}
	dependency, err := b.dependencyOn(r.dev)
	if err != nil {
		return err
	}
	o := &op{kind: kind, dependency: dependency, events: events, site: r.site}
	if r.cmd != nil || len(events) == 0 {
		return r.accept(o)
	}
	if r.keep != nil {
		return errDeferring
	}
	if kind == opSignalEvent && events[0].set {
		return nil
	}
	commit, err := r.stream.followEvents([]*op{o})
	if err == nil {
		err = r.accept(o)
	}
	if err == nil {
		commit()
	}
	return err
}
