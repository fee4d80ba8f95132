package vm

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

func newBorrower(L *lua.LState, fn lua.LGFunction) *lua.LFunction {
	return Promising(L.NewFunction(fn), Borrows)
}

// watching runs a script in which new(...) and + give watched values, view(v) gives a view of one, and use(...) fails for
// one that was called dropped, also in a table. It returns how many were.
func watching(t *testing.T, source string) int {
	t.Helper()
	vm, dropped := New(Options{}), map[any]bool{}
	vm.OnDrop(func(o *Object) {
		if dropped[o.Value] {
			t.Errorf("a value was dropped twice:\n%s", source)
		}
		dropped[o.Value] = true
	})
	metatable := vm.L.NewTable()
	var check func(value lua.LValue, depth int)
	check = func(value lua.LValue, depth int) {
		if o := ObjectOf(value); o != nil && dropped[o.Value] {
			t.Fatalf("a value was called dropped while the script could reach it:\n%s", source)
		}
		if table, ok := value.(*lua.LTable); ok && depth < 3 {
			Each(table, func(key, value lua.LValue) { check(key, depth+1); check(value, depth+1) })
		}
	}
	use := func(L *lua.LState) int {
		ReportDropped(L)
		for i := range L.GetTop() {
			check(L.Get(i+1), 0)
		}
		return 0
	}
	push := func(L *lua.LState, memory any) *Object {
		o := NewObject(memory)
		o.Data().Metatable = metatable
		L.Push(o.Data())
		return o
	}
	create := func(L *lua.LState) int {
		use(L)
		vm.Watch(push(L, new(int)))
		return 1
	}
	metatable.RawSetString("__add", Promising(vm.L.NewFunction(create), KeepsNothing))
	vm.L.SetGlobal("new", newBorrower(vm.L, create))
	for name, fn := range map[string]lua.LGFunction{
		"use": use,
		"view": func(L *lua.LState) int {
			if of := ObjectOf(L.Get(1)); of != nil {
				vm.WatchView(push(L, of.Value), of)
			}
			return 1
		},
		"through": func(L *lua.LState) int {
			results, err := Call(L, L.Get(1), L.Get(2))
			if err != nil {
				Raise(L, err)
			}
			L.Push(results[0])
			return 1
		},
	} {
		vm.L.SetGlobal(name, Promising(vm.L.NewFunction(fn), KeepsNothing))
	}
	if _, err := run(vm, source); err != nil {
		t.Fatal(report(err), source)
	}
	return len(dropped)
}

func TestDroppedValuesAreSeenAtOnce(t *testing.T) {
	for _, turn := range []string{
		`new()`, `x = x + x`, `local y = x + x + x`, `x = new{a = x, b = 1}`, `f(x) type(1)`, `x = select(2, 1, f(x))`, `x = through(f, x)`,
		`x = new({a = x}, {b = new{c = x}})`, `x = new{x, x}`, `x = view(view(x + x))`, `x = select(2, pcall(f, x))`,
		`g = (g or x) + x`, `t.x = (t.x or x) + x`, `t[i % 2 + 1] = x + x`, `step()`, `rawset(t, 1, x + x)`,
		`table.insert(t, x + x) if #t > 1 then table.remove(t, 1) end`, `g = {state = {x = x + x}}`, `t = setmetatable({x = x + x}, class)`,
		`t = setmetatable({x = x}, class) + 1`, `for _, y in ipairs{x + x} do x = y end math.floor(#tostring(i))`,
	} {
		source := `
			local function f(a) return a + a end
			local class = {}
			function class.__add(a) return setmetatable({x = a.x + a.x}, class) end
			local step = (function() local y = new() return function() y = y + y end end)()
			local x, t = new(), {}
			for i = 1, 100 do ` + turn + ` end use(x, t, g)`
		if dropped := watching(t, source); dropped < 97 {
			t.Errorf("%s: only %d of 100 were dropped", turn, dropped)
		}
	}
}

// Random statements pass values among all kinds of places, each of which is used now and then.
func TestRandomProgramsUseNothingThatWasDropped(t *testing.T) {
	random, dropped := rand.New(rand.NewPCG(1, 2)), 0
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	place := func() string {
		return pick("a", "b", "c", "g", "h", "t.x", "t[1]", "t[2]", "box(a).x", "box(g)[1]", "box(t.x).x")
	}
	var value func(depth int) string
	value = func(depth int) string {
		form := pick("new()", "new()", "nil", "P", "P", "P", "get()", "table.remove(t, 1)", "table.remove(box(P))", "next(box(P))")
		if depth > 0 && random.IntN(2) == 0 {
			form = pick("view(V)", "{x = V}", "{V, V}", "{[V or 1] = V}", "new({x = V}, V, {y = V})", "same(V, V)", "tail(V)", "through(same, V)",
				"closure(V)", "open(P)", "select(2, pcall(same, V))", "setmetatable({V}, {__index = box(V)})", "unpack{V, V}", "lazy[V or 1]")
		}
		for strings.Contains(form, "V") {
			form = strings.Replace(form, "V", value(depth-1), 1)
		}
		return "(" + strings.ReplaceAll(form, "P", place()) + ")"
	}
	for range 300 {
		var body strings.Builder
		for range 30 {
			form := pick("P = V", "P = V", "P = V", "P, Q = Q, P", "set(V)", "table.insert(t, 1, V)", "rawset(t, 'x', V)", "use(P, open(Q))",
				"do local w = V P = function() return w end end", pick("lazy.x = V", "P = resume(V)", "pcall(error, V)", "P = listed(V)", "use()"))
			fmt.Fprintln(&body, strings.NewReplacer("P", place(), "Q", place(), "V", value(2)).Replace(form), ";")
		}
		dropped += watching(t, `
			local a, b, c, t = new(), nil, nil, {}
			local get, set = (function(held) return function() return held end, function(v) held = v end end)()
			local function box(v) return type(v) == "table" and v or {} end
			local function same(...) new() return ... end
			local function tail(v) local f = function() return v end return same(f(), f) end
			local function closure(v) return function() return v end end
			local function open(v) if type(v) == "function" then return v() end return v end
			local function listed(...) return arg end
			local lazy = setmetatable({}, {__index = function(_, key) new() return key end, __newindex = function(_, _, v) c = v end})
			local resume = coroutine.wrap(function(v) while true do local old = b b = new() new() v = coroutine.yield{v, old} end end)
			for _ = 1, 3 do `+body.String()+` use(a, b, c, g, h, t, get(), open(a), open(g), open(t.x), box(b).y) end`)
	}
	if dropped < 2000 {
		t.Errorf("only %d values were dropped, which proves little", dropped)
	}
}

// Each script puts v somewhere, and defines get to fetch it once its register has been overwritten.
func TestValuesThatEscapeAreNeverCalledDropped(t *testing.T) {
	for _, hide := range []string{
		`g = v function get() return g end`,
		`t.v = v get = t_v`,
		`t[v] = 1 get = t_key`,
		`t = {v} get = t_1`,
		`do local box = {} t[1] = box box.v = v end get = function() return t[1].v end`,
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
