package gpu

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/spirv/instrument"
)

// reports collects what instrumented shaders write to the report buffer: printed lines, failed assertions and failed checks.
type reports struct {
	d         *Device
	buffer    *storage // all kernels append to it
	unread    bool     // a kernel that reports has been issued since the last look
	reporters map[uint32]reporter
	nextID    uint32
	gone      []uint32 // reporters whose pipelines were destroyed with reports unread
	probes    []probe
}

// reporter is a kernel and the place that dispatched it. A shader's reports carry its number.
type reporter struct {
	pipeline *pipeline
	site     Site
}

func (r *reports) idOf(p *pipeline, site Site) uint32 {
	id, known := p.reporters[site]
	if !known && p.reports() {
		if p.reporters == nil {
			p.reporters = map[Site]uint32{}
		}
		id, r.nextID = r.nextID, r.nextID+1
		p.reporters[site], r.reporters[id] = id, reporter{p, site}
	}
	return id
}

func (r *reports) forget(p *pipeline) {
	for _, id := range p.reporters {
		r.gone = append(r.gone, id)
	}
}

func (r *reports) expect(reporting bool, probes []probe) {
	r.unread = r.unread || reporting
	r.probes = append(r.probes, probes...)
}

func (r *reports) open() error {
	d := r.d
	if r.buffer != nil {
		return nil
	}
	buffer, err := d.newStorage(context.Background(), MemoryDevice, instrument.ReportBytes)
	if err != nil {
		return err
	}
	if err := r.betweenKernels(emptying(buffer)); err != nil {
		d.pool.Release(buffer.Allocation)
		return err
	}
	r.buffer, r.reporters = buffer, map[uint32]reporter{}
	return nil
}

// betweenKernels runs commands on the report after all earlier work and before all later work. Kernels do not
// count as writing the report, or no two of them could overlap, so no barrier would come by itself.
func (r *reports) betweenKernels(ops ...*op) error {
	d := r.d
	// These barriers are none of the user's, so they are not counted.
	defer func(given, added int) { d.stats.Barriers, d.queues.Barriers = given, added }(d.stats.Barriers, d.queues.Barriers)
	barrier := &op{kind: opBarrier, dependency: fullBarrier}
	for _, o := range slices.Concat([]*op{barrier}, ops, []*op{barrier}) {
		if err := d.scheduler.record(context.Background(), d.queues.Main(), o); err != nil {
			return err
		}
	}
	return nil
}

func emptying(report *storage) *op {
	return &op{kind: opFill, dst: report.whole().part(0, instrument.ReportHeaderBytes), data: make([]byte, 4), afterAll: true}
}

// take returns the start of the report, and empties it if asked to, with no kernel running between the two.
func (r *reports) take(ctx context.Context, size int, empty bool) ([]byte, error) {
	d := r.d
	// The copy queues behind all work, and cannot be given up once it has emptied the report.
	if err := d.queues.Wait(ctx, d.queues.Latest()); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	snapshot, err := d.newStorage(ctx, MemoryReadback, size)
	if err != nil {
		return nil, err
	}
	defer d.pool.Release(snapshot.Allocation)
	ops := []*op{{kind: opCopy, dst: snapshot.whole(), src: r.buffer.whole().part(0, size), afterAll: true}}
	if empty {
		ops = append(ops, emptying(r.buffer))
	}
	err = r.betweenKernels(ops...)
	if err == nil {
		err = d.queues.Wait(ctx, d.queues.Latest())
	}
	if err == nil {
		err = d.pool.Invalidate(snapshot.Allocation)
	}
	if err != nil {
		return nil, err
	}
	return slices.Clone(snapshot.whole().mapping()), nil
}

// header returns the report's first bytes, once the mark is reached. On a software device every kernel with a loop
// reports, so nearly every wait comes here; looking at the mapped memory saves it a submission.
func (r *reports) header(ctx context.Context, done submit.Mark) ([]byte, error) {
	d := r.d
	buffer := r.buffer
	if d.info.IsSoftware() && buffer.IsMapped() && d.queues.LastUse(&buffer.History) == done {
		return buffer.whole().mapping()[:instrument.ReportHeaderBytes], d.pool.Invalidate(buffer.Allocation)
	}
	return r.take(ctx, instrument.ReportHeaderBytes, false)
}

// collect prints what shaders have printed, and returns the first fault.
func (r *reports) collect(ctx context.Context) error {
	if !r.unread && len(r.probes) == 0 {
		return nil
	}
	err := r.collectProbes(ctx)
	if err == nil && r.unread {
		err = r.collectPrinted(ctx)
	}
	if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		return nil // the work that the caller waited for is done; a later wait collects the reports
	}
	return err
}

func (r *reports) collectPrinted(ctx context.Context) error {
	d := r.d
	gone, target := r.gone, d.queues.LastUse(&r.buffer.History)
	r.unread, r.gone = false, nil
	var data []byte
	err := d.queues.Wait(ctx, target)
	if err == nil {
		data, err = r.header(ctx, target)
	}
	said := err == nil && slices.Max(data) != 0
	if said {
		data, err = r.take(ctx, instrument.ReportBytes, true)
	}
	if err != nil {
		r.unread, r.gone = true, append(r.gone, gone...)
		return err
	}
	if said {
		err = r.announce(instrument.DecodeReport(data, func(id uint32) *instrument.Shader {
			if p := r.reporters[id].pipeline; p != nil {
				return p.Shader
			}
			return nil
		}))
	}
	for _, id := range gone {
		delete(r.reporters, id)
	}
	return err
}

func (r *reports) print(line string) {
	if r.d.opts.Print != nil {
		r.d.opts.Print(line)
	} else {
		fmt.Println(line)
	}
}

func (r *reports) announce(report instrument.Report) error {
	for _, line := range report.Lines {
		r.print(line)
	}
	if report.Dropped > 0 {
		r.print(fmt.Sprintf("... and %d more lines from shaders were dropped", report.Dropped))
	}
	if fault := report.Fault; fault != nil {
		return errs.Of(ErrShaderFault, "%s; dispatched at %s", fault.Message, r.reporters[fault.Dispatch].site)
	}
	return nil
}
