package instrument

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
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
	ir.Origin
	user     *ir.Instruction
	position int // among the user's operands
	id       uint32
	class    uint32
	verb     string // as verbFor gives it
}

// verbFor returns the start of a message about an access, such as "read of ". It is empty where the instruction only
// passes the pointer on.
func verbFor(op ir.Opcode, position int) string {
	switch how := ir.AccessBy(op, position); {
	case how == ir.Named|ir.Read:
		return "read of "
	case how == ir.Named|ir.Written:
		return "write to "
	case op.IsAtomic():
		return "atomic operation on "
	case op == ir.OpFunctionCall, op == ir.OpExtInst:
		return "use of "
	}
	return ""
}

// operandsOf returns the pointers and images through which an instruction reads or writes memory.
func (r *rewriter) operandsOf(in *ir.Instruction) []operand {
	result := r.Def(in.Type)
	onlyPoints := result.Op.IsHandle() || result.Op == ir.OpTypePointer && result.Arg(0) != ir.ClassPhysical
	if onlyPoints || r.IsDebugInfo(in) || r.isPrintf(in) {
		return nil
	}
	var operands []operand
	for position, id := range in.IDs() {
		t, verb := r.TypeOf(id), verbFor(in.Op, position)
		if t.Op != ir.OpTypePointer && !t.Op.IsHandle() || verb == "" || r.Def(id).Op == ir.OpFunction {
			continue
		}
		o := operand{Origin: r.OriginOf(id), user: in, position: position, id: id, class: ir.ClassUniformConstant, verb: verb}
		if root := r.TypeOf(o.Root); root.Op == ir.OpTypePointer {
			o.class = root.Arg(0)
		}
		operands = append(operands, o)
	}
	return operands
}

// limitsOf returns the limits that an instruction has to keep, without writing anything yet.
func (r *rewriter) limitsOf(in *ir.Instruction) []limit {
	var limits []limit
	for _, o := range r.operandsOf(in) {
		if r.mustHide(o) {
			limits = append(limits, limit{r.alwaysTrue, true})
		}
		guarded := r.guards(o)
		if !guarded && !r.Check {
			if r.isDescriptorArray(o.Root) {
				limits = append(limits, r.indexLimits(o, min(1, len(o.Indices)), true)...)
			}
			continue
		}
		if o.class == ir.ClassPhysical && in.Op != ir.OpFunctionCall {
			limits = append(limits, limit{func() uint32 { return r.notNull(o) }, true})
		}
		limits = append(limits, r.indexLimits(o, len(o.Indices), guarded)...)
		if texel := r.texelAccess(o); texel != nil {
			limits = append(limits, limit{func() uint32 { return r.inImage(o, texel) }, guarded})
		}
	}
	return limits
}

// guards tells whether an access needs a branch around it, because nothing else makes it harmless out of range.
func (r *rewriter) guards(o operand) bool {
	if isDescriptor(o.class) {
		return r.Guard || r.GuardMatrices && o.user.Op.MovesMatrix()
	}
	return r.Check && (o.class == ir.ClassPhysical || o.user.Op.MovesMatrix())
}

// fixedLength returns the length of an array, vector or matrix type t inside the variable root. It is nil for any other
// type, and for an array whose length only the buffer's size tells.
func (r *rewriter) fixedLength(root uint32, t *ir.Instruction) *ir.Extent {
	switch {
	case t.Op == ir.OpTypeArray:
		return &ir.Extent{Constant: t.Arg(1)}
	case t.Op == ir.OpTypeVector, t.Op == ir.OpTypeMatrix:
		return &ir.Extent{Number: t.Arg(1)}
	case t == r.Pointee(root) && r.isDescriptorArray(root) && r.Has(root, ir.Whole, ir.DecorBinding) && r.Descriptors != nil:
		set, binding, _ := r.SlotOf(root)
		return &ir.Extent{Number: uint32(r.Descriptors(set, binding))}
	}
	return nil
}

// isAlwaysWithin tells whether an index is in range whatever the shader is given.
func (r *rewriter) isAlwaysWithin(e ir.Extent, index uint32) bool {
	length, fixed := uint64(e.Number), true
	if e.Constant != 0 {
		length, fixed = r.Literal(e.Constant)
	}
	at, constant := r.Literal(index)
	return fixed && constant && at < length
}

// isProvedWithin also knows the values of specialization constants, and what the shader computes. Only checks rely
// on it: the shader's own access is still confined.
func (r *rewriter) isProvedWithin(e ir.Extent, index uint32) bool {
	return r.ranges != nil && r.ranges.of(index, 0).most < uint64(cmp.Or(r.constant(e.Constant), int(e.Number)))
}

// indexLimits returns the limits on an operand's first indices. No device bounds the index that picks a descriptor,
// so that one is always guarded.
func (r *rewriter) indexLimits(o operand, levels int, guarded bool) []limit {
	var limits []limit
	t, outer := r.Pointee(o.Root), &ir.Undefined
	for level, index := range o.Indices[:levels] {
		var length func() uint32
		fixed, block := r.fixedLength(o.Root, t), outer
		if fixed != nil {
			length = func() uint32 { return r.WordOf(*fixed) }
		} else if t.Op == ir.OpTypeRuntimeArray && outer.Op == ir.OpTypeStruct && o.class != ir.ClassPhysical {
			length = func() uint32 { return r.trailingLength(o, level, block) }
		}
		needless := fixed != nil && (r.isAlwaysWithin(*fixed, index) || !guarded && !r.isDescriptorArray(o.Root) && r.isProvedWithin(*fixed, index))
		if length != nil && !needless {
			test := func() uint32 { return r.inRange(o, level, r.Words(index), length()) }
			limits = append(limits, limit{test, guarded || level == 0 && r.isDescriptorArray(o.Root)})
		}
		if length != nil && level == len(o.Indices)-1 && o.user.Op.MovesMatrix() {
			test := func() uint32 {
				return r.inRange(o, level, []uint32{r.Plus(r.Words(index)[0], r.lastOfMatrix(o))}, length())
			}
			limits = append(limits, limit{test, guarded})
		}
		t, outer = r.Part(t, index), t
	}
	return limits
}

// trailingLength returns the length of the array that ends a block, which an operand indexes at the given level.
func (r *rewriter) trailingLength(o operand, level int, block *ir.Instruction) uint32 {
	pointer := o.Root
	if level > 1 {
		path := slices.Concat([]uint32{o.Root, r.safeDescriptor(o.Root, o.Indices[0])}, o.Indices[1:level-1])
		pointer = r.asUniformAs(o.Indices[0], r.Compute(ir.OpAccessChain, r.PointerType(o.class, block.ID), path...))
	}
	return r.Arith(ir.OpArrayLength, pointer, uint32(len(block.Args)-1))
}

// inRange tests an index of one or two words. A negative one compares as too large.
func (r *rewriter) inRange(o operand, level int, index []uint32, length uint32) uint32 {
	ok := r.Test(ir.OpULessThan, index[0], length)
	if len(index) > 1 {
		ok = r.Test(ir.OpLogicalAnd, ok, r.Test(ir.OpIEqual, index[1], r.Number(0)))
	}
	if r.Check {
		start, path, outer := r.where()+o.verb, r.pathTo(o, level), r.outerIndices(o, level)
		signed, words := ir.IsSigned(r.TypeOf(o.Indices[level])), len(index)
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
	halves := r.Words(o.Root)
	ok := r.Test(ir.OpINotEqual, r.Arith(ir.OpBitwiseOr, halves[0], halves[len(halves)-1]), r.Number(0))
	message := r.where() + o.verb + r.pathTo(o, 0).fill(nil) + " through a null address, by "
	r.expect(ok, nil, func(_ []uint32, thread string) string { return message + thread })
	return ok
}

// matrixOperands takes apart the load or store of a cooperative matrix. order is 0 for a matrix that lies row by row.
func (r *rewriter) matrixOperands(in *ir.Instruction) (matrix *ir.Instruction, order, stride uint32) {
	matrix, at := r.Def(in.Type), 1
	if in.ID == 0 {
		matrix, at = r.TypeOf(in.Arg(1)), 2
	}
	if matrix.Op == ir.OpTypeCooperativeMatrixNV {
		return matrix, in.Arg(at + 1), in.Arg(at)
	}
	return matrix, in.Arg(at), in.Arg(at + 1)
}

// lastOfMatrix returns how many elements past its pointer a cooperative matrix ends.
func (r *rewriter) lastOfMatrix(o operand) uint32 {
	matrix, order, stride := r.matrixOperands(o.user)
	if stride == 0 {
		return r.Number(0)
	}
	byColumn := r.Test(ir.OpINotEqual, r.Words(order)[0], r.Number(0))
	rows, columns := r.Words(matrix.Arg(2))[0], r.Words(matrix.Arg(3))[0]
	lines, lineLength := r.Arith(ir.OpSelect, byColumn, columns, rows), r.Arith(ir.OpSelect, byColumn, rows, columns)

	component, n := r.ShapeOf(r.Pointee(o.id))
	lineBits := r.Arith(ir.OpIMul, lineLength, r.Number(int(ir.WidthOf(r.Def(matrix.Arg(0))))))
	inLine := r.Arith(ir.OpUDiv, r.Arith(ir.OpISub, lineBits, r.Number(1)), r.Number(n*int(ir.WidthOf(component))))
	return r.Arith(ir.OpIAdd, r.Arith(ir.OpIMul, r.Arith(ir.OpISub, lines, r.Number(1)), r.Words(stride)[0]), inLine)
}
