package test

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// replTerminal is a REPL on a pseudo-terminal.
type replTerminal struct {
	*liveProcess
	keyboard io.Writer
}

// replPromptStart is what the line editor sends once it has the terminal: it turns on bracketed paste.
const replPromptStart = `\x1b\[\?2004h`

func openTerminal(p *liveProcess) replTerminal {
	p.cmd.Env = append(p.cmd.Env, "TERM=xterm", "NO_COLOR=", "INPUTRC=none", "VKSCRIPT_CACHE="+filepath.Join(p.dir, "cache"))
	terminal, err := pty.StartWithSize(p.cmd, &pty.Winsize{Rows: 40, Cols: 120})
	p.must(err)
	p.Cleanup(func() { _ = terminal.Close() })
	go func() { _, _ = io.Copy(p, terminal) }()
	p.await(replPromptStart)
	return replTerminal{p, terminal}
}

func (r replTerminal) press(keys string) {
	_, err := io.WriteString(r.keyboard, keys)
	r.must(err)
}

// enter types keys, and waits for the patterns and the next prompt.
func (r replTerminal) enter(keys string, patterns ...string) {
	r.Helper()
	r.press(keys)
	r.await(append(patterns, replPromptStart)...)
}

func TestREPLOnATerminal(t *testing.T) {
	r := openTerminal(prepareLive(t, "repl", "k.comp", liveShader("layout(push_constant) uniform P { float gain; };", "gain")))
	r.enter(`local k, values = vk.kern` + "\t" + `("k.comp"), vk.buffer("f32", 2)` + "\r")
	r.enter("k(1, {y = valu\t, g\t = 3})\r")
	r.enter("values:rea\t()\r", `\{1, 3\}`)
	r.enter("for i = 1, 2 do\rprint(i * _[2] .. 'é')\rend\r", "3é", "6é")
	r.enter("\x1b[200~local pasted = 6\r  * 7\rerror('la' .. 'te')\x1b[201~\r", `\x1b\[31mstdin:1: late`)
	r.enter("pasted\r", "42")
	r.enter("half typed\x03")

	r.save("k.comp", liveShader("layout(push_constant) uniform P { float gain; };", "-gain"))
	r.enter("k(1, {y = values, gain = 4}) print(values)\r", "reloaded k.comp", `\{2, -4\}`)

	r.press("print(6 * 111) while true do end\r")
	r.await("666")
	r.enter("\x03", "interrupted")
	r.press("vk.loop(function() k(1, {y = values, gain = 4}) print('now ' .. values:get(1)) end, {fps = 100})\r")
	r.await("now -4")
	r.save("k.comp", liveShader("layout(push_constant) uniform P { float gain; };", "2.0 * gain"))
	r.await("now 8")
	r.enter("\x03")

	r.save("k.comp", liveShader("layout(push_constant) uniform P { float other; };", "other"))
	r.enter("k(1, {y = values, other = 5}) print(values:get(1) * 11)\r", "\n55")
	r.save("k.comp", "broken")
	r.enter("k(1, {y = values, other = 6}) print(values:get(1) * 11)\r", "k.comp:1:", "stays in force", "\n66")
	r.enter("vk.show(values)\r", "preview: http://")
	r.enter("12 * 12\r", "144")
	r.press("\x04")
	r.end(0)

	again := openTerminal(&liveProcess{T: t, cmd: command(t, nil), dir: r.dir})
	again.enter("\x1b[A\r", "144")
	again.press("os.exit(5)\r")
	again.end(5)
}

func TestREPLWithPipedInput(t *testing.T) {
	t.Parallel()
	piped := func(input string, args ...string) outcome {
		cmd := command(t, nil, args...)
		cmd.Stdin = strings.NewReader(input)
		return finish(t, cmd)
	}
	got := piped("local x = vk.array('f32', {1, 2})\nx\n{x, n = #_}\nio.read()\nnot Lua\n").expect(t, 0)
	if want := "f32[2] {1, 2}\n{f32[2] {1, 2}, n = 2}\nnot Lua\n"; got.stdout != want || got.stderr != "" {
		t.Errorf("got %+v, want %q", got, want)
	}
	piped("x = vk.buffer('u8', 1)\nx:get(1)\n:time x:fill(7)\nhelp(vk.buffer)\nhelp(x.read)\nhelp(x)\nhelp 'Buffer.raed'", "repl").
		expect(t, 1, "stdin:1: get", "u8[1] {7}\n", " ms in Lua", "vk.buffer(", "Buffer:read(", "did you mean 'Buffer.read'")
	piped("x, arg[1]", "run", "-i", writeFiles(t, "s.lua", "local x = vk.array('i32', {5})"), "word").expect(t, 0, "i32[1] {5}\tword\n")
	piped("vk.param('gain', 1)", "repl", "--set", "gian=2").expect(t, 1, "did you mean 'gain'?")
	piped("while true do end", "repl", "--timeout", "100ms").expect(t, 124)
}
