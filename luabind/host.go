// Package luabind is the vk module: it gives Lua scripts the runtime of package gpu.
//
// A [Host] holds the devices and compiled shaders, and a [Script] is one Lua state on a host. The bindings only
// convert values; the rules are in the runtime.
package luabind

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/vkscript/vkscript/runtime/cache"
	"github.com/vkscript/vkscript/runtime/devices"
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
	// Validate and Like are as in [gpu.InstanceOptions].
	Validate func(message string)
	Like     string
	// Check, CheckRaces, CheckNaNs and OneQueue are as in [gpu.Options].
	Check, CheckRaces, CheckNaNs, OneQueue bool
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
	devices *devices.Pool
	leased  atomic.Bool // a script has called vk.open
}

// NewHost returns a host, which has not yet touched Vulkan.
func NewHost(opts HostOptions) *Host {
	if opts.Stdout == nil {
		opts.Stdout = os.Stdout
	}
	disk := cache.Default()
	h := &Host{opts: opts, cache: disk, kernels: kernels.NewLoader(disk)}
	h.devices = devices.NewPool(devices.Options{
		Default: opts.Device, Instance: gpu.InstanceOptions{Validate: opts.Validate, Like: opts.Like},
		Configure: h.configure, OnOpen: h.onOpen, OnClose: h.kernels.ForgetDevice,
	})
	return h
}

// Compiler returns the shader compiler.
func (h *Host) Compiler() *shader.Compiler { return h.kernels.Compiler() }

// Kernels returns the loader that the scripts' kernels come from.
func (h *Host) Kernels() *kernels.Loader { return h.kernels }

// Cache returns the cache on disk, which may be nil.
func (h *Host) Cache() *cache.Cache { return h.cache }

// Profile returns the profile of the host's options, which may be nil.
func (h *Host) Profile() *profile.Profile { return h.opts.Profile }

// Devices returns the pool that the scripts' devices come from.
func (h *Host) Devices() *devices.Pool { return h.devices }

// Instance returns the Vulkan instance, which it creates at the first call.
func (h *Host) Instance() (*gpu.Instance, error) { return h.devices.Instance() }

// Device returns the default device, which it opens at the first call, and again after a script has closed it.
func (h *Host) Device() (*gpu.Device, error) { return h.devices.Default(gpu.Options{}) }

// Opened is [devices.Pool.Opened].
func (h *Host) Opened() []*gpu.Device { return h.devices.Opened() }

func (h *Host) configure(opts *gpu.Options) {
	opts.Device = cmp.Or(opts.Device, h.opts.Choice)
	opts.Check, opts.CheckRaces, opts.CheckNaNs = h.opts.Check, h.opts.CheckRaces, h.opts.CheckNaNs
	opts.OneQueue, opts.Cache = opts.OneQueue || h.opts.OneQueue, h.cache
	opts.Print = func(line string) { fmt.Fprintln(h.opts.Stdout, line) }
}

func (h *Host) onOpen(device *gpu.Device) (err error) {
	if h.opts.Profile != nil {
		err = h.opts.Profile.Attach(device)
	}
	if err == nil && h.opts.OnOpen != nil {
		err = h.opts.OnOpen(device)
	}
	return err
}

// Close finishes pending work, closes every device that the host opened and forgets their kernels. It returns what
// the last wait would have. The host can be used again, and then opens devices anew.
func (h *Host) Close(ctx context.Context) error {
	h.kernels.ForgetDevice(h.opts.Device)
	return h.devices.Close(ctx)
}
