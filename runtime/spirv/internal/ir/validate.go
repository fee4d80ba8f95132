package ir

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

func (m *Module) validate(all []Instruction) error {
	if !m.Declares(CapShader) && !slices.ContainsFunc(m.Sections[SectionHeading], isVulkanEntry) {
		return errors.New("the module is no Vulkan shader: it may be an OpenCL kernel or a library")
	}
	if !slices.ContainsFunc(m.Sections[SectionHeading], func(in *Instruction) bool { return in.Op == OpMemoryModel }) {
		return malformed("it has no memory model")
	}
	// First, because the checks below take every OpFunction for the start of one of m.functions.
	for _, f := range m.Functions {
		if !wellBlocked(f) {
			return malformed("the blocks of function %d are not in order", f.ID)
		}
	}
	v := validator{Module: m, seen: make(map[uint32]bool, len(m.defs)), depth: map[uint32]int{}}
	v.unknown = slices.ContainsFunc(all, func(in Instruction) bool {
		_, known := SignatureOf(in.Op)
		return !known
	})
	for i := range all {
		in := &all[i]
		if err := v.references(in); err != nil {
			return err
		}
		if !v.wellTyped(in) {
			return malformed("an instruction (opcode %d, id %d) has operands of the wrong kind", in.Op, in.ID)
		}
		if err := m.recordOrigin(in); err != nil {
			return err
		}
		v.seen[in.ID] = true
	}
	return nil
}

func isVulkanEntry(in *Instruction) bool { return in.Op == OpEntryPoint && in.Arg(0) <= ModelGLCompute }

func (v *validator) references(in *Instruction) error {
	if in.Type != 0 && !v.isType(in.Type) {
		return malformed("the type of id %d is not defined before it", in.ID)
	}
	if in.Op == OpTypeForwardPointer {
		v.seen[in.Arg(0)] = v.Def(in.Arg(0)).Op == OpTypePointer
	}
	mayLookAhead := in.Op.section() != SectionDeclarations || in.Op == OpPhi || in.Op == OpExtInstWithForwardRefsKHR
	for _, id := range in.IDs() {
		switch def := v.defs[id]; {
		case def == nil && v.unknown && id != 0 && id < v.Bound:
		case def == nil && id != 0 && id < v.Bound:
			return cutShort("id %d is used but never defined", id)
		case def == nil:
			return malformed("id %d is outside the module's bound", id)
		case !v.seen[id] && !mayLookAhead && def.Op != OpLabel && def.Op != OpFunction:
			return malformed("id %d is used before it is defined", id)
		}
	}
	return nil
}

func (v *validator) isType(id uint32) bool {
	return v.seen[id] && v.Def(id).Op.isType() || v.unknown && v.defs[id] == nil
}

func (v *validator) isLabel(id uint32) bool { return v.Def(id).Op == OpLabel }

func (v *validator) isPointer(id uint32) bool {
	op := v.TypeOf(id).Op
	return op == OpTypePointer || op == OpTypeUntypedPointerKHR || v.defs[id] == nil
}

// holds tells whether a pointer can be one to a value of the given type.
func (v *validator) holds(pointer, typ uint32) bool {
	if v.TypeOf(pointer).Op != OpTypePointer || typ == 0 && v.unknown {
		return v.isPointer(pointer)
	}
	return v.Pointee(pointer).ID == typ
}

// nests checks the parts of a composite type.
func (v *validator) nests(in *Instruction, parts []uint32) bool {
	for _, part := range parts {
		if !v.isType(part) {
			return false
		}
		v.depth[in.ID] = max(v.depth[in.ID], v.depth[part]+1)
	}
	return v.depth[in.ID] <= maxNesting
}

func (v *validator) wellTyped(in *Instruction) bool {
	first := v.Def(in.Arg(0))
	switch in.Op {
	case OpTypeInt, OpTypeFloat:
		return slices.Contains([]uint32{8, 16, 32, 64}, in.Arg(0))
	case OpTypeVector:
		return first.Op >= OpTypeBool && first.Op <= OpTypeFloat && in.Arg(1) >= 2 && in.Arg(1) <= 4
	case OpTypeMatrix:
		return first.Op == OpTypeVector && in.Arg(1) >= 2 && in.Arg(1) <= 4
	case OpTypeArray:
		return v.nests(in, in.Args[:1]) && v.TypeOf(in.Arg(1)).Op == OpTypeInt
	case OpTypeRuntimeArray, OpTypeStruct, OpTypeFunction:
		return v.nests(in, in.Args)
	case OpTypeSampledImage:
		return first.Op == OpTypeImage
	case OpTypePointer:
		return v.isType(in.Arg(1))
	case OpVariable:
		return v.Def(in.Type).Op == OpTypePointer && v.Def(in.Type).Arg(0) == in.Arg(0)
	case OpEntryPoint:
		f := v.FunctionByID[in.Arg(1)]
		return f != nil && len(f.Params) == 0
	case OpFunction:
		t := v.Def(in.Arg(1))
		return t.Op == OpTypeFunction && t.Arg(0) == in.Type && len(t.Args) == 1+len(v.FunctionByID[in.ID].Params)
	case OpFunctionCall:
		f := v.FunctionByID[in.Arg(0)]
		return f != nil && first.Type == in.Type && len(f.Params) == len(in.Args)-1
	case OpLoad:
		return v.holds(in.Arg(0), in.Type)
	case OpStore:
		return v.holds(in.Arg(0), v.Def(in.Arg(1)).Type)
	case OpAccessChain, OpInBoundsAccessChain:
		return v.wellIndexed(in)
	case OpBranch:
		return first.Op == OpLabel
	case OpSelectionMerge, OpLoopMerge:
		return first.Op == OpLabel && (in.Op == OpSelectionMerge || v.isLabel(in.Arg(1)))
	case OpBranchConditional:
		return v.isLabel(in.Arg(1)) && v.isLabel(in.Arg(2))
	case OpPhi:
		return len(in.Args)%2 == 0
	}
	return true
}

func (v *validator) wellIndexed(chain *Instruction) bool {
	if v.defs[chain.Arg(0)] == nil {
		return true
	}
	t := v.Pointee(chain.Arg(0))
	for _, index := range chain.Args[1:] {
		if v.defs[index] != nil && v.TypeOf(index).Op != OpTypeInt {
			return false
		}
		t = v.Part(t, index)
	}
	return t.ID != 0 && v.Pointee(chain.ID) == t
}

// wellBlocked tells whether a function is its parameters and then blocks that each have a label and an end.
func wellBlocked(f *Function) bool {
	blocks, open := 0, false
	for _, in := range f.Body {
		switch {
		case in.Op == OpLabel:
			if open {
				return false
			}
			blocks, open = blocks+1, true
		case in.Op == OpFunction && in.ID != f.ID, in.Op.isType():
			return false
		case in.Op == OpFunction, in.Op == OpFunctionParameter:
			if blocks > 0 {
				return false
			}
		case in.Op == OpFunctionEnd:
			return blocks > 0 && !open
		case open:
			open = !in.Op.EndsBlock()
		case !in.Op.IsLine() && in.Op != OpExtInst:
			return false
		}
	}
	return false
}
