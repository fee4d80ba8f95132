package array

import "slices"

// This file has the ways in which a node becomes part of a later task. Each either succeeds or changes nothing.

// sourcesOf returns a node's reads as a space sees them, where the space reads one of the node's results through r.
// For a reduction, the axes that it reduces become the space's inner ones.
func sourcesOf(n *node, r reader, seen view, inner []bool) ([]ref, bool) {
	written := n.writes[r.output].view
	kept := len(written.shape)
	sources := make([]ref, len(n.reads))
	for i, read := range n.reads {
		v, ok := follow(seen, written, view{read.offset, read.shape[:kept], read.strides[:kept]})
		if !ok {
			return nil, false
		}
		rest := view{0, read.shape[kept:], read.strides[kept:]}
		if n.isMap() {
			v = view{v.offset, slices.Concat(v.shape, rest.shape), slices.Concat(v.strides, rest.strides)}
		} else {
			axes := axesWhere(inner, true)
			rest, ok = rest.reshaped(seen.permuted(axes).shape)
			if !ok {
				return nil, false
			}
			v.strides = slices.Clone(v.strides)
			for j, axis := range axes {
				v.strides[axis] = rest.strides[j]
			}
		}
		sources[i] = ref{read.store, read.format, v}
	}
	return sources, true
}

func axesWhere(marks []bool, mark bool) (axes []int) {
	for axis := range marks {
		if marks[axis] == mark {
			axes = append(axes, axis)
		}
	}
	return axes
}

// isPerRow tells whether a view stays the same along a space's inner axes.
func (s *space) isPerRow(v view) bool {
	for axis, inner := range s.inner {
		if inner && v.shape[axis] > 1 && v.strides[axis] != 0 {
			return false
		}
	}
	return s.inner != nil
}

// repeatedCost returns the work that a space would do needlessly if it computed a node for itself.
func (p *planner) repeatedCost(n *node, r reader) int {
	s := r.space
	if !s.rereads && (r.count() <= product(n.shape) || s.isPerRow(r.view)) {
		return 0
	}
	if p.followsProduct[p.current] && s.task.spare <= spareForProducts {
		return mostCost // it is free at the end of the product before it
	}
	return n.program.Cost + len(n.reads) - 1
}

// hasRoom tells whether a task can take on a node with these reads in place of some demands.
func (p *planner) hasRoom(t *task, n *node, replaced []reader, reads, writes []ref) bool {
	demands := 0
	for _, s := range t.spaces {
		demands += len(s.demands)
	}
	if n.engine != t.members[0].engine || demands+len(reads) > mostDemands ||
		n.program != nil && t.cost+len(replaced)*n.program.Cost > mostCost {
		return false
	}
	if demands+len(reads)+len(writes) <= n.engine.bindings {
		return true
	}
	ownReads, ownWrites := t.refs(func(d *demand) bool {
		return !slices.ContainsFunc(replaced, func(r reader) bool { return r.demand == d })
	})
	return len(p.bind(append(ownReads, reads...), append(ownWrites, writes...))) <= n.engine.bindings
}

// refs lists the memory that a task reads and writes, through the demands that count.
func (t *task) refs(counts func(*demand) bool) (reads, writes []ref) {
	for _, s := range t.spaces {
		for _, d := range s.demands {
			if d.stored {
				writes = append(writes, d.ref)
			} else if d.isLoaded() && counts(d) {
				reads = append(reads, d.ref)
			}
		}
	}
	return reads, writes
}

func (t *task) allRefs() (reads, writes []ref) { return t.refs(func(*demand) bool { return true }) }

// inline has all of a map's readers compute it for themselves.
func (p *planner) inline(n *node, readers []reader) bool {
	const cheapCost = 4
	sources := make([][]ref, len(readers))
	byTask := map[*task][]int{}
	for i, r := range readers {
		var ok bool
		sources[i], ok = sourcesOf(n, r, r.view, nil)
		if !ok || !p.canRead(r.space, sources[i]) {
			return false
		}
		byTask[r.space.task] = append(byTask[r.space.task], i)
	}
	streamed := 0
	for _, r := range n.reads {
		streamed += flag(p.stores[r.store].hasBytes() && !r.repeats())
	}
	if len(byTask) > 1 && product(n.shape) > 1 && (n.program.Cost > cheapCost || streamed > 1) {
		return false // reading it back is less work than computing it in each
	}
	repeated := map[*task]int{}
	for t, own := range byTask {
		var replaced []reader
		var reads []ref
		for _, i := range own {
			repeated[t] += p.repeatedCost(n, readers[i]) + flag(len(replaced) >= len(n.writes))*n.program.Cost
			replaced, reads = append(replaced, readers[i]), append(reads, sources[i]...)
		}
		if repeated[t] > t.spare || !p.hasRoom(t, n, replaced, reads, nil) {
			return false
		}
	}
	for t, cost := range repeated {
		t.spare -= cost
	}
	for i, r := range readers {
		p.compute(n, r, sources[i])
	}
	return true
}

// compute makes a node the producer of a demand.
func (p *planner) compute(n *node, r reader, sources []ref) {
	r.producer, r.demand.output = n, r.output
	r.space.task.adopt(n)
	r.inputs = p.demandAll(r.space, n, sources)
}

// joinReader makes a node part of the first task that reads it. If others read it too, that task writes it for them.
func (p *planner) joinReader(n *node, readers []reader, mustWrite bool) bool {
	if len(readers) == 0 {
		return false
	}
	first := slices.MinFunc(readers, func(a, b reader) int { return a.space.task.time - b.space.task.time })
	return p.join(n, first, mustWrite || len(readers) > 1, len(readers) == 1)
}

// joinNeighbour makes a node part of a task that runs over as many positions, and has nothing else to do with it.
func (p *planner) joinNeighbour(n *node) bool {
	const neighbours = 3
	if n.program == nil || slices.ContainsFunc(slices.Concat(n.reads, n.writes), func(r ref) bool {
		last := len(r.shape) - 1 // strides would keep the task from moving several elements at once
		return n.isMap() && r.shape[last] > 1 && r.strides[last] != 0 && r.strides[last] != r.format.Size() && p.stores[r.store].hasBytes()
	}) {
		return false
	}
	for _, t := range slices.Backward(p.tasks[max(len(p.tasks)-neighbours, 0):]) {
		if t.root != nil || !n.isMap() && t.spaces[0].inner == nil {
			continue
		}
		s, w := t.spaces[0], n.writes[0]
		axes := allAxes(len(s.shape))
		if w.count() != product(s.shape) || !n.isMap() {
			axes = axesWhere(s.inner, false)
		}
		shape := view{0, s.shape, s.shape}.permuted(axes).shape
		if w.count() != product(shape) {
			continue
		}
		reshaped, ok := w.reshaped(shape)
		if !ok {
			continue
		}
		w.view = view{w.offset, s.shape, make([]int, len(s.shape))}
		for i, axis := range axes {
			w.strides[axis] = reshaped.strides[i]
		}
		if p.join(n, reader{demand: &demand{ref: w, space: s}}, true, false) {
			return true
		}
	}
	return false
}

// join has the space of r compute a node whose every element it sees just once, and write it too if that is asked for.
// With isOnlyReader, that write is left out where the space writes the same memory anyway.
func (p *planner) join(n *node, r reader, writes, isOnlyReader bool) bool {
	s, t := r.space, r.space.task
	if t.root != nil || r.hasLookups() || distinct(r.view) != n.writes[0].count() {
		return false
	}
	var written []ref
	if writes {
		written = []ref{r.ref}
		if p.touchesBefore(t, n.writes[0], func(d *demand) bool {
			if isOnlyReader && d.stored && d.space == s && d.same(r.ref) {
				writes = false
				return false
			}
			return d != r.demand
		}) {
			return false
		}
	}
	var joined bool
	switch {
	case n.template != nil:
		joined = p.joinTemplate(n, r, written)
	case n.isMap():
		sources, ok := sourcesOf(n, r, r.view, nil)
		joined = ok && (!r.repeats() || s.isPerRow(r.view) && distinct(r.view)*s.extent() == r.count()) &&
			p.canRead(s, sources) && p.hasRoom(t, n, []reader{r}, sources, written)
		if joined {
			p.compute(n, r, sources)
		}
	default:
		joined = p.joinReduction(n, r, written)
	}
	if joined && writes {
		p.write(r.demand)
	}
	return joined
}

// distinct returns how many elements a view has without its repeats.
func distinct(v view) int {
	count := 1
	for axis, size := range v.shape {
		if v.strides[axis] != 0 {
			count *= size
		}
	}
	return count
}

// extent returns how many positions each row of a space has.
func (s *space) extent() int {
	return view{0, s.shape, s.shape}.permuted(axesWhere(s.inner, true)).count()
}

// joinReduction has a space reduce along the axes on which it repeats the result, as a softmax repeats its sum.
// A space that repeats nothing gains those axes, and what it had becomes the work that follows the reduction.
func (p *planner) joinReduction(n *node, r reader, written []ref) bool {
	s, t := r.space, r.space.task
	reduced, seen, inner := n.shape[n.kept:], r.view, s.inner
	switch {
	case inner != nil:
		if !s.isPerRow(seen) || s.extent() != product(reduced) {
			return false
		}
	case seen.repeats():
		inner = make([]bool, len(s.shape))
		for axis := range inner {
			inner[axis] = seen.strides[axis] == 0
		}
		// One long row takes a dispatch for each reduction anyway, and work in place would then be done again in each.
		if n.writes[0].count() == 1 && s.updatesInPlace() {
			return false
		}
	default:
		seen, inner = seen.withAxes(len(s.shape), reduced...), append(make([]bool, len(s.shape)), slices.Repeat([]bool{true}, len(reduced))...)
	}
	if seen.count() != product(n.shape) || t.stateWords+n.reducer.words() > mostStateWords {
		return false
	}
	sources, ok := sourcesOf(n, r, seen, inner)
	if !ok || !p.canRead(s, sources) || !p.hasRoom(t, n, []reader{r}, sources, written) {
		return false
	}
	if len(inner) > len(s.shape) {
		if !slices.Contains(s.demands, r.demand) {
			s.demands = append(s.demands, r.demand)
		}
		for _, d := range s.demands {
			d.view = d.withAxes(len(s.shape), reduced...)
		}
		s.shape = seen.shape
	}
	s.inner, t.stateWords = inner, t.stateWords+n.reducer.words()
	p.compute(n, r, sources)
	return true
}

func (s *space) updatesInPlace() bool {
	return slices.ContainsFunc(s.demands, func(write *demand) bool {
		return write.stored && slices.ContainsFunc(s.demands, func(read *demand) bool { return !read.stored && read.same(write.ref) })
	})
}

// joinTemplate has a template, such as a matrix product, end in the maps of a task.
func (p *planner) joinTemplate(n *node, r reader, written []ref) bool {
	s, t, w := r.space, r.space.task, n.writes[0]
	flat, ok := follow(r.view, w.view, denseView(0, w.shape, 1))
	if !n.template.epilogue || s.inner != nil || !ok || flat.offset != 0 || !flat.isDense(1) ||
		!p.canRead(&space{task: t}, n.reads) || !p.hasRoom(t, n, []reader{r}, n.reads, written) {
		return false
	}
	r.given = true
	t.adopt(n)
	p.addPorts(t, n, r.demand)
	return true
}
