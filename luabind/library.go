package luabind

import (
	"cmp"
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/array"
	"github.com/vkscript/vkscript/runtime/layout"
)

// libraryFunctions are the library's calls that run on the device of their buffers.
func libraryFunctions() []function {
	return []function{
		{"map", 3, mapExpression}, {"reduce", 3, reduce}, {"scan", 2, scan}, {"sort", 2, sortKeys}, {"filter", 3, filter},
		{"topk", 3, topK}, {"take", 3, take}, {"put", 4, put}, {"concat", 2, concat}, {"fft", 2, fft}, {"fuse", 1, fuse}, {"explain", anyArgs, explain},
		{"histogram", 5, func(c call) int {
			a, opts := c.array("the first argument", c.Get(1)), c.options(c.Get(5), "out")
			bins, lo, hi := c.count("bins", c.Get(2)), c.number("lo", c.Get(3)), c.number("hi", c.Get(4))
			return opts.result(c.library(a).Histogram(a, bins, lo, hi, opts.array("out")))
		}},
		{"transpose", 2, func(c call) int {
			a, opts := c.array("the matrix", c.Get(1)), c.options(c.Get(2), "out")
			return opts.result(c.library(a).Transpose(a, opts.array("out")))
		}},
		{"matmul", 3, func(c call) int {
			a, b, opts := c.array("a", c.Get(1)), c.array("b", c.Get(2)), c.options(c.Get(3), "out", "type")
			return opts.result(c.library(a).MatMul(a, b, opts.forResult()))
		}},
	}
}

// libraryConstructors are those that make numbers from nothing, on the device of out or else the current one.
func libraryConstructors() []function {
	return []function{
		{"random", 3, random},
		{"range", 3, func(c call) int {
			t, count, opts := c.elementType("type", c.Get(1)), c.count("the count", c.Get(2)), c.options(c.Get(3), "out")
			out := opts.array("out")
			return opts.result(c.library(out).Range(t, count, out))
		}},
	}
}

// array is nil where the option is left out.
func (o options) array(name string) *array.Array {
	if !o.has(name) {
		return nil
	}
	return o.c.array(name, o.get(name))
}

// axis is nil where the option is left out.
func (o options) axis() *int {
	if !o.has("axis") {
		return nil
	}
	return new(o.c.integer("axis", o.get("axis")))
}

func (o options) forResult() (result array.Result) {
	result.Out = o.array("out")
	if o.has("type") {
		result.Type = o.c.elementType("type", o.get("type"))
	}
	return result
}

// result ends a call that returns its option out, or else what it made.
func (o options) result(made *array.Array, err error) int {
	return o.givenOr("out", made, err)
}

func (o options) givenOr(name string, made *array.Array, err error) int {
	if !o.has(name) {
		return o.c.madeResult(made, err)
	}
	o.c.check(err)
	return o.c.push(o.get(name))
}

// operand unpacks a buffer or an image, and leaves anything else for the library to take as a number or refuse.
func (c call) operand(name string, value lua.LValue) array.Operand {
	if a := asArray(value); a != nil {
		return array.Operand{Name: name, Array: a}
	}
	return array.Operand{Name: name, Number: luaValues.Inspect(value)}
}

// operands unpacks nothing, or a table of an expression's arguments. It also returns one of their arrays, if any is one.
func (c call) operands(room []array.Operand, value lua.LValue) (operands []array.Operand, some *array.Array) {
	if value == lua.LNil {
		return nil, nil
	}
	table, ok := value.(*lua.LTable)
	if !ok {
		c.expected("the arguments", "a table of names and values", value)
	}
	operands = room[:0]
	vm.Each(table, func(key, value lua.LValue) {
		name, named := key.(lua.LString)
		if !named {
			c.failf("the arguments need names such as x or scale, got the key %s", keyText(key))
		}
		operand := c.operand(string(name), value)
		operands, some = append(operands, operand), cmp.Or(some, operand.Array)
	})
	return operands, some
}

func mapExpression(c call) int {
	expression, opts := c.text("the expression", c.Get(1)), c.options(c.Get(3), "out", "type", "name")
	operands, some := c.operands(make([]array.Operand, 4), c.Get(2))
	how := array.MapOptions{Result: opts.forResult(), Name: opts.text("name")}
	return opts.result(c.library(cmp.Or(some, how.Out)).MapOperands(expression, operands, how))
}

func reduce(c call) int {
	a, opts := c.array("the first argument", c.Get(1)), c.options(c.Get(3), "axis", "keepdims", "out", "type")
	how := array.ReduceOptions{Result: opts.forResult(), KeepDims: opts.flag("keepdims")}
	if opts.has("axis") {
		how.Axes = c.integers("axis", opts.get("axis"))
	}
	if _, custom := c.Get(2).(*lua.LTable); !custom {
		return opts.result(c.library(a).Reduce(a, array.Reduction(c.text("the operation", c.Get(2))), how))
	}
	operation := c.options(c.Get(2), "op", "identity")
	return opts.result(c.library(a).Combine(a, c.text("op", operation.get("op")), c.operand("", operation.get("identity")), how))
}

// reductionMethods are the methods of a buffer that wait for one number.
func reductionMethods() (methods []function) {
	for _, how := range []array.Reduction{array.Sum, array.Mean, array.Min, array.Max} {
		methods = append(methods, function{string(how), 2, func(c call) int {
			if c.Get(2) != lua.LNil {
				c.failf(`too many arguments: %s is not expected; for an axis, use vk.reduce(buffer, "%s", {axis =})`, describe(c.Get(2)), how)
			}
			a := c.array("self", c.Get(1))
			value, format, err := c.library(a).Value(c.script.untimed(), a, how)
			c.check(err)
			return c.push(c.decode(value, layout.Of(format)))
		}})
	}
	return methods
}

func scan(c call) int {
	a, opts := c.array("the first argument", c.Get(1)), c.options(c.Get(2), "axis", "exclusive", "out", "type")
	return opts.result(c.library(a).Scan(a, array.ScanOptions{Result: opts.forResult(), Axis: opts.axis(), Exclusive: opts.flag("exclusive")}))
}

func sortKeys(c call) int {
	keys, opts := c.array("keys", c.Get(1)), c.options(c.Get(2), "axis", "bits", "descending", "out", "out_values", "values")
	sorted, values, err := c.library(keys).Sort(keys, array.SortOptions{
		Out: opts.array("out"), Axis: opts.axis(), Descending: opts.flag("descending"),
		Values: opts.array("values"), OutValues: opts.array("out_values"), Bits: opts.positive("bits"),
	})
	pushed := opts.result(sorted, err)
	if values == nil {
		return pushed
	}
	return pushed + opts.givenOr("out_values", values, nil)
}

func filter(c call) int {
	a, opts := c.array("the first argument", c.Get(1)), c.options(c.Get(3), "args", "count", "out")
	how := array.FilterOptions{Out: opts.array("out"), Count: opts.array("count")}
	how.Args, _ = c.operands(nil, opts.get("args"))
	kept, err := c.library(a).Filter(c.script.untimed(), a, c.text("the expression", c.Get(2)), how)
	if how.Count != nil {
		return opts.result(kept, err)
	}
	if how.Out != nil {
		return c.madeViewOf(opts.get("out"), bufferClass, kept, err)
	}
	return c.madeResult(kept, err)
}

func topK(c call) int {
	a, k, opts := c.array("the first argument", c.Get(1)), c.count("k", c.Get(2)), c.options(c.Get(3), "axis")
	values, positions, err := c.library(a).TopK(a, k, *cmp.Or(opts.axis(), new(-1)))
	return c.madeResult(values, err) + c.madeResult(positions, nil)
}

func take(c call) int {
	a, indices, opts := c.array("the first argument", c.Get(1)), c.array("indices", c.Get(2)), c.options(c.Get(3), "axis", "out")
	return opts.result(c.library(a).Take(a, indices, array.TakeOptions{Out: opts.array("out"), Axis: opts.axis()}))
}

func put(c call) int {
	a, indices, opts := c.array("the first argument", c.Get(1)), c.array("indices", c.Get(2)), c.options(c.Get(4), "axis", "op")
	return c.self(c.library(a).Put(a, indices, c.operand("values", c.Get(3)), array.PutOptions{Axis: opts.axis(), Op: opts.text("op")}))
}

func concat(c call) int {
	var arrays []*array.Array
	for _, item := range c.list("the first argument", c.Get(1)) {
		arrays = append(arrays, c.array("each item of the list", item))
	}
	opts := c.options(c.Get(2), "axis", "out")
	return opts.result(c.library(cmp.Or(arrays...)).Concat(arrays, *cmp.Or(opts.axis(), new(0)), opts.array("out")))
}

func random(c call) int {
	t, shape := c.elementType("type", c.Get(1)), c.counts("the count", c.Get(2))
	opts := c.options(c.Get(3), "dist", "out", "seed", "stream")
	how := array.RandomOptions{Out: opts.array("out"), Normal: opts.choice("dist", []string{"uniform", "normal"}) == 1}
	stream := opts.count("stream", 0)
	how.Stream = uint32(stream)
	if int(how.Stream) != stream {
		c.expected("stream", "a whole number below 2^32", opts.get("stream"))
	}
	switch seed := opts.get("seed").(type) {
	case *lua.LNilType:
		how.Draw = new(c.script.live.nextDraw())
	case lua.LString:
		parsed, err := strconv.ParseUint(string(seed), 10, 64)
		how.Seed = &parsed
		if err != nil {
			c.expected("a seed in a string", "a decimal number below 2^64", seed)
		}
	default:
		how.Seed = new(uint64(c.count("seed", seed)))
	}
	return opts.result(c.library(how.Out).Random(t, shape, how))
}

// arithmeticOperators are the metamethods of buffers and images for + - * / % ^ and negation.
func arithmeticOperators() (operators []function) {
	for method, symbol := range map[string]string{"__add": "+", "__sub": "-", "__mul": "*", "__div": "/", "__mod": "%", "__pow": "^", "__unm": "-"} {
		count := 2
		if method == "__unm" {
			count = 1
		}
		label := "the operator " + symbol
		operators = append(operators, function{method, 2, func(c call) int {
			c.label = label
			operands := [...]array.Operand{c.operand("", c.Get(1)), c.operand("", c.Get(count))}
			return c.madeResult(c.library(cmp.Or(operands[0].Array, operands[1].Array)).ApplyOperands(symbol, operands[:count]))
		}})
	}
	return operators
}
