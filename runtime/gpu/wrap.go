package gpu

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Handles are an application's own Vulkan objects, and what they were created with.
type Handles struct {
	Instance, PhysicalDevice, Device uintptr
	// VulkanMinor is the x of the API version 1.x that the instance was created for.
	VulkanMinor int
	// Queues are one to three queues that the application leaves alone until Close. The first must be able to compute.
	Queues []QueueID
	// Features (in snake_case, as in [Info.Features]) and Extensions are those that the device has enabled.
	Features, Extensions []string
}

// QueueID names a queue by its family and its index in that.
type QueueID struct{ Family, Index uint32 }

// Wrap adopts an application's device. Close releases what this package made, and never the device or its instance.
func Wrap(handles Handles, opts Options) (*Device, error) {
	if handles.Instance == 0 || handles.Device == 0 || handles.VulkanMinor < 1 {
		return nil, errors.New("wrapping needs an instance and a device of Vulkan 1.1 or later")
	}
	raw, err := vk.BorrowInstance(handles.Instance, vk.Version11+vk.Version(handles.VulkanMinor-1)<<12)
	if err != nil {
		return nil, unavailable(err)
	}
	in, err := newInstance(raw, "")
	if err != nil {
		return nil, err
	}
	return in.owned(in.wrap(handles, opts))
}

func (in *Instance) wrap(handles Handles, opts Options) (*Device, error) {
	index := slices.IndexFunc(in.devices, func(i *Info) bool { return i.physical.Handle == handles.PhysicalDevice })
	if index < 0 {
		return nil, errors.New("the physical device is not one of the instance's compute devices")
	}
	info, err := enabledInfo(in.devices[index], &opts, &handles)
	if err != nil {
		return nil, err
	}
	var queues []vk.QueueID
	for _, id := range handles.Queues {
		if int(id.Family) >= len(info.Queues) || int(id.Index) >= info.Queues[id.Family].Count || slices.Contains(queues, vk.QueueID(id)) {
			return nil, fmt.Errorf("queue %d of family %d does not exist or is given twice", id.Index, id.Family)
		}
		queues = append(queues, vk.QueueID(id))
	}
	if len(queues) == 0 || len(queues) > submit.MaxQueues || !info.Queues[queues[0].Family].Compute {
		return nil, fmt.Errorf("wrapping needs 1 to %d queues, of which the first can compute", submit.MaxQueues)
	}
	queues = usableQueues(info, opts, queues)
	return in.adopt(info.physical.BorrowDevice(handles.Device, queues, info.Features), info, queues, opts.withImplied())
}

// Handles returns the Vulkan objects of an open device, for sharing it with other Vulkan code.
func (d *Device) Handles() Handles {
	handles := Handles{
		Instance: d.instance.vk.Handle(), PhysicalDevice: d.info.physical.Handle, Device: d.vk.Handle,
		VulkanMinor: d.info.VulkanMinor(), Extensions: slices.Clone(d.info.Extensions),
	}
	for _, q := range d.queues.All() {
		handles.Queues = append(handles.Queues, QueueID(q.ID))
	}
	for name, enabled := range d.info.Features {
		if enabled {
			handles.Features = append(handles.Features, name)
		}
	}
	return handles
}
