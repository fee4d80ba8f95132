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
	return r.ranges != nil && r.ranges.of(index, 0).most < uint64(r.knownLength(e))
}

// knownLength is 0 for a specialization constant in code that must suit any value of it.
func (r *rewriter) knownLength(e ir.Extent) int {
	if n, fixed := r.Literal(e.Constant); fixed {
		return int(n)
	}
	return cmp.Or(r.constant(e.Constant), int(e.Number))
}

// An indexTest is an index of an operand that may be out of range.
type indexTest struct {
	level  int
	length func() uint32
	known  int  // the length, or 0 where only the shader can tell it
	ofEnd  bool // it is the last element of a cooperative matrix that must be in range
}

// indexLimits returns the limit on an operand's first indices, if they need one. No device bounds the index that picks
// a descriptor, so that one is always guarded.
func (r *rewriter) indexLimits(o operand, levels int, guarded bool) []limit {
	var tests []indexTest
	t, outer := r.Pointee(o.Root), &ir.Undefined
	for level, index := range o.Indices[:levels] {
		test := indexTest{level: level}
		fixed, block := r.fixedLength(o.Root, t), outer
		if fixed != nil {
			test.length, test.known = func() uint32 { return r.WordOf(*fixed) }, r.knownLength(*fixed)
		} else if t.Op == ir.OpTypeRuntimeArray && outer.Op == ir.OpTypeStruct && o.class != ir.ClassPhysical {
			test.length = func() uint32 { return r.trailingLength(o, level, block) }
		}
		needless := fixed != nil && (r.isAlwaysWithin(*fixed, index) || !guarded && !r.isDescriptorArray(o.Root) && r.isProvedWithin(*fixed, index))
		if test.length != nil && !needless {
			tests = append(tests, test)
		}
		if test.ofEnd = true; test.length != nil && level == len(o.Indices)-1 && o.user.Op.MovesMatrix() {
			tests = append(tests, test)
		}
		t, outer = r.Part(t, index), t
	}
	if tests == nil {
		return nil
	}
	return []limit{{func() uint32 { return r.inRange(o, tests) }, guarded || tests[0].level == 0 && r.isDescriptorArray(o.Root)}}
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

// inRange tests indices of one or two words. A negative one compares as too large. They share one fault, which keeps
// each value once, and the host finds the first that failed.
func (r *rewriter) inRange(o operand, tests []indexTest) uint32 {
	var values, conditions []uint32
	var describers []func(v []uint32) string
	keep := func(word uint32) int {
		values = append(values, word)
		return len(values) - 1
	}
	last := tests[len(tests)-1].level
	outer := r.outerIndices(o, last)
	values = slices.Clone(outer)
	for _, test := range tests {
		index, length, path := r.Words(o.Indices[test.level]), test.length(), r.pathTo(o, test.level)
		if test.ofEnd {
			index = []uint32{r.Plus(index[0], r.lastOfMatrix(o))}
		}
		conditions = append(conditions, r.Less(index[0], length))
		at, lengthAt := len(path)-1, -1 // where outer has this index
		if _, literal := r.Literal(o.Indices[test.level]); literal || at >= len(outer) || len(index) > 1 || test.ofEnd {
			at = keep(index[0])
		}
		if len(index) > 1 {
			conditions = append(conditions, r.IsZero(index[1]))
			keep(index[1])
		}
		if test.known == 0 {
			lengthAt = keep(length)
		}
		signed := ir.IsSigned(r.TypeOf(o.Indices[test.level]))
		describers = append(describers, func(v []uint32) string {
			index, length := v[at:][:len(index)], uint32(test.known)
			if lengthAt >= 0 {
				length = v[lengthAt]
			}
			if index[0] < length && (len(index) == 1 || index[1] == 0) {
				return ""
			}
			unit := "elements"
			if length == 1 {
				unit = "element"
			}
			return fmt.Sprintf("%s[%v], which has %d %s", path.fill(v[:len(outer)]), integer(index, signed), length, unit)
		})
	}
	ok, start := r.All(conditions...), r.where()+o.verb
	if r.Check {
		r.expect(ok, values, func(v []uint32, thread string) string {
			var first string
			for _, describe := range describers {
				first = cmp.Or(first, describe(v))
			}
			return start + first + ", by " + thread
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
