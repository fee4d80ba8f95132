package array

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/layout"
)

// rowsKernel is a task with reductions while it is being written. Its space is rows, each with an extent of elements.
// A team of threads goes along each row once for each phase: a reduction belongs to the phase after those whose results
// it needs.
type rowsKernel struct {
	*source
	x *indexer
	// across is set where neighbours in memory belong to different rows. A team then takes four rows at once.
	across     bool
	reductions []*reduction
	quads      int  // the fewest that a thread has in flight in any phase
	takesQuads bool // some phase does
}

// reduction is one result of a reducing node.
type reduction struct {
	*demand
	phase  int
	lifted []*expr.Node // the state of one element
	state  []*expr.Node // of the whole row, once its phase is done
}

func (k *source) emitRows() {
	s := k.task.spaces[0]
	r := &rowsKernel{source: k, quads: k.depth}
	outer, inner := axesWhere(s.inner, false), axesWhere(s.inner, true)
	if leader := k.largestRead(s); leader != nil {
		outer, inner = axesByStride(outer, leader.view), axesByStride(inner, leader.view)
		r.across = !s.inner[leader.fastestAxis()] && s.extent() > 1
	}
	if r.across {
		r.x = k.newIndexer("rows", s, inner, outer)
	} else {
		r.x = k.newIndexer("rows", s, outer, inner)
	}
	r.x.given = r.reduced
	k.subgroups = true
	k.define("ACROSS", flag(r.across))
	k.Print("#include <vkscript/rows_team.glsl>\n")

	var perElement, perRow []*demand
	for _, d := range s.stored() {
		r.x.bits(d, nil)
		if s.isPerRow(d.view) {
			perRow = append(perRow, d)
		} else {
			perElement = append(perElement, d)
		}
	}
	// Elements are stored in the last phase, so that every phase reads what was there before.
	phases := 0
	for _, reduction := range r.reductions {
		phases = max(phases, reduction.phase+1)
	}
	for _, d := range perElement {
		phases = max(phases, r.phaseOf(r.x.bits(d, nil))+1)
	}
	// There may be no state, or even no phase, if an expression turns out not to need the reduction that it reads.
	words, calls := 1, "true"
	for phase := range phases {
		words = max(words, r.writePhase(phase, perElement[:len(perElement)*flag(phase == phases-1)]))
		calls += " && phase" + strconv.Itoa(phase) + "_run()"
	}
	if perRow != nil {
		(&stage{indexer: r.x, name: "finish", stores: perRow}).write()
	}
	k.define("FINISHES", flag(perRow != nil))
	k.define("PHASES", phases)
	k.define("MOST_WORDS", words)
	k.defineText("RUN_PHASES", calls)
	r.dispatch(phases, words)
}

// largestRead returns the read that has the most memory to go through, if any has more than one element.
func (k *source) largestRead(s *space) (largest *demand) {
	most := 0
	for _, d := range s.demands {
		v := view{d.offset, s.shape, d.strides[:len(s.shape)]}
		if bytes := distinct(v) * d.format.Size(); d.isLoaded() && k.graph.stores[d.store].hasBytes() && v.fastestAxis() >= 0 && bytes > most {
			largest, most = &demand{ref: ref{view: v}}, bytes
		}
	}
	return largest
}

// reduced returns the bits of a reduction's result, or nil for any other demand.
func (r *rowsKernel) reduced(d *demand) *expr.Node {
	n := d.producer
	if n == nil || n.isMap() {
		return nil
	}
	var position *expr.Node
	if n.reducer.findsPosition() {
		position = r.x.bits(d.inputs[len(d.inputs)-1], nil)
	}
	own := &reduction{demand: d, lifted: n.reducer.lift(&r.steps, r.x.result(d, nil), position)}
	own.phase = r.phaseOf(own.lifted...)
	name := "row" + strconv.Itoa(len(r.reductions))
	own.state = r.fromWords(own.lifted, func(word int) string { return name + "[ROW(c)][" + strconv.Itoa(word) + "]" })
	r.Print("uint ", name, "[ROWS][", strconv.Itoa(n.reducer.words()), "];\n")
	r.reductions = append(r.reductions, own)
	identity := func(format layout.Scalar) *expr.Node { return r.number(n.firstNumber, format, false) }
	return r.steps.Encode(n.writes[d.output].format, n.reducer.finish(&r.steps, own.state, r.steps.Variable(r.index, "extent"), identity))
}

// phaseOf returns the first phase in which some steps can be computed.
func (r *rowsKernel) phaseOf(nodes ...*expr.Node) (phase int) {
	steps := expr.Steps(nodes...)
	for _, other := range r.reductions {
		if other.phase >= phase && slices.ContainsFunc(expr.Steps(other.state...), func(n *expr.Node) bool { return slices.Contains(steps, n) }) {
			phase = other.phase + 1
		}
	}
	return phase
}

// toWords takes values apart into 32-bit words, which every device can shuffle and store.
func (k *source) toWords(values []*expr.Node) (words []*expr.Node) {
	for _, value := range values {
		if bits := k.steps.Encode(value.Type, value); bits.Type == expr.U32 {
			words = append(words, bits)
		} else {
			words = append(words, k.steps.Call(expr.U32, "long_low", bits), k.steps.Call(expr.U32, "long_high", bits))
		}
	}
	return words
}

// fromWords puts values together again, in the types of some others.
func (k *source) fromWords(like []*expr.Node, glsl func(word int) string) (values []*expr.Node) {
	word := 0
	for _, model := range like {
		bits := k.steps.Variable(expr.U32, glsl(word))
		if model.Type.Size() == 8 {
			bits = k.steps.Call(expr.U64, "long_join", bits, k.steps.Variable(expr.U32, glsl(word+1)))
		}
		values, word = append(values, k.steps.Decode(model.Type, bits)), word+model.Type.Size()/4
	}
	return values
}

// writePhase writes the functions that rows_phase.glsl needs, and returns the words of the phase's state.
func (r *rowsKernel) writePhase(phase int, stores []*demand) int {
	name := "phase" + strconv.Itoa(phase)
	body := &stage{indexer: r.x, name: name, stores: stores}
	body.rewrite = func(results []*expr.Node) []*expr.Node { return r.writePreparation(name, results) }
	var empty, merged, appended []*expr.Node
	keep := ""
	for i, own := range r.reductions {
		if own.phase != phase {
			continue
		}
		reducer, first := own.producer.reducer, len(body.values)
		side := func(letter string) []*expr.Node {
			return r.fromWords(own.lifted, func(word int) string { return letter + "[" + strconv.Itoa(first+word) + "]" })
		}
		a, b := side("a"), side("b")
		body.values = append(body.values, r.toWords(own.lifted)...)
		empty = append(empty, r.toWords(reducer.empty(&r.steps, own.lifted))...)
		merged = append(merged, r.toWords(reducer.merge(&r.steps, a, b, false))...)
		appended = append(appended, r.toWords(reducer.merge(&r.steps, a, b, r.runsInOrder(own)))...)
		for word := range len(body.values) - first {
			keep += " row" + strconv.Itoa(i) + "[c][" + strconv.Itoa(word) + "] = state[" + strconv.Itoa(first+word) + "];"
		}
	}
	body.write()
	r.takesQuads = r.takesQuads || body.takesQuads

	words := len(body.values)
	if words > 0 {
		state := "uint[" + strconv.Itoa(words) + "]"
		r.Print(state, " ", name, "_state(", name, "_Values v) { return ", state, "(")
		for word := range words {
			r.Print(separator(word), "v.v", strconv.Itoa(word))
		}
		r.Print("); }\nvoid ", name, "_keep(uint c, ", state, " state) {", keep, " }\n")
		r.returns(state+" "+name+"_empty()", state, empty...)
		r.returns(state+" "+name+"_merge("+state+" a, "+state+" b)", state, merged...)
		r.returns(state+" "+name+"_append("+state+" a, "+state+" b)", state, appended...)
	}
	const bytesInFlight = 96
	quads := body.quadsInFlight(bytesInFlight)
	r.quads = min(r.quads, quads)
	r.Print("#define PHASE ", strconv.Itoa(phase), "\n#define WORDS ", strconv.Itoa(words),
		"\n#define DEPTH ", strconv.Itoa(quads), "\n#include <vkscript/rows_phase.glsl>\n")
	return words
}

// writePreparation writes a phase's function that works out, once for each row, the costly steps that are the same for
// all of its elements. Drivers do not move those that have branches out of a loop. It returns results that use them.
func (r *rowsKernel) writePreparation(name string, results []*expr.Node) []*expr.Node {
	varies := map[*expr.Node]bool{}
	for _, o := range r.x.operands {
		varies[r.x.variable(o)] = true
	}
	var once []*expr.Node
	prepared := map[*expr.Node]*expr.Node{}
	for _, n := range expr.Steps(results...) {
		varies[n] = varies[n] || varies[n.A] || varies[n.B] || varies[n.C] || n.Op == expr.Require
		if !varies[n] && n.Op == expr.Call && strings.HasPrefix(n.Text, "vk_") {
			variable := name + "_once" + strconv.Itoa(len(once))
			r.Print(expr.GLSLType(n.Type), " ", variable, "[ROWS];\n")
			once, prepared[n] = append(once, n), r.steps.Variable(n.Type, variable+"[ROW(c)]")
		}
	}
	r.function("void "+name+"_prepare(uint c)", once, func() {
		for _, n := range once {
			r.Print("    ", prepared[n].Text, " = ", r.Name(n), ";\n")
		}
	})
	for i, n := range results {
		results[i] = r.steps.Rebuild(n, prepared, func(expr.Node) *expr.Node { return nil })
	}
	return results
}

// runsInOrder tells whether a thread meets a reduction's positions in rising order.
func (r *rowsKernel) runsInOrder(own *reduction) bool {
	if !own.producer.reducer.findsPosition() {
		return false
	}
	o := r.x.operandOf(own.inputs[len(own.inputs)-1])
	if r.across {
		return len(r.x.sizes[0]) == 1 && o.steps[0] > 0
	}
	return len(r.x.sizes[1]) == 1 && o.quadStep() > 0
}

// geometry is how threads share the rows: a team for each row, or four rows, and parts where one team is too few.
type geometry struct{ team, blocks, parts, span int }

func (r *rowsKernel) divide(rows, extent, phases int, canSplit bool) geometry {
	// Elements for each thread: those that outweigh combining its state with others, and the most, which bounds rounding
	// errors and the turns of a loop.
	const plenty, most = 32, 2048
	// On an idle device, a thread should get no more than it can have in flight.
	few := 4 * max(r.quads, 4*flag(r.depth == 1))
	team, each := r.group, 1
	if r.across {
		const neighbours = 16 // threads whose quads are side by side in memory
		rows, each = ceilDiv(rows, 4), 4
		for team > r.group/neighbours && r.group/team < rows {
			team /= 2
		}
	}
	for team > 1 && (2*extent*each < team*few || extent*each < team*plenty && rows*team >= 2*r.enoughThreads) {
		team /= 2
	}
	g := geometry{team, ceilDiv(rows, r.group/team), 1, extent}
	load := ceilDiv(extent, team)
	if rows*extent*each > r.enoughThreads*plenty/2 {
		few = plenty / 2
	}
	parts := min(ceilDiv(2*r.busy, g.blocks), load*each/few, plenty/2*team/each)
	if load*each <= 4*few || g.blocks >= r.busy/2 || phases > 1 && (extent <= r.oneGroupRow || g.blocks >= r.busy/4) && load*each <= most {
		parts = 1
	}
	parts = max(parts, ceilDiv(load, most))
	if parts > 1 && canSplit && g.blocks <= mostCounters {
		g.span = layout.RoundUp(ceilDiv(extent, parts), few*team/each)
		g.parts = ceilDiv(extent, g.span)
	}
	return g
}

func (r *rowsKernel) dispatch(phases, words int) {
	s := r.task.spaces[0]
	extent := s.extent()
	rows, canSplit := product(s.shape)/extent, phases > 0 && len(r.bindings)+2 <= r.engine.bindings+flag(!r.Requires)
	g := r.divide(rows, extent, phases, canSplit)
	r.size("rows", rows)
	r.size("extent", extent)
	r.size("span", g.span)
	r.word("team", g.team)
	r.word("parts", g.parts)
	if r.across {
		r.word("interleaved", flag(!r.takesQuads))
	}
	pass := r.word("pass", 0)
	counters := r.word("counters_start", 0)
	r.define("SPLITS", flag(canSplit))
	if canSplit {
		// Without parts both are unused, and so they are counters, which cost nothing and hold up no other kernel.
		r.bindings = append(r.bindings, binding{store: countersStore, to: 4 + 4*g.blocks*flag(g.parts > 1), writes: true})
		r.defineText("COUNTERS", r.buffer("SHARED", len(r.bindings)-1, 4))
		if g.parts > 1 {
			r.workspace(g.blocks * (g.parts + phases) * (r.group / g.team) * (1 + 3*flag(r.across)) * words * 4)
		} else {
			r.bindings = append(r.bindings, binding{store: countersStore, to: 4, writes: true})
		}
		r.defineText("PARTIALS", r.buffer("SHARED", len(r.bindings)-1, 4))
	}
	step := r.compile("rows", r.group, g.blocks*g.parts, "")
	step.countersAt = counters
	for phase := range max(1, phases*flag(g.parts > 1)) {
		r.plan.steps = append(r.plan.steps, step.withWord(pass, phase))
	}
}
