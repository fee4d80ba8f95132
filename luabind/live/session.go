// Package live reloads scripts and shaders as their files are saved, and keeps the device and the state meanwhile.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/watch"
)

// Session runs a script again and again on one host.
//
// A new version is on trial until it has run one frame of its loop, or ended. Only then does it replace the
// previous one, which otherwise goes on where it was.
type Session struct {
	// Host is the caller's to close.
	Host *luabind.Host
	// Script configures each version. Its Live and that one's Panel must be set; its hooks for files are replaced.
	Script luabind.ScriptOptions
	// Run runs the script in a fresh state.
	Run func(context.Context, *luabind.Script) error
	// Log gets errors and one line for each reload.
	Log io.Writer
	// Watch reloads at each save. Without it only the preview's controls rerun the script, and the session ends
	// with the script, unless that has no loop and leaves pictures to look at, or fails after a control was moved.
	Watch bool

	watcher   *watch.Watcher
	dataFiles sync.Map  // the watched files that are not only shaders
	read      *sync.Map // those that the newest version has read
	running   atomic.Pointer[luabind.Loops]

	good, trial *version
	cause       reload // of the trial
	behind      bool   // the running version, if any, is not what the files say
	reopened    bool   // a lost device was opened again since the last save
	warned      bool   // of a setting that no parameter takes
	finished    bool
	outcome     error
	unsaved     bool // the last version to end could not write all of its files
}

// reload is why the script or its shaders are loaded again. The zero value is the first run.
type reload struct {
	what string
	at   time.Time
}

// Loops returns the way to the running version's loop, or nil. Stopping that ends the session with the script.
func (s *Session) Loops() *luabind.Loops { return s.running.Load() }

// Serve runs until ctx ends, or until the script's loop is stopped or has run all the frames that it may.
func (s *Session) Serve(ctx context.Context) error {
	var saves <-chan struct{}
	if s.Watch {
		if err := s.startWatching(); err != nil {
			return err
		}
		defer s.watcher.Close() //nolint:errcheck // nothing depends on it any more
		saves = s.watcher.Ready()
	}
	s.try(ctx, reload{})
	for !s.finished {
		var arrived, ended <-chan struct{}
		if s.trial != nil {
			arrived, ended = s.trial.arrived, s.trial.done
		} else if s.good != nil {
			ended = s.good.done
		}
		select {
		case <-arrived:
			s.takeOver(ctx)
		case <-ended:
			s.conclude(ctx)
		case <-saves:
			s.finishFirstFrame(ctx)
			s.follow(ctx, s.watcher.Take())
		case what := <-s.Script.Live.Panel.RerunWanted():
			s.finishFirstFrame(ctx)
			s.try(ctx, reload{what, time.Now()})
		case <-ctx.Done():
			s.finished, s.outcome = true, context.Cause(ctx)
		}
	}
	s.retire(ctx, &s.trial)
	s.retire(ctx, &s.good)
	exit, exited := errors.AsType[*vm.ExitError](s.outcome)
	switch {
	case s.unsaved && (s.outcome == nil || exited && exit.Code == 0):
		return errors.New("the script's files are incomplete")
	case s.outcome == nil:
		return s.Script.Live.Panel.CheckSettings()
	default:
		return s.outcome
	}
}

// takeOver lets the version on trial, which has finished its first frame, go on as the good one.
func (s *Session) takeOver(ctx context.Context) {
	s.trial.parked = true
	s.accept(ctx)
	if s.Script.Live.Frames == 0 {
		s.warnOfSettings()
	}
	s.good.resume()
}

// finishFirstFrame gives a version that is in its first frame the time to end it, so that quick saves each take effect.
func (s *Session) finishFirstFrame(ctx context.Context) {
	if s.trial == nil || !s.trial.script.Loops().Status().Running {
		return
	}
	patience := leastPatience
	if s.good != nil {
		patience = s.good.patience()
	}
	select {
	case <-s.trial.arrived:
		s.takeOver(ctx)
	case <-s.trial.done:
	case <-time.After(patience):
	case <-ctx.Done():
	}
}

func (s *Session) startWatching() (err error) {
	s.watcher, err = watch.New()
	if err != nil {
		return err
	}
	s.Script.OnShaderFile, s.Script.OnWrite, s.Script.Live.Reloads = s.watcher.Add, s.watcher.Writing, s.watcher.Reports
	return nil
}

// newScript returns a fresh Lua state, whose files are watched.
func (s *Session) newScript() *luabind.Script {
	options, read := s.Script, &sync.Map{}
	s.read = read
	if s.Watch {
		options.OnFile = func(path string) {
			path = watch.Absolute(path)
			s.dataFiles.Store(path, true)
			_, again := read.LoadOrStore(path, true)
			if !again {
				s.watcher.Refresh(path)
			}
		}
	}
	return s.Host.NewScript(options)
}

func has(files *sync.Map, path string) bool {
	_, found := files.Load(path)
	return found
}

// follow brings the running script in line with its files.
func (s *Session) follow(ctx context.Context, change watch.Change) {
	// A script that is yet to read a file gets it as it is now. It may well have had another program write it.
	change.Paths = slices.DeleteFunc(change.Paths, func(path string) bool { return s.trial != nil && has(&s.dataFiles, path) && !has(s.read, path) })
	if len(change.Paths) == 0 {
		return
	}
	s.reopened = false
	cause := reload{describe(change.Paths), change.At}
	scriptChanged := slices.ContainsFunc(change.Paths, func(path string) bool { return has(&s.dataFiles, path) })
	var next kernels.Swap
	var err error
	if newest := cmp.Or(s.trial, s.good); newest != nil {
		prepare := func() { next, err = s.Host.Kernels().Prepare(ctx, s.watcher.Add) }
		if newest == s.good {
			s.good.giveWay(prepare)
		} else {
			prepare()
		}
		if scriptChanged {
			err = syntaxError(change.Paths) // the new script may have no use for a broken shader, so it gets its try
		}
	}
	s.behind = s.behind || scriptChanged
	if err != nil {
		s.watcher.Doubt(change.Paths)
		s.reject(cause, err)
		if s.trial == nil {
			s.good.resume()
		}
		return
	}

	// A frame that does not end gets the new code in its middle, which may be just what it needs to end.
	looping := s.trial == nil && s.good != nil && s.good.script.Loops().Status().Running
	if looping && len(next) > 0 {
		s.good.park(ctx)
	}
	argumentsChanged, err := next.Apply()
	if looping && !s.behind && !argumentsChanged && err == nil && s.good.park(ctx) && !s.good.script.KeptOutdated() {
		s.restartProfile()
		s.Script.Live.Panel.Outdate()
		s.announce(cause, "")
		s.good.resume()
		return
	}
	s.try(ctx, cause)
}

// syntaxError finds what is wrong in Lua files without running them, so that nothing is interrupted in vain.
func syntaxError(paths []string) error {
	for _, path := range paths {
		if filepath.Ext(path) != ".lua" {
			continue
		}
		_, err := vm.New(vm.Options{}).LoadFile(shorten(path))
		if _, malformed := errors.AsType[*vm.Error](err); malformed {
			return err
		}
	}
	return nil
}

// try starts a new version, in place of any that is on trial or stuck.
func (s *Session) try(ctx context.Context, cause reload) {
	s.retire(ctx, &s.trial)
	if s.good != nil && !s.good.park(ctx) {
		if s.good.script.Loops().Status().Running {
			fmt.Fprintln(s.Log, "a frame did not end, and was interrupted; kept values stay as it left them")
		}
		s.retire(ctx, &s.good)
	}
	s.restartProfile()
	s.Script.Live.Panel.BeginRun()
	script := s.newScript()
	script.BeginTrial()
	s.running.Store(script.Loops())
	s.cause, s.behind = cause, true
	s.trial = startVersion(script, func() error {
		err := s.Run(ctx, script)
		if exit, ok := errors.AsType[*vm.ExitError](err); ok && s.Watch {
			script.VM.Resume()
			err = nil
			if exit.Code != 0 {
				err = fmt.Errorf("the script called os.exit(%d)", exit.Code)
			}
		}
		if unfinished := s.Host.Devices().Sync(gpu.SoleSignaller(script.VM.Context())); err == nil {
			err = unfinished
		}
		return err
	})
}

// accept makes the version on trial the good one.
func (s *Session) accept(ctx context.Context) {
	s.trial.script.EndTrial() // while the tables that it shares with the good one are still that one's
	s.retire(ctx, &s.good)
	s.good, s.trial, s.behind = s.trial, nil, false
	s.announce(s.cause, ", script rerun")
	s.Script.Live.Panel.DropUnused()
	s.Host.Kernels().ForgetUnused()
	if s.Watch {
		s.watcher.Prune()
	}
	if s.Watch && s.cause.what == "" {
		go s.Host.Compiler().Warm()
	}
}

// conclude deals with the end of the version that was running.
func (s *Session) conclude(ctx context.Context) {
	ended := &s.good
	if s.trial != nil && s.trial.err == nil {
		s.accept(ctx)
	} else if s.trial != nil {
		ended = &s.trial
	}
	err, status := (*ended).err, (*ended).script.Loops().Status()
	s.Host.Kernels().ForgetUnused()
	lingers := err == nil && !status.Started && s.Script.Live.Frames == 0 && len(s.Script.Live.Panel.Status().Views) > 0
	// A control may be the cause of a failure, and can be moved back.
	mayRecover := ended == &s.trial && s.cause.what != "" || err != nil && !isExit(err) && s.Script.Live.Panel.AnyMoved()
	s.finished = ctx.Err() != nil || status.Stopped || status.Exhausted || !s.Watch && !lingers && !mayRecover
	s.retire(ctx, ended)
	switch {
	case s.finished:
		s.outcome = err
		return
	case err == nil:
		s.warnOfSettings()
		if s.cause.what == "" && !s.Watch {
			fmt.Fprintln(s.Log, "the script has ended; the preview stays up until Ctrl-C")
		}
	case ended == &s.trial:
		s.reject(s.cause, err)
	default:
		s.reject(reload{}, err)
	}
	if s.Host.Devices().Lost() {
		s.reopen(ctx)
	} else if s.good != nil {
		s.running.Store(s.good.script.Loops())
		s.good.resume()
	}
	if s.good == nil && s.trial == nil {
		s.Script.Live.Panel.EndRun()
	}
}

func isExit(err error) bool {
	_, exited := errors.AsType[*vm.ExitError](err)
	return exited
}

// reopen starts afresh after a lost device, but only once for each save: the script itself may be the cause.
func (s *Session) reopen(ctx context.Context) {
	s.retire(ctx, &s.good)
	_ = s.Host.Close(ctx) // it would tell of the loss once more
	if s.reopened {
		fmt.Fprintln(s.Log, "the device was lost again; it is opened anew at the next save")
		return
	}
	fmt.Fprintln(s.Log, "opening the device again; kept buffers and images are made anew")
	s.reopened = true
	s.try(ctx, reload{"the device", time.Now()})
}

// retire stops a version, if there is one, and closes its Lua state.
func (s *Session) retire(ctx context.Context, v **version) {
	if *v == nil {
		return
	}
	(*v).stop()
	if !s.finished && (s.good == nil || s.trial == nil) { // no other version is left to give the signals that submissions wait for
		for _, device := range s.Host.Opened() {
			device.AbandonHeld()
		}
	}
	if !s.finished { // a program at the end of a pipe, such as a player, may outlast its input
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, leastPatience)
		defer cancel()
	}
	err := (*v).close(ctx)
	s.unsaved = err != nil
	if s.unsaved {
		fmt.Fprintln(s.Log, err)
	}
	*v = nil
	if s.Watch && s.good == nil && s.trial == nil {
		s.watcher.DoneWriting()
	}
}

// restartProfile keeps the times of old and new code from being averaged.
func (s *Session) restartProfile() {
	if profile := s.Host.Profile(); profile != nil {
		profile.Reset()
	}
}
