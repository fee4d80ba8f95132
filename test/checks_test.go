package test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestChecks(t *testing.T) {
	t.Parallel()
	onEachDriver(t, func(t *testing.T, env []string) {
		vkscript(t, env, "test", "--validate", "--check", "checks/shared_test.lua", "checks/barriers_test.lua").expect(t, 0, " 0 failed")
		vkscript(t, env, "test", "--validate", "--check=races,nan", "checks/buffers_test.lua", "checks/nan_test.lua").expect(t, 0, " 0 failed")
	})
}

// These two have upset lavapipe once they were instrumented: one polls other groups, and one branches deeply.
func TestLibraryKernelsUnderAllChecks(t *testing.T) {
	t.Parallel()
	onEachDriver(t, func(t *testing.T, env []string) {
		for _, name := range []string{"filter", "many_bins"} {
			vkscript(t, env, "run", "--check=all", "mutate/library.lua", name).expect(t, 0)
		}
	})
}

// test/mutate checks every kernel, which takes too long here.
func TestLibraryKernelsHaveNoRaces(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"reduce", "scan_rows", "histogram", "sort", "sort_rows", "topk", "transpose"} {
		vkscript(t, drivers()["newer"], "run", "--check=races", "mutate/library.lua", name).expect(t, 0)
	}
}

// The kernel takes all the storage buffers of the device that is described, and the checks need three more.
func TestChecksHaveRoomOnTheLeastDevice(t *testing.T) {
	t.Parallel()
	script := writeFiles(t, "full.lua", `local y = vk.buffer("u32", 1)
		vk.glsl [[layout(local_size_x = 2) in; shared uint s[4096];
			buffer A { uint a; }; buffer B { uint b; }; buffer C { uint c; }; buffer D { uint d; };
			void main() { s[0] = gl_LocalInvocationIndex; a = b + c + d; }]](2, {a = y, b = y, c = y, d = y})`)
	vkscript(t, nil, "run", "--like", "least", "--check=races", script).expect(t, 1, "race on s[0]")
}

func TestCheckFlag(t *testing.T) {
	t.Parallel()
	script := writeFiles(t, "sum.lua", `vk.glsl "buffer Y { float y; }; void main() { y += 1 / y; }"(2, {y = vk.buffer("f32", 1)})`)
	vkscript(t, nil, "run", "--check", script).expect(t, 0)
	vkscript(t, nil, "run", "--check=nan", script).expect(t, 1, "1 / 0 = inf")
	vkscript(t, nil, "run", "--check=all", script).expect(t, 1, "race on y")
	vkscript(t, nil, "run", "--check=race", script).expect(t, 2, "expected races, nan or all")
}

// The page's reader meets each message in turn, and makes the replacements that follow it.
func TestMendingTheManualsKernel(t *testing.T) {
	t.Parallel()
	_, page, _ := strings.Cut(readText(t, "../docs/debugging.md"), "## Mending a kernel")
	page, _, _ = strings.Cut(page, "\n## ")
	blocks, dir := codeBlock.FindAllStringSubmatch(page, 2), t.TempDir()
	kernel := blocks[0][3]
	writeText(t, filepath.Join(dir, "entropy.lua"), blocks[1][3])
	run := func(flag string) outcome {
		writeText(t, filepath.Join(dir, "entropy.comp"), kernel)
		return inFolder(t, dir, nil, "run", flag, "entropy.lua")
	}
	step := regexp.MustCompile("(?s)`vkscript run (--check\\S*) entropy.lua`[^`]*```text\n\\S+ (\\w+ \\w+|\\w+\\(0\\)).*?```(.*)")
	replacement := regexp.MustCompile("Replace\\s`([^`]+)` with `([^`]+)`")
	steps := strings.Split(page, "\n**")[1:]
	for _, text := range steps {
		parts := step.FindStringSubmatch(text)
		run(parts[1]).expect(t, 1, parts[2])
		for _, r := range replacement.FindAllStringSubmatch(parts[3], -1) {
			kernel = strings.Replace(kernel, r[1], r[2], 1)
		}
	}
	run("--check=all").expect(t, 0, "6.32")
	if len(steps) != 4 {
		t.Errorf("the page has %d steps", len(steps))
	}
}

// docs/checks.md has the whole run, which takes minutes.
func TestMutantsAreReported(t *testing.T) {
	t.Parallel()
	mutate := program(t, nil, "go", "run", "./mutate", "-vkscript", binary, "../examples/bytestats/pipeline.lua ../docs/images/preview.gif")
	finish(t, mutate).expect(t, 0, "count.comp:14: no barrier  race on seen", " reported, 0 survived, 0 failed, 0 skipped")
}
