package kernels

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/vkscript/vkscript/runtime/gpu"
)

// Swap is new code for the kernels whose files have changed, compiled and ready to put in. It has one item for each.
type Swap []func() error

// Prepare compiles the followed shaders whose files have changed, while their kernels stay in use. If any fails
// there is no swap, since shaders that share an include must change together. onFile hears, on any goroutine, of
// the files that they now use.
func (l *Loader) Prepare(ctx context.Context, onFile func(path string)) (Swap, error) {
	stale := slices.DeleteFunc(l.Followed(), func(s *Shader) bool { return s.device.Err() != nil || !s.Stamps().Changed() })
	swap := make(Swap, len(stale))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range stale {
		group.Go(func() (err error) {
			swap[i], err = s.recompile(ctx)
			for _, path := range s.Files() {
				onFile(path)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return swap, nil
}

// Apply puts the new code into the kernels, also where command buffers have recorded them. A kernel whose
// arguments have changed keeps its old code, and only a later Load gives the new.
func (s Swap) Apply() (argumentsChanged bool, err error) {
	for _, replace := range s {
		failure := replace()
		if errors.Is(failure, gpu.ErrArgumentsChanged) {
			argumentsChanged = true
		} else if err == nil {
			err = failure
		}
	}
	return argumentsChanged, err
}
