package luabind_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/vkscript/vkscript/luabind"
)

const benchmarkSetup = `
local k = vk.glsl [[layout(local_size_x = 64) in; layout(binding = 0) buffer X { float x[]; };
  layout(binding = 1) buffer Y { float y[]; }; layout(push_constant) uniform P { float a; };
  void main() { y[0] = a * x[0]; }]]
local x, y, device = vk.buffer("f32", 1000), vk.buffer("f32", 1000), vk.device()
local cmd = vk.command_buffer{barriers = "unchecked"}
cmd:record(function() vk.map("a * x + y", {x = x, y = y, a = 2}) end)
`

// BenchmarkCalls times the calls that scripts make most. Commands are recorded and never run, so the device takes no part.
func BenchmarkCalls(b *testing.B) {
	host := luabind.NewHost(luabind.HostOptions{})
	for _, c := range []struct{ name, call string }{
		{"dispatch", `k(1000, {x = x, y = y, a = 2})`},
		{"map", `vk.map("a * x + y", {x = x, y = y, a = 2}, {out = y})`},
		{"signature", `vk.signature("map", "a * x + y", {x = x, y = y, a = 2})`},
		{"buffer", `vk.buffer("f32", 1000):free()`},
		{"scratch", `device:scratch("f32", 1000):free()`},
		{"field", `local _ = x.size + #x`},
	} {
		b.Run(c.name, func(b *testing.B) {
			source := benchmarkSetup + `cmd:record(function() for i = 1, ` + strconv.Itoa(b.N) + ` do
				if i % 256 == 0 then cmd:reset() end ` + c.call + ` end end)`
			b.ReportAllocs()
			if _, err := host.NewScript(luabind.ScriptOptions{}).RunString(b.Context(), source, "benchmark"); err != nil {
				b.Fatal(err)
			}
		})
	}
	if err := host.Close(b.Context()); err != nil {
		b.Error(err)
	}
}

// BenchmarkLibrary times small library calls, which on a GPU are bound by the host.
func BenchmarkLibrary(b *testing.B) {
	host := luabind.NewHost(luabind.HostOptions{})
	defer host.Close(b.Context()) //nolint:errcheck // it has no work
	for name, call := range map[string]string{
		"operator":   `local _ = x * y`,
		"map":        `vk.map("sqrt(x * x + y * y) * a", {x = x, y = y, a = 2})`,
		"reduce":     `vk.reduce(x, "sum", {axis = 0})`,
		"matmul":     `vk.matmul(x, y)`,
		"sort":       `vk.sort(long)`,
		"softmax":    `softmax(x)`,
		"new_length": `local _ = long:slice(0, 1 + n % 60000) * 2`,
	} {
		b.Run(name, func(b *testing.B) {
			script := host.NewScript(luabind.ScriptOptions{})
			_, err := script.RunString(b.Context(), `
				local x, y, long = vk.buffer("f32", {8, 8}), vk.buffer("f32", {8, 8}), vk.buffer("f32", 60000)
				local softmax = vk.fuse(function(x)
					local e = vk.map("exp(d)", {d = x - vk.reduce(x, "max", {axis = -1, keepdims = true})})
					return e / vk.reduce(e, "sum", {axis = -1, keepdims = true})
				end)
				function run(count)
					for n = 1, count do `+call+` end
					vk.sync()
				end
				run(1)`, "bench.lua")
			if err == nil {
				b.ReportAllocs()
				b.ResetTimer()
				_, err = script.RunString(b.Context(), fmt.Sprintf("run(%d)", b.N), "bench.lua")
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
