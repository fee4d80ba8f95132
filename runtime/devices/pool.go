// Package devices decides how long devices stay open.
//
// A [Pool] has a default device, which opens at its first use, and any number of others. Each of those is held by a
// [Lease], and is closed once nothing refers to that.
package devices

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/vkscript/vkscript/runtime/gpu"
)

// Options configures a Pool. The zero value opens the best device.
type Options struct {
	// Default, if set, is the default device. It stays the caller's to close.
	Default  *gpu.Device
	Instance gpu.InstanceOptions
	// Configure completes the options of each device that is opened.
	Configure func(*gpu.Options)
	// OnOpen hears of each device before it is handed out, and OnClose when the pool lets go of one.
	OnOpen  func(*gpu.Device) error
	OnClose func(*gpu.Device)
}

// Pool opens and closes devices. It is safe for concurrent use.
type Pool struct {
	opts Options

	closing sync.Mutex // held while devices are closed, and taken before mu
	failure error      // the first from closing a dropped device

	mu       sync.Mutex
	instance *gpu.Instance
	standard *gpu.Device // the default one
	opened   []*entry
}

type entry struct {
	device *gpu.Device
	key    any
	lease  weak.Pointer[Lease]
	kept   bool // until the pool is closed, whatever becomes of the lease
}

// Lease keeps a device open for as long as it is reachable. A device's buffers and kernels do not, so whoever hands
// those out must hand out the lease with them.
type Lease struct {
	Device *gpu.Device

	pool  *Pool
	entry *entry
}

// Keep leaves the device open until the pool is closed.
func (l *Lease) Keep() {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	l.entry.kept = true
}

// NewPool returns a pool, which has not yet touched Vulkan.
func NewPool(opts Options) *Pool { return &Pool{opts: opts, standard: opts.Default} }

// Instance returns the Vulkan instance, which it creates at the first call.
func (p *Pool) Instance() (*gpu.Instance, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.instanceLocked()
}

func (p *Pool) instanceLocked() (_ *gpu.Instance, err error) {
	if p.instance == nil {
		p.instance, err = gpu.NewInstance(p.opts.Instance)
	}
	return p.instance, err
}

// Default returns the default device. It opens that with opts at the first call, and again after it has been closed.
func (p *Pool) Default(opts gpu.Options) (*gpu.Device, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.standard == nil || p.opts.Default == nil && isClosed(p.standard) {
		e, err := p.openLocked(opts)
		if err != nil {
			return nil, err
		}
		e.kept, p.standard = true, e.device
	}
	return p.standard, nil
}

// Open opens a further device, after it has closed those that were dropped. If an earlier call had the same key, and
// its device still works, it returns that one instead. A key is any comparable value, or nil for none.
func (p *Pool) Open(opts gpu.Options, key any) (*Lease, error) {
	if lease := p.find(func(e *entry) bool { return key != nil && e.key == key && e.device.Err() == nil }); lease != nil {
		return lease, nil
	}
	if p.find(func(e *entry) bool { return !e.kept }) != nil {
		runtime.GC() // which cannot see how much a device holds, and so might not run by itself
	}
	p.closeDropped()
	p.mu.Lock()
	defer p.mu.Unlock()
	e, err := p.openLocked(opts)
	if err != nil {
		return nil, err
	}
	lease := &Lease{e.device, p, e}
	e.key, e.lease = key, weak.Make(lease)
	runtime.AddCleanup(lease, func(p *Pool) { go p.closeDropped() }, p)
	return lease, nil
}

// LeaseOf returns the lease of a device that Open gave, and nil for any other.
func (p *Pool) LeaseOf(device *gpu.Device) *Lease {
	return p.find(func(e *entry) bool { return e.device == device })
}

func (p *Pool) find(wanted func(*entry) bool) *Lease {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.opened {
		if lease := e.lease.Value(); lease != nil && wanted(e) {
			return lease
		}
	}
	return nil
}

func (p *Pool) openLocked(opts gpu.Options) (*entry, error) {
	instance, err := p.instanceLocked()
	if err != nil {
		return nil, err
	}
	if p.opts.Configure != nil {
		p.opts.Configure(&opts)
	}
	device, err := instance.Open(opts)
	if err != nil {
		return nil, err
	}
	if p.opts.OnOpen != nil {
		if err := p.opts.OnOpen(device); err != nil {
			return nil, errors.Join(err, device.Close(context.Background()))
		}
	}
	p.forgetLocked(func(e *entry) bool { return isClosed(e.device) })
	e := &entry{device: device}
	p.opened = append(p.opened, e)
	return e, nil
}

func (p *Pool) forgetLocked(unwanted func(*entry) bool) (forgotten []*gpu.Device) {
	p.opened = slices.DeleteFunc(p.opened, func(e *entry) bool {
		if !unwanted(e) {
			return false
		}
		forgotten = append(forgotten, e.device)
		if p.opts.OnClose != nil {
			p.opts.OnClose(e.device)
		}
		return true
	})
	return forgotten
}

// closeDropped finishes the work of the devices whose leases are gone. What goes wrong in it is kept for Close.
func (p *Pool) closeDropped() {
	p.closing.Lock()
	defer p.closing.Unlock()
	p.mu.Lock()
	dropped := p.forgetLocked(func(e *entry) bool { return !e.kept && e.lease.Value() == nil })
	p.mu.Unlock()
	for _, device := range dropped {
		if !isClosed(device) {
			p.failure = cmp.Or(p.failure, device.Close(context.Background()))
		}
	}
}

func isClosed(d *gpu.Device) bool { return errors.Is(d.Err(), gpu.ErrClosed) }

// Opened returns the devices that the pool has opened. One that its user closed stays among them until another is opened.
func (p *Pool) Opened() (opened []*gpu.Device) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.opened {
		opened = append(opened, e.device)
	}
	return opened
}

// Lost tells whether one of the devices was lost. After Close they can be opened anew.
func (p *Pool) Lost() bool {
	return slices.ContainsFunc(p.Opened(), func(d *gpu.Device) bool { return errors.Is(d.Err(), gpu.ErrDeviceLost) })
}

// Sync waits for the work on all the devices, and returns the first fault.
func (p *Pool) Sync(ctx context.Context) error {
	for _, device := range p.Opened() {
		if err := device.Sync(ctx); err != nil && !errors.Is(err, gpu.ErrClosed) {
			return err
		}
	}
	return nil
}

// Close finishes pending work and closes every device that the pool opened. It returns what the last wait would have.
// The pool can be used again.
func (p *Pool) Close(ctx context.Context) error {
	p.closing.Lock()
	defer p.closing.Unlock()
	p.mu.Lock()
	instance, failure := p.instance, p.failure
	p.forgetLocked(func(*entry) bool { return true })
	p.instance, p.standard, p.failure = nil, p.opts.Default, nil
	p.mu.Unlock()
	if instance == nil {
		return nil
	}
	return errors.Join(failure, instance.Close(ctx))
}
