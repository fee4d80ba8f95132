package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/runtime/layout"
)

// elementType unpacks a type or its name.
func (c call) elementType(name string, value lua.LValue) *layout.Type {
	text, named := value.(lua.LString)
	if !named {
		return object[*layout.Type](c, name, value, `a name such as "f32", or a kernel's type`)
	}
	t, err := layout.Parse(string(text))
	c.check(err)
	return t
}

// typeValue returns a plain type as its name, so that a script can write buf.type == "f32", and any other as an object.
func (s *Script) typeValue(t *layout.Type) lua.LValue {
	if t.Kind == layout.KindRaw || t.Kind == layout.KindScalar && t.Size == t.Scalar.Size() && t.Scalar < layout.Bool {
		return lua.LString(t.String())
	}
	return s.wrap(typeClass, t)
}

func defineType() definition {
	self := func(c call) *layout.Type { return object[*layout.Type](c, "self", c.Get(1), "a type") }
	name := func(c call) lua.LValue { return lua.LString(self(c).String()) }
	return definition{
		name: "Type", kind: "type",
		properties: map[string]property{
			"name": name,
			"size": func(c call) lua.LValue { return lua.LNumber(self(c).Size) },
			"fields": func(c call) lua.LValue {
				return listOf(self(c).Fields, func(f layout.Field) lua.LValue {
					values := []lua.LValue{lua.LString(f.Name), lua.LNumber(f.Offset), c.script.wrap(typeClass, f.Type)}
					return luaSink{c.script.VM}.Record([]string{"name", "offset", "type"}, values)
				})
			},
		},
		operators: []function{
			{"__tostring", 1, func(c call) int { return c.push(name(c)) }},
			{"__eq", 2, func(c call) int { return c.push(lua.LBool(layout.Equal(self(c), c.elementType("type", c.Get(2))))) }},
		},
	}
}
