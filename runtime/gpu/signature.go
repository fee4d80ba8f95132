package gpu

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

// signature is a shader's interface, arranged for binding arguments by name.
type signature struct {
	slots   []slot
	members []member
	push    valueBlock
	params  map[string]param
	numbers map[int]param   // the bindings of set 0
	groups  map[string]bool // "light" where there is a "light.shadow": Slang's structs that hold resources

	samplings   []spirv.Sampling
	hasSamplers bool

	pushSize int // op.data holds the push constants,
	dataSize int // and then room for each uniform block
}

// slot is one binding.
type slot struct {
	*spirv.Binding
	valueBlock                // of a uniform block that can be given by value
	scope        hazard.Scope // how the shader uses it
	name         string
	hasAddresses bool
	alignment    int // of a buffer's offset; 0 for images and samplers
	granule      int // the device bounds a buffer in steps of this
}

// valueBlock is the push constants or a uniform block.
type valueBlock struct {
	block                *spirv.Block
	dataOffset, dataSize int
	firstMember          int
}

// member is a member of a valueBlock.
type member struct {
	name   string
	typ    *layout.Type
	offset int // in op.data
	slot   int
	used   bool
}

// param is what a key of the arguments stands for.
type param struct {
	slot   int // or pushSlot
	block  int // of the slot's blocks, or anyBlock
	member int // or wholeBlock
	standing
}

// standing is how a name fares against others that are spelt alike.
type standing struct {
	strong    bool // it wins over those of types and members
	ambiguous bool // two blocks have it
}

const (
	pushSlot   = -1
	anyBlock   = -1
	wholeBlock = -1
)

func newSignature(shader *spirv.Interface, info *Info) *signature {
	s := &signature{samplings: shader.Samplings, params: map[string]param{}, numbers: map[int]param{}, groups: map[string]bool{}}
	if push := shader.Push; push != nil {
		s.push = s.addValueBlock(push, pushSlot)
		s.pushSize = s.dataSize
		s.addNames(push, pushSlot, 0)
		s.addName("push_constant", param{slot: pushSlot, member: wholeBlock, standing: standing{strong: true}})
	}
	for index := range shader.Bindings {
		b := &shader.Bindings[index]
		s.slots = append(s.slots, newSlot(b, info))
		s.hasSamplers = s.hasSamplers || b.Kind == spirv.Sampler || b.Kind == spirv.CombinedImageSampler
		if b.Kind == spirv.UniformBuffer && !b.IsArray && b.Blocks[0].Type.Size <= info.Limits.MaxUniformBufferRange {
			s.slots[index].valueBlock = s.addValueBlock(&b.Blocks[0], index)
		}
		for block := range b.Blocks {
			s.addNames(&b.Blocks[block], index, block)
		}
		byNumber := param{slot: index, block: anyBlock, member: wholeBlock, standing: standing{strong: true}}
		s.addName(fmt.Sprintf("%d.%d", b.Set, b.Binding), byNumber)
		if b.Set == 0 {
			s.numbers[int(b.Binding)] = byNumber
		}
	}
	s.addGroups()
	return s
}

// addGroups finds the groups, and gives the values in each their paths, as its resources have.
func (s *signature) addGroups() {
	for _, slot := range s.slots {
		for at, letter := range slot.Blocks[0].Name {
			if letter == '.' {
				s.groups[slot.Blocks[0].Name[:at]] = true
			}
		}
	}
	for i, m := range s.members {
		if block := s.values(m.slot).block; s.groups[block.Name] {
			s.addName(block.Name+"."+m.name, param{slot: m.slot, member: i, standing: standing{strong: true}})
		}
	}
}

func newSlot(b *spirv.Binding, info *Info) slot {
	first := &b.Blocks[0]
	s := slot{Binding: b, granule: 1}
	s.name = cmp.Or(blockName(first), fmt.Sprintf("%d.%d", b.Set, b.Binding))
	switch b.Kind {
	case spirv.StorageBuffer:
		s.hasAddresses = slices.ContainsFunc(b.Blocks, func(block spirv.Block) bool { return holdsAddresses(block.Type) })
		s.alignment = info.Limits.MinStorageBufferOffsetAlignment
		if info.Features["robust_buffer_access2"] {
			s.granule = max(1, int(hardware.Physical(info).RobustStorageAlignment))
		}
	case spirv.UniformBuffer:
		s.alignment = info.Limits.MinUniformBufferOffsetAlignment
	case spirv.StorageTexelBuffer, spirv.UniformTexelBuffer:
		s.alignment = info.Limits.MinTexelBufferOffsetAlignment
	default:
	}
	switch {
	case b.Kind == spirv.UniformBuffer:
		s.scope = hazard.UniformRead
	case b.Reads && b.Writes:
		s.scope = hazard.KernelRead.With(hazard.KernelWrite)
	case b.Writes:
		s.scope = hazard.KernelWrite
	default:
		s.scope = hazard.KernelRead
	}
	return s
}

func blockName(b *spirv.Block) string { return cmp.Or(b.Name, onlyMember(b), b.TypeName) }

// onlyMember is the name of a block's only member, unless that is a number that stands in for a stripped name.
func onlyMember(b *spirv.Block) string {
	if b.Type == nil || len(b.Type.Fields) != 1 || b.Type.Fields[0].Name == "0" {
		return ""
	}
	return b.Type.Fields[0].Name
}

func (s *signature) addValueBlock(b *spirv.Block, slot int) valueBlock {
	values := valueBlock{b, s.dataSize, layout.RoundUp(b.Type.Size, 4), len(s.members)}
	if slot != pushSlot {
		values.dataSize = layout.RoundUp(values.dataSize, 16)
	}
	s.dataSize += values.dataSize
	for i, field := range b.Type.Fields {
		s.addName(field.Name, param{slot: slot, member: len(s.members)})
		s.members = append(s.members, member{field.Name, field.Type, values.dataOffset + field.Offset, slot, b.Used && b.UsedFields[i]})
	}
	return values
}

func (s *signature) addNames(b *spirv.Block, slot, block int) {
	s.addName(b.Name, param{slot: slot, block: block, member: wholeBlock, standing: standing{strong: true}})
	s.addName(b.TypeName, param{slot: slot, block: block, member: wholeBlock})
	s.addName(onlyMember(b), param{slot: slot, block: block, member: wholeBlock})
}

// addName lets an instance's name win over those of types and members, which several blocks may share.
func (s *signature) addName(name string, p param) {
	old, taken := s.params[name]
	switch {
	case name == "":
	case !taken || p.strong && !old.strong:
		s.params[name] = p
	case old.slot != p.slot && old.strong == p.strong:
		old.ambiguous = true
		s.params[name] = old
	}
}

func (s *signature) values(slot int) *valueBlock {
	if slot == pushSlot {
		return &s.push
	}
	return &s.slots[slot].valueBlock
}

func (s *signature) lookup(key layout.Key) (param, error) {
	if key.IsIndex {
		p, found := s.numbers[key.Index]
		if !found {
			return p, fmt.Errorf("unknown argument [%d]: set 0 has no binding %d; arguments go by name, as in {x = x}", key.Index, key.Index)
		}
		return p, nil
	}
	p, found := s.params[key.Name]
	if !found {
		names := slices.Sorted(maps.Keys(s.params))
		if i := slices.IndexFunc(names, key.Matches); i >= 0 {
			return s.lookup(layout.Key{Name: names[i]})
		}
		if len(names) > 0 && !slices.ContainsFunc(names, isDeclaredName) {
			return p, fmt.Errorf("unknown argument '%s': the shader has no names, as after glslc -O without -g; give bindings by "+
				`number, as in {[0] = x, ["1.0"] = y} for set 0 and set 1, and push constants as a list, as in push_constant = {2, 0.5}`, key.Name)
		}
		var usual []string
		for _, argument := range s.arguments() {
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

// required tells whether the shader uses an input. Inputs are numbered slots first, then members.
func (s *signature) required(input int) bool {
	if input < len(s.slots) {
		return s.slots[input].Used
	}
	return s.members[input-len(s.slots)].used
}

// sameAs tells whether arguments that were bound for one signature serve the other.
func (s *signature) sameAs(other *signature) bool {
	sameBlock := func(a, b spirv.Block) bool { return reflect.DeepEqual(a.Type, b.Type) }
	sameSlot := func(a, b slot) bool {
		return a.Kind == b.Kind && a.IsArray == b.IsArray && a.Count == b.Count && a.Image == b.Image && slices.EqualFunc(a.Blocks, b.Blocks, sameBlock)
	}
	isNew := func(sampling spirv.Sampling) bool { return !slices.Contains(s.samplings, sampling) } // its sampler may not suit
	return !slices.ContainsFunc(other.samplings, isNew) && maps.Equal(s.params, other.params) && slices.EqualFunc(s.slots, other.slots, sameSlot) &&
		(s.push.block == nil || sameBlock(*s.push.block, *other.push.block))
}

// holdsAddresses tells whether a type has room for the address of a buffer.
func holdsAddresses(t *layout.Type) bool {
	return t != nil && (t.Scalar == layout.Address || holdsAddresses(t.Elem) ||
		slices.ContainsFunc(t.Fields, func(f layout.Field) bool { return holdsAddresses(f.Type) }))
}

// place returns the set and the number of the binding.
func (s *slot) place() spirv.Place { return spirv.Place{Set: s.Set, Binding: s.Binding.Binding} }
