package vm

// Calls and returns, on gopher-lua's own frames. Its versions are
// slower, and leave a finished frame to keep its function's upvalues alive.

import lua "github.com/yuin/gopher-lua"

// enter pushes the frame for a call of the value in a register, whose arguments follow it.
func (t *thread) enter(callee, arguments, results int) *frame {
	fn, ok := t.reg.array[callee].(*lua.LFunction)
	if !ok {
		fn = t.insertCallable(callee, arguments)
		arguments++
	}
	caller := t.currentFrame
	if caller != nil && caller.Idx >= t.room {
		t.deepen()
	}
	f := t.frames.push()
	f.Fn, f.Parent, f.Pc, f.TailCall = fn, caller, 0, 0
	f.Base, f.LocalBase, f.ReturnBase, f.NArgs, f.NRet = callee, callee+1, callee, arguments, results
	layOutRegisters(t.L, f)
	t.currentFrame = f
	return f
}

// insertCallable makes a value with __call its own first argument, and returns the handler.
func (t *thread) insertCallable(callee, arguments int) *lua.LFunction {
	v := t.reg.array[callee]
	fn := t.functionOf(v)
	if fn == nil && t.currentFrame.isAtCall() {
		t.failOperand("call", v, 0)
	} else if fn == nil {
		t.fail("attempt to call a %s value", v.Type())
	}
	resize(t.reg, callee+arguments+2)
	copy(t.reg.array[callee+1:], t.reg.array[callee:][:arguments+1])
	return fn
}

// leave pops f, and hands the values from the register first on to its caller.
func (t *thread) leave(f *frame, first, count int) {
	r, end := t.reg, f.ReturnBase+f.NRet
	if f.NRet == lua.MultRet {
		end = f.ReturnBase + count
	}
	if end > r.top {
		resize(r, end)
	}
	for to := f.ReturnBase; to < end; to, first, count = to+1, first+1, count-1 {
		if count > 0 {
			r.array[to] = r.array[first]
		} else {
			r.array[to] = lua.LNil
		}
	}
	for ; r.top > end; r.top-- {
		r.array[r.top-1] = nil
	}
	t.currentFrame = f.Parent
	t.frames.pop(f)
}

// runGo runs the Go function of the frame on top, and returns from it.
func (t *thread) runGo(f *frame) {
	count := f.Fn.GFunction(t.L)
	if count < 0 {
		t.fail("attempt to yield from a Go function")
	}
	t.hasErrorFunc = true // in case it used LState.PCall
	t.leave(f, t.reg.top-count, count)
}

// run runs the frame that Go has just pushed. It is also the state's main loop.
func (t *thread) run(_ *lua.LState, base *frame) {
	outer, f := t.vm.nested, t.currentFrame
	if outer >= deepestNesting {
		t.fail("stack overflow (more than %d levels of pcall, metamethods, coroutines or callbacks)", deepestNesting)
	}
	if f.Idx >= t.room {
		t.deepen() // for gopher-lua's own calls, which do not pass through enter
	}
	t.vm.nested++
	if f.Fn.IsG {
		t.checkHalt()
		t.runGo(f)
	} else {
		t.interpret(base)
	}
	t.vm.nested = outer
}

// callTop calls the value that lies below its arguments on top of the stack.
func (t *thread) callTop(arguments, results int) {
	t.run(t.L, t.enter(t.reg.top-arguments-1, arguments, results))
}

// call1 calls fn, unprotected, for one result.
func (t *thread) call1(fn lua.LValue, args ...lua.LValue) lua.LValue {
	t.push(fn)
	t.callTop(t.push(args...), 1)
	return t.pop()
}

// functionOf returns the function that a call of v runs, or nil.
func (t *thread) functionOf(v lua.LValue) *lua.LFunction {
	fn, ok := v.(*lua.LFunction)
	if !ok {
		fn, _ = t.L.GetMetaField(v, "__call").(*lua.LFunction)
	}
	return fn
}

// mustKeepCaller reports whether a tail call has to be an ordinary one: Go
// functions and the library need the user's frame to tell its line.
func (t *thread) mustKeepCaller(f *frame, callee lua.LValue) bool {
	fn := t.functionOf(callee)
	return fn == nil || fn.IsG || isUserCode(f.Fn) && !isUserCode(fn)
}

// push pushes values and returns their count, as a Go function must.
func (t *thread) push(values ...lua.LValue) int {
	r, top := t.reg, t.reg.top
	if top+len(values) > len(r.array) {
		resize(r, top+len(values))
	}
	for i, v := range values {
		r.array[top+i] = v
	}
	r.top = top + len(values)
	return len(values)
}

func (t *thread) pop() lua.LValue {
	r := t.reg
	r.top--
	v := r.array[r.top]
	r.array[r.top] = nil
	return v
}
