package luabind

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/array"
	"github.com/vkscript/vkscript/runtime/gpu"
)

// A Lua buffer is plain if it holds a *gpu.Buffer, whose elements lie side by side. A strided view holds an *array.Array
// instead, and so does the result of a call in a fused function until it has memory.

// asArray returns a buffer or an image as an array, and nil for anything else.
func asArray(value lua.LValue) *array.Array {
	o := vm.ObjectOf(value)
	if o == nil {
		return nil
	}
	if o.Cache == nil {
		switch object := o.Value.(type) {
		case *gpu.Buffer:
			o.Cache = array.Of(object)
		case *gpu.Image:
			o.Cache = array.OfImage(object)
		}
	}
	a, _ := o.Cache.(*array.Array)
	return a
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

// plainIfPossible gives an object that holds an array the plain buffer for it, once there is one.
func plainIfPossible(o *vm.Object) any {
	if a, ok := o.Value.(*array.Array); ok && !a.IsPending() && !a.IsStrided() {
		if buffer, err := a.Buffer(); err == nil {
			o.Value = buffer
		}
	}
	return o.Value
}

// madeArray ends a method that returns a view of its buffer.
func (c call) madeArray(a *array.Array, err error) int { return c.madeView(bufferClass, a, err) }

// madeResult ends a function that returns an array with memory of its own.
func (c call) madeResult(a *array.Array, err error) int { return c.madeOwner(bufferClass, a, err) }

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
	c.moveToLine(r)
	return r.library.On(r.Recorder).Within(c.script.fusion)
}

// holdsArrays tells whether a table of arguments may have a buffer that notPlain knows. To be quick, it says yes for
// any nested table.
func holdsArrays(arguments lua.LValue) (found bool) {
	if table, ok := arguments.(*lua.LTable); ok {
		vm.Each(table, func(_, value lua.LValue) {
			_, nested := value.(*lua.LTable)
			found = found || nested || notPlain(value) != nil
		})
	}
	return found
}

// appendArraysIn lists the buffers that hold arrays among some values, and in their tables.
func appendArraysIn(found []*vm.Object, values ...lua.LValue) []*vm.Object {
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
			found = append(found, vm.ObjectOf(pending[0]))
		}
	}
	return found
}

// withPlainBuffers gives commands to a recorder. While they run, each buffer among some values, or in their tables, holds
// a *gpu.Buffer: for a strided view that is a copy, which is copied back if they write it.
func (c call) withPlainBuffers(r *recorder, commands func(gpu.Recorder) error, values ...lua.LValue) error {
	var holders []*vm.Object
	if c.script.hasArrays {
		holders = appendArraysIn(nil, values...)
	}
	if holders == nil {
		return commands(c.here(r))
	}
	arrays := make([]*array.Array, len(holders))
	for i, o := range holders {
		arrays[i] = o.Value.(*array.Array)
	}
	defer func() {
		for i, o := range slices.Backward(holders) {
			o.Value = arrays[i]
		}
	}()
	return c.libraryOn(r).Through(arrays, func(through gpu.Recorder, buffers []*gpu.Buffer) error {
		for i, o := range holders {
			o.Value = buffers[i]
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
	items := c.list(name, value)
	integers, each := make([]int, len(items)), "each number of "+name
	for i, item := range items {
		integers[i] = c.integer(each, item)
	}
	return integers
}

// viewMethods are the methods of a buffer that may give a strided view, and cast.
func viewMethods() []function {
	self := func(c call) *array.Array { return c.array("self", c.Get(1)) }
	return []function{
		{"reshape", 2, func(c call) int {
			a := self(c)
			reshaped, err := c.library(a).Reshape(a, c.integers("the shape", c.Get(2))...)
			if err == nil && !reshaped.SharesMemory(a) {
				return c.madeResult(reshaped, nil)
			}
			return c.madeArray(reshaped, err)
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
