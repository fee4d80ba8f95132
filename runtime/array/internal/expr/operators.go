package expr

import (
	"cmp"

	"github.com/vkscript/vkscript/runtime/layout"
)

// Promote returns the format in which two meet, by NumPy's rules. The exception is that the result is f64 only where an
// operand has 64 bits.
func Promote(a, b layout.Scalar) layout.Scalar {
	if a == b {
		return a
	}
	candidates := []layout.Scalar{layout.U8, layout.I8, layout.U16, layout.I16, U32, I32, U64, I64}
	if a.IsFloat() || b.IsFloat() {
		candidates = []layout.Scalar{layout.F16, layout.BF16, F32}
	}
	fits := func(t, operand layout.Scalar) bool {
		if operand.IsFloat() {
			return t == operand || t.Size() > operand.Size()
		}
		return Digits(operand) <= Digits(t) && (t.IsSigned() || !operand.IsSigned())
	}
	for _, t := range candidates {
		if fits(t, a) && fits(t, b) && (!t.IsFloat() || t == F32 || t == a || t == b) {
			return t
		}
	}
	return FloatFor(a, b)
}

// FloatFor returns the float that integers become: f32, or f64 where one has 64 bits.
func FloatFor(formats ...layout.Scalar) layout.Scalar {
	for _, format := range formats {
		if format.Size() == 8 {
			return F64
		}
	}
	return F32
}

// OperatorFormat returns the format of an operator's result. A number takes the type of the buffer beside it, unless it
// has a fraction that the buffer's type cannot hold.
func OperatorFormat(operator string, operands []Argument, hasF64 bool) (format layout.Scalar) {
	fraction, doubles, float := operator == "/", hasF64, F32
	for _, operand := range operands {
		if operand.Element == nil {
			fraction = fraction || operand.Class.Digits == 0
		} else {
			format = Promote(cmp.Or(format, operand.Element.Scalar), operand.Element.Scalar)
			doubles, float = doubles || operand.Element.Scalar == F64, FloatFor(float, operand.Element.Scalar)
		}
	}
	if fraction && !format.IsFloat() {
		format = float
	}
	if format == F64 && !doubles {
		return F32
	}
	return format
}

// Operator makes the program for one of + - * / // % and ^ on two operands, or for - on one. The operands' elements
// are numbers or vectors. The steps are those of an expression, done in the type that NumPy gives the result.
func Operator(operator string, operands []Argument, hasF64 bool) (program *Program, err error) {
	defer catch(&err)
	format := OperatorFormat(operator, operands, hasF64)
	c := newChecker(operands, Context{Result: format, HasF64: hasF64})
	c.leastWidth, c.toInteger = 0, false
	values := make([]value, len(operands))
	for i, operand := range operands {
		if operand.Element != nil {
			values[i] = c.load(place{argument: i, typ: operand.Element})
		} else {
			values[i] = single(c.numberArgument(i))
		}
		values[i] = each(func(s ...scalar) scalar { return c.promoted(operator, s[0], format) }, values[i])
	}
	program = c.finish(each(func(s ...scalar) scalar {
		switch {
		case len(s) == 1:
			return derived(c.Unary(Negate, s[0].node))
		case operator != "^":
			return c.binary(operator, s[0], s[1])
		case format.IsFloat():
			return c.power(s[0], s[1])
		}
		return c.powerOfIntegers(s[0], s[1])
	}, values...))
	program.Natural = format
	return program, nil
}

// promoted converts an operand to the format of an operator's result.
func (c *checker) promoted(operator string, s scalar, format layout.Scalar) scalar {
	switch {
	case s.argument > 0:
		number := c.element(c.number(s, format), format)
		if !format.IsFloat() { // it stays a number, so that a division by 0 is found at the call
			number.argument, number.negative = s.argument, c.arguments[s.argument-1].Class.Negative
		}
		return number
	case s.isInteger() && format == F32 && (operator == "+" || operator == "-" || operator == "%" || operator == "//"):
		return s // digits that rounding would take can decide these results
	}
	return c.convert(s, ValueType(format), true)
}

// Move makes the program that converts each number of an element to a format.
func Move(element *layout.Type, format layout.Scalar) (program *Program, err error) {
	defer catch(&err)
	c := newChecker([]Argument{{Name: "the buffer", Element: element}}, Context{Result: format})
	return c.finish(c.load(place{typ: element})), nil
}

// Products makes the program that multiplies its first input by each of some others, in a type.
func Products(first, other layout.Scalar, count int, t Type) *Program {
	var g Graph
	p := &Program{Natural: t, Cost: count}
	factor := func(format layout.Scalar) *Node {
		at := len(p.Inputs)
		p.Inputs = append(p.Inputs, Element{Argument: at, Format: format})
		return g.Convert(t, g.Decode(format, g.Make(Node{Op: Input, Type: WordType(format), Bits: uint64(at)})))
	}
	shared := factor(first)
	for range count {
		p.Results = append(p.Results, g.Binary(Multiply, shared, factor(other)))
	}
	return p
}

// Index makes the program whose first input is a position on an axis, which may count from -1 at its end. The axis'
// length is its first number. A position outside fails the next wait, with a message that starts with the call's name,
// unless that is empty.
//
// Without a format, the result is the position from 0, or the length for one that is outside. With one, it is the
// element of that format which the second input has there.
func Index(call string, index, format layout.Scalar, t Type) *Program {
	var g Graph
	p := &Program{Natural: cmp.Or(format, t), Inputs: []Element{{Format: index}}, Cost: 4}
	given := g.Decode(index, g.Make(Node{Op: Input, Type: WordType(index)}))
	wide := max(WordType(index), t)
	length, position := g.Convert(wide, g.Make(Node{Op: Number, Type: t, Format: t})), g.Convert(wide, given)
	if index.IsSigned() {
		position = g.Select(g.Binary(Less, given, g.Whole(given.Type, 0)), g.Binary(Add, position, length), position)
	}
	inside := g.Binary(Less, position, length)
	if call != "" {
		// A device may have no way to report 64 bits.
		small, pattern := g.Convert(I32, given), "%d"
		if !index.IsSigned() {
			small, pattern = g.Convert(U32, given), "%u"
		}
		isSmall := g.Binary(Equal, g.Convert(given.Type, small), given)
		position = g.Require(position, g.Binary(Or, inside, isSmall), call+": an index of more than 32 bits is out of range for its axis", nil)
		position = g.Require(position, g.Binary(Or, inside, g.Unary(Not, isSmall)), call+": the index "+pattern+" is out of range for its axis", small)
	}
	if format == 0 {
		p.Results = []*Node{g.Convert(t, g.Select(inside, position, length))}
		return p
	}
	p.Inputs = append(p.Inputs, Element{Argument: 1, Format: format, LookedUp: true})
	found := g.Make(Node{Op: Lookup, Type: WordType(format), Bits: 1, A: g.Select(inside, position, g.Whole(wide, 0))})
	p.Results = []*Node{g.Decode(format, found)}
	return p
}

// Constant makes the program whose result is its first number, in a format.
func Constant(format layout.Scalar) *Program {
	var g Graph
	return &Program{Natural: format, Results: []*Node{g.Make(Node{Op: Number, Type: ValueType(format), Format: format})}}
}

// Short makes the program that gives its integer input back, and fails the next wait unless that fits in some bits.
func Short(format layout.Scalar, bits int, message string) *Program {
	var g Graph
	word := g.Make(Node{Op: Input, Type: WordType(format)})
	fits := g.Binary(Less, word, g.Const(word.Type, 1<<min(bits, Digits(format))))
	return &Program{Natural: format, Inputs: []Element{{Format: format}}, Cost: 1, Results: []*Node{g.Decode(format, g.Require(word, fits, message, nil))}}
}
