package spirv

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// The kinds of scan over a subgroup.
const (
	scanInclusive = 1
	scanExclusive = 2
)

// RepairHLSL mends the instructions that glslang picks by GLSL's rules. In HLSL a remainder has the sign of the
// dividend, and a prefix sum, product or count leaves out its own lane.
func (e *Editor) RepairHLSL() *Editor {
	return e.replace(functionsPart, func(in *ir.Instruction) *ir.Instruction {
		isScan := in.Op == ir.OpGroupNonUniformBallotBitCount || in.Op >= ir.OpGroupNonUniformIAdd && in.Op <= ir.OpGroupNonUniformFMul
		switch {
		case in.Op == ir.OpFMod:
			return &ir.Instruction{Op: ir.OpFRem, Type: in.Type, ID: in.ID, Args: in.Args}
		case in.Op == ir.OpSMod:
			return &ir.Instruction{Op: ir.OpSRem, Type: in.Type, ID: in.ID, Args: in.Args}
		case isScan && in.Arg(1) == scanInclusive:
			return in.With(1, scanExclusive)
		default:
			return in
		}
	})
}

// Freeze makes a plain constant of the specialization constant that has a name.
func (e *Editor) Freeze(name string) *Editor {
	e.replace(ir.SectionAnnotations, func(in *ir.Instruction) *ir.Instruction {
		if in.Op == ir.OpDecorate && in.Arg(1) == ir.DecorSpecID && e.b.Name(in.Arg(0)) == name {
			return nil
		}
		return in
	})
	return e.replace(ir.SectionDeclarations, func(in *ir.Instruction) *ir.Instruction {
		if in.Op == ir.OpSpecConstant && e.b.Name(in.ID) == name {
			return &ir.Instruction{Op: ir.OpConstant, Type: in.Type, ID: in.ID, Args: in.Args}
		}
		return in
	})
}

// Some of the instructions in GLSL.std.450.
const (
	extendedRound     = 1
	extendedRoundEven = 2
	extendedNMin      = 79
	extendedNMax      = 80
	extendedNClamp    = 81
	extendedSAbs      = 5
	extendedFma       = 50
)

// RepairArithmetic mends what compilers of HLSL and Slang leave to instructions that do not give it: mad of
// integers, abs of an unsigned integer, and the remainder of a negative number, which Vulkan leaves undefined
// for integers.
func (e *Editor) RepairArithmetic() *Editor {
	b := &e.b
	for _, in := range e.parts[functionsPart] {
		component, n := b.ShapeOf(b.Def(in.Type))
		step := func(op ir.Opcode, args ...uint32) uint32 { return b.Compute(op, in.Type, args...) }
		finish := func(op ir.Opcode, args ...uint32) {
			b.Put(&ir.Instruction{Op: op, Type: in.Type, ID: in.ID, Args: args})
		}
		onIntegers := component.Op == ir.OpTypeInt && b.ExtendedSet(in) == "GLSL.std.450"
		switch {
		case onIntegers && in.Arg(1) == extendedFma:
			finish(ir.OpIAdd, step(ir.OpIMul, in.Arg(2), in.Arg(3)), in.Arg(4))
		case onIntegers && in.Arg(1) == extendedSAbs && !ir.IsSigned(component):
			finish(ir.OpCopyObject, in.Arg(2))
		case in.Op == ir.OpSRem:
			finish(ir.OpISub, in.Arg(0), step(ir.OpIMul, step(ir.OpSDiv, in.Arg(0), in.Arg(1)), in.Arg(1)))
		case in.Op == ir.OpFRem: // between positive numbers, drivers agree
			signedAs := func(value, model uint32) uint32 {
				negative := b.Compute(ir.OpFOrdLessThan, b.VectorType(b.BoolType(), n), model, b.Null(in.Type))
				return step(ir.OpSelect, negative, step(ir.OpFSub, b.Null(in.Type), value), value)
			}
			x, y := in.Arg(0), in.Arg(1)
			finish(ir.OpCopyObject, signedAs(step(ir.OpFRem, signedAs(x, x), signedAs(y, y)), x))
		default:
			b.Put(in)
		}
	}
	e.parts[functionsPart], b.Code = b.Code, nil
	return e
}

// DefineAsHLSL gives HLSL's results where Vulkan leaves them open: min, max and clamp pass over a NaN, halves round to
// even, and a shift takes only the low bits of its count.
func (e *Editor) DefineAsHLSL() *Editor {
	defined := map[uint32]uint32{extendedRound: extendedRoundEven, extendedFMin: extendedNMin, extendedFMax: extendedNMax, extendedFClamp: extendedNClamp}
	b := &e.b
	for _, in := range e.parts[functionsPart] {
		if instead, isOpen := defined[in.Arg(1)]; isOpen && b.ExtendedSet(in) == "GLSL.std.450" {
			in = in.With(1, instead)
		} else if in.Op >= ir.OpShiftRightLogical && in.Op <= ir.OpShiftLeftLogical {
			in = in.With(1, e.lowBitsOfCount(in))
		}
		b.Put(in)
	}
	e.parts[functionsPart], b.Code = b.Code, nil
	return e
}

func (e *Editor) lowBitsOfCount(shift *ir.Instruction) uint32 {
	b, count := &e.b, shift.Arg(1)
	shifted, _ := b.ShapeOf(b.Def(shift.Type))
	component, n := b.ShapeOf(b.TypeOf(count))
	if known, isKnown := b.Literal(count); isKnown && known < uint64(ir.WidthOf(shifted)) {
		return count
	}
	mask := b.Intern(ir.OpConstant, component.ID, []uint32{ir.WidthOf(shifted) - 1, 0}[:ir.WordsPer(component)]...)
	if n > 1 {
		mask = b.Intern(ir.OpConstantComposite, b.Def(count).Type, slices.Repeat([]uint32{mask}, n)...)
	}
	return b.Compute(ir.OpBitwiseAnd, b.Def(count).Type, count, mask)
}

// MatrixProducts yields the file and line of each product of two matrices, but for those that are then multiplied by
// the integer constant that is named mark.
func (m *Module) MatrixProducts(mark string) iter.Seq2[string, int] {
	marked := map[uint32]bool{}
	for _, in := range m.Instructions() {
		if factor := m.Def(in.Arg(1)); in.Op == ir.OpMatrixTimesScalar && factor.Op == ir.OpConvertSToF && m.Name(factor.Arg(0)) == mark {
			marked[in.Arg(0)] = true
		}
	}
	return func(yield func(string, int) bool) {
		line := &ir.Undefined
		for _, in := range m.Instructions() {
			if in.Op == ir.OpLine {
				line = in
			}
			if in.Op == ir.OpMatrixTimesMatrix && !marked[in.ID] {
				if file, _ := m.Def(line.Arg(0)).Text(0); !yield(file, int(line.Arg(1))) {
					return
				}
			}
		}
	}
}

// DiffersOnlyInDividends tells whether two modules have the same code, but for constant factors of what a remainder
// is taken of.
func (m *Module) DiffersOnlyInDividends(other *Module) bool {
	factors := map[uint32]bool{}
	for _, in := range slices.Backward(m.Instructions()) { // uses come after definitions
		switch in.Op {
		case ir.OpFMod, ir.OpSMod, ir.OpUMod:
			factors[in.Arg(0)] = true
		case ir.OpFMul, ir.OpIMul, ir.OpVectorTimesScalar, ir.OpMatrixTimesScalar, ir.OpConstantComposite, ir.OpCompositeConstruct, ir.OpCompositeExtract:
			for _, id := range in.IDs() {
				factors[id] = factors[id] || factors[in.ID]
			}
		}
	}
	code := func(m *Module) []*ir.Instruction {
		all := slices.Clone(m.Sections[ir.SectionDeclarations])
		for _, f := range m.Functions {
			all = append(all, f.Body...)
		}
		return slices.DeleteFunc(all, func(in *ir.Instruction) bool { return in.Op.IsLine() })
	}
	return slices.EqualFunc(code(m), code(other), func(a, b *ir.Instruction) bool {
		return a.Op == b.Op && (slices.Equal(a.Args, b.Args) || a.Op == ir.OpConstant && factors[a.ID])
	})
}

// MovesThreeChannels tells whether the module reads or writes a texel as a vector of three, which glslang does for
// RWTexture2D<float3> and Vulkan does not allow.
func (m *Module) MovesThreeChannels() bool {
	return slices.ContainsFunc(m.Instructions(), func(in *ir.Instruction) bool {
		texel := m.Def(in.Type)
		if in.Op == ir.OpImageWrite {
			texel = m.TypeOf(in.Arg(2))
		}
		return (in.Op == ir.OpImageWrite || in.Op == ir.OpImageRead) && texel.Op == ir.OpTypeVector && texel.Arg(1) == 3
	})
}

// PackAsGlslang moves the members of Slang's structs to where glslang puts those of HLSL: a vector needs only the
// alignment of its components, unless it would then cross 16 bytes. Sizes and strides are the same for both.
// A struct keeps its layout if it has one of the members that the source places itself.
func (e *Editor) PackAsGlslang(placedBySource []string) *Editor {
	m := e.b.Module
	types := newTypeReader(m, nil)
	offsets := map[ir.Target]int{}
	for _, t := range m.Sections[ir.SectionDeclarations] {
		if t.Op != ir.OpTypeStruct {
			continue
		}
		rule, end := std430, 0
		if strings.Contains(m.Name(t.ID), "std140") {
			rule = std140
		}
		moved := map[ir.Target]int{}
		for member := range t.Args {
			field, err := types.placeMember(t, member)
			if err != nil || slices.Contains(placedBySource, m.Names[ir.Target{ID: t.ID, Member: member}]) {
				clear(moved)
				break
			}
			offset, size := layout.RoundUp(end, field.align[rule]), layout.RoundUp(field.Size, field.align[rule])
			if field.Kind == layout.KindVector || field.Kind == layout.KindScalar {
				size = field.Size
				if tight := layout.RoundUp(end, field.Scalar.Size()); field.Scalar.Size() <= 4 && field.fitsAt(tight, rule) {
					offset = tight
				}
			}
			moved[ir.Target{ID: t.ID, Member: member}], end = offset, offset+size
		}
		maps.Copy(offsets, moved)
	}
	return e.replace(ir.SectionAnnotations, func(in *ir.Instruction) *ir.Instruction {
		if offset, moves := offsets[ir.Target{ID: in.Arg(0), Member: int(in.Arg(1))}]; moves && in.Op == ir.OpMemberDecorate && in.Arg(2) == ir.DecorOffset {
			return in.With(3, uint32(offset))
		}
		return in
	})
}
