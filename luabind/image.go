package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

func imageConstructors() []function {
	return []function{{"image", 3, func(c call) int {
		format, err := gpu.ParseFormat(c.text("format", c.Get(1)))
		c.check(err)
		size, name := c.counts("size", c.Get(2)), c.options(c.Get(3), "name").text("name")
		image, err := c.device().NewImage(format, size, gpu.ImageOptions{Name: name})
		return c.made(imageClass, image, err)
	}}}
}

func defineImage() definition {
	self := func(c call) *gpu.Image { return object[*gpu.Image](c, "self", c.Get(1), "an image") }
	side := func(axis int) property {
		return func(c call) lua.LValue { return lua.LNumber(self(c).Extent()[axis]) }
	}
	return withResourceMembers(definition{
		name: "Image", kind: "image",
		methods: []function{
			{"read", 1, func(c call) int {
				format, data := self(c).Format(), c.bytesOf(self(c))
				if !format.Normalized {
					return c.push(c.decodeList(data, layout.Of(format.Scalar)))
				}
				size := format.Scalar.Size()
				values := make([]lua.LValue, len(data)/size)
				for i := range values {
					values[i] = c.script.VM.Number(format.Value(data[i*size:]))
				}
				return c.push(vm.NewList(values))
			}},
			{"sampled", 2, func(c call) int {
				opts := c.options(c.Get(2), "filter", "wrap")
				sampled, err := self(c).Sampled(gpu.Filter(opts.choice("filter", gpu.FilterNames)), gpu.WrapMode(opts.choice("wrap", gpu.WrapNames)))
				return c.made(sampledClass, sampled, err)
			}},
		},
		properties: map[string]property{
			"format":   func(c call) lua.LValue { return lua.LString(self(c).Format().Name) },
			"channels": func(c call) lua.LValue { return lua.LNumber(self(c).Format().Channels) },
			"width":    side(0), "height": side(1), "depth": side(2),
		},
	})
}

func defineSampled() definition {
	return definition{name: "Sampled", kind: "sampled"}
}
