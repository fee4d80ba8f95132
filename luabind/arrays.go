package luabind

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/array"
	"github.com/vkscript/vkscript/runtime/gpu"
)

// A Lua buffer holds a *gpu.Buffer where one can show it. A strided view holds an *array.Array, and so does the result
// of a call in a fused function until it has memory.

// asArray returns a buffer or an image as an array, and nil for anything else.
func asArray(value lua.LValue) *array.Array {
	switch object := userValue(value).(type) {
	case *array.Array:
		return object
	case *gpu.Buffer:
		return array.Of(object)
	case *gpu.Image:
		return array.OfImage(object)
	}
	return nil
}

func (c call) array(name string, value lua.LValue) *array.Array {
	if a := asArray(value); a != nil {
		return a
	}
	return object[*array.Array](c, name, value, "a buffer")
}

// notPlain returns the array behind a buffer that holds no *gpu.Buffer, or nil.
func notPlain(value lua.LValue) *array.Array {
	a, _ := userValue(value).(*array.Array)
	return a
}

// plainIfPossible gives a userdata that holds an array the plain buffer for it, once there is one.
func plainIfPossible(data *lua.LUserData) any {
	if a, ok := data.Value.(*array.Array); ok && !a.IsPending() && !a.IsStrided() {
		if buffer, err := a.Buffer(); err == nil {
			data.Value = buffer
		}
	}
	return data.Value
}

func (s *Script) wrapArray(a *array.Array) *lua.LUserData {
	data := s.wrap(bufferClass, a)
	_, stays := plainIfPossible(data).(*array.Array)
	s.hasArrays = s.hasArrays || stays
	return data
}

func (c call) wrapArray(a *array.Array) lua.LValue { return c.script.wrapArray(a) }

// madeArray ends a function that returns an array, which may be a view of an argument.
func (c call) madeArray(a *array.Array, err error) int {
	c.check(err)
	return c.push(c.wrapArray(a))
}

// madeResult ends a function that returns an array with memory of its own, and has kept none of its arguments.
// That memory is freed as soon as the script is seen to drop it.
func (c call) madeResult(a *array.Array, err error) int {
	c.check(err)
	s, data := c.script, c.script.wrapArray(a)
	if s.freeDropped == nil {
		s.freeDropped = func(data *lua.LUserData) {
			if buffer, ok := plainIfPossible(data).(*gpu.Buffer); ok && s.fusion == nil { // a fused call may have yet to read it
				buffer.Free()
			}
		}
	}
	if c.keptNothing() {
		vm.Watch(c.LState, data, s.freeDropped)
	}
	return c.push(data)
}

// keptNothing is for a call that is done with its buffers once it is issued. It tells whether that is so, as it is
// not in a recording.
func (c call) keptNothing() bool {
	if !c.script.recording() {
		vm.KeepNothing(c.LState)
	}
	return !c.script.recording()
}

// library returns the library for a call on the script's current line, on the device of an array or else the current one.
func (c call) library(a *array.Array) array.Library {
	if a == nil {
		return c.libraryOn(c.script.currentOn(c.device().Device))
	}
	return c.libraryOn(c.script.currentOn(a.Device()))
}

func (c call) libraryOn(r *recorder) array.Library {
	if r.library == nil {
		d := c.script.deviceFor(r.Device())
		if d.library == nil {
			d.library = new(array.New(d.Device, c.script.host.kernels))
		}
		r.library = d.library
	}
	return r.library.On(c.atLine(r)).Within(c.script.fusion)
}

// arraysIn lists the buffers that hold arrays among some values, and in their tables.
func arraysIn(values ...lua.LValue) (found []*lua.LUserData) {
	var seen map[*lua.LTable]bool
	for pending := values[:len(values):len(values)]; len(pending) > 0; pending = pending[1:] {
		if table, isTable := pending[0].(*lua.LTable); isTable && !seen[table] {
			vm.Each(table, func(key, value lua.LValue) {
				for _, item := range [...]lua.LValue{key, value} {
					if _, nested := item.(*lua.LTable); nested || notPlain(item) != nil {
						pending = append(pending, item)
					}
				}
			})
			if len(pending) > 1 && seen == nil {
				seen = map[*lua.LTable]bool{}
			}
			if seen != nil {
				seen[table] = true
			}
		} else if notPlain(pending[0]) != nil {
			found = append(found, pending[0].(*lua.LUserData))
		}
	}
	return found
}

// withPlainBuffers gives commands to a recorder. While they run, each buffer among some values, or in their tables, holds
// a *gpu.Buffer: for a strided view that is a copy, which is copied back if they write it.
func (c call) withPlainBuffers(r *recorder, commands func(gpu.Recorder) error, values ...lua.LValue) error {
	var holders []*lua.LUserData
	if c.script.hasArrays {
		holders = arraysIn(values...)
	}
	if holders == nil {
		return commands(c.here(r))
	}
	arrays := make([]*array.Array, len(holders))
	for i, data := range holders {
		arrays[i] = data.Value.(*array.Array)
	}
	defer func() {
		for i, data := range slices.Backward(holders) {
			data.Value = arrays[i]
		}
	}()
	return c.libraryOn(r).Through(arrays, func(through gpu.Recorder, buffers []*gpu.Buffer) error {
		for i, data := range holders {
			data.Value = buffers[i]
		}
		return commands(through)
	})
}

func (c call) integer(name string, value lua.LValue) int {
	n, ok := value.(lua.LNumber)
	if !ok || !(n >= -maxExact && n <= maxExact) || n != lua.LNumber(int(n)) {
		c.expected(name, "a whole number", value)
	}
	return int(n)
}

// integers unpacks a whole number or a list of them. The result is not nil.
func (c call) integers(name string, value lua.LValue) []int {
	if _, isTable := value.(*lua.LTable); !isTable {
		return []int{c.integer(name, value)}
	}
	integers := []int{}
	for _, item := range c.list(name, value) {
		integers = append(integers, c.integer("each number of "+name, item))
	}
	return integers
}

// viewMethods are the methods of a buffer that may give a strided view, and cast.
func viewMethods() []function {
	self := func(c call) *array.Array { return c.array("self", c.Get(1)) }
	return []function{
		{"reshape", 2, func(c call) int {
			a := self(c)
			return c.madeArray(c.library(a).Reshape(a, c.integers("the shape", c.Get(2))...))
		}},
		{"permute", 2, func(c call) int {
			if c.Get(2) == lua.LNil {
				return c.madeArray(self(c).Permute())
			}
			return c.madeArray(self(c).Permute(c.integers("the axes", c.Get(2))...))
		}},
		{"narrow", 5, func(c call) int {
			step := 1
			if c.Get(5) != lua.LNil {
				step = c.integer("step", c.Get(5))
			}
			return c.madeArray(self(c).Narrow(c.integer("axis", c.Get(2)), c.count("start", c.Get(3)), c.count("count", c.Get(4)), step))
		}},
		{"cast", 2, func(c call) int {
			a := self(c)
			return c.madeResult(c.library(a).Cast(a, c.elementType("type", c.Get(2))))
		}},
	}
}
