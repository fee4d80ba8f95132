package vm

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

// refuseInternalError fails on what a Go panic turns into.
func refuseInternalError(t *testing.T, err error) {
	if strings.Contains(fmt.Sprint(err), "internal error: ") {
		t.Fatal(err)
	}
}

// FuzzScript compiles any text, and runs it without libraries for a moment.
func FuzzScript(f *testing.F) {
	for _, source := range []string{
		"local a, b = {1, x = ...}, 0x1p4; a.x, b = b, a[1] or -#'\\x41' return a, b",
		"for i = 1, 2 do if i > 1 then goto on end local f = function(...) return i, arg end f() ::on:: end",
		"--[==[ ]==] repeat local s = [[a]] .. 1 until s while not nil do break end",
		"local t = {} function t:m(n) return n and self:m() end for k in t.m, t do end",
	} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		vm := New(Options{NoSystem: true})
		fn, err := vm.Load(source, "fuzz")
		if err == nil {
			fn.Env = NewList(nil)
			defer time.AfterFunc(2*time.Millisecond, func() { vm.Interrupt(context.Canceled) }).Stop()
			_, err = Call(vm.L, fn, lua.LTrue)
		}
		refuseInternalError(t, err)
	})
}

// FuzzStringFunctions hands any text to the parsers of patterns, replacements, formats and dates.
func FuzzStringFunctions(f *testing.F) {
	f.Add("a(b)=1", "^(%a-)%b()()[^%d-]%f[%w]%1?", "%1%%", 2.5)
	f.Add("text", "%-5.2s %#x %+08.3g %q", "", -1.0)
	f.Fuzz(func(t *testing.T, subject, pattern, replacement string, n float64) {
		vm := New(Options{})
		defer time.AfterFunc(20*time.Millisecond, func() { vm.Interrupt(context.Canceled) }).Stop()
		s, p, number := lua.LString(subject), lua.LString(pattern), lua.LNumber(n)
		for name, args := range map[string][]lua.LValue{
			"string.find": {s, p, number}, "string.gsub": {s, p, lua.LString(replacement)},
			"string.format": {p, s, number, number, s}, "os.date": {p, number}, "_G.tonumber": {s, number},
		} {
			library, function, _ := strings.Cut(name, ".")
			_, err := Call(vm.L, vm.L.GetField(vm.L.GetGlobal(library), function), args...)
			refuseInternalError(t, err)
		}
	})
}

// FuzzNumber checks that whatever reads as a number prints so that it reads back.
func FuzzNumber(f *testing.F) {
	for _, text := range []string{" 010 ", "-0x.8p1", "1e309", ".5e-3"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, isNumber := scalar.ParseNumber(text)
		if back, ok := scalar.ParseNumber(FormatNumber(n)); isNumber && !math.IsNaN(n) && (!ok || math.Float64bits(back) != math.Float64bits(n)) {
			t.Errorf("%q is %v, but prints as %s", text, n, FormatNumber(n))
		}
	})
}
