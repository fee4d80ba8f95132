package luabind

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// buffer unpacks a buffer whose elements lie side by side.
func (c call) buffer(name string, value lua.LValue) *gpu.Buffer {
	if a := notPlain(value); a != nil {
		buffer, err := a.Buffer()
		c.check(err)
		return buffer
	}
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
			return c.madeOwner(bufferClass, buffer, err)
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
			return c.madeOwner(bufferClass, buffer, err)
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
	c.waiting() // before a strided view is copied
	b, isBuffer := c.resource("self", c.Get(1)).(*gpu.Buffer)
	if !isBuffer {
		c.buffer("self", c.Get(1))
	}
	if c.Get(2) != lua.LNil || c.Get(3) != lua.LNil {
		b = c.slice(b, c.optionalCount("offset", c.Get(2), 0))
	} else if b.IsBlock() {
		return c.push(c.decode(c.bytesOf(b), b.Type()))
	}
	return c.push(c.decodeList(c.bytesOf(b), b.Type()))
}

// element returns the buffer that is the one element at argument 2.
func (c call) element() (element *gpu.Buffer) {
	offset, err := c.count("offset", c.Get(2)), error(nil)
	if a := notPlain(c.Get(1)); a != nil {
		a, err = a.Element(offset)
		c.check(err)
		element, err = a.Buffer()
	} else {
		element, err = c.buffer("self", c.Get(1)).Element(offset)
	}
	c.check(err)
	return element
}

func sliceBuffer(c call) int {
	offset := c.count("offset", c.Get(2))
	if a := notPlain(c.Get(1)); a != nil {
		return c.madeArray(a.Slice(offset, c.optionalCount("count", c.Get(3), max(a.Len()-offset, 0))))
	}
	return c.madeView(bufferClass, c.slice(c.buffer("self", c.Get(1)), offset), nil)
}

func viewBuffer(c call) int {
	var shape []int
	if c.Get(3) != lua.LNil {
		shape = c.counts("dims", c.Get(3))
	}
	t := c.elementType("type", c.Get(2))
	if _, isBlock := t.Trailing(); !isBlock && notPlain(c.Get(1)) != nil {
		return c.madeArray(notPlain(c.Get(1)).View(t, shape))
	}
	view, err := c.buffer("self", c.Get(1)).View(t, shape)
	return c.madeView(bufferClass, view, err)
}

func fieldOfBuffer(c call) int {
	name := c.text("name", c.Get(2))
	if b, ok := userValue(c.Get(1)).(*gpu.Buffer); ok && b.HasOneStruct() {
		field, err := b.Field(name)
		return c.madeView(bufferClass, field, err)
	}
	return c.madeArray(c.array("self", c.Get(1)).Field(name))
}

// shaped is what plain buffers and arrays share.
type shaped interface {
	Type() *layout.Type
	Shape() []int
	Len() int
}

func defineBuffer() definition {
	self := func(c call) shaped { return object[shaped](c, "self", c.Get(1), "a buffer") }
	return withResourceMembers(definition{
		name: "Buffer", kind: "buffer",
		methods: slices.Concat(viewMethods(), reductionMethods(), []function{
			{"read", 3, readBuffer},
			{"get", 2, func(c call) int {
				element := c.element()
				return c.push(c.decode(c.bytesOf(element), element.Type()))
			}},
			{"set", 3, func(c call) int {
				element := c.element()
				return c.self(c.recorderOn(element.Device()).Set(element, 0, c.Get(3)))
			}},
			{"slice", 3, sliceBuffer},
			{"view", 3, viewBuffer},
			{"field", 2, fieldOfBuffer},
			{"texels", 2, bufferAsTexels},
			{"overlaps", 2, func(c call) int {
				self(c)
				object[shaped](c, "other", c.Get(2), "a buffer")
				some, all := overlapOf(c.Get(1), c.Get(2))
				return c.push(lua.LBool(some), lua.LBool(all))
			}},
		}),
		properties: map[string]property{
			"type":  func(c call) lua.LValue { return c.script.typeValue(self(c).Type()) },
			"shape": func(c call) lua.LValue { return numberList(self(c).Shape()) },
			"memory": func(c call) lua.LValue {
				return lua.LString(gpu.MemoryNames[c.memoryOf("self", c.Get(1)).(*gpu.Buffer).Memory()])
			},
		},
		operators: []function{{"__len", 2, func(c call) int { return c.push(lua.LNumber(self(c).Len())) }}},
	})
}
