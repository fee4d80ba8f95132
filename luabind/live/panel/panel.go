// Package panel holds what a running script shares with the people who watch it: pictures, parameters, the pointer
// and keys, pause and step, timings and the current error. The script writes to it without ever waiting for a viewer.
package panel

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/vkscript/vkscript/runtime/trace"
)

// Panel is safe on any goroutine.
type Panel struct {
	// TidyTrace, if it is set before the script starts, edits each trace before that is shown.
	TidyTrace func(*trace.Trace)

	settings map[string]string // from the command line
	woken    chan struct{}
	rerun    chan string

	mutex    sync.Mutex
	status   Status
	params   map[string]*param  // all that any version has declared
	controls []*param           // those on show, in order
	pointers map[string]*button // by picture
	keys     map[string]*button
	views    []*view
	viewers  map[*Viewer]bool
	run      int     // counts the script's versions
	runEnded bool    // no version is running
	looped   bool    // this version has run a frame
	search   *search // for the thread that wrote a point, or nil
	serial   int     // counts pictures
	frames   int     // that the loop has begun
	steps    int     // that the paused loop is yet to take
	loops    int
}

// New returns an empty panel. The settings are parameters' values as text, by name.
func New(settings map[string]string) *Panel {
	return &Panel{
		settings: settings, woken: make(chan struct{}, 1), rerun: make(chan string, 1),
		params: map[string]*param{}, viewers: map[*Viewer]bool{},
		pointers: map[string]*button{}, keys: map[string]*button{},
	}
}

// Status is all that a viewer shows besides the pictures.
type Status struct {
	Title    string   `json:"title"`
	Error    string   `json:"error"`
	Reload   string   `json:"reload"` // the latest reload's line
	Looping  bool     `json:"looping"`
	Paused   bool     `json:"paused"`
	Halted   bool     `json:"halted"`   // the frame that was running at the pause has ended
	Outdated bool     `json:"outdated"` // something has changed that the pictures will show only after another frame
	Ended    bool     `json:"ended"`    // the program has, for good; Error says why
	Timing   Timing   `json:"timing"`
	Params   []Param  `json:"params"`
	Views    []string `json:"views"`
	Pointers []string `json:"pointers"` // the pictures whose pointer the script reads
	Keys     []string `json:"keys"`     // that it reads
	Profile  Table    `json:"profile"`
}

// Timing describes the recent frames of a loop.
type Timing struct {
	Frame  time.Duration `json:"frame"`  // from one frame to the next
	Device time.Duration `json:"device"` // the device's share of that; 0 if unknown
}

// Table is text in rows and columns.
type Table struct {
	Columns []string   `json:"columns"`
	Rows    [][]string `json:"rows"`
}

// update changes the panel under its lock, and tells the viewers.
func (p *Panel) update(change func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	change()
	p.announce()
}

func (p *Panel) announce() {
	for viewer := range p.viewers {
		signal(viewer.news)
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (p *Panel) askForRerun(cause string) {
	select {
	case p.rerun <- cause:
	default:
	}
}

// RerunWanted receives the cause when the script should run again: a control has changed a value that no frame will
// read, or a viewer wants a trace.
func (p *Panel) RerunWanted() <-chan string { return p.rerun }

// SetTitle names the script.
func (p *Panel) SetTitle(title string) { p.update(func() { p.status.Title = title }) }

// SetError shows an error above the pictures; "" clears it.
func (p *Panel) SetError(text string) { p.update(func() { p.status.Error = text }) }

// SetReload shows what the latest reload did.
func (p *Panel) SetReload(line string) { p.update(func() { p.status.Reload = line }) }

// CountLoops notes that a loop has started, with +1, or ended, with -1. The page can pause while there is any.
func (p *Panel) CountLoops(change int) {
	p.update(func() {
		p.loops += change
		p.status.Looping = p.loops > 0
		if p.loops == 0 {
			p.endSearch()
		}
	})
}

// SetTiming shows a loop's speed.
func (p *Panel) SetTiming(timing Timing) { p.update(func() { p.status.Timing = timing }) }

// SetProfile shows a profile's table. The panel keeps the slices.
func (p *Panel) SetProfile(columns []string, rows [][]string) {
	p.update(func() { p.status.Profile = Table{columns, rows} })
}

// Status returns the present state.
func (p *Panel) Status() Status {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	status := p.status
	for _, param := range p.controls {
		status.Params = append(status.Params, param.Param)
	}
	for _, view := range p.views {
		status.Views = append(status.Views, view.name)
	}
	status.Pointers, status.Keys = slices.Sorted(maps.Keys(p.pointers)), slices.Sorted(maps.Keys(p.keys))
	return status
}

// BeginRun marks the start of another version of the script.
func (p *Panel) BeginRun() {
	p.update(func() {
		p.run, p.runEnded, p.looped = p.run+1, false, false
		for _, param := range p.controls {
			param.given = param.Value
		}
	})
}

// EndRun notes that no version is running. Until the next begins, any control asks for a rerun, and so does one that
// was moved too late for this one to read.
func (p *Panel) EndRun() {
	p.update(func() {
		p.runEnded = true
		p.endSearch()
		if slices.ContainsFunc(p.controls, func(param *param) bool { return param.given != param.Value }) {
			p.askForRerun("a parameter")
		}
	})
}

// End tells the viewers that the program has ended, and with what error, if any.
func (p *Panel) End(failure string) {
	p.update(func() { p.status.Ended, p.status.Error = true, failure })
}

// BeginFrame marks the start of a loop's frame, counted from 0, and gives it the next state of the pointer and keys.
func (p *Panel) BeginFrame(number int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.frames, p.looped = number+1, true
	p.eachButton((*button).advance)
	if p.status.Outdated {
		p.status.Outdated = false
		p.announce()
	}
}

// Outdate notes a change that the pictures will show only after another frame.
func (p *Panel) Outdate() { p.update(func() { p.status.Outdated = true }) }

// DropUnused removes the pictures, controls and keys that the script has not used since BeginRun.
// A control that comes back later still has its value.
func (p *Panel) DropUnused() {
	p.update(func() {
		p.controls = slices.DeleteFunc(p.controls, func(param *param) bool {
			param.shown = param.run == p.run
			return !param.shown
		})
		unused := func(_ string, b *button) bool { return b.run != p.run }
		maps.DeleteFunc(p.pointers, unused)
		maps.DeleteFunc(p.keys, unused)
		p.views = slices.DeleteFunc(p.views, func(v *view) bool {
			if v.run != p.run {
				v.latest.release()
			}
			return v.run != p.run
		})
	})
}

// Pause holds the loop between frames, or lets it go on.
func (p *Panel) Pause(paused bool) {
	p.update(func() { p.status.Paused, p.status.Halted, p.steps = paused, paused && p.status.Halted, 0 })
	signal(p.woken)
}

// Step pauses the loop after one more frame.
func (p *Panel) Step() {
	p.update(func() { p.status.Paused, p.steps = true, p.steps+1 })
	signal(p.woken)
}

// Turn tells a loop whether it is paused, and if so whether to run a frame all the same, which uses up a step.
func (p *Panel) Turn() (paused, step bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.steps == 0 {
		p.pursueSearch()
	}
	if p.status.Paused && !p.status.Halted {
		p.status.Halted = true
		p.announce()
	}
	step = p.steps > 0
	if step {
		p.steps--
	}
	return p.status.Paused, step
}

// Woken receives after Pause or Step.
func (p *Panel) Woken() <-chan struct{} { return p.woken }
