package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/live/panel"
	"github.com/vkscript/vkscript/luabind/vm"
)

// previewFunctions show and film a script's pictures, and read what its viewers do.
func previewFunctions() []function {
	return []function{
		{"show", 2, showPicture}, {"video", 2, createVideo},
		{"param", 3, readParam}, {"pointer", 1, readPointer}, {"key", 1, readKey},
	}
}

func (c call) refuseRecordedInput() {
	if c.script.recording() {
		c.failf("a command buffer would keep this value for ever; read it outside, and set it into a uniform buffer")
	}
}

func readPointer(c call) int {
	c.refuseRecordedInput()
	l := c.script.live
	return c.push(c.tableOf(l.Panel.Pointer(c.optionalText("name", c.Get(1)), l.inFrame)))
}

func readKey(c call) int {
	c.refuseRecordedInput()
	l := c.script.live
	down, err := l.Panel.Key(c.text("name", c.Get(1)), l.inFrame)
	c.check(err)
	return c.push(lua.LBool(down))
}

func readParam(c call) int {
	c.refuseRecordedInput()
	declared := c.declaration()
	l := c.script.live
	value, err := l.Panel.Param(declared, l.inFrame && len(l.building) == 0)
	c.check(err)
	for _, inputs := range l.building {
		inputs.params[declared] = value
	}
	return c.push(paramToLua(value))
}

// declaration unpacks the arguments of vk.param.
func (c call) declaration() panel.Declaration {
	declared := panel.Declaration{Name: c.text("name", c.Get(1)), Default: c.paramValue("default", c.Get(2))}
	opts := c.options(c.Get(3), "min", "max", "step", "color", "choices")
	limit := func(name string) panel.Limit { return panel.Limit{Value: opts.number(name), Given: opts.has(name)} }
	declared.Min, declared.Max, declared.Step, declared.Color = limit("min"), limit("max"), limit("step"), opts.flag("color")
	if opts.has("choices") {
		var values []any
		for _, choice := range c.list("choices", opts.get("choices")) {
			values = append(values, c.paramValue("each choice", choice))
		}
		choices, err := panel.NewChoices(values)
		c.check(err)
		declared.Choices = choices
	}
	return declared
}

func (c call) paramValue(name string, value lua.LValue) any {
	switch value := value.(type) {
	case lua.LNumber:
		return float64(value)
	case lua.LBool:
		return bool(value)
	case lua.LString:
		return string(value)
	case *lua.LTable:
		vector, err := panel.NewVector(c.numbers(name, value))
		c.check(err)
		return vector
	}
	c.expected(name, "a number, boolean, string or list of numbers", value)
	return nil
}

func paramToLua(value any) lua.LValue {
	switch value := value.(type) {
	case float64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	case panel.Vector:
		var numbers []lua.LValue
		for _, number := range value.Numbers() {
			numbers = append(numbers, lua.LNumber(number))
		}
		return vm.NewList(numbers)
	default:
		return lua.LString(value.(string))
	}
}

func (c call) numbers(name string, value lua.LValue) []float64 {
	numbers := []float64{}
	for _, item := range c.list(name, value) {
		numbers = append(numbers, c.number("each item of "+name, item))
	}
	return numbers
}
