package interp

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/compile"
	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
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
		report += "\n" + FormatTraceback(e.traceback)
	}
	return report
}

func lineOf(source string, number int) string {
	for line := range strings.Lines(source) {
		number--
		if number == 0 {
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

// Raise is vm.Raise.
func Raise(L *lua.LState, err error) {
	t := ThreadOf(L)
	t.CheckHalt()
	if e, ok := err.(*Error); ok { //nolint:errorlint // a wrapper has words of its own to add
		panic(e)
	}
	e := t.errorHere(err.Error())
	e.cause = err
	panic(e)
}

// Fail throws an error at the user's line.
func (t *Thread) Fail(format string, args ...any) {
	panic(t.errorHere(fmt.Sprintf(format, args...)))
}

func (t *Thread) errorHere(message string) *Error {
	return errorAt(userFrame(t.L, t.CurrentFrame), message)
}

// errorAt returns an error whose value starts with the position of f, unless f is nil.
func errorAt(f *gopher.Frame, message string) *Error {
	e := &Error{Message: message}
	e.blame(f)
	e.value = lua.LString(e.Error())
	return e
}

func (e *Error) blame(f *gopher.Frame) {
	if f != nil {
		e.File, e.Line, e.source = f.Fn.Proto.SourceName, f.Line(), gopher.ChunkOf(f.Fn)
	}
}

// Throw raises a script's value as it is, or a string with the position of f before it.
func (t *Thread) Throw(value lua.LValue, f *gopher.Frame) {
	text, ok := value.(lua.LString)
	if !ok {
		panic(&Error{value: value})
	}
	e := errorAt(f, string(text))
	e.cause = t.Machine.CauseOf(string(text))
	panic(e)
}

// rethrowStockError takes over what gopher-lua raises, LState.RaiseError
// included: it moves the blame to the user's line.
func rethrowStockError(L *lua.LState) {
	t := ThreadOf(L)
	value := t.Reg.Array[t.Reg.Top-1]
	text, ok := value.(lua.LString)
	if !ok {
		t.Throw(value, nil)
	}
	position := " "
	for f := t.CurrentFrame; f != nil; f = f.Parent {
		if !f.Fn.IsG {
			position = fmt.Sprintf("%s:%d: ", f.Fn.Proto.SourceName, f.Line())
			break
		}
	}
	message := strings.TrimPrefix(string(text), position)
	if message == "registry overflow" {
		t.Fail("stack overflow (more than %d values)", gopher.ThreadOptions.RegistryMaxSize)
	}
	t.Fail("%s", message)
}

// positioned matches a message that starts with "file:line:", as one that was caught and thrown again does. Such a
// message must not get a second position.
var positioned = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^([^\n]+?):(\d+): (.*)`) })

// Describe adds to an error what only Go callers see, while its frames still stand.
func (t *Thread) Describe(e *Error) {
	if e.described {
		return
	}
	e.described, e.traceback = true, t.Traceback(t.CurrentFrame)
	if _, isText := e.value.(lua.LString); !isText {
		e.Message = t.describeValue(e.value)
	}
	if e.File != "" {
		return
	}
	e.blame(userFrame(t.L, t.CurrentFrame))
	if parts := positioned().FindStringSubmatch(e.Message); parts != nil {
		if parts[1] != e.File {
			e.source = ""
		}
		e.File, e.Message = parts[1], parts[3]
		e.Line, _ = strconv.Atoi(parts[2])
	}
}

func (t *Thread) describeValue(v lua.LValue) string {
	text := fmt.Sprintf("(error object is a %s value)", v.Type())
	if v.Type() == lua.LTNumber || t.L.GetMetaField(v, "__tostring") != lua.LNil {
		_ = t.Protect(t.Reg.Top, func() { text = t.Display(v) }, nil) // if that fails too, the first error matters more
	}
	return text
}

// RaiseAt is vm.RaiseAt.
func RaiseAt(L *lua.LState, line int, message string, err error) {
	t := ThreadOf(L)
	t.CheckHalt()
	e := t.errorHere(message)
	e.Line, e.cause = line, err
	e.value = lua.LString(e.Error())
	panic(e)
}

// ErrorOfSyntax places a syntax error in its chunk.
func ErrorOfSyntax(problem *compile.SyntaxError, name, source string) *Error {
	e := &Error{File: name, Line: problem.Line, Message: problem.Message, incomplete: problem.Incomplete, source: source, described: true}
	e.value = lua.LString(e.Error())
	return e
}

// Caught returns the value that a script gets for an error. One that no script may catch is thrown on.
func (t *Thread) Caught(e *Error) lua.LValue {
	if e.uncatchable {
		panic(e)
	}
	if text, ok := e.value.(lua.LString); ok {
		t.Machine.NoteCause(string(text), e.cause)
	}
	return e.value
}
