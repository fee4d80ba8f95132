package array

import (
	"slices"
	"strconv"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/shader"
)

// tile is the part of a product that one workgroup makes, and how far along the inner dimension it goes at once.
type tile struct {
	m, n, k int
	// quadsM by quadsN blocks of 4 by 4 sums belong to each thread. On cooperative matrices they are the subgroups.
	quadsM, quadsN int
	large          bool
}

// multiplyInTiles passes the operands through shared memory.
func (c *call) multiplyInTiles(p matrixProduct) {
	// A part of the inner dimension is a multiple of this, and so of every kernel's step. Up to twice that,
	// sharing a sum costs more than it saves.
	const part = 256
	// Where all of a's matrices meet the same b, they are one tall matrix.
	batchAxes := len(p.a.shape) - 2
	for batchAxes > 0 && (p.b.strides[batchAxes-1] == 0 || p.b.shape[batchAxes-1] == 1) && p.a.fastestAxis() == len(p.a.shape)-1 {
		batchAxes--
		p.m *= p.a.shape[batchAxes]
		p.b = p.b.viewed(p.b.permuted(slices.Delete(allAxes(len(p.b.shape)), batchAxes, batchAxes+1)), p.b.typ)
	}
	batches := product(p.a.shape[:batchAxes])

	t := &template{file: "matmul_tiled", threads: 128, epilogue: true}
	piece := c.pieceFor(p)
	size := c.plainTile(p, batches)
	if piece.k > 0 {
		size = c.cooperativeTile(p, batches, piece)
		t.file, t.threads, t.subgroups = "matmul_cooperative", 4*c.lanes, true
		t.defineText("Half", map[layout.Scalar]string{layout.F16: "float16_t", layout.BF16: "bfloat16_t"}[p.a.typ.Scalar])
		t.define("PIECE_M", piece.m)
		t.define("PIECE_N", piece.n)
		t.define("PIECE_K", piece.k)
		t.define("WHOLE", flag(size.large && p.m%size.m == 0 && p.n%size.n == 0 && p.k%size.k == 0))
	} else {
		t.threads = size.m * size.n / (16 * size.quadsM * size.quadsN)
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

	// Where the tiles alone would leave the device idle, workgroups share each sum.
	tiles, sharers := batches*ceilDiv(p.m, size.m)*ceilDiv(p.n, size.n), 1
	if !size.large && p.k > 2*part {
		sharers = max(c.busy/tiles, 1)
	}
	span := min(layout.RoundUp(ceilDiv(p.k, sharers), part), c.matmulSpan)
	parts, products := ceilDiv(p.k, span), p.to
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

// fillsDevice tells whether a product has enough tiles of a size, once those at its edges are counted by their share.
func (c *call) fillsDevice(p matrixProduct, batches, m, n int) bool {
	return batches*((p.m+m/2)/m)*((p.n+n/2)/n) >= c.matmulTiles
}

func (c *call) plainTile(p matrixProduct, batches int) tile {
	depth := max(c.matmulDepth*4/p.sum.Size(), 4)
	switch roomy := c.shared >= 32<<10; {
	case p.m <= 16 && roomy:
		return tile{16, 128, depth, 1, 1, false}
	case p.n <= 16 && roomy:
		return tile{128, 16, depth, 1, 1, false}
	case !roomy:
	case p.sum.Size() == 4 && min(p.m, p.n) > 64 && c.fillsDevice(p, batches, 128, 128):
		return tile{128, 128, 8, 2, 4, true}
	case p.n > 32 && c.fillsDevice(p, batches, 128, 64):
		return tile{128, 64, 8, 2, 2, true}
	case p.m > 32 && p.n > 32 && c.fillsDevice(p, batches, 64, 128):
		return tile{64, 128, 8, 2, 2, true}
	}
	return tile{32, 64, depth, 1, 1, false}
}

func (c *call) cooperativeTile(p matrixProduct, batches int, piece piece) tile {
	side := min(max(4*piece.m, 4*piece.n, c.lanes), 64)
	switch roomy := c.shared >= 40<<10 && side == 64; {
	case roomy && p.m <= 16 && piece.m <= 16:
		return tile{16, 64, 128, 1, 4, false}
	case roomy && p.n <= 16 && piece.n <= 16:
		return tile{64, 16, 128, 4, 1, false}
	case roomy && min(p.m, p.n) > 64 && c.fillsDevice(p, batches, 128, 128):
		return tile{128, 128, 64, 2, 2, true}
	case roomy:
		return tile{64, 64, 64, 2, 2, false}
	}
	return tile{side, side, 32, 2, 2, false}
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
