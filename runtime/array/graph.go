package array

import (
	"encoding/binary"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// graph is calls in program order, as nodes that read and write stores.
type graph struct {
	nodes   []node
	stores  []store
	numbers []number
	// temporaries are buffers and images that calls made for commands of their own. They are freed once the graph has run.
	temporaries []gpu.Resource
	// byMemory finds stores once there are too many to search.
	byMemory map[gpu.Storage]int
	// recipeStores lists, for each node that stands for a recipe, the stores that the recipe's are.
	recipeStores []int

	// These only keep their memory from one use to the next.
	key, values []byte
	ranges      []gpu.Range
	spareNodes  []node
}

// store is something that nodes read or write.
type store struct {
	kind   storeKind
	memory gpu.Storage
	// base is where the offsets of refs count from. It lets slices at like offsets share a plan.
	base   int
	size   int // of a result
	result *result
	random generator
	// temporary is the memory of an unwanted result while a plan runs, and user the node that took it.
	temporary *gpu.Buffer
	user      int
}

type storeKind uint8

const (
	inMemory  storeKind = iota
	unwanted            // a result that gets memory only if two kernels must pass it on
	wanted              // a result that the caller keeps
	positions           // element n is the number n
	generated           // random numbers
)

// isReal tells whether every write to the store must happen.
func (s *store) isReal() bool { return s.kind == inMemory || s.kind == wanted }

func (s *store) hasBytes() bool { return s.kind < positions }

// ref is a view of plain numbers in a store.
type ref struct {
	store  int
	format layout.Scalar
	view
}

func (r ref) overlaps(other ref) bool {
	return r.store == other.store && overlap(r.view, r.format.Size(), other.view, other.format.Size())
}

func (r ref) same(other ref) bool {
	return r.store == other.store && r.format.Size() == other.format.Size() && r.equal(other.view)
}

// node is one step of a call. It is one of five kinds:
//   - a map has a program, which it evaluates at each position of its shape;
//   - a reduction has a reducer too, which combines those values along the axes from `kept` on;
//   - a template is a hand-written kernel;
//   - a command is one of the caller's own;
//   - a recipe stands for all the nodes of a call. The planner never sees one.
type node struct {
	program  *program
	reducer  reducer
	template *template
	command  *gpu.Deferred
	recipe   *recipe

	shape []int
	kept  int
	// A program's reads are its inputs, and then its position if it has one. Each has the node's shape, followed by
	// the axes that a lookup's position runs over. It has one write for each result.
	reads, writes []ref
	firstNumber   int
	firstStore    int // of a recipe, in graph.recipeStores
	// fence is set for a command that keeps its place among all others.
	fence bool

	name     string
	engine   *engine
	recorder gpu.Recorder
}

func (n *node) isMap() bool { return n.program != nil && n.reducer.how == "" }

func (g *graph) reset() {
	for i := range g.stores {
		if r := g.stores[i].result; r != nil {
			r.graph = nil
		}
	}
	clear(g.nodes)
	clear(g.stores)
	clear(g.ranges[:cap(g.ranges)])
	g.nodes, g.stores, g.numbers, g.recipeStores = g.nodes[:0], g.stores[:0], g.numbers[:0], g.recipeStores[:0]
	g.temporaries, g.byMemory = nil, nil
}

func (g *graph) addStore(s store) int {
	g.stores = append(g.stores, s)
	return len(g.stores) - 1
}

// storeOf returns the store for some memory, whose first use is at an offset.
func (g *graph) storeOf(memory gpu.Storage, offset int) int {
	const mostSearched = 16
	if g.byMemory == nil && len(g.stores) > mostSearched {
		g.byMemory = map[gpu.Storage]int{}
		for at, s := range g.stores {
			g.byMemory[s.memory] = at
		}
	}
	at, known := g.byMemory[memory]
	for i := 0; g.byMemory == nil && i < len(g.stores) && !known; i++ {
		at, known = i, g.stores[i].memory == memory
	}
	if !known {
		at = g.addStore(store{base: offset &^ (gpu.RawAlignment - 1)})
		g.giveMemory(at, memory)
	}
	return at
}

func (g *graph) giveMemory(at int, memory gpu.Storage) {
	g.stores[at].kind, g.stores[at].memory = inMemory, memory
	if g.byMemory != nil {
		g.byMemory[memory] = at
	}
}

// describeCommands finds what the caller's own commands read and write.
func (g *graph) describeCommands() {
	for i := range g.nodes {
		n := &g.nodes[i]
		if n.command == nil {
			continue
		}
		n.fence = n.command.Touches(func(bytes gpu.Range, writes bool) {
			at := g.storeOf(bytes.Storage, bytes.Offset)
			r := ref{at, layout.U8, denseView(bytes.Offset-g.stores[at].base, []int{bytes.Size}, 1)}
			if writes {
				n.writes = append(n.writes, r)
			} else {
				n.reads = append(n.reads, r)
			}
		})
	}
}

// signature returns bytes that are equal for graphs that have the same plan. They leave out the caller's numbers,
// and which memory the stores are.
func (g *graph) signature() []byte {
	key, firstLine := g.key[:0], g.nodes[0].recorder.Site().Line
	for i := range g.stores {
		s := &g.stores[i]
		key = appendInts(key, int(s.kind), s.size)
		if s.kind == generated {
			key = s.random.appendKey(key)
		}
	}
	for i := range g.nodes {
		n := &g.nodes[i]
		key = append(key, 0xff)
		if n.engine != nil {
			key = appendInts(key, n.engine.id, n.firstNumber, n.recorder.Site().Line-firstLine)
		}
		if n.recipe != nil {
			key = appendInts(appendInts(key, n.recipe.id), g.storesOf(n)...)
			continue
		}
		key = appendInts(key, n.kept, flag(n.fence), len(n.reads), len(n.writes))
		key = appendText(appendInts(key, n.shape...), n.name)
		if n.program != nil {
			key = n.reducer.appendKey(appendInts(key, n.program.id))
		} else if n.template != nil {
			key = n.template.appendKey(key)
		}
		for _, refs := range [...][]ref{n.reads, n.writes} {
			for _, r := range refs {
				key = appendInts(appendInts(appendInts(key, r.store, int(r.format), r.offset), r.shape...), r.strides...)
			}
		}
	}
	g.key = key
	return key
}

func appendInts(key []byte, values ...int) []byte {
	key = append(key, byte(len(values)))
	for _, value := range values {
		key = binary.AppendUvarint(key, uint64(value))
	}
	return key
}

func appendText(key []byte, text string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

// ref returns an array of plain numbers as the graph sees it.
func (c *call) ref(a *Array) ref {
	r := ref{format: a.typ.Scalar, view: a.view}
	r.store, r.offset = c.locate(a)
	return r
}

// locate returns an array's store, and its offset in that.
func (c *call) locate(a *Array) (at, offset int) {
	memory, pending := a.home()
	switch {
	case pending == nil:
		at = c.storeOf(memory, a.offset)
		return at, a.offset - c.stores[at].base
	case pending.graph == nil:
		check(pending.dropped())
	case pending.graph != c.graph:
		refuse("the buffer that was made at %s belongs to a fused function that has not yet returned", pending.site)
	}
	return pending.store, a.offset
}

// make returns a new array, which has no memory yet.
func (c *call) make(t *layout.Type, shape ...int) *Array {
	size := must(t.Bytes(countOf(shape)))
	a := c.newResult(c.addStore(store{kind: unwanted, size: size}), t, shape)
	a.view, a.typ = denseView(0, shape, t.Size), t
	return a
}

// newResult returns an array in a new store, for the caller to give a view and a type.
func (c *call) newResult(at int, t *layout.Type, shape []int) *Array {
	both := new(struct { // one allocation
		array  Array
		result result
	})
	r := &both.result
	r.device, r.typ, r.shape, r.graph, r.store = c.device, t, shape, c.graph, at
	if c.fusion != nil { // any other gets memory or is never seen
		r.site = c.recorder.Site()
	}
	both.array.result, c.stores[at].result = r, r
	return &both.array
}

// positionsRef returns the row-major positions of a shape.
func (c *call) positionsRef(shape []int) ref {
	return ref{c.positionsStore(), layout.U8, denseView(0, shape, 1)}
}

func (g *graph) positionsStore() int {
	for at := range g.stores {
		if g.stores[at].kind == positions {
			return at
		}
	}
	return g.addStore(store{kind: positions})
}

// add appends a node. First it copies the inputs that the node would overwrite while it still needs them, and gathers
// its inputs into one buffer if the device cannot bind so many.
func (c *call) add(n node) {
	n.name, n.engine, n.recorder = c.name, c.engine, c.recorder
	var spoiled []int
	for i, r := range n.reads {
		if slices.ContainsFunc(n.writes, func(w ref) bool { return w.overlaps(r) && !n.mayOverwrite(i, w) }) {
			spoiled = append(spoiled, i)
		}
	}
	c.copyReads(&n, spoiled)
	if len(n.reads)+len(n.writes) > c.bindings && len(c.bind(n.reads, n.writes)) > c.bindings {
		var all []int
		for i, r := range n.reads {
			if c.stores[r.store].hasBytes() {
				all = append(all, i)
			}
		}
		c.copyReads(&n, all)
	}
	c.nodes = append(c.nodes, n)
}

// mayOverwrite tells whether a write is safe over one of the node's reads: a thread that overwrites just what it has
// read disturbs no other.
func (n *node) mayOverwrite(read int, write ref) bool {
	return (n.isMap() || n.template != nil && n.template.portOfRead(read).inPlace) && n.reads[read].same(write)
}

// copyReads makes some of a node's reads come from one new temporary.
func (c *call) copyReads(n *node, which []int) {
	if len(which) == 0 {
		return
	}
	temporary := c.addStore(store{kind: unwanted})
	for _, i := range which {
		from := n.reads[i]
		from.shape = slices.Clone(from.shape)
		for axis := range from.shape {
			if from.strides[axis] == 0 { // a repeated element is copied once
				from.shape[axis] = 1
			}
		}
		unit, s := from.format.Size(), &c.stores[temporary]
		to := ref{temporary, from.format, denseView(s.size, from.shape, unit)}
		s.size += layout.RoundUp(to.count()*unit, 32)
		c.move(to, from)
		to.view, _ = to.broadcast(n.reads[i].shape)
		n.reads[i] = to
	}
}
