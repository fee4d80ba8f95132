package array

import "slices"

// bundle joins neighbouring tasks whose maps write different elements of one store, as those of a concat do. They then
// need one dispatch, where their interleaved bytes would have taken a barrier each.
func (p *planner) bundle() {
	var tasks []*task
	for _, t := range p.tasks {
		if last := len(tasks) - 1; last >= 0 && p.canBundle(tasks[last], t) {
			tasks[last].absorb(t)
		} else {
			tasks = append(tasks, t)
		}
	}
	p.tasks = tasks
}

func (p *planner) canBundle(first, second *task) bool {
	const mostSpaces = 8
	isPlainMaps := func(t *task) bool {
		if t.root != nil || t.spaces[0].inner != nil {
			return false
		}
		_, crossing := p.crossingReads(t.spaces[0])
		return crossing == nil
	}
	engine := second.members[0].engine
	if !isPlainMaps(first) || !isPlainMaps(second) || first.members[0].engine != engine || len(first.spaces) == mostSpaces ||
		first.cost+second.cost > mostCost {
		return false
	}
	reads, writes := first.allRefs()
	laterReads, laterWrites := second.allRefs()
	anyPair := func(a, b []ref, related func(a, b ref) bool) bool {
		return slices.ContainsFunc(a, func(r ref) bool { return slices.ContainsFunc(b, func(other ref) bool { return related(r, other) }) })
	}
	return anyPair(writes, laterWrites, func(a, b ref) bool { return a.store == b.store }) &&
		len(reads)+len(writes)+len(laterReads)+len(laterWrites) <= mostDemands &&
		!anyPair(writes, slices.Concat(laterReads, laterWrites), ref.overlaps) && !anyPair(reads, laterWrites, ref.overlaps) &&
		len(p.bind(append(reads, laterReads...), append(writes, laterWrites...))) <= engine.bindings
}

func (t *task) absorb(later *task) {
	for _, s := range later.spaces {
		s.task, t.spaces = t, append(t.spaces, s)
	}
	t.time, t.members, t.cost = later.time, append(later.members, t.members...), t.cost+later.cost
}
