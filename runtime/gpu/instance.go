package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hardware"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/job"
)

// What describes a device. Fields have Vulkan's names and meanings, and "vkscript info --json" shows them all.
type (
	// Info has a device's Name, Type, Vendor, Driver, Limits, Features, Subgroup, CooperativeMatrices, Memory, Queues and
	// Extensions. That of an open device lists only the features and extensions that are enabled.
	Info = hardware.Info
	// Limits are those on compute work.
	Limits = hardware.Limits
	// Subgroup has the Size, MinSize, MaxSize and Operations of the groups of invocations that run in step.
	Subgroup = hardware.Subgroup
	// MatrixShape is one cooperative multiplication: Result[M×N] = A[M×K] · B[K×N] + C.
	MatrixShape = hardware.MatrixShape
	// QueueFamily is a set of like queues.
	QueueFamily = hardware.QueueFamily
	// MemoryInfo lists the Heaps and Types, and tells whether memory is Unified: the host reaches all of it without a copy.
	MemoryInfo = memory.Info
	// Heap is a pool of physical memory, with its Size, Budget and Usage, and whether it is DeviceLocal.
	Heap = memory.Heap
	// MemoryType is one way to use a Heap: DeviceLocal, HostVisible, HostCoherent, HostCached, or Special and never used.
	MemoryType = memory.Type
)

// DescribedDevices returns the names that [InstanceOptions.Like] takes.
func DescribedDevices() []string { return hardware.DescribedDevices() }

// InstanceOptions configures an Instance.
type InstanceOptions struct {
	// Validate turns on the Khronos layer with synchronization validation, and takes each of its messages.
	// It is called from any goroutine, and must not call into this package.
	Validate func(message string)
	// Like narrows every device to the limits and features of another machine's, one of [DescribedDevices].
	// The empty name stands for $VKSCRIPT_LIKE, or else for none.
	Like string
}

// Instance is the connection to the machine's Vulkan drivers.
type Instance struct {
	Version    string   `json:"version"`    // of the loader
	Layers     []string `json:"layers"`     // installed
	Extensions []string `json:"extensions"` // available

	vk      *vk.Instance
	devices []*Info

	mu     sync.Mutex
	open   []*Device
	closed bool
}

// NewInstance loads Vulkan and describes the devices, without opening one.
func NewInstance(opts InstanceOptions) (*Instance, error) {
	raw, err := vk.NewInstance(opts.Validate)
	if err != nil {
		return nil, unavailable(err)
	}
	return newInstance(raw, cmp.Or(opts.Like, os.Getenv("VKSCRIPT_LIKE")))
}

func newInstance(raw *vk.Instance, like string) (*Instance, error) {
	physical, err := raw.PhysicalDevices()
	if err != nil {
		raw.Destroy()
		return nil, err
	}
	in := &Instance{Version: raw.Version.String(), Layers: raw.Layers, Extensions: raw.Extensions, vk: raw}
	for _, p := range physical {
		info, err := hardware.DescribeLike(p, like)
		if err != nil {
			raw.Destroy()
			return nil, err
		}
		if len(hardware.ChooseQueues(info.Queues)) > 0 {
			in.devices = append(in.devices, info)
		}
	}
	hardware.Rank(in.devices)
	return in, nil
}

// unavailable adds to an error how to get what is missing.
func unavailable(err error) error {
	packages := ""
	switch {
	case errors.Is(err, vk.ErrNoLoader):
		packages = "libvulkan1 mesa-vulkan-drivers"
	case errors.Is(err, vk.ErrNoDriver):
		packages = "mesa-vulkan-drivers"
	case errors.Is(err, vk.ErrNoLayer):
		packages = "vulkan-validationlayers"
	default:
		return err
	}
	if runtime.GOOS != "linux" {
		return errs.Of(ErrUnavailable, "%w; install your GPU's driver and the Vulkan SDK", err)
	}
	return errs.Of(ErrUnavailable, "%w; on Debian or Ubuntu: sudo apt-get install %s", err, packages)
}

// Devices describes every device that can compute, best first: discrete, integrated, virtual, CPU.
func (in *Instance) Devices() []*Info { return slices.Clone(in.devices) }

// Find returns the device with an index from 0, or the best one with a part of its name or with a type.
// The empty choice stands for $VKSCRIPT_DEVICE, or else for the best device; the ranks of a job that share a host
// take its best devices in turn.
func (in *Instance) Find(choice string) (*Info, error) {
	if len(in.devices) == 0 {
		return nil, unavailable(fmt.Errorf("%w that has a device with Vulkan 1.1", vk.ErrNoDriver))
	}
	if choice == "" {
		choice = os.Getenv("VKSCRIPT_DEVICE")
	}
	if choice == "" {
		place, _ := job.FromEnvironment(os.Getenv) // a broken job is an error for those who ask for their rank
		return hardware.Spread(in.devices, place.LocalRank), nil
	}
	index, err := strconv.Atoi(choice)
	// No machine has a hundred devices, and "4090" is part of a name.
	isIndex, wanted := err == nil && index < 100, strings.ToLower(choice)
	var known []string
	for _, info := range in.devices {
		named := strings.Contains(strings.ToLower(info.Name), wanted) || info.Type == wanted
		if isIndex && info.Index == index || !isIndex && named {
			return info, nil
		}
		known = append(known, fmt.Sprintf("%d (%s)", info.Index, info.Name))
	}
	return nil, errs.Of(ErrUnavailable, "no device matches '%s'; the devices are %s", choice, strings.Join(known, ", "))
}

// Close closes every device that is still open, and then the instance.
func (in *Instance) Close(ctx context.Context) error {
	in.mu.Lock()
	devices, wasClosed := slices.Clone(in.open), in.closed
	in.closed = true
	in.mu.Unlock()
	if wasClosed {
		return nil
	}
	var failures []error
	for _, d := range devices {
		failures = append(failures, d.close(ctx))
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.open) == 0 { // a device that never answered cannot be destroyed, nor can its instance
		in.vk.Destroy()
	}
	return errors.Join(failures...)
}
