package ir

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Label names a variable in errors.
func (m *Module) Label(variable uint32) string {
	instance, typeName := m.BlockNames(variable)
	if name := cmp.Or(instance, typeName); name != "" {
		return name
	}
	if binding, ok := m.Decoration(variable, Whole, DecorBinding); ok {
		return fmt.Sprint("binding ", binding)
	}
	return fmt.Sprint("variable ", variable)
}

// BlockNames returns the names of a variable and its block as a user would type them.
func (m *Module) BlockNames(variable uint32) (instance, typeName string) {
	instance, typeName = m.Name(variable), m.SourceName(m.Name(m.BlockType(variable).ID))
	if buffer, ok := strings.CutPrefix(instance, "counter.var."); ok { // DXC's name for glslang's buffer@count
		instance = buffer + "@count"
	}
	if m.madeUpBlocks && instance != "" {
		typeName = "" // compilers make it up, and share it between buffers
	}
	tidy := func(name string) string { return strings.ReplaceAll(strings.TrimPrefix(name, "$"), "@", "_") }
	return tidy(instance), tidy(typeName)
}

// FieldName names a member of a variable's block. HLSL's buffers have one, which goes by the buffer's name.
func (m *Module) FieldName(variable uint32, member int) string {
	t := m.BlockType(variable)
	name := m.Names[Target{t.ID, member}]
	if instance, _ := m.BlockNames(variable); instance != "" && (strings.HasPrefix(name, "@") || m.madeUpBlocks && name == "") {
		return instance
	}
	return m.MemberName(t.ID, member)
}

// MemberName returns the name of a struct's member, or its number where it has none.
func (m *Module) MemberName(structure uint32, member int) string {
	return cmp.Or(m.Names[Target{structure, member}], strconv.Itoa(member))
}

// ArrayLabel names an array type in errors, by a variable or a member that is one or holds one.
func (m *Module) ArrayLabel(array *Instruction) string {
	holds := func(t *Instruction) bool {
		for t != array && t.Op.IsArray() {
			t = m.Def(t.Arg(0))
		}
		return t == array
	}
	for _, in := range m.Instructions() {
		if (in.Op == OpVariable || in.Op == OpFunctionParameter) && m.Name(in.ID) != "" && holds(m.Pointee(in.ID)) {
			return m.Name(in.ID)
		}
		for member := 0; in.Op == OpTypeStruct && member < len(in.Args); member++ {
			if holds(m.Def(in.Args[member])) {
				return m.MemberName(in.ID, member)
			}
		}
	}
	return "a type"
}
