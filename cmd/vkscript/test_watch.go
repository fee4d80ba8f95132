package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/vkscript/vkscript/runtime/watch"
)

// searchInterval is how often the folders are searched for test files that have come or gone.
const searchInterval = time.Second

// runWatched runs the tests again after each change, on the same device, until the session is stopped.
func (f *testFlags) runWatched(ctx context.Context, s *session, paths []string) error {
	watcher, err := watch.New()
	if err != nil {
		return err
	}
	defer watcher.Close() //nolint:errcheck // it has only read
	opts := s.scriptOptions()
	opts.OnFile, opts.OnWrite = watcher.Add, watcher.Writing
	for ctx.Err() == nil {
		files, err := findTests(paths)
		if err != nil { // an editor may have moved a file away to save it
			printError(s.err, err)
		} else {
			_ = f.run(ctx, s, files, opts) // it has reported, and a failure is no reason to stop
			watcher.Prune()
		}
		watcher.DoneWriting()
		s.host.Kernels().ForgetUnused()
		if ctx.Err() == nil {
			fmt.Fprintln(s.err, "waiting for a change; Ctrl-C stops")
			awaitTestChange(ctx, watcher, paths, files)
			fmt.Fprintln(s.err)
		}
	}
	return nil
}

func awaitTestChange(ctx context.Context, watcher *watch.Watcher, paths, files []string) {
	for len(watcher.Take().Paths) == 0 {
		select {
		case <-ctx.Done():
			return
		case <-watcher.Ready():
		case <-time.After(searchInterval):
			if now, _ := findTests(paths); !slices.Equal(now, files) {
				return
			}
		}
	}
}
