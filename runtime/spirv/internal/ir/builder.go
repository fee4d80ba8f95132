package ir

import "slices"

// A Builder makes new instructions for a module, which itself stays as it is.
type Builder struct {
	*Module
	NextID   uint32
	Added    [SectionCount][]*Instruction
	interned map[string]uint32 // types and constants, by their encoding
	Globals  []*Instruction    // the variables that were added
	Helpers  []*Instruction    // the functions that were added

	Code  []*Instruction // of the function being written
	Block uint32         // its current label
}

// NewBuilder starts with no new instructions. Their ids follow the module's own.
func NewBuilder(m *Module) Builder {
	b := Builder{Module: m, NextID: m.Bound, interned: map[string]uint32{}}
	for _, in := range m.Sections[SectionDeclarations] {
		// A module may declare each of these only once.
		if in.Op >= OpTypeVoid && in.Op <= OpTypeVector || in.Op == OpTypeFunction {
			b.interned[InternKey(in.Op, 0, in.Args)] = in.ID
		}
	}
	return b
}

// InternKey tells apart types and constants that differ in anything but their id.
func InternKey(op Opcode, typ uint32, args []uint32) string {
	return string((&Instruction{Op: op, Type: typ, Args: args}).appendTo(nil))
}

// NewID returns an id that nothing has yet.
func (b *Builder) NewID() uint32 {
	b.NextID++
	return b.NextID - 1
}

// Add puts an instruction at the end of its section.
func (b *Builder) Add(in *Instruction) *Instruction {
	b.Added[in.Op.section()] = append(b.Added[in.Op.section()], in)
	return in
}

// Declare adds a type or a constant, and returns its id. typ is 0 for a type.
func (b *Builder) Declare(op Opcode, typ uint32, args ...uint32) uint32 {
	return b.Add(&Instruction{op, typ, b.NewID(), args}).ID
}

// Intern is Declare, but returns the id of an equal one if there is one already.
func (b *Builder) Intern(op Opcode, typ uint32, args ...uint32) uint32 {
	key := InternKey(op, typ, args)
	if b.interned[key] == 0 {
		b.interned[key] = b.Declare(op, typ, args...)
	}
	return b.interned[key]
}

// Decorate adds an OpDecorate: an id, a decoration, and its operands.
func (b *Builder) Decorate(args ...uint32) { b.Add(&Instruction{Op: OpDecorate, Args: args}) }

// Require declares a capability, unless the module has it.
func (b *Builder) Require(capability uint32) {
	if !b.Declares(capability) && !slices.ContainsFunc(b.Added[SectionCapabilities],
		func(in *Instruction) bool { return in.Arg(0) == capability }) {
		b.Add(&Instruction{Op: OpCapability, Args: []uint32{capability}})
	}
}

func (b *Builder) voidType() uint32 { return b.Intern(OpTypeVoid, 0) }
func (b *Builder) BoolType() uint32 { return b.Intern(OpTypeBool, 0) }
func (b *Builder) UintType() uint32 { return b.Intern(OpTypeInt, 0, 32, 0) }

// VectorType returns the type of a vector of n components. For n = 1 that is the component's own type.
func (b *Builder) VectorType(component uint32, n int) uint32 {
	if n == 1 {
		return component
	}
	return b.Intern(OpTypeVector, 0, component, uint32(n))
}

// UvecType returns uint, uvec2, uvec3 or uvec4.
func (b *Builder) UvecType(n int) uint32 { return b.VectorType(b.UintType(), n) }

func (b *Builder) PointerType(class, to uint32) uint32 { return b.Intern(OpTypePointer, 0, class, to) }

// Number returns the id of a uint constant. -1 gives the largest.
func (b *Builder) Number(n int) uint32 { return b.Intern(OpConstant, b.UintType(), uint32(n)) }

// Null returns the id of a type's zero.
func (b *Builder) Null(typ uint32) uint32 { return b.Intern(OpConstantNull, typ) }

// Variable adds a global variable of a storage class, and returns the pointer to it.
func (b *Builder) Variable(class, typ uint32, initial ...uint32) uint32 {
	in := b.Add(&Instruction{OpVariable, b.PointerType(class, typ), b.NewID(), append([]uint32{class}, initial...)})
	b.Globals = append(b.Globals, in)
	return in.ID
}

// Put writes an instruction at the end of the current function.
func (b *Builder) Put(in *Instruction) {
	if in.Op == OpLabel {
		b.Block = in.ID
	}
	b.Code = append(b.Code, in)
}

// Do writes an instruction that has no result.
func (b *Builder) Do(op Opcode, args ...uint32) { b.Put(&Instruction{Op: op, Args: args}) }

// Compute writes an instruction and returns its result.
func (b *Builder) Compute(op Opcode, typ uint32, args ...uint32) uint32 {
	id := b.NewID()
	b.Put(&Instruction{op, typ, id, args})
	return id
}

// Arith is Compute for a result that is a uint.
func (b *Builder) Arith(op Opcode, args ...uint32) uint32 {
	return b.Compute(op, b.UintType(), args...)
}

// Test is Compute for a result that is a bool.
func (b *Builder) Test(op Opcode, args ...uint32) uint32 { return b.Compute(op, b.BoolType(), args...) }

// Begin starts a block.
func (b *Builder) Begin(label uint32) { b.Put(&Instruction{Op: OpLabel, ID: label}) }

// When writes if (condition) then(). It returns the labels of the two blocks that lead to the code after it, for an
// OpPhi.
func (b *Builder) When(condition uint32, then func()) (taken, skipped uint32) {
	skipped = b.Block
	body, merge := b.NewID(), b.NewID()
	b.Do(OpSelectionMerge, merge, 0)
	b.Do(OpBranchConditional, condition, body, merge)
	b.Begin(body)
	then()
	taken = b.Block
	b.Do(OpBranch, merge)
	b.Begin(merge)
	return taken, skipped
}

// Loop writes for (i = first; i < end; i += step) body(i), and returns i as the loop leaves it.
func (b *Builder) Loop(first, end, step uint32, body func(i uint32)) uint32 {
	before, header, test, inside, again, after, next := b.Block, b.NewID(), b.NewID(), b.NewID(), b.NewID(), b.NewID(), b.NewID()
	b.Do(OpBranch, header)
	b.Begin(header)
	i := b.Arith(OpPhi, first, before, next, again)
	b.Do(OpLoopMerge, after, again, LoopDontUnroll)
	b.Do(OpBranch, test)
	b.Begin(test)
	b.Do(OpBranchConditional, b.Less(i, end), inside, after)
	b.Begin(inside)
	body(i)
	b.Do(OpBranch, again)
	b.Begin(again)
	b.Put(&Instruction{OpIAdd, b.UintType(), next, []uint32{i, step}})
	b.Do(OpBranch, header)
	b.Begin(after)
	return i
}

// Procedure adds a function without a result. It may be called while another function is being written.
func (b *Builder) Procedure(paramTypes []uint32, body func(params []uint32)) uint32 {
	outerCode, outerBlock := b.Code, b.Block
	b.Code = nil
	id := b.Compute(OpFunction, b.voidType(), 0, b.Intern(OpTypeFunction, 0, append([]uint32{b.voidType()}, paramTypes...)...))
	params := make([]uint32, len(paramTypes))
	for i, t := range paramTypes {
		params[i] = b.Compute(OpFunctionParameter, t)
	}
	b.Begin(b.NewID())
	body(params)
	b.Do(OpReturn)
	b.Do(OpFunctionEnd)
	b.Helpers = append(b.Helpers, b.Code...)
	b.Code, b.Block = outerCode, outerBlock
	return id
}

// Call writes a call of a function that Procedure has added.
func (b *Builder) Call(procedure uint32, args ...uint32) {
	b.Compute(OpFunctionCall, b.voidType(), append([]uint32{procedure}, args...)...)
}

// Components takes apart a value that has n of them.
func (b *Builder) Components(value, component uint32, n int) []uint32 {
	if n == 1 {
		return []uint32{value}
	}
	parts := make([]uint32, n)
	for i := range parts {
		parts[i] = b.Compute(OpCompositeExtract, component, value, uint32(i))
	}
	return parts
}

// Uvec3 gathers up to three words, and pads them with zeros.
func (b *Builder) Uvec3(words ...uint32) uint32 {
	zero := b.Number(0)
	return b.Compute(OpCompositeConstruct, b.UvecType(3), slices.Concat(words, []uint32{zero, zero, zero})[:3]...)
}

// Widening tells how to convert a scalar or vector of 8- or 16-bit numbers to 32 bits.
func (b *Builder) Widening(t *Instruction) (op Opcode, wide uint32) {
	component, n := b.ShapeOf(t)
	switch {
	case component.Op == OpTypeFloat:
		return OpFConvert, b.VectorType(b.Intern(OpTypeFloat, 0, 32), n)
	case IsSigned(component):
		return OpSConvert, b.UvecType(n)
	}
	return OpUConvert, b.UvecType(n)
}

// WordsPer returns how many 32-bit words Words makes of one scalar: 2 if it has 64 bits, and otherwise 1.
func WordsPer(scalar *Instruction) int {
	if scalar.Op == OpTypePointer || WidthOf(scalar) == 64 {
		return 2
	}
	return 1
}

// Words turns one of the module's scalars or vectors into uints: the bits of each component,
// widened to 32 if it has fewer, or its low and high word if it has 64.
func (b *Builder) Words(value uint32) []uint32 { return b.WordsAs(value, b.TypeOf(value)) }

// WordsAs is Words for a value that this builder may have made, whose type the module cannot tell.
func (b *Builder) WordsAs(value uint32, t *Instruction) []uint32 {
	component, n := b.ShapeOf(t)
	var words []uint32
	if component.Op == OpTypeBool || WordsPer(component) == 2 {
		for _, part := range b.Components(value, component.ID, n) {
			if component.Op == OpTypeBool {
				words = append(words, b.Arith(OpSelect, part, b.Number(1), b.Number(0)))
			} else {
				words = append(words, b.Components(b.Compute(OpBitcast, b.UvecType(2), part), b.UintType(), 2)...)
			}
		}
		return words
	}
	typ := t.ID
	if WidthOf(component) < 32 {
		var op Opcode
		op, typ = b.Widening(t)
		value = b.Compute(op, typ, value)
	}
	return b.Components(b.Cast(value, typ, b.UvecType(n)), b.UintType(), n)
}

// WordOf returns the id of an Extent's value, as a uint.
func (b *Builder) WordOf(e Extent) uint32 {
	if e.Constant != 0 {
		return b.Words(e.Constant)[0]
	}
	return b.Number(int(e.Number))
}

// Cast reinterprets a value's bits.
func (b *Builder) Cast(value, from, to uint32) uint32 {
	if from == to {
		return value
	}
	return b.Compute(OpBitcast, to, value)
}
