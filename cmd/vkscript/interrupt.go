package main

import (
	"sync/atomic"
	"time"

	"github.com/vkscript/vkscript/luabind"
)

// lastFrameTime is what a loop's frame gets to finish in after Ctrl-C.
const lastFrameTime = time.Second

// withLoopInterrupt runs body such that a first Ctrl-C only ends a running vk.loop: the lines after it may save results.
func (s *session) withLoopInterrupt(loops func() *luabind.Loops, body func() error) error {
	var interrupted atomic.Bool
	handle := func() bool { return !interrupted.Swap(true) && stopLoop(loops(), func() { s.stop(errInterrupted) }) }
	s.onInterrupt.Store(&handle)
	err := body()
	if err == nil && interrupted.Load() {
		return errInterrupted
	}
	return err
}

// stopLoop asks a running loop to return, and calls force if its frame does not end. It is false if none is running.
func stopLoop(loops *luabind.Loops, force func()) bool {
	if loops == nil || !loops.Stop() {
		return false
	}
	time.AfterFunc(lastFrameTime, func() {
		if status := loops.Status(); status.Running && status.Stopped {
			force()
		}
	})
	return true
}
