package array

import (
	"slices"
	"strconv"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/shader"
)

// multiplyInTiles passes the operands through shared memory.
func (c *call) multiplyInTiles(p matrixProduct) {
	// Where all of a's matrices meet the same b, they are one tall matrix.
	batchAxes := len(p.a.shape) - 2
	for batchAxes > 0 && (p.b.strides[batchAxes-1] == 0 || p.b.shape[batchAxes-1] == 1) && p.a.fastestAxis() == len(p.a.shape)-1 {
		batchAxes--
		p.m *= p.a.shape[batchAxes]
		p.b = p.b.viewed(p.b.permuted(slices.Delete(allAxes(len(p.b.shape)), batchAxes, batchAxes+1)), p.b.typ)
	}
	batches := product(p.a.shape[:batchAxes])

	t := &template{file: "matmul_tiled", epilogue: true}
	piece := c.pieceFor(p)
	size, span := c.plainTile(p, batches)
	if piece.k > 0 {
		size = c.cooperativeTile(p, batches, piece)
		span = c.spanToFill(p, batches, size)
		t.file, t.threads, t.subgroups = "matmul_cooperative", 4*c.lanes, true
		t.defineText("Half", map[layout.Scalar]string{layout.F16: "float16_t", layout.BF16: "bfloat16_t"}[p.a.typ.Scalar])
		t.define("PIECE_M", piece.m)
		t.define("PIECE_N", piece.n)
		t.define("PIECE_K", piece.k)
		t.define("WHOLE", flag(size.large && p.m%size.m == 0 && p.n%size.n == 0 && p.k%size.k == 0))
	} else {
		t.threads = size.threads()
		t.define("SLICES", size.slices)
		t.defineText("Sum2", layout.Vector(p.sum, 2).String())
	}
	t.defineType("Sum", p.sum)
	t.defineText("Sum4", layout.Vector(p.sum, 4).String())
	for _, macro := range [...]setting{
		{name: "TILE_M", value: size.m}, {name: "TILE_N", value: size.n}, {name: "TILE_K", value: size.k},
		{name: "QUADS_M", value: size.quadsM}, {name: "QUADS_N", value: size.quadsN},
	} {
		t.define(macro.name, macro.value)
	}
	c.addFactor(t, p, "a", p.a, batchAxes, size, piece.k > 0)
	c.addFactor(t, p, "b", turned(p.b), batchAxes, size, piece.k > 0)

	span = min(span, c.matmulSpan)
	tiles, parts, products := size.count(p, batches), ceilDiv(p.k, span), p.to
	if parts > 1 {
		products = c.make(layout.Of(p.sum), append([]int{parts}, p.to.shape...)...)
	}
	t.passes = []pass{{groups: tiles * parts}}
	for _, parameter := range [...]setting{
		{name: "m", value: p.m}, {name: "n", value: p.n}, {name: "k", value: p.k}, {name: "span", value: span}, {name: "batches", value: batches},
	} {
		t.size(parameter.name, parameter.value)
	}
	if size.large {
		t.defineText("WHOLE_QUADS", strconv.FormatBool(p.n%4 == 0))
	} else {
		t.defineText("WHOLE_QUADS", "(n % 4 == 0)")
	}
	t.write(port{name: "result", as: p.sum, fixed: size.large}, products)
	c.launch(t)
	if parts > 1 {
		byElement, kept := lines(products, new(0))
		c.addReduction(byElement, kept, reducer{how: Sum, format: p.sum, sum: p.sum, isProduct: true}, number{}, p.to)
	}
}

// addFactor adds the port for an operand, given with the inner dimension last. The port's last index is the one that
// runs along memory.
func (c *call) addFactor(t *template, p matrixProduct, name string, factor *Array, batchAxes int, size tile, cooperative bool) {
	const run, worthCopying = 8, 1 << 26
	last := len(factor.shape) - 1
	alongK := last > batchAxes+1 || abs(factor.strides[last]) <= abs(factor.strides[last-1])
	if !alongK {
		factor = turned(factor)
	}
	t.define(name+"_ALONG_K", flag(alongK))
	port := port{name: name, splits: []int{batchAxes, last}, as: p.sum, rereads: true, fixed: size.large, whole: true}
	if cooperative {
		// The kernel is at its best on whole runs of elements, so large operands get rows that are.
		port.as, port.runs, port.opaque = 0, true, float64(p.to.count())*float64(p.k) >= worthCopying
		length := factor.shape[last]
		crooked := factor.strides[last] != 2 || factor.offset%(2*run) != 0 || length%run != 0 ||
			slices.ContainsFunc(factor.strides[:last], func(stride int) bool { return stride%(2*run) != 0 })
		if crooked && port.opaque {
			padded := c.make(factor.typ, append(slices.Clone(factor.shape[:last]), layout.RoundUp(length, run))...)
			c.copy(must(padded.Narrow(last, 0, length, 1)), factor)
			factor = padded
		}
	}
	t.read(port, factor)
}

// piece is the size of the cooperative matrices that multiply a format and sum in f32. It is all zero if there are none.
type piece struct{ m, n, k int }

func (c *call) pieceFor(p matrixProduct) piece {
	format := p.a.typ.Scalar
	if format != p.b.typ.Scalar || !format.IsFloat() || format.Size() != 2 || p.sum != expr.F32 {
		return piece{}
	}
	c.mu.Lock()
	found, known := c.pieces[format]
	c.mu.Unlock()
	if !known {
		found = c.findPiece(format)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pieces[format] = found
	}
	return found
}

func (c *call) findPiece(format layout.Scalar) piece {
	info := c.device.Info()
	if !info.Features["cooperative_matrix"] || !info.Features["vulkan_memory_model"] || c.lanes < 4 || c.lanes > 64 {
		return piece{}
	}
	for _, s := range info.CooperativeMatrices {
		if s.Scope != "subgroup" || s.A != format.String() || s.B != s.A || s.C != "f32" || s.Result != "f32" ||
			16%s.M != 0 || 16%s.N != 0 || 32%s.K != 0 || min(s.M, s.N, s.K) < 8 {
			continue
		}
		// Older compilers lack the extensions.
		probe := "#extension GL_KHR_cooperative_matrix : require\n"
		if format == layout.BF16 {
			probe += "#extension GL_EXT_bfloat16 : require\n"
		}
		source := shader.Source{Path: kernelPath, Text: probe + "void main() {}\n", Inline: true}
		if _, err := c.loader.Load(c.recorder.Context(), c.device, kernels.Spec{Source: source}); err == nil {
			return piece{s.M, s.N, s.K}
		}
		check(c.recorder.Context().Err())
	}
	return piece{}
}
