package luabind

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/live/panel"
	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
)

const (
	// timingPace is how often the panel gets a loop's timings.
	timingPace = 250 * time.Millisecond
	// usualFrame is what a step counts for in a loop that has shown no pace of its own.
	usualFrame = time.Second / 60
)

// Loops is the way to a script's vk.loop from other goroutines.
type Loops struct {
	// Between has room for one task, which the loop runs after its next frame, or at once if it is waiting.
	Between chan func()

	mutex  sync.Mutex
	status LoopStatus
	stop   context.CancelFunc
	closed bool // see StopLater
}

// LoopStatus is what a script's loops are doing.
type LoopStatus struct {
	Running      bool
	Started      bool          // any loop, ever
	Stopped      bool          // the last one was told to by Stop
	Exhausted    bool          // the last one reached [Live.Frames]
	LongestFrame time.Duration // in Lua, with its waits
}

// Loops returns the way to the script's vk.loop.
func (s *Script) Loops() *Loops { return &s.live.Loops }

// Status returns the present state.
func (l *Loops) Status() LoopStatus {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.status
}

// Stop makes the running loop return after its present frame. It is false if none is running.
func (l *Loops) Stop() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.status.Running {
		l.status.Stopped = true
		l.stop()
	}
	return l.status.Running
}

// StopLater makes every loop that is yet to start return after its first frame.
func (l *Loops) StopLater() { l.update(func() { l.closed = true }) }

func (l *Loops) update(change func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	change()
}

// loopClock is a loop's place in time, which a reloaded script's loop takes over.
type loopClock struct {
	frames  int
	elapsed time.Duration // at the start of the last frame
	started time.Time     // of the last frame
	pace    time.Duration // between the last two frames that ran freely
}

// loop is one call of vk.loop.
type loop struct {
	call
	*scriptLive
	clock     loopClock
	handover  *loopClock // what the script's next version starts from. That one may fail, so clock is a copy
	period    time.Duration
	stopped   <-chan struct{}
	due       time.Time
	inFlight  []*gpu.Submission // of the last frame
	wasPaused bool              // since the last frame
	measured  struct {
		from   time.Time
		frames int
		busy   map[*gpu.Device]time.Duration
	}
}

func runLoop(c call) int {
	fn, l := c.callback("fn", c.Get(1)), &loop{call: c, scriptLive: c.script.live}
	if opts := c.options(c.Get(2), "fps"); opts.has("fps") {
		fps := opts.number("fps")
		if !(fps >= 1e-6) || math.IsInf(fps, 0) {
			c.expected("fps", "a finite number above 0", opts.get("fps"))
		}
		l.period = time.Duration(float64(time.Second) / fps)
	}
	if l.Loops.Status().Running {
		c.failf("a loop is already running; there can be only one at a time")
	}
	ctx, stop := context.WithCancel(c.waiting())
	defer stop()
	l.loops++
	if l.loops > len(l.clocks) {
		l.clocks = append(l.clocks, &loopClock{})
	}
	l.handover = l.clocks[l.loops-1]
	l.clock, l.stopped, l.due = *l.handover, ctx.Done(), time.Now()
	l.wasPaused = l.Preview != nil && l.Panel.Status().Paused
	l.measured.from, l.measured.busy = l.due, map[*gpu.Device]time.Duration{}
	l.update(func() {
		l.status, l.stop = LoopStatus{Running: true, Started: true, Stopped: l.closed}, stop
		if l.closed {
			stop()
		}
	})
	defer l.update(func() { l.status.Running = false })
	l.Panel.CountLoops(+1)
	defer l.Panel.CountLoops(-1)
	defer clear(l.deferred)
	if l.scope != nil && !l.OneRun {
		defer l.scope.Follow(fn)()
	}

	if l.Preview != nil {
		l.timeDevices(l.Panel.Watched())
		defer l.timeDevices(false)
	}
	for l.frame(fn) && l.awaitTurn() {
	}
	c.check(context.Cause(c.script.VM.Context()))
	c.publishDeferred(true)
	l.measure(true)
	*l.handover = loopClock{} // a loop that has ended starts afresh in the next version
	return 0
}

// frame runs fn once, and tells whether to go on. It returns with one frame in flight at most.
func (l *loop) frame(fn *lua.LFunction) bool {
	clock, now := &l.clock, time.Now()
	if clock.frames > 0 && !l.wasPaused {
		clock.pace = now.Sub(clock.started)
	} else if l.period > 0 {
		clock.pace = l.period
	} else if clock.pace == 0 {
		clock.pace = usualFrame
	}
	if clock.frames > 0 {
		clock.elapsed += clock.pace
	}
	l.Panel.BeginFrame(clock.frames)
	l.inFrame = true
	results, err := vm.Call(l.LState, fn, lua.LNumber(clock.frames), lua.LNumber(clock.elapsed.Seconds()))
	l.inFrame = false
	l.check(err)
	clock.frames, clock.started = clock.frames+1, now
	*l.handover = *clock
	l.publishDeferred(false)
	l.advanceDevices()

	exhausted := l.Frames > 0 && clock.frames >= l.Frames
	l.update(func() {
		l.status.LongestFrame, l.status.Exhausted = max(l.status.LongestFrame, time.Since(now)), exhausted
	})
	l.measured.frames++
	l.measure(false)
	l.wasPaused = false
	return !exhausted && (len(results) == 0 || results[0] != lua.LFalse)
}

// advanceDevices starts this frame's work, and waits for the previous frame's.
func (l *loop) advanceDevices() {
	previous := l.inFlight
	l.inFlight = nil
	for device := range l.script.devices {
		mark, err := device.Mark()
		if !errors.Is(err, gpu.ErrClosed) {
			l.check(err)
			l.inFlight = append(l.inFlight, mark)
		}
	}
	l.await(previous)
}

func (l *loop) await(marks []*gpu.Submission) {
	for _, mark := range marks {
		if err := mark.Wait(l.script.untimed()); !errors.Is(err, gpu.ErrClosed) {
			l.check(err)
		}
	}
}

// awaitTurn runs tasks until the next frame is due. It is false if the loop was stopped.
func (l *loop) awaitTurn() bool {
	// A late frame delays the later ones, which do not hurry to catch up.
	l.due = l.due.Add(l.period)
	if time.Since(l.due) > l.period {
		l.due = time.Now()
	}
	for {
		select {
		case task := <-l.Between:
			l.runTask(task)
		default:
		}
		select {
		case <-l.stopped:
			return false
		default:
		}
		var due <-chan time.Time
		paused, step := l.Panel.Turn()
		switch {
		case paused:
			l.publishDeferred(true)
			l.await(l.inFlight) // so that the last frame's output and faults are reported now
			l.measure(true)
			l.wasPaused = true
			if step {
				return true
			}
		case !time.Now().Before(l.due):
			return true
		default:
			due = time.After(time.Until(l.due))
		}
		select {
		case task := <-l.Between:
			l.runTask(task)
		case <-l.Panel.Woken():
		case <-l.stopped:
		case <-due:
		}
		if l.wasPaused {
			l.due, l.measured.from = time.Now(), time.Now()
		}
	}
}

// runTask runs Go code that may take any of the script's values, which must then not be freed when the script drops them.
func (l *loop) runTask(task func()) {
	l.script.VM.EndWatches()
	task()
	l.script.VM.EndWatches()
}

// measure gives the panel the averages since it last did, if that is due or forced.
func (l *loop) measure(force bool) {
	m := &l.measured
	// The device's count lags by a frame or two, so an average needs several, unless they are very slow.
	due := time.Since(m.from) > timingPace && m.frames >= 8 || time.Since(m.from) > 4*timingPace
	if l.Preview == nil || m.frames == 0 || !force && !due {
		return
	}
	busy := l.timeDevices(l.Panel.Watched()) // timestamps slow a software device, so only for an onlooker
	frames, passed := time.Duration(m.frames), time.Since(m.from)
	l.Panel.SetTiming(panel.Timing{Frame: passed / frames, Device: min(busy, passed) / frames})
	m.from, m.frames = time.Now(), 0
}

// timeDevices turns the devices' timing on or off, and returns their time since the previous call.
func (l *loop) timeDevices(on bool) (busy time.Duration) {
	for device := range l.script.devices {
		before, timed := l.measured.busy[device]
		_ = device.TimeSubmissions(on) // a device without timestamps shows no time
		now := device.BusyTime()
		if timed {
			busy += now - before
		}
		delete(l.measured.busy, device)
		if on {
			l.measured.busy[device] = now
		}
	}
	return busy
}
