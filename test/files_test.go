//go:build unix

package test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/vkscript/vkscript/luabind"
)

func TestPeekNeedsNoDevice(t *testing.T) {
	script := writeFiles(t, "peek.lua", `print("rows", vk.peek(vk.path "a.csv").shape[1])`, "a.csv", "1,2\n3,4\n5,6\n")
	vkscript(t, []string{"VK_DRIVER_FILES=absent", "VK_ICD_FILENAMES=absent"}, "run", script).expect(t, 0, "rows\t3")
}

func TestEmbeddersHearOfDataFilesOrForbidThem(t *testing.T) {
	path, host := writeFiles(t, "a.csv", "1\n"), luabind.NewHost(luabind.HostOptions{})
	var heard []string
	run := func(noSystem bool, source string) error {
		script := host.NewScript(luabind.ScriptOptions{
			NoSystem: noSystem,
			OnFile:   func(path string) { heard = append(heard, "read "+filepath.Base(path)) },
			OnWrite:  func(path string) { heard = append(heard, "wrote "+filepath.Base(path)) },
		})
		defer script.Close() //nolint:errcheck // it has no open files
		_, err := script.RunString(t.Context(), source, "script.lua", path)
		return err
	}
	if err := run(false, `pcall(vk.load, "absent.npy"); vk.save(arg[1] .. ".npy", vk.load(arg[1]))`); err != nil {
		t.Error(err)
	}
	for _, source := range []string{"vk.load(...)", "vk.peek(...)", `vk.save(..., vk.buffer("f32", 1))`} {
		if err := run(true, source); err == nil || !strings.Contains(err.Error(), "may not use files") {
			t.Errorf("%s gave %v", source, err)
		}
	}
	if got := strings.Join(heard, ", "); got != "read absent.npy, read a.csv, wrote a.csv.npy" {
		t.Errorf("heard: %s", got)
	}
	if err := host.Close(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestStoppedSaveLeavesTheOldFile(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		path := writeFiles(t, "data.csv", "old", "save.lua", `vk.save(..., vk.buffer("f32", 2 ^ 26))`)
		cmd := command(t, nil, "run", filepath.Join(filepath.Dir(path), "save.lua"), path)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		begun := func() bool {
			temporary, _ := filepath.Glob(filepath.Join(filepath.Dir(path), ".vkscript-*"))
			return len(temporary) > 0
		}
		for deadline := time.Now().Add(time.Minute); !begun(); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the save never began")
			}
		}
		if err := cmd.Process.Signal(signal); err != nil || cmd.Wait() == nil {
			t.Fatalf("%v did not stop the save (%v)", signal, err)
		}
		if data, err := os.ReadFile(path); string(data) != "old" || signal == syscall.SIGINT && begun() {
			t.Errorf("after %v the file has %d bytes (%v); a temporary file is left: %v", signal, len(data), err, begun())
		}
	}
}

// The save goes to a pipe that is read only once the progress has shown, so it is slow on any machine.
func TestSlowFileShowsProgressOnATerminal(t *testing.T) {
	script := writeFiles(t, "save.lua", `vk.save(vk.path "slow.bin", vk.buffer("u8", 5))`)
	pipe := filepath.Join(filepath.Dir(script), "slow.bin")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := command(t, nil, "run", script)
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close() //nolint:errcheck // only read
	screen := bufio.NewReader(terminal)
	if shown, err := screen.ReadString('%'); err != nil || !strings.HasSuffix(shown, "\rwriting \"slow.bin\"   0%") {
		t.Fatalf("the terminal shows %q (%v)", shown, err)
	}
	if data, err := os.ReadFile(pipe); err != nil || len(data) != 5 {
		t.Errorf("the pipe gave %d bytes (%v)", len(data), err)
	}
	rest, _ := io.ReadAll(screen) // a terminal ends with an error
	if err := cmd.Wait(); err != nil || !strings.HasSuffix(string(rest), "     \r") {
		t.Errorf("the line was not erased: %q (%v)", rest, err)
	}
}

func TestFilesThroughPipes(t *testing.T) {
	script := writeFiles(t, "make.lua", `vk.save("-", vk.array("u8", {1, 2}), {as = "npy"})`,
		"show.lua", `print "start" vk.save("/dev/stdout", vk.load(...), {as = "csv"}) print "end"`,
		"own.lua", `vk.save("log", vk.buffer("u8", 1), {as = "csv"})`, "log", "earlier\n")
	shell := exec.Command("sh", "-c", `for input in - /dev/stdin; do "$0" make.lua | "$0" run show.lua $input >>log; done; ! "$0" own.lua >>log`)
	template := command(t, nil)
	shell.Args, shell.Env, shell.Dir = append(shell.Args, template.Path), template.Env, filepath.Dir(script)
	if output, err := shell.CombinedOutput(); err != nil || !strings.Contains(string(output), "would lose the output") {
		t.Fatalf("%v: %s", err, output)
	}
	if log, err := os.ReadFile(filepath.Join(shell.Dir, "log")); string(log) != "earlier\n"+strings.Repeat("start\n1\n2\nend\n", 2) {
		t.Errorf("the log holds %q (%v)", log, err)
	}
}
