package panel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/trace"
)

const (
	// searchedFrames is how many frames a search may run. A loop that shows before it computes needs two.
	searchedFrames = 2
	// A long trace keeps so many rows of its start, and of its end.
	keptRows = 1000
)

// Trace tells which thread wrote a point of a picture and what it did, or why that is not known.
type Trace struct {
	Picture string     `json:"picture"`
	Point   int        `json:"point"`
	Summary string     `json:"summary"`
	Rows    []TraceRow `json:"rows"`
}

// TraceRow is a line of source, with what the thread did there.
type TraceRow struct {
	File  string `json:"file"`
	Line  int    `json:"line"`
	Text  string `json:"text"`
	Steps string `json:"steps"`
}

// search is a viewer's request for a Trace. Nothing remembers who wrote what, so the script runs on for a frame, or
// runs again, while the device keeps a log.
type search struct {
	Trace
	viewer        *Viewer
	level, offset int // of the point
	log           *gpu.WriterLog
	frames        int // that it has asked for; 0 for a rerun
	shown         bool
	write         *gpu.Write // the last before the picture was shown
}

// Trace looks for the thread that writes a point of the viewer's slice of a picture; see LatestTrace. It pauses a loop.
func (v *Viewer) Trace(name string, point int) {
	p := v.panel
	p.mutex.Lock()
	defer p.mutex.Unlock()
	shown := p.findView(name)
	if shown == nil || shown.latest.Note != "" {
		return
	}
	chosen := shown.latest.choose(v.choices[name])
	if point < 0 || point >= chosen.Width*chosen.Height {
		return
	}
	p.endSearch()
	origin, offset, size, err := chosen.sourceOf(point)
	if err != nil {
		return
	}
	s := &search{Trace: Trace{Picture: name, Point: point}, viewer: v, level: chosen.number, offset: offset}
	switch {
	case p.loops > 0:
		s.frames, p.status.Paused, p.steps = 1, true, 1
		s.tell("Running one more frame, to see who writes it.")
		signal(p.woken)
	case p.runEnded && !p.looped:
		s.tell("Running the script again, to see who writes it.")
		p.askForRerun("for a trace")
	default:
		s.tell("Who wrote it can only be learnt by running that work again, and there is no loop to step or finished script " +
			"to repeat. Give the dispatch to vk.trace, with writer_of.")
		return
	}
	s.log, p.search = origin.LogWriters(s.offset, size), s
	p.announce()
}

// sourceOf returns where the script has a point's bytes. For a strided view that is in the memory that the view spans,
// and not in the copy that was shown.
func (s slice) sourceOf(point int) (origin gpu.Placement, offset, size int, err error) {
	offset, size = s.bytesOf(point)
	offset += s.offset
	if s.view == nil {
		return s.Origin, offset, size, nil
	}
	each := s.view.Type().Size
	element, err := s.view.Element(offset / each)
	if err != nil {
		return origin, 0, 0, err
	}
	all, allErr := s.view.Extent()
	own, err := element.Extent()
	if err := cmp.Or(allErr, err); err != nil {
		return origin, 0, 0, err
	}
	return gpu.PlacementOf(all), own.Range().Offset - all.Range().Offset + offset%each, min(size, each), nil
}

// LatestTrace returns the answer so far to the viewer's last request, or nil. A new answer is a new pointer.
func (v *Viewer) LatestTrace() *Trace {
	v.panel.mutex.Lock()
	defer v.panel.mutex.Unlock()
	return v.trace
}

func (s *search) tell(summary string) {
	answer := s.Trace
	answer.Summary = summary
	s.viewer.trace = &answer
	signal(s.viewer.news)
}

// NoteShown gives a search for a writer what the script shows under a name; of a strided view, the memory that it spans.
func (p *Panel) NoteShown(name string, resource gpu.Resource) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	s := p.search
	if s == nil || s.Picture != name {
		return
	}
	if levels := levelsOf(resource); s.level < len(levels) {
		s.shown, s.write = true, s.log.Last(levels[s.level], s.offset)
	}
}

// pursueSearch is called between frames, when no step is left to take.
func (p *Panel) pursueSearch() {
	if s := p.search; s != nil && s.write == nil && s.frames < searchedFrames {
		s.frames, p.steps = s.frames+1, 1
		return
	}
	p.endSearch()
}

func (p *Panel) endSearch() {
	s := p.search
	if s == nil {
		return
	}
	p.search = nil
	s.log.Close()
	if s.write != nil && s.write.Trace != nil {
		if p.TidyTrace != nil {
			p.TidyTrace(s.write.Trace)
		}
		s.Rows = rowsOf(s.write.Trace)
	}
	s.tell(s.summary(p.frames - 1))
}

func (s *search) summary(frame int) string {
	searched, when := "the script ran again", ""
	if s.frames > 0 {
		searched, when = fmt.Sprint("the loop ran on to frame ", frame), fmt.Sprint(", for frame ", frame)
	}
	switch w := s.write; {
	case !s.shown:
		return fmt.Sprintf("This picture was not shown while %s, so its writer is not known.", searched)
	case w == nil:
		return fmt.Sprintf("Nothing wrote it while %s. Its value is from before then, or is the zero of new memory.", searched)
	case w.Trace == nil:
		return fmt.Sprintf("There is no trace of what last wrote it, at %s: %s.", w.Site, w.Untraced)
	default:
		thread := w.Trace.Thread
		summary := fmt.Sprintf("Thread (%d, %d, %d) of %s wrote it%s, in the dispatch at %s.", thread[0], thread[1], thread[2], w.Kernel, when, w.Site)
		if slices.ContainsFunc(w.Trace.Steps, func(step trace.Step) bool { return step.Kind == trace.Atomic }) {
			summary += " The trace is of a rehearsal of that dispatch, whose atomics may have run in another order."
		}
		if w.Trace.Dropped > 0 {
			summary += fmt.Sprintf(" Its last %d steps are past the limit of a trace.", w.Trace.Dropped)
		}
		return summary
	}
}

func rowsOf(t *trace.Trace) (rows []TraceRow) {
	all := t.Rows()
	for i, row := range all {
		if i >= keptRows && i < len(all)-keptRows {
			if i == keptRows {
				rows = append(rows, TraceRow{File: fmt.Sprintf("%d rows are left out", len(all)-2*keptRows)})
			}
			continue
		}
		var steps []string
		for _, step := range row.Steps {
			steps = append(steps, step.String())
		}
		rows = append(rows, TraceRow{row.File, row.Number, row.Text, strings.Join(steps, "; ")})
	}
	return rows
}
