package vm

import (
	"context"
	"errors"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"
)

const dispatchLoop = `local k, x, y = k, {}, {}; for i = 1, ... do k(1024, {x = x, y = y, a = i}) end`

// installKernel makes k a userdata that can be called, as a kernel is.
func installKernel(L *lua.LState, dispatch *lua.LFunction) {
	kernel, metatable := L.NewUserData(), L.NewTable()
	metatable.RawSetString("__call", dispatch)
	metatable.RawSetString("__mul", L.NewFunction(func(*lua.LState) int { return 1 }))
	kernel.Metatable = metatable
	L.SetGlobal("k", kernel)
}

// quickDispatch reads its arguments and its caller's line, as a dispatch does.
func quickDispatch(L *lua.LState) int {
	count := 0
	Each(L.CheckTable(3), func(_, _ lua.LValue) { count++ })
	if _, line := Where(L); count != 3 || line != 1 {
		L.RaiseError("%d arguments from line %d", count, line)
	}
	return 0
}

// BenchmarkAgainstStock runs each loop in both interpreters, in turns, and reports the ratio of their times.
func BenchmarkAgainstStock(b *testing.B) {
	const turns = 100000
	for _, loop := range []struct {
		name, source string
		borrow       bool
	}{
		{"dispatch", dispatchLoop, true},
		{"dispatch-without-borrowing", dispatchLoop, false},
		{"arithmetic", `local s = 0; for i = 1, ... do s = (s + i * 0.5) / 2 end; assert(s > 0)`, false},
		{"operators", `local k = k; for i = 1, ... do local _ = k * 2 end`, false},
		{"calls", `local function f(a) return a end; for i = 1, ... do f(i) end`, false},
		{"pairs", `local t, s = {a = 1, b = 2, c = 3}, 0; for _ = 1, ... do for _, v in pairs(t) do s = s + v end end; assert(s == 6 * ...)`, false},
		{"list", `local t = {}; for i = 1, ... do t[#t + 1] = i end; for i, v in ipairs(t) do assert(i == v) end`, false},
	} {
		b.Run(loop.name, func(b *testing.B) {
			vm, stock := New(Options{}), lua.NewState()
			installKernel(stock, stock.NewFunction(quickDispatch))
			installKernel(vm.L, vm.L.NewFunction(quickDispatch))
			if loop.borrow {
				installKernel(vm.L, newBorrower(vm.L, quickDispatch))
			}
			ourCode, ourErr := vm.Load(loop.source, "loop")
			stockCode, stockErr := stock.LoadString(loop.source)
			var ours, theirs time.Duration
			for b.Loop() {
				if err := errors.Join(ourErr, stockErr); err != nil {
					b.Fatal(err)
				}
				start := time.Now()
				_, ourErr = Call(vm.L, ourCode, lua.LNumber(turns))
				middle := time.Now()
				stockErr = stock.CallByParam(lua.P{Fn: stockCode, Protect: true}, lua.LNumber(turns))
				ours, theirs = ours+middle.Sub(start), theirs+time.Since(middle)
			}
			b.ReportMetric(float64(ours)/float64(b.N*turns), "ns/op")
			b.ReportMetric(float64(ours)/float64(theirs), "x-stock")
		})
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		New(Options{})
	}
}

// BenchmarkInterrupt reports the time from Interrupt to the return of Call.
func BenchmarkInterrupt(b *testing.B) {
	vm := New(Options{})
	var total time.Duration
	for b.Loop() {
		asked := make(chan time.Time, 1)
		time.AfterFunc(time.Millisecond, func() {
			asked <- time.Now()
			vm.Interrupt(context.Canceled)
		})
		_, err := run(vm, "coroutine.wrap(function() while true do pcall(function() while true do end end) end end)()")
		if total += time.Since(<-asked); !errors.Is(err, context.Canceled) {
			b.Fatal(err)
		}
		vm.Resume()
	}
	b.ReportMetric(float64(total)/float64(b.N), "ns/op")
}
