package test

import (
	"os/exec"
	"testing"
)

// withNumPy runs a program of the numpy folder on the built command.
func withNumPy(t *testing.T, env []string, script string, args ...string) outcome {
	t.Helper()
	for _, python := range []string{"python3", "/usr/bin/python3"} {
		if exec.Command(python, "-c", "from numpy import array").Run() == nil { // a plain import would find our folder
			args = append([]string{"-B", "numpy/" + script, "--vkscript", binary}, args...)
			return finish(t, program(t, append(env, "OPENBLAS_NUM_THREADS=1"), python, args...))
		}
	}
	t.Fatal("this test needs Python with NumPy (Debian: python3-numpy)")
	return outcome{}
}

func TestRandomProgramsAgainstNumPy(t *testing.T) {
	t.Parallel()
	onEachDriver(t, func(t *testing.T, env []string) {
		seed := "1"
		if env != nil { // so that the drivers share the work, and a card's kernels get their part
			seed, env = "2", append(env, "VKSCRIPT_DISABLE=cpu_tuning")
		}
		withNumPy(t, env, "random_programs.py", "--seed", seed, "--count", "100").expect(t, 0, "100 programs, 0 failed")
	})
}

func TestExamplesAgainstNumPy(t *testing.T) {
	t.Parallel()
	withNumPy(t, drivers()["newer"], "examples.py").expect(t, 0, "agree with NumPy")
}
