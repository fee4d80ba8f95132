package hardware

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spell"
)

// description is another machine's device, which a real one can be narrowed to. Nothing is added to the real one.
type description struct {
	kind    string // as Info.Type
	vendor  uint32
	version vk.Version
	// features are patterns, of which the last that matches decides. One that starts with - takes features away.
	features  string
	limits    Limits // those left at 0 stay as they are
	subgroups [2]int // the least and the greatest size
	// maxSubgroups is how many a group may have when a kernel requires a size, and 0 where it cannot.
	maxSubgroups uint32
	heaps        []describedHeap
}

type describedHeap struct {
	size  int
	types []uint32
}

// DescribedDevices returns the names that gpu.InstanceOptions.Like takes.
func DescribedDevices() []string { return slices.Sorted(maps.Keys(descriptions)) }

// DescribeLike is describe for a device that is to behave like the one with that name, if there is a name.
func DescribeLike(p *vk.Physical, name string) (*Info, error) {
	if name == "" {
		return describe(p), nil
	}
	like, known := descriptions[name]
	if !known {
		return nil, spell.Unknown("described device", name, DescribedDevices())
	}
	like.narrow(p)
	info := describe(p)
	info.Name = fmt.Sprintf("%s [like %s]", info.Name, name)
	like.narrowLimits(&info.Limits)
	// Subgroups still have the real size, but a kernel that cannot require it must allow for the others.
	if like.maxSubgroups == 0 {
		info.Subgroup.MinSize = min(info.Subgroup.MinSize, like.subgroups[0])
		info.Subgroup.MaxSize = max(info.Subgroup.MaxSize, like.subgroups[1])
	}
	return info, nil
}

func (d description) has(feature string) (has bool) {
	for pattern := range strings.FieldsSeq(d.features) {
		pattern, takesAway := strings.CutPrefix(pattern, "-")
		if matches, _ := path.Match(pattern, feature); matches {
			has = !takesAway
		}
	}
	return has
}

func (d description) narrow(p *vk.Physical) {
	for _, features := range []map[string]bool{p.Features, p.FloatControls} {
		for name, offered := range features {
			features[name] = offered && (d.has(name) || name == "portability_events")
		}
	}
	for bit, operation := range subgroupOperations {
		if !d.has("subgroup_" + operation) {
			p.SubgroupOperations &^= 1 << bit
		}
	}
	p.UsableVersion = min(p.UsableVersion, d.version)
	p.Properties.ApiVersion = uint32(p.UsableVersion)
	p.CanRequireSubgroupSize = p.CanRequireSubgroupSize && d.maxSubgroups > 0
	// The real subgroups may be narrower, and then it takes more of them to make a group that the other device allows.
	p.MaxSubgroups = min(p.MaxSubgroups, d.maxSubgroups*uint32(d.subgroups[0])/max(p.MinSubgroupSize, 1))
	if !p.Features["cooperative_matrix"] {
		p.Matrices = nil
	}
	if !d.has("push_descriptors") {
		p.MaxPushDescriptors = 0
	}
	// What remains is the extensions of the remaining features, and those that portability requires.
	wanted, plain := p.ExtensionsFor(p.Features), p.ExtensionsFor(nil)
	p.Extensions = slices.DeleteFunc(p.Extensions, func(name string) bool {
		if d.version == vk.Version11 && slices.Contains(plain, name) {
			return name != "VK_KHR_portability_subset"
		}
		return !slices.Contains(wanted, name)
	})

	// On hardware, memory and what follows from the kind of device stay real.
	if p.ImposeMemory(d.memory()) {
		p.Properties.VendorID = cmp.Or(d.vendor, p.Properties.VendorID)
		for number, kind := range deviceTypes {
			if kind == d.kind {
				p.Properties.DeviceType = vk.DeviceType(number)
			}
		}
	}
}

func (d description) memory() (m vk.Memory) {
	for _, heap := range d.heaps {
		m.Heaps[m.HeapCount].Size, m.Heaps[m.HeapCount].Flags = uint64(heap.size), heap.types[0]&deviceLocal
		for _, flags := range heap.types {
			m.Types[m.TypeCount].Flags, m.Types[m.TypeCount].Heap = flags, m.HeapCount
			m.TypeCount++
		}
		m.HeapCount++
	}
	return m
}

// narrowLimits takes the stricter of each pair: the lesser maximum, and the greater alignment.
func (d description) narrowLimits(limits *Limits) {
	described := reflect.ValueOf(d.limits)
	for field, value := range reflect.ValueOf(limits).Elem().Fields() {
		switch other := described.FieldByIndex(field.Index); {
		case other.IsZero():
		case other.Kind() == reflect.Array:
			for axis := range other.Len() {
				value.Index(axis).SetInt(min(value.Index(axis).Int(), other.Index(axis).Int()))
			}
		case strings.HasPrefix(field.Name, "Max"):
			value.SetInt(min(value.Int(), other.Int()))
		default:
			value.SetInt(max(value.Int(), other.Int()))
		}
	}
}
