package instrument

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// A storedType is a type as it lies in memory. A matrix takes its spacing from the struct member that holds it, and
// so do its columns. Where the shader gives no layout, as for most shared memory, the parts lie with no gaps.
type storedType struct {
	*ir.Instruction
	matrixStride    int // 0 where none is given
	rowMajor        bool
	componentStride int // of a column of a row-major matrix, and otherwise 0
}

// A scalar is the bytes of one number inside a value.
type scalar struct {
	offset, size int
	path         []uint32 // as for OpCompositeExtract
}

// partCount returns how many members, elements, columns or components a type has: 0 for a scalar, and for an array
// that is sized at run time.
func (r *rewriter) partCount(t *ir.Instruction) int {
	switch t.Op {
	case ir.OpTypeStruct:
		return len(t.Args)
	case ir.OpTypeVector, ir.OpTypeMatrix:
		return int(t.Arg(1))
	case ir.OpTypeArray:
		n, _ := r.constants.Length(t) // Reflect refuses a length that is wrong
		return n
	}
	return 0
}

// memberOf returns a member of a struct, and its offset.
func (r *rewriter) memberOf(t *ir.Instruction, member int) (storedType, int) {
	stride, _ := r.Decoration(t.ID, member, ir.DecorMatrixStride)
	part := storedType{Instruction: r.Def(t.Arg(member)), matrixStride: int(stride), rowMajor: r.Has(t.ID, member, ir.DecorRowMajor)}
	if offset, given := r.Decoration(t.ID, member, ir.DecorOffset); given || member == 0 {
		return part, int(offset)
	}
	before, offset := r.memberOf(t, member-1)
	return part, offset + r.sizeOf(before)
}

// elementOf returns an element of an array, a column of a matrix or a component of a vector, and the distance from
// each to the next.
func (r *rewriter) elementOf(t storedType) (part storedType, stride int) {
	part = storedType{Instruction: r.Def(t.Arg(0))}
	switch {
	case t.Op.IsArray():
		given, _ := r.Decoration(t.ID, ir.Whole, ir.DecorArrayStride)
		part.matrixStride, part.rowMajor, stride = t.matrixStride, t.rowMajor, int(given)
	case t.Op == ir.OpTypeMatrix && t.rowMajor && t.matrixStride != 0:
		part.componentStride, stride = t.matrixStride, r.sizeOf(storedType{Instruction: r.Def(part.Arg(0))})
	case t.Op == ir.OpTypeMatrix:
		stride = t.matrixStride
	default:
		stride = t.componentStride
	}
	if stride == 0 {
		stride = r.sizeOf(part)
	}
	return part, stride
}

// sizeOf returns the distance from a type's first byte to past its last.
func (r *rewriter) sizeOf(t storedType) int {
	size, known := r.sizes[t]
	if known {
		return size
	}
	switch n := r.partCount(t.Instruction); {
	case t.Op == ir.OpTypeStruct:
		for member := range n {
			part, offset := r.memberOf(t.Instruction, member)
			size = max(size, offset+r.sizeOf(part))
		}
	case n > 0:
		part, stride := r.elementOf(t)
		size = (n-1)*stride + r.sizeOf(part)
	default:
		size = ir.ScalarOf(t.Instruction).Size()
	}
	r.sizes[t] = min(size, 1<<30) // a larger type is refused elsewhere; this keeps products from overflowing
	return r.sizes[t]
}

// scalarsOf lists a type's scalars in the order of its parts. It returns nil for a type that has more than maxScalars,
// or that holds anything else.
func (r *rewriter) scalarsOf(t storedType) []scalar {
	var all []scalar
	var add func(t storedType, offset int, path []uint32) bool
	add = func(t storedType, offset int, path []uint32) bool {
		if ir.ScalarOf(t.Instruction) != 0 {
			all = append(all, scalar{offset, r.sizeOf(t), path})
			return len(all) <= maxScalars
		}
		n := r.partCount(t.Instruction)
		for i := range n {
			var part storedType
			var at int
			if t.Op == ir.OpTypeStruct {
				part, at = r.memberOf(t.Instruction, i)
			} else {
				part, at = r.elementOf(t)
				at *= i
			}
			if !add(part, offset+at, append(slices.Clip(path), uint32(i))) {
				return false
			}
		}
		return n > 0
	}
	if !add(t, 0, nil) {
		return nil
	}
	return all
}

// maxScalars is the most that one value may have to be checked for races, or shown in a trace.
const maxScalars = 64

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
