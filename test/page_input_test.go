package test

import "testing"

func pageControls(t *testing.T, b *browser) {
	p := b.open(t, watched, "main.lua", `local x, last = vk.buffer("f32", 1), nil
vk.loop(function()
  local most = vk.param("most", 10, {min = 10, max = 20, step = 5})
  local values = table.concat({
    most, vk.param("some", 3, {min = 0, max = most, step = 2}), tostring(vk.param("wrap", false)), vk.param("text", "a"),
    table.concat(vk.param("wind", {1, 2}), ","), table.concat(vk.param("tint", {1, 0.5, 0, 0.25}, {color = true}), ","),
    vk.param("size", 32, {choices = {16, 32, "auto"}}),
  }, " ")
  if values ~= last then print(values) end
  last = values
  vk.show(x)
end, {fps = 50})`)
	p.expectPictures(1)
	const some = `.entry[aria-label=some]`
	p.expect(`$("`+some+`").value + $$(":invalid").length + text(".refusal").replaceAll("|", "")`, "30")

	// One drag goes on while it changes the limits of another control.
	from, middle, to := p.at(".slider", 0.02, 0.5), p.at(".slider", 0.5, 0.5), p.at(".slider", 0.98, 0.5)
	p.mouse(moveTo(from), press(0), moveTo(middle))
	p.expect(`$(".slider[aria-label=some]").max`, "15")
	p.mouse(moveTo(to), release(0))
	p.await("20 3 false a 1,2 1,0.5,0,0.25 32\n")

	for text, refusal := range map[string]string{"99": "is above the maximum of 20", "x": "is not a number", "2.5": "is not on a step of 2"} {
		p.enter(some, text)
		p.expect(`$("`+some+`").value + text(".refusal:not(:empty)")`, "3'"+text+"' "+refusal)
	}
	p.enter(some, "18")
	p.await("20 18 ")
	p.click(".moved .reset")
	p.await("10 10 ")

	p.click("[type=checkbox]")
	p.enter("textarea", "b c")
	p.enter(`[aria-label="wind y"]`, "-7")
	// The browser's own pickers are out of a test's reach.
	p.evaluate(`Object.assign($("[type=color]"), {value: "#0033ff"}).dispatchEvent(new Event("input"))`)
	p.evaluate(`Object.assign($("select"), {selectedIndex: 2}).dispatchEvent(new Event("change"))`)
	p.await("10 10 true b c 1,-7 0,0.2,1,0.25 auto\n")
	p.expectText("#state", "running")
}

// steeredScript prints each change of the button and of two keys, over a picture of 8 by 8.
const steeredScript = `local x, last = vk.range("u32", 64):view("u32", {8, 8}), "up"
vk.loop(function()
  local p = vk.pointer "grid"
  local now = (p.down and "down" or "up") .. (vk.key "a" and " a" or "") .. (vk.key "space" and " space" or "")
  if now ~= last then print(("%s at %g,%g from %g,%g"):format(now, p.x, p.y, p.start_x, p.start_y)) end
  last = now
  vk.show(x, {name = "grid"})
end, {fps = 50})`

func pagePointer(t *testing.T, b *browser) {
	p := b.open(t, watched, "main.lua", steeredScript)
	p.expectPictures(1)
	cell := func(x, y float64) place { return p.at(".steered .canvas", (x+0.5)/8, (y+0.5)/8) }
	p.mouse(moveTo(cell(1, 2)), press(0), moveTo(cell(6, 3)), release(0))
	p.await("down at 1,2 from 1,2", "up at 6,3 from 1,2")
	p.typeKeys("a")
	p.await("up a at", "up at")
	p.typeKeys(" ")
	p.await("up space at", "up at")

	// At twice the size about the middle, and then moved right by two cells of the fitted picture.
	p.scroll(cell(3.5, 3.5), -240)
	p.expectText(".zoom", "×2.0 · fit")
	p.mouse(moveTo(cell(1, 1)), press(2), moveTo(cell(3, 1)), release(2))
	p.mouse(moveTo(cell(0, 7)), press(0), release(0))
	p.await("down at 1,5 from 1,5", "up at")
	p.click(".zoom")

	// A whole click while no frame runs.
	p.click("#pause")
	p.expectText("#state", "paused")
	p.mouse(moveTo(cell(7, 7)), press(0), release(0))
	p.click("#pause")
	p.await("down at 7,7 from 7,7", "up at 7,7")
}

func pageTouch(t *testing.T, b *browser) {
	p := b.open(t, watched, "main.lua", `for _, name in ipairs {"a", "b", "c", "d"} do
  vk.show(vk.range("u32", 64):view("u32", {8, 8}), {name = name})
end`)
	p.resize(390, 700)
	p.expectPictures(4)
	at := func(across, down float64) object { return moveTo(p.at(".canvas", across, down)) }
	p.act(finger("one", at(0.3, 0.3), press(0), release(0)))
	p.expectText(".readout:not(:empty)", "row 2, column 2: 18")

	p.act(finger("one", at(0.4, 0.5), press(0), at(0.3, 0.5), at(0.2, 0.5), release(0)),
		finger("two", at(0.6, 0.5), press(0), at(0.7, 0.5), at(0.8, 0.5), release(0)))
	p.expect(`Math.round(parseFloat($(".zoom").textContent.slice(1)))`, "3")
	p.click(".zoom")

	p.expect(`getComputedStyle($(".canvas")).touchAction`, "pan-y")
	if !b.isFirefox { // whose simulated fingers scroll no page
		p.act(finger("one", at(0.5, 0.9), press(0), at(0.5, 0.6), at(0.5, 0.3), at(0.5, 0.1), release(0)))
		p.expect(`scrollY > 0`, "true")
	}
}
