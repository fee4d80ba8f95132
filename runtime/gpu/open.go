package gpu

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/vkscript/vkscript/runtime/cache"
	"github.com/vkscript/vkscript/runtime/internal/fallback"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spell"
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

// fallbacks maps what can be disabled to the features that go with it.
var fallbacks = map[string][]string{
	"push_descriptors":     {"push_descriptors"},
	"unified_memory":       {"unified_memory"},
	"timeline_semaphores":  {"timeline_semaphore"},
	"dedicated_allocation": {"dedicated_allocation"},
	"robustness2":          {"robust_buffer_access2", "robust_image_access2", "null_descriptor"},
	"coherent_memory":      nil,
	"extra_queues":         nil,
	"shaderc":              nil, // the shader compiler reads the same variable
	"slang":                nil,
	"libslang":             nil,
	// The array library reads these.
	"subgroups": nil, "bindings": nil, "short_counts": nil, "lookback": nil, "cpu_tuning": nil,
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
		return nil, errorOf(ErrClosed, "the instance is closed")
	}
	found, err := in.Find(opts.Device)
	if err != nil {
		return nil, err
	}
	info, err := enabledInfo(found, &opts, nil)
	if err != nil {
		return nil, err
	}
	queues := usableQueues(info, opts, chooseQueues(info.Queues))
	raw, err := info.physical.NewDevice(queues, info.Extensions, info.Features)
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

// enabledInfo narrows what a device offers to what will be enabled, and adds $VKSCRIPT_DISABLE to opts.
func enabledInfo(offered *Info, opts *Options, wrapped *Handles) (*Info, error) {
	info := *offered
	info.Features = maps.Clone(offered.Features)
	available := offered.Extensions
	if wrapped != nil {
		available = wrapped.Extensions
		for name := range info.physical.Features {
			info.Features[name] = info.Features[name] && slices.Contains(wrapped.Features, name)
		}
		info.Features["push_descriptors"] = slices.Contains(available, vk.PushDescriptor)
	}
	opts.Disable = slices.Concat(opts.Disable, fallback.Disabled())
	for _, name := range opts.Disable {
		features, known := fallbacks[name]
		if !known {
			return nil, fmt.Errorf("VKSCRIPT_DISABLE: %w", spell.Unknown("fallback", name, slices.Collect(maps.Keys(fallbacks))))
		}
		for _, feature := range features {
			info.Features[feature] = false
		}
	}
	info.Memory.Unified = info.Features["unified_memory"]

	for i, name := range slices.Concat(opts.Features, opts.OptionalFeatures) {
		switch has, known := info.Features[name]; {
		case !known:
			return nil, spell.Unknown("feature", name, slices.Collect(maps.Keys(info.Features)))
		case !has && i < len(opts.Features):
			return nil, errorOf(ErrUnsupported, "%s lacks the required feature '%s'", info.Name, name)
		case !has:
			info.MissingOptional = append(info.MissingOptional, name)
		}
	}
	info.Extensions = slices.Clone(available)
	if wrapped == nil {
		info.Extensions = info.physical.ExtensionsFor(info.Features)
	}
	for i, name := range slices.Concat(opts.Extensions, opts.OptionalExtensions) {
		switch {
		case slices.Contains(available, name):
			info.Extensions = append(info.Extensions, name)
		case i < len(opts.Extensions):
			return nil, errorOf(ErrUnsupported, "%s lacks the required extension '%s'", info.Name, name)
		default:
			info.MissingOptional = append(info.MissingOptional, name)
		}
	}
	slices.Sort(info.Extensions)
	info.Extensions = slices.Compact(info.Extensions)
	return &info, nil
}
