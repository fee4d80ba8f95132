package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/runtime/jsondata"
	"github.com/vkscript/vkscript/runtime/layout"
)

// Null is vk.null, which stands for JSON's null where nil would drop a key or break a list.
// All scripts share it, so that it equals itself across a reload.
var Null = &lua.LUserData{Metatable: nullMetatable()}

func nullMetatable() *lua.LTable {
	metatable := newTable()
	metatable.RawSetString("__metatable", lua.LString("null"))
	metatable.RawSetString("__tostring", &lua.LFunction{IsG: true, GFunction: func(L *lua.LState) int {
		L.Push(lua.LString("null"))
		return 1
	}})
	return metatable
}

// objectMark is set in the metatable of an empty table that was loaded from {}, so that it is not saved as [].
const objectMark = "__jsonobject"

// jsonSink makes Lua's values from JSON.
type jsonSink struct{ luaSink }

// JSONSink returns what makes this script's values from JSON.
func (s *Script) JSONSink() jsondata.Sink[lua.LValue] { return jsonSink{luaSink{s.VM}} }

func (jsonSink) Null() lua.LValue { return Null }

func (s jsonSink) Record(names []string, values []lua.LValue) lua.LValue {
	table := s.luaSink.Record(names, values).(*lua.LTable)
	if len(names) == 0 {
		table.Metatable = s.luaSink.Record([]string{objectMark}, []lua.LValue{lua.LTrue})
	}
	return table
}

// jsonSource shows Lua's values to the writer of JSON.
type jsonSource struct{ *luaSource }

func (s jsonSource) Inspect(v any) layout.Value {
	if v == any(Null) {
		return layout.Value{Kind: layout.ValueNil}
	}
	return s.luaSource.Inspect(v)
}

func (jsonSource) IsEmptyObject(table any) bool { return IsJSONObject(table.(*lua.LTable)) }

// IsJSONObject reports whether a table was loaded from {}.
func IsJSONObject(table *lua.LTable) bool {
	metatable, ok := table.Metatable.(*lua.LTable)
	return ok && metatable.RawGetString(objectMark) == lua.LTrue
}

func (c call) jsonText(value lua.LValue) []byte {
	if value == lua.LNil {
		c.expected("the value to save", "plain data or vk.null", value)
	}
	text, err := jsondata.Encode(value, jsonSource{luaValues})
	c.check(err)
	return text
}
