package stdlib

// Waits for pipes, terminals and other processes, each of which Interrupt ends.

import (
	"bufio"
	"context"
	"io"
	"os"
	"time"

	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
)

// start runs work on a goroutine of its own, and returns the wait for its result. An interrupt ends the wait, but not the work.
func start[Result any](std *Library, work func() (Result, error)) (wait func() (Result, error)) {
	var result, none Result
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = work()
	}()
	return func() (Result, error) {
		select {
		case <-done:
			return result, err
		case <-std.Context().Done():
			return none, context.Cause(std.Context())
		}
	}
}

// await does work, in a way that can be interrupted if it may be slow.
func await[Result any](std *Library, slow bool, work func() (Result, error)) (Result, error) {
	if slow {
		return start(std, work)()
	}
	return work()
}

// mayBlock reports whether path is a named pipe or a device, which can keep even its opening waiting.
func mayBlock(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// interruptible buffers a reader that may block.
func (std *Library) interruptible(source io.Reader) *bufio.Reader {
	return bufio.NewReader(&patientReader{std: std, source: source})
}

// patientReader reads on another goroutine. A read that it gave up on serves the next call.
type patientReader struct {
	std     *Library
	source  io.Reader
	pending func() (reading, error)
	reading
}

// reading is what one Read of the source gave.
type reading struct {
	data []byte
	err  error
}

func (r *patientReader) Read(into []byte) (int, error) {
	if r.pending == nil && len(r.data) == 0 {
		space := make([]byte, min(len(into), interp.PieceSize))
		r.pending = start(r.std, func() (reading, error) {
			n, err := r.source.Read(space)
			return reading{space[:n], err}, nil
		})
	}
	if r.pending != nil {
		got, interrupt := r.pending()
		if interrupt != nil {
			return 0, interrupt
		}
		r.pending, r.reading = nil, got
	}
	n := copy(into, r.data)
	r.data = r.data[n:]
	if len(r.data) > 0 {
		return n, nil
	}
	return n, r.err
}

// patientWriter writes to a pipe. After an interrupt it still writes what the other end takes at once.
type patientWriter struct {
	std  *Library
	pipe *os.File
}

func (w patientWriter) Write(data []byte) (int, error) {
	const lastChance = 50 * time.Millisecond
	_ = w.pipe.SetWriteDeadline(time.Time{}) // not every kind of file has deadlines
	defer context.AfterFunc(w.std.Context(), func() { _ = w.pipe.SetWriteDeadline(time.Now().Add(lastChance)) })()
	return w.pipe.Write(data)
}
