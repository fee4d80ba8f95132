package test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func expectFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", filepath.Base(path), got, err, want)
	}
}

func TestASignalEndsTheLoopsAndLetsTheScriptSave(t *testing.T) {
	const script = `local f = io.open("log", "w") f:write "kept"
vk.loop(function() print "in" end, {fps = 100})
vk.loop(function() end)
print "after" io.read() f:write " saved"`
	for _, args := range []string{"run main.lua", "run --watch main.lua", "run -i main.lua"} {
		for signal, code := range map[syscall.Signal]int{syscall.SIGTERM: 143, syscall.SIGHUP: 129} {
			t.Run(args+" "+signal.String(), func(t *testing.T) {
				p := prepareLive(t, args, "main.lua", script)
				p.cmd.Stdout, p.cmd.Stderr = p, p
				input, err := p.cmd.StdinPipe()
				p.must(err)
				p.must(p.cmd.Start())
				p.await("in")
				p.must(p.cmd.Process.Signal(signal))
				p.await("after")
				p.must(p.cmd.Process.Signal(signal))
				p.must(input.Close())
				p.end(code)
				expectFile(t, filepath.Join(p.dir, "log"), "kept saved")
			})
		}
	}
}

func TestASignalOutsideALoopStillWritesOpenFiles(t *testing.T) {
	p := startLive(t, "run main.lua", "main.lua", `io.open("log", "w"):write "kept" print "in" while true do end`)
	p.await("in")
	p.must(p.cmd.Process.Signal(syscall.SIGHUP))
	p.end(129)
	expectFile(t, filepath.Join(p.dir, "log"), "kept")
}

func TestAClosedPipeEndsTheRunQuietly(t *testing.T) {
	for _, args := range []string{"run main.lua", "run --watch main.lua", "run -i main.lua"} {
		t.Run(args, func(t *testing.T) {
			p := prepareLive(t, args, "main.lua", `io.open("log", "w"):write "kept" while true do pcall(io.write, "more") end`)
			reader, writer, err := os.Pipe()
			p.must(err)
			p.must(reader.Close())
			p.cmd.Stdout, p.cmd.Stderr = writer, p
			p.must(p.cmd.Start())
			p.must(writer.Close())
			if said := p.end(141); said != "" {
				t.Errorf("it said %q", said)
			}
			expectFile(t, filepath.Join(p.dir, "log"), "kept")
		})
	}
}

func TestLostOutputFailsEveryCommand(t *testing.T) {
	t.Parallel()
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer full.Close() //nolint:errcheck // nothing can be written to it
	const printing = `vk.glsl "#extension GL_EXT_debug_printf : enable\nvoid main() { debugPrintfEXT(\"x\"); }"(1)`
	for _, c := range [][2]string{
		{"run -", `io.write "x"`}, {"run -", `pcall(print) os.exit(0)`}, {"run -", printing}, {"repl", "1"}, {"info", ""}, {"--version", ""},
	} {
		var said strings.Builder
		cmd := command(t, nil, strings.Fields(c[0])...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c[1]), full, &said
		if err := cmd.Run(); err == nil || !strings.Contains(said.String(), "no space left") {
			t.Errorf("%q: %v, %s", c, err, &said)
		}
	}
}

func TestAFailedWriteIsAnErrorUnlessTheScriptLooks(t *testing.T) {
	t.Parallel()
	const open = "local f = io.open('/dev/full', 'w') f:write 'x' "
	for _, ignoring := range []string{"f:close()", "f:flush()", "local function done() return f:close() end done()", "f:write(('x'):rep(1e5))"} {
		runSource(t, nil, open+ignoring).expect(t, 1, "cannot write /dev/full: no space left")
	}
	runSource(t, nil, open+"print(f:close())").expect(t, 0, "nil\tNo space left on device\t28")
}
