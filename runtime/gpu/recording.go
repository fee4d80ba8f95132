package gpu

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
)

// recording is a command buffer's ops, lowered for the code that its kernels had at the time. It never changes.
type recording struct {
	*submit.Recording
	ops           []*op
	addressMovers []*op                   // those of the ops that can move addresses
	codes         map[*Kernel]*kernelCode // so that their pipelines outlive it
	temporaries   []*storage
	storages      []*storage // in order of first use
	footprint     []access   // all that it reads and writes
	probes        []probe
	stats         CommandStats

	needsCompute, reports bool

	object *object
}

// dropRecording releases the recording early, unless a held submission may still need it.
func (c *CommandBuffer) dropRecording() {
	d, r := c.dev, c.recording
	c.recording = nil
	if r == nil || d.scheduler.held.Len() > 0 {
		return
	}
	d.disown(r.object)
	for _, temporary := range r.temporaries {
		d.pool.Release(temporary.Allocation)
	}
}

// prepare closes the command buffer to further commands, and makes sure that c.recording has its kernels' present code.
func (c *CommandBuffer) prepare(r *Recorder) error {
	if c.opts.Once && c.submissions > 0 {
		return errors.New("the command buffer was made with once, and has been submitted; reset it to record again")
	}
	for k, code := range c.codes {
		if k.code != code {
			if err := c.checkAgain(); err != nil {
				return err
			}
			break
		}
	}
	for _, s := range c.storages {
		if s.freed && !s.kept {
			return errs.Of(ErrFreed, "the command buffer uses %s, which was freed", s.describe(""))
		}
	}
	c.ended = true
	if c.recording != nil {
		return nil
	}
	var err error
	c.recording, err = c.lower(r.ctx)
	if err == nil {
		c.checker = hazard.Checker[*storage]{}
	}
	return err
}

// checkAgain finds the barriers anew, since a kernel's new code may read and write other arguments.
func (c *CommandBuffer) checkAgain() error {
	old := c.contents
	c.contents = newContents()
	for _, o := range old.ops {
		if err := c.add(o); err != nil {
			c.contents = old
			return fmt.Errorf("since its shader changed, the %s at %s %w", o.kind, o.site, err)
		}
	}
	c.ended, c.submissions, c.recording = old.ended, old.submissions, old.recording
	c.dropRecording()
	return nil
}

// assembly makes a recording of a command buffer's ops.
type assembly struct {
	*recording
	lowering         lowering
	touched          map[*storage]*touchedRanges
	reusable         map[memory.Class][]*storage // the temporaries of earlier ops
	work             hazard.Scope                // the stages and accesses of all the commands
	added            []int                       // where the added barriers are in Commands; their masks are known only at the end
	needsOwnBarriers bool                        // of the last op; see addSteps
	padding          hazard.Padding[*storage]
}

// touchedRanges is what a recording reads and writes of one storage, in any order.
type touchedRanges struct{ reads, writes []hazard.Interval }

func (c *CommandBuffer) lower(ctx context.Context) (*recording, error) {
	d := c.dev
	program, views := &submit.Recording{}, memory.TexelViews{}
	r := &recording{Recording: program, ops: c.ops, codes: maps.Clone(c.codes), stats: c.stats}
	r.Commands = make([]submit.Command, 0, len(c.ops)+c.stats.AddedBarriers)
	r.object = own(d, r, func() {
		program.Destroy()
		d.pool.DestroyTexelViews(views)
	})
	a := assembly{
		recording: r, lowering: lowering{d: d, mayDispatch: c.opts.Kind == KindCompute, views: views},
		touched: map[*storage]*touchedRanges{}, reusable: map[memory.Class][]*storage{},
	}
	defer a.handOverTemporaries()
	addsBarrier := false // an op with no steps passes its barrier on
	for i, o := range c.ops {
		if err := a.lower(ctx, o); err != nil {
			return nil, err
		}
		addsBarrier = addsBarrier || c.barrierBefore[i]
		if len(a.lowering.steps) > 0 {
			if d.instance.vk.Validating() {
				addsBarrier = a.padding.Follow(a.lowering.accesses, paddingOf(o), addsBarrier)
			}
			a.addSteps(addsBarrier)
			a.note(o)
			addsBarrier = false
		}
	}
	a.setBarriers()
	a.setFootprint()
	return r, nil
}

func (a *assembly) lower(ctx context.Context, o *op) error {
	l := &a.lowering
	made := len(l.temporaries)
	if len(a.reusable) > 0 {
		l.spare = maps.Clone(a.reusable)
	}
	err := l.lower(ctx, o)
	for _, s := range l.temporaries[made:] {
		if s.Purpose() == MemoryDevice {
			a.reusable[s.Class()] = append(a.reusable[s.Class()], s)
		}
	}
	return err
}

// addSteps records the steps of the op that was just lowered. The checker saw only the op, so if that became several
// steps, or one that touches more, it gets barriers on both sides and between its steps.
func (a *assembly) addSteps(addsBarrier bool) {
	steps := a.lowering.steps
	needsOwnBarriers := a.lowering.exceedsOp || slices.ContainsFunc(steps[1:], func(s step) bool { return !s.parallel })
	for i := range steps {
		s := &steps[i]
		if i == 0 && (addsBarrier || needsOwnBarriers || a.needsOwnBarriers) && len(a.Commands) > 0 || i > 0 && !s.parallel {
			a.added = append(a.added, len(a.Commands))
			a.Add(&submit.Command{Kind: submit.Barrier})
		}
		a.Add(&s.Command)
		for _, used := range s.accesses {
			a.touch(used)
		}
	}
	a.needsOwnBarriers = needsOwnBarriers
}

func (a *assembly) touch(used access) {
	if used.Stages != 0 {
		a.work = a.work.With(used.Scope)
	}
	ranges := a.touched[used.Memory]
	if ranges == nil {
		ranges = &touchedRanges{}
		a.touched[used.Memory], a.storages = ranges, append(a.storages, used.Memory)
	}
	list := &ranges.reads
	if used.Writes() {
		list = &ranges.writes
	}
	if n := len(*list); n == 0 || (*list)[n-1] != used.Interval {
		*list = append(*list, used.Interval)
	}
}

func (r *recording) note(o *op) {
	if o.kind == opFill || o.kind == opUpdate || o.kind == opCopy || o.touchesAll() {
		r.addressMovers = append(r.addressMovers, o)
	}
	r.TouchesAll, r.needsCompute = r.TouchesAll || o.touchesAll(), r.needsCompute || o.needsCompute()
	r.reports = r.reports || o.kind == opDispatch && o.kernel.code.plain.reports()
}

// handOverTemporaries gives the temporaries to the recording, so that they are released with it, even if it failed halfway.
func (a *assembly) handOverTemporaries() {
	a.lowering.endChunk()
	a.temporaries, a.probes = a.lowering.temporaries, a.lowering.probes
	for _, temporary := range a.temporaries {
		temporary.ReleaseWhenDropped()
	}
}

func (a *assembly) setBarriers() {
	work := a.work
	if a.TouchesAll || work.Stages == 0 {
		work = hazard.Everything
	}
	for _, index := range a.added {
		a.Commands[index] = submit.NewBarrier(work.AsSource(), work.AsTarget())
	}
}

func (a *assembly) setFootprint() {
	for _, s := range a.storages {
		for _, bytes := range hazard.Unite(a.touched[s].reads) {
			a.footprint = append(a.footprint, access{Memory: s, Interval: bytes, Scope: hazard.BarrierFreeRead})
		}
		for _, bytes := range hazard.Unite(a.touched[s].writes) {
			a.footprint = append(a.footprint, access{Memory: s, Interval: bytes, Scope: hazard.BarrierFreeWrite})
		}
	}
	a.Uses = appendUses(nil, a.footprint)
}
