// Package imageplan checks a request for an image against a device, and lays the image out as bytes.
//
// Hazards are tracked by ranges of bytes, so an image counts as bytes like a buffer's: level after level, each with
// its layers in order. Nothing here needs an open device.
package imageplan

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sort"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hardware"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/texel"
)

const (
	// AllLevels asks for mip levels down to a single texel.
	AllLevels = -1
	// CubeFaces is the number of layers in a cube.
	CubeFaces = 6
)

// Options are the fields of gpu.ImageOptions that shape an image.
type Options struct {
	Levels, Layers int
	Cube           bool
}

// Plan is what the views of an image share.
type Plan struct {
	vk.ImageSpec
	Texels       *texel.Format
	Support      vk.FormatSupport
	KernelCopies bool  // large copies run as copy_texels.comp
	starts       []int // the offset of each level, and then the size of all
}

// New checks what a user asks for, and lays it out.
func New(info *hardware.Info, format *texel.Format, size []int, opts Options) (*Plan, error) {
	if format == nil || vulkanFormat(format) == 0 || len(size) < 1 || len(size) > 3 {
		return nil, fmt.Errorf("an image needs a format and a size of 1 to 3 numbers, not %d", len(size))
	}
	limits := &info.Limits
	spec := vk.ImageSpec{Format: vulkanFormat(format), Dims: len(size), Extent: [3]uint32{1, 1, 1}, Levels: cmp.Or(opts.Levels, 1), Layers: cmp.Or(opts.Layers, 1), Cube: opts.Cube}
	limit, kind := [...]int{limits.MaxImageDimension1D, limits.MaxImageDimension2D, limits.MaxImageDimension3D}[len(size)-1], fmt.Sprint(len(size), "d")
	if opts.Cube {
		spec.Layers, limit, kind = cmp.Or(opts.Layers, CubeFaces), limits.MaxImageDimensionCube, "cube"
	}
	for axis, n := range size {
		if n < 1 || n > limit {
			return nil, errs.Unsupported("an image's sides are 1 to %d on %s (max_image_dimension_%s), got %d", limit, info.Name, kind, n)
		}
		spec.Extent[axis] = uint32(n)
	}
	allLevels := bits.Len(uint(slices.Max(size)))
	if opts.Levels == AllLevels {
		spec.Levels = allLevels
	}
	switch {
	case spec.Levels < 1 || spec.Levels > allLevels:
		return nil, fmt.Errorf("an image of size %v has 1 to %d mip levels, not %d", size, allLevels, spec.Levels)
	case spec.Layers < 1 || spec.Layers > limits.MaxImageArrayLayers:
		return nil, errs.Unsupported("an image has 1 to %d layers on %s (max_image_array_layers), not %d", limits.MaxImageArrayLayers, info.Name, spec.Layers)
	case spec.Dims == 3 && spec.Layers > 1:
		return nil, errors.New("a 3D image cannot have layers")
	case opts.Cube && (spec.Dims != 2 || size[0] != size[1]):
		return nil, fmt.Errorf("a cube's faces are square, so its size is {side, side}, not %v", size)
	case opts.Cube && spec.Layers%CubeFaces != 0:
		return nil, fmt.Errorf("a cube has 6 layers, and an array of cubes a multiple of 6, not %d", spec.Layers)
	}
	return layOut(spec, format), nil
}

func layOut(spec vk.ImageSpec, format *texel.Format) *Plan {
	p := &Plan{ImageSpec: spec, Texels: format, starts: []int{0}}
	for level := range spec.Levels {
		p.starts = append(p.starts, p.starts[level]+spec.Layers*p.layerBytes(level))
	}
	return p
}

// ChooseUses enables all that the device can do with the format. Copies of smallestKernelCopy bytes are worth a kernel.
func (p *Plan) ChooseUses(info *hardware.Info, smallestKernelCopy int) error {
	p.Support = hardware.Physical(info).Format(p.Format)
	p.Sampled, p.Storage = p.Support.Sampled, hardware.Physical(info).Format(vulkanFormat(p.Texels.Stored())).Storage
	if !p.Sampled && !p.Storage {
		return errs.Unsupported("%s has no images of format %s", info.Name, p.Texels.Name)
	}
	p.KernelCopies = p.Layers*p.layerBytes(0) >= smallestKernelCopy && p.kernelCanCopy(info)
	p.AnyFormat = p.Texels.SRGB || p.KernelCopies
	if !hardware.Physical(info).AllowsImage(p.ImageSpec, p.Bytes()) {
		return errs.Unsupported("%s has no %s image of size %v with %d levels and %d layers", info.Name, p.Texels.Name, p.Extent[:p.Dims], p.Levels, p.Layers)
	}
	return nil
}

// ExtentOf returns the width, height and depth of a level.
func (p *Plan) ExtentOf(level int) [3]uint32 {
	return [3]uint32{max(p.Extent[0]>>level, 1), max(p.Extent[1]>>level, 1), max(p.Extent[2]>>level, 1)}
}

func (p *Plan) layerBytes(level int) int {
	e := p.ExtentOf(level)
	return int(e[0]) * int(e[1]) * int(e[2]) * p.Texels.TexelSize()
}

// kernelCanCopy tells whether the image is in a card's own memory, and copy_texels.comp can read and write it.
func (p *Plan) kernelCanCopy(info *hardware.Info) bool {
	if info.Memory.Unified || p.Dims == 1 || !p.Sampled || !p.Storage {
		return false
	}
	integers := hardware.Physical(info).Format(vulkanFormat(p.Texels.AsIntegers()))
	return info.Features["shader_storage_image_write_without_format"] && info.Features["shader_storage_image_extended_formats"] &&
		integers.Sampled && integers.Storage && integers.UniformTexels && integers.StorageTexels
}

// TakesOffset tells whether a copy command can go between the image and a buffer from this offset.
func (p *Plan) TakesOffset(offset int) bool { return offset%max(p.Texels.TexelSize(), 4) == 0 }

// Bytes returns the size of all levels together.
func (p *Plan) Bytes() int { return p.starts[p.Levels] }

// Locate returns the bytes that stand for a region's layers in one level.
func (p *Plan) Locate(level int, region vk.Region) (offset, size int) {
	layer := p.layerBytes(level)
	return p.starts[level] + int(region.Layer)*layer, int(region.Layers) * layer
}

// RegionAt is the inverse of Locate.
func (p *Plan) RegionAt(offset, size int) vk.Region {
	level := sort.SearchInts(p.starts, offset+1) - 1
	layer := p.layerBytes(level)
	return vk.Region{Level: uint8(level), Levels: 1, Layer: uint32((offset - p.starts[level]) / layer), Layers: uint32(size / layer)}
}

func vulkanFormat(f *texel.Format) vk.Format { return vk.Format(f.Vulkan()) }
