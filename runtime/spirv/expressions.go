package spirv

// These write one step of an expression on uints or booleans. They take and return ids.

func (b *builder) plus(x, y uint32) uint32       { return b.arith(opIAdd, x, y) }
func (b *builder) minus(x, y uint32) uint32      { return b.arith(opISub, x, y) }
func (b *builder) times(x, y uint32) uint32      { return b.arith(opIMul, x, y) }
func (b *builder) and(x, y uint32) uint32        { return b.arith(opBitwiseAnd, x, y) }
func (b *builder) or(x, y uint32) uint32         { return b.arith(opBitwiseOr, x, y) }
func (b *builder) xor(x, y uint32) uint32        { return b.arith(opBitwiseXor, x, y) }
func (b *builder) shiftLeft(x, n uint32) uint32  { return b.arith(opShiftLeftLogical, x, n) }
func (b *builder) shiftRight(x, n uint32) uint32 { return b.arith(opShiftRightLogical, x, n) }

func (b *builder) equal(x, y uint32) uint32  { return b.test(opIEqual, x, y) }
func (b *builder) less(x, y uint32) uint32   { return b.test(opULessThan, x, y) }
func (b *builder) isZero(x uint32) uint32    { return b.equal(x, b.number(0)) }
func (b *builder) isSet(x uint32) uint32     { return b.test(opINotEqual, x, b.number(0)) }
func (b *builder) not(p uint32) uint32       { return b.test(opLogicalNot, p) }
func (b *builder) both(p, q uint32) uint32   { return b.test(opLogicalAnd, p, q) }
func (b *builder) either(p, q uint32) uint32 { return b.test(opLogicalOr, p, q) }

// all joins conditions, of which there must be at least one.
func (b *builder) all(conditions ...uint32) uint32 {
	joined := conditions[0]
	for _, c := range conditions[1:] {
		joined = b.both(joined, c)
	}
	return joined
}

// choose is condition ? x : y.
func (b *builder) choose(condition, x, y uint32) uint32 { return b.arith(opSelect, condition, x, y) }

func (b *builder) smaller(x, y uint32) uint32 { return b.choose(b.less(x, y), x, y) }

// privateWord adds a uint of which each thread has its own, and which starts as 0.
func (b *builder) privateWord() uint32 {
	return b.variable(classPrivate, b.uintType(), b.null(b.uintType()))
}

func (b *builder) load(pointer uint32) uint32  { return b.arith(opLoad, pointer) }
func (b *builder) store(pointer, value uint32) { b.do(opStore, pointer, value) }

// storeIf changes a private word without a branch.
func (b *builder) storeIf(condition, pointer, value uint32) {
	b.store(pointer, b.choose(condition, value, b.load(pointer)))
}
