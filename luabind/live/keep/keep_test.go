package keep

import (
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
)

// noObjects is for states that have no buffers, so the methods that it lacks are never called.
type noObjects struct{ Objects }

func (noObjects) Adopt(*lua.LUserData) (*lua.LUserData, bool) { return nil, false }
func (noObjects) Gone([]*lua.LUserData) string                { return "" }
func (noObjects) Changed(Inputs) string                       { return "" }

func (noObjects) Opaque(v lua.LValue) (string, bool) {
	fn, ok := v.(*lua.LFunction)
	return "", ok && fn.IsG
}

// run runs a version in a fresh state, and returns its scope and the names that it made anew.
func run(t *testing.T, store *Store, source string) (*Scope, string) {
	t.Helper()
	machine, scope := vm.New(vm.Options{}), store.NewScope(noObjects{}, t.Output())
	var made []string
	machine.L.SetGlobal("keep", machine.L.NewFunction(func(L *lua.LState) int {
		name, fn := L.CheckString(1), L.CheckFunction(2)
		build := func() (lua.LValue, Inputs) {
			made = append(made, name)
			results, err := vm.Call(L, fn)
			if err != nil {
				t.Fatal(err)
			}
			return append(results, lua.LNil)[0], nil
		}
		value, _, err := scope.Keep(Request{Name: name, Site: L.Where(1), Variable: vm.AssignedTo(L), Fn: fn, Build: build})
		if err != nil {
			vm.Raise(L, err)
		}
		L.Push(value)
		return 1
	}))
	machine.L.SetGlobal("frame", machine.L.NewFunction(func(L *lua.LState) int {
		defer scope.Follow(L.CheckFunction(1))()
		L.Call(0, 0)
		return 0
	}))
	machine.L.SetGlobal("accept", machine.L.NewFunction(func(*lua.LState) int {
		scope.Accept()
		return 0
	}))
	chunk, err := machine.Load(source, "test")
	if err == nil {
		_, err = vm.Call(machine.L, chunk)
	}
	if err != nil {
		t.Fatal(err)
	}
	return scope, strings.Join(made, " ")
}

func runGood(t *testing.T, store *Store, source string) string {
	t.Helper()
	scope, made := run(t, store, source)
	scope.Accept()
	scope.Close()
	return made
}

func TestWhichEditsMakeAValueAnew(t *testing.T) {
	const script = `local size, speed = 8, 1
DEPTH = 2
local config = {grid = {width = 4, colour = "red"}, seeds = {3, 5}}
config.self = config
local module = {}
function module.fill(n) return n > 0 and module.fill(n - 1) or "full" end
function module.draw() return "thin" end
local inherited = setmetatable({}, {__index = {rate = 6}})
package.loaded.settings = {level = 11}
local first = keep("first", function()
  local function inner() return size * 7 end
  return {inner(), DEPTH, config.grid.width, #config.seeds, module.fill(1), inherited.rate, math.pi, require "settings".level}
end)
keep("second", function() return {first[1]} end)
first[1] = first[1] + 1`
	for _, c := range []struct{ from, to, made string }{
		{"local size", "\n\n-- moved\nlocal unused = 0 local size", ""},
		{"return size * 7 end", "\n return size*7 -- spaced\n end", ""},
		{"8, 1", "8, 9", ""},
		{`"red"`, `"blue"`, ""},
		{`"thin"`, `"thick"`, ""},
		{"{first[1]}", "{first[2]}", "second"},
		{"8, 1", "9, 1", "first second"},
		{"* 7", "+ 7", "first second"},
		{"* 7", "* 70", "first second"},
		{"DEPTH = 2", "DEPTH = '2'", "first second"},
		{"width = 4", "width = 5", "first second"},
		{"{3, 5}", "{3, 6}", "first second"},
		{`"full"`, `"empty"`, "first second"},
		{"rate = 6", "rate = 0", "first second"},
		{"level = 11", "level = 12", "first second"},
		{"math.pi", "math.huge", "first second"},
	} {
		store := &Store{}
		runGood(t, store, script)
		if made := runGood(t, store, strings.Replace(script, c.from, c.to, 1)); made != c.made {
			t.Errorf("changing %q to %q made %q, want %q", c.from, c.to, made, c.made)
		}
	}
}

func TestDataIsCarriedAsLastChanged(t *testing.T) {
	const start = `local s = keep("s", function() return {a = {"a"}, b = {"b"}} end) `
	store := &Store{}
	runGood(t, store, start+`s.a, s.b, s.same, s.self, s[1e6], s.f = s.b, s.a, s.a, s, false, print
		s[s.a] = "key"
		for i = 1, 1e5 do s.chain = {s.chain} end`)
	runGood(t, store, `-- a version that does without it`)
	runGood(t, store, start+`assert(s.a[1] == "b" and s.same == s.b and s.self == s and s[1e6] == false and s[s.a] == "key" and not s.f)
		local length, link = 0, s.chain
		while link do length, link = length + 1, link[1] end
		assert(length == 1e5)`)
}

func TestAFunctionThatChangesWhatItCapturesRunsOnce(t *testing.T) {
	const script = `local n = 0 local function make() n = n + 1 return n end assert(keep("n", make) + keep("n", make) == 2)`
	store := &Store{}
	if made := runGood(t, store, script) + runGood(t, store, script); made != "n" {
		t.Errorf("made %q", made)
	}
}

func TestABrokenVersionReplacesNothing(t *testing.T) {
	const start = `local s = keep("s", function() return {n = 0} end) `
	store := &Store{}
	fail := func(source string) {
		scope, _ := run(t, store, source)
		scope.Close()
	}
	fail(start + `s.n = 1`)
	fail(start + `assert(s.n == 0) s.n = 1`)
	good, _ := run(t, store, start+`assert(s.n == 0) s.n = 2`)
	good.Accept()
	fail(start + `s.n = 3`)
	good.Close()
	fail(`keep("s", function() return "other" end)`)
	runGood(t, store, start+`assert(s.n == 2)`)
}

func TestValuesFollowTheVariablesOfALoop(t *testing.T) {
	const start = `local a = keep("a", function() return {"a"} end)
		local b = keep("b", function() return {"b"} end)
		local count, zero = keep("n", function() return 0 end), 0
		local pair = keep("pair", function() return {{"x"}, {"y"}, {"z"}} end)
		`
	for script, want := range map[string]string{
		`frame(function() a, b = b, a end)`:                                     "ba0xyz",
		`frame(function() a, b = b, a end) frame(function() a, b = b, a end)`:   "ab0xyz",
		`local function step() a, b = b, a end frame(function() step() end)`:    "ba0xyz",
		`local first = a frame(function() a = {"c", first} end) a = {"after"}`:  "cb0xyz",
		`local shown = a frame(function() shown = b end)`:                       "ab0xyz",
		`frame(function() a, b = nil, print end)`:                               "ab0xyz",
		`frame(function() zero, count = 7, count + 1 end)`:                      "ab1xyz",
		`local n = 0 frame(function() zero, n = 7, 8 end)`:                      "ab0xyz",
		`local x = pair[1] frame(function() pair[1], pair[2] = pair[2], x end)`: "ab0yxz",
	} {
		store := &Store{}
		check := start + `local got = a[1] .. b[1] .. count .. pair[1][1] .. pair[2][1] .. pair[3][1]
			assert(got == "` + want + `", got .. [==[ after ` + script + ` ]==])`
		running, _ := run(t, store, start+script)
		running.Accept()
		trial, _ := run(t, store, check)
		trial.Close()
		running.Close()
		runGood(t, store, check)
	}
}

func TestValuesGoOnSharingATable(t *testing.T) {
	const script = `local a = keep("a", function() return {n = 0} end)
		local b = keep("b", function() return {inner = a} end)
		local inner = b.inner
		local c = keep("c", function() return {a.n, inner.n} end)
		assert(inner == a)
		a.n = a.n + 1`
	store := &Store{}
	made := runGood(t, store, script) + runGood(t, store, script)
	running, _ := run(t, store, script)
	running.Accept()
	if made += runGood(t, store, script); made != "a b c" {
		t.Errorf("made %q", made)
	}
}

func TestAValueThatIsAskedForLateGoesOnSharingATable(t *testing.T) {
	const early = `a = keep("a", function() return {n = 0} end) `
	const late = early + `accept() assert(keep("b", function() return {inner = a} end).inner == a) a.n = a.n + 1`
	store := &Store{}
	running, made := run(t, store, late)
	for _, source := range []string{late, early + "accept()", late} {
		next, more := run(t, store, source)
		running.Close()
		running, made = next, made+more
	}
	running.Close()
	if made += runGood(t, store, late); made != "a b" {
		t.Errorf("made %q", made)
	}
}

func TestAnyKindOfVariableIsFollowed(t *testing.T) {
	for declaration, variable := range map[string]string{
		"local x = %s": "x", "X = %s": "X", "local x; x = %s": "x", "local y, x = 0, %s": "x",
		"local t = {}; t.x = %s": "t.x", "local t = {x = %s}": "t.x",
	} {
		script := strings.Replace(declaration, "%s", `keep("n", function() return 0 end)`, 1) + "; "
		store := &Store{}
		runGood(t, store, script+"frame(function() "+variable+" = "+variable+" + 1 end)")
		runGood(t, store, script+"assert("+variable+" == 1, [["+declaration+"]])")
	}
}

func TestOnlyThisRunsChangesToAKeptValueCount(t *testing.T) {
	const script = `local base = keep("base", function() return {n = 0} end) SETUP
		keep("copy", function() return {base.n} end)
		frame(function() base.n = base.n + 1 end)`
	store := &Store{}
	for _, step := range [][2]string{{"", "base copy"}, {"", ""}, {"base.n = 50", "copy"}, {"base.n = 50", ""}, {"base.n = 70", "copy"}, {"", ""}} {
		if made := runGood(t, store, strings.Replace(script, "SETUP", step[0], 1)); made != step[1] {
			t.Errorf("with %q, made %q, want %q", step[0], made, step[1])
		}
	}
}
