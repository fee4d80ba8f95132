package spirv

import (
	"fmt"
	"slices"
)

// A limit is something that an access must keep to, such as an index being below its array's length.
type limit struct {
	// test writes the test, and under Check the code that keeps a failure. It returns the condition.
	test func() uint32
	// guarded tells that the access must be skipped where the test fails. Otherwise it is harmless, because the
	// device bounds it or because confine has replaced the index.
	guarded bool
}

// An operand is a pointer or image through which an instruction reaches memory.
type operand struct {
	origin
	user     *instruction
	position int // among the user's operands
	id       uint32
	class    uint32
	verb     string // as verbFor gives it
}

// verbFor starts a message about an access. It is empty where the instruction only passes the pointer on.
func verbFor(op opcode, position int) string {
	switch how := accessBy(op, position); {
	case how == named|read:
		return "read of "
	case how == named|written:
		return "write to "
	case op.isAtomic():
		return "atomic operation on "
	case op == opFunctionCall, op == opExtInst:
		return "use of "
	}
	return ""
}

// operandsOf returns the pointers and images through which an instruction reads or writes memory.
func (r *rewriter) operandsOf(in *instruction) []operand {
	result := r.def(in.typ)
	onlyPoints := result.op.isHandle() || result.op == opTypePointer && result.arg(0) != classPhysical
	if onlyPoints || r.isDebugInfo(in) || r.isPrintf(in) {
		return nil
	}
	var operands []operand
	for position, id := range in.ids() {
		t, verb := r.typeOf(id), verbFor(in.op, position)
		if t.op != opTypePointer && !t.op.isHandle() || verb == "" || r.def(id).op == opFunction {
			continue
		}
		o := operand{origin: r.originOf(id), user: in, position: position, id: id, class: classUniformConstant, verb: verb}
		if root := r.typeOf(o.root); root.op == opTypePointer {
			o.class = root.arg(0)
		}
		operands = append(operands, o)
	}
	return operands
}

// limitsOf returns the limits that an instruction has to keep, without writing anything yet.
func (r *rewriter) limitsOf(in *instruction) []limit {
	var limits []limit
	for _, o := range r.operandsOf(in) {
		guarded := r.guards(o)
		if !guarded && !r.Check {
			if r.isDescriptorArray(o.root) {
				limits = append(limits, r.indexLimits(o, min(1, len(o.indices)), true)...)
			}
			continue
		}
		if o.class == classPhysical && in.op != opFunctionCall {
			limits = append(limits, limit{func() uint32 { return r.notNull(o) }, true})
		}
		limits = append(limits, r.indexLimits(o, len(o.indices), guarded)...)
		if texel := r.texelAccess(o); texel != nil {
			limits = append(limits, limit{func() uint32 { return r.inImage(o, texel) }, guarded})
		}
	}
	return limits
}

// guards tells whether an access needs a branch around it, because nothing else makes it harmless out of range.
func (r *rewriter) guards(o operand) bool {
	if isDescriptor(o.class) {
		return r.Guard || r.GuardMatrices && o.user.op.movesMatrix()
	}
	return r.Check && (o.class == classPhysical || o.user.op.movesMatrix())
}

// fixedLength returns the length of a type below root, or nil if it has none or only the buffer's size tells it.
func (r *rewriter) fixedLength(root uint32, t *instruction) *extent {
	switch {
	case t.op == opTypeArray:
		return &extent{constant: t.arg(1)}
	case t.op == opTypeVector, t.op == opTypeMatrix:
		return &extent{number: t.arg(1)}
	case t == r.pointee(root) && r.isDescriptorArray(root) && r.has(root, whole, decorBinding) && r.Descriptors != nil:
		set, binding, _ := r.slotOf(root)
		return &extent{number: uint32(r.Descriptors(set, binding))}
	}
	return nil
}

// covers tells whether an index is in range whatever the shader is given.
func (e extent) covers(m *Module, index uint32) bool {
	length, fixed := uint64(e.number), true
	if e.constant != 0 {
		length, fixed = m.literal(e.constant)
	}
	at, constant := m.literal(index)
	return fixed && constant && at < length
}

// indexLimits returns the limits on an operand's first indices. No device bounds the index that picks a descriptor,
// so that one is always guarded.
func (r *rewriter) indexLimits(o operand, levels int, guarded bool) []limit {
	var limits []limit
	t, outer := r.pointee(o.root), &undefined
	for level, index := range o.indices[:levels] {
		var length func() uint32
		fixed, block := r.fixedLength(o.root, t), outer
		if fixed != nil {
			length = func() uint32 { return r.wordOf(*fixed) }
		} else if t.op == opTypeRuntimeArray && outer.op == opTypeStruct && o.class != classPhysical {
			length = func() uint32 { return r.trailingLength(o, level, block) }
		}
		if length != nil && (fixed == nil || !fixed.covers(r.Module, index)) {
			test := func() uint32 { return r.inRange(o, level, r.words(index), length()) }
			limits = append(limits, limit{test, guarded || level == 0 && r.isDescriptorArray(o.root)})
		}
		if length != nil && level == len(o.indices)-1 && o.user.op.movesMatrix() {
			test := func() uint32 {
				return r.inRange(o, level, []uint32{r.plus(r.words(index)[0], r.lastOfMatrix(o))}, length())
			}
			limits = append(limits, limit{test, guarded})
		}
		t, outer = r.part(t, index), t
	}
	return limits
}

// trailingLength returns the length of the array that ends a block, which an operand indexes at the given level.
func (r *rewriter) trailingLength(o operand, level int, block *instruction) uint32 {
	pointer := o.root
	if level > 1 {
		path := slices.Concat([]uint32{o.root, r.safeDescriptor(o.root, o.indices[0])}, o.indices[1:level-1])
		pointer = r.asUniformAs(o.indices[0], r.compute(opAccessChain, r.pointerType(o.class, block.id), path...))
	}
	return r.arith(opArrayLength, pointer, uint32(len(block.args)-1))
}

// inRange tests an index of one or two words. A negative one compares as too large.
func (r *rewriter) inRange(o operand, level int, index []uint32, length uint32) uint32 {
	ok := r.test(opULessThan, index[0], length)
	if len(index) > 1 {
		ok = r.test(opLogicalAnd, ok, r.test(opIEqual, index[1], r.number(0)))
	}
	if r.Check {
		start, path, outer := r.where()+o.verb, r.pathTo(o, level), r.outerIndices(o, level)
		signed, words := isSigned(r.typeOf(o.indices[level])), len(index)
		r.expect(ok, slices.Concat([]uint32{length}, index, outer), func(v []uint32, thread string) string {
			unit := "elements"
			if v[0] == 1 {
				unit = "element"
			}
			return fmt.Sprintf("%s%s[%v], which has %d %s, by %s",
				start, path.fill(v[1+words:][:len(outer)]), integer(v[1:1+words], signed), v[0], unit, thread)
		})
	}
	return ok
}

func (r *rewriter) notNull(o operand) uint32 {
	halves := r.words(o.root)
	ok := r.test(opINotEqual, r.arith(opBitwiseOr, halves[0], halves[len(halves)-1]), r.number(0))
	message := r.where() + o.verb + r.pathTo(o, 0).fill(nil) + " through a null address, by "
	r.expect(ok, nil, func(_ []uint32, thread string) string { return message + thread })
	return ok
}

// outerIndices returns the values of an operand's first indices, for path.fill. Any past the third are left out.
func (r *rewriter) outerIndices(o operand, levels int) []uint32 {
	var words []uint32
	t := r.pointee(o.root)
	for _, index := range o.indices[:levels] {
		if t.op != opTypeStruct && len(words) < 3 {
			words = append(words, r.words(index)[0])
		}
		t = r.part(t, index)
	}
	return words
}

// matrixOperands takes apart the load or store of a cooperative matrix. order is 0 for a matrix that lies row by row.
func (m *Module) matrixOperands(in *instruction) (matrix *instruction, order, stride uint32) {
	matrix, at := m.def(in.typ), 1
	if in.id == 0 {
		matrix, at = m.typeOf(in.arg(1)), 2
	}
	if matrix.op == opTypeCooperativeMatrixNV {
		return matrix, in.arg(at + 1), in.arg(at)
	}
	return matrix, in.arg(at), in.arg(at + 1)
}

// lastOfMatrix returns how many elements past its pointer a cooperative matrix ends.
func (r *rewriter) lastOfMatrix(o operand) uint32 {
	matrix, order, stride := r.matrixOperands(o.user)
	if stride == 0 {
		return r.number(0)
	}
	byColumn := r.test(opINotEqual, r.words(order)[0], r.number(0))
	rows, columns := r.words(matrix.arg(2))[0], r.words(matrix.arg(3))[0]
	lines, lineLength := r.arith(opSelect, byColumn, columns, rows), r.arith(opSelect, byColumn, rows, columns)

	component, n := r.shapeOf(r.pointee(o.id))
	lineBits := r.arith(opIMul, lineLength, r.number(int(widthOf(r.def(matrix.arg(0))))))
	inLine := r.arith(opUDiv, r.arith(opISub, lineBits, r.number(1)), r.number(n*int(widthOf(component))))
	return r.arith(opIAdd, r.arith(opIMul, r.arith(opISub, lines, r.number(1)), r.words(stride)[0]), inLine)
}

// texelAccess returns the instruction that picks an operand's texel, or nil: its operands start with image and position.
func (m *Module) texelAccess(o operand) *instruction {
	switch {
	case o.user.op == opImageRead, o.user.op == opImageWrite, o.user.op == opImageFetch:
		return o.user
	case m.def(o.id).op == opImageTexelPointer:
		return m.def(o.id)
	}
	return nil
}

// imageTypeOf returns the type of the image in which an instruction picks a texel.
func (m *Module) imageTypeOf(texel *instruction) *instruction {
	if texel.op == opImageTexelPointer {
		return m.pointee(texel.arg(0))
	}
	return m.typeOf(texel.arg(0))
}

// texelPosition returns the coordinates of the texel that an instruction picks, the limit of each, and the mip level.
func (r *rewriter) texelPosition(texel *instruction) (position, size []uint32, level uint32) {
	const lodBit, offsetBits = 2, 8 | 16
	image, t := texel.arg(0), r.imageTypeOf(texel)
	if texel.op == opImageTexelPointer {
		image = r.asUniformAs(image, r.compute(opLoad, t.id, image))
	}
	position, level = r.words(texel.arg(1)), r.number(0)
	if texel.op == opImageFetch {
		next := 3
		if texel.arg(2)&lodBit != 0 {
			level, next = texel.arg(3), 4
		}
		if texel.arg(2)&offsetBits != 0 {
			offset := r.words(texel.arg(next))
			for i := range min(len(offset), len(position)) {
				position[i] = r.arith(opIAdd, position[i], offset[i])
			}
		}
	}
	size = r.imageSize(image, imageOf(t), level)
	n := min(len(size), len(position), 3)
	return position[:n], size[:n], level
}

func (r *rewriter) inImage(o operand, texel *instruction) uint32 {
	position, size, _ := r.texelPosition(texel)
	n := len(position)
	conditions := make([]uint32, n)
	for i := range conditions {
		conditions[i] = r.test(opULessThan, position[i], size[i])
	}
	ok := r.all(conditions...)
	if r.Check {
		start := r.where() + o.verb + r.pathTo(o, len(o.indices)).fill(nil)
		r.expect(ok, slices.Concat(position, size), func(v []uint32, thread string) string {
			return fmt.Sprintf("%s at %s, whose size is %s, by %s", start, tuple(v[:n], true), tuple(v[n:2*n], false), thread)
		})
	}
	return ok
}

// imageSize returns the limit of each coordinate of a texel.
func (r *rewriter) imageSize(image uint32, info imageType, level uint32) []uint32 {
	const cubeFaces = 6
	r.require(capImageQuery)
	n := max(1, info.dims)
	if info.arrayed {
		n++
	}
	op, args := opImageQuerySizeLod, []uint32{image, level}
	if info.storage || info.buffer || info.multisampled {
		op, args = opImageQuerySize, args[:1]
	}
	size := r.components(r.compute(op, r.uvecType(n), args...), r.uintType(), n)
	if info.cube && info.arrayed {
		size[2] = r.arith(opIMul, size[2], r.number(cubeFaces))
	} else if info.cube {
		size = append(size, r.number(cubeFaces))
	}
	return size
}
