package live

import (
	"context"
	"errors"
	"time"

	"github.com/vkscript/vkscript/luabind"
)

// leastPatience is how long a frame gets to end before it counts as stuck. A loop that has had slower frames
// gets twice its longest.
const leastPatience = time.Second

// longestPause is how long a loop waits for a compile, before it goes on with the old code meanwhile.
const longestPause = 50 * time.Millisecond

var errReplaced = errors.New("a newer version of the script took over")

// version is one run of the script, in its own Lua state and on its own goroutine.
// Only one runs at a time: while a new one is tried, the last good one is parked between two frames.
type version struct {
	script  *luabind.Script
	arrived chan struct{} // receives when the loop has parked
	resumed chan struct{}
	parked  bool
	done    chan struct{}
	err     error // set before done is closed
}

// startVersion runs body. The script's loop, if it gets to one, parks after its first frame.
func startVersion(script *luabind.Script, body func() error) *version {
	v := &version{script: script, arrived: make(chan struct{}, 1), resumed: make(chan struct{}), done: make(chan struct{})}
	script.Loops().Between <- v.wait
	go func() {
		defer close(v.done)
		v.err = body()
	}()
	return v
}

func (v *version) wait() {
	v.arrived <- struct{}{}
	<-v.resumed
}

// park stops the loop between frames. It is false if the script ends first, is stuck, or has left its loop.
func (v *version) park(ctx context.Context) bool {
	if v.parked {
		return true
	}
	loops := v.script.Loops()
	if !loops.Status().Running {
		return false
	}
	loops.Between <- v.wait
	patience := time.NewTimer(v.patience())
	defer patience.Stop()
	select {
	case <-v.arrived:
		v.parked = true
		return true
	case <-v.done:
	case <-patience.C:
	case <-ctx.Done():
	}
	return v.withdraw()
}

// withdraw takes back a request to park, unless the loop has taken it, and tells whether the loop is parked.
func (v *version) withdraw() bool {
	select {
	case <-v.script.Loops().Between:
	case <-v.arrived:
		v.parked = true
	}
	return v.parked
}

// giveWay runs work, and may leave the loop parked. A loop that never rests would take the processors from a
// compile, so it waits for one that is short.
func (v *version) giveWay(work func()) {
	if v.parked || !v.script.Loops().Status().Running {
		work()
		return
	}
	v.script.Loops().Between <- v.wait
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	select {
	case <-done:
		v.withdraw()
	case <-time.After(longestPause):
		v.withdraw()
		v.resume()
		<-done
	}
}

func (v *version) patience() time.Duration {
	return max(leastPatience, 2*v.script.Loops().Status().LongestFrame)
}

func (v *version) resume() {
	if v.parked {
		v.parked = false
		v.resumed <- struct{}{}
	}
}

// stop interrupts the script, and waits for it to end.
func (v *version) stop() {
	v.script.VM.Interrupt(errReplaced)
	v.resume()
	select {
	case <-v.arrived:
		v.resumed <- struct{}{}
		<-v.done
	case <-v.done:
	}
}

// close closes a stopped script. Its pipes take as long as they need, until ctx ends.
func (v *version) close(ctx context.Context) error {
	v.script.VM.Resume()
	defer context.AfterFunc(ctx, func() { v.script.VM.Interrupt(context.Cause(ctx)) })()
	return v.script.Close()
}
