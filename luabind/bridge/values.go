package bridge

// Values pass as JSON. What JSON lacks is an object with one key that starts with "$":
//
//	{"$object": id}                                   to the server: an object that it sent
//	{"$object": [id, class, identity, kind, help]}    to the client; see encoder.object
//	{"$callback": id}                                 a function of the client's
//	{"$array": [type, shape, address]}                an array in the client's memory; see arrays.go
//	{"$bytes": base64}                                a string that is not text
//	{"$pairs": [key, value, ...]}                     a table whose keys are not all names
//	{"$shown": [text, table]}                         to the client: a table that prints as this text

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/jsondata"
	"github.com/vkscript/vkscript/scripts"
)

// valueSink makes Lua's values from the client's.
type valueSink struct {
	jsondata.Sink[lua.LValue]
	server *Server
	err    error
}

func (v *valueSink) Record(names []string, values []lua.LValue) lua.LValue {
	if len(names) != 1 || !strings.HasPrefix(names[0], "$") {
		return v.Sink.Record(names, values)
	}
	value, err := v.server.untag(names[0], values)
	if err != nil {
		v.err = err
		return lua.LFalse
	}
	return value
}

func (s *Server) untag(tag string, content operands) (lua.LValue, error) {
	switch tag {
	case "$object":
		if object := s.objects.byID[content.number(0)]; object != nil {
			return object, nil
		}
	case "$callback":
		return s.callback(content.number(0)), nil
	case "$array":
		return s.hostArray(content.list(0))
	case "$bytes":
		data, err := base64.StdEncoding.DecodeString(content.text(0))
		return lua.LString(data), err
	case "$pairs":
		table, pairs := vm.NewList(nil), operands(vm.List(content.at(0).(*lua.LTable)))
		for i := 0; i+1 < len(pairs); i += 2 {
			if key := pairs.at(i); key == lua.LNil || key.Type() == lua.LTNumber && math.IsNaN(float64(key.(lua.LNumber))) {
				return nil, fmt.Errorf("a table cannot have the key %s", key)
			}
			vm.Set(table, pairs[i], pairs[i+1])
		}
		return table, nil
	}
	return nil, fmt.Errorf("unknown %s", tag)
}

// bytesValue marks a string to be sent as bytes.
type bytesValue string

func asBytes(data string) lua.LValue { return &lua.LUserData{Value: bytesValue(data)} }

// encoder writes Lua's values for the client.
type encoder struct {
	*Server
	text []byte
	open map[*lua.LTable]bool // the tables that are being written
}

func (s *Server) appendMessage(text []byte, verb string, values ...lua.LValue) []byte {
	e := encoder{s, text, map[*lua.LTable]bool{}}
	e.list(append([]lua.LValue{lua.LString(verb)}, values...))
	return append(e.text, '\n')
}

func (e *encoder) write(text string) { e.text = append(e.text, text...) }

func (e *encoder) list(values []lua.LValue) {
	e.write("[")
	for i, value := range values {
		if i > 0 {
			e.write(",")
		}
		e.value(value)
	}
	e.write("]")
}

func (e *encoder) tagged(tag string, content ...lua.LValue) {
	e.write(`{"` + tag + `":`)
	e.list(content)
	e.write("}")
}

func (e *encoder) value(value lua.LValue) {
	switch value := value.(type) {
	case *lua.LNilType:
		e.write("null")
	case lua.LBool:
		e.write(value.String())
	case lua.LNumber:
		e.number(float64(value))
	case lua.LString:
		e.text = appendString(e.text, string(value))
	case *lua.LTable:
		e.table(value)
	case *lua.LUserData:
		if data, isBytes := value.Value.(bytesValue); isBytes {
			e.text = appendBytes(e.text, string(data))
		} else if value == luabind.Null {
			e.write("null")
		} else {
			e.object(value)
		}
	default:
		e.object(value)
	}
}

// appendString sends a string as text if it is that, and otherwise as bytes.
func appendString(text []byte, s string) []byte {
	if !utf8.ValidString(s) {
		return appendBytes(text, s)
	}
	text, _ = jsontext.AppendQuote(text, s)
	return text
}

func appendBytes(text []byte, data string) []byte {
	return append(base64.StdEncoding.AppendEncode(append(text, `{"$bytes":"`...), []byte(data)), `"}`...)
}

// number writes a whole number as an integer, and spells the rest as Python's json module reads them.
func (e *encoder) number(x float64) {
	switch {
	case math.IsInf(x, 0):
		e.write(strings.TrimPrefix(strconv.FormatFloat(x, 'g', -1, 64), "+") + "inity")
	case x == 0 && math.Signbit(x):
		e.write("-0.0")
	case x == math.Trunc(x) && math.Abs(x) <= 1<<64:
		e.text = strconv.AppendFloat(e.text, x, 'f', 0, 64)
	default:
		e.text = strconv.AppendFloat(e.text, x, 'g', -1, 64)
	}
}

// table copies plain data. A table with behaviour of its own, or that holds itself, passes as an object.
func (e *encoder) table(table *lua.LTable) {
	const deepest = 200
	hasBehaviour := metafield(table, "__call") != lua.LNil || metafield(table, "__index").Type() == lua.LTTable
	if hasBehaviour || e.open[table] || len(e.open) > deepest || lua.LValue(table) == e.module() {
		e.object(table)
		return
	}
	e.open[table] = true
	defer delete(e.open, table)
	if metafield(table, "__tostring") != lua.LNil {
		if shown, err := e.help("tostring", table); err == nil {
			e.write(`{"$shown":[`)
			e.value(shown[0])
			e.write(",")
			defer e.write("]}")
		}
	}
	list := vm.List(table)
	if vm.Count(table) == len(list) && !slices.Contains(list, lua.LNil) && (len(list) > 0 || !luabind.IsJSONObject(table)) {
		e.list(list)
		return
	}
	var pairs []lua.LValue
	vm.Each(table, func(key, value lua.LValue) { pairs = append(pairs, key, value) })
	e.tagged("$pairs", pairs...)
}

func metafield(value lua.LValue, name string) lua.LValue {
	var metatable lua.LValue
	switch value := value.(type) {
	case *lua.LTable:
		metatable = value.Metatable
	case *lua.LUserData:
		metatable = value.Metatable
	}
	if table, ok := metatable.(*lua.LTable); ok {
		return table.RawGetString(name)
	}
	return lua.LNil
}

// object sends a reference. Its identity is the same each time that one object is sent, or nil where Lua compares by
// value. Objects of one kind, such as buffers of one type and shape, pass or fail a kernel's checks alike.
// A class's help is sent only once.
func (e *encoder) object(value lua.LValue) {
	class, address := e.className(value), fmt.Sprintf("%p", value)
	var identity, help lua.LValue = lua.LString(address), lua.LNil
	if metafield(value, "__eq") != lua.LNil {
		identity = lua.LNil
	}
	kind := address
	if object := vm.ObjectOf(value); object != nil {
		if signed, ok := object.Value.(interface{ Signature() string }); ok {
			kind = signed.Signature()
		}
	}
	if !e.objects.described[class] {
		text, _ := scripts.Help(class)
		help, e.objects.described[class] = lua.LString(text), true
	}
	e.tagged("$object", lua.LNumber(e.objects.add(value)), lua.LString(class), identity, lua.LString(kind), help)
}

func textList(texts []string) *lua.LTable {
	values := make([]lua.LValue, len(texts))
	for i, text := range texts {
		values[i] = lua.LString(text)
	}
	return vm.NewList(values)
}

func numberList(numbers []int) *lua.LTable {
	values := make([]lua.LValue, len(numbers))
	for i, n := range numbers {
		values[i] = lua.LNumber(n)
	}
	return vm.NewList(values)
}
