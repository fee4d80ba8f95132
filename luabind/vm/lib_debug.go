package vm

import lua "github.com/yuin/gopher-lua"

func (vm *VM) openDebug() {
	vm.openStock(lua.OpenDebug) // for environments, upvalues and setmetatable
	vm.module("debug", builtins{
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
func debugGetMetatable(t *thread) int {
	switch v := t.anyArg(1).(type) {
	case *lua.LTable:
		return t.push(v.Metatable)
	case *lua.LUserData:
		return t.push(v.Metatable)
	default:
		return t.push(t.L.GetMetatable(v))
	}
}

// threadArgument removes an optional first argument that is a thread, and returns the thread meant.
func (t *thread) threadArgument() *thread {
	L, ok := t.arg(1).(*lua.LState)
	if !ok {
		return t
	}
	t.L.Remove(1)
	return threadOf(L)
}

func debugTraceback(t *thread) int {
	subject := t.threadArgument()
	message, isText := toText(t.arg(1))
	if isText {
		message += "\n"
	} else if !t.absent(1) {
		return t.push(t.arg(1))
	}
	return t.pushString(message + formatTraceback(subject.traceback(subject.frameAt(t.optionalInt(2, 0)))))
}

func debugGetInfo(t *thread) int {
	subject := t.threadArgument()
	info := newTable()
	set := func(key string, v lua.LValue) { Set(info, lua.LString(key), v) }
	set("currentline", integer(-1))
	fn, given := t.arg(1).(*lua.LFunction)
	if !given {
		f := subject.frameAt(t.intArg(1))
		if f == nil {
			return t.push(lua.LNil)
		}
		if fn = f.Fn; !fn.IsG {
			set("currentline", integer(f.line()))
		}
		kind, name := f.calledAs()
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
		if fn.Proto.IsVarArg&stringCode == 0 {
			prefix = "@"
		}
	}
	set("func", fn)
	set("nups", integer(len(fn.Upvalues)))
	set("what", lua.LString(what))
	set("source", lua.LString(prefix+name))
	set("short_src", lua.LString(name))
	set("linedefined", integer(first))
	set("lastlinedefined", integer(last))
	return t.push(info)
}
