package memory

import (
	"errors"
	"slices"
	"testing"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

var (
	local      = Type{DeviceLocal: true}
	hostPlain  = Type{Heap: 1, HostVisible: true, HostCoherent: true}
	hostCached = Type{Heap: 1, HostVisible: true, HostCoherent: true, HostCached: true}
)

// Machines that the tests' own does not resemble.
var (
	largeCard = Config{OwnMemory: true, Info: Info{
		Heaps: []Heap{{Size: 80 * gib, DeviceLocal: true}, {Size: 96 * gib}},
		Types: []Type{{Heap: 1}, local, hostPlain, hostCached, {DeviceLocal: true, HostVisible: true, HostCoherent: true}},
	}}
	cardWithWindow = Config{OwnMemory: true, Info: Info{
		Heaps: []Heap{{Size: 8 * gib, DeviceLocal: true}, {Size: 16 * gib}, {Size: gib / 4, DeviceLocal: true}},
		Types: []Type{
			{DeviceLocal: true, Special: true}, {Heap: 2, DeviceLocal: true, HostVisible: true, HostCoherent: true},
			local, hostPlain, {Heap: 1, HostVisible: true, HostCached: true},
		},
	}}
	integrated = Config{SharesHostMemory: true, Info: Info{
		Heaps: []Heap{{Size: 12 * gib, DeviceLocal: true}},
		Types: []Type{local, {DeviceLocal: true, HostVisible: true, HostCoherent: true}, {DeviceLocal: true, HostVisible: true, HostCached: true}},
	}}
	smallCarveOut = Config{SharesHostMemory: true, Info: Info{
		Heaps: []Heap{{Size: gib / 4, DeviceLocal: true}, {Size: 23 * gib}},
		Types: []Type{local, hostPlain, {DeviceLocal: true, HostVisible: true, HostCoherent: true}, hostCached},
	}}
	moltenVK = Config{SharesHostMemory: true, Info: Info{
		Heaps: []Heap{{Size: 16 * gib, DeviceLocal: true}},
		Types: []Type{local, {DeviceLocal: true, HostVisible: true, HostCoherent: true, HostCached: true}, {DeviceLocal: true, Special: true}},
	}}
)

func TestChoicesOnOtherMachines(t *testing.T) {
	for name, m := range map[string]struct {
		Config
		unified, allMappable bool
		best                 [4]int // by purpose
	}{
		"a large card":         {largeCard, false, true, [4]int{1, 3, 3, 4}},
		"a card with a window": {cardWithWindow, false, false, [4]int{2, 3, 4, 1}},
		"integrated":           {integrated, true, true, [4]int{2, 1, 2, 1}},
		"a small carve-out":    {smallCarveOut, true, true, [4]int{2, 3, 3, 2}},
		"MoltenVK":             {moltenVK, true, true, [4]int{1, 1, 1, 1}},
	} {
		if IsUnified(m.SharesHostMemory, m.Types) != m.unified || IsAllMappable(m.Info) != m.allMappable {
			t.Errorf("%s: want unified %v and all mappable %v", name, m.unified, m.allMappable)
		}
		for purpose, want := range m.best {
			all := m.chooseTypes(^uint32(0), Purpose(purpose), m.unified)
			if all[0] != want {
				t.Errorf("%s: purpose %d gets types %v, want %d first", name, purpose, all, want)
			}
			if rest := m.chooseTypes(^(uint32(1) << want), Purpose(purpose), m.unified); !slices.Equal(rest, all[1:]) {
				t.Errorf("%s: purpose %d gets %v where type %d is not allowed", name, purpose, rest, want)
			}
		}
	}
}

func TestOnlyIntegratedDevicesSpillIntoTheHostsHeap(t *testing.T) {
	small := newRig(t, smallCarveOut)
	for range 10 {
		small.buffer(200 * mib)
	}
	card := newRig(t, cardWithWindow)
	if _, _, err := card.Get(t.Context(), card.BufferClass(ForDevice, 9*gib)); !errors.Is(err, vk.ErrOutOfMemory) {
		t.Errorf("a card gave more than it has: %v", err)
	}
}
