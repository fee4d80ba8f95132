package luabind

import (
	"cmp"
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/compare"
)

func assertClose(c call) int {
	opts := c.options(c.Get(3), "rtol", "atol")
	operand := func(value lua.LValue) any {
		if asArray(value) == nil {
			return value
		}
		array, err := compare.Read(c.waiting(), c.resource("value", value))
		c.check(err)
		return array
	}
	c.check(compare.Close(operand(c.Get(1)), operand(c.Get(2)), compare.Options{
		Source: luaValues, Relative: opts.givenNumber("rtol"), Absolute: opts.givenNumber("atol"),
	}))
	return c.push(lua.LTrue) // so that it can end the check of vk.tune
}

// assertError also waits for the work that fn starts, since a shader's fault comes at the next wait.
func assertError(c call) int {
	s, fn, pattern := c.script, c.callback("fn", c.Get(1)), c.optionalText("pattern", c.Get(2))
	waits := !s.runsLate()
	if waits {
		c.check(s.finishStarted()) // an earlier fault is not fn's
	}
	_, err := vm.Call(c.LState, fn)
	if waits {
		err = cmp.Or(err, s.finishStarted())
	}
	if err == nil {
		return c.failf("the function raised no error")
	}
	c.passOnHalt(err)
	// The position counts only for a pattern that asks for one, or "buffer" would match any error in buffer_test.lua.
	message := err.Error()
	if raised, ok := errors.AsType[*vm.Error](err); ok {
		message = raised.Message
	}
	if !c.matches(message, pattern) && (!strings.Contains(pattern, ":") || !c.matches(err.Error(), pattern)) {
		return c.failf("the error does not match %q: %s", pattern, err.Error())
	}
	return c.push(lua.LString(err.Error()))
}

// matches takes the pattern as plain text first, and then as string.find does, if it is a valid one.
func (c call) matches(text, pattern string) bool {
	if strings.Contains(text, pattern) {
		return true
	}
	found, err := vm.Call(c.LState, c.GetField(lua.LString(""), "find"), lua.LString(text), lua.LString(pattern))
	c.passOnHalt(err)
	return len(found) > 0 && lua.LVAsBool(found[0])
}
