package preview

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/coder/websocket"

	"github.com/vkscript/vkscript/luabind/live/panel"
)

// longestRequest bounds a message from the page, in bytes.
const longestRequest = 64 << 10

// request is a message from the page. Name is that of a parameter, a picture or a key.
type request struct {
	Do        string    `json:"do"`
	Name      string    `json:"name"`
	Value     any       `json:"value"`     // set
	Vector    []float64 `json:"vector"`    // set, in place of Value
	X         float64   `json:"x"`         // point
	Y         float64   `json:"y"`         // point
	Down      bool      `json:"down"`      // point, key
	Point     int       `json:"point"`     // trace
	Positions []int     `json:"positions"` // choose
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

// obey fails only for what the page never sends. The panel ignores names and values that the script has not
// declared, since a reload may just have removed them.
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
		return c.setParam(asked)
	case "point":
		c.panel.MovePointer(asked.Name, asked.X, asked.Y, asked.Down)
	case "key":
		c.panel.PressKey(asked.Name, asked.Down)
	case "choose":
		c.viewer.Choose(asked.Name, asked.Positions)
	case "trace":
		c.viewer.Trace(asked.Name, asked.Point)
	default:
		return fmt.Errorf("unknown request '%s'", asked.Do)
	}
	return nil
}

func (c *connection) setParam(asked request) (err error) {
	if asked.Vector != nil {
		asked.Value, err = panel.NewVector(asked.Vector)
	}
	if err == nil {
		_ = c.panel.SetParam(asked.Name, asked.Value) // the status shows the value that stays
	}
	return err
}
