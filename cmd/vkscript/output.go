package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// errOutputClosed ends a run whose reader has had enough, as head does. That needs no message.
var errOutputClosed = errors.New("standard output was closed")

// output is standard output. It remembers its first failure, so that lost output never passes for success.
type output struct {
	stream io.Writer
	closed chan struct{} // is closed when the other end of the pipe is

	mutex   sync.Mutex
	failure error
}

func newOutput(stream io.Writer) *output {
	// Otherwise a write to a closed pipe would end the process at once, with open files unwritten.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return &output{stream: stream, closed: make(chan struct{})}
}

func (o *output) Write(data []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	n, err := o.stream.Write(data)
	switch {
	case err == nil:
		return n, nil
	case errors.Is(err, syscall.EPIPE):
		if o.failure == nil {
			o.failure = errOutputClosed
			close(o.closed)
		}
		return n, errOutputClosed
	case o.failure == nil:
		o.failure = fmt.Errorf("output was lost: %w", err)
	}
	if errors.Is(err, syscall.EIO) { // the terminal is gone, which must not keep a script from saving its results
		return len(data), nil
	}
	return n, err
}

// File lets the programs that a script starts write to the stream directly. It is nil if that is no file.
func (o *output) File() *os.File {
	file, _ := o.stream.(*os.File)
	return file
}

func (o *output) err() error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.failure
}
