package test

import (
	"fmt"
	"testing"
)

// trace picks the middle of a picture, and waits for a summary that holds the text.
func (p tab) trace(name, want string) {
	p.Helper()
	card := fmt.Sprintf(`figure:has([aria-label=%q]) `, name)
	p.click(card + ".pick")
	p.click(card + ".canvas")
	p.expect(fmt.Sprintf(`text("#traced").startsWith(%q) && text("#trace-summary").includes(%q) || text("#trace")`, name, want), "true")
	p.click("#close-trace")
}

const addOneByParity = `#version 450
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform A { uint parity; };
void main() {
  uint i = 8 - gl_GlobalInvocationID.x;
  float next = x[i] + 1.0;
  if (i % 2 == parity) y[i] = next;
}`

func pageTraceInALoop(t *testing.T, b *browser) {
	p := b.open(t, watched+" --validate", "main.lua", `local k = vk.kernel "k.comp"
local function grid() return vk.buffer("f32", {3, 3}) end
local now, next, filled, recorded, still = grid(), grid(), grid(), grid(), grid()
local commands = vk.command_buffer():record(function() k(9, {x = now, y = recorded, parity = 0}) end)
vk.loop(function(frame)
  assert(now:get(4) == frame, "a rehearsal has left its mark")
  vk.show(now:slice(3, 3):view("f32", {1, 3}), {name = "early"})
  k(9, {x = now, y = next, parity = 0})
  k(9, {x = now, y = next, parity = 1})
  now, next = next, now
  k(9, {x = now, y = filled, parity = 0})
  filled:fill(1)
  commands:submit()
  for name, value in pairs {filled = filled, recorded = recorded, still = still} do vk.show(value, {name = name}) end
end, {fps = 20})`, "k.comp", addOneByParity)
	p.expectPictures(4)
	p.trace("early", "Thread (4, 0, 0) of k.comp wrote it")
	p.expectText("#state", "paused")
	p.expect(`text("#trace-summary").endsWith("main.lua:8.")`, "true")
	p.expect(`$$(".source").at(-1).textContent + $$(".steps").at(-1).textContent ===
		"  if (i % 2 == parity) y[i] = next;-> true; y[4] = " + text("#frames") || text("#trace")`, "true")
	p.trace("filled", "at main.lua:12: it is a fill")
	p.trace("recorded", "recorded dispatches cannot be traced")
	p.trace("still", "Nothing wrote it")
	p.interrupt()
}

func pageTraceByARerun(t *testing.T, b *browser) {
	p := b.open(t, "run --preview --validate main.lua", "main.lua", `local volume = vk.image("r32f", {6, 6}, {mips = 2, layers = 3})
vk.glsl [[ layout(r32f) writeonly uniform image2DArray m;
  void main() { ivec3 at = ivec3(gl_GlobalInvocationID); imageStore(m, at, vec4(at.z)); } ]]({3, 3, 3}, {m = volume:level(1)})
vk.show(volume, {name = "volume"})
vk.show(vk.map("x * 2", {x = vk.range("f32", 9):view("f32", {3, 3})}), {name = "mapped"})
vk.show(vk.array("f32", {{1}}), {name = "given"})
local grid = vk.buffer("u32", {4, 3})
vk.glsl "buffer G { uint g[]; }; void main() { g[gl_GlobalInvocationID.x] = 7; }" (12, {g = grid})
vk.show(grid:permute():narrow(1, 3, 3, -1), {name = "view"})`)
	p.await("stays up")
	p.expectPictures(4)
	for _, slider := range []string{".axis .slider", ".axis + .axis .slider"} {
		p.mouse(moveTo(p.at(slider, 0.95, 0.5)), press(0), release(0))
	}
	p.expectText(".position", "level: 1 (0 to 1)|layer: 2 (0 to 2)")
	p.trace("volume", "Thread (1, 1, 2)")
	p.evaluate(`$("#trace").hidden = false`)
	for _, width := range []int{390, 1280} {
		p.resize(width, 800)
		p.expect(cutText, "")
		p.screenshot(fmt.Sprint("trace-", width))
	}
	p.click("#close-trace")
	p.trace("mapped", "at main.lua:5")
	p.trace("given", "the host wrote it")
	p.trace("view", "Thread (7, 0, 0) of main.lua:8")
	p.interrupt()
}

func pageTraceOfAToy(t *testing.T, b *browser) {
	p := b.open(t, "toy image.glsl --size 3x3 --fps 10", "image.glsl", mainImage("O = vec4(fwidth(U), U);"))
	p.expectPictures(1)
	p.trace("image", "Thread")
	p.expect(`$$(".file").length + text(".file") + text(".source").includes("O = vec4(fwidth(U), U);")`, "1image.glsltrue")
	p.expect(`text(".steps").includes("O = {1, 1, 1.5, 1.5}") && !text("#trace").includes("toy_")`, "true")
}
