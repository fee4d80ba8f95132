package compile

// Repairs of compiled code. Each replaces an instruction in place, so no jump moves.

import (
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
)

// task is what a site asks to have done to its instruction.
type task int

const (
	_ task = iota
	doNothing
	dropNext      // this instruction and the next do nothing
	closeUpvalues // of the registers from this one up
	useConstant   // in place of the name of a global
	loadConstant
	lendTable
)

// repairCode mends a function and those inside it, and gives them back their line numbers.
func (r *rewriter) repairCode(p *lua.FunctionProto, source string, flags uint8) {
	p.LineDefined, p.LastLineDefined = r.siteAt(p.LineDefined).line, r.siteAt(p.LastLineDefined).line
	if len(p.DbgUpvalues) > math.MaxUint8 { // the compiler lets their count wrap around
		panic(syntaxError(p.LineDefined, "the function uses more than %d outer locals", math.MaxUint8))
	}
	p.IsVarArg |= flags
	p.NumUsedRegisters++ // a tail call drops the last register, which may be the table arg
	p.DbgCalls = slices.Clone(p.DbgCalls)
	gopher.AddNote(p, gopher.SourceNote, source)
	pool := constantPool{p, map[lua.LValue]int{}}
	for pc, line := range p.DbgSourcePositions {
		s := r.siteAt(line)
		p.DbgSourcePositions[pc] = s.line
		p.Code[pc] = uint32(s.carryOut(pool, pc))
		s.noteOperands(p, pc)
	}
	storeEachBatchOnce(p.Code)
	for _, inner := range p.FunctionPrototypes {
		r.repairCode(inner, source, flags)
	}
}

// constantPool adds constants to a function, each once.
type constantPool struct {
	*lua.FunctionProto
	places map[lua.LValue]int
}

func (p constantPool) place(constant lua.LValue, line int) int {
	if _, pooled := p.places[constant]; !pooled {
		if len(p.Constants) == gopher.MostConstants {
			panic(syntaxError(line, "the function has more than %d constants", gopher.MostConstants))
		}
		p.places[constant], p.Constants = len(p.Constants), append(p.Constants, constant)
	}
	return p.places[constant]
}

// carryOut returns the instruction that the site wants at pc.
func (s site) carryOut(p constantPool, pc int) gopher.Instruction {
	switch i := gopher.Instruction(p.Code[pc]); {
	case s.task == dropNext:
		p.Code[pc+1] = uint32(i.WithOp(lua.OP_NOP))
		return i.WithOp(lua.OP_NOP)
	case s.task == doNothing:
		return i.WithOp(lua.OP_NOP)
	case s.task == closeUpvalues:
		return i.WithOp(lua.OP_CLOSE)
	case s.task == loadConstant && i.Op() == lua.OP_GETGLOBAL:
		return i.WithOp(lua.OP_LOADK).WithBx(p.place(s.constant, s.line))
	case s.task == useConstant && (i.Op() == lua.OP_GETGLOBAL || i.Op() == lua.OP_SETGLOBAL):
		return i.WithBx(p.place(s.constant, s.line))
	case s.task == lendTable && i.Op() == lua.OP_NEWTABLE:
		return i.WithB(gopher.LendingBit + s.distance)
	default:
		return i
	}
}

// noteOperands keeps the names that an error in the instruction at pc needs.
func (s site) noteOperands(p *lua.FunctionProto, pc int) {
	names := s.names
	if len(names) > 1 && gopher.Instruction(p.Code[pc]).Op() == lua.OP_SELF {
		names = names[1:]
	}
	if len(names) == 0 {
		return
	}
	note := strings.Join(names, gopher.OperandSeparator)
	if s.assigned != "" && gopher.Instruction(p.Code[pc]).Op() == lua.OP_CALL {
		note += gopher.OperandSeparator + gopher.ResultMark + s.assigned
	}
	gopher.AddNote(p, pc, note)
}

// storeEachBatchOnce mends constructors with a multiple of 50 items so far.
// After a keyed field the compiler stores that batch again, from registers it
// has since reused, and it stores the results of a final call over that batch.
func storeEachBatchOnce(code []uint32) {
	var stored [gopher.ConstantBit]int // the last batch of the table in each register
	for pc, word := range code {
		switch i := gopher.Instruction(word); {
		case i.Op() == lua.OP_NEWTABLE:
			stored[i.A()] = 0
		case i.Op() != lua.OP_SETLIST:
		case i.C() > stored[i.A()]:
			stored[i.A()] = i.C()
		case i.B() == 0:
			code[pc] = uint32(i.WithC(i.C() + 1))
		default:
			code[pc] = uint32(i.WithOp(lua.OP_NOP))
		}
	}
}
