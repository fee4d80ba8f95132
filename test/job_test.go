package test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The ranks also start together on one empty cache, and all write the same entries to it.
func TestShardsUnderMpirun(t *testing.T) {
	t.Parallel()
	const ranks, files = 3, 7
	args := []string{"-n", fmt.Sprint(ranks), binary, "run", "../examples/shards/main.lua"}
	var want []string
	for i := range files {
		path := writeFiles(t, "part.txt", strings.Repeat("a line\n", 1000*i))
		args, want = append(args, path), append(want, fmt.Sprintf("rank %d of %d, device 0: %s has %d lines\n", i%ranks, ranks, path, 1000*i))
	}
	folder := t.TempDir()
	cache := "VKSCRIPT_CACHE=" + folder
	job := program(t, append([]string{cache}, mpiEnv...), "mpirun", args...)
	if out := finish(t, job).expect(t, 0, want...).stdout; strings.Count(out, "\n") != files {
		t.Errorf("some files were counted twice:\n%s", out)
	}
	entries := func() []string {
		names, _ := filepath.Glob(filepath.Join(folder, "*", "*")) // fails only for a bad pattern
		flat, _ := filepath.Glob(filepath.Join(folder, "*"))
		return append(names, flat...)
	}
	shared := entries()
	vkscript(t, []string{cache}, "run", "../examples/shards/main.lua").expect(t, 0, "rank 0 of 1")
	if len(shared) == 0 || !slices.Equal(shared, entries()) {
		t.Errorf("the ranks left %v, and one more run %v", shared, entries())
	}
}

func TestJobOfOtherLaunchers(t *testing.T) {
	t.Parallel()
	script := writeFiles(t, "job.lua", `print(vk.job.rank .. " of " .. vk.job.count)`)
	vkscript(t, nil, "run", script).expect(t, 0, "0 of 1")
	vkscript(t, []string{"SLURM_PROCID=2", "SLURM_STEP_NUM_TASKS=4"}, "run", script).expect(t, 0, "2 of 4")
	vkscript(t, []string{"JOB_COMPLETION_INDEX=1", "JOB_COMPLETIONS=2"}, "run", script).expect(t, 0, "1 of 2")
	vkscript(t, []string{"JOB_COMPLETION_INDEX=1"}, "run", script).expect(t, 1, "JOB_COMPLETIONS")
}
