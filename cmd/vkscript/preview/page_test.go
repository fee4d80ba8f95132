package preview

import (
	"context"
	"fmt"
	"math"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/vkscript/vkscript/luabind/live/panel"
)

// browser is a headless Chromium with the page open.
type browser struct {
	*testing.T
	ctx context.Context
}

func openBrowser(t *testing.T, address string) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1200, 900),
		chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	if err := chromedp.Do(ctx, chromedp.Navigate(address)); err != nil {
		t.Fatalf("cannot open the page in Chromium, which this test needs: %v", err)
	}
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b.T, chromedp.Do(b.ctx, steps...))
}

// expect waits until a JavaScript expression, as a string, is want. $ finds an element, and $$ all of them.
func (b browser) expect(expression, want string) {
	b.Helper()
	script := `{ const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];
		String(` + expression + `) }`
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script))
		if err == nil && got == want {
			return
		}
		if time.Now().After(deadline) {
			b.Fatalf("%s is %q (%v), want %q", expression, got, err, want)
		}
	}
}

// onCanvas is the place on the screen at these fractions of the view's square middle.
func (b browser) onCanvas(across, down float64) (x, y float64) {
	box, err := chromedp.Run(b.ctx, chromedp.Evaluate[map[string]float64](
		`document.querySelector("#views canvas").getBoundingClientRect().toJSON()`))
	must(b.T, err)
	side := min(box["width"], box["height"])
	return box["x"] + box["width"]/2 + (across-0.5)*side, box["y"] + box["height"]/2 + (down-0.5)*side
}

func (b browser) hover(across, down float64) {
	x, y := b.onCanvas(across, down)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
}

func (b browser) expectColour(across, down float64, want string) {
	b.Helper()
	b.expect(fmt.Sprintf(`((c, side = Math.min(c.width, c.height)) => c.getContext("2d").getImageData(
		c.width / 2 + (%v - 0.5) * side, c.height / 2 + (%v - 0.5) * side, 1, 1).data)($("#views canvas"))`, across, down), want)
}

func TestPageInChromium(t *testing.T) {
	server, shown := serve(t)
	b := openBrowser(t, server.URL())
	b.expect(`$("#state").textContent`, "idle")
	for _, check := range []func(browser, *panel.Panel){checkPictures, checkControls, checkText} {
		shown.BeginRun()
		shown.DropUnused()
		b.expect(`$$("figure").length`, "0")
		check(b, shown)
	}
	b.expect(`performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.href))`, "true")

	must(t, server.Close())
	b.expect(`$("#state").textContent`, "reconnecting")
	listener, err := net.Listen("tcp", server.address)
	must(t, err)
	server.ctx, server.http = t.Context(), &http.Server{Handler: server.http.Handler}
	go func() { _ = server.http.Serve(listener) }()
	shown.SetError("")
	b.expect(`$("#state").textContent`, "running")
}

func checkPictures(b browser, shown *panel.Panel) {
	show := func(kind panel.Kind, scalar string, width, height, channels int, unit float64, values any) {
		label := fmt.Sprint(kind, scalar)
		shown.Show(panel.Format{Name: "view", Label: label, Kind: kind, Scalar: scalar, Unit: unit,
			Width: width, Height: height, Channels: channels, Channel: -1}, pixelsOf(values, new(atomic.Int32)))
		b.expect(`$("figure .label").textContent`, label)
	}
	const readout = `$(".readout").textContent`
	nan, inf := float32(math.NaN()), float32(math.Inf(1))

	show(panel.Image, "u8", 2, 2, 4, 255, []uint8{1, 2, 3, 4, 200, 100, 50, 0, 0, 0, 0, 0, 9, 9, 9, 9})
	b.hover(0.7, 0.2)
	b.expect(readout, "x 1, y 0: 200, 100, 50, 0")
	b.expectColour(0.6, 0.1, "200,100,50,255")

	show(panel.Image, "f16", 1, 1, 4, 0, []uint16{0x3c00, 0x3800, 0xc000, 0x0001})
	b.expect(readout, "x 0, y 0: 1, 0.5, -2, 5.9604645e-8")
	b.expectColour(0.6, 0.1, "255,128,0,255")

	show(panel.HeatMap, "i64", 2, 2, 1, 0, []int64{0, 1<<62 + 1, 2, 3})
	b.expect(readout, "row 0, column 1: 4611686018427387905")

	show(panel.HeatMap, "f32", 3, 3, 1, 0, []float32{nan, inf, 0.1, -inf, 5, 6, 7, 8, 9})
	b.expect(readout, "row 0, column 2: 0.1")
	b.expect(`$$(".flags span").map((s) => s.textContent)`, "1 NaN,1 +∞,1 −∞")
	b.expect(`$(".legend").textContent`, "0.19")
	b.expectColour(0.1, 0.1, "255,0,255,255")
	b.expectColour(0.4, 0.1, "0,255,255,255")

	ramp := make([]uint32, 1000*1000)
	for i := range ramp {
		ramp[i] = uint32(i)
	}
	show(panel.HeatMap, "u32", 1000, 1000, 1, 0, ramp)
	x, y := b.onCanvas(0.5, 0.5)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseWheel, x, y, func(p *input.DispatchMouseEventParams) {
		p.DeltaX, p.DeltaY = 1, -2000
	}))
	b.hover(0.9, 0.9)
	b.expect(`/^row 50[0-3], column 50[0-3]: 50[0-3]50[0-3]$/.test(`+readout+`)`, "true")

	show(panel.Plot, "f64", 3, 1, 1, 0, []float64{1, 1.0 / 3, math.NaN()})
	b.hover(0.5, 0.5)
	b.expect(readout, "position 1: 0.3333333333333333")
	b.expect(`$(".flags").textContent`, "1 NaN")
}

func checkControls(b browser, shown *panel.Panel) {
	limit := func(x float64) panel.Limit { return panel.Limit{Value: x, Given: true} }
	for _, declared := range []panel.Declaration{
		{Name: "gain", Default: 1.0, Min: limit(0), Max: limit(10), Step: limit(1)}, {Name: "wrap", Default: false},
	} {
		_, err := shown.Param(declared, true)
		must(b.T, err)
	}
	shown.CountLoops(+1)
	shown.SetTiming(panel.Timing{Frames: 8, Frame: 16 * time.Millisecond, Device: 250 * time.Microsecond})
	b.expect(`$$("dd").slice(0, 3).map((d) => d.textContent)`, "7,16.0 ms,250 µs")
	click := func(selector string, holds func(panel.Status) bool) {
		b.do(chromedp.Click(chromedp.CSS(selector)))
		eventually(b.T, "a click on "+selector, func() bool { return holds(shown.Status()) })
	}
	click(".slider", func(s panel.Status) bool { return s.Params[0].Value == 5.0 })
	click(".moved .reset", func(s panel.Status) bool { return s.Params[0].Value == 1.0 })
	click("[type=checkbox]", func(s panel.Status) bool { return s.Params[1].Value == true })
	click("#pause", func(s panel.Status) bool { return s.Paused })
	click("#step", func(panel.Status) bool { _, step := shown.Turn(); return step })
	b.expect(`$("#pause").textContent`, "Resume")
	click("#pause", func(s panel.Status) bool { return !s.Paused })
}

func checkText(b browser, shown *panel.Panel) {
	const markup = `<u>a & "b"</u>`
	shown.SetTitle(markup)
	shown.SetError(markup)
	shown.SetReload(markup)
	shown.SetProfile([]string{markup}, [][]string{{markup}})
	shown.Show(panel.Format{Name: markup, Label: markup, Note: markup, Kind: panel.Plot, Scalar: "u8", Channel: -1}, nil)
	_, err := shown.Param(panel.Declaration{Name: markup, Default: markup}, true)
	must(b.T, err)
	b.expect(`$$("#title, #error, #reload, th, td, .name, .label, .note").map((e) => e.textContent).join("")`,
		strings.Repeat(markup, 9))
	b.expect(`$$("u").length + " " + $("#error").hidden`, "0 false")
}
