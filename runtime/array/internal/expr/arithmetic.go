package expr

import (
	"cmp"
	"slices"

	"github.com/vkscript/vkscript/runtime/layout"
)

// binary applies one of GLSL's binary operators, or //, to two scalars.
func (c *checker) binary(operator string, a, b scalar) scalar {
	switch operator {
	case "+", "-", "*":
		return c.arithmetic(operator, a, b)
	case "/", "//", "%":
		return c.divide(operator, a, b)
	case "&", "|", "^":
		return c.bitwise(operator, a, b)
	case "<<", ">>":
		return c.shift(operator, a, b)
	case "&&", "||", "^^":
		return derived(c.Binary(map[string]Op{"&&": And, "||": Or, "^^": Xor}[operator], condition(a), condition(b)))
	}
	return derived(c.compare(operator, a, b))
}

func condition(s scalar) *Node {
	if !s.isBool() {
		fail("a condition must be true or false, not a number; for a mask, write mask != 0")
	}
	return s.node
}

func (c *checker) arithmetic(operator string, a, b scalar) scalar {
	op := map[string]Op{"+": Add, "-": Subtract, "*": Multiply}[operator]
	if a.isInteger() && b.isInteger() {
		digits := max(a.digits, b.digits) + 1
		if op == Multiply {
			digits = a.digits + b.digits
		}
		result := c.onIntegers(operator, a, b, func(a, b *Node) *Node { return c.Binary(op, a, b) })
		return result.bounded(digits, a.negative || b.negative || op == Subtract)
	}
	if op != Multiply && c.needsSplit(a, b) && !a.isBool() && !b.isBool() {
		return derived(c.splitSum(op, a, b))
	}
	return c.onFloats(func(n ...*Node) *Node { return c.Binary(op, n[0], n[1]) }, a, b)
}

func (c *checker) negate(s scalar) scalar {
	if s.isInteger() && s.literal && s.node.Type == I64 && s.node.Bits == 1<<31 {
		return derived(c.Const(I32, s.node.Bits), s) // the least int is written as minus a long
	}
	if s.isInteger() {
		return c.arithmetic("-", derived(c.Whole(I32, 0)), s)
	}
	result := c.onFloats(func(n ...*Node) *Node { return c.Unary(Negate, n[0]) }, s)
	result.narrow = cmp.Or(result.narrow, s.narrow)
	return result
}

func (c *checker) divide(operator string, a, b scalar) scalar {
	integers := a.isInteger() && b.isInteger()
	if integers && (operator != "/" || c.needsInteger || !a.real && !b.real) {
		return c.divideIntegers(operator, a, b)
	}
	function := map[string]string{"/": "vk_divide", "//": "vk_floor_divide", "%": "vk_mod"}[operator]
	// A ratio becomes an integer without its float, so that float need not hold the operands.
	defer set(&c.toInteger, c.toInteger && !integers)()
	result := c.callOnFloats(function, a, b)
	if integers {
		result.ratio = &[2]scalar{a, b}
	}
	return result
}

// divideIntegers rounds towards zero for /, and down for // and %.
func (c *checker) divideIntegers(operator string, a, b scalar) scalar {
	signs := a.negative || b.negative
	result := c.onIntegers(operator, a, b, func(x, y *Node) *Node {
		t := x.Type
		zero, one := c.Whole(t, 0), c.Whole(t, 1)
		isZero := c.Binary(Equal, y, zero)
		quotient := c.Binary(Divide, x, c.Select(isZero, one, y))
		if b.negative { // the least integer divided by -1 overflows, which some devices cannot bear
			flips := c.Binary(Equal, y, c.Whole(t, -1))
			quotient = c.Select(flips, c.Unary(Negate, x), c.Binary(Divide, x, c.Select(c.Binary(Or, isZero, flips), one, y)))
		}
		quotient = c.requireDivisor(quotient, isZero, b)
		if operator != "/" && signs {
			rest := c.Binary(Subtract, x, c.Binary(Multiply, quotient, y))
			roundedUp := c.Binary(And, c.Unary(Not, c.Binary(Equal, rest, zero)), c.Binary(Less, c.Binary(Xor, rest, y), zero))
			quotient = c.Binary(Subtract, quotient, c.Convert(t, roundedUp))
		}
		if operator == "%" {
			return c.Binary(Subtract, x, c.Binary(Multiply, quotient, y))
		}
		return quotient
	})
	result.real = false
	if operator == "%" {
		result.quotient = false
		return result.bounded(b.digits, b.negative)
	}
	exact := a.literal && b.literal && c.divideIntegers("%", a, b).node.Bits == 0
	result.quotient = operator == "/" && (!exact || result.quotient)
	return result.bounded(a.digits, signs)
}

// requireDivisor makes a division by zero an error, at the earliest time that it can be known.
func (c *checker) requireDivisor(quotient, isZero *Node, divisor scalar) *Node {
	unconditional := c.reached.Op == Const && c.reached.Bits != 0
	switch {
	case unconditional && isZero.Op == Const && isZero.Bits != 0:
		fail("it divides an integer by 0")
	case unconditional && divisor.argument > 0:
		if !slices.Contains(c.program.Divisors, divisor.argument-1) {
			c.program.Divisors = append(c.program.Divisors, divisor.argument-1)
		}
		return quotient
	}
	return c.forbid(quotient, isZero, "an integer was divided by 0")
}

// forbid returns a value, and fails the next wait if it is reached while something is wrong.
func (c *checker) forbid(n, wrong *Node, message string) *Node {
	return c.Require(n, c.Unary(Not, c.Binary(And, c.reached, wrong)), message, nil)
}

func needIntegers(operator string, operands ...scalar) {
	for _, s := range operands {
		switch {
		case s.isInteger():
		case operator == "^" && s.isFloat():
			fail("^ is the exclusive or of integers; in GLSL, write pow(a, b) for a power")
		case s.isBool():
			fail("%s takes integers; for conditions, write &&, || and !", operator)
		default:
			fail("%s takes integers, not floats; convert with int(x), and divide with //", operator)
		}
	}
}

func (c *checker) bitwise(operator string, a, b scalar) scalar {
	needIntegers(operator, a, b)
	// A literal or a number is only a pattern of bits here, so it takes the other's type where it can.
	t := max(a.node.Type, b.node.Type)
	if a.isGiven() && !b.isGiven() && holds(b.node.Type, a) {
		t = b.node.Type
	} else if b.isGiven() && !a.isGiven() && holds(a.node.Type, b) {
		t = a.node.Type
	}
	op := map[string]Op{"&": And, "|": Or, "^": Xor}[operator]
	result := derived(c.Binary(op, c.convert(a, t, false).node, c.convert(b, t, false).node), a, b)
	result.real, result.quotient = false, false
	digits, negative := max(a.digits, b.digits), a.negative || b.negative
	for _, mask := range []scalar{a, b} {
		if op == And && !mask.negative {
			digits, negative = min(digits, mask.digits), false
		}
	}
	return result.bounded(digits, negative)
}

// shift shifts every bit out where the count is negative or reaches the width, as NumPy does.
func (c *checker) shift(operator string, a, count scalar) scalar {
	needIntegers(operator, a, count)
	if operator == "<<" && IsInteger(c.leastWidth) && a.node.Type.Size() == 4 {
		a = c.convert(a, c.leastWidth, false)
	}
	t, op := a.node.Type, ShiftLeft
	width, countType := 8*t.Size(), WordType(count.node.Type)
	within := c.Binary(Less, c.Convert(countType, count.node), c.Whole(countType, width))
	by := c.Select(within, c.Convert(U32, count.node), c.Whole(U32, width-1))
	digits := width
	if by.Op == Const {
		digits = a.digits + int(by.Bits)
	}
	if operator == ">>" {
		op, digits = ShiftRight, a.digits
		if by.Op == Const {
			digits = max(a.digits-int(by.Bits), 0)
		}
	}
	shifted := c.Binary(op, a.node, by)
	if op == ShiftLeft || !t.IsSigned() {
		shifted = c.Select(within, shifted, c.Whole(t, 0))
	}
	result := derived(shifted, a)
	result.real, result.quotient = false, false
	return result.bounded(digits, a.negative)
}

// compare is exact for any two numbers, once a literal or a number has been rounded to the float that it meets.
func (c *checker) compare(operator string, a, b scalar) *Node {
	switch operator {
	case "!=":
		return c.Unary(Not, c.compare("==", a, b))
	case ">":
		return c.compare("<", b, a)
	case ">=":
		return c.compare("<=", b, a)
	}
	op := map[string]Op{"<": Less, "<=": LessEqual, "==": Equal}[operator]
	defer set(&c.toInteger, false)()
	switch {
	case a.isBool() && b.isBool() && op == Equal:
		return c.Binary(Equal, a.node, b.node)
	case a.isBool() || b.isBool():
		fail("%s cannot take true or false beside a number; to test a range, write a < x && x < b", operator)
	case a.isInteger() && b.isInteger():
		return c.compareIntegers(op, a, b)
	case c.needsSplit(a, b):
		return c.Binary(op, c.splitSum(Subtract, a, b), c.Float(F32, 0))
	}
	a, b = c.roundedToMeet(a, b), c.roundedToMeet(b, a)
	return c.onFloats(func(n ...*Node) *Node { return c.Binary(op, n[0], n[1]) }, a, b).node
}

// roundedToMeet rounds a literal or a number to the format of a float that it is compared with.
func (c *checker) roundedToMeet(s, other scalar) scalar {
	if !s.isGiven() || other.isGiven() || !other.isFloat() || other.node.Type == F64 {
		return s
	}
	return plain(c.number(s, cmp.Or(other.narrow, F32)))
}

func (c *checker) compareIntegers(op Op, a, b scalar) *Node {
	if holds(I64, a) && holds(I64, b) || !a.negative && !b.negative {
		return c.onIntegers("<", a, b, func(a, b *Node) *Node { return c.Binary(op, a, b) }).node
	}
	// One is a u64 and the other signed, whose sign decides if it is negative.
	signed, whenNegative := a, op != Equal
	if b.negative {
		signed, whenNegative = b, false
	}
	unsigned := c.Binary(op, c.Convert(U64, a.node), c.Convert(U64, b.node))
	return c.Select(c.Binary(Less, signed.node, c.Whole(signed.node.Type, 0)), c.Const(Bool, bitOf(whenNegative)), unsigned)
}

// choose gives yes and no one type, and picks between them by a test on their converted values.
func (c *checker) choose(yes, no scalar, test func(yes, no *Node) *Node) scalar {
	pick := func(yes, no *Node) *Node { return c.Select(test(yes, no), yes, no) }
	switch {
	case yes.isBool() && no.isBool():
		return derived(pick(yes.node, no.node))
	case yes.isInteger() && no.isInteger():
		return c.onIntegers("?", yes, no, pick).bounded(max(yes.digits, no.digits), yes.negative || no.negative)
	}
	work, _ := c.floatType(yes, no)
	if work == F64 && yes.literal && no.literal { // the choice is the device's, which may have no f64
		work = max(F32, c.leastFloat())
		yes, no = c.narrowTo(yes, work), c.narrowTo(no, work)
	}
	return c.onFloats(func(n ...*Node) *Node { return pick(n[0], n[1]) }, yes, no)
}

// leastFloat is F64 where the result asks for it.
func (c *checker) leastFloat() layout.Scalar {
	if c.leastWidth == F64 {
		return F64
	}
	return F32
}

// power is C's pow. On two integers it is exact, where the result is to be an integer.
func (c *checker) power(base, exponent scalar) scalar {
	if base.isInteger() && exponent.isInteger() && (c.toInteger || c.needsInteger) {
		t := I64
		if base.node.Type == U64 {
			t = U64
		}
		result := c.powerOfIntegers(c.convert(base, t, false), exponent)
		result.widened = true
		return result
	}
	if exponent.literal && exponent.node.Value() == 2 {
		return c.onFloats(func(n ...*Node) *Node { return c.Binary(Multiply, n[0], n[0]) }, base)
	}
	return c.callOnFloats("vk_pow", base, exponent)
}

// powerOfIntegers wraps around in the type of the base.
func (c *checker) powerOfIntegers(base, exponent scalar) scalar {
	word := WordType(base.node.Type)
	power := c.Call(word, word.String()+"_power", c.Convert(word, base.node), c.Convert(word, exponent.node))
	if exponent.negative {
		negative := c.Binary(Less, exponent.node, c.Whole(exponent.node.Type, 0))
		power = c.forbid(power, negative, "an integer was raised to a negative power, which needs floats")
	}
	return derived(c.Convert(base.node.Type, power), base)
}

func (c *checker) callOnFloats(function string, operands ...scalar) scalar {
	return c.onFloats(func(n ...*Node) *Node { return c.Call(n[0].Type, function, n...) }, operands...)
}

// set changes a setting of the checker, and returns what changes it back.
func set[T any](setting *T, value T) func() {
	before := *setting
	*setting = value
	return func() { *setting = before }
}
