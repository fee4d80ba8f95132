package interp

import (
	"context"
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
)

const (
	deepestCall = 20000 // Lua 5.1's own limit
	// deepestNesting bounds the Go stack: pcall, metamethods, coroutines and callbacks each take a level.
	deepestNesting = 1000
	// handlerDepth is how far past deepestCall the handler of an xpcall may go.
	handlerDepth = 200
)

// Thread is the main thread or a coroutine. It is stored as its state's context.
type Thread struct {
	context.Context
	*gopher.State
	L       *lua.LState
	Machine *Machine
	frames  *gopher.FrameStack
	room    int // a frame at this depth must deepen the stack
	// handlers counts the error handlers of xpcall that are running.
	handlers int
	coroutine
	lender
}

// ThreadOf returns the thread of a state that a Machine has made.
func ThreadOf(L *lua.LState) *Thread { return gopher.StateOf(L).Ctx.(*Thread) }

// adopt makes a state run on the repaired interpreter and raise this package's errors.
func (vm *Machine) adopt(L *lua.LState) *Thread {
	t := &Thread{Context: context.Background(), State: gopher.StateOf(L), L: L, Machine: vm, frames: gopher.StateOf(L).Stack.Frames}
	t.room = lua.FramesPerSegment
	t.Ctx, t.MainLoop, t.Panic, t.HasErrorFunc = t, t.run, rethrowStockError, true
	return t
}

// deepen makes room for more frames, or reports runaway recursion.
func (t *Thread) deepen() {
	depth := t.CurrentFrame.Idx
	if depth >= deepestCall+min(t.handlers, 1)*handlerDepth {
		t.Fail("stack overflow (more than %d nested calls)", deepestCall)
	}
	t.frames.Reserve(2*depth + lua.FramesPerSegment)
	t.room = min(2*depth, deepestCall)
	t.Reg.GrowBy = max(t.Reg.GrowBy, t.Reg.Top) // a fixed step would make growth quadratic
}

// CheckHalt unwinds if the script was interrupted or is exiting.
func (t *Thread) CheckHalt() {
	if cause := t.Machine.halt.Load(); cause != nil {
		t.unwindFor(*cause)
	}
}

func (t *Thread) unwindFor(cause error) {
	e := t.errorHere(cause.Error())
	e.cause, e.uncatchable = cause, true
	panic(e)
}

// Call is vm.Call.
func Call(L *lua.LState, fn lua.LValue, args ...lua.LValue) ([]lua.LValue, error) {
	t := ThreadOf(L)
	base := t.Reg.Top
	failure := t.Protect(base, func() {
		t.Push(fn)
		t.CallTop(t.Push(args...), lua.MultRet)
		t.CheckHalt()
	}, t.Describe)
	if cause := t.Machine.halt.Load(); cause != nil {
		if failure != nil && !failure.uncatchable { // a Go function gave up on the cancelled context
			failure.Message, failure.cause, failure.uncatchable = (*cause).Error(), *cause, true
		}
		if _, exiting := (*cause).(*ExitError); exiting && t.Machine.nested == 0 {
			t.Machine.halt.CompareAndSwap(cause, nil)
		}
	}
	if failure != nil {
		return nil, failure
	}
	results := append([]lua.LValue(nil), t.Reg.Array[base:t.Reg.Top]...)
	gopher.Resize(t.Reg, base)
	return results, nil
}

// Protect runs body. After an error it calls inspect, if any, while the failed
// frames still stand; then it drops them, and the registers from base up.
//
// It stands in for LState.PCall, which closes either all upvalues or none.
func (t *Thread) Protect(base int, body func(), inspect func(*Error)) *Error {
	caller, nested, loans := t.CurrentFrame, t.Machine.nested, len(t.loans)
	failure := t.attempt(body)
	if failure == nil {
		return nil
	}
	t.Machine.nested = nested
	if inspect != nil {
		inspect(failure)
	}
	t.Machine.EndWatches() // inspect may have run Lua code, which starts new ones
	gopher.CloseUpvaluesFrom(t.L, base)
	t.abandonLoans(loans)
	t.frames.UnwindTo(caller)
	t.CurrentFrame = caller
	gopher.Resize(t.Reg, base)
	return failure
}

// attempt runs body and turns any panic into an error.
func (t *Thread) attempt(body func()) (failure *Error) {
	defer func() {
		switch problem := recover().(type) {
		case nil:
			return
		case *Error:
			failure = problem
		default:
			failure = t.errorHere(fmt.Sprint("internal error: ", problem))
			failure.cause, _ = problem.(error)
		}
		t.Machine.EndWatches()
	}()
	body()
	return nil
}

// Handle replaces an error with what the handler of an xpcall makes of it.
func (t *Thread) Handle(failure *Error, handler lua.LValue) {
	if failure.uncatchable {
		return
	}
	t.handlers++
	var handled lua.LValue
	second := t.Protect(t.Reg.Top, func() { handled = t.Call1(handler, t.Caught(failure)) }, nil)
	t.handlers--
	if second != nil {
		*failure = *second
	} else {
		*failure = Error{value: handled}
	}
}
