package luabind

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/array"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/video"
)

// luaSource shows Lua's values to the runtime.
type luaSource struct{}

var luaValues = new(luaSource)

func (*luaSource) Inspect(v any) layout.Value {
	switch v := v.(type) {
	case lua.LNumber:
		return layout.Value{Kind: layout.ValueNumber, Number: float64(v)}
	case *lua.LUserData:
		object := userValue(v)
		return layout.Value{Kind: layout.ValueObject, Object: object, Text: nounOf(object)}
	case *lua.LTable:
		return layout.Value{Kind: layout.ValueTable, Len: v.Len(), Keys: vm.Count(v)}
	case lua.LString:
		return layout.Value{Kind: layout.ValueString, Text: string(v)}
	case lua.LBool:
		if v {
			return layout.Value{Kind: layout.ValueBool, Bits: 1}
		}
		return layout.Value{Kind: layout.ValueBool}
	case *lua.LFunction:
		return layout.Value{Text: "a function"}
	case *lua.LState:
		return layout.Value{Text: "a coroutine"}
	default:
		return layout.Value{Kind: layout.ValueNil}
	}
}

func nounOf(object any) string {
	switch object := object.(type) {
	case *gpu.Buffer:
		return "a buffer"
	case *array.Array:
		return "a strided view, or a result of a fused function"
	case *gpu.Image:
		return "an image"
	case *gpu.Sampled:
		return "a sampled image"
	case *gpu.Sampler:
		return "a sampler"
	case *gpu.Texels:
		return "a texel buffer"
	case *layout.Type:
		return "a type"
	case *kernel:
		return "a kernel"
	case *device:
		return "a device"
	case *recorder:
		if object.commands != nil {
			return "a command buffer"
		}
		return "a stream"
	case *gpu.Submission:
		return "a submission"
	case *gpu.Event:
		return "an event"
	case *gpu.Semaphore:
		return "a semaphore"
	case *video.Writer:
		return "a video"
	default:
		return "a userdata"
	}
}

// describe words a value for an error.
func describe(value lua.LValue) string { return luaValues.Inspect(value).String() }

func (*luaSource) Index(list any, i int) any {
	table := list.(*lua.LTable)
	if items := vm.Slots(table); i < len(items) {
		return items[i]
	}
	return vm.Get(table, lua.LNumber(i+1))
}

func (*luaSource) Numbers(list any, start int, dst []float64) int {
	for i, item := range vm.Slots(list.(*lua.LTable))[start:][:len(dst)] {
		n, ok := item.(lua.LNumber)
		if !ok {
			return i
		}
		dst[i] = float64(n)
	}
	return len(dst)
}

func (*luaSource) Each(table any, visit func(layout.Key, any) error) (err error) {
	vm.Each(table.(*lua.LTable), func(key, value lua.LValue) {
		if err != nil {
			return
		}
		if name, ok := key.(lua.LString); ok {
			err = visit(layout.Key{Name: string(name)}, value)
		} else if n, ok := key.(lua.LNumber); ok && n == lua.LNumber(int(n)) {
			err = visit(layout.Key{Index: int(n), IsIndex: true}, value)
		} else {
			err = fmt.Errorf("a key must be a name or a whole number, got %s", describe(key))
		}
	})
	return err
}

// luaSink makes Lua's values for the runtime. Numbers come from the VM.
type luaSink struct{ *vm.VM }

func (luaSink) Text(text string) lua.LValue         { return lua.LString(text) }
func (luaSink) Bool(b bool) lua.LValue              { return lua.LBool(b) }
func (luaSink) List(values []lua.LValue) lua.LValue { return vm.NewList(values) }

func (luaSink) Record(names []string, values []lua.LValue) lua.LValue {
	table := newTable()
	for i, name := range names {
		vm.Set(table, lua.LString(name), values[i])
	}
	return table
}

func newTable() *lua.LTable { return vm.NewList(nil) }

func listOf[T any](items []T, convert func(T) lua.LValue) *lua.LTable {
	values := make([]lua.LValue, len(items))
	for i, item := range items {
		values[i] = convert(item)
	}
	return vm.NewList(values)
}

func numberList[T int | uint32](items []T) *lua.LTable {
	return listOf(items, func(n T) lua.LValue { return lua.LNumber(n) })
}

// decode returns the value of one element.
func (c call) decode(data []byte, t *layout.Type) lua.LValue {
	return layout.Decode(data, t, luaSink{c.script.VM})
}

// decodeList returns a list of all the elements.
func (c call) decodeList(data []byte, t *layout.Type) lua.LValue {
	return layout.DecodeList(data, t, luaSink{c.script.VM})
}

// tableOf converts a struct of the runtime's, whose JSON names are also its names in Lua.
func (c call) tableOf(value any) *lua.LTable {
	text, err := json.Marshal(value)
	c.check(err)
	var plain any
	c.check(json.Unmarshal(text, &plain))
	table, _ := fromJSON(plain).(*lua.LTable)
	if table == nil {
		return newTable()
	}
	return table
}

func fromJSON(value any) lua.LValue {
	switch value := value.(type) {
	case map[string]any:
		table := newTable()
		for _, name := range slices.Sorted(maps.Keys(value)) {
			table.RawSetString(name, fromJSON(value[name]))
		}
		return table
	case []any:
		list := listOf(value, fromJSON)
		for _, item := range value { // a list of names is also a set of them
			if name, ok := item.(string); ok {
				list.RawSetString(name, lua.LTrue)
			}
		}
		return list
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case bool:
		return lua.LBool(value)
	default:
		return newTable() // a nil list
	}
}
