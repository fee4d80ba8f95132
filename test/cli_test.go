package test

import (
	"bufio"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	stepShader = `#version 450
#include "step.h"
layout(binding = 0) buffer X { uint x[]; };
void main() { x[0] += STEP; }
`
	stepScript = `local x = vk.array("u32", {40})
vk.kernel "step.comp"(1, {x = x})
print(x:get(0), vk.stats().compiles)
`
)

// writeStepProject writes a script that prints 42 and the number of shaders that it compiled.
func writeStepProject(t *testing.T) string {
	t.Helper()
	return writeFiles(t, "main.lua", stepScript, "step.comp", stepShader, "step.h", "#define STEP 2\n")
}

func TestWrongUsageExitsWith2(t *testing.T) {
	t.Parallel()
	script := writeFiles(t, "main.lua", "print 'ran'")
	for named, args := range map[string][]string{
		"needs a script": {"run"},
		"rnu":            {"rnu", script},
		"--validat":      {"run", "--validat", script},
		"soon":           {"run", script, "--timeout", "soon"},
		"above zero":     {"run", script, "--timeout=-1"},
		"--device":       {"run", script, "--device"},
		"go after --":    {"run", script, "-5"},
		"--n; a script":  {script, "--n", "5"},
		"exclude each":   {"run", "-i", "--watch", script},
		"extra":          {"info", "extra"},
	} {
		if o := vkscript(t, nil, args...).expect(t, 2, named); o.stdout != "" {
			t.Errorf("%v printed to standard output: %s", args, o.stdout)
		}
	}
}

func TestFailingScriptsExitWith1(t *testing.T) {
	t.Parallel()
	o := runSource(t, nil, "print 'before'\nerror 'on purpose'").expect(t, 1, "main.lua:2: on purpose")
	if o.stdout != "before\n" {
		t.Errorf("standard output is %q", o.stdout)
	}
	runSource(t, nil, "\nlocal = 1").expect(t, 1, "main.lua:2")
	runSource(t, nil, "vk.glsl [[\nvoid main() {\n  wrong;\n}]]").expect(t, 1, "main.lua:3", "wrong")
	vkscript(t, nil, "run", "absent.lua").expect(t, 1, "absent.lua")
	runSource(t, nil, "vk.buffer('u32', 1):fill(1) os.exit(7)", "--validate").expect(t, 7)
}

func TestArgumentsReachTheScript(t *testing.T) {
	t.Parallel()
	const source = `print(table.concat(arg, "|"), select("#", ...))`
	script := writeFiles(t, "main.lua", source)
	for want, args := range map[string][]string{
		"\t0":                   {script},
		"a|b c\t2":              {"--timeout", "1m", script, "a", "--check", "b c"},
		"a|--check|-1|--\t4":    {script, "a", "--timeout=60", "--", "--check", "-1", "--"},
		"from|standard|--in\t3": {"-", "from", "standard", "--", "--in"},
	} {
		cmd := command(t, nil, append([]string{"run"}, args...)...)
		cmd.Stdin = strings.NewReader(source)
		if o := finish(t, cmd).expect(t, 0); o.stdout != want+"\n" || o.stderr != "" {
			t.Errorf("%v printed %q and %q, want %q", args, o.stdout, o.stderr, want)
		}
	}
}

func TestAFileInPlaceOfACommandIsRun(t *testing.T) {
	t.Parallel()
	script := writeFiles(t, "tool", "#!/usr/bin/env vkscript\nprint('got', ...)", "info", "print 'shadowed'")
	vkscript(t, nil, script, "a", "--timeout", "60", "run").expect(t, 0, "got\ta\trun\n")
	vkscript(t, nil, "--timeout", "60", script, "a").expect(t, 0, "got\ta\n")
	vkscript(t, nil, "absent.lua").expect(t, 1, "cannot open absent.lua")
	inFolder(t, filepath.Dir(script), nil, "info", "--help").expect(t, 0, "vkscript info")
}

func TestChoosingADevice(t *testing.T) {
	t.Parallel()
	const source = "print(vk.device().name)"
	name := strings.TrimSpace(runSource(t, nil, source).expect(t, 0).stdout)
	runSource(t, nil, source, "--device", "0").expect(t, 0, name)
	runSource(t, []string{"VKSCRIPT_DEVICE=absent"}, source, "--device", strings.ToUpper(name[1:6])).expect(t, 0, name)
	runSource(t, []string{"VKSCRIPT_DEVICE=absent"}, source).expect(t, 3, "'absent'", name)
	runSource(t, nil, source, "--device", "42").expect(t, 3, "'42'", name)
	runSource(t, []string{"VKSCRIPT_DISABLE=unified_memroy"}, source).expect(t, 1, "VKSCRIPT_DISABLE", "'unified_memory'")
}

func TestDisablingTakesTheFeatureAway(t *testing.T) {
	t.Parallel()
	env := append(drivers()["newer"], "VKSCRIPT_DISABLE=push_descriptors,unified_memory, timeline_semaphores,dedicated_allocation,robustness2")
	runSource(t, env, `
		for _, name in ipairs{"push_descriptors", "unified_memory", "timeline_semaphore", "dedicated_allocation", "robust_buffer_access2"} do
			assert(vk.device().features[name] == false, name)
		end`).expect(t, 0)
}

func TestWithoutVulkanItSaysWhatToInstall(t *testing.T) {
	t.Parallel()
	broken := writeFiles(t, "libvulkan.so.1", "not a library")
	for install, env := range map[string][]string{
		"libvulkan1":          {"LD_LIBRARY_PATH=" + filepath.Dir(broken)},
		"mesa-vulkan-drivers": {"VK_DRIVER_FILES=absent.json", "VK_ICD_FILENAMES=absent.json"},
	} {
		runSource(t, env, "vk.buffer('f32', 1)").expect(t, 3, install)
		vkscript(t, env, "info").expect(t, 3, install)
		runSource(t, env, "print(vk.now() >= 0, pcall(vk.device) or 'caught')").expect(t, 0, "true\tcaught")
	}
	runSource(t, []string{"VK_LAYER_PATH=" + t.TempDir()}, "vk.device()", "--validate").expect(t, 3, "vulkan-validationlayers")
}

func TestWithoutACompilerOnlySPIRVRuns(t *testing.T) {
	t.Parallel()
	env := []string{"VKSCRIPT_DISABLE=shaderc", "PATH=", "VULKAN_SDK=", "CONDA_PREFIX=", "VKSCRIPT_CACHE=" + t.TempDir()}
	vkscript(t, env, "run", writeStepProject(t)).expect(t, 3, "glslc")
	vkscript(t, env, "info").expect(t, 3, "glslc")
	vkscript(t, env, "test", "lua/kernels_test.lua", "-k", "SPIR-V without names").expect(t, 0, "1 passed")
}

func TestAWarmRunNeverStartsTheCompiler(t *testing.T) {
	t.Parallel()
	glslc, err := exec.LookPath("glslc")
	if err != nil {
		t.Fatal(err)
	}
	wrapper := writeFiles(t, "glslc", "#!/bin/sh\necho >> \"$0.log\"\nexec '"+glslc+"' \"$@\"\n")
	if err := os.Chmod(wrapper, 0o755); err != nil {
		t.Fatal(err)
	}
	script := writeStepProject(t)
	env := []string{"VKSCRIPT_DISABLE=shaderc", "PATH=" + filepath.Dir(wrapper), "VKSCRIPT_CACHE=" + t.TempDir()}
	started := func(want string) bool {
		vkscript(t, env, "run", script).expect(t, 0, want)
		return os.Remove(wrapper+".log") == nil
	}
	if cold, warm := started("42\t1"), started("42\t0"); !cold || warm {
		t.Errorf("the compiler started in the cold run: %t; in the warm run: %t", cold, warm)
	}
	writeText(t, filepath.Join(filepath.Dir(script), "step.h"), "#define STEP 3\n")
	if !started("43\t1") {
		t.Error("the compiler did not start after an include changed")
	}
}

func TestADamagedCacheIsRebuilt(t *testing.T) {
	t.Parallel()
	script, cache := writeStepProject(t), t.TempDir()
	env := append(drivers()["newer"], "VKSCRIPT_CACHE="+cache)
	vkscript(t, env, "run", script).expect(t, 0, "42\t1")
	for _, damage := range []func([]byte) []byte{
		func(data []byte) []byte { return data[:len(data)/2] },
		func(data []byte) []byte { return nil },
		func(data []byte) []byte { data[len(data)*3/4] ^= 1; return data },
	} {
		if err := filepath.WalkDir(cache, func(path string, _ fs.DirEntry, err error) error {
			if data, _ := os.ReadFile(path); len(data) > 0 { // a folder has none
				writeText(t, path, string(damage(data)))
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
		vkscript(t, env, "run", script).expect(t, 0, "42\t1")
		vkscript(t, env, "run", script).expect(t, 0, "42\t0")
	}
}

func TestAnUnwritableCacheIsNoError(t *testing.T) {
	t.Parallel()
	script := writeStepProject(t)
	// Below a file, not even root can write.
	if o := vkscript(t, []string{"VKSCRIPT_CACHE=" + filepath.Join(script, "cache")}, "run", script).expect(t, 0, "42\t1"); o.stderr != "" {
		t.Error(o.stderr)
	}
}

func TestBadSPIRVGetsAClearError(t *testing.T) {
	t.Parallel()
	good := readText(t, "lua/shaders/two_entries.spv")
	fragment, err := exec.Command("glslc", "-o", "-", writeFiles(t, "empty.frag", "#version 450\nvoid main() {}")).Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ data, cause string }{
		{"", "0 bytes"}, {stepShader, "not SPIR-V"}, {good[:len(good)-6], "cut short"}, {good[:len(good)-4], "cut short"},
		{good[:20], "cut short"}, {string(fragment), "compute"},
	} {
		script := writeFiles(t, "main.lua", `vk.kernel "bad.spv"`, "bad.spv", c.data)
		vkscript(t, nil, "run", script).expect(t, 1, "main.lua:1", "bad.spv", c.cause)
	}
}

// busyStart and any of endlessRests keep work pending for ever, in dispatches that each end soon.
const busyStart = `
	local k, x = vk.glsl "layout(binding = 0) buffer X { uint x; }; void main() { x++; }", vk.buffer("u32", 1)
	print "started"
	io.stdout:flush()
`

var endlessRests = map[string]string{
	"dispatching": "while true do k(1, {x = x}) end",
	"catching":    "while true do pcall(function() k(1, {x = x}) x:read() end) end",
	"waiting":     "vk.command_buffer():dispatch(k, 1, {x = x}):submit() vk.semaphore():wait(1, 3600)",
}

func TestCtrlCEndsARunWithWorkPending(t *testing.T) {
	t.Parallel()
	for name, rest := range endlessRests {
		cmd := command(t, nil, "run", "--validate", writeFiles(t, "main.lua", busyStart+rest))
		var stderr strings.Builder
		cmd.Stderr = &stderr
		stdout, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err == nil {
			_, err = bufio.NewReader(stdout).ReadString('\n')
		}
		if err == nil {
			err = cmd.Process.Signal(os.Interrupt)
		}
		if err != nil {
			t.Fatal(err)
		}
		if err = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 || strings.Contains(stderr.String(), "validation") {
			t.Errorf("while %s: %v\n%s", name, err, &stderr)
		}
	}
}

func TestTimeoutEndsARunWithWorkPending(t *testing.T) {
	t.Parallel()
	for _, rest := range endlessRests {
		runSource(t, nil, busyStart+rest, "--timeout", "500ms").expect(t, 124, "timed out after 500ms")
	}
}

func TestWorkThatOutlastsTheTimeoutIsAbandoned(t *testing.T) {
	t.Parallel()
	const source = `
		local k, x = vk.glsl [[
			layout(binding = 0) buffer X { uint x; };
			void main() { uint v = x; for (int i = 0; i < 50000; i++) v = v * v + 1; x = v; }]], vk.buffer("u32", 1)
		local cmd = vk.command_buffer()
		for _ = 1, 5000 do cmd:dispatch(k, 1, {x = x}) end
		for round = 1, 1e6 do cmd:submit() if round == 1 then print "submitted" end end`
	// On a busy machine, a short timeout can end the run before it has submitted anything.
	for _, seconds := range []string{"2", "8", "30"} {
		if o := runSource(t, nil, source, "--timeout", seconds); strings.Contains(o.stdout, "submitted") {
			o.expect(t, 124, "timed out after "+seconds+"s while running ", ".lua:6)")
			return
		}
	}
	t.Error("the script never submitted its work")
}

func TestPendingWorkFinishesBeforeTheEnd(t *testing.T) {
	t.Parallel()
	const source = `vk.glsl [[
		#extension GL_EXT_debug_printf : enable
		void main() { debugPrintfEXT("from the device"); }]](1)
	`
	for _, ending := range []string{"", "os.exit(0)"} {
		runSource(t, nil, source+ending).expect(t, 0, "from the device")
	}
}

func TestASubmitThatIsNeverMetFailsTheRun(t *testing.T) {
	t.Parallel()
	const source = "local gate = vk.semaphore()\nvk.command_buffer():fill(vk.buffer('u32', 1), 1):submit{wait = {[gate] = 1}}\n"
	for _, ending := range []string{"", "os.exit(0)", "vk.device():close()"} {
		if o := runSource(t, nil, source+ending, "--validate").expect(t, 1, "never", "main.lua:2"); strings.Contains(o.stderr, "validation") {
			t.Error(o.stderr)
		}
	}
}

func TestAValidationMessageFailsTheRun(t *testing.T) {
	t.Parallel()
	const source = `local x = vk.buffer("u32", 1)
		vk.command_buffer{barriers = "unchecked"}:fill(x, 1):fill(x, 1):submit()`
	runSource(t, nil, source).expect(t, 0)
	runSource(t, nil, source, "--validate").expect(t, 1, "WRITE-AFTER-WRITE")
}

func TestCheckReportsAReadOfDiscardedMemory(t *testing.T) {
	t.Parallel()
	runSource(t, nil, `local x, y = vk.buffer("u32", 2, {name = "x"}), vk.buffer("u32", 1)
		vk.recorder():discard(x):fill(x:slice(0, 1), 1):copy(y, x:slice(0, 1))
		vk.assert_error(function() x:read() end, "'x', which was discarded")
		vk.assert_error(function() y:copy(x:slice(1)) end, "'x', which was discarded")
		vk.assert_error(function() vk.command_buffer():discard(y):copy(x:slice(1), y):submit() end, "discarded")`, "--check").expect(t, 0)
}

func TestInfo(t *testing.T) {
	t.Parallel()
	var report struct {
		Devices []struct {
			Name   string
			Limits map[string]any
		}
		Compiler struct{ Kind string }
		Cache    string
	}
	if err := json.Unmarshal([]byte(vkscript(t, nil, "info", "--json").expect(t, 0).stdout), &report); err != nil {
		t.Fatal(err)
	}
	if len(report.Devices) == 0 || len(report.Devices[0].Limits) == 0 || report.Compiler.Kind == "" || report.Cache != os.Getenv("VKSCRIPT_CACHE") {
		t.Fatalf("the report is %+v", report)
	}
	vkscript(t, nil, "info").expect(t, 0, report.Devices[0].Name, report.Compiler.Kind, report.Cache)
}

func TestDroppedBuffersAreReclaimed(t *testing.T) {
	t.Parallel()
	runSource(t, nil, `
		local k, most = vk.glsl "layout(binding = 0) buffer X { uint x[]; }; void main() { x[0]++; }", 0
		for round = 1, 10000 do
			local x = vk.buffer("u32", 2 ^ 20)
			k(1, {x = x})
			most = math.max(most, vk.stats().reserved_bytes)
			assert(round % 1000 > 0 or x:get(0) == 1)
		end
		assert(most < 2 ^ 30 or vk.device().type == "discrete", most)`).expect(t, 0)
}

func TestManyBuffersLiveAtOnce(t *testing.T) {
	t.Parallel()
	runSource(t, nil, `
		local k, all = vk.glsl "layout(binding = 0) buffer X { uint x[]; }; void main() { x[0]++; }", {}
		for i = 1, 100000 do all[i] = vk.array("u32", {i}) end
		assert(vk.stats().live_buffers == #all)
		for i = 1, #all, 97 do k(1, {x = all[i]}) end
		for i = 1, #all, 13 do assert(all[i]:get(0) == (i % 97 == 1 and i + 1 or i)) end
		all = nil
		vk.trim()
		assert(vk.stats().live_buffers == 0 and vk.stats().reserved_bytes < 2 ^ 23, vk.stats().reserved_bytes)`).expect(t, 0)
}
