package vk

import (
	"unsafe"

	"github.com/goki/vulkan"
)

// Of VK_KHR_pipeline_executable_properties.
const (
	captureStatistics = 0x40 // a flag of a pipeline

	structureExecutableInfo      vulkan.StructureType = 1000269003
	structureExecutableStatistic vulkan.StructureType = 1000269004

	statisticInt64  = 1
	statisticUint64 = 2
)

// Statistics returns the whole numbers that the driver reports about its code for a pipeline, by the driver's names
// for them. The pipeline must have been created with PipelineSpec.Statistics.
func (d *Device) Statistics(p *Pipeline) (map[string]int64, error) {
	// A compute pipeline has one executable, whose index is 0.
	info := pipelineExecutableInfo{header: header{sType: structureExecutableInfo}, pipeline: p.handle}
	list, err := enumerate(pipelineExecutableStatistic{header: header{sType: structureExecutableStatistic}}, func(count *uint32, items unsafe.Pointer) error {
		return d.fn.GetPipelineExecutableStatisticsKHR.check(d.Handle, uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(count)), uintptr(items), 0, 0)
	})
	numbers := map[string]int64{}
	for i := range list {
		if s := &list[i]; s.format == statisticInt64 || s.format == statisticUint64 {
			numbers[vulkan.ToString(s.name[:])] = s.value
		}
	}
	return numbers, err
}
