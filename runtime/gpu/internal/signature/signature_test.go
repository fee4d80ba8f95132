package signature

import (
	"strings"
	"testing"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv"
)

func block(instance, typeName string, members ...string) spirv.Block {
	b := spirv.Block{Name: instance, TypeName: typeName, Type: &layout.Type{Kind: layout.KindStruct, Size: 4 * len(members)}, Used: true}
	for i, name := range members {
		b.Type.Fields = append(b.Type.Fields, layout.Field{Name: name, Offset: 4 * i, Type: layout.Of(layout.F32)})
		b.UsedFields = append(b.UsedFields, name != "unused")
	}
	return b
}

func example() *spirv.Interface {
	binding := func(set, number uint32, kind spirv.BindingKind, b spirv.Block) spirv.Binding {
		return spirv.Binding{Set: set, Binding: number, Kind: kind, Count: 1, Used: true, Reads: true, Blocks: []spirv.Block{b}}
	}
	return &spirv.Interface{Push: new(block("", "Push", "scale", "unused", "x")), Bindings: []spirv.Binding{
		binding(0, 0, spirv.StorageBuffer, block("x", "X", "data")),
		binding(0, 3, spirv.StorageBuffer, block("", "Y", "data")),
		binding(1, 0, spirv.UniformBuffer, block("view", "View", "near", "far")),
	}}
}

func TestNamesFindTheirArguments(t *testing.T) {
	s := WithoutLimits(example())
	for key, want := range map[layout.Key][2]int{ // the slot and the member
		{Name: "x"}: {0, WholeBlock}, {Name: "Y"}: {1, WholeBlock}, {Index: 3, IsIndex: true}: {1, WholeBlock},
		{Name: "1.0"}: {2, WholeBlock}, {Name: "far"}: {2, 4}, {Name: "Scale", AnyCase: true}: {PushSlot, 0},
		{Name: "push_constant"}: {PushSlot, WholeBlock},
	} {
		if p, err := s.Lookup(key); err != nil || [2]int{p.Slot, p.Member} != want {
			t.Errorf("%+v gives %+v and %v, want %v", key, p, err, want)
		}
	}
	for key, want := range map[layout.Key]string{
		{Name: "data"}: "more than one block", {Name: "scael"}: "'scale'", {Index: 1, IsIndex: true}: "no binding 1",
	} {
		if _, err := s.Lookup(key); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %q", key, err, want)
		}
	}
}

func TestUniformValuesFollowThePushConstants(t *testing.T) {
	s := WithoutLimits(example())
	if got := [3]int{s.PushSize, s.Members[4].Offset, s.DataSize}; got != [3]int{12, 16, 28} {
		t.Errorf("the push size, the offset of far and the whole size are %v", got)
	}
	if !s.Required(len(s.Slots)) || s.Required(len(s.Slots)+1) {
		t.Error("only the members that the shader uses are required")
	}
}

func TestOnlyChangesToArgumentsMakeAnotherSignature(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*spirv.Interface)
		same bool
	}{
		"access":       {func(i *spirv.Interface) { i.Bindings[0].Writes = true }, true},
		"name":         {func(i *spirv.Interface) { i.Bindings[0].Blocks[0].Name = "z" }, false},
		"type":         {func(i *spirv.Interface) { i.Push.Type.Fields[0].Type = layout.Of(layout.U32) }, false},
		"no push":      {func(i *spirv.Interface) { i.Push = nil }, false},
		"one the less": {func(i *spirv.Interface) { i.Bindings = i.Bindings[:2] }, false},
	} {
		edited := example()
		c.edit(edited)
		if same := WithoutLimits(example()).SameAs(WithoutLimits(edited)); same != c.same {
			t.Errorf("%s: SameAs is %v", name, same)
		}
	}
}
