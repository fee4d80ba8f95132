package watch

import (
	"errors"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// inbox collects the system's events on a goroutine that waits for nothing else. On Windows, adding or removing a
// watch blocks until the pending events have been received, so whoever does that must not be the one to receive them.
type inbox struct {
	arrived chan struct{} // closed when the events end

	mutex      sync.Mutex
	names      map[string]bool
	overflowed bool // events were lost
}

func drain(events *fsnotify.Watcher) *inbox {
	in := &inbox{arrived: make(chan struct{}, 1), names: map[string]bool{}}
	go func() {
		defer close(in.arrived)
		for {
			select {
			case event, open := <-events.Events:
				if !open {
					return
				}
				in.add(event.Name, false)
			case err := <-events.Errors:
				in.add("", errors.Is(err, fsnotify.ErrEventOverflow))
			}
		}
	}()
	return in
}

func (in *inbox) add(name string, overflowed bool) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.names[name], in.overflowed = true, in.overflowed || overflowed
	select {
	case in.arrived <- struct{}{}:
	default:
	}
}

func (in *inbox) take() (names map[string]bool, overflowed bool) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	names, overflowed = in.names, in.overflowed
	in.names, in.overflowed = map[string]bool{}, false
	return names, overflowed
}
