//go:build compilers

package test

// These tests need the compilers for Slang and WGSL. `make test-compilers` installs them and runs these.

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestLanguagesSuites(t *testing.T) {
	t.Parallel()
	vkscript(t, nil, "info").expect(t, 0, "hlsl      libslang", "wgsl      naga")
	onEachDriver(t, func(t *testing.T, env []string) {
		vkscript(t, env, "test", "--validate", "languages", "lua/hlsl_test.lua", "lua/kernels_test.lua").expect(t, 0, " 0 failed")
	})
}

// Slang uses the instructions of optional features freely, which must not cost plain HLSL a device.
func TestLanguagesHLSLOnTheLeastDevice(t *testing.T) {
	t.Parallel()
	vkscript(t, drivers()["newer"], "test", "--validate", "--like", "least", "lua/hlsl_test.lua").expect(t, 0, " 0 failed")
}

func TestLanguagesRaceThroughAMethod(t *testing.T) {
	t.Parallel()
	const source = `struct Row { uint v[4]; [mutating] void set(uint i) { v[i % 4] = i; } };
groupshared Row row;
RWStructuredBuffer<uint> y;
[numthreads(4, 1, 1)] void main(uint t: SV_GroupIndex) { row.set(t); WAIT y[t] = row.v[3 - t]; }`
	script := writeFiles(t, "main.lua", `vk.kernel("k.slang", {defines = {WAIT = arg[1]}})(4, {y = vk.buffer("u32", 4)})`, "k.slang", source)
	vkscript(t, nil, "run", "--check", script, "GroupMemoryBarrierWithGroupSync();").expect(t, 0)
	vkscript(t, nil, "run", "--check", script, ";").expect(t, 1, "race on")
}

func TestLanguagesExamples(t *testing.T) {
	t.Parallel()
	for folder, prints := range map[string]string{"slang": "2.00 * exp(-1.50 t) + 0.50", "wgsl": "came home", "hlsl": "21 of 101"} {
		vkscript(t, nil, "run", "--validate", "../examples/"+folder+"/main.lua").expect(t, 0, prints)
	}
}

func TestLanguagesThroughSlangc(t *testing.T) {
	t.Parallel()
	env := []string{"VKSCRIPT_DISABLE=libslang", "VKSCRIPT_CACHE=" + t.TempDir()}
	vkscript(t, env, "info").expect(t, 0, "slang     slangc")
	vkscript(t, env, "run", "../examples/slang/main.lua").expect(t, 0, "2.00 * exp")
	vkscript(t, env, "inspect", writeFiles(t, "k.slang", "\nvoid main() { oops; }")).expect(t, 1, "k.slang:2: undefined identifier 'oops'")
}

func TestLanguagesReloadImportsAndUseTheCache(t *testing.T) {
	const script = `local k, y = vk.kernel "k.slang", vk.buffer("f32", 1)
vk.loop(function() k(1, {y = y}) print("y=" .. y:get(0), "compiles=" .. vk.stats().compiles) end, {fps = 50})`
	p := startLive(t, "run --watch main.lua", "main.lua", script, "lib/value.slang", "static const float value = 1;",
		"k.slang", "import lib.value; RWStructuredBuffer<float> y; [numthreads(1, 1, 1)] void main() { y[0] = value; }")
	p.await("y=1\tcompiles=1")
	p.save("lib/value.slang", "static const float value = oops;")
	p.await("lib/value.slang:1: undefined identifier", "y=1")
	p.save("lib/value.slang", "static const float value = 2;")
	p.await("y=2\tcompiles=2")
	p.save("lib/value.slang", "static const float value = 1;")
	p.await("y=1\tcompiles=2")
	p.interrupt()
}

const (
	checkedSlang = `struct P { float k[3]; float2x2 m; }
ConstantBuffer<P> p;
[numthreads(1, 1, 1)] void main(uniform RWStructuredBuffer<float> y, uniform int n) {
  printf("n is %d", n);
  y[n] = p.k[2] + p.m[1][0];
}`
	checkedWGSL = `struct P { k: vec3f, m: mat2x2f }
@group(0) @binding(0) var<uniform> p: P;
@group(0) @binding(1) var<storage, read_write> y: array<f32>; @group(0) @binding(2) var<uniform> n: i32;
@compute @workgroup_size(1) fn main() {
  y[n] = p.k[2] + p.m[1][0];
}`
	checkedScript = `local k, y = vk.kernel(...), vk.buffer("f32", 1)
for n = 0, 1 do k(1, {y = y, n = n, p = {k = {1, 2, 3}, m = {{10, 20}, {30, 40}}}}) print(y:get(0)) end`
)

// The .spv files come straight from the compilers, as users may bring them.
func TestLanguagesGiveNamesAndLines(t *testing.T) {
	t.Parallel()
	dir := filepath.Dir(writeFiles(t, "main.lua", checkedScript, "k.slang", checkedSlang, "k.wgsl", checkedWGSL))
	for _, line := range []string{"slangc k.slang -target spirv -profile spirv_1_3 -O0 -g1 -o slang.spv", "naga -g k.wgsl wgsl.spv"} {
		words := strings.Fields(line)
		compiler := exec.Command(must(filepath.Abs("../lib/vkscript/"+words[0])), words[1:]...)
		compiler.Dir = dir
		finish(t, compiler).expect(t, 0)
	}
	for file, source := range map[string]string{"k.slang": "k.slang", "slang.spv": "k.slang", "k.wgsl": "k.wgsl", "wgsl.spv": "k.wgsl"} {
		o := inFolder(t, dir, nil, "run", "--check", "main.lua", file).expect(t, 1, "33\n", source+":5: write to y[1], which has 1 element")
		if source == "k.slang" {
			o.expect(t, 1, "n is 0\n")
		}
	}
}
