package vm

import (
	"io"
	"math"
	"runtime"
	"runtime/metrics"
	"strings"

	lua "github.com/yuin/gopher-lua"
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

func (vm *VM) openBase() {
	vm.openStock(lua.OpenBase) // for getfenv, setfenv, getmetatable, module, newproxy and rawequal
	globals := vm.L.G.Global
	for _, name := range []string{"_printregs", "_GOPHER_LUA_VERSION"} {
		globals.RawSetString(name, lua.LNil)
	}
	vm.next, vm.nextItem = vm.newFunction(baseNext), vm.newFunction(baseNextItem)
	globals.RawSetString("next", vm.next)
	vm.fill(globals, builtins{
		"assert":         baseAssert,
		"collectgarbage": baseCollectGarbage,
		"error":          baseError,
		"ipairs":         func(t *thread) int { return t.push(vm.nextItem, typedArg[*lua.LTable](t, 1), integer(0)) },
		"pairs":          func(t *thread) int { return t.push(vm.next, typedArg[*lua.LTable](t, 1), lua.LNil) },
		"pcall":          func(t *thread) int { return t.protectedCall(nil) },
		"print":          basePrint,
		"rawget":         func(t *thread) int { return t.push(t.tableArg(1).get(t.anyArg(2))) },
		"rawset":         baseRawSet,
		"select":         baseSelect,
		"setmetatable":   baseSetMetatable,
		"tonumber":       baseToNumber,
		"tostring":       func(t *thread) int { return t.push(t.stringify(t.anyArg(1))) },
		"type":           func(t *thread) int { return t.push(typeNames[t.anyArg(1).Type()]) },
		"unpack":         baseUnpack,
		"xpcall":         baseXpcall,
	})
}

func baseAssert(t *thread) int {
	if !isFalse(t.anyArg(1)) {
		return t.argCount()
	}
	message := t.arg(2)
	if isNil(message) || lua.LVCanConvToString(message) {
		message = lua.LString(t.optionalString(2, "assertion failed!"))
	}
	t.throw(message, t.blamed(1))
	return 0
}

func baseError(t *thread) int {
	value, level := t.arg(1), t.optionalInt(2, 1)
	if text, ok := toText(value); ok && level > 0 {
		t.throw(lua.LString(text), t.blamed(level))
	}
	t.throw(value, nil)
	return 0
}

// blamed returns the frame whose position error(message, level) gives, or nil.
func (t *thread) blamed(level int) *frame {
	caller := t.currentFrame.Parent
	if caller != nil && !caller.Fn.IsG && !isUserCode(caller.Fn) {
		return userFrame(t.L, caller)
	}
	if f := t.frameAt(level); f != nil && !f.Fn.IsG {
		return userFrame(t.L, f)
	}
	return nil
}

// frameAt counts down from the running function, level 0. Levels that tail calls have erased have no frame.
func (t *thread) frameAt(level int) *frame {
	f := t.currentFrame
	if t.status == suspended && level > 0 {
		level-- // for the call of yield, whose frame is gone
	}
	for ; f != nil && level > 0; f = f.Parent {
		level -= 1 + f.TailCall
	}
	if level < 0 {
		return nil
	}
	return f
}

// protectedCall calls the first argument with the rest, and returns the results of pcall.
func (t *thread) protectedCall(inspect func(*Error)) int {
	t.anyArg(1)
	failure := t.protect(t.currentFrame.LocalBase, func() { t.callTop(t.argCount()-1, lua.MultRet) }, inspect)
	if failure == nil {
		t.L.Insert(lua.LTrue, 1)
		return t.argCount()
	}
	if failure.uncatchable {
		panic(failure)
	}
	return t.push(lua.LFalse, failure.value)
}

func baseXpcall(t *thread) int {
	handler := t.anyArg(2)
	t.L.Remove(2)
	return t.protectedCall(func(failure *Error) {
		if failure.uncatchable {
			return
		}
		t.handlers++
		var handled lua.LValue
		second := t.protect(t.reg.top, func() { handled = t.call1(handler, failure.value) }, nil)
		t.handlers--
		if second != nil {
			*failure = *second
		} else {
			*failure = Error{value: handled}
		}
	})
}

func baseCollectGarbage(t *thread) int {
	switch t.choiceArg(1, "collect", "count", "step", "stop", "restart", "setpause", "setstepmul") {
	case "collect":
		t.vm.flushAll()
		runtime.GC()
	case "step":
		runtime.GC()
		return t.push(lua.LTrue)
	case "count":
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(heap)
		return t.pushNumber(float64(heap[0].Value.Uint64()) / 1024)
	}
	return t.pushInt(0)
}

func baseNext(t *thread) int {
	key, value, ok := t.tableArg(1).next(t.arg(2))
	if !ok {
		t.fail("invalid key to 'next'")
	}
	if isNil(key) {
		return t.push(key)
	}
	return t.push(key, value)
}

// baseNextItem is the iterator of ipairs.
func baseNextItem(t *thread) int {
	i := t.intArg(2) + 1
	v := t.tableArg(1).at(i)
	if isNil(v) {
		return 0
	}
	return t.pushNumber(float64(i)) + t.push(v)
}

func basePrint(t *thread) int {
	line := builder{t: t}
	for i := range t.argCount() {
		if i > 0 {
			line.add("\t")
		}
		line.add(t.display(t.arg(i + 1)))
	}
	line.add("\n")
	if _, err := io.WriteString(t.vm.options.Stdout, line.String()); err != nil {
		Raise(t.L, err)
	}
	return 0
}

func baseRawSet(t *thread) int {
	target := typedArg[*lua.LTable](t, 1)
	t.rawSet(target, t.anyArg(2), t.anyArg(3))
	return t.push(target)
}

func baseSelect(t *thread) int {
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

func baseSetMetatable(t *thread) int {
	target, metatable := typedArg[*lua.LTable](t, 1), t.arg(2)
	if metatable.Type() != lua.LTTable && (!isNil(metatable) || t.argCount() < 2) {
		t.badArgument(2, "nil or table expected")
	}
	if !isNil(t.L.GetMetaField(target, "__metatable")) {
		t.fail("cannot change a protected metatable")
	}
	target.Metatable = metatable
	return t.push(target)
}

func baseToNumber(t *thread) int {
	var n float64
	var ok bool
	if base := t.optionalInt(2, 10); base == 10 {
		n, ok = toNumber(t.anyArg(1))
	} else if text := t.stringArg(1); base < 2 || base > 36 {
		t.badArgument(2, "base out of range")
	} else {
		n, ok = parseInteger(text, base)
	}
	if !ok {
		return t.push(lua.LNil)
	}
	return t.pushNumber(n)
}

// parseInteger reads digits in any base, exactly up to 64 bits and approximately beyond.
func parseInteger(text string, base int) (float64, bool) {
	text, negative := strings.CutPrefix(trimNumeral(text), "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	if base == 16 && hasHexPrefix(text) {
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

func baseUnpack(t *thread) int {
	list := t.tableArg(1)
	first, last := t.optionalInt(2, 1), t.optionalInt(3, list.length())
	count := t.reserveResults(last - first + 1)
	for i := range count {
		t.reg.array[t.reg.top-count+i] = list.at(first + i)
	}
	return count
}

// reserveResults pushes count nils, if that is positive, and returns how many.
func (t *thread) reserveResults(count int) int {
	if count > mostResults {
		t.fail("too many results (%d; the limit is %d)", count, mostResults)
	}
	count = max(count, 0)
	resize(t.reg, t.reg.top+count)
	return count
}
