// Package remote calls a C library in a process of its own, so that a crash or an endless loop in the library is
// an ordinary error. That process is a second copy of the running program, which serve.c takes over as it starts.
package remote

// #cgo linux LDFLAGS: -ldl -pthread
import "C"

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
)

// ErrCrashed is matched by the error for a process that ended in the middle of a batch.
var ErrCrashed = errors.New("crashed")

// largestReply tells a real reply from what a process with damaged memory may send.
const largestReply = 1 << 30

// Process has one library loaded. One goroutine uses it at a time.
type Process struct {
	// Handle is for the caller to keep an object in that outlasts a batch, such as a compiler's session.
	Handle uint64

	command   *exec.Cmd
	requests  io.Writer
	replies   *bufio.Reader
	functions map[string]uint64
	stopped   bool
}

func executable() (string, error) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-buildmode", Value: "c-shared"}) {
		return "", errors.New("this code is in a shared library, so it cannot start a second copy of itself")
	}
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // which outlasts the file's being replaced
	}
	return os.Executable()
}

func start(ctx context.Context, library *Library) (*Process, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	command := &exec.Cmd{Path: self, Args: []string{"vkscript-compiler"}, Env: append(os.Environ(), "VKSCRIPT_COMPILER_PROCESS=1")}
	requests, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("cannot start a process for it: %w", err)
	}
	p := &Process{command: command, requests: requests, replies: bufio.NewReaderSize(replies, 64<<10), functions: map[string]uint64{}}
	if err := p.open(ctx, library); err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

// open loads the library, and looks up its functions.
func (p *Process) open(ctx context.Context, library *Library) error {
	b := p.NewBatch()
	handle := b.call(openLibrary, library.Path)
	b.SendText(b.call(lastError))
	b.SendWord(handle)
	names := slices.Concat(library.Required, library.Optional)
	for _, name := range names {
		b.SendWord(b.call(findSymbol, handle, name))
	}
	replies, err := p.Run(ctx, b)
	if err != nil {
		return err
	}
	if Word(replies[1]) == 0 {
		return errors.New(string(replies[0]))
	}
	for i, name := range names {
		p.functions[name] = Word(replies[2+i])
		if p.functions[name] == 0 && i < len(library.Required) {
			return fmt.Errorf("%s does not export %s", library.Path, name)
		}
	}
	return nil
}

// NewBatch returns an empty batch for this process.
func (p *Process) NewBatch() *Batch { return &Batch{functions: p.functions} }

// Run makes a batch's calls, and returns its replies in order. If ctx ends first, the process is killed.
func (p *Process) Run(ctx context.Context, b *Batch) ([][]byte, error) {
	spare := context.AfterFunc(ctx, func() { _ = p.command.Process.Kill() })
	replies, err := p.exchange(b)
	if !spare() {
		p.stop()
		return nil, context.Cause(ctx)
	}
	if err != nil {
		p.stop()
		return nil, fmt.Errorf("%w (%s)", ErrCrashed, p.command.ProcessState)
	}
	return replies, nil
}

func (p *Process) exchange(b *Batch) ([][]byte, error) {
	if _, err := p.requests.Write(append(binary.NativeEndian.AppendUint64(nil, uint64(b.slots)), b.steps...)); err != nil {
		return nil, err
	}
	replies := make([][]byte, b.replies)
	for i := range replies {
		var length uint64
		if err := binary.Read(p.replies, binary.NativeEndian, &length); err != nil {
			return nil, err
		}
		if length > largestReply {
			return nil, errors.New("a reply is too long")
		}
		replies[i] = make([]byte, length)
		if _, err := io.ReadFull(p.replies, replies[i]); err != nil {
			return nil, err
		}
	}
	return replies, nil
}

func (p *Process) stop() {
	if !p.stopped {
		p.stopped = true
		_ = p.command.Process.Kill() // it may have ended already
		_ = p.command.Wait()         // ProcessState tells how
	}
}
