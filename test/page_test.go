package test

import (
	"fmt"
	"strings"
	"testing"
)

// TestPage uses the preview in a browser. Its parts run one after another, and wait for what they expect.
func TestPage(t *testing.T) {
	t.Parallel()
	b := startBrowser(t)
	for _, part := range []struct {
		name string
		run  func(*testing.T, *browser)
	}{
		{"end", pageEnd}, {"lost connection", pageLostConnection}, {"pause", pagePause}, {"failed frame", pageFailedFrame}, {"broken shaders", pageBrokenShaders},
		{"layout", pageLayout}, {"values", pageValues}, {"ticks", pageTicks}, {"lone NaNs", pageLoneNaNs},
		{"charts", pageCharts}, {"slices", pageSlices}, {"saving", pageSaving},
		{"controls", pageControls}, {"pointer", pagePointer}, {"touch", pageTouch},
		{"trace in a loop", pageTraceInALoop}, {"trace by a rerun", pageTraceByARerun}, {"trace of a toy", pageTraceOfAToy},
	} {
		t.Run(part.name, func(t *testing.T) { part.run(t, b) })
	}
}

const (
	watched = "run --watch main.lua"
	// controlsAreDead holds when nothing on the page looks as if it could steer.
	controlsAreDead = `$$("#pause, #step, #params input").every((e) => e.matches(":disabled"))`
)

func pageEnd(t *testing.T, b *browser) {
	const script = `vk.loop(function()
  vk.show(vk.array("f32", {vk.param("n", 1), 2}))
  local file = io.open "fail"
  assert(not file, "the frame broke")
end, {fps = 20})`
	for _, c := range []struct {
		state, error string
		end          func(tab)
	}{
		{"failed", "the frame broke", func(p tab) { p.save("fail", ""); p.end(1) }},
		{"ended", "", func(p tab) { p.interrupt() }},
		{"disconnected", "", func(p tab) { p.must(p.cmd.Process.Kill()) }},
	} {
		p := b.open(t, "run --preview main.lua", "main.lua", script)
		p.expect(`text("#state, .label")`, "running|f32[2]")
		c.end(p)
		p.expectText("#state", c.state)
		p.expect(controlsAreDead, "true")
		p.expect(`text("#notice").startsWith("The program has")`, "true")
		p.expect(fmt.Sprintf(`text("#error").includes(%q) + " " + $("#error").hidden`, c.error), fmt.Sprint("true ", c.error == ""))
	}
}

func pageLostConnection(t *testing.T, b *browser) {
	p := b.open(t, watched, "main.lua", `vk.loop(function() vk.show(vk.buffer("f32", 2)) end, {fps = 20})`)
	p.evaluate(`await new Promise((closed, _, {prototype} = WebSocket, {send} = prototype) => prototype.send = function () {
		prototype.send = send;
		this.addEventListener("close", closed);
		this.close();
	})`)
	p.expect(`text("#state") + (text("#frames") > `+p.evaluate(`text("#frames")`)+` + 3)`, "runningtrue")
}

func pagePause(t *testing.T, b *browser) {
	p := b.open(t, watched, "main.lua", `local k, y = vk.kernel "k.comp", vk.buffer("f32", {1, 2})
vk.loop(function(frame)
  k(1, {y = y})
  vk.show(y, {range = {-vk.param("low", 1, {min = 1, max = 9, step = 1}), frame}})
end, {fps = 20})`, "k.comp", liveShader("", "1.0"))
	// The scale's upper end is the picture's frame.
	p.expect(`text("#frames") > 2`, "true")
	p.expect(`await (async () => {
		for (let i = 0; i < 20; i++, await drawn()) if (text("#frames") < +text(".high")) return "lags";
	})()`, "undefined")
	p.typeKeys(" ")
	p.expectText("#state", "paused")

	const stepNeeded = `text("#notice").includes("Step or resume")`
	p.click(".slider")
	p.expect(stepNeeded+` + text(".low")`, "true-1")
	p.click("#step")
	p.expect(stepNeeded+` + text(".low")`, "false-5")
	p.save("k.comp", liveShader("", "2.0"))
	p.expect(stepNeeded, "true")
	p.typeKeys(rightKey)
	p.expect(stepNeeded+` + " " + (text("#frames") === text(".high"))`, "false true")

	p.click("#step")
	p.typeKeys(" ")
	p.expectText("#state", "running")
	p.click(".slider")
	p.typeKeys(" ")
	p.expectText("#state", "paused")
}

func pageFailedFrame(t *testing.T, b *browser) {
	for _, args := range []string{watched, "run --preview main.lua"} {
		p := b.open(t, args, "main.lua", `local x = vk.buffer("f32", 4)
vk.loop(function() vk.show(x:slice(0, vk.param("count", 4))) end, {fps = 20})`)
		p.expectText("#state", "running")
		p.enter(".entry", "9")
		p.expectText("#state", "error")
		p.enter(".entry", "3")
		p.expectText("#state, .label", "running|f32[3]")
	}
}

func pageBrokenShaders(t *testing.T, b *browser) {
	good, broken := liveShader("", "1.0"), liveShader("", "oops")
	p := b.open(t, watched, "main.lua", `local a, b, y = vk.kernel "a.comp", vk.kernel "b.comp", vk.buffer("f32", 2)
vk.loop(function() a(1, {y = y}) b(1, {y = y}) vk.show(y) end, {fps = 20})`, "a.comp", good, "b.comp", good)
	p.expect(`text("#frames") > 1`, "true")
	p.save("a.comp", broken)
	p.expect(`text("#error").startsWith("a.comp:")`, "true")
	p.save("b.comp", broken)
	p.expect(`text("#reload").includes("b.comp")`, "true")
	p.save("a.comp", liveShader("", "2.0"))
	p.expect(`text("#error").startsWith("b.comp:") && /a\.comp.*b\.comp|b\.comp.*a\.comp/.test(text("#reload"))`, "true")
	p.save("b.comp", good)
	p.expectText("#state", "running")
}

// cutText lists the elements that reach past the window or past their parent, or that hide some of their text.
const cutText = `$$("body *").filter((e) => {
	const box = e.getBoundingClientRect(), room = e.parentElement.getBoundingClientRect();
	return box.width > 0 && (box.right > Math.min(innerWidth, room.right) + 1 || box.left < room.left - 1 ||
		e.clientWidth > 0 && e.scrollWidth > e.clientWidth + 1 || e.matches("textarea") && e.scrollHeight > e.clientHeight + 1);
}).map((e) => e.localName + "#" + e.id + "." + e.className)`

func pageLayout(t *testing.T, b *browser) {
	const markup = `<u>a & "b"</u>`
	script := `local heat = vk.array("f64", {{1e9 + 0.25, 0 / 0, 1 / 0}, {-1 / 0, 1e9, 1e9 + 0.5}})
local wave = vk.array("f32", {{0, 3, 1}, {1, 2, 4}, {4, 1, 2}, {2, 0, 3}})
local colours = vk.image("rgba32f", {2, 1}):write {0.1, 0.2, 0.7, 1, 0.9, 0.5, 0.1, 1}
local volume = vk.random("f32", {12, 16, 16})
vk.loop(function()
  vk.param("a_parameter_with_a_very_long_name_that_has_no_spaces", 0.1 + 0.2, {min = 0, max = 1})
  vk.param("` + strings.ReplaceAll(markup, `"`, `\"`) + `", ("some/long/path/"):rep(6))
  vk.param("tint", {1, 0.5, 0}, {color = true})
  vk.param("wind", {0.25, -0.5}, {min = -1, max = 1})
  vk.param("edges", "wrap", {choices = {"wrap", "clamp"}})
  vk.param("paused heating", true)
  vk.show(heat, {name = "pressure_after_the_second_projection_step"})
  vk.show(wave, {name = "velocity", as = "plot", labels = {"east", "north", [[` + markup + `]]}})
  vk.show(colours, {name = [[` + markup + `]]})
  vk.show(volume, {name = "density"})
  vk.show(volume:view("f32", {1024, 3}), {name = "particles", as = "scatter", channel = 2})
end, {fps = 5})`
	p := b.open(t, watched+" --profile", "main.lua", script)
	p.expect(`$$("figure").length + " " + $("#profile").hidden + " " + (text("#frames") > 1)`, "5 false true")
	p.save("main.lua", `error(("x"):rep(200) .. [[`+markup+`]])`)
	p.expectText("#state", "error")
	for _, width := range []int{1280, 390} {
		p.resize(width, 800)
		// Messages above the picture may still be arriving, and move it.
		aim := func() { p.mouse(moveTo(p.at(".canvas", 0.5, 0.7))) }
		p.repeatUntil(aim, `text("figure:first-child .readout")`, "row 1, column 1: 1000000000")
		p.screenshot(fmt.Sprint("layout-", width))
		p.expect(cutText, "")
	}
	p.expect(`$$("u").length + " " + text("figure:nth-child(3) .name")`, "0 "+markup)
	p.expect(`performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.href))`, "true")

	// A selection outlasts what would have been several updates of the table.
	const selectCalls = `getSelection().selectAllChildren($("tbody tr:last-child").children[2]) ?? getSelection()`
	selected, frame := p.evaluate(selectCalls), p.evaluate(`text("#frames")`)
	p.expect(`text("#frames") > `+frame+` + 6`, "true")
	p.expect(`getSelection()`, selected)
	p.evaluate(`getSelection().removeAllRanges()`)
	p.expect(fmt.Sprintf(`$("tbody tr:last-child").children[2].textContent === %q`, selected), "false")
}
