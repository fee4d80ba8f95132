// Package expr turns the expressions of vk.map, and the operators on buffers, into typed trees of scalar steps, and
// those trees into GLSL. It knows nothing of devices, shapes or memory.
//
// Vectors, matrices and structs end at the type checker: below it, a vec3 is three separate numbers.
package expr

import (
	"math"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
)

// Type is the type of a step: Bool, or a number of 32 or 64 bits. Narrower formats exist only in memory.
type Type = layout.Scalar

// The types of steps.
const (
	Bool = layout.Bool
	I32  = layout.I32
	U32  = layout.U32
	I64  = layout.I64
	U64  = layout.U64
	F32  = layout.F32
	F64  = layout.F64
)

// Op is what a step does.
type Op uint8

// The steps with no operands come first. A [Program] has the kinds from Input to Length, which its user replaces.
const (
	Const      Op = iota // Bits is the value
	Variable             // Text is GLSL
	Input                // the bits of the element that is number Bits among the program's inputs
	Position             // i
	Number               // argument number Bits, rounded to Format
	NumberRest           // what that rounding left out
	Length               // how many elements input number Bits has
	Lookup               // the bits of input number Bits at the flat position A

	Add
	Subtract
	Multiply
	Divide // of integers, towards zero. It must not overflow or divide by zero
	Negate
	And
	Or
	Xor
	Not
	ShiftLeft // by B, a U32 below the width
	ShiftRight
	Less
	LessEqual
	Equal
	Select // A ? B : C
	Convert
	Decode  // from the bits of Format to its value
	Encode  // the reverse, rounding to nearest
	Call    // of the GLSL function Text
	Require // A. Unless B holds, the next wait fails with the message Text, which may show C
)

// Node is one step. Nodes never change, and a [Graph] makes equal ones the same pointer.
type Node struct {
	Op      Op
	Type    Type
	Format  layout.Scalar
	A, B, C *Node
	Bits    uint64
	Text    string
}

// Graph makes nodes. It works out steps on constants at once. The zero value is ready.
type Graph struct{ nodes map[Node]*Node }

// Clear forgets all nodes.
func (g *Graph) Clear() { g.nodes = emptied(g.nodes) }

// Size returns the number of distinct nodes.
func (g *Graph) Size() int { return len(g.nodes) }

// Make returns the graph's node that equals n, or a simpler one with the same value.
func (g *Graph) Make(n Node) *Node {
	if simpler := g.simplify(&n); simpler != nil {
		return simpler
	}
	known := g.nodes[n]
	if known == nil {
		if g.nodes == nil {
			g.nodes = map[Node]*Node{}
		}
		known = new(n)
		g.nodes[n] = known
	}
	return known
}

func (n *Node) isConst() bool { return n == nil || n.Op == Const }

func (g *Graph) simplify(n *Node) *Node {
	switch {
	case n.Op <= Lookup:
		return nil
	case n.Op == Select && (n.A.Op == Const && n.A.Bits != 0 || n.B == n.C):
		return n.B
	case n.Op == Select && n.A.Op == Const:
		return n.C
	case n.Op == Require && n.B.Op == Const && n.B.Bits != 0, n.Op == Convert && n.A.Type == n.Type:
		return n.A
	case n.Op == Encode && n.A.Op == Decode && n.A.Format == n.Format: // so that a plain move keeps every bit
		return n.A.A
	case n.Op == Decode && n.A.Op == Encode && n.A.Format == n.Format && n.Format == n.Type:
		return n.A.A
	case (n.Op == Decode || n.Op == Encode) && n.Format == n.Type && n.A.Type == n.Type:
		return n.A
	case (n.Op == ShiftLeft || n.Op == ShiftRight || n.Op == Xor && n.Type != Bool) && n.B.Op == Const && n.B.Bits == 0,
		n.Op == And && n.B.Op == Const && n.B.Bits == normalized(n.Type, math.MaxUint64):
		return n.A
	case n.Op == Equal && n.A == n.B && !n.A.Type.IsFloat():
		return g.Const(Bool, 1)
	case (n.Op == And || n.Op == Or) && n.Type == Bool && (n.A.Op == Const || n.B.Op == Const):
		constant, other := n.A, n.B
		if constant.Op != Const {
			constant, other = other, constant
		}
		if (constant.Bits != 0) == (n.Op == And) {
			return other
		}
		return constant
	case n.Op != Require && n.A.isConst() && n.B.isConst() && n.C.isConst():
		if bits, ok := fold(n); ok {
			return g.Const(n.Type, bits)
		}
	}
	return nil
}

// Const returns a constant. A float's bits are those of a float64, and an integer's are cut to its type.
func (g *Graph) Const(t Type, bits uint64) *Node {
	return g.Make(Node{Op: Const, Type: t, Bits: normalized(t, bits)})
}

// Float returns a constant of a float type.
func (g *Graph) Float(t Type, x float64) *Node { return g.Const(t, math.Float64bits(x)) }

// Whole returns a whole number as a constant of any type.
func (g *Graph) Whole(t Type, n int) *Node { return g.Convert(t, g.Const(I64, uint64(n))) }

// Variable returns a value that the GLSL around the tree provides.
func (g *Graph) Variable(t Type, glsl string) *Node {
	return g.Make(Node{Op: Variable, Type: t, Text: glsl})
}

// Unary applies Negate or Not.
func (g *Graph) Unary(op Op, a *Node) *Node { return g.Make(Node{Op: op, Type: a.Type, A: a}) }

// Binary applies an operation to two values of one type, or shifts.
func (g *Graph) Binary(op Op, a, b *Node) *Node {
	t := a.Type
	if op == Less || op == LessEqual || op == Equal {
		t = Bool
	} else if op == Divide && t.IsFloat() {
		return g.Call(t, "vk_divide", a, b)
	}
	return g.Make(Node{Op: op, Type: t, A: a, B: b})
}

// Select returns condition ? yes : no.
func (g *Graph) Select(condition, yes, no *Node) *Node {
	return g.Make(Node{Op: Select, Type: yes.Type, A: condition, B: yes, C: no})
}

// Convert changes a value's type. Integers wrap around. A float is cut towards zero and held within the integer's
// range, and NaN becomes 0.
func (g *Graph) Convert(t Type, a *Node) *Node {
	if t == Bool && a.Type != Bool {
		return g.Unary(Not, g.Binary(Equal, a, g.Whole(a.Type, 0)))
	}
	if a.Type == Bool && t != Bool {
		return g.Select(a, g.Whole(t, 1), g.Whole(t, 0))
	}
	return g.Make(Node{Op: Convert, Type: t, A: a})
}

// Decode returns the value that bits have in a format.
func (g *Graph) Decode(format layout.Scalar, bits *Node) *Node {
	return g.Make(Node{Op: Decode, Type: ValueType(format), Format: format, A: bits})
}

// Encode converts any value to a format, and returns its bits.
func (g *Graph) Encode(format layout.Scalar, a *Node) *Node {
	return g.Make(Node{Op: Encode, Type: WordType(format), Format: format, A: g.Convert(ValueType(format), a)})
}

// Call applies a GLSL function of up to three arguments.
func (g *Graph) Call(t Type, name string, arguments ...*Node) *Node {
	var all [3]*Node
	copy(all[:], arguments)
	return g.Make(Node{Op: Call, Type: t, Text: name, A: all[0], B: all[1], C: all[2]})
}

// Require returns a, and fails the next wait unless ok holds. The message may have one %d, for shown.
func (g *Graph) Require(a, ok *Node, message string, shown *Node) *Node {
	return g.Make(Node{Op: Require, Type: a.Type, A: a, B: ok, C: shown, Text: message})
}

// Rebuild copies a tree into this graph. Where replace returns a node, that stands in for the step, whose operands
// are already copies. done holds the copies made so far, which several trees may share.
func (g *Graph) Rebuild(n *Node, done map[*Node]*Node, replace func(Node) *Node) *Node {
	if n == nil || done[n] != nil {
		return done[n]
	}
	step := *n
	step.A, step.B, step.C = g.Rebuild(n.A, done, replace), g.Rebuild(n.B, done, replace), g.Rebuild(n.C, done, replace)
	result := replace(step)
	if result == nil {
		result = g.Make(step)
	}
	done[n] = result
	return result
}

// Steps lists the distinct nodes of some trees, operands first.
func Steps(roots ...*Node) []*Node {
	steps := make([]*Node, 0, 8)
	seen := map[*Node]bool{}
	var visit func(*Node)
	visit = func(n *Node) {
		if n == nil || seen[n] {
			return
		}
		seen[n] = true
		visit(n.A)
		visit(n.B)
		visit(n.C)
		steps = append(steps, n)
	}
	for _, root := range roots {
		visit(root)
	}
	return steps
}

// Cost estimates the instructions that some steps take.
func Cost(steps []*Node) (cost int) {
	for _, n := range steps {
		switch {
		case n.Op == Call && slices.Contains([]string{"vk_sin", "vk_cos", "vk_tan", "vk_pow"}, n.Text):
			cost += 24
		case n.Op == Divide, n.Op == Call && strings.HasPrefix(n.Text, "vk_"):
			cost += 12
		case n.Op >= Lookup && n.Op != Decode && n.Op != Encode:
			cost++
		}
	}
	return cost
}

// ValueType returns the type in which elements of a format are computed.
func ValueType(format layout.Scalar) Type {
	switch {
	case format == Bool:
		return U32
	case format == layout.Address:
		return U64
	case format.Size() >= 4:
		return format
	case format.IsFloat():
		return F32
	}
	return I32
}

// WordType returns the type that holds the bits of a format.
func WordType(format layout.Scalar) Type {
	if format.Size() == 8 {
		return U64
	}
	return U32
}

// Digits returns how many bits of a whole number's magnitude a format always holds.
func Digits(format layout.Scalar) int {
	switch format {
	case layout.F16:
		return 11
	case layout.BF16:
		return 8
	case F32:
		return 24
	case F64:
		return 53
	}
	if format.IsSigned() {
		return 8*format.Size() - 1
	}
	return 8 * format.Size()
}

// IsInteger tells whether a format is one of the eight integer types.
func IsInteger(format layout.Scalar) bool { return format >= layout.I8 && format <= U64 }
