package interp

// Building the table in k(n, {x = x, y = y}) costs several times as much as
// the call. When the callee has promised not to keep it, the table of the last
// call from the same place is filled again instead.

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
)

// borrowerMark is the Proto of a borrower, a field that Go functions have no other use for.
var borrowerMark = new(lua.FunctionProto)

// NewBorrower is vm.NewBorrower.
func NewBorrower(L *lua.LState, fn lua.LGFunction) *lua.LFunction {
	borrower := L.NewFunction(fn)
	borrower.Proto = borrowerMark
	return borrower
}

// lender is a thread's stock of argument tables.
type lender struct {
	// loan is the latest table handed out. One whose call fails or is overtaken is left to the collector.
	loan   loan
	spares *[64]loan // by the constructor's position
}

type loan struct {
	table  *lua.LTable
	code   *lua.FunctionProto
	pc     int
	callee int // the register of the function that borrows
}

// construct returns the table for a constructor.
func (t *Thread) construct(f *gopher.Frame, i gopher.Instruction) *lua.LTable {
	if i.B()&gopher.LendingBit == 0 {
		return t.L.CreateTable(i.B(), 0)
	}
	callee := f.LocalBase + i.A() - (i.B() - gopher.LendingBit)
	if fn := t.functionOf(t.Reg.Array[callee]); fn == nil || fn.Proto != borrowerMark {
		return gopher.NewTable()
	}
	if t.spares == nil {
		t.spares = new([64]loan)
	}
	spare := &t.spares[f.Pc%len(t.spares)]
	t.loan = loan{spare.table, f.Fn.Proto, f.Pc, callee}
	if spare.table == nil || spare.code != f.Fn.Proto || spare.pc != f.Pc {
		t.loan.table = gopher.NewTable()
	}
	spare.table = nil
	return t.loan.table
}

// takeBack empties the lent table, so that it keeps nothing alive, and stores it for the next call.
func (t *Thread) takeBack() {
	gopher.Raw(t.loan.table).ClearNames()
	t.Machine.afterLoan(t.loan.table)
	t.spares[t.loan.pc%len(t.spares)] = t.loan
	t.loan.table = nil
}
