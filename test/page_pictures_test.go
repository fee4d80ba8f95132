package test

import (
	"fmt"
	"testing"
)

// show has the script show a value, and waits for the page to have it.
func (p tab) show(name, value, options string) {
	p.Helper()
	p.save("main.lua", fmt.Sprintf("vk.show(%s, {name = %q, %s})", value, name, options))
	p.expect(`text(".name") + " " + !!text(".label")`, name+" true")
}

func (b *browser) openEmpty(t *testing.T) tab {
	p := b.open(t, watched+" --preview", "main.lua", "")
	p.expectText("#state", "idle")
	return p
}

// expectPictures waits until so many are drawn, and the page has settled round them.
func (p tab) expectPictures(count int) {
	p.Helper()
	p.expect(`$$(".label:not(:empty)").length`, fmt.Sprint(count))
}

func (p tab) expectReadout(across, down float64, want string) {
	p.Helper()
	p.mouse(moveTo(place{}), moveTo(p.at(".canvas", across, down))) // a mouse that stays where it is sends nothing
	p.expectText(".readout", want)
}

func (p tab) expectColour(across, down float64, want string) {
	p.Helper()
	p.expect(fmt.Sprintf(`((c, side = Math.min(c.width, c.height)) => c.getContext("2d").getImageData(
		c.width / 2 + (%v - 0.5) * side, c.height / 2 + (%v - 0.5) * side, 1, 1).data)($(".canvas"))`, across, down), want)
}

func pageValues(t *testing.T, b *browser) {
	p := b.openEmpty(t)
	p.show("bytes", `vk.image("rgba8", {2, 2}):write "\1\2\3\4\138\255\51\0........"`, "")
	p.expectReadout(0.7, 0.2, "x 1, y 0: 0.541, 1, 0.2, 0")
	p.expectColour(0.6, 0.1, "138,255,51,255")

	p.show("signed", `vk.image("r8_snorm", {3}):write "\0\128\127"`, "")
	p.expectReadout(0.5, 0.5, "position 1: -1")

	p.show("gamma", `vk.image("rgba8_srgb", {1, 1}):write "\188\255\1\51"`, "")
	p.expectReadout(0.5, 0.5, "x 0, y 0: 0.503, 1, 0.000304, 0.2")
	p.expectColour(0.1, 0.1, "188,255,1,255")

	p.show("packed", `vk.image("r11f_g11f_b10f", {1, 2}):write {0, 0, 0, 0.5, 2, 96}`, "")
	p.expectReadout(0.5, 0.7, "x 0, y 1: 0.5, 2, 96")

	p.show("halves", `vk.image("rgba16f", {1, 1}):write {1, 0.5, -2, 2 ^ -24}`, "")
	p.expectReadout(0.7, 0.2, "x 0, y 0: 1, 0.5, -2, 5.9604645e-8")
	p.expectColour(0.6, 0.1, "255,128,0,255")

	p.show("wide", `vk.buffer("i64", {1, 1}):write "\1\0\0\0\0\0\0\64"`, "")
	p.expectReadout(0.5, 0.5, "row 0, column 0: 4611686018427387905")

	p.show("odd", `vk.array("f32", {{0 / 0, 1 / 0, 0.1}, {-1 / 0, 5, 6}, {7, 8, 9}})`, "")
	p.expectReadout(0.9, 0.2, "row 0, column 2: 0.1")
	p.expectText(".flags span, .legend span", "1 NaN|1 +∞|1 −∞|0.1|9")
	p.expectColour(0.1, 0.1, "255,0,255,255")
	p.expectColour(0.4, 0.1, "0,255,255,255")

	p.show("ramp", `vk.range("u32", 1e6):view("u32", {1000, 1000})`, "")
	p.scroll(p.at(".canvas", 0.5, 0.5), -2000)
	p.expect(`$(".zoom").hidden`, "false")
	p.mouse(moveTo(p.at(".canvas", 0.9, 0.9)))
	p.expect(`/^row 50[0-3], column 50[0-3]: 50[0-3]50[0-3]$/.test(text(".readout"))`, "true")
}

func pageTicks(t *testing.T, b *browser) {
	p := b.openEmpty(t)
	// This keeps the labels of the latest drawing's vertical axis.
	p.evaluate(`(({prototype}, {clearRect, fillText} = prototype) => Object.assign(prototype, {
		clearRect(...args) { window.ticks = []; clearRect.apply(this, args); },
		fillText(...args) { if (this.textAlign === "right") ticks.push(args); fillText.apply(this, args); },
	}))(CanvasRenderingContext2D)`)
	for _, ends := range [][2]string{{"999.8", "1000.2"}, {"1e15", "1e15 + 64"}, {"1e-9", "1.0001e-9"}, {"-1e308", "1e308"}} {
		p.show(ends[0], fmt.Sprintf(`vk.array("f64", {%s, %s})`, ends[0], ends[1]), "")
		p.expect(fmt.Sprintf(`ticks.length > 3 && new Set(ticks.map(([label]) => label)).size === ticks.length &&
			ticks.every(([label, x, y]) => x > label.length * 6.6 &&
				Math.abs(y - 14 - ((%[2]s) / 2 - label / 2) / ((%[2]s) / 2 - (%[1]s) / 2) * ($(".canvas").clientHeight - 40)) < 1) || ticks`,
			ends[0], ends[1]), "true")
	}
	p.show("narrow", `vk.array("f32", {{999.98, 1000.02}})`, "")
	p.expectText(".legend span", "999.98|1000.02")
}

func pageLoneNaNs(t *testing.T, b *browser) {
	p := b.openEmpty(t)
	p.show("nans", `(function(x) for i = 1, 5 do x:set(i * 700001, 0 / 0) end return x end)(vk.buffer("f32", {2048, 2048}))`, "")
	p.expectText(".flags", "5 NaN")
	p.expect(`count($(".canvas"), 0xffff00ff) >= 5 * 9`, "true")
	p.screenshot("nans")
}

func pageCharts(t *testing.T, b *browser) {
	p := b.openEmpty(t)
	p.show("lines", `vk.array("f64", {{1, 2}, {1 / 3, 4}, {0 / 0, 6}})`, `as = "plot", labels = {"prey", "hunters"}`)
	p.expectText(".key span, .flags", "1 NaN|prey|hunters")
	p.expectReadout(0.5, 0.5, "position 1: prey 0.3333333333333333, hunters 4")

	p.show("dots", `vk.array("f32", {{-1, -1}, {9, 9}, {4, 4}, {1 / 0, 0}})`, `as = "scatter"`)
	p.expect(`count($(".canvas"), 0xff54b4ff) >= 3 * 9`, "true")
	p.expectText(".flags", "1 +∞")
	middle := p.at(".canvas", 0.5, 0.5)
	p.mouse(moveTo(place{middle.X + 13, middle.Y - 6})) // the margins differ
	p.expectText(".readout", "position 2: 4, 4")
}

func pageSlices(t *testing.T, b *browser) {
	p := b.openEmpty(t)
	p.show("volume", `vk.image("r32f", {1, 1, 3}):write {10, 20, 30}`, "")
	p.expectReadout(0.5, 0.5, "x 0, y 0: 10")
	p.click(".axis .slider")
	p.expectText(".position", "z: 1 (0 to 2)")
	p.expectReadout(0.5, 0.5, "x 0, y 0: 20")

	p.show("batch", `vk.range("u32", 150):view("u32", {2, 3, 5, 5})`, "")
	p.mouse(moveTo(p.at(".axis .slider", 0.95, 0.5)), press(0), release(0))
	p.expectText(".position", "axis 0: 1 (0 to 1)|axis 1: 0 (0 to 2)")
	p.click(".axis + .axis .slider")
	p.expectReadout(0.5, 0.5, "row 2, column 2: 112")
}

func pageSaving(t *testing.T, b *browser) {
	p := b.openEmpty(t)
	const picture = `vk.image("rgba8", {1500, 2}):copy(vk.map("i % 4 == 3 ? 255 : i * 7 % 256", {}, {type = "u8", out = vk.buffer("u8", 12000)}))`
	p.show("picture", picture, "")
	png, texels := p.download(".save-png", "picture.png"), p.download(".save-npy", "picture.npy")
	p.show("wide", `vk.array("bf16", {1.5, -2})`, "")
	chart, widened := p.download(".save-png", "wide.png"), p.download(".save-npy", "wide.npy")
	p.show("padded", `vk.array(vk.glsl "buffer B { vec3 v[]; }; void main() {}":type "v", {{1, 2, 3}, {4, 5, 6}})`, "")
	p.interrupt()
	p.expectText("#state", "ended")
	padded := p.download(".save-npy", "padded.npy")
	vkscript(t, nil, "run", writeFiles(t, "check.lua", `local png, texels, chart, widened, padded = ...
local picture = `+picture+`
assert(vk.load(png).width == 1500 and vk.load(png):bytes() == picture:bytes() and vk.load(texels):bytes() == picture:bytes())
assert(vk.load(chart).width > 500)
print(vk.peek(texels).shape[2], vk.load(widened), vk.load(padded))`), png, texels, chart, widened, padded).
		expect(t, 0, "1500\tf32[2] {1.5, -2}\tf32[2, 3]", "4, 5, 6")
}
