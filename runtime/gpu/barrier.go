package gpu

import (
	"errors"
	"fmt"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Barrier orders the commands after it behind those before. Whatever is left zero means all.
type Barrier struct {
	SrcStage, DstStage   Stage
	SrcAccess, DstAccess Access
	Resources            []Resource
}

// scope is one side of a barrier.
type scope struct {
	stages Stage
	access Access
}

var everything = scope{StageAll, anyAccess}

func (s scope) with(other scope) scope {
	return scope{s.stages | other.stages, s.access | other.access}
}

// asTarget is the destination of an added barrier. Reads and writes of shaders go together, since validation
// layers take some writes for reads.
func (s scope) asTarget() scope {
	if s.access&(AccessDispatchRead|AccessDispatchWrite) != 0 {
		s.access |= AccessDispatchRead | AccessDispatchWrite
	}
	return s
}

func (s scope) covers(work scope) bool {
	return work.stages&^s.stages.named() == 0 && work.access&^s.access.spelledOut() == 0
}

// dependency is a barrier as the runtime keeps it.
type dependency struct {
	src, dst scope
	spans    []span // none: all memory
}

func (b *dependency) vulkan() vk.Dependency {
	return vk.Dependency{
		SrcStage: uint32(b.src.stages), DstStage: uint32(b.dst.stages),
		SrcAccess: uint32(b.src.access & b.src.stages.accesses()), DstAccess: uint32(b.dst.access),
	}
}

// isFull tells whether the barrier leaves no hazard behind.
func (b *dependency) isFull() bool {
	return len(b.spans) == 0 && b.src.covers(scope{workStages, workWrites}) && b.dst.covers(scope{workStages, workReads | workWrites})
}

func newScope(side string, stages Stage, access Access) (scope, error) {
	if err := checkFlags("stage", stageNames, stages); err != nil {
		return scope{}, err
	}
	if stages == 0 {
		if stages = StageAll; access&hostAccess != 0 {
			stages |= StageHost
		}
	}
	if access == 0 {
		access = anyAccess
	}
	if impossible := access &^ stages.accesses(); impossible != 0 {
		return scope{}, fmt.Errorf("%s_access '%s' does not happen in %s_stage '%s'", side, impossible, side, stages)
	}
	return scope{stages, access}, nil
}

func (d *Device) newDependency(b Barrier) (*dependency, error) {
	src, err := newScope("src", b.SrcStage, b.SrcAccess)
	if err != nil {
		return nil, err
	}
	dst, err := newScope("dst", b.DstStage, b.DstAccess)
	if err != nil {
		return nil, err
	}
	dep := &dependency{src: src, dst: dst}
	for _, r := range b.Resources {
		s, err := d.spanOf(r)
		if err != nil {
			return nil, err
		}
		dep.spans = append(dep.spans, s)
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
	dependency, err := r.dev.newDependency(b)
	if err != nil {
		return err
	}
	o := &op{kind: kind, dependency: dependency, events: events, site: r.site}
	if r.cmd != nil || len(events) == 0 {
		return r.accept(o)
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
