package interp

// Building the table in k(n, {x = x, y = y}) costs several times as much as
// the call. When the callee has promised not to keep it, the table of the last
// call from the same place is filled again instead.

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
	loans      []loan       // of the calls that have not returned, innermost last
	lentValues []lua.LValue // the watched values in their tables
	spares     *[256]loan   // by the constructor's position
}

type loan struct {
	table      *lua.LTable
	code       *lua.FunctionProto
	pc         int
	callee     int // the register of the function that borrows
	firstValue int // in lentValues
}

func (l *lender) spareFor(code *lua.FunctionProto, pc int) *loan {
	return &l.spares[uint(pc+61*code.LineDefined)%uint(len(l.spares))]
}

func (l *lender) isLent(table *lua.LTable) bool {
	return len(l.loans) > 0 && l.loans[len(l.loans)-1].table == table
}

// construct returns the table for a constructor.
func (t *Thread) construct(f *gopher.Frame, i gopher.Instruction) *lua.LTable {
	if i.B()&gopher.LendingBit == 0 {
		return t.Machine.noteNew(t.L.CreateTable(i.B(), 0))
	}
	callee := f.LocalBase + i.A() - (i.B() - gopher.LendingBit)
	if fn := t.functionOf(t.Reg.Array[callee]); fn == nil || fn.Proto != promiseMarks[Borrows] {
		return t.Machine.noteNew(gopher.NewTable())
	}
	if t.spares == nil {
		t.spares = new([256]loan)
	}
	spare := t.spareFor(f.Fn.Proto, f.Pc)
	table := spare.table
	if table == nil || spare.code != f.Fn.Proto || spare.pc != f.Pc {
		table = gopher.NewTable()
	}
	spare.table, t.loans = nil, append(t.loans, loan{table, f.Fn.Proto, f.Pc, callee, len(t.lentValues)})
	return table
}

// takeBack ends the loans to the call in a register. It empties their tables, so that they keep nothing alive, and
// stores them for the next call.
func (t *Thread) takeBack(callee int) {
	for last := len(t.loans) - 1; last >= 0 && t.loans[last].callee == callee; last-- {
		l := &t.loans[last]
		gopher.Raw(l.table).ClearNames()
		for _, value := range t.lentValues[l.firstValue:] {
			t.Machine.Release(value)
		}
		*t.spareFor(l.code, l.pc) = *l
		t.abandonLoans(last)
	}
}

// abandonLoans forgets all but the first so many. It is for calls that have failed, too.
func (l *lender) abandonLoans(kept int) {
	if kept < len(l.loans) {
		first := l.loans[kept].firstValue
		clear(l.loans[kept:])
		clear(l.lentValues[first:])
		l.loans, l.lentValues = l.loans[:kept], l.lentValues[:first]
	}
}
