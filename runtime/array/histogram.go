package array

import (
	"math"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// MaxBins is the most that a histogram has.
const MaxBins = 1 << 24

// Histogram counts the elements in each of some equal parts of the range from lo to hi, both included.
func (l Library) Histogram(a *Array, bins int, lo, hi float64, out *Array) (*Array, error) {
	return l.one("vk.histogram", func(c *call) *Array {
		a = c.numberInput("the first argument", a)
		r := checkedBins(binRange{expr.ValueType(a.typ.Scalar), bins, lo, hi})
		count := a.count()
		counts := c.output("out", out, layout.Of(c.counter(count)), []int{bins})
		edges := c.edgesOf(r)
		if count == 0 || edges.reachable == 0 {
			return returned(out, c.fill(counts, number{}))
		}
		words := counts
		if counts.IsStrided() {
			words = c.make(counts.typ, bins)
		}
		c.launch(c.histogramKernel(a, r, edges, words))
		if words != counts {
			c.copy(counts, words)
		}
		return returned(out, counts)
	})
}

func (c *call) histogramKernel(a *Array, r binRange, edges edgeTable, counts *Array) *template {
	// The fewest and the most elements for each thread, and the bins that fit in a small share of shared memory.
	const few, most, smallRoom = 16, 4096, 1024
	threads, room := min(c.histogramGroup, c.maxGroup), 0
	if r.bins <= smallRoom {
		room = smallRoom
	} else if r.bins <= c.shared/4 {
		room = c.shared / 4
	}
	span := min(max(a.count()/c.histogramGroups, few*threads, 4*r.bins*flag(room > 0)), most*threads)
	span = layout.RoundUp(span, 4*threads*c.depth)
	groups, wide := ceilDiv(a.count(), span), counts.typ.Size == 8
	alone := room > 0 && groups == 1 && !wide

	t := &template{file: "histogram", threads: threads, passes: []pass{{groups: groups}}, ordered: r.format}
	t.defineType("Value", r.format)
	t.define("LOCAL_BINS", room)
	t.define("WIDE", flag(wide))
	t.define("INTEGERS", flag(!r.format.IsFloat()))
	t.define("DEPTH", c.depth)
	t.define("descending", 0)
	t.size("count", a.count())
	t.size("span", span)
	t.word("bins", r.bins)
	t.word("alone", flag(alone))
	t.number("reachable", layout.U32, wholeNumber(edges.reachable))
	// A bin is first estimated in f32, which is sure unless the estimate falls within `doubt` of an edge.
	scale, reach := float64(r.bins)/(r.hi-r.lo), max(math.Abs(r.lo), math.Abs(r.hi))
	lo, doubt := r.lo, (reach*scale+float64(r.bins))*0x1p-22
	// Integers would all lie on whole edges, and so the estimate has those half a step lower.
	if width := (r.hi - r.lo) / float64(r.bins); !r.format.IsFloat() && lo == math.Floor(lo) && width == math.Floor(width) {
		lo -= 0.5
	}
	if reach > 1e30 || scale > 1e30 {
		lo, scale, doubt = 0, 0, 1
	}
	t.number("lo", layout.F32, floatNumber(lo))
	t.number("scale", layout.F32, floatNumber(scale))
	t.number("doubt", layout.F32, floatNumber(doubt))
	t.read(port{name: "source", as: r.format}, a)
	t.read(port{name: "edges"}, edges.array)
	t.write(port{name: "counts", shared: true, zeroed: !alone}, counts.asWords(4))
	return t
}

// binRange is the bins of a histogram, for values of a format.
type binRange struct {
	format layout.Scalar
	bins   int
	lo, hi float64
}

// checkedBins widens a range that is a single point, as NumPy does.
func checkedBins(r binRange) binRange {
	if r.bins < 1 || r.bins > MaxBins {
		refuse("bins must be a whole number from 1 to %d, got %d", MaxBins, r.bins)
	}
	if !(r.lo <= r.hi && r.hi-r.lo < math.Inf(1)) {
		refuse("lo and hi must be finite numbers in rising order, got %v and %v", r.lo, r.hi)
	}
	if r.lo == r.hi {
		r.lo, r.hi = r.lo-0.5, r.hi+0.5
	}
	edge, least := layout.F64, 1e-280
	if r.format == layout.F32 {
		edge, least = layout.F32, 1e-29
	}
	if (r.hi-r.lo)/float64(r.bins) <= math.Ldexp(max(math.Abs(r.lo), math.Abs(r.hi), least), -expr.Digits(edge)) {
		refuse("%d bins from %.17g to %.17g are narrower than %s can tell apart", r.bins, r.lo, r.hi, edge)
	}
	return r
}

// edgeTable has the least value in each bin, and then the greatest in the last. The host works those out, so they are
// the same on every device.
type edgeTable struct {
	binRange
	array *Array
	// reachable is how many of the first bins can hold a value of the format.
	reachable int
}

func (e *engine) edgesOf(r binRange) edgeTable {
	e.mu.Lock()
	table := e.edges
	e.mu.Unlock()
	if table.binRange == r {
		return table
	}
	table = edgeTable{binRange: r}
	data, width := make([]byte, (r.bins+1)*r.format.Size()), (r.hi-r.lo)/float64(r.bins)
	for bin := range r.bins {
		bits, side := nearestIn(r.format, float64(float64(bin)*width)+r.lo, math.Ceil)
		layout.PutBits(data[bin*r.format.Size():], r.format, bits)
		table.reachable += flag(side <= 0)
	}
	bits, side := nearestIn(r.format, r.hi, math.Floor)
	layout.PutBits(data[r.bins*r.format.Size():], r.format, bits)
	table.reachable *= flag(side >= 0)
	table.array = Of(must(e.device.NewBuffer(layout.Of(r.format), []int{r.bins + 1}, gpu.BufferOptions{})))
	check(e.device.Stream().Update(table.array.buffer, data))
	e.mu.Lock()
	defer e.mu.Unlock()
	e.edges = table
	return table
}

// nearestIn returns the bits of the value of a format that stands for an edge. An integer is rounded as asked, and
// held within the format's range; side says whether the edge lay below that range or above it.
func nearestIn(format layout.Scalar, edge float64, round func(float64) float64) (bits uint64, side int) {
	if format.IsFloat() {
		return must(layout.ScalarBits(format, layout.Value{Kind: layout.ValueNumber, Number: expr.Round(format, edge)})), 0
	}
	digits := expr.Digits(format)
	limit := math.Ldexp(1, digits)
	edge = round(edge)
	switch {
	case edge >= limit:
		return math.MaxUint64 >> (64 - digits), 1
	case format.IsSigned() && edge < -limit:
		return math.MaxUint64 << digits, -1
	case !format.IsSigned() && edge < 0:
		return 0, -1
	}
	return floatNumber(edge).bits, 0
}
