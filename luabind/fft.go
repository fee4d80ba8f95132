package luabind

import "github.com/vkscript/vkscript/runtime/array"

func fft(c call) int {
	a, opts := c.array("the first argument", c.Get(1)), c.options(c.Get(2), "axes", "inverse", "length", "norm", "out", "real", "type")
	how := array.FFTOptions{
		Result: opts.forResult(), Inverse: opts.flag("inverse"), Real: opts.flag("real"), Norm: array.Norm(opts.choice("norm", array.NormNames)),
	}
	if opts.has("axes") {
		how.Axes = c.integers("axes", opts.get("axes"))
	}
	if opts.has("length") {
		how.Lengths = c.counts("length", opts.get("length"))
	}
	return opts.result(c.library(a).FFT(a, how))
}
