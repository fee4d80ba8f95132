package array

import (
	"reflect"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/layout"
)

// program is a typed expression that the engine keeps.
type program struct {
	*expr.Program
	id int
	// arguments keeps alive the types whose addresses are in its key.
	arguments []expr.Argument
	// looksUpOnce is set if it looks each input up at just one position.
	looksUpOnce bool
	isRandom    bool
}

// program returns the program for a kind of call, and the small numbers that tell its variants apart.
func (e *engine) program(kind string, build func() (*expr.Program, error), arguments []expr.Argument, variant ...int) *program {
	var room [128]byte
	key := appendInts(appendText(room[:0], kind), variant...)
	for _, a := range arguments {
		key = append(appendText(key, a.Name), byte(flag(a.Class.Bool)), a.Class.Digits, byte(flag(a.Class.Negative)))
		if t := a.Element; t != nil && isNumberOrVector(t) {
			key = appendInts(key, int(t.Scalar), t.Len)
		} else if t != nil {
			key = appendInts(key, int(reflect.ValueOf(t).Pointer()))
		} else {
			key = appendInts(key)
		}
	}
	return cached(e, e.programs, key, mostPrograms, func() *program {
		return &program{
			Program: must(build()), id: newID(), arguments: append([]expr.Argument(nil), arguments...),
			looksUpOnce: kind == "index", isRandom: kind == "random",
		}
	})
}

// converting returns the program that gives each number of an element another format.
func (e *engine) converting(element *layout.Type, format layout.Scalar) *program {
	return e.program("convert", func() (*expr.Program, error) { return expr.Move(element, format) }, []expr.Argument{{Element: element}}, int(format))
}

// bindProgram returns a node that evaluates a program over a shape. Each argument is an array that can be repeated to
// that shape or is only looked up, or nil for a number.
func (c *call) bindProgram(p *program, shape []int, arrays []*Array, numbers []number) node {
	n := node{program: p, shape: shape, firstNumber: len(c.numbers), reads: make([]ref, 0, len(p.Inputs)+1)}
	c.numbers = append(c.numbers, numbers...)
	for _, input := range p.Inputs {
		a := arrays[input.Argument]
		r := c.ref(a)
		r.format, r.offset = input.Format, r.offset+input.Offset
		switch {
		case !input.LookedUp:
			r.view, _ = r.broadcast(shape)
		case p.looksUpOnce: // the caller has laid its axes out
		case a.count() == 0:
			r = ref{c.positionsStore(), layout.U8, view{0, []int{0}, []int{0}}.withAxes(0, shape...)}
		case a.count() == 1:
			r.view = view{r.offset, []int{1}, []int{0}}.withAxes(0, shape...)
		default:
			r.view = r.merged().withAxes(0, shape...)
		}
		n.reads = append(n.reads, r)
	}
	if p.HasPosition {
		n.reads = append(n.reads, c.positionsRef(shape))
	}
	return n
}

// writesOf returns a ref for each number of an array's elements.
func (c *call) writesOf(a *Array) []ref {
	writes := make([]ref, components(a.typ))
	for i := range writes {
		writes[i] = c.ref(a)
		writes[i].offset += i * a.typ.Scalar.Size()
	}
	return writes
}

// evaluate adds the map that writes a program's results to an array.
func (c *call) evaluate(p *program, to *Array, arrays []*Array, numbers ...number) *Array {
	if to.count() > 0 {
		n := c.bindProgram(p, to.shape, arrays, numbers)
		n.writes = c.writesOf(to)
		c.add(n)
	}
	return to
}

// move adds the map that copies the bits of one ref to another of its shape.
func (c *call) move(to, from ref) {
	c.add(node{program: c.converting(layout.Of(from.format), from.format), shape: to.shape, reads: []ref{from}, writes: []ref{to}})
}

// converted returns an array of numbers or vectors in another format.
func (c *call) converted(a *Array, format layout.Scalar) *Array {
	if a.typ.Scalar == format {
		return a
	}
	return c.evaluate(c.converting(a.typ, format), c.make(typeOf(format, components(a.typ)), a.shape...), []*Array{a})
}

// fill sets every number of an array.
func (c *call) fill(to *Array, value number) *Array {
	format := to.typ.Scalar
	p := c.program("constant", func() (*expr.Program, error) { return expr.Constant(format), nil }, nil, int(format))
	for _, w := range c.writesOf(to)[:components(to.typ)*min(to.count(), 1)] {
		n := c.bindProgram(p, to.shape, nil, []number{value})
		n.writes = []ref{w}
		c.add(n)
	}
	return to
}
