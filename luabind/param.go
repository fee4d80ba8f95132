package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/live/panel"
)

func readParam(c call) int {
	if c.script.recording() {
		c.failf("a command buffer would keep this value for ever; read it outside, and set it into a uniform buffer")
	}
	declared := panel.Declaration{Name: c.text("name", c.Get(1))}
	switch fallback := c.Get(2).(type) {
	case lua.LNumber:
		declared.Default = float64(fallback)
	case lua.LBool:
		declared.Default = bool(fallback)
	case lua.LString:
		declared.Default = string(fallback)
	default:
		c.expected("default", "a number, boolean or string", fallback)
	}
	opts := c.options(c.Get(3), "min", "max", "step")
	limit := func(name string) panel.Limit { return panel.Limit{Value: opts.number(name), Given: opts.has(name)} }
	declared.Min, declared.Max, declared.Step = limit("min"), limit("max"), limit("step")

	l := c.script.live
	value, err := l.Panel.Param(declared, l.inFrame && len(l.building) == 0)
	c.check(err)
	for _, inputs := range l.building {
		inputs.params[declared] = value
	}
	switch value := value.(type) {
	case float64:
		return c.push(lua.LNumber(value))
	case bool:
		return c.push(lua.LBool(value))
	default:
		return c.push(lua.LString(value.(string)))
	}
}
