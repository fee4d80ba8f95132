package array

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// recipe is what a call once added to a graph. A later call with the same description checks and builds nothing: it adds
// one node that stands for all of the recipe's, which are written out only if the graph has no plan yet.
//
// A recipe holds no array, since it would keep that one's memory alive.
type recipe struct {
	id int
	// The nodes number their stores from 0: first those of the arguments, and then the recipe's own.
	nodes      []node
	stores     []store // its own
	storeCount int     // with the arguments'
	numbers    []number
	results    [2]recipeResult
	check      func([]Operand)
	types      []*layout.Type // keeps alive those whose addresses are in its key
}

// recipeResult is an array that the call returns: an argument, a view of one of its own stores, or else nil.
type recipeResult struct {
	argument int // from 1
	view
	typ   *layout.Type
	whole result // with the store's place in the recipe
}

// graphSize is how much a graph held at some point.
type graphSize struct{ nodes, stores, numbers, temporaries int }

func (g *graph) size() graphSize {
	return graphSize{len(g.nodes), len(g.stores), len(g.numbers), len(g.temporaries)}
}

// recall adds a described call to the graph, from its recipe if there is one.
func (c *call) recall(build builder) (first, second *Array) {
	c.mu.Lock()
	r := c.recipes[string(c.described.key)]
	c.mu.Unlock()
	if r != nil {
		return c.follow(r)
	}
	before := c.size()
	first, second = c.build(build)
	r = c.newRecipe(before, first, second)
	if r == nil {
		return first, second
	}
	cached(c.engine, c.recipes, c.described.key, mostPlans, func() *recipe { return r })
	// This call's graph must have the same signature as the next one's.
	clear(c.nodes[before.nodes:])
	clear(c.stores[before.stores:])
	c.nodes, c.stores, c.numbers = c.nodes[:before.nodes], c.stores[:before.stores], c.numbers[:before.numbers]
	return c.follow(r)
}

// follow adds the node for a recipe, with its stores and numbers.
func (c *call) follow(r *recipe) (first, second *Array) {
	d := &c.described
	if r.check != nil {
		r.check(d.operands)
	}
	firstStore := len(c.recipeStores)
	c.recipeStores = append(c.recipeStores, d.stores...)
	for i := range r.stores {
		if s := &r.stores[i]; s.kind == positions {
			c.recipeStores = append(c.recipeStores, c.positionsStore())
		} else {
			c.recipeStores = append(c.recipeStores, c.addStore(store{kind: unwanted, size: s.size}))
		}
	}
	if len(r.nodes) > 0 {
		c.nodes = append(c.nodes, node{})
		n := &c.nodes[len(c.nodes)-1]
		n.recipe, n.firstStore, n.firstNumber, n.engine, n.recorder = r, firstStore, len(c.numbers), c.engine, c.recorder
	}
	for _, n := range r.numbers {
		if n.operand > 0 {
			n, _, _ = numberOf(d.operands[n.operand-1].Number)
		}
		c.numbers = append(c.numbers, n)
	}
	stores := c.recipeStores[firstStore:]
	return c.resultOf(&r.results[0], stores), c.resultOf(&r.results[1], stores)
}

func (c *call) resultOf(r *recipeResult, stores []int) *Array {
	if r.argument > 0 {
		return c.described.arrays[r.argument-1]
	}
	if r.typ == nil {
		return nil
	}
	a := c.newResult(stores[r.whole.store], r.whole.typ, r.whole.shape)
	a.view, a.typ = r.view, r.typ
	return a
}

// newRecipe returns what the call has added to the graph, or nil if another call could not just add the same: it gave
// commands, or used memory that is not an argument's.
func (c *call) newRecipe(before graphSize, results ...*Array) *recipe {
	d := &c.described
	r := &recipe{id: newID(), numbers: slices.Clone(c.numbers[before.numbers:]), check: c.checkOperands, types: slices.Clone(d.types)}
	fits, stores := len(c.temporaries) == before.temporaries, slices.Clone(d.stores)
	for _, s := range c.stores[before.stores:] {
		fits = fits && (s.kind == unwanted || s.kind == positions)
	}
	place := func(at int) int {
		if !slices.Contains(stores, at) {
			s := &c.stores[at]
			fits = fits && (s.kind == positions || at >= before.stores)
			stores, r.stores = append(stores, at), append(r.stores, store{kind: s.kind, size: s.size})
		}
		return slices.Index(stores, at)
	}
	r.nodes = make([]node, 0, len(c.nodes)-before.nodes)
	for _, n := range c.nodes[before.nodes:] {
		if n.command != nil {
			return nil
		}
		if n.template != nil {
			n.template.reads, n.template.writes = nil, nil
		}
		n.moveStores(place)
		n.firstNumber, n.recorder = n.firstNumber-before.numbers, gpu.Recorder{}
		r.nodes = append(r.nodes, n)
	}
	for i, a := range results {
		switch at := lastIndex(d.arrays, a); {
		case a == nil:
		case at >= 0:
			r.results[i].argument = at + 1
		case !a.IsPending() || a.result.store < before.stores || i > 0 && results[0] != nil && results[0].result == a.result:
			return nil
		default:
			r.results[i] = recipeResult{view: a.view, typ: a.typ, whole: result{typ: a.result.typ, shape: a.result.shape, store: place(a.result.store)}}
		}
	}
	if !fits {
		return nil
	}
	r.storeCount = len(stores)
	return r
}

// lastIndex finds a call's out, which may be one of its inputs too.
func lastIndex(arrays []*Array, a *Array) int {
	at := len(arrays) - 1
	for at >= 0 && arrays[at] != a {
		at--
	}
	return at
}

// moveStores gives a node its own copy of its refs, with other numbers for their stores.
func (n *node) moveStores(place func(int) int) {
	refs := slices.Concat(n.reads, n.writes)
	for i := range refs {
		refs[i].store = place(refs[i].store)
	}
	n.reads, n.writes = slices.Clip(refs[:len(n.reads)]), refs[len(n.reads):]
}

// storesOf returns the graph's store for each of those in a node's recipe.
func (g *graph) storesOf(n *node) []int { return g.recipeStores[n.firstStore:][:n.recipe.storeCount] }

// writeOut fills an empty graph with g's, but with the nodes of each recipe. It returns, for each node, the place of the
// one that it came from.
func (g *graph) writeOut(full *graph) (origins []int) {
	full.stores = g.stores
	for at := range g.nodes {
		from := &g.nodes[at]
		if from.recipe == nil {
			full.nodes, origins = append(full.nodes, *from), append(origins, at)
			continue
		}
		stores := g.storesOf(from)
		for _, n := range from.recipe.nodes {
			n.moveStores(func(place int) int { return stores[place] })
			n.firstNumber, n.recorder = n.firstNumber+from.firstNumber, from.recorder
			full.nodes, origins = append(full.nodes, n), append(origins, at)
		}
	}
	return origins
}
