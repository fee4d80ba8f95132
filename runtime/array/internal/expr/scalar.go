package expr

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/vkscript/vkscript/runtime/layout"
)

// scalar is one number or boolean of an expression, with what the rules need to know beyond its node's type.
type scalar struct {
	node *Node
	// narrow is the format that it stands for, where that has fewer bits than its node: an f16 element, or an f32
	// that is carried in f64 because a large integer went into it.
	narrow layout.Scalar
	// literal is set for a constant in the text, which takes the float type of what it meets.
	literal bool
	// argument is 1 more than its place among the arguments, if it is one of the caller's numbers.
	argument int
	// ratio has the two integers that it is the quotient of, so that it can become an integer without rounding.
	ratio *[2]scalar

	// The rest is for integers.
	digits   int  // its magnitude is at most 2^digits
	negative bool // it may be negative
	real     bool // one of the caller's numbers went into it, so / keeps fractions
	wide     bool // an element of 32 or 64 bits went into it
	widened  bool // its type was changed only to make room for a literal or a number
	quotient bool // a / on integers went into it, and dropped a fraction
}

func (s scalar) isInteger() bool { return IsInteger(s.node.Type) }
func (s scalar) isFloat() bool   { return s.node.Type.IsFloat() }
func (s scalar) isBool() bool    { return s.node.Type == Bool }

// isGiven tells whether the host knows the value, and so can round it to any type directly.
func (s scalar) isGiven() bool { return s.literal || s.argument > 0 }

// format returns the type that the value has as a result.
func (s scalar) format() layout.Scalar {
	if s.isFloat() && s.narrow != 0 {
		return ValueType(s.narrow)
	}
	return s.node.Type
}

// plain wraps a node of which nothing more is known than its type.
func plain(n *Node) scalar {
	return scalar{node: n, digits: Digits(n.Type), negative: n.Type.IsSigned()}
}

// bounded notes what is known of an integer result, unless it may have wrapped around.
func (s scalar) bounded(digits int, negative bool) scalar {
	t := s.node.Type
	s.digits, s.negative = digits, negative
	if s.node.Op == Const {
		magnitude := s.node.Bits
		s.negative = s.node.Value() < 0
		if s.negative {
			magnitude = -magnitude
		}
		s.digits = min(bits.Len64(magnitude), Digits(t))
	} else if digits > Digits(t) || negative && !t.IsSigned() {
		s.digits, s.negative = Digits(t), t.IsSigned()
	}
	return s
}

// derived returns the result of a step on the given operands.
func derived(n *Node, from ...scalar) scalar {
	s := plain(n)
	s.literal = n.Op == Const
	for _, operand := range from {
		s.literal = s.literal && operand.literal
		if operand.isInteger() && s.isInteger() {
			s.real, s.wide = s.real || operand.real, s.wide || operand.wide
			s.widened, s.quotient = s.widened || operand.widened, s.quotient || operand.quotient
		}
	}
	return s.bounded(s.digits, s.negative)
}

// holds tells whether an integer type has room for every value that s may have.
func holds(t Type, s scalar) bool { return s.digits <= Digits(t) && (t.IsSigned() || !s.negative) }

// convert gives s another type. Unless the text asked for that, a quotient must not become a float.
func (c *checker) convert(s scalar, t Type, asked bool) scalar {
	if s.quotient && t.IsFloat() && !asked {
		fail("a / on two integers drops the fraction, and its result then becomes a float; " +
			"write float(a) / b to keep the fraction, or a // b to round down")
	}
	if s.ratio != nil && IsInteger(t) {
		s = c.divideIntegers("/", s.ratio[0], s.ratio[1])
	}
	var n *Node
	if s.argument > 0 && t != Bool && !s.isBool() && (t.IsFloat() || s.isInteger()) {
		n = c.number(s, t)
	} else {
		n = c.Convert(t, s.node)
	}
	result := derived(n, s)
	if s.isInteger() && result.isInteger() {
		return result.bounded(s.digits, s.negative)
	} else if s.isBool() && result.isInteger() {
		return result.bounded(1, false)
	}
	return result
}

// number returns a literal or one of the caller's numbers as the host rounds it to a format.
func (c *checker) number(s scalar, format layout.Scalar) *Node {
	if s.argument == 0 {
		return c.Float(ValueType(format), Round(format, s.node.Value()))
	}
	return c.Make(Node{Op: Number, Type: ValueType(format), Format: format, Bits: uint64(s.argument - 1)})
}

// floatType returns the float type that some operands meet in, and the one that their result is shown as. They differ
// where f32 could not hold an integer among them.
func (c *checker) floatType(operands ...scalar) (work, shown Type) {
	work, shown = F32, F32
	literals := true
	for _, s := range operands {
		literals = literals && s.literal
		switch {
		case s.isBool():
			fail("true and false are not numbers here; write float(condition), or condition ? a : b")
		case s.literal:
		case s.argument > 0:
			shown = max(shown, c.real)
		case s.isFloat():
			work, shown = max(work, s.node.Type), max(shown, s.format())
		case s.digits > Digits(F32) && c.HasF64:
			work = F64
			if s.node.Type.Size() == 8 {
				shown = max(shown, c.real)
			}
		case s.wide && s.digits > Digits(F32) && c.toInteger:
			fail("a 32- or 64-bit integer would pass through f32, since the device has no f64; " +
				"keep to integers, as in x * 3 // 2, or write float(x) to round it")
		}
	}
	if c.leastWidth == F64 {
		shown = F64
	}
	if literals {
		return F64, shown
	}
	return max(work, shown), shown
}

// onFloats converts operands to the float type that they meet in, and applies a step to them.
func (c *checker) onFloats(step func(n ...*Node) *Node, operands ...scalar) scalar {
	work, shown := c.floatType(operands...)
	nodes := make([]*Node, len(operands))
	for i, s := range operands {
		nodes[i] = c.convert(s, work, false).node
	}
	result := derived(step(nodes...), operands...)
	if result.isFloat() && shown != work {
		result.narrow = shown
	}
	return result
}

// integerType returns the type that two integers meet in: the usual one of GLSL, if that holds both.
func (c *checker) integerType(operator string, a, b scalar) (t Type, widened bool) {
	wraps := operator == "+" || operator == "-" || operator == "*"
	usual := max(a.node.Type, b.node.Type) // they are listed signed before unsigned, and narrow before wide
	candidates := []Type{usual, I32, I64}
	if usual.Size() == 8 {
		candidates[1] = I64
	}
	signedOperand := a.node.Type.IsSigned() || b.node.Type.IsSigned()
	if usual == U32 && (operator == "-" && signedOperand || (a.real || b.real) && wraps) {
		candidates = candidates[1:] // the result may be negative
	}
	if operator == "*" && (a.real || b.real) && a.digits+b.digits > Digits(I32) && usual != U64 {
		candidates = []Type{I64}
	}
	if least := c.leastWidth; wraps && (IsInteger(least) || least == F64 && candidates[0] == I32) && usual.Size() == 4 {
		candidates = []Type{min(least, U64), I64}
		if least == F64 || operator == "-" || a.negative || b.negative {
			candidates = candidates[1:]
		}
	}
	for _, t := range candidates {
		if holds(t, a) && holds(t, b) {
			return t, t != usual && (a.literal || b.literal || a.real || b.real) || t != a.node.Type && b.real || t != b.node.Type && a.real
		}
	}
	if !wraps || !a.isGiven() && !b.isGiven() {
		fail("no integer type holds both a u64 and a negative number; convert one, as in int64_t(x)")
	}
	return U64, false
}

// onIntegers converts two integers to the type that they meet in, and applies a step to them.
func (c *checker) onIntegers(operator string, a, b scalar, step func(a, b *Node) *Node) scalar {
	t, widened := c.integerType(operator, a, b)
	result := derived(step(c.convert(a, t, false).node, c.convert(b, t, false).node), a, b)
	result.widened = result.widened || widened
	return result
}

// split returns two floats whose sum is s, more exactly than one f32 could be.
func (c *checker) split(s scalar) (high, low *Node) {
	high = c.convert(s, F32, false).node
	switch t := s.node.Type; {
	case s.argument > 0:
		return high, c.Make(Node{Op: NumberRest, Type: F32, Format: F32, Bits: uint64(s.argument - 1)})
	case s.literal && !math.IsInf(high.Value(), 0):
		return high, c.Float(F32, s.node.Value()-high.Value())
	case s.isInteger() && !s.literal:
		// Each piece of 16 bits is exact as a float, and so is the running sum, which the first piece makes small.
		low = c.Unary(Negate, high)
		for shift := 8*t.Size() - 16; shift >= 0; shift -= 16 {
			piece := c.Binary(And, s.node, c.Const(t, 0xffff<<shift))
			low = c.Binary(Add, low, c.Convert(F32, piece))
		}
		return high, low
	}
	return high, c.Float(F32, 0)
}

// needsSplit tells whether a sum of a and b would lose an integer's digits, for want of f64.
func (c *checker) needsSplit(a, b scalar) bool {
	large := func(s scalar) bool { return s.isInteger() && !s.isGiven() && s.digits > Digits(F32) }
	return !c.HasF64 && !c.toInteger && (large(a) || large(b))
}

// splitSum adds or subtracts in pairs of f32.
func (c *checker) splitSum(op Op, a, b scalar) *Node {
	aHigh, aLow := c.split(a)
	bHigh, bLow := c.split(b)
	sum := c.Binary(op, aHigh, bHigh)
	// What that sum rounded off joins the low parts, so that the result is rounded only once.
	fromB := c.Binary(Subtract, sum, aHigh)
	lost := c.Binary(Add, c.Binary(Subtract, aHigh, c.Binary(Subtract, sum, fromB)), c.Binary(op, c.Unary(Negate, fromB), bHigh))
	return c.Select(c.Call(Bool, "isinf", sum), sum, c.Binary(Add, sum, c.Binary(Add, lost, c.Binary(op, aLow, bLow))))
}

// narrowTo rounds a value to a format that may be narrower than a step, as a cast does.
func (c *checker) narrowTo(s scalar, format layout.Scalar) scalar {
	result := c.convert(s, cmp.Or(map[layout.Scalar]Type{Bool: Bool}[format], ValueType(format)), true)
	result.literal = result.literal && result.isInteger()
	result.real, result.widened, result.quotient = false, false, false
	if format.Size() >= 4 {
		return result
	}
	rounded := c.Decode(format, c.Encode(format, result.node))
	if s.isGiven() && format.IsFloat() && !s.isBool() {
		rounded = c.number(s, format)
	}
	return c.element(rounded, format)
}

// element describes the value of an element in a format.
func (c *checker) element(n *Node, format layout.Scalar) scalar {
	s := scalar{node: n, digits: Digits(format), negative: format.IsSigned(), wide: format.Size() >= 4}
	if format.Size() < 4 {
		s.narrow = format
	}
	return s
}
