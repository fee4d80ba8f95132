package array

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// view says where the elements of an array lie. The offset and the strides are in bytes. Its slices are never changed.
type view struct {
	offset         int
	shape, strides []int
}

// denseView returns the row-major view of elements of some bytes each.
func denseView(offset int, shape []int, unit int) view {
	strides := make([]int, len(shape))
	for axis := len(shape) - 1; axis >= 0; axis-- {
		strides[axis], unit = unit, unit*shape[axis]
	}
	return view{offset, shape, strides}
}

func product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func abs(n int) int { return max(n, -n) }

func shapeText(shape []int) string {
	sizes := make([]string, len(shape))
	for i, size := range shape {
		sizes[i] = strconv.Itoa(size)
	}
	return "{" + strings.Join(sizes, ", ") + "}"
}

func (v view) count() int { return product(v.shape) }

func (v view) equal(other view) bool {
	if v.offset != other.offset || !slices.Equal(v.shape, other.shape) {
		return false
	}
	for axis, size := range v.shape {
		if size > 1 && v.strides[axis] != other.strides[axis] {
			return false
		}
	}
	return true
}

// isDense tells whether the elements follow one another in row-major order.
func (v view) isDense(unit int) bool {
	for axis := len(v.shape) - 1; axis >= 0; axis-- {
		if v.shape[axis] != 1 && v.strides[axis] != unit {
			return v.count() == 0
		}
		unit *= v.shape[axis]
	}
	return true
}

// repeats tells whether the view shows some element more than once.
func (v view) repeats() bool {
	for axis, size := range v.shape {
		if size > 1 && v.strides[axis] == 0 {
			return true
		}
	}
	return false
}

// bounds returns the first byte of the elements, and the one after their last. The view must not be empty.
func (v view) bounds(unit int) (from, to int) {
	from, to = v.offset, v.offset+unit
	for axis, size := range v.shape {
		reach := (size - 1) * v.strides[axis]
		from, to = from+min(reach, 0), to+max(reach, 0)
	}
	return from, to
}

// overlap tells whether two views may share a byte. It sees through views that interleave, as fields of structs do.
func overlap(a view, aUnit int, b view, bUnit int) bool {
	aFrom, aTo := a.bounds(aUnit)
	bFrom, bTo := b.bounds(bUnit)
	if aTo <= bFrom || bTo <= aFrom || a.count() == 0 || b.count() == 0 {
		return false
	}
	period := 0
	for _, v := range [...]view{a, b} {
		for axis, size := range v.shape {
			for step := abs(v.strides[axis]); size > 1 && step != 0; {
				period, step = step, period%step
			}
		}
	}
	// Views are apart if they keep to different bytes of every period, as fields or blocks of columns do.
	areApart := func(period int) bool {
		if period == 0 {
			return false
		}
		aFrom, aTo := a.boundsWithin(period, aUnit)
		bFrom, bTo := b.boundsWithin(period, bUnit)
		gap := ((bFrom-aFrom)%abs(period) + abs(period)) % abs(period)
		return gap >= aTo-aFrom && gap+bTo-bFrom <= abs(period)
	}
	return !areApart(period) && !slices.ContainsFunc(a.strides, areApart)
}

// boundsWithin is bounds without the axes that move by whole periods.
func (v view) boundsWithin(period, unit int) (from, to int) {
	from, to = v.offset, v.offset+unit
	for axis, size := range v.shape {
		if reach := (size - 1) * v.strides[axis]; v.strides[axis]%period != 0 {
			from, to = from+min(reach, 0), to+max(reach, 0)
		}
	}
	return from, to
}

// permuted returns the view whose axis n is axes[n] of this one. Axes that are left out stay at position 0.
func (v view) permuted(axes []int) view {
	result := view{v.offset, make([]int, len(axes)), make([]int, len(axes))}
	for to, from := range axes {
		result.shape[to], result.strides[to] = v.shape[from], v.strides[from]
	}
	return result
}

func (v view) narrowed(axis, start, count, step int) view {
	result := view{v.offset, slices.Clone(v.shape), slices.Clone(v.strides)}
	result.shape[axis] = count
	if count > 0 {
		result.offset += start * v.strides[axis]
	}
	if count > 1 {
		result.strides[axis] *= step
	}
	return result
}

// withAxes inserts axes along which the elements repeat.
func (v view) withAxes(before int, sizes ...int) view {
	return view{
		v.offset, slices.Concat(v.shape[:before], sizes, v.shape[before:]),
		slices.Concat(v.strides[:before], make([]int, len(sizes)), v.strides[before:]),
	}
}

// broadcast repeats the elements to fill a shape, by NumPy's rule.
func (v view) broadcast(shape []int) (view, bool) {
	if slices.Equal(v.shape, shape) {
		return v, true
	}
	result := view{v.offset, shape, make([]int, len(shape))}
	for axis, size := range v.shape {
		to := axis + len(shape) - len(v.shape)
		if to >= 0 && size == shape[to] {
			result.strides[to] = v.strides[axis]
		} else if size != 1 {
			return view{}, false
		}
	}
	return result, true
}

// broadcastShape returns the shape that two are both repeated to.
func broadcastShape(a, b []int) ([]int, bool) {
	if len(a) < len(b) {
		a, b = b, a
	}
	if slices.Equal(a[len(a)-len(b):], b) {
		return a, true
	}
	shape := slices.Clone(a)
	for axis, size := range b {
		to := &shape[axis+len(a)-len(b)]
		if *to == 1 {
			*to = size
		} else if size != 1 && size != *to {
			return nil, false
		}
	}
	return shape, true
}

// merged returns the view with the fewest axes that shows the same elements in the same order.
func (v view) merged() view {
	result := view{offset: v.offset}
	for axis, size := range v.shape {
		if last := len(result.shape) - 1; last >= 0 && size != 1 && result.strides[last] == size*v.strides[axis] {
			result.shape[last], result.strides[last] = result.shape[last]*size, v.strides[axis]
		} else if size != 1 {
			result.shape, result.strides = append(result.shape, size), append(result.strides, v.strides[axis])
		}
	}
	return result
}

// reshaped shows the same elements in another shape of the same count, if strides can.
func (v view) reshaped(shape []int) (view, bool) {
	if slices.Equal(v.shape, shape) {
		return v, true
	}
	result, runs := view{v.offset, shape, make([]int, len(shape))}, v.merged()
	if v.count() == 0 {
		return result, true
	}
	run, left, stride := len(runs.shape), 1, 0
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if left == 1 && run > 0 {
			run--
			left, stride = runs.shape[run], runs.strides[run]
		}
		if left%shape[axis] != 0 {
			return view{}, false
		}
		result.strides[axis], left, stride = stride, left/shape[axis], stride*shape[axis]
	}
	return result, true
}

// follow answers this: a call writes `written` while it reads `source`, two views of one shape; which elements of
// the source lie behind `read`, a view of the written memory? It fails if read has elements that are not written, or
// if the answer is no view.
func follow(read, written, source view) (view, bool) {
	if read.equal(written) {
		return source, true
	}
	type axis struct{ size, written, source, low, high int }
	var axes []axis
	for i, size := range written.shape {
		a := axis{size: size, written: written.strides[i], source: source.strides[i]}
		if a.written < 0 {
			written.offset, source.offset = written.offset+(size-1)*a.written, source.offset+(size-1)*a.source
			a.written, a.source = -a.written, -a.source
		}
		if size > 1 {
			axes = append(axes, a)
		}
	}
	slices.SortFunc(axes, func(a, b axis) int { return cmp.Compare(b.written, a.written) })
	for i := len(axes) - 1; i > 0; i-- {
		if outer, inner := &axes[i-1], axes[i]; outer.written == inner.size*inner.written && outer.source == inner.size*inner.source {
			*outer = axis{size: outer.size * inner.size, written: inner.written, source: inner.source}
			axes = slices.Delete(axes, i, i+1)
		}
	}

	result, rest := view{source.offset, read.shape, make([]int, len(read.shape))}, read.offset-written.offset
	for i := range axes {
		a := &axes[i]
		a.low, a.high = rest/a.written, rest/a.written
		result.offset, rest = result.offset+a.low*a.source, rest%a.written
	}
	for i, size := range read.shape {
		if size == 1 || read.strides[i] == 0 {
			continue
		}
		along := slices.IndexFunc(axes, func(a axis) bool { return read.strides[i]%a.written == 0 })
		if along < 0 {
			return view{}, false
		}
		a := &axes[along]
		step := read.strides[i] / a.written
		result.strides[i], a.low, a.high = step*a.source, a.low+min((size-1)*step, 0), a.high+max((size-1)*step, 0)
	}
	return result, rest == 0 && !slices.ContainsFunc(axes, func(a axis) bool { return a.low < 0 || a.high >= a.size })
}

// allAxes lists 0 up to a rank.
func allAxes(rank int) []int {
	axes := make([]int, rank)
	for axis := range axes {
		axes[axis] = axis
	}
	return axes
}

// axisLast lists the axes of a rank with one of them moved to the end.
func axisLast(rank, axis int) []int { return append(slices.Delete(allAxes(rank), axis, axis+1), axis) }

// fastestAxis returns the axis along which elements lie closest together, or -1 if they are all one.
func (v view) fastestAxis() int {
	fastest := -1
	for axis, size := range v.shape {
		if size > 1 && v.strides[axis] != 0 && (fastest < 0 || abs(v.strides[axis]) <= abs(v.strides[fastest])) {
			fastest = axis
		}
	}
	return fastest
}
