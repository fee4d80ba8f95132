//go:build !linux

package bridge

import (
	"errors"
	"io"
	"os"
)

// addressSpace cannot be reached on this system, so arrays pass through a file.
type addressSpace int

func (addressSpace) ReadAt([]byte, int64) (int, error)  { return 0, errors.ErrUnsupported }
func (addressSpace) WriteAt([]byte, int64) (int, error) { return 0, errors.ErrUnsupported }

func eager(r io.Reader) io.Reader { return r }

// TakeStdout returns the process's standard output, for messages.
func TakeStdout() (*os.File, error) { return os.Stdout, nil }
