package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

func imageConstructors() []function {
	return []function{{"image", 3, func(c call) int {
		format, size := c.format(c.Get(1)), c.counts("size", c.Get(2))
		opts := c.options(c.Get(3), "name", "mips", "layers", "cube")
		image, err := c.device().NewImage(format, size, gpu.ImageOptions{
			Name: opts.text("name"), Levels: opts.levels("mips"), Layers: opts.positive("layers"), Cube: opts.flag("cube"),
		})
		return c.madeOwner(imageClass, image, err)
	}}}
}

func (c call) format(value lua.LValue) *gpu.Format {
	format, err := gpu.ParseFormat(c.text("format", value))
	c.check(err)
	return format
}

// levels unpacks a count of mip levels, or true for all.
func (o options) levels(name string) int {
	switch o.get(name) {
	case lua.LTrue:
		return gpu.AllLevels
	case lua.LFalse:
		return 1
	default:
		return o.positive(name)
	}
}

// sampler unpacks a sampler, or the options for one.
func (c call) sampler(value lua.LValue) gpu.Sampler {
	if made, ok := userValue(value).(*gpu.Sampler); ok {
		return *made
	}
	opts := c.options(value, "filter", "mip_filter", "wrap", "compare")
	sampler := gpu.Sampler{
		Filter: gpu.Filter(opts.choice("filter", gpu.FilterNames)), MipFilter: gpu.Filter(opts.choice("mip_filter", gpu.FilterNames)),
		Compare: gpu.Comparison(opts.choice("compare", gpu.ComparisonNames)),
	}
	wraps := opts.texts("wrap")
	if len(wraps) > len(sampler.Wrap) {
		c.failf("wrap has a mode for each of up to 3 axes, not %d", len(wraps))
	}
	for axis := 0; axis < len(sampler.Wrap) && len(wraps) > 0; axis++ {
		sampler.Wrap[axis] = gpu.WrapMode(c.choice("wrap", lua.LString(wraps[min(axis, len(wraps)-1)]), gpu.WrapNames))
	}
	return sampler
}

func newSampler(c call) int { return c.made(samplerClass, new(c.sampler(c.Get(1))), nil) }

func bufferAsTexels(c call) int {
	texels, err := c.buffer("self", c.Get(1)).Texels(c.format(c.Get(2)))
	return c.madeView(texelsClass, texels, err)
}

func (c call) selfImage() *gpu.Image { return object[*gpu.Image](c, "self", c.Get(1), "an image") }

func readImage(c call) int {
	format, data := c.selfImage().Format(), c.bytesOf(c.selfImage())
	if format.IsPlain() {
		return c.push(c.decodeList(data, layout.Of(format.Scalar)))
	}
	values := make([]lua.LValue, format.ChannelsIn(len(data)))
	for i := range values {
		values[i] = c.script.VM.Number(format.Value(data, i))
	}
	return c.push(vm.NewList(values))
}

func resizeImage(c call) int {
	image, opts := c.selfImage(), c.options(c.Get(3), "format", "filter")
	var size []int
	if c.Get(2) != lua.LNil {
		size = c.counts("size", c.Get(2))
	}
	how := gpu.ResizeOptions{Filter: gpu.Filter(opts.choice("filter", gpu.FilterNames))}
	if opts.has("format") {
		how.Format = c.format(opts.get("format"))
	}
	resized, err := c.recorderOn(image.Device()).Resize(image, size, how)
	return c.madeOwner(imageClass, resized, err)
}

func defineImage() definition {
	self := call.selfImage
	side := func(axis int) property {
		return func(c call) lua.LValue { return lua.LNumber(self(c).Extent()[axis]) }
	}
	part := func(take func(m *gpu.Image, first, count int) (*gpu.Image, error)) func(call) int {
		return func(c call) int {
			view, err := take(self(c), c.count("first", c.Get(2)), c.optionalCount("count", c.Get(3), 1))
			return c.madeView(imageClass, view, err)
		}
	}
	return withResourceMembers(definition{
		name: "Image", kind: "image",
		methods: []function{
			{"read", 1, readImage},
			{"level", 3, part((*gpu.Image).Level)},
			{"layer", 3, part((*gpu.Image).Layer)},
			{"view", 2, func(c call) int {
				view, err := self(c).View(c.format(c.Get(2)))
				return c.madeView(imageClass, view, err)
			}},
			{"resize", 3, resizeImage},
			{"generate_mips", 1, func(c call) int { return c.self(c.recorderOn(self(c).Device()).GenerateMips(self(c))) }},
			{"sampled", 2, func(c call) int {
				sampled, err := self(c).With(c.sampler(c.Get(2)))
				return c.madeView(sampledClass, sampled, err)
			}},
		},
		properties: map[string]property{
			"format":   func(c call) lua.LValue { return lua.LString(self(c).Format().Name) },
			"channels": func(c call) lua.LValue { return lua.LNumber(self(c).Format().Channels) },
			"levels":   func(c call) lua.LValue { return lua.LNumber(self(c).Levels()) },
			"layers":   func(c call) lua.LValue { return lua.LNumber(self(c).Layers()) },
			"cube":     func(c call) lua.LValue { return lua.LBool(self(c).IsCube()) },
			"width":    side(0), "height": side(1), "depth": side(2),
		},
	})
}

func defineSampled() definition {
	return definition{name: "Sampled", kind: "sampled"}
}

func defineSampler() definition { return definition{name: "Sampler", kind: "sampler"} }

func defineTexels() definition { return definition{name: "Texels", kind: "texels"} }
