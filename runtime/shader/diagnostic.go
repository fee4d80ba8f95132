package shader

import (
	"cmp"
	"fmt"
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

var (
	// A colon in a file's name makes the compiler put "error:" before the place instead of after it.
	placedError = lazyPattern(`^(?:` + textPrefix + `\d+: error: (.+?):(\d+):|(.+?):(\d+): error:) (.*)$`)
	problemLine = lazyPattern(`'#error' : ` + problemMarker + `(\d+)`)
)

// diagnose turns the compiler's log into an *Error in the terms of the user's files, or nil for a good shader.
func (p *program) diagnose(log string, failed bool) error {
	main := p.files[0]
	// For HLSL this is a mere warning, and the output is a shader that does nothing.
	if strings.Contains(log, "Entry point not found") {
		return &Error{[]Diagnostic{{File: main.path, Message: p.missingEntry()}}}
	}
	if !failed {
		return nil
	}
	if _, name, ok := strings.Cut(log, "mapped binding out of range: "); ok {
		name, _, _ = strings.Cut(name, "\n")
		return &Error{[]Diagnostic{{File: main.path, Message: fmt.Sprintf("the binding of '%s' is past the limit of %d", name, maxBinding)}}}
	}
	var found []Diagnostic
	// An indented line finishes the message above it.
	for line := range strings.Lines(strings.ReplaceAll(log, "\n"+textName(0)+":     ", " ")) {
		d, ok := p.parse(strings.TrimSpace(line))
		if !ok || slices.Contains(found, d) {
			continue
		}
		if match := problemLine().FindStringSubmatch(d.Message); match != nil {
			if index, _ := strconv.Atoi(match[1]); index < len(p.problems) {
				// All else is likely the lack of that include.
				d.Message = p.problems[index]
				return &Error{[]Diagnostic{d}}
			}
		}
		if len(found) < maxDiagnostics {
			found = append(found, d)
		}
	}
	if len(found) == 0 {
		found = []Diagnostic{{File: main.path, Message: cmp.Or(strings.TrimSpace(log), "the compiler failed without a message")}}
	}
	return &Error{found}
}

// parse reads one line of the log, and reports false if it tells of no fault.
func (p *program) parse(line string) (Diagnostic, bool) {
	_, message, isError := strings.Cut(line, "error: ")
	if !isError || strings.Contains(line, ": warning: ") || strings.Contains(line, "compilation terminated") {
		return Diagnostic{}, false
	}
	label, number := "", 0
	if match := placedError().FindStringSubmatch(line); match != nil {
		label, message = match[1]+match[3], match[5]
		number, _ = strconv.Atoi(match[2] + match[4])
	}
	main := p.files[0]
	d := p.locate(label, number)
	if d.Line == 0 && strings.Contains(message, "end of file") {
		d.Line = main.firstLine + strings.Count(strings.TrimRight(main.text, " \t\n"), "\n")
	}
	if index := d.Line - main.firstLine; d.File == main.path && index >= 0 && index < len(p.sourceLines) {
		d.Line = p.sourceLines[index]
	}
	d.Message = p.reword(label, message)
	return d, true
}

// locate turns the compiler's name for a file, and a line of it, into the user's.
func (p *program) locate(label string, number int) Diagnostic {
	if i := slices.IndexFunc(p.files, func(f *file) bool { return f.label == label }); i >= 0 {
		return Diagnostic{File: p.files[i].path, Line: number, Source: p.files[i].line(number)}
	}
	if label == "" || label == optionsLabel || strings.HasPrefix(label, textPrefix) {
		return Diagnostic{File: p.files[0].path}
	}
	return Diagnostic{File: label, Line: number} // from a #line of the shader's own
}

// reword names the cure for the faults whose own messages hide it.
func (p *program) reword(label, message string) string {
	switch {
	case strings.Contains(message, "Missing entry point"),
		label == optionsLabel && strings.HasPrefix(message, "'"+p.options.Entry+"' : no matching"):
		return p.missingEntry()
	case strings.HasPrefix(message, "'vk_assert' : no matching"):
		return "vk_assert needs #include <vkscript/debug.glsl>"
	case strings.Contains(message, "too large; see gl_MaxComputeWorkGroupSize"):
		message = "the local size is past the compiler's limit of 1024 on x and y, and 64 on z"
		if size := p.options.LocalSize; size != [3]uint32{} {
			message += fmt.Sprintf("; local_size is {%d, %d, %d}", size[0], size[1], size[2])
		}
		return message
	}
	return strings.ToValidUTF8(strings.TrimSpace(strings.TrimPrefix(message, "'' :")), "a character outside ASCII")
}

func (p *program) missingEntry() string {
	if p.hlsl {
		return fmt.Sprintf("the shader has no function '%s'; the option entry names another", p.options.Entry)
	}
	return fmt.Sprintf("the shader has no function 'void %s()'", p.options.Entry)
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
