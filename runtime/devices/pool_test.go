package devices

import (
	"runtime"
	"testing"

	"github.com/vkscript/vkscript/runtime/gpu"
)

func TestOnlyDroppedDevicesAreClosed(t *testing.T) {
	pool := NewPool(Options{})
	open := func(key any) *Lease {
		lease, err := pool.Open(gpu.Options{}, key)
		if err != nil {
			t.Fatal(err)
		}
		return lease
	}
	standard, err := pool.Default(gpu.Options{})
	if err != nil {
		t.Fatal(err)
	}
	held, kept, dropped := open("held"), open(nil), open(nil).Device
	kept.Keep()
	keptDevice := kept.Device
	if open("held") != held || pool.LeaseOf(held.Device) != held || pool.LeaseOf(standard) != nil {
		t.Error("a lease was not found again")
	}
	open(nil)
	if !isClosed(dropped) || isClosed(standard) || isClosed(keptDevice) || isClosed(held.Device) {
		t.Errorf("dropped: %v, default: %v, kept: %v, held: %v", dropped.Err(), standard.Err(), keptDevice.Err(), held.Device.Err())
	}
	runtime.KeepAlive(held)
	if err := pool.Close(t.Context()); err != nil || !isClosed(keptDevice) || len(pool.Opened()) > 0 {
		t.Errorf("after Close: %v, with %d open", err, len(pool.Opened()))
	}
}
