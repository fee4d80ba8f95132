package gpu

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
)

// This file has the checks of Options.Check that the host makes; shaders make the others.

// probe is a copy of an indirect dispatch's counts, which Options.Check compares with the device's limit.
type probe struct {
	counts *storage
	site   Site
}

func (r *reports) collectProbes(ctx context.Context) error {
	d, probes := r.d, r.probes
	r.probes = nil
	if len(probes) == 0 {
		return nil
	}
	if err := d.queues.Wait(ctx, d.queues.Latest()); err != nil {
		r.probes = append(r.probes, probes...)
		return err
	}
	return checkProbes(d, probes)
}

func (l *lowering) probeCounts(o *op) error {
	counts, err := l.d.newStorage(l.ctx, MemoryReadback, indirectBytes)
	if err != nil {
		return err
	}
	counts.ReleaseWhenDropped()
	l.emitCopy(counts.whole(), o.src, hazard.TransferRead)
	l.probes = append(l.probes, probe{counts, o.site})
	return nil
}

func checkProbes(d *Device, probes []probe) error {
	for _, p := range probes {
		if err := d.pool.Invalidate(p.counts.Allocation); err != nil {
			return err
		}
		for axis, limit := range d.info.Limits.MaxComputeWorkGroupCount {
			if count := int(binary.LittleEndian.Uint32(p.counts.whole().mapping()[4*axis:])); count > limit {
				return errs.Of(ErrShaderFault, "an indirect count of %d groups on axis %c is past the limit of %d (max_compute_work_group_count); dispatched at %s",
					count, "xyz"[axis], limit, p.site)
			}
		}
	}
	return nil
}

// checkDiscards follows discarded ranges through an op, and refuses one that only reads such a range.
func checkDiscards(o *op) error {
	switch o.kind {
	case opDiscard:
		o.dst.discarded.Add(o.dst.interval())
		return nil
	case opSubmit:
		for _, recorded := range o.submission.recording.ops {
			if err := checkDiscards(recorded); err != nil {
				return fmt.Errorf("the %s at %s %w", recorded.kind, recorded.site, err)
			}
		}
		return nil
	default:
	}
	accesses := hazard.NeedingBarriers(o.appendAccesses(nil))
	for _, a := range accesses {
		if !a.Writes() {
			if err := a.Memory.checkKept(a.Interval, o.argumentName(a.Memory)); err != nil {
				return err
			}
		}
	}
	for _, a := range accesses {
		if a.Writes() {
			a.Memory.discarded.Remove(a.Interval)
		}
	}
	for _, target := range o.targets { // a kernel may write through an address
		target.discarded = nil
	}
	return nil
}

// checkKept refuses a read of bytes that were discarded.
func (s *storage) checkKept(bytes hazard.Interval, argument string) error {
	if s.discarded.Overlaps(bytes) {
		return errs.Of(ErrShaderFault, "reads %s, which was discarded and not written since", s.describe(argument))
	}
	return nil
}
