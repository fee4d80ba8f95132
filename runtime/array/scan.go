package array

import (
	"context"
	"math/bits"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/layout"
)

// ScanOptions are the options of Scan.
type ScanOptions struct {
	Result
	// Axis, unless nil, is the one to sum along. Otherwise the array is taken flat.
	Axis *int
	// Exclusive leaves each element out of its own sum.
	Exclusive bool
}

// Scan returns running sums.
func (l Library) Scan(a *Array, opts ScanOptions) (*Array, error) {
	describe := func(d *description) { d.array(a).axis(opts.Axis).ints(flag(opts.Exclusive)).result(opts.Result) }
	return l.usual("vk.scan", describe, func(c *call) *Array {
		a = c.numberInput("the first argument", a)
		resultType := opts.resultType(sumFormat(a.typ.Scalar), 1, nil)
		to := c.output("out", opts.Out, resultType, a.shapeAlong(opts.Axis))
		source, split := lines(a, opts.Axis)
		result, _ := lines(to, opts.Axis)
		if a.count() == 0 {
			return returned(opts.Out, to)
		}
		sum := c.sumType(a.typ.Scalar, resultType.Scalar)
		t := &template{threads: c.group}
		t.defineType("Sum", sum)
		t.word("exclusive", flag(opts.Exclusive))
		t.read(port{name: "source", splits: []int{split}, as: sum, inPlace: true}, source)
		t.write(port{name: "result", splits: []int{split}, as: sum}, result)
		count := product(source.shape[split:])
		t.size("count", count)
		if opts.Axis == nil || !c.scanLines(t, a.count()/count, count, source.fastestAxis() != split) {
			rounds := ceilDiv(c.scanRounds*4, max(a.typ.Size, sum.Size()))
			t.file = "scan"
			t.define("ROUNDS", rounds)
			c.lookBack(t, sum, a.count()/count, ceilDiv(count, c.group*rounds*4))
		}
		c.launch(t)
		return returned(opts.Out, to)
	})
}

// shapeAlong returns the shape of a result that is flat unless the call has an axis.
func (a *Array) shapeAlong(axis *int) []int {
	if axis == nil {
		return []int{a.count()}
	}
	return a.shape
}

// ceilPowerOfTwo returns the least power of two that reaches n.
func ceilPowerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }

// scanLines gives each line a team of threads, unless the lines are too few and long for that to keep the device busy.
// Across says that neighbours in memory belong to different lines.
func (c *call) scanLines(t *template, lines, count int, across bool) bool {
	const each, neighbours, mostTurns = 8, 16, 1024
	team := min(ceilPowerOfTwo(ceilDiv(count, each)), c.group)
	if across {
		team = min(team, c.group/min(ceilPowerOfTwo(lines), neighbours))
		for team > 1 && lines*team >= 4*c.busy*c.group {
			team /= 2
		}
	}
	groups, turns := ceilDiv(lines, c.group/team), ceilDiv(count, team*each)
	if turns > mostTurns || turns > 8 && groups < c.busy/16 {
		return false
	}
	t.file, t.passes = "scan_lines", []pass{{groups: groups}}
	t.define("EACH", each)
	t.size("lines", lines)
	t.word("team", team)
	t.word("across", flag(across))
	return true
}

// lookBack sets a template up for lookback.glsl: one dispatch over the tiles of all lines, and one for those that were late.
func (c *call) lookBack(t *template, sum expr.Type, lines, tiles int) {
	repairers := min(lines*tiles, c.repairers) * flag(tiles > 1)
	t.subgroups, t.passes = true, []pass{{groups: lines * tiles}, {repairers, "REPAIR"}}
	t.define("PATIENCE", c.patience)
	t.word("tiles", tiles)
	t.word("all_tiles", lines*tiles)
	t.word("repairers", repairers)
	words := 2 + 2*lines*(tiles+(tiles+tiles/c.group)*sum.Size()/4)*flag(tiles > 1)
	t.write(port{name: "progress", shared: true, polled: true, zeroed: tiles > 1}, c.make(layout.Of(layout.U32), words))
}

// FilterOptions are the options of Filter.
type FilterOptions struct {
	Out *Array
	// Args are what else the expression sees: numbers, and arrays that can be repeated to the input's shape.
	Args []Operand
	// Count, unless nil, is one u32 that gets the number of elements that pass. The call then does not wait, and its
	// result is as long as the input, with only that many elements defined.
	Count *Array
}

// Filter returns the elements x, at positions i, for which an expression holds, in order. It waits for their count.
func (l Library) Filter(ctx context.Context, a *Array, expression string, opts FilterOptions) (result *Array, err error) {
	if opts.Count != nil || a == nil {
		return l.filter(a, expression, opts, true)
	}
	defer catch(&err)
	if !l.canWait() {
		refuse("%w; the option count takes the count instead", errWaits)
	}
	counter := l.counter(a.count())
	kept := int(layout.Float(l.fetch(ctx, counter, func(count *Array) (err error) {
		opts.Count = count
		result, err = l.filter(a, expression, opts, false)
		return err
	}), counter))
	if kept > result.count() {
		refuse("%d elements pass, but out has room for %d", kept, result.count())
	}
	whole := must(l.Reshape(result, -1))
	result = must(whole.Narrow(0, 0, kept, 1))
	// A view holds on to the whole buffer, so a small share of a large one moves to its own.
	if opts.Out != nil || 4*kept >= whole.count() || whole.count()*a.typ.Size <= 4096 {
		return result, nil
	}
	defer must(whole.Buffer()).Free()
	return l.Clone(result)
}

func (l Library) filter(a *Array, expression string, opts FilterOptions, needsAllRoom bool) (*Array, error) {
	return l.one("vk.filter", func(c *call) *Array {
		a = c.numberInput("the first argument", a)
		count, capacity := a.count(), a.count()
		if opts.Out != nil {
			capacity = opts.Out.count()
		}
		if needsAllRoom && capacity < count {
			refuse("with count, out needs room for all %d elements, got %d", count, capacity)
		}
		to, counter := c.output("out", opts.Out, a.typ, []int{capacity}), c.counter(count)
		if len(c.copies) > 0 { // the elements after those that pass must stay as they are
			c.copy(to, c.input("out", opts.Out))
		}
		kept := c.output("count", opts.Count, layout.Of(counter), []int{1})
		if shares, _ := Overlaps(to, kept); shares {
			refuse("out and count must not share memory")
		}
		keep := c.predicate(a, expression, opts.Args)
		if count == 0 {
			c.fill(kept, number{})
			return returned(opts.Out, to)
		}
		rounds := min(c.filterRounds, (c.shared-4096)/max(a.typ.Size, 4)/c.group)
		t := &template{file: "filter", threads: c.group}
		t.defineType("Sum", counter)
		t.defineType("Word", expr.WordType(a.typ.Scalar))
		t.define("ROUNDS", rounds)
		t.size("count", count)
		t.size("capacity", capacity)
		t.read(port{name: "source"}, a, keep)
		if capacity == 0 {
			t.write(port{name: "result"}, c.make(a.typ, 1))
		} else {
			t.write(port{name: "result"}, to)
		}
		t.write(port{name: "kept", as: counter}, kept)
		c.lookBack(t, counter, 1, ceilDiv(count, c.group*rounds))
		c.launch(t)
		return returned(opts.Out, to)
	})
}

// predicate returns where an expression holds for an array's elements.
func (c *call) predicate(a *Array, expression string, args []Operand) *Array {
	for _, arg := range args {
		if arg.Name == "x" {
			refuse("an argument cannot be named 'x', which is the element")
		}
	}
	args = append([]Operand{{Name: "x", Array: a}}, args...)
	o := c.unpackNamed(args)
	p := c.expression(expression, o, 0, a.count())
	if !p.IsBool || len(p.Results) > 1 {
		refuse(`the expression "%s" must be true or false, as "x > 0" is, but gives %s`, expression, typeOf(p.Natural, len(p.Results)))
	}
	if shape := c.mapShape(p, o, a); product(shape) != a.count() || len(shape) != len(a.shape) {
		refuse("its arguments must fit the shape %s of the first, but together they have %s", shapeText(a.shape), shapeText(shape))
	}
	p.checkDivisors(args)
	return c.evaluate(p, c.make(layout.Of(layout.U8), a.shape...), o.arrays, o.numbers...)
}
