package vm

import (
	"fmt"
	"strings"
	"testing"
)

// numbered joins count copies of a format, each with its number from 1.
func numbered(format string, count int) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, format, i+1)
	}
	return out.String()
}

// sameAsLua checks that each script prints what lua5.1 prints for it.
func sameAsLua(t *testing.T, scripts map[string]string) {
	for name, script := range scripts {
		t.Run(name, func(t *testing.T) {
			want := reference(t, script)
			if got := output(t, script); got != want || want == "" {
				t.Error(firstDifference(got, want))
			}
		})
	}
}

// prints checks scripts that lua5.1 cannot judge against the given output, with spaces for tabs and newlines.
func prints(t *testing.T, scripts map[string]string) {
	t.Helper()
	for script, want := range scripts {
		if got := strings.Join(strings.Fields(output(t, script)), " "); got != want {
			t.Errorf("%.200s\n got %s\nwant %s", script, got, want)
		}
	}
}

// Each case is named for the repair that makes it pass.
func TestRepairsOfTheCompiler(t *testing.T) {
	sameAsLua(t, map[string]string{
		"assignThroughTemporaries rotation": `local r, g, b = "r", "g", "b"; r, g, b = g, b, r; print(r, g, b)`,
		"assignThroughTemporaries key": `
			local i, t = 1, {}; t[i], i, t[i + 1] = "a", 7, "b"; i, t[i] = 9, "c"; print(i, t[1], t[2], t[7], t[9])`,
		"assignThroughTemporaries or":        `local on, size = true, 4; size = (on or 1) and size * 2; print(size)`,
		"assignThroughTemporaries varargs":   `(function(...) local a, b = 1, 2; a = (...); print(a, b) end)(5, 6)`,
		"assignThroughTemporaries parameter": `(function(n) local keep = 3; n = (math.abs(n)); print(n, keep) end)(-2)`,
		"assignThroughTemporaries constant":  `local t = {}; print((pcall(function() local u = t; ("x").y = 1 end)), t.y)`,
		"assignThroughTemporaries late key": `
			local n, t = 0, {}; local function take() n = n + 1; return "v" end; t[n] = take(); print(t[0], t[1])`,
		"hideLocalFromItsInitializer": `local f = "outer"; local f = function() return f end; print(f())`,
		"evaluateIteratorOutsideLoop nils": `
			do local a, b, c, d = 1, 2, 3, 4 end
			local function step(state, i) if i == nil then return tostring(state) end end
			for v in step do print(v) end`,
		"evaluateIteratorOutsideLoop calls": `local function get() return ipairs end; for i, v in get(){"a"} do print(i, v) end`,
		"startWithoutJump for":              `for _ in ipairs{1, 2} do if nil then print "no" end print "turn" end print "end"`,
		"startWithoutJump repeat":           `local n = 0; repeat if false then n = 9 end n = n + 1 until n > 2; print(n)`,
		"startWhileWithoutJump": `
			local n = 0; print "start"; while true do if false then n = 0; print(n) end n = n + 1; if n > 2 then break end end
			while nil and n or false or n < 6 do n = n + 1 end print(n)`,
		"closeUpvaluesAfter": `
			local get; for i = 1, 3 do do local v = i; get = function() return v end; break end end
			local a, b, c, d, e, f = 0, 0, 0, 0, 0, 0; print(get())`,
		"foldAsLuaDoes":           `print(("%.17g %.17g %.17g"):format(10 ^ 308, 1 % 0.1, 1.1 ^ 50))`,
		"infinite numerals":       `print(1e400, -1e400); local zero = 0; print(zero, 1 / -zero)`,
		"cutKeyedFieldToOneValue": `local function two() return 1, 2 end; local t = {"a", k = two()}; print(t[1], t[2], t.k)`,
		"storeEachBatchOnce key":  "local n = 4; print(unpack{" + numbered("%d, ", 100) + "a = n * 2, b = {n}})",
		"storeEachBatchOnce call": "print(unpack{" + numbered("%d, ", 50) + "('ab'):byte(1, 2)})",
		"splitLongConstructor": "local up = 'u'; local t = (function(...) return {" + numbered("%d, ", 26000) +
			"up, k = {up}, nil, ...} end)('x', nil, 'z'); print(t[1], t[25551], t.k[1], unpack(t, 26000, 26006))",
		"poolLater": "local t = {} " + numbered("t[%d] = 'v%[1]d' ", 4000) +
			"for i = 1, 2 do print(t[i * 2000], -0.5 and 'a' .. 1, ('x'):rep(2), ({k = 1 < 2}).k) end",
		"poolNameLater": "local up = 'u'; (function(...) " + numbered("g%d = %[1]d ", 4000) +
			"function late() return g4000 end g1, g2, up = g2, g1, up .. g3; print(g1, g2, up, late(), arg.n, absent or up) end)(1)",
		"repairCode tail call": `local function f(_, ...) return arg end; print((function() return f(1, 2) end)().n)`,
		"numeral":              `print(0017, 00.5, 0xff, 0Xa, 1E+2, 5., 0x1p4, 1 .. 2, (loadstring "return 1e"), (loadstring "return 3..2"))`,
		"quoted":               "print('\\0659\\\r\nb', (loadstring [[return '\\256']]), '//+=&')",
		"comment":              "--[=no bracket\nprint(1) --[==[ != ]] ]==] print([[a & b]])\f\v",
	})
	prints(t, map[string]string{
		`local zero, minus, product = 0, -0, 0 * -1; print(zero, 1 / minus, 1 / product)`: "0 -inf -inf",
		`for k in next, {x = 1}, nil, print "once" do local v = k; print(v) end`:          "once x",
	})
}

func TestGoto(t *testing.T) {
	prints(t, map[string]string{
		`local n = 0; local function up() n = n + 1 end; goto on; ::on:: up(); print(n)`:                      "1",
		`for i = 1, 3 do if i == 2 then goto continue end local twice = 2 * i; print(twice) ::continue:: end`: "2 6",
		`local i = 0; ::top:: if false then print "no" end i = i + 1; if i < 3 then goto top end print(i)`:    "3",
		`local fs, i = {}, 1; ::again:: local v = i; fs[i] = function() return v end
		 i = i + 1; if i < 3 then goto again end print(fs[1](), fs[2]())`: "1 2",
		`local fs = {}; for i = 1, 2 do do local v = i; fs[i] = function() return v end; goto next end ::next:: end
		 print(fs[1](), fs[2]())`: "1 2",
	})
}

func TestRepairsOfTheInterpreter(t *testing.T) {
	sameAsLua(t, map[string]string{
		"arithmetic": `
			local five, inf, ten = 5, math.huge, 10
			print("011" + 1, -"010", " 0x10 " * 1, five % -3, five % inf ~= five % inf, ten ^ 308 == 1e308, (pcall(function() return "1_0" + 1 end)))`,
		"number":        `local zero, minus = 0, -1; print(1 / (zero * minus), zero * minus)`,
		"concatenate":   `print(math.huge .. "|" .. 1e15 .. "|" .. 2.5e-7 .. -1 / 0)`,
		"startCounting": `for i = "1", "3", "2" do print(i) end`,
		"stepInPlace": `
			local step, list = ipairs{}, {"a", false, "c", [0] = "z"}
			for i, v, none in step, list, -1 do print(i, v, none) end; for i in step, list, "1" do print(i) end
			for k, v, none in next, {x = false} do print(k, v, none) end
			print((pcall(function() for _ in next, list, "gone" do end end)), (pcall(function() for _ in next, 1 do end end)))`,
		"insertCallable": `
			local t = setmetatable({}, {__add = 1, __call = function(self, ...) return type(self), ... end}); print(t(1, nil))
			for _, f in ipairs{function() return t + 1 end, function() t.x() end, function() for _ in 5 do end end} do
			  print((select(2, pcall(f)):match "attempt.*"))
			end`,
		"storeList": `local t = {[40] = "k", ` + numbered("%d, ", 39) + `}; print(#t, t[40])`,
		"protect keeps open": `
			local count = 0; local function bump() count = count + 1 end
			pcall(function() local t; return t.x end); bump(); bump(); print(count)`,
		"protect closes": `
			local get; xpcall(function() local secret = "kept"; get = function() return secret end; error() end, type)
			select(1, 1, 2, 3, 4, 5, 6); print(get())`,
		"unwindTo": `
			local function down(n) if n == 0 then return (pcall(nil)) end return (down(n - 1)) end
			for n = 1, 40 do print(down(n), pcall(down, n)) end`,
		"deepen": `local function sum(n) if n == 0 then return 0 end return n + sum(n - 1) end
			print(sum(15000), coroutine.wrap(sum)(15000))`,
		"tail calls": `local function spin(n) if n == 0 then return "done" end return spin(n - 1) end; print(spin(1e5))`,
		"skipRemovedStart": `
			local t, seen = {}, 0; for i = 1, 100 do t["k" .. i] = i end
			for k in pairs(t) do t[k] = nil; next(t); seen = seen + 1 end
			t.k1, t.k50 = 1, 2; while next(t) do t[next(t)] = nil; seen = seen + 1 end; print(seen)`,
		"length": `
			local t = {}; t[3] = 1; print(#t); t[1] = 1; t[2] = 1; print(#t, #{1, nil, 3}, #{1, nil, 3, nil}, #{[1000] = 1})`,
	})
}

func TestCoroutines(t *testing.T) {
	sameAsLua(t, map[string]string{
		"missing values are nil": `
			local co = coroutine.wrap(function() local a, b, c = coroutine.yield(); print(a, b, c) end); co(); co(1)`,
		"yield in a tail call": `
			local co = coroutine.wrap(function(...) return coroutine.yield(...) end); print(co(1, 2)); print(co(3, nil))`,
		"yield inside pcall": `
			print(coroutine.wrap(function() local ok = pcall(coroutine.yield, 1); return ok, "went on" end)())`,
		"yield inside a metamethod": `
			local t = setmetatable({}, {__index = function() return coroutine.yield() end})
			print((coroutine.resume(coroutine.create(function() return t.x end))), (pcall(coroutine.yield)))`,
		"error under wrap": `
			local co, get = coroutine.wrap(function() local v = 5; get = function() return v end; error{} end)
			print((pcall(co)), (pcall(co)), _G.get(), coroutine.running())`,
		"status": `
			local outer; outer = coroutine.create(function()
			  print(coroutine.status(outer), coroutine.resume(outer))
			  coroutine.wrap(function() print(coroutine.status(outer), coroutine.resume(outer)) end)()
			end)
			print(coroutine.status(outer)); coroutine.resume(outer); print(coroutine.status(outer), coroutine.resume(outer))`,
	})
}

func TestSourceAsPeopleSaveIt(t *testing.T) {
	prints(t, map[string]string{
		"\uFEFFprint(1)": "1",
		"\uFEFF#!/usr/bin/env vkscript\r\nprint(#[[a\r\nb]], debug.getinfo(1).currentline)\r\n": "3 3",
		`print("\x41\x7a1", ("\xff"):byte(), "\\x41")`:                                          `Az1 255 \x41`,
	})
}
