package vm

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

func TestMessages(t *testing.T) {
	for source, want := range map[string]string{
		"f [[\ny = x[cols[k]];\n}\n]]":           "2: the ']]' of 'x[cols[k]]' ends the [[ string too early; write the string as [=[ ... ]=] (line 3 then has: syntax error near '}')",
		"f [[ y = x[c[k]] && z ]]":               "1: the ']]' of 'x[c[k]]' ends the [[ string too early; write the string as [=[ ... ]=] (line 1 then has: there is no '&&' in Lua 5.1; write a and b)",
		"prnit(1)":                               "1: attempt to call global 'prnit' (a nil value); did you mean 'print'?",
		"local heat; (function() haet() end)()":  "1: attempt to call global 'haet' (a nil value); did you mean 'heat'?",
		"do local heat end haet()":               "1: attempt to call global 'haet' (a nil value)",
		"local t = {}\nreturn t.run()":           "2: attempt to call field 'run' (a nil value)",
		"local t = {}; t:run()":                  "1: attempt to call method 'run' (a nil value)",
		"local t; t:run()":                       "1: attempt to index local 't' (a nil value)",
		"local t = {}; t.a.b = 1":                "1: attempt to index field 'a' (a nil value)",
		"local t, u = {}; u, t.a.b = 1, 2":       "1: attempt to index field 'a' (a nil value)",
		"local t; (function() return t.x end)()": "1: attempt to index upvalue 't' (a nil value)",
		"function shape:area() end":              "1: attempt to index global 'shape' (a nil value)",
		"local n = {}; return 1 + n":             "1: attempt to perform arithmetic on local 'n' (a table value)",
		"local a, b = 'x'; return a .. b .. a":   "1: attempt to concatenate local 'b' (a nil value)",
		"return #sizes":                          "1: attempt to get length of global 'sizes' (a nil value)",
		"for _ in 5 do end":                      "1: attempt to call a number value",
		"('x'):rep {}":                           "1: bad argument #1 to 'rep' (number expected, got table)",
		"error {}":                               "1: (error object is a table value)",
		"error('100%s', 0)":                      "1: 100%s",
		"local _, e = pcall(load('\\nerror \"x\"', '@test.lua')); error(e, 0)": "2: x",
		"error(setmetatable({}, {__tostring = function() return 'mine' end}))": "1: mine",

		"local function f() f() end\nf()":                                            "1: stack overflow (more than 20000 nested calls)",
		"local function f() assert(pcall(f)) end f()":                                "stack overflow (more than 1000 levels of pcall",
		"local function f() coroutine.wrap(f)() end f()":                             "1: stack overflow (more than 1000 levels",
		"return setmetatable({}, {__index = function(t, k) return t[k + 1] end})[1]": "1: stack overflow (more than 1000 levels",
		"coroutine.wrap(function() assert(pcall(coroutine.yield)) end)()":            "attempt to yield across pcall",
		"unpack({}, 1, 1e9)":          "1: too many results (1000000000; the limit is 1048576)",
		"return ('x'):rep(1e12)":      "1: a string of 1000000000000 bytes is past the limit",
		"return ('%d'):format(1 / 0)": "1: bad argument #1 to 'format' (inf has no 64-bit integer representation)",
		"os.exit(256)":                "1: bad argument #1 to 'exit' (the exit code 256 is not from -255 to 255)",
		"debug.getlocal(1, 1)":        "1: debug.getlocal is not supported",

		"x = 1\nx += 1":                    "2: there is no '+=' in Lua 5.1; write a = a + b",
		"x = a & b":                        "1: there is no '&' in Lua 5.1; write bit.band(a, b)",
		"x = a // b":                       "1: there is no '//' in Lua 5.1; write math.floor(a / b)",
		"\r\n\r\nif a != b then end":       "3: there is no '!=' in Lua 5.1; write a ~= b",
		"x = 1.0f":                         "1: malformed number near '1.0f'",
		"x = '\\xZZ'":                      `1: \x needs two hexadecimal digits`,
		"x = 'open\ny = 1":                 "1: unfinished string",
		"x = \u201chi\u201d":               `1: unexpected character "\u201c" outside a string`,
		"\xff\xfex\x00":                    "1: the file is saved as UTF-16",
		"x = = 1":                          "1: syntax error near '='",
		"if x then\n  f(function() end)\n": "2: syntax error near the end of the input; the 'if' at line 1 is not closed",
		"\nbreak":                          "2: no loop to break",
		"x = " + strings.Repeat("{", 5000) + strings.Repeat("}", 5000): "1: chunk has more than 2000 syntax levels",
		"repeat " + strings.Repeat("f(1) ", 50000) + "until x":         "1: the loop has more than 32767 statements",
		numbered("local a%d ", 150) + "function f() " + numbered("local b%d ", 150) + "return function() " +
			numbered("g(a%[1]d, b%[1]d) ", 150) + "end end": "1: the function uses more than 255 outer locals",
	} {
		_, err := run(New(Options{}), source)
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "test.lua:") || !strings.Contains(got, want) {
			t.Errorf("%.80q\n got %.200s\nwant %s", source, got, want)
		}
	}
}

func TestReport(t *testing.T) {
	for source, want := range map[string]string{
		"local function area(shape)\r\n  return shape.size.x\r\nend\r\ntable.sort({1, 2}, function() return (area{}) end)": `
test.lua:2: attempt to index field 'size' (a nil value)
    2 | return shape.size.x
stack traceback:
	test.lua:2: in function 'area'
	test.lua:4: in function <test.lua:4>
	test.lua:4: in main chunk`,
		"local step = coroutine.wrap(function()\n  error 'inside'\nend)\nstep()": `
test.lua:2: inside
    2 | error 'inside'
stack traceback:
	test.lua:2: in function <test.lua:1>
	test.lua:4: in main chunk`,
		"\nx = 1 +* 2": `
test.lua:2: syntax error near '*'
    2 | x = 1 +* 2`,
	} {
		if _, err := run(New(Options{}), source); "\n"+report(err) != want {
			t.Errorf("got\n%s\nwant%s", report(err), want)
		}
	}
	_, err := run(New(Options{}), "local function f() f() end f()")
	if got := report(err); strings.Count(got, "\n") > 14 || !strings.Contains(got, "... (19991 more)") {
		t.Errorf("the traceback of a runaway recursion is not short:\n%.2000s", got)
	}
}

func TestHandlerRunsAfterStackOverflow(t *testing.T) {
	prints(t, map[string]string{
		`local function f() f() end
		 print(xpcall(f, function(e) return (function() return e:match "stack overflow" end)() end)); print((xpcall(f, f)))`: "false stack overflow false",
	})
}

func TestIncomplete(t *testing.T) {
	for source, want := range map[string]bool{
		"if x then": true, "f(1,": true, "x = [[a": true, "--[[ note": true, "x = 1 +\n": true, "x = 'a\\\n": true, "t = { -- c": true,
		"x = 1": false, "x = = 1": false, "end": false, "x = 'a": false, "x = 'a\n": false, "f())": false, "x += ": false,
	} {
		if _, err := New(Options{}).Load(source, "stdin"); Incomplete(err) != want {
			t.Errorf("%q: got %v, want Incomplete to be %v", source, err, want)
		}
	}
}

func TestRaiseKeepsTheCause(t *testing.T) {
	cause := errors.New("no device")
	vm := newWithCallbacks(Options{})
	vm.L.Register("fail", func(L *lua.LState) int { Raise(L, cause); return 0 })
	for _, source := range []string{
		"fail()",
		"callback(function() coroutine.wrap(fail)() end)",
		"local _, e = pcall(fail); assert(e == 'test.lua:1: no device'); error(e, 0)",
		"local _, e = xpcall(fail, debug.traceback); error(e, 0)",
	} {
		if _, err := run(vm, source); !errors.Is(err, cause) || !strings.HasPrefix(err.Error(), "test.lua:1: no device") {
			t.Errorf("%s: got %v", source, err)
		}
	}
	for source, inherits := range map[string]bool{
		`local _, e = pcall(fail); error("step " .. 3 .. ": " .. e)`:          true,
		`local _, e = pcall(fail); error(("%s, twice"):format(tostring(e)))`:  true,
		`local _, e = pcall(fail); pcall(fail); assert(false, e)`:             true,
		`assert(coroutine.resume(coroutine.create(fail)))`:                    true,
		`local _, e = pcall(fail); for i = 1, 20 do print(i, e) end error(e)`: true,
		`pcall(fail); error "other"`:                                          false,
		`pcall(fail); error("test.lua:1: no device", 0)`:                      false,
	} {
		if _, err := run(vm, source); err == nil || errors.Is(err, cause) != inherits {
			t.Errorf("%s: got %v, and whether it has the cause should be %v", source, err, inherits)
		}
	}
	if _, err := vm.LoadFile("no such file"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestCallbacksPassValuesAndPanicsOn(t *testing.T) {
	vm := newWithCallbacks(Options{})
	vm.L.Register("crash", func(L *lua.LState) int { return []int{}[L.GetTop()] })
	_, err := run(vm, `
		local thrown, n = {}, 0
		local function bump() n = n + 1 end
		assert(select(2, pcall(callback, function() error(thrown) end)) == thrown)
		assert(select(2, pcall(crash)):match "^test.lua:5: internal error: .*index out of range")
		bump(); assert(n == 1)
		assert(select("#", callback(function() return 1, nil, nil end)) == 3)
		assert(not coroutine.resume(coroutine.create(function() callback(coroutine.yield) end)))`)
	if err != nil {
		t.Error(report(err))
	}
}

func TestLibraryBlamesTheUser(t *testing.T) {
	vm := New(Options{})
	vm.L.Register("where", func(L *lua.LState) int {
		file, line := Where(L)
		L.RaiseError("%s %d", file, line)
		return 0
	})
	library, err := vm.LoadLibrary(`
		local function check() error("bad size", 2) end
		function direct() error "bad size" end
		function indirect() check() end
		function broken(t) return t.x end
		function locate() return where() end
		function lazily() coroutine.wrap(where)() end`, "library.lua")
	if err == nil {
		_, err = Call(vm.L, library)
	}
	if err != nil || !IsLibrary(library) {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"direct": "bad size", "indirect": "bad size", "broken": "attempt to index local 't' (a nil value)",
		"locate": "test.lua 2", "lazily": "test.lua 2", "where": "test.lua 2",
	} {
		_, err := run(vm, "\nreturn "+name+"()")
		if got := report(err); got != "test.lua:2: "+want+"\n    2 | return "+name+"()" {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}
