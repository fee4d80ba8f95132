package panel

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu"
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

// Level is a picture at one size: a buffer, or one mip level of an image.
type Level struct {
	Format
	Pixels Pixels // nil if the Format has a Note in their place
	Origin gpu.Placement
}

// picture is one thing that the script showed.
type picture struct {
	Format // of the first level
	levels []Level
	serial int
	users  atomic.Int32
}

func (p *picture) release() {
	if p.users.Add(-1) == 0 {
		freeAll(p.levels)
	}
}

func freeAll(levels []Level) {
	for _, level := range levels {
		if level.Pixels != nil {
			level.Pixels.Free()
		}
	}
}

// slice is the part of a picture that a viewer has chosen.
type slice struct {
	Level      // with the Axes at their positions, and the levels as the first of them if there are several
	number int // of the level
	offset int // in its bytes
}

// choose returns the slice at a position along each axis, or as near as they reach.
func (p *picture) choose(positions []int) (chosen slice) {
	var axes []Axis
	position := func(axis Axis) int {
		if len(axes) < len(positions) {
			axis.Position = max(0, min(positions[len(axes)], axis.Count-1))
		}
		axes = append(axes, axis)
		return axis.Position
	}
	if len(p.levels) > 1 {
		chosen.number = position(Axis{Name: "level", Count: len(p.levels)})
	}
	chosen.Level = p.levels[chosen.number]
	for _, axis := range chosen.Axes {
		chosen.offset = chosen.offset*axis.Count + position(axis)*chosen.sliceSize()
	}
	chosen.Axes = axes
	return chosen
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

// Show replaces the picture of the first level's name, and takes over the pixels. Past MostViews the stalest view goes.
func (p *Panel) Show(levels ...Level) {
	shown := &picture{Format: levels[0].Format, levels: levels}
	shown.users.Store(1)
	replaced := p.place(shown)
	if replaced != nil {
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
	}
	p.serial++
	replaced, shown.serial = v.latest, p.serial
	*v = view{name: shown.Name, latest: shown, shown: time.Now(), run: p.run}
	p.announce()
	return replaced
}
