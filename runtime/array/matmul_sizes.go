package array

import (
	"math"

	"github.com/vkscript/vkscript/runtime/layout"
)

// This file picks the tiles of a matrix product, and the span of the inner dimension that each workgroup sums.

// tile is the part of a product that one workgroup makes, and how far along the inner dimension it goes at once.
type tile struct {
	m, n, k int
	// quadsM by quadsN blocks of 4 by 4 sums belong to each thread. On cooperative matrices they are the subgroups.
	quadsM, quadsN int
	// A large tile has a kernel for each alignment of its operands.
	large bool
	// slices is how many threads share each sum.
	slices int
}

func (t tile) threads() int { return t.slices * t.m * t.n / (16 * t.quadsM * t.quadsN) }

func (t tile) count(p matrixProduct, batches int) int {
	return batches * ceilDiv(p.m, t.m) * ceilDiv(p.n, t.n)
}

// ratedTile has the picoseconds that one processor takes for each multiplication in a tile.
type ratedTile struct {
	tile
	pace float64
}

// ratedTiles has the choices for sums of 4 and of 8 bytes. Their paces, and the constants in estimate, fit timings of
// 170 drawn shapes on an NVIDIA H200, where the choice was then 3% slower than the best.
var ratedTiles = map[int][]ratedTile{
	4: {
		{tile{32, 32, 32, 1, 1, false, 4}, 11}, {tile{64, 64, 16, 2, 1, true, 1}, 6.3}, {tile{128, 64, 16, 2, 2, true, 1}, 6.1},
		{tile{128, 32, 16, 2, 1, true, 1}, 7}, {tile{32, 128, 16, 2, 1, true, 1}, 7},
	},
	8: {{tile{32, 32, 16, 1, 1, false, 2}, 22}, {tile{64, 64, 16, 2, 1, true, 1}, 14.4}, {tile{64, 64, 8, 2, 1, true, 1}, 15}},
}

// estimate returns the picoseconds of a product. The processor with the most workgroups sets its time, and parts of the
// inner dimension must then be added up.
func (c *call) estimate(p matrixProduct, batches int, t ratedTile, span int) float64 {
	const startUp, ends, dispatch = 0.4, 30, 3e6 // in workgroups, steps of k and picoseconds
	parts := ceilDiv(p.k, span)
	time := (float64(ceilDiv(t.count(p, batches)*parts, c.processors)) + startUp) * float64((span+ends)*t.m*t.n) * t.pace
	return time + float64(flag(parts > 1))*(dispatch+float64(parts*p.to.count()*p.sum.Size())/2)
}

func (c *call) plainTile(p matrixProduct, batches int) (best tile, span int) {
	const step, shortestSpan = 32, 96
	depth, roomy := max(c.matmulDepth*4/p.sum.Size(), 4), c.shared >= 32<<10
	switch {
	case p.m <= 16 && roomy:
		best = tile{16, 128, depth, 1, 1, false, 1}
	case p.n <= 16 && roomy:
		best = tile{128, 16, depth, 1, 1, false, 1}
	default:
		best = tile{32, 64, depth, 1, 1, false, 1}
	}
	span = c.spanToFill(p, batches, best)
	if min(p.m, p.n) <= 16 || c.processors == 0 {
		return best, span
	}
	least := math.Inf(1)
	for _, t := range ratedTiles[p.sum.Size()] {
		if t.threads() > c.maxGroup || 2*t.k*(t.m+t.n+8)*p.sum.Size() > c.shared {
			continue
		}
		for parts := 1; parts == 1 || p.k/parts >= shortestSpan; parts += 1 + parts/4 {
			own := layout.RoundUp(ceilDiv(p.k, parts), step)
			if time := c.estimate(p, batches, t, own); time < least {
				best, span, least = t.tile, own, time
			}
		}
	}
	return best, span
}

// spanToFill has workgroups share each sum where small tiles alone would leave the device idle.
func (c *call) spanToFill(p matrixProduct, batches int, t tile) int {
	// A span is a multiple of this, and so of every kernel's step. Up to twice that, sharing costs more than it saves.
	const part = 256
	sharers := 1
	if !t.large && p.k > 2*part {
		sharers = max(c.busy/t.count(p, batches), 1)
	}
	return layout.RoundUp(ceilDiv(p.k, sharers), part)
}

// fillsDevice tells whether a product has enough tiles of a size, once those at its edges are counted by their share.
func (c *call) fillsDevice(p matrixProduct, batches, m, n int) bool {
	return batches*((p.m+m/2)/m)*((p.n+n/2)/n) >= c.matmulTiles
}

func (c *call) cooperativeTile(p matrixProduct, batches int, piece piece) tile {
	side := min(max(4*piece.m, 4*piece.n, c.lanes), 64)
	switch roomy := c.shared >= 40<<10 && side == 64; {
	case roomy && p.m <= 16 && piece.m <= 16:
		return tile{16, 64, 128, 1, 4, false, 1}
	case roomy && p.n <= 16 && piece.n <= 16:
		return tile{64, 16, 128, 4, 1, false, 1}
	case roomy && min(p.m, p.n) > 64 && c.fillsDevice(p, batches, 128, 128):
		return tile{128, 128, 64, 2, 2, true, 1}
	case roomy:
		return tile{64, 64, 64, 2, 2, false, 1}
	}
	return tile{side, side, 32, 2, 2, false, 1}
}
