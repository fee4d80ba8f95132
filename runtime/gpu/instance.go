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

	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/job"
)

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
		info, err := describeLike(p, like)
		if err != nil {
			raw.Destroy()
			return nil, err
		}
		if len(chooseQueues(info.Queues)) > 0 {
			in.devices = append(in.devices, info)
		}
	}
	rank(in.devices)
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
		return errorOf(ErrUnavailable, "%w; install your GPU's driver and the Vulkan SDK", err)
	}
	return errorOf(ErrUnavailable, "%w; on Debian or Ubuntu: sudo apt-get install %s", err, packages)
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
		return spread(in.devices, place.LocalRank), nil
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
	return nil, errorOf(ErrUnavailable, "no device matches '%s'; the devices are %s", choice, strings.Join(known, ", "))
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
	var errs []error
	for _, d := range devices {
		errs = append(errs, d.close(ctx))
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.open) == 0 { // a device that never answered cannot be destroyed, nor can its instance
		in.vk.Destroy()
	}
	return errors.Join(errs...)
}

// The choices below are pure, so that tests can make them for devices that the machine lacks.

// rank puts the best device first: by type, then by the size of its own memory.
func rank(devices []*Info) {
	order := []string{"discrete", "integrated", "virtual", "cpu", "other"}
	slices.SortStableFunc(devices, func(a, b *Info) int {
		return cmp.Or(
			cmp.Compare(slices.Index(order, a.Type), slices.Index(order, b.Type)),
			cmp.Compare(memory.LocalSize(b.Memory), memory.LocalSize(a.Memory)))
	})
	for i, device := range devices {
		device.Index = i
	}
}

// spread gives the processes on one host the ranked devices of the best type, in turn.
func spread(devices []*Info, localRank int) *Info {
	peers := 1
	for peers < len(devices) && devices[peers].Type == devices[0].Type {
		peers++
	}
	return devices[localRank%peers]
}

// chooseQueues returns the main compute queue, then a second one and a transfer queue where those exist.
// A family without graphics answers sooner, and does not share its time with a desktop.
func chooseQueues(families []QueueFamily) []vk.QueueID {
	main := slices.IndexFunc(families, func(f QueueFamily) bool { return f.Compute && !f.Graphics })
	if main < 0 {
		main = slices.IndexFunc(families, func(f QueueFamily) bool { return f.Compute })
	}
	if main < 0 {
		return nil
	}
	queues := []vk.QueueID{{Family: uint32(main)}}
	if families[main].Count > 1 {
		queues = append(queues, vk.QueueID{Family: uint32(main), Index: 1})
	} else {
		for i, family := range families {
			if family.Compute && i != main && len(queues) == 1 {
				queues = append(queues, vk.QueueID{Family: uint32(i)})
			}
		}
	}
	transfer := slices.IndexFunc(families, func(f QueueFamily) bool { return f.Transfer && !f.Compute && !f.Graphics && !f.Media })
	if transfer >= 0 {
		queues = append(queues, vk.QueueID{Family: uint32(transfer)})
	}
	return queues
}
