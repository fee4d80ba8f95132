package vm

import (
	"context"
	"fmt"

	lua "github.com/yuin/gopher-lua"
)

const (
	deepestCall = 20000 // Lua 5.1's own limit
	// deepestNesting bounds the Go stack: pcall, metamethods, coroutines and callbacks each take a level.
	deepestNesting = 1000
	// handlerDepth is how far past deepestCall the handler of an xpcall may go.
	handlerDepth = 200
)

// threadOptions start small, since every coroutine gets them; deepen grows both stacks.
var threadOptions = lua.Options{
	CallStackSize:       2 * lua.FramesPerSegment,
	MinimizeStackMemory: true,
	RegistrySize:        128,
	RegistryGrowStep:    256,
	RegistryMaxSize:     1 << 23,
	SkipOpenLibs:        true,
}

// thread is the main thread or a coroutine. It is stored as its state's context.
type thread struct {
	context.Context
	*state
	L      *lua.LState
	vm     *VM
	frames *frameStack
	room   int // a frame at this depth must deepen the stack
	// handlers counts the error handlers of xpcall that are running.
	handlers int
	coroutine
	lender
}

func threadOf(L *lua.LState) *thread { return stateOf(L).ctx.(*thread) }

// adopt makes a state run on the repaired interpreter and raise this package's errors.
func (vm *VM) adopt(L *lua.LState) *thread {
	t := &thread{Context: context.Background(), state: stateOf(L), L: L, vm: vm, frames: stateOf(L).stack.frames}
	t.room = lua.FramesPerSegment
	t.ctx, t.mainLoop, t.Panic, t.hasErrorFunc = t, t.run, rethrowStockError, true
	return t
}

// deepen makes room for more frames, or reports runaway recursion.
func (t *thread) deepen() {
	depth := t.currentFrame.Idx
	if depth >= deepestCall+min(t.handlers, 1)*handlerDepth {
		t.fail("stack overflow (more than %d nested calls)", deepestCall)
	}
	t.frames.reserve(2*depth + lua.FramesPerSegment)
	t.room = min(2*depth, deepestCall)
	t.reg.growBy = max(t.reg.growBy, t.reg.top) // a fixed step would make growth quadratic
}

// checkHalt unwinds if the script was interrupted or is exiting.
func (t *thread) checkHalt() {
	if cause := t.vm.halt.Load(); cause != nil {
		t.unwindFor(*cause)
	}
}

func (t *thread) unwindFor(cause error) {
	e := t.errorHere(cause.Error())
	e.cause, e.uncatchable = cause, true
	panic(e)
}

// Call runs a Lua value and returns its results, at top level or from inside a
// Go function. An error is an [*Error], which [Raise] can pass on.
func Call(L *lua.LState, fn lua.LValue, args ...lua.LValue) ([]lua.LValue, error) {
	t := threadOf(L)
	base := t.reg.top
	failure := t.protect(base, func() {
		t.push(fn)
		t.callTop(t.push(args...), lua.MultRet)
		t.checkHalt()
	}, t.describe)
	if cause := t.vm.halt.Load(); cause != nil {
		if failure != nil && !failure.uncatchable { // a Go function gave up on the cancelled context
			failure.Message, failure.cause, failure.uncatchable = (*cause).Error(), *cause, true
		}
		if _, exiting := (*cause).(*ExitError); exiting && t.vm.nested == 0 {
			t.vm.halt.CompareAndSwap(cause, nil)
		}
	}
	if failure != nil {
		return nil, failure
	}
	results := append([]lua.LValue(nil), t.reg.array[base:t.reg.top]...)
	resize(t.reg, base)
	return results, nil
}

// protect runs body. After an error it calls inspect, if any, while the failed
// frames still stand; then it drops them, and the registers from base up.
//
// It stands in for LState.PCall, which closes either all upvalues or none.
func (t *thread) protect(base int, body func(), inspect func(*Error)) *Error {
	caller, nested := t.currentFrame, t.vm.nested
	failure := t.attempt(body)
	if failure == nil {
		return nil
	}
	t.vm.nested = nested
	if inspect != nil {
		inspect(failure)
	}
	closeUpvaluesFrom(t.L, base)
	t.loan.table = nil
	t.frames.unwindTo(caller)
	t.currentFrame = caller
	resize(t.reg, base)
	return failure
}

// attempt runs body and turns any panic into an error.
func (t *thread) attempt(body func()) (failure *Error) {
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case *Error:
			failure = problem
		default:
			failure = t.errorHere(fmt.Sprint("internal error: ", problem))
			failure.cause, _ = problem.(error)
		}
	}()
	body()
	return nil
}
