package gpu

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/internal/vk"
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

// Event splits a barrier in two, so that the commands between its signal and its wait overlap with both sides.
type Event struct {
	*storage // without memory: it orders the event's uses as if they wrote to a buffer
	handle   vk.Event
	eventState
}

// eventState is an event as all commands given so far leave it.
type eventState struct {
	set bool
	by  *Stream // nil for the host
}

// NewEvent creates an event that is not set.
func (d *Device) NewEvent() (*Event, error) {
	if err := d.mu.Enter(); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	if slices.Contains(d.info.Extensions, "VK_KHR_portability_subset") && !d.info.Features["portability_events"] {
		return nil, errs.Unsupported("%s has no events", d.info.Name)
	}
	handle, err := d.vk.NewEvent()
	if err != nil {
		return nil, err
	}
	e := &Event{storage: &storage{Lease: memory.Lease{Allocation: &memory.Allocation{}}, dev: d, size: 1}, handle: handle}
	own(d, e, func() { d.vk.DestroyEvent(handle) })
	return e, nil
}

// Set sets the event, after waiting for the earlier work that uses it.
func (e *Event) Set(ctx context.Context) error { return e.change(ctx, true) }

// Reset resets the event, after waiting for the earlier work that uses it.
func (e *Event) Reset(ctx context.Context) error { return e.change(ctx, false) }

func (e *Event) change(ctx context.Context, set bool) error {
	return e.whenIdle(ctx, func() error {
		err := e.dev.vk.SetEvent(e.handle, set)
		if err == nil {
			e.eventState = eventState{set: set}
		}
		return err
	})
}

// IsSet reads the event, after waiting for the earlier work that uses it.
func (e *Event) IsSet(ctx context.Context) (set bool, err error) {
	err = e.whenIdle(ctx, func() error {
		set, err = e.dev.vk.EventIsSet(e.handle)
		return err
	})
	return set, err
}

// whenIdle runs action once no held or running work uses the event. It waits in a loop, since each wait releases the
// lock, and another goroutine may then use the event again.
func (e *Event) whenIdle(ctx context.Context, action func() error) error {
	d := e.dev
	if err := d.mu.Enter(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	for d.scheduler.isHeldUp(e.whole(), hazard.BarrierFreeWrite) || !d.queues.KnownReached(e.History.Written()) {
		if err := d.scheduler.awaitMemory(ctx, e.whole(), hazard.BarrierFreeWrite); err != nil {
			return err
		}
		if err := d.finish(ctx, e.History.Written()); err != nil {
			return err
		}
	}
	return action()
}

// followEvents works out what event ops will do, and refuses a wait that would hang the queue. The events keep their
// states until commit is called.
func (s *Stream) followEvents(ops []*op) (commit func(), err error) {
	states := map[*Event]eventState{}
	for _, o := range ops {
		for _, e := range o.events {
			state, seen := states[e]
			if !seen {
				state = e.eventState
			}
			switch {
			case o.kind == opSignalEvent:
				state = eventState{true, s}
			case o.kind == opResetEvent:
				state = eventState{}
			case !state.set:
				return nil, errs.Of(ErrDeadlock, "the wait_events at %s waits for an event that is neither set nor signalled earlier on this stream", o.site)
			case state.by != nil && state.by != s:
				return nil, fmt.Errorf("the wait_events at %s waits for an event that another stream signalled; between streams, use a semaphore", o.site)
			}
			states[e] = state
		}
	}
	return func() {
		for e, state := range states {
			e.eventState = state
		}
	}, nil
}
