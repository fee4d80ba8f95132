package interp

// Building the table in k(n, {x = x, y = y}) costs several times as much as
// the call. When the callee has promised not to keep it, the table of the last
// call from the same place is filled again instead. Such a table is lent to the
// callee, and the loan ends when the call returns.

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
)

// Promise is vm.Promise.
type Promise int

// These are described in package vm.
const (
	NoPromise Promise = iota
	KeepsNothing
	Borrows
)

// promiseMarks are the Proto of a Go function that makes a promise, a field that it has no other use for.
var promiseMarks = [...]*lua.FunctionProto{KeepsNothing: {}, Borrows: {}}

// Promising is vm.Promising.
func Promising(fn *lua.LFunction, promise Promise) *lua.LFunction {
	fn.Proto = promiseMarks[promise]
	return fn
}

// mayKeepValues holds for a Go function that has made no promise.
func mayKeepValues(fn *lua.LFunction) bool { return fn.IsG && fn.Proto == nil }

// lender is a thread's stock of argument tables.
type lender struct {
	loans  []loan     // of the calls that have not returned, innermost last
	spares *[256]loan // by the constructor's position
}

type loan struct {
	table  *lua.LTable
	code   *lua.FunctionProto
	pc     int
	callee int // the register of the function that borrows
}

func (l *lender) spareFor(code *lua.FunctionProto, pc int) *loan {
	return &l.spares[uint(pc+61*code.LineDefined)%uint(len(l.spares))]
}

// fillIfLent is object[key] = value for the table of a loan, which only its own constructor can do.
func (t *Thread) fillIfLent(object, key, value lua.LValue) bool {
	table, _ := object.(*lua.LTable)
	if len(t.loans) == 0 || t.loans[len(t.loans)-1].table != table {
		return false
	}
	gopher.Raw(table).AddField(key, value)
	return true
}

// borrows tells whether a callee has made that promise. A table never counts, since evaluating the arguments could
// still change its __call.
func (t *Thread) borrows(callee lua.LValue) bool {
	_, isTable := callee.(*lua.LTable)
	if isTable {
		return false
	}
	fn := t.functionOf(callee)
	return fn != nil && fn.Proto == promiseMarks[Borrows]
}

// construct returns the table for a constructor.
func (t *Thread) construct(f *gopher.Frame, i gopher.Instruction) *lua.LTable {
	if i.B()&gopher.LendingBit == 0 {
		return t.Machine.noteNew(t.L.CreateTable(i.B(), 0))
	}
	callee := f.LocalBase + i.A() - (i.B() - gopher.LendingBit)
	if !t.borrows(t.Reg.Array[callee]) {
		return t.Machine.noteNew(gopher.NewTable())
	}
	if t.spares == nil {
		t.spares = new([256]loan)
	}
	spare := t.spareFor(f.Fn.Proto, f.Pc)
	table := spare.table
	if table == nil || spare.code != f.Fn.Proto || spare.pc != f.Pc {
		table = gopher.NewRecord()
	}
	spare.table, t.loans = nil, append(t.loans, loan{table, f.Fn.Proto, f.Pc, callee})
	return table
}

// takeBack ends the loans to the call in a register. It empties their tables, so that they keep nothing alive, and
// stores them for the next call.
func (t *Thread) takeBack(callee int) {
	for last := len(t.loans) - 1; last >= 0 && t.loans[last].callee == callee; last-- {
		l := &t.loans[last]
		gopher.Raw(l.table).ClearFields()
		*t.spareFor(l.code, l.pc) = *l
		t.abandonLoans(last)
	}
}

// abandonLoans forgets all but the first so many. It is for calls that have failed, too.
func (l *lender) abandonLoans(kept int) {
	for len(l.loans) > kept {
		l.loans[len(l.loans)-1].table, l.loans = nil, l.loans[:len(l.loans)-1]
	}
}
