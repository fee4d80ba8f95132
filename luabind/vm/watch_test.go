package vm

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	lua "github.com/yuin/gopher-lua"
)

var (
	watchPrograms = flag.Int("watchprograms", 200, "how many random programs pass watched values around")
	watchSeed     = flag.Uint64("watchseed", 1, "their seed")
)

func newBorrower(L *lua.LState, fn lua.LGFunction) *lua.LFunction {
	return Promising(L.NewFunction(fn), Borrows)
}

// reaches walks all that a script can get at, with no use of the counts, and looks for an object with this Value.
func reaches(vm *VM, memory any) bool {
	pending, visited := []lua.LValue{vm.L.G.Global, vm.L, vm.L.G.CurrentThread}, map[lua.LValue]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		if visited[pending[0]] {
			continue
		}
		visited[pending[0]] = true
		switch v := pending[0].(type) {
		case *lua.LUserData:
			if o := ObjectOf(v); o != nil && o.Value == memory {
				return true
			}
		case *lua.LTable:
			pending = append(pending, v.Metatable)
			Each(v, func(key, value lua.LValue) {
				for _, item := range [...]lua.LValue{key, value} {
					if fn, ok := item.(*lua.LFunction); item.Type() != lua.LTString && (!ok || !fn.IsG) {
						pending = append(pending, item)
					}
				}
			})
		case *lua.LFunction:
			for _, upvalue := range v.Upvalues {
				pending = append(pending, upvalue.Value())
			}
		case *lua.LState:
			state := gopher.StateOf(v)
			pending = append(pending, state.Reg.Array[:state.Reg.Top]...)
			for f := state.CurrentFrame; f != nil; f = f.Parent {
				pending = append(pending, f.Fn)
			}
		}
	}
	return false
}

// watching runs a script in which new(...) and + give watched values, view(v) gives a view of one, and use(...) fails for
// one that was called dropped, also in a table. So does a report of a value that the script can reach.
func watching(t *testing.T, source string) (count struct{ dropped, left int }) {
	t.Helper()
	vm, dropped := New(Options{}), map[any]bool{}
	vm.OnDrop(func(o *Object) {
		if dropped[o.Value] {
			t.Errorf("a value was dropped twice:\n%s", source)
		}
		dropped[o.Value] = true
		count.dropped, count.left = count.dropped+1, count.left-1
		if reaches(vm, o.Value) {
			t.Fatalf("a value was called dropped while the script could reach it:\n%s", source)
		}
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
		count.left++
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
	return count
}

func TestDroppedValuesAreSeenAtOnce(t *testing.T) {
	for _, turn := range []string{
		`new()`, `x = x + x`, `local y = x + x + x`, `x = new{a = x, b = 1}`, `f(x) type(1)`, `x = select(2, 1, f(x))`, `x = through(f, x)`,
		`x = new({a = x}, {b = new{c = x}})`, `x = new{x, x}`, `x = view(view(x + x))`, `x = select(2, pcall(f, x))`,
		`g = (g or x) + x`, `t.x = (t.x or x) + x`, `t[i % 2 + 1] = x + x`, `step()`, `rawset(t, 1, x + x)`,
		`table.insert(t, x + x) if #t > 1 then table.remove(t, 1) end`, `g = {state = {x = x + x}}`, `t = setmetatable({x = x + x}, class)`,
		`t = setmetatable({x = x}, class) + 1`, `for _, y in ipairs{x + x} do x = y end math.floor(#tostring(i))`,
		`local y = x + x pcall(function() x = y + y end)`, `local y = x + x local function twice(a) return a + y end x = twice(twice(x))`,
		`local y = x + x x = wrapped(function() return y + y end)()`, `local r = {x = x + x} x = through(function() return r.x + r.x end)`,
		`local y = x + x local function down(n) return n > 0 and down(n - 1) or y end x = down(2)`,
		`local r = {} for _ = 1, 9 do new{x} end r.x = x + x`, `x = x + x for _ in ("a b"):gmatch "%a" do end`,
	} {
		source := `
			local function f(a) return a + a end
			local function wrapped(fn) return function(...) return fn(...) end end
			local class = {}
			function class.__add(a) return setmetatable({x = a.x + a.x}, class) end
			local step = (function() local y = new() return function() y = y + y end end)()
			local x, t = new(), {}
			for i = 1, 100 do ` + turn + ` end use(x, t, g)`
		if left := watching(t, source).left; left > 8 {
			t.Errorf("%s: %d values were never dropped", turn, left)
		}
	}
}

// Random statements pass values among all kinds of places, each of which is used now and then.
func TestRandomProgramsUseNothingThatWasDropped(t *testing.T) {
	random, dropped := rand.New(rand.NewPCG(*watchSeed, 2)), 0
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	place := func() string {
		return pick("a", "b", "c", "g", "h", "t.x", "t[1]", "t[2]", "box(a).x", "box(g)[1]", "box(t.x).x")
	}
	var value func(depth int) string
	value = func(depth int) string {
		form := pick("new()", "new()", "nil", "P", "P", "P", "get()", "table.remove(t, 1)", "table.remove(box(P))", "next(box(P))")
		if depth > 0 && random.IntN(2) == 0 {
			form = pick("view(V)", "{x = V}", "{V, V}", "{[V or 1] = V}", "new({x = V}, V, {y = V})", "same(V, V)", "tail(V)", "through(same, V)",
				"closure(V)", "open(P)", "select(2, pcall(same, V))", "setmetatable({V}, {__index = box(V)})", "unpack{V, V}", "lazy[V or 1]",
				"closure(closure(V))", "pair(V, V)", "open(open(P))", "(function(w) return function() new() w = V return w end end)(V)",
				"select(2, xpcall(closure(V), closure(P)))", "callable(closure(V))()", "records(V)", "recursive(V)", "(function() return P end)")
		}
		for strings.Contains(form, "V") {
			form = strings.Replace(form, "V", value(depth-1), 1)
		}
		return "(" + strings.ReplaceAll(form, "P", place()) + ")"
	}
	for range *watchPrograms {
		var body strings.Builder
		for range 30 {
			form := pick("P = V", "P = V", "P = V", "P, Q = Q, P", "set(V)", "table.insert(t, 1, V)", "rawset(t, 'x', V)", "use(P, open(Q))",
				"do local w = V P = function() return w end end", "do local w, f = V, nil f = function() return w, f end P = f w = V end",
				"do local w = V pcall(function() Q = w w = V end) P = w end", "for k, v in pairs(box(P)) do Q = closure(v) new() box(P)[k] = nil break end",
				"a = closure(V) b = closure(a) a = nil", pick("lazy.x = V", "P = resume(V)", "pcall(error, V)", "P = listed(V)", "use()"))
			fmt.Fprintln(&body, strings.NewReplacer("P", place(), "Q", place(), "V", value(2)).Replace(form), ";")
		}
		dropped += watching(t, `
			local a, b, c, t = new(), nil, nil, {}
			local get, set = (function(held) return function() return held end, function(v) held = v end end)()
			local function box(v) return type(v) == "table" and v or {} end
			local function same(...) new() return ... end
			local function tail(v) local f = function() return v end return same(f(), f) end
			local function closure(v) return function() return v end end
			local opened = 0 -- ends closures that open themselves
			local function open(v) opened = opened + 1 if type(v) == "function" and opened < 300 then return v() end return v end
			local function listed(...) return arg end
			local function pair(v, w)
				local function swap() v, w = w, v return v end
				t.swap = t.swap or function() return swap() end
				return function() new() return function() return w end end
			end
			local function callable(f) return setmetatable({}, {__call = function() f = same(f) return f() end}) end
			local function records(v) local list = {} for i = 1, 3 do list[i] = {x = v, closure(v)} end return list end
			local function recursive(v) local function f(n) new() if n then return v end return f(1) end return f end
			local lazy = setmetatable({}, {__index = function(_, key) new() return key end, __newindex = function(_, _, v) c = v end})
			local resume = coroutine.wrap(function(v) while true do local old = b b = new() new() v = coroutine.yield{v, old} end end)
			for _ = 1, 3 do `+body.String()+` use(a, b, c, g, h, t, get(), open(a), open(g), open(t.x), box(b).y) end`).dropped
	}
	if dropped < 7**watchPrograms {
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
