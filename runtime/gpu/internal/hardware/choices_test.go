package hardware

import (
	"slices"
	"testing"

	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

func TestQueuesOnOtherMachines(t *testing.T) {
	universal := QueueFamily{Count: 1, Graphics: true, Compute: true, Transfer: true}
	for name, m := range map[string]struct {
		families []QueueFamily
		want     []vk.QueueID
	}{
		"many queues": {
			[]QueueFamily{universal, {Count: 7, Transfer: true, Media: true}, {Count: 2, Transfer: true}, {Count: 8, Compute: true, Transfer: true}},
			[]vk.QueueID{{Family: 3}, {Family: 3, Index: 1}, {Family: 2}},
		},
		"one compute queue": {[]QueueFamily{universal, {Count: 1, Compute: true, Transfer: true}}, []vk.QueueID{{Family: 1}, {Family: 0}}},
		"integrated":        {[]QueueFamily{universal}, []vk.QueueID{{}}},
		"MoltenVK":          {[]QueueFamily{universal, universal, universal, universal}, []vk.QueueID{{Family: 0}, {Family: 1}}},
	} {
		if got := ChooseQueues(m.families); !slices.Equal(got, m.want) {
			t.Errorf("%s: queues %v, want %v", name, got, m.want)
		}
	}
}

func TestRankAndSpread(t *testing.T) {
	device := func(name, kind string, size int) *Info {
		return &Info{Name: name, Type: kind, Memory: memory.Info{Heaps: []memory.Heap{{Size: size * gib, DeviceLocal: true}}}}
	}
	devices := []*Info{
		device("e", "cpu", 64), device("c", "integrated", 32), device("b", "discrete", 8), device("d", "virtual", 16), device("a", "discrete", 24),
	}
	Rank(devices)
	order, taken := "", ""
	for i, d := range devices {
		order, taken = order+d.Name, taken+Spread(devices, i).Name
		if d.Index != i {
			t.Errorf("device %d has index %d", i, d.Index)
		}
	}
	if order != "abcde" || taken != "ababa" {
		t.Errorf("ranked %s and spread over %s", order, taken)
	}
}

func TestDriverVersion(t *testing.T) {
	for want, got := range map[string]string{
		"580.178.04": driverVersion(vendorNVIDIA, 580<<22|178<<14|4<<6, "linux"),
		"101.5590":   driverVersion(vendorIntel, 101<<14|5590, "windows"),
		"24.1.3":     driverVersion(vendorIntel, 24<<22|1<<12|3, "linux"),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
