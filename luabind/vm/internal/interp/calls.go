package interp

// Calls and returns, on gopher-lua's own frames. Its versions are
// slower, and leave a finished frame to keep its function's upvalues alive.

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
)

// enter pushes the frame for a call of the value in a register, whose arguments follow it.
func (t *Thread) enter(callee, arguments, results int) *gopher.Frame {
	fn, ok := t.Reg.Array[callee].(*lua.LFunction)
	if !ok {
		fn = t.insertCallable(callee, arguments)
		arguments++
	}
	t.Machine.beforeRunning(fn)
	caller := t.CurrentFrame
	if caller != nil && caller.Idx >= t.room {
		t.deepen()
	}
	f := t.frames.Push()
	f.Fn, f.Parent, f.Pc, f.TailCall = fn, caller, 0, 0
	f.Base, f.LocalBase, f.ReturnBase, f.NArgs, f.NRet = callee, callee+1, callee, arguments, results
	gopher.LayOutRegisters(t.L, f)
	t.CurrentFrame = f
	return f
}

// insertCallable makes a value with __call its own first argument, and returns the handler.
func (t *Thread) insertCallable(callee, arguments int) *lua.LFunction {
	v := t.Reg.Array[callee]
	fn := t.functionOf(v)
	if fn == nil && t.CurrentFrame.IsAtCall() {
		t.failOperand("call", v, 0)
	} else if fn == nil {
		t.Fail("attempt to call a %s value", v.Type())
	}
	gopher.Resize(t.Reg, callee+arguments+2)
	copy(t.Reg.Array[callee+1:], t.Reg.Array[callee:][:arguments+1])
	return fn
}

// leave pops f, and hands the values from the register first on to its caller.
func (t *Thread) leave(f *gopher.Frame, first, count int) {
	r, end := t.Reg, f.ReturnBase+f.NRet
	if f.NRet == lua.MultRet {
		end = f.ReturnBase + count
	}
	if end > r.Top {
		gopher.Resize(r, end)
	}
	for to := f.ReturnBase; to < end; to, first, count = to+1, first+1, count-1 {
		if count > 0 {
			r.Array[to] = r.Array[first]
		} else {
			r.Array[to] = lua.LNil
		}
	}
	for ; r.Top > end; r.Top-- {
		r.Array[r.Top-1] = nil
	}
	t.CurrentFrame = f.Parent
	t.frames.Pop(f)
}

// runGo runs the Go function of the frame on top, and returns from it.
func (t *Thread) runGo(f *gopher.Frame) {
	keeps := mayKeepValues(f.Fn)
	if keeps && t.Machine.era != 0 {
		t.ReportDropped()
		t.Machine.EndWatches()
	}
	count := f.Fn.GFunction(t.L)
	if keeps {
		t.Machine.EndWatches()
	}
	if count < 0 {
		t.Fail("attempt to yield from a Go function")
	}
	t.HasErrorFunc = true // in case it used LState.PCall
	t.leave(f, t.Reg.Top-count, count)
}

// run runs the frame that Go has just pushed. It is also the state's main loop.
func (t *Thread) run(_ *lua.LState, base *gopher.Frame) {
	outer, f := t.Machine.nested, t.CurrentFrame
	if outer >= deepestNesting {
		t.Fail("stack overflow (more than %d levels of pcall, metamethods, coroutines or callbacks)", deepestNesting)
	}
	if f.Idx >= t.room {
		t.deepen() // for gopher-lua's own calls, which do not pass through enter
	}
	escapes := f.Parent == nil || mayKeepValues(f.Parent.Fn) // the Go caller may keep the arguments and the results
	if escapes {
		t.Machine.EndWatches()
	}
	t.Machine.beforeRunning(f.Fn)
	t.Machine.nested++
	if f.Fn.IsG {
		t.CheckHalt()
		t.runGo(f)
	} else {
		t.interpret(base)
	}
	if escapes {
		t.Machine.EndWatches()
	}
	t.Machine.nested = outer
}

// CallTop calls the value that lies below its arguments on top of the stack.
func (t *Thread) CallTop(arguments, results int) {
	t.run(t.L, t.enter(t.Reg.Top-arguments-1, arguments, results))
}

// Call1 calls fn, unprotected, for one result.
func (t *Thread) Call1(fn lua.LValue, args ...lua.LValue) lua.LValue {
	t.Push(fn)
	t.CallTop(t.Push(args...), 1)
	return t.Pop()
}

// functionOf returns the function that a call of v runs, or nil.
func (t *Thread) functionOf(v lua.LValue) *lua.LFunction {
	fn, ok := v.(*lua.LFunction)
	if !ok {
		fn, _ = t.metamethod(v, "__call").(*lua.LFunction)
	}
	return fn
}

// mustKeepCaller reports whether a tail call has to be an ordinary one: Go
// functions and the library need the user's frame to tell its line.
func mustKeepCaller(f *gopher.Frame, fn *lua.LFunction) bool {
	return fn == nil || fn.IsG || gopher.IsUserCode(f.Fn) && !gopher.IsUserCode(fn)
}

// Push pushes values and returns their count, as a Go function must.
func (t *Thread) Push(values ...lua.LValue) int {
	r, top := t.Reg, t.Reg.Top
	if top+len(values) > len(r.Array) {
		gopher.Resize(r, top+len(values))
	}
	for i, v := range values {
		r.Array[top+i] = v
	}
	r.Top = top + len(values)
	return len(values)
}

func (t *Thread) Pop() lua.LValue {
	r := t.Reg
	r.Top--
	v := r.Array[r.Top]
	r.Array[r.Top] = nil
	return v
}
