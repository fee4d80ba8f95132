package instrument

import (
	"fmt"
	"math"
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

// sampleOfFirstLevel returns the instruction, or nil, if it filters an image in such a way that it may read the texel
// of the first level that lies at its coordinates.
func (r *rewriter) sampleOfFirstLevel(o operand) *ir.Instruction {
	in := o.user
	plain := in.Op == ir.OpImageSampleExplicitLod && in.Arg(2) == lodBit || in.Op == ir.OpImageGather && len(in.Args) == 3
	if !plain || r.TypeOf(in.Arg(0)).Op != ir.OpTypeSampledImage || ir.ImageOf(r.imageTypeOf(in)).Cube || ir.ImageOf(r.imageTypeOf(in)).Dims == 0 {
		return nil
	}
	if number, _ := r.ShapeOf(r.TypeOf(in.Arg(1))); number.Op != ir.OpTypeFloat || ir.WidthOf(number) != 32 {
		return nil
	}
	return in
}

// sampledPosition is texelPosition for such an instruction. The level is only told from 0.
func (r *rewriter) sampledPosition(sample *ir.Instruction) (position, size []uint32, level uint32) {
	t := r.imageTypeOf(sample)
	info, image := ir.ImageOf(t), r.asUniformAs(sample.Arg(0), r.NewID())
	r.putNearImage(&ir.Instruction{Op: ir.OpImage, Type: t.ID, ID: image, Args: sample.Args[:1]})
	size, level = r.imageSize(image, info, r.Number(0)), r.Number(0)
	if sample.Op == ir.OpImageSampleExplicitLod {
		level = r.Words(sample.Arg(3))[0]
	}
	float, n := r.ShapeOf(r.TypeOf(sample.Arg(1)))
	for axis, at := range r.Components(sample.Arg(1), float.ID, n)[:min(n, len(size))] {
		if axis < info.Dims {
			at = r.Compute(ir.OpFMul, float.ID, at, r.Compute(ir.OpConvertUToF, float.ID, size[axis]))
		} else { // a layer
			at = r.Compute(ir.OpFAdd, float.ID, at, r.Intern(ir.OpConstant, float.ID, math.Float32bits(0.5)))
		}
		// As unsigned bits, negative numbers and NaN are greater than any size.
		inRange := r.Less(r.Cast(at, float.ID, r.UintType()), r.Number(int(math.Float32bits(1<<30))))
		position = append(position, r.Choose(inRange, r.Arith(ir.OpConvertFToU, at), r.Number(-1)))
	}
	return position, size[:len(position)], level
}

// The bits of an image instruction's operands.
const lodBit, offsetBits = 2, 8 | 16

// imageTypeOf returns the type of the image in which an instruction picks a texel.
func (r *rewriter) imageTypeOf(texel *ir.Instruction) *ir.Instruction {
	if texel.Op == ir.OpImageTexelPointer {
		return r.Pointee(texel.Arg(0))
	}
	if t := r.TypeOf(texel.Arg(0)); t.Op == ir.OpTypeSampledImage {
		return r.Def(t.Arg(0))
	}
	return r.TypeOf(texel.Arg(0))
}

// texelPosition returns the coordinates of the texel that an instruction picks, the limit of each, and the mip level.
func (r *rewriter) texelPosition(texel *ir.Instruction) (position, size []uint32, level uint32) {
	if texel.Op == ir.OpImageSampleExplicitLod || texel.Op == ir.OpImageGather {
		return r.sampledPosition(texel)
	}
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
