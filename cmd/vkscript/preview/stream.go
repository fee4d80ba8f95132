package preview

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/coder/websocket"

	"github.com/vkscript/vkscript/luabind/live/panel"
)

// roundsAhead is how many rounds of pictures may be on their way. The page asks for another with each one
// that it draws, so a slow page gets fewer pictures and never old ones.
const roundsAhead = 2

// update is a text message to the page. One with a Picture is followed by a binary message with its bytes.
type update struct {
	Status  *panel.Status `json:"status,omitempty"`
	Picture *panel.Format `json:"picture,omitempty"`
	Trace   *panel.Trace  `json:"trace,omitempty"`
	Round   *round        `json:"round,omitempty"`
}

// round follows the pictures that were sent together.
type round struct {
	Frames int `json:"frames"` // that the loop has begun
}

// connection is one browser's WebSocket.
type connection struct {
	socket *websocket.Conn
	panel  *panel.Panel
	viewer *panel.Viewer
	drawn  chan struct{}
	status []byte       // as last sent
	trace  *panel.Trace // likewise
	round  round        // likewise
}

func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	if !s.sockets.TryAcquire(1) {
		http.Error(w, "the preview takes no more browsers", http.StatusServiceUnavailable)
		return
	}
	defer s.sockets.Release(1)
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(longestRequest)
	c := &connection{socket: socket, panel: s.panel, viewer: s.panel.Join(), drawn: make(chan struct{}, roundsAhead)}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	go func() {
		defer c.viewer.Leave()
		defer cancel()
		_ = c.receive(ctx) // however it ends, the page connects again
	}()
	_ = c.send(ctx)
}

func (c *connection) send(ctx context.Context) error {
	for allowed := roundsAhead; ; {
		status := c.panel.Status()
		if err := c.sendStatus(ctx, status); err != nil {
			return err
		}
		if allowed > 0 || status.Ended {
			sent, err := c.sendRound(ctx)
			if err != nil {
				return err
			}
			if sent {
				allowed--
			}
		}
		if err := c.sendTrace(ctx); err != nil {
			return err
		}
		if status.Ended {
			return c.socket.Close(websocket.StatusNormalClosure, "")
		}
		var frameChanged <-chan struct{} // a fast loop does not wake a connection that may send nothing
		if allowed > 0 {
			frameChanged = c.viewer.FrameChanged()
		}
		select {
		case <-c.viewer.StatusChanged():
		case <-frameChanged:
		case <-c.drawn:
			allowed = min(allowed+1, roundsAhead)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *connection) sendStatus(ctx context.Context, status panel.Status) error {
	message, err := json.Marshal(update{Status: &status})
	if err != nil || bytes.Equal(message, c.status) {
		return err
	}
	c.status = message
	return c.socket.Write(ctx, websocket.MessageText, message)
}

func (c *connection) sendTrace(ctx context.Context) error {
	latest := c.viewer.LatestTrace()
	if latest == c.trace {
		return nil
	}
	c.trace = latest
	return c.write(ctx, update{Trace: latest})
}

// sendRound sends the new pictures and the count of frames, unless the page has them.
func (c *connection) sendRound(ctx context.Context) (sent bool, err error) {
	count, err := c.viewer.Receive(func(format panel.Format, data []byte) error {
		if err := c.write(ctx, update{Picture: &format}); err != nil {
			return err
		}
		return c.socket.Write(ctx, websocket.MessageBinary, data)
	})
	next := round{c.viewer.Frames()}
	if err != nil || count == 0 && next == c.round {
		return false, err
	}
	c.round = next
	return true, c.write(ctx, update{Round: &next})
}

func (c *connection) write(ctx context.Context, u update) error {
	message, err := json.Marshal(u)
	if err != nil {
		return err
	}
	return c.socket.Write(ctx, websocket.MessageText, message)
}
