package test

import (
	"os"
	"path/filepath"
	"testing"
)

// exampleRuns says how to run each folder of examples/. The scripts check their own results.
var exampleRuns = map[string]struct {
	script string
	args   []string
	prints string
}{
	"barriers":            {script: "main.lua", prints: "reads 'input', which the fill at"},
	"bytestats":           {script: "pipeline.lua", prints: "entropy"},
	"column_stats":        {script: "main.lua", prints: "150"},
	"hdr":                 {script: "main.lua", prints: "cube 128x128 with 5 levels"},
	"hlsl":                {script: "main.lua", prints: "21 of 101 spheres"},
	"conjugate_gradients": {script: "main.lua", prints: "the potential runs from -9."},
	"indirect":            {script: "main.lua", prints: "the longest walk takes 237 steps"},
	"kmeans":              {script: "main.lua", prints: "2000, 2000, 2000, 2000, 2000"},
	"llama":               {script: "main.lua", prints: "41 tokens"},
	"nbody":               {script: "main.lua", prints: "every body came back"},
	"network":             {script: "main.lua"},
	"photo":               {script: "main.lua"},
	"reaction_diffusion":  {script: "main.lua", args: []string{"--frames", "3"}},
	"shards":              {script: "main.lua", prints: "rank 0 of 1"},
	"streaming":           {script: "main.lua", prints: "two streams"},
}

// runByOtherTests has the folders of TestToyExample and TestLanguagesExamples.
var runByOtherTests = map[string]bool{"notebook": true, "shadertoy": true, "slang": true, "wgsl": true}

func TestExamples(t *testing.T) {
	t.Parallel()
	root := must(filepath.Abs("../examples"))
	for _, folder := range must(os.ReadDir(root)) {
		if !folder.IsDir() || runByOtherTests[folder.Name()] {
			continue
		}
		t.Run(folder.Name(), func(t *testing.T) {
			t.Parallel()
			run, known := exampleRuns[folder.Name()]
			if !known {
				t.Fatal("exampleRuns does not say how to run it")
			}
			args := append([]string{"run", "--validate", filepath.Join(root, folder.Name(), run.script)}, run.args...)
			inFolder(t, t.TempDir(), nil, args...).expect(t, 0, run.prints)
		})
	}
}

func TestColumnStatsOfAnNPYFile(t *testing.T) {
	script := writeFiles(t, "make.lua", `vk.save(vk.path "a.npy", vk.array("f32", {{1, 9}, {2, 0 / 0}, {3, 2}, {4, 4}}))`)
	vkscript(t, nil, "run", script).expect(t, 0)
	sorted := filepath.Join(filepath.Dir(script), "sorted.csv")
	vkscript(t, nil, "run", "../examples/column_stats/main.lua", filepath.Join(filepath.Dir(script), "a.npy"), "2", sorted).
		expect(t, 0, "3 values, 1 missing", "mean       5\n", "least      2, in row 3", "quartiles  3, 4, 6.5")
	if text, err := os.ReadFile(sorted); string(text) != "2.0\n4.0\n9.0\nnan\n" {
		t.Errorf("the sorted file has %q (%v)", text, err)
	}
}

func TestExamplesThatReadFilesRefuseAFolder(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"bytestats/pipeline.lua", "shards/main.lua"} {
		vkscript(t, nil, "run", "../examples/"+script, t.TempDir()).expect(t, 1, "directory")
	}
}
