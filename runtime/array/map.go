package array

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// Operand is an array, or else a number or a boolean. Name is what an expression calls it.
type Operand struct {
	Name   string
	Array  *Array
	Number layout.Value
}

// Args are the operands of an expression by name. Each is an *Array, a *gpu.Buffer, a *gpu.Image, a number or a bool.
type Args map[string]any

func operandOf(name string, value any) Operand {
	switch value := value.(type) {
	case Operand:
		return value
	case *Array:
		return Operand{Name: name, Array: value, Number: layout.Value{Kind: layout.ValueNil}}
	case *gpu.Buffer:
		return Operand{Name: name, Array: Of(value)}
	case *gpu.Image:
		return Operand{Name: name, Array: OfImage(value)}
	}
	return Operand{Name: name, Number: layout.Go.Inspect(value)}
}

// Operands lists the arguments.
func (args Args) Operands() (operands []Operand) {
	for name, value := range args {
		operands = append(operands, operandOf(name, value))
	}
	return operands
}

// operands is the arguments of an expression or an operator, as a program and its node need them.
type operands struct {
	arguments []expr.Argument
	arrays    []*Array
	numbers   []number
}

func (c *call) unpack(given []Operand) operands {
	o := operands{make([]expr.Argument, len(given)), make([]*Array, len(given)), make([]number, len(given))}
	for i, operand := range given {
		o.arguments[i].Name = operand.Name
		if operand.Array != nil {
			o.arrays[i] = c.input(operand.Name, operand.Array)
			o.arguments[i].Element = o.arrays[i].typ
			continue
		}
		var ok bool
		o.numbers[i], o.arguments[i].Class, ok = numberOf(operand.Number)
		if !ok {
			refuse("%s must be a buffer, a number or a boolean, got %s", operand.Name, operand.Number)
		}
	}
	return o
}

// varying returns the numbers of the operands that [description.varying] was given. Each call of the recipe puts its own
// in their place, once they have passed check.
func (c *call) varying(o operands, check func([]Operand)) []number {
	check(c.described.operands)
	c.checkOperands = check
	for i, a := range o.arrays {
		o.numbers[i].operand = (i + 1) * flag(a == nil)
	}
	return o.numbers
}

func (p *program) checkDivisors(given []Operand) {
	for _, at := range p.Divisors {
		if divisor, _, _ := numberOf(given[at].Number); divisor.value == 0 {
			refuse("it divides an integer by %s, which is 0", given[at].Name)
		}
	}
}

// checkOperator also refuses a number that the integers of an operator's result cannot hold.
func (p *program) checkOperator(given []Operand) {
	p.checkDivisors(given)
	for i := range given {
		if given[i].Array == nil && !p.Natural.IsFloat() {
			if _, err := layout.ScalarBits(p.Natural, given[i].Number); err != nil {
				refuse("%w; cast the buffer to a type that holds it first", err)
			}
		}
	}
}

func sortByName(given []Operand) {
	for i := 1; i < len(given); i++ { // they are few, and too large to pass to a comparison
		for j := i; j > 0 && given[j].Name < given[j-1].Name; j-- {
			given[j], given[j-1] = given[j-1], given[j]
		}
	}
}

// unpackNamed checks the names of an expression's operands, and puts them in order.
func (c *call) unpackNamed(given []Operand) operands {
	sortByName(given)
	for _, operand := range given {
		switch name := operand.Name; {
		case !expr.IsName(name):
			refuse("the arguments need names such as x or scale, got %q", name)
		case name == "i":
			refuse("an argument cannot be named 'i', which is the position")
		case name == "true" || name == "false":
			refuse("an argument cannot be named '%s', which GLSL reserves", name)
		}
	}
	return c.unpack(given)
}

// expression returns the program for a text whose position counts so many elements.
func (c *call) expression(text string, o operands, result layout.Scalar, count int) *program {
	context := expr.Context{Result: result, PositionDigits: 63, HasF64: c.hasF64}
	for _, digits := range [...]int{32, 30, 24} {
		if count <= 1<<digits && count < c.longCount {
			context.PositionDigits = digits
		}
	}
	return c.program(text, func() (*expr.Program, error) { return expr.Compile(text, o.arguments, context) },
		o.arguments, -1, int(result), context.PositionDigits)
}

// MapOptions are the options of Map.
type MapOptions struct {
	Result
	// Name is what profiles call the kernel, in place of its expression.
	Name string
}

// Map evaluates a GLSL expression at every position of its arrays, which are repeated to one shape by NumPy's rule.
func (l Library) Map(expression string, args Args, opts MapOptions) (*Array, error) {
	return l.MapOperands(expression, args.Operands(), opts)
}

// MapOperands is Map for operands in a list, which it sorts.
func (l Library) MapOperands(expression string, args []Operand, opts MapOptions) (*Array, error) {
	sortByName(args)
	describe := func(d *description) { d.text(expression).text(opts.Name).varying(args).result(opts.Result) }
	return l.usual("vk.map", describe, func(c *call) *Array {
		c.name = cmp.Or(opts.Name, mapName(expression))
		o := c.unpackNamed(args)
		p := c.expression(expression, o, opts.format(), 0)
		shape := c.mapShape(p, o, opts.Out)
		if count := product(shape); p.HasPosition && count > min(1<<24, c.longCount-1) {
			p = c.expression(expression, o, opts.format(), count)
		}
		numbers := c.varying(o, p.checkDivisors)
		t := opts.resultType(p.Natural, len(p.Results), func(out layout.Scalar) bool { return p.IsBool || p.FitsAnyInteger && out.Size() >= 4 })
		return returned(opts.Out, c.evaluate(p, c.output("out", opts.Out, t, shape), o.arrays, numbers...))
	})
}

func mapName(expression string) string {
	const longest = 40
	if len(expression) > longest || strings.ContainsAny(expression, "\n\t") {
		expression = strings.Join(strings.Fields(expression[:min(len(expression), 4*longest)]), " ")
	}
	if len(expression) > longest {
		expression = strings.ToValidUTF8(expression[:longest-3], "") + "..."
	}
	return "vk.map(" + expression + ")"
}

// mapShape returns the shape of a map's result. It gives that shape to each flat argument with as many elements.
func (c *call) mapShape(p *program, o operands, out *Array) (shape []int) {
	var largest, largestLookedUp *Array
	spread := make([]int, 0, 8) // the arguments that are read at the result's own positions
	for i, a := range o.arrays {
		uses := func(lookedUp bool) bool {
			return slices.ContainsFunc(p.Inputs, func(e expr.Element) bool { return e.Argument == i && e.LookedUp == lookedUp })
		}
		switch {
		case a == nil:
		case uses(true) && !uses(false):
			largestLookedUp = larger(largestLookedUp, a)
		default:
			spread, largest = append(spread, i), larger(largest, a)
		}
	}
	if largest == nil {
		largest = cmp.Or(out, largestLookedUp)
		if largest == nil {
			refuse("it needs a buffer among its arguments, or out, to know how many results to make")
		}
	}
	shape = largest.shape
	for _, i := range spread {
		a := o.arrays[i]
		joint, fits := broadcastShape(shape, a.shape)
		if len(a.shape) == 1 && a.count() == largest.count() && len(largest.shape) > 1 && (!fits || out != nil && out.count() == a.count()) {
			v, _ := a.reshaped(largest.shape)
			o.arrays[i] = a.viewed(v, a.typ)
		} else if fits {
			shape = joint
		} else {
			refuse("argument '%s' has the shape %s, which does not fit the result's %s", o.arguments[i].Name, shapeText(a.shape), shapeText(largest.shape))
		}
	}
	if out != nil && out.count() != countOf(shape) {
		if _, fits := (view{0, shape, shape}).broadcast(out.shape); fits {
			return out.shape
		}
	}
	return shape
}

// larger returns the array with more elements, or more axes. An empty one makes the result empty, and so comes first.
func larger(a, b *Array) *Array {
	if a == nil || a.count() > 0 && (b.count() == 0 || b.count() > a.count() || b.count() == a.count() && len(b.shape) > len(a.shape)) {
		return b
	}
	return a
}

// Operators are what Apply takes.
var Operators = []string{"+", "-", "*", "/", "//", "%", "^"}

// Apply applies one of the Operators to two operands, or - to one. At least one is an array; each is as in [Args].
// Types and shapes meet as in NumPy, / keeps fractions, // and % round down, and ^ is a power.
func (l Library) Apply(operator string, operands ...any) (*Array, error) {
	given := make([]Operand, len(operands))
	for i, value := range operands {
		given[i] = operandOf("", value)
	}
	return l.ApplyOperands(operator, given)
}

var operatorNames = map[string]string{"+": "a + b", "-": "a - b", "*": "a * b", "/": "a / b", "//": "a // b", "%": "a % b", "^": "a ^ b"}

// ApplyOperands is Apply for operands that are unpacked. It names them.
func (l Library) ApplyOperands(operator string, given []Operand) (*Array, error) {
	name := operatorNames[operator]
	if len(given) == 1 && operator == "-" {
		name = "-a"
	}
	for i := range given[:min(len(given), 2)] {
		given[i].Name = [...]string{"the first operand", "the second operand"}[i]
	}
	return l.usual(name, func(d *description) { d.varying(given) }, func(c *call) *Array {
		if name == "" || len(given) != 2 && name != "-a" {
			refuse("an operator is one of %s with two operands, or - with one", strings.Join(Operators, " "))
		}
		o := c.unpack(given)
		var shape []int
		for i, a := range o.arrays {
			if a == nil {
				continue
			}
			if !isNumberOrVector(a.typ) {
				c.numberInput(given[i].Name, a)
			}
			joint, fits := broadcastShape(shape, a.shape)
			if !fits {
				refuse("the shapes %s and %s do not fit; counted from their ends, two sizes must be equal, or one must be 1", shapeText(shape), shapeText(a.shape))
			}
			shape = joint
		}
		if shape == nil {
			refuse("one of the operands must be a buffer")
		}
		p := c.program(operator, func() (*expr.Program, error) { return expr.Operator(operator, o.arguments, c.hasF64) }, o.arguments)
		numbers := c.varying(o, p.checkOperator)
		return c.evaluate(p, c.make(typeOf(p.Natural, len(p.Results)), shape...), o.arrays, numbers...)
	})
}

// Cast returns a copy of an array of numbers or vectors in another format. Integers wrap around. A float that becomes
// an integer is cut towards zero.
func (l Library) Cast(a *Array, t *layout.Type) (*Array, error) {
	return l.usual("cast", func(d *description) { d.array(a).typ(t) }, func(c *call) *Array {
		a = c.vectorInput("the buffer", a)
		t = Result{Type: cmp.Or(t, layout.Raw)}.resultType(a.typ.Scalar, components(a.typ), nil)
		return c.evaluate(c.converting(a.typ, t.Scalar), c.make(t, a.shape...), []*Array{a})
	})
}

// Range returns 0, 1, and so on up to count - 1.
func (l Library) Range(t *layout.Type, count int, out *Array) (*Array, error) {
	return l.usual("vk.range", func(d *description) { d.typ(t).ints(count).array(out) }, func(c *call) *Array {
		checkNumberType(t)
		if most := 1 << min(expr.Digits(t.Scalar), 53); count < 0 || count > most+flag(t.Scalar.IsFloat()) {
			refuse("the count for %s must be a whole number from 0 to %d, got %d", t, most+flag(t.Scalar.IsFloat()), count)
		}
		return returned(out, c.positions(c.output("out", out, t, []int{count})))
	})
}

// positions sets each element of an array to its own position.
func (c *call) positions(to *Array) *Array {
	return c.evaluate(c.expression("i", operands{}, to.typ.Scalar, to.count()), to, nil)
}

func checkNumberType(t *layout.Type) {
	if t == nil || !isNumber(t) {
		refuse("the type must be i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32 or f64, got %v", t)
	}
}
