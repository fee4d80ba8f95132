package bridge

// An array's type passes as a scalar's name, as [element, length], or as {size = bytes, fields = [[name, offset, type], ...]}.

import (
	"fmt"
	"io"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/arrayfile"
	"github.com/vkscript/vkscript/runtime/layout"
)

// longestList bounds the elements of an array that becomes Lua lists, which take some 30 bytes a number.
const longestList = 1 << 24

// hostArray(type, shape, address) returns the value that vk.array and write take.
func (s *Server) hostArray(o operands) (lua.LValue, error) {
	t, err := parseType(o.at(0))
	if err != nil {
		return nil, err
	}
	array, size := &arrayfile.Memory{Type: t}, t.Size
	for _, length := range o.list(1) {
		array.Shape, size = append(array.Shape, int(lua.LVAsNumber(length))), size*int(lua.LVAsNumber(length))
	}
	array.Data, s.objects.arraysPassed = s.memory.reader(o.number(2), size), true
	return &lua.LUserData{Value: array, Metatable: lua.LNil}, nil
}

func parseType(value lua.LValue) (*layout.Type, error) {
	table, isTable := value.(*lua.LTable)
	if !isTable {
		return layout.Parse(value.String())
	}
	if list := operands(vm.List(table)); len(list) > 0 {
		element, err := parseType(list.at(0))
		if err != nil {
			return nil, err
		}
		return arrayfile.ArrayOf(element, list.number(1)), nil
	}
	record := operands{table.RawGetString("size"), table.RawGetString("fields")}
	t, fields := &layout.Type{Kind: layout.KindStruct, Size: record.number(0)}, record.list(1)
	for i := range fields {
		field := fields.list(i)
		member, err := parseType(field.at(2))
		if err != nil {
			return nil, fmt.Errorf("field '%s': %w", field.text(0), err)
		}
		t.Fields = append(t.Fields, layout.Field{Name: field.text(0), Offset: field.number(1), Type: member})
	}
	return t, nil
}

// describeType is the inverse of parseType, for the types of Item.ForNumPy.
func describeType(t *layout.Type) lua.LValue {
	switch t.Kind {
	case layout.KindArray:
		return vm.NewList([]lua.LValue{describeType(t.Elem), lua.LNumber(t.Len)})
	case layout.KindStruct:
		fields, record := vm.NewList(nil), vm.NewList(nil)
		for _, field := range t.Fields {
			fields.Append(vm.NewList([]lua.LValue{lua.LString(field.Name), lua.LNumber(field.Offset), describeType(field.Type)}))
		}
		record.RawSetString("size", lua.LNumber(t.Size))
		record.RawSetString("fields", fields)
		return record
	}
	return lua.LString(t.String())
}

func asHostArray(value lua.LValue) (*arrayfile.Memory, bool) {
	if data, ok := value.(*lua.LUserData); ok {
		array, ok := data.Value.(*arrayfile.Memory)
		return array, ok
	}
	return nil, false
}

// replaceArrays replaces each host array in a value that was just decoded, at any depth.
func (s *Server) replaceArrays(value lua.LValue, replace func(lua.LValue) (lua.LValue, error)) (_ lua.LValue, err error) {
	table, isTable := value.(*lua.LTable)
	if !isTable || table.Metatable != lua.LNil { // which is one of Lua's own objects
		return replace(value)
	}
	vm.Each(table, func(key, item lua.LValue) {
		if err == nil {
			item, err = s.replaceArrays(item, replace)
		}
		if err == nil {
			vm.Set(table, key, item)
		}
	})
	return table, err
}

// uploaded makes a buffer of a host array, and leaves any other value as it is.
func (s *Server) uploaded(value lua.LValue) (lua.LValue, error) {
	if _, isArray := asHostArray(value); !isArray {
		return value, nil
	}
	results, err := s.help("upload", value)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// withLists makes nested lists of the host arrays among some values, such as a vector for a kernel.
// They never become buffers unasked, since what a kernel wrote to such a buffer would be lost.
func (s *Server) withLists(values []lua.LValue) (_ []lua.LValue, err error) {
	for i := 0; i < len(values) && s.objects.arraysPassed && err == nil; i++ {
		values[i], err = s.replaceArrays(values[i], s.asLists)
	}
	return values, err
}

func (s *Server) asLists(value lua.LValue) (lua.LValue, error) {
	array, isArray := asHostArray(value)
	if !isArray {
		return value, nil
	}
	t := array.Type
	for i := len(array.Shape) - 1; i >= 0; i-- {
		t = arrayfile.ArrayOf(t, array.Shape[i])
	}
	if t.Size == 0 {
		return vm.NewList(nil), nil
	} else if t.Size/array.Type.Size > longestList {
		return nil, fmt.Errorf("an array is passed as nested lists, of at most %d elements; vk.array(a) makes a buffer of it", longestList)
	}
	data := make([]byte, t.Size)
	if _, err := io.ReadFull(io.NewSectionReader(array.Data, 0, int64(t.Size)), data); err != nil {
		return nil, err
	}
	return layout.Decode(data, t, s.script.JSONSink()), nil
}
