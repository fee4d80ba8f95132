package hardware

import (
	"testing"

	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
)

func TestUsageByDriversNames(t *testing.T) {
	for want, statistics := range map[submit.Usage]map[string]int64{
		{Registers: 32, SpillBytes: 48, SharedBytes: 1024}: {"Register Count": 32, "Local Memory Size": 1<<36 + 48, "Shared Memory Size": 1024, "Binary Size": 9},
		{Registers: 24, SharedBytes: 512}:                  {"SGPRs": 106, "VGPRs": 24, "Scratch size": 0, "LDS size": 512},
		{}:                                                 {"Instructions": 80},
	} {
		if got := UsageOf(statistics); got != want {
			t.Errorf("%v gives %+v, want %+v", statistics, got, want)
		}
	}
}
