package gpu

import (
	"context"
	"maps"
	"slices"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// assembly makes a recording of a command buffer's ops.
type assembly struct {
	*recording
	lowering lowering
	touched  map[*storage]*touchedRanges
	reusable map[poolClass][]*storage // the temporaries of earlier ops
	work     scope                    // of all the commands
	added    []int                    // the barriers, whose masks are known only at the end
	unseen   bool                     // the last op's steps do more than the checker saw
}

// touchedRanges is what a recording reads and writes of one storage, in any order.
type touchedRanges struct{ reads, writes []interval }

func (c *CommandBuffer) lower(ctx context.Context) (*recording, error) {
	d := c.dev
	encoded, views := map[uint32][]*vk.Commands{}, texelViews{}
	r := &recording{ops: c.ops, codes: maps.Clone(c.codes), stats: c.stats, encoded: encoded}
	r.commands = make([]command, 0, len(c.ops)+c.stats.AddedBarriers)
	r.object = own(d, r, func() {
		for _, parts := range encoded {
			destroyAll(parts)
		}
		d.destroyViews(views)
	})
	a := assembly{
		recording: r, lowering: lowering{d: d, mayDispatch: c.opts.Kind == KindCompute, views: views},
		touched: map[*storage]*touchedRanges{}, reusable: map[poolClass][]*storage{},
	}
	defer a.handOverTemporaries()
	for i, o := range c.ops {
		if err := a.lower(ctx, o); err != nil {
			return nil, err
		}
		if len(a.lowering.steps) > 0 {
			a.addSteps(c.fenced[i])
			a.note(o)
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
		if s.class.memory == MemoryDevice {
			a.reusable[s.class] = append(a.reusable[s.class], s)
		}
	}
	return err
}

// addSteps puts barriers on both sides of an op that became more than the checker saw, and between its steps.
func (a *assembly) addSteps(fenced bool) {
	steps := a.lowering.steps
	unseen := a.lowering.disguised || slices.ContainsFunc(steps[1:], func(s step) bool { return !s.joined })
	for i := range steps {
		s := &steps[i]
		if i == 0 && (fenced || unseen || a.unseen) && len(a.commands) > 0 || i > 0 && !s.joined {
			a.added = append(a.added, len(a.commands))
			a.add(&command{kind: commandBarrier})
		}
		a.add(&s.command)
		for _, used := range s.accesses {
			a.touch(used)
		}
	}
	a.unseen = unseen
}

func (a *assembly) touch(used access) {
	if used.stages != 0 {
		a.work = a.work.with(used.scope)
	}
	ranges := a.touched[used.storage]
	if ranges == nil {
		ranges = &touchedRanges{}
		a.touched[used.storage], a.storages = ranges, append(a.storages, used.storage)
	}
	list := &ranges.reads
	if used.writes() {
		list = &ranges.writes
	}
	if n := len(*list); n == 0 || (*list)[n-1] != used.interval() {
		*list = append(*list, used.interval())
	}
}

func (r *recording) note(o *op) {
	if o.kind == opFill || o.kind == opUpdate || o.kind == opCopy || o.isWild() {
		r.transfers = append(r.transfers, o)
	}
	r.wild, r.needsCompute = r.wild || o.isWild(), r.needsCompute || o.needsCompute()
	r.reports = r.reports || o.kind == opDispatch && o.kernel.code.plain.reports()
}

// handOverTemporaries has them live as long as the recording does, also one that failed halfway.
func (a *assembly) handOverTemporaries() {
	a.lowering.endChunk()
	a.temporaries, a.probes = a.lowering.temporaries, a.lowering.probes
	for _, temporary := range a.temporaries {
		temporary.track()
	}
}

func (a *assembly) setBarriers() {
	work := a.work
	if a.wild || work.stages == 0 {
		work = everything
	}
	for _, index := range a.added {
		a.commands[index] = barrierCommand(scope{work.stages, work.access &^ workReads}, work.asTarget())
	}
}

func (a *assembly) setFootprint() {
	a.hostReads = a.wild
	for _, s := range a.storages {
		for _, part := range unite(a.touched[s].reads) {
			a.footprint = append(a.footprint, access{span{s, part.lo, part.hi - part.lo}, untracked})
		}
		for _, part := range unite(a.touched[s].writes) {
			a.footprint = append(a.footprint, access{span{s, part.lo, part.hi - part.lo}, untrackedEdit})
			a.hostReads = a.hostReads || s.isMapped()
		}
	}
}
