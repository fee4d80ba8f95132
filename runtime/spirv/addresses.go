package spirv

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// memoryAligned is the bit of a load's or store's memory operands that has the first of their literals.
const memoryAligned = 0x2

// addressAlignments returns, for each type that addresses point to, the alignment that accesses through them assume.
// A buffer_reference_align is not kept in the module; only its effect on each access is.
func addressAlignments(m *ir.Module) map[uint32]int {
	alignments := map[uint32]int{}
	if !m.Declares(ir.CapAddresses) {
		return alignments
	}
	roots := map[uint32]uint32{} // of access chains, which come before their uses
	rootOf := func(pointer uint32) uint32 {
		if root, chained := roots[pointer]; chained {
			return root
		}
		return pointer
	}
	for _, f := range m.Functions {
		for _, in := range f.Body {
			operands := 1
			switch {
			case in.Op.IsAccessChain():
				roots[in.ID] = rootOf(in.Arg(0))
				continue
			case in.Op == ir.OpStore:
				operands = 2
			case in.Op != ir.OpLoad:
				continue
			}
			if t := m.TypeOf(rootOf(in.Arg(0))); in.Arg(operands)&memoryAligned != 0 && t.Arg(0) == ir.ClassPhysical {
				alignments[t.Arg(1)] = max(alignments[t.Arg(1)], int(in.Arg(operands+1)))
			}
		}
	}
	return alignments
}

// storesAddresses tells whether any function writes an address into a buffer.
func storesAddresses(m *ir.Module) bool {
	if !m.Declares(ir.CapAddresses) {
		return false
	}
	seen := map[uint32]bool{} // types that have been searched in vain
	var holds func(t *ir.Instruction) bool
	holds = func(t *ir.Instruction) bool {
		if seen[t.ID] {
			return false
		}
		seen[t.ID] = true
		switch t.Op {
		case ir.OpTypeStruct:
			return slices.ContainsFunc(t.Args, func(member uint32) bool { return holds(m.Def(member)) })
		case ir.OpTypeArray, ir.OpTypeRuntimeArray:
			return holds(m.Def(t.Arg(0)))
		default:
			return t.Op == ir.OpTypePointer
		}
	}
	return slices.ContainsFunc(m.Functions, func(f *ir.Function) bool {
		return slices.ContainsFunc(f.Body, func(in *ir.Instruction) bool {
			if in.Op != ir.OpStore && in.Op != ir.OpCopyMemory {
				return false
			}
			class := m.TypeOf(in.Arg(0)).Arg(0)
			return (class == ir.ClassStorageBuffer || class == ir.ClassUniform || class == ir.ClassPhysical) && holds(m.Pointee(in.Arg(0)))
		})
	})
}
