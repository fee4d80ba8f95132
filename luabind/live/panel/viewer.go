package panel

import (
	"maps"
	"slices"
)

// Viewer is one browser's place in the stream of pictures.
type Viewer struct {
	panel   *Panel
	news    chan struct{}
	scratch []byte

	// These are guarded by the panel's mutex.
	seen    map[string]int   // the serial number of the last picture of each name
	choices map[string][]int // the position along each of a picture's Axes
	trace   *Trace           // the answer to its latest request
}

// Join adds a viewer, which starts with the latest picture of each name.
func (p *Panel) Join() *Viewer {
	viewer := &Viewer{
		panel: p, news: make(chan struct{}, 1),
		seen: map[string]int{}, choices: map[string][]int{},
	}
	p.update(func() { p.viewers[viewer] = true })
	return viewer
}

// Watched tells whether there is any viewer.
func (p *Panel) Watched() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return len(p.viewers) > 0
}

// Leave removes the viewer, and lets go of the buttons that it may have held down.
func (v *Viewer) Leave() {
	v.panel.update(func() {
		delete(v.panel.viewers, v)
		v.panel.eachButton((*button).release)
	})
}

// News receives after anything on the panel has changed, but for the count of frames.
func (v *Viewer) News() <-chan struct{} { return v.news }

// Frames returns how many frames the loop has begun.
func (v *Viewer) Frames() int {
	v.panel.mutex.Lock()
	defer v.panel.mutex.Unlock()
	return v.panel.frames
}

// Choose picks the slice of a picture that this viewer gets, by a position along each of its Axes.
func (v *Viewer) Choose(name string, positions []int) {
	v.panel.mutex.Lock()
	defer v.panel.mutex.Unlock()
	if shown := v.panel.findView(name); shown != nil && len(positions) <= 1+len(shown.latest.Axes) {
		v.choices[name] = slices.Clone(positions)
		delete(v.seen, name)
		signal(v.news)
	}
}

// Receive passes each picture that the viewer has not had to send, until that fails, and returns their number.
// The bytes last for that call only. A picture that cannot be read comes with the reason as its Note.
func (v *Viewer) Receive(send func(Format, []byte) error) (count int, err error) {
	fresh := v.take()
	for _, chosen := range fresh {
		if err == nil {
			err = send(v.read(chosen))
		}
		chosen.release()
	}
	return len(fresh), err
}

// chosenPicture is a picture with the slice that a viewer wants of it.
type chosenPicture struct {
	*picture
	positions []int
}

func (v *Viewer) take() (fresh []chosenPicture) {
	v.panel.mutex.Lock()
	defer v.panel.mutex.Unlock()
	for _, view := range v.panel.views {
		if view.latest.serial != v.seen[view.name] {
			view.taken, v.seen[view.name] = true, view.latest.serial
			view.latest.users.Add(1)
			fresh = append(fresh, chosenPicture{view.latest, v.choices[view.name]})
		}
	}
	maps.DeleteFunc(v.seen, func(name string, _ int) bool { return v.panel.findView(name) == nil })
	maps.DeleteFunc(v.choices, func(name string, _ []int) bool { return v.panel.findView(name) == nil })
	return fresh
}

func (v *Viewer) read(p chosenPicture) (Format, []byte) {
	chosen := p.choose(p.positions)
	format := chosen.Format
	if chosen.Pixels == nil {
		return format, nil
	}
	data, err := chosen.Pixels.Read(chosen.offset, format.sliceSize(), v.scratch)
	if err != nil {
		format.Note = err.Error()
		return format, nil
	}
	v.scratch = data
	return format, format.unpack(data)
}
