package vm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
)

func run(vm *VM, source string) ([]lua.LValue, error) {
	fn, err := vm.Load(source, "test.lua")
	if err != nil {
		return nil, err
	}
	return Call(vm.L, fn)
}

// output returns what a script prints.
func output(t testing.TB, source string) string {
	t.Helper()
	var out strings.Builder
	vm := New(Options{Stdout: &out})
	if _, err := run(vm, source); err != nil {
		t.Fatal(report(err))
	}
	if err := vm.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func report(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Report()
	}
	return "not an *Error: " + fmt.Sprint(err)
}

// newWithCallbacks returns a VM with callback(fn), which passes errors on, and swallow(fn), which drops them.
func newWithCallbacks(options Options) *VM {
	vm := New(options)
	vm.L.Register("callback", func(L *lua.LState) int {
		results, err := Call(L, L.Get(1))
		if err != nil {
			Raise(L, err)
		}
		return interp.ThreadOf(L).Push(results...)
	})
	vm.L.Register("swallow", func(L *lua.LState) int {
		_, _ = Call(L, L.Get(1))
		return 0
	})
	return vm
}

func TestInterruptStopsEverything(t *testing.T) {
	cause := errors.New("timed out")
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := exec.CommandContext(t.Context(), "mkfifo", fifo).Run(); err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{
		"while true do end",
		"::again:: goto again",
		"local function f() return f() end f()",
		"while true do pcall(function() repeat until false end) end",
		"xpcall(error, function() for _ = 1, math.huge do end end)",
		"while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
		"while true do swallow(function() while true do end end) end",
		"for _ in os.clock do end",
		"load(function() while true do end end)",
		"('a'):rep(40):find(('a*'):rep(40) .. 'b')",
		"table.insert({}, -1e15, 1)",
		"pcall(block)",
		"block()",
		"io.read()",
		"os.execute 'exec sleep 100'",
		"io.popen 'exec sleep 100':read()",
		"io.popen('exec 3<&0; sleep 3 >&- 2>&- & wait', 'w'):write(('x'):rep(1e6))",
		"('x'):rep(1e5):gsub('.+', ('%0'):rep(1e6))",
		"os.date(('%U'):rep(1e8))",
		"io.lines '/dev/zero'()",
		"io.open(fifo)",
		"dofile(fifo)",
	} {
		silent, _ := io.Pipe()
		vm := newWithCallbacks(Options{Stdin: silent})
		vm.L.SetGlobal("fifo", lua.LString(fifo))
		vm.L.Register("block", func(L *lua.LState) int {
			<-From(L).Context().Done()
			L.RaiseError("gave up")
			return 0
		})
		time.AfterFunc(10*time.Millisecond, func() { vm.Interrupt(cause) })
		if _, err := run(vm, source); !errors.Is(err, cause) || !errors.Is(context.Cause(vm.Context()), cause) {
			t.Errorf("%s: got %v", source, err)
		}
		if _, err := run(vm, "return 1"); !errors.Is(err, cause) {
			t.Errorf("%s: a later call got %v", source, err)
		}
		vm.Resume()
		if results, err := run(vm, "return coroutine.running(), pcall(type, 1)"); err != nil || fmt.Sprint(results) != "[nil true number]" {
			t.Errorf("%s: after Resume got %v, %v", source, results, err)
		}
		if err := errors.Join(vm.Context().Err(), silent.Close(), vm.Close()); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Error(err)
		}
	}
}

func TestExitUnwindsEverything(t *testing.T) {
	vm := newWithCallbacks(Options{})
	for source, want := range map[string]int{
		"os.exit()": 0, "os.exit(true)": 0, "os.exit(false)": 1,
		"pcall(os.exit, 3)": 3,
		"xpcall(function() os.exit(4) end, function() os.exit(9) end)":                           4,
		"coroutine.resume(coroutine.create(function() callback(function() os.exit(5) end) end))": 5,
		"swallow(function() os.exit(6) end)":                                                     6,
	} {
		_, err := run(vm, source+"; error 'went on'")
		if exit, ok := errors.AsType[*ExitError](err); !ok || exit.Code != want {
			t.Errorf("%s: got %v, want exit code %d", source, err, want)
		}
	}
}

// withBorrower adds k(n, args), which returns the arguments as text.
func withBorrower() *VM {
	vm := New(Options{})
	vm.L.SetGlobal("k", newBorrower(vm.L, func(L *lua.LState) int {
		var text []string
		Each(L.CheckTable(2), func(key, value lua.LValue) { text = append(text, ToString(L, key)+"="+ToString(L, value)) })
		L.Push(lua.LString(strings.Join(text, ",")))
		return 1
	}))
	return vm
}

func TestLentTablesAreUnseen(t *testing.T) {
	_, err := run(withBorrower(), `
		local function site(f, x) return f(1, {x = x, y = 2}) end
		assert(site(k, 1) == "x=1,y=2" and site(k, nil) == "y=2" and site(k, 3) == "x=3,y=2")
		local function keep(_, t) return t end
		local first, second = site(keep, 4), site(keep, 5)
		assert(site(k, 6) == "x=6,y=2" and first.x == 4 and second.x == 5)

		local function nested(n) return k(1, {n = n, inner = n > 0 and nested(n - 1), after = n}) end
		for _ = 1, 2 do assert(nested(1) == "n=1,inner=n=0,inner=false,after=0,after=1") end

		local function risky(f) return k(1, {a = 1, b = f()}) end
		assert(not pcall(risky, error) and risky(function() end) == "a=1")
		local paused = coroutine.wrap(risky); paused(coroutine.yield)
		assert(risky(function() return 7 end) == "a=1,b=7" and paused(8) == "a=1,b=8")`)
	if err != nil {
		t.Error(report(err))
	}
}

func TestFunctionsMadeByABorrowerMayKeepTheirArguments(t *testing.T) {
	vm := New(Options{})
	vm.L.SetGlobal("make", newBorrower(vm.L, func(L *lua.LState) int {
		L.Push(L.NewFunction(func(*lua.LState) int { return 1 }))
		return 1
	}))
	if _, err := run(vm, `assert(make(){x = 1}.x == 1)`); err != nil {
		t.Error(err)
	}
}

func TestSmallPartsLetGoOfALongString(t *testing.T) {
	results, err := run(New(Options{}), `local s = ("x"):rep(1e5); return s, s:sub(1, 3), s:match "..", s:gmatch "(.)"()`)
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range results[1:] {
		if unsafe.StringData(part.String()) == unsafe.StringData(results[0].String()) {
			t.Errorf("%s shares the memory of the whole", part)
		}
	}
}

func TestDispatchLoopDoesNotAllocate(t *testing.T) {
	vm := New(Options{})
	installKernel(vm.L, newBorrower(vm.L, quickDispatch))
	fn, err := vm.Load(dispatchLoop, "test.lua")
	if err != nil {
		t.Fatal(err)
	}
	const turns = 1000
	if allocations := testing.AllocsPerRun(3, func() { _, err = Call(vm.L, fn, lua.LNumber(turns)) }); allocations > turns/5 || err != nil {
		t.Errorf("%v allocations in %d turns, error %v", allocations, turns, err)
	}
}

// Device memory is freed by the collector, so nothing that has ended may keep a value alive.
func TestWhatHasEndedKeepsNothingAlive(t *testing.T) {
	for _, use := range []string{
		"(function() return x end)()",
		"pcall(function() return x end)",
		"pcall(function() (function() error(x and 'e') end)() end)",
		"local function down(n) if n > 0 then down(n - 1) end return x end down(50)",
		"coroutine.wrap(function() coroutine.yield(x) end)()",
		"pcall(coroutine.wrap(function() coroutine.yield(x) end))",
		"k(1, {x = x})",
		"pcall(function() k(1, {x = x, y = error()}) end)",
		"set = {}; set[x] = true; set[x] = nil",
	} {
		vm := withBorrower()
		var made weak.Pointer[lua.LUserData]
		vm.L.Register("make", func(L *lua.LState) int {
			value := L.NewUserData()
			made = weak.Make(value)
			L.Push(value)
			return 1
		})
		vm.L.Register("collected", func(L *lua.LState) int {
			runtime.GC()
			L.Push(lua.LBool(made.Value() == nil))
			return 1
		})
		source := "local function use() local x = make(); " + use + " end; (function() use() end)(); assert(collected())"
		if _, err := run(vm, source); err != nil {
			t.Errorf("%s: %v", use, err)
		}
	}
}
