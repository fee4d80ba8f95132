package spirv

import "slices"

// A builder makes new instructions for a module, which itself stays as it is.
type builder struct {
	*Module
	nextID   uint32
	added    [sectionCount][]*instruction
	interned map[string]uint32 // types and constants, by their encoding
	globals  []*instruction    // the variables that were added
	helpers  []*instruction    // the functions that were added

	code  []*instruction // of the function being written
	block uint32         // its current label
}

func newBuilder(m *Module) builder {
	b := builder{Module: m, nextID: m.bound, interned: map[string]uint32{}}
	for _, in := range m.sections[sectionDeclarations] {
		// A module may declare each of these only once.
		if in.op >= opTypeVoid && in.op <= opTypeVector || in.op == opTypeFunction {
			b.interned[internKey(in.op, 0, in.args)] = in.id
		}
	}
	return b
}

func internKey(op opcode, typ uint32, args []uint32) string {
	return string((&instruction{op: op, typ: typ, args: args}).appendTo(nil))
}

func (b *builder) newID() uint32 {
	b.nextID++
	return b.nextID - 1
}

// add puts an instruction at the end of its section.
func (b *builder) add(in *instruction) *instruction {
	b.added[in.op.section()] = append(b.added[in.op.section()], in)
	return in
}

func (b *builder) declare(op opcode, typ uint32, args ...uint32) uint32 {
	return b.add(&instruction{op, typ, b.newID(), args}).id
}

func (b *builder) intern(op opcode, typ uint32, args ...uint32) uint32 {
	key := internKey(op, typ, args)
	if b.interned[key] == 0 {
		b.interned[key] = b.declare(op, typ, args...)
	}
	return b.interned[key]
}

func (b *builder) decorate(args ...uint32) { b.add(&instruction{op: opDecorate, args: args}) }

func (b *builder) require(capability uint32) {
	if !b.declares(capability) && !slices.ContainsFunc(b.added[sectionCapabilities],
		func(in *instruction) bool { return in.arg(0) == capability }) {
		b.add(&instruction{op: opCapability, args: []uint32{capability}})
	}
}

func (b *builder) voidType() uint32 { return b.intern(opTypeVoid, 0) }
func (b *builder) boolType() uint32 { return b.intern(opTypeBool, 0) }
func (b *builder) uintType() uint32 { return b.intern(opTypeInt, 0, 32, 0) }

// vectorType is the component's own type for one component.
func (b *builder) vectorType(component uint32, n int) uint32 {
	if n == 1 {
		return component
	}
	return b.intern(opTypeVector, 0, component, uint32(n))
}

func (b *builder) uvecType(n int) uint32 { return b.vectorType(b.uintType(), n) }

func (b *builder) pointerType(class, to uint32) uint32 { return b.intern(opTypePointer, 0, class, to) }

func (b *builder) number(n int) uint32    { return b.intern(opConstant, b.uintType(), uint32(n)) }
func (b *builder) null(typ uint32) uint32 { return b.intern(opConstantNull, typ) }

func (b *builder) variable(class, typ uint32, initial ...uint32) uint32 {
	in := b.add(&instruction{opVariable, b.pointerType(class, typ), b.newID(), append([]uint32{class}, initial...)})
	b.globals = append(b.globals, in)
	return in.id
}

func (b *builder) put(in *instruction) {
	if in.op == opLabel {
		b.block = in.id
	}
	b.code = append(b.code, in)
}

// do writes an instruction that has no result.
func (b *builder) do(op opcode, args ...uint32) { b.put(&instruction{op: op, args: args}) }

// compute writes an instruction and returns its result.
func (b *builder) compute(op opcode, typ uint32, args ...uint32) uint32 {
	id := b.newID()
	b.put(&instruction{op, typ, id, args})
	return id
}

func (b *builder) arith(op opcode, args ...uint32) uint32 {
	return b.compute(op, b.uintType(), args...)
}
func (b *builder) test(op opcode, args ...uint32) uint32 { return b.compute(op, b.boolType(), args...) }

func (b *builder) begin(label uint32) { b.put(&instruction{op: opLabel, id: label}) }

// when writes an if. It returns the blocks from which the code after it is reached.
func (b *builder) when(condition uint32, then func()) (taken, skipped uint32) {
	skipped = b.block
	body, merge := b.newID(), b.newID()
	b.do(opSelectionMerge, merge, 0)
	b.do(opBranchConditional, condition, body, merge)
	b.begin(body)
	then()
	taken = b.block
	b.do(opBranch, merge)
	b.begin(merge)
	return taken, skipped
}

// loop writes for (i = first; i < end; i += step) body(i), and returns i as the loop leaves it.
func (b *builder) loop(first, end, step uint32, body func(i uint32)) uint32 {
	before, header, test, inside, again, after, next := b.block, b.newID(), b.newID(), b.newID(), b.newID(), b.newID(), b.newID()
	b.do(opBranch, header)
	b.begin(header)
	i := b.arith(opPhi, first, before, next, again)
	b.do(opLoopMerge, after, again, loopDontUnroll)
	b.do(opBranch, test)
	b.begin(test)
	b.do(opBranchConditional, b.less(i, end), inside, after)
	b.begin(inside)
	body(i)
	b.do(opBranch, again)
	b.begin(again)
	b.put(&instruction{opIAdd, b.uintType(), next, []uint32{i, step}})
	b.do(opBranch, header)
	b.begin(after)
	return i
}

// procedure adds a function without a result. It may be called while another function is being written.
func (b *builder) procedure(paramTypes []uint32, body func(params []uint32)) uint32 {
	outerCode, outerBlock := b.code, b.block
	b.code = nil
	id := b.compute(opFunction, b.voidType(), 0, b.intern(opTypeFunction, 0, append([]uint32{b.voidType()}, paramTypes...)...))
	params := make([]uint32, len(paramTypes))
	for i, t := range paramTypes {
		params[i] = b.compute(opFunctionParameter, t)
	}
	b.begin(b.newID())
	body(params)
	b.do(opReturn)
	b.do(opFunctionEnd)
	b.helpers = append(b.helpers, b.code...)
	b.code, b.block = outerCode, outerBlock
	return id
}

func (b *builder) call(procedure uint32, args ...uint32) {
	b.compute(opFunctionCall, b.voidType(), append([]uint32{procedure}, args...)...)
}

// shapeOf returns a vector type's component and length; any other type is its own single component.
func (m *Module) shapeOf(t *instruction) (component *instruction, n int) {
	if t.op == opTypeVector {
		return m.def(t.arg(0)), int(t.arg(1))
	}
	return t, 1
}

// components takes apart a value that has n of them.
func (b *builder) components(value, component uint32, n int) []uint32 {
	if n == 1 {
		return []uint32{value}
	}
	parts := make([]uint32, n)
	for i := range parts {
		parts[i] = b.compute(opCompositeExtract, component, value, uint32(i))
	}
	return parts
}

// uvec3 gathers up to three words, and pads them with zeros.
func (b *builder) uvec3(words ...uint32) uint32 {
	zero := b.number(0)
	return b.compute(opCompositeConstruct, b.uvecType(3), slices.Concat(words, []uint32{zero, zero, zero})[:3]...)
}

// widening tells how to convert a scalar or vector of 8- or 16-bit numbers to 32 bits.
func (b *builder) widening(t *instruction) (op opcode, wide uint32) {
	component, n := b.shapeOf(t)
	switch {
	case component.op == opTypeFloat:
		return opFConvert, b.vectorType(b.intern(opTypeFloat, 0, 32), n)
	case isSigned(component):
		return opSConvert, b.uvecType(n)
	}
	return opUConvert, b.uvecType(n)
}

// wordsPer tells how many words stand for a scalar.
func wordsPer(scalar *instruction) int {
	if scalar.op == opTypePointer || widthOf(scalar) == 64 {
		return 2
	}
	return 1
}

// words turns one of the module's scalars or vectors into uints: the bits of each component,
// widened to 32 if it has fewer, or its low and high word if it has 64.
func (b *builder) words(value uint32) []uint32 { return b.wordsAs(value, b.typeOf(value)) }

// wordsAs is words for a value that may be new, so that the module does not know its type.
func (b *builder) wordsAs(value uint32, t *instruction) []uint32 {
	component, n := b.shapeOf(t)
	var words []uint32
	if component.op == opTypeBool || wordsPer(component) == 2 {
		for _, part := range b.components(value, component.id, n) {
			if component.op == opTypeBool {
				words = append(words, b.arith(opSelect, part, b.number(1), b.number(0)))
			} else {
				words = append(words, b.components(b.compute(opBitcast, b.uvecType(2), part), b.uintType(), 2)...)
			}
		}
		return words
	}
	typ := t.id
	if widthOf(component) < 32 {
		var op opcode
		op, typ = b.widening(t)
		value = b.compute(op, typ, value)
	}
	return b.components(b.cast(value, typ, b.uvecType(n)), b.uintType(), n)
}

func (b *builder) wordOf(e extent) uint32 {
	if e.constant != 0 {
		return b.words(e.constant)[0]
	}
	return b.number(int(e.number))
}

// cast reinterprets a value's bits.
func (b *builder) cast(value, from, to uint32) uint32 {
	if from == to {
		return value
	}
	return b.compute(opBitcast, to, value)
}
