package stdlib

import (
	"io"
	"math"
	"runtime"
	"runtime/metrics"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

// mostResults bounds unpack and its like, which would otherwise fill the stack before they fail.
const mostResults = 1 << 20

// typeNames spares type an allocation.
var typeNames = func() (names [lua.LTChannel + 1]lua.LValue) {
	for kind := range names {
		names[kind] = lua.LString(lua.LValueType(kind).String())
	}
	return names
}()

func (std *Library) openBase() {
	std.openStock(lua.OpenBase) // for getfenv, setfenv, getmetatable, module, newproxy and rawequal
	globals := std.L.G.Global
	for _, name := range []string{"_printregs", "_GOPHER_LUA_VERSION"} {
		globals.RawSetString(name, lua.LNil)
	}
	std.Next, std.NextItem = std.newFunction(baseNext), std.newFunction(baseNextItem)
	globals.RawSetString("next", std.Next)
	std.fill(globals, builtins{
		"assert":         baseAssert,
		"collectgarbage": baseCollectGarbage,
		"error":          baseError,
		"ipairs":         func(t call) int { return t.Push(std.NextItem, typedArg[*lua.LTable](t, 1), gopher.Integer(0)) },
		"pairs":          func(t call) int { return t.Push(std.Next, typedArg[*lua.LTable](t, 1), lua.LNil) },
		"pcall":          func(t call) int { return t.protectedCall(nil) },
		"print":          basePrint,
		"rawget":         func(t call) int { return t.Push(t.tableArg(1).Get(t.anyArg(2))) },
		"rawset":         baseRawSet,
		"select":         baseSelect,
		"setmetatable":   baseSetMetatable,
		"tonumber":       baseToNumber,
		"tostring":       func(t call) int { return t.Push(t.Stringify(t.anyArg(1))) },
		"type":           func(t call) int { return t.Push(typeNames[t.anyArg(1).Type()]) },
		"unpack":         baseUnpack,
		"xpcall":         baseXpcall,
	})
}

func baseAssert(t call) int {
	if !gopher.IsFalse(t.anyArg(1)) {
		return t.argCount()
	}
	message := t.arg(2)
	if gopher.IsNil(message) || lua.LVCanConvToString(message) {
		message = lua.LString(t.optionalString(2, "assertion failed!"))
	}
	t.Throw(message, t.Blamed(1))
	return 0
}

func baseError(t call) int {
	value, level := t.arg(1), t.optionalInt(2, 1)
	if text, ok := scalar.ToText(value); ok && level > 0 {
		t.Throw(lua.LString(text), t.Blamed(level))
	}
	t.Throw(value, nil)
	return 0
}

// protectedCall calls the first argument with the rest, and returns the results of pcall.
func (t call) protectedCall(inspect func(*interp.Error)) int {
	t.anyArg(1)
	failure := t.Protect(t.CurrentFrame.LocalBase, func() { t.CallTop(t.argCount()-1, lua.MultRet) }, inspect)
	if failure == nil {
		t.L.Insert(lua.LTrue, 1)
		return t.argCount()
	}
	return t.Push(lua.LFalse, t.Caught(failure))
}

func baseXpcall(t call) int {
	handler := t.anyArg(2)
	t.Machine.Hold(handler) // from here on only Go has it, where the search for dropped values does not look
	t.L.Remove(2)
	return t.protectedCall(func(failure *interp.Error) { t.Handle(failure, handler) })
}

func baseCollectGarbage(t call) int {
	t.ReportDropped()
	switch t.choiceArg(1, "collect", "count", "step", "stop", "restart", "setpause", "setstepmul") {
	case "collect":
		t.std.flushAll()
		runtime.GC()
	case "step":
		runtime.GC()
		return t.Push(lua.LTrue)
	case "count":
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(heap)
		return t.pushNumber(float64(heap[0].Value.Uint64()) / 1024)
	}
	return t.pushInt(0)
}

func baseNext(t call) int {
	key, value, ok := t.tableArg(1).Next(t.arg(2))
	if !ok {
		t.Fail("invalid key to 'next'")
	}
	if gopher.IsNil(key) {
		return t.Push(key)
	}
	return t.Push(key, value)
}

// baseNextItem is the iterator of ipairs.
func baseNextItem(t call) int {
	i := t.intArg(2) + 1
	v := t.tableArg(1).At(i)
	if gopher.IsNil(v) {
		return 0
	}
	return t.pushNumber(float64(i)) + t.Push(v)
}

func basePrint(t call) int {
	line := t.NewBuilder()
	for i := range t.argCount() {
		if i > 0 {
			line.Add("\t")
		}
		line.Add(t.Display(t.arg(i + 1)))
	}
	line.Add("\n")
	if _, err := io.WriteString(t.std.options.Stdout, line.String()); err != nil {
		interp.Raise(t.L, err)
	}
	return 0
}

func baseRawSet(t call) int {
	target := typedArg[*lua.LTable](t, 1)
	t.RawSet(target, t.anyArg(2), t.anyArg(3))
	return t.Push(target)
}

func baseSelect(t call) int {
	count := t.argCount() - 1
	if text, ok := t.arg(1).(lua.LString); ok && strings.HasPrefix(string(text), "#") {
		return t.pushInt(count)
	}
	first := t.intArg(1)
	if first < 0 {
		first += count + 1
	}
	if first < 1 {
		t.badArgument(1, "index out of range")
	}
	return max(count-first+1, 0)
}

func baseSetMetatable(t call) int {
	target, metatable := typedArg[*lua.LTable](t, 1), t.arg(2)
	if metatable.Type() != lua.LTTable && (!gopher.IsNil(metatable) || t.argCount() < 2) {
		t.badArgument(2, "nil or table expected")
	}
	if !gopher.IsNil(t.L.GetMetaField(target, "__metatable")) {
		t.Fail("cannot change a protected metatable")
	}
	t.Machine.Hold(metatable)
	target.Metatable = metatable
	return t.Push(target)
}

func baseToNumber(t call) int {
	var n float64
	var ok bool
	if base := t.optionalInt(2, 10); base == 10 {
		n, ok = scalar.ToNumber(t.anyArg(1))
	} else if text := t.stringArg(1); base < 2 || base > 36 {
		t.badArgument(2, "base out of range")
	} else {
		n, ok = parseInteger(text, base)
	}
	if !ok {
		return t.Push(lua.LNil)
	}
	return t.pushNumber(n)
}

// parseInteger reads digits in any base, exactly up to 64 bits and approximately beyond.
func parseInteger(text string, base int) (float64, bool) {
	text, negative := strings.CutPrefix(scalar.TrimNumeral(text), "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	if base == 16 && scalar.HasHexPrefix(text) {
		text = text[2:]
	}
	exact, n := uint64(0), 0.0
	for _, c := range []byte(text) {
		digit := strings.IndexByte("0123456789abcdefghijklmnopqrstuvwxyz", lowerByte(c))
		if digit < 0 || digit >= base {
			return 0, false
		}
		exact, n = exact*uint64(base)+uint64(digit), n*float64(base)+float64(digit)
	}
	if n < math.MaxUint64*(1-1e-9) {
		n = float64(exact)
	}
	if negative && n != 0 {
		n = -n
	}
	return n, text != ""
}

func baseUnpack(t call) int {
	list := t.tableArg(1)
	first, last := t.optionalInt(2, 1), t.optionalInt(3, list.Length())
	count := t.reserveResults(last - first + 1)
	for i := range count {
		t.Reg.Array[t.Reg.Top-count+i] = list.At(first + i)
	}
	return count
}

// reserveResults pushes count nils, if that is positive, and returns how many.
func (t call) reserveResults(count int) int {
	if count > mostResults {
		t.Fail("too many results (%d; the limit is %d)", count, mostResults)
	}
	count = max(count, 0)
	gopher.Resize(t.Reg, t.Reg.Top+count)
	return count
}
