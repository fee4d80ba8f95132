package luabind

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
)

// needsOneQueue tells whether a device that the script opens can do without the queues for further streams. A device's
// queues are fixed when it opens, and on NVIDIA those are a sixth of a short run's time. A stream on a device without
// them still works, but shares the default queue.
func (s *Script) needsOneQueue() bool {
	return s.live.OneRun && s.chunk != nil && !mayCreateStreams(s.chunk)
}

// codeLoaders are the globals through which a chunk can run code that is not yet compiled.
var codeLoaders = []lua.LValue{
	lua.LString("require"), lua.LString("dofile"), lua.LString("loadfile"), lua.LString("loadstring"), lua.LString("load"), lua.LString("_G"),
}

// mayCreateStreams holds for code that names a field "stream", loads other code, or uses vk other than as vk.name.
func mayCreateStreams(code *lua.FunctionProto) bool {
	if slices.Contains(code.Constants, lua.LValue(lua.LString("stream"))) {
		return true
	}
	for pc, word := range code.Code {
		instruction := vm.Instruction(word)
		if instruction.Op() != lua.OP_GETGLOBAL {
			continue
		}
		global, next := code.Constants[instruction.Bx()], vm.Instruction(code.Code[pc+1])
		namesField := next.Op() == lua.OP_GETTABLEKS && next.B() == instruction.A()
		if slices.Contains(codeLoaders, global) || global == lua.LString("vk") && !namesField {
			return true
		}
	}
	return slices.ContainsFunc(code.FunctionPrototypes, mayCreateStreams)
}
