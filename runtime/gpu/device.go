package gpu

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Device is an open device.
type Device struct {
	instance     *Instance
	ownsInstance bool
	vk           *vk.Device
	info         *Info
	opts         Options
	queues       []*queue // the first is the main compute queue
	main         *Stream
	sender       sender
	failure      atomic.Pointer[error] // once set, the device runs nothing more

	// mu guards all below, and the changing state of everything made from the device. Waits release it.
	mu         sync.Mutex
	closed     bool
	unlocked   sync.WaitGroup // goroutines that use Vulkan objects without holding mu
	heap       heap
	pool       pool
	unzeroed   []*allocation
	binder     binder
	lowering   lowering
	accesses   []access // scratch
	held       heldWork
	deferred   error // of work that was issued after its call returned; the next wait gives it
	reports    reports
	profiler   profiler
	objects    map[*object]struct{}
	retired    []retiree
	samplers   map[vk.SamplerSpec]vk.Sampler
	copier     *pipeline // made at its first use
	nextStream int
	addressed  bool // some buffer's address has been taken
	stats      Stats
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

// adopt builds a Device on a VkDevice. The caller holds in.mu, or alone knows the instance.
func (in *Instance) adopt(raw *vk.Device, info *Info, queues []vk.QueueID, opts Options) (*Device, error) {
	d := &Device{
		instance: in, vk: raw, info: info, opts: opts,
		objects: map[*object]struct{}{}, samplers: map[vk.SamplerSpec]vk.Sampler{},
	}
	d.heap.init(d)
	d.pool.init(info)
	d.binder.init(d)
	d.lowering.d = d
	d.sender.start(d)
	for index, id := range queues {
		q, err := newQueue(d, index, id)
		if err != nil {
			d.destroy()
			return nil, fmt.Errorf("cannot open %s: %w", info.Name, err)
		}
		d.queues = append(d.queues, q)
	}
	d.main = newStream(d, d.queues[0], KindCompute)
	in.open = append(in.open, d)
	return d, nil
}

// Info describes the device as it was opened. Callers must not change it.
func (d *Device) Info() *Info { return d.info }

// Heaps describes the device's heaps, with the driver's budgets as they are now.
func (d *Device) Heaps() ([]Heap, error) {
	if err := d.lock(); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	return memoryOf(d.info.physical.QueryMemory()).Heaps, nil
}

// Stream returns the device's default stream.
func (d *Device) Stream() *Stream { return d.main }

// Stats returns the device's counters.
func (d *Device) Stats() Stats {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.closed {
		d.sweepAfterCycle()
	}
	stats := d.stats
	stats.LiveBuffers, stats.UsedBytes, stats.ReservedBytes = d.pool.userCount, d.pool.userBytes, d.heap.reserved
	stats.Objects = len(d.objects) + len(d.retired)
	return stats
}

// Err returns why the device can do no more work, or nil.
func (d *Device) Err() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.usable()
}

// lock takes mu, unless it returns an error.
func (d *Device) lock() error {
	d.mu.Lock()
	err := d.usable()
	if err != nil {
		d.mu.Unlock()
	}
	return err
}

// without runs fn with mu released. The device's objects are not destroyed meanwhile.
func (d *Device) without(fn func()) {
	d.unlocked.Add(1)
	d.mu.Unlock()
	defer d.mu.Lock()
	defer d.unlocked.Done()
	fn()
}

func (d *Device) usable() error {
	if d.closed {
		return ErrClosed
	}
	if failure := d.failure.Load(); failure != nil {
		return fmt.Errorf("%s: %w%s", d.info.Name, *failure, d.workInFlight())
	}
	return nil
}

// fail ends the device's work. Whatever the cause, commands were lost, and later results would be wrong.
func (d *Device) fail(err error) {
	if !errors.Is(err, ErrDeviceLost) {
		err = fmt.Errorf("%w: %w", ErrDeviceLost, err)
	}
	d.failure.CompareAndSwap(nil, &err)
}

func (d *Device) workInFlight() string {
	const mostNamed = 8
	var names []string
	for _, q := range d.queues {
		for _, b := range q.inFlight {
			for c := range b.allCommands {
				if c.kind != commandDispatch || len(names) == mostNamed {
					continue
				}
				if name := fmt.Sprintf("%s (dispatched at %s)", c.pipeline.name, c.site); !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "; in flight: " + strings.Join(names, ", ")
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
	if d.closed {
		d.mu.Unlock()
		return nil
	}
	err := d.usable()
	if err == nil {
		err = d.awaitAll(ctx, d.latest())
	}
	if err == nil {
		err = d.settle(ctx)
	}
	if err == nil && len(d.held.ops) > 0 {
		err = d.held.first(anyHeld).deadlock()
	}
	lostRace, running := d.closed, ctx.Err() != nil && !d.passed(d.latest())
	d.closed = true
	d.mu.Unlock()
	if lostRace {
		return nil
	}
	if running {
		return err
	}
	d.unlocked.Wait()
	d.mu.Lock()
	d.destroy()
	d.mu.Unlock()
	d.instance.mu.Lock()
	defer d.instance.mu.Unlock()
	d.instance.open = slices.DeleteFunc(d.instance.open, func(other *Device) bool { return other == d })
	return err
}

func (d *Device) destroy() {
	d.sender.stop()
	for _, q := range d.queues {
		q.vk.Drain()
	}
	for _, q := range d.queues {
		q.destroy()
	}
	for _, r := range d.retired {
		r.destroy()
	}
	for o := range d.objects {
		o.cleanup.Stop()
		o.destroy()
	}
	for _, sampler := range d.samplers {
		d.vk.DestroySampler(sampler)
	}
	if d.copier != nil {
		d.destroyPipeline(d.copier)
	}
	d.destroyPool()
	d.heap.trim()
	d.vk.Destroy()
	d.objects, d.retired, d.held, d.unzeroed = nil, nil, heldWork{}, nil
}
