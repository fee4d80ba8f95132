package luabind

import (
	"fmt"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/layout"
)

// kernel is a gpu.Kernel with what it was made from. One that Go code made has no source.
type kernel struct {
	*gpu.Kernel
	source   *kernels.Shader
	variants map[kernels.Key]*kernel
}

func (c call) kernel(name string, value lua.LValue) *kernel {
	return c.script.latest(object[*kernel](c, name, value, "a kernel"))
}

// dispatch takes the size and the arguments from the given argument on.
func (c call) dispatch(r *recorder, k *kernel, first int) {
	size, args := c.dispatchArguments(k, first)
	c.label = "" // the runtime's errors name the kernel
	if c.script.fusion == nil && (!c.script.hasArrays || !holdsArrays(c.Get(first+1))) {
		c.moveToLine(r)
		c.check(r.Dispatch(k.Kernel, size, args))
		return
	}
	c.check(c.withPlainBuffers(r, func(r gpu.Recorder) error { return r.Dispatch(k.Kernel, size, args) }, c.Get(first+1)))
}

func (c call) dispatchArguments(k *kernel, first int) (size gpu.Size, args any) {
	if table, ok := c.Get(first).(*lua.LTable); ok && c.Get(first+1) == lua.LNil && !isSize(table) {
		c.failf("a dispatch takes its size first and then its arguments, as in k(#x, {x = x})")
	}
	size = c.size(c.Get(first))
	if value := c.Get(first + 1); value != lua.LNil {
		args = c.table("a dispatch's arguments", value)
	}
	if building := c.script.live.building; len(building) > 0 && k.source != nil {
		building[len(building)-1].ran[k.source] = true
	}
	return size, args
}

func isSize(table *lua.LTable) bool {
	return table.Len() > 0 || vm.Named(table, "groups") != lua.LNil || vm.Named(table, "indirect") != lua.LNil
}

func (c call) size(value lua.LValue) gpu.Size {
	table, isTable := value.(*lua.LTable)
	if !isTable || table.Len() > 0 {
		return c.axes(value, false)
	}
	opts := c.options(value, "groups", "indirect")
	if vm.Count(table) != 1 {
		c.failf("a dispatch's size is a count, {x, y, z}, {groups = ...} or {indirect = buffer}")
	}
	if counts := opts.get("indirect"); counts != lua.LNil {
		return gpu.Indirect(c.buffer("indirect", counts))
	}
	return c.axes(opts.get("groups"), true)
}

func (c call) axes(value lua.LValue, groups bool) gpu.Size {
	const name = "a dispatch's size"
	counts := make([]int, 0, 3)
	if _, isTable := value.(*lua.LTable); isTable {
		for _, item := range c.list(name, value) {
			counts = append(counts, c.count(name, item))
		}
	} else {
		counts = append(counts, c.count(name, value))
	}
	if groups {
		return gpu.Groups(counts...)
	}
	return gpu.Threads(counts...)
}

func defineKernel() definition {
	self := func(c call) *kernel { return c.kernel("self", c.Get(1)) }
	return definition{
		name: "Kernel", kind: "kernel",
		methods: []function{
			{"with", 2, func(c call) int { return c.made(kernelClass, c.variant(self(c), c.Get(2)), nil) }},
			{"type", 2, func(c call) int {
				name := c.Get(2)
				if _, isNumber := name.(lua.LNumber); isNumber {
					name = lua.LString("0." + strconv.Itoa(c.count("binding", name)))
				}
				t, err := self(c).Type(c.text("name", name))
				return c.made(typeClass, t, err)
			}},
		},
		properties: map[string]property{
			"name":   func(c call) lua.LValue { return lua.LString(self(c).Name()) },
			"device": func(c call) lua.LValue { return c.script.deviceFor(self(c).Device()).value },
			"local_size": func(c call) lua.LValue {
				size := self(c).LocalSize()
				return numberList(size[:])
			},
			"constants": func(c call) lua.LValue { return c.constantsOf(self(c)) },
			"args": func(c call) lua.LValue {
				byName := newTable()
				for _, argument := range self(c).Arguments() {
					if byName.RawGetString(argument.Name) == lua.LNil {
						byName.RawSetString(argument.Name, c.tableOf(argument))
					}
				}
				return byName
			},
		},
		operators: []function{
			{"__call", 3, func(c call) int {
				k := self(c)
				c.dispatch(c.script.currentOn(k.Device()), k, 2)
				return 0
			}},
			{"__tostring", 1, func(c call) int {
				k := self(c)
				var arguments []string
				for _, a := range k.Arguments() {
					arguments = append(arguments, a.String())
				}
				size := k.LocalSize()
				return c.push(lua.LString(fmt.Sprintf("kernel %s {%s} local_size {%d, %d, %d}", k.Name(), strings.Join(arguments, ", "), size[0], size[1], size[2])))
			}},
		},
	}
}

// constantsOf keys each constant by its name, or by its id where it has none.
func (c call) constantsOf(k *kernel) *lua.LTable {
	constants := newTable()
	for _, constant := range k.Constants() {
		var key lua.LValue = lua.LNumber(constant.ID)
		if constant.Name != "" {
			key = lua.LString(constant.Name)
		}
		vm.Set(constants, key, c.decode(constant.Bytes(), layout.Of(constant.Scalar)))
	}
	return constants
}
