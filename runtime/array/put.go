package array

import (
	"cmp"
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
	t.read(port{name: "values", splits: []int{1}, as: as, whole: true}, j.values)
	return t
}

// writeTarget adds the port that a kernel's results go to, and for one that combines them, that with what was there.
func (j *putJob) writeTarget(t *template, r reducer) {
	if r.how != "" {
		t.combines = r
		t.read(port{name: "before", splits: []int{j.split}, as: r.sum, inPlace: true, opaque: true}, j.target)
	}
	t.write(port{name: "target", splits: []int{j.split}, as: r.sum, whole: true}, j.target)
}

// put picks a method. All give the same result in every run, whatever the order of their threads.
func (c *call) put(j putJob) {
	var r reducer
	if j.how == "" {
		both := asMovable(j.target, j.values)
		j.target, j.values = both[0], both[1]
	} else if isNumberOrVector(j.target.typ) {
		j.target, j.values = j.target.asComponents(), j.values.asComponents()
		r = reducer{how: j.how, format: j.target.typ.Scalar, sum: expr.ValueType(j.target.typ.Scalar)}
	} else {
		refuse(`a buffer of %s takes only the op "set"; field gives a view of one member`, j.target.typ)
	}
	const mostRepeats = 32 // of a slot, on average, that one thread goes through
	few, addsFloats := j.count <= putLooks*c.group/2, r.format.IsFloat() && j.how == Sum
	switch {
	case j.how == "" && few && (j.count <= putLooks || j.values.count() <= 8*c.busy*c.group):
		c.putFew(j, r)
	case j.how == "":
		c.putLast(j)
	case r.format.Size() == 4 && !addsFloats:
		c.putAtomically(j, r)
	case few && j.count <= mostRepeats*j.length:
		c.putFew(j, r)
	case addsFloats && r.sum == expr.F32 && c.suitsExactSums(j):
		c.putExactly(j, r)
	default:
		c.putRuns(c.sortedBySlot(j), r)
	}
}

// putAtomically is for the operations whose order does not matter.
func (c *call) putAtomically(j putJob, r reducer) {
	t := j.kernel("put_atomic", c.group, r.sum)
	t.combines, t.passes = r, []pass{{groups: ceilDiv(j.values.count(), c.group)}}
	t.defineType("Sum", r.sum)
	t.define("ADDS", flag(j.how == Sum))
	t.write(port{name: "target", splits: []int{j.split}, shared: true}, j.target)
	c.launch(t)
}

// inTeams sets a template up for put_teams.glsl, and returns its workgroups.
func (c *call) inTeams(t *template, j putJob, value expr.Type, leastTeam int) int {
	each := 8 << flag(j.values.typ.Size < 4)
	team := ceilDiv(j.width(), each)
	if j.values.count() <= c.smallMap {
		team = j.width()
	}
	team = min(ceilPowerOfTwo(max(team, leastTeam)), c.group)
	chunks := ceilDiv(j.width(), team*each)
	t.defineType("Value", value)
	t.define("EACH", each)
	t.word("team", team)
	t.size("chunks", chunks)
	return ceilDiv(j.count*chunks, c.group/team)
}

// putLooks is how many slots a thread of putFew looks at.
const putLooks = 8

// putFew needs only one dispatch, since it compares every slot with every other.
func (c *call) putFew(j putJob, r reducer) {
	t := j.kernel("put_few", c.group, r.sum)
	t.passes = []pass{{groups: c.inTeams(t, j, cmp.Or(r.sum, expr.WordType(j.values.typ.Scalar)), ceilDiv(j.count, putLooks))}}
	t.define("LOOKS", putLooks)
	t.define("COMBINES", flag(r.how != ""))
	j.writeTarget(t, r)
	c.launch(t)
}

// exactWindows is the 64-bit words that put_exact.glsl has for each element of the target.
const exactWindows = 17

// suitsExactSums tells whether putExactly can do a job, and sooner than a sort. Its table should be small or well used.
// Atomics queue up on very few slots, and long rows share the cost of sorting among their columns.
func (c *call) suitsExactSums(j putJob) bool {
	const mostRows, smallTable, short, fewSlots, narrow = 1 << 24, 1 << 16, 1 << 22, 64, 8
	return c.hasLongAtomics && j.count <= mostRows && j.target.count() <= max(smallTable, j.values.count()/exactWindows) &&
		(j.values.count() <= short || j.width() <= narrow) && (j.length >= fewSlots || j.count <= smallTable)
}

func (c *call) putExactly(j putJob, r reducer) {
	t := j.kernel("put_exact", c.group, r.sum)
	t.passes = []pass{{groups: ceilDiv(j.values.count(), c.group)}, {groups: ceilDiv(j.target.count(), c.group)}}
	t.define("LONG_ATOMICS", 1)
	t.write(port{name: "windows", shared: true, zeroed: true}, c.make(layout.Of(layout.U32), 2*exactWindows*j.target.count()))
	j.writeTarget(t, r)
	c.launch(t)
}

// asComponents shows the numbers of vectors along a last axis.
func (a *Array) asComponents() *Array {
	v := a.withAxes(len(a.shape), components(a.typ))
	v.strides[len(a.shape)] = a.typ.Scalar.Size()
	return a.viewed(v, layout.Of(a.typ.Scalar))
}

// putLast writes each row whose slot no later one has. It finds those by a table of the last row for each slot, or if
// that would be mostly empty, by sorting.
func (c *call) putLast(j putJob) {
	const mostTableEntries = 16 // for each value
	table := j.length
	if table > mostTableEntries*j.values.count() {
		j, table = c.sortedBySlot(j), 0
	}
	t := j.kernel("put_last", c.group, 0)
	t.passes = []pass{{groups: ceilDiv(j.count, c.group) * flag(table > 0)}, {groups: c.inTeams(t, j, expr.WordType(j.values.typ.Scalar), 1)}}
	t.word("has_table", flag(table > 0))
	t.write(port{name: "last_rows", shared: true, zeroed: table > 0}, c.make(j.slots.typ, table+1))
	j.writeTarget(t, reducer{})
	c.launch(t)
}

// sortedBySlot returns the same job with its rows in the order of their slots.
func (c *call) sortedBySlot(j putJob) putJob {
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
	t.defineType("Sum", r.sum)
	t.define("FAN_BITS", fanBits)
	t.word("levels", len(t.passes))
	t.passes = append(t.passes, pass{groups: ceilDiv(min(j.count, j.length)*j.width(), c.group)})
	t.write(port{name: "pyramid", shared: true}, c.make(j.slots.typ, max(entries, 1)*r.sum.Size()/4))
	j.writeTarget(t, r)
	c.launch(t)
}
