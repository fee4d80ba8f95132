package spirv

import "slices"

// Resource is a variable that has a binding number. Unlike bindings, resources need not make sense together.
type Resource struct {
	ID           uint32
	Set, Binding uint32
	Opaque       bool // an image, a sampler or a texel buffer
}

// Resources returns the module's resources, in the order in which it numbers them.
func (m *Module) Resources() []Resource {
	var all []Resource
	for _, in := range m.sections[sectionAnnotations] {
		if id := in.arg(0); in.setsBinding() {
			set, binding, _ := m.slotOf(id)
			all = append(all, Resource{id, set, binding, m.def(id).arg(0) == classUniformConstant})
		}
	}
	return all
}

func (in *instruction) setsBinding() bool {
	return in.op == opDecorate && in.arg(1) == decorBinding && len(in.args) == 3
}

// Relabel returns the code of a module that has one entry point, with that one called entry
// and each of the resources at its Binding.
func (m *Module) Relabel(entry string, resources []Resource) []byte {
	bindings := map[uint32]uint32{}
	for _, r := range resources {
		bindings[r.ID] = r.Binding
	}
	all := m.instructions()
	for i, in := range all {
		if binding, given := bindings[in.arg(0)]; given && in.setsBinding() {
			all[i] = in.with(2, binding)
		} else if in.op == opEntryPoint {
			_, afterName := in.text(2)
			all[i] = &instruction{op: in.op, args: slices.Concat(in.args[:2], textWords(entry), in.args[afterName:])}
		}
	}
	return m.encode(m.bound, all)
}
