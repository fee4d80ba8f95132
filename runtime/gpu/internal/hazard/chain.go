package hazard

import (
	"slices"
	"sort"
)

// This file follows Vulkan's rules for chains of execution and memory dependencies. Time counts a command buffer's
// barriers and event commands from 1.

// pastAccess is an access, and how far the barriers up to some time have ordered later work after it.
type pastAccess struct {
	Scope   // zero if there was no access
	command int
	born    int // the time when it happened
	seen    int // the time up to which barriers have been applied to it
	progress
}

type progress struct {
	after     stageTimes // the stages that run after it
	available stageTimes // those that run after its write was made available
	visible   Access     // the accesses that see its write
}

// stageTimes has a time for each stage of eachWorkStage: that of the barrier which first reached the stage, or 0.
type stageTimes [3]int

var eachWorkStage = [3]Stage{StageIndirect, StageDispatch, StageTransfer}

// before returns the stages that were reached before a time.
func (r stageTimes) before(time int) (stages Stage) {
	for i, since := range r {
		if since != 0 && since < time {
			stages |= eachWorkStage[i]
		}
	}
	return stages
}

func (r *stageTimes) add(stages Stage, time int) {
	for i, stage := range eachWorkStage {
		if r[i] == 0 && stages&stage != 0 {
			r[i] = time
		}
	}
}

// source is a point in the commands, and the stages before it that a barrier waits for. A plain barrier has its own
// place as its one source, and a wait for events has their signals.
type source struct {
	time   int
	stages Stage
}

// apply lets one barrier act on the access.
func (p *pastAccess) apply(b Dependency, sources []source, time int, inRange bool) {
	written := Scope{p.Stages, p.Access & workWrites}
	var follows, available bool
	for _, s := range sources {
		if s.time <= p.born || b.Src.Stages.andEarlier()&s.stages.andEarlier() == 0 {
			continue
		}
		waitsFor := s.stages.andEarlier()
		follows = follows || waitsFor&(p.Stages|p.after.before(s.time)) != 0
		available = available || waitsFor&p.available.before(s.time) != 0 ||
			inRange && b.Src.covers(written) && Scope{s.stages, b.Src.Access}.covers(written)
	}
	if follows {
		p.after.add(b.Dst.Stages.andLater(), time)
	}
	if available && written.Access != 0 {
		p.available.add(b.Dst.Stages.andLater(), time)
		if inRange {
			p.visible |= b.Dst.Access.spelledOut() & b.Dst.Stages.Accesses()
		}
	}
}

// precedes tells whether the barriers applied so far order the later access after this one.
func (p *pastAccess) precedes(later Scope) bool {
	if p.Access&workWrites != 0 {
		return later.Access&^p.visible == 0
	}
	return later.Stages&p.after.before(p.seen+1) != 0
}

// timeline is a command buffer's barriers. Barriers with the same masks form a class. If the next one of a class
// changes nothing for an access, neither do the later ones. So a search tries only one barrier of each class.
type timeline struct {
	now     int
	classes []barrierClass
	waits   []eventWait
	signals map[Event]source
}

type barrierClass struct {
	Dependency
	ranged bool // they name ranges, and do not cover all memory
	times  []int
}

type eventWait struct {
	Dependency
	ranged  bool
	time    int
	sources []source
}

// addBarrier takes a barrier, and returns its sources.
func (t *timeline) addBarrier(b Dependency, ranged bool) []source {
	t.now++
	i := slices.IndexFunc(t.classes, func(c barrierClass) bool { return c.Dependency == b && c.ranged == ranged })
	if i < 0 {
		i, t.classes = len(t.classes), append(t.classes, barrierClass{Dependency: b, ranged: ranged})
	}
	t.classes[i].times = append(t.classes[i].times, t.now)
	return []source{{t.now, b.Src.Stages}}
}

// addWait takes a wait for events, and returns its sources.
func (t *timeline) addWait(b Dependency, ranged bool, events []Event) []source {
	t.now++
	wait := eventWait{Dependency: b, ranged: ranged, time: t.now}
	for _, event := range events {
		wait.sources = append(wait.sources, t.signals[event])
	}
	t.waits = append(t.waits, wait)
	return wait.sources
}

// advance applies the next barrier before a time that can change the access, and tells whether there was one.
// Here a barrier with ranges only orders execution: the checker has applied it to the accesses in its ranges already.
func (t *timeline) advance(p *pastAccess, before int) bool {
	next := *p
	next.seen = before
	for _, c := range t.classes {
		if i := sort.SearchInts(c.times, p.seen+1); i < len(c.times) && c.times[i] < next.seen {
			trial := *p
			trial.seen = c.times[i]
			trial.apply(c.Dependency, []source{{trial.seen, c.Src.Stages}}, trial.seen, !c.ranged)
			if trial.progress != p.progress {
				next = trial
			}
		}
	}
	for _, w := range t.waits[sort.Search(len(t.waits), func(i int) bool { return t.waits[i].time > p.seen }):] {
		if w.time >= next.seen {
			break
		}
		was := p.progress
		p.apply(w.Dependency, w.sources, w.time, !w.ranged)
		if p.progress != was {
			p.seen = w.time
			return true
		}
	}
	found := next.seen < before
	next.seen = min(next.seen, before-1)
	*p = next
	return found
}

// orders tells whether the barriers so far order the later access after the past one.
func (t *timeline) orders(p *pastAccess, later Scope) bool {
	for !p.precedes(later) {
		if !t.advance(p, t.now+1) {
			return false
		}
	}
	return true
}
