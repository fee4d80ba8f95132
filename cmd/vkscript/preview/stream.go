package preview

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/vkscript/vkscript/luabind/live/panel"
)

const (
	// roundsAhead is how many rounds of pictures may be on their way. The page asks for another with each one
	// that it draws, so a slow page gets fewer pictures and never old ones.
	roundsAhead = 2
	// counterPace is how often the count of frames is sent while no pictures are.
	counterPace = 100 * time.Millisecond
)

// update is a text message to the page. One with a Picture is followed by a binary message with its bytes.
type update struct {
	Status    *panel.Status `json:"status,omitempty"`
	Picture   *panel.Format `json:"picture,omitempty"`
	Trace     *panel.Trace  `json:"trace,omitempty"`
	RoundDone bool          `json:"roundDone,omitempty"`
	Frames    int           `json:"frames,omitempty"` // that the loop has begun
}

// connection is one browser's WebSocket.
type connection struct {
	socket     *websocket.Conn
	panel      *panel.Panel
	viewer     *panel.Viewer
	drawn      chan struct{}
	roundsSent int          // and not yet drawn
	status     []byte       // as last sent
	trace      *panel.Trace // likewise
	frames     int          // likewise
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
	counter := time.NewTicker(counterPace)
	defer counter.Stop()
	for {
		status := c.panel.Status()
		err := c.sendStatus(ctx, status)
		if err == nil && (c.roundsSent < roundsAhead || status.Ended) {
			err = c.sendRound(ctx)
		}
		if err == nil {
			err = cmp.Or(c.sendFrames(ctx), c.sendTrace(ctx))
		}
		if err != nil {
			return err
		}
		if status.Ended {
			return c.socket.Close(websocket.StatusNormalClosure, "")
		}
		select {
		case <-c.viewer.News():
		case <-counter.C:
		case <-c.drawn:
			c.roundsSent = max(c.roundsSent-1, 0)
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

func (c *connection) sendFrames(ctx context.Context) error {
	frames := c.viewer.Frames()
	if frames == c.frames {
		return nil
	}
	c.frames = frames
	return c.write(ctx, update{Frames: frames})
}

// sendRound sends the pictures that the page lacks, if there are any.
func (c *connection) sendRound(ctx context.Context) error {
	count, err := c.viewer.Receive(func(format panel.Format, data []byte) error {
		if err := c.write(ctx, update{Picture: &format}); err != nil {
			return err
		}
		return c.socket.Write(ctx, websocket.MessageBinary, data)
	})
	if err != nil || count == 0 {
		return err
	}
	c.roundsSent, c.frames = c.roundsSent+1, c.viewer.Frames()
	return c.write(ctx, update{RoundDone: true, Frames: c.frames})
}

func (c *connection) write(ctx context.Context, u update) error {
	message, err := json.Marshal(u)
	if err != nil {
		return err
	}
	return c.socket.Write(ctx, websocket.MessageText, message)
}
