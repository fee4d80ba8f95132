package array

import (
	"math/bits"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/layout"
)

// putJob is a put whose arguments are checked.
type putJob struct {
	how Reduction // empty for "set"
	// target has its indexed axes before split, which hold `length` rows. values has a row for each of `count` slots.
	target, values       *Array
	split, length, count int
	// slots has the row that each index names, or length for one that is out of range.
	slots *Array
}

func (j *putJob) width() int { return j.values.count() / j.count }

func (j *putJob) kernel(file string, threads int, as expr.Type) *template {
	t := &template{file: file, threads: threads}
	t.size("count", j.count)
	t.size("width", j.width())
	t.word("slot_count", j.length)
	t.read(port{name: "slots"}, j.slots)
	t.read(port{name: "values", splits: []int{1}, as: as}, j.values)
	return t
}

func (c *call) put(j putJob) {
	if j.how == "" {
		both := asMovable(j.target, j.values)
		j.target, j.values = both[0], both[1]
		c.putLast(j)
		return
	}
	if !isNumberOrVector(j.target.typ) {
		refuse(`a buffer of %s takes only the op "set"; field gives a view of one member`, j.target.typ)
	}
	j.target, j.values = j.target.asComponents(), j.values.asComponents()
	format := j.target.typ.Scalar
	r := reducer{how: j.how, format: format, sum: expr.ValueType(format)}
	if format.Size() != 4 || format.IsFloat() && j.how == Sum {
		c.putRuns(c.sortedBySlot(j), r)
		return
	}
	// These give the same result in any order.
	t := j.kernel("put_atomic", c.group, r.sum)
	t.combines, t.passes = r, []pass{{groups: ceilDiv(j.values.count(), c.group)}}
	t.defineType("Sum", r.sum)
	t.define("ADDS", flag(j.how == Sum))
	t.write(port{name: "target", splits: []int{j.split}, shared: true}, j.target)
	c.launch(t)
}

// asComponents shows the numbers of vectors along a last axis.
func (a *Array) asComponents() *Array {
	v := a.withAxes(len(a.shape), components(a.typ))
	v.strides[len(a.shape)] = a.typ.Scalar.Size()
	return a.viewed(v, layout.Of(a.typ.Scalar))
}

// putLast writes each row whose slot no later one has. It finds those by looking at the later slots if they are few or
// sorted, and else by a table of the last row for each slot.
func (c *call) putLast(j putJob) {
	const few, mostTableEntries = 64, 16
	ahead, table := j.count-1, 0
	if j.count > few && j.length <= mostTableEntries*j.count {
		ahead, table = 0, j.length
	} else if j.count > few {
		j, ahead = c.sortedBySlot(j), 1
	}
	t := j.kernel("put_last", c.group, 0)
	t.passes = []pass{{groups: ceilDiv(j.count, c.group) * flag(table > 0)}, {groups: ceilDiv(j.values.count(), c.group)}}
	t.word("ahead", ahead)
	t.word("has_table", flag(table > 0))
	t.write(port{name: "last_rows", shared: true, zeroed: table > 0}, c.make(j.slots.typ, table+1))
	t.write(port{name: "target", splits: []int{j.split}}, j.target)
	c.launch(t)
}

// sortedBySlot returns the same job with its rows in the order of their slots.
func (c *call) sortedBySlot(j putJob) putJob {
	if j.count == 1 {
		return j
	}
	slots, order, values := c.make(j.slots.typ, j.count), c.make(j.slots.typ, j.count), c.make(j.values.typ, j.values.shape...)
	c.sort(sortJob{
		from: sortSide{j.slots, c.positions(c.make(order.typ, j.count)).asWords(4)}, to: sortSide{slots, order.asWords(4)},
		valuesSplit: 1, bits: bits.Len(uint(j.length)),
	})
	c.take(values, j.values, order, 0, 1, "")
	j.slots, j.values = slots, values
	return j
}

// putRuns combines each run of equal slots. Long runs go through a pyramid, each level of which combines FAN entries
// of the one below.
func (c *call) putRuns(j putJob, r reducer) {
	const fanBits, fan = 4, 1 << 4
	t, entries := j.kernel("put_runs", c.group, r.sum), 0
	for size := j.count / fan; size >= 4; size /= fan {
		t.passes, entries = append(t.passes, pass{groups: ceilDiv(size*j.width(), c.group)}), entries+size*j.width()
	}
	t.combines, t.inPlace = r, true
	t.defineType("Sum", r.sum)
	t.define("FAN_BITS", fanBits)
	t.word("levels", len(t.passes))
	t.passes = append(t.passes, pass{groups: ceilDiv(min(j.count, j.length)*j.width(), c.group)})
	t.read(port{name: "before", splits: []int{j.split}, as: r.sum, opaque: true}, j.target)
	t.write(port{name: "pyramid", shared: true}, c.make(j.slots.typ, max(entries, 1)*r.sum.Size()/4))
	t.write(port{name: "target", splits: []int{j.split}, as: r.sum}, j.target)
	c.launch(t)
}
