package hardware

import "github.com/vkscript/vkscript/runtime/gpu/internal/submit"

// The names under which drivers report each figure: NVIDIA's, Mesa's for AMD, Intel and NVIDIA, and AMD's own.
var (
	registerNames = []string{"Register Count", "VGPRs", "GRF registers", "Number of GPRs", "numUsedVgprs"}
	spillNames    = []string{"Local Memory Size", "Scratch size", "Scratch Memory Size", "SLM Size", "scratchMemUsageInBytes"}
	sharedNames   = []string{"Shared Memory Size", "LDS size", "Workgroup Memory Size", "ldsUsageSizeInBytes"}
)

// UsageOf picks the figures out of what a driver reports of a pipeline.
func UsageOf(statistics map[string]int64) submit.Usage {
	figure := func(names []string) int {
		for _, name := range names {
			if value, reported := statistics[name]; reported {
				return int(uint32(value)) // NVIDIA's driver has other bits above these
			}
		}
		return 0
	}
	return submit.Usage{Registers: figure(registerNames), SpillBytes: figure(spillNames), SharedBytes: figure(sharedNames)}
}
