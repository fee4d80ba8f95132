package instrument

import (
	"testing"

	"github.com/vkscript/vkscript/runtime/spirv/internal/spirvtest"
)

func TestPlanShadow(t *testing.T) {
	k := &Shader{shadow: shadowShape{grain: 4, cellWords: 5, headerWords: 10}}
	regions := []Region{
		{Memory: 0, Offset: 42, Size: 38},
		{Memory: 0, Size: 48, Written: true},
		{Memory: 0, Offset: 80, Size: 400}, // beside the others, and never written
		{Memory: 1, Size: 64, TexelBytes: 16, Written: true},
	}
	spirvtest.WantText(t, k.PlanShadow(regions, 1<<20), "{[{0 10 80 2} {0 12 30 0} {0 0 0 0} {0 4 10 0}] 520 false}")
	spirvtest.WantText(t, k.PlanShadow(regions, 300), "{[{0 0 80 2} {0 9 30 0} {0 0 0 0} {0 4 10 0}] 300 true}")
}
