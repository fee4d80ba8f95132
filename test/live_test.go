package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// liveProcess is a vkscript that keeps running while a test edits its files and reads its output.
type liveProcess struct {
	*testing.T
	cmd *exec.Cmd
	dir string

	mutex  sync.Mutex
	output strings.Builder
	read   int // how much of the output await has passed
}

func (p *liveProcess) Write(data []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.Write(data)
}

func (p *liveProcess) text() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.String()
}

func (p *liveProcess) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatalf("%v\n%s", err, p.text())
	}
}

// prepareLive readies a run, under validation, in a new folder with the files.
func prepareLive(t *testing.T, args string, files ...string) *liveProcess {
	t.Parallel()
	p := &liveProcess{T: t, cmd: command(t, nil, strings.Fields(args+" --validate")...), dir: filepath.Dir(writeFiles(t, files...))}
	p.cmd.Dir = p.dir
	return p
}

func startLive(t *testing.T, args string, files ...string) *liveProcess {
	p := prepareLive(t, args, files...)
	p.cmd.Stdout, p.cmd.Stderr = p, p
	p.must(p.cmd.Start())
	return p
}

// await waits for each pattern in turn, and returns the last one's submatches.
func (p *liveProcess) await(patterns ...string) (match []string) {
	p.Helper()
	for _, pattern := range patterns {
		wanted := regexp.MustCompile(pattern)
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
			rest := p.text()[p.read:]
			if match = wanted.FindStringSubmatch(rest); match != nil {
				p.read += wanted.FindStringIndex(rest)[1]
				break
			}
			if time.Now().After(deadline) {
				p.Fatalf("no %q after:\n%s\nin:\n%.3000s", pattern, p.text()[max(0, p.read-1000):p.read], rest)
			}
		}
	}
	return match
}

// save writes files, given as name, text, name, text...
func (p *liveProcess) save(files ...string) {
	p.Helper()
	for i := 0; i < len(files); i += 2 {
		writeText(p.T, filepath.Join(p.dir, files[i]), files[i+1])
	}
}

// end waits for the exit code, and returns all the output.
func (p *liveProcess) end(code int) string {
	p.Helper()
	_ = p.cmd.Wait()
	if got := p.cmd.ProcessState.ExitCode(); got != code || strings.Contains(p.text(), "validation:") {
		p.Fatalf("exit code %d, want %d\n%s", got, code, p.text())
	}
	return p.text()
}

func (p *liveProcess) interrupt() string {
	p.Helper()
	p.must(p.cmd.Process.Signal(os.Interrupt))
	return p.end(130)
}

// liveShader counts its runs in y[0], and puts the expression into y[1].
func liveShader(declarations, expression string) string {
	return "#version 450\nlayout(local_size_x = 1) in;\nlayout(binding = 0) buffer Y { float y[]; };\n" + declarations +
		"\nvoid main() { y[0] += 1.0; y[1] = " + expression + "; }\n"
}

// liveScript replays a recorded dispatch in each frame, and prints the shader's value when that changes.
// The counts of frames in the loop, in a kept table and on the device must never part.
func liveScript(tag, arguments string) string {
	return `local k = vk.kernel "k.comp"
local state = vk.keep("state", function() print "made" return {y = vk.buffer("f32", 2), frames = 0} end)
local cmd = vk.command_buffer():record(function() k(1, {y = state.y, ` + arguments + `}) end)
print "set up"
local last, before = nil, state.elapsed or 0
vk.loop(function(frame, elapsed)
  assert(frame == state.frames and frame == state.y:get(0) and elapsed >= before, "state was lost")
  cmd:submit()
  state.frames, state.elapsed = frame + 1, elapsed
  local value = state.y:get(1)
  if value ~= last then print("` + tag + `=" .. value) end
  last = value
end, {fps = 200})
print "after the loop"`
}

func expectCounts(t *testing.T, output string, counts map[string]int) {
	t.Helper()
	for text, want := range counts {
		if got := strings.Count(output, text); got != want {
			t.Errorf("%q comes %d times, want %d, in:\n%s", text, got, want, output)
		}
	}
}

func TestWatchSwapsShadersUnderALoop(t *testing.T) {
	p := startLive(t, "run --watch main.lua", "main.lua", liveScript("a", ""), "k.comp", liveShader("", "1.0"),
		"outer.glsl", "#include \"inner.glsl\"\n")
	p.await("a=1")
	p.save("k.comp", liveShader("", "2.0"))
	p.await(`reloaded k.comp in [\d.]+ ms\n`, "a=2")
	p.save("k.comp", liveShader("", "oops"))
	p.await(`k.comp:5: .*oops`, `y\[1\] = oops`, "the last good version keeps running")
	p.save("k.comp", liveShader(`#include "outer.glsl"`, "VALUE"))
	p.await("inner.glsl", "could not reload")
	p.save("inner.glsl", "#define VALUE 3.0\n")
	p.await("a=3")
	p.save("inner.glsl", "#define VALUE 3.0\n", "main.lua", liveScript("a", ""))
	time.Sleep(50 * time.Millisecond)
	p.save("inner.glsl", "#define VALUE 4.0\n")
	p.await("a=4")
	expectCounts(t, p.interrupt(), map[string]int{"set up": 1, "reloaded": 3, "lost": 0, "after the loop": 1})
}

func TestWatchKeepsStateThroughEditsOfTheScript(t *testing.T) {
	p := startLive(t, "run --watch main.lua", "main.lua", "local x = = 1", "k.comp", liveShader("", "1.0"))
	p.await("main.lua:1: ", "local x = = 1", "waiting for the next change")
	p.save("main.lua", liveScript("a", ""))
	p.await("a=1")
	p.save("main.lua", "\n\n-- moved down\n"+liveScript("b", ""))
	p.await("b=1", `reloaded main.lua in [\d.]+ ms, script rerun`)

	script := liveScript("c", "")
	for _, broken := range []string{
		"if then",
		strings.Replace(script, `print "set up"`, `require "helper"`, 1),
		strings.Replace(script, `cmd:submit()`, `cmd:sumbit()`, 1),
		strings.Replace(script, `print "made" return`, `print "tried" return`, 1),
	} {
		p.save("main.lua", broken)
		p.await(`main.lua:\d+: `, "could not reload main.lua", "keeps running")
	}
	p.save("main.lua", `require "helper" `+script)
	p.await("could not reload")
	p.save("helper.lua", "error 'broken module'")
	p.await("helper.lua:1: broken module", "could not reload helper.lua")
	p.save("helper.lua", "return {}")
	p.await("c=1", "reloaded helper.lua")

	withGain := liveShader("layout(push_constant) uniform P { float gain; };", "gain")
	p.save("k.comp", withGain)
	p.await("gain", "could not reload k.comp", "keeps running")
	p.save("main.lua", liveScript("d", "gain = 7"))
	p.await("d=7")
	expectCounts(t, p.interrupt(), map[string]int{"made\n": 1, "tried\n": 1, "after the loop": 1})
}

func TestWatchFollowsSwappedLocals(t *testing.T) {
	const script = `local a = vk.keep("a", function() return vk.buffer("f32", 1) end)
local b = vk.keep("b", function() return vk.buffer("f32", 1) end)
local stepped = false
vk.loop(function() -- one step for each version, so that every reload comes after an odd number
  if stepped then return end
  vk.map("a + 1", {a = a}, {out = b})
  a, b, stepped = b, a, true
  print("count " .. a:get(0))
end, {fps = 200}) --`
	p := startLive(t, "run --watch main.lua", "main.lua", script)
	p.await("count 1")
	p.save("main.lua", script+"2")
	p.await("count 2", "reloaded")
	p.save("main.lua", script+"\nvk.lop(")
	p.await("could not reload")
	p.save("main.lua", script+"3")
	p.await("count 3")
	p.interrupt()
}

func TestWatchDrawsNoKeptRandomNumberTwice(t *testing.T) {
	const draw = "local function draw() return vk.random('u32', 1):get(0) end\n"
	const rest = `local x = vk.keep("x", draw)
local plain = draw()
vk.loop(function() print("drew", x, plain, draw(), y) return false end)`
	const drew = `drew\t(\d+)\t(\d+)\t(\d+)\t(\w+)\n`
	p := startLive(t, "run --watch main.lua", "main.lua", draw+rest)
	first := p.await(drew)[1:]
	p.save("main.lua", draw+"local y = vk.keep('y', draw)\n"+rest)
	second := p.await(drew)[1:]
	if different := slices.Compact(slices.Sorted(slices.Values(append(second, first[2])))); len(different) != 5 || !slices.Equal(first[:2], second[:2]) {
		t.Errorf("drew %v and then %v; only the first two should repeat", first, second)
	}
	p.interrupt()
}

func TestWatchRerunsAScriptWithoutALoop(t *testing.T) {
	const script = `local k = vk.kernel "k.comp"
local y = vk.keep("y", function() return vk.buffer("f32", 2) end)
local data = vk.keep("data", function() return vk.load "in.csv" end)
k(1, {y = y})
pcall(vk.load, "out.npy")
vk.save("out.npy", y)
print(y, data:get(0))`
	p := startLive(t, "run --watch main.lua", "main.lua", script, "k.comp", liveShader("", "5.0"), "in.csv", "10\n11\n")
	p.await(`\{1, 5\}\t10`)
	time.Sleep(50 * time.Millisecond)
	p.save("k.comp", liveShader("", "6.0"))
	p.await(`\{2, 6\}\t10`, "reloaded")
	p.save("in.csv", "20\n21\n")
	p.await(`\{3, 6\}\t20`, "reloaded")
	p.save("main.lua", script+"\nos.exit(3)")
	p.await(`\{4, 6\}`, `os.exit\(3\)`, "waiting")
	p.save("main.lua", script+"\nvk.command_buffer():record(function() y:fill(9) end):submit{wait = {[vk.semaphore()] = 1}}")
	p.await(`\{4, 6\}`, "can never finish", "waiting")
	p.save("main.lua", script)
	p.await(`\{4, 6\}`, "reloaded")
	expectCounts(t, p.interrupt(), map[string]int{"f32[2]": 6})
}

func TestWatchIgnoresAFileThatTheScriptHasAnotherProgramWrite(t *testing.T) {
	const script = `local runs = vk.keep("runs", function() return {n = 0} end)
runs.n = runs.n + 1
os.execute("echo " .. runs.n .. " > made.csv; sleep 0.02")
print("got " .. vk.load "made.csv":get(0))`
	p := startLive(t, "run --watch main.lua", "main.lua", script)
	p.await("got 1")
	p.save("main.lua", script+"\n")
	p.await("got 2", "reloaded main.lua")
	time.Sleep(100 * time.Millisecond)
	expectCounts(t, p.interrupt(), map[string]int{"got": 2})
}

func TestWatchRemakesWhatAnEditedKernelMade(t *testing.T) {
	const script = `local y = vk.keep("y", function()
  local y = vk.open(0):buffer("f32", 2)
  y.device:kernel "seed.comp"(1, {y = y})
  return y
end)
print("seeded " .. y:get(1))
vk.loop(function() y.device:kernel "k.comp"(1, {y = y}) print("step " .. y:get(1)) end, {fps = 100})`
	p := startLive(t, "run --watch main.lua", "main.lua", script, "seed.comp", liveShader("", "1.0"), "k.comp", liveShader("", "7.0"))
	p.await("seeded 1", "step 7")
	p.save("main.lua", "\n"+script)
	p.await("seeded 7", "reloaded")
	p.save("k.comp", "broken")
	p.await("could not reload", "step 7", "step 7")
	p.save("k.comp", liveShader("", "8.0"))
	p.await("step 8")
	p.save("seed.comp", liveShader("", "2.0"))
	p.await("seeded 2")
	p.interrupt()
}

func TestWatchKeepsWhatAnInlineKernelOnlyTypes(t *testing.T) {
	script := `local step = vk.glsl [[layout(local_size_x = 1) in; struct P { float x; };
  layout(binding = 0) buffer B { P ps[]; }; void main() { ps[0].x += 1.0; }]]
local seed = vk.glsl "layout(local_size_x = 1) in; layout(binding = 0) buffer B { float v[]; }; void main() { v[0] = 100.0; }"
local ps = vk.keep("ps", function()
  local ps = vk.buffer(step:type "ps", 1)
  seed(1, {v = ps:view "f32"})
  return ps
end)
step(1, {ps = ps})
print("x=" .. ps:get(0).x)`
	p := startLive(t, "run --watch main.lua", "main.lua", script)
	p.await("x=101")
	for _, edit := range [][3]string{
		{"+= 1.0", "+= 2.0", "x=103"}, {"local step", "\nlocal step", "x=105"},
		{"100.0", "200.0", "x=202"}, {"float x;", "float x, y;", "x=202"},
	} {
		script = strings.Replace(script, edit[0], edit[1], 1)
		p.save("main.lua", script)
		p.await(edit[2])
	}
	p.interrupt()
}

func TestWatchInterruptsAStuckScript(t *testing.T) {
	const count = `local runs = vk.keep("runs", function() return {n = 0} end) runs.n = runs.n + 1 print("run " .. runs.n) `
	p := startLive(t, "run --watch main.lua", "main.lua", count+"while true do pcall(function() while true do end end) end")
	for n, next := range []string{
		"vk.loop(function(frame) while frame > 0 do end end)",
		"vk.loop(function(frame) return frame < 1 end) while true do end",
		"vk.semaphore():wait(1, 1000)",
		"",
	} {
		p.await("run " + strconv.Itoa(1+n/2)) // only the second version takes over, so the others are undone
		time.Sleep(20 * time.Millisecond)
		p.save("main.lua", count+next)
	}
	p.await("run 2")
	p.interrupt()
}

func TestWatchLetsAProgramFinishWhatItWasGiven(t *testing.T) {
	// More than a pipe holds, for a reader that starts late.
	const script = `pipe = io.popen("sleep 0.3; wc -c", "w") for _ = 1, %d do pipe:write("123456789\n") end
		print "written" vk.loop(function() end)`
	runSource(t, nil, fmt.Sprintf(script, 6700), "--watch", "--frames", "2").expect(t, 0, "67000")

	p := startLive(t, "run --watch main.lua", "main.lua", fmt.Sprintf(script, 5))
	p.await("written")
	p.save("main.lua", "vk.loop(function() end)")
	p.await(`(?m)^ *50$`)

	// This one stays for as long as vkscript does, and so must not be waited for.
	p.save("main.lua", `pipe = io.popen("while kill -0 $PPID; do sleep 0.1; done >&- 2>&-", "w") print "player" vk.loop(function() end)`)
	p.await("player")
	p.save("main.lua", `local n = 0 vk.loop(function() n = n + 1 if n == 3 then print "goes on" end end)`)
	p.await("goes on")
	p.interrupt()
}

func TestLoopAndParameters(t *testing.T) {
	t.Parallel()
	script := writeFiles(t, "main.lua", `
vk.loop(function(frame, elapsed)
  print(frame, elapsed == 0, vk.param("gain", 1, {max = 5}), vk.param("on", false), vk.param("word", "a"))
  return frame < 2
end)
print "end"`)
	run := func(args string) outcome {
		return vkscript(t, nil, append([]string{"run", script}, strings.Fields(args)...)...)
	}
	run("").expect(t, 0, "0\ttrue\t1\tfalse\ta\n1\tfalse\t1\tfalse\ta\n2\tfalse\t1\tfalse\ta\nend\n")
	for _, mode := range []string{"", " --watch", " --preview"} {
		run("--frames 1 --set gain=2.5 --set on=true --set word=x=y,z"+mode).expect(t, 0, "0\ttrue\t2.5\ttrue\tx=y,z\nend\n")
	}
	run("--set gain=6").expect(t, 1, "main.lua:3:", "--set gain=6: 6 is above the maximum of 5")
	run("--set gian=1").expect(t, 1, "did you mean 'gain'?")
	for _, usage := range []string{"--set gain", "--frames 0", "--preview=70000", "--watch -i"} {
		run(usage).expect(t, 2)
	}
	vkscript(t, nil, "run", "--watch", "--timeout", "100ms", script).expect(t, 124, "timed out")
}

func TestCtrlCEndsALoopWhoseFrameIsStuck(t *testing.T) {
	p := startLive(t, "run main.lua", "main.lua", `vk.loop(function() print "in" io.stdout:flush() while true do end end)`)
	p.await("in")
	p.interrupt()
}
