package library_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestSort(t *testing.T) {
	eachType(t, []format{f32, i8}, func(d *device, f format) {
		valueFormat := map[int]format{1: u16, 2: u8, 4: u32, 8: f64}[f.size]
		sizes := counts()
		if f.size == 1 {
			// Enough batches of tiles to be summed by a dispatch of their own.
			sizes = append(sizes, 1<<18+3)
		}
		for _, count := range sizes {
			keys, values, descending := d.wild(f, count), d.wild(valueFormat, count), d.IntN(2) == 0
			order := make([]int, count)
			for i := range order {
				order[i] = i
			}
			slices.SortStableFunc(order, func(a, b int) int { return f.compare(keys.bits[a], keys.bits[b], descending) })
			sorted := func(a array) array { return build(a.format, a.shape, func(i int) uint64 { return a.bits[order[i]] }) }

			got := d.eval(fmt.Sprintf(`return vk.sort(x, {descending = %v}),
				vk.sort(x, {values = y, descending = %[1]v, out = x, out_values = y})`, descending), keys, values)
			d.same("keys alone", got[0], sorted(keys))
			d.same("keys in place", got[1], sorted(keys))
			d.same("values in place", got[2], sorted(values))
		}
	})
}

func TestFilter(t *testing.T) {
	eachType(t, []format{f32, i16}, func(d *device, f format) {
		for _, count := range append(counts(), 1<<17+1) {
			x, limit := d.wild(f, count), []float64{0.5, -1e38, 1e38}[d.IntN(3)]
			want := array{format: f}
			for i, bits := range x.bits {
				if x.at(i) > float64(float32(limit)) && i%5 != 0 {
					want.bits = append(want.bits, bits)
				}
			}
			want.shape = []int{len(want.bits)}
			code := fmt.Sprintf(`return vk.filter(x, "x > limit && i %% 5 != 0", {args = {limit = %v}})`, float64(float32(limit)))
			d.same(fmt.Sprint(x, limit), d.eval(code, x)[0], want)
		}
	})
}

func TestTranspose(t *testing.T) {
	eachType(t, []format{f32, u8, f64}, func(d *device, f format) {
		for _, shape := range [][2]int{{0, 3}, {1, 1}, {1, 4099}, {4099, 3}, {2, 5003}, {63, 65}, {64, 64}, {257, 127}} {
			rows, columns := shape[0], shape[1]
			x := d.wild(f, rows, columns)
			want := build(f, []int{columns, rows}, func(i int) uint64 { return x.bits[i%rows*columns+i/rows] })
			got := d.eval(`return vk.transpose(x), vk.transpose(x, {out = x:view(x.type, {x.shape[2], x.shape[1]})})`, x)
			d.same("new", got[0], want)
			d.same("in place", got[1], want)
		}
	})
}

func TestMap(t *testing.T) {
	eachType(t, []format{f32, i8, u64, f16}, func(d *device, f format) {
		for _, count := range counts() {
			x, y := d.summable(f, count), d.summable(f, count)
			want := build(f, x.shape, func(i int) uint64 {
				var sum total
				sum.add(f, x.bits[i], y.bits[i])
				sum.add(f, f.encode(float64(i%100)), f.encode(1))
				return sum.bits(f)
			})
			got := d.eval(`return vk.map("x * y + int(i % 100)", {x = x, y = y}, {out = inside(x.type, x.shape, 1), type = x.type})`, x, y)
			d.equal(fmt.Sprint(x), got[0], want)
		}
	})
}

func TestMapRoundsToNearestEven(t *testing.T) {
	t.Parallel()
	d := start(t, plain)
	x := d.wild(f32, 1<<16)
	for i := range 1 << 15 {
		// Halfway between two neighbours of f16 or of bf16, or just beside that.
		x.bits[i] = (x.bits[i]&^0xfff + uint64(d.IntN(3))) & f32.mask()
	}
	for _, f := range []format{f16, bf16} {
		for i := range x.bits {
			if f == bf16 && math.Abs(x.at(i)) < 0x1p-126 {
				x.bits[i] = 0
			}
		}
		want := build(f, x.shape, func(i int) uint64 { return f.encode(x.at(i)) })
		d.equal(f.name, d.eval(`return vk.map("x", {x = x}, {type = "`+f.name+`"})`, x)[0], want)
	}
}

// No test device holds 2^32 elements, so the library is told that a few are that many.
func TestLongPositions(t *testing.T) {
	t.Parallel()
	d := start(t, setup{env: []string{"VKSCRIPT_DISABLE=short_counts"}})
	got := d.eval(`
		local x, count = vk.map("i", nil, {out = vk.buffer("f32", 200)}), vk.buffer("u64", 1)
		vk.filter(x, "i >= 50", {count = count})
		return vk.reduce(x, "argmax"), count, vk.histogram(x, 1, 0, 9)`)
	for i, want := range []uint64{199, 150, 10} {
		d.same("a long result", got[i], array{u64, []int{1}, []uint64{want}})
	}
}

// Sizes that lavapipe cannot bind, checked on the device by means that the other tests vouch for.
func TestPastTheBindingLimit(t *testing.T) {
	t.Parallel()
	d := start(t, plain)
	count := 1<<25 + 1
	if *all {
		count = 1 << 26
	}
	d.eval(fmt.Sprintf(`n = %d
		x = vk.map("i %% 16 == 15 ? 1 : 0", nil, {out = vk.buffer("f32", n)})
		assert(x:sum() == math.floor(n / 16))`, count))
	if *all {
		d.eval(`
			local function wrong(text, args) return vk.map(text, args):sum() end
			assert(wrong("s != (i + 1) / 16", {s = vk.scan(x)}) == 0, "scan")
			assert(vk.histogram(x, 2, 0, 1):get(1) == n / 16, "histogram")
			assert(wrong("t != (i / 8192 % 16 == 15 ? 1 : 0)", {t = vk.transpose(x:view("f32", {8192, 8192}))}) == 0, "transpose")
			assert(wrong("p != n / 16 / 16384", {p = vk.matmul(x:view("f32", {16384, 4096}), vk.map("1.0", nil,
				{out = vk.buffer("f32", {4096, 1})})), n = n}) == 0, "matmul")
			x:set(n - 2, 5)
			assert(vk.reduce(x, "argmax"):get(0) == n - 2, "argmax")
			x:free()
			local positions = vk.range("u32", n)
			assert(wrong("k != i + i / 3 + 1", {k = vk.filter(positions, "x % 4 != 0")}) == 0, "filter")
			local keys, order = vk.sort(vk.map("p * 40503u % 67108864u", {p = positions}), {values = positions})
			assert(wrong("k != i || p * 40503u % 67108864u != i", {k = keys, p = order}) == 0, "sort")
			assert(math.abs(vk.random("f32", n, {seed = 1}):mean() - 0.5) < 1e-3, "random")`)
	}
}
