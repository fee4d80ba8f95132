package vm

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Error is a syntax error, or an error that a script did not catch.
type Error struct {
	File    string // empty if no line of the user's is to blame
	Line    int
	Message string

	value       lua.LValue // what pcall returns
	cause       error
	uncatchable bool // an interrupt or os.exit
	incomplete  bool
	source      string // the text of File
	described   bool
	traceback   []string
}

// Error returns the position and the message.
func (e *Error) Error() string {
	if e.File == "" {
		return e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Unwrap returns the Go error that was raised, the cause of an interrupt or an [*ExitError].
func (e *Error) Unwrap() error { return e.cause }

// Report returns the error with its source line and a short traceback, without a final newline.
func (e *Error) Report() string {
	const widest = 160
	report := e.Error()
	if line := []rune(strings.TrimSpace(lineOf(e.source, e.Line))); len(line) > widest {
		report += fmt.Sprintf("\n%5d | %s...", e.Line, string(line[:widest]))
	} else if len(line) > 0 {
		report += fmt.Sprintf("\n%5d | %s", e.Line, string(line))
	}
	if len(e.traceback) > 1 { // a single frame would only repeat the position
		report += "\n" + formatTraceback(e.traceback)
	}
	return report
}

func lineOf(source string, number int) string {
	for line := range strings.Lines(source) {
		if number--; number == 0 {
			return line
		}
	}
	return ""
}

// ExitError is found, as a pointer, in the error of a script that called os.exit.
type ExitError struct{ Code int }

func (e *ExitError) Error() string { return fmt.Sprintf("exit with code %d", e.Code) }

// Incomplete reports whether err is about source that ends too early, so that more input could mend it.
func Incomplete(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.incomplete
}

// Raise throws err as a Lua string that starts with the script's position. It
// does not return. errors.Is and errors.As find err in what [Call] returns. An
// error that came from Call is thrown again as it was.
func Raise(L *lua.LState, err error) {
	t := threadOf(L)
	t.checkHalt()
	if e, ok := err.(*Error); ok { //nolint:errorlint // a wrapper has words of its own to add
		panic(e)
	}
	e := t.errorHere(err.Error())
	e.cause = err
	t.vm.raised = *e
	panic(e)
}

// fail throws an error at the user's line.
func (t *thread) fail(format string, args ...any) {
	panic(t.errorHere(fmt.Sprintf(format, args...)))
}

func (t *thread) errorHere(message string) *Error {
	return errorAt(userFrame(t.L, t.currentFrame), message)
}

// errorAt returns an error whose value starts with the position of f, unless f is nil.
func errorAt(f *frame, message string) *Error {
	e := &Error{Message: message}
	e.blame(f)
	e.value = lua.LString(e.Error())
	return e
}

func (e *Error) blame(f *frame) {
	if f != nil {
		e.File, e.Line, e.source = f.Fn.Proto.SourceName, f.line(), noteAt(f.Fn.Proto, sourceNote)
	}
}

// throw raises a script's value as it is, or a string with the position of f before it.
func (t *thread) throw(value lua.LValue, f *frame) {
	text, ok := value.(lua.LString)
	if !ok {
		panic(&Error{value: value})
	}
	e := errorAt(f, string(text))
	if last := &t.vm.raised; last.cause != nil && strings.Contains(e.Message, last.Error()) {
		e.cause = last.cause
	}
	panic(e)
}

// rethrowStockError takes over what gopher-lua raises, LState.RaiseError
// included: it moves the blame to the user's line.
func rethrowStockError(L *lua.LState) {
	t := threadOf(L)
	value := t.reg.array[t.reg.top-1]
	text, ok := value.(lua.LString)
	if !ok {
		t.throw(value, nil)
	}
	position := " "
	for f := t.currentFrame; f != nil; f = f.Parent {
		if !f.Fn.IsG {
			position = fmt.Sprintf("%s:%d: ", f.Fn.Proto.SourceName, f.line())
			break
		}
	}
	message := strings.TrimPrefix(string(text), position)
	if message == "registry overflow" {
		t.fail("stack overflow (more than %d values)", threadOptions.RegistryMaxSize)
	}
	t.fail("%s", message)
}

// describe adds to an error what only Go callers see, while its frames still stand.
func (t *thread) describe(e *Error) {
	if e.described {
		return
	}
	e.described, e.traceback = true, t.traceback(t.currentFrame)
	if _, isText := e.value.(lua.LString); !isText {
		e.Message = t.describeValue(e.value)
	}
	if e.File != "" {
		return
	}
	e.blame(userFrame(t.L, t.currentFrame))
	// A message that was caught and thrown again already starts with its position.
	if parts := regexp.MustCompile(`(?s)^([^\n]+?):(\d+): (.*)`).FindStringSubmatch(e.Message); parts != nil {
		if parts[1] != e.File {
			e.source = ""
		}
		e.File, e.Message = parts[1], parts[3]
		e.Line, _ = strconv.Atoi(parts[2])
	}
}

func (t *thread) describeValue(v lua.LValue) string {
	text := fmt.Sprintf("(error object is a %s value)", v.Type())
	if v.Type() == lua.LTNumber || t.L.GetMetaField(v, "__tostring") != lua.LNil {
		_ = t.protect(t.reg.top, func() { text = t.display(v) }, nil) // if that fails too, the first error matters more
	}
	return text
}

// userFrames lists the frames of user code from f down, those of resuming threads too.
func (t *thread) userFrames(f *frame) (frames []*frame) {
	for ; f != nil; f = f.Parent {
		if isUserCode(f.Fn) {
			frames = append(frames, f)
		}
	}
	if t.resumer != nil {
		frames = append(frames, t.resumer.userFrames(t.resumer.currentFrame)...)
	}
	return frames
}

// traceback describes the first and the last of the user's frames from f down.
func (t *thread) traceback(f *frame) []string {
	const head, tail = 7, 3
	frames := t.userFrames(f)
	var lines []string
	for i, f := range frames {
		if skipped := len(frames) - head - tail; skipped < 2 || i < head || i >= head+skipped {
			lines = append(lines, fmt.Sprintf("%s:%d: in %s", f.Fn.Proto.SourceName, f.line(), f.title()))
		} else if i == head {
			lines = append(lines, fmt.Sprintf("... (%d more)", skipped))
		}
	}
	return lines
}

func formatTraceback(lines []string) string {
	return strings.Join(append([]string{"stack traceback:"}, lines...), "\n\t")
}

func (f *frame) title() string {
	proto := f.Fn.Proto
	if proto.LineDefined == 0 {
		return "main chunk"
	}
	if _, name := f.calledAs(); name != "" {
		return fmt.Sprintf("function '%s'", name)
	}
	return fmt.Sprintf("function <%s:%d>", proto.SourceName, proto.LineDefined)
}

// calledAs returns how the caller named the function of f, such as "method" and "read".
func (f *frame) calledAs() (kind, name string) {
	if !f.Parent.isAtCall() || f.TailCall > 0 {
		return "", ""
	}
	return f.Parent.operandName(0)
}

// isAtCall reports whether f, which may be nil, is running a call that its source spells out.
func (f *frame) isAtCall() bool {
	if f == nil || f.Fn.IsG {
		return false
	}
	op := Instruction(f.Fn.Proto.Code[f.Pc-1]).Op()
	return op == lua.OP_CALL || op == lua.OP_TAILCALL
}

// operandName returns what the source calls an operand of the running instruction, if anything.
func (f *frame) operandName(operand int) (kind, name string) {
	if names := strings.Split(noteAt(f.Fn.Proto, f.Pc-1), operandSeparator); operand >= 0 && operand < len(names) {
		kind, name, _ = strings.Cut(names[operand], " ")
	}
	return kind, name
}
