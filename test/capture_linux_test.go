package test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestCaptureHoldsJustItsFunctionsWork(t *testing.T) {
	t.Parallel()
	script := writeFiles(t, "main.lua", `
		local k, x = vk.glsl "layout(binding = 0) buffer X { uint x; };\nvoid main() { x++; }", vk.buffer("u32", 1)
		k(1, {x = x})
		print("saved", vk.capture(function()
			vk.recorder():label("the step", function() k(1, {x = x}) k(1, {x = x}) end)
			vk.assert_error(function() vk.capture(print) end, "already running")
		end))
		k(1, {x = x})
		print("count", x:get(0))`)
	dir := filepath.Dir(script)
	renderDoc := func(args ...string) outcome {
		return finish(t, program(t, []string{"HOME=" + dir}, "renderdoccmd", args...)) // it keeps its settings at home
	}
	o := renderDoc("capture", "-w", "-c", filepath.Join(dir, "run"), binary, "run", script).expect(t, 0, "count\t4")
	_, path, _ := strings.Cut(o.stdout, "saved\t")
	path, _, _ = strings.Cut(path, "\n")
	listing := filepath.Join(dir, "calls.xml")
	renderDoc("convert", "-f", path, "-o", listing, "-c", "xml").expect(t, 0)
	calls := readText(t, listing)
	if n := strings.Count(calls, `name="vkCmdDispatch"`); n != 2 || !strings.Contains(calls, "the step") {
		t.Errorf("the capture has %d dispatches, want 2 under their label", n)
	}
}
