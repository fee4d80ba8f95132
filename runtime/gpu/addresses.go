package gpu

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/tidwall/btree"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/signature"
)

// A buffer whose address is stored in another must live as long as that one does. Go's collector sees to it, since
// each storage refers to the storages whose addresses it may hold. This file keeps those references up to date.

// addresses is what one storage knows of addresses.
type addresses struct {
	addressed    bool                        // shaders may know its address
	hasAddresses bool                        // it was passed by address, and its type can hold addresses too
	placed       *btree.BTreeG[addressRange] // the addresses whose place in it is known; nil until there is one
	stored       map[*storage]bool           // those that a kernel may have written anywhere in it
}

// addressRange is bytes of a buffer into which the host wrote the addresses of others.
type addressRange struct {
	hazard.Interval
	targets []*storage
}

// addressOf returns where shaders find a buffer, and adds it to the targets.
func (d *Device) addressOf(object any, targets *[]*storage) (uint64, error) {
	buffer, _ := object.(*Buffer)
	if buffer == nil {
		return 0, errors.New("only a buffer has an address")
	}
	if err := buffer.usableOn(d); err != nil {
		return 0, err
	}
	if !d.info.Features["buffer_device_address"] {
		return 0, errs.Unsupported("%s lacks the feature buffer_device_address", d.info.Name)
	}
	buffer.hasAddresses = buffer.hasAddresses || signature.HoldsAddresses(buffer.typ)
	buffer.addressed, d.scheduler.followsAddresses, *targets = true, true, append(*targets, buffer.storage)
	return d.pool.Address(buffer.Allocation) + uint64(buffer.offset), nil
}

// followAddresses notes where an issued op moves addresses.
func followAddresses(o *op) {
	switch o.kind {
	case opFill, opUpdate:
		o.dst.holdOnly(o.targets)
	case opDispatch:
		followKernel(o)
	case opCopy:
		stored := maps.Clone(o.src.stored)
		var copied []addressRange
		if o.src.placed != nil {
			o.src.placed.Scan(func(k addressRange) bool {
				if from, shift := o.src.interval(), o.dst.offset-o.src.offset; k.Overlaps(from) {
					copied = append(copied, addressRange{hazard.Interval{Lo: max(k.Lo, from.Lo) + shift, Hi: min(k.Hi, from.Hi) + shift}, k.targets})
				}
				return k.Lo < o.src.offset+o.src.size
			})
		}
		o.dst.holdOnly(nil)
		for _, k := range copied {
			o.dst.place(k)
		}
		for target := range stored {
			o.dst.mayHold(target)
		}
	case opSubmit:
		for _, transfer := range o.submission.recording.addressMovers {
			followAddresses(transfer)
		}
	default:
	}
}

// followKernel assumes the worst of a kernel that stores addresses: it has stored each one that it can see, in each
// buffer that has room for one.
func followKernel(o *op) {
	if !o.kernel.code.shader.StoresAddresses {
		return
	}
	holders := slices.DeleteFunc(slices.Clone(o.targets), func(s *storage) bool { return !s.hasAddresses })
	sources := slices.Clone(holders)
	for _, b := range o.bound {
		if slot := &o.kernel.code.Slots[b.slot]; slot.HasAddresses {
			sources = append(sources, b.storage)
			if slot.Writes {
				holders = append(holders, b.storage)
			}
		}
	}
	for _, holder := range holders {
		for _, target := range o.targets {
			holder.mayHold(target)
		}
		for _, source := range sources {
			holder.mayHoldAllOf(source)
		}
		holder.placed = nil // the kernel may have moved them, so their places mean nothing now
	}
}

func (s *storage) mayHoldAllOf(source *storage) {
	if source.placed != nil {
		for _, k := range source.placed.Items() {
			for _, target := range k.targets {
				s.mayHold(target)
			}
		}
	}
	if source != s {
		for target := range source.stored {
			s.mayHold(target)
		}
	}
}

// mayHold notes that the target's address may be anywhere in s. Whenever the count reaches a power of two it forgets
// the targets that were freed, or a table that kernels rewrite for ever would grow without bound.
func (s *storage) mayHold(target *storage) {
	if s.stored == nil {
		s.stored = map[*storage]bool{}
	}
	if s.stored[target] {
		return
	}
	if n := len(s.stored); n&(n-1) == 0 {
		maps.DeleteFunc(s.stored, func(old *storage, _ bool) bool { return old.freed })
	}
	s.stored[target] = true
}

// holdOnly notes that the span was overwritten, with the addresses of the targets among its bytes.
func (s span) holdOnly(targets []*storage) {
	if s.isWhole() {
		s.stored = nil
	}
	if s.placed != nil {
		var gone []addressRange
		s.placed.Ascend(addressRange{Interval: hazard.Interval{Lo: s.offset}}, func(k addressRange) bool {
			if s.interval().Contains(k.Interval) {
				gone = append(gone, k)
			}
			return k.Lo < s.offset+s.size
		})
		for _, k := range gone {
			s.placed.Delete(k)
		}
	}
	if len(targets) > 0 {
		s.place(addressRange{s.interval(), targets})
	}
}

func (s *storage) place(k addressRange) {
	if s.placed == nil {
		s.placed = btree.NewBTreeGOptions(func(a, b addressRange) bool { return cmp.Or(a.Lo-b.Lo, a.Hi-b.Hi) < 0 }, btree.Options{NoLocks: true})
	}
	old, replaced := s.placed.Set(k)
	if replaced && !slices.Equal(old.targets, k.targets) {
		for _, target := range old.targets {
			s.mayHold(target)
		}
	}
}
