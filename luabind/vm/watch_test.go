package vm

import (
	"testing"

	lua "github.com/yuin/gopher-lua"
)

// watching runs a script in which new(...) and + give watched values, and use(v) fails for one that was called dropped.
// It returns how many were.
func watching(t *testing.T, source string) int {
	t.Helper()
	vm, dropped := New(Options{}), map[lua.LValue]bool{}
	metatable := vm.L.NewTable()
	use := func(L *lua.LState) int {
		check := func(_, value lua.LValue) {
			if dropped[value] {
				t.Errorf("a value was called dropped while the script could reach it:\n%s", source)
			}
		}
		for i := range L.GetTop() {
			check(nil, L.Get(i+1))
			if table, ok := L.Get(i + 1).(*lua.LTable); ok {
				Each(table, check)
			}
		}
		KeepNothing(L)
		return 0
	}
	create := func(L *lua.LState) int {
		use(L)
		data := &lua.LUserData{Metatable: metatable}
		Watch(L, data, func(data *lua.LUserData) { dropped[data] = true })
		L.Push(data)
		return 1
	}
	metatable.RawSetString("__add", vm.L.NewFunction(create))
	vm.L.SetGlobal("new", NewBorrower(vm.L, create))
	vm.L.SetGlobal("use", vm.L.NewFunction(use))
	vm.L.SetGlobal("through", vm.L.NewFunction(func(L *lua.LState) int {
		KeepNothing(L)
		results, err := Call(L, L.Get(1), L.Get(2))
		if err != nil {
			Raise(L, err)
		}
		L.Push(results[0])
		return 1
	}))
	if _, err := run(vm, source); err != nil {
		t.Fatal(report(err))
	}
	return len(dropped)
}

func TestDroppedValuesAreSeenAtOnce(t *testing.T) {
	for _, turn := range []string{
		`new()`, `x = x + x`, `local y = x + x + x`, `x = new{a = x, b = 1}`, `f(x) type(1)`, `x = select(2, 1, f(x))`, `x = through(f, x)`,
	} {
		source := `local function f(a) return a + a end local x = new() for _ = 1, 100 do ` + turn + ` end use(x)`
		if dropped := watching(t, source); dropped < 97 {
			t.Errorf("%s: only %d of 100 were dropped", turn, dropped)
		}
	}
}

// Each script puts v somewhere, and defines get to fetch it once its register has been overwritten.
func TestValuesThatEscapeAreNeverCalledDropped(t *testing.T) {
	for _, hide := range []string{
		`g = v function get() return g end`,
		`t.v = v get = t_v`,
		`t[v] = 1 get = t_key`,
		`t = {v} get = t_1`,
		`t = {v = v} get = t_v`,
		`t = {same(v)} get = t_1`,
		`rawset(t, 1, v) get = t_1`,
		`table.insert(t, v) get = t_1`,
		`setter(v) get = getter`,
		`get = capture(v)`,
		`get = capture_and_tail_call(v)`,
		`do local w = v get = function() return w end end`,
		`while true do local w = v get = function() return w end break end`,
		`for _ = 1, 1 do local w = v get = function() return w end end`,
		`t = pack(v) get = t_1`,
		`t = tail_call_pack(v) get = t_1`,
		`t = through(pack, v) get = t_1`,
		`local _ = packing + v get = t_2`,
		`local _ = packing[v] get = t_2`,
		`packing.key = v get = t_3`,
		`t = select(2, pcall(pack, v)) get = t_1`,
		`pcall(function() local w = new() get = function() return w end local _ = w .. 1 end)`,
		`get = coroutine.wrap(function(w) coroutine.yield() new() return w end) get(v)`,
		`get = coroutine.wrap(function() local w = v coroutine.yield() new() return w end) get()`,
		`get = coroutine.wrap(function() local w = new() coroutine.yield() return w end) get()`,
		`get = coroutine.wrap(function() local w = new() return function() return w end end)()`,
		`new{a = v, b = setter(v)} get = getter`,
		`new{a = new(), b = new{c = v}, d = new()} t.v = v get = t_v`,
		`new{a = v, b = new{c = v, d = new()}, e = new()} t.v = v get = t_v`,
		`t = keep_all(v, new()) get = t_1`,
	} {
		watching(t, `
			local t, held = {}, nil
			local function t_v() return t.v end
			local function t_1() return t[1] end
			local function t_2() return t[2] end
			local function t_3() return t[3] end
			local function t_key() return (next(t)) end
			local function same(...) return ... end
			local function setter(value) held = value end
			local function getter() return held end
			local function capture(value) return function() return value end end
			local function capture_and_tail_call(value) return same(function() return value end) end
			local function pack(...) return arg end
			local function tail_call_pack(value) return pack(value) end
			local function keep_all(...) new() new() return {...} end
			local function remember(...) t = arg end
			local packing = setmetatable({}, {__add = remember, __index = remember, __newindex = remember})
			local v = new()
			`+hide+`
			v = nil
			do local a, b, c, d, e, f = 1, 2, 3, 4, 5, 6 end
			new() new()
			use(assert(get()))`)
	}
}
