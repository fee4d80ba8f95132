package array

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
)

// MatMul multiplies {..., m, k} by {..., k, n}, as NumPy's matmul does. The axes before those are repeated to one shape.
// A vector is a row on the left and a column on the right, and that axis is left out of the result.
func (l Library) MatMul(a, b *Array, opts Result) (*Array, error) {
	return l.usual("vk.matmul", func(d *description) { d.array(a).array(b).result(opts) }, func(c *call) *Array {
		a, b = c.numberInput("a", a), c.numberInput("b", b)
		p, shape := productOf(a, b)
		natural := c.promote(a.typ.Scalar, b.typ.Scalar)
		format := natural
		if !natural.IsFloat() {
			natural = sumFormat(natural)
		}
		to := c.output("out", opts.Out, opts.resultType(natural, 1, nil), shape)
		v, _ := to.reshaped(append(slices.Clone(p.a.shape[:len(p.a.shape)-1]), p.n)) // they differ only by axes of 1
		p.to, p.sum = to.viewed(v, to.typ), c.sumType(format, to.typ.Scalar)
		switch {
		case to.count() == 0:
		case p.k == 0:
			c.fill(to, number{})
		case min(p.m, p.n) <= 4 || p.m <= 16 && p.n <= 16 && p.k <= 64 || !p.sum.IsFloat() && p.sum.Size() == 8 && !c.hasI64:
			c.multiplyByRows(p)
		default:
			c.multiplyInTiles(p)
		}
		return returned(opts.Out, to)
	})
}

// matrixProduct is a product whose arrays all have the same axes before their last two.
type matrixProduct struct {
	a, b, to *Array
	m, n, k  int
	sum      expr.Type
}

// productOf lines two operands up, and returns the shape of their product.
func productOf(a, b *Array) (p matrixProduct, shape []int) {
	left, right := a.view, b.view
	if len(left.shape) == 1 {
		left = left.withAxes(0, 1)
	}
	if len(right.shape) == 1 {
		right = right.withAxes(1, 1)
	}
	leftBatch, rightBatch := len(left.shape)-2, len(right.shape)-2
	p.m, p.k, p.n = left.shape[leftBatch], left.shape[leftBatch+1], right.shape[rightBatch+1]
	batch, fits := broadcastShape(left.shape[:leftBatch], right.shape[:rightBatch])
	if right.shape[rightBatch] != p.k {
		refuse("a's columns must match b's rows, got the shapes %s and %s", shapeText(a.shape), shapeText(b.shape))
	} else if !fits {
		refuse("the axes before the last two must be equal or 1, got the shapes %s and %s", shapeText(a.shape), shapeText(b.shape))
	}
	left, _ = left.broadcast(slices.Concat(batch, []int{p.m, p.k}))
	right, _ = right.broadcast(slices.Concat(batch, []int{p.k, p.n}))
	p.a, p.b = a.viewed(left, a.typ), b.viewed(right, b.typ)
	shape = slices.Clone(batch)
	if len(a.shape) > 1 {
		shape = append(shape, p.m)
	}
	if len(b.shape) > 1 || len(shape) == 0 {
		shape = append(shape, p.n)
	}
	return p, shape
}

// turned swaps an array's last two axes.
func turned(a *Array) *Array {
	return a.viewed(a.permuted(axisLast(len(a.shape), len(a.shape)-2)), a.typ)
}

// multiplyByRows makes a thin or a tiny product a reduction, whose every row has a sum for each column of the thin side.
func (c *call) multiplyByRows(p matrixProduct) {
	if p.m < p.n {
		p.a, p.b, p.to, p.m, p.n = turned(p.b), turned(p.a), turned(p.to), p.n, p.m
	}
	batch, columns := len(p.a.shape)-2, turned(p.b)
	count, rows, across := p.n, p.a.view, columns.withAxes(batch, p.m) // of {..., m, n, k}
	factors, writes := []*Array{nil}, []ref{}
	if p.n > 4 {
		count, rows = 1, rows.withAxes(batch+1, p.n)
		factors, writes = append(factors, p.b.viewed(across, p.b.typ)), append(writes, c.ref(p.to))
	} else {
		for j := range count {
			column := across.narrowed(batch+1, j, 1, 1).permuted(slices.Delete(allAxes(batch+3), batch+1, batch+2))
			sums := p.to.narrowed(batch+1, j, 1, 1).permuted(allAxes(batch + 1))
			factors, writes = append(factors, p.b.viewed(column, p.b.typ)), append(writes, c.ref(p.to.viewed(sums, p.to.typ)))
		}
	}
	factors[0] = p.a.viewed(rows, p.a.typ)
	first, other := p.a.typ.Scalar, p.b.typ.Scalar
	products := c.program("products", func() (*expr.Program, error) { return expr.Products(first, other, count, p.sum), nil },
		nil, int(first), int(other), count, int(p.sum))
	n := c.bindProgram(products, rows.shape, factors, nil)
	n.reducer, n.kept, n.writes = reducer{how: Sum, format: p.sum, sum: p.sum, isProduct: true}, len(rows.shape)-1, writes
	c.add(n)
}
