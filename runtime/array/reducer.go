package array

import (
	"math"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/layout"
)

// reducer is how a reduction combines values. It keeps a state of a few numbers: lift makes that of one element, merge
// joins two in any order, and finish gives the result.
type reducer struct {
	how    Reduction
	format layout.Scalar // of the elements
	sum    expr.Type     // what sums and products are kept in; for a position, its type
	mean   expr.Type     // what a mean is divided in
	custom *program
	// isProduct marks the sums of a matrix times a vector.
	isProduct bool
}

const customReduction Reduction = "op"

func (r reducer) appendKey(key []byte) []byte {
	if r.custom != nil {
		key = appendInts(key, r.custom.id)
	}
	return appendInts(appendText(key, string(r.how)), int(r.format), int(r.sum), int(r.mean), flag(r.isProduct))
}

func (r reducer) findsPosition() bool { return r.how == ArgMin || r.how == ArgMax }

func (r reducer) findsLeast() bool { return r.how == Min || r.how == ArgMin }

// words returns the size of the state.
func (r reducer) words() int {
	key := expr.WordType(r.format).Size() / 4
	switch r.how {
	case Min, Max:
		return key
	case ArgMin, ArgMax:
		return key + r.sum.Size()/4
	case Any, All:
		return 1
	case Var:
		return 3 * r.sum.Size() / 4
	case customReduction:
		return 1 + r.sum.Size()/4
	}
	return r.sum.Size() / 4
}

func (r reducer) lift(g *expr.Graph, value, position *expr.Node) []*expr.Node {
	switch r.how {
	case Min, Max:
		return []*expr.Node{extremeKey(g, r.format, g.Encode(r.format, value), r.findsLeast())}
	case ArgMin, ArgMax:
		return []*expr.Node{sortKey(g, r.format, g.Encode(r.format, value), g.Const(expr.Bool, uint64(flag(r.findsLeast())))), g.Convert(r.sum, position)}
	case Any, All:
		return []*expr.Node{g.Convert(expr.U32, g.Convert(expr.Bool, value))}
	case Var: // a count, a mean, and the sum of squared distances from that
		return []*expr.Node{g.Whole(r.sum, 1), g.Convert(r.sum, value), g.Binary(expr.Multiply, g.Convert(r.sum, value), g.Whole(r.sum, 0))}
	case customReduction: // whether there is a value, and the value
		return []*expr.Node{g.Whole(expr.U32, 1), g.Convert(r.sum, value)}
	}
	return []*expr.Node{g.Convert(r.sum, value)}
}

// empty returns the state of no elements. An extreme's position is 0, which is right if no element beats the least key.
func (r reducer) empty(g *expr.Graph, like []*expr.Node) []*expr.Node {
	state := make([]*expr.Node, len(like))
	for i, model := range like {
		state[i] = g.Whole(model.Type, flag(r.how == Prod || r.how == All))
	}
	return state
}

// merge joins two states. With inOrder, all of b's elements come after a's.
func (r reducer) merge(g *expr.Graph, a, b []*expr.Node, inOrder bool) []*expr.Node {
	switch r.how {
	case Min, Max:
		return []*expr.Node{g.Select(g.Binary(expr.Less, a[0], b[0]), b[0], a[0])}
	case ArgMin, ArgMax:
		wins := g.Binary(expr.Less, a[0], b[0])
		key := g.Select(wins, b[0], a[0])
		if !inOrder {
			wins = g.Binary(expr.Or, wins, g.Binary(expr.And, g.Binary(expr.Equal, a[0], b[0]), g.Binary(expr.Less, b[1], a[1])))
		}
		return []*expr.Node{key, g.Select(wins, b[1], a[1])}
	case Var:
		return mergeVariances(g, a, b)
	case customReduction:
		value := g.Select(g.Convert(expr.Bool, a[0]), r.combine(g, a[1], b[1]), b[1])
		return []*expr.Node{g.Binary(expr.Or, a[0], b[0]), g.Select(g.Convert(expr.Bool, b[0]), value, a[1])}
	}
	op := map[Reduction]expr.Op{Sum: expr.Add, Mean: expr.Add, Prod: expr.Multiply, Any: expr.Or, All: expr.And}[r.how]
	return []*expr.Node{g.Binary(op, a[0], b[0])}
}

// mergeVariances follows Chan, Golub and LeVeque, so that a large mean costs no digits.
func mergeVariances(g *expr.Graph, a, b []*expr.Node) []*expr.Node {
	add := func(a, b *expr.Node) *expr.Node { return g.Binary(expr.Add, a, b) }
	times := func(a, b *expr.Node) *expr.Node { return g.Binary(expr.Multiply, a, b) }
	t, count := a[0].Type, add(a[0], b[0])
	share := g.Call(t, "rough_divide", b[0], g.Call(t, "max", count, g.Whole(t, 1)))
	share = g.Select(g.Convert(expr.Bool, a[0]), share, g.Whole(t, 1))
	apart := g.Binary(expr.Subtract, b[1], a[1])
	shift := times(apart, share)
	return []*expr.Node{count, add(a[1], shift), add(add(a[2], b[2]), times(times(shift, a[0]), apart))}
}

// combine applies the caller's expression of a and b.
func (r reducer) combine(g *expr.Graph, a, b *expr.Node) *expr.Node {
	return g.Convert(r.sum, r.custom.Apply(g, a, b))
}

func (r reducer) finish(g *expr.Graph, state []*expr.Node, extent *expr.Node, identity func(layout.Scalar) *expr.Node) *expr.Node {
	switch r.how {
	case Min, Max:
		return g.Decode(r.format, fromExtremeKey(g, r.format, state[0], r.findsLeast()))
	case ArgMin, ArgMax:
		return state[1]
	case Mean:
		return g.Binary(expr.Divide, g.Convert(r.mean, state[0]), g.Convert(r.mean, extent))
	case Var:
		return g.Binary(expr.Divide, state[2], g.Convert(r.sum, extent))
	case customReduction: // the identity goes in just once, so that even a wrong one has a meaning
		return r.combine(g, identity(r.sum), state[1])
	}
	return state[0]
}

// The keys below are unsigned integers in the order of a format's values. Working on bits keeps that order exact where
// a device takes tiny floats for zero, and needs no arithmetic in f64.

// bitsOf returns a format's highest bit, all of its bits, and for a float those of infinity.
func bitsOf(format layout.Scalar) (top, all, infinity uint64) {
	top = 1 << (8*format.Size() - 1)
	if format.IsFloat() {
		infinity, _ = layout.ScalarBits(format, layout.Value{Kind: layout.ValueNumber, Number: math.Inf(1)})
	}
	return top, top | (top - 1), infinity
}

// signMask returns all ones if the format's highest bit is set, else 0.
func signMask(g *expr.Graph, format layout.Scalar, bits *expr.Node) *expr.Node {
	t, signed := bits.Type, expr.I32
	if t == expr.U64 {
		signed = expr.I64
	}
	raised := g.Binary(expr.ShiftLeft, bits, g.Whole(expr.U32, 8*(t.Size()-format.Size())))
	return g.Convert(t, g.Binary(expr.ShiftRight, g.Convert(signed, raised), g.Whole(expr.U32, 8*t.Size()-1)))
}

// sortKey follows NumPy: -0 equals 0, and NaN comes last in either direction.
func sortKey(g *expr.Graph, format layout.Scalar, bits, descending *expr.Node) *expr.Node {
	top, all, infinity := bitsOf(format)
	word := func(n uint64) *expr.Node { return g.Const(bits.Type, n) }
	if !format.IsFloat() {
		flip := top * uint64(flag(format.IsSigned()))
		return g.Binary(expr.Xor, bits, g.Select(descending, word(flip^all), word(flip)))
	}
	// Sign and magnitude become two's complement. Sorting spends much of its time here, and multiplying, unlike
	// selecting, runs beside the logic operations.
	sign := signMask(g, format, bits)
	key := g.Binary(expr.Subtract, g.Binary(expr.Xor, bits, g.Binary(expr.And, sign, word(top-1))), sign)
	key = g.Binary(expr.Add, g.Binary(expr.Multiply, key, g.Select(descending, word(math.MaxUint64), word(1))), word(top))
	isNaN := g.Binary(expr.Less, word(2*infinity), g.Binary(expr.And, g.Binary(expr.Multiply, bits, word(2)), word(all)))
	return g.Select(isNaN, word(all), g.Binary(expr.And, key, word(all)))
}

// extremeKey is greatest for the wanted extreme, and greater still for any NaN. No two values share one.
func extremeKey(g *expr.Graph, format layout.Scalar, bits *expr.Node, least bool) *expr.Node {
	if !format.IsFloat() {
		return sortKey(g, format, bits, g.Const(expr.Bool, uint64(flag(least))))
	}
	top, all, infinity := bitsOf(format)
	word := func(n uint64) *expr.Node { return g.Const(bits.Type, n) }
	key := g.Binary(expr.Xor, g.Binary(expr.Xor, bits, g.Binary(expr.Or, signMask(g, format, bits), word(top))), word(all*uint64(flag(least))))
	// The NaNs below the lower infinity wrap around to the top.
	return g.Binary(expr.And, g.Binary(expr.Subtract, key, word(top-1-infinity)), word(all))
}

func fromExtremeKey(g *expr.Graph, format layout.Scalar, key *expr.Node, least bool) *expr.Node {
	if !format.IsFloat() {
		return extremeKey(g, format, key, least)
	}
	top, all, infinity := bitsOf(format)
	word := func(n uint64) *expr.Node { return g.Const(key.Type, n) }
	key = g.Binary(expr.Xor, g.Binary(expr.Add, key, word(top-1-infinity)), word(all*uint64(flag(least))))
	flip := g.Binary(expr.Or, g.Unary(expr.Not, signMask(g, format, key)), word(top))
	return g.Binary(expr.And, g.Binary(expr.Xor, key, flip), word(all))
}
