package array

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/layout"
)

// TopK returns the k greatest elements along an axis, greatest first, and their positions on it. Equal ones keep
// their order, and NaN counts as the least.
func (l Library) TopK(a *Array, k, axis int) (values, positions *Array, err error) {
	describe := func(d *description) { d.array(a).ints(k, axis) }
	return l.do("vk.topk", describe, func(c *call) (values, positions *Array) {
		a = c.numberInput("the first argument", a)
		axis = must(a.axis(axis))
		count, shape := a.shape[axis], slices.Clone(a.shape)
		if k < 0 || k > count {
			refuse("k must be a whole number from 0 to %d, the length of axis %d, got %d", count, axis, k)
		}
		if count >= 1<<32 {
			refuse("an axis may have at most %d elements, got %d", 1<<32-1, count)
		}
		shape[axis] = k
		values, positions = c.make(a.typ, shape...), c.make(layout.Of(layout.U32), shape...)
		if values.count() == 0 {
			return values, positions
		}
		keys, split := lines(a, &axis)
		order := c.positions(c.make(positions.typ, count))
		order = order.viewed(order.withAxes(0, keys.shape[:split]...), order.typ)
		const shortLine = 256
		for ; count > shortLine && count >= 4*k; count = keys.shape[split] {
			keys, order = c.selectGreatest(keys, order, k)
		}

		job := sortJob{from: sortSide{keys, order.asWords(4)}, split: split, valuesSplit: split + 1, descending: true, bits: 8 * a.typ.Size}
		wantedKeys, _ := lines(values, &axis)
		wantedOrder, _ := lines(positions, &axis)
		if count == k {
			job.to = sortSide{wantedKeys, wantedOrder.asWords(4)}
			c.sort(job)
			return values, positions
		}
		keys, order = c.make(keys.typ, keys.shape...), c.make(order.typ, keys.shape...)
		job.to = sortSide{keys, order.asWords(4)}
		c.sort(job)
		c.copy(wantedKeys, must(keys.Narrow(split, 0, k, 1)))
		c.copy(wantedOrder, must(order.Narrow(split, 0, k, 1)))
		return values, positions
	})
}

// selectGreatest cuts each line into chunks, and keeps the k greatest keys of each with their positions, in their order.
func (c *call) selectGreatest(keys, order *Array, k int) (*Array, *Array) {
	const shortestChunk, longestChunk = 2048, 1 << 14
	split := len(keys.shape) - 1
	count, lines := keys.shape[split], product(keys.shape[:split])
	span := max(min(keys.count()/c.busy, longestChunk), shortestChunk, 8*k)
	chunks := max(count/span, 1)
	shape := append(slices.Clone(keys.shape[:split]), chunks*k)
	chosenKeys, chosenOrder := c.make(keys.typ, shape...), c.make(order.typ, shape...)
	t := &template{file: "select", threads: c.group, passes: []pass{{groups: lines * chunks}}, ordered: keys.typ.Scalar, subgroups: true}
	t.defineType("Word", expr.WordType(keys.typ.Scalar))
	t.defineType("Sum", expr.U32)
	t.define("KEY_BITS", 8*keys.typ.Size)
	t.define("descending", 1)
	t.size("count", count)
	t.word("chunks", chunks)
	t.word("wanted", k)
	t.read(port{name: "source", splits: []int{split}}, keys)
	t.read(port{name: "order", splits: []int{split}}, order)
	t.write(port{name: "result", splits: []int{split}}, chosenKeys)
	t.write(port{name: "result_order", splits: []int{split}}, chosenOrder)
	c.launch(t)
	return chosenKeys, chosenOrder
}
