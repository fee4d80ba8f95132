package array

import (
	"context"
	"slices"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spell"
)

// Reduction is a way to combine many elements into one.
type Reduction string

// The reductions. Var is the variance of the population.
const (
	Sum    Reduction = "sum"
	Prod   Reduction = "prod"
	Mean   Reduction = "mean"
	Var    Reduction = "var"
	Min    Reduction = "min"
	Max    Reduction = "max"
	ArgMin Reduction = "argmin"
	ArgMax Reduction = "argmax"
	Any    Reduction = "any"
	All    Reduction = "all"
)

var reductionNames = map[Reduction]string{}

func init() {
	for _, how := range []Reduction{Sum, Prod, Mean, Var, Min, Max, ArgMin, ArgMax, Any, All} {
		reductionNames[how] = "vk.reduce(" + string(how) + ")"
	}
}

// ReduceOptions are the options of Reduce and Combine.
type ReduceOptions struct {
	Result
	// Axes are those to reduce, from 0 or from -1 at the end. If it is nil, all are.
	Axes []int
	// KeepDims leaves each of them in the result's shape, with a size of 1.
	KeepDims bool
}

// Reduce combines all elements, or those along some axes. Vectors are reduced component by component.
func (l Library) Reduce(a *Array, how Reduction, opts ReduceOptions) (*Array, error) {
	describe := func(d *description) { d.array(a).list(opts.Axes).ints(flag(opts.KeepDims)).result(opts.Result) }
	return l.usual(reductionNames[how], describe, func(c *call) *Array {
		if reductionNames[how] == "" {
			var names []string
			for known := range reductionNames {
				names = append(names, string(known))
			}
			check(spell.Unknown("operation", string(how), names))
		}
		return c.reduce(c.vectorInput("the first argument", a), reducer{how: how}, number{}, opts)
	})
}

// Combine reduces by an expression of a and b, which must be associative and commutative. The identity, a number or a
// decimal string, goes into each result once.
func (l Library) Combine(a *Array, expression string, identity any, opts ReduceOptions) (*Array, error) {
	return l.one("vk.reduce", func(c *call) *Array {
		a = c.vectorInput("the first argument", a)
		format, result := a.typ.Scalar, opts.resultType(expr.ValueType(a.typ.Scalar), components(a.typ), nil).Scalar
		r := reducer{how: customReduction, sum: expr.ValueType(result)}
		if format.IsFloat() {
			r.sum = c.sumType(format, result)
		}
		pair := []expr.Argument{{Name: "a", Element: layout.Of(r.sum)}, {Name: "b", Element: layout.Of(r.sum)}}
		r.custom = c.program(expression, func() (*expr.Program, error) {
			p, err := expr.Compile(expression, pair, expr.Context{Result: r.sum, HasF64: c.hasF64})
			if err != nil {
				return nil, err
			}
			if p.Natural.IsFloat() && !r.sum.IsFloat() && !p.FitsAnyInteger {
				refuse(`the op "%s" gives floats from integers; add type = "f32" or "f64"`, expression)
			}
			if err := expr.CheckCombination(p, r.sum); err != nil {
				refuse(`the op "%s" cannot reduce: %w`, expression, err)
			}
			return p, nil
		}, pair, -2)
		given := operandOf("", identity).Number
		bits, err := layout.ScalarBits(r.sum, given)
		if err != nil {
			refuse("identity must be the number that op leaves every other unchanged by: %w", err)
		}
		start, _, _ := numberOf(given)
		start.bits = bits
		return c.reduce(a, r, start, opts)
	})
}

// reducedShape returns the order of axes that has the reduced ones last, how many come before them, and the result's shape.
func reducedShape(a *Array, opts ReduceOptions) (order []int, kept int, shape []int) {
	reduced := allAxes(len(a.shape))
	if opts.Axes != nil {
		reduced = must(a.distinctAxes(opts.Axes))
		slices.Sort(reduced)
	}
	for axis, size := range a.shape {
		if !slices.Contains(reduced, axis) {
			order, shape = append(order, axis), append(shape, size)
		} else if opts.KeepDims {
			shape = append(shape, 1)
		}
	}
	if shape == nil {
		shape = []int{1}
	}
	return append(order, reduced...), len(order), shape
}

func (c *call) reduce(a *Array, r reducer, identity number, opts ReduceOptions) *Array {
	order, kept, shape := reducedShape(a, opts)
	source := a.viewed(a.permuted(order), a.typ)
	extent := product(source.shape[kept:])
	r.format = a.typ.Scalar
	to := c.output("out", opts.Out, c.reducedType(&r, opts.Result, components(a.typ), extent), shape)
	switch {
	case extent == 0 && !slices.Contains([]Reduction{Sum, Prod, Any, All, customReduction}, r.how):
		refuse("there is no %s of no elements", r.how)
	case extent == 0 && r.how != customReduction:
		c.fill(to, wholeNumber(flag(r.how == Prod || r.how == All)))
	case extent == 0:
		c.fill(to, identity)
	case to.count() == 0:
	case components(a.typ)*r.words() > mostStateWords:
		for _, name := range []string{"x", "y", "z", "w"}[:components(a.typ)] {
			c.addReduction(must(source.Field(name)), kept, r, identity, must(to.Field(name)))
		}
	default:
		c.addReduction(source, kept, r, identity, to)
	}
	return returned(opts.Out, to)
}

// addReduction reduces the axes of an array from `kept` on.
func (c *call) addReduction(source *Array, kept int, r reducer, identity number, to *Array) {
	n := c.bindProgram(c.converting(source.typ, source.typ.Scalar), source.shape, []*Array{source}, []number{identity})
	if r.findsPosition() {
		position := c.positionsRef(source.shape[kept:])
		position.view = position.withAxes(0, source.shape[:kept]...)
		n.reads = append(n.reads, position)
	}
	n.reducer, n.kept, n.writes = r, kept, c.writesOf(to)
	for i := range n.writes {
		n.writes[i].view, _ = n.writes[i].reshaped(source.shape[:kept]) // they differ only by axes of 1
	}
	c.add(n)
}

// reducedType returns the type of a reduction's result, and sets the types that the reducer works in.
func (c *call) reducedType(r *reducer, opts Result, count, extent int) (t *layout.Type) {
	switch r.how {
	case ArgMin, ArgMax:
		r.sum = c.counter(extent)
		t = opts.resultType(r.sum, count, func(layout.Scalar) bool { return true })
		if t.Scalar.IsFloat() || t.Scalar.Size() < 4 || t.Scalar.Size() == 4 && extent > 1<<expr.Digits(t.Scalar) {
			refuse("%s needs a 32- or 64-bit integer type that holds %d, got %s", r.how, extent-1, t)
		}
	case Min, Max:
		t = opts.resultType(r.format, count, nil)
	case Any, All:
		t = opts.resultType(layout.U8, count, func(layout.Scalar) bool { return true })
	case Sum, Prod:
		t = opts.resultType(sumFormat(r.format), count, nil)
		r.sum = c.sumType(r.format, t.Scalar)
		if r.how == Prod && t.Scalar.IsFloat() && !r.sum.IsFloat() {
			r.sum = c.widestFloat()
		}
	case Mean, Var:
		natural := expr.ValueType(r.format)
		if !natural.IsFloat() {
			natural = c.widestFloat()
		}
		t = opts.resultType(natural, count, nil)
		r.sum = c.sumType(natural, t.Scalar)
		r.mean = r.sum
		if r.how == Mean && !r.format.IsFloat() && r.format.Size() < 8 {
			r.sum = sumFormat(r.format)
			if !t.Scalar.IsFloat() {
				r.mean = r.sum
			}
		} else if !r.format.IsFloat() && !t.Scalar.IsFloat() && r.format.Size() == 8 {
			refuse("the %s of 64-bit integers is worked out in floats, which cannot give an exact %s; leave the type out, or divide their sum", r.how, t)
		}
	default:
		t = opts.resultType(expr.ValueType(r.format), count, nil)
	}
	return t
}

// Value waits for the Sum, Min, Max or Mean of all elements, and returns its bytes and format. A mean is an f64.
func (l Library) Value(ctx context.Context, a *Array, how Reduction) (value []byte, format layout.Scalar, err error) {
	defer catch(&err)
	(&call{Library: l}).checkValue(a, how)
	format, asked := a.typ.Scalar, how
	if how == Sum || how == Mean {
		format, how = sumFormat(format), Sum
	}
	if asked == Mean && a.typ.Size == 8 { // a sum of 64-bit integers can wrap around, where their mean cannot
		format = l.widestFloat()
	}
	value = l.fetch(ctx, format, func(out *Array) error {
		_, err := l.Reduce(a, how, ReduceOptions{Result: Result{out, out.typ}})
		return err
	})
	if asked != Mean {
		return value, format, nil
	}
	return gpu.AsBytes([]float64{layout.Float(value, format) / float64(a.count())}), layout.F64, nil
}

func (c *call) checkValue(a *Array, how Reduction) {
	c.checkArray("the buffer", a)
	switch {
	case !c.canWait():
		refuse("%w; vk.reduce can", errWaits)
	case !isNumber(a.typ):
		refuse("the buffer must hold plain numbers, got a buffer of %s; view gives it another type", a.typ)
	case a.count() == 0 && how != Sum:
		refuse("the buffer has no elements")
	}
}

// fetch has a call write one number straight into host memory, and waits for it.
func (e *engine) fetch(ctx context.Context, format layout.Scalar, write func(out *Array) error) []byte {
	var buffer *gpu.Buffer
	e.mu.Lock()
	if last := len(e.readback) - 1; last >= 0 {
		buffer, e.readback = e.readback[last], e.readback[:last]
	}
	e.mu.Unlock()
	if buffer == nil {
		buffer = must(e.device.NewBuffer(layout.Raw, []int{8}, gpu.BufferOptions{Memory: gpu.MemoryReadback}))
	}
	out := must(buffer.Range().View(0, layout.Of(format), []int{1}))
	check(write(Of(out)))
	value := must(out.Bytes(ctx))
	e.mu.Lock()
	defer e.mu.Unlock()
	e.readback = append(e.readback, buffer)
	return value
}
