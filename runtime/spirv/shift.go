package spirv

import "slices"

// A device binds a buffer only from a multiple of its alignment. A shader can still use a slice at another offset if it
// is bound from the multiple before, and the members of its block are moved up by the difference.

// shiftableBlocks returns the variables on a slot, or nil unless each is a single storage block whose members alone are
// used. Only then can a variable get another type with no change to the code.
func (m *Module) shiftableBlocks(slot Place) (blocks []*instruction) {
	for _, variable := range m.variables(classUniform, classStorageBuffer) {
		if set, binding, bound := m.slotOf(variable.id); bound && slot == (Place{set, binding}) {
			if m.pointee(variable.id).op != opTypeStruct {
				return nil
			}
			blocks = append(blocks, variable)
		}
	}
	isBlock := func(id uint32) bool { return slices.Contains(blocks, m.def(id)) }
	for _, f := range m.functions {
		for _, in := range f.body {
			if _, known := signatureOf(in.op); !known {
				return nil
			}
			if in.op == opArrayLength || in.op.isAccessChain() && len(in.args) > 1 || m.isDebugInfo(in) {
				continue
			}
			for _, id := range in.ids() {
				if isBlock(id) || isBlock(m.originOf(id).root) && !isPlainAccess(in.op) {
					return nil
				}
			}
		}
	}
	return blocks
}

// isPlainAccess tells the uses of a pointer that ask for no more alignment than its numbers have.
func isPlainAccess(op opcode) bool { return op == opLoad || op == opStore || op.isAtomic() }

// ShiftStep returns what a shift of the blocks on a slot must be a multiple of, or 0 if they cannot be shifted.
// Without the device's feature scalar_block_layout, vectors and structs need more than their numbers do.
func (m *Module) ShiftStep(slot Place, scalarLayout bool) (step int) {
	for _, variable := range m.shiftableBlocks(slot) {
		for _, member := range m.pointee(variable.id).args {
			step = max(step, m.alignmentOf(m.def(member), scalarLayout))
		}
	}
	return step
}

// alignmentOf returns an alignment that is enough for a type.
func (m *Module) alignmentOf(t *instruction, scalarLayout bool) (bytes int) {
	switch t.op {
	case opTypeStruct:
		for _, member := range t.args {
			bytes = max(bytes, m.alignmentOf(m.def(member), scalarLayout))
		}
		return bytes
	case opTypeArray, opTypeRuntimeArray, opTypeMatrix:
		return m.alignmentOf(m.def(t.arg(0)), scalarLayout)
	case opTypeVector:
		if scalarLayout {
			return m.alignmentOf(m.def(t.arg(0)), true)
		}
		return max(16, 4*m.alignmentOf(m.def(t.arg(0)), false))
	case opTypePointer:
		return 8
	default:
		return int(t.arg(0)) / 8
	}
}

// Shift moves the members of the blocks on a slot up by some bytes, a multiple of [Module.ShiftStep]. The device then
// no longer keeps an index of -1 out of the bytes before the slice, so the module should have been given guards.
func (e *Editor) Shift(slot Place, bytes int) *Editor {
	for _, variable := range e.b.shiftableBlocks(slot) {
		// Other variables may have the same type, so this one gets a copy.
		old := e.b.pointee(variable.id)
		block := &instruction{op: opTypeStruct, id: e.b.newID(), args: old.args}
		pointer := &instruction{op: opTypePointer, id: e.b.newID(), args: []uint32{variable.arg(0), block.id}}
		declarations := e.parts[sectionDeclarations]
		at := slices.Index(declarations, variable)
		e.parts[sectionDeclarations] = slices.Replace(declarations, at, at+1, block, pointer, &instruction{opVariable, pointer.id, variable.id, variable.args})
		for _, in := range e.b.sections[sectionAnnotations] {
			if in.arg(0) != old.id {
				continue
			}
			copied := in.with(0, block.id)
			if in.op == opMemberDecorate && in.arg(2) == decorOffset {
				copied.args[3] += uint32(bytes)
			}
			e.parts[sectionAnnotations] = append(e.parts[sectionAnnotations], copied)
		}
	}
	return e
}
