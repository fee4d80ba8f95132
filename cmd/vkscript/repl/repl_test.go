package repl

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
)

// plainLua binds nothing, except that the string "kernel" passes for one.
type plainLua struct{}

func (plainLua) Supervise(entry func() error) error               { return entry() }
func (plainLua) Sync() error                                      { return nil }
func (plainLua) Members(lua.LValue) []string                      { return nil }
func (plainLua) Help(_ *lua.LState, v lua.LValue) (string, error) { return "about " + v.String(), nil }

func (plainLua) Arguments(v lua.LValue) []string {
	if v == lua.LString("kernel") {
		return []string{"alpha", "x"}
	}
	return nil
}

func piped(input string) (*REPL, *strings.Builder) {
	out := &strings.Builder{}
	machine := vm.New(vm.Options{Stdout: out})
	return New(machine, Options{Binding: plainLua{}, Input: bufio.NewReader(strings.NewReader(input)), Stdout: out, Stderr: out}), out
}

func TestPipedSessions(t *testing.T) {
	for _, c := range []struct{ input, want string }{
		{"1 + 2\n_ * 2\n'a', nil, true", "3\n6\na\tnil\ttrue\n"},
		{"x = 1\r\n\r\n-- note\r\nx -- again\r\n", "1\n"},
		{"for i = 1, 2 do\nprint(i)\nend\n1 +\n2\n", "1\n2\n3\n"},
		{"local a, b = 1\na, b, _G.a\n", "1\tnil\tnil\n"},
		{"local n = 0\nfunction up() n = n + 1 end\nup() up()\nn\nlocal n = n * 10\nup()\nn\n", "2\n20\n"},
		{"local function f(n) return n < 1 and 0 or n + f(n - 1) end\nf(3)\n", "6\n"},
		{"local print = function(s) print('<' .. s) end\nprint 'x'\n", "<x\n"},
		{"do local inner = 1 end\ninner\n", "nil\n"},
		{"local _, v = 1, 2\nv\n_\n", "2\n2\n"},
		{"if true then return function() end end\n", "function <stdin:1>\n"},
		{"{1, 'a\\n\\27', {}, z = 0.5, ['end'] = print, [9] = 1}", `{1, "a\n\027", {}, [9] = 1, ["end"] = function, z = 0.5}` + "\n"},
		{"t = {} t.t = t\nt\n", "{t = <cycle>}\n"},
		{"{a = ('x'):rep(90), b = {1, 2, 3}}", "{\n  a = \"" + strings.Repeat("x", 90) + "\",\n  b = {1, 2, 3}\n}\n"},
		{"{setmetatable({}, {__tostring = function() return 'thing' end})}", "{thing}\n"},
		{"t = {\n" + strings.Repeat("1,\n", 5000) + "}\n#t", "5000\n"},
		{"function f(x)\n" + strings.Repeat("if x then -- (\nx = x + #[=[\n]] do]=] + #'\\'{'\nend\n", 5000) + "return x end -- {\nf(0)", "35000\n"},
		{"help 'vk'\n:help 1\n:quit\n2", "about vk\nabout 1\n"},
	} {
		r, out := piped(c.input)
		if err := r.Run(t.Context(), "", nil); err != nil || out.String() != c.want {
			t.Errorf("%.200q gave %q, %v; want %q", c.input, out, err, c.want)
		}
	}
}

func TestErrorsLoseNothing(t *testing.T) {
	r, out := piped("local a = 1\nerror 'first'\nend\n:nope\nsetmetatable({}, {__tostring = error})\n:time a + 1\nif a then")
	if err := r.Run(t.Context(), "", nil); !errors.Is(err, ErrLinesFailed) {
		t.Errorf("got %v", err)
	}
	for _, want := range []string{"stdin:1: first\n", "near 'end'", "unknown command ':nope'", "\n2\n", " ms in Lua", "end of the input"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
}

func TestLargeTablesPrintBriefly(t *testing.T) {
	r, out := piped("t = {} for i = 1, 1000 do t[i] = i end\nu = {} for i = 1, 1000 do u[i] = t end\nu")
	if err := r.Run(t.Context(), "", nil); err != nil || out.Len() > 20_000 || !strings.Contains(out.String(), "... 900 more") {
		t.Errorf("got %v and %d bytes", err, out.Len())
	}
}

func TestAScriptsLocalsReachThePrompt(t *testing.T) {
	r, out := piped("a, b")
	script := filepath.Join(t.TempDir(), "script.lua")
	if err := os.WriteFile(script, []byte("local a = ...\nlocal b = 2 -- end"), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := r.Run(t.Context(), script, []lua.LValue{lua.LString("one")}); err != nil {
		t.Fatal(err)
	}
	if out.String() != "one\t2\n" {
		t.Errorf("got %q", out)
	}
}

func TestPastedTextIsCutBetweenStatements(t *testing.T) {
	r, _ := piped("")
	want := []string{"local s = 'a'\n  .. 'b'\n", "if s then\nend\n", "1 + 2"}
	if got := r.eval.pieces(strings.Join(want, "")); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestCompletion(t *testing.T) {
	r, _ := piped("local k, config = 'kernel', {grid = {size = 1, shrink = print}}\nobject = setmetatable({own = 1}, {__index = config})")
	if err := r.Run(t.Context(), "", nil); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"x = con":                   "config",
		"whi":                       "while",
		"print(config.grid.s":       "shrink size",
		"'a'..config.grid:":         "shrink",
		"object.":                   "grid own",
		"k:up":                      "upper",
		"k(1, {":                    "alpha x",
		"k({1, 2}, {x = f(1), a":    "alpha",
		"r:dispatch(k, 1, {a":       "alpha",
		"k(1, {x = con":             "config",
		"k({con":                    "config",
		"print('con":                "",
		"x = 1 -- con":              "",
		"if k(1, {a":                "alpha",
		"missing.field.":            "",
		":t":                        "time",
		":time k(#'(', {alpha=1, x": "x",
	} {
		if _, got := r.complete(text); strings.Join(got, " ") != want {
			t.Errorf("%s completes to %q, want %q", text, got, want)
		}
	}
}
