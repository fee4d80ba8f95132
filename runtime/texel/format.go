// Package texel describes the formats of images, and turns values into their bytes and back. It needs no device.
package texel

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spell"
)

// Format is the layout of a texel.
type Format struct {
	Name     string // as in GLSL
	Channels int
	Scalar   layout.Scalar // that each channel is stored as, or all of them in a packed format
	// Normalized integers stand for 0 to 1, or -1 to 1 where they are signed, in shaders and in values alike.
	Normalized bool
	// SRGB colours are stored with a gamma. Shaders and values have them linear.
	SRGB bool

	bits []int // of each channel of a packed format, from the lowest
	vk   int32
}

// formats follows the order of VkFormat, in which the kinds of one size and number of channels are neighbours.
var formats = sync.OnceValue(func() map[string]*Format {
	type kind struct {
		suffix     string
		scalar     layout.Scalar
		normalized bool
		step       int32
	}
	all := map[string]*Format{}
	add := func(first map[string]int32, kinds ...kind) {
		for channels, base := range first {
			for _, k := range kinds {
				name := channels + strconv.Itoa(8*k.scalar.Size()) + k.suffix
				all[name] = &Format{Name: name, Channels: len(channels), Scalar: k.scalar, Normalized: k.normalized, vk: base + k.step}
			}
		}
	}
	add(map[string]int32{"r": 9, "rg": 16, "rgba": 37},
		kind{"", layout.U8, true, 0}, kind{"_snorm", layout.I8, true, 1}, kind{"ui", layout.U8, false, 4}, kind{"i", layout.I8, false, 5})
	add(map[string]int32{"r": 70, "rg": 77, "rgba": 91},
		kind{"", layout.U16, true, 0}, kind{"_snorm", layout.I16, true, 1}, kind{"ui", layout.U16, false, 4}, kind{"i", layout.I16, false, 5},
		kind{"f", layout.F16, false, 6})
	add(map[string]int32{"r": 98, "rg": 101, "rgba": 107},
		kind{"ui", layout.U32, false, 0}, kind{"i", layout.I32, false, 1}, kind{"f", layout.F32, false, 2})
	add(map[string]int32{"r": 110}, kind{"ui", layout.U64, false, 0}, kind{"i", layout.I64, false, 1})
	for _, f := range []*Format{
		{Name: "rgba8_srgb", Channels: 4, Scalar: layout.U8, Normalized: true, SRGB: true, vk: 43},
		{Name: "rgb10_a2", Channels: 4, Scalar: layout.U32, Normalized: true, bits: []int{10, 10, 10, 2}, vk: 64},
		{Name: "rgb10_a2ui", Channels: 4, Scalar: layout.U32, bits: []int{10, 10, 10, 2}, vk: 68},
		{Name: smallFloats, Channels: 3, Scalar: layout.U32, bits: []int{11, 11, 10}, vk: 122},
	} {
		all[f.Name] = f
	}
	return all
})

// smallFloats is the one packed format whose channels are floats.
const smallFloats = "r11f_g11f_b10f"

// otherNames are those of OpenGL, Direct3D and WebGPU, where GLSL's is hard to guess or there is none.
var otherNames = map[string]string{
	"srgb8_alpha8": "rgba8_srgb", "srgba8": "rgba8_srgb", "r11g11b10": smallFloats, "r11g11b10f": smallFloats, "rg11b10": smallFloats,
}

// Parse returns the format with one of GLSL's names, such as "rgba8" or "r32f".
func Parse(name string) (*Format, error) {
	if format := formats()[cmp.Or(otherNames[name], name)]; format != nil {
		return format, nil
	}
	if rest, ok := strings.CutPrefix(name, "rgb"); ok && formats()["rgba"+rest] != nil {
		return nil, fmt.Errorf("unknown format '%s': images have 1, 2 or 4 channels, so use 'rgba%s'", name, rest)
	}
	return nil, spell.Unknown("format", name, slices.Collect(maps.Keys(formats())))
}

// Named is Parse for a name that GLSL or the program itself gives. It returns nil for any other.
func Named(name string) *Format { return formats()[name] }

// PlainOf returns the plain format whose texels are so many bytes of a scalar, or nil.
func PlainOf(scalar layout.Scalar, bytes int) *Format {
	for _, f := range formats() {
		if f.IsPlain() && f.Scalar == scalar && f.TexelSize() == bytes {
			return f
		}
	}
	return nil
}

// Vulkan returns the VkFormat.
func (f *Format) Vulkan() int32 { return f.vk }

// TexelSize returns the bytes of a texel; 0 for a nil format.
func (f *Format) TexelSize() int {
	if f == nil {
		return 0
	}
	if f.IsPacked() {
		return f.Scalar.Size()
	}
	return f.Channels * f.Scalar.Size()
}

// IsPacked tells whether a texel's channels share one word.
func (f *Format) IsPacked() bool { return f.bits != nil }

// IsPlain tells whether each channel is stored as the Scalar that shaders see.
func (f *Format) IsPlain() bool { return !f.Normalized && !f.IsPacked() }

// IsFloat tells whether shaders see floats, and not integers.
func (f *Format) IsFloat() bool { return f.Normalized || f.Scalar.IsFloat() || f.Name == smallFloats }

// Stored returns the format without its gamma, which is how a kernel can write it.
func (f *Format) Stored() *Format {
	if f.SRGB {
		return formats()["rgba8"]
	}
	return f
}

// AsIntegers returns the unsigned format with texels of the same size, through which a copy keeps every bit.
func (f *Format) AsIntegers() *Format {
	return formats()[[...]string{1: "r8ui", 2: "r16ui", 4: "r32ui", 8: "rg32ui", 16: "rgba32ui"}[f.TexelSize()]]
}

// ReadsAs tells whether a shader that reads such scalars gets this format's values.
func (f *Format) ReadsAs(s layout.Scalar) bool {
	if f.IsFloat() {
		return s.IsFloat()
	}
	return !s.IsFloat() && s.IsSigned() == f.Scalar.IsSigned()
}
