package test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"testing"
)

const profiledScript = `
	local k = vk.glsl("layout(binding = 0) buffer X { uint x; };\nvoid main() { x++; }", {name = "count"})
	local x = vk.array("u32", {0})
	vk.recorder():label("outer", function(r)
		r:label("inner", function() for _ = 1, 5000 do k(1, {x = x}) end end)
	end)
	local cmd = vk.command_buffer():dispatch(k, 1, {x = x})
	for _ = 1, 3 do cmd:submit() end
	local big = vk.buffer("u8", 4096):fill(1)
	big:clone()
	vk.sync()
	print(x:get(0))`

func TestProfileCountsEveryCommandOnOneClock(t *testing.T) {
	t.Parallel()
	onEachDriver(t, func(t *testing.T, env []string) {
		dir := filepath.Dir(writeFiles(t, "main.lua", profiledScript))
		o := inFolder(t, dir, env, "run", "main.lua", "--validate", "--profile=trace.json").expect(t, 0, "4 B uploaded, 4 B downloaded")
		const time = ` +[\d.]+ \S?s`
		for _, row := range []string{
			`count +outer/inner +5000` + time + time + ` +[\d.]+% +(4999|5000)` + time,
			`count +3 `, `\(copy\) +1 .* 4.00 KiB`, `vk.glsl +1` + time,
		} {
			if !regexp.MustCompile(`(?m)^`+row).MatchString(o.stderr) || o.stdout != "5003\n" {
				t.Errorf("no row matches %q:\n%s%s", row, o.stdout, o.stderr)
			}
		}
		checkTrace(t, filepath.Join(dir, "trace.json"))
	})
}

// checkTrace holds the device's slices against the host's: each runs after its call, and before the wait ends.
func checkTrace(t *testing.T, path string) {
	var trace struct {
		TraceEvents []struct {
			Name    string
			PID     int
			TS, Dur float64
			Args    struct{ Label string }
		}
	}
	if err := json.Unmarshal([]byte(readText(t, path)), &trace); err != nil {
		t.Fatal(err)
	}
	var called, ran []float64
	synced := 0.0
	for _, e := range trace.TraceEvents {
		switch {
		case e.Name == "vk.sync":
			synced = e.TS + e.Dur
		case e.Name != "count" || e.Args.Label != "outer/inner":
		case e.PID == 1:
			called = append(called, e.TS)
		default:
			ran = append(ran, e.TS)
		}
	}
	if len(called) != 5000 || len(ran) != 5000 {
		t.Fatalf("the trace has %d calls and %d dispatches", len(called), len(ran))
	}
	for i := range ran {
		if ran[i] < called[i] || ran[i] > synced {
			t.Fatalf("dispatch %d was called at %v µs and ran at %v, and the wait ended at %v", i, called[i], ran[i], synced)
		}
	}
}

func TestProfileSurvivesFailuresAndGuardsFiles(t *testing.T) {
	t.Parallel()
	dir := filepath.Dir(writeFiles(t, "main.lua", `print "ran" vk.buffer("u8", 4):fill(1) error "late"`))
	inFolder(t, dir, nil, "run", "--profile", "main.lua").expect(t, 1, "late", "(fill)", "of wall time")
	inFolder(t, dir, nil, "run", "--profile=main.lua", "main.lua").expect(t, 2, "ends in .json")
	if o := inFolder(t, dir, nil, "run", "--profile=absent/t.json", "main.lua").expect(t, 1, "absent/t.json"); o.stdout != "" {
		t.Error("the script ran although its trace could not be saved")
	}
}
