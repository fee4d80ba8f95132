package preview

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/coder/websocket"

	"github.com/vkscript/vkscript/luabind/live/panel"
)

const (
	// roundsAhead is how many rounds of pictures may be on their way. The page asks for another with each one
	// that it draws, so a slow page gets fewer pictures and never old ones.
	roundsAhead = 2
	// longestRequest bounds a message from the page, in bytes.
	longestRequest = 64 << 10
)

// update is a text message to the page. One with a Picture is followed by a binary message with its bytes.
type update struct {
	Status    *panel.Status `json:"status,omitempty"`
	Picture   *panel.Format `json:"picture,omitempty"`
	RoundDone bool          `json:"roundDone,omitempty"`
}

// request is a message from the page.
type request struct {
	Do    string `json:"do"`
	Name  string `json:"name"`
	Value any    `json:"value"`
}

// connection is one browser's WebSocket.
type connection struct {
	socket *websocket.Conn
	panel  *panel.Panel
	drawn  chan struct{}
	status []byte // as last sent
}

func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(longestRequest)
	c := &connection{socket: socket, panel: s.panel, drawn: make(chan struct{}, roundsAhead)}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	go func() {
		defer cancel()
		_ = c.receive(ctx) // however it ends, the page connects again
	}()
	_ = c.send(ctx)
}

func (c *connection) receive(ctx context.Context) error {
	for {
		_, message, err := c.socket.Read(ctx)
		if err != nil {
			return err
		}
		if err := c.obey(message); err != nil {
			return c.socket.Close(websocket.StatusPolicyViolation, "unknown request")
		}
	}
}

func (c *connection) obey(message []byte) error {
	var asked request
	if err := json.Unmarshal(message, &asked); err != nil {
		return err
	}
	switch asked.Do {
	case "drawn":
		select {
		case c.drawn <- struct{}{}:
		default:
		}
	case "pause", "resume":
		c.panel.Pause(asked.Do == "pause")
	case "step":
		c.panel.Step()
	case "set":
		_ = c.panel.SetParam(asked.Name, asked.Value) // a reload may have just removed or narrowed the control
	default:
		return fmt.Errorf("unknown request '%s'", asked.Do)
	}
	return nil
}

func (c *connection) send(ctx context.Context) error {
	viewer := c.panel.Join()
	defer viewer.Leave()
	for allowed := roundsAhead; ; {
		if err := c.sendStatus(ctx); err != nil {
			return err
		}
		if allowed > 0 {
			sent, err := c.sendRound(ctx, viewer)
			if err != nil {
				return err
			}
			if sent {
				allowed--
			}
		}
		select {
		case <-viewer.News():
		case <-c.drawn:
			allowed = min(allowed+1, roundsAhead)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *connection) sendStatus(ctx context.Context) error {
	status := c.panel.Status()
	message, err := json.Marshal(update{Status: &status})
	if err != nil || bytes.Equal(message, c.status) {
		return err
	}
	c.status = message
	return c.socket.Write(ctx, websocket.MessageText, message)
}

func (c *connection) sendRound(ctx context.Context, viewer *panel.Viewer) (sent bool, err error) {
	count, err := viewer.Receive(func(format panel.Format, data []byte) error {
		if err := c.write(ctx, update{Picture: &format}); err != nil {
			return err
		}
		return c.socket.Write(ctx, websocket.MessageBinary, data)
	})
	if err != nil || count == 0 {
		return false, err
	}
	return true, c.write(ctx, update{RoundDone: true})
}

func (c *connection) write(ctx context.Context, u update) error {
	message, err := json.Marshal(u)
	if err != nil {
		return err
	}
	return c.socket.Write(ctx, websocket.MessageText, message)
}
