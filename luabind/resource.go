package luabind

import (
	"context"
	"io"
	"unsafe"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/runtime/array"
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

// resource unpacks a buffer or an image whose contents are to be read. For a strided view it is a copy.
func (c call) resource(name string, value lua.LValue) contents {
	if a := notPlain(value); a != nil {
		buffer, err := c.library(a).Plain(a)
		c.check(err)
		return buffer
	}
	return object[contents](c, name, value, "a buffer or an image")
}

// memoryOf unpacks a buffer or an image. For a strided view it is all the bytes that the view spans.
func (c call) memoryOf(name string, value lua.LValue) contents {
	if a := notPlain(value); a != nil {
		extent, err := a.Extent()
		c.check(err)
		return extent
	}
	return c.resource(name, value)
}

// recorderFor returns where the short forms go for the buffer or image that is argument 1.
func (c call) recorderFor() *recorder { return c.script.currentOn(c.deviceOfSelf()) }

func (c call) deviceOfSelf() *gpu.Device {
	if a := notPlain(c.Get(1)); a != nil {
		return a.Device()
	}
	return c.resource("self", c.Get(1)).Device()
}

// overlapOf is [gpu.Overlaps] for any two buffers or images.
func overlapOf(a, b lua.LValue) (some, all bool) {
	if notPlain(a) != nil || notPlain(b) != nil {
		return array.Overlaps(asArray(a), asArray(b))
	}
	return gpu.Overlaps(userValue(a).(gpu.Resource), userValue(b).(gpu.Resource))
}

func (c call) write(r *recorder, target, values, offset lua.LValue) error {
	return c.withPlainBuffers(r, func(r gpu.Recorder) error {
		return c.writeValues(r, c.resource("destination", target), c.optionalCount("offset", offset, 0), values)
	}, target)
}

func (c call) fill(r *recorder, target, value lua.LValue) error {
	if a := notPlain(target); a != nil {
		return c.libraryOn(r).Fill(a, value)
	}
	return c.here(r).Fill(c.resource("destination", target), value)
}

func (c call) copy(r *recorder, target, source lua.LValue) error {
	// The library's copy takes strides, and joins the calls of a fused function.
	if to, from := asArray(target), asArray(source); (notPlain(target) != nil || notPlain(source) != nil) && to != nil && from != nil {
		if to.CanCopy(from) {
			return c.libraryOn(r).Copy(to, from)
		}
	}
	from := c.resource("source", source)
	if from.Device() != r.Device() && notPlain(target) != nil {
		moved, err := r.Device().NewBuffer(notPlain(target).Type(), notPlain(target).Shape(), gpu.BufferOptions{Scratch: true})
		c.check(err)
		c.check(c.here(r).Copy(moved, from))
		return c.libraryOn(r).Copy(notPlain(target), array.Of(moved))
	}
	return c.withPlainBuffers(r, func(r gpu.Recorder) error { return r.Copy(c.resource("destination", target), from) }, target)
}

func (s *Script) wrapResource(r gpu.Resource) lua.LValue { return s.wrap(classFor(r), r) }

func classFor(r gpu.Resource) classID {
	if _, isImage := r.(*gpu.Image); isImage {
		return imageClass
	}
	return bufferClass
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
			c.waiting() // before a strided view is copied
			data := c.bytesOf(self(c))
			return c.push(lua.LString(unsafe.String(unsafe.SliceData(data), len(data))))
		}},
		function{"write", 3, func(c call) int { return c.self(c.write(c.recorderFor(), c.Get(1), c.Get(2), c.Get(3))) }},
		function{"fill", 2, func(c call) int { return c.self(c.fill(c.recorderFor(), c.Get(1), c.Get(2))) }},
		function{"copy", 2, func(c call) int { return c.self(c.copy(c.recorderFor(), c.Get(1), c.Get(2))) }},
		function{"clone", 1, func(c call) int {
			if a := notPlain(c.Get(1)); a != nil {
				return c.madeResult(c.library(a).Clone(a))
			}
			clone, err := c.here(c.recorderFor()).Clone(self(c))
			return c.madeOwner(classFor(clone), clone, err)
		}},
		function{"free", 1, func(c call) int {
			if a := notPlain(c.Get(1)); a == nil || !a.IsPending() {
				c.here(c.recorderFor()).Free(c.memoryOf("self", c.Get(1)))
			}
			return 0
		}},
	)
	d.properties["size"] = func(c call) lua.LValue {
		if a := notPlain(c.Get(1)); a != nil {
			return lua.LNumber(a.Len() * a.Type().Size)
		}
		return lua.LNumber(self(c).Size())
	}
	d.properties["device"] = func(c call) lua.LValue { return c.script.deviceFor(c.deviceOfSelf()).value }
	d.properties["name"] = func(c call) lua.LValue {
		if name := c.memoryOf("self", c.Get(1)).Name(); name != "" {
			return lua.LString(name)
		}
		return lua.LNil
	}
	d.operators = append(d.operators, arithmeticOperators()...)
	d.operators = append(d.operators, function{"__tostring", 1, func(c call) int {
		if a := notPlain(c.Get(1)); a != nil && !a.IsPending() && c.memoryOf("self", c.Get(1)).Freed() {
			return c.push(lua.LString(a.Signature() + " (freed)"))
		}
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
