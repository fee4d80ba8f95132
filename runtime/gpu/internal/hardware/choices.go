package hardware

import (
	"cmp"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// The choices here are pure, so that tests can make them for devices that the machine lacks.

// Rank puts the best device first: by type, then by the size of its own memory.
func Rank(devices []*Info) {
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

// Spread gives the processes on one host the ranked devices of the best type, in turn.
func Spread(devices []*Info, localRank int) *Info {
	peers := 1
	for peers < len(devices) && devices[peers].Type == devices[0].Type {
		peers++
	}
	return devices[localRank%peers]
}

// ChooseQueues returns the main compute queue, then a second one and a transfer queue where those exist.
// A family without graphics answers sooner, and does not share its time with a desktop.
func ChooseQueues(families []QueueFamily) []vk.QueueID {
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
