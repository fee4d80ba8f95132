package test

import (
	"path/filepath"
	"slices"
	"testing"
)

// conformance is the Lua suites of the runtime itself, which must hold on every path through it.
func conformance() (files []string) {
	for _, topic := range []string{
		"arguments", "buffers", "commands", "devices", "images", "kernels", "large_copies", "layouts", "lifetimes", "model",
		"needs", "ordering", "transfers", "waiting",
	} {
		files = append(files, "lua/"+topic+"_test.lua")
	}
	return files
}

func TestLuaSuites(t *testing.T) {
	t.Parallel()
	onEachDriver(t, func(t *testing.T, env []string) {
		files := must(filepath.Glob("lua/*_test.lua"))
		if env == nil && drivers()["newer"] != nil { // an old driver takes long to compile these, and meets such kernels in the NumPy test
			files = slices.DeleteFunc(files, func(file string) bool { return file == "lua/arrays_test.lua" || file == "lua/fft_test.lua" })
		}
		vkscript(t, env, append([]string{"test", "--validate"}, files...)...).expect(t, 0, " 0 failed")
	})
}

func TestConformanceOnEveryFallback(t *testing.T) {
	t.Parallel()
	for _, disabled := range []string{
		// Those that have no bearing on each other share a run.
		"push_descriptors,dedicated_allocation", "unified_memory", "timeline_semaphores,robustness2", "coherent_memory",
		"unified_memory,timeline_semaphores", "shaderc",
	} {
		t.Run(disabled, func(t *testing.T) {
			t.Parallel()
			// Only the newer driver has all that can be disabled.
			env := append(drivers()["newer"], "VKSCRIPT_DISABLE="+disabled)
			if disabled == "shaderc" {
				env = append(env, "VKSCRIPT_CACHE="+t.TempDir()) // so that glslc compiles everything
			}
			vkscript(t, env, append([]string{"test", "--validate"}, conformance()...)...).expect(t, 0, " 0 failed")
		})
	}
}

// The whole suite takes a minute on each, so that and the other devices are left to make test-ports.
func TestConformanceOnDescribedDevices(t *testing.T) {
	t.Parallel()
	for _, like := range []string{"least", "apple", "amd"} {
		t.Run(like, func(t *testing.T) {
			t.Parallel()
			args := append([]string{"test", "--validate", "--like", like}, conformance()...)
			vkscript(t, drivers()["newer"], args...).expect(t, 0, " 0 failed")
		})
	}
}

// SwiftShader is a second driver, with few features. It comes with Chromium.
func TestLuaSuitesOnSwiftShader(t *testing.T) {
	t.Parallel()
	manifests := must(filepath.Glob("/usr/lib*/chromium*/vk_swiftshader_icd.json"))
	if len(manifests) == 0 {
		t.Fatal("there is no SwiftShader; install chromium")
	}
	env := []string{"VK_DRIVER_FILES=" + manifests[0]}
	vkscript(t, env, "info").expect(t, 0, "SwiftShader")
	vkscript(t, env, "test", "--validate", "lua").expect(t, 0, " 0 failed")
}

func TestConformanceUnderCheck(t *testing.T) {
	t.Parallel()
	vkscript(t, nil, append([]string{"test", "--validate", "--check"}, conformance()...)...).expect(t, 0, " 0 failed")
	vkscript(t, drivers()["newer"], "test", "--validate", "--check", "lua/library_test.lua").expect(t, 0, " 0 failed")
}
