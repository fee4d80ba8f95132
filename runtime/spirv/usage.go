package spirv

import (
	"errors"
	"iter"
	"slices"
	"strings"
)

// An origin says how a pointer, or an image or sampler, was reached.
type origin struct {
	root    uint32   // a variable, a parameter, or a pointer that was computed
	indices []uint32 // of the access chains since then
}

func (m *Module) originOf(id uint32) origin {
	if o, ok := m.origins[id]; ok {
		return o
	}
	return origin{root: id}
}

// passesOn tells whether an instruction's result merely stands for its first operand, or for a part of it.
func (m *Module) passesOn(in *instruction) bool {
	switch in.op {
	case opAccessChain, opInBoundsAccessChain, opImageTexelPointer, opSampledImage, opImage:
		return true
	case opLoad:
		return m.def(in.typ).op.isHandle()
	case opCopyObject:
		return m.def(in.typ).op.isHandle() || m.def(in.typ).op == opTypePointer
	}
	return false
}

// recordOrigin records the origin of an instruction's result.
func (m *Module) recordOrigin(in *instruction) error {
	if !m.passesOn(in) {
		return nil
	}
	o := m.originOf(in.arg(0))
	if in.op.isAccessChain() {
		o.indices = slices.Concat(o.indices, in.args[1:])
	}
	if len(o.indices) > maxNesting {
		return malformed("id %d has more than %d indices", in.id, maxNesting)
	}
	m.origins[in.id] = o
	return nil
}

// access is a set of ways to use memory.
type access uint8

const (
	named access = 1 << iota // enough to need a descriptor
	read
	written
	anyAccess = named | read | written
)

// accessBy tells what an instruction does through the pointer or image that is its operand at the given position.
func accessBy(op opcode, position int) access {
	switch op {
	case opArrayLength, opImageQuerySize, opImageQuerySizeLod, opImageQueryLevels, opImageQuerySamples:
		return named
	case opLoad, opAtomicLoad, opImageRead, opImageSparseRead, opCooperativeMatrixLoadKHR, opCooperativeMatrixLoadNV,
		opCooperativeMatrixLoadTensorNV, opCooperativeVectorLoadNV, opCooperativeVectorMatrixMulNV,
		opCooperativeVectorMatrixMulAddNV:
		return named | read
	case opStore, opAtomicStore, opImageWrite, opCooperativeMatrixStoreKHR, opCooperativeMatrixStoreNV,
		opCooperativeMatrixStoreTensorNV, opCooperativeVectorStoreNV:
		if position == 0 {
			return named | written
		}
	case opCopyMemory:
		if position == 0 {
			return named | written
		}
		return named | read
	}
	if op >= opImageSampleImplicitLod && op <= opImageDrefGather {
		return named | read
	}
	// An atomic operation, or the pointer escapes.
	return anyAccess
}

// usage is what one entry point does, through all the functions that it reaches.
type usage struct {
	*Module
	entry   entryPoint
	reached map[uint32]bool // false while a function is being visited
	roots   map[uint32]access
	members map[target]access // of the blocks among the roots
}

func (m *Module) usageOf(entry string) (*usage, error) {
	e, err := m.findEntry(entry)
	if err != nil {
		return nil, err
	}
	u := &usage{m, e, map[uint32]bool{}, map[uint32]access{}, map[target]access{}}
	for _, variable := range m.variables(classPrivate) {
		u.mark(variable.arg(1), anyAccess) // an initializer may point to a buffer
	}
	return u, u.visit(m.functionByID[e.function])
}

func (u *usage) visit(f *function) error {
	if done, begun := u.reached[f.id]; done {
		return nil
	} else if begun {
		return errors.New("the shader is recursive, which Vulkan does not allow")
	}
	u.reached[f.id] = false
	for _, in := range f.body {
		if u.isDebugInfo(in) {
			continue
		}
		for position, id := range u.operands(in) {
			if callee := u.functionByID[id]; callee != nil {
				if err := u.visit(callee); err != nil {
					return err
				}
			}
			u.use(in, position, id)
		}
	}
	u.reached[f.id] = true
	return nil
}

// operands yields an instruction's ids and, where the grammar does not tell, every word that may be one.
func (u *usage) operands(in *instruction) iter.Seq2[int, uint32] {
	_, known := signatureOf(in.op)
	if known && in.op != opCooperativeMatrixLoadTensorNV {
		return in.ids()
	}
	return func(yield func(int, uint32) bool) {
		for position, word := range in.args {
			// A tensor load names its decoding function, which has parameters, among literals that look like any id.
			if f := u.functionByID[word]; known && position > 2 && (f == nil || len(f.params) == 0) {
				continue
			}
			if !yield(position, word) {
				return
			}
		}
	}
}

func (u *usage) use(in *instruction, position int, id uint32) {
	if t := u.typeOf(id).op; t != opTypePointer && !t.isHandle() || u.functionByID[id] != nil {
		return
	}
	switch {
	case u.passesOn(in):
		u.roots[u.originOf(id).root] |= named
	case in.op == opArrayLength:
		root := u.originOf(id).root
		u.roots[root] |= named
		u.members[target{root, int(in.arg(1))}] |= named
	case in.op == opFunctionCall:
		u.mark(id, named|u.roots[u.functionByID[in.arg(0)].params[position-1]])
	default:
		u.mark(id, accessBy(in.op, position))
	}
}

func (u *usage) mark(pointer uint32, how access) {
	o := u.originOf(pointer)
	member, at := whole, 0
	if u.pointee(o.root).op.isArray() {
		at = 1 // the first index picks a descriptor
	}
	if u.wrapsStruct(u.resourceType(o.root)) {
		at++
	}
	if at < len(o.indices) {
		if index, ok := u.literal(o.indices[at]); ok {
			member = int(index)
		}
	}
	u.roots[o.root] |= how
	u.members[target{o.root, member}] |= how
}

// memberAccess tells what is done to a member of the block in a variable.
func (u *usage) memberAccess(variable uint32, member int) access {
	return u.members[target{variable, member}] | u.members[target{variable, whole}]
}

// allowed removes what the decorations of a variable, or of a struct's member, rule out.
func (m *Module) allowed(how access, id uint32, member int) access {
	if m.has(id, member, decorNonWritable) {
		how &^= written
	}
	if m.has(id, member, decorNonReadable) {
		how &^= read
	}
	return how
}

const (
	nonSemanticPrefix = "NonSemantic."
	printfSet         = nonSemanticPrefix + "DebugPrintf"
)

// extendedSet names the instruction set of an OpExtInst, and is empty for other instructions.
func (m *Module) extendedSet(in *instruction) string {
	if in.op != opExtInst && in.op != opExtInstWithForwardRefsKHR {
		return ""
	}
	name, _ := m.def(in.arg(0)).text(0)
	return name
}

// isDebugInfo tells the instructions that mention variables and functions without using them.
func (m *Module) isDebugInfo(in *instruction) bool {
	set := m.extendedSet(in)
	return strings.HasPrefix(set, nonSemanticPrefix) && set != printfSet
}
