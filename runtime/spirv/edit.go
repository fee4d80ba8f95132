package spirv

import (
	"path/filepath"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// Resource is a variable that has a binding number. Unlike bindings, resources need not make sense together.
type Resource struct {
	ID           uint32
	Name         string
	Set, Binding uint32
	Opaque       bool // an image, a sampler or a texel buffer
}

// Resources returns the module's resources, in the order in which it numbers them.
func (m *Module) Resources() []Resource { return resourcesOf(m.Module) }

func resourcesOf(m *ir.Module) []Resource {
	var all []Resource
	for _, in := range m.Sections[ir.SectionAnnotations] {
		if id := in.Arg(0); setsBinding(in) {
			set, binding, _ := m.SlotOf(id)
			all = append(all, Resource{id, m.Name(id), set, binding, m.Def(id).Arg(0) == ir.ClassUniformConstant})
		}
	}
	return all
}

func setsBinding(in *ir.Instruction) bool {
	return in.Op == ir.OpDecorate && in.Arg(1) == ir.DecorBinding && len(in.Args) == 3
}

// HasOtherStages tells whether the module has an entry point that is no compute shader.
func (m *Module) HasOtherStages() bool {
	return slices.ContainsFunc(m.Sections[ir.SectionHeading], func(in *ir.Instruction) bool {
		return in.Op == ir.OpEntryPoint && in.Arg(0) != ir.ModelGLCompute
	})
}

// Editor makes a changed copy of a module. Its methods return it, so that changes can be chained.
type Editor struct {
	b     ir.Builder // looks things up in the module as it was, and holds what is added
	parts [ir.SectionCount + 1][]*ir.Instruction
}

// functionsPart follows the sections in Editor.parts.
const functionsPart = ir.SectionCount

// Edit starts a copy of the module.
func (m *Module) Edit() *Editor {
	e := &Editor{b: ir.NewBuilder(m.Module)}
	for i, section := range m.Sections {
		e.parts[i] = slices.Clone(section)
	}
	for _, f := range m.Functions {
		e.parts[functionsPart] = append(e.parts[functionsPart], f.Body...)
	}
	return e
}

// Code returns the copy.
func (e *Editor) Code() []byte {
	var all []*ir.Instruction
	for i, added := range e.b.Added {
		all = append(append(all, e.parts[i]...), added...)
	}
	return e.b.Encode(e.b.NextID, slices.Concat(all, e.parts[functionsPart], e.b.Helpers))
}

// replace puts what change returns in the place of each instruction of a part; nil removes it.
func (e *Editor) replace(part int, change func(*ir.Instruction) *ir.Instruction) *Editor {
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
	return e.replace(ir.SectionHeading, func(in *ir.Instruction) *ir.Instruction {
		if in.Op != ir.OpEntryPoint {
			return in
		}
		_, afterName := in.Text(2)
		return &ir.Instruction{Op: in.Op, Args: slices.Concat(in.Args[:2], ir.TextWords(name), in.Args[afterName:])}
	})
}

// DropEntries removes entry points by name. Their functions stay, and are never run.
func (e *Editor) DropEntries(unwanted func(name string) bool) *Editor {
	dropped := map[uint32]bool{}
	return e.replace(ir.SectionHeading, func(in *ir.Instruction) *ir.Instruction {
		if name, _ := in.Text(2); in.Op == ir.OpEntryPoint && unwanted(name) {
			dropped[in.Arg(1)] = true
			return nil
		}
		if setsMode(in) && dropped[in.Arg(0)] {
			return nil
		}
		return in
	})
}

func setsMode(in *ir.Instruction) bool {
	return in.Op == ir.OpExecutionMode || in.Op == ir.OpExecutionModeId
}

// Rebind puts each of the resources at its Binding.
func (e *Editor) Rebind(resources []Resource) *Editor {
	bindings := map[uint32]uint32{}
	for _, r := range resources {
		bindings[r.ID] = r.Binding
	}
	return e.replace(ir.SectionAnnotations, func(in *ir.Instruction) *ir.Instruction {
		if binding, given := bindings[in.Arg(0)]; given && setsBinding(in) {
			return in.With(2, binding)
		}
		return in
	})
}

// BindUnbound gives a binding of set 0 to each resource that has none, as Slang leaves some of its append buffers.
// Those from first on must be free.
func (e *Editor) BindUnbound(first uint32) *Editor {
	for _, variable := range e.b.Variables(ir.ClassUniformConstant, ir.ClassUniform, ir.ClassStorageBuffer) {
		if _, _, bound := e.b.SlotOf(variable.ID); !bound {
			e.b.Decorate(variable.ID, ir.DecorBinding, first)
			if !e.b.Has(variable.ID, ir.Whole, ir.DecorSet) {
				e.b.Decorate(variable.ID, ir.DecorSet, 0)
			}
			first++
		}
	}
	return e
}

// RenameFiles changes the names that source lines go by. The keys have forward slashes.
func (e *Editor) RenameFiles(names map[string]string) *Editor {
	return e.replace(ir.SectionDebug, func(in *ir.Instruction) *ir.Instruction {
		if in.Op != ir.OpString {
			return in
		}
		old, _ := in.Text(0)
		if name, given := names[filepath.ToSlash(old)]; given {
			return &ir.Instruction{Op: ir.OpString, ID: in.ID, Args: ir.TextWords(name)}
		}
		return in
	})
}
