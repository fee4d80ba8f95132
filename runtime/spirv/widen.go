package spirv

// A shader whose groups have one thread leaves nearly all of a GPU idle. If it cannot tell which threads run beside
// it, it is widened: real groups get many threads, and each of those plays one of the shader's groups.

import "encoding/binary"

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
	old, err := m.findEntry(entry)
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
	main := e.b.procedure(nil, func([]uint32) { e.b.playOneGroup(old, binding) })
	e.replace(sectionHeading, func(in *instruction) *instruction {
		switch {
		case in == old.decl:
			return e.b.entryAt(in, main)
		case in.setsMode() && in.arg(0) == old.function && in != m.localSizeMode(old):
			return in.with(0, main)
		case in.op == opEntryPoint, in.setsMode():
			return nil
		default:
			return in
		}
	})
	e.b.add(&instruction{op: opExecutionMode, args: []uint32{main, modeLocalSize, uint32(width), 1, 1}})
	return e.Code(), binding, nil
}

// makeInputsPrivate turns the built-in variables into ordinary ones, and the group size into an ordinary constant.
func (e *Editor) makeInputsPrivate() {
	e.replace(sectionAnnotations, func(in *instruction) *instruction {
		if in.op == opDecorate && in.arg(1) == decorBuiltIn {
			return nil
		}
		return in
	})
	e.replace(sectionDeclarations, func(in *instruction) *instruction {
		if (in.op == opTypePointer || in.op == opVariable) && in.arg(0) == classInput {
			return in.with(0, classPrivate)
		}
		return in
	})
}

// entryAt returns an OpEntryPoint for the new main. Before SPIR-V 1.4 it lists inputs alone, and since then every global.
func (b *builder) entryAt(old *instruction, main uint32) *instruction {
	in := old.with(1, main)
	if _, afterName := in.text(2); !b.atLeast(4) {
		in.args = in.args[:afterName]
	}
	for _, variable := range b.globals {
		if variable.arg(0) == classInput || b.atLeast(4) {
			in.args = append(in.args, variable.id)
		}
	}
	return in
}

// playOneGroup writes the code that finds a thread's group, sets the former built-ins, and calls the shader.
func (b *builder) playOneGroup(entry entryPoint, binding uint32) {
	word, vector := b.uintType(), b.uvecType(3)
	input := func(typ, builtIn uint32) uint32 {
		variable := b.variable(classInput, typ)
		b.decorate(variable, decorBuiltIn, builtIn)
		return b.compute(opLoad, typ, variable)
	}
	each := func(op opcode, x, y uint32) uint32 { return b.compute(op, vector, x, y) }
	last, bits, base := b.loadTiling(binding)
	one := b.number(1)
	ones := b.uvec3(one, one, one)

	// The thread's index holds its place in the tile, with x in the lowest bits.
	// LocalInvocationIndex is the same number, but lavapipe is slow to work it out.
	index, width := b.arith(opCompositeExtract, input(vector, builtInLocalInvocationID), 0), b.components(bits, word, 3)
	lowBits := b.arith(opIAdd, width[0], width[1])
	shifted := each(opShiftRightLogical, b.uvec3(index, index, index), b.uvec3(b.number(0), width[0], lowBits))
	inTile := each(opBitwiseAnd, shifted, each(opISub, each(opShiftLeftLogical, ones, bits), ones))
	group := each(opBitwiseOr, each(opShiftLeftLogical, each(opIAdd, input(vector, builtInWorkgroupID), base), bits), inTile)

	hasPlace := b.test(opULessThan, index, b.arith(opShiftLeftLogical, one, b.arith(opIAdd, lowBits, width[2])))
	exists := b.test(opAll, b.compute(opULessThanEqual, b.vectorType(b.boolType(), 3), group, last))
	b.when(b.test(opLogicalAnd, hasPlace, exists), func() {
		for _, variable := range b.inputsOf(entry) {
			typ := b.pointee(variable).id
			switch builtIn, _ := b.decoration(variable, whole, decorBuiltIn); builtIn {
			case builtInGlobalInvocationID, builtInWorkgroupID:
				b.do(opStore, variable, b.cast(group, vector, typ))
			case builtInNumWorkgroups:
				b.do(opStore, variable, b.cast(each(opIAdd, last, ones), vector, typ))
			default: // its place in a group of one
				b.do(opStore, variable, b.null(typ))
			}
		}
		b.call(entry.function)
	})
}

func (b *builder) loadTiling(binding uint32) (last, bits, base uint32) {
	vector := b.uvecType(3)
	block := b.declare(opTypeStruct, 0, vector, vector, vector)
	variable := b.variable(classUniform, block)
	b.decorate(block, decorBlock)
	b.decorate(variable, decorSet, 0)
	b.decorate(variable, decorBinding, binding)
	var rows [3]uint32
	for i := range rows {
		b.add(&instruction{op: opMemberDecorate, args: []uint32{block, uint32(i), decorOffset, uint32(16 * i)}})
		rows[i] = b.compute(opLoad, vector, b.compute(opAccessChain, b.pointerType(classUniform, vector), variable, b.number(i)))
	}
	return rows[0], rows[1], rows[2]
}

// inputsOf returns the built-in variables that an entry point lists.
func (m *Module) inputsOf(e entryPoint) (variables []uint32) {
	_, afterName := e.decl.text(2)
	for _, id := range e.decl.args[afterName:] {
		if m.def(id).op == opVariable && m.def(id).arg(0) == classInput {
			variables = append(variables, id)
		}
	}
	return variables
}
