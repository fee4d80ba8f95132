package stdlib

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
)

func (std *Library) openCoroutine() {
	std.module("coroutine", builtins{
		"create": func(t call) int { return t.Push(t.NewCoroutine(typedArg[*lua.LFunction](t, 1)).L) },
		"resume": coroutineResume,
		"running": func(t call) int {
			if !t.IsCoroutine() {
				return t.Push(lua.LNil)
			}
			return t.Push(t.L)
		},
		"status": func(t call) int { return t.pushString(interp.ThreadOf(typedArg[*lua.LState](t, 1)).StatusName()) },
		"wrap":   coroutineWrap,
		"yield":  func(t call) int { t.Yield(); return 0 },
	})
}

func coroutineResume(t call) int {
	co := interp.ThreadOf(typedArg[*lua.LState](t, 1))
	top := t.Reg.Top
	failure := t.Resume(co, t.Arguments()[1:], nil)
	if failure == nil {
		t.L.Insert(lua.LTrue, top-t.CurrentFrame.LocalBase+1)
		return t.Reg.Top - top
	}
	return t.Push(lua.LFalse, t.Caught(failure))
}

func coroutineWrap(t call) int {
	co := t.NewCoroutine(typedArg[*lua.LFunction](t, 1))
	return t.Push(t.std.newFunction(func(t call) int {
		top := t.Reg.Top
		if failure := t.Resume(co, t.Arguments(), co.Describe); failure != nil {
			panic(failure)
		}
		return t.Reg.Top - top
	}))
}
