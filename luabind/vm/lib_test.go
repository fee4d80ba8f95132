package vm

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

// fails is a prelude: fails(f, ...) prints the message without its position and the function's name.
const fails = `local function fails(...) print((select(2, pcall(...)):gsub("^.-:%d+: ", ""):gsub(" to '.-'", ""))) end `

func TestStandardFunctions(t *testing.T) {
	sameAsLua(t, map[string]string{
		"tonumber": `
			for _, s in ipairs{"2e2", "1E-1", " 0x1f\n", "-0x10", "0b1", "0o7", "1_0", "", " ", "1 2", "e1", ".", "5.", "+.5", "1e999", "0x.8", "inf"} do
			  print(s, tonumber(s))
			end
			print(tonumber "5 \0x", tonumber("f\0g", 16), tonumber("ff", 16), tonumber("0x1f", 16), tonumber("8", 8), tonumber(" Z ", 36), tonumber(101, 2), tonumber({}), tonumber("", 2))`,
		"format": `
			print(("%5s|%-5s|%.2s|%5.1f|%+d|% d|%05d|%#x|%X|%#o|%.3d|%e|%G|%#g|%5c|%%|%i"):format(
			  "é", "b", "xyz", "2.25", 3, 4, -5, 255, -1, 8, 7, 12345.678, 1e-10, 1.5, 65, "12.9"))
			print(("%5f|%-6e|%G|%g|%g|%d|%s"):format(1 / 0, -1 / 0, 1 / 0, 1e5, 1e6, 2 ^ 53, 1e100), ("%q"):format("\r\0001\"\n\255"))`,
		"bad arguments": fails + `
			fails(string.format, "%d"); fails(string.format, "%d", "x"); fails(string.format, "%y", 1); fails(string.format, "%100d", 1)
			fails(string.rep); fails(string.char, 256); fails(ipairs); fails(select, 0); fails(tonumber, "1", 99); fails(math.random, 0)
			fails(table.concat, {1, {}}); fails(table.insert, {}, 1, 2, 3); fails(setmetatable, 1, {}); fails(next, {}, "gone")
			fails(setmetatable, setmetatable({}, {__metatable = 1}), {}); fails(rawset, {}, 0 / 0, 1); fails(nil)`,
		"bad patterns": fails + `
			for _, p in ipairs{"[a", "a%", "(a", "a)", "%b(", "%fa", "(a)%2", "[]"} do fails(string.match, "aa", p) end
			fails(string.gsub, "a", "a", "%2"); fails(string.gsub, "a", "a", {a = {}})`,
		"strings": `
			print(("é"):upper(), ("\200A"):lower(), ("abc"):byte(-1), select("#", ("abc"):byte(4)), ("abc"):sub(-9, 9), string.len(12))
			print(("abc"):find("", 9)); print(("a.b"):find(".", 1, true)); print(("abc"):gsub("", "-")); print(("a b"):gsub("%f[%w]", "^"))
			print(("x"):match("y")); for w in ("^a^b"):gmatch("^.") do print(w) end; print(("k=v"):gsub("()(%w)=", "%1%2"), ("").__index)`,
		"long strings": `
			for _, unit in ipairs{"", "a", "abcDEFg", ("xyz"):rep(30001) .. "!"} do
			  local long = unit:rep(math.ceil(3e5 / (#unit + 1)))
			  print(#long, long == (unit .. long):sub(1, #long), long:reverse():sub(131070, 131080), long:upper():sub(-70000, -69990))
			end`,
		"tables after nil": `
			local function popped() local t = {5, 3, 4, 1}; t[4] = nil; return t end
			local t = popped(); table.sort(t, function(a, b) return a > b end); print(unpack(t))
			t = popped(); print(table.remove(t), table.remove(t, 1), select("#", table.remove(t, 7)), unpack(t))
			t = popped(); table.insert(t, 2, 9); table.insert(t, 8); print(table.concat(t, ","), table.getn(t))
			t = popped(); table.insert(t, 0, 0); table.insert(t, 9, 9); print(unpack(t, 0, 9))
			print(select("#", table.remove{}), table.maxn{1, [7.5] = 1}, table.concat({[0] = "z", "a"}, "", 0, 1), table.concat({1}, "", 3))
			print(table.foreachi({7, 8}, print), table.foreach({k = 1}, function(k) return k end))`,
		"math": `
			print(math.log10(1000) == 3, math.fmod(-7, 3), math.mod(-7, 3), math.max(1, "10"), math.ldexp(3, 2), math.floor("2.5"), math.modf(-1 / 0))
			math.randomseed(7); local a, b = math.random(), math.random(1e6); math.randomseed(7)
			print(a == math.random(), b == math.random(1e6), math.random(3, 3), -math.huge)`,
		"base": `
			print(rawset({}, 1, "v")[1], select(-2, "a", "b", "c")); print(select(4, 1)); print(type(collectgarbage "count"))
			print(pcall(error)); print(pcall(error, "bare")); print(pcall(assert, false, "100%")); print(assert(1, 2))
			print(tostring(setmetatable({}, {__tostring = function() return "me" end})), xpcall(function() error(nil) end, type))`,
		"error levels": `
			local f = loadstring("local function check(level) error('e', level) end\nlocal function tail(level) return check(level) end\n" ..
			  "return function(level, far)\n(far and tail or check)(level) end", "=chunk")()
			for level = 0, 3 do print(select(2, pcall(f, level)), select(2, pcall(f, level, true))) end`,
		"load": `
			local pieces = {"return ", "4", "2"}; print(load(function() return table.remove(pieces, 1) end)())
			print(pcall(loadstring "error 'x'")); print(pcall(loadstring "\nerror 'x'")); print(pcall(loadstring("error 'x'", "@a.lua")))
			package.preload.m = function(...) return {...} end; print(require "m"[1], require "m" == package.loaded.m, require "table" == table)`,
		"dates": `
			print(os.date("!%a %A %b %B %c %C %d %D %e %F %g %G %H %I %j %m %M %p %r %R %S %T %u %U %V %w %W %x %X %y %Y %%", 1e9))
			local d = os.date("*t", 1e9); print(d.year, d.month, d.day, d.hour, d.min, d.sec, d.wday, d.yday, d.isdst, os.time(d))
			print(os.time{year = 2020, month = 14, day = 0}, os.difftime(5, 2), os.getenv "NO SUCH NAME", os.clock() >= 0, os.setlocale())`,
		"files": `
			local name = os.tmpname(); local f = assert(io.open(name, "w+b"))
			print(f:write("one\n", 2.5, " -3e2 0x10 x\r\n\nlast"), f:seek "set", f:read(), f:read("*n", "*n", "*n", "*n", "*l"))
			print(f:seek(), f:read(1), f:read(0)); f:seek "cur"; f:write "!"; print(f:seek("end", -2), f:read "*a", f:read "*a", f:read(0), f:read())
			print(io.type(f), f:close(), io.type(f), tostring(f), io.type(1), (pcall(f.read, f)))
			f = io.open(name, "a"); f:setvbuf "no"; f:write "+"; print(f:read()); for line in io.lines(name) do print(#line, line) end
			io.output(name); io.write "new"; io.close(); io.input(name); print(io.read "*a", io.open(name):write "x")
			print(os.rename(name, name .. "2"), os.remove(name .. "2"), (os.remove(name)), io.open "no/such/file")
			f = io.tmpfile(); f:write "scratch"; f:seek("set", 3); print(f:lines()(), io.stdout:close())`,
		"long lines": `
			local f = io.tmpfile(); f:write(("x"):rep(4095), "\n", ("y"):rep(4096), "\n", ("z"):rep(2e5)); f:seek "set"
			for line in f:lines() do print(#line, line:sub(-2)) end; f:seek "set"; print(#f:read(1e5), #f:read(1e6))
			print(table.concat({("a"):rep(7e4), 1, ("b"):rep(7e4)}, ", "):sub(69999, 70009))`,
		"processes": `
			local p = io.popen "echo piped"; print(p:read "*a", p:close(), os.execute "exit 3"); io.stdout:flush()
			p = io.popen("cat", "w"); p:write "through\n"; p:close()`,
		"debug": `
			local up = 1; local function named() return debug.getinfo(1), up end; local info = named()
			print(info.name, info.namewhat, info.what, info.currentline, info.linedefined, info.nups, info.func == named, debug.getinfo(print).what)
			print(debug.getupvalue(named, 1), debug.getinfo(99), debug.traceback("m"):match "^m\nstack traceback:\n", debug.traceback(true))
			local co = coroutine.create(function() coroutine.yield() end); coroutine.resume(co); print(debug.getinfo(co, 1).currentline)
			print(debug.getmetatable(setmetatable({}, {__metatable = 1})).__metatable, debug.getmetatable "".__index == string)`,
	})
}

func TestAdditions(t *testing.T) {
	prints(t, map[string]string{
		`print(bit.band(0xff0, 0x0ff, 0xf0), bit.bor(1, 2, 4), bit.bxor(5, 1), bit.bnot(0), bit.tobit(2 ^ 32 + 5), bit.tobit(2.5))`:   "240 7 4 -1 5 2",
		`print(bit.lshift(1, 31), bit.lshift(1, 33), bit.rshift(-1, 28), bit.arshift(-256, 4), require "bit" == bit)`:                 "-2147483648 2 15 -16 true",
		`local x = 0x12345678; print(bit.tohex(bit.rol(x, 8)), bit.tohex(bit.ror(x, 8)), bit.tohex(bit.bswap(x)), bit.tohex(-2, -2))`: "34567812 78123456 78563412 FE",

		`local t = table.pack(1, nil, 3); print(t.n, table.unpack(t, 1, t.n))`:         "3 1 nil 3",
		`print(xpcall(math.max, print, 1, 2))`:                                         "true 2",
		`print(load("return x", "n", "t", {x = 4})(), load "return 1" ())`:             "4 1",
		`print(math.log(2 ^ 29, 2), math.log(1000, 10), math.log(16, 4), math.log(1))`: "29 3 2 0",
		`print(math.atan(0, -1) == math.pi, ("ab"):rep(3, ","), ("%s"):format(true))`:  "true ab,ab,ab true",
		`print(#setmetatable({}, {__len = function() return 7 end}))`:                  "7",
		`print(0 / 0, -(0 / 0), ("%f"):format(0 / 0), 0.1 + 0.2, 2 ^ 53, 1e14, 1e-5)`:  "nan nan nan 0.30000000000000004 9007199254740992 1e+14 1e-05",
		`local t = {3, 1, "x", 2}; print((pcall(table.sort, t)), unpack(t))`:           "false 3 1 x 2",
	})
}

func TestNumbersReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		for _, n := range []float64{math.Float64frombits(random.Uint64()), float64(random.Int64() >> random.IntN(64))} {
			if back, ok := scalar.ParseNumber(FormatNumber(n)); !ok || back != n && !math.IsNaN(n) {
				t.Fatalf("%b prints as %s", n, FormatNumber(n))
			}
		}
	}
}

// writeFiles fills a new working directory.
func writeFiles(t *testing.T, contents map[string]string) {
	t.Chdir(t.TempDir())
	for path, text := range contents {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryWayInIsRepaired(t *testing.T) {
	const swap = "local p, q = 1, 2; p, q = q, p; return p .. q"
	writeFiles(t, map[string]string{"swap.lua": "\uFEFF" + swap})
	prints(t, map[string]string{
		`local source = "` + swap + `"
		 print(require "swap", dofile "swap.lua", loadfile "swap.lua"(), load(source)(), loadstring(source)())`: "21 21 21 21 21",
		`print(loadfile "gone.lua")`: "nil cannot open gone.lua: no such file or directory",
	})
}

func TestRequireLooksBesideTheCaller(t *testing.T) {
	writeFiles(t, map[string]string{
		"util.lua":           `return "working directory"`,
		"app/main.lua":       `print(require "util", require "lib.a", require "util", require "pack", (pcall(require, "absent")))`,
		"app/util.lua":       `print "once"; return "app"`,
		"app/lib/a.lua":      `return require "util" .. require "lib.b"`,
		"app/lib/b.lua":      `return require "util"`,
		"app/lib/util.lua":   `print "inner"; return "lib"`,
		"app/pack/init.lua":  `return ...`,
		"app/loop.lua":       `require "loop"`,
		"app/unfinished.lua": `error "midway"`,
	})
	var out strings.Builder
	var seen []string
	vm := New(Options{Stdout: &out, OnFile: func(path string) { seen = append(seen, filepath.ToSlash(path)) }})
	if _, err := run(vm, `dofile "app/main.lua"; io.open "data.txt"`); err != nil {
		t.Fatal(report(err))
	}
	if want := "once\ninner\napp\tliblib\tapp\tpack\tfalse\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
	for _, path := range []string{"app/main.lua", "app/lib/util.lua", "app/absent.lua", "data.txt"} {
		if !slices.Contains(seen, path) {
			t.Errorf("OnFile missed %s in %v", path, seen)
		}
	}
	for source, want := range map[string]string{
		`require "app.loop"`: "requires itself",
		`pcall(require, "app.unfinished"); require "app.unfinished"`: "midway",
	} {
		if _, err := run(vm, source); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestStreamsAndUnclosedFiles(t *testing.T) {
	writeFiles(t, nil)
	var out, messages strings.Builder
	var written []string
	vm := New(Options{
		Stdin: strings.NewReader("7 rest\n"), Stdout: &out, Stderr: &messages,
		OnWrite: func(path string) { written = append(written, path) },
	})
	_, err := run(vm, `
		io.write(io.read "n", ","); print(io.read "L"); io.stdout:write(1 / 0); io.stderr:write "note"
		io.open("early", "w"):write "seen"; assert(io.open "early":read() == "seen")
		for _ = 1, 2000 do io.open "early" end
		io.open("late", "w"):write "kept"`)
	if err != nil {
		t.Fatal(report(err))
	}
	if open, _ := os.ReadDir("/dev/fd"); len(open) > 900 {
		t.Errorf("%d dropped files are still open", len(open))
	}
	if err := vm.Close(); err != nil {
		t.Fatal(err)
	}
	late, _ := os.ReadFile("late")
	if got := fmt.Sprintf("%q %s %s %v", out.String(), messages.String(), late, written); got != `"7, rest\n\ninf" note kept [early late]` {
		t.Error(got)
	}
}

func TestDroppedProcessesAreReaped(t *testing.T) {
	prints(t, map[string]string{`
		local pid = io.popen "echo $$":read "*n"
		print(os.execute("for i in $(seq 2000); do kill -0 " .. pid .. " || exit 0; sleep 0.01; done; exit 1"))`: "0"})
}

func TestCloseReportsLostData(t *testing.T) {
	vm := New(Options{})
	// The reader says when it has closed its end.
	_, err := run(vm, `local gone = os.tmpname()
		pipe = io.popen("exec <&-; rm " .. gone, "w")
		while os.rename(gone, gone) do end
		pipe:write "data"`)
	if err != nil {
		t.Fatal(err)
	}
	if err := vm.Close(); !strings.Contains(fmt.Sprint(err), "broken pipe") {
		t.Errorf("got %v", err)
	}
}

func TestNoSystem(t *testing.T) {
	writeFiles(t, map[string]string{"secret.lua": "return 1"})
	_, err := run(New(Options{NoSystem: true}), `
		assert(not (io or os or dofile or loadfile))
		for _, name in ipairs{"io", "os", "secret"} do assert(not pcall(require, name), name) end
		assert(load "return bit.bor(1, 2)" () == 3)`)
	if err != nil {
		t.Error(err)
	}
}
