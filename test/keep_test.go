package test

import (
	"strconv"
	"strings"
	"testing"
)

func TestKeptValuesFollowTheBuffersAndFilesThatTheyCameFrom(t *testing.T) {
	script := `local w, base = vk.load "data.csv", vk.keep("base", function() return vk.array("f32", {1, 2}) end)
local part = base:slice(0, 1)
local file = io.open("made.csv", "w") file:write "n\n30\n" file:close()
local double = vk.keep("double", function() return vk.map("w * 2", {w = w}) end)
local copy = vk.keep("copy", function() return part:clone() end)
local made = vk.keep("made", function() return vk.load "made.csv" end)
print("got", double:get(0), copy:get(0), made:get(0))
base:set(0, 99)
made:fill(31)
vk.save("made.csv", made)`
	p := startLive(t, "run --watch main.lua", "main.lua", script, "data.csv", "a\n1\n")
	edit := func(from, to string) {
		script = strings.Replace(script, from, to, 1)
		p.save("main.lua", script)
	}
	p.await("got\t2\t1\t30")
	edit(`30\n`, `40\n`)
	p.await("'made' is made anew, since made.csv has changed", "got\t2\t1\t40", "reloaded")
	edit("local file =", "--")
	p.await("got\t2\t1\t31", "reloaded")
	p.save("data.csv", "a\n7\n")
	p.await("'double' is made anew, since the contents of 'w' have changed", "got\t14\t1\t31", "reloaded")
	edit("{1, 2}", "{5, 6}")
	p.await("'base' is made anew, since its function has changed", "'copy' is made anew, since it uses 'base'", "got\t14\t5", "reloaded")
	edit("slice(0", "slice(1")
	p.await("'copy' is made anew, since 'part' has changed", "got\t14\t6", "reloaded")
	edit("local part", "base:fill(8) local part")
	p.await("got\t14\t8", "reloaded")
	expectCounts(t, p.interrupt(), map[string]int{"is made anew": 6})
}

func TestKeptNumbersAndBuffersStayInStep(t *testing.T) {
	const script = `local s = vk.keep("s", function() return {n = 0, c = vk.buffer("u32", 1)} end)
local function step(fault)
  vk.map("c + 1", {c = s.c}, {out = s.c})
  fault()
  s.n = s.n + 1
  assert(s.n == s.c:get(0), "out of step")
end
local function fine() end
local function stuck() print "stuck" while true do end end
`
	p := startLive(t, "run --watch main.lua", "main.lua", script+`vk.loop(function() step(stuck) end)`)
	p.await("stuck")
	for n, abandoned := range [][2]string{
		{`vk.loop(function() step(error) end)`, "could not reload"},
		{`step(stuck)`, "stuck"},
		{`vk.loop(function() step(function() print "slow" local t = vk.now() repeat until vk.now() > t + 0.05 end) end)`, "slow"},
	} {
		p.save("main.lua", script+`step(fine) print "good" vk.loop(function() step(fine) end, {fps = 100}) --`+strconv.Itoa(n))
		p.await("good", "reloaded")
		p.save("main.lua", script+abandoned[0])
		p.await(abandoned[1])
	}
	p.save("main.lua", script+`step(fine) print "last"`)
	p.await("last|out of step")
	expectCounts(t, p.interrupt(), map[string]int{"out of step": 0, "made anew": 0})
}

func TestAVariableThatIsNotKeptIsPointedOut(t *testing.T) {
	const script = `local rod = vk.keep("rod", function() return {now = vk.buffer("f32", 1)} end)
local now = rod.now
vk.loop(function() now = now:clone() print "frame" end, {fps = 100}) --`
	p := startLive(t, "run --watch main.lua", "main.lua", script)
	p.await("frame", "frame")
	p.save("main.lua", script+"2")
	p.await("what the loop assigns to 'now' is not kept", "reloaded")
	p.interrupt()
}

func TestJSONIsKeptAsItLoaded(t *testing.T) {
	const script = `vk.save("-", vk.keep("config", function() return vk.load "in.json" end), {as = "json"}) --`
	p := startLive(t, "run --watch main.lua", "main.lua", script, "in.json", `[null, {}, []]`)
	p.await(`\[\s*null,\s*\{\},\s*\[\]`)
	p.save("main.lua", script+"2")
	p.await(`\[\s*null,\s*\{\},\s*\[\]`, "reloaded")
	expectCounts(t, p.interrupt(), map[string]int{"vk.keep": 0})
}
