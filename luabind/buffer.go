package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/runtime/gpu"
)

func (c call) buffer(name string, value lua.LValue) *gpu.Buffer {
	return object[*gpu.Buffer](c, name, value, "a buffer")
}

func (c call) bufferOptions(value lua.LValue) gpu.BufferOptions {
	return c.options(value, "name", "memory").forBuffer()
}

func (o options) forBuffer() gpu.BufferOptions {
	return gpu.BufferOptions{Name: o.text("name"), Memory: gpu.Memory(o.choice("memory", gpu.MemoryNames))}
}

func bufferConstructors() []function {
	create := func(scratch bool) func(c call) int {
		return func(c call) int {
			t, shape, opts := c.elementType("type", c.Get(1)), c.counts("count", c.Get(2)), c.bufferOptions(c.Get(3))
			opts.Scratch = scratch
			buffer, err := c.device().NewBuffer(t, shape, opts)
			return c.made(bufferClass, buffer, err)
		}
	}
	return []function{
		{"buffer", 3, create(false)},
		{"scratch", 3, create(true)},
		{"array", 3, func(c call) int {
			if isHostArray(c.Get(1)) || isHostArray(c.Get(2)) {
				return c.bufferFromHost()
			}
			t, opts := c.elementType("type", c.Get(1)), c.bufferOptions(c.Get(3))
			buffer, err := c.constructorOn(c.device()).NewArray(t, c.Get(2), opts)
			return c.made(bufferClass, buffer, err)
		}},
	}
}

// slice returns the part from offset on, whose count is argument 3.
func (c call) slice(b *gpu.Buffer, offset int) *gpu.Buffer {
	part, err := b.From(offset)
	if c.Get(3) != lua.LNil {
		part, err = b.Slice(offset, c.count("count", c.Get(3)))
	}
	c.check(err)
	return part
}

func readBuffer(c call) int {
	b := c.buffer("self", c.Get(1))
	if c.Get(2) != lua.LNil || c.Get(3) != lua.LNil {
		b = c.slice(b, c.optionalCount("offset", c.Get(2), 0))
	} else if b.IsBlock() {
		return c.push(c.decode(c.bytesOf(b), b.Type()))
	}
	return c.push(c.decodeList(c.bytesOf(b), b.Type()))
}

func defineBuffer() definition {
	self := func(c call) *gpu.Buffer { return c.buffer("self", c.Get(1)) }
	return withResourceMembers(definition{
		name: "Buffer", kind: "buffer",
		methods: []function{
			{"read", 3, readBuffer},
			{"get", 2, func(c call) int {
				element, err := self(c).Element(c.count("offset", c.Get(2)))
				c.check(err)
				return c.push(c.decode(c.bytesOf(element), element.Type()))
			}},
			{"set", 3, func(c call) int {
				b := self(c)
				return c.self(c.recorderOn(b.Device()).Set(b, c.count("offset", c.Get(2)), c.Get(3)))
			}},
			{"slice", 3, func(c call) int { return c.made(bufferClass, c.slice(self(c), c.count("offset", c.Get(2))), nil) }},
			{"view", 3, func(c call) int {
				var shape []int
				if c.Get(3) != lua.LNil {
					shape = c.counts("dims", c.Get(3))
				}
				view, err := self(c).View(c.elementType("type", c.Get(2)), shape)
				return c.made(bufferClass, view, err)
			}},
			{"field", 2, func(c call) int {
				field, err := self(c).Field(c.text("name", c.Get(2)))
				return c.made(bufferClass, field, err)
			}},
			{"texels", 2, bufferAsTexels},
			{"overlaps", 2, func(c call) int {
				some, all := gpu.Overlaps(self(c), c.buffer("other", c.Get(2)))
				return c.push(lua.LBool(some), lua.LBool(all))
			}},
		},
		properties: map[string]property{
			"type":   func(c call) lua.LValue { return c.script.typeValue(self(c).Type()) },
			"shape":  func(c call) lua.LValue { return numberList(self(c).Shape()) },
			"memory": func(c call) lua.LValue { return lua.LString(gpu.MemoryNames[self(c).Memory()]) },
		},
		operators: append(refusedArithmetic(),
			function{"__len", 2, func(c call) int { return c.push(lua.LNumber(self(c).Len())) }},
		),
		missing: func(c call, key lua.LValue) lua.LValue { return c.fromLibrary("Buffer." + key.String()) },
	})
}

func refusedArithmetic() (operators []function) {
	for _, name := range []string{"__add", "__sub", "__mul", "__div", "__mod", "__pow", "__unm"} {
		operators = append(operators, function{name, 2, func(c call) int {
			return c.failf(`cannot do arithmetic on a buffer; use vk.map, as in vk.map("2 * x + y", {x = x, y = y})`)
		}})
	}
	return operators
}
