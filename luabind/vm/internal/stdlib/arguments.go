package stdlib

// What the standard functions share: registration, and arguments read by Lua's rules.

import (
	"fmt"
	"maps"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
	"github.com/vkscript/vkscript/runtime/spell"
)

// builtin is a standard function. It pushes its results and returns their count.
type builtin func(call) int

type builtins map[string]builtin

// call is a running standard function.
type call struct {
	*interp.Thread
	std *Library
}

func (std *Library) newFunction(fn builtin) *lua.LFunction {
	return std.L.NewFunction(func(L *lua.LState) int { return fn(call{interp.ThreadOf(L), std}) })
}

// fill adds functions to a table, in an order that is the same in every run.
func (std *Library) fill(target *lua.LTable, functions builtins) *lua.LTable {
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		gopher.Raw(target).Set(lua.LString(name), std.newFunction(functions[name]))
	}
	return target
}

// module adds functions to the global table of that name, which require also finds.
func (std *Library) module(name string, functions builtins) *lua.LTable {
	return std.fill(std.L.RegisterModule(name, nil).(*lua.LTable), functions)
}

// openStock opens one of gopher-lua's libraries, to keep those of its functions that are right.
func (std *Library) openStock(open lua.LGFunction) {
	interp.ThreadOf(std.L).Call1(std.L.NewFunction(open))
}

func unsupported(name string) builtin {
	return func(t call) int {
		t.Fail("%s is not supported", name)
		return 0
	}
}

// arg returns an argument by its number from 1, or nil.
func (t call) arg(n int) lua.LValue {
	if register := t.CurrentFrame.LocalBase + n - 1; register < t.Reg.Top {
		return t.Reg.Array[register]
	}
	return lua.LNil
}

func (t call) argCount() int { return t.Reg.Top - t.CurrentFrame.LocalBase }

func (t call) badArgument(n int, format string, args ...any) {
	kind, name := t.CurrentFrame.CalledAs()
	if name == "" {
		name = "?"
	}
	if kind == "method" {
		n--
		if n == 0 {
			t.Fail("calling '%s' on bad self", name)
		}
	}
	t.Fail("bad argument #%d to '%s' (%s)", n, name, fmt.Sprintf(format, args...))
}

func (t call) wrongType(n int, expected string) {
	got := "no value"
	if n <= t.argCount() {
		got = t.arg(n).Type().String()
	}
	t.badArgument(n, "%s expected, got %s", expected, got)
}

func (t call) absent(n int) bool { return gopher.IsNil(t.arg(n)) }

func (t call) anyArg(n int) lua.LValue {
	if n > t.argCount() {
		t.badArgument(n, "value expected")
	}
	return t.arg(n)
}

// typedArg returns an argument that needs no conversion: a table, a function or a thread.
func typedArg[Value lua.LValue](t call, n int) Value {
	v, ok := t.arg(n).(Value)
	if !ok {
		t.wrongType(n, v.Type().String())
	}
	return v
}

func (t call) tableArg(n int) *gopher.Table { return gopher.Raw(typedArg[*lua.LTable](t, n)) }

func (t call) numberArg(n int) float64 {
	v, ok := scalar.ToNumber(t.arg(n))
	if !ok {
		t.wrongType(n, "number")
	}
	return v
}

// intArg drops a fraction as Lua does, and saturates where C's conversion is undefined.
func (t call) intArg(n int) int {
	const limit = math.MaxInt >> 2
	v := t.numberArg(n)
	if math.IsNaN(v) {
		t.badArgument(n, "integer expected, got nan")
	}
	return int(max(-limit, min(v, limit)))
}

func (t call) optionalInt(n, fallback int) int {
	if t.absent(n) {
		return fallback
	}
	return t.intArg(n)
}

func (t call) stringArg(n int) string {
	v, ok := scalar.ToText(t.arg(n))
	if !ok {
		t.wrongType(n, "string")
	}
	return v
}

func (t call) optionalString(n int, fallback string) string {
	if t.absent(n) {
		return fallback
	}
	return t.stringArg(n)
}

// choiceArg returns an argument that is one of the choices, the first of which is the default.
func (t call) choiceArg(n int, choices ...string) string {
	choice := t.optionalString(n, choices[0])
	if !slices.Contains(choices, choice) {
		t.badArgument(n, "%v", spell.Unknown("option", choice, choices))
	}
	return choice
}

func (t call) pushString(text string) int { return t.Push(lua.LString(text)) }
func (t call) pushNumber(n float64) int   { return t.Push(t.std.Number(n)) }
func (t call) pushInt(n int) int          { return t.pushNumber(float64(n)) }
