package main

import (
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/shader"
)

// exitCode is the error of a command that has run and said what went wrong. Any other error is wrong usage.
type exitCode int

const (
	exitFailed      exitCode = 1
	exitUsage       exitCode = 2
	exitUnavailable exitCode = 3
	exitTimedOut    exitCode = 124
	exitSignal      exitCode = 128 // plus the signal's number, as shells have it
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

var errTimedOut = errors.New("timed out")

// conclude prints an error, and returns the exitCode for it; nil for success.
func conclude(stderr io.Writer, err error) error {
	exit, exited := errors.AsType[*vm.ExitError](err)
	if err == nil || exited && exit.Code == 0 {
		return nil
	}
	if exited {
		return exitCode(exit.Code)
	}
	if code, concluded := errors.AsType[exitCode](err); concluded {
		return code
	}
	if errors.Is(err, errOutputClosed) {
		return exitSignal + exitCode(syscall.SIGPIPE)
	}
	printError(stderr, err)
	switch received, signalled := errors.AsType[signalError](err); {
	case signalled:
		return exitSignal + exitCode(received)
	case errors.Is(err, errTimedOut):
		return exitTimedOut
	case errors.Is(err, gpu.ErrUnavailable), errors.Is(err, shader.ErrNoCompiler):
		return exitUnavailable
	default:
		return exitFailed
	}
}

func printError(stderr io.Writer, err error) {
	if inScript, ok := errors.AsType[*vm.Error](err); ok {
		fmt.Fprintln(stderr, inScript.Report())
	} else {
		fmt.Fprintln(stderr, "vkscript:", err)
	}
}
