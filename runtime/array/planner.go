package array

import (
	"slices"
)

// planner groups a graph's nodes into tasks, each of which is one kernel.
//
// It goes from the last node to the first, so that it knows all of a node's readers when it comes to the node. A node
// whose readers can compute it for themselves is inlined in them, and never writes memory. Otherwise it joins a later
// task as one more output, or starts a task of its own.
type planner struct {
	*graph
	tasks []*task // latest first
	// open has, for each store, the reads whose writer has not been reached yet.
	open [][]*demand
	// accesses has, for each store, what the tasks read and write in it, latest node first.
	accesses [][]access
	fence    int // the place of the nearest later node that nothing may move past
	current  int // the node that is being placed
	// followsProduct marks the nodes that could be computed at the end of a matrix product.
	followsProduct []bool
}

// task is one kernel, or one of the caller's commands.
type task struct {
	time    int   // the place in program order at which it runs: that of its last node
	root    *node // a template or command; nil if it only has maps and reductions
	members []*node
	spaces  []*space // one, or one for each of a template's ports or a bundle's parts
	cost    int
	// spare is how much work it may still take on that each element would repeat.
	spare      int
	stateWords int // of its reductions
}

// space is the positions that part of a kernel runs over, with all that it reads and writes at each.
type space struct {
	task    *task
	shape   []int
	inner   []bool // the axes that reductions run along, or nil
	demands []*demand
	values  []*demand // that a template reads through the port
	// rereads is set where a kernel visits each position many times, as a matrix product does its operands.
	rereads bool
}

// demand is a value that a space has at each position. Its ref has the space's shape, and then any axes of lookups.
// Without a producer it is read from memory.
type demand struct {
	ref
	space *space
	// producer computes it in place, as its result number `output`, from the inputs.
	producer *node
	output   int
	inputs   []*demand
	stored   bool // it is written to its ref
	given    bool // the task's template computes it
	settled  bool // a writer of its memory has been reached, so an earlier node's read of that memory is another value
	opaque   bool // it has to come from memory
}

func (d *demand) isLoaded() bool { return d.producer == nil && !d.given && !d.stored }

func (d *demand) hasLookups() bool { return len(d.shape) > len(d.space.shape) }

// access is a task's read or write, on behalf of a node.
type access struct {
	*demand
	node int
}

// The most that one kernel takes on. Larger ones would run out of registers, and take long to compile.
const (
	mostDemands    = 48
	mostCost       = 600
	mostStateWords = 12
	// A kernel that waits for memory has time for some repeated work, and a matrix product for little.
	spareForMaps, spareForProducts = 48, 16
)

func group(g *graph) []*task {
	p := &planner{graph: g, open: make([][]*demand, len(g.stores)), accesses: make([][]access, len(g.stores)), fence: len(g.nodes)}
	p.markFollowers()
	for p.current = len(g.nodes) - 1; p.current >= 0; p.current-- {
		p.place(&g.nodes[p.current])
	}
	slices.Reverse(p.tasks)
	p.bundle()
	return p.tasks
}

func (p *planner) markFollowers() {
	p.followsProduct = make([]bool, len(p.nodes))
	holdsProduct := make([]bool, len(p.stores))
	for i := range p.nodes {
		n := &p.nodes[i]
		p.followsProduct[i] = n.isMap() && slices.ContainsFunc(n.reads, func(r ref) bool {
			return holdsProduct[r.store] && p.stores[r.store].size == r.count()*r.format.Size()
		})
		for _, w := range n.writes {
			holdsProduct[w.store] = p.followsProduct[i] || n.reducer.isProduct || n.template != nil && n.template.epilogue
		}
	}
}

func (p *planner) place(n *node) {
	readers, mustWrite := p.readersOf(n)
	switch {
	case n.command != nil:
		p.start(n)
		if n.fence {
			p.fence = p.current
		}
	case len(readers) == 0 && !mustWrite: // nothing needs it
	case !mustWrite && n.isMap() && p.inline(n, readers):
	case len(n.writes) == 1 && (p.joinReader(n, readers, mustWrite) || p.joinNeighbour(n)):
	default:
		p.start(n)
	}
}

// reader is a demand all of whose elements are one result of a node.
type reader struct {
	*demand
	output int
}

// readersOf settles the open reads of what a node writes. It tells whether the node must write memory anyway.
func (p *planner) readersOf(n *node) (readers []reader, mustWrite bool) {
	// Other nodes may leave some of their writes' elements as they are.
	writesAll := n.program != nil || n.template != nil && n.template.epilogue
	for _, w := range n.writes {
		real := p.stores[w.store].isReal()
		mustWrite = mustWrite || real
		p.open[w.store] = slices.DeleteFunc(p.open[w.store], func(d *demand) bool {
			if !d.overlaps(w) {
				return false
			}
			d.settled = true
			output := slices.IndexFunc(n.writes, func(w ref) bool {
				_, within := follow(d.view, w.view, w.view)
				return writesAll && within && w.store == d.store && w.format.Size() == d.format.Size()
			})
			if output >= 0 && !d.opaque {
				readers = append(readers, reader{d, output})
				return true
			}
			d.opaque, mustWrite = true, true
			return output >= 0 || real // or else earlier writers must see it too
		})
	}
	return readers, mustWrite
}

func (p *planner) newTask(n *node) *task {
	t := &task{time: p.current, spare: spareForMaps}
	t.adopt(n)
	p.tasks = append(p.tasks, t)
	return t
}

func (t *task) adopt(n *node) {
	if !slices.Contains(t.members, n) {
		t.members = append(t.members, n)
	}
	if n.reducer.isProduct || n.template != nil && n.template.epilogue {
		t.spare = min(t.spare, spareForProducts)
	}
	if n.program != nil {
		t.cost += n.program.Cost
	} else {
		t.root = n
	}
}

func (t *task) newSpace(shape []int) *space {
	s := &space{task: t, shape: shape}
	t.spaces = append(t.spaces, s)
	return s
}

// start gives a node a task of its own.
func (p *planner) start(n *node) {
	t := p.newTask(n)
	if n.program == nil {
		p.addPorts(t, n, nil)
		return
	}
	s := t.newSpace(n.shape)
	if !n.isMap() {
		s.inner = make([]bool, len(n.shape))
		for axis := n.kept; axis < len(n.shape); axis++ {
			s.inner[axis] = true
		}
		t.stateWords = len(n.writes) * n.reducer.words()
	}
	inputs := p.demandAll(s, n, n.reads)
	for output, w := range n.writes {
		w.view = w.withAxes(len(w.shape), n.shape[len(w.shape):]...)
		p.write(&demand{ref: w, space: s, producer: n, output: output, inputs: inputs})
	}
}

// addPorts gives a task a space for each of a template's ports, or for each range that a command touches.
// With a result, the template's output is that demand of the task.
func (p *planner) addPorts(t *task, n *node, result *demand) {
	var ports []port
	if n.template != nil {
		ports = n.template.ports
	} else {
		ports = append(slices.Repeat([]port{{reads: 1, opaque: true}}, len(n.reads)), slices.Repeat([]port{{writes: true}}, len(n.writes))...)
	}
	t.spaces = nil
	reads, writes := n.reads, n.writes
	for _, port := range ports {
		switch {
		case port.writes && result != nil:
			t.spaces = append(t.spaces, result.space)
		case port.writes:
			s := t.newSpace(writes[0].shape)
			p.write(&demand{ref: writes[0], space: s, given: true})
			if port.shared { // it reads them too, so what earlier nodes wrote there must be there
				p.open[writes[0].store] = append(p.open[writes[0].store], &demand{ref: writes[0], space: s, opaque: true})
			}
			writes = writes[1:]
		default:
			s := t.newSpace(reads[0].shape)
			s.rereads = port.rereads
			for _, r := range reads[:port.reads] {
				d := p.demand(s, r, port.opaque)
				s.values = append(s.values, d)
			}
			reads = reads[port.reads:]
		}
	}
}

// demand returns a space's demand for a ref, which is new unless the space already reads that.
func (p *planner) demand(s *space, r ref, opaque bool) *demand {
	if d := s.find(r); d != nil {
		d.opaque = d.opaque || opaque
		return d
	}
	d := &demand{ref: r, space: s, opaque: opaque}
	s.demands = append(s.demands, d)
	if p.stores[r.store].hasBytes() {
		p.open[r.store] = append(p.open[r.store], d)
		p.accesses[r.store] = append(p.accesses[r.store], access{d, p.current})
	}
	return d
}

func (s *space) find(r ref) *demand {
	for _, d := range s.demands {
		if d.isLoaded() && !d.settled && !d.hasLookups() && d.same(r) && d.format == r.format {
			return d
		}
	}
	return nil
}

// demandAll makes the demands for the reads of a node's program, given as a space sees them.
func (p *planner) demandAll(s *space, n *node, reads []ref) []*demand {
	inputs := make([]*demand, len(reads))
	for i, r := range reads {
		// An expression may look an input up at many positions, and would compute it anew for each.
		lookedUp := len(n.reads[i].shape) > len(n.shape) && !n.program.looksUpOnce
		inputs[i] = p.demand(s, r, lookedUp || i > 0 && p.stores[reads[0].store].random.ticks && n.program.isRandom)
	}
	return inputs
}

// write makes a demand one of its task's outputs.
func (p *planner) write(d *demand) {
	d.stored = true
	if !slices.Contains(d.space.demands, d) {
		d.space.demands = append(d.space.demands, d)
	}
	p.accesses[d.store] = append(p.accesses[d.store], access{d, p.current})
}

// touchesBefore visits the accesses to a ref's memory by the tasks that run between the current node and the end of
// task t. It stops when visit returns true, and tells whether that happened.
func (p *planner) touchesBefore(t *task, r ref, visit func(d *demand) bool) bool {
	for _, a := range slices.Backward(p.accesses[r.store]) {
		if a.node > t.time { // a node never runs earlier than its own place
			break
		}
		if a.space.task.time <= t.time && (a.stored || a.isLoaded()) && a.overlaps(r) && visit(a.demand) {
			return true
		}
	}
	return false
}

// canRead tells whether a space may read some memory in the current node's stead, and see what the node would have.
func (p *planner) canRead(s *space, reads []ref) bool {
	return s.task.time < p.fence && !slices.ContainsFunc(reads, func(r ref) bool {
		return p.touchesBefore(s.task, r, func(d *demand) bool {
			return d.stored && (d.space != s || !d.same(r) || r.repeats())
		})
	})
}
