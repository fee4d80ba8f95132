package spirv

import "slices"

// memoryAligned is the bit of a load's or store's memory operands that has the first of their literals.
const memoryAligned = 0x2

// addressAlignments returns, for each type that addresses point to, the alignment that accesses through them assume.
// A buffer_reference_align is not kept in the module; only its effect on each access is.
func (m *Module) addressAlignments() map[uint32]int {
	alignments := map[uint32]int{}
	if !m.declares(capAddresses) {
		return alignments
	}
	roots := map[uint32]uint32{} // of access chains, which come before their uses
	rootOf := func(pointer uint32) uint32 {
		if root, chained := roots[pointer]; chained {
			return root
		}
		return pointer
	}
	for _, f := range m.functions {
		for _, in := range f.body {
			operands := 1
			switch {
			case in.op.isAccessChain():
				roots[in.id] = rootOf(in.arg(0))
				continue
			case in.op == opStore:
				operands = 2
			case in.op != opLoad:
				continue
			}
			if t := m.typeOf(rootOf(in.arg(0))); in.arg(operands)&memoryAligned != 0 && t.arg(0) == classPhysical {
				alignments[t.arg(1)] = max(alignments[t.arg(1)], int(in.arg(operands+1)))
			}
		}
	}
	return alignments
}

// storesAddresses tells whether any function writes an address into a buffer.
func (m *Module) storesAddresses() bool {
	if !m.declares(capAddresses) {
		return false
	}
	seen := map[uint32]bool{} // types that have been searched in vain
	var holds func(t *instruction) bool
	holds = func(t *instruction) bool {
		if seen[t.id] {
			return false
		}
		seen[t.id] = true
		switch t.op {
		case opTypeStruct:
			return slices.ContainsFunc(t.args, func(member uint32) bool { return holds(m.def(member)) })
		case opTypeArray, opTypeRuntimeArray:
			return holds(m.def(t.arg(0)))
		default:
			return t.op == opTypePointer
		}
	}
	return slices.ContainsFunc(m.functions, func(f *function) bool {
		return slices.ContainsFunc(f.body, func(in *instruction) bool {
			if in.op != opStore && in.op != opCopyMemory {
				return false
			}
			class := m.typeOf(in.arg(0)).arg(0)
			return (class == classStorageBuffer || class == classUniform || class == classPhysical) && holds(m.pointee(in.arg(0)))
		})
	})
}
