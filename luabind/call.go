package luabind

import (
	"errors"
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/shader"
	"github.com/vkscript/vkscript/runtime/spell"
)

// call is one call from Lua. Its methods unpack values, so that every error reads alike; they raise and do not
// return where a value is wrong.
type call struct {
	*lua.LState
	script *Script
	label  string // of the function, for errors
}

// check raises err, if there is one.
func (c call) check(err error) {
	if err == nil {
		return
	}
	_, inShader := errors.AsType[*shader.Error](err)
	_, inLua := errors.AsType[*vm.Error](err)
	if c.label != "" && !inShader && !inLua && !errors.Is(err, gpu.ErrHazard) && !errors.Is(err, gpu.ErrShaderFault) {
		err = fmt.Errorf("%s: %w", c.label, err)
	}
	vm.Raise(c.LState, err)
}

// passOnHalt raises an error that no script may catch: an interrupt, or os.exit.
func (c call) passOnHalt(err error) {
	if _, exiting := errors.AsType[*vm.ExitError](err); exiting || c.script.VM.Context().Err() != nil {
		c.check(err)
	}
}

// failf raises an error. Its result lets a function end with `return c.failf(...)`.
func (c call) failf(format string, args ...any) int {
	c.check(fmt.Errorf(format, args...))
	return 0
}

func (c call) expected(name, what string, got lua.LValue) {
	c.failf("%s must be %s, got %s", name, what, describe(got))
}

func (c call) push(values ...lua.LValue) int {
	for _, value := range values {
		c.Push(value)
	}
	return len(values)
}

// self ends a method that returns its object, for chaining.
func (c call) self(err error) int {
	c.check(err)
	return c.push(c.Get(1))
}

// made ends a function that returns a new object.
func (c call) made(id classID, object any, err error) int {
	c.check(err)
	made := c.script.wrap(id, object)
	if c.script.host.leased.Load() && leaseOf(made) == nil && id != typeClass {
		c.anchorToMaker(made)
	}
	return c.push(made)
}

// object returns the Go value behind one of the module's objects.
func object[T any](c call, name string, value lua.LValue, noun string) T {
	object, ok := userValue(value).(T)
	if !ok && name == "self" {
		c.failf("expected %s before the method, got %s; call methods with a colon", noun, describe(value))
	} else if !ok {
		c.expected(name, noun, value)
	}
	return object
}

// maxExact is the largest whole number below which a Lua number skips none.
const maxExact = 1 << 53

func (c call) number(name string, value lua.LValue) float64 {
	n, ok := value.(lua.LNumber)
	if !ok {
		c.expected(name, "a number", value)
	}
	return float64(n)
}

// count unpacks a whole number from 0.
func (c call) count(name string, value lua.LValue) int {
	n, ok := value.(lua.LNumber)
	if !ok || !(n >= 0 && n <= maxExact) || n != lua.LNumber(int(n)) {
		c.expected(name, "a whole number from 0 to 2^53", value)
	}
	return int(n)
}

func (c call) optionalCount(name string, value lua.LValue, fallback int) int {
	if value == lua.LNil {
		return fallback
	}
	return c.count(name, value)
}

// counts unpacks a count or a list of them.
func (c call) counts(name string, value lua.LValue) []int {
	if _, isTable := value.(*lua.LTable); !isTable {
		return []int{c.count(name, value)}
	}
	list := c.list(name, value)
	counts := make([]int, len(list))
	for i, item := range list {
		counts[i] = c.count("each number of "+name, item)
	}
	return counts
}

func (c call) text(name string, value lua.LValue) string {
	text, ok := value.(lua.LString)
	if !ok {
		c.expected(name, "a string", value)
	}
	return string(text)
}

func (c call) optionalText(name string, value lua.LValue) string {
	if value == lua.LNil {
		return ""
	}
	return c.text(name, value)
}

// texts unpacks nothing, a string or a list of them.
func (c call) texts(name string, value lua.LValue) []string {
	if _, isText := value.(lua.LString); isText {
		return []string{c.text(name, value)}
	}
	var texts []string
	if value != lua.LNil {
		for _, item := range c.list(name, value) {
			texts = append(texts, c.text("each item of "+name, item))
		}
	}
	return texts
}

// choice unpacks one of the names as its index; nothing is the first.
func (c call) choice(name string, value lua.LValue, names []string) int {
	if value == lua.LNil {
		return 0
	}
	index := slices.Index(names, c.text(name, value))
	if index < 0 {
		c.check(spell.Unknown(name, c.text(name, value), names))
	}
	return index
}

func (c call) flag(name string, value lua.LValue) bool {
	if _, ok := value.(lua.LBool); !ok && value != lua.LNil {
		c.expected(name, "true or false", value)
	}
	return value == lua.LTrue
}

func (c call) table(name string, value lua.LValue) *lua.LTable {
	table, ok := value.(*lua.LTable)
	if !ok {
		c.expected(name, "a table", value)
	}
	return table
}

// list unpacks a table that has only the keys 1 to n. The result is the table's own memory.
func (c call) list(name string, value lua.LValue) []lua.LValue {
	table, ok := value.(*lua.LTable)
	if !ok {
		c.expected(name, "a list", value)
	}
	if length := table.Len(); vm.Count(table) != length {
		vm.Each(table, func(key, _ lua.LValue) {
			if n, ok := key.(lua.LNumber); !ok || n < 1 || int(n) > length || n != lua.LNumber(int(n)) {
				c.failf("%s must be a list, but has the key %s", name, keyText(key))
			}
		})
		c.failf("%s must be a list, but has a hole", name)
	}
	return vm.List(table)
}

// oneOrList unpacks nothing, an object or a list.
func (c call) oneOrList(name string, value lua.LValue) []lua.LValue {
	switch value.(type) {
	case *lua.LNilType:
		return nil
	case *lua.LUserData:
		return []lua.LValue{value}
	default:
		return c.list(name, value)
	}
}

func (c call) callback(name string, value lua.LValue) *lua.LFunction {
	fn, ok := value.(*lua.LFunction)
	if !ok {
		c.expected(name, "a function", value)
	}
	return fn
}
