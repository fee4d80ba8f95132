package array

import (
	"math/rand/v2"
	"slices"
	"testing"
)

const viewTrials = 5000

// offsets lists where a view's elements lie, in row-major order.
func offsets(v view) []int {
	list := []int{v.offset}
	for axis, size := range v.shape {
		var longer []int
		for _, offset := range list {
			for at := range size {
				longer = append(longer, offset+at*v.strides[axis])
			}
		}
		list = longer
	}
	return list
}

// drawShape returns a shape of some count, with axes of length 1 among the others.
func drawShape(random *rand.Rand, count int) (shape []int) {
	for len(shape) < 3 && random.IntN(4) > 0 {
		if size := 1 + random.IntN(count); count%size == 0 {
			shape, count = append(shape, size), count/size
		}
	}
	return append(shape, count)
}

// drawView permutes, narrows and reshapes a view a few times.
func drawView(random *rand.Rand, v view) view {
	for range random.IntN(4) {
		switch random.IntN(3) {
		case 0:
			v = v.permuted(random.Perm(len(v.shape)))
		case 1:
			axis, step := random.IntN(len(v.shape)), []int{1, 1, 2, 3, -1, -2}[random.IntN(6)]
			start := random.IntN(v.shape[axis])
			room := v.shape[axis] - 1 - start
			if step < 0 {
				room = start
			}
			v = v.narrowed(axis, start, 1+room/abs(step)/(1+random.IntN(2)), step)
		default:
			if other, ok := v.reshaped(drawShape(random, v.count())); ok {
				v = other
			}
		}
	}
	return v
}

func drawDense(random *rand.Rand, offset, unit int) view {
	return denseView(offset, drawShape(random, 72), unit)
}

// sometimesRepeated may add an axis along which the elements repeat.
func sometimesRepeated(random *rand.Rand, v view) view {
	if random.IntN(4) > 0 {
		return v
	}
	return v.withAxes(random.IntN(len(v.shape)+1), 2)
}

// viewOf returns the only view of a shape that could have some offsets, and whether it has them.
func viewOf(list, shape []int) (view, bool) {
	v := denseView(list[0], shape, 1)
	for axis, distance := range v.strides {
		v.strides[axis] = list[distance%len(list)] - list[0]
	}
	return v, slices.Equal(offsets(v), list)
}

func TestReshapeGivesAViewWheneverOneExists(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range viewTrials {
		v := sometimesRepeated(random, drawView(random, drawDense(random, 8, 4)))
		list, shape := offsets(v), drawShape(random, v.count())
		_, exists := viewOf(list, shape)
		if got, ok := v.reshaped(shape); ok != exists || ok && !slices.Equal(offsets(got), list) {
			t.Fatalf("%v as %v is %v, %v", v, shape, got, ok)
		}
		if !slices.Equal(offsets(v.merged()), list) {
			t.Fatalf("%v merges to %v", v, v.merged())
		}
		if from, to := v.bounds(4); from != slices.Min(list) || to != slices.Max(list)+4 {
			t.Fatalf("%v has the bounds %d and %d", v, from, to)
		}
		if v.isDense(4) != slices.Equal(list, offsets(denseView(v.offset, v.shape, 4))) {
			t.Fatalf("isDense is wrong for %v", v)
		}
	}
}

func TestOverlapMissesNoSharedByte(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	field := func() (view, int) {
		unit := 1 << random.IntN(4)
		return drawView(random, drawDense(random, unit*random.IntN(8), unit*(1+random.IntN(4)))), unit
	}
	for range viewTrials {
		a, aUnit := field()
		b, bUnit := field()
		others := offsets(b)
		shared := slices.ContainsFunc(offsets(a), func(x int) bool {
			return slices.ContainsFunc(others, func(y int) bool { return x < y+bUnit && y < x+aUnit })
		})
		if shared && !overlap(a, aUnit, b, bUnit) {
			t.Fatalf("%v of %d bytes does overlap %v of %d", a, aUnit, b, bUnit)
		}
	}
	if overlap(denseView(0, []int{9}, 12), 4, denseView(4, []int{9}, 12), 8) {
		t.Error("two fields of a struct are taken to overlap")
	}
}

func TestFollowFindsTheElementsBehindARead(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	followed := 0
	for range viewTrials {
		memory := drawDense(random, 0, 4)
		written := drawView(random, memory)
		source := view{1000, written.shape, make([]int, len(written.shape))}
		for axis := range source.strides {
			source.strides[axis] = random.IntN(41) - 20
		}
		if random.IntN(2) == 0 {
			source = denseView(1000, written.shape, 2)
		}
		read := sometimesRepeated(random, drawView(random, []view{written, memory}[random.IntN(2)]))
		got, ok := follow(read, written, source)
		if !ok {
			continue
		}
		followed++
		writes, sources := offsets(written), offsets(source)
		var want []int
		for _, offset := range offsets(read) {
			at := slices.Index(writes, offset)
			if at < 0 {
				t.Fatalf("%v reads byte %d, which %v does not write", read, offset, written)
			}
			want = append(want, sources[at])
		}
		if !slices.Equal(offsets(got), want) {
			t.Fatalf("follow(%v, %v, %v) is %v", read, written, source, got)
		}
	}
	if followed < viewTrials/2 { // giving up is safe, but it stops fusion
		t.Errorf("only %d of %d reads were followed", followed, viewTrials)
	}
}
