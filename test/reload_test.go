package test

import "testing"

func TestWatchOpensTheDeviceThatAScriptClosed(t *testing.T) {
	const script = `print(vk.keep("x", function() return vk.array("u8", {7}) end)) vk.device():close() print "closed"`
	p := startLive(t, "run --watch main.lua", "main.lua", script)
	p.await(`\{7\}`, "closed")
	p.save("main.lua", script+"\n")
	p.await(`\{7\}`, "reloaded main.lua")
	p.interrupt()
}

func TestAKeptValueFollowsTheParameterThatItRead(t *testing.T) {
	const script = `local outer = vk.keep("outer", function()
  return {vk.keep("x", function() print "made" return vk.buffer("u8", vk.param("size", 2)) end)}
end)
vk.show(outer[1], {name = "x"})`
	c := connectPreview(startLive(t, "run --watch main.lua", "main.lua", script))
	c.untilPicture("x", "\x00\x00")
	c.save("main.lua", script+"\n")
	c.await("reloaded main.lua")
	c.ask(`{"do": "set", "name": "size", "value": 3}`)
	c.await("reloaded a parameter")
	c.untilPicture("x", "\x00\x00\x00")
	expectCounts(t, c.interrupt(), map[string]int{"made\n": 2})
}

func TestAFailedVersionDoesNotRewindTheLoop(t *testing.T) {
	p := startLive(t, "run --watch main.lua", "main.lua", `local last = -1
vk.loop(function(frame) print(frame == last + 1 and "next" or "rewound") last = frame end, {fps = 100})`)
	p.await("next", "next")
	p.save("main.lua", `vk.loop(function() return false end) error "late"`)
	p.await("keeps running", "next")
	expectCounts(t, p.interrupt(), map[string]int{"rewound": 0})
}

func TestWatchFollowsAShaderFirstLoadedWhileTuning(t *testing.T) {
	p := startLive(t, "run --watch main.lua", "k.comp", liveShader("", "1.0"), "tuned.comp", liveShader("", "N"), "main.lua", `
local y, k = vk.buffer("f32", 2)
vk.tune(vk.kernel("tuned.comp", {defines = {N = 0}}), {defines = {N = {1}}}, function(variant)
  k = k or vk.kernel "k.comp"
  variant(1, {y = y})
end)
vk.loop(function(frame) k(1, {y = y}) print("y=" .. y:get(1)) end, {fps = 50})`)
	p.await("y=1", "y=1")
	p.save("k.comp", liveShader("", "2.0"))
	p.await("y=2")
	p.interrupt()
}

func TestAnUnknownSettingFailsARunThatCanReload(t *testing.T) {
	t.Parallel()
	script := writeFiles(t, "main.lua", `vk.loop(function() vk.param("gain", 1) end)`)
	for _, mode := range []string{"--watch", "--preview"} {
		vkscript(t, nil, "run", script, mode, "--frames", "2", "--set", "gian=1").expect(t, 1, "did you mean 'gain'?")
	}
}
