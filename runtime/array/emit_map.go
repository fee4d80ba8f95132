package array

import (
	"slices"
	"strconv"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/layout"
)

// emitMap writes a task that only has maps. Each of its spaces gets a run of workgroups.
func (k *source) emitMap() {
	if across, crossing := k.graph.crossingReads(k.task.spaces[0]); crossing != nil {
		k.emitTransposing(k.task.spaces[0], across, crossing)
		return
	}
	groups, calls := 0, ""
	for i, s := range k.task.spaces {
		name := "map" + strconv.Itoa(i)
		body := &stage{indexer: k.newIndexer(name, s, s.axesAsWritten()), name: name, stores: s.stored()}
		// Two stores for each quad would each fill half of every sector. That costs less than drawing each quad four times.
		body.single = slices.ContainsFunc(body.stores, func(d *demand) bool { return d.format.Size() == 8 }) &&
			!slices.ContainsFunc(body.operands, func(o *operand) bool { return k.graph.stores[o.store].kind == generated })
		body.write()
		own := k.shareMap(body, i, product(s.shape))
		if i == 0 {
			calls = name + "_run(gl_WorkGroupID.x);\n"
		} else {
			k.word(name+"_first", groups)
			calls = "if (gl_WorkGroupID.x >= " + name + "_first) " + name + "_run(gl_WorkGroupID.x - " + name + "_first);\n    else " + calls
		}
		groups += own
	}
	k.Print("void main() {\n    ", calls, "}\n")
	k.plan.steps = append(k.plan.steps, k.compile("", k.group, groups, ""))
}

// shareMap writes the function that shares a map's positions among workgroups, and returns how many it needs.
func (k *source) shareMap(body *stage, number, count int) int {
	k.size(body.name+"_count", count)
	k.Print("#define MAP ", strconv.Itoa(number), "\n")
	if k.mapTurns > 0 {
		k.Print("#define TURNS ", strconv.Itoa(k.mapTurns), "\n#include <vkscript/map_loop.glsl>\n")
		return ceilDiv(count, 4*k.mapTurns*k.group)
	}
	// Narrow elements take more arithmetic for their bytes, during which nothing is on its way. So a thread takes more
	// of them, unless that would fill its registers.
	const light = 24
	narrow := expr.Cost(body.steps) < light && !slices.ContainsFunc(body.loads, func(o *operand) bool { return o.format.Size() >= 4 })
	rounds := body.quadsInFlight(k.mapBytes << flag(narrow))
	tile := 4 * rounds * k.group
	tiles := count / tile * flag(count > k.smallMap)
	k.word(body.name+"_tiles", tiles)
	k.Print("#define ROUNDS ", strconv.Itoa(rounds), "\n#include <vkscript/map.glsl>\n")
	return tiles + ceilDiv(count-tiles*tile, k.group)
}

// axesAsWritten orders a space's axes so that neighbouring threads follow its first output in memory.
func (s *space) axesAsWritten() []int { return axesByStride(allAxes(len(s.shape)), s.stored()[0].view) }

// crossingReads returns the reads that lie in memory along another axis than the first output, and that axis.
func (g *graph) crossingReads(s *space) (across int, crossing []*demand) {
	const mostBytes = 16
	bytes, written := 0, s.stored()[0].fastestAxis()
	for _, d := range s.demands {
		if !d.isLoaded() || d.hasLookups() || written < 0 || d.strides[written] == 0 || !g.stores[d.store].hasBytes() {
			continue
		}
		if axis := d.fastestAxis(); axis != written && (crossing == nil || axis == across) && bytes+d.format.Size() <= mostBytes {
			across, crossing, bytes = axis, append(crossing, d), bytes+max(d.format.Size(), 4)
		}
	}
	return across, crossing
}

// emitTransposing passes the crossing reads through tiles of shared memory, so that reads and writes both run along
// their own rows.
func (k *source) emitTransposing(s *space, across int, crossing []*demand) {
	axes := s.axesAsWritten()
	// Each side of a tile takes in the axes that continue it in memory, as height and width do in a picture's plane.
	side := func(axis int, v view, taken []int) []int {
		for run := []int{axis}; ; {
			next := slices.IndexFunc(axes, func(a int) bool {
				return s.shape[a] > 1 && v.strides[a] == v.strides[run[0]]*s.shape[run[0]] && !slices.Contains(taken, a)
			})
			if next < 0 {
				return run
			}
			run = slices.Insert(run, 0, axes[next])
		}
	}
	out := s.stored()[0]
	reading := side(across, crossing[0].view, []int{out.fastestAxis()})
	writing := side(out.fastestAxis(), out.view, reading)
	rest := slices.DeleteFunc(slices.Clone(axes), func(a int) bool { return slices.Contains(reading, a) || slices.Contains(writing, a) })
	x := k.newIndexer("map", s, rest, reading, writing)

	source, bytes := &stage{indexer: x, name: "source"}, 0
	for _, d := range crossing {
		source.values, bytes = append(source.values, x.bits(d, nil)), bytes+max(d.format.Size(), 4)
	}
	source.write()
	k.Print("source_Values given;\n")
	for i, d := range crossing {
		x.values[d] = k.steps.Variable(expr.WordType(d.format), "given.v"+strconv.Itoa(i))
	}
	(&stage{indexer: x, name: "result", stores: s.stored()}).write()

	area := k.transposeArea
	for area*bytes*9/8 > min(k.shared, 20<<10) {
		area /= 2
	}
	planes, wide, tall := x.count(0), x.count(1), x.count(2)
	width, height := tileOf(area, k.group, wide, tall)
	groups := planes * ceilDiv(wide, width) * ceilDiv(tall, height)
	if wide*tall < area/4 { // most of each tile would be empty, and such small planes stay in the cache anyway
		width, groups = 0, ceilDiv(planes*wide*tall, area)
	}
	k.define("AREA", area)
	k.define("USUAL_WIDTH", usualWidth(area))
	k.size("planes", planes)
	k.size("wide", wide)
	k.size("tall", tall)
	k.word("width", width)
	k.word("height", height)
	k.plan.steps = append(k.plan.steps, k.compile("transpose", k.group, groups, ""))
}

// warp is the fewest threads that should read along one row.
const warp = 32

func usualWidth(area int) int {
	side := warp
	for side*side < area {
		side *= 2
	}
	return side
}

// tileOf returns the sides of a tile that is nearly square, or as long as a thin plane lets it be. The threads can go
// through it both ways in the turns that an area takes, and with a spare element in each row of even width it has room
// in an area and an eighth.
func tileOf(area, threads, wide, tall int) (width, height int) {
	side := usualWidth(area)
	turns := func(length, lines int) int { return ceilDiv(length, threads) * ceilDiv(lines, max(threads/length, 1)) }
	width, height = min(wide, side), min(tall, area/side)
	long, limit := &height, tall
	if tall < area/side {
		long, limit = &width, wide
	} else if wide >= side {
		return width, height
	}
	for *long = area / (width * height / *long) / warp * warp; ; *long -= min(warp, *long/2) {
		fits := max(turns(width, height), turns(height, width)) <= area/threads && (width|1)*height <= area+area/8
		if fits && *long <= layout.RoundUp(limit, warp) {
			return width, height
		}
	}
}
