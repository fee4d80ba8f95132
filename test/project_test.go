package test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestNewWritesAProjectThatRuns(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "my projects", "demo")
	vkscript(t, nil, "new", dir).expect(t, 0, "vkscript run main.lua")
	inFolder(t, dir, nil, "run", "main.lua", "--set", "a=10", "--validate").expect(t, 0, "{1, 11, 21,", "GB/s")
	inFolder(t, dir, nil, "test", "--check", "--validate").expect(t, 0, "2 passed, 0 failed")

	var settings struct {
		Library []string `json:"workspace.library"`
	}
	err := json.Unmarshal([]byte(readText(t, filepath.Join(dir, ".luarc.json"))), &settings)
	if err == nil {
		_, err = os.Stat(filepath.Join(dir, settings.Library[0], "vk.lua"))
	}
	if err != nil {
		t.Error("the editor would not find the definitions:", err)
	}
	vkscript(t, nil, "new", dir).expect(t, 0)
}

func TestNewOverwritesNothing(t *testing.T) {
	t.Parallel()
	mine := writeFiles(t, "main.lua", "print 'mine'")
	dir := filepath.Dir(mine)
	expectEntries := func(want int) {
		t.Helper()
		if entries, err := os.ReadDir(dir); err != nil || len(entries) != want {
			t.Errorf("the folder has %v, want %d entries (%v)", entries, want, err)
		}
		vkscript(t, nil, "run", mine).expect(t, 0, "mine")
	}
	vkscript(t, nil, "new", dir).expect(t, 1, "nothing was written", "main.lua")
	vkscript(t, nil, "new", mine).expect(t, 1, "main.lua")
	expectEntries(1)
	vkscript(t, nil, "new", "--editor", dir).expect(t, 0)
	expectEntries(4)
	vkscript(t, nil, "new").expect(t, 2, "one folder")
}

func TestInspectNeedsNoDevice(t *testing.T) {
	t.Parallel()
	path := writeFiles(t, "step.comp", `#version 450
		layout(local_size_x_id = 0, local_size_y = ROWS) in;
		layout(constant_id = 3) const float DAMPING = 0.5;
		struct Body { vec3 at; double mass; };
		layout(binding = 0) buffer Bodies { Body bodies[]; };
		layout(set = 1, binding = 2) uniform Settings { float dt; layout(row_major) mat2 turn; } settings;
		layout(binding = 1, rgba8) uniform writeonly image2D picture;
		layout(push_constant) uniform Push { uint count; vec2 wind; };
		shared float tile[32];
		void main() { tile[count] = settings.dt * DAMPING; bodies[0].mass += tile[0]; }`)
	noDriver := []string{"VK_DRIVER_FILES=" + path, "VK_ICD_FILENAMES=" + path}
	text := regexp.MustCompile(` +`).ReplaceAllString(vkscript(t, noDriver, "inspect", path, "-D", "ROWS=4").expect(t, 0).stdout, " ")
	for _, line := range []string{
		"local_size {1, 4, 1}", "memory 128 bytes shared, 16 of push constants", "needs shader_float64 (for Float64)",
		"bodies Body[] storage buffer at 0.0, read_write, stride 32", " mass f64 offset 16, size 8",
		"picture rgba8 storage image at 0.1, unused", "settings Settings uniform buffer at 1.2, read",
		" turn mat2 offset 16, size 32, stride 16, row-major", "wind vec2 push constant at offset 8, unused, size 8",
		"(local_size_x) u32 0 1", "DAMPING f32 3 0.5",
	} {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("no line %q in:\n%s", line, text)
		}
	}

	type layout struct {
		Name   string
		Offset int
		Fields []layout
	}
	var found struct {
		Arguments []struct{ Layout []layout }
	}
	if err := json.Unmarshal([]byte(vkscript(t, noDriver, "inspect", "--json", "-DROWS", path).expect(t, 0).stdout), &found); err != nil {
		t.Fatal(err)
	}
	if mass := found.Arguments[0].Layout[0].Fields[0].Fields[1]; mass.Name != "mass" || mass.Offset != 16 {
		t.Errorf("the second field of a body is %+v", mass)
	}
	vkscript(t, nil, "inspect", path).expect(t, 1, "step.comp:2:", "ROWS")
	vkscript(t, nil, "inspect", writeFiles(t, "bad.spv", "not SPIR-V at all...")).expect(t, 1, "bad.spv")
	vkscript(t, nil, "inspect", path+".absent").expect(t, 1, "step.comp.absent")
}
