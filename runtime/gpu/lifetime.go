package gpu

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
)

// deviceLock guards a device, and the changing state of everything made from it. Waits release it.
type deviceLock struct {
	sync.Mutex
	name    string
	queues  *submit.Queues
	closed  bool
	outside sync.WaitGroup // goroutines that use Vulkan objects without holding the lock
}

// Enter takes the lock, unless it returns Err's error.
func (l *deviceLock) Enter() error {
	l.Lock()
	err := l.Err()
	if err != nil {
		l.Unlock()
	}
	return err
}

// Without runs fn with the lock released. The device's objects are not destroyed meanwhile.
func (l *deviceLock) Without(fn func()) {
	l.outside.Add(1)
	l.Unlock()
	defer l.Lock()
	defer l.outside.Done()
	fn()
}

// Err tells why the device can do no more work. The caller holds the lock.
func (l *deviceLock) Err() error {
	if l.closed {
		return ErrClosed
	}
	if failure := l.queues.Failure(); failure != nil {
		return fmt.Errorf("%s: %w", l.name, failure)
	}
	return nil
}

// object is something in Vulkan that a Go value owns.
type object struct {
	destroy func()
	cleanup runtime.Cleanup
}

// own has destroy called after the owner is dropped or disowned, or the device closed. It must not capture the owner.
func own[T any](d *Device, owner *T, destroy func()) *object {
	o := &object{destroy: destroy}
	d.objects[o] = struct{}{}
	o.cleanup = runtime.AddCleanup(owner, func(o *object) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.disown(o)
	}, o)
	return o
}

// disown destroys an object once the work issued so far is done.
func (d *Device) disown(o *object) {
	if _, owned := d.objects[o]; owned {
		o.cleanup.Stop()
		delete(d.objects, o)
		d.queues.After(d.queues.Latest(), o.destroy)
	}
}
