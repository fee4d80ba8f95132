package instrument

import (
	"cmp"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// An accessKind is what an access does to memory, as far as races go. A volatile access to a buffer counts as atomic:
// that is how a shader says that other threads change the memory meanwhile.
type accessKind int

const (
	plainRead accessKind = iota
	plainWrite
	atomicRead
	atomicWrite
	volatileUpdate // a volatile store of what the thread has read there, as in v++, which loses other threads' writes
	accessKinds
)

func (k accessKind) writes() bool { return k != plainRead && k != atomicRead }
func (k accessKind) atomic() bool { return k >= atomicRead }

type kindSet [accessKinds]bool

// racesWith tells whether two accesses to the same memory need something to order them.
func (k accessKind) racesWith(other accessKind) bool {
	if k.writes() && other.writes() {
		return k != atomicWrite || other != atomicWrite
	}
	return (k.writes() || other.writes()) && (!k.atomic() || !other.atomic())
}

// A memoryAccess is one instruction's read or write of shared memory, a storage buffer, an image or an address.
type memoryAccess struct {
	operand
	kind accessKind
	// rivals has the kinds of access that this one may race with.
	rivals kindSet
	line   string // as rewriter.line gives it

	texel *ir.Instruction // of an image: the instruction that picks the texel. The other fields are then zero

	// The access starts at offset + the sum of each index × its stride, in bytes.
	offset  int
	strided []stridedIndex
	scalars []scalar     // what it touches from there on
	matrix  *matrixLines // in place of scalars, for a cooperative matrix
	// mayIgnore tells that it copies an array, of which the shader may use only a part.
	mayIgnore bool
}

type stridedIndex struct {
	index  uint32
	stride int
}

// matrixLines is the rows or columns of a cooperative matrix in memory.
type matrixLines struct {
	count, bytes int
	stride       stridedIndex // from each line to the next
}

// memoryUse is what an entry point does to the memory that threads share.
type memoryUse struct {
	accesses []*memoryAccess
	// unseenWrites has the variables that may also be written in a way that no access describes, such as by modf.
	unseenWrites map[uint32]bool
	users        map[uint32][]*ir.Instruction // of each id
	variables    map[uint32]uint32            // from variableOf
}

func (r *rewriter) findMemoryUse() {
	r.memory = memoryUse{unseenWrites: map[uint32]bool{}, users: map[uint32][]*ir.Instruction{}, variables: map[uint32]uint32{}}
	use := &r.memory
	for in := range r.reachedCode() {
		for _, id := range in.IDs() {
			use.users[id] = append(use.users[id], in)
		}
	}
	for in := range r.reachedCode() {
		var described []int // the positions of the operands
		for _, o := range r.operandsOf(in) {
			if a := r.describeAccess(o); a != nil {
				use.accesses, described = append(use.accesses, a), append(described, o.position)
			} else if in.Op == ir.OpFunctionCall && r.Def(r.variableOf(r.FunctionByID[in.Arg(0)].Params[o.position-1])).Op == ir.OpVariable {
				described = append(described, o.position)
			}
		}
		for position, id := range in.IDs() {
			mayWrite := r.TypeOf(id).Op == ir.OpTypePointer && ir.AccessBy(in.Op, position)&ir.Written != 0
			if mayWrite && !r.PassesOn(in) && !r.IsDebugInfo(in) && !slices.Contains(described, position) {
				use.unseenWrites[r.variableOf(r.OriginOf(id).Root)] = true
			}
		}
	}
}

// describeAccess returns nil where the memory is a thread's own or cannot change, or the bytes cannot be told.
func (r *rewriter) describeAccess(o operand) *memoryAccess {
	op, indices := o.user.Op, o.Indices
	t := storedType{Instruction: r.Pointee(o.Root)}
	if r.isDescriptorArray(o.Root) && len(indices) > 0 {
		t.Instruction, indices = r.Def(t.Arg(0)), indices[1:]
	}
	a := &memoryAccess{operand: o, kind: plainRead, line: r.line(), texel: cmp.Or(r.texelAccess(o), r.sampleOfFirstLevel(o))}
	if ir.AccessBy(op, o.position)&ir.Written != 0 {
		a.kind = plainWrite
	}
	isBuffer := o.class == ir.ClassStorageBuffer || o.class == ir.ClassUniform && r.Has(t.ID, ir.Whole, ir.DecorBufferBlock)
	movesValue := op == ir.OpLoad || op == ir.OpStore || op == ir.OpCopyMemory || op.IsAtomic()
	switch {
	case a.texel != nil:
		indices = nil
	case o.class == ir.ClassPhysical && movesValue:
	case r.Def(r.variableOf(o.Root)).Op != ir.OpVariable:
		return nil
	case o.class == ir.ClassWorkgroup && (movesValue || op.MovesMatrix() && r.AtLeast(3)), isBuffer && movesValue:
	default:
		return nil
	}

	volatile := r.Has(o.Root, ir.Whole, ir.DecorVolatile) || op == ir.OpLoad && o.user.Arg(1)&memoryVolatile != 0 ||
		op == ir.OpStore && o.user.Arg(2)&memoryVolatile != 0
	for _, index := range indices {
		at, constant := r.Literal(index)
		var distance int
		if t.Op == ir.OpTypeStruct {
			volatile = volatile || r.Has(t.ID, int(at), ir.DecorVolatile)
			t, distance = r.memberOf(t.Instruction, int(at))
			a.offset += distance
			continue
		}
		t, distance = r.elementOf(t)
		if constant {
			a.offset += int(int32(at)) * distance
		} else {
			a.strided = append(a.strided, stridedIndex{index, distance})
		}
	}
	if op.IsAtomic() || volatile && o.class != ir.ClassWorkgroup {
		a.kind += atomicRead - plainRead
	}
	if a.kind == atomicWrite && op == ir.OpStore && r.comesFrom(o.user.Arg(1), o.id, maxExpression) {
		a.kind = volatileUpdate
	}
	if op.MovesMatrix() {
		a.matrix = r.linesOfMatrix(o.user, r.sizeOf(t))
	} else if a.texel == nil {
		a.scalars = r.scalarsOf(t)
	}
	if op == ir.OpLoad {
		r.narrowToUsed(a)
	}
	if a.offset < 0 || a.texel == nil && a.matrix == nil && len(a.scalars) == 0 {
		return nil
	}
	return a
}

// variableOf returns the shared variable that every call passes for a parameter, as to a method in Slang. It returns
// any other root as it is.
func (r *rewriter) variableOf(root uint32) uint32 {
	if known := r.memory.variables[root]; known != 0 || r.TypeOf(root).Op != ir.OpTypePointer || r.TypeOf(root).Arg(0) != ir.ClassWorkgroup {
		return cmp.Or(known, root)
	}
	r.memory.variables[root] = root
	var variable uint32
	for _, a := range r.flow.arguments[root] {
		passed := r.variableOf(a.id)
		if r.Def(passed).Op != ir.OpVariable || variable != 0 && variable != passed {
			return root
		}
		variable = passed
	}
	r.memory.variables[root] = cmp.Or(variable, root)
	return r.memory.variables[root]
}

// maxExpression is how many operations deep comesFrom and isSame look.
const maxExpression = 4

// comesFrom tells whether a value is computed from a load through a pointer.
func (r *rewriter) comesFrom(value, pointer uint32, depth int) bool {
	in := r.Def(value)
	if in.Op == ir.OpLoad {
		return r.isSame(in.Arg(0), pointer, maxExpression)
	}
	for _, id := range in.IDs() {
		if depth > 0 && r.comesFrom(id, pointer, depth-1) {
			return true
		}
	}
	return false
}

// isSame tells whether two ids stand for the same expression.
func (r *rewriter) isSame(x, y uint32, depth int) bool {
	a, b := r.Def(x), r.Def(y)
	if x == y || depth == 0 || a.Op != b.Op || len(a.Args) != len(b.Args) || a.Op == ir.OpVariable || len(a.Args) == 0 {
		return x == y
	}
	for position, id := range a.IDs() {
		if r.isSame(id, b.Args[position], depth-1) {
			b = b.With(position, id)
		}
	}
	return slices.Equal(a.Args, b.Args)
}

// memoryVolatile is a bit of a load's or store's memory operands.
const memoryVolatile = 0x1

// linesOfMatrix takes the load or store of a cooperative matrix, whose pointer is to elements of the given size.
func (r *rewriter) linesOfMatrix(in *ir.Instruction, elementBytes int) *matrixLines {
	matrix, order, stride := r.matrixOperands(in)
	count, length := r.constant(matrix.Arg(2)), r.constant(matrix.Arg(3))
	if r.constant(order) != 0 {
		count, length = length, count
	}
	bytes := length * int(ir.WidthOf(r.Def(matrix.Arg(0)))/8)
	if stride == 0 || count*bytes == 0 {
		return nil
	}
	return &matrixLines{count, bytes, stridedIndex{stride, elementBytes}}
}

// alignment returns the greatest number that divides every stride of the access; it is 0 where there are none.
func (a *memoryAccess) alignment() (n int) {
	for _, s := range a.strided {
		n = gcd(n, s.stride)
	}
	if a.class == ir.ClassPhysical { // nothing more is known of the address
		for _, s := range a.scalars {
			n = gcd(n, min(s.size, 4))
		}
	}
	if a.matrix != nil {
		n = gcd(gcd(n, a.matrix.stride.stride), gcd(a.offset, a.matrix.bytes))
	}
	return n
}

// grainOf returns the most bytes that can count as one location, so that each write covers whole locations. An array
// of vec4 that is only written whole has a grain of 16. It is 0 where nothing is written.
func grainOf(accesses []*memoryAccess) (grain int) {
	for _, a := range accesses {
		if !a.kind.writes() {
			continue
		}
		grain = gcd(grain, a.alignment())
		for i, s := range a.scalars {
			if i == 0 || a.scalars[i-1].offset+a.scalars[i-1].size != s.offset {
				grain = gcd(grain, a.offset+s.offset)
			}
			if i == len(a.scalars)-1 || s.offset+s.size != a.scalars[i+1].offset {
				grain = gcd(grain, a.offset+s.offset+s.size)
			}
		}
	}
	return grain
}

// movingOffset writes the part of an access's offset that its indices give, in units of so many bytes.
func (r *rewriter) movingOffset(a *memoryAccess, unit int) uint32 {
	sum := r.Number(0)
	for _, s := range a.strided {
		sum = r.Plus(sum, r.Times(r.Words(s.index)[0], r.Number(s.stride/unit)))
	}
	return sum
}

// eachLocation calls visit for every location that an access touches, with an offset in it. That counts in units of
// so many bytes, which must divide the grain and the access's alignment. For a store, hash stands for the value that goes there.
func (r *rewriter) eachLocation(a *memoryAccess, grain, unit int, visit func(offset, hash uint32)) {
	step, moving := gcd(grain, a.alignment()), r.movingOffset(a, unit) // a run of step bytes never spans two locations
	if a.matrix != nil {
		r.eachOfMatrix(a, step, unit, r.Plus(moving, r.Number(a.offset/unit)), visit)
		return
	}
	var stored []uint32
	if a.user.Op == ir.OpStore && a.kind == plainWrite {
		stored = r.flatten(a.user.Arg(1), r.TypeOf(a.user.Arg(1)))
	}
	var runs []int
	contents := map[int][]uint32{}
	for _, s := range a.scalars {
		n := min(len(stored), max(1, s.size/4))
		for run := (a.offset + s.offset) / step; run*step < a.offset+s.offset+s.size; run++ {
			if !slices.Contains(runs, run) {
				runs = append(runs, run)
			}
			contents[run] = append(contents[run], stored[:n]...)
		}
		stored = stored[n:]
	}
	for _, run := range runs {
		visit(r.Plus(moving, r.Number(run*step/unit)), r.hash(contents[run]))
	}
}

// eachOfMatrix shares the bytes of a cooperative matrix among the threads of the subgroup. Which of them really
// moves which bytes is the driver's secret.
func (r *rewriter) eachOfMatrix(a *memoryAccess, step, unit int, start uint32, visit func(offset, hash uint32)) {
	lines, word := a.matrix, r.UintType()
	walk := r.Procedure([]uint32{word, word}, func(p []uint32) {
		start, stride, lineBytes := p[0], p[1], r.Number(lines.bytes/unit)
		first, lanes := r.builtInWord(ir.BuiltInSubgroupInvocationID), r.builtInWord(ir.BuiltInSubgroupSize)
		r.Loop(first, r.Number(lines.count*lines.bytes/step), lanes, func(run uint32) {
			at := r.Times(run, r.Number(step/unit))
			line, inLine := r.Arith(ir.OpUDiv, at, lineBytes), r.Arith(ir.OpUMod, at, lineBytes)
			visit(r.Plus(start, r.Plus(r.Times(line, stride), inLine)), r.hash(nil))
		})
	})
	r.Call(walk, start, r.Times(r.Words(lines.stride.index)[0], r.Number(lines.stride.stride/unit)))
}

// hash mixes words into one whose low bits depend on all of theirs, and differ for numbers that lie close together.
func (r *rewriter) hash(words []uint32) uint32 {
	const goldenRatio = 0x9e3779b1
	mixed := r.Number(0)
	for _, word := range words {
		mixed = r.Arith(ir.OpBitReverse, r.Times(r.Plus(mixed, word), r.Number(goldenRatio)))
	}
	return mixed
}
