package spirv

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// A device binds a buffer only from a multiple of its alignment. A shader can still use a slice at another offset if it
// is bound from the multiple before, and the members of its block are moved up by the difference.

// shiftableBlocks returns the variables on a slot, or nil unless each is a single storage block whose members alone are
// used. Only then can a variable get another type with no change to the code.
func shiftableBlocks(m *ir.Module, slot Place) (blocks []*ir.Instruction) {
	for _, variable := range m.Variables(ir.ClassUniform, ir.ClassStorageBuffer) {
		if set, binding, bound := m.SlotOf(variable.ID); bound && slot == (Place{set, binding}) {
			if m.Pointee(variable.ID).Op != ir.OpTypeStruct {
				return nil
			}
			blocks = append(blocks, variable)
		}
	}
	isBlock := func(id uint32) bool { return slices.Contains(blocks, m.Def(id)) }
	for _, f := range m.Functions {
		for _, in := range f.Body {
			if _, known := ir.SignatureOf(in.Op); !known {
				return nil
			}
			if in.Op == ir.OpArrayLength || in.Op.IsAccessChain() && len(in.Args) > 1 || m.IsDebugInfo(in) {
				continue
			}
			for _, id := range in.IDs() {
				if isBlock(id) || isBlock(m.OriginOf(id).Root) && !isPlainAccess(in.Op) {
					return nil
				}
			}
		}
	}
	return blocks
}

// isPlainAccess tells the uses of a pointer that ask for no more alignment than its numbers have.
func isPlainAccess(op ir.Opcode) bool { return op == ir.OpLoad || op == ir.OpStore || op.IsAtomic() }

// ShiftStep returns what a shift of the blocks on a slot must be a multiple of, or 0 if they cannot be shifted.
// Without the device's feature scalar_block_layout, vectors and structs need more than their numbers do.
func (m *Module) ShiftStep(slot Place, scalarLayout bool) (step int) {
	for _, variable := range shiftableBlocks(m.Module, slot) {
		for _, member := range m.Pointee(variable.ID).Args {
			step = max(step, alignmentOf(m.Module, m.Def(member), scalarLayout))
		}
	}
	return step
}

// alignmentOf returns an alignment that is enough for a type.
func alignmentOf(m *ir.Module, t *ir.Instruction, scalarLayout bool) (bytes int) {
	switch t.Op {
	case ir.OpTypeStruct:
		for _, member := range t.Args {
			bytes = max(bytes, alignmentOf(m, m.Def(member), scalarLayout))
		}
		return bytes
	case ir.OpTypeArray, ir.OpTypeRuntimeArray, ir.OpTypeMatrix:
		return alignmentOf(m, m.Def(t.Arg(0)), scalarLayout)
	case ir.OpTypeVector:
		if scalarLayout {
			return alignmentOf(m, m.Def(t.Arg(0)), true)
		}
		return max(16, 4*alignmentOf(m, m.Def(t.Arg(0)), false))
	case ir.OpTypePointer:
		return 8
	default:
		return int(t.Arg(0)) / 8
	}
}

// Shift moves the members of the blocks on a slot up by some bytes, a multiple of [Module.ShiftStep]. The device then
// no longer keeps an index of -1 out of the bytes before the slice, so the module should have been given guards.
func (e *Editor) Shift(slot Place, bytes int) *Editor {
	for _, variable := range shiftableBlocks(e.b.Module, slot) {
		// Other variables may have the same type, so this one gets a copy.
		old := e.b.Pointee(variable.ID)
		block := &ir.Instruction{Op: ir.OpTypeStruct, ID: e.b.NewID(), Args: old.Args}
		pointer := &ir.Instruction{Op: ir.OpTypePointer, ID: e.b.NewID(), Args: []uint32{variable.Arg(0), block.ID}}
		declarations := e.parts[ir.SectionDeclarations]
		at := slices.Index(declarations, variable)
		e.parts[ir.SectionDeclarations] = slices.Replace(declarations, at, at+1, block, pointer, &ir.Instruction{Op: ir.OpVariable, Type: pointer.ID, ID: variable.ID, Args: variable.Args})
		for _, in := range e.b.Sections[ir.SectionAnnotations] {
			if in.Arg(0) != old.ID {
				continue
			}
			copied := in.With(0, block.ID)
			if in.Op == ir.OpMemberDecorate && in.Arg(2) == ir.DecorOffset {
				copied.Args[3] += uint32(bytes)
			}
			e.parts[ir.SectionAnnotations] = append(e.parts[ir.SectionAnnotations], copied)
		}
	}
	return e
}
