package spirv

import (
	"path/filepath"
	"slices"
)

// Resource is a variable that has a binding number. Unlike bindings, resources need not make sense together.
type Resource struct {
	ID           uint32
	Name         string
	Set, Binding uint32
	Opaque       bool // an image, a sampler or a texel buffer
}

// Resources returns the module's resources, in the order in which it numbers them.
func (m *Module) Resources() []Resource {
	var all []Resource
	for _, in := range m.sections[sectionAnnotations] {
		if id := in.arg(0); in.setsBinding() {
			set, binding, _ := m.slotOf(id)
			all = append(all, Resource{id, m.name(id), set, binding, m.def(id).arg(0) == classUniformConstant})
		}
	}
	return all
}

func (in *instruction) setsBinding() bool {
	return in.op == opDecorate && in.arg(1) == decorBinding && len(in.args) == 3
}

// Editor makes a changed copy of a module. Its methods return it, so that changes can be chained.
type Editor struct {
	b     builder // looks things up in the module as it was, and holds what is added
	parts [sectionCount + 1][]*instruction
}

// functionsPart follows the sections in Editor.parts.
const functionsPart = sectionCount

// Edit starts a copy of the module.
func (m *Module) Edit() *Editor {
	e := &Editor{b: newBuilder(m)}
	for i, section := range m.sections {
		e.parts[i] = slices.Clone(section)
	}
	for _, f := range m.functions {
		e.parts[functionsPart] = append(e.parts[functionsPart], f.body...)
	}
	return e
}

// Code returns the copy.
func (e *Editor) Code() []byte {
	var all []*instruction
	for i, added := range e.b.added {
		all = append(append(all, e.parts[i]...), added...)
	}
	return e.b.encode(e.b.nextID, slices.Concat(all, e.parts[functionsPart], e.b.helpers))
}

// replace puts what change returns in the place of each instruction of a part; nil removes it.
func (e *Editor) replace(part int, change func(*instruction) *instruction) *Editor {
	kept := e.parts[part][:0]
	for _, in := range e.parts[part] {
		if changed := change(in); changed != nil {
			kept = append(kept, changed)
		}
	}
	e.parts[part] = kept
	return e
}

// RenameEntry names the entry point of a module that has only one.
func (e *Editor) RenameEntry(name string) *Editor {
	return e.replace(sectionHeading, func(in *instruction) *instruction {
		if in.op != opEntryPoint {
			return in
		}
		_, afterName := in.text(2)
		return &instruction{op: in.op, args: slices.Concat(in.args[:2], textWords(name), in.args[afterName:])}
	})
}

// DropEntries removes entry points by name. Their functions stay, and are never run.
func (e *Editor) DropEntries(unwanted func(name string) bool) *Editor {
	dropped := map[uint32]bool{}
	return e.replace(sectionHeading, func(in *instruction) *instruction {
		if name, _ := in.text(2); in.op == opEntryPoint && unwanted(name) {
			dropped[in.arg(1)] = true
			return nil
		}
		if in.setsMode() && dropped[in.arg(0)] {
			return nil
		}
		return in
	})
}

func (in *instruction) setsMode() bool { return in.op == opExecutionMode || in.op == opExecutionModeId }

// Rebind puts each of the resources at its Binding.
func (e *Editor) Rebind(resources []Resource) *Editor {
	bindings := map[uint32]uint32{}
	for _, r := range resources {
		bindings[r.ID] = r.Binding
	}
	return e.replace(sectionAnnotations, func(in *instruction) *instruction {
		if binding, given := bindings[in.arg(0)]; given && in.setsBinding() {
			return in.with(2, binding)
		}
		return in
	})
}

// BindUnbound gives a binding of set 0 to each resource that has none, as Slang leaves some of its append buffers.
// Those from first on must be free.
func (e *Editor) BindUnbound(first uint32) *Editor {
	for _, variable := range e.b.variables(classUniformConstant, classUniform, classStorageBuffer) {
		if _, _, bound := e.b.slotOf(variable.id); !bound {
			e.b.decorate(variable.id, decorBinding, first)
			if !e.b.has(variable.id, whole, decorSet) {
				e.b.decorate(variable.id, decorSet, 0)
			}
			first++
		}
	}
	return e
}

// RenameFiles changes the names that source lines go by. The keys have forward slashes.
func (e *Editor) RenameFiles(names map[string]string) *Editor {
	return e.replace(sectionDebug, func(in *instruction) *instruction {
		if in.op != opString {
			return in
		}
		old, _ := in.text(0)
		if name, given := names[filepath.ToSlash(old)]; given {
			return &instruction{op: opString, id: in.id, args: textWords(name)}
		}
		return in
	})
}
