package shader

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxDiagnostics bounds a report: later errors mostly follow from the first.
	maxDiagnostics = 10
	maxSourceShown = 200
)

// Diagnostic is one fault in a shader.
type Diagnostic struct {
	File string
	// Line counts from 1. It is 0 for a fault of the whole shader or of its options.
	Line    int
	Message string
	// Source is the text of the line.
	Source string
}

// String returns "blur.comp:12: message", and below it the source line.
func (d Diagnostic) String() string {
	if d.Line == 0 {
		return d.File + ": " + d.Message
	}
	return fmt.Sprintf("%s:%d: %s", d.File, d.Line, d.Detail())
}

// Detail is String without the place.
func (d Diagnostic) Detail() string {
	source := strings.TrimSpace(d.Source)
	if source == "" {
		return d.Message
	}
	return fmt.Sprintf("%s\n    %.*s", d.Message, maxSourceShown, source)
}

// Error is a shader that does not compile. It holds at least one diagnostic.
type Error struct {
	Diagnostics []Diagnostic
}

func (e *Error) Error() string {
	lines := make([]string, len(e.Diagnostics))
	for i, d := range e.Diagnostics {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}

// locate turns a compiler's name for a file, and a line of it, into the user's.
func (p *program) locate(label string, number int) Diagnostic {
	main := p.files[0]
	i := slices.IndexFunc(p.files, func(f *file) bool { return f.label == label })
	switch {
	case i < 0 && (label == "" || label == optionsLabel || strings.HasPrefix(filepath.Base(label), textPrefix)):
		return Diagnostic{File: main.path}
	case i < 0:
		return Diagnostic{File: label, Line: number} // from a #line of the shader's own
	}
	d := Diagnostic{File: p.files[i].path, Line: number, Source: p.files[i].line(number)}
	if index := number - main.firstLine; i == 0 && index >= 0 && index < len(p.source.Lines) {
		d.Line = p.source.Lines[index]
	}
	return d
}

var problemLine = lazyPattern(problemMarker + `(\d+)`)

// failure makes an error of the faults that were found in a compiler's log.
func (p *program) failure(found []Diagnostic, log string) error {
	var kept []Diagnostic
	for _, d := range found {
		if match := problemLine().FindStringSubmatch(d.Message); match != nil {
			if index, _ := strconv.Atoi(match[1]); index < len(p.problems) {
				// All else is likely the lack of that include.
				d.Message = p.problems[index]
				return &Error{[]Diagnostic{d}}
			}
		}
		if len(kept) < maxDiagnostics && !slices.Contains(kept, d) {
			kept = append(kept, d)
		}
	}
	if len(kept) == 0 {
		return p.fault("%s", cmp.Or(strings.TrimSpace(log), "the compiler failed without a message"))
	}
	return &Error{kept}
}

// line returns the text of the line with that number, or "" if f has none.
func (f *file) line(number int) string {
	if f.lines == nil {
		f.lines = strings.Split(f.text, "\n")
	}
	if index := number - f.firstLine; index >= 0 && index < len(f.lines) {
		return f.lines[index]
	}
	return ""
}
