package gpu

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hardware"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Device is an open device.
type Device struct {
	instance     *Instance
	ownsInstance bool
	vk           *vk.Device
	info         *Info
	opts         Options
	main         *Stream
	writers      atomic.Pointer[WriterLog] // nil unless one is open
	profiled     atomic.Bool

	mu         deviceLock // guards all below
	queues     *submit.Queues
	pool       *memory.Pool
	scheduler  scheduler
	binder     binder
	reports    reports
	objects    map[*object]struct{}
	samplers   map[vk.SamplerSpec]vk.Sampler
	builtins   builtins
	nextStream int
	stats      Stats // without what the queues and the pool count
}

// Stats counts a device's work since it was opened, and its memory now.
type Stats struct {
	Dispatches      int `json:"dispatches"`
	Barriers        int `json:"barriers"`
	Submits         int `json:"submits"`
	UploadedBytes   int `json:"uploaded_bytes"`
	DownloadedBytes int `json:"downloaded_bytes"`
	LiveBuffers     int `json:"live_buffers"` // and images; a dropped one counts until the next collection
	UsedBytes       int `json:"used_bytes"`
	ReservedBytes   int `json:"reserved_bytes"`
	Objects         int `json:"-"` // kernels, events and recordings, and what waits for work to end before it is destroyed
}

// Timing is one command's time on the device: its Kind, Kernel, Label, Site, Queue, Bytes, the Barriers before it,
// its Start and its Duration. Where commands overlap, each gets the time from the end of the one before it to its own
// end, so a queue's timings add up to the time that it was busy.
type Timing = submit.Timing

// Info describes the device as it was opened. Callers must not change it.
func (d *Device) Info() *Info { return d.info }

// Heaps describes the device's heaps, with the driver's budgets as they are now.
func (d *Device) Heaps() ([]Heap, error) {
	if err := d.mu.Enter(); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	return hardware.MemoryOf(hardware.Physical(d.info).QueryMemory()).Heaps, nil
}

// Stream returns the device's default stream.
func (d *Device) Stream() *Stream { return d.main }

// Stats returns the device's counters.
func (d *Device) Stats() Stats {
	d.mu.Lock()
	defer d.mu.Unlock()
	stats, used := d.stats, d.pool.Stats()
	stats.Barriers, stats.Submits = stats.Barriers+d.queues.Barriers, d.queues.Submits
	stats.LiveBuffers, stats.UsedBytes, stats.ReservedBytes = used.Count, used.Bytes, used.Reserved
	stats.Objects = len(d.objects) + d.queues.PendingCleanups()
	return stats
}

// Trim finishes the work that can run, and gives all memory that no live buffer or image needs back to the driver.
func (d *Device) Trim(ctx context.Context) error {
	if err := d.mu.Enter(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	return d.pool.Trim(ctx)
}

// Profile has every later command timed, and hands the timings to sink as the work finishes, at the latest by the
// next Sync. The sink must not call into this package. A nil sink ends profiling.
func (d *Device) Profile(sink func([]Timing)) error {
	d.profiled.Store(sink != nil)
	return d.setTiming(sink != nil, func() { d.queues.Profile(sink) })
}

// TimeSubmissions turns on or off the count behind BusyTime, which costs two timestamps for each submission.
func (d *Device) TimeSubmissions(on bool) error {
	return d.setTiming(on, func() { d.queues.TimeBatches(on) })
}

func (d *Device) setTiming(on bool, change func()) error {
	if err := d.mu.Enter(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	if on && !d.info.Features["timestamps"] {
		return noTimestamps(d.info)
	}
	change()
	return nil
}

func noTimestamps(info *Info) error {
	return errs.Unsupported("%s has no timestamps on this queue", info.Name)
}

// BusyTime is the time that the device has spent on timed work that is known to have finished.
func (d *Device) BusyTime() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.queues.BusyTime()
}

// InFlight names the kernels that have been started and have not finished, with their sites, or returns "". The device
// tells only of whole batches, so the one that is running is among them.
func (d *Device) InFlight() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.mu.closed {
		d.queues.Poll()
	}
	return d.queues.InFlight()
}

// Err returns why the device can do no more work, or nil.
func (d *Device) Err() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.mu.Err()
}

// Close finishes pending work and releases everything made from the device. It also returns what the last wait
// would have: a shader's fault, or a submission that still waits for a signal. If ctx ends first, the device is
// closed but nothing is released, since it may still be running.
func (d *Device) Close(ctx context.Context) error {
	if d.ownsInstance {
		return d.instance.Close(ctx)
	}
	return d.close(ctx)
}

func (d *Device) close(ctx context.Context) error {
	d.mu.Lock()
	if d.mu.closed {
		d.mu.Unlock()
		return nil
	}
	err := d.mu.Err()
	if err == nil {
		err = d.finish(ctx, d.queues.Latest())
	}
	if err == nil && d.scheduler.held.Len() > 0 {
		err = deadlock(d.scheduler.held.First(anyHeld))
	}
	closedMeanwhile, running := d.mu.closed, ctx.Err() != nil && !d.queues.KnownReached(d.queues.Latest())
	d.mu.closed = true
	d.mu.Unlock()
	if closedMeanwhile {
		return nil
	}
	if running {
		return err
	}
	d.mu.outside.Wait()
	d.destroy()
	d.instance.mu.Lock()
	defer d.instance.mu.Unlock()
	d.instance.open = slices.DeleteFunc(d.instance.open, func(other *Device) bool { return other == d })
	return err
}

func (d *Device) destroy() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.queues.Close()
	for o := range d.objects {
		o.cleanup.Stop()
		o.destroy()
	}
	for _, sampler := range d.samplers {
		d.vk.DestroySampler(sampler)
	}
	d.builtins.destroy()
	d.pool.Destroy()
	d.vk.Destroy()
	d.objects, d.scheduler.held = nil, heldWork{}
}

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

// own arranges for destroy to be called once the owner is garbage, the object is disowned or the device is closed.
// destroy must not refer to the owner, which would then never be garbage.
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
