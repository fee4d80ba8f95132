package luabind

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/runtime/gpu"
)

// waiting returns the context for a call that waits without a time limit, which is an error while recording.
func (c call) waiting() context.Context {
	if c.script.fusion != nil {
		c.failf("a call that waits cannot be made inside a fused function, whose work has not yet been issued")
	}
	if c.script.recording() {
		c.failf("a call that waits cannot be recorded into a command buffer")
	}
	return c.script.untimed()
}

// untimed returns a context that ends only when the script is interrupted. Only the script signals its semaphores, so a wait under it that
// needs a later signal is an error.
func (s *Script) untimed() context.Context {
	if ctx := s.VM.Context(); ctx != s.interruptible {
		s.interruptible, s.sole = ctx, gpu.SoleSignaller(ctx)
	}
	return s.sole
}

var errTimedOut = errors.New("the wait timed out")

// waitUpTo runs a wait with a time-out in seconds or none, and tells whether it ended in time.
func (c call) waitUpTo(timeout lua.LValue, wait func(context.Context) error) bool {
	ctx := c.waiting()
	if timeout != lua.LNil {
		seconds := c.number("timeout", timeout)
		if !(seconds >= 0) {
			c.expected("timeout", "a number of seconds from 0", timeout)
		}
		if seconds < math.MaxInt64/2e9 { // any longer is for ever
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(c.script.interruptible, time.Duration(seconds*1e9), errTimedOut)
			defer cancel()
		}
	}
	err := wait(ctx)
	if errors.Is(err, errTimedOut) {
		return false
	}
	c.check(err)
	return true
}

// FinishWork waits for all work on the devices that the script has used, and returns the first fault.
// Submissions that can never run are such a fault, and are dropped so that they fail nothing else.
func (s *Script) FinishWork() error {
	return s.eachDevice(func(d *gpu.Device) error {
		err := d.Sync(s.untimed())
		if errors.Is(err, gpu.ErrDeadlock) {
			d.AbandonHeld()
			_ = d.Sync(s.untimed()) // a second fault of the same work must not come up later
		}
		return err
	})
}

func (s *Script) finishStarted() error {
	return s.eachDevice(func(d *gpu.Device) error { return d.FinishStarted(s.untimed()) })
}

// eachDevice visits all the open ones, and returns the first error.
func (s *Script) eachDevice(visit func(*gpu.Device) error) (err error) {
	for d := range s.devices {
		if failure := visit(d); !errors.Is(failure, gpu.ErrClosed) {
			err = cmp.Or(err, failure)
		}
	}
	return err
}
