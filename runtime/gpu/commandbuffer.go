package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/layout"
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
	ops            []*op
	barrierBefore  []bool // for each op, whether one is added
	checker        hazard.Checker[*storage]
	lastTouchesAll bool // the last op that does work may touch any memory, and no full barrier has followed it
	signalled      map[*Event]bool
	eventOps       []*op
	storages       []*storage               // all that the ops use, in order
	firstUse       map[*storage]int         // the index of an op
	spares         map[memory.Class][]spare // oldest first
	codes          map[*Kernel]*kernelCode  // the code that each kernel had when its ops were checked
	stats          CommandStats
	accesses       []access // reused by add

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
	return contents{
		signalled: map[*Event]bool{}, firstUse: map[*storage]int{}, spares: map[memory.Class][]spare{}, codes: map[*Kernel]*kernelCode{},
	}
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
	if err := c.dev.mu.Enter(); err != nil {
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
	c.accesses = o.appendAccesses(c.accesses[:0])
	addsBarrier, err := c.order(o, hazard.NeedingBarriers(c.accesses))
	if err != nil {
		return err
	}
	addsBarrier = addsBarrier || o.needsBarrier
	c.ops, c.barrierBefore = append(c.ops, o), append(c.barrierBefore, addsBarrier)
	if addsBarrier {
		c.stats.Barriers++
		c.stats.AddedBarriers++
	}
	for _, a := range c.accesses {
		c.uses(a.Memory)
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

// uses notes that the last op uses a storage.
func (c *CommandBuffer) uses(s *storage) {
	if _, listed := c.firstUse[s]; !listed {
		c.firstUse[s], c.storages = len(c.ops)-1, append(c.storages, s)
		s.recordings++
	}
}

// order tells whether the op needs a barrier added before it.
func (c *CommandBuffer) order(o *op, accesses []access) (addsBarrier bool, err error) {
	if c.opts.Barriers == BarriersUnchecked || o.kind == opDiscard {
		return false, nil
	}
	if o.dependency != nil {
		c.noteSync(o)
		return false, nil
	}
	// No check can see what a kernel reaches through addresses, so it gets barriers in manual mode too.
	addsBarrier = c.lastTouchesAll || o.touchesAll() && !c.checker.IsEmpty()
	if !addsBarrier {
		h := c.checker.Find(accesses)
		if h != nil && c.opts.Barriers == BarriersManual {
			return false, explainHazard(c.ops[h.Command], o, h)
		}
		addsBarrier = h != nil
	}
	if addsBarrier {
		c.checker.Reset()
	}
	c.lastTouchesAll = o.touchesAll()
	c.checker.Note(len(c.ops), accesses)
	return addsBarrier, nil
}

// noteSync tells the checker of a barrier or an event command.
func (c *CommandBuffer) noteSync(o *op) {
	b := o.dependency
	var events []hazard.Event
	for _, event := range o.events {
		events = append(events, hazard.Event(event.handle))
	}
	switch o.kind {
	case opSignalEvent:
		c.checker.SignalEvent(events[0], b.Src.Stages)
	case opResetEvent:
		c.checker.ResetEvent(events[0])
	case opWaitEvents:
		c.checker.WaitEvents(events, b.Dependency, b.ranges)
	default:
		c.checker.Barrier(b.Dependency, b.ranges)
		c.lastTouchesAll = c.lastTouchesAll && !c.checker.IsEmpty()
	}
}

// explainHazard words the hazard between two ops, and the barrier that would end it.
func explainHazard(earlier, later *op, h *hazard.Hazard[*storage]) error {
	did, does, advice := "reads", "writes", ""
	if h.Earlier.Writes() {
		did = "writes"
		if h.Later.Reads() {
			does = "reads"
		}
	}
	if h.WrongBarriers {
		advice = fmt.Sprintf(" that covers it; one needs this range, src_stage = %s, dst_stage = %s", h.Earlier.Stages, h.Later.Stages)
		if h.Earlier.Writes() {
			advice += fmt.Sprintf(", src_access = %s, dst_access = %s", h.Earlier.AsSource().Access, h.Later.Access)
		}
	}
	s := h.Later.Memory
	return errs.Of(ErrHazard, "%s %s, which the %s at %s %s, with no barrier between%s",
		does, s.describe(cmp.Or(later.argumentName(s), earlier.argumentName(s))), earlier.kind, earlier.site, did, advice)
}

// Outputs returns, as raw bytes, each whole buffer that the commands write and that outlives them. It leaves out images,
// and buffers that are reached only by address.
func (c *CommandBuffer) Outputs() (outputs []*Buffer) {
	c.dev.mu.Lock()
	defer c.dev.mu.Unlock()
	seen := map[*storage]bool{}
	for _, o := range c.ops {
		for _, a := range o.appendAccesses(nil) {
			if s := a.Memory; a.Writes() && !seen[s] && s.image == nil && !s.scratch && !s.freed && s.size > 0 {
				seen[s] = true
				outputs = append(outputs, &Buffer{resource{s.whole()}, layout.Raw, []int{s.size}, s.size})
			}
		}
	}
	return outputs
}
