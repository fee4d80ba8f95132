package array

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// plan is a graph worked out once: its kernels, their order, and when temporaries come and go.
// Graphs with the same signature share it.
type plan struct {
	steps []step
	// workspaces has the sizes of the kernels' own temporaries, whose stores follow those of the graph.
	workspaces []int
}

// step is a dispatch, a fill with zeros, or one of the caller's commands.
type step struct {
	node     int // whose recorder or command it uses
	kernel   *gpu.Kernel
	groups   int
	values   []byte
	numbers  []numberSlot
	bindings []binding
	fence    bool
	// countersAt is where in the values the position of its first counter goes.
	countersAt int

	glsl string
	// lines has the lines of the other nodes in a fused kernel, as distances from that of its own.
	lines []int

	level   int   // steps of one level are independent
	barrier bool  // it depends on a step since the last barrier
	release []int // the temporaries that are done with after it
}

// numberSlot is where one of the caller's numbers goes in a step's values.
type numberSlot struct {
	at, number int
	format     layout.Scalar
	rest       bool // it gets what rounding to the format leaves out
}

// binding is the bytes of a store that a kernel reaches through one buffer.
type binding struct {
	store    int
	from, to int
	writes   bool
}

// countersStore stands for so many bytes from the engine's counters.
const countersStore = -1

func (b binding) conflicts(other binding) bool {
	return b.store == other.store && b.store != countersStore && (b.writes || other.writes) && b.from < other.to && other.from < b.to
}

func (s *step) conflicts(other *step) bool {
	return s.fence || other.fence || slices.ContainsFunc(s.bindings, func(b binding) bool {
		return slices.ContainsFunc(other.bindings, b.conflicts)
	})
}

// bind returns the fewest bindings that hold some refs. Distant parts of the caller's memory get one each, so that
// the kernel is not taken to depend on what lies between them.
func (g *graph) bind(reads, writes []ref) (bindings []binding) {
	for side, refs := range [...][]ref{reads, writes} {
		for _, r := range refs {
			if !g.stores[r.store].hasBytes() {
				continue
			}
			b := binding{store: r.store, writes: side == 1}
			b.from, b.to = r.bounds(r.format.Size())
			at := slices.IndexFunc(bindings, func(other binding) bool {
				return other.store == b.store && other.writes == b.writes && (g.stores[b.store].kind != inMemory || b.from <= other.to && other.from <= b.to)
			})
			if at < 0 {
				bindings = append(bindings, b)
			} else {
				bindings[at].from, bindings[at].to = min(b.from, bindings[at].from), max(b.to, bindings[at].to)
			}
		}
	}
	return bindings
}

func newPlan(ctx context.Context, calls *graph) *plan {
	p := new(plan)
	g := &graph{nodes: calls.spareNodes}
	origins := calls.writeOut(g)
	defer func() { calls.spareNodes = slices.Delete(g.nodes, 0, len(g.nodes)) }()
	for _, t := range group(g) {
		first := len(p.steps)
		switch {
		case t.root == nil && t.spaces[0].inner == nil:
			emit(ctx, p, g, t, (*source).emitMap)
		case t.root == nil:
			emit(ctx, p, g, t, (*source).emitRows)
		case t.root.template != nil:
			emit(ctx, p, g, t, (*source).emitTemplate)
		default:
			p.steps = append(p.steps, step{bindings: g.bind(t.root.reads, t.root.writes), fence: t.root.fence})
		}
		for i := first; i < len(p.steps); i++ {
			p.steps[i].node, p.steps[i].lines = origins[t.time], t.otherLines(&g.nodes[t.time])
		}
	}
	p.order()
	p.releaseTemporaries(g)
	return p
}

func (t *task) otherLines(own *node) (lines []int) {
	for _, n := range t.members {
		if site := n.recorder.Site(); site.File == own.recorder.Site().File && site.Line != own.recorder.Site().Line {
			lines = append(lines, site.Line-own.recorder.Site().Line)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// name returns what profiles and messages call a task's kernel.
func (t *task) name() string {
	const mostNamed = 4
	var names []string
	for _, n := range slices.Backward(t.members) {
		if !slices.Contains(names, n.name) {
			names = append(names, n.name)
		}
	}
	if len(names) > mostNamed {
		names = append(names[:mostNamed-1], strconv.Itoa(len(names)-mostNamed+1)+" more")
	}
	return strings.Join(names, " + ")
}

// window is how far a step may move ahead of those before it. More would keep more temporaries alive at once.
const window = 16

// order puts independent steps side by side, so that they share one barrier.
func (p *plan) order() {
	floor := 0
	for i := range p.steps {
		s := &p.steps[i]
		if i > window {
			floor = max(floor, p.steps[i-window-1].level)
		}
		s.level = floor
		for j := max(i-window, 0); j < i; j++ {
			if s.conflicts(&p.steps[j]) {
				s.level = max(s.level, p.steps[j].level+1)
			}
		}
	}
	if len(p.steps) < 2 {
		return
	}
	slices.SortStableFunc(p.steps, func(a, b step) int { return cmp.Compare(a.level, b.level) })

	touched := map[int][]binding{} // since the last barrier, by store
	for i := range p.steps {
		s := &p.steps[i]
		s.barrier = slices.ContainsFunc(s.bindings, func(b binding) bool { return slices.ContainsFunc(touched[b.store], b.conflicts) })
		if s.barrier {
			clear(touched)
		}
		for _, b := range s.bindings {
			if !slices.Contains(touched[b.store], b) {
				touched[b.store] = append(touched[b.store], b)
			}
		}
	}
}

// releaseTemporaries frees each temporary at the end of the level that last uses it. A step that took its memory any
// sooner would have to wait for the others.
func (p *plan) releaseTemporaries(g *graph) {
	released := make([]bool, len(g.stores)+len(p.workspaces))
	end := len(p.steps) - 1
	for i := end; i >= 0; i-- {
		if p.steps[i].level != p.steps[end].level || end-i >= window {
			end = i
		}
		for _, b := range p.steps[i].bindings {
			if b.store != countersStore && !released[b.store] && (b.store >= len(g.stores) || g.stores[b.store].kind == unwanted) {
				released[b.store] = true
				p.steps[end].release = append(p.steps[end].release, b.store)
			}
		}
	}
}
