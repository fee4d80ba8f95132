package vm

// Instruction is one word of lua.FunctionProto.Code, in the encoding of the version that internals.go mirrors.
type Instruction uint32

// ConstantBit is set in an operand that names a constant, not a register.
const ConstantBit = 1 << 8

const (
	mostConstants = 1 << 18
	longestJump   = 1<<17 - 1 // in instructions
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

func (i Instruction) jump() int { return i.Bx() - longestJump }

func (i Instruction) withOp(op int) Instruction { return i&(1<<26-1) | Instruction(op)<<26 }
func (i Instruction) withB(b int) Instruction   { return i&^0x1ff | Instruction(b) }
func (i Instruction) withC(c int) Instruction   { return i&^(0x1ff<<9) | Instruction(c)<<9 }
func (i Instruction) withBx(bx int) Instruction { return i&^0x3ffff | Instruction(bx) }
