package vk

import (
	"time"
	"unsafe"

	"github.com/goki/vulkan"
)

// Handles of the objects that order work.
type (
	Semaphore uintptr
	Fence     uintptr
	Event     uintptr
)

// Queue is a VkQueue. One goroutine submits at a time.
type Queue struct {
	device *Device
	handle uintptr

	info       submitInfo
	values     timelineSemaphoreSubmitInfo
	signal     Point
	buffers    []uintptr
	waits      []Semaphore
	waitValues []uint64
	stages     []uint32
}

// Point is a value of a timeline semaphore.
type Point struct {
	Semaphore Semaphore
	Value     uint64
}

// Queue returns one of the queues that the device was made with.
func (d *Device) Queue(id QueueID) *Queue {
	q := &Queue{device: d}
	d.fn.GetDeviceQueue.call(d.Handle, uintptr(id.Family), uintptr(id.Index), uintptr(unsafe.Pointer(&q.handle)), 0, 0)
	q.info.sType, q.values.sType = vulkan.StructureTypeSubmitInfo, vulkan.StructureTypeTimelineSemaphoreSubmitInfo
	return q
}

// Submit runs command buffers after the waits. Their end is told to signal or to fence, whichever is not zero.
func (q *Queue) Submit(commands []*Commands, waits []Point, signal Point, fence Fence) error {
	q.buffers, q.waits, q.waitValues, q.stages = q.buffers[:0], q.waits[:0], q.waitValues[:0], q.stages[:0]
	for _, c := range commands {
		q.buffers = append(q.buffers, c.handle)
	}
	for _, wait := range waits {
		q.waits, q.waitValues = append(q.waits, wait.Semaphore), append(q.waitValues, wait.Value)
		q.stages = append(q.stages, uint32(vulkan.PipelineStageAllCommandsBit))
	}
	q.info.bufferCount, q.info.buffers = uint32(len(q.buffers)), first(q.buffers)
	q.signal = signal
	if signal.Semaphore != 0 {
		q.info.next = unsafe.Pointer(&q.values)
		q.info.waitCount, q.info.waits, q.info.stages = uint32(len(waits)), first(q.waits), first(q.stages)
		q.info.signalCount, q.info.signals = 1, unsafe.Pointer(&q.signal.Semaphore)
		q.values.waitCount, q.values.waits = uint32(len(waits)), first(q.waitValues)
		q.values.signalCount, q.values.signals = 1, unsafe.Pointer(&q.signal.Value)
	}
	return q.device.fn.QueueSubmit.check(q.handle, 1, uintptr(unsafe.Pointer(&q.info)), uintptr(fence), 0, 0)
}

// Drain blocks until the queue is idle or lost. Either way its objects may then be destroyed.
func (q *Queue) Drain() { q.device.fn.QueueWaitIdle.call(q.handle, 0, 0, 0, 0, 0) }

// NewTimeline creates a timeline semaphore at 0.
func (d *Device) NewTimeline() (semaphore Semaphore, err error) {
	kind := semaphoreTypeCreateInfo{header{sType: vulkan.StructureTypeSemaphoreTypeCreateInfo}, vulkan.SemaphoreTypeTimeline, 0}
	info := semaphoreCreateInfo{header: header{vulkan.StructureTypeSemaphoreCreateInfo, unsafe.Pointer(&kind)}}
	err = d.fn.CreateSemaphore.check(d.Handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&semaphore)), 0, 0)
	return semaphore, err
}

// DestroyTimeline destroys a semaphore; zero is ignored.
func (d *Device) DestroyTimeline(semaphore Semaphore) {
	vulkan.DestroySemaphore(d.raw, as[vulkan.Semaphore](semaphore), nil)
}

// TimelineValue reads a semaphore into value, which the caller keeps so that polling allocates nothing.
func (d *Device) TimelineValue(semaphore Semaphore, value *uint64) error {
	return d.fn.GetSemaphoreCounterValue.check(d.Handle, uintptr(semaphore), uintptr(unsafe.Pointer(value)), 0, 0, 0)
}

// WaitTimeline blocks until the point is reached or the time is over, and tells which.
func (d *Device) WaitTimeline(point Point, timeout time.Duration) (bool, error) {
	info := semaphoreWaitInfo{header{sType: vulkan.StructureTypeSemaphoreWaitInfo}, 0, 1, &point.Semaphore, &point.Value}
	result, err := d.fn.WaitSemaphores.try(d.Handle, uintptr(unsafe.Pointer(&info)), uintptr(timeout), 0, 0, 0)
	return result == Success, err
}

// NewFence creates an unsignalled fence.
func (d *Device) NewFence() (Fence, error) {
	return create[Fence](d, "vkCreateFence", &vulkan.FenceCreateInfo{SType: vulkan.StructureTypeFenceCreateInfo}, vulkan.CreateFence)
}

// ResetFence makes a fence unsignalled again.
func (d *Device) ResetFence(fence Fence) error {
	return check("vkResetFences", func() Result { return vulkan.ResetFences(d.raw, 1, []vulkan.Fence{as[vulkan.Fence](fence)}) })
}

// DestroyFence destroys a fence; zero is ignored.
func (d *Device) DestroyFence(fence Fence) { vulkan.DestroyFence(d.raw, as[vulkan.Fence](fence), nil) }

// WaitFence blocks until the fence is signalled or the time is over, and tells which.
func (d *Device) WaitFence(fence Fence, timeout time.Duration) (bool, error) {
	result, err := attempt("vkWaitForFences", func() Result {
		return vulkan.WaitForFences(d.raw, 1, []vulkan.Fence{as[vulkan.Fence](fence)}, vulkan.True, uint64(timeout))
	})
	return result == Success, err
}

// NewEvent creates an event that is not set.
func (d *Device) NewEvent() (Event, error) {
	return create[Event](d, "vkCreateEvent", &vulkan.EventCreateInfo{SType: vulkan.StructureTypeEventCreateInfo}, vulkan.CreateEvent)
}

// DestroyEvent destroys an event.
func (d *Device) DestroyEvent(event Event) { vulkan.DestroyEvent(d.raw, as[vulkan.Event](event), nil) }

// SetEvent sets or resets an event from the host.
func (d *Device) SetEvent(event Event, set bool) error {
	name, call := "vkResetEvent", vulkan.ResetEvent
	if set {
		name, call = "vkSetEvent", vulkan.SetEvent
	}
	return check(name, func() Result { return call(d.raw, as[vulkan.Event](event)) })
}

// EventIsSet reads an event.
func (d *Device) EventIsSet(event Event) (bool, error) {
	result, err := attempt("vkGetEventStatus", func() Result { return vulkan.GetEventStatus(d.raw, as[vulkan.Event](event)) })
	return result == vulkan.EventSet, err
}
