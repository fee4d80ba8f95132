package array

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
)

// A pair is two neighbours along a port's last index, from an even position, such as the parts of a complex number.
// It moves in one access for each operand whose layout allows that, and in two for the others.

// writePairGetter gives an input port `Value[2] P_get2(Place)`.
func (s *stage) writePairGetter() {
	value := expr.GLSLType(s.values[0].Type)
	s.k.Print(value, "[2] ", s.name, "_get2(Place at) {\n")
	s.computePair()
	s.k.Print("    return ", value, "[2](first.v0, second.v0);\n}\n")
}

// writePairPutter gives an output port `P_put2(Place, Value, Value)`.
func (s *stage) writePairPutter(given expr.Type) {
	k, value := s.k, expr.GLSLType(given)
	k.Print("void ", s.name, "_put2(Place at, ", value, " a, ", value, " b) {\n    ", s.name, "_given[0] = a, ", s.name, "_given[1] = b;\n")
	s.computePair()
	for i, o := range s.writes {
		first, second := "first.v"+strconv.Itoa(len(s.values)+i), "second.v"+strconv.Itoa(len(s.values)+i)
		switch pair := s.pairAt(o, "writeonly"); {
		case pair == "":
			k.Print("    ", o.buffer, "_put(", o.position, ", ", first, ");\n    ", o.buffer, "_put(", o.neighbour(), ", ", second, ");\n")
		case o.format.Size() == 4:
			k.Print("    ", pair, " = uvec2(", first, ", ", second, ");\n")
		default:
			k.Print("    ", pair, " = uvec4(long_words(", first, "), long_words(", second, "));\n")
		}
	}
	k.Print("}\n")
}

// computePair writes the statements that load a pair's operands, and give the stage's values as first and second.
func (s *stage) computePair() {
	k := s.k
	var first, second strings.Builder
	k.Print(s.coordinates, "    const uint c = 1;\n")
	for _, o := range s.loads {
		a, b := o.read(o.position), o.read(o.neighbour())
		switch pair := s.pairAt(o, "readonly"); {
		case pair == "":
		case o.format.Size() == 4:
			k.Print("    uvec2 ", o.name, " = ", pair, ";\n")
			a, b = o.name+".x", o.name+".y"
		default:
			k.Print("    uvec4 ", o.name, " = ", pair, ";\n")
			a, b = "long_of("+o.name+".xy)", "long_of("+o.name+".zw)"
		}
		first.WriteString(a + ", ")
		second.WriteString(b + ", ")
	}
	k.Print("    ", s.name, "_Values first = ", s.name, "_compute(", first.String(), "0), second = ", s.name, "_compute(", second.String(), "1);\n")
}

// pairAt returns the GLSL for the words of an operand's pair, or "" if they cannot move at once.
func (s *stage) pairAt(o *operand, access string) string {
	k, size := s.k, o.format.Size()
	if size < 4 || !o.movesQuads() || !k.graph.stores[o.store].hasBytes() || !s.isAligned([]*operand{o}, 2) {
		return ""
	}
	name := o.buffer + "_twos"
	arguments := []string{strconv.Itoa(k.bindingOf(o.demand)), access, "uvec" + strconv.Itoa(size/2), strconv.Itoa(2 * size), name}
	if declaration := "VIEW(" + strings.Join(arguments, ", ") + ")\n"; !slices.Contains(k.buffers, declaration) {
		k.buffers = append(k.buffers, declaration)
	}
	return "AT(" + name + ", (" + o.position + ") >> 1)"
}
