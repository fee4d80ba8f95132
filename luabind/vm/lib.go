package vm

// What the standard functions share: registration, and arguments read by Lua's rules.

import (
	"fmt"
	"maps"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/runtime/spell"
)

// builtin is a standard function. It pushes its results and returns their count.
type builtin func(*thread) int

type builtins map[string]builtin

func (fn builtin) goFunction(L *lua.LState) int { return fn(threadOf(L)) }

func (vm *VM) newFunction(fn builtin) *lua.LFunction { return vm.L.NewFunction(fn.goFunction) }

// fill adds functions to a table, in an order that is the same in every run.
func (vm *VM) fill(target *lua.LTable, functions builtins) *lua.LTable {
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		Set(target, lua.LString(name), vm.newFunction(functions[name]))
	}
	return target
}

// module adds functions to the global table of that name, which require also finds.
func (vm *VM) module(name string, functions builtins) *lua.LTable {
	return vm.fill(vm.L.RegisterModule(name, nil).(*lua.LTable), functions)
}

// openStock opens one of gopher-lua's libraries, to keep those of its functions that are right.
func (vm *VM) openStock(open lua.LGFunction) {
	threadOf(vm.L).call1(vm.L.NewFunction(open))
}

func (vm *VM) openLibraries() {
	vm.openStock(lua.OpenPackage)
	vm.openBase()
	vm.openCoroutine()
	vm.openLoading()
	vm.openString()
	vm.openTable()
	vm.openMath()
	vm.openBit()
	vm.openDebug()
	if !vm.options.NoSystem {
		vm.openIO()
		vm.openOS()
	}
}

func unsupported(name string) builtin {
	return func(t *thread) int {
		t.fail("%s is not supported", name)
		return 0
	}
}

// arguments returns the running function's stack, which is valid until the next push or call.
func (t *thread) arguments() []lua.LValue { return t.reg.array[t.currentFrame.LocalBase:t.reg.top] }

// arg returns an argument by its number from 1, or nil.
func (t *thread) arg(n int) lua.LValue {
	if register := t.currentFrame.LocalBase + n - 1; register < t.reg.top {
		return t.reg.array[register]
	}
	return lua.LNil
}

func (t *thread) argCount() int { return t.reg.top - t.currentFrame.LocalBase }

func (t *thread) badArgument(n int, format string, args ...any) {
	kind, name := t.currentFrame.calledAs()
	if name == "" {
		name = "?"
	}
	if kind == "method" {
		if n--; n == 0 {
			t.fail("calling '%s' on bad self", name)
		}
	}
	t.fail("bad argument #%d to '%s' (%s)", n, name, fmt.Sprintf(format, args...))
}

func (t *thread) wrongType(n int, expected string) {
	got := "no value"
	if n <= t.argCount() {
		got = t.arg(n).Type().String()
	}
	t.badArgument(n, "%s expected, got %s", expected, got)
}

func (t *thread) absent(n int) bool { return isNil(t.arg(n)) }

func (t *thread) anyArg(n int) lua.LValue {
	if n > t.argCount() {
		t.badArgument(n, "value expected")
	}
	return t.arg(n)
}

// typedArg returns an argument that needs no conversion: a table, a function or a thread.
func typedArg[Value lua.LValue](t *thread, n int) Value {
	v, ok := t.arg(n).(Value)
	if !ok {
		t.wrongType(n, v.Type().String())
	}
	return v
}

func (t *thread) tableArg(n int) *table { return raw(typedArg[*lua.LTable](t, n)) }

func (t *thread) numberArg(n int) float64 {
	v, ok := toNumber(t.arg(n))
	if !ok {
		t.wrongType(n, "number")
	}
	return v
}

// intArg drops a fraction as Lua does, and saturates where C's conversion is undefined.
func (t *thread) intArg(n int) int {
	const limit = math.MaxInt >> 2
	v := t.numberArg(n)
	if math.IsNaN(v) {
		t.badArgument(n, "integer expected, got nan")
	}
	return int(max(-limit, min(v, limit)))
}

func (t *thread) optionalInt(n, fallback int) int {
	if t.absent(n) {
		return fallback
	}
	return t.intArg(n)
}

func (t *thread) stringArg(n int) string {
	v, ok := toText(t.arg(n))
	if !ok {
		t.wrongType(n, "string")
	}
	return v
}

func (t *thread) optionalString(n int, fallback string) string {
	if t.absent(n) {
		return fallback
	}
	return t.stringArg(n)
}

// choiceArg returns an argument that is one of the choices, the first of which is the default.
func (t *thread) choiceArg(n int, choices ...string) string {
	choice := t.optionalString(n, choices[0])
	if !slices.Contains(choices, choice) {
		t.badArgument(n, "%v", spell.Unknown("option", choice, choices))
	}
	return choice
}

func (t *thread) pushString(text string) int { return t.push(lua.LString(text)) }
func (t *thread) pushNumber(n float64) int   { return t.push(t.vm.Number(n)) }
func (t *thread) pushInt(n int) int          { return t.pushNumber(float64(n)) }
