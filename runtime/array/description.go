package array

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"

	"github.com/vkscript/vkscript/runtime/layout"
)

// description is all that a call's nodes depend on, as the key of its [recipe]: its options, and where the elements of
// its arrays lie, but not which memory those are.
type description struct {
	call *call
	key  []byte
	// unusual is set for arguments that need the call's own checks each time, such as images and those it will refuse.
	unusual bool

	arrays   []*Array
	stores   []int // of the arrays, each once
	types    []*layout.Type
	operands []Operand
}

// A call that gains an option must describe it. Until then its line here does not compile.
var _ = [...]any{
	Result{nil, nil}, MapOptions{Result{}, ""}, ReduceOptions{Result{}, nil, false}, ScanOptions{Result{}, nil, false},
	SortOptions{nil, nil, false, nil, nil, 0}, TakeOptions{nil, nil}, PutOptions{nil, ""}, FFTOptions{Result{}, nil, nil, false, false, 0},
}

func (d *description) reset() {
	clear(d.arrays)
	clear(d.operands)
	d.key, d.arrays, d.stores, d.types, d.operands = d.key[:0], d.arrays[:0], d.stores[:0], d.types[:0], d.operands[:0]
	d.unusual = false
}

func (d *description) text(text string) *description {
	d.key = appendText(d.key, text)
	return d
}

func (d *description) ints(values ...int) *description {
	d.key = appendInts(d.key, values...)
	return d
}

// list tells nil from an empty list.
func (d *description) list(values []int) *description {
	return d.ints(flag(values == nil), len(values)).ints(values...)
}

func (d *description) axis(axis *int) *description {
	if axis == nil {
		return d.ints()
	}
	return d.ints(*axis)
}

func (d *description) typ(t *layout.Type) *description {
	d.key, d.types = binary.LittleEndian.AppendUint64(d.key, uint64(reflect.ValueOf(t).Pointer())), append(d.types, t)
	return d
}

func (d *description) result(r Result) *description { return d.typ(r.Type).array(r.Out) }

// array describes an argument, which may be nil.
func (d *description) array(a *Array) *description {
	c := d.call
	if a == nil {
		return d.ints()
	}
	if a.image != nil || a.Device() != c.device || a.IsPending() && a.result.graph != c.graph {
		d.unusual = true
		return d
	}
	at, offset := c.locate(a)
	place := slices.Index(d.stores, at)
	if place < 0 {
		place, d.stores = len(d.stores), append(d.stores, at)
	}
	d.arrays = append(d.arrays, a)
	d.key = appendInts(appendInts(appendInts(d.key, place, int(c.stores[at].kind), offset), a.shape...), a.strides...)
	return d.typ(a.typ)
}

// varying describes the operands of an expression. Of a number that is only its class, so the call must pass its
// numbers on through [call.varying].
func (d *description) varying(operands []Operand) *description {
	d.operands = append(d.operands, operands...)
	d.ints(len(operands))
	for i := range operands {
		o := &operands[i]
		d.text(o.Name).array(o.Array)
		if o.Array == nil {
			_, class, isNumber := numberOf(o.Number)
			d.key = append(d.key, byte(flag(class.Bool)), class.Digits, byte(flag(class.Negative)))
			d.unusual = d.unusual || !isNumber
		}
	}
	return d
}

// fixed describes an array, or a number that every call of the recipe has.
func (d *description) fixed(o Operand) *description {
	d.array(o.Array)
	if o.Array == nil {
		d.ints(int(o.Number.Kind), int(math.Float64bits(o.Number.Number)), int(o.Number.Bits))
	}
	return d
}
