package array

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
)

// indexer turns a kernel's Place, which is up to three flat indices, into the positions of a space's operands.
// Each index runs over some of the space's axes, of which it first merges all that every operand allows.
// Quads, which are four neighbours that move at once, run along the last index.
type indexer struct {
	k        *source
	name     string
	space    *space
	sizes    [][]int // for each index, its merged axes
	operands []*operand
	// coordinates is the GLSL that splits `Place at` into c0, c1 and so on.
	coordinates string

	values map[*demand]*expr.Node
	// given returns the bits of a demand that the kernel provides in its own way, or nil.
	given func(d *demand) *expr.Node
}

// operand is a demand that is read from memory, or written to it.
type operand struct {
	*demand
	name   string
	buffer string // what the names of its get and put functions start with
	start  int    // in elements, as the strides are
	steps  []int  // a stride for each merged axis
	// position and quadStride, which is the last of the steps, are GLSL.
	position, quadStride string
	// lookups are the parameters with the strides of the axes that lookups run over.
	lookups []*expr.Node
}

// quadStep is the distance between the elements of a quad.
func (o *operand) quadStep() int { return o.steps[len(o.steps)-1] }

func (k *source) newIndexer(name string, s *space, indices ...[]int) *indexer {
	x := &indexer{k: k, name: name, space: s, values: map[*demand]*expr.Node{}}
	for _, d := range s.demands {
		if d.stored || d.isLoaded() {
			x.operands = append(x.operands, &operand{demand: d, name: "x" + strconv.Itoa(k.operands)})
			k.operands++
		}
	}
	for _, axes := range indices {
		x.sizes = append(x.sizes, x.merge(axes))
	}
	x.writeCoordinates()
	for _, o := range x.operands {
		x.locate(o)
	}
	return x
}

// merge returns the sizes of an index's merged axes, and gives each operand its strides along them.
func (x *indexer) merge(axes []int) (sizes []int) {
	for _, axis := range axes {
		size := x.space.shape[axis]
		if size == 1 {
			continue
		}
		merges := len(sizes) > 0 && !slices.ContainsFunc(x.operands, func(o *operand) bool {
			return o.quadStep() != size*o.strides[axis]/o.format.Size()
		})
		if merges {
			size, sizes = size*sizes[len(sizes)-1], sizes[:len(sizes)-1]
		}
		sizes = append(sizes, size)
		for _, o := range x.operands {
			o.steps = append(o.steps[:len(o.steps)-flag(merges)], o.strides[axis]/o.format.Size())
		}
	}
	if len(sizes) > 0 {
		return sizes
	}
	// An index with one value is taken for the usual case, so that it needs no kernel of its own.
	for _, o := range x.operands {
		o.steps = append(o.steps, 1)
	}
	return []int{1}
}

func (x *indexer) writeCoordinates() {
	var text strings.Builder
	first := 0
	for index, sizes := range x.sizes {
		rest := "at." + "xyz"[index:index+1]
		for axis := len(sizes) - 1; axis > 0; axis-- {
			number := strconv.Itoa(first + axis)
			size, magic := x.k.size(x.name+"_size"+number, sizes[axis]), x.name+"_magic"+number
			x.k.word(magic, magicFor(sizes[axis]))
			text.WriteString("Index q" + number + " = divide(" + rest + ", " + size + ", " + magic + "), c" + number + " = " + rest + " - q" + number + " * " + size + "; ")
			rest = "q" + number
		}
		text.WriteString("Index c" + strconv.Itoa(first) + " = " + rest + "; ")
		first += len(sizes)
	}
	x.coordinates = "    " + text.String() + "\n"
}

// magicFor returns the multiplier with which common.glsl's divide stands in for a division.
func magicFor(size int) int {
	if size >= 1<<31 {
		return 0 // only kernels that go by address have such sizes, and they do divide
	}
	return (1<<bits.Len(uint(size-1))-size)<<32/size + 1
}

func (x *indexer) locate(o *operand) {
	k, unit := x.k, o.format.Size()
	o.start = o.offset / unit
	switch store := &k.graph.stores[o.store]; {
	case store.kind == generated:
		o.buffer = k.generator(o.name, store.random)
	case store.hasBytes():
		at := k.bindingOf(o.demand)
		o.start = (o.offset - k.bindings[at].start()) / unit
		o.buffer = k.buffer(k.kindOf(o.demand), at, unit)
	}
	o.position = k.size(o.name+"_start", o.start) + " + " + x.distance(o)
	for axis, stride := range o.strides[len(x.space.shape):] {
		o.lookups = append(o.lookups, k.steps.Variable(k.index, k.size(o.name+"_lookup"+strconv.Itoa(axis), stride/unit)))
	}
}

// distance returns the GLSL for how far an operand's element is from its start, and sets its quadStride. Views of one
// store that have the same strides, as those of a stencil do, share the parameters and so the arithmetic.
func (x *indexer) distance(o *operand) string {
	first := x.operands[slices.IndexFunc(x.operands, func(other *operand) bool {
		return other.store == o.store && slices.Equal(other.steps, o.steps)
	})]
	text := "(0"
	for axis, step := range o.steps {
		number := strconv.Itoa(axis)
		o.quadStride = first.name + "_step" + number
		if axis == len(o.steps)-1 && (step == 0 || step == 1) {
			o.quadStride = strconv.Itoa(step)
		} else if first == o {
			x.k.size(o.quadStride, step)
		}
		text += " + c" + number + " * " + o.quadStride
	}
	return text + ")"
}

func (x *indexer) operandOf(d *demand) *operand {
	return x.operands[slices.IndexFunc(x.operands, func(o *operand) bool { return o.demand == d })]
}

// count returns how many values an index has.
func (x *indexer) count(index int) int { return product(x.sizes[index]) }

// movesQuads tells whether an operand's quads lie side by side in memory, or come from the generator at once.
func (o *operand) movesQuads() bool { return o.quadStep() == 1 && o.buffer != "" && o.lookups == nil }

// isAligned tells whether every run of some elements, from a multiple of that many on the last index, is aligned in memory.
func (x *indexer) isAligned(operands []*operand, run int) bool {
	sizes, last := slices.Concat(x.sizes...), x.sizes[len(x.sizes)-1]
	return (len(last) == 1 || last[len(last)-1]%run == 0) && !slices.ContainsFunc(operands, func(o *operand) bool {
		for axis, size := range sizes[:len(sizes)-1] {
			if o.movesQuads() && size > 1 && o.steps[axis]%run != 0 {
				return true
			}
		}
		return o.movesQuads() && o.start%run != 0
	})
}

// bits returns the step that gives a demand's bits. at has its coordinates along the axes of lookups.
func (x *indexer) bits(d *demand, at []*expr.Node) *expr.Node {
	if known := x.values[d]; known != nil {
		return known
	}
	var n *expr.Node
	if x.given != nil {
		n = x.given(d)
	}
	if n == nil && d.producer != nil {
		n = x.k.steps.Encode(d.producer.writes[d.output].format, x.result(d, at))
	} else if n == nil {
		n = x.load(x.operandOf(d), at)
	}
	if len(at) == 0 {
		x.values[d] = n
	}
	return n
}

// variable returns what stands for an operand in a stage's steps: its word, or its position if it is looked up.
func (x *indexer) variable(o *operand) *expr.Node {
	if o.buffer == "" || o.lookups != nil {
		return x.k.steps.Variable(x.k.index, o.name)
	}
	return x.k.steps.Variable(expr.WordType(o.format), o.name)
}

func (x *indexer) load(o *operand, at []*expr.Node) *expr.Node {
	g, n := &x.k.steps, x.variable(o)
	for axis, step := range o.lookups {
		n = g.Binary(expr.Add, n, g.Binary(expr.Multiply, g.Convert(x.k.index, at[axis]), step))
	}
	if o.lookups == nil || o.buffer == "" {
		return n
	}
	return g.Call(expr.WordType(o.format), o.buffer+"_get", n)
}

// result returns the value of the program that produces a demand, before any reduction.
func (x *indexer) result(d *demand, at []*expr.Node) *expr.Node {
	g, n := &x.k.steps, d.producer
	if n.program.isRandom && len(d.inputs) > 1 {
		x.k.countSubmissions(x.operandOf(d.inputs[0]), x.operandOf(d.inputs[1]))
	}
	return g.Rebuild(n.program.Results[d.output], map[*expr.Node]*expr.Node{}, func(step expr.Node) *expr.Node {
		switch step.Op {
		case expr.Input:
			return g.Convert(step.Type, x.bits(d.inputs[step.Bits], at))
		case expr.Position:
			return g.Convert(step.Type, x.bits(d.inputs[len(n.program.Inputs)], at))
		case expr.Number, expr.NumberRest:
			return x.k.number(n.firstNumber+int(step.Bits), step.Format, step.Op == expr.NumberRest)
		case expr.Length:
			return g.Convert(step.Type, x.k.length(product(n.reads[step.Bits].shape[len(n.shape):]), n, step.Bits, -1))
		case expr.Lookup:
			return g.Convert(step.Type, x.bits(d.inputs[step.Bits], append(slices.Clip(at), x.unravel(n, step)...)))
		}
		return nil
	})
}

// unravel returns the coordinates of a lookup's flat position.
func (x *indexer) unravel(n *node, lookup expr.Node) []*expr.Node {
	g, sizes := &x.k.steps, n.reads[lookup.Bits].shape[len(n.shape):]
	coordinates, rest := make([]*expr.Node, len(sizes)), g.Convert(x.k.index, lookup.A)
	for axis := len(sizes) - 1; axis > 0; axis-- {
		size := x.k.length(sizes[axis], n, lookup.Bits, axis)
		quotient := g.Binary(expr.Divide, rest, size)
		coordinates[axis], rest = g.Binary(expr.Subtract, rest, g.Binary(expr.Multiply, quotient, size)), quotient
	}
	coordinates[0] = rest
	return coordinates
}

// lengthKey names one of the sizes that belong to a node.
type lengthKey struct {
	node  *node
	input uint64
	axis  int
}

// length returns the parameter that holds a size.
func (k *source) length(size int, n *node, input uint64, axis int) *expr.Node {
	key := lengthKey{n, input, axis}
	at := slices.Index(k.lengths, key)
	if at < 0 {
		at, k.lengths = len(k.lengths), append(k.lengths, key)
		k.size("length"+strconv.Itoa(at), size)
	}
	return k.steps.Variable(k.index, "length"+strconv.Itoa(at))
}
