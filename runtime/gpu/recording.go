package gpu

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// recording is a command buffer's ops, lowered for the code that its kernels had at the time. It never changes.
type recording struct {
	program
	ops         []*op
	transfers   []*op                   // those of the ops that can move addresses
	codes       map[*Kernel]*kernelCode // kept alive
	temporaries []*storage
	storages    []*storage // in order of first use
	footprint   []access   // all that it reads and writes
	probes      []probe
	stats       CommandStats

	wild, needsCompute, reports bool

	encoded map[uint32][]*vk.Commands // by queue family
	object  *object
}

func (c *CommandBuffer) lower(ctx context.Context) (*recording, error) {
	d := c.dev
	r := &recording{ops: c.ops, codes: maps.Clone(c.codes), stats: c.stats}
	r.commands = make([]command, 0, len(c.ops)+c.stats.AddedBarriers)
	l := &lowering{d: d, mayDispatch: c.opts.Kind == KindCompute}
	var (
		touched = map[*storage]*touchedRanges{}
		work    scope // of all its commands
		added   []int // the barriers, whose masks are known only at the end
		pending bool  // the last op's own steps are not covered by what the checker saw
		err     error
	)
	addBarrier := func() {
		added = append(added, len(r.commands))
		r.add(&command{kind: commandBarrier})
	}
	reusable := map[poolClass][]*storage{}
	for i, o := range c.ops {
		made := len(l.temporaries)
		if len(reusable) > 0 {
			l.spare = maps.Clone(reusable)
		}
		if err = l.lower(ctx, o); err != nil {
			break
		}
		for _, s := range l.temporaries[made:] {
			if s.class.memory == MemoryDevice {
				reusable[s.class] = append(reusable[s.class], s)
			}
		}
		if len(l.steps) == 0 {
			continue
		}
		several := l.disguised
		for j := 1; j < len(l.steps); j++ {
			several = several || !l.steps[j].joined
		}
		for j := range l.steps {
			s := &l.steps[j]
			if j == 0 && (c.fenced[i] || several || pending) && len(r.commands) > 0 || j > 0 && !s.joined {
				addBarrier()
			}
			r.add(&s.command)
			for _, a := range s.accesses {
				if r.touch(touched, a); a.stages != 0 {
					work = work.with(a.scope)
				}
			}
		}
		if pending = several; o.kind == opFill || o.kind == opUpdate || o.kind == opCopy || o.isWild() {
			r.transfers = append(r.transfers, o)
		}
		r.wild, r.needsCompute = r.wild || o.isWild(), r.needsCompute || o.needsCompute()
		r.reports = r.reports || o.kind == opDispatch && o.kernel.code.plain.reports()
	}
	l.endChunk()
	r.temporaries, r.probes = l.temporaries, l.probes
	for _, temporary := range r.temporaries {
		temporary.track()
	}
	if err != nil {
		return nil, err
	}
	if r.wild || work.stages == 0 {
		work = everything
	}
	for _, index := range added {
		r.commands[index] = barrierCommand(scope{work.stages, work.access &^ workReads}, work.asTarget())
	}
	r.setFootprint(touched)
	encoded := map[uint32][]*vk.Commands{}
	r.encoded, r.object = encoded, own(d, r, func() {
		for _, parts := range encoded {
			destroyAll(parts)
		}
	})
	return r, nil
}

// touchedRanges is what a recording reads and writes of one storage, in any order.
type touchedRanges struct{ reads, writes []interval }

func (r *recording) touch(touched map[*storage]*touchedRanges, a access) {
	ranges := touched[a.storage]
	if ranges == nil {
		ranges = &touchedRanges{}
		touched[a.storage], r.storages = ranges, append(r.storages, a.storage)
	}
	list := &ranges.reads
	if a.writes() {
		list = &ranges.writes
	}
	if n := len(*list); n == 0 || (*list)[n-1] != a.interval() {
		*list = append(*list, a.interval())
	}
}

func (r *recording) setFootprint(touched map[*storage]*touchedRanges) {
	r.hostReads = r.wild
	for _, s := range r.storages {
		for _, part := range unite(touched[s].reads) {
			r.footprint = append(r.footprint, access{span{s, part.lo, part.hi - part.lo}, untracked})
		}
		for _, part := range unite(touched[s].writes) {
			r.footprint = append(r.footprint, access{span{s, part.lo, part.hi - part.lo}, untrackedEdit})
			r.hostReads = r.hostReads || s.isMapped()
		}
	}
}

// dropRecording releases the recording early, unless a held submission may still need it.
func (c *CommandBuffer) dropRecording() {
	d, r := c.dev, c.recording
	if c.recording = nil; r == nil || len(d.held.ops) > 0 {
		return
	}
	d.disown(r.object)
	for _, temporary := range r.temporaries {
		d.release(temporary.allocation)
	}
}

// commandsPerPart bounds one Vulkan command buffer. NVIDIA's driver takes more than linear time over long ones.
const commandsPerPart = 1 << 15

func (r *recording) encodedFor(q *queue) ([]*vk.Commands, error) {
	parts := r.encoded[q.id.Family]
	if parts != nil {
		return parts, nil
	}
	var signalled signalledEvents
	for start := 0; start == 0 || start < len(r.commands); start += commandsPerPart {
		out, err := q.d.vk.NewCommands(q.id.Family)
		if err == nil {
			parts = append(parts, out)
			err = encodeWith(out, true, func(out *vk.Commands) error {
				return r.encodePart(out, interval{start, min(start+commandsPerPart, len(r.commands))}, &signalled, nil)
			})
		}
		if err != nil {
			destroyAll(parts)
			return nil, err
		}
	}
	r.encoded[q.id.Family] = parts
	return parts, nil
}

func destroyAll(parts []*vk.Commands) {
	for _, commands := range parts {
		commands.Destroy()
	}
}

// prepare ends the recording, and makes sure that c.recording is up to date with the kernels.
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
		if s.freed {
			return errorOf(ErrFreed, "the command buffer uses %s, which was freed", s.describe(""))
		}
	}
	c.ended = true
	if c.recording != nil {
		return nil
	}
	var err error
	if c.recording, err = c.lower(r.ctx); err == nil {
		c.checker = checker{}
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
