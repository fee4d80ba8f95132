package gopher

// Instruction is one word of lua.FunctionProto.Code, in gopher-lua's encoding.
type Instruction uint32

// ConstantBit is set in an operand that names a constant, not a register.
const ConstantBit = 1 << 8

// The limits that the encoding sets.
const (
	MostConstants = 1 << 18
	LongestJump   = 1<<17 - 1 // in instructions
)

// Op returns the opcode, such as lua.OP_CALL.
func (i Instruction) Op() int { return int(i >> 26) }

// A returns the first operand, mostly the register of the result.
func (i Instruction) A() int { return int(i>>18) & 0xff }

// B returns the second operand.
func (i Instruction) B() int { return int(i) & 0x1ff }

// C returns the third operand.
func (i Instruction) C() int { return int(i>>9) & 0x1ff }

// Bx returns the wide operand that some instructions have in place of B and C.
func (i Instruction) Bx() int { return int(i) & 0x3ffff }

// Jump returns how far a jump goes.
func (i Instruction) Jump() int { return i.Bx() - LongestJump }

// WithOp returns the instruction with another opcode.
func (i Instruction) WithOp(op int) Instruction { return i&(1<<26-1) | Instruction(op)<<26 }

// WithB returns the instruction with another B.
func (i Instruction) WithB(b int) Instruction { return i&^0x1ff | Instruction(b) }

// WithC returns the instruction with another C.
func (i Instruction) WithC(c int) Instruction { return i&^(0x1ff<<9) | Instruction(c)<<9 }

// WithBx returns the instruction with another Bx.
func (i Instruction) WithBx(bx int) Instruction { return i&^0x3ffff | Instruction(bx) }

// LendingBit, in B of a NEWTABLE, says that the rest of B is the distance down to the callee's register.
const LendingBit = 1 << 8
