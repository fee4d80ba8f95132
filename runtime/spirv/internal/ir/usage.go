package ir

import (
	"errors"
	"iter"
	"slices"
	"strings"
)

// An Origin is the variable that a pointer or an image comes from, and the indices that lead to it from there.
type Origin struct {
	Root    uint32   // a variable, a parameter, or a pointer that was computed
	Indices []uint32 // of the access chains since then
}

// OriginOf follows a pointer back through its access chains. For &s[i].x it gives the variable s, and the ids of i and
// of x's number.
func (m *Module) OriginOf(id uint32) Origin {
	if o, ok := m.origins[id]; ok {
		return o
	}
	return Origin{Root: id}
}

// PassesOn tells whether an instruction only derives a pointer or an image from its first operand, and touches no
// memory.
func (m *Module) PassesOn(in *Instruction) bool {
	switch in.Op {
	case OpAccessChain, OpInBoundsAccessChain, OpImageTexelPointer, OpSampledImage, OpImage:
		return true
	case OpLoad:
		return m.Def(in.Type).Op.IsHandle()
	case OpCopyObject:
		return m.Def(in.Type).Op.IsHandle() || m.Def(in.Type).Op == OpTypePointer
	}
	return false
}

// recordOrigin records the origin of an instruction's result.
func (m *Module) recordOrigin(in *Instruction) error {
	if !m.PassesOn(in) {
		return nil
	}
	o := m.OriginOf(in.Arg(0))
	if in.Op.IsAccessChain() {
		o.Indices = slices.Concat(o.Indices, in.Args[1:])
	}
	if len(o.Indices) > maxNesting {
		return malformed("id %d has more than %d indices", in.ID, maxNesting)
	}
	m.origins[in.ID] = o
	return nil
}

// Access is a set of ways to use memory.
type Access uint8

const (
	Named Access = 1 << iota // enough to need a descriptor
	Read
	Written
	anyAccess = Named | Read | Written
)

// AccessBy tells what an instruction does through the pointer or image that is its operand at the given position.
func AccessBy(op Opcode, position int) Access {
	switch op {
	case OpArrayLength, OpImageQuerySize, OpImageQuerySizeLod, OpImageQueryLevels, OpImageQuerySamples:
		return Named
	case OpLoad, OpAtomicLoad, OpImageRead, OpImageSparseRead, OpCooperativeMatrixLoadKHR, OpCooperativeMatrixLoadNV,
		OpCooperativeMatrixLoadTensorNV, OpCooperativeVectorLoadNV, OpCooperativeVectorMatrixMulNV,
		OpCooperativeVectorMatrixMulAddNV:
		return Named | Read
	case OpStore, OpAtomicStore, OpImageWrite, OpCooperativeMatrixStoreKHR, OpCooperativeMatrixStoreNV,
		OpCooperativeMatrixStoreTensorNV, OpCooperativeVectorStoreNV:
		if position == 0 {
			return Named | Written
		}
	case OpCopyMemory:
		if position == 0 {
			return Named | Written
		}
		return Named | Read
	}
	if op >= OpImageSampleImplicitLod && op <= OpImageDrefGather {
		return Named | Read
	}
	// An atomic operation, or the pointer escapes.
	return anyAccess
}

// Usage is what one entry point does, through all the functions that it reaches.
type Usage struct {
	*Module
	Entry   EntryPoint
	Reached map[uint32]bool // false while a function is being visited
	Roots   map[uint32]Access
	members map[Target]Access // of the blocks among the roots
}

// UsageOf follows an entry point, named as for FindEntry, through all the functions that it calls.
func (m *Module) UsageOf(entry string) (*Usage, error) {
	e, err := m.FindEntry(entry)
	if err != nil {
		return nil, err
	}
	u := &Usage{m, e, map[uint32]bool{}, map[uint32]Access{}, map[Target]Access{}}
	for _, variable := range m.Variables(ClassPrivate) {
		u.mark(variable.Arg(1), anyAccess) // an initializer may point to a buffer
	}
	return u, u.visit(m.FunctionByID[e.Function])
}

func (u *Usage) visit(f *Function) error {
	if done, begun := u.Reached[f.ID]; done {
		return nil
	} else if begun {
		return errors.New("the shader is recursive, which Vulkan does not allow")
	}
	u.Reached[f.ID] = false
	for _, in := range f.Body {
		if u.IsDebugInfo(in) {
			continue
		}
		for position, id := range u.operands(in) {
			if callee := u.FunctionByID[id]; callee != nil {
				if err := u.visit(callee); err != nil {
					return err
				}
			}
			u.use(in, position, id)
		}
	}
	u.Reached[f.ID] = true
	return nil
}

// operands yields an instruction's ids and, where the grammar does not tell, every word that may be one.
func (u *Usage) operands(in *Instruction) iter.Seq2[int, uint32] {
	_, known := SignatureOf(in.Op)
	if known && in.Op != OpCooperativeMatrixLoadTensorNV {
		return in.IDs()
	}
	return func(yield func(int, uint32) bool) {
		for position, word := range in.Args {
			// A tensor load names its decoding function, which has parameters, among literals that look like any id.
			if f := u.FunctionByID[word]; known && position > 2 && (f == nil || len(f.Params) == 0) {
				continue
			}
			if !yield(position, word) {
				return
			}
		}
	}
}

func (u *Usage) use(in *Instruction, position int, id uint32) {
	if t := u.TypeOf(id).Op; t != OpTypePointer && !t.IsHandle() || u.FunctionByID[id] != nil {
		return
	}
	switch {
	case u.PassesOn(in):
		u.Roots[u.OriginOf(id).Root] |= Named
	case in.Op == OpArrayLength:
		root := u.OriginOf(id).Root
		u.Roots[root] |= Named
		u.members[Target{root, int(in.Arg(1))}] |= Named
	case in.Op == OpFunctionCall:
		u.mark(id, Named|u.Roots[u.FunctionByID[in.Arg(0)].Params[position-1]])
	default:
		u.mark(id, AccessBy(in.Op, position))
	}
}

func (u *Usage) mark(pointer uint32, how Access) {
	o := u.OriginOf(pointer)
	member, at := Whole, 0
	if u.Pointee(o.Root).Op.IsArray() {
		at = 1 // the first index picks a descriptor
	}
	if u.wrapsStruct(u.ResourceType(o.Root)) {
		at++
	}
	if at < len(o.Indices) {
		if index, ok := u.Literal(o.Indices[at]); ok {
			member = int(index)
		}
	}
	u.Roots[o.Root] |= how
	u.members[Target{o.Root, member}] |= how
}

// MemberAccess tells what is done to a member of the block in a variable.
func (u *Usage) MemberAccess(variable uint32, member int) Access {
	return u.members[Target{variable, member}] | u.members[Target{variable, Whole}]
}

// Allowed removes from a set of accesses those that readonly or writeonly rule out, on a variable or a struct's member.
func (m *Module) Allowed(how Access, id uint32, member int) Access {
	if m.Has(id, member, DecorNonWritable) {
		how &^= Written
	}
	if m.Has(id, member, DecorNonReadable) {
		how &^= Read
	}
	return how
}

const (
	NonSemanticPrefix = "NonSemantic."
	PrintfSet         = NonSemanticPrefix + "DebugPrintf"
)

// ExtendedSet names the instruction set of an OpExtInst, and is empty for other instructions.
func (m *Module) ExtendedSet(in *Instruction) string {
	if in.Op != OpExtInst && in.Op != OpExtInstWithForwardRefsKHR {
		return ""
	}
	name, _ := m.Def(in.Arg(0)).Text(0)
	return name
}

// IsDebugInfo tells the instructions that mention variables and functions without using them.
func (m *Module) IsDebugInfo(in *Instruction) bool {
	set := m.ExtendedSet(in)
	return strings.HasPrefix(set, NonSemanticPrefix) && set != PrintfSet
}
