package hazard

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// command is a few uses of three small buffers.
type command []Use[int]

func randomCommand(random *rand.Rand) (c command) {
	scopes := []Scope{TransferRead, TransferWrite, KernelRead, KernelWrite, KernelRead.With(KernelWrite), IndirectRead}
	for range 1 + random.IntN(2) {
		c = append(c, Use[int]{random.IntN(3), Bytes(random.IntN(40), 1+random.IntN(8)), scopes[random.IntN(len(scopes))]})
	}
	return c
}

// conflictsWith is the definition of a hazard, which the faster structures are held against.
func (c command) conflictsWith(other command) bool {
	for _, a := range c {
		for _, b := range other {
			if a.Memory == b.Memory && a.Overlaps(b.Interval) && (a.Writes() || b.Writes()) {
				return true
			}
		}
	}
	return false
}

func TestTrackerAndCheckerFindExactlyTheHazards(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var (
		memory  [3]Tracked
		checker Checker[int]
		since   []command // the last barrier
	)
	tracker := NewTracker(1)
	for range 5000 {
		c := randomCommand(random)
		want, found := slices.ContainsFunc(since, c.conflictsWith), checker.Find(c)
		tracked := slices.ContainsFunc(c, func(u Use[int]) bool { return tracker.NeedsBarrier(&memory[u.Memory], u.Interval, u.Writes()) })
		if tracked != want || (found != nil) != want || want && !c.conflictsWith(since[found.Command]) {
			t.Fatalf("%v after %v: the tracker says %v, and the checker %v", c, since, tracked, found)
		}
		if want {
			since = nil
			tracker.Reset()
			checker.Barrier(Full, nil)
		}
		for _, u := range c {
			tracker.Note(&memory[u.Memory], u.Interval, u.Writes())
		}
		checker.Note(len(since), c)
		since = append(since, c)
	}
}

func TestCheckerFollowsVulkansRules(t *testing.T) {
	type checker = Checker[int]
	stages := func(src, dst Stage) Dependency { return Dependency{Scope{Stages: src}, Scope{Stages: dst}} }
	exact, half := Dependency{TransferWrite, KernelRead}, []Use[int]{{Interval: Bytes(0, 4)}}
	for name, test := range map[string]struct {
		first, second Scope
		between       func(c *checker)
		ordered       bool
	}{
		"the exact barrier":           {TransferWrite, KernelRead, func(c *checker) { c.Barrier(exact, nil) }, true},
		"another access":              {TransferWrite, UniformRead, func(c *checker) { c.Barrier(exact, nil) }, false},
		"half of the range":           {TransferWrite, KernelRead, func(c *checker) { c.Barrier(exact, half) }, false},
		"stages alone, after a write": {TransferWrite, KernelRead, func(c *checker) { c.Barrier(stages(StageAll, StageAll), nil) }, false},
		"stages alone, after a read":  {TransferRead, KernelWrite, func(c *checker) { c.Barrier(stages(StageTransfer, StageDispatch), nil) }, true},
		"a chain": {TransferWrite, TransferRead, func(c *checker) {
			c.Barrier(exact, nil)
			c.Barrier(Dependency{Scope{Stages: StageDispatch}, TransferRead}, nil)
		}, true},
		"an event": {TransferWrite, KernelRead, func(c *checker) {
			c.SignalEvent(1, StageTransfer)
			c.WaitEvents([]Event{1}, exact, nil)
		}, true},
		"an event that was reset": {TransferWrite, KernelRead, func(c *checker) {
			c.SignalEvent(1, StageTransfer)
			c.ResetEvent(1)
			c.WaitEvents([]Event{1}, exact, nil)
		}, false},
	} {
		var c checker
		c.Note(0, command{{0, Bytes(0, 8), test.first}})
		test.between(&c)
		if found := c.Find(command{{0, Bytes(0, 8), test.second}}); (found == nil) != test.ordered || found != nil && !found.WrongBarriers {
			t.Errorf("%s: found %+v", name, found)
		}
	}
}

func TestBacklogKeepsHazardsInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 100 {
		var (
			backlog  Backlog[int, int]
			commands []command
			entries  []*Entry[int, int]
		)
		touchesAll := func(i int) bool { return i%17 == 9 }
		for i := range 40 {
			commands = append(commands, randomCommand(random))
			entries = append(entries, backlog.Add(i, commands[i], touchesAll(i), 1))
		}
		satisfied, left := map[int]bool{}, map[int]bool{}
		mayStart := func(i int) bool {
			for earlier := range i {
				if !left[earlier] && (touchesAll(i) || touchesAll(earlier) || commands[i].conflictsWith(commands[earlier])) {
					return false
				}
			}
			return satisfied[i] && !left[i]
		}
		for _, i := range random.Perm(len(entries)) {
			satisfied[i] = true
			backlog.Satisfy(entries[i])
			for e := backlog.NextReady(); e != nil; e = backlog.NextReady() {
				if !mayStart(e.Command) {
					t.Fatalf("command %d started early", e.Command)
				}
				left[e.Command] = true
				backlog.Remove(e)
			}
			if late := backlog.First(mayStart); late != nil {
				t.Fatalf("command %d is held for no reason", late.Command)
			}
		}
		if backlog.Len() != 0 || len(backlog.memory) != 0 {
			t.Fatalf("%d entries are left", backlog.Len())
		}
	}
}

func TestPaddingAsksForABarrierOnlyWhereItMeetsAUse(t *testing.T) {
	write := func(lo, hi int) command { return command{{0, Interval{lo, hi}, KernelWrite}} }
	var p Padding[int]
	if p.Follow(write(0, 8), nil, false) || p.Follow(write(4, 8), nil, false) {
		t.Error("a true hazard is the checker's to find")
	}
	if !p.Follow(write(0, 16), write(0, 8), false) {
		t.Error("padding over an earlier write got no barrier")
	}
	if p.Follow(write(16, 20), nil, false) || !p.Follow(write(0, 4), nil, false) {
		t.Error("only a write into earlier padding needs a barrier")
	}
}
