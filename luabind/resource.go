package luabind

import (
	"context"
	"io"
	"unsafe"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/runtime/gpu"
)

// contents is a buffer or an image.
type contents interface {
	gpu.Resource
	Name() string
	Freed() bool
	Bytes(context.Context) ([]byte, error)
	Save(context.Context, io.Writer) error
}

func (c call) resource(name string, value lua.LValue) contents {
	return object[contents](c, name, value, "a buffer or an image")
}

func (s *Script) wrapResource(r gpu.Resource) lua.LValue {
	if _, isImage := r.(*gpu.Image); isImage {
		return s.wrap(imageClass, r)
	}
	return s.wrap(bufferClass, r)
}

// bytesOf waits for the contents.
func (c call) bytesOf(r contents) []byte {
	data, err := r.Bytes(c.waiting())
	c.check(err)
	return data
}

// withResourceMembers adds what buffers and images share.
func withResourceMembers(d definition) definition {
	self := func(c call) contents { return c.resource("self", c.Get(1)) }
	d.methods = append(d.methods,
		function{"bytes", 1, func(c call) int {
			data := c.bytesOf(self(c))
			return c.push(lua.LString(unsafe.String(unsafe.SliceData(data), len(data))))
		}},
		function{"write", 3, func(c call) int {
			r := self(c)
			return c.self(c.writeValues(c.recorderOn(r.Device()), r, c.optionalCount("offset", c.Get(3), 0), c.Get(2)))
		}},
		function{"fill", 2, func(c call) int {
			r := self(c)
			return c.self(c.recorderOn(r.Device()).Fill(r, c.Get(2)))
		}},
		function{"copy", 2, func(c call) int {
			r := self(c)
			return c.self(c.recorderOn(r.Device()).Copy(r, c.resource("source", c.Get(2))))
		}},
		function{"clone", 1, func(c call) int {
			r := self(c)
			clone, err := c.recorderOn(r.Device()).Clone(r)
			c.check(err)
			return c.push(c.script.wrapResource(clone))
		}},
		function{"free", 1, func(c call) int {
			r := self(c)
			c.script.currentOn(r.Device()).Free(r)
			return 0
		}},
	)
	d.properties["size"] = func(c call) lua.LValue { return lua.LNumber(self(c).Size()) }
	d.properties["device"] = func(c call) lua.LValue { return c.script.deviceFor(self(c).Device()).value }
	d.properties["name"] = func(c call) lua.LValue {
		if name := self(c).Name(); name != "" {
			return lua.LString(name)
		}
		return lua.LNil
	}
	d.operators = append(d.operators, function{"__tostring", 1, func(c call) int {
		r := self(c)
		text := r.Signature()
		if r.Freed() {
			text += " (freed)"
		} else if buffer, ok := r.(*gpu.Buffer); ok {
			var err error
			text, err = buffer.Describe(c.waiting())
			c.check(err)
		}
		return c.push(lua.LString(text))
	}})
	return d
}
