package panel

import (
	"slices"
	"sync/atomic"
	"time"
)

const (
	// MostViews is how many pictures a panel holds.
	MostViews = 64
	// idlePicturePace is how often a picture is renewed while nobody takes it.
	idlePicturePace = 250 * time.Millisecond
)

// Pixels is a picture's data, which stays where it is until a viewer asks for it.
type Pixels interface {
	// Read returns a range of the bytes, in scratch if they fit. It is called on viewers' goroutines.
	Read(offset, size int, scratch []byte) ([]byte, error)
	// Free is called once, after the last Read.
	Free()
}

// picture is one thing that the script showed.
type picture struct {
	Format
	pixels Pixels
	serial int
	users  atomic.Int32
}

func (p *picture) release() {
	if p.users.Add(-1) == 0 && p.pixels != nil {
		p.pixels.Free()
	}
}

// view is a place on the panel, with the latest picture of that name.
type view struct {
	name   string
	latest *picture
	shown  time.Time
	taken  bool // by any viewer
	run    int
}

func (p *Panel) findView(name string) *view {
	if i := slices.IndexFunc(p.views, func(v *view) bool { return v.name == name }); i >= 0 {
		return p.views[i]
	}
	return nil
}

// Wants tells whether a new picture of this name is worth making. A viewer that has not yet taken the
// previous one, or no viewer at all, needs only a few a second.
func (p *Panel) Wants(name string) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	v := p.findView(name)
	return v == nil || v.taken || v.run != p.run || p.status.Paused || time.Since(v.shown) > idlePicturePace
}

// Show replaces the picture of the format's name, and takes over pixels. Past MostViews the stalest view goes.
func (p *Panel) Show(format Format, pixels Pixels) {
	shown := &picture{Format: format, pixels: pixels}
	shown.users.Store(1)
	if replaced := p.place(shown); replaced != nil {
		replaced.release()
	}
}

func (p *Panel) place(shown *picture) (replaced *picture) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	v := p.findView(shown.Name)
	if v == nil {
		if len(p.views) == MostViews {
			v = slices.MinFunc(p.views, func(a, b *view) int { return a.latest.serial - b.latest.serial })
		} else {
			v = &view{}
			p.views = append(p.views, v)
		}
		p.announceStatus()
	}
	p.serial++
	replaced, shown.serial = v.latest, p.serial
	*v = view{name: shown.Name, latest: shown, shown: time.Now(), run: p.run}
	p.announceFrame()
	return replaced
}
