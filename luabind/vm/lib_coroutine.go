package vm

// gopher-lua's coroutines lose values that resume leaves out, survive errors
// under wrap and corrupt their stack on a yield inside pcall. These use its
// threads, but switch between them by returning from interpret.

import lua "github.com/yuin/gopher-lua"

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
	resumer *thread
	nesting int // the only VM.nested at which it can yield
	// Where the pending call of yield wants its results, and how many.
	resultsAt, resultCount int
}

func (vm *VM) openCoroutine() {
	vm.module("coroutine", builtins{
		"create": func(t *thread) int { return t.push(t.newCoroutine().L) },
		"resume": coroutineResume,
		"running": func(t *thread) int {
			if t.resumer == nil {
				return t.push(lua.LNil)
			}
			return t.push(t.L)
		},
		"status": func(t *thread) int { return t.pushString(statusNames[threadOf(typedArg[*lua.LState](t, 1)).status]) },
		"wrap":   coroutineWrap,
		"yield":  coroutineYield,
	})
}

func (t *thread) newCoroutine() *thread {
	body := typedArg[*lua.LFunction](t, 1)
	L := lua.NewState(threadOptions)
	L.G, L.Env = t.G, t.Env
	L.Push(body)
	return t.vm.adopt(L)
}

func coroutineResume(t *thread) int {
	co := threadOf(typedArg[*lua.LState](t, 1))
	top := t.reg.top
	failure := t.resume(co, t.arguments()[1:], nil)
	if failure == nil {
		t.L.Insert(lua.LTrue, top-t.currentFrame.LocalBase+1)
		return t.reg.top - top
	}
	if failure.uncatchable {
		panic(failure)
	}
	return t.push(lua.LFalse, failure.value)
}

func coroutineWrap(t *thread) int {
	co := t.newCoroutine()
	return t.push(t.vm.newFunction(func(t *thread) int {
		top := t.reg.top
		if failure := t.resume(co, t.arguments(), co.describe); failure != nil {
			panic(failure)
		}
		return t.reg.top - top
	}))
}

// resume runs co until it yields or returns, which pushes its values on t, or until it fails.
func (t *thread) resume(co *thread, args []lua.LValue, inspect func(*Error)) *Error {
	if co.status != suspended {
		return errorAt(nil, "cannot resume "+statusNames[co.status]+" coroutine")
	}
	outer := t.vm.nested
	t.status, co.status, co.resumer, co.nesting, t.G.CurrentThread = normal, running, t, outer+1, co.L
	failure := co.attempt(func() {
		if co.currentFrame == nil {
			co.callTop(co.push(args...), lua.MultRet)
			return
		}
		resize(co.reg, co.resultsAt)
		co.push(args...)
		if co.resultCount != lua.MultRet {
			resize(co.reg, co.resultsAt+co.resultCount)
		}
		co.run(co.L, nil)
	})
	t.vm.nested = outer
	if failure != nil && inspect != nil {
		inspect(failure)
	}
	t.status, co.resumer, t.G.CurrentThread = running, nil, t.L
	if co.status == suspended {
		return nil
	}
	co.status, co.loan.table = dead, nil
	closeUpvaluesFrom(co.L, 0)
	if failure == nil {
		t.push(co.reg.array[:co.reg.top]...)
	}
	resize(co.reg, 0) // the frames of a failure stay, for debug.traceback
	return failure
}

func coroutineYield(t *thread) int {
	f := t.currentFrame
	if t.resumer == nil {
		t.fail("attempt to yield from outside a coroutine")
	}
	if t.vm.nested != t.nesting || f.Parent == nil {
		t.fail("attempt to yield across pcall, a metamethod, an iterator or a callback")
	}
	t.resumer.push(t.arguments()...)
	t.status, t.resultsAt, t.resultCount = suspended, f.ReturnBase, f.NRet
	return 0
}
