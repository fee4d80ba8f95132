package array

import (
	"cmp"
	"os"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/job"
	"github.com/vkscript/vkscript/runtime/layout"
)

// RandomOptions are the options of Random.
type RandomOptions struct {
	Out *Array
	// Seed, unless nil, makes the numbers the same in every run and on every device. Without one they are new at each
	// call, at each submission of a recorded call, and on each rank of a job.
	Seed *uint64
	// Draw, unless nil, numbers a call that has no seed, in place of the library's own count. It is below 2^40.
	Draw *uint64
	// Stream picks one of 2^32 independent series.
	Stream uint32
	// Normal gives the standard normal distribution, in place of the uniform one.
	Normal bool
}

// generator is a store of random numbers, whose element n comes from word n of a Philox stream.
type generator struct {
	format layout.Scalar
	normal bool
	// firstNumber starts its four numbers: the two words of the key, and the last two of the counter.
	firstNumber int
	// ticks is set if a count of submissions, which its node reads, is added to the last of those.
	ticks bool
}

func (g generator) appendKey(key []byte) []byte {
	return appendInts(key, int(g.format), flag(g.normal), g.firstNumber, flag(g.ticks))
}

// Random returns floats from 0 to below 1, or integers over their whole range.
func (l Library) Random(t *layout.Type, shape []int, opts RandomOptions) (*Array, error) {
	return l.one("vk.random", func(c *call) *Array {
		checkNumberType(t)
		if opts.Normal && !t.Scalar.IsFloat() {
			refuse("the normal distribution needs a float type, got %s", t)
		}
		to := c.output("out", opts.Out, t, append([]int(nil), shape...))
		if to.count() == 0 {
			return returned(opts.Out, to)
		}
		key, unseeded := c.randomKey(opts), opts.Seed == nil
		g := generator{t.Scalar, opts.Normal, len(c.numbers), unseeded && c.recorder.Recording()}
		c.numbers = append(c.numbers, number{bits: key}, number{bits: key >> 32}, number{bits: uint64(opts.Stream)}, wholeNumber(flag(unseeded)))
		n := node{shape: to.shape, writes: c.writesOf(to)}
		n.program = c.program("random", func() (*expr.Program, error) {
			p, err := expr.Move(t, t.Scalar)
			p.Cost = 30
			return p, err
		}, nil, int(t.Scalar))
		n.reads = []ref{{c.addStore(store{kind: generated, random: g}), t.Scalar, denseView(0, to.shape, t.Size)}}
		if g.ticks {
			ticks := Of(must(c.device.NewBuffer(layout.Of(layout.U32), []int{1}, gpu.BufferOptions{})))
			o := c.unpack([]Operand{{Name: "ticks", Array: ticks}})
			c.evaluate(c.expression("ticks + 1u", o, layout.U32, 0), ticks, o.arrays)
			r := c.ref(ticks)
			r.view, _ = r.broadcast(to.shape)
			n.reads = append(n.reads, r)
		}
		c.add(n)
		return returned(opts.Out, to)
	})
}

// randomKey returns the seed, or for a call without one, its number among such calls and the rank of the process.
func (c *call) randomKey(opts RandomOptions) uint64 {
	if opts.Seed != nil {
		return *opts.Seed
	}
	return *cmp.Or(opts.Draw, new(draws.Add(1)-1)) | uint64(must(rank()))<<40
}

// generator declares the functions that read a store of random numbers, and returns what their names start with.
func (k *source) generator(name string, g generator) string {
	k.HasF64 = k.HasF64 || g.format == layout.F64
	key := ""
	for i := range 4 {
		key += separator(i) + k.number(g.firstNumber+i, layout.U32, false).Text
	}
	if g.ticks {
		key += " + " + name + "_ticks"
	}
	shape := "uniform_" + g.format.String()
	if g.normal {
		shape = "normal_" + g.format.String()
	} else if !g.format.IsFloat() {
		shape = "integers_" + strconv.Itoa(g.format.Size())
	}
	k.Print("#include <vkscript/random.glsl>\nRANDOM(", name, ", ", strconv.Itoa(g.format.Size()), ", ", shape, ", uvec4(", key, "))\n")
	return name
}

// countSubmissions tells a generator where its count of submissions is.
func (k *source) countSubmissions(random, ticks *operand) {
	k.defineText(random.name+"_ticks", ticks.read(ticks.name+"_start"))
}

// draws counts the calls without a seed, on all devices.
var draws atomic.Uint64

var rank = sync.OnceValues(func() (int, error) {
	place, err := job.FromEnvironment(os.Getenv)
	return place.Rank, err
})
