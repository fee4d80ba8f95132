package submit

import (
	"math"
	"runtime"
	"time"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// driver is all that a Queue asks of Vulkan. Tests put a simulated queue in its place.
type driver interface {
	// submit encodes a batch and starts it. It runs without the lock, one call at a time.
	submit(b *batch) error
	// prepare does ahead of time what it can of the next submit of an empty batch.
	prepare(b *batch) error
	// finished returns the number of the last batch that is done, or a lower one.
	finished(inFlight []*batch) (uint64, error)
	// wait waits for a batch for up to a time, by polling or by blocking. It runs without the lock.
	wait(b *batch, poll bool, limit time.Duration) (done bool, err error)
	waitIdle()
	// timeline counts the finished batches, for other queues to wait on.
	timeline() vk.Semaphore
	// encodeReusable encodes a program that will be submitted many times.
	encodeReusable(p *Program) ([]*vk.Commands, error)
	// timestamps returns the ticks that a finished, timed batch has written, and clock the ticks now.
	timestamps(b *batch) ([]uint64, error)
	clock() (uint64, error)
	destroy(batches []*batch)
}

type vulkanQueue struct {
	QueueConfig
	device    *vk.Device
	queue     *vk.Queue
	semaphore vk.Semaphore // zero where each batch has a fence instead
	polled    uint64       // the driver writes here, so that polling allocates nothing
}

// batchObjects is the Vulkan objects of a batch.
type batchObjects struct {
	head, tail *vk.Commands // before and after its recording
	begun      bool         // prepare has begun head
	buffers    []*vk.Commands
	fence      vk.Fence
	stamps     vk.Timestamps
	stampRoom  int
	stampCount int
}

func newVulkanQueue(device *vk.Device, config QueueConfig, timelines bool) (q *vulkanQueue, err error) {
	q = &vulkanQueue{QueueConfig: config, device: device, queue: device.Queue(config.ID)}
	if timelines {
		q.semaphore, err = device.NewTimeline()
	}
	return q, err
}

func (q *vulkanQueue) timeline() vk.Semaphore { return q.semaphore }

func (q *vulkanQueue) waitIdle() { q.queue.Drain() }

func (q *vulkanQueue) clock() (uint64, error) { return q.device.Clock() }

func (q *vulkanQueue) timestamps(b *batch) ([]uint64, error) {
	return q.device.ReadTimestamps(b.objects.stamps, b.objects.stampCount)
}

func (q *vulkanQueue) submit(b *batch) (err error) {
	o := &b.objects
	o.buffers, o.stampCount = o.buffers[:0], 0
	if b.replayed == nil || len(b.Commands) > 0 || b.timing != untimed {
		if err := q.encodeHead(b); err != nil {
			return err
		}
	}
	o.buffers = append(o.buffers, b.replayed...)
	if b.replayed != nil && b.timing != untimed {
		if err := q.encodeTail(o); err != nil {
			return err
		}
	}
	if o.fence != 0 {
		err = q.device.ResetFence(o.fence)
	} else if q.semaphore == 0 {
		o.fence, err = q.device.NewFence()
	}
	if err != nil {
		return err
	}
	return q.queue.Submit(o.buffers, b.waits, vk.Point{Semaphore: q.semaphore, Value: b.number}, o.fence)
}

func (q *vulkanQueue) prepare(b *batch) error {
	if b.objects.begun {
		return nil
	}
	err := q.begin(&b.objects.head, false)
	b.objects.begun = err == nil
	return err
}

// begin starts a command buffer afresh, which it creates if need be.
func (q *vulkanQueue) begin(out **vk.Commands, reusable bool) (err error) {
	if *out == nil {
		*out, err = q.device.NewCommands(q.ID.Family)
		if err != nil {
			return err
		}
	}
	return (*out).Begin(reusable)
}

func (q *vulkanQueue) encodeHead(b *batch) error {
	o := &b.objects
	if err := q.prepare(b); err != nil {
		return err
	}
	o.begun, o.buffers = false, append(o.buffers, o.head)
	if err := q.encodeBatch(o.head, b); err != nil {
		return err
	}
	return o.head.End()
}

// encodeTail writes the timestamp that follows a recording.
func (q *vulkanQueue) encodeTail(o *batchObjects) error {
	if err := q.begin(&o.tail, false); err != nil {
		return err
	}
	o.buffers = append(o.buffers, o.tail)
	o.stamp(o.tail)
	return o.tail.End()
}

func (q *vulkanQueue) encodeBatch(out *vk.Commands, b *batch) error {
	var e encoder
	if b.timing == untimed {
		return e.encode(out, &b.Program, 0, len(b.Commands))
	}
	o, stamps := &b.objects, 2
	if b.timing == timedEach {
		e.afterWork, stamps = func() { o.stamp(out) }, stamps+len(b.Commands)
	}
	if err := q.resetStamps(out, o, stamps); err != nil {
		return err
	}
	o.stamp(out)
	err := e.encode(out, &b.Program, 0, len(b.Commands))
	if b.timing == timedWhole && b.replayed == nil {
		o.stamp(out)
	}
	return err
}

func (q *vulkanQueue) resetStamps(out *vk.Commands, o *batchObjects, count int) (err error) {
	if count > o.stampRoom {
		q.device.DestroyTimestamps(o.stamps)
		o.stampRoom = 0
		o.stamps, err = q.device.NewTimestamps(2 * count)
		if err != nil {
			return err
		}
		o.stampRoom = 2 * count
	}
	if q.Compute {
		out.ResetTimestamps(o.stamps, count)
	} else {
		q.device.ResetTimestamps(o.stamps, count)
	}
	return nil
}

func (o *batchObjects) stamp(out *vk.Commands) {
	out.Timestamp(o.stamps, o.stampCount)
	o.stampCount++
}

// commandsPerPart bounds one Vulkan command buffer. NVIDIA's driver takes more than linear time over long ones.
const commandsPerPart = 1 << 15

func (q *vulkanQueue) encodeReusable(p *Program) (parts []*vk.Commands, err error) {
	var e encoder
	for start := 0; start == 0 || start < len(p.Commands); start += commandsPerPart {
		var out *vk.Commands
		err := q.begin(&out, true)
		parts = append(parts, out)
		if err == nil {
			err = e.encode(out, p, start, min(start+commandsPerPart, len(p.Commands)))
		}
		if err == nil {
			err = out.End()
		}
		if err != nil {
			destroyAll(parts...)
			return nil, err
		}
	}
	return parts, nil
}

func destroyAll(buffers ...*vk.Commands) {
	for _, commands := range buffers {
		if commands != nil {
			commands.Destroy()
		}
	}
}

func (q *vulkanQueue) finished(inFlight []*batch) (last uint64, err error) {
	if q.semaphore != 0 {
		err = q.device.TimelineValue(q.semaphore, &q.polled)
		return q.polled, err
	}
	for _, b := range inFlight {
		if !b.isSent() {
			break
		}
		if done, err := q.device.WaitFence(b.objects.fence, 0); !done {
			return last, err
		}
		last = b.number
	}
	return last, nil
}

func (q *vulkanQueue) wait(b *batch, poll bool, limit time.Duration) (done bool, err error) {
	var value uint64
	blockFor, pollFor := limit, time.Duration(0)
	if poll {
		blockFor, pollFor = 0, limit
	}
	for start := time.Now(); ; {
		switch {
		case q.semaphore != 0 && poll:
			err = q.device.TimelineValue(q.semaphore, &value)
			if value == math.MaxUint64 {
				err = vk.ErrDeviceLost
			}
			done = value >= b.number
		case q.semaphore != 0:
			done, err = q.device.WaitTimeline(vk.Point{Semaphore: q.semaphore, Value: b.number}, blockFor)
		case b.isSent():
			done, err = q.device.WaitFence(b.objects.fence, blockFor)
		default:
			runtime.Gosched() // the sender is still working on the batch, and on its fence
		}
		if err != nil || done || time.Since(start) >= pollFor {
			return done && err == nil, err
		}
	}
}

func (q *vulkanQueue) destroy(batches []*batch) {
	for _, b := range batches {
		q.device.DestroyFence(b.objects.fence)
		q.device.DestroyTimestamps(b.objects.stamps)
		destroyAll(b.objects.head, b.objects.tail)
	}
	q.device.DestroyTimeline(q.semaphore)
}
