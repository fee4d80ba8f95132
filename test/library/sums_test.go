package library_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// along applies a reduction to each line of elements on an axis, or with axis -1 to all of them.
func along(x array, axis int, result format, reduce func(line []uint64) uint64) array {
	shape, extent, inner := []int{1}, len(x.bits), 1
	if axis >= 0 {
		shape, extent = slices.Delete(slices.Clone(x.shape), axis, axis+1), x.shape[axis]
		for _, size := range x.shape[axis+1:] {
			inner *= size
		}
	}
	return build(result, shape, func(i int) uint64 {
		line := make([]uint64, extent)
		for j := range line {
			line[j] = x.bits[(i/inner*extent+j)*inner+i%inner]
		}
		return reduce(line)
	})
}

// eachReduction calls test with shapes and an axis, and with flat shapes and -1, and the Lua for that axis.
func eachReduction(test func(shape []int, axis int, options string)) {
	for _, count := range counts() {
		test([]int{count}, -1, "nil")
	}
	for _, shape := range [][]int{{1, 1}, {3, 0}, {5, 7, 9}, {3, 20011}, {2, 9001, 3}, {257, 130}} {
		for axis := range shape {
			test(shape, axis, fmt.Sprintf("{axis = %d}", axis))
		}
	}
}

func TestSum(t *testing.T) {
	eachType(t, []format{f32, i8, f16}, func(d *device, f format) {
		eachReduction(func(shape []int, axis int, options string) {
			x := d.summable(f, shape...)
			want := along(x, axis, f.sum(), func(line []uint64) uint64 {
				var sum total
				for _, bits := range line {
					sum.add(f, bits, f.encode(1))
				}
				return sum.bits(f.sum())
			})
			d.equal(fmt.Sprint(x, options), d.eval(`return vk.reduce(x, "sum", `+options+`)`, x)[0], want)
		})
	})
}

func TestExtremes(t *testing.T) {
	eachType(t, []format{f32, i64}, func(d *device, f format) {
		eachReduction(func(shape []int, axis int, options string) {
			x := d.wild(f, shape...)
			if len(x.bits) == 0 {
				return
			}
			// One NaN decides a whole line, so most arrays get none.
			for i, keep := 0, d.IntN(4) == 0; i < len(x.bits) && !keep; i++ {
				if math.IsNaN(x.at(i)) || len(x.bits) > 300 && d.IntN(len(x.bits)) > 20 {
					x.bits[i] = f.encode(float64(d.IntN(100)))
				}
			}
			for _, name := range []string{"max", "min"} {
				first := func(line []uint64) (best uint64) {
					for i, bits := range line {
						if f.compare(bits, line[best], name == "min") > 0 {
							best = uint64(i)
						}
					}
					return best
				}
				got := d.eval(fmt.Sprintf(`return vk.reduce(x, "%s", %s), vk.reduce(x, "arg%[1]s", %[2]s)`, name, options), x)
				d.equal(fmt.Sprint(name, x, options), got[0], along(x, axis, f, func(line []uint64) uint64 { return line[first(line)] }))
				d.same(fmt.Sprint("arg", name, x, options), got[1], along(x, axis, u32, first))
			}
		})
	})
}

func runningSums(x array, exclusive bool) array {
	var sum total
	return build(x.sum(), []int{len(x.bits)}, func(i int) uint64 {
		before := sum.bits(x.sum())
		if sum.add(x.format, x.bits[i], x.encode(1)); exclusive {
			return before
		}
		return sum.bits(x.sum())
	})
}

func TestScan(t *testing.T) {
	eachType(t, []format{f32, u8}, func(d *device, f format) {
		for _, count := range append(counts(), 1<<17+1) {
			x := d.summable(f, count)
			if f.isFloat() && count > 3 && d.IntN(2) == 0 {
				x.bits[count/2], x.bits[count-2] = f.encode(math.Inf(1)), f.encode(math.Inf(-1))
			}
			got := d.eval(fmt.Sprintf(`return vk.scan(x), vk.scan(x, {exclusive = true, out = inside("%s", {#x}, 1)})`, f.sum().name), x)
			d.equal("inclusive", got[0], runningSums(x, false))
			d.equal("exclusive", got[1], runningSums(x, true))
		}
	})
}

// No tile waits at all, so the second dispatch has to finish every one.
func TestScanNeedsNoOtherWorkgroup(t *testing.T) {
	t.Parallel()
	const code = `return vk.scan(vk.random("f32", 300007, {seed = 1}))`
	d := start(t, setup{env: []string{"VKSCRIPT_DISABLE=lookback"}})
	d.same("without waiting", d.eval(code)[0], start(t, plain).eval(code)[0])
}

func TestFloatSumsStayAccurate(t *testing.T) {
	t.Parallel()
	d := start(t, plain)
	x := build(f32, []int{1 << 20}, func(int) uint64 { return f32.encode(0.1 + d.Float64()/1000) })
	want := runningSums(x, false)
	got := d.eval(`return vk.scan(x), vk.reduce(x, "sum")`, x)
	d.near("scan", got[0], want, 2e-6)
	d.near("sum", got[1], array{f32, []int{1}, want.bits[len(x.bits)-1:]}, 2e-6)
}

func TestMatmul(t *testing.T) {
	eachType(t, []format{f16, f32, i8}, func(d *device, f format) {
		shapes := [][3]int{{0, 3, 5}, {3, 5, 0}, {1, 1, 1}, {33, 65, 17}, {129, 3, 255}, {2, 3, 9001}, {68, 72, 40}}
		if *all {
			shapes = append(shapes, [3]int{256, 512, 256}, [3]int{257, 264, 776}, [3]int{1, 1, 1<<17 + 1})
		}
		for _, shape := range shapes {
			m, n, k := shape[0], shape[1], shape[2]
			a, b := d.summable(f, m, k), d.summable(f, k, n)
			result := f.sum()
			if f.isFloat() {
				result = f
				if k > 3 && m > 1 {
					a.bits[k-1] = f.encode(math.Inf(1))
				}
			}
			want := build(result, []int{m, n}, func(i int) uint64 {
				var sum total
				for j := range k {
					sum.add(f, a.bits[i/n*k+j], b.bits[j*n+i%n])
				}
				return sum.bits(result)
			})
			code := fmt.Sprintf(`return vk.matmul(x, y, {out = inside("%s", {%d, %d}, 16)})`, result.name, m, n)
			d.equal(fmt.Sprint(a, b), d.eval(code, a, b)[0], want)
		}
	}, plain)
}

// numpyBins counts as numpy.histogram does: by edges that are rounded to the data's type.
func numpyBins(x array, bins int, lo, hi float64) array {
	edges := make([]float64, bins+1)
	for i := range edges {
		edges[i] = float64(float64(i)*((hi-lo)/float64(bins))) + lo
		if i == bins {
			edges[i] = hi
		}
		if x.isFloat() && x.format != f64 {
			edges[i] = float64(float32(edges[i]))
		}
	}
	counts := build(u32, []int{bins}, func(int) uint64 { return 0 })
	for i := range x.bits {
		if value := x.at(i); value >= edges[0] && value <= edges[bins] {
			bin, onEdge := slices.BinarySearch(edges, value)
			if !onEdge || bin == bins {
				bin--
			}
			counts.bits[bin]++
		}
	}
	return counts
}

func TestHistogram(t *testing.T) {
	eachType(t, []format{f32, u8}, func(d *device, f format) {
		for _, count := range counts() {
			bins := []int{1, 10, 256, 3000, 20000}[d.IntN(5)]
			lo, hi := []float64{0, -3.3, 0.7}[d.IntN(3)], []float64{1, 100, 256}[d.IntN(3)]
			x := d.wild(f, count)
			for i := range x.bits {
				// Most lie on an edge or right beside one.
				if edge := f.encode(lo + float64(d.IntN(bins+1))*(hi-lo)/float64(bins)); i%4 > 0 {
					x.bits[i] = (edge + uint64(d.IntN(3)) - 1) & f.mask()
				}
			}
			code := fmt.Sprintf("return vk.histogram(x, %d, %v, %v)", bins, lo, hi)
			d.same(fmt.Sprint(code, x), d.eval(code, x)[0], numpyBins(x, bins, lo, hi))
		}
	})
}
