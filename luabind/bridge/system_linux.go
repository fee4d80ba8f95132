package bridge

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// addressSpace is the memory of the process with this id.
type addressSpace int

func (pid addressSpace) ReadAt(p []byte, address int64) (int, error) {
	return pid.transfer(unix.ProcessVMReadv, p, address)
}

func (pid addressSpace) WriteAt(p []byte, address int64) (int, error) {
	return pid.transfer(unix.ProcessVMWritev, p, address)
}

func (pid addressSpace) transfer(move func(int, []unix.Iovec, []unix.RemoteIovec, uint) (int, error), p []byte, address int64) (done int, err error) {
	for done < len(p) { // one call moves at most 2 GiB
		local := unix.Iovec{Base: &p[done]}
		local.SetLen(len(p) - done)
		n, err := move(int(pid), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address) + uintptr(done), Len: len(p) - done}}, 0)
		if err != nil {
			return done, fmt.Errorf("cannot reach the array's memory: %w", err)
		}
		done += n
	}
	return done, nil
}

// eager returns a reader that polls for a moment before it sleeps, where there are cores to spare.
// The next request mostly comes within microseconds, and waking a thread takes longer than that.
func eager(r io.Reader) io.Reader {
	if file, ok := r.(*os.File); ok && runtime.NumCPU() > 2 {
		return eagerReader{file, int32(file.Fd())}
	}
	return r
}

type eagerReader struct {
	file       *os.File
	descriptor int32
}

func (r eagerReader) Read(p []byte) (int, error) {
	const patience = 200 * time.Microsecond
	waiting := []unix.PollFd{{Fd: r.descriptor, Events: unix.POLLIN}}
	for start := time.Now(); time.Since(start) < patience; {
		ready, _ := unix.Poll(waiting, 0)
		if ready > 0 {
			break
		}
	}
	return r.file.Read(p)
}

// TakeStdout returns the process's standard output for messages alone. What a driver prints there goes to standard error.
func TakeStdout() (*os.File, error) {
	own, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(own), "messages"), unix.Dup3(unix.Stderr, unix.Stdout, 0)
}
