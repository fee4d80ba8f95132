package spirv

import "slices"

// playableBuiltIns are those that widening can give the values that they have in a group of one.
var playableBuiltIns = []uint32{
	builtInGlobalInvocationID, builtInWorkgroupID, builtInNumWorkgroups, builtInLocalInvocationID, builtInLocalInvocationIndex,
}

// solitary is [Interface.Solitary]. It needs the rest of the interface to be there.
func (r *reflector) solitary() bool {
	// An index into an array of descriptors must be the same in a whole subgroup, unless it is marked.
	indexed := func(b Binding) bool { return b.Used && b.IsArray }
	foreignInput := func(variable *instruction) bool {
		builtIn, _ := r.decoration(variable.id, whole, decorBuiltIn)
		return !slices.Contains(playableBuiltIns, builtIn)
	}
	if r.out.LocalSize != [3]uint32{1, 1, 1} || r.out.SharedBytes > 0 ||
		slices.ContainsFunc(r.out.Bindings, indexed) || slices.ContainsFunc(r.variables(classInput), foreignInput) {
		return false
	}
	for _, f := range r.functions {
		if r.reached[f.id] && slices.ContainsFunc(f.body, r.involvesNeighbours) {
			return false
		}
	}
	return !r.mayWait(r.functionByID[r.entry.function], false, map[visit]bool{})
}

// involvesNeighbours tells the instructions that work with the other threads of a group or subgroup, and those too
// new for us to know.
func (m *Module) involvesNeighbours(in *instruction) bool {
	_, known := signatureOf(in.op)
	return !known || in.op == opControlBarrier || in.op >= opDPdx && in.op <= opFwidthCoarse ||
		in.op >= opGroupNonUniformElect && in.op <= opGroupNonUniformQuadSwap ||
		in.op >= firstVendorOp && !in.op.isAtomic() && !slices.Contains(solitaryVendorOps, in.op) && (in.op < opSDot || in.op > opSUDotAccSat)
}

// Extensions have opcodes from firstVendorOp on. Many are for subgroups, so only those that are known to be harmless pass.
const firstVendorOp = 4096

var solitaryVendorOps = []opcode{opFmaKHR, opExtInstWithForwardRefsKHR, opReadClockKHR}

type visit struct {
	function uint32
	inLoop   bool
}

// mayWait tells whether a function may loop until another thread acts, as for a lock. That ends where each thread
// has a subgroup to itself, and may never end where both share one.
func (m *Module) mayWait(f *function, calledInLoop bool, seen map[visit]bool) bool {
	if seen[visit{f.id, calledInLoop}] {
		return false
	}
	seen[visit{f.id, calledInLoop}] = true
	labels, read := map[uint32]int{}, map[uint32]bool{}
	for i, in := range f.body {
		if in.op == opLabel {
			labels[in.id] = i
		}
		for _, id := range in.ids() {
			read[id] = true
		}
	}
	// A loop lies between the start of its header and the block where it merges.
	loopEnds, block := make([]int, len(f.body)), 0
	for i, in := range f.body {
		if in.op == opLabel {
			block = i
		}
		if in.op == opLoopMerge {
			loopEnds[block] = len(f.body) // for the rare order in which that block does not come after the loop's last
			if merge, last := labels[in.arg(0)], labels[in.arg(1)]; merge > last {
				loopEnds[block] = merge
			}
		}
	}
	until := 0
	for i, in := range f.body {
		until = max(until, loopEnds[i])
		inLoop := calledInLoop || i < until
		if in.op == opFunctionCall && m.mayWait(m.functionByID[in.arg(0)], inLoop, seen) || inLoop && read[in.id] && m.polls(in) {
			return true
		}
	}
	return false
}

// polls tells whether an instruction's result may show what other threads of the dispatch have done.
func (m *Module) polls(in *instruction) bool {
	switch {
	case in.op == opAtomicIAdd: // adding a constant takes a place in a list, and waits for nothing
		amount, fixed := m.literal(in.arg(3))
		return !fixed || int32(amount) <= 0
	case in.op.isAtomic():
		return in.op != opAtomicIIncrement
	case in.op == opLoad && m.def(in.typ).op.isHandle():
		return false
	case in.op == opLoad || in.op == opImageRead:
		return m.isCoherent(in)
	default:
		return false
	}
}

func (m *Module) isCoherent(load *instruction) bool {
	pointer := m.typeOf(load.arg(0))
	if pointer.op == opTypePointer && (pointer.arg(0) == classFunction || pointer.arg(0) == classPrivate || pointer.arg(0) == classInput) {
		return false
	}
	if m.memoryModel == memoryModelVulkan { // where the load itself says so, in operands past the usual ones
		return len(load.args) > 1
	}
	root := m.originOf(load.arg(0)).root
	marked := func(id uint32, member int) bool {
		return m.has(id, member, decorCoherent) || m.has(id, member, decorVolatile)
	}
	block := m.resourceType(root)
	for member := range block.args {
		if marked(block.id, member) {
			return true
		}
	}
	return marked(root, whole) || load.op == opLoad && load.arg(1)&accessVolatile != 0
}
