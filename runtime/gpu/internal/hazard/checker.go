package hazard

import "slices"

// Checker finds the hazards that a command buffer's barriers and events leave open. It applies the barriers to
// an access only when a later one touches the same bytes, so a barrier costs the same however many accesses are pending.
// The zero Checker is empty.
type Checker[M comparable] struct {
	memory   map[M]*partition[history]
	covered  []*piece[history] // reused by cover
	hasWork  bool
	timeline timeline
}

// Event is the handle of an event.
type Event uintptr

// history is what was last done to some bytes.
type history struct {
	write pastAccess
	reads [len(eachWorkStage)]pastAccess // the last in each stage, since the write
}

// Hazard is an earlier command that a later use is not ordered after.
type Hazard[M any] struct {
	Command       int // the earlier one, by the number that Note was given
	Earlier       Scope
	Later         Use[M]
	WrongBarriers bool // there are barriers between the two, but none that covers them
}

// IsEmpty tells whether no command was noted since the last full barrier.
func (c *Checker[M]) IsEmpty() bool { return !c.hasWork }

// Reset forgets everything, as after a full barrier.
func (c *Checker[M]) Reset() {
	const mostKept = 32 // a chain of dispatches resets at every command, and reuses the same few histories
	c.timeline, c.hasWork = timeline{}, false
	if len(c.memory) > mostKept {
		c.memory = nil
	}
	for _, h := range c.memory {
		*h = partition[history]{}
	}
}

// cover returns the pieces that are exactly the used bytes. The list is valid until the next call.
func (c *Checker[M]) cover(use Use[M]) []*piece[history] {
	if c.memory[use.Memory] == nil {
		if c.memory == nil {
			c.memory = map[M]*partition[history]{}
		}
		c.memory[use.Memory] = &partition[history]{}
	}
	c.covered = c.memory[use.Memory].cover(use.Interval, c.covered)
	return c.covered
}

// Find returns the first hazard of a command with these uses, or nil.
func (c *Checker[M]) Find(uses []Use[M]) *Hazard[M] {
	for _, use := range uses {
		for _, covered := range c.cover(use) {
			if past := c.unordered(&covered.value, use.Scope); past != nil {
				return &Hazard[M]{past.command, past.Scope, use, past.born < c.timeline.now}
			}
		}
	}
	return nil
}

// unordered returns an access of the history that a later one must wait for and does not, or nil.
func (c *Checker[M]) unordered(h *history, later Scope) *pastAccess {
	wasRead := false
	for i := range h.reads {
		if read := &h.reads[i]; later.Writes() && read.Stages != 0 {
			if !c.timeline.orders(read, later) {
				return read
			}
			wasRead = true
		}
	}
	// The reads came after the last write, so a write that follows them follows that too. A read must still see it.
	if wasRead {
		later.Access &= workReads
	}
	if h.write.Stages != 0 && later.Access != 0 && !c.timeline.orders(&h.write, later) {
		return &h.write
	}
	return nil
}

// Note adds a command that has no hazard.
func (c *Checker[M]) Note(command int, uses []Use[M]) {
	c.hasWork = true
	past := pastAccess{command: command, born: c.timeline.now, seen: c.timeline.now}
	for _, use := range uses {
		if !use.Writes() {
			past.Scope = use.Scope
			c.noteRead(use, past)
		}
	}
	for _, use := range uses { // writes go last, so that they replace the command's own reads
		if use.Writes() {
			past.Scope = use.Scope
			covered := c.cover(use)
			c.memory[use.Memory].overwrite(covered, history{write: past})
		}
	}
}

func (c *Checker[M]) noteRead(use Use[M], read pastAccess) {
	var last *piece[history]
	for _, covered := range c.cover(use) {
		covered.value.reads[slices.Index(eachWorkStage[:], use.Stages)] = read
		if last != nil && last.value == covered.value {
			c.memory[use.Memory].join(last, covered)
		} else {
			last = covered
		}
	}
}

// Barrier adds a barrier on the ranges. Nil ranges mean all memory.
func (c *Checker[M]) Barrier(b Dependency, ranges []Use[M]) {
	if ranges == nil && b.IsFull() {
		c.Reset()
		return
	}
	c.applyToRanges(b, ranges, c.timeline.addBarrier(b, ranges != nil))
}

// SignalEvent adds a command that sets an event once the earlier commands have passed the stages.
func (c *Checker[M]) SignalEvent(event Event, stages Stage) {
	t := &c.timeline
	if t.signals == nil {
		t.signals = map[Event]source{}
	}
	t.now++
	t.signals[event] = source{t.now, stages}
}

// ResetEvent adds a command that resets an event.
func (c *Checker[M]) ResetEvent(event Event) {
	c.timeline.now++
	delete(c.timeline.signals, event)
}

// WaitEvents adds a barrier that waits only for what came before the events' signals.
func (c *Checker[M]) WaitEvents(events []Event, b Dependency, ranges []Use[M]) {
	c.applyToRanges(b, ranges, c.timeline.addWait(b, ranges != nil, events))
}

// applyToRanges lets the newest barrier act on the writes in its ranges now, since the timeline keeps no ranges.
func (c *Checker[M]) applyToRanges(b Dependency, ranges []Use[M], sources []source) {
	t := &c.timeline
	for _, r := range ranges {
		for _, covered := range c.cover(r) {
			if write := &covered.value.write; write.Stages != 0 && write.seen < t.now {
				for t.advance(write, t.now) {
				}
				write.apply(b, sources, t.now, true)
				write.seen = t.now
			}
		}
	}
}
