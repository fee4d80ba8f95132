package main

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/vkscript/vkscript/luabind"
)

// signalError is a signal as the reason for a run's end.
type signalError syscall.Signal

const errInterrupted = signalError(syscall.SIGINT)

func (e signalError) Error() string {
	if e == errInterrupted {
		return "interrupted"
	}
	return "stopped by a signal: " + syscall.Signal(e).String()
}

// notifyOfStops sends Ctrl-C, SIGTERM and SIGHUP to a channel. Under nohup, SIGHUP stays ignored.
func notifyOfStops(signals chan<- os.Signal) {
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
}

// What a loop's frame gets to finish in, besides twice its longest so far. Schedulers give half a minute after SIGTERM.
const (
	frameTimeAfterCtrlC = time.Second
	frameTimeAfterStop  = 15 * time.Second
)

// withLoopInterrupt runs body such that the first signal only ends a running vk.loop: the lines after it may save results.
// Only Ctrl-C counts a second time, since the others often arrive twice, sent to the process and to its group.
func (s *session) withLoopInterrupt(loops func() *luabind.Loops, body func() error) error {
	var first atomic.Pointer[signalError]
	handle := func(received signalError) bool {
		if !first.CompareAndSwap(nil, &received) {
			return received != errInterrupted
		}
		return stopLoop(loops(), received, func() { s.stop(received) })
	}
	s.onSignal.Store(&handle)
	err := body()
	if received := first.Load(); err == nil && received != nil {
		return *received
	}
	return err
}

// stopLoop asks a running loop to return, and calls force if its frame does not end. It is false if none is running.
func stopLoop(loops *luabind.Loops, cause signalError, force func()) bool {
	if loops == nil {
		return false
	}
	patience := frameTimeAfterCtrlC
	if cause != errInterrupted {
		patience = frameTimeAfterStop
		loops.StopLater() // nobody is there to stop the script's next loop
	}
	if !loops.Stop() {
		return false
	}
	time.AfterFunc(patience+2*loops.Status().LongestFrame, func() {
		if status := loops.Status(); status.Running && status.Stopped {
			force()
		}
	})
	return true
}
