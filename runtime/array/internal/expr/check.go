package expr

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spell"
)

// checker gives types to a parsed expression, and makes its steps.
type checker struct {
	Graph
	Context
	arguments  []Argument
	program    Program
	real       Type // the float that the caller's numbers are
	components int  // of all values so far

	// These say what is known of the part being checked, from the expression around it.
	leastWidth   Type             // a 64-bit result, which steps must be as wide as, or 0
	toInteger    bool             // its value will be converted to a 32- or 64-bit integer
	needsInteger bool             // only an integer will do, as in an index
	reached      *Node            // whether its value is used, given the conditions around it
	parameters   map[string]value // inside a function that is defined by an expression
}

func newChecker(arguments []Argument, context Context) *checker {
	c := &checker{Context: context, arguments: arguments, real: F32}
	c.reached = c.Const(Bool, 1)
	c.toInteger = IsInteger(c.Result) && c.Result.Size() >= 4
	if c.Result != 0 && c.Result.Size() == 8 {
		c.leastWidth = c.Result
	}
	long := slices.ContainsFunc(arguments, func(a Argument) bool {
		return a.Element != nil && a.Element.Scalar != 0 && a.Element.Scalar.Size() == 8
	})
	if c.Result == F64 || long && c.HasF64 {
		c.real = F64
	}
	return c
}

// value is a scalar, a vector, an array, or a matrix with its columns one after the other.
type value struct {
	parts []scalar
	rows  int // of a matrix
}

func single(s scalar) value { return value{parts: []scalar{s}} }

func (v value) String() string {
	switch {
	case v.rows > 0:
		return fmt.Sprintf("a matrix of %d columns and %d rows", len(v.parts)/v.rows, v.rows)
	case len(v.parts) > 1:
		return fmt.Sprintf("a vector of %d", len(v.parts))
	}
	return "a scalar"
}

func (v value) scalar() scalar {
	if len(v.parts) != 1 {
		fail("one number or boolean is needed where there is %s", v)
	}
	return v.parts[0]
}

// each applies a step to the like components of some values. A scalar goes with every component.
func each(step func(s ...scalar) scalar, operands ...value) value {
	model := slices.MaxFunc(operands, func(a, b value) int { return len(a.parts) - len(b.parts) })
	result := value{make([]scalar, len(model.parts)), model.rows}
	for i := range result.parts {
		components := make([]scalar, len(operands))
		for k, v := range operands {
			if len(v.parts) != 1 && (len(v.parts) != len(model.parts) || v.rows != model.rows) {
				fail("%s does not go with %s", v, model)
			}
			components[k] = v.parts[min(i, len(v.parts)-1)]
		}
		result.parts[i] = step(components...)
	}
	return result
}

func (c *checker) check(tree *syntax) value {
	p, v := c.locate(tree)
	if p != nil {
		return c.counted(c.load(*p))
	}
	return v
}

// counted holds the expression to its limit. Steps that are repeated or constant add no node, but they take time.
func (c *checker) counted(v value) value {
	const mostRepeats = 16
	c.components += len(v.parts)
	if c.Size() > MaxSteps || c.components > mostRepeats*MaxSteps {
		fail("it has more than %d steps", MaxSteps)
	}
	return v
}

// compute checks any tree but a buffer's name, a member or an index.
func (c *checker) compute(tree *syntax) value {
	switch tree.kind {
	case literalSyntax:
		return single(c.literal(tree.text))
	case nameSyntax:
		return c.name(tree.text)
	case unarySyntax:
		return c.unary(tree.text, tree.operands[0])
	case binarySyntax:
		return c.binaryOf(tree.text, tree.operands[0], tree.operands[1])
	case choiceSyntax:
		test := c.condition(tree.operands[0])
		yes, no := c.checkWhen(test, tree.operands[1]), c.checkWhen(c.Unary(Not, test), tree.operands[2])
		return each(func(s ...scalar) scalar { return c.choose(s[0], s[1], func(_, _ *Node) *Node { return test }) }, yes, no)
	}
	return c.call(tree)
}

// condition checks a truth value, whose numbers owe nothing to the type of the result around it.
func (c *checker) condition(tree *syntax) *Node {
	defer set(&c.needsInteger, false)()
	defer set(&c.toInteger, false)()
	return condition(c.check(tree).scalar())
}

// checkWhen checks a part whose value is used only if the condition holds.
func (c *checker) checkWhen(condition *Node, tree *syntax) value {
	defer set(&c.reached, c.Binary(And, c.reached, condition))()
	return c.check(tree)
}

func (c *checker) checkInteger(tree *syntax) value {
	defer set(&c.needsInteger, true)()
	return c.check(tree)
}

func (c *checker) index(tree *syntax) scalar {
	defer set(&c.leastWidth, 0)()
	s := c.checkInteger(tree).scalar()
	needIntegers("[ ]", s)
	return s
}

func (c *checker) literal(text string) scalar {
	lower := strings.ToLower(text)
	hex := strings.HasPrefix(lower, "0x")
	if !hex && strings.ContainsAny(lower, ".ef") {
		digits := strings.TrimRight(lower, "lhf")
		x, err := strconv.ParseFloat(digits, 64)
		format, known := map[string]layout.Scalar{"": 0, "f": F32, "lf": F64, "hf": layout.F16}[lower[len(digits):]]
		if err != nil && !math.IsInf(x, 0) || !known || strings.Contains(digits, "_") {
			fail("'%s' is not a number", text)
		}
		s := scalar{node: c.Float(F64, x), literal: true, narrow: F32}
		if format != 0 {
			return c.narrowTo(s, format)
		}
		return s
	}
	digits := strings.TrimRight(lower, "uls")
	n, err := strconv.ParseUint(digits, 0, 64)
	suffix := lower[len(digits):]
	if err != nil || strings.ContainsAny(digits, "_o") || !slices.Contains([]string{"", "u", "l", "ul", "s", "us"}, suffix) {
		fail("'%s' is not a number, or has more than 64 bits", text)
	}
	unsigned := strings.HasPrefix(suffix, "u")
	t := I32
	switch long := strings.HasSuffix(suffix, "l") || n > math.MaxUint32; {
	case long && (unsigned || hex && suffix == "" || n > math.MaxInt64):
		t = U64
	case !long && (unsigned || hex && n > math.MaxInt32):
		t = U32
	case long || n > math.MaxInt32:
		t = I64
	}
	return derived(c.Const(t, n))
}

func (c *checker) name(name string) value {
	if v, ok := c.parameters[name]; ok {
		return v
	}
	at := c.find(name)
	switch {
	case at >= 0:
		return single(c.numberArgument(at))
	case name == "true" || name == "false":
		return single(derived(c.Const(Bool, bitOf(name == "true"))))
	case name == "i" && c.PositionDigits > 0:
		c.program.HasPosition = true
		t := U32
		if c.PositionDigits > 32 {
			t = U64
		}
		return single(scalar{node: c.Make(Node{Op: Position, Type: t}), digits: c.PositionDigits})
	}
	var names []string
	if c.PositionDigits > 0 {
		names = append(names, "i")
	}
	for _, argument := range c.arguments {
		names = append(names, argument.Name)
	}
	hint := ""
	if near := spell.Nearest(name, names); near != "" {
		hint = "; did you mean '" + near + "'?"
	}
	fail("'%s' is not among its names (%s)%s", name, strings.Join(names, ", "), hint)
	return value{}
}

// find returns the place of an argument, or -1.
func (c *checker) find(name string) int {
	if c.parameters != nil {
		return -1
	}
	return slices.IndexFunc(c.arguments, func(a Argument) bool { return a.Name == name })
}

func (c *checker) numberArgument(at int) scalar {
	class := c.arguments[at].Class
	s := scalar{argument: at + 1, digits: int(class.Digits), negative: true, real: class.Digits > 0}
	switch {
	case class.Bool:
		return derived(c.Convert(Bool, c.number(s, U32)))
	case class.Digits == 0:
		s.node = c.number(s, c.real)
	case class.Digits <= 31:
		s.node = c.number(s, I32)
	case class.Digits <= 63:
		s.node = c.number(s, I64)
	default:
		s.node = c.number(s, U64)
	}
	// Heeding the sign would give each sign a kernel of its own, so it counts only where it decides a type.
	if c.needsInteger || class.Digits == 64 || slices.ContainsFunc(c.arguments, func(a Argument) bool {
		return a.Element != nil && a.Element.Scalar == U64
	}) {
		s.negative = class.Negative
	}
	return s
}

func (c *checker) unary(operator string, operand *syntax) value {
	switch operator {
	case "!":
		return single(derived(c.Unary(Not, c.condition(operand))))
	case "~":
		return each(func(s ...scalar) scalar {
			needIntegers("~", s[0])
			result := derived(c.Unary(Not, s[0].node), s[0])
			result.real = false
			return result
		}, c.checkInteger(operand))
	case "-":
		return each(func(s ...scalar) scalar { return c.negate(s[0]) }, c.check(operand))
	}
	return c.check(operand)
}

func (c *checker) binaryOf(operator string, left, right *syntax) value {
	var a, b value
	switch operator {
	case "&&", "||":
		first := c.condition(left)
		goesOn := first
		if operator == "||" {
			goesOn = c.Unary(Not, first)
		}
		defer set(&c.reached, c.Binary(And, c.reached, goesOn))()
		a, b = single(derived(first)), single(derived(c.condition(right)))
	case "&", "|", "^", "<<", ">>":
		a, b = c.checkInteger(left), c.checkInteger(right)
	case "<", "<=", ">", ">=", "==", "!=":
		defer set(&c.needsInteger, false)()
		defer set(&c.toInteger, false)()
		a, b = c.check(left), c.check(right)
		if operator != "==" && operator != "!=" {
			return single(c.binary(operator, a.scalar(), b.scalar()))
		}
		// Vectors are equal if all their components are.
		return c.combine(map[string]string{"==": "&&", "!=": "||"}[operator], c.eachBinary(operator, a, b))
	default:
		a, b = c.check(left), c.check(right)
	}
	if operator == "*" && a.rows+b.rows > 0 && len(a.parts) > 1 && len(b.parts) > 1 {
		return c.matrixProduct(a, b)
	}
	return c.eachBinary(operator, a, b)
}

func (c *checker) eachBinary(operator string, a, b value) value {
	return each(func(s ...scalar) scalar { return c.binary(operator, s[0], s[1]) }, a, b)
}

// combine joins a value's components with an operator.
func (c *checker) combine(operator string, v value) value {
	result := v.parts[0]
	for _, s := range v.parts[1:] {
		result = c.binary(operator, result, s)
	}
	return single(result)
}
