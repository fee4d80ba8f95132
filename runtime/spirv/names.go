package spirv

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// label names a variable in errors.
func (m *Module) label(variable uint32) string {
	instance, typeName := m.blockNames(variable)
	if name := cmp.Or(instance, typeName); name != "" {
		return name
	}
	if binding, ok := m.decoration(variable, whole, decorBinding); ok {
		return fmt.Sprint("binding ", binding)
	}
	return fmt.Sprint("variable ", variable)
}

// blockNames returns the names of a variable and its block as a user would type them.
func (m *Module) blockNames(variable uint32) (instance, typeName string) {
	instance, typeName = m.name(variable), m.sourceName(m.name(m.blockType(variable).id))
	if buffer, ok := strings.CutPrefix(instance, "counter.var."); ok { // DXC's name for glslang's buffer@count
		instance = buffer + "@count"
	}
	if m.madeUpBlocks && instance != "" {
		typeName = "" // compilers make it up, and share it between buffers
	}
	tidy := func(name string) string { return strings.ReplaceAll(strings.TrimPrefix(name, "$"), "@", "_") }
	return tidy(instance), tidy(typeName)
}

// fieldName names a member of a variable's block. HLSL's buffers have one, which goes by the buffer's name.
func (m *Module) fieldName(variable uint32, member int) string {
	t := m.blockType(variable)
	name := m.names[target{t.id, member}]
	if instance, _ := m.blockNames(variable); instance != "" && (strings.HasPrefix(name, "@") || m.madeUpBlocks && name == "") {
		return instance
	}
	return m.memberName(t.id, member)
}

func (m *Module) memberName(structure uint32, member int) string {
	return cmp.Or(m.names[target{structure, member}], strconv.Itoa(member))
}

// A path is an expression as in the source, cut where the values of its indices go.
type path []string

func (p path) fill(indices []uint32) string {
	text := p[0]
	for i, rest := range p[1:] {
		index := "..."
		if i < len(indices) {
			index = fmt.Sprint(int32(indices[i]))
		}
		text += "[" + index + "]" + rest
	}
	return text
}

// pathTo names what an operand's first indices select.
func (m *Module) pathTo(o operand, levels int) path {
	t := m.pointee(o.root)
	instance, typeName := m.blockNames(o.root)
	p := path{instance}
	if instance == "" && (levels == 0 || t.op != opTypeStruct || o.class == classPhysical) {
		p[0] = cmp.Or(typeName, m.label(o.root))
	}
	for _, index := range o.indices[:levels] {
		if t.op == opTypeStruct {
			member, _ := m.literal(index)
			name := m.names[target{t.id, int(member)}]
			if p[0] == "" && name == "" {
				p[0] = m.label(o.root)
			}
			// The only member of a buffer from HLSL, or of a stripped one, has no name to add.
			if name != "" && name[0] != '@' || len(t.args) > 1 {
				last := &p[len(p)-1]
				*last += "." + m.memberName(t.id, int(member))
				if len(p) == 1 {
					*last = strings.TrimPrefix(*last, ".")
				}
			}
		} else {
			p = append(p, "")
		}
		t = m.part(t, index)
	}
	return p
}

// arrayLabel names an array type in errors, by a variable or a member that is one or holds one.
func (m *Module) arrayLabel(array *instruction) string {
	holds := func(t *instruction) bool {
		for t != array && t.op.isArray() {
			t = m.def(t.arg(0))
		}
		return t == array
	}
	for _, in := range m.instructions() {
		if (in.op == opVariable || in.op == opFunctionParameter) && m.name(in.id) != "" && holds(m.pointee(in.id)) {
			return m.name(in.id)
		}
		for member := 0; in.op == opTypeStruct && member < len(in.args); member++ {
			if holds(m.def(in.args[member])) {
				return m.memberName(in.id, member)
			}
		}
	}
	return "a type"
}
