package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/bench"
	"github.com/vkscript/vkscript/runtime/gpu"
)

func benchmark(c call) int {
	fn, opts := c.callback("fn", c.Get(1)), c.options(c.Get(2), "bytes", "flops", "cold")
	how := bench.Options{Bytes: opts.number("bytes"), Flops: opts.number("flops"), Cold: opts.flag("cold")}
	ctx, stream := c.waiting(), c.recorderOn(c.device().Device)
	r := c.recorderToTime(stream)
	c.check(c.recordInto(r, fn, r.value))
	result, err := bench.Run(ctx, stream, r.commands, how)
	c.check(err)
	c.check(r.commands.Reset()) // which lets go of its temporaries
	return c.push(c.benchResult(result))
}

// recorderToTime returns an empty command buffer that the stream can run.
func (c call) recorderToTime(stream gpu.Recorder) *recorder {
	commands, err := stream.Device().NewCommandBuffer(gpu.CommandBufferOptions{Kind: stream.Kind()})
	c.check(err)
	return c.script.newCommandBuffer(commands)
}

func (c call) benchResult(result bench.Result) *lua.LTable {
	table := c.tableOf(struct {
		Median float64 `json:"median"`
		Min    float64 `json:"min"`
		Max    float64 `json:"max"`
		Spread float64 `json:"spread"`
		Runs   int     `json:"runs"`
		Bytes  float64 `json:"bytes_per_second,omitempty"`
		Flops  float64 `json:"flops_per_second,omitempty"`
	}{result.Median.Seconds(), result.Min.Seconds(), result.Max.Seconds(), result.Spread, result.Runs, result.BytesPerSecond, result.FlopsPerSecond})
	metatable := newTable()
	vm.Set(metatable, lua.LString("__tostring"), c.NewFunction(func(L *lua.LState) int {
		L.Push(lua.LString(result.String()))
		return 1
	}))
	table.Metatable = metatable
	return table
}
