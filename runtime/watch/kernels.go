package watch

import (
	"context"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/kernels"
)

// lookEvery paces the look for kernels that have been loaded since the last one.
const lookEvery = 100 * time.Millisecond

// Kernels puts each save of a shader or an include into the loader's kernels, until ctx ends:
//
//	go watch.Kernels(ctx, kernels.Default(), func(err error) { log.Println("reload:", err) })
//
// report gets nil after a reload, or else why the last good code stays. That is [gpu.ErrArgumentsChanged] for a
// kernel that has to be loaded again.
func Kernels(ctx context.Context, loader *kernels.Loader, report func(error)) {
	w, err := New()
	if err != nil {
		report(err)
		return
	}
	defer w.Close() //nolint:errcheck // it has only read
	for ctx.Err() == nil {
		// A file that is new to the watcher may have been saved since it was compiled.
		added := w.addFilesOf(loader)
		if len(w.Take().Paths) > 0 || added {
			reload(ctx, loader, w, report)
		}
		select {
		case <-w.Ready():
		case <-time.After(lookEvery):
		case <-ctx.Done():
		}
	}
}

// addFilesOf tells whether any file was new.
func (w *Watcher) addFilesOf(loader *kernels.Loader) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	before := len(w.files)
	for _, shader := range loader.Followed() {
		for _, path := range shader.Files() {
			w.add(path)
		}
	}
	return len(w.files) > before
}

func reload(ctx context.Context, loader *kernels.Loader, w *Watcher, report func(error)) {
	swap, err := loader.Prepare(ctx, w.Add)
	if ctx.Err() != nil || err == nil && len(swap) == 0 {
		return
	}
	if err == nil {
		var argumentsChanged bool
		argumentsChanged, err = swap.Apply()
		if err == nil && argumentsChanged {
			err = gpu.ErrArgumentsChanged
		}
	}
	report(err)
}
