package live

import (
	"context"
	"errors"
	"slices"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/runtime/gpu"
)

// finishWork waits for what a script has left queued, so that its prints and faults come now.
func finishWork(ctx context.Context, host *luabind.Host) error {
	for _, device := range host.Opened() {
		if err := device.Sync(gpu.SoleSignaller(ctx)); err != nil && !errors.Is(err, gpu.ErrClosed) {
			return err
		}
	}
	return nil
}

// lost tells whether one of the host's devices was lost.
func lost(host *luabind.Host) bool {
	return slices.ContainsFunc(host.Opened(), func(d *gpu.Device) bool { return errors.Is(d.Err(), gpu.ErrDeviceLost) })
}

// restartProfile keeps the times of old and new code from being averaged.
func restartProfile(host *luabind.Host) {
	if profile := host.Profile(); profile != nil {
		profile.Reset()
	}
}
