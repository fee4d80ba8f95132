package preview

import (
	"encoding/binary"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/vkscript/vkscript/luabind/live/panel"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T) (*Server, *panel.Panel) {
	t.Helper()
	shown := panel.New(nil)
	server, err := Start(shown, 0)
	must(t, err)
	t.Cleanup(func() { must(t, server.Close("")) })
	return server, shown
}

// heldPixels are pixels in host memory that count how many of their kind are alive.
type heldPixels struct {
	data  []byte
	alive *atomic.Int32
}

func pixelsOf(values any, alive *atomic.Int32) heldPixels {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	alive.Add(1)
	return heldPixels{data, alive}
}

func (p heldPixels) Read(_, _ int, scratch []byte) ([]byte, error) {
	return append(scratch[:0], p.data...), nil
}
func (p heldPixels) Free() { p.alive.Add(-1) }

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: ", what)
		}
	}
}

func TestOnlyItsOwnPageIsServed(t *testing.T) {
	server, _ := serve(t)
	address, err := url.Parse(server.URL())
	must(t, err)
	if address.Hostname() != "127.0.0.1" {
		t.Errorf("listens on %s", address.Host)
	}
	root := address.Path
	for _, c := range []struct {
		method, path, host, origin string
		want                       int
	}{
		{"GET", root, "", "", 200},
		{"GET", strings.TrimSuffix(root, "/"), "", "", 200},
		{"GET", root + "main.js", "localhost:9000", "http://localhost:9000", 200},
		{"GET", "/", "", "", 403},
		{"GET", "/wrong/socket", "", "", 403},
		{"GET", root, "example.test", "", 403},
		{"GET", root, "localhost.example.test", "", 403},
		{"GET", root + "socket", "", "http://example.test", 403},
		{"GET", root + "socket", "", "http://127.0.0.1:1", 403},
		{"GET", root + "socket", "", "null", 403},
		{"POST", root, "", "", 405},
		{"GET", root + "server.go", "", "", 404},
		{"GET", root + "../server.go", "", "", 404},
		{"GET", root + ".", "", "", 404},
	} {
		asked, err := http.NewRequest(c.method, "http://"+address.Host+c.path, nil)
		must(t, err)
		asked.Host = c.host
		if c.origin != "" {
			asked.Header.Set("Origin", c.origin)
		}
		answer, err := http.DefaultClient.Do(asked)
		must(t, err)
		must(t, answer.Body.Close())
		if answer.StatusCode != c.want {
			t.Errorf("%+v: got %d", c, answer.StatusCode)
		}
	}
}

func TestOnlyDeclaredValuesAreAccepted(t *testing.T) {
	server, shown := serve(t)
	_, err := shown.Param(panel.Declaration{Name: "gain", Default: 1.0, Max: panel.Limit{Value: 2, Given: true}}, true)
	must(t, err)
	socket, _, err := websocket.Dial(t.Context(), server.URL()+"socket", nil)
	must(t, err)
	for _, message := range []string{
		`{"do": "set", "name": "gain", "value": 1.5}`, `{"do": "set", "name": "gain", "value": 3}`,
		`{"do": "set", "name": "gain", "value": "1"}`, `{"do": "set", "name": "gain", "value": [1]}`,
		`{"do": "set", "name": "gain", "vector": [1, 1]}`, `{"do": "set", "name": "other", "value": 1}`,
		`{"do": "point", "name": "other", "down": true}`, `{"do": "key", "name": "a", "down": true}`,
		`{"do": "choose", "name": "other", "positions": [-1]}`, `{"do": "run"}`,
	} {
		must(t, socket.Write(t.Context(), websocket.MessageText, []byte(message)))
	}
	for err == nil {
		_, _, err = socket.Read(t.Context())
	}
	if websocket.CloseStatus(err) != websocket.StatusPolicyViolation {
		t.Errorf("an unknown request ended in %v", err)
	}
	if s := shown.Status(); len(s.Params) != 1 || s.Params[0].Value != 1.5 || len(s.Pointers)+len(s.Keys) > 0 {
		t.Errorf("the status is %+v", s)
	}
}

func TestAStalledBrowserDropsPicturesAndGetsTheLatest(t *testing.T) {
	server, shown := serve(t)
	socket, _, err := websocket.Dial(t.Context(), server.URL()+"socket", nil)
	must(t, err)
	defer func() { _ = socket.CloseNow() }()
	var alive atomic.Int32
	const last = 200
	for n := range last + 1 {
		shown.Show(panel.Level{Format: panel.Format{Name: "n"}, Pixels: pixelsOf(uint8(n), &alive)})
		time.Sleep(100 * time.Microsecond)
	}
	eventually(t, "replaced pictures are freed", func() bool { return alive.Load() == 1 })
	drawn, _ := json.Marshal(request{Do: "drawn"})
	for received := 0; ; {
		kind, data, err := socket.Read(t.Context())
		must(t, err)
		if kind != websocket.MessageBinary {
			continue
		}
		if received++; received > roundsAhead+1 {
			t.Fatalf("picture number %d is %d, not the latest", received, data[0])
		}
		if data[0] == last {
			return
		}
		must(t, socket.Write(t.Context(), websocket.MessageText, drawn))
	}
}
