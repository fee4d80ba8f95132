package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestShaderSuitesHoldUnderEveryRewrite(t *testing.T) {
	onEachDriver(t, func(t *testing.T, env []string) {
		suites := []string{"test", "--validate", "lua/debug_test.lua", "lua/debug_bounds_test.lua"}
		vkscript(t, append(slices.Clone(env), "VKSCRIPT_DISABLE=robustness2"), suites...).expect(t, 0, " 0 failed")
		vkscript(t, env, append(suites, "--check")...).expect(t, 0, " 0 failed")
	})
}

func TestShaderPrints(t *testing.T) {
	script := writeFiles(t, "print.lua", `
local show = vk.kernel "show.comp"
for i = 1, 3 do show(1, {n = i}) end
vk.sync()
print "synced"
vk.kernel "show.hlsl"(1, {})`, "show.comp", `#version 450
#extension GL_EXT_debug_printf : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(push_constant) uniform P { int n; };
void main() {
  debugPrintfEXT("%d: %.1v3f, %lu %ld %.12f %g %d %v2u\n", n, vec3(n, 0.5, -2), ~0ul, int64_t(-n) << 40, 1.lf / 3,
    float16_t(n), int8_t(-n), bvec2(n > 1, true));
}`, "show.hlsl", `[numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { printf("at exit %u", id.x); }`)
	want := ""
	for n := 1; n <= 3; n++ {
		want += fmt.Sprintf("%d: %d.0, 0.5, -2.0, 18446744073709551615 %d 0.333333333333 %d %d %d, 1\n", n, n, int64(-n)<<40, n, -n, min(n-1, 1))
	}
	want += "synced\nat exit 0\n"
	onEachDriver(t, func(t *testing.T, env []string) {
		for _, args := range [][]string{{"run", script}, {"run", "--validate", script}} {
			if got := vkscript(t, env, args...).expect(t, 0).stdout; got != want {
				t.Errorf("%v printed\n%swant\n%s", args, got, want)
			}
		}
	})
}

func TestShaderPrintsAreCappedAndSpareTheFault(t *testing.T) {
	const threads = 1_000_000
	script := writeFiles(t, "flood.lua", `vk.kernel "flood.comp"(1000000, {})`, "flood.comp", `#version 450
#include <vkscript/debug.glsl>
layout(local_size_x = 64) in;
void main() {
  debugPrintfEXT("thread %u", gl_GlobalInvocationID.x);
  vk_assert(gl_GlobalInvocationID.x != 999999);
}`)
	onEachDriver(t, func(t *testing.T, env []string) {
		out := vkscript(t, env, "run", script).expect(t, 1, "flood.comp:6: assertion failed in invocation (999999, 0, 0)")
		lines := strings.Split(strings.TrimSpace(out.stdout), "\n")
		printed := len(slices.Compact(slices.Sorted(slices.Values(lines[:len(lines)-1]))))
		if printed < 10_000 || printed > 100_000 {
			t.Errorf("%d different lines were printed", printed)
		}
		out.expect(t, 1, fmt.Sprintf("and %d more lines", threads-printed))
	})
}

func TestCheckNamesTheAccess(t *testing.T) {
	script := writeFiles(t, "blur.lua", `local blur = vk.kernel "blur.comp"
blur(1025, {dst = vk.buffer("f32", 1024)})`, "blur.comp", `#version 450
#include "put.glsl"
layout(local_size_x = 5) in;
void main() { put(gl_GlobalInvocationID.x); }`, "put.glsl", `layout(binding = 0) buffer Dst { float dst[]; };
void put(uint i) {
  dst[i] = 1;
}`)
	onEachDriver(t, func(t *testing.T, env []string) {
		vkscript(t, env, "run", script).expect(t, 0)
		vkscript(t, env, "run", "--check", script).expect(t, 1,
			"put.glsl:3: write to dst[1024], which has 1024 elements, by invocation (1024, 0, 0); dispatched at ", "blur.lua:2")
	})
}
