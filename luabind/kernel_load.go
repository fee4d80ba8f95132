package luabind

import (
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/shader"
)

func kernelConstructors() []function {
	return []function{
		{"kernel", 2, func(c call) int {
			path := c.beside(c.text("path", c.Get(1)))
			if filepath.Ext(path) == ".lua" || strings.Contains(path, "\n") {
				c.failf("the path must name a shader file, such as blur.comp; vk.glsl takes a shader's text")
			}
			spec := c.withOptions(kernels.Spec{Source: shader.Source{Path: path}}, c.Get(2))
			return c.made(kernelClass, c.loadKernel(c.device().Device, spec), nil)
		}},
		{"glsl", 2, inlineKernel},
	}
}

func inlineKernel(c call) int {
	file, line := vm.Where(c.LState)
	spec := kernels.Spec{
		Source: shader.Source{Text: c.text("source", c.Get(1)), Inline: true, Path: file},
		Locate: func(source *shader.Source) { locate(source, c.literals(), line) },
	}
	return c.made(kernelClass, c.loadKernel(c.device().Device, c.withOptions(spec, c.Get(2))), nil)
}

func (c call) loadKernel(device *gpu.Device, spec kernels.Spec) *kernel {
	source, loaded, err := c.script.loadShader(device, spec)
	c.label = "" // the errors name the shader
	c.checkInline(source.Spec(), err)
	c.check(err)
	return &kernel{Kernel: loaded, source: source}
}

func (c call) variantSpec(k *kernel, opts lua.LValue) kernels.Spec {
	if k.source == nil {
		c.failf("%s was not made from a source that the script knows", k.Name())
	}
	spec := k.source.Spec()
	base := spec.Kernel
	spec.Kernel.Constants, spec.Kernel.LocalSize = nil, [3]uint32{}
	spec = c.withOptions(spec, opts)
	spec.Kernel = k.Overlay(base, spec.Kernel)
	return spec
}

// mostVariants bounds what a kernel keeps alive.
const mostVariants = 32

// variant returns the kernel with some of its options replaced. Asking again needs no look at its files.
func (c call) variant(k *kernel, opts lua.LValue) *kernel {
	spec := c.variantSpec(k, opts)
	key := spec.Key()
	if k.variants[key] == nil {
		variant := c.loadKernel(k.Device(), spec)
		if k.variants == nil || len(k.variants) == mostVariants {
			k.variants = map[kernels.Key]*kernel{}
		}
		k.variants[key] = variant
	}
	return k.variants[key]
}

// withOptions lays a table of options over a spec. Defines and include folders add to those that it has.
func (c call) withOptions(spec kernels.Spec, value lua.LValue) kernels.Spec {
	opts := c.options(value, "defines", "constants", "local_size", "entry", "include", "subgroup_size", "name", "untyped", "language", "packing")
	if defines := opts.get("defines"); defines != lua.LNil {
		spec.Compile.Defines = c.defines(spec.Compile.Defines, defines)
	}
	if constants := opts.get("constants"); constants != lua.LNil {
		spec.Kernel.Constants = c.constants(constants)
	}
	if size := opts.get("local_size"); size != lua.LNil {
		counts := c.counts("local_size", size)
		if len(counts) < 1 || len(counts) > 3 || slices.Min(counts) < 1 || slices.Max(counts) > math.MaxInt32 {
			c.expected("local_size", "1 to 3 whole numbers from 1", size)
		}
		spec.Kernel.LocalSize = [3]uint32{1, 1, 1}
		for axis, count := range counts {
			spec.Kernel.LocalSize[axis] = uint32(count)
		}
	}
	for _, folder := range opts.texts("include") {
		spec.Compile.Include = append(slices.Clip(spec.Compile.Include), c.beside(folder))
	}
	if opts.has("entry") {
		spec.Kernel.Entry = opts.text("entry")
	}
	if opts.has("language") {
		spec.Compile.Language = shader.Language(opts.text("language"))
	}
	if opts.has("packing") {
		spec.Compile.Packing = opts.text("packing")
	}
	if opts.has("name") {
		spec.Kernel.Name = opts.text("name")
	}
	if opts.has("untyped") {
		spec.Kernel.Untyped = opts.flag("untyped")
	}
	spec.Kernel.SubgroupSize = opts.count("subgroup_size", spec.Kernel.SubgroupSize)
	return spec
}

// defines makes true 1, and leaves a name that is false undefined, so that #if and #ifdef agree.
func (c call) defines(base map[string]string, value lua.LValue) map[string]string {
	defines := map[string]string{}
	maps.Copy(defines, base)
	vm.Each(c.table("defines", value), func(key, value lua.LValue) {
		name := c.text("each key of defines", key)
		switch value := value.(type) {
		case lua.LNumber:
			literal, err := shader.Literal(float64(value))
			defines[name] = literal
			if err != nil {
				c.failf("define '%s': %w", name, err)
			}
		case lua.LBool:
			defines[name] = "1"
			if !value {
				delete(defines, name)
			}
		case lua.LString:
			defines[name] = string(value)
		default:
			c.expected("define '"+name+"'", "a string, number or boolean", value)
		}
	})
	return defines
}

func (c call) constants(value lua.LValue) map[string]any {
	constants := map[string]any{}
	vm.Each(c.table("constants", value), func(key, value lua.LValue) {
		name, named := key.(lua.LString)
		if !named {
			name = lua.LString(strconv.Itoa(c.count("a constant's id", key)))
		}
		switch value := value.(type) {
		case lua.LNumber:
			constants[string(name)] = float64(value)
		case lua.LBool:
			constants[string(name)] = bool(value)
		case lua.LString:
			constants[string(name)] = string(value)
		default:
			c.expected("constant '"+string(name)+"'", "a number or boolean", value)
		}
	})
	return constants
}
