package gpu

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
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
	given      []bool // by input; see signature.required
	inside     *valueBlock
	namesGiven int

	visitArgument, visitMember func(layout.Key, any) error
}

func (b *binder) init(d *Device) {
	b.d, b.visitArgument, b.visitMember = d, b.argument, b.memberOfTable
	b.encoder.Address = func(object any) (uint64, error) { return d.addressOf(object, &b.op.targets) }
}

// start begins the op of a dispatch, which is valid until forget.
func (b *binder) start(k *Kernel) {
	b.code, b.op.kernel = k.code, k
	b.op.data = zeroed(b.op.data, k.code.dataSize)
}

func (b *binder) bind(k *Kernel, source layout.Source, args any) (*op, error) {
	b.start(k)
	b.encoder.Source, b.namesGiven = source, 0
	b.given = zeroed(b.given, len(k.code.slots)+len(k.code.members))
	if args != nil {
		if err := source.Each(args, b.visitArgument); err != nil {
			return nil, err
		}
	}
	if err := b.gather(k); err != nil {
		return nil, err
	}
	if k.code.hasSamplers {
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
	for i := range code.slots {
		slot := &code.slots[i]
		switch {
		case b.given[i]:
		case slot.block != nil:
			b.op.bound = append(b.op.bound, bound{slot: i})
		case slot.Used:
			return fmt.Errorf("missing argument '%s' (%s) of %s", slot.name, slot.Kind, k.name)
		default:
			k.omitted[i] = true
		}
	}
	for i := range code.members {
		m, input := &code.members[i], len(code.slots)+i
		switch {
		case b.given[input] || m.slot != pushSlot && b.given[m.slot]:
		case m.used:
			return fmt.Errorf("missing argument '%s' (%s) of %s", m.name, m.typ, k.name)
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
	if len(b.code.groups) > 0 && b.isGroup(key, value) {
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

// named is what a name stands for.
type named struct {
	name string
	param
}

// lookup first tries the name that came at this place in the kernel's last dispatch.
func (b *binder) lookup(key layout.Key) (param, error) {
	names, at := b.code.lastNames, b.namesGiven
	b.namesGiven++
	if at < len(names) && key.Name != "" && names[at].name == key.Name {
		return names[at].param, nil
	}
	p, err := b.code.lookup(key)
	if err == nil && at < len(names) && !key.AnyCase {
		names[at] = named{key.Name, p}
	}
	return p, err
}

// isGroup tells a nested table for one of the signature's groups.
func (b *binder) isGroup(key layout.Key, value any) bool {
	for group := range b.code.groups {
		if key.Matches(group) {
			return b.encoder.Source.Inspect(value).Kind == layout.ValueTable
		}
	}
	return false
}

func (b *binder) set(p param, value any) error {
	code := b.code
	if p.member != wholeBlock && p.slot == pushSlot {
		return b.setMember(p.member, value)
	}
	v, values := b.encoder.Source.Inspect(value), code.values(p.slot)
	switch {
	case p.member != wholeBlock:
		// The name of a uniform block's only member also stands for the block.
		if v.Kind != layout.ValueObject || len(values.block.Type.Fields) > 1 || code.members[p.member].typ.Scalar == layout.Address {
			return b.setMember(p.member, value)
		}
	case values.block != nil && v.Kind == layout.ValueTable:
		b.inside = values
		return b.encoder.Source.Each(value, b.visitMember)
	case values.block != nil && v.Kind == layout.ValueString:
		return b.setBytes(values, v.Text)
	case p.slot == pushSlot:
		return fmt.Errorf("expected a table of the push constants, or their bytes, got %s", v)
	}
	return b.setSlot(p, value, &v)
}

func (b *binder) memberOfTable(key layout.Key, value any) error {
	fields := b.inside.block.Type.Fields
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
	if err := b.setMember(b.inside.firstMember+index, value); err != nil {
		return fmt.Errorf("member '%s': %w", fields[index].Name, err)
	}
	return nil
}

var errGivenTwice = errors.New("it is given twice, under two of its names")

func (b *binder) markGiven(member int) error {
	slot, input := b.code.members[member].slot, len(b.code.slots)+member
	if b.given[input] || slot != pushSlot && b.given[slot] {
		return errGivenTwice
	}
	b.given[input] = true
	return nil
}

func (b *binder) setMember(index int, value any) error {
	if err := b.markGiven(index); err != nil {
		return err
	}
	m := &b.code.members[index]
	return b.encoder.Encode(b.op.data[m.offset:], m.typ, value)
}

// setBytes gives a block of values all of its members at once. Padding at the end may be left out, or added as in C.
func (b *binder) setBytes(values *valueBlock, bytes string) error {
	t := values.block.Type
	if size := len(bytes); size+layout.MissingPadding(t, size) < t.Size || size > layout.RoundUp(t.Size, 16) {
		return fmt.Errorf("the block has %d bytes, got a string of %d", t.Size, size)
	}
	if holdsAddresses(t) {
		return errors.New("the block holds addresses, so it takes a table with buffers, and not bytes")
	}
	for i := range t.Fields {
		if err := b.markGiven(values.firstMember + i); err != nil {
			return err
		}
	}
	copy(b.op.data[values.dataOffset:][:values.dataSize], bytes)
	return nil
}

func (b *binder) setSlot(p param, value any, v *layout.Value) error {
	slot := &b.code.slots[p.slot]
	if b.given[p.slot] && len(slot.Blocks) > 1 {
		return fmt.Errorf("'%s' and '%s' share binding %d.%d, which takes one value; give only one, or give each a binding of its own",
			blockName(&slot.Blocks[0]), blockName(&slot.Blocks[max(p.block, 1)]), slot.Set, slot.Binding.Binding)
	}
	if b.given[p.slot] || slot.block != nil && slices.Contains(b.given[len(b.code.slots)+slot.firstMember:][:len(slot.block.Type.Fields)], true) {
		return errGivenTwice
	}
	b.given[p.slot] = true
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

func (b *binder) addDescriptor(p param, v *layout.Value) error {
	b.op.bound = append(b.op.bound, bound{})
	slot, entry := &b.code.slots[p.slot], &b.op.bound[len(b.op.bound)-1]
	entry.slot = p.slot
	switch buffer, _ := v.Object.(*Buffer); {
	case slot.alignment == 0:
		return b.bindImage(entry, slot, *v)
	case slot.Kind == spirv.StorageTexelBuffer || slot.Kind == spirv.UniformTexelBuffer:
		return b.bindTexels(entry, slot, *v)
	case buffer == nil:
		return fmt.Errorf("expected a buffer, got %s", *v)
	default:
		return b.bindBuffer(entry, slot, p.block, buffer)
	}
}

// fit is a kind of buffer that a slot has taken, and how. The next is mostly alike, and then needs no check.
type fit struct {
	element        *layout.Type
	size, block    int
	shown, padding int // the bytes that are bound, and those that they lack
}

func (b *binder) bindBuffer(entry *bound, slot *slot, block int, buffer *Buffer) (err error) {
	if err := buffer.usableOn(b.d); err != nil {
		return err
	}
	last := &b.code.fits[entry.slot]
	if last.element != buffer.typ || last.size != buffer.size || last.block != block {
		if *last, err = b.fit(slot, block, buffer); err != nil {
			return err
		}
	}
	entry.span, entry.padding = buffer.part(0, last.shown), last.padding
	return nil
}

func (b *binder) fit(slot *slot, block int, buffer *Buffer) (fit, error) {
	d, element := b.d, buffer.typ
	if b.code.untyped {
		element = layout.Raw
	}
	t := slot.Blocks[max(block, 0)].Type
	err := layout.Binds(t, element, buffer.size)
	for i := 1; err != nil && block == anyBlock && i < len(slot.Blocks); i++ {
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
