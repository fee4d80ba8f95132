package gpu

import (
	"errors"
	"fmt"
	"strings"
)

// BarrierMode governs the order inside one command buffer. Order between submissions is always kept.
type BarrierMode uint8

// The modes.
const (
	// BarriersAuto keeps the recorded barriers and adds the missing ones.
	BarriersAuto BarrierMode = iota
	// BarriersManual adds none, and refuses a command that lacks one with [ErrHazard].
	BarriersManual
	// BarriersUnchecked adds none and checks nothing, for overlap that is meant.
	BarriersUnchecked
)

// BarrierModeNames are the names that scripts use, in the order of the constants.
var BarrierModeNames = []string{"auto", "manual", "unchecked"}

// CommandBufferOptions configures a CommandBuffer.
type CommandBufferOptions struct {
	Barriers BarrierMode
	Kind     Kind
	Once     bool // it may be submitted only once
}

// CommandBuffer keeps commands, to be submitted any number of times, also while it is pending. Values are captured
// when they are recorded, and the contents of buffers when it runs. It keeps its resources alive, and follows
// [Kernel.Replace].
type CommandBuffer struct {
	Recorder
	opts CommandBufferOptions
	contents
}

// contents is what Reset empties.
type contents struct {
	ops       []*op
	fenced    []bool // for each op, whether a barrier is added before it
	checker   checker
	afterWild bool
	signalled map[*Event]bool
	eventOps  []*op
	storages  []*storage
	listed    map[*storage]bool
	codes     map[*Kernel]*kernelCode // as the ops were checked
	stats     CommandStats

	submissions int
	ended       bool
	recording   *recording
}

// CommandStats counts what a command buffer holds.
type CommandStats struct {
	Commands      int `json:"commands"`
	Dispatches    int `json:"dispatches"`
	Barriers      int `json:"barriers"` // and waits for events; the added ones too
	AddedBarriers int `json:"added_barriers"`
	Submits       int `json:"submits"`
}

// NewCommandBuffer creates an empty command buffer.
func (d *Device) NewCommandBuffer(opts CommandBufferOptions) (*CommandBuffer, error) {
	if opts.Barriers > BarriersUnchecked || opts.Kind > KindTransfer {
		return nil, fmt.Errorf("unknown barrier mode %d or kind %d", opts.Barriers, opts.Kind)
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	c := &CommandBuffer{Recorder: newRecorder(d), opts: opts, contents: newContents()}
	c.cmd = c
	return c, nil
}

func newContents() contents {
	return contents{signalled: map[*Event]bool{}, listed: map[*storage]bool{}, codes: map[*Kernel]*kernelCode{}}
}

// Stats counts the commands.
func (c *CommandBuffer) Stats() CommandStats {
	c.dev.mu.Lock()
	defer c.dev.mu.Unlock()
	stats := c.stats
	stats.Commands, stats.Submits = len(c.ops), c.submissions
	return stats
}

// Workload describes how much the commands do: the size of each dispatch, and of all the memory that each is given.
// Equal texts mean the same amount of work, whatever the kernels and the values.
func (c *CommandBuffer) Workload() string {
	c.dev.mu.Lock()
	defer c.dev.mu.Unlock()
	var text strings.Builder
	for _, o := range c.ops {
		fmt.Fprint(&text, o.kind, o.size.counts, o.size.inGroups, o.dst.size)
		for _, b := range o.bound {
			fmt.Fprint(&text, " ", b.size)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// Reset empties the command buffer for a new recording. Its pending submissions are not affected.
func (c *CommandBuffer) Reset() error {
	if err := c.dev.lock(); err != nil {
		return err
	}
	defer c.dev.mu.Unlock()
	c.dropRecording()
	c.contents = newContents()
	return nil
}

// Submit runs the commands on the default stream. The first submission ends the recording.
func (c *CommandBuffer) Submit(opts SubmitOptions) (*Submission, error) {
	return c.dev.main.Run(c, opts)
}

func (c *CommandBuffer) checkOpen() error {
	if c.ended {
		return errors.New("the command buffer was submitted, which ended its recording; reset it to record again")
	}
	return nil
}

// add keeps an op, unless it has a hazard that the mode refuses.
func (c *CommandBuffer) add(o *op) error {
	if o.kind == opSignalEvent && c.signalled[o.events[0]] {
		return nil // as in Vulkan, signalling a set event does nothing
	}
	d := c.dev
	d.accesses = o.appendAccesses(d.accesses[:0])
	defer clear(d.accesses)
	fenced, err := c.order(o, tracked(d.accesses))
	if err != nil {
		return err
	}
	c.ops, c.fenced = append(c.ops, o), append(c.fenced, fenced)
	if fenced {
		c.stats.Barriers++
		c.stats.AddedBarriers++
	}
	for _, a := range d.accesses {
		c.uses(a.storage)
	}
	for _, target := range o.targets {
		c.uses(target)
	}
	switch o.kind {
	case opDispatch:
		c.stats.Dispatches++
		if c.codes[o.kernel] == nil {
			c.codes[o.kernel] = o.kernel.code
		}
	case opBarrier, opWaitEvents:
		c.stats.Barriers++
	case opSignalEvent, opResetEvent:
		c.signalled[o.events[0]] = o.kind == opSignalEvent
	default:
	}
	if len(o.events) > 0 {
		c.eventOps = append(c.eventOps, o)
	}
	return nil
}

func (c *CommandBuffer) uses(s *storage) {
	if !c.listed[s] {
		c.listed[s], c.storages = true, append(c.storages, s)
	}
}

// order tells whether the op needs a barrier added before it.
func (c *CommandBuffer) order(o *op, accesses []access) (fenced bool, err error) {
	if c.opts.Barriers == BarriersUnchecked || o.kind == opDiscard {
		return false, nil
	}
	if o.dependency != nil {
		c.afterWild = c.afterWild && (o.kind != opBarrier || !o.dependency.isFull())
		c.checker.note(o, nil)
		return false, nil
	}
	// No check can see what a kernel reaches through addresses, so it gets barriers in manual mode too.
	if fenced = c.afterWild || o.isWild() && c.checker.any; !fenced {
		if h := c.checker.find(accesses); h != nil && c.opts.Barriers == BarriersManual {
			return false, c.checker.explain(o, h)
		} else if h != nil {
			fenced = true
		}
	}
	if fenced {
		c.checker.reset()
	}
	c.afterWild = o.isWild()
	c.checker.note(o, accesses)
	return fenced, nil
}
