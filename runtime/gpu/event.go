package gpu

import (
	"context"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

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

// whenIdle repeats its waits until both hold at once, since other goroutines can use the event during either.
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
