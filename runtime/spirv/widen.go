package spirv

// A shader whose groups have one thread leaves nearly all of a GPU idle. If it cannot tell which threads run beside
// it, it is widened: real groups get many threads, and each of those plays one of the shader's groups.

import (
	"encoding/binary"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// Tiling says which of a shader's one-thread groups the threads of a widened dispatch play. Each real group
// covers a tile of them, and threads past the tile or past the last group do nothing.
type Tiling struct {
	Last [3]uint32 // the id of the shader's last group
	Bits [3]uint32 // a tile has 1 << Bits groups on each axis
	Base [3]uint32 // the first tile, in a dispatch that is part of a larger one
}

// TilingBytes is the size of a Tiling as a uniform block: three vectors of four words.
const TilingBytes = 48

// Put writes the uniform block.
func (t *Tiling) Put(block []byte) {
	for row, vector := range [...][3]uint32{t.Last, t.Bits, t.Base} {
		for axis, word := range vector {
			binary.LittleEndian.PutUint32(block[16*row+4*axis:], word)
		}
	}
}

// Widened returns the code of an entry point for groups of width threads on axis x. The entry point must be
// [Interface.Solitary]. The code takes a [Tiling] at a binding of set 0 that the module does not use.
func (m *Module) Widened(entry string, width int) (code []byte, binding uint32, err error) {
	old, err := m.FindEntry(entry)
	if err != nil {
		return nil, 0, err
	}
	e := m.Edit()
	for _, r := range m.Resources() {
		if r.Set == 0 {
			binding = max(binding, r.Binding+1)
		}
	}
	e.makeInputsPrivate()
	main := e.b.Procedure(nil, func([]uint32) { playOneGroup(&e.b, old, binding) })
	e.replace(ir.SectionHeading, func(in *ir.Instruction) *ir.Instruction {
		switch {
		case in == old.Decl:
			return entryAt(&e.b, in, main)
		case setsMode(in) && in.Arg(0) == old.Function && in != m.LocalSizeMode(old):
			return in.With(0, main)
		case in.Op == ir.OpEntryPoint, setsMode(in):
			return nil
		default:
			return in
		}
	})
	e.b.Add(&ir.Instruction{Op: ir.OpExecutionMode, Args: []uint32{main, ir.ModeLocalSize, uint32(width), 1, 1}})
	return e.Code(), binding, nil
}

// makeInputsPrivate turns the built-in variables into ordinary ones, and the group size into an ordinary constant.
func (e *Editor) makeInputsPrivate() {
	e.replace(ir.SectionAnnotations, func(in *ir.Instruction) *ir.Instruction {
		if in.Op == ir.OpDecorate && in.Arg(1) == ir.DecorBuiltIn {
			return nil
		}
		return in
	})
	e.replace(ir.SectionDeclarations, func(in *ir.Instruction) *ir.Instruction {
		if (in.Op == ir.OpTypePointer || in.Op == ir.OpVariable) && in.Arg(0) == ir.ClassInput {
			return in.With(0, ir.ClassPrivate)
		}
		return in
	})
}

// entryAt returns an OpEntryPoint for the new main. Before SPIR-V 1.4 it lists inputs alone, and since then every global.
func entryAt(b *ir.Builder, old *ir.Instruction, main uint32) *ir.Instruction {
	in := old.With(1, main)
	if _, afterName := in.Text(2); !b.AtLeast(4) {
		in.Args = in.Args[:afterName]
	}
	for _, variable := range b.Globals {
		if variable.Arg(0) == ir.ClassInput || b.AtLeast(4) {
			in.Args = append(in.Args, variable.ID)
		}
	}
	return in
}

// playOneGroup writes the code that finds a thread's group, sets the former built-ins, and calls the shader.
func playOneGroup(b *ir.Builder, entry ir.EntryPoint, binding uint32) {
	word, vector := b.UintType(), b.UvecType(3)
	input := func(typ, builtIn uint32) uint32 {
		variable := b.Variable(ir.ClassInput, typ)
		b.Decorate(variable, ir.DecorBuiltIn, builtIn)
		return b.Compute(ir.OpLoad, typ, variable)
	}
	each := func(op ir.Opcode, x, y uint32) uint32 { return b.Compute(op, vector, x, y) }
	last, bits, base := loadTiling(b, binding)
	one := b.Number(1)
	ones := b.Uvec3(one, one, one)

	// The thread's index holds its place in the tile, with x in the lowest bits.
	// LocalInvocationIndex is the same number, but lavapipe is slow to work it out.
	index, width := b.Arith(ir.OpCompositeExtract, input(vector, ir.BuiltInLocalInvocationID), 0), b.Components(bits, word, 3)
	lowBits := b.Arith(ir.OpIAdd, width[0], width[1])
	shifted := each(ir.OpShiftRightLogical, b.Uvec3(index, index, index), b.Uvec3(b.Number(0), width[0], lowBits))
	inTile := each(ir.OpBitwiseAnd, shifted, each(ir.OpISub, each(ir.OpShiftLeftLogical, ones, bits), ones))
	group := each(ir.OpBitwiseOr, each(ir.OpShiftLeftLogical, each(ir.OpIAdd, input(vector, ir.BuiltInWorkgroupID), base), bits), inTile)

	hasPlace := b.Test(ir.OpULessThan, index, b.Arith(ir.OpShiftLeftLogical, one, b.Arith(ir.OpIAdd, lowBits, width[2])))
	exists := b.Test(ir.OpAll, b.Compute(ir.OpULessThanEqual, b.VectorType(b.BoolType(), 3), group, last))
	b.When(b.Test(ir.OpLogicalAnd, hasPlace, exists), func() {
		for _, variable := range inputsOf(b.Module, entry) {
			typ := b.Pointee(variable).ID
			switch builtIn, _ := b.Decoration(variable, ir.Whole, ir.DecorBuiltIn); builtIn {
			case ir.BuiltInGlobalInvocationID, ir.BuiltInWorkgroupID:
				b.Do(ir.OpStore, variable, b.Cast(group, vector, typ))
			case ir.BuiltInNumWorkgroups:
				b.Do(ir.OpStore, variable, b.Cast(each(ir.OpIAdd, last, ones), vector, typ))
			default: // its place in a group of one
				b.Do(ir.OpStore, variable, b.Null(typ))
			}
		}
		b.Call(entry.Function)
	})
}

func loadTiling(b *ir.Builder, binding uint32) (last, bits, base uint32) {
	vector := b.UvecType(3)
	block := b.Declare(ir.OpTypeStruct, 0, vector, vector, vector)
	variable := b.Variable(ir.ClassUniform, block)
	b.Decorate(block, ir.DecorBlock)
	b.Decorate(variable, ir.DecorSet, 0)
	b.Decorate(variable, ir.DecorBinding, binding)
	var rows [3]uint32
	for i := range rows {
		b.Add(&ir.Instruction{Op: ir.OpMemberDecorate, Args: []uint32{block, uint32(i), ir.DecorOffset, uint32(16 * i)}})
		rows[i] = b.Compute(ir.OpLoad, vector, b.Compute(ir.OpAccessChain, b.PointerType(ir.ClassUniform, vector), variable, b.Number(i)))
	}
	return rows[0], rows[1], rows[2]
}

// inputsOf returns the built-in variables that an entry point lists.
func inputsOf(m *ir.Module, e ir.EntryPoint) (variables []uint32) {
	_, afterName := e.Decl.Text(2)
	for _, id := range e.Decl.Args[afterName:] {
		if m.Def(id).Op == ir.OpVariable && m.Def(id).Arg(0) == ir.ClassInput {
			variables = append(variables, id)
		}
	}
	return variables
}
