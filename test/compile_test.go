package test

import (
	"path/filepath"
	"testing"
)

// withoutCompilers hides every compiler from a run.
var withoutCompilers = []string{"PATH=", "VKSCRIPT_DISABLE=shaderc", "VULKAN_SDK=", "CONDA_PREFIX=", "VKSCRIPT_COMPILERS=/nowhere"}

func TestCompileWritesWhatLoadsWithoutACompiler(t *testing.T) {
	t.Parallel()
	dir := filepath.Dir(writeFiles(t,
		"k.txt", "#include <lib.h>\nRWStructuredBuffer<float> y; cbuffer C { float a; }; [numthreads(1, 1, 1)] void go() { y[0] = a * N + M; }",
		"headers/lib.h", "#define M 1",
		"main.lua", `local y = vk.buffer("f32", 1) vk.kernel "k.spv"(1, {y = y, a = 2}) print(y:get(0))`))
	compile := func(args ...string) outcome {
		return inFolder(t, dir, nil, append([]string{"compile", "k.txt", "--language", "hlsl", "-D", "N=3", "-I", "headers"}, args...)...)
	}
	compile("--entry", "go", "-o", "k.spv", "--json").expect(t, 0, `"entry": "go"`)
	compile("--entry", "gone", "-o", "k.spv").expect(t, 1, "no function 'gone'")
	compile("--entry", "go", "-o", "headers/lib.h").expect(t, 1, "would be lost")
	compile("--entry", "go", "-o", "k.spv", "--override", "N=1").expect(t, 1, "no WGSL")
	compile().expect(t, 2, "-o blur.spv")
	inFolder(t, dir, withoutCompilers, "run", "main.lua").expect(t, 0, "7\n")
}

func TestAMissingCompilerSaysHowToGetIt(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"k.slang", "k.wgsl"} {
		vkscript(t, withoutCompilers, "inspect", writeFiles(t, name, "@compute")).expect(t, 3, "make compilers")
	}
}
