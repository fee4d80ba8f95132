package vm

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

func (vm *VM) openIO() {
	lib := &ioLibrary{metatable: newTable()}
	Set(lib.metatable, lua.LString("__index"), lib.metatable)
	vm.fill(lib.metatable, builtins{
		"__tostring": fileToString,
		"close":      func(t *thread) int { return t.close(t.fileArg(1)) },
		"flush":      func(t *thread) int { return t.flush(t.fileArg(1)) },
		"lines":      func(t *thread) int { return t.pushLines(t.fileArg(1), false) },
		"read":       func(t *thread) int { return t.read(t.fileArg(1), 2) },
		"seek":       fileSeek,
		"setvbuf":    fileSetBuffering,
		"write":      func(t *thread) int { return t.write(t.fileArg(1), 2) },
	})
	library := vm.module("io", builtins{
		"close":   lib.close,
		"flush":   func(t *thread) int { return t.flush(t.usable(lib.output)) },
		"input":   func(t *thread) int { return lib.setDefault(t, &lib.input, "r") },
		"lines":   lib.lines,
		"open":    lib.open,
		"output":  func(t *thread) int { return lib.setDefault(t, &lib.output, "w") },
		"popen":   lib.popen,
		"read":    func(t *thread) int { return t.read(t.usable(lib.input), 1) },
		"tmpfile": lib.tmpfile,
		"type":    ioType,
		"write":   func(t *thread) int { return t.write(t.usable(lib.output), 1) },
	})
	vm.stdin = vm.interruptible(vm.options.Stdin)
	lib.input, lib.output = lib.wrap(&file{reader: vm.stdin}), lib.wrap(&file{name: "standard output", writer: vm.options.Stdout})
	Set(library, lua.LString("stdin"), lib.input)
	Set(library, lua.LString("stdout"), lib.output)
	Set(library, lua.LString("stderr"), lib.wrap(&file{writer: vm.options.Stderr, mayFail: true}))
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

func (t *thread) fileArg(n int) *file {
	if asFile(t.arg(n)) == nil {
		t.wrongType(n, "FILE*")
	}
	return t.usable(t.arg(n))
}

func (t *thread) usable(v lua.LValue) *file {
	f := asFile(v)
	if f.closed {
		t.fail("attempt to use a closed file")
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
func (t *thread) pushOutcome(err error, name string) int {
	if err == nil {
		return t.push(lua.LTrue)
	}
	t.checkHalt()
	text, number := systemMessage(err, name)
	return t.push(lua.LNil, lua.LString(text), integer(int(number)))
}

func (t *thread) openFile(path string, flags int) (*file, error) {
	t.vm.flushAll()
	if flags != os.O_RDONLY {
		t.vm.options.OnWrite(path)
	} else {
		t.vm.options.OnFile(path)
	}
	handle, err := await(t.vm, mayBlock(path), func() (*os.File, error) { return os.OpenFile(path, flags, 0o666) })
	if err != nil {
		return nil, err
	}
	return t.vm.track(handle, path, flags&os.O_WRONLY == 0, flags != os.O_RDONLY), nil
}

// mustOpenArgument opens the file that the first argument names.
func (t *thread) mustOpenArgument(mode string) *file {
	f, err := t.openFile(t.stringArg(1), openModes[mode])
	if err != nil {
		text, _ := systemMessage(err, t.stringArg(1))
		t.badArgument(1, "%s", text)
	}
	return f
}

func (lib *ioLibrary) open(t *thread) int {
	path, mode := t.stringArg(1), t.optionalString(2, "r")
	flags, ok := openModes[strings.NewReplacer("b", "", "t", "").Replace(mode)]
	if !ok {
		t.badArgument(2, "invalid mode '%s'", mode)
	}
	f, err := t.openFile(path, flags)
	if err != nil {
		return t.pushOutcome(err, path)
	}
	return t.push(lib.wrap(f))
}

func (lib *ioLibrary) tmpfile(t *thread) int {
	handle, err := os.CreateTemp("", "lua_")
	if err != nil {
		return t.pushOutcome(err, "")
	}
	f := t.vm.track(handle, handle.Name(), true, true)
	if os.Remove(f.name) != nil { // Windows cannot remove an open file
		f.wait = func() error { return os.Remove(f.name) }
	}
	return t.push(lib.wrap(f))
}

func (lib *ioLibrary) popen(t *thread) int {
	line, reading := t.stringArg(1), t.choiceArg(2, "r", "w") == "r"
	ours, theirs, err := os.Pipe()
	if err != nil {
		return t.pushOutcome(err, line)
	}
	command := t.vm.shell(line)
	if reading {
		command.Stdout = theirs
	} else {
		ours, theirs = theirs, ours
		// It ends with its input. Killing it would lose what it has been given, such as the frames of a video.
		command.Stdin, command.Cancel, command.WaitDelay = theirs, nil, 0
	}
	wait, err := t.vm.launch(command)
	if err := errors.Join(err, theirs.Close()); err != nil {
		return t.pushOutcome(errors.Join(err, ours.Close()), line)
	}
	f := t.vm.track(ours, line, reading, !reading)
	f.wait = wait
	return t.push(lib.wrap(f))
}

func (lib *ioLibrary) setDefault(t *thread, current **lua.LUserData, mode string) int {
	if lua.LVCanConvToString(t.arg(1)) {
		*current = lib.wrap(t.mustOpenArgument(mode))
	} else if !t.absent(1) {
		t.fileArg(1)
		*current = t.L.ToUserData(1)
	}
	return t.push(*current)
}

func (lib *ioLibrary) close(t *thread) int {
	if t.argCount() == 0 {
		return t.close(t.usable(lib.output))
	}
	return t.close(t.fileArg(1))
}

func (t *thread) close(f *file) int {
	if f.handle == nil {
		return t.push(lua.LNil, lua.LString("cannot close standard file"))
	}
	return t.pushWritten(f, t.vm.closeFile(f))
}

func (lib *ioLibrary) lines(t *thread) int {
	if t.absent(1) {
		return t.pushLines(t.usable(lib.input), false)
	}
	return t.pushLines(t.mustOpenArgument("r"), true)
}

func (t *thread) pushLines(f *file, closeAtEnd bool) int {
	return t.push(t.vm.newFunction(func(t *thread) int {
		if f.closed {
			t.fail("file is already closed")
		}
		line, err := t.readOne(f, "l", 0)
		if err == nil && isNil(line) && closeAtEnd {
			err = t.vm.closeFile(f)
		}
		if err != nil {
			Raise(t.L, err)
		}
		return t.push(line)
	}))
}

func (t *thread) write(f *file, first int) int {
	var err error
	for n := first; n <= t.argCount() && err == nil; n++ {
		err = t.vm.write(f, t.stringArg(n))
	}
	return t.pushWritten(f, err)
}

func (t *thread) flush(f *file) int { return t.pushWritten(f, t.vm.flush(f)) }

// pushWritten is pushOutcome for a call that writes. If the script drops the outcome, a failure is an error.
func (t *thread) pushWritten(f *file, err error) int {
	if err != nil && !f.mayFail && t.currentFrame.resultsAreDropped() {
		Raise(t.L, f.writeError(err))
	}
	return t.pushOutcome(err, "")
}

// resultsAreDropped reports whether f was called as a statement, directly or through `return f()`.
func (f *frame) resultsAreDropped() bool {
	for f.Parent.isAtCall() && Instruction(f.Parent.Fn.Proto.Code[f.Parent.Pc-1]).Op() == lua.OP_TAILCALL {
		f = f.Parent
	}
	return f.NRet == 0
}

// read reads by the formats from the argument first on, until one fails.
func (t *thread) read(f *file, first int) int {
	if t.argCount() < first {
		t.pushString("l")
	}
	last := t.argCount()
	for n := first; n <= last; n++ {
		format, size := "", 0
		if t.arg(n).Type() == lua.LTNumber {
			size = t.intArg(n)
		} else if format = substring(strings.TrimPrefix(t.stringArg(n), "*"), 1, 1); format == "" || !strings.Contains("lLna", format) {
			t.badArgument(n, "invalid format")
		}
		v, err := t.readOne(f, format, size)
		if err != nil {
			return t.pushOutcome(err, "")
		}
		if t.push(v); isNil(v) {
			break
		}
	}
	return t.argCount() - last
}

// readOne reads by a format letter, or size bytes if there is none. It gives nil at the end of the file.
func (t *thread) readOne(f *file, format string, size int) (lua.LValue, error) {
	if f.reader == nil {
		return nil, syscall.EBADF
	}
	if err := t.vm.flush(f); err != nil {
		return nil, err
	}
	_, err := f.reader.Peek(1)
	if err == io.EOF && format != "a" {
		return lua.LNil, nil
	}
	text := builder{t: t}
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

func fileSeek(t *thread) int {
	f := t.fileArg(1)
	whence := slices.Index([]string{"set", "cur", "end"}, t.choiceArg(2, "cur", "set", "end"))
	position, err := t.vm.seek(f, int64(t.optionalInt(3, 0)), whence)
	if err != nil {
		return t.pushOutcome(err, "")
	}
	return t.pushNumber(float64(position))
}

// fileSetBuffering treats "line" as "no". The standard streams are never buffered.
func fileSetBuffering(t *thread) int {
	f, mode := t.fileArg(1), t.choiceArg(2, "full", "line", "no")
	if f.buffer != nil && mode == "full" {
		f.writer = f.buffer
	} else if f.buffer != nil {
		f.writer = f.sink
	}
	return t.flush(f)
}

func fileToString(t *thread) int {
	if f := asFile(t.arg(1)); f != nil && f.closed {
		return t.pushString("file (closed)")
	}
	return t.pushString(fmt.Sprintf("file (%p)", t.fileArg(1)))
}

func ioType(t *thread) int {
	switch f := asFile(t.anyArg(1)); {
	case f == nil:
		return t.push(lua.LNil)
	case f.closed:
		return t.pushString("closed file")
	}
	return t.pushString("file")
}
