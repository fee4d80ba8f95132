package shader

import (
	"fmt"
	"strconv"
	"strings"
)

var (
	// A colon in a file's name makes the compiler put "error:" before the place instead of after it.
	placedError = lazyPattern(`^(?:` + textPrefix + `\d+: error: (.+?):(\d+):|(.+?):(\d+): error:) (.*)$`)
	// A line that is indented, or that names an extension, goes on with the message above it.
	continuation = lazyPattern(`\n` + textName(0) + `:(?:     | (GL_))`)
)

// diagnose turns glslang's log into an *Error in the terms of the user's files, or nil for a good shader.
func (p *program) diagnose(log string, failed bool) error {
	// For HLSL this is a mere warning, and the output is a shader that does nothing.
	if strings.Contains(log, "Entry point not found") {
		return p.fault("%s", p.missingEntry)
	}
	if _, what, ok := strings.Cut(log, "Missing functionality: "); ok { // and the output lacks it
		what, _, _ = strings.Cut(what, "\n")
		return p.fault("glslang cannot compile the shader's %s", what)
	}
	if !failed {
		return nil
	}
	if _, name, ok := strings.Cut(log, "mapped binding out of range: "); ok {
		name, _, _ = strings.Cut(name, "\n")
		return p.fault("the binding of '%s' is past the limit of %d", name, maxBinding)
	}
	var found []Diagnostic
	for line := range strings.Lines(continuation().ReplaceAllString(log, " $1")) {
		if d, ok := p.parse(strings.TrimSpace(line)); ok {
			found = append(found, d)
		}
	}
	return p.failure(found, log)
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
		d = p.locate(main.label, main.firstLine+strings.Count(strings.TrimRight(main.text, " \t\n"), "\n"))
	}
	d.Message = p.reword(label, message)
	return d, true
}

// reword names the cure for the faults whose own messages hide it.
func (p *program) reword(label, message string) string {
	switch {
	case strings.Contains(message, "Missing entry point"),
		label == optionsLabel && strings.HasPrefix(message, "'"+p.entry+"' : no matching"):
		return p.missingEntry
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
