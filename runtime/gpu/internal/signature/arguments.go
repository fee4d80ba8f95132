package signature

import (
	"fmt"
	"math"
	"strings"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hardware"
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

// WithoutLimits is New where there is no device.
func WithoutLimits(shader *spirv.Interface) *Signature {
	return New(shader, &hardware.Info{Limits: hardware.Limits{MaxUniformBufferRange: math.MaxInt}})
}

// Arguments lists the bindings, and then the members that are given by value.
func (s *Signature) Arguments() []Argument {
	var list []Argument
	for _, slot := range s.Slots {
		a := Argument{
			Name: slot.Name, Kind: slot.Kind.String(), Type: slot.Image.Format, Set: int(slot.Set), Binding: int(slot.Binding.Binding),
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
	for _, m := range s.Members {
		a := Argument{
			Name: m.Name, Kind: "push constant", Type: m.Type.String(), Set: -1, Binding: -1,
			Offset: m.Offset - s.Values(m.Slot).DataOffset, Count: 1, Access: "read", Used: m.Used,
		}
		if m.Slot != PushSlot {
			a.Kind, a.Set, a.Binding = "uniform", list[m.Slot].Set, list[m.Slot].Binding
			if a.Name == list[m.Slot].Name {
				continue
			}
		}
		list = append(list, a)
	}
	return list
}

// TypeOf returns the type for a buffer that binds to an argument, or that of a member.
func (s *Signature) TypeOf(name string) (*layout.Type, error) {
	p, err := s.Lookup(layout.Key{Name: name})
	if err != nil {
		return nil, err
	}
	var block *layout.Type
	switch {
	case p.Member != WholeBlock && (p.Slot == PushSlot || len(s.Values(p.Slot).Block.Type.Fields) > 1):
		return s.Members[p.Member].Type, nil
	case p.Slot == PushSlot:
		block = s.push.Block.Type
	default:
		block = s.Slots[p.Slot].Blocks[max(p.Block, 0)].Type
		if block == nil {
			return nil, fmt.Errorf("'%s' is a %s, which has a format and no type", name, s.Slots[p.Slot].Kind)
		}
	}
	if element := block.Element(); element != block {
		return element, nil
	}
	whole := *block
	whole.Block = true
	return &whole, nil
}
