package panel

import (
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/spell"
)

// mostPending bounds the presses and releases of one button that wait for a frame each. Past it the oldest click goes.
const mostPending = 32

// keyNames are the keys that a script can ask about.
var keyNames = strings.Fields(`a b c d e f g h i j k l m n o p q r s t u v w x y z 0 1 2 3 4 5 6 7 8 9
	space enter escape backspace delete shift control alt left up right down home end pageup pagedown
	, . / ; ' [ ] \ - = ` + "`")

// Pointer is the state of the pointer over one picture, in that picture's own units.
type Pointer struct {
	X       float64 `json:"x"`
	Y       float64 `json:"y"`
	Down    bool    `json:"down"`
	Pressed bool    `json:"pressed"` // this is the first frame of the press
	StartX  float64 `json:"start_x"` // where the latest press began
	StartY  float64 `json:"start_y"`
}

// button is the pointer over a picture, or a key, which has no place. Each press and each release lasts for a frame at
// least, so that a click between two frames is seen.
type button struct {
	seen    Pointer   // by the script
	pending []Pointer // for the next frames
	moving  bool      // the last of pending is a mere move, which any later event replaces
	run     int       // the last version that asked for it
}

func (b *button) latest() Pointer {
	if len(b.pending) > 0 {
		return b.pending[len(b.pending)-1]
	}
	return b.seen
}

func (b *button) record(x, y float64, down bool) {
	next := b.latest()
	wasDown := next.Down
	next.X, next.Y, next.Down, next.Pressed = x, y, down, down && !wasDown
	if next.Pressed {
		next.StartX, next.StartY = x, y
	}
	if b.moving && len(b.pending) > 0 {
		b.pending = b.pending[:len(b.pending)-1]
	}
	if len(b.pending) == mostPending {
		b.pending = b.pending[2:]
	}
	b.pending, b.moving = append(b.pending, next), down == wasDown
}

func (b *button) release() {
	if last := b.latest(); last.Down {
		b.record(last.X, last.Y, false)
	}
}

func (b *button) advance() {
	b.seen.Pressed = false
	if len(b.pending) > 0 {
		b.seen, b.pending = b.pending[0], b.pending[1:]
	}
}

// Pointer returns the pointer over the named picture; "" is the first. From now on the page sends it.
func (p *Panel) Pointer(name string, inFrame bool) Pointer {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if name == "" {
		if len(p.views) == 0 {
			return Pointer{}
		}
		name = p.views[0].name
	}
	return p.readButton(p.pointers, name, inFrame)
}

// Key tells whether a key is down over a picture. From now on the page sends it.
func (p *Panel) Key(name string, inFrame bool) (bool, error) {
	name = strings.ToLower(name)
	if !slices.Contains(keyNames, name) {
		return false, spell.Unknown("key", name, keyNames)
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.readButton(p.keys, name, inFrame).Down, nil
}

// readButton gives all of a frame the same state. Outside frames, each read takes the next.
func (p *Panel) readButton(buttons map[string]*button, name string, inFrame bool) Pointer {
	found := buttons[name]
	if found == nil {
		found = &button{}
		buttons[name] = found
		p.announce()
	}
	found.run = p.run
	if !inFrame {
		found.advance()
	}
	return found.seen
}

// MovePointer takes the pointer over a picture, if the script has asked for that. It is held within the picture.
func (p *Panel) MovePointer(name string, x, y float64, down bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if found, v := p.pointers[name], p.findView(name); found != nil && v != nil {
		x, y = v.latest.confine(x, y)
		found.record(x, y, down)
		p.noteInput(down)
	}
}

// PressKey takes the press or release of a key, if the script has asked for that one.
func (p *Panel) PressKey(name string, down bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if found := p.keys[name]; found != nil {
		found.record(0, 0, down)
		p.noteInput(down)
	}
}

// noteInput lets the page say that a press on a paused picture waits for a step.
func (p *Panel) noteInput(down bool) {
	if down && p.status.Paused {
		p.status.Outdated = true
		p.announce()
	}
}

func (p *Panel) eachButton(do func(*button)) {
	for _, b := range p.pointers {
		do(b)
	}
	for _, b := range p.keys {
		do(b)
	}
}
