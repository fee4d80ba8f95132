package array

import (
	"math"
	"slices"
	"strconv"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/layout"
)

// SortOptions are the options of Sort.
type SortOptions struct {
	Out *Array
	// Axis, unless nil, is the one to sort along. Otherwise the keys are taken flat.
	Axis       *int
	Descending bool
	// Values, unless nil, are moved with the keys: an element of any type, or a row, for each.
	Values, OutValues *Array
	// Bits, unless 0, says that the keys are integers from 0 to below 2^Bits, which saves passes over them.
	Bits int
}

// Sort returns sorted keys, and their values. Equal keys keep their order, -0 equals 0, and NaN comes last.
func (l Library) Sort(keys *Array, opts SortOptions) (sorted, values *Array, err error) {
	describe := func(d *description) {
		d.array(keys).array(opts.Values).axis(opts.Axis).ints(flag(opts.Descending), opts.Bits).array(opts.Out).array(opts.OutValues)
	}
	return l.do("vk.sort", describe, func(c *call) (sorted, values *Array) {
		keys = c.numberInput("keys", keys)
		sorted = c.output("out", opts.Out, keys.typ, keys.shapeAlong(opts.Axis))
		job := sortJob{descending: opts.Descending, bits: 8 * keys.typ.Size}
		if opts.Bits != 0 {
			keys, job.bits = c.shortKeys(keys, opts.Bits), opts.Bits
		}
		job.from.keys, job.split = lines(keys, opts.Axis)
		job.to.keys, _ = lines(sorted, opts.Axis)
		if opts.Values != nil || opts.OutValues != nil {
			values = c.sortValues(&job, keys, opts)
		}
		c.sort(job)
		return returned(opts.Out, sorted), returned(opts.OutValues, values)
	})
}

func (c *call) shortKeys(keys *Array, bits int) *Array {
	format := keys.typ.Scalar
	if format.IsFloat() || bits < 1 || bits > 8*format.Size() {
		refuse("bits is for integer keys, and goes from 1 to their width; got %d for %s", bits, format)
	}
	if bits == 8*format.Size() {
		return keys
	}
	p := c.program("short", func() (*expr.Program, error) {
		return expr.Short(format, bits, "vk.sort: a key is negative, or has more bits than the option bits says"), nil
	}, nil, int(format), bits)
	return c.evaluate(p, c.make(keys.typ, keys.shape...), []*Array{keys})
}

// sortValues adds the values to a job, and returns their result.
func (c *call) sortValues(job *sortJob, keys *Array, opts SortOptions) *Array {
	values, shape := c.input("values", opts.Values), keys.shapeAlong(opts.Axis)
	if len(values.shape) < len(shape) || !slices.Equal(values.shape[:len(shape)], shape) {
		if values.count() != keys.count() || opts.Axis != nil && len(values.shape) > 1 {
			refuse("values must have an element or a row for each of the %d keys, got the shape %s", keys.count(), shapeText(values.shape))
		}
		values = c.reshape(values, shape)
	}
	result := c.output("out_values", opts.OutValues, values.typ, values.shape)
	if shares, _ := Overlaps(result, job.to.keys); shares {
		refuse("out and out_values must not share memory")
	}
	if values.count() == 0 || values.typ.Size == 0 {
		return result
	}
	unit, order := min(wordSize(values, result), 4), allAxes(len(values.shape)+1)
	if opts.Axis != nil {
		copy(order, axisLast(len(shape), must(keys.axis(*opts.Axis))))
	}
	job.from.values, job.to.values = must(values.asWords(unit).Permute(order...)), must(result.asWords(unit).Permute(order...))
	job.valuesSplit = len(shape)
	return result
}

// sortJob is lines to sort. The axes of the keys from split on run along a line. The values have the same axes up to
// split, then those of a line, and from valuesSplit on those of each key's words.
type sortJob struct {
	from, to           sortSide
	split, valuesSplit int
	descending         bool
	bits               int
}

type sortSide struct{ keys, values *Array }

func (j *sortJob) count() int { return product(j.from.keys.shape[j.split:]) }

func (j *sortJob) lines() int { return product(j.from.keys.shape[:j.split]) }

// kernel starts a template that reads the keys of one side.
func (j *sortJob) kernel(file string, threads, groups int, keys *Array) *template {
	t := &template{file: file, threads: threads, passes: []pass{{groups: groups}}, ordered: keys.typ.Scalar}
	t.defineType("Word", expr.WordType(keys.typ.Scalar))
	t.size("count", j.count())
	t.word("descending", flag(j.descending))
	t.read(port{name: "source", splits: []int{j.split}}, keys)
	return t
}

// mover starts a template that moves keys and values from one side to another.
func (j *sortJob) mover(file string, threads, groups int, from, to sortSide) *template {
	t := j.kernel(file, threads, groups, from.keys)
	t.write(port{name: "result", splits: []int{j.split}}, to.keys)
	if from.values == nil {
		t.define("HAS_VALUES", 0)
		return t
	}
	words, splits := product(from.values.shape[j.valuesSplit:]), []int{j.split, j.valuesSplit}
	t.define("HAS_VALUES", 1)
	if words == 1 { // the usual case is a third faster for the compiler's knowing it
		splits = splits[:1]
		t.define("value_words", 1)
	} else {
		t.word("value_words", words)
	}
	t.read(port{name: "values", splits: splits}, from.values)
	t.write(port{name: "result_values", splits: splits}, to.values)
	return t
}

func (c *call) sort(j sortJob) {
	if j.from.keys.count() == 0 {
		return
	}
	const shortLine, fewPairs = 32, 1 << 22
	count, lines := j.count(), j.lines()
	tile := c.sortTile
	for tile*(4+max(j.from.keys.typ.Size, 4)) > c.shared {
		tile /= 2
	}
	switch pairs := float64(lines) * float64(count) * float64(count); {
	case count <= shortLine || pairs <= float64(min(c.sortPairs, fewPairs)) || count > tile && pairs <= float64(c.sortPairs) && j.bits > 8:
		team := min(ceilPowerOfTwo(ceilDiv(count, shortLine)), 32)
		t := j.mover("sort_pairs", c.group, ceilDiv(lines*count*team, c.group), j.from, j.to)
		t.size("lines", lines)
		t.word("team", team)
		c.launch(t)
	case count <= tile:
		padded := ceilPowerOfTwo(count)
		t := j.mover("sort_tile", c.group, ceilDiv(lines, tile/padded), j.from, j.to)
		t.define("TILE", tile)
		t.size("lines", lines)
		t.word("padded", padded)
		c.launch(t)
	default:
		c.radixSort(j)
	}
}

// radixSort sorts by a byte of the key at a time: it counts each tile's digits, sums the counts, and scatters the tiles.
func (c *call) radixSort(j sortJob) {
	// With few batches, each workgroup sums the table itself sooner than another dispatch would.
	const digits, fewBatches = 256, 64
	count, lines, keySize := j.count(), j.lines(), max(j.from.keys.typ.Size, 4)
	warps := min(c.sortWarps, c.group/c.lanes, 4+12*flag(c.shared >= 32768))
	threads, room := warps*c.lanes, c.shared-(warps+3)*digits*4
	rounds := min(c.sortRounds, room/keySize/threads/4*4)
	if lines*count <= fewBatches*threads*8 { // smaller tiles keep more of the device at work
		rounds = min(rounds, 8)
	}
	tiles := ceilDiv(count, threads*rounds)
	// One wave of counting workgroups is quickest, and each has shared memory for all of its tiles.
	mostInBatch := min(c.sortBatch, c.shared/(4*digits))
	batch := min(ceilDiv(2*lines*tiles, c.busy), mostInBatch, tiles)
	batches, sum := ceilDiv(tiles, batch), c.counter(count)
	describe := func(t *template, digit int) {
		t.defineType("Sum", sum)
		t.define("ROUNDS", rounds)
		t.word("tiles", tiles)
		t.word("batch", batch)
		t.word("batches", batches)
		t.word("shift", 8*digit)
	}

	from, passes := j.from, ceilDiv(j.bits, 8)
	for digit := range passes {
		to := j.to
		if digit < passes-1 {
			to = sortSide{keys: c.make(to.keys.typ, to.keys.shape...)}
			if from.values != nil {
				to.values = c.make(j.to.values.typ, j.to.values.shape...)
			}
		}
		inBatch, totals := c.make(layout.Of(layout.U32), lines, tiles, digits), c.make(layout.Of(sum), lines, batches, digits)
		counter := j.kernel("sort_count", threads, lines*batches, from.keys)
		describe(counter, digit)
		counter.define("BATCH", mostInBatch)
		counter.write(port{name: "in_batch"}, inBatch)
		counter.write(port{name: "totals", as: sum}, totals)
		c.launch(counter)
		if batches > fewBatches {
			sums := c.make(totals.typ, lines, batches+1, digits)
			adder := &template{file: "sort_sum", threads: c.group, passes: []pass{{groups: lines * digits}}, subgroups: true}
			adder.defineType("Sum", sum)
			adder.word("batches", batches)
			adder.read(port{name: "totals", as: sum}, totals)
			adder.write(port{name: "sums", as: sum}, sums)
			c.launch(adder)
			totals = sums
		}
		scatter := j.mover("sort_scatter", threads, lines*tiles, from, to)
		describe(scatter, digit)
		scatter.subgroups = true
		scatter.defineText("LAST_BITS", lastBits(from.keys.typ.Scalar))
		scatter.word("summed", flag(batches > fewBatches))
		scatter.read(port{name: "in_batch"}, inBatch)
		scatter.read(port{name: "totals", as: sum}, totals)
		c.launch(scatter)
		from = to
	}
}

// lastBits returns the GLSL for the bits of an element that no other comes after.
func lastBits(format layout.Scalar) string {
	top, all, _ := bitsOf(format)
	rising, falling := all, all // a NaN
	if format.IsSigned() && !format.IsFloat() {
		rising, falling = top-1, top
	} else if !format.IsFloat() {
		falling = 0
	}
	word := func(bits uint64) string {
		low := strconv.FormatUint(bits&math.MaxUint32, 10) + "u"
		if format.Size() < 8 {
			return low
		}
		return "long_join(" + low + ", " + strconv.FormatUint(bits>>32, 10) + "u)"
	}
	return "(descending != 0 ? " + word(falling) + " : " + word(rising) + ")"
}
