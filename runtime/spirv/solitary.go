package spirv

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// playableBuiltIns are those that widening can give the values that they have in a group of one.
var playableBuiltIns = []uint32{
	ir.BuiltInGlobalInvocationID, ir.BuiltInWorkgroupID, ir.BuiltInNumWorkgroups, ir.BuiltInLocalInvocationID, ir.BuiltInLocalInvocationIndex,
}

// solitary is [Interface.Solitary]. It needs the rest of the interface to be there.
func (r *reflector) solitary() bool {
	// An index into an array of descriptors must be the same in a whole subgroup, unless it is marked.
	indexed := func(b Binding) bool { return b.Used && b.IsArray }
	foreignInput := func(variable *ir.Instruction) bool {
		builtIn, _ := r.Decoration(variable.ID, ir.Whole, ir.DecorBuiltIn)
		return !slices.Contains(playableBuiltIns, builtIn)
	}
	if r.out.LocalSize != [3]uint32{1, 1, 1} || r.out.SharedBytes > 0 ||
		slices.ContainsFunc(r.out.Bindings, indexed) || slices.ContainsFunc(r.Variables(ir.ClassInput), foreignInput) {
		return false
	}
	for _, f := range r.Functions {
		if r.Reached[f.ID] && slices.ContainsFunc(f.Body, func(in *ir.Instruction) bool { return involvesNeighbours(r.Module, in) }) {
			return false
		}
	}
	return !mayWait(r.Module, r.FunctionByID[r.Entry.Function], false, map[visit]bool{})
}

// involvesNeighbours tells the instructions that work with the other threads of a group or subgroup, and those too
// new for us to know.
func involvesNeighbours(m *ir.Module, in *ir.Instruction) bool {
	_, known := ir.SignatureOf(in.Op)
	return !known || in.Op == ir.OpControlBarrier || in.Op >= ir.OpDPdx && in.Op <= ir.OpFwidthCoarse ||
		in.Op >= ir.OpGroupNonUniformElect && in.Op <= ir.OpGroupNonUniformQuadSwap ||
		in.Op >= firstVendorOp && !in.Op.IsAtomic() && !slices.Contains(solitaryVendorOps, in.Op) && (in.Op < ir.OpSDot || in.Op > ir.OpSUDotAccSat)
}

// Extensions have opcodes from firstVendorOp on. Many are for subgroups, so only those that are known to be harmless pass.
const firstVendorOp = 4096

var solitaryVendorOps = []ir.Opcode{ir.OpFmaKHR, ir.OpExtInstWithForwardRefsKHR, ir.OpReadClockKHR}

type visit struct {
	function uint32
	inLoop   bool
}

// mayWait tells whether a function may loop until another thread acts, as for a lock. That ends where each thread
// has a subgroup to itself, and may never end where both share one.
func mayWait(m *ir.Module, f *ir.Function, calledInLoop bool, seen map[visit]bool) bool {
	if seen[visit{f.ID, calledInLoop}] {
		return false
	}
	seen[visit{f.ID, calledInLoop}] = true
	labels, read := map[uint32]int{}, map[uint32]bool{}
	for i, in := range f.Body {
		if in.Op == ir.OpLabel {
			labels[in.ID] = i
		}
		for _, id := range in.IDs() {
			read[id] = true
		}
	}
	// A loop lies between the start of its header and the block where it merges.
	loopEnds, block := make([]int, len(f.Body)), 0
	for i, in := range f.Body {
		if in.Op == ir.OpLabel {
			block = i
		}
		if in.Op == ir.OpLoopMerge {
			loopEnds[block] = len(f.Body) // for the rare order in which that block does not come after the loop's last
			if merge, last := labels[in.Arg(0)], labels[in.Arg(1)]; merge > last {
				loopEnds[block] = merge
			}
		}
	}
	until := 0
	for i, in := range f.Body {
		until = max(until, loopEnds[i])
		inLoop := calledInLoop || i < until
		if in.Op == ir.OpFunctionCall && mayWait(m, m.FunctionByID[in.Arg(0)], inLoop, seen) || inLoop && read[in.ID] && polls(m, in) {
			return true
		}
	}
	return false
}

// polls tells whether an instruction's result may show what other threads of the dispatch have done.
func polls(m *ir.Module, in *ir.Instruction) bool {
	switch {
	case in.Op == ir.OpAtomicIAdd: // adding a constant takes a place in a list, and waits for nothing
		amount, fixed := m.Literal(in.Arg(3))
		return !fixed || int32(amount) <= 0
	case in.Op.IsAtomic():
		return in.Op != ir.OpAtomicIIncrement
	case in.Op == ir.OpLoad && m.Def(in.Type).Op.IsHandle():
		return false
	case in.Op == ir.OpLoad || in.Op == ir.OpImageRead:
		return isCoherent(m, in)
	default:
		return false
	}
}

func isCoherent(m *ir.Module, load *ir.Instruction) bool {
	pointer := m.TypeOf(load.Arg(0))
	if pointer.Op == ir.OpTypePointer && (pointer.Arg(0) == ir.ClassFunction || pointer.Arg(0) == ir.ClassPrivate || pointer.Arg(0) == ir.ClassInput) {
		return false
	}
	if m.MemoryModel == ir.MemoryModelVulkan { // where the load itself says so, in operands past the usual ones
		return len(load.Args) > 1
	}
	root := m.OriginOf(load.Arg(0)).Root
	marked := func(id uint32, member int) bool {
		return m.Has(id, member, ir.DecorCoherent) || m.Has(id, member, ir.DecorVolatile)
	}
	block := m.ResourceType(root)
	for member := range block.Args {
		if marked(block.ID, member) {
			return true
		}
	}
	return marked(root, ir.Whole) || load.Op == ir.OpLoad && load.Arg(1)&ir.AccessVolatile != 0
}
