package ir

// These write one step of an expression on uints or booleans. They take and return ids.

func (b *Builder) Plus(x, y uint32) uint32       { return b.Arith(OpIAdd, x, y) }
func (b *Builder) Minus(x, y uint32) uint32      { return b.Arith(OpISub, x, y) }
func (b *Builder) Times(x, y uint32) uint32      { return b.Arith(OpIMul, x, y) }
func (b *Builder) And(x, y uint32) uint32        { return b.Arith(OpBitwiseAnd, x, y) }
func (b *Builder) Or(x, y uint32) uint32         { return b.Arith(OpBitwiseOr, x, y) }
func (b *Builder) Xor(x, y uint32) uint32        { return b.Arith(OpBitwiseXor, x, y) }
func (b *Builder) ShiftLeft(x, n uint32) uint32  { return b.Arith(OpShiftLeftLogical, x, n) }
func (b *Builder) ShiftRight(x, n uint32) uint32 { return b.Arith(OpShiftRightLogical, x, n) }

func (b *Builder) Equal(x, y uint32) uint32  { return b.Test(OpIEqual, x, y) }
func (b *Builder) Less(x, y uint32) uint32   { return b.Test(OpULessThan, x, y) }
func (b *Builder) IsZero(x uint32) uint32    { return b.Equal(x, b.Number(0)) }
func (b *Builder) IsSet(x uint32) uint32     { return b.Test(OpINotEqual, x, b.Number(0)) }
func (b *Builder) Not(p uint32) uint32       { return b.Test(OpLogicalNot, p) }
func (b *Builder) Both(p, q uint32) uint32   { return b.Test(OpLogicalAnd, p, q) }
func (b *Builder) Either(p, q uint32) uint32 { return b.Test(OpLogicalOr, p, q) }

// All joins conditions, of which there must be at least one.
func (b *Builder) All(conditions ...uint32) uint32 {
	joined := conditions[0]
	for _, c := range conditions[1:] {
		joined = b.Both(joined, c)
	}
	return joined
}

// Choose is condition ? x : y.
func (b *Builder) Choose(condition, x, y uint32) uint32 { return b.Arith(OpSelect, condition, x, y) }

func (b *Builder) Smaller(x, y uint32) uint32 { return b.Choose(b.Less(x, y), x, y) }

// PrivateWord adds a uint of which each thread has its own, and which starts as 0.
func (b *Builder) PrivateWord() uint32 {
	return b.Variable(ClassPrivate, b.UintType(), b.Null(b.UintType()))
}

func (b *Builder) Load(pointer uint32) uint32  { return b.Arith(OpLoad, pointer) }
func (b *Builder) Store(pointer, value uint32) { b.Do(OpStore, pointer, value) }

// StoreIf changes a private word without a branch.
func (b *Builder) StoreIf(condition, pointer, value uint32) {
	b.Store(pointer, b.Choose(condition, value, b.Load(pointer)))
}
