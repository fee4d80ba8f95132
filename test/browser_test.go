package test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// pagePatience is how long a test waits for the page to change.
const pagePatience = time.Minute

// object is a JSON object.
type object = map[string]any

// browser is a headless Chromium, or the Firefox that VKSCRIPT_TEST_FIREFOX names, driven by WebDriver BiDi.
type browser struct {
	socket    *websocket.Conn
	lastID    int
	isFirefox bool
	downloads string // the folder
}

// firefoxSettings keep it off the network, besides what its remote agent turns off.
const firefoxSettings = `user_pref("network.proxy.type", 0);
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("dom.w3c_touch_events.enabled", 1);
user_pref("browser.download.alwaysOpenPanel", false);
`

func startBrowser(t *testing.T) *browser {
	firefox, home := os.Getenv("VKSCRIPT_TEST_FIREFOX"), t.TempDir()
	b := &browser{isFirefox: firefox != "", downloads: t.TempDir()}
	cmd, listening, wanted := exec.Command("chromedriver", "--port=0"), `successfully on port (\d+)\.`, object{
		"goog:chromeOptions": object{"args": []string{
			"--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking",
			"--disable-component-update", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		}},
	}
	if b.isFirefox {
		writeText(t, filepath.Join(home, "user.js"), firefoxSettings)
		cmd = exec.Command(firefox, "--headless", "--no-remote", "--profile", home, "--remote-debugging-port=0")
		listening, wanted = `BiDi listening on ws://127.0.0.1:(\d+)\n`, object{}
	}
	process := &liveProcess{T: t, cmd: cmd}
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), "HOME="+home), process, process, 10*time.Second
	process.must(cmd.Start())
	t.Cleanup(func() {
		if b.socket != nil {
			_ = b.call("browser.close", object{}, nil) // it may go before it answers
			_ = b.socket.CloseNow()
		}
		if b.socket == nil || !b.isFirefox { // Firefox ends by itself, and the driver of Chromium does not
			_ = cmd.Process.Kill()
		}
		defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
	})
	socket, _, err := websocket.Dial(t.Context(), "ws://127.0.0.1:"+process.await(listening)[1]+"/session", nil)
	process.must(err)
	b.socket = socket
	socket.SetReadLimit(-1)
	process.must(b.call("session.new", object{"capabilities": object{"alwaysMatch": wanted}}, nil))
	process.must(b.call("browser.setDownloadBehavior", object{"downloadBehavior": object{"type": "allowed", "destinationFolder": b.downloads}}, nil))
	return b
}

// call sends a command, and decodes its result.
func (b *browser) call(method string, params object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	b.lastID++
	err := wsjson.Write(ctx, b.socket, object{"id": b.lastID, "method": method, "params": params})
	for err == nil {
		var answer struct {
			ID             int
			Error, Message string
			Result         json.RawMessage
		}
		err = wsjson.Read(ctx, b.socket, &answer)
		switch {
		case err != nil || answer.ID != b.lastID:
		case answer.Error != "":
			return fmt.Errorf("%s: %s: %s", method, answer.Error, answer.Message)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(answer.Result, result)
		}
	}
	return fmt.Errorf("%s: %w", method, err)
}

// launchLive is startLive for a test that runs by itself, as those that share a browser do.
func launchLive(t *testing.T, args string, files ...string) *liveProcess {
	p := &liveProcess{T: t, cmd: command(t, nil, strings.Fields(args)...), dir: filepath.Dir(writeFiles(t, files...))}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = p.dir, p, p
	p.must(p.cmd.Start())
	t.Cleanup(func() { _ = p.cmd.Wait() }) // the end of the test has killed it
	return p
}

// tab is the preview of a running vkscript, open in the browser.
type tab struct {
	*liveProcess
	*browser
	id string
}

// open runs vkscript in a new folder with the files, and opens its preview at 1280 by 800.
func (b *browser) open(t *testing.T, args string, files ...string) tab {
	p := tab{liveProcess: launchLive(t, args, files...), browser: b}
	var created struct{ Context string }
	p.must(b.call("browsingContext.create", object{"type": "tab"}, &created))
	p.id = created.Context
	t.Cleanup(func() { _ = b.call("browsingContext.close", object{"context": p.id}, nil) })
	p.resize(1280, 800)
	p.do("browsingContext.navigate", object{"url": p.await(previewAddress)[1], "wait": "complete"})
	return p
}

func (p tab) do(method string, params object) {
	p.Helper()
	params["context"] = p.id
	p.must(p.call(method, params, nil))
}

func (p tab) resize(width, height int) {
	p.Helper()
	p.do("browsingContext.setViewport", object{"viewport": object{"width": width, "height": height}})
	p.expect("innerWidth", fmt.Sprint(width))
}

// inPage is what the tests' expressions can use. drawn() waits until the page has drawn what it has.
const inPage = `const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];
const text = (s) => $$(s).map((e) => e.textContent).join("|");
const drawn = async () => { for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame); };
const pixels = (c) => c.getContext("2d").getImageData(0, 0, c.width, c.height).data;
const count = (c, colour) => new Uint32Array(pixels(c).buffer).filter((p) => p === colour).length;`

// evaluate returns a JavaScript expression as a string, or the exception that it threw.
func (p tab) evaluate(expression string) string {
	p.Helper()
	var outcome struct {
		Result           struct{ Value string }
		ExceptionDetails struct{ Text string }
	}
	script := "(async () => {" + inPage + "return String(" + expression + ")})()"
	p.must(p.call("script.evaluate", object{"expression": script, "target": object{"context": p.id}, "awaitPromise": true}, &outcome))
	return cmp.Or(outcome.ExceptionDetails.Text, outcome.Result.Value)
}

// expect waits until an expression, as a string, is want.
func (p tab) expect(expression, want string) {
	p.Helper()
	p.repeatUntil(func() {}, expression, want)
}

// repeatUntil is expect, with an action before each look.
func (p tab) repeatUntil(action func(), expression, want string) {
	p.Helper()
	for deadline := time.Now().Add(pagePatience); ; time.Sleep(20 * time.Millisecond) {
		action()
		got := p.evaluate(expression)
		if got == want {
			return
		}
		if time.Now().After(deadline) {
			p.Fatalf("%s is %q, want %q\n%s", expression, got, want, p.text())
		}
	}
}

func (p tab) expectText(selector, want string) {
	p.Helper()
	p.expect(fmt.Sprintf("text(%q)", selector), want)
}

// place is a position in the window.
type place struct{ X, Y int }

// at waits for an element, and returns the place at these fractions of it. For a picture's canvas they are
// fractions of the square in its middle.
func (p tab) at(selector string, across, down float64) (found place) {
	p.Helper()
	p.expect(fmt.Sprintf(`$(%q).checkVisibility()`, selector), "true")
	p.must(json.Unmarshal([]byte(p.evaluate(fmt.Sprintf(`await (async (e) => {
		e.scrollIntoView({block: "nearest"});
		await drawn();
		const box = e.getBoundingClientRect(), side = e.matches("canvas") && Math.min(box.width, box.height);
		return JSON.stringify({x: Math.round(box.x + box.width / 2 + (%v - 0.5) * (side || box.width)),
			y: Math.round(box.y + box.height / 2 + (%v - 0.5) * (side || box.height))});
	})($(%q))`, across, down, selector))), &found))
	return found
}

func moveTo(to place) object { return object{"type": "pointerMove", "x": to.X, "y": to.Y} }

func press(button int) object { return object{"type": "pointerDown", "button": button} }

func release(button int) object { return object{"type": "pointerUp", "button": button} }

func (p tab) act(sources ...object) {
	p.Helper()
	p.do("input.performActions", object{"actions": sources})
}

func (p tab) mouse(actions ...object) {
	p.Helper()
	p.act(object{"type": "pointer", "id": "mouse", "actions": actions})
}

func finger(name string, actions ...object) object {
	return object{"type": "pointer", "id": name, "parameters": object{"pointerType": "touch"}, "actions": actions}
}

func (p tab) click(selector string) {
	p.Helper()
	p.mouse(moveTo(p.at(selector, 0.5, 0.5)), press(0), release(0))
}

func (p tab) scroll(at place, pixels int) {
	p.Helper()
	p.act(object{"type": "wheel", "id": "wheel", "actions": []object{{"type": "scroll", "x": at.X, "y": at.Y, "deltaX": 0, "deltaY": pixels}}})
}

// WebDriver's codes for keys that have no character.
const enterKey, rightKey = "\uE007", "\uE014"

func (p tab) typeKeys(keys string) {
	p.Helper()
	var actions []object
	for _, key := range keys {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	p.act(object{"type": "key", "id": "keys", "actions": actions})
}

// enter replaces the text of a field.
func (p tab) enter(selector, text string) {
	p.Helper()
	p.click(selector)
	p.evaluate(fmt.Sprintf("$(%q).select()", selector))
	p.typeKeys(text + enterKey)
}

// download clicks a button, and returns the path of the file that it saves.
func (p tab) download(selector, name string) string {
	p.Helper()
	p.click(selector)
	path := filepath.Join(p.downloads, name)
	for deadline := time.Now().Add(pagePatience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 { // Firefox makes an empty one first
			return path
		}
	}
	p.Fatalf("there is no %s among %v", name, must(os.ReadDir(p.downloads)))
	return ""
}

// screenshot saves the whole page, if VKSCRIPT_TEST_SCREENSHOTS names a folder for it.
func (p tab) screenshot(name string) {
	p.Helper()
	if folder := os.Getenv("VKSCRIPT_TEST_SCREENSHOTS"); folder != "" {
		var shot struct{ Data []byte }
		p.must(p.call("browsingContext.captureScreenshot", object{"context": p.id, "origin": "document"}, &shot))
		writeText(p.T, filepath.Join(folder, name+".png"), string(shot.Data))
	}
}
