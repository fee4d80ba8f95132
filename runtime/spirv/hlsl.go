package spirv

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
)

// The kinds of scan over a subgroup.
const (
	scanInclusive = 1
	scanExclusive = 2
)

// RepairHLSL mends the instructions that glslang picks by GLSL's rules. In HLSL a remainder has the sign of the
// dividend, and a prefix sum, product or count leaves out its own lane.
func (e *Editor) RepairHLSL() *Editor {
	return e.replace(functionsPart, func(in *instruction) *instruction {
		isScan := in.op == opGroupNonUniformBallotBitCount || in.op >= opGroupNonUniformIAdd && in.op <= opGroupNonUniformFMul
		switch {
		case in.op == opFMod:
			return &instruction{opFRem, in.typ, in.id, in.args}
		case in.op == opSMod:
			return &instruction{opSRem, in.typ, in.id, in.args}
		case isScan && in.arg(1) == scanInclusive:
			return in.with(1, scanExclusive)
		default:
			return in
		}
	})
}

// Two of the instructions in GLSL.std.450.
const (
	extendedSAbs = 5
	extendedFma  = 50
)

// RepairArithmetic mends what compilers of HLSL and Slang leave to instructions that do not give it: mad of
// integers, abs of an unsigned integer, and the remainder of a negative number, which Vulkan leaves undefined
// for integers.
func (e *Editor) RepairArithmetic() *Editor {
	b := &e.b
	for _, in := range e.parts[functionsPart] {
		component, n := b.shapeOf(b.def(in.typ))
		step := func(op opcode, args ...uint32) uint32 { return b.compute(op, in.typ, args...) }
		finish := func(op opcode, args ...uint32) { b.put(&instruction{op, in.typ, in.id, args}) }
		onIntegers := component.op == opTypeInt && b.extendedSet(in) == "GLSL.std.450"
		switch {
		case onIntegers && in.arg(1) == extendedFma:
			finish(opIAdd, step(opIMul, in.arg(2), in.arg(3)), in.arg(4))
		case onIntegers && in.arg(1) == extendedSAbs && !isSigned(component):
			finish(opCopyObject, in.arg(2))
		case in.op == opSRem:
			finish(opISub, in.arg(0), step(opIMul, step(opSDiv, in.arg(0), in.arg(1)), in.arg(1)))
		case in.op == opFRem: // between positive numbers, drivers agree
			signedAs := func(value, model uint32) uint32 {
				negative := b.compute(opFOrdLessThan, b.vectorType(b.boolType(), n), model, b.null(in.typ))
				return step(opSelect, negative, step(opFSub, b.null(in.typ), value), value)
			}
			x, y := in.arg(0), in.arg(1)
			finish(opCopyObject, signedAs(step(opFRem, signedAs(x, x), signedAs(y, y)), x))
		default:
			b.put(in)
		}
	}
	e.parts[functionsPart], b.code = b.code, nil
	return e
}

// MatrixProducts yields the file and line of each product of two matrices.
func (m *Module) MatrixProducts() iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		line := &undefined
		for _, in := range m.instructions() {
			if in.op == opLine {
				line = in
			}
			if in.op == opMatrixTimesMatrix {
				if file, _ := m.def(line.arg(0)).text(0); !yield(file, int(line.arg(1))) {
					return
				}
			}
		}
	}
}

// MovesThreeChannels tells whether the module reads or writes a texel as a vector of three, which glslang does for
// RWTexture2D<float3> and Vulkan does not allow.
func (m *Module) MovesThreeChannels() bool {
	return slices.ContainsFunc(m.instructions(), func(in *instruction) bool {
		texel := m.def(in.typ)
		if in.op == opImageWrite {
			texel = m.typeOf(in.arg(2))
		}
		return (in.op == opImageWrite || in.op == opImageRead) && texel.op == opTypeVector && texel.arg(1) == 3
	})
}

// PackAsGlslang moves the members of Slang's structs to where glslang puts those of HLSL: a vector needs only the
// alignment of its components, unless it would then cross 16 bytes. Sizes and strides are the same for both.
// A struct keeps its layout if it has one of the members that the source places itself.
func (e *Editor) PackAsGlslang(placedBySource []string) *Editor {
	m := e.b.Module
	types := m.newTypeReader(nil)
	offsets := map[target]int{}
	for _, t := range m.sections[sectionDeclarations] {
		if t.op != opTypeStruct {
			continue
		}
		rule, end := std430, 0
		if strings.Contains(m.name(t.id), "std140") {
			rule = std140
		}
		moved := map[target]int{}
		for member := range t.args {
			field, err := types.placeMember(t, member)
			if err != nil || slices.Contains(placedBySource, m.names[target{t.id, member}]) {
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
			moved[target{t.id, member}], end = offset, offset+size
		}
		maps.Copy(offsets, moved)
	}
	return e.replace(sectionAnnotations, func(in *instruction) *instruction {
		if offset, moves := offsets[target{in.arg(0), int(in.arg(1))}]; moves && in.op == opMemberDecorate && in.arg(2) == decorOffset {
			return in.with(3, uint32(offset))
		}
		return in
	})
}
