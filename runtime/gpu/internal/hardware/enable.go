package hardware

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spell"
)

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

// Request is what a program asks of a device, as gpu.Options describes it.
type Request struct {
	Extensions, OptionalExtensions, Features, OptionalFeatures []string
	Disable                                                    []string
}

// Borrowed narrows what a device offers to what another program has opened it with.
func Borrowed(offered *Info, features, extensions []string) *Info {
	info := *offered
	info.Features, info.Extensions, info.borrowed = maps.Clone(offered.Features), extensions, true
	for name := range info.physical.Features {
		info.Features[name] = info.Features[name] && slices.Contains(features, name)
	}
	info.Features["push_descriptors"] = slices.Contains(extensions, vk.PushDescriptor)
	return &info
}

// Enabled narrows what a device offers to what will be enabled.
func Enabled(offered *Info, asked Request) (*Info, error) {
	info := *offered
	info.Features = maps.Clone(offered.Features)
	for _, name := range asked.Disable {
		features, known := fallbacks[name]
		if !known {
			return nil, fmt.Errorf("VKSCRIPT_DISABLE: %w", spell.Unknown("fallback", name, slices.Collect(maps.Keys(fallbacks))))
		}
		for _, feature := range features {
			info.Features[feature] = false
		}
	}
	info.Memory.Unified = info.Features["unified_memory"]

	for i, name := range slices.Concat(asked.Features, asked.OptionalFeatures) {
		switch has, known := info.Features[name]; {
		case !known:
			return nil, spell.Unknown("feature", name, slices.Collect(maps.Keys(info.Features)))
		case !has && i < len(asked.Features):
			return nil, errs.Unsupported("%s lacks the required feature '%s'", info.Name, name)
		case !has:
			info.MissingOptional = append(info.MissingOptional, name)
		}
	}
	info.Extensions = slices.Clone(offered.Extensions)
	if !info.borrowed {
		info.Extensions = info.physical.ExtensionsFor(info.Features)
	}
	for i, name := range slices.Concat(asked.Extensions, asked.OptionalExtensions) {
		switch {
		case slices.Contains(offered.Extensions, name):
			info.Extensions = append(info.Extensions, name)
		case i < len(asked.Extensions):
			return nil, errs.Unsupported("%s lacks the required extension '%s'", info.Name, name)
		default:
			info.MissingOptional = append(info.MissingOptional, name)
		}
	}
	slices.Sort(info.Extensions)
	info.Extensions = slices.Compact(info.Extensions)
	return &info, nil
}
