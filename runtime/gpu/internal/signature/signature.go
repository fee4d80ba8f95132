// Package signature describes what a kernel takes. It finds the binding or the value that an argument's name stands for,
// and the specialization constants that options set. It needs no open device.
package signature

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hardware"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spell"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// Signature is a shader's interface, arranged for binding arguments by name.
type Signature struct {
	Slots   []Slot
	Members []Member
	push    ValueBlock
	Params  map[string]Param
	numbers map[int]Param   // the bindings of set 0
	Groups  map[string]bool // "light" where there is a "light.shadow": Slang's structs that hold resources

	Samplings   []spirv.Sampling
	HasSamplers bool

	PushSize int // the bytes of a dispatch's values start with the push constants,
	DataSize int // and go on with room for each uniform block
}

// Slot is one binding.
type Slot struct {
	*spirv.Binding
	ValueBlock                // of a uniform block that can be given by value
	Scope        hazard.Scope // how the shader uses it
	Name         string
	HasAddresses bool
	Alignment    int // of a buffer's offset; 0 for images and samplers
	Granule      int // the device rounds a binding's size up to a multiple of this
}

// ValueBlock is the push constants or a uniform block.
type ValueBlock struct {
	Block                *spirv.Block
	DataOffset, DataSize int
	FirstMember          int
}

// Member is a member of a ValueBlock.
type Member struct {
	Name   string
	Type   *layout.Type
	Offset int // in the bytes of a dispatch's values
	Slot   int
	Used   bool
}

// Param is what a key of the arguments stands for.
type Param struct {
	Slot   int // or PushSlot
	Block  int // of the slot's blocks, or AnyBlock
	Member int // or WholeBlock

	strong    bool // the name wins over a type's or a member's that is spelt alike
	ambiguous bool // two blocks have the name
}

// Special values of a Param's fields.
const (
	PushSlot   = -1
	AnyBlock   = -1
	WholeBlock = -1
)

// New arranges a shader's interface for a device's limits.
func New(shader *spirv.Interface, info *hardware.Info) *Signature {
	s := &Signature{Samplings: shader.Samplings, Params: map[string]Param{}, numbers: map[int]Param{}, Groups: map[string]bool{}}
	if push := shader.Push; push != nil {
		s.push = s.addValueBlock(push, PushSlot)
		s.PushSize = s.DataSize
		s.addNames(push, PushSlot, 0)
		s.addName("push_constant", Param{Slot: PushSlot, Member: WholeBlock, strong: true})
	}
	for index := range shader.Bindings {
		b := &shader.Bindings[index]
		s.Slots = append(s.Slots, newSlot(b, info))
		s.HasSamplers = s.HasSamplers || b.Kind == spirv.Sampler || b.Kind == spirv.CombinedImageSampler
		if b.Kind == spirv.UniformBuffer && !b.IsArray && b.Blocks[0].Type.Size <= info.Limits.MaxUniformBufferRange {
			s.Slots[index].ValueBlock = s.addValueBlock(&b.Blocks[0], index)
		}
		for block := range b.Blocks {
			s.addNames(&b.Blocks[block], index, block)
		}
		byNumber := Param{Slot: index, Block: AnyBlock, Member: WholeBlock, strong: true}
		s.addName(fmt.Sprintf("%d.%d", b.Set, b.Binding), byNumber)
		if b.Set == 0 {
			s.numbers[int(b.Binding)] = byNumber
		}
	}
	s.addGroups()
	return s
}

// addGroups fills in Groups. A group's resources have names such as "light.shadow", and its values get such names too.
func (s *Signature) addGroups() {
	for _, slot := range s.Slots {
		for at, letter := range slot.Blocks[0].Name {
			if letter == '.' {
				s.Groups[slot.Blocks[0].Name[:at]] = true
			}
		}
	}
	for i, m := range s.Members {
		if block := s.Values(m.Slot).Block; s.Groups[block.Name] {
			s.addName(block.Name+"."+m.Name, Param{Slot: m.Slot, Member: i, strong: true})
		}
	}
}

func newSlot(b *spirv.Binding, info *hardware.Info) Slot {
	first := &b.Blocks[0]
	s := Slot{Binding: b, Granule: 1}
	s.Name = cmp.Or(BlockName(first), fmt.Sprintf("%d.%d", b.Set, b.Binding))
	switch b.Kind {
	case spirv.StorageBuffer:
		s.HasAddresses = slices.ContainsFunc(b.Blocks, func(block spirv.Block) bool { return HoldsAddresses(block.Type) })
		s.Alignment = info.Limits.MinStorageBufferOffsetAlignment
		if info.Features["robust_buffer_access2"] {
			s.Granule = max(1, int(hardware.Physical(info).RobustStorageAlignment))
		}
	case spirv.UniformBuffer:
		s.Alignment = info.Limits.MinUniformBufferOffsetAlignment
	case spirv.StorageTexelBuffer, spirv.UniformTexelBuffer:
		s.Alignment = info.Limits.MinTexelBufferOffsetAlignment
	default:
	}
	switch {
	case b.Kind == spirv.UniformBuffer:
		s.Scope = hazard.UniformRead
	case b.Reads && b.Writes:
		s.Scope = hazard.KernelRead.With(hazard.KernelWrite)
	case b.Writes:
		s.Scope = hazard.KernelWrite
	default:
		s.Scope = hazard.KernelRead
	}
	return s
}

// BlockName is what messages call a block.
func BlockName(b *spirv.Block) string { return cmp.Or(b.Name, onlyMember(b), b.TypeName) }

// onlyMember is the name of a block's only member, unless that is a number that stands in for a stripped name.
func onlyMember(b *spirv.Block) string {
	if b.Type == nil || len(b.Type.Fields) != 1 || b.Type.Fields[0].Name == "0" {
		return ""
	}
	return b.Type.Fields[0].Name
}

func (s *Signature) addValueBlock(b *spirv.Block, slot int) ValueBlock {
	values := ValueBlock{b, s.DataSize, layout.RoundUp(b.Type.Size, 4), len(s.Members)}
	if slot != PushSlot {
		values.DataSize = layout.RoundUp(values.DataSize, 16)
	}
	s.DataSize += values.DataSize
	for i, field := range b.Type.Fields {
		s.addName(field.Name, Param{Slot: slot, Member: len(s.Members)})
		s.Members = append(s.Members, Member{field.Name, field.Type, values.DataOffset + field.Offset, slot, b.Used && b.UsedFields[i]})
	}
	return values
}

func (s *Signature) addNames(b *spirv.Block, slot, block int) {
	s.addName(b.Name, Param{Slot: slot, Block: block, Member: WholeBlock, strong: true})
	s.addName(b.TypeName, Param{Slot: slot, Block: block, Member: WholeBlock})
	s.addName(onlyMember(b), Param{Slot: slot, Block: block, Member: WholeBlock})
}

// addName lets an instance's name win over those of types and members, which several blocks may share.
func (s *Signature) addName(name string, p Param) {
	old, taken := s.Params[name]
	switch {
	case name == "":
	case !taken || p.strong && !old.strong:
		s.Params[name] = p
	case old.Slot != p.Slot && old.strong == p.strong:
		old.ambiguous = true
		s.Params[name] = old
	}
}

// Values returns the block of values in a slot, which may be PushSlot.
func (s *Signature) Values(slot int) *ValueBlock {
	if slot == PushSlot {
		return &s.push
	}
	return &s.Slots[slot].ValueBlock
}

// Lookup returns what a name or a binding's number stands for.
func (s *Signature) Lookup(key layout.Key) (Param, error) {
	if key.IsIndex {
		p, found := s.numbers[key.Index]
		if !found {
			return p, fmt.Errorf("unknown argument [%d]: set 0 has no binding %d; arguments go by name, as in {x = x}", key.Index, key.Index)
		}
		return p, nil
	}
	p, found := s.Params[key.Name]
	if !found {
		names := slices.Sorted(maps.Keys(s.Params))
		if i := slices.IndexFunc(names, key.Matches); i >= 0 {
			return s.Lookup(layout.Key{Name: names[i]})
		}
		if len(names) > 0 && !slices.ContainsFunc(names, isDeclaredName) {
			return p, fmt.Errorf("unknown argument '%s': the shader has no names, as after glslc -O without -g; give bindings by "+
				`number, as in {[0] = x, ["1.0"] = y} for set 0 and set 1, and push constants as a list, as in push_constant = {2, 0.5}`, key.Name)
		}
		var usual []string
		for _, argument := range s.Arguments() {
			usual = append(usual, argument.Name)
		}
		if spell.Nearest(key.Name, usual) != "" || spell.Nearest(key.Name, names) == "" {
			names = usual
		}
		return p, spell.Unknown("argument", key.Name, names)
	}
	if p.ambiguous {
		return p, fmt.Errorf("'%s' is a name in more than one block; use the block's instance name, or its \"set.binding\"", key.Name)
	}
	return p, nil
}

// isDeclaredName tells a shader's own names from those that stand in for them.
func isDeclaredName(name string) bool { return name != "push_constant" && name[0] > '9' }

// Required tells whether the shader uses an input. Inputs are numbered slots first, then members.
func (s *Signature) Required(input int) bool {
	if input < len(s.Slots) {
		return s.Slots[input].Used
	}
	return s.Members[input-len(s.Slots)].Used
}

// SameAs tells whether arguments that were bound for one signature serve the other.
func (s *Signature) SameAs(other *Signature) bool {
	sameBlock := func(a, b spirv.Block) bool { return reflect.DeepEqual(a.Type, b.Type) }
	sameSlot := func(a, b Slot) bool {
		return a.Kind == b.Kind && a.IsArray == b.IsArray && a.Count == b.Count && a.Image == b.Image && slices.EqualFunc(a.Blocks, b.Blocks, sameBlock)
	}
	isNew := func(sampling spirv.Sampling) bool { return !slices.Contains(s.Samplings, sampling) } // its sampler may not suit
	return !slices.ContainsFunc(other.Samplings, isNew) && maps.Equal(s.Params, other.Params) && slices.EqualFunc(s.Slots, other.Slots, sameSlot) &&
		(s.push.Block == nil || sameBlock(*s.push.Block, *other.push.Block))
}

// HoldsAddresses tells whether a type has room for the address of a buffer.
func HoldsAddresses(t *layout.Type) bool {
	return t != nil && (t.Scalar == layout.Address || HoldsAddresses(t.Elem) ||
		slices.ContainsFunc(t.Fields, func(f layout.Field) bool { return HoldsAddresses(f.Type) }))
}

// Place returns the set and the number of the binding.
func (s *Slot) Place() spirv.Place { return spirv.Place{Set: s.Set, Binding: s.Binding.Binding} }
