// Package trace holds what one thread of a dispatch did, and shows it as annotated source.
package trace

import (
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/vkscript/vkscript/runtime/layout"
)

// MaxSteps is the most steps that a trace keeps.
const MaxSteps = 100_000

// Trace is one thread's steps, in order.
type Trace struct {
	Thread  [3]uint32 // its gl_GlobalInvocationID
	Steps   []Step
	Dropped int             // steps that came after the trace was full
	Source  map[Line]string // the shader's text
}

// Line is a line of a source file, counted from 1.
type Line struct {
	File   string
	Number int
}

// Kind tells what a Step's value is.
type Kind uint8

// The kinds of step.
const (
	Assignment Kind = iota // what was stored in Name
	Branch                 // the condition of an if or a loop, or the selector of a switch
	Atomic                 // what an atomic operation found in Name
	Assertion              // whether a vk_assert held
)

// Step is one thing that the thread did. File and Line are zero in a stripped shader.
type Step struct {
	Kind Kind
	File string
	Line int
	Name string // as in the source, with the values of its indices: tile[3].x
	// Type and Data are the value, for package layout. Numbers of 8 and 16 bits are widened to 32.
	// Type is nil for a value that is too large to keep.
	Type *layout.Type
	Data []byte
}

// Value returns the step's value as text.
func (s Step) Value() string {
	if s.Type == nil {
		return "..."
	}
	return layout.Format(s.Data, s.Type)
}

// String returns the step as a trace shows it, such as "sum = 1.5".
func (s Step) String() string {
	switch {
	case s.Kind == Assignment:
		return s.Name + " = " + s.Value()
	case s.Kind == Atomic:
		return s.Name + " was " + s.Value()
	case s.Kind == Assertion && s.Value() == "false":
		return "ASSERTION FAILED"
	}
	return "-> " + s.Value()
}

// ReadMissingSource adds to Source the files of which it lacks a step's line: Slang leaves no text in its SPIR-V.
// A file that cannot be read is shown by its line numbers alone.
func (t *Trace) ReadMissingSource() {
	const largestFile = 16 << 20
	tried := map[string]bool{}
	for _, step := range t.Steps {
		if _, known := t.Source[Line{step.File, step.Line}]; known || tried[step.File] {
			continue
		}
		tried[step.File] = true
		if info, err := os.Stat(step.File); err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
			continue
		}
		text, _ := os.ReadFile(step.File)
		for i, line := range strings.Split(string(text), "\n") {
			t.Source[Line{step.File, i + 1}] = strings.TrimSuffix(line, "\r")
		}
	}
}

// Row is a line of source, and the steps that the thread made there before it went to another.
type Row struct {
	Line
	Text  string // empty where the shader has no source
	Steps []Step
}

// Rows returns the lines in the order in which the thread ran them. A loop on one line takes a row for every few steps.
func (t *Trace) Rows() []Row {
	const stepsInRow = 6
	var rows []Row
	for i, step := range t.Steps {
		line, last := Line{step.File, step.Line}, len(rows)-1
		if last >= 0 && rows[last].Line == line && len(rows[last].Steps) < stepsInRow {
			rows[last].Steps = t.Steps[i-len(rows[last].Steps) : i+1]
		} else {
			rows = append(rows, Row{line, t.Source[line], t.Steps[i : i+1]})
		}
	}
	return rows
}

// A long trace prints its start and its end.
const firstRows, lastRows = 150, 50

// String returns the rows, each with its steps beside it.
func (t *Trace) String() string {
	rows, hidden := t.Rows(), 0
	if len(rows) > firstRows+lastRows {
		hidden = len(rows) - firstRows - lastRows
		rows = append(rows[:firstRows], rows[firstRows+hidden:]...)
	}
	texts, width := aligned(rows)
	var out strings.Builder
	fmt.Fprintf(&out, "invocation (%d, %d, %d)", t.Thread[0], t.Thread[1], t.Thread[2])
	for i, row := range rows {
		if i == firstRows && hidden > 0 {
			fmt.Fprintf(&out, "\n... %d rows are not shown ...", hidden)
		}
		if row.File != "" && (i == 0 || row.File != rows[i-1].File) {
			fmt.Fprintf(&out, "\n%s:", row.File)
		}
		notes := make([]string, len(row.Steps))
		for j, step := range row.Steps {
			notes[j] = step.String()
		}
		fmt.Fprintf(&out, "\n%5d | %-*s  // %s", row.Number, width, texts[i], strings.Join(notes, "; "))
	}
	if t.Dropped > 0 {
		fmt.Fprintf(&out, "\n... and %d more steps, past the limit of a trace", t.Dropped)
	}
	return out.String()
}

// aligned returns the rows' texts without the indentation that all of them have, and the width to pad them to.
func aligned(rows []Row) (texts []string, width int) {
	const widest = 72 // a longer line pushes only its own steps aside
	indent := widest
	for _, row := range rows {
		text := strings.ReplaceAll(row.Text, "\t", "    ")
		texts = append(texts, text)
		if text != "" {
			indent = min(indent, len(text)-len(strings.TrimLeft(text, " ")))
		}
	}
	for i, text := range texts {
		texts[i] = text[min(indent, len(text)):]
		if n := utf8.RuneCountInString(texts[i]); n <= widest {
			width = max(width, n)
		}
	}
	return texts, width
}
