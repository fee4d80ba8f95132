package test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// outcome is how a run ended.
type outcome struct {
	stdout, stderr string
	code           int
}

var programLimit = 5 * time.Minute

// program prepares a run of any program, which is killed if it hangs. env holds NAME=VALUE pairs.
func program(t *testing.T, env []string, name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), programLimit)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append(os.Environ(), env...)
	return cmd
}

// command prepares a run of vkscript.
func command(t *testing.T, env []string, args ...string) *exec.Cmd {
	return program(t, env, binary, args...)
}

// finish runs a command to its end.
func finish(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	if used := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(); used > 10*time.Second {
		t.Logf("%s took %v of CPU time", filepath.Base(cmd.Path), used.Round(time.Second))
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func vkscript(t *testing.T, env []string, args ...string) outcome {
	t.Helper()
	return finish(t, command(t, env, args...))
}

// inFolder runs the command in a folder.
func inFolder(t *testing.T, dir string, env []string, args ...string) outcome {
	t.Helper()
	cmd := command(t, env, args...)
	cmd.Dir = dir
	return finish(t, cmd)
}

// runSource runs a script that is given as text.
func runSource(t *testing.T, env []string, source string, flags ...string) outcome {
	t.Helper()
	return vkscript(t, env, append([]string{"run", writeFiles(t, "main.lua", source)}, flags...)...)
}

// expect checks the exit code, and that each text is somewhere in the output.
func (o outcome) expect(t *testing.T, code int, texts ...string) outcome {
	t.Helper()
	if o.code != code {
		t.Fatalf("exit code %d, want %d\n%s%s", o.code, code, o.stdout, o.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.stdout+o.stderr, text) {
			t.Fatalf("the output lacks %q:\n%s%s", text, o.stdout, o.stderr)
		}
	}
	return o
}

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeText(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// writeFiles makes a folder with the files, given as name, text, name, text..., and returns the first one's path.
func writeFiles(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		writeText(t, filepath.Join(dir, files[i]), files[i+1])
	}
	return filepath.Join(dir, files[0])
}

// mpiEnv lets mpirun start more ranks than there are cores, and as root.
var mpiEnv = []string{"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_rmaps_base_oversubscribe=1"}

// drivers returns the environment for each driver that the tests have: the system's, and a newer lavapipe.
func drivers() map[string][]string {
	all := map[string][]string{"system": nil}
	if icd := os.Getenv("VKSCRIPT_TEST_ICD"); icd != "" {
		all["newer"] = []string{"VK_DRIVER_FILES=" + icd}
	}
	return all
}

func onEachDriver(t *testing.T, test func(t *testing.T, env []string)) {
	t.Helper()
	for name, env := range drivers() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, env)
		})
	}
}

// must is for calls that cannot fail unless the machine is broken.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
