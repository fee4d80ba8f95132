package gpu

import (
	"fmt"
	"math"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// Argument describes one thing that a kernel takes.
type Argument struct {
	Name string `json:"name"`
	// Kind is "push constant", "uniform" (a member of a uniform block), or the kind of a binding.
	Kind    string `json:"kind"`
	Type    string `json:"type"`
	Set     int    `json:"set"`     // -1 for a push constant
	Binding int    `json:"binding"` // likewise
	Offset  int    `json:"offset"`  // of a member, in its block
	Count   int    `json:"count"`   // of descriptors; 0 for any number
	Access  string `json:"access"`  // read, write or read_write
	Used    bool   `json:"used"`
}

// String returns the name and what it takes, such as "x: f32 storage buffer" or "a: f32".
func (a Argument) String() string {
	if a.Kind == "push constant" || a.Kind == "uniform" {
		return a.Name + ": " + a.Type
	}
	return a.Name + ": " + strings.TrimSpace(a.Type+" "+a.Kind)
}

// Arguments is [Kernel.Arguments] for a reflected shader, with no device. The first are those of shader.Bindings.
func Arguments(shader *spirv.Interface) []Argument {
	return newSignature(shader, &Info{Limits: Limits{MaxUniformBufferRange: math.MaxInt}}).arguments()
}

func (s *signature) arguments() []Argument {
	var list []Argument
	for _, slot := range s.slots {
		a := Argument{
			Name: slot.name, Kind: slot.Kind.String(), Type: slot.Image.Format, Set: int(slot.Set), Binding: int(slot.Binding.Binding),
			Count: slot.Count, Access: "read", Used: slot.Used,
		}
		if t := slot.Blocks[0].Type; t != nil {
			a.Type = t.Element().String()
		}
		if slot.Writes && slot.Reads {
			a.Access = "read_write"
		} else if slot.Writes {
			a.Access = "write"
		}
		list = append(list, a)
	}
	for _, m := range s.members {
		a := Argument{
			Name: m.name, Kind: "push constant", Type: m.typ.String(), Set: -1, Binding: -1,
			Offset: m.offset - s.values(m.slot).dataOffset, Count: 1, Access: "read", Used: m.used,
		}
		if m.slot != pushSlot {
			a.Kind, a.Set, a.Binding = "uniform", list[m.slot].Set, list[m.slot].Binding
			if a.Name == list[m.slot].Name {
				continue
			}
		}
		list = append(list, a)
	}
	return list
}

// typeOf is gpu.Kernel.Type.
func (s *signature) typeOf(name string) (*layout.Type, error) {
	p, err := s.lookup(layout.Key{Name: name})
	if err != nil {
		return nil, err
	}
	var block *layout.Type
	switch {
	case p.member != wholeBlock && (p.slot == pushSlot || len(s.values(p.slot).block.Type.Fields) > 1):
		return s.members[p.member].typ, nil
	case p.slot == pushSlot:
		block = s.push.block.Type
	default:
		block = s.slots[p.slot].Blocks[max(p.block, 0)].Type
		if block == nil {
			return nil, fmt.Errorf("'%s' is a %s, which has a format and no type", name, s.slots[p.slot].Kind)
		}
	}
	if element := block.Element(); element != block {
		return element, nil
	}
	whole := *block
	whole.Block = true
	return &whole, nil
}
