package spirv

import (
	"errors"
	"math"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// A shader can do a sampler's work itself. It reads single texels through a nearest sampler, which still wraps and
// crosses a cube's edges, and compares and filters them. That serves for formats that a device cannot filter, and for
// all shadow samplers: devices compare only with depth formats, which compute work can neither write nor copy to.

// Filtering is what such a sampler does.
type Filtering struct {
	Linear, LinearLevels bool
	Compare              int // a VkCompareOp, for the instructions that compare
}

// The bits that tell which operands follow an instruction that samples, in the order of those.
const (
	operandLod     = 0x2
	operandGrad    = 0x4
	operandOffsets = 0x8 | 0x10 // a constant one or not
)

// Instructions of GLSL.std.450.
const (
	extendedFAbs   = 4
	extendedFloor  = 8
	extendedCeil   = 9
	extendedLog2   = 30
	extendedFMin   = 37
	extendedFMax   = 40
	extendedFClamp = 43
)

// WithFiltering returns the module with the work of the samplers on these places done by the shader.
func (m *Module) WithFiltering(entry string, samplers map[Place]Filtering) (*Module, error) {
	u, err := m.UsageOf(entry)
	if err != nil {
		return nil, err
	}
	filterings, byDevice := map[*ir.Instruction]Filtering{}, map[*ir.Instruction]bool{}
	eachSampling(u, func(in *ir.Instruction, s Sampling) {
		how, emulated := samplers[s.Sampler]
		earlier, known := filterings[in]
		switch {
		case in.Op == ir.OpImageGather || !m.givesFloats(in): // these filter nothing
		case known && (!emulated || earlier != how) || emulated && byDevice[in]:
			err = errors.New("one of its functions samples in two ways that need different code; give each sampler a function of its own")
		case !emulated:
			byDevice[in] = true
		case in.Op != ir.OpImageDrefGather && in.Op%2 != ir.OpImageSampleExplicitLod%2: // implicit and explicit levels take turns
			err = errors.New("it samples at a level that comes from derivatives; give the level, as with textureLod or SampleCmpLevelZero")
		default:
			filterings[in] = how
		}
	})
	if err != nil {
		return nil, err
	}
	e := m.Edit()
	c := filterWriter{Builder: &e.b, float: e.b.Intern(ir.OpTypeFloat, 0, 32), library: e.b.NewID()}
	heading := e.parts[ir.SectionHeading]
	at := slices.IndexFunc(heading, func(in *ir.Instruction) bool { return in.Op == ir.OpMemoryModel })
	e.parts[ir.SectionHeading] = slices.Insert(heading, max(at, 0), &ir.Instruction{Op: ir.OpExtInstImport, ID: c.library, Args: ir.TextWords("GLSL.std.450")})
	for _, in := range e.parts[functionsPart] {
		how, emulated := filterings[in]
		if !emulated {
			c.Put(in)
			continue
		}
		c.Filtering, c.compares = how, compares(in.Op)
		c.Put(&ir.Instruction{Op: ir.OpCopyObject, Type: in.Type, ID: in.ID, Args: []uint32{c.rewrite(in)}})
	}
	e.parts[functionsPart] = c.Code
	return Parse(e.Code())
}

func (m *Module) givesFloats(in *ir.Instruction) bool {
	component, _ := m.ShapeOf(m.Def(in.Type))
	return component.Op == ir.OpTypeFloat && component.Arg(0) == 32
}

// A filterWriter writes the code for one instruction at a time.
type filterWriter struct {
	*ir.Builder
	Filtering
	compares       bool
	float, library uint32 // the type, and GLSL.std.450

	sampled, image uint32
	info           ir.ImageType
	reference      uint32
	at, layer      []uint32 // the coordinates that are filtered, and the layer if there is one
	offset         []uint32 // in texels, if there is one
}

func (c *filterWriter) constant(value float32) uint32 {
	return c.Intern(ir.OpConstant, c.float, math.Float32bits(value))
}

func (c *filterWriter) op(op ir.Opcode, args ...uint32) uint32 {
	return c.Compute(op, c.float, args...)
}

func (c *filterWriter) math(function uint32, args ...uint32) uint32 {
	return c.op(ir.OpExtInst, append([]uint32{c.library, function}, args...)...)
}

// mix goes between two results of comparisons, or two texels.
func (c *filterWriter) mix(from, to, share uint32) uint32 {
	t, scale := c.float, ir.OpFMul
	if !c.compares {
		t, scale = c.VectorType(c.float, 4), ir.OpVectorTimesScalar
	}
	return c.Compute(ir.OpFAdd, t, c.Compute(scale, t, from, c.op(ir.OpFSub, c.constant(1), share)), c.Compute(scale, t, to, share))
}

// partsOf takes apart one of the module's scalars or vectors.
func (c *filterWriter) partsOf(value uint32) []uint32 {
	component, n := c.ShapeOf(c.TypeOf(value))
	return c.Components(value, component.ID, n)
}

// passes returns 1 if the reference passes the comparison with a depth, and else 0.
func (c *filterWriter) passes(depth uint32) uint32 {
	tests := [...]ir.Opcode{1: ir.OpFOrdLessThan, ir.OpFOrdEqual, ir.OpFOrdLessThanEqual, ir.OpFOrdGreaterThan, ir.OpFOrdNotEqual, ir.OpFOrdGreaterThanEqual}
	switch c.Compare {
	case 0:
		return c.constant(0)
	case len(tests):
		return c.constant(1)
	default:
		return c.op(ir.OpSelect, c.Test(tests[c.Compare], c.reference, depth), c.constant(1), c.constant(0))
	}
}

func (c *filterWriter) rewrite(in *ir.Instruction) uint32 {
	if !c.compares { // so that the operands lie where they do in an instruction that has a reference
		in = &ir.Instruction{Op: in.Op, Type: in.Type, Args: slices.Insert(slices.Clone(in.Args), 2, c.constant(0))}
	}
	c.sampled, c.reference = in.Arg(0), in.Arg(2)
	if in.Op == ir.OpImageDrefGather {
		gathered := c.Compute(ir.OpImageGather, in.Type, slices.Concat(in.Args[:2], []uint32{c.Number(0)}, in.Args[3:])...)
		depths := c.Components(gathered, c.float, 4)
		for i := range depths {
			depths[i] = c.passes(depths[i])
		}
		return c.Compute(ir.OpCompositeConstruct, in.Type, depths...)
	}
	c.Require(ir.CapImageQuery)
	imageType := c.TypeOf(c.sampled).Arg(0)
	c.image, c.info = c.Compute(ir.OpImage, imageType, c.sampled), ir.ImageOf(c.Def(imageType))
	if c.Has(c.sampled, ir.Whole, ir.DecorNonUniform) {
		c.Decorate(c.image, ir.DecorNonUniform)
	}
	scale := c.takeCoordinates(in)

	level, operands := in.Arg(4), in.Args[min(5, len(in.Args)):]
	if in.Arg(3)&operandGrad != 0 {
		level, operands = c.levelOfGradients(in.Arg(4), in.Arg(5), scale), in.Args[min(6, len(in.Args)):]
	}
	c.offset = nil
	if in.Arg(3)&operandOffsets != 0 && len(operands) > 0 {
		c.offset = c.partsOf(operands[0])
	}
	last := c.op(ir.OpFSub, c.op(ir.OpConvertUToF, c.Arith(ir.OpImageQueryLevels, c.image)), c.constant(1))
	level = c.math(extendedFClamp, level, c.constant(0), last)
	given := c.Def(in.Arg(4))
	if isFirst := in.Arg(3)&operandLod != 0 && given.Op == ir.OpConstant && given.Arg(0) == 0; isFirst || !c.LinearLevels {
		return c.filterLevel(c.math(extendedFMax, c.math(extendedCeil, c.op(ir.OpFSub, level, c.constant(0.5))), c.constant(0)))
	}
	lower := c.math(extendedFloor, level)
	upper := c.math(extendedFMin, c.op(ir.OpFAdd, lower, c.constant(1)), last)
	return c.mix(c.filterLevel(lower), c.filterLevel(upper), c.op(ir.OpFSub, level, lower))
}

// takeCoordinates sets at and layer, and returns what it has scaled the shader's coordinates by. A direction becomes
// a point on the surface of a cube that reaches from 0 to 1.
func (c *filterWriter) takeCoordinates(in *ir.Instruction) (scale uint32) {
	all, axes := c.partsOf(in.Arg(1)), c.info.Dims
	if c.info.Cube {
		axes = 3
	}
	all = append(all, slices.Repeat([]uint32{c.constant(0)}, axes+1)...) // a malformed module may have too few
	c.at, c.layer, scale = slices.Clone(all[:axes]), nil, c.constant(1)
	if c.info.Arrayed {
		c.layer = all[axes : axes+1]
	}
	if in.Op == ir.OpImageSampleProjExplicitLod || in.Op == ir.OpImageSampleProjDrefExplicitLod {
		c.reference = c.op(ir.OpFDiv, c.reference, all[axes])
		for i := range c.at {
			c.at[i] = c.op(ir.OpFDiv, c.at[i], all[axes])
		}
	}
	if !c.info.Cube {
		return scale
	}
	longest := c.constant(0)
	for _, x := range c.at {
		longest = c.math(extendedFMax, longest, c.math(extendedFAbs, x))
	}
	scale = c.op(ir.OpFDiv, c.constant(0.5), longest)
	for i, x := range c.at {
		// On the axis that picks the face the result must be exactly 0 or 1.
		onFace := c.op(ir.OpSelect, c.Test(ir.OpFOrdGreaterThan, x, c.constant(0)), c.constant(1), c.constant(0))
		isLongest := c.Test(ir.OpFOrdEqual, c.math(extendedFAbs, x), longest)
		c.at[i] = c.op(ir.OpSelect, isLongest, onFace, c.op(ir.OpFAdd, c.op(ir.OpFMul, x, scale), c.constant(0.5)))
	}
	return scale
}

// sizeOf returns the texels of a level along each axis of at.
func (c *filterWriter) sizeOf(level uint32) []uint32 {
	n := c.info.Dims + len(c.layer)
	sides := c.Components(c.Compute(ir.OpImageQuerySizeLod, c.UvecType(n), c.image, c.Arith(ir.OpConvertFToU, level)), c.UintType(), n)
	size := make([]uint32, len(c.at))
	for i := range size {
		size[i] = c.op(ir.OpConvertUToF, sides[min(i, c.info.Dims-1)])
	}
	return size
}

func (c *filterWriter) levelOfGradients(alongX, alongY, scale uint32) uint32 {
	size, longest := c.sizeOf(c.constant(0)), c.constant(0)
	for _, gradient := range []uint32{alongX, alongY} {
		square := c.constant(0)
		for i, change := range c.partsOf(gradient) {
			texels := c.op(ir.OpFMul, c.op(ir.OpFMul, change, scale), size[min(i, len(size)-1)])
			square = c.op(ir.OpFAdd, square, c.op(ir.OpFMul, texels, texels))
		}
		longest = c.math(extendedFMax, longest, square)
	}
	return c.op(ir.OpFMul, c.constant(0.5), c.math(extendedLog2, c.math(extendedFMax, longest, c.constant(1))))
}

// A texelPair is the centres of the two texels around a coordinate, and how far it lies from the first to the second.
type texelPair struct{ low, high, share uint32 }

// filterLevel returns the filtered result in one level.
func (c *filterWriter) filterLevel(level uint32) uint32 {
	half, pairs := c.constant(0.5), make([]texelPair, len(c.at))
	for i, side := range c.sizeOf(level) {
		position := c.op(ir.OpFMul, c.at[i], side)
		if i < len(c.offset) {
			position = c.op(ir.OpFAdd, position, c.op(ir.OpConvertSToF, c.offset[i]))
		}
		low := position
		if c.Linear {
			low = c.op(ir.OpFAdd, c.math(extendedFloor, c.op(ir.OpFSub, position, half)), half)
		}
		p := texelPair{c.op(ir.OpFDiv, low, side), c.op(ir.OpFDiv, c.op(ir.OpFAdd, low, c.constant(1)), side), c.op(ir.OpFSub, position, low)}
		if c.info.Cube { // back to a direction, which stays on its face
			onFace := c.Test(ir.OpFOrdEqual, c.math(extendedFAbs, c.op(ir.OpFSub, c.at[i], half)), half)
			p.low = c.op(ir.OpFSub, c.op(ir.OpSelect, onFace, c.at[i], p.low), half)
			p.high = c.op(ir.OpFSub, c.op(ir.OpSelect, onFace, c.at[i], p.high), half)
		}
		pairs[i] = p
	}
	return c.filterAxes(level, nil, pairs)
}

// filterAxes filters along the axes of the pairs, at the coordinates that have been chosen for the axes before them.
func (c *filterWriter) filterAxes(level uint32, chosen []uint32, pairs []texelPair) uint32 {
	if len(pairs) == 0 {
		parts := slices.Concat(chosen, c.layer)
		coordinate := parts[0]
		if len(parts) > 1 {
			coordinate = c.Compute(ir.OpCompositeConstruct, c.VectorType(c.float, len(parts)), parts...)
		}
		texel := c.Compute(ir.OpImageSampleExplicitLod, c.VectorType(c.float, 4), c.sampled, coordinate, operandLod, level)
		if !c.compares {
			return texel
		}
		return c.passes(c.op(ir.OpCompositeExtract, texel, 0))
	}
	low := c.filterAxes(level, append(slices.Clip(chosen), pairs[0].low), pairs[1:])
	if !c.Linear {
		return low
	}
	return c.mix(low, c.filterAxes(level, append(slices.Clip(chosen), pairs[0].high), pairs[1:]), pairs[0].share)
}
