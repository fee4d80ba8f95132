package stdlib

// The files behind the io library.

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

// file is an open file, pipe or standard stream.
type file struct {
	name    string
	reader  *bufio.Reader // nil if it is not for reading
	writer  io.Writer     // nil if it is not for writing
	buffer  *bufio.Writer // writer, while that is buffered
	sink    io.Writer     // what buffer writes to
	handle  *os.File      // nil for a standard stream
	wait    func() error  // for the process at the other end of a pipe
	closed  bool
	mayFail bool // a failed write does not end the script; for standard error
}

// files are those of one Library. The collector closes one that the script drops, as in Lua.
type files struct {
	opened    []weak.Pointer[file]
	unflushed map[*file]struct{} // keeps them from the collector
	stdin     *bufio.Reader
}

// Close flushes and closes the files that the script left open, and reports data that could not be written.
func (std *Library) Close() error {
	var failures []error
	for _, pointer := range std.opened {
		if f := pointer.Value(); f != nil && !f.closed {
			if err := std.closeFile(f); err != nil {
				failures = append(failures, f.writeError(err))
			}
		}
	}
	std.opened = nil
	return errors.Join(failures...)
}

func (f *file) writeError(err error) error {
	return fmt.Errorf("cannot write %s: %w", f.name, withoutPath(err))
}

// track wraps an open handle.
func (std *Library) track(handle *os.File, name string, readable, writable bool) *file {
	f := &file{name: name, handle: handle, sink: handle}
	info, err := handle.Stat()
	regular := err == nil && info.Mode().IsRegular()
	if readable && regular {
		f.reader = bufio.NewReader(handle)
	} else if readable {
		f.reader = std.interruptible(handle)
	}
	if !regular {
		f.sink = patientWriter{std, handle}
	}
	if writable {
		f.buffer = bufio.NewWriter(f.sink)
		f.writer = f.buffer
	}
	if len(std.opened) == cap(std.opened) {
		std.forgetClosedFiles()
	}
	std.opened = append(std.opened, weak.Make(f))
	return f
}

// forgetClosedFiles also has dropped files collected before the process runs out of descriptors.
func (std *Library) forgetClosedFiles() {
	const many = 128
	gone := func(pointer weak.Pointer[file]) bool {
		f := pointer.Value()
		return f == nil || f.closed
	}
	std.opened = slices.DeleteFunc(std.opened, gone)
	if len(std.opened) >= many {
		runtime.GC()
		std.opened = slices.DeleteFunc(std.opened, gone)
	}
}

func (std *Library) flush(f *file) error {
	if f.buffer != nil {
		if err := f.buffer.Flush(); err != nil {
			return err
		}
	}
	delete(std.unflushed, f)
	return nil
}

// flushAll lets whatever runs next see all that was written. A file that fails reports it again when it is closed.
func (std *Library) flushAll() {
	for f := range std.unflushed {
		_ = std.flush(f)
	}
}

func (std *Library) closeFile(f *file) error {
	err := std.flush(f)
	delete(std.unflushed, f)
	f.closed = true
	if closing := f.handle.Close(); err == nil {
		err = closing
	}
	if f.wait != nil {
		_ = f.wait() // Lua 5.1 does not tell how the process ended
	}
	return err
}

func (std *Library) write(f *file, text string) error {
	if f.writer == nil {
		return syscall.EBADF
	}
	if f.reader != nil && f.reader.Buffered() > 0 {
		if _, err := std.seek(f, 0, io.SeekCurrent); err != nil {
			return err
		}
	}
	if f.buffer != nil && f.buffer.Buffered() == 0 {
		std.unflushed[f] = struct{}{}
	}
	_, err := io.WriteString(f.writer, text)
	return err
}

func (std *Library) seek(f *file, offset int64, whence int) (int64, error) {
	if f.handle == nil {
		return 0, syscall.ESPIPE
	}
	if err := std.flush(f); err != nil {
		return 0, err
	}
	if f.reader != nil && whence == io.SeekCurrent {
		offset -= int64(f.reader.Buffered())
	}
	position, err := f.handle.Seek(offset, whence)
	if err == nil && f.reader != nil {
		_, err = f.reader.Discard(f.reader.Buffered())
	}
	return position, err
}

// shareable lets the script and the processes that it starts write to one stream at once.
func shareable(stream io.Writer, lock *sync.Mutex) io.Writer {
	if _, isFile := direct(stream).(*os.File); isFile {
		return stream
	}
	return lockedWriter{stream, lock}
}

// direct returns the file behind a stream that has one, so that another process can be given that.
func direct(stream io.Writer) io.Writer {
	if wrapper, ok := stream.(interface{ File() *os.File }); ok && wrapper.File() != nil {
		return wrapper.File()
	}
	return stream
}

type lockedWriter struct {
	stream io.Writer
	lock   *sync.Mutex
}

func (w lockedWriter) Write(data []byte) (int, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	return w.stream.Write(data)
}

// readLine copies a line, of any length, to text.
func readLine(reader *bufio.Reader, text *interp.Builder, keepEnd bool) error {
	for {
		piece, err := reader.ReadSlice('\n')
		if err == nil && !keepEnd {
			piece = piece[:len(piece)-1]
		}
		_, _ = text.Write(piece) // it raises instead
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// readNumber gives nil where no number comes next.
func readNumber(reader *bufio.Reader) (lua.LValue, error) {
	text, err := readNumeral(reader)
	if err != nil && err != io.EOF {
		return nil, err
	}
	if n, ok := scalar.ParseNumber(text); ok {
		return lua.LNumber(n), nil
	}
	return lua.LNil, nil
}

// readNumeral consumes white space and then what could be the start of a number, as fscanf does.
func readNumeral(reader *bufio.Reader) (string, error) {
	const longest = 1024
	var text []byte
	for len(text) < longest {
		c, err := reader.ReadByte()
		if err != nil {
			return string(text), err
		}
		if len(text) == 0 && strings.IndexByte(scalar.Whitespace, c) >= 0 {
			continue
		}
		text = append(text, c)
		if c == 0 || !startsNumeral(string(text)) {
			return string(text[:len(text)-1]), reader.UnreadByte()
		}
	}
	return "", nil
}

func startsNumeral(text string) bool {
	if _, ok := scalar.ParseNumber(text + "0"); ok {
		return true
	}
	word := strings.ToLower(strings.TrimPrefix(strings.TrimPrefix(text, "-"), "+"))
	return strings.HasPrefix("infinity", word) || strings.HasPrefix("nan", word)
}
