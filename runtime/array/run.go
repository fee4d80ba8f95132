package array

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// issue runs a graph, and gives memory to the results that the caller keeps.
func (g *graph) issue(onKernel func(name string, site gpu.Site, glsl string), results ...*Array) (err error) {
	defer catch(&err)
	for _, a := range results {
		if a != nil && a.IsPending() && a.result.graph == g {
			g.stores[a.result.store].kind = wanted
		}
	}
	g.describeCommands()
	p := g.plan()
	for _, size := range p.workspaces {
		g.addStore(store{kind: unwanted, size: size})
	}
	for i := range g.stores {
		if g.stores[i].kind == wanted {
			must(g.stores[i].result.allocate())
		}
	}
	for i := range p.steps {
		s := &p.steps[i]
		if onKernel != nil && s.kernel != nil {
			onKernel(s.kernel.Name(), s.site(&g.nodes[s.node]), s.glsl)
		}
		g.run(s)
	}
	for _, buffer := range g.temporaries[:len(g.temporaries)*min(len(g.nodes), 1)] {
		if !slices.ContainsFunc(results, func(a *Array) bool { return a != nil && a.result != nil && buffer == gpu.Resource(a.result.buffer) }) {
			g.nodes[len(g.nodes)-1].recorder.Free(buffer)
		}
	}
	return nil
}

func (g *graph) plan() *plan {
	for i := range g.nodes {
		if n := &g.nodes[i]; n.engine != nil {
			return cached(n.engine, n.engine.plans, g.signature(), mostPlans, func() *plan { return newPlan(n.recorder.Context(), g) })
		}
	}
	return newPlan(nil, g) //nolint:staticcheck // with no kernels there is nothing to wait for
}

// site returns the place of a step, with all the lines that went into it.
func (s *step) site(n *node) gpu.Site {
	site := n.recorder.Site()
	for _, distance := range s.lines {
		site.More += "," + strconv.Itoa(site.Line+distance)
	}
	return site
}

func (g *graph) run(s *step) {
	n := &g.nodes[s.node]
	recorder := n.recorder
	if s.lines != nil {
		recorder = recorder.At(s.site(n))
	}
	if s.barrier && recorder.Barriers() != gpu.BarriersAuto {
		check(recorder.Barrier(gpu.Barrier{}))
	}
	if n.command != nil {
		check(n.command.Issue())
	} else {
		g.dispatch(s, n.engine, recorder)
	}
	for _, at := range s.release {
		g.nodes[g.stores[at].user].recorder.Free(g.stores[at].temporary)
	}
}

func (g *graph) dispatch(s *step, e *engine, recorder gpu.Recorder) {
	ranges := g.ranges[:0]
	g.values = append(g.values[:0], s.values...)
	var counters gpu.Range
	for _, b := range s.bindings {
		if b.store == countersStore {
			if counters.Size == 0 {
				counters = must(e.takeCounters(recorder, b.to/4))
				binary.LittleEndian.PutUint32(g.values[s.countersAt:], uint32(counters.Offset%gpu.RawAlignment/4))
			}
			ranges = append(ranges, counters)
			continue
		}
		store := &g.stores[b.store]
		if store.kind == unwanted && store.temporary == nil {
			store.temporary = must(e.device.NewBuffer(layout.Raw, []int{store.size}, gpu.BufferOptions{Scratch: true}))
			store.memory, store.user = store.temporary.Range().Storage, s.node
		}
		ranges = append(ranges, gpu.Range{Storage: store.memory, Offset: store.base + b.from, Size: b.to - b.from})
	}
	g.ranges = ranges
	if s.kernel == nil {
		check(recorder.From(layout.Go).Fill(must(ranges[0].View(ranges[0].Offset, layout.Raw, []int{ranges[0].Size})), 0))
		return
	}
	for _, slot := range s.numbers {
		g.numbers[slot.number].put(g.values[slot.at:], slot)
	}
	check(recorder.DispatchRaw(s.kernel, s.groups, g.values, ranges))
}
