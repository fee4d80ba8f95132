package expr

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
)

// Argument is what the types of an expression may depend on, of one of its arguments.
type Argument struct {
	Name string
	// Element is the type of a buffer's elements. It is nil for a number.
	Element *layout.Type
	Class   Class
}

// Class is the kind of a number. Numbers of one class share a kernel.
type Class struct {
	Bool bool
	// Digits bounds a whole number's magnitude below 2^Digits. It is 0 for a fraction, and past 64 bits.
	Digits   uint8
	Negative bool
}

// ClassOf returns the class of a number. The smallest class leaves room to add two of its numbers in an int.
func ClassOf(x float64) Class {
	size := math.Abs(x)
	switch {
	case x != math.Trunc(x) || x >= 0x1p64 || x <= -0x1p63:
		return Class{}
	case size < 1<<30:
		return Class{Digits: 30, Negative: x < 0}
	case size < 1<<32:
		return Class{Digits: 32, Negative: x < 0}
	case size < 1<<63:
		return Class{Digits: 63, Negative: x < 0}
	}
	return Class{Digits: 64}
}

// Context is what else the types depend on.
type Context struct {
	// Result is the format that the caller will store, or 0 if that is up to the expression.
	Result layout.Scalar
	// PositionDigits bounds the position i below 2^PositionDigits. With 0 the expression has no i.
	PositionDigits int
	// HasF64 tells whether the device computes in f64.
	HasF64 bool
}

// Element is a number that a program reads from each element of a buffer.
type Element struct {
	Argument int
	Offset   int // bytes into the element
	Format   layout.Scalar
	// LookedUp is set where it is read as a[position], and so not at the result's own position.
	LookedUp bool
}

// Program is a typed expression.
type Program struct {
	// Results has the value, or one for each component of a vector.
	Results []*Node
	// Natural is the format of the results where the caller asks for none.
	Natural layout.Scalar
	// IsBool tells a truth value, whose Natural is u8, from a number.
	IsBool bool
	// FitsAnyInteger is set for a whole number whose Natural was widened only to make room for a literal or a number.
	FitsAnyInteger bool
	// Inputs are what Input, Length and Lookup refer to.
	Inputs []Element
	// Divisors are the numbers among the arguments that must not be 0.
	Divisors []int
	// HasPosition tells whether it uses i.
	HasPosition bool
	// Cost estimates its instructions.
	Cost int
}

// Compile parses an expression, and gives each step a type.
func Compile(text string, arguments []Argument, context Context) (program *Program, err error) {
	defer func() {
		if err != nil {
			const longestShown = 200
			if len(text) > longestShown {
				text = strings.ToValidUTF8(text[:longestShown], "") + "..."
			}
			err = fmt.Errorf(`in the expression "%s": %w`, text, err)
		}
	}()
	defer catch(&err)
	c := newChecker(arguments, context)
	return c.finish(c.check(parse(text))), nil
}

// finish makes the program whose result is v.
func (c *checker) finish(v value) *Program {
	if v.rows > 0 || len(v.parts) > 4 {
		fail("its value must be a number, a boolean or a vector, not %s", v)
	}
	p := &c.program
	widest := c.common(v)
	p.Natural, p.IsBool = widest.format(), widest.isBool()
	if widest.isInteger() && widest.real && !widest.wide {
		p.Natural = c.real
	} else if p.IsBool {
		p.Natural = layout.U8
	}
	p.FitsAnyInteger = true
	for _, s := range v.parts {
		p.FitsAnyInteger = p.FitsAnyInteger && s.isInteger() && (s.real || s.widened)
		if !p.IsBool {
			s = c.convert(s, ValueType(cmp.Or(c.Result, p.Natural)), false)
		}
		p.Results = append(p.Results, s.node)
	}
	p.Cost = Cost(Steps(p.Results...))
	return p
}

// common stands for any of a vector's components. Their types can differ, as in uvec2(1) + ivec2(-1, 1).
func (c *checker) common(v value) scalar {
	either := v.parts[0]
	for _, s := range v.parts[1:] {
		if s.format() != either.format() {
			either = c.choose(either, s, func(_, _ *Node) *Node { return c.Variable(Bool, "either") })
		} else {
			either.real, either.wide = either.real || s.real, either.wide || s.wide
			either.digits, either.negative = max(either.digits, s.digits), either.negative || s.negative
		}
	}
	return either
}

// Apply returns the result of a program whose arguments are plain numbers, given as steps of a graph.
func (p *Program) Apply(g *Graph, arguments ...*Node) *Node {
	return g.Rebuild(p.Results[0], map[*Node]*Node{}, func(n Node) *Node {
		if n.Op != Input {
			return nil
		}
		input := p.Inputs[n.Bits]
		return g.Encode(input.Format, arguments[input.Argument])
	})
}

// CheckCombination refuses a program of the two inputs a and b where the order of a reduction would change its
// result. It tries numbers, so it finds honest mistakes and proves nothing.
func CheckCombination(p *Program, format layout.Scalar) error {
	if slices.ContainsFunc(p.Inputs, func(e Element) bool { return e.LookedUp }) || len(p.Results) > 1 {
		return errors.New("it must give one number from the two numbers a and b")
	}
	var g Graph
	apply := func(a, b *Node) *Node { return g.Convert(format, p.Apply(&g, a, b)) }
	differ := func(a, b *Node) bool {
		if a.Op != Const || b.Op != Const || !format.IsFloat() {
			return a.Op == Const && b.Op == Const && a != b
		}
		return math.Abs(a.Value()-b.Value()) > 1e-3*max(1, math.Abs(a.Value()), math.Abs(b.Value()))
	}
	trials := [][3]float64{{2, 3, 5}, {7, 1, 4}, {0, 6, 6}, {1, 0, 9}, {-2, 3, -5}, {4, -1, -3}}
	for _, trial := range trials {
		if !format.IsSigned() && slices.Min(trial[:]) < 0 {
			continue
		}
		a, b, c := g.Whole(format, int(trial[0])), g.Whole(format, int(trial[1])), g.Whole(format, int(trial[2]))
		if differ(apply(a, b), apply(b, a)) || differ(apply(apply(a, b), c), apply(a, apply(b, c))) {
			return errors.New(`it must be associative and commutative, since elements are combined in any order; ` +
				`change each element with vk.map first, and keep an op such as "a + b"`)
		}
	}
	return nil
}
