// Package watch reports when the contents of files change, however they were saved.
//
// Events from the system only say when to look. What counts is whether a file differs from when it was last
// seen, so one save gives one change, and a save of the same text gives none.
package watch

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// quiet is the pause in a file's events that ends a save.
	quiet = time.Millisecond
	// patience is how long a file that looks half saved must stay as it is to be believed.
	patience = 250 * time.Millisecond
	// longestHold is how long a file that is saved waits for others that look half saved.
	longestHold = time.Second
	// sweepEvery paces the look for changes that send no event, as on a network drive.
	sweepEvery = 500 * time.Millisecond
)

// Change is a set of files that were saved together.
type Change struct {
	Paths []string  // absolute and sorted
	At    time.Time // when the first of them was noticed
}

// Watcher follows a set of files, which need not exist. Its methods are safe on any goroutine.
type Watcher struct {
	events *fsnotify.Watcher
	ready  chan struct{}
	done   chan struct{}

	mutex   sync.Mutex
	files   map[string]*file
	outputs map[string]bool // true if written since the last Prune
	routes  routes
	change  Change
}

type file struct {
	reported snapshot  // what the watcher's user knows
	seen     snapshot  // the latest look
	seenFrom time.Time // since when it has looked like that
	touched  time.Time // the first event that is not yet accounted for
	used     bool      // added since the last Prune
}

// New starts a watcher with no files.
func New() (*Watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("cannot watch files: %w", err)
	}
	w := &Watcher{
		events: events, ready: make(chan struct{}, 1), done: make(chan struct{}),
		files: map[string]*file{}, outputs: map[string]bool{}, routes: newRoutes(events),
	}
	go w.listen(drain(events))
	return w, nil
}

// Close stops the watcher.
func (w *Watcher) Close() error {
	err := w.events.Close()
	<-w.done
	return err
}

// Add follows a file from now on. Call it before reading the file, so that no save falls in between.
func (w *Watcher) Add(path string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.add(Absolute(path))
}

func (w *Watcher) add(path string) *file {
	if w.files[path] == nil {
		w.routes.add(path)
		now := look(path)
		w.files[path] = &file{reported: now, seen: now}
	}
	w.files[path].used = true
	return w.files[path]
}

// Refresh is Add for a reader who wants no report of what has happened to the file so far, since it is about to
// see that for itself.
func (w *Watcher) Refresh(path string) {
	path = Absolute(path)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	f := w.add(path)
	if w.isOutput(path) {
		return
	}
	if !f.seen.stillHolds(path) {
		f.seen = look(path)
	}
	f.reported = f.seen
	w.change.Paths = slices.DeleteFunc(w.change.Paths, func(other string) bool { return other == path })
	if len(w.change.Paths) == 0 {
		w.change = Change{}
	}
}

// Doubt is for a reader who could make no sense of these reported files. Those that were written since the report get
// another, even if their text is the same again: the reader may have caught them half saved.
func (w *Watcher) Doubt(paths []string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, path := range paths {
		if f, now := w.files[path], statFile(path); f != nil && f.reported.info != nil && (now == nil || !sameStamp(f.reported.info, now)) {
			f.reported = snapshot{}
		}
	}
}

// Prune forgets what was not given to Add or Writing again since the previous Prune.
func (w *Watcher) Prune() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for path, f := range w.files {
		if !f.used {
			delete(w.files, path)
		}
		f.used = false
	}
	w.acceptOutputs()
	maps.DeleteFunc(w.outputs, func(_ string, recent bool) bool { return !recent })
	for path := range w.outputs {
		w.outputs[path] = false
	}
}

// Writing says that the program itself writes this file. Changes to it go unreported until DoneWriting.
func (w *Watcher) Writing(path string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.outputs[destination(Absolute(path))] = true
}

// DoneWriting takes the files given to Writing as they are now, and reports later changes to them.
func (w *Watcher) DoneWriting() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.acceptOutputs()
	clear(w.outputs)
}

func (w *Watcher) acceptOutputs() {
	for path, f := range w.files {
		if w.isOutput(path) {
			f.seen = look(path)
			f.reported = f.seen
		}
	}
}

// Reports tells whether changes to all of these absolute paths are reported: none is being written by the program.
func (w *Watcher) Reports(paths []string) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return !slices.ContainsFunc(paths, w.isOutput)
}

func (w *Watcher) isOutput(path string) bool {
	if len(w.outputs) == 0 {
		return false
	}
	_, written := w.outputs[destination(path)]
	return written
}

// Ready receives when Take has something to return.
func (w *Watcher) Ready() <-chan struct{} { return w.ready }

// Expect waits a while for a change, and tells whether there is one. It is left for Ready and Take.
func (w *Watcher) Expect(within time.Duration) bool {
	select {
	case <-w.ready:
	case <-time.After(within):
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.change.Paths) > 0 {
		w.signal()
	}
	return len(w.change.Paths) > 0
}

func (w *Watcher) signal() {
	select {
	case w.ready <- struct{}{}:
	default:
	}
}

// Take returns what changed since the last Take, which may be nothing.
func (w *Watcher) Take() Change {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change := w.change
	w.change = Change{}
	slices.Sort(change.Paths)
	change.Paths = slices.Compact(change.Paths)
	return change
}

// Check is Take after a look at every file, so it includes a save whose events are still on their way.
func (w *Watcher) Check() Change {
	w.scan(0)
	return w.Take()
}

func (w *Watcher) listen(events *inbox) {
	defer close(w.done)
	timer := time.NewTimer(sweepEvery)
	defer timer.Stop()
	var burst time.Time
	for {
		select {
		case _, open := <-events.arrived:
			if !open {
				return
			}
			names, overflowed := events.take()
			if !w.touch(names) && !overflowed {
				continue
			}
			if burst.IsZero() {
				burst = time.Now()
			}
			if time.Since(burst) < patience { // a file that is written without pause must not hide the others
				timer.Reset(quiet)
			}
		case <-timer.C:
			burst = time.Time{}
			timer.Reset(w.scan(patience))
		}
	}
}

// touch notes events, and tells whether they concern any file.
func (w *Watcher) touch(names map[string]bool) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	concerned := false
	for name := range names {
		for _, path := range w.routes.through[filepath.Clean(name)] {
			if f := w.files[path]; f != nil && !w.isOutput(path) {
				concerned = true
				if f.touched.IsZero() {
					f.touched = time.Now()
				}
			}
		}
	}
	return concerned
}

// scan looks at the files, reports those that changed, and returns how soon to look again.
// While any file looks half saved the others wait with it, since a checkout is one change. But it may be a log that
// never stops growing, so they wait only for a while.
func (w *Watcher) scan(patience time.Duration) time.Duration {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.routes.renew(w.files)
	now := time.Now()
	var changed []string
	var wait time.Duration
	for path, f := range w.files {
		if w.isOutput(path) {
			continue
		}
		if !f.touched.IsZero() || !f.seen.stillHolds(path) {
			before := f.seen
			f.seen = look(path)
			if !f.seen.same(before) {
				f.seenFrom = now
				if f.touched.IsZero() && patience > 0 {
					f.touched, wait = now, max(wait, quiet) // found ahead of its events: the save may be under way
				}
			}
		}
		if f.seen.same(f.reported) {
			f.touched = time.Time{}
			continue
		}
		changed = append(changed, path)
		if f.seen.mayBeHalfSaved(f.reported) {
			wait = max(wait, patience-now.Sub(f.seenFrom))
		}
	}
	for _, path := range changed {
		if wait == 0 || now.Sub(w.files[path].seenFrom) > longestHold {
			w.report(path, now)
		}
	}
	return cmp.Or(wait, sweepEvery)
}

func (w *Watcher) report(path string, now time.Time) {
	f := w.files[path]
	for _, at := range []time.Time{now, f.touched} {
		if !at.IsZero() && (w.change.At.IsZero() || at.Before(w.change.At)) {
			w.change.At = at
		}
	}
	f.reported, f.touched = f.seen, time.Time{}
	w.change.Paths = append(w.change.Paths, path)
	w.signal()
}

// Absolute returns a path as a [Change] has it.
func Absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}
