package memory

import "slices"

// The choices in this file are pure, so that tests can make them for devices that the machine lacks.

// Purpose is what memory is chosen for.
type Purpose uint8

// The purposes. All but ForDevice stay mapped, so the host reaches them without a copy.
const (
	ForDevice    Purpose = iota // the fastest for kernels
	ForUpload                   // for the host to write
	ForReadback                 // for the host to read
	ForConstants                // small values that the host writes once and the device reads
)

// Info describes a device's memory.
type Info struct {
	Unified bool   `json:"unified"` // the host reaches all of it without a copy
	Heaps   []Heap `json:"heaps"`
	Types   []Type `json:"types"`
}

// Heap is a pool of physical memory. Budget is its size where the driver gives none.
type Heap struct {
	Size        int  `json:"size"`
	Budget      int  `json:"budget"`
	Usage       int  `json:"usage"`
	DeviceLocal bool `json:"device_local"`
}

// Type is one way to use a heap.
type Type struct {
	Heap         int  `json:"heap"` // from 0
	DeviceLocal  bool `json:"device_local"`
	HostVisible  bool `json:"host_visible"`
	HostCoherent bool `json:"host_coherent"`
	HostCached   bool `json:"host_cached"`
	Special      bool `json:"special"` // protected, lazily allocated or a vendor's own; never used
}

func (t Type) isLocalAndMappable() bool { return t.DeviceLocal && t.HostVisible && !t.Special }

// LocalSize returns the size of the device's largest heap of its own.
func LocalSize(info Info) int {
	size := 0
	for _, heap := range info.Heaps {
		if heap.DeviceLocal {
			size = max(size, heap.Size)
		}
	}
	return size
}

// IsUnified tells whether the host can use the device's memory as its own. A mappable device heap alone does not
// show that: discrete cards have one, and it reads very slowly.
func IsUnified(sharesHostMemory bool, types []Type) bool {
	return sharesHostMemory && slices.ContainsFunc(types, Type.isLocalAndMappable)
}

// IsAllMappable tells whether the host can map any of the device's memory, and not just a small window of it.
func IsAllMappable(info Info) bool {
	return slices.ContainsFunc(info.Types, func(t Type) bool { return t.isLocalAndMappable() && info.Heaps[t.Heap].Size == LocalSize(info) })
}

// chooseTypes lists the types that serve a purpose, best first, out of those whose bits are set in allowed.
func (c *Config) chooseTypes(allowed uint32, purpose Purpose, wantMapped bool) []int {
	judge := func(t Type) (usable bool, score int) {
		switch purpose {
		case ForUpload:
			return t.HostVisible, scoreOf(!t.DeviceLocal, t.HostCoherent, t.HostCached)
		case ForReadback:
			return t.HostVisible, scoreOf(t.HostCached, t.HostCoherent, !t.DeviceLocal)
		case ForConstants:
			return t.HostVisible && t.HostCoherent, scoreOf(t.DeviceLocal)
		default:
			// An integrated GPU may call only a small part of the host's memory its own, and the rest is as fast.
			return t.DeviceLocal || c.SharesHostMemory, scoreOf(t.DeviceLocal, t.HostVisible == wantMapped, t.HostCached, t.HostCoherent)
		}
	}
	var chosen []int
	for i, t := range c.Types {
		if usable, _ := judge(t); usable && !t.Special && allowed>>i&1 != 0 {
			chosen = append(chosen, i)
		}
	}
	slices.SortStableFunc(chosen, func(a, b int) int {
		_, scoreA := judge(c.Types[a])
		_, scoreB := judge(c.Types[b])
		return scoreB - scoreA
	})
	return chosen
}

// scoreOf counts the wishes that are met, so that each outweighs all those after it.
func scoreOf(wishes ...bool) (score int) {
	for _, met := range wishes {
		score *= 2
		if met {
			score++
		}
	}
	return score
}
