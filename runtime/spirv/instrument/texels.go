package instrument

import (
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// texelAccess returns the instruction that picks an operand's texel, or nil: its operands start with image and position.
func (r *rewriter) texelAccess(o operand) *ir.Instruction {
	switch {
	case o.user.Op == ir.OpImageRead, o.user.Op == ir.OpImageWrite, o.user.Op == ir.OpImageFetch:
		return o.user
	case r.Def(o.id).Op == ir.OpImageTexelPointer:
		return r.Def(o.id)
	}
	return nil
}

// imageTypeOf returns the type of the image in which an instruction picks a texel.
func (r *rewriter) imageTypeOf(texel *ir.Instruction) *ir.Instruction {
	if texel.Op == ir.OpImageTexelPointer {
		return r.Pointee(texel.Arg(0))
	}
	return r.TypeOf(texel.Arg(0))
}

// texelPosition returns the coordinates of the texel that an instruction picks, the limit of each, and the mip level.
func (r *rewriter) texelPosition(texel *ir.Instruction) (position, size []uint32, level uint32) {
	const lodBit, offsetBits = 2, 8 | 16
	image, t := texel.Arg(0), r.imageTypeOf(texel)
	if texel.Op == ir.OpImageTexelPointer {
		image = r.asUniformAs(image, r.Compute(ir.OpLoad, t.ID, image))
	}
	position, level = r.Words(texel.Arg(1)), r.Number(0)
	if texel.Op == ir.OpImageFetch {
		next := 3
		if texel.Arg(2)&lodBit != 0 {
			level, next = texel.Arg(3), 4
		}
		if texel.Arg(2)&offsetBits != 0 {
			offset := r.Words(texel.Arg(next))
			for i := range min(len(offset), len(position)) {
				position[i] = r.Arith(ir.OpIAdd, position[i], offset[i])
			}
		}
	}
	size = r.imageSize(image, ir.ImageOf(t), level)
	n := min(len(size), len(position), 3)
	return position[:n], size[:n], level
}

func (r *rewriter) inImage(o operand, texel *ir.Instruction) uint32 {
	position, size, _ := r.texelPosition(texel)
	n := len(position)
	conditions := make([]uint32, n)
	for i := range conditions {
		conditions[i] = r.Test(ir.OpULessThan, position[i], size[i])
	}
	ok := r.All(conditions...)
	if r.Check {
		start := r.where() + o.verb + r.pathTo(o, len(o.Indices)).fill(nil)
		r.expect(ok, slices.Concat(position, size), func(v []uint32, thread string) string {
			return fmt.Sprintf("%s at %s, whose size is %s, by %s", start, tuple(v[:n], true), tuple(v[n:2*n], false), thread)
		})
	}
	return ok
}

// imageSize returns the limit of each coordinate of a texel.
func (r *rewriter) imageSize(image uint32, info ir.ImageType, level uint32) []uint32 {
	const cubeFaces = 6
	r.Require(ir.CapImageQuery)
	n := max(1, info.Dims)
	if info.Arrayed {
		n++
	}
	op, args := ir.OpImageQuerySizeLod, []uint32{image, level}
	if info.Storage || info.Buffer || info.Multisampled {
		op, args = ir.OpImageQuerySize, args[:1]
	}
	size := r.Components(r.Compute(op, r.UvecType(n), args...), r.UintType(), n)
	if info.Cube && info.Arrayed {
		size[2] = r.Arith(ir.OpIMul, size[2], r.Number(cubeFaces))
	} else if info.Cube {
		size = append(size, r.Number(cubeFaces))
	}
	return size
}
