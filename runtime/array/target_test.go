package array

import (
	"testing"

	"github.com/vkscript/vkscript/runtime/gpu"
)

func TestGroupsHaveNoMoreSubgroupsThanTheDeviceAllows(t *testing.T) {
	for _, c := range []struct{ size, most, lanes, maxGroup int }{
		{32, 64, 32, 1024}, {32, 16, 32, 512}, {32, 28, 32, 512}, {16, 8, 16, 128}, {8, 8, 1, 1024},
	} {
		got := targetOf(&gpu.Info{
			Features: map[string]bool{"compute_full_subgroups": true, "subgroup_ballot": true, "subgroup_shuffle": true, "subgroup_shuffle_relative": true},
			Limits:   gpu.Limits{MaxComputeWorkGroupInvocations: 1024, MaxComputeWorkGroupSize: [3]int{1024, 1024, 64}},
			Subgroup: gpu.Subgroup{Size: c.size, MaxCount: c.most},
		})
		if got.lanes != c.lanes || got.maxGroup != c.maxGroup || got.group > got.maxGroup {
			t.Errorf("%+v gave %d lanes, and groups of %d and at most %d", c, got.lanes, got.group, got.maxGroup)
		}
	}
}
