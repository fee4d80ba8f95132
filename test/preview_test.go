package test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/vkscript/vkscript/luabind/live/panel"
)

const previewAddress = `preview: (http://127.0.0.1:\d+/\w+/)\n`

// previewClient speaks to a running script as the page does.
type previewClient struct {
	*liveProcess
	socket   *websocket.Conn
	status   panel.Status
	frames   int
	formats  map[string]panel.Format
	pictures map[string][]byte
}

func connectPreview(p *liveProcess) *previewClient {
	address := p.await(previewAddress)[1]
	socket, _, err := websocket.Dial(p.Context(), address+"socket", nil)
	p.must(err)
	p.Cleanup(func() { _ = socket.CloseNow() })
	return &previewClient{p, socket, panel.Status{}, 0, map[string]panel.Format{}, map[string][]byte{}}
}

func (c *previewClient) ask(request string) {
	c.must(c.socket.Write(c.Context(), websocket.MessageText, []byte(request)))
}

// until takes messages until the condition holds.
func (c *previewClient) until(holds func() bool) {
	c.Helper()
	for !holds() {
		var update struct {
			Status    *panel.Status
			Picture   *panel.Format
			RoundDone bool
			Frames    int
		}
		_, message, err := c.socket.Read(c.Context())
		c.must(err)
		c.must(json.Unmarshal(message, &update))
		c.frames = cmp.Or(update.Frames, c.frames)
		switch {
		case update.Status != nil:
			c.status = *update.Status
		case update.Picture != nil:
			c.formats[update.Picture.Name] = *update.Picture
			_, c.pictures[update.Picture.Name], err = c.socket.Read(c.Context())
			c.must(err)
		case update.RoundDone:
			c.ask(`{"do": "drawn"}`)
		}
	}
}

func (c *previewClient) untilPicture(name, data string) {
	c.Helper()
	c.until(func() bool { return string(c.pictures[name]) == data })
}

func TestPreviewShowsEachValueAsItWasAtTheCall(t *testing.T) {
	c := connectPreview(startLive(t, "run --preview main.lua", "main.lua", `
local line = vk.array("u8", {1, 2, vk.param("last", 3)})
for i = 1, 20 do vk.show(line:fill(i), {name = "again"}) end
line:write {1, 2, vk.param("last", 3)}
vk.show(line:slice(1), {range = {0, 9}})
line:fill(0):free()
vk.show(vk.array("u8", {{1, 2, 3}, {4, 5, 6}}, {name = "grid"}))
vk.show(vk.buffer("f32", {2, 1, 3}), {name = "colours"})
vk.show(vk.buffer("f32", 0), {name = "empty"})
vk.show(vk.image("rgba8", {2, 1}):write "abcdefgh", {name = "image", channel = "g"})`))
	c.await("stays up")
	c.untilPicture("view 1", "\x02\x03")
	c.untilPicture("again", "\x14\x14\x14")
	c.untilPicture("image", "abcdefgh")
	c.until(func() bool { return len(c.formats) == 6 })
	for name, want := range map[string]string{
		"view 1": "plot u8 2x1x1 -1 [0 9]", "grid": "heatmap u8 3x2x1 -1 []", "colours": "image f32 1x2x3 -1 []",
		"empty": "plot f32 0x1x1 -1 []", "image": "image u8 2x1x4 1 []",
	} {
		f := c.formats[name]
		if got := fmt.Sprintf("%s %s %dx%dx%d %d %v", f.Kind, f.Scalar, f.Width, f.Height, f.Channels, f.Channel, f.Range); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	c.ask(`{"do": "set", "name": "last", "value": 8}`)
	c.untilPicture("view 1", "\x02\x08")
	c.interrupt()
}

func TestPreviewSteersALoop(t *testing.T) {
	const script = `local b = vk.buffer("u8", 2)
vk.loop(function(frame)
  vk.show(b:write {frame % 256, vk.param("level", 1, {max = 255})}, {name = "b"})
end, {fps = 200})`
	c := connectPreview(startLive(t, "run --watch main.lua --set level=2 --profile", "main.lua", script))
	level := func(want byte) func() bool {
		return func() bool { return len(c.pictures["b"]) == 2 && c.pictures["b"][1] == want }
	}
	c.until(level(2))
	c.ask(`{"do": "set", "name": "level", "value": 3}`)
	c.until(level(3))
	c.until(func() bool {
		return c.status.Timing.Frame > 0 && c.status.Timing.Device > 0 && len(c.status.Profile.Rows) > 0
	})

	c.ask(`{"do": "pause"}`)
	c.ask(`{"do": "set", "name": "level", "value": 4}`)
	c.ask(`{"do": "step"}`)
	c.until(level(4))
	c.save("main.lua", script+"(")
	c.until(func() bool { return strings.Contains(c.status.Error, "main.lua:4:") })
	c.save("main.lua", strings.Replace(script, "vk.param", "10 + vk.param", 1))
	c.until(level(14))
	frame := c.pictures["b"][0]
	c.ask(`{"do": "step"}`)
	c.untilPicture("b", string([]byte{frame + 1, 14}))
	c.until(func() bool { return c.status.Error == "" && byte(c.frames) == frame+2 })
	c.interrupt()
}

func TestLiveFunctionsRefuseBadCalls(t *testing.T) {
	t.Parallel()
	runSource(t, nil, `
local b, nothing = vk.buffer("f32", 4), function() end
local function recorded(fn) return function() vk.command_buffer():record(fn) end end
for message, fn in pairs {
  ["a buffer or an image"] = function() vk.show {1, 2} end,
  ["did you mean 'range'"] = function() vk.show(b, {rnage = {0, 1}}) end,
  ["two different finite numbers"] = function() vk.show(b, {range = {0, 0 / 0}}) end,
  ["channels are 0 to 0, not 1"] = function() vk.show(b, {channel = 1}) end,
  ["did you mean 'scatter'"] = function() vk.show(b, {as = "scater"}) end,
  ["needs an x and a y"] = function() vk.show(b, {as = "scatter"}) end,
  ["1 channels, but there are 2 labels"] = function() vk.show(b, {labels = {"u", "v"}}) end,
  ["shows one channel"] = function() vk.show(vk.image("rg8", {2, 2}), {as = "heatmap"}) end,
  ["unknown key 'spcae'; did you mean 'space'"] = function() vk.key "spcae" end,
  ["a vector has 2 to 4 numbers, not 0"] = function() vk.param("p", {}) end,
  ["choices must be a list of at least one"] = function() vk.param("p", 1, {choices = {}}) end,
  ["was freed"] = function() local c = b:clone() c:free() vk.show(c) end,
  ["show it afterwards"] = recorded(function() vk.show(b) end),
  ["keep this value for ever"] = recorded(function() vk.param("p", 1) end),
  ["cannot be recorded"] = recorded(function() vk.loop(nothing) end),
  ["default must be a number, boolean, string"] = function() vk.param("p", print) end,
  ["fps must be"] = function() vk.loop(nothing, {fps = 0}) end,
  ["already running"] = function() vk.loop(function() vk.loop(nothing) end) end,
  ["must return one value"] = function() vk.keep("k", nothing) end,
  ["holds a function (in field 'f')"] = function() vk.keep("k", function() return {f = print} end) end,
} do
  local ok, got = pcall(fn)
  assert(not ok and got:find(message, 1, true), message .. ": " .. tostring(got))
end`).expect(t, 0)
}

func TestAnOpenVideoIsCompletedHoweverTheScriptEnds(t *testing.T) {
	const start = `local movie = vk.video "out.mp4" for _ = 1, 3 do movie:add(vk.buffer("f32", {2, 2})) end `
	for ending, code := range map[string]int{`error "x"`: 1, `os.exit(0)`: 0, `vk.loop(function() print "looping" end, {fps = 20})`: 130} {
		t.Run(ending, func(t *testing.T) {
			p := startLive(t, "run main.lua", "main.lua", start+ending)
			if code == 130 {
				p.await("looping")
				p.interrupt()
			} else {
				p.end(code)
			}
			probe := program(t, nil, "ffprobe", "-v", "error", "-show_entries", "stream=nb_frames", filepath.Join(p.dir, "out.mp4"))
			finish(t, probe).expect(t, 0, "nb_frames=3\n")
		})
	}
}
