// Package luabind is the vk module: it gives Lua scripts the runtime of package gpu.
//
// A [Host] holds the devices and compiled shaders, and a [Script] is one Lua state on a host. The bindings only
// convert values; the rules are in the runtime.
package luabind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/vkscript/vkscript/runtime/cache"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/profile"
	"github.com/vkscript/vkscript/runtime/shader"
)

// HostOptions configures a Host. The zero value opens the best device at its first use.
type HostOptions struct {
	// Device is the default device of scripts, which stays the caller's to close. If nil, the host opens one.
	Device *gpu.Device
	// Choice chooses the device that the host opens, as for [gpu.Instance.Find].
	Choice string
	// Validate is as in [gpu.InstanceOptions].
	Validate func(message string)
	// Check and OneQueue are as in [gpu.Options].
	Check, OneQueue bool
	// Stdout takes what shaders print; nil is standard output.
	Stdout io.Writer
	// OnOpen hears of every device that the host opens, before any script uses it.
	OnOpen func(*gpu.Device) error
	// Profile, unless nil, gets the time of every call of the module, and of every command on the devices that the host opens.
	Profile *profile.Profile
}

// Host is what outlives a Lua state: the open devices, the shader compiler and the kernels. It is safe for
// concurrent use.
type Host struct {
	opts    HostOptions
	cache   *cache.Cache
	kernels *kernels.Loader

	mu       sync.Mutex
	instance *gpu.Instance
	device   *gpu.Device // the default one
	opened   []*gpu.Device
}

// NewHost returns a host, which has not yet touched Vulkan.
func NewHost(opts HostOptions) *Host {
	if opts.Stdout == nil {
		opts.Stdout = os.Stdout
	}
	disk := cache.Default()
	return &Host{opts: opts, cache: disk, device: opts.Device, kernels: kernels.NewLoader(disk)}
}

// Compiler returns the shader compiler.
func (h *Host) Compiler() *shader.Compiler { return h.kernels.Compiler() }

// Kernels returns the loader that the scripts' kernels come from.
func (h *Host) Kernels() *kernels.Loader { return h.kernels }

// Cache returns the cache on disk, which may be nil.
func (h *Host) Cache() *cache.Cache { return h.cache }

// Profile returns the profile of the host's options, which may be nil.
func (h *Host) Profile() *profile.Profile { return h.opts.Profile }

// Instance returns the Vulkan instance, which it creates at the first call.
func (h *Host) Instance() (*gpu.Instance, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.instanceLocked()
}

func (h *Host) instanceLocked() (_ *gpu.Instance, err error) {
	if h.instance == nil {
		h.instance, err = gpu.NewInstance(gpu.InstanceOptions{Validate: h.opts.Validate})
	}
	return h.instance, err
}

// Device returns the default device, which it opens at the first call, and again after a script has closed it.
func (h *Host) Device() (_ *gpu.Device, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.device == nil || h.opts.Device == nil && isClosed(h.device) {
		h.device, err = h.openLocked(gpu.Options{})
	}
	return h.device, err
}

func isClosed(d *gpu.Device) bool { return errors.Is(d.Err(), gpu.ErrClosed) }

// Opened returns the devices that the host has opened. One that is closed stays among them until another is opened.
func (h *Host) Opened() []*gpu.Device {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.opened)
}

func (h *Host) open(opts gpu.Options) (*gpu.Device, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.openLocked(opts)
}

func (h *Host) openLocked(opts gpu.Options) (*gpu.Device, error) {
	instance, err := h.instanceLocked()
	if err != nil {
		return nil, err
	}
	if opts.Device == "" {
		opts.Device = h.opts.Choice
	}
	opts.Check, opts.OneQueue, opts.Cache = h.opts.Check, h.opts.OneQueue, h.cache
	opts.Print = func(line string) { fmt.Fprintln(h.opts.Stdout, line) }
	device, err := instance.Open(opts)
	if err != nil {
		return nil, err
	}
	if h.opts.Profile != nil {
		err = h.opts.Profile.Attach(device)
	}
	if err == nil && h.opts.OnOpen != nil {
		err = h.opts.OnOpen(device)
	}
	if err != nil {
		return nil, errors.Join(err, device.Close(context.Background()))
	}
	h.opened = append(slices.DeleteFunc(h.opened, isClosed), device)
	return device, nil
}

// Close finishes pending work, closes every device that the host opened and forgets their kernels. It returns what
// the last wait would have. The host can be used again, and then opens devices anew.
func (h *Host) Close(ctx context.Context) error {
	h.mu.Lock()
	instance := h.instance
	for _, device := range append(h.opened, h.opts.Device) {
		h.kernels.ForgetDevice(device)
	}
	h.instance, h.device, h.opened = nil, h.opts.Device, nil
	h.mu.Unlock()
	if instance == nil {
		return nil
	}
	return instance.Close(ctx)
}
