package gpu

import (
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Usage is what the driver's code for a kernel takes of the device. It is zero where the driver does not say.
type Usage = submit.Usage

// The names under which drivers report each figure: NVIDIA's, Mesa's for AMD, Intel and NVIDIA, and AMD's own.
var (
	registerNames = []string{"Register Count", "VGPRs", "GRF registers", "Number of GPRs", "numUsedVgprs"}
	spillNames    = []string{"Local Memory Size", "Scratch size", "Scratch Memory Size", "SLM Size", "scratchMemUsageInBytes"}
	sharedNames   = []string{"Shared Memory Size", "LDS size", "Workgroup Memory Size", "ldsUsageSizeInBytes"}
)

func usageOf(statistics map[string]int64) Usage {
	figure := func(names []string) int {
		for _, name := range names {
			if value, reported := statistics[name]; reported {
				return int(uint32(value)) // NVIDIA's driver has other bits above these
			}
		}
		return 0
	}
	return Usage{Registers: figure(registerNames), SpillBytes: figure(spillNames), SharedBytes: figure(sharedNames)}
}

func (d *Device) reportsUsage() bool { return d.info.Features["pipeline_executable_info"] }

// Usage returns what the kernel takes of the device. Asking a driver for this can keep it from using its caches, so
// kernels are compiled that way only while the device is profiled. Any other is compiled once more.
func (k *Kernel) Usage() (Usage, error) {
	d := k.dev
	if err := d.mu.Enter(); err != nil {
		return Usage{}, err
	}
	defer d.mu.Unlock()
	plain := k.code.plain
	if plain.spec.Statistics || !d.reportsUsage() {
		return plain.Usage, nil
	}
	spec := plain.spec
	spec.Statistics = true
	var usage Usage
	var err error
	d.mu.outside.Add(1)
	defer d.mu.outside.Done()
	d.mu.Without(func() {
		var again *vk.Pipeline
		again, usage, err = d.createPipeline(spec)
		if err == nil {
			d.vk.DestroyPipeline(again)
		}
	})
	return usage, err
}
