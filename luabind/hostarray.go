package luabind

import (
	"context"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/arrayfile"
	"github.com/vkscript/vkscript/runtime/files"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// A host array is a userdata that holds an *arrayfile.Memory. It is how a program that embeds the module, such as the
// bridge to Python, gives vk.array, write and update an array of its own without making a Lua list of it.

func isHostArray(value lua.LValue) bool {
	_, is := userValue(value).(*arrayfile.Memory)
	return is
}

// bufferFromHost is vk.array for a host array, which has a type of its own, so that the first argument may be left out.
func (c call) bufferFromHost() int {
	var t *layout.Type
	position := 1
	if !isHostArray(c.Get(1)) {
		t, position = c.elementType("type", c.Get(1)), 2
	}
	file, err := userValue(c.Get(position)).(*arrayfile.Memory).Open(t)
	c.check(err)
	// Options that are given by keyword come third in either form.
	opts := c.bufferOptions(c.Get(3))
	if position == 1 && c.Get(2) != lua.LNil {
		opts = c.bufferOptions(c.Get(2))
	}
	made, err := files.LoadNew(c.script.untimed(), c.constructorOn(c.device()), file, opts)
	c.check(err)
	return c.madeOwner(classFor(made[0]), made[0], nil)
}

// writeValues writes a list, bytes or a host array through a recorder.
func (c call) writeValues(to gpu.Recorder, dst gpu.Resource, offset int, values lua.LValue) error {
	if array, ok := userValue(values).(*arrayfile.Memory); ok {
		return files.Write(c.script.untimed(), to, dst, offset, array)
	}
	return to.Write(dst, offset, values)
}

// WithItem calls use with a buffer or an image as an array to save. It fails where a script's vk.save would.
// L is the thread that is running.
func (s *Script) WithItem(L *lua.LState, value lua.LValue, use func(context.Context, arrayfile.Item) error) error {
	_, err := vm.Call(L, s.newFunction("", function{"", 1, func(c call) int {
		c.check(use(c.waiting(), files.Item("", c.resource("the value", c.Get(1)))))
		return 0
	}}), value)
	return err
}
