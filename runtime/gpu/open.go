package gpu

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/cache"
	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hardware"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/fallback"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Options configures a Device. Every numeric, storage and subgroup feature is enabled without being asked for.
type Options struct {
	// Device chooses the device, as for [Instance.Find].
	Device string
	// Extensions and Features must be there. Those of the optional ones that are not go to [Info.MissingOptional].
	Extensions, OptionalExtensions, Features, OptionalFeatures []string
	// Disable forces fallback paths, as does $VKSCRIPT_DISABLE: push_descriptors, unified_memory,
	// timeline_semaphores, dedicated_allocation, robustness2, coherent_memory, extra_queues.
	Disable []string
	// OneQueue leaves out the queues for further streams, which NVIDIA's driver is slow to set up.
	OneQueue bool
	// Check makes shaders report accesses out of range, races on shared memory, reads of shared memory that nothing
	// wrote, and barriers that only some threads reach. It also checks indirect counts and reads of discarded memory.
	Check bool
	// CheckRaces is Check, and also reports races on buffers and images within one dispatch.
	CheckRaces bool
	// CheckNaNs is Check, and also reports an operation that makes a NaN or an infinity from finite operands.
	CheckNaNs bool
	// Cache keeps compiled pipelines between runs; nil keeps none.
	Cache *cache.Cache
	// Print takes each line that a shader prints, by the next wait; nil sends them to standard output.
	// It must not call into this package.
	Print func(line string)
}

func (o Options) withImplied() Options {
	o.Check = o.Check || o.CheckRaces || o.CheckNaNs
	return o
}

// Open opens a device on an instance of its own, which closing the device closes too.
func Open(opts Options) (*Device, error) {
	in, err := NewInstance(InstanceOptions{})
	if err != nil {
		return nil, err
	}
	return in.owned(in.Open(opts))
}

func (in *Instance) owned(d *Device, err error) (*Device, error) {
	if err != nil {
		return nil, errors.Join(err, in.Close(context.Background()))
	}
	d.ownsInstance = true
	return d, nil
}

// Open opens a device. Several may be open at once, also on the same hardware.
func (in *Instance) Open(opts Options) (*Device, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed {
		return nil, errs.Of(ErrClosed, "the instance is closed")
	}
	found, err := in.Find(opts.Device)
	if err != nil {
		return nil, err
	}
	info, err := opts.enabled(found)
	if err != nil {
		return nil, err
	}
	queues := usableQueues(info, opts, hardware.ChooseQueues(info.Queues))
	raw, err := hardware.Physical(info).NewDevice(queues, info.Extensions, info.Features)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", info.Name, err)
	}
	return in.adopt(raw, info, queues, opts.withImplied())
}

// usableQueues keeps only the main queue where there are no timeline semaphores to order several.
func usableQueues(info *Info, opts Options, queues []vk.QueueID) []vk.QueueID {
	if !info.Features["timeline_semaphore"] || opts.OneQueue || slices.Contains(opts.Disable, "extra_queues") {
		return queues[:1]
	}
	return queues
}

// enabled narrows what a device offers to what the options will enable, after it has added $VKSCRIPT_DISABLE to them.
func (o *Options) enabled(offered *Info) (*Info, error) {
	o.Disable = slices.Concat(o.Disable, fallback.Disabled())
	return hardware.Enabled(offered, hardware.Request{
		Extensions: o.Extensions, OptionalExtensions: o.OptionalExtensions, Features: o.Features, OptionalFeatures: o.OptionalFeatures, Disable: o.Disable,
	})
}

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
	index := slices.IndexFunc(in.devices, func(i *Info) bool { return hardware.Physical(i).Handle == handles.PhysicalDevice })
	if index < 0 {
		return nil, errors.New("the physical device is not one of the instance's compute devices")
	}
	info, err := opts.enabled(hardware.Borrowed(in.devices[index], handles.Features, handles.Extensions))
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
	return in.adopt(hardware.Physical(info).BorrowDevice(handles.Device, queues, info.Features), info, queues, opts.withImplied())
}

// Handles returns the Vulkan objects of an open device, for sharing it with other Vulkan code.
func (d *Device) Handles() Handles {
	handles := Handles{
		Instance: d.instance.vk.Handle(), PhysicalDevice: hardware.Physical(d.info).Handle, Device: d.vk.Handle,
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

// adopt builds a Device on a VkDevice. The caller holds in.mu, or alone knows the instance.
func (in *Instance) adopt(raw *vk.Device, info *Info, queues []vk.QueueID, opts Options) (_ *Device, err error) {
	d := &Device{
		instance: in, vk: raw, info: info, opts: opts,
		objects: map[*object]struct{}{}, samplers: map[vk.SamplerSpec]vk.Sampler{},
	}
	d.queues, err = submit.Open(raw, queuesConfig(info, queues), &d.mu)
	if err != nil {
		raw.Destroy()
		return nil, fmt.Errorf("cannot open %s: %w", info.Name, err)
	}
	d.mu.name, d.mu.queues = info.Name, d.queues
	d.pool = memory.NewPool(raw, d.queues, poolConfig(info, opts))
	d.binder.init(d)
	d.scheduler.d, d.scheduler.lowering.d, d.reports.d, d.builtins.d = d, d, d, d
	d.main = newStream(d, d.queues.Main(), KindCompute)
	in.open = append(in.open, d)
	return d, nil
}

func queuesConfig(info *Info, queues []vk.QueueID) submit.Config {
	config := submit.Config{
		Timelines: info.Features["timeline_semaphore"], Software: info.IsSoftware(),
		SharedClock: slices.Contains(info.Extensions, vk.CalibratedTimestamps), TickNanoseconds: info.Limits.TimestampPeriod,
	}
	for _, id := range queues {
		family := info.Queues[id.Family]
		queue := submit.QueueConfig{ID: id, Compute: family.Compute}
		if family.Compute || info.Features["host_query_reset"] { // a transfer queue cannot reset timestamps itself
			queue.TimestampBits = family.TimestampBits
		}
		config.Queues = append(config.Queues, queue)
	}
	return config
}

func poolConfig(info *Info, opts Options) memory.Config {
	return memory.Config{
		Info: info.Memory, DeviceName: info.Name, SharesHostMemory: info.SharesHostMemory(), OwnMemory: info.Type == "discrete",
		MapSmall:    memory.IsAllMappable(info.Memory) && !slices.Contains(opts.Disable, "unified_memory"),
		NonCoherent: slices.Contains(opts.Disable, "coherent_memory"),
		Dedicated:   info.Features["dedicated_allocation"], AtomSize: info.Limits.NonCoherentAtomSize,
		LargestAllocation: info.Limits.MaxMemoryAllocationSize, LargestBuffer: info.Limits.MaxBufferSize,
		MostAllocations: info.Limits.MaxMemoryAllocationCount,
	}
}
