package spirv

import (
	"errors"
	"slices"
)

// maxNesting is the specification's limit on the depth of structs; here it covers arrays too.
const maxNesting = 255

// A validator finds the damage that is cheap to find, since drivers may crash on it. The rest of the package
// relies on what it proves: types and values are defined before they are used, so neither forms a cycle.
type validator struct {
	*Module
	seen    map[uint32]bool
	depth   map[uint32]int // of types
	unknown bool           // an opcode newer than the grammar may define ids that we cannot see
}

func (m *Module) validate(all []instruction) error {
	if !m.declares(capShader) && !slices.ContainsFunc(m.sections[sectionHeading], isVulkanEntry) {
		return errors.New("the module is no Vulkan shader: it may be an OpenCL kernel or a library")
	}
	if !slices.ContainsFunc(m.sections[sectionHeading], func(in *instruction) bool { return in.op == opMemoryModel }) {
		return malformed("it has no memory model")
	}
	// First, because the checks below take every OpFunction for the start of one of m.functions.
	for _, f := range m.functions {
		if !wellBlocked(f) {
			return malformed("the blocks of function %d are not in order", f.id)
		}
	}
	v := validator{Module: m, seen: make(map[uint32]bool, len(m.defs)), depth: map[uint32]int{}}
	v.unknown = slices.ContainsFunc(all, func(in instruction) bool {
		_, known := signatureOf(in.op)
		return !known
	})
	for i := range all {
		in := &all[i]
		if err := v.references(in); err != nil {
			return err
		}
		if !v.wellTyped(in) {
			return malformed("an instruction (opcode %d, id %d) has operands of the wrong kind", in.op, in.id)
		}
		if err := m.recordOrigin(in); err != nil {
			return err
		}
		v.seen[in.id] = true
	}
	return nil
}

func isVulkanEntry(in *instruction) bool { return in.op == opEntryPoint && in.arg(0) <= modelGLCompute }

func (v *validator) references(in *instruction) error {
	if in.typ != 0 && !v.isType(in.typ) {
		return malformed("the type of id %d is not defined before it", in.id)
	}
	if in.op == opTypeForwardPointer {
		v.seen[in.arg(0)] = v.def(in.arg(0)).op == opTypePointer
	}
	mayLookAhead := in.op.section() != sectionDeclarations || in.op == opPhi || in.op == opExtInstWithForwardRefsKHR
	for _, id := range in.ids() {
		switch def := v.defs[id]; {
		case def == nil && v.unknown && id != 0 && id < v.bound:
		case def == nil && id != 0 && id < v.bound:
			return cutShort("id %d is used but never defined", id)
		case def == nil:
			return malformed("id %d is outside the module's bound", id)
		case !v.seen[id] && !mayLookAhead && def.op != opLabel && def.op != opFunction:
			return malformed("id %d is used before it is defined", id)
		}
	}
	return nil
}

func (v *validator) isType(id uint32) bool {
	return v.seen[id] && v.def(id).op.isType() || v.unknown && v.defs[id] == nil
}

func (v *validator) isLabel(id uint32) bool { return v.def(id).op == opLabel }

func (v *validator) isPointer(id uint32) bool {
	op := v.typeOf(id).op
	return op == opTypePointer || op == opTypeUntypedPointerKHR || v.defs[id] == nil
}

// holds tells whether a pointer can be one to a value of the given type.
func (v *validator) holds(pointer, typ uint32) bool {
	if v.typeOf(pointer).op != opTypePointer || typ == 0 && v.unknown {
		return v.isPointer(pointer)
	}
	return v.pointee(pointer).id == typ
}

// nests checks the parts of a composite type.
func (v *validator) nests(in *instruction, parts []uint32) bool {
	for _, part := range parts {
		if !v.isType(part) {
			return false
		}
		v.depth[in.id] = max(v.depth[in.id], v.depth[part]+1)
	}
	return v.depth[in.id] <= maxNesting
}

func (v *validator) wellTyped(in *instruction) bool {
	first := v.def(in.arg(0))
	switch in.op {
	case opTypeInt, opTypeFloat:
		return slices.Contains([]uint32{8, 16, 32, 64}, in.arg(0))
	case opTypeVector:
		return first.op >= opTypeBool && first.op <= opTypeFloat && in.arg(1) >= 2 && in.arg(1) <= 4
	case opTypeMatrix:
		return first.op == opTypeVector && in.arg(1) >= 2 && in.arg(1) <= 4
	case opTypeArray:
		return v.nests(in, in.args[:1]) && v.typeOf(in.arg(1)).op == opTypeInt
	case opTypeRuntimeArray, opTypeStruct, opTypeFunction:
		return v.nests(in, in.args)
	case opTypeSampledImage:
		return first.op == opTypeImage
	case opTypePointer:
		return v.isType(in.arg(1))
	case opVariable:
		return v.def(in.typ).op == opTypePointer && v.def(in.typ).arg(0) == in.arg(0)
	case opEntryPoint:
		f := v.functionByID[in.arg(1)]
		return f != nil && len(f.params) == 0
	case opFunction:
		t := v.def(in.arg(1))
		return t.op == opTypeFunction && t.arg(0) == in.typ && len(t.args) == 1+len(v.functionByID[in.id].params)
	case opFunctionCall:
		f := v.functionByID[in.arg(0)]
		return f != nil && first.typ == in.typ && len(f.params) == len(in.args)-1
	case opLoad:
		return v.holds(in.arg(0), in.typ)
	case opStore:
		return v.holds(in.arg(0), v.def(in.arg(1)).typ)
	case opAccessChain, opInBoundsAccessChain:
		return v.wellIndexed(in)
	case opBranch:
		return first.op == opLabel
	case opSelectionMerge, opLoopMerge:
		return first.op == opLabel && (in.op == opSelectionMerge || v.isLabel(in.arg(1)))
	case opBranchConditional:
		return v.isLabel(in.arg(1)) && v.isLabel(in.arg(2))
	case opPhi:
		return len(in.args)%2 == 0
	}
	return true
}

func (v *validator) wellIndexed(chain *instruction) bool {
	if v.defs[chain.arg(0)] == nil {
		return true
	}
	t := v.pointee(chain.arg(0))
	for _, index := range chain.args[1:] {
		if v.defs[index] != nil && v.typeOf(index).op != opTypeInt {
			return false
		}
		t = v.part(t, index)
	}
	return t.id != 0 && v.pointee(chain.id) == t
}

// wellBlocked tells whether a function is its parameters and then blocks that each have a label and an end.
func wellBlocked(f *function) bool {
	blocks, open := 0, false
	for _, in := range f.body {
		switch {
		case in.op == opLabel:
			if open {
				return false
			}
			blocks, open = blocks+1, true
		case in.op == opFunction && in.id != f.id, in.op.isType():
			return false
		case in.op == opFunction, in.op == opFunctionParameter:
			if blocks > 0 {
				return false
			}
		case in.op == opFunctionEnd:
			return blocks > 0 && !open
		case open:
			open = !in.op.endsBlock()
		case !in.op.isLine() && in.op != opExtInst:
			return false
		}
	}
	return false
}
