package stdlib

// gopher-lua's io library is tied to the process's streams and never flushes at exit.

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
)

// ioLibrary holds the default files.
type ioLibrary struct {
	metatable     *lua.LTable
	input, output *lua.LUserData
}

var openModes = map[string]int{
	"r": os.O_RDONLY, "w": os.O_WRONLY | os.O_CREATE | os.O_TRUNC, "a": os.O_WRONLY | os.O_CREATE | os.O_APPEND,
	"r+": os.O_RDWR, "w+": os.O_RDWR | os.O_CREATE | os.O_TRUNC, "a+": os.O_RDWR | os.O_CREATE | os.O_APPEND,
}

func (std *Library) openIO() {
	lib := &ioLibrary{metatable: gopher.NewTable()}
	gopher.Raw(lib.metatable).Set(lua.LString("__index"), lib.metatable)
	std.fill(lib.metatable, builtins{
		"__tostring": fileToString,
		"close":      func(t call) int { return t.close(t.fileArg(1)) },
		"flush":      func(t call) int { return t.flush(t.fileArg(1)) },
		"lines":      func(t call) int { return t.pushLines(t.fileArg(1), false) },
		"read":       func(t call) int { return t.read(t.fileArg(1), 2) },
		"seek":       fileSeek,
		"setvbuf":    fileSetBuffering,
		"write":      func(t call) int { return t.write(t.fileArg(1), 2) },
	})
	promise(lib.metatable, "")
	library := std.module("io", builtins{
		"close":   lib.close,
		"flush":   func(t call) int { return t.flush(t.usable(lib.output)) },
		"input":   func(t call) int { return lib.setDefault(t, &lib.input, "r") },
		"lines":   lib.lines,
		"open":    lib.open,
		"output":  func(t call) int { return lib.setDefault(t, &lib.output, "w") },
		"popen":   lib.popen,
		"read":    func(t call) int { return t.read(t.usable(lib.input), 1) },
		"tmpfile": lib.tmpfile,
		"type":    ioType,
		"write":   func(t call) int { return t.write(t.usable(lib.output), 1) },
	})
	std.stdin = std.interruptible(std.options.Stdin)
	lib.input, lib.output = lib.wrap(&file{reader: std.stdin}), lib.wrap(&file{name: "standard output", writer: std.options.Stdout})
	gopher.Raw(library).Set(lua.LString("stdin"), lib.input)
	gopher.Raw(library).Set(lua.LString("stdout"), lib.output)
	gopher.Raw(library).Set(lua.LString("stderr"), lib.wrap(&file{writer: std.options.Stderr, mayFail: true}))
}

func (lib *ioLibrary) wrap(f *file) *lua.LUserData {
	return &lua.LUserData{Value: f, Env: lib.metatable, Metatable: lib.metatable}
}

func asFile(v lua.LValue) (f *file) {
	if wrapper, ok := v.(*lua.LUserData); ok {
		f, _ = wrapper.Value.(*file)
	}
	return f
}

func (t call) fileArg(n int) *file {
	if asFile(t.arg(n)) == nil {
		t.wrongType(n, "FILE*")
	}
	return t.usable(t.arg(n))
}

func (t call) usable(v lua.LValue) *file {
	f := asFile(v)
	if f.closed {
		t.Fail("attempt to use a closed file")
	}
	return f
}

// systemMessage words an error as C does: "name: No such file or directory".
func systemMessage(err error, name string) (string, syscall.Errno) {
	number, isErrno := errors.AsType[syscall.Errno](err)
	text := withoutPath(err).Error()
	if isErrno {
		text = strings.ToUpper(number.Error()[:1]) + number.Error()[1:]
	}
	if name != "" {
		text = name + ": " + text
	}
	return text, number
}

// pushOutcome returns true, or nil with a message and an error number.
func (t call) pushOutcome(err error, name string) int {
	if err == nil {
		return t.Push(lua.LTrue)
	}
	t.CheckHalt()
	text, number := systemMessage(err, name)
	return t.Push(lua.LNil, lua.LString(text), gopher.Integer(int(number)))
}

func (t call) openFile(path string, flags int) (*file, error) {
	t.std.flushAll()
	if flags != os.O_RDONLY {
		t.std.options.OnWrite(path)
	} else {
		t.std.options.OnFile(path)
	}
	if flags&os.O_TRUNC != 0 && isOwnOutput(path) {
		flags = flags&^os.O_TRUNC | os.O_APPEND
	}
	handle, err := await(t.std, mayBlock(path), func() (*os.File, error) { return os.OpenFile(path, flags, 0o666) })
	if err != nil {
		return nil, err
	}
	return t.std.track(handle, path, flags&os.O_WRONLY == 0, flags != os.O_RDONLY), nil
}

// isOwnOutput reports whether path, such as /dev/stdout, is where the process's output goes. Emptying that would lose
// what is there already.
func isOwnOutput(path string) bool {
	target, err := os.Stat(path)
	return err == nil && slices.ContainsFunc([]*os.File{os.Stdout, os.Stderr}, func(stream *os.File) bool {
		info, err := stream.Stat()
		return err == nil && os.SameFile(info, target)
	})
}

// mustOpenArgument opens the file that the first argument names.
func (t call) mustOpenArgument(mode string) *file {
	f, err := t.openFile(t.stringArg(1), openModes[mode])
	if err != nil {
		text, _ := systemMessage(err, t.stringArg(1))
		t.badArgument(1, "%s", text)
	}
	return f
}

func (lib *ioLibrary) open(t call) int {
	path, mode := t.stringArg(1), t.optionalString(2, "r")
	flags, ok := openModes[strings.NewReplacer("b", "", "t", "").Replace(mode)]
	if !ok {
		t.badArgument(2, "invalid mode '%s'", mode)
	}
	f, err := t.openFile(path, flags)
	if err != nil {
		return t.pushOutcome(err, path)
	}
	return t.Push(lib.wrap(f))
}

func (lib *ioLibrary) tmpfile(t call) int {
	handle, err := os.CreateTemp("", "lua_")
	if err != nil {
		return t.pushOutcome(err, "")
	}
	f := t.std.track(handle, handle.Name(), true, true)
	if os.Remove(f.name) != nil { // Windows cannot remove an open file
		f.wait = func() error { return os.Remove(f.name) }
	}
	return t.Push(lib.wrap(f))
}

func (lib *ioLibrary) popen(t call) int {
	line, reading := t.stringArg(1), t.choiceArg(2, "r", "w") == "r"
	ours, theirs, err := os.Pipe()
	if err != nil {
		return t.pushOutcome(err, line)
	}
	command := t.std.shell(line)
	if reading {
		command.Stdout = theirs
	} else {
		ours, theirs = theirs, ours
		// It ends with its input. Killing it would lose what it has been given, such as the frames of a video.
		command.Stdin, command.Cancel, command.WaitDelay = theirs, nil, 0
	}
	wait, err := t.std.launch(command)
	if err := errors.Join(err, theirs.Close()); err != nil {
		return t.pushOutcome(errors.Join(err, ours.Close()), line)
	}
	f := t.std.track(ours, line, reading, !reading)
	f.wait = wait
	return t.Push(lib.wrap(f))
}

func (lib *ioLibrary) setDefault(t call, current **lua.LUserData, mode string) int {
	if lua.LVCanConvToString(t.arg(1)) {
		*current = lib.wrap(t.mustOpenArgument(mode))
	} else if !t.absent(1) {
		t.fileArg(1)
		*current = t.L.ToUserData(1)
	}
	return t.Push(*current)
}

func (lib *ioLibrary) close(t call) int {
	if t.argCount() == 0 {
		return t.close(t.usable(lib.output))
	}
	return t.close(t.fileArg(1))
}

func (t call) close(f *file) int {
	if f.handle == nil {
		return t.Push(lua.LNil, lua.LString("cannot close standard file"))
	}
	return t.pushWritten(f, t.std.closeFile(f))
}

func (lib *ioLibrary) lines(t call) int {
	if t.absent(1) {
		return t.pushLines(t.usable(lib.input), false)
	}
	return t.pushLines(t.mustOpenArgument("r"), true)
}

func (t call) pushLines(f *file, closeAtEnd bool) int {
	return t.Push(t.std.newIterator(func(t call) int {
		if f.closed {
			t.Fail("file is already closed")
		}
		line, err := t.readOne(f, "l", 0)
		if err == nil && gopher.IsNil(line) && closeAtEnd {
			err = t.std.closeFile(f)
		}
		if err != nil {
			interp.Raise(t.L, err)
		}
		return t.Push(line)
	}))
}

func (t call) write(f *file, first int) int {
	var err error
	for n := first; n <= t.argCount() && err == nil; n++ {
		err = t.std.write(f, t.stringArg(n))
	}
	return t.pushWritten(f, err)
}

func (t call) flush(f *file) int { return t.pushWritten(f, t.std.flush(f)) }

// pushWritten is pushOutcome for a call that writes. If the script drops the outcome, a failure is an error.
func (t call) pushWritten(f *file, err error) int {
	if err != nil && !f.mayFail && t.CurrentFrame.ResultsAreDropped() {
		interp.Raise(t.L, f.writeError(err))
	}
	return t.pushOutcome(err, "")
}

// read reads by the formats from the argument first on, until one fails.
func (t call) read(f *file, first int) int {
	if t.argCount() < first {
		t.pushString("l")
	}
	last := t.argCount()
	for n := first; n <= last; n++ {
		format, size := "", 0
		if t.arg(n).Type() == lua.LTNumber {
			size = t.intArg(n)
		} else {
			format = substring(strings.TrimPrefix(t.stringArg(n), "*"), 1, 1)
			if format == "" || !strings.Contains("lLna", format) {
				t.badArgument(n, "invalid format")
			}
		}
		v, err := t.readOne(f, format, size)
		if err != nil {
			return t.pushOutcome(err, "")
		}
		t.Push(v)
		if gopher.IsNil(v) {
			break
		}
	}
	return t.argCount() - last
}

// readOne reads by a format letter, or size bytes if there is none. It gives nil at the end of the file.
func (t call) readOne(f *file, format string, size int) (lua.LValue, error) {
	if f.reader == nil {
		return nil, syscall.EBADF
	}
	if err := t.std.flush(f); err != nil {
		return nil, err
	}
	_, err := f.reader.Peek(1)
	if err == io.EOF && format != "a" {
		return lua.LNil, nil
	}
	text := t.NewBuilder()
	switch {
	case err != nil:
	case format == "n":
		return readNumber(f.reader)
	case format == "l" || format == "L":
		err = readLine(f.reader, &text, format == "L")
	case format == "a" || size < 0:
		_, err = io.Copy(&text, f.reader)
	default:
		_, err = io.CopyN(&text, f.reader, int64(size))
	}
	if err == io.EOF {
		err = nil
	}
	return lua.LString(text.String()), err
}

func fileSeek(t call) int {
	f := t.fileArg(1)
	whence := slices.Index([]string{"set", "cur", "end"}, t.choiceArg(2, "cur", "set", "end"))
	position, err := t.std.seek(f, int64(t.optionalInt(3, 0)), whence)
	if err != nil {
		return t.pushOutcome(err, "")
	}
	return t.pushNumber(float64(position))
}

// fileSetBuffering treats "line" as "no". The standard streams are never buffered.
func fileSetBuffering(t call) int {
	f, mode := t.fileArg(1), t.choiceArg(2, "full", "line", "no")
	if f.buffer != nil && mode == "full" {
		f.writer = f.buffer
	} else if f.buffer != nil {
		f.writer = f.sink
	}
	return t.flush(f)
}

func fileToString(t call) int {
	if f := asFile(t.arg(1)); f != nil && f.closed {
		return t.pushString("file (closed)")
	}
	return t.pushString(fmt.Sprintf("file (%p)", t.fileArg(1)))
}

func ioType(t call) int {
	switch f := asFile(t.anyArg(1)); {
	case f == nil:
		return t.Push(lua.LNil)
	case f.closed:
		return t.pushString("closed file")
	}
	return t.pushString("file")
}
