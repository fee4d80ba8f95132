package live

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/shader"
)

// restOfSave is how long an error is held back, in case a file was read while half written, or ahead of another
// that is saved with it. So good saves need next to no delay.
const restOfSave = 50 * time.Millisecond

// Report words an error with its source line, where it has one.
func Report(err error) string {
	if inScript, ok := err.(*vm.Error); ok { //nolint:errorlint // a wrapper has words of its own
		return inScript.Report()
	}
	return err.Error()
}

// describe names changed files in a few words.
func describe(paths []string) string {
	const mostNamed = 3
	var names []string
	for _, path := range paths[:min(len(paths), mostNamed)] {
		names = append(names, filepath.Base(path))
	}
	if len(paths) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-mostNamed)
	}
	return strings.Join(names, ", ")
}

// shorten makes a path relative to the working directory, if it lies below that.
func shorten(path string) string {
	here, _ := os.Getwd() // without one, the path stays as it is
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

func since(start time.Time) string { return fmt.Sprintf("%.1f ms", 1e3*time.Since(start).Seconds()) }

func (s *Session) announce(cause reload, detail string) {
	s.Script.Live.Panel.SetError("")
	if cause.what != "" {
		s.say(fmt.Sprintf("reloaded %s in %s%s", cause.what, since(cause.at), detail))
	}
}

// reject shows why a version or a shader is not in force.
func (s *Session) reject(cause reload, err error) {
	if s.Watch && cause.what != "" && s.watcher.Expect(restOfSave) {
		return
	}
	text := Report(err)
	fmt.Fprintln(s.Log, text)
	s.Script.Live.Panel.SetError(text)
	state := "waiting for the next change"
	if s.good != nil || s.trial != nil {
		state = "the last good version keeps running"
	}
	if cause.what != "" {
		state = fmt.Sprintf("could not reload %s; %s", blame(cause, err), state)
	}
	s.say(state)
}

// blame names what could not be reloaded. Shaders change together, so one that is still broken holds back the rest.
func blame(cause reload, err error) string {
	if inShader, ok := errors.AsType[*shader.Error](err); ok {
		broken := filepath.Base(inShader.Diagnostics[0].File)
		if !slices.Contains(strings.Split(cause.what, ", "), broken) {
			return fmt.Sprintf("%s, which holds back %s", broken, cause.what)
		}
	}
	return cause.what
}

func (s *Session) say(line string) {
	fmt.Fprintln(s.Log, line)
	s.Script.Live.Panel.SetReload(line)
}

// warnOfSettings stands in for Serve's error, in a session that may never end.
func (s *Session) warnOfSettings() {
	if err := s.Script.Live.Panel.CheckSettings(); err != nil && !s.warned {
		s.warned = true
		fmt.Fprintln(s.Log, "warning:", err)
	}
}
