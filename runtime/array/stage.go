package array

import (
	"slices"
	"strconv"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
)

// stage is the generated GLSL through which a template computes some values at a Place, and stores some of them.
// A stage named S has:
//
//	S_Values                                   the values v0, v1 and so on, and then the bits to store
//	S_Values S_at(Place at, uint c)            computes them; c picks among what the template has given
//	void S_at4(Place at, out S_Values v[4])    the same for a quad, with c from 0 to 3
//	void S_store(Place at, S_Values v), void S_store4(Place at, S_Values v[4])
//	S_aligned                                  whether the forms with a 4 may be used, at multiples of 4
type stage struct {
	*indexer
	name   string
	values []*expr.Node
	stores []*demand
	// fixed makes S_aligned a constant, and whole makes it false unless the last index is whole quads.
	fixed, whole bool
	single       bool // S_aligned is always false
	// rewrite, unless nil, gives other steps for the same results.
	rewrite func([]*expr.Node) []*expr.Node

	loads, writes []*operand
	steps         []*expr.Node
	// shifts is set if some narrow elements start between quads. All narrow loads then take their quads from any position.
	shifts bool
	// takesQuads is the value of S_aligned.
	takesQuads bool
}

func (s *stage) write() {
	k := s.k
	results := slices.Clone(s.values)
	for _, d := range s.stores {
		results, s.writes = append(results, s.bits(d, nil)), append(s.writes, s.operandOf(d))
	}
	if s.rewrite != nil {
		results = s.rewrite(results)
	}
	s.steps = expr.Steps(results...)
	for _, o := range s.operands {
		if !o.stored && slices.Contains(s.steps, s.variable(o)) {
			s.loads = append(s.loads, o)
		}
	}
	s.shifts = slices.ContainsFunc(s.loads, func(o *operand) bool { return s.canShift(o) && o.start%4 != 0 })

	k.Print("struct ", s.name, "_Values {")
	for i, result := range results {
		k.Print(" ", expr.GLSLType(result.Type), " v", strconv.Itoa(i), ";")
	}
	k.Print(" };\n")
	heading := s.name + "_Values " + s.name + "_compute("
	for _, o := range s.loads {
		heading += expr.GLSLType(s.variable(o).Type) + " " + o.name + ", "
	}
	k.returns(heading+"uint c)", s.name+"_Values", results...)
	s.writeLoads()
	s.writeStores()
	s.writeAlignment()
}

// canShift tells whether an operand gains from whole words at any position. Wider elements are as quick one at a time.
func (s *stage) canShift(o *operand) bool {
	return o.movesQuads() && o.format.Size() < 4 && s.k.graph.stores[o.store].hasBytes()
}

// read returns the GLSL for what stands for an operand at a position.
func (o *operand) read(position string) string {
	if o.buffer == "" || o.lookups != nil {
		return position
	}
	return o.buffer + "_get(" + position + ")"
}

// neighbour returns the GLSL for the position of element c of a quad.
func (o *operand) neighbour() string { return o.position + " + c * " + o.quadStride }

const forQuad = "    [[unroll]] for (uint c = 0; c < 4; c++) "

func (s *stage) writeLoads() {
	k := s.k
	k.Print(s.name, "_Values ", s.name, "_at(Place at, uint c) {\n", s.coordinates, "    return ", s.name, "_compute(")
	for _, o := range s.loads {
		k.Print(o.read(o.position), ", ")
	}
	k.Print("c);\n}\nvoid ", s.name, "_at4(Place at, out ", s.name, "_Values v[4]) {\n", s.coordinates)
	for _, o := range s.loads {
		get := o.buffer + "_get4("
		if s.shifts && s.canShift(o) {
			get = k.buffer("SHIFTED", k.bindingOf(o.demand), o.format.Size()) + "_get4_shifted("
		}
		if o.movesQuads() {
			k.Print("    ", expr.GLSLType(s.variable(o).Type), " ", o.name, "[4] = ", get, o.position, ");\n")
		}
	}
	k.Print(forQuad, "v[c] = ", s.name, "_compute(")
	for _, o := range s.loads {
		if o.movesQuads() {
			k.Print(o.name, "[c], ")
		} else {
			k.Print(o.read(o.neighbour()), ", ")
		}
	}
	k.Print("c);\n}\n")
}

func (s *stage) writeStores() {
	k := s.k
	member := func(i int) string { return ".v" + strconv.Itoa(len(s.values)+i) }
	k.Print("void ", s.name, "_store(Place at, ", s.name, "_Values v) {\n")
	for i, o := range s.writes {
		if i == 0 {
			k.Print(s.coordinates)
		}
		k.Print("    ", o.buffer, "_put(", o.position, ", v", member(i), ");\n")
	}
	k.Print("}\nvoid ", s.name, "_store4(Place at, ", s.name, "_Values v[4]) {\n")
	for i, o := range s.writes {
		if i == 0 {
			k.Print(s.coordinates)
		}
		if m := member(i); o.movesQuads() {
			k.Print("    ", o.buffer, "_put4(", o.position, ", v[0]", m, ", v[1]", m, ", v[2]", m, ", v[3]", m, ");\n")
		} else {
			k.Print(forQuad, o.buffer, "_put(", o.neighbour(), ", v[c]", m, ");\n")
		}
	}
	k.Print("}\n")
}

func (s *stage) writeAlignment() {
	operands := slices.Concat(s.loads, s.writes)
	// Neighbouring threads reach strided elements better one at a time than in quads.
	useful := !s.single && slices.ContainsFunc(operands, (*operand).movesQuads) && !slices.ContainsFunc(s.writes, func(o *operand) bool { return o.quadStep() != 1 })
	operands = slices.DeleteFunc(operands, func(o *operand) bool { return s.shifts && !o.stored && s.canShift(o) })
	s.takesQuads = useful && s.isAligned(operands, 4) && (!s.whole || s.count(len(s.sizes)-1)%4 == 0)
	if s.fixed || !useful {
		s.k.Print("const bool ", s.name, "_aligned = ", strconv.FormatBool(s.takesQuads), ";\n")
		return
	}
	s.k.word(s.name+"_quads", flag(s.takesQuads))
	s.k.Print("#define ", s.name, "_aligned (", s.name, "_quads != 0)\n")
}

// loadedBytes returns the bytes that the stage reads for each element, leaving out those that neighbours share.
func (s *stage) loadedBytes() (bytes int) {
	for _, o := range s.loads {
		if s.k.graph.stores[o.store].hasBytes() && (o.quadStep() != 0 || o.lookups != nil) {
			bytes += o.format.Size()
		}
	}
	return bytes
}

// quadsInFlight returns how many quads a thread should work on at once, to have so many bytes on their way from memory.
func (s *stage) quadsInFlight(bytes int) int {
	const costly = 64 // more copies of so much code would only slow the compiler and fill registers
	quads := min(max(bytes/(4*max(s.loadedBytes(), 1)), 1), s.k.depth)
	if expr.Cost(s.steps) > costly {
		return ceilDiv(quads, 4)
	}
	return quads
}

// stored lists a space's outputs.
func (s *space) stored() []*demand {
	return slices.DeleteFunc(slices.Clone(s.demands), func(d *demand) bool { return !d.stored })
}

// axesByStride orders some axes from that with the largest stride in a view to that with the least.
func axesByStride(axes []int, v view) []int {
	slices.SortStableFunc(axes, func(a, b int) int { return abs(v.strides[b]) - abs(v.strides[a]) })
	return axes
}
