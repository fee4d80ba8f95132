package interp

// gopher-lua's coroutines lose values that resume leaves out, survive errors
// under wrap and corrupt their stack on a yield inside pcall. These use its
// threads, but switch between them by returning from interpret.

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
)

type status int

const (
	suspended status = iota
	running
	normal
	dead
)

var statusNames = [...]string{"suspended", "running", "normal", "dead"}

// coroutine is the part of a thread that resume and yield work on.
type coroutine struct {
	status  status
	resumer *Thread
	nesting int // the only Machine.nested at which it can yield
	// Where the pending call of yield wants its results, and how many.
	resultsAt, resultCount int
}

// NewCoroutine returns a suspended thread that will run body.
func (t *Thread) NewCoroutine(body *lua.LFunction) *Thread {
	L := lua.NewState(gopher.ThreadOptions)
	L.G, L.Env = t.G, t.Env
	L.Push(body)
	return t.Machine.adopt(L)
}

// Resume runs co until it yields or returns, which pushes its values on t, or until it fails.
func (t *Thread) Resume(co *Thread, args []lua.LValue, inspect func(*Error)) *Error {
	if co.status != suspended {
		return errorAt(nil, "cannot resume "+statusNames[co.status]+" coroutine")
	}
	outer := t.Machine.nested
	t.status, co.status, co.resumer, co.nesting, t.G.CurrentThread = normal, running, t, outer+1, co.L
	failure := co.attempt(func() {
		if co.CurrentFrame == nil {
			co.CallTop(co.Push(args...), lua.MultRet)
			return
		}
		gopher.Resize(co.Reg, co.resultsAt)
		co.Push(args...)
		if co.resultCount != lua.MultRet {
			gopher.Resize(co.Reg, co.resultsAt+co.resultCount)
		}
		co.run(co.L, nil)
	})
	t.Machine.nested = outer
	if failure != nil && inspect != nil {
		inspect(failure)
	}
	t.status, co.resumer, t.G.CurrentThread = running, nil, t.L
	if co.status == suspended {
		return nil
	}
	co.status = dead
	co.abandonLoans(0)
	gopher.CloseUpvaluesFrom(co.L, 0)
	if failure == nil {
		t.Push(co.Reg.Array[:co.Reg.Top]...)
	}
	gopher.Resize(co.Reg, 0) // the frames of a failure stay, for debug.traceback
	return failure
}

// Yield hands the running Go function's arguments to the resumer. The thread stops when that function returns.
func (t *Thread) Yield() {
	f := t.CurrentFrame
	if t.resumer == nil {
		t.Fail("attempt to yield from outside a coroutine")
	}
	if t.Machine.nested != t.nesting || f.Parent == nil {
		t.Fail("attempt to yield across pcall, a metamethod, an iterator or a callback")
	}
	t.resumer.Push(t.Arguments()...)
	t.status, t.resultsAt, t.resultCount = suspended, f.ReturnBase, f.NRet
}

// StatusName is what coroutine.status returns.
func (t *Thread) StatusName() string { return statusNames[t.status] }

// IsCoroutine reports whether another thread has resumed t.
func (t *Thread) IsCoroutine() bool { return t.resumer != nil }
