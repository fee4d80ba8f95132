package spirv

import (
	"errors"
	"math"
	"slices"
)

// Devices compare only with images of a depth format, which compute work can neither write nor, on most cards, copy to.
// So shadow samplers are emulated: the shader reads single texels through a nearest sampler, which still wraps and
// crosses a cube's edges, and compares and filters them itself.

// Comparison is what a shadow sampler does.
type Comparison struct {
	Op                   int // a VkCompareOp
	Linear, LinearLevels bool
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

// WithComparisons returns the module with each comparison done by the shader, as the sampler on a place says.
func (m *Module) WithComparisons(entry string, samplers map[Place]Comparison) (*Module, error) {
	u, err := m.usageOf(entry)
	if err != nil {
		return nil, err
	}
	comparisons := map[*instruction]Comparison{}
	u.eachSampling(func(in *instruction, s Sampling) {
		switch earlier, known := comparisons[in]; {
		case !s.Compares:
		case known && earlier != samplers[s.Sampler]:
			err = errors.New("one of its functions compares through two samplers that differ; give each a function of its own")
		case in.op != opImageDrefGather && in.op != opImageSampleDrefExplicitLod && in.op != opImageSampleProjDrefExplicitLod:
			err = errors.New("it compares at a level that comes from derivatives; give the level, as with textureLod or SampleCmpLevelZero")
		default:
			comparisons[in] = samplers[s.Sampler]
		}
	})
	if err != nil {
		return nil, err
	}
	e := m.Edit()
	c := comparer{builder: &e.b, float: e.b.intern(opTypeFloat, 0, 32), library: e.b.newID()}
	heading := e.parts[sectionHeading]
	at := slices.IndexFunc(heading, func(in *instruction) bool { return in.op == opMemoryModel })
	e.parts[sectionHeading] = slices.Insert(heading, max(at, 0), &instruction{op: opExtInstImport, id: c.library, args: textWords("GLSL.std.450")})
	for _, in := range e.parts[functionsPart] {
		how, compares := comparisons[in]
		if !compares {
			c.put(in)
			continue
		}
		c.Comparison = how
		c.put(&instruction{opCopyObject, in.typ, in.id, []uint32{c.rewrite(in)}})
	}
	e.parts[functionsPart] = c.code
	return Parse(e.Code())
}

// A comparer writes the code for one comparing instruction at a time.
type comparer struct {
	*builder
	Comparison
	float, library uint32 // the type, and GLSL.std.450

	sampled, image uint32
	info           imageType
	reference      uint32
	at, layer      []uint32 // the coordinates that are filtered, and the layer if there is one
	offset         []uint32 // in texels, if there is one
}

func (c *comparer) constant(value float32) uint32 {
	return c.intern(opConstant, c.float, math.Float32bits(value))
}

func (c *comparer) op(op opcode, args ...uint32) uint32 { return c.compute(op, c.float, args...) }

func (c *comparer) math(function uint32, args ...uint32) uint32 {
	return c.op(opExtInst, append([]uint32{c.library, function}, args...)...)
}

func (c *comparer) mix(from, to, share uint32) uint32 {
	return c.op(opFAdd, from, c.op(opFMul, c.op(opFSub, to, from), share))
}

// partsOf takes apart one of the module's scalars or vectors.
func (c *comparer) partsOf(value uint32) []uint32 {
	component, n := c.shapeOf(c.typeOf(value))
	return c.components(value, component.id, n)
}

// passes returns 1 if the reference passes the comparison with a depth, and else 0.
func (c *comparer) passes(depth uint32) uint32 {
	tests := [...]opcode{1: opFOrdLessThan, opFOrdEqual, opFOrdLessThanEqual, opFOrdGreaterThan, opFOrdNotEqual, opFOrdGreaterThanEqual}
	switch c.Op {
	case 0:
		return c.constant(0)
	case len(tests):
		return c.constant(1)
	default:
		return c.op(opSelect, c.test(tests[c.Op], c.reference, depth), c.constant(1), c.constant(0))
	}
}

func (c *comparer) rewrite(in *instruction) uint32 {
	c.sampled, c.reference = in.arg(0), in.arg(2)
	if in.op == opImageDrefGather {
		gathered := c.compute(opImageGather, in.typ, slices.Concat(in.args[:2], []uint32{c.number(0)}, in.args[3:])...)
		depths := c.components(gathered, c.float, 4)
		for i := range depths {
			depths[i] = c.passes(depths[i])
		}
		return c.compute(opCompositeConstruct, in.typ, depths...)
	}
	c.require(capImageQuery)
	imageType := c.typeOf(c.sampled).arg(0)
	c.image, c.info = c.compute(opImage, imageType, c.sampled), imageOf(c.def(imageType))
	if c.has(c.sampled, whole, decorNonUniform) {
		c.decorate(c.image, decorNonUniform)
	}
	scale := c.takeCoordinates(in)

	level, operands := in.arg(4), in.args[min(5, len(in.args)):]
	if in.arg(3)&operandGrad != 0 {
		level, operands = c.levelOfGradients(in.arg(4), in.arg(5), scale), in.args[min(6, len(in.args)):]
	}
	c.offset = nil
	if in.arg(3)&operandOffsets != 0 && len(operands) > 0 {
		c.offset = c.partsOf(operands[0])
	}
	last := c.op(opFSub, c.op(opConvertUToF, c.arith(opImageQueryLevels, c.image)), c.constant(1))
	level = c.math(extendedFClamp, level, c.constant(0), last)
	given := c.def(in.arg(4))
	if isFirst := in.arg(3)&operandLod != 0 && given.op == opConstant && given.arg(0) == 0; isFirst || !c.LinearLevels {
		return c.filterLevel(c.math(extendedFMax, c.math(extendedCeil, c.op(opFSub, level, c.constant(0.5))), c.constant(0)))
	}
	lower := c.math(extendedFloor, level)
	upper := c.math(extendedFMin, c.op(opFAdd, lower, c.constant(1)), last)
	return c.mix(c.filterLevel(lower), c.filterLevel(upper), c.op(opFSub, level, lower))
}

// takeCoordinates sets at and layer, and returns what it has scaled the shader's coordinates by. A direction becomes
// a point on the surface of a cube that reaches from 0 to 1.
func (c *comparer) takeCoordinates(in *instruction) (scale uint32) {
	all, axes := c.partsOf(in.arg(1)), c.info.dims
	if c.info.cube {
		axes = 3
	}
	all = append(all, slices.Repeat([]uint32{c.constant(0)}, axes+1)...) // a malformed module may have too few
	c.at, c.layer, scale = slices.Clone(all[:axes]), nil, c.constant(1)
	if c.info.arrayed {
		c.layer = all[axes : axes+1]
	}
	if in.op == opImageSampleProjDrefExplicitLod {
		c.reference = c.op(opFDiv, c.reference, all[axes])
		for i := range c.at {
			c.at[i] = c.op(opFDiv, c.at[i], all[axes])
		}
	}
	if !c.info.cube {
		return scale
	}
	longest := c.constant(0)
	for _, x := range c.at {
		longest = c.math(extendedFMax, longest, c.math(extendedFAbs, x))
	}
	scale = c.op(opFDiv, c.constant(0.5), longest)
	for i, x := range c.at {
		// On the axis that picks the face the result must be exactly 0 or 1.
		onFace := c.op(opSelect, c.test(opFOrdGreaterThan, x, c.constant(0)), c.constant(1), c.constant(0))
		isLongest := c.test(opFOrdEqual, c.math(extendedFAbs, x), longest)
		c.at[i] = c.op(opSelect, isLongest, onFace, c.op(opFAdd, c.op(opFMul, x, scale), c.constant(0.5)))
	}
	return scale
}

// sizeOf returns the texels of a level along each axis of at.
func (c *comparer) sizeOf(level uint32) []uint32 {
	n := c.info.dims + len(c.layer)
	sides := c.components(c.compute(opImageQuerySizeLod, c.uvecType(n), c.image, c.arith(opConvertFToU, level)), c.uintType(), n)
	size := make([]uint32, len(c.at))
	for i := range size {
		size[i] = c.op(opConvertUToF, sides[min(i, c.info.dims-1)])
	}
	return size
}

func (c *comparer) levelOfGradients(alongX, alongY, scale uint32) uint32 {
	size, longest := c.sizeOf(c.constant(0)), c.constant(0)
	for _, gradient := range []uint32{alongX, alongY} {
		square := c.constant(0)
		for i, change := range c.partsOf(gradient) {
			texels := c.op(opFMul, c.op(opFMul, change, scale), size[min(i, len(size)-1)])
			square = c.op(opFAdd, square, c.op(opFMul, texels, texels))
		}
		longest = c.math(extendedFMax, longest, square)
	}
	return c.op(opFMul, c.constant(0.5), c.math(extendedLog2, c.math(extendedFMax, longest, c.constant(1))))
}

// A texelPair is the centres of the two texels around a coordinate, and how far it lies from the first to the second.
type texelPair struct{ low, high, share uint32 }

// filterLevel returns the filtered comparison in one level.
func (c *comparer) filterLevel(level uint32) uint32 {
	half, pairs := c.constant(0.5), make([]texelPair, len(c.at))
	for i, side := range c.sizeOf(level) {
		position := c.op(opFMul, c.at[i], side)
		if i < len(c.offset) {
			position = c.op(opFAdd, position, c.op(opConvertSToF, c.offset[i]))
		}
		low := position
		if c.Linear {
			low = c.op(opFAdd, c.math(extendedFloor, c.op(opFSub, position, half)), half)
		}
		p := texelPair{c.op(opFDiv, low, side), c.op(opFDiv, c.op(opFAdd, low, c.constant(1)), side), c.op(opFSub, position, low)}
		if c.info.cube { // back to a direction, which stays on its face
			onFace := c.test(opFOrdEqual, c.math(extendedFAbs, c.op(opFSub, c.at[i], half)), half)
			p.low = c.op(opFSub, c.op(opSelect, onFace, c.at[i], p.low), half)
			p.high = c.op(opFSub, c.op(opSelect, onFace, c.at[i], p.high), half)
		}
		pairs[i] = p
	}
	return c.filterAxes(level, nil, pairs)
}

// filterAxes filters along the axes of the pairs, at the coordinates that have been chosen for the axes before them.
func (c *comparer) filterAxes(level uint32, chosen []uint32, pairs []texelPair) uint32 {
	if len(pairs) == 0 {
		parts := slices.Concat(chosen, c.layer)
		coordinate := parts[0]
		if len(parts) > 1 {
			coordinate = c.compute(opCompositeConstruct, c.vectorType(c.float, len(parts)), parts...)
		}
		texel := c.compute(opImageSampleExplicitLod, c.vectorType(c.float, 4), c.sampled, coordinate, operandLod, level)
		return c.passes(c.op(opCompositeExtract, texel, 0))
	}
	low := c.filterAxes(level, append(slices.Clip(chosen), pairs[0].low), pairs[1:])
	if !c.Linear {
		return low
	}
	return c.mix(low, c.filterAxes(level, append(slices.Clip(chosen), pairs[0].high), pairs[1:]), pairs[0].share)
}
