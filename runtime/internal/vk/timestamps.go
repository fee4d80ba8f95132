package vk

import (
	"unsafe"

	"github.com/goki/vulkan"
)

// Timestamps is a query pool of timestamps.
type Timestamps uintptr

// NewTimestamps creates a pool, which must be reset before each use.
func (d *Device) NewTimestamps(count int) (Timestamps, error) {
	return create[Timestamps](d, "vkCreateQueryPool", &vulkan.QueryPoolCreateInfo{
		SType: vulkan.StructureTypeQueryPoolCreateInfo, QueryType: vulkan.QueryTypeTimestamp, QueryCount: uint32(count),
	}, vulkan.CreateQueryPool)
}

// DestroyTimestamps destroys a pool; zero is ignored.
func (d *Device) DestroyTimestamps(pool Timestamps) {
	vulkan.DestroyQueryPool(d.raw, as[vulkan.QueryPool](pool), nil)
}

// ResetTimestamps resets a pool from the host, which is the only way for a transfer queue. It needs host_query_reset.
func (d *Device) ResetTimestamps(pool Timestamps, count int) {
	d.fn.ResetQueryPool.call(d.Handle, uintptr(pool), 0, uintptr(count), 0, 0)
}

// ReadTimestamps reads the ticks that finished work wrote.
func (d *Device) ReadTimestamps(pool Timestamps, count int) ([]uint64, error) {
	ticks := make([]uint64, count)
	return ticks, check("vkGetQueryPoolResults", func() Result {
		return vulkan.GetQueryPoolResults(d.raw, as[vulkan.QueryPool](pool), 0, uint32(count), uint64(8*count), first(ticks), 8,
			vulkan.QueryResultFlags(vulkan.QueryResult64Bit|vulkan.QueryResultWaitBit))
	})
}

// Clock reads the device's clock. It needs the CalibratedTimestamps extension.
func (d *Device) Clock() (ticks uint64, err error) {
	info := calibratedTimestampInfo{header{sType: vulkan.StructureTypeCalibratedTimestampInfo}, vulkan.TimeDomainDevice}
	var deviation uint64
	err = d.fn.GetCalibratedTimestampsEXT.check(d.Handle, 1, uintptr(unsafe.Pointer(&info)),
		uintptr(unsafe.Pointer(&ticks)), uintptr(unsafe.Pointer(&deviation)), 0)
	return ticks, err
}

// ResetTimestamps resets a pool in the order of the commands.
func (c *Commands) ResetTimestamps(pool Timestamps, count int) {
	c.fn.CmdResetQueryPool.call(c.handle, uintptr(pool), 0, uintptr(count), 0, 0)
}

// Timestamp writes the time at which all earlier commands have finished.
func (c *Commands) Timestamp(pool Timestamps, index int) {
	c.fn.CmdWriteTimestamp.call(c.handle, uintptr(vulkan.PipelineStageBottomOfPipeBit), uintptr(pool), uintptr(index), 0, 0)
}
