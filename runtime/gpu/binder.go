package gpu

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/signature"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spell"
	"github.com/vkscript/vkscript/runtime/spirv"
	"github.com/vkscript/vkscript/runtime/units"
)

// Args are the arguments of a dispatch, by the names that the shader declares or by "set.binding".
// A binding takes a *Buffer, an *Image, a *Sampled or a slice of those; a member of the push constants or of a
// uniform block takes a number, a bool, a slice, a map or a struct. A struct may stand in for Args too.
type Args = map[string]any

// binder checks a dispatch's arguments and captures them in an op. It reuses its memory from call to call.
type binder struct {
	d          *Device
	op         op
	code       *kernelCode
	encoder    layout.Encoder
	given      []bool                // by input; see Signature.Required
	inside     *signature.ValueBlock // whose members are being given as a table
	namesGiven int                   // so far in this dispatch

	visitArgument, visitMember func(layout.Key, any) error
}

func (b *binder) init(d *Device) {
	b.d, b.visitArgument, b.visitMember = d, b.argument, b.memberOfTable
	b.encoder.Address = func(object any) (uint64, error) { return d.addressOf(object, &b.op.targets) }
}

// start begins the op of a dispatch, which is valid until forget.
func (b *binder) start(k *Kernel) {
	b.code, b.op.kernel = k.code, k
	b.op.data = zeroed(b.op.data, k.code.DataSize)
}

func (b *binder) bind(k *Kernel, source layout.Source, args any) (*op, error) {
	b.start(k)
	b.encoder.Source, b.namesGiven = source, 0
	b.given = zeroed(b.given, len(k.code.Slots)+len(k.code.Members))
	if args != nil {
		if err := source.Each(args, b.visitArgument); err != nil {
			return nil, err
		}
	}
	if err := b.gather(k); err != nil {
		return nil, err
	}
	if k.code.HasSamplers {
		if err := b.chooseSamplers(); err != nil {
			return nil, err
		}
	}
	return &b.op, checkDetours(&b.op)
}

func zeroed[T any](list []T, n int) []T {
	list = slices.Grow(list[:0], n)[:n]
	clear(list)
	return list
}

// forget lets go of the user's objects, so that they can be collected.
func (b *binder) forget() {
	clear(b.op.bound)
	clear(b.op.targets)
	data, bound, targets := b.op.data, b.op.bound[:0], b.op.targets[:0]
	b.op = op{}
	b.op.data, b.op.bound, b.op.targets, b.code = data, bound, targets, nil
}

// gather lists the descriptors in order of slot, and finds what is missing.
func (b *binder) gather(k *Kernel) error {
	code := b.code
	for i := range code.Slots {
		slot := &code.Slots[i]
		switch {
		case b.given[i]:
		case slot.Block != nil:
			b.op.bound = append(b.op.bound, bound{slot: i})
		case slot.Used:
			return fmt.Errorf("missing argument '%s' (%s) of %s", slot.Name, slot.Kind, k.name)
		default:
			k.omitted[i] = true
		}
	}
	for i := range code.Members {
		m, input := &code.Members[i], len(code.Slots)+i
		switch {
		case b.given[input] || m.Slot != signature.PushSlot && b.given[m.Slot]:
		case m.Used:
			return fmt.Errorf("missing argument '%s' (%s) of %s", m.Name, m.Type, k.name)
		default:
			k.omitted[input] = true
		}
	}
	sort.Stable((*bySlot)(&b.op.bound))
	return nil
}

// bySlot sorts in place, where a comparison of package slices would copy each entry.
type bySlot []bound

func (s *bySlot) Len() int           { return len(*s) }
func (s *bySlot) Less(i, j int) bool { return (*s)[i].slot < (*s)[j].slot }
func (s *bySlot) Swap(i, j int)      { (*s)[i], (*s)[j] = (*s)[j], (*s)[i] }

func (b *binder) argument(key layout.Key, value any) error {
	if len(b.code.Groups) > 0 && b.isGroup(key, value) {
		if v := b.encoder.Source.Inspect(value); v.Len > 0 && v.Keys == v.Len {
			if err := b.setStructs(key.Name, value, v.Len); err != nil {
				return fmt.Errorf("argument '%s' of %s: %w", key.Name, b.code.name, err)
			}
			return nil
		}
		return b.encoder.Source.Each(value, func(inner layout.Key, value any) error {
			if inner.IsIndex {
				return fmt.Errorf("argument '%s' of %s: it holds resources, so its members go by name", key.Name, b.code.name)
			}
			return b.argument(layout.Key{Name: key.Name + "." + inner.Name, AnyCase: key.AnyCase || inner.AnyCase}, value)
		})
	}
	p, err := b.lookup(key)
	if err != nil {
		return fmt.Errorf("kernel %s: %w", b.code.name, err)
	}
	err = b.set(p, value)
	if err != nil && key.IsIndex {
		return fmt.Errorf("argument [%d] of %s: %w", key.Index, b.code.name, err)
	} else if err != nil {
		return fmt.Errorf("argument '%s' of %s: %w", key.Name, b.code.name, err)
	}
	return nil
}

// named is the name of an argument, and what it stands for.
type named struct {
	name string
	signature.Param
}

// lookup finds what a key stands for. Arguments mostly come in the same order each time, so it first tries the name
// that the kernel's last dispatch had at this position.
func (b *binder) lookup(key layout.Key) (signature.Param, error) {
	names, at := b.code.lastNames, b.namesGiven
	b.namesGiven++
	if at < len(names) && key.Name != "" && names[at].name == key.Name {
		return names[at].Param, nil
	}
	p, err := b.code.Lookup(key)
	if err == nil && at < len(names) && !key.AnyCase {
		names[at] = named{key.Name, p}
	}
	return p, err
}

// isGroup tells whether an argument is a table for one of Slang's structs that hold resources.
func (b *binder) isGroup(key layout.Key, value any) bool {
	for group := range b.code.Groups {
		if key.Matches(group) {
			return b.encoder.Source.Inspect(value).Kind == layout.ValueTable
		}
	}
	return false
}

func (b *binder) set(p signature.Param, value any) error {
	code := b.code
	if p.Member != signature.WholeBlock && p.Slot == signature.PushSlot {
		return b.setMember(p.Member, value)
	}
	v, values := b.encoder.Source.Inspect(value), code.Values(p.Slot)
	switch {
	case p.Member != signature.WholeBlock:
		// The name of a uniform block's only member also stands for the block.
		if v.Kind != layout.ValueObject || len(values.Block.Type.Fields) > 1 || code.Members[p.Member].Type.Scalar == layout.Address {
			return b.setMember(p.Member, value)
		}
	case values.Block != nil && v.Kind == layout.ValueTable:
		b.inside = values
		return b.encoder.Source.Each(value, b.visitMember)
	case values.Block != nil && v.Kind == layout.ValueString:
		return b.setBytes(values, v.Text)
	case p.Slot == signature.PushSlot:
		return fmt.Errorf("expected a table of the push constants, or their bytes, got %s", v)
	}
	return b.setSlot(p, value, &v)
}

func (b *binder) memberOfTable(key layout.Key, value any) error {
	fields := b.inside.Block.Type.Fields
	index := key.Index - 1 // a list gives the members in order, which serves shaders without names
	if !key.IsIndex {
		index = slices.IndexFunc(fields, func(f layout.Field) bool { return key.Matches(f.Name) })
	}
	if index < 0 || index >= len(fields) {
		if key.IsIndex {
			return fmt.Errorf("there is no member [%d]; the block has %d", key.Index, len(fields))
		}
		var names []string
		for _, field := range fields {
			names = append(names, field.Name)
		}
		return spell.Unknown("member", key.Name, names)
	}
	if err := b.setMember(b.inside.FirstMember+index, value); err != nil {
		return fmt.Errorf("member '%s': %w", fields[index].Name, err)
	}
	return nil
}

var errGivenTwice = errors.New("it is given twice, under two of its names")

func (b *binder) markGiven(member int) error {
	slot, input := b.code.Members[member].Slot, len(b.code.Slots)+member
	if b.given[input] || slot != signature.PushSlot && b.given[slot] {
		return errGivenTwice
	}
	b.given[input] = true
	return nil
}

func (b *binder) setMember(index int, value any) error {
	if err := b.markGiven(index); err != nil {
		return err
	}
	m := &b.code.Members[index]
	return b.encoder.Encode(b.op.data[m.Offset:], m.Type, value)
}

// setBytes gives a block of values all of its members at once. Padding at the end may be left out, or added as in C.
func (b *binder) setBytes(values *signature.ValueBlock, bytes string) error {
	t := values.Block.Type
	if size := len(bytes); size+layout.MissingPadding(t, size) < t.Size || size > layout.RoundUp(t.Size, 16) {
		return fmt.Errorf("the block has %d bytes, got a string of %d", t.Size, size)
	}
	if signature.HoldsAddresses(t) {
		return errors.New("the block holds addresses, so it takes a table with buffers, and not bytes")
	}
	for i := range t.Fields {
		if err := b.markGiven(values.FirstMember + i); err != nil {
			return err
		}
	}
	copy(b.op.data[values.DataOffset:][:values.DataSize], bytes)
	return nil
}

func (b *binder) setSlot(p signature.Param, value any, v *layout.Value) error {
	slot := &b.code.Slots[p.Slot]
	if b.given[p.Slot] && len(slot.Blocks) > 1 {
		return fmt.Errorf("'%s' and '%s' share binding %d.%d, which takes one value; give only one, or give each a binding of its own",
			signature.BlockName(&slot.Blocks[0]), signature.BlockName(&slot.Blocks[max(p.Block, 1)]), slot.Set, slot.Binding.Binding)
	}
	if b.given[p.Slot] || slot.Block != nil && slices.Contains(b.given[len(b.code.Slots)+slot.FirstMember:][:len(slot.Block.Type.Fields)], true) {
		return errGivenTwice
	}
	b.given[p.Slot] = true
	if !slot.IsArray {
		return b.addDescriptor(p, v)
	}
	switch {
	case v.Kind != layout.ValueTable || v.Len == 0 || v.Keys != v.Len:
		return fmt.Errorf("expected a list, with one item for each %s, got %s", slot.Kind, *v)
	case slot.Count != 0 && v.Len != slot.Count:
		return fmt.Errorf("expected a list of %d, got one of %d", slot.Count, v.Len)
	}
	for i := range v.Len {
		item := b.encoder.Source.Inspect(b.encoder.Source.Index(value, i))
		if err := b.addDescriptor(p, &item); err != nil {
			return fmt.Errorf("[%d]: %w", i+1, err)
		}
	}
	return nil
}

func (b *binder) addDescriptor(p signature.Param, v *layout.Value) error {
	b.op.bound = append(b.op.bound, bound{})
	slot, entry := &b.code.Slots[p.Slot], &b.op.bound[len(b.op.bound)-1]
	entry.slot = p.Slot
	switch buffer, _ := v.Object.(*Buffer); {
	case slot.Alignment == 0:
		return b.bindImage(entry, slot, *v)
	case slot.Kind == spirv.StorageTexelBuffer || slot.Kind == spirv.UniformTexelBuffer:
		return b.bindTexels(entry, slot, *v)
	case buffer == nil:
		return fmt.Errorf("expected a buffer, got %s", *v)
	default:
		return b.bindBuffer(entry, slot, p.Block, buffer)
	}
}

// fit is the result of checking a buffer against a slot. The next dispatch mostly gives a buffer of the same type and
// size, which then needs no check.
type fit struct {
	element        *layout.Type
	size, block    int
	shown, padding int // how many bytes are bound, and how many the last element lacks of its padding
}

func (b *binder) bindBuffer(entry *bound, slot *signature.Slot, block int, buffer *Buffer) (err error) {
	if err := buffer.usableOn(b.d); err != nil {
		return err
	}
	last := &b.code.fits[entry.slot]
	if last.element != buffer.typ || last.size != buffer.size || last.block != block {
		*last, err = b.fit(slot, block, buffer)
		if err != nil {
			return err
		}
	}
	entry.span, entry.padding = buffer.part(0, last.shown), last.padding
	return nil
}

func (b *binder) fit(slot *signature.Slot, block int, buffer *Buffer) (fit, error) {
	d, element := b.d, buffer.typ
	if b.code.untyped {
		element = layout.Raw
	}
	t := slot.Blocks[max(block, 0)].Type
	err := layout.Binds(t, element, buffer.size)
	for i := 1; err != nil && block == signature.AnyBlock && i < len(slot.Blocks); i++ {
		if layout.Binds(slot.Blocks[i].Type, element, buffer.size) == nil {
			t, err = slot.Blocks[i].Type, nil
		}
	}
	if err != nil {
		return fit{}, err
	}
	shown, limit, name := buffer.size, d.info.Limits.MaxStorageBufferRange, "max_storage_buffer_range"
	if slot.Kind == spirv.UniformBuffer {
		shown, limit, name = min(shown, layout.RoundUp(t.Size, 16)), d.info.Limits.MaxUniformBufferRange, "max_uniform_buffer_range"
	}
	if shown > limit {
		return fit{}, errs.Unsupported("it has %s, but %s binds at most %s (%s); bind slices of it",
			units.ExactBytes(shown), d.info.Name, units.ExactBytes(limit), name)
	}
	return fit{buffer.typ, buffer.size, block, shown, layout.MissingPadding(t, buffer.size)}, nil
}
