package stdlib

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

func (std *Library) openDebug() {
	std.openStock(lua.OpenDebug) // for environments, upvalues and setmetatable
	std.module("debug", builtins{
		"getinfo":      debugGetInfo,
		"getmetatable": debugGetMetatable,
		"traceback":    debugTraceback,
		// gopher-lua records wrong lifetimes for locals, so these would name the wrong ones.
		"getlocal": unsupported("debug.getlocal"),
		"setlocal": unsupported("debug.setlocal"),
		"sethook":  unsupported("debug.sethook"),
	})
}

// debugGetMetatable sees past __metatable.
func debugGetMetatable(t call) int {
	switch v := t.anyArg(1).(type) {
	case *lua.LTable:
		return t.Push(v.Metatable)
	case *lua.LUserData:
		return t.Push(v.Metatable)
	default:
		return t.Push(t.L.GetMetatable(v))
	}
}

// threadArgument removes an optional first argument that is a thread, and returns the thread meant.
func (t call) threadArgument() *interp.Thread {
	L, ok := t.arg(1).(*lua.LState)
	if !ok {
		return t.Thread
	}
	t.L.Remove(1)
	return interp.ThreadOf(L)
}

func debugTraceback(t call) int {
	subject := t.threadArgument()
	message, isText := scalar.ToText(t.arg(1))
	cause := t.Machine.CauseOf(message)
	if isText {
		message += "\n"
	} else if !t.absent(1) {
		return t.Push(t.arg(1))
	}
	message += interp.FormatTraceback(subject.Traceback(subject.FrameAt(t.optionalInt(2, 0))))
	return t.pushString(t.Machine.NoteCause(message, cause))
}

func debugGetInfo(t call) int {
	subject := t.threadArgument()
	info := gopher.NewTable()
	set := func(key string, v lua.LValue) { gopher.Raw(info).Set(lua.LString(key), v) }
	set("currentline", gopher.Integer(-1))
	fn, given := t.arg(1).(*lua.LFunction)
	if !given {
		f := subject.FrameAt(t.intArg(1))
		if f == nil {
			return t.Push(lua.LNil)
		}
		fn = f.Fn
		if !fn.IsG {
			set("currentline", gopher.Integer(f.Line()))
		}
		kind, name := f.CalledAs()
		set("namewhat", lua.LString(kind))
		if name != "" {
			set("name", lua.LString(name))
		}
	}
	what, prefix, name, first, last := "C", "=", "[C]", -1, -1
	if !fn.IsG {
		what, name, first, last = "Lua", fn.Proto.SourceName, fn.Proto.LineDefined, fn.Proto.LastLineDefined
		if first == 0 {
			what, last = "main", 0
		}
		if fn.Proto.IsVarArg&gopher.StringCode == 0 {
			prefix = "@"
		}
	}
	set("func", fn)
	set("nups", gopher.Integer(len(fn.Upvalues)))
	set("what", lua.LString(what))
	set("source", lua.LString(prefix+name))
	set("short_src", lua.LString(name))
	set("linedefined", gopher.Integer(first))
	set("lastlinedefined", gopher.Integer(last))
	return t.Push(info)
}
