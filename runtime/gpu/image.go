package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hardware"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/texel"
)

// Format is the layout of a texel.
type Format = texel.Format

// ParseFormat returns the format with one of GLSL's names, such as "rgba8" or "r32f", or an sRGB one.
func ParseFormat(name string) (*Format, error) { return texel.Parse(name) }

func vulkanFormat(f *Format) vk.Format { return vk.Format(f.Vulkan()) }

// Image is an image of one to three dimensions, or a view of some of its mip levels and layers.
//
// Its size and its bytes are those of its first level: the texels row by row without padding, one layer after another.
// Reads, writes and storage bindings go to that level. Fills, copies, barriers and samplers take all of its levels.
type Image struct {
	resource
	format *Format
	region vk.Region
}

// imageParts is what the views of an image share. To the tracking of hazards an image is bytes like a buffer's:
// level after level, each with its layers in order.
type imageParts struct {
	vk.ImageSpec
	format       *Format
	support      vk.FormatSupport
	kernelCopies bool  // see copiesByKernel
	starts       []int // the offset of each level, and then the size of all
}

// AllLevels asks for mip levels down to a single texel.
const AllLevels = -1

// ImageOptions configures a new image.
type ImageOptions struct {
	// Name is what messages and debuggers call it.
	Name string
	// Levels is the number of mip levels, or AllLevels. 0 means 1.
	Levels int
	// Layers makes it an array. 0 means 1, or 6 for a cube.
	Layers int
	// Cube lets each six layers be the faces of a cube: +x, -x, +y, -y, +z, -z.
	Cube bool
}

const cubeFaces = 6

// NewImage creates a zero-filled image of {width}, {width, height} or {width, height, depth}.
func (d *Device) NewImage(format *Format, size []int, opts ImageOptions) (*Image, error) {
	parts, err := planImage(d.info, format, size, opts)
	if err != nil {
		return nil, err
	}
	if err := d.mu.Enter(); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	if err := parts.chooseUses(d.info); err != nil {
		return nil, err
	}
	s, isNew, err := d.newImageStorage(context.Background(), parts)
	if err != nil {
		return nil, err
	}
	if isNew {
		d.scheduler.setLayout(s)
	}
	s.handOut(opts.Name)
	d.pool.ZeroLater(s.Allocation, s.size)
	return s.imageView(format, vk.Region{Levels: uint8(parts.Levels), Layers: uint32(parts.Layers)}), nil
}

// planImage checks what a user asks for, and lays it out.
func planImage(info *Info, format *Format, size []int, opts ImageOptions) (*imageParts, error) {
	if format == nil || vulkanFormat(format) == 0 || len(size) < 1 || len(size) > 3 {
		return nil, fmt.Errorf("an image needs a format and a size of 1 to 3 numbers, not %d", len(size))
	}
	limits := &info.Limits
	spec := vk.ImageSpec{Format: vulkanFormat(format), Dims: len(size), Extent: [3]uint32{1, 1, 1}, Levels: cmp.Or(opts.Levels, 1), Layers: cmp.Or(opts.Layers, 1), Cube: opts.Cube}
	limit, kind := [...]int{limits.MaxImageDimension1D, limits.MaxImageDimension2D, limits.MaxImageDimension3D}[len(size)-1], fmt.Sprint(len(size), "d")
	if opts.Cube {
		spec.Layers, limit, kind = cmp.Or(opts.Layers, cubeFaces), limits.MaxImageDimensionCube, "cube"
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
	case opts.Cube && spec.Layers%cubeFaces != 0:
		return nil, fmt.Errorf("a cube has 6 layers, and an array of cubes a multiple of 6, not %d", spec.Layers)
	}
	return layOutImage(spec, format), nil
}

func layOutImage(spec vk.ImageSpec, format *Format) *imageParts {
	p := &imageParts{ImageSpec: spec, format: format, starts: []int{0}}
	for level := range spec.Levels {
		p.starts = append(p.starts, p.starts[level]+spec.Layers*p.layerBytes(level))
	}
	return p
}

// chooseUses enables all that the device can do with the format.
func (p *imageParts) chooseUses(info *Info) error {
	p.support = hardware.Physical(info).Format(p.Format)
	p.Sampled, p.Storage = p.support.Sampled, hardware.Physical(info).Format(vulkanFormat(p.format.Stored())).Storage
	if !p.Sampled && !p.Storage {
		return errs.Unsupported("%s has no images of format %s", info.Name, p.format.Name)
	}
	p.kernelCopies = p.copiesByKernel(info)
	p.AnyFormat = p.format.SRGB || p.kernelCopies
	if !hardware.Physical(info).AllowsImage(p.ImageSpec, p.starts[p.Levels]) {
		return errs.Unsupported("%s has no %s image of size %v with %d levels and %d layers", info.Name, p.format.Name, p.Extent[:p.Dims], p.Levels, p.Layers)
	}
	return nil
}

func (d *Device) newImageStorage(ctx context.Context, parts *imageParts) (s *storage, isNew bool, err error) {
	size := parts.starts[parts.Levels]
	a, isNew, err := d.pool.Get(ctx, memory.Class{Purpose: MemoryDevice, Bytes: size, Image: parts.ImageSpec})
	if err != nil {
		return nil, false, err
	}
	return &storage{Lease: memory.Lease{Allocation: a}, image: parts, dev: d, size: size}, isNew, nil
}

func (p *imageParts) extentOf(level int) [3]uint32 {
	return [3]uint32{max(p.Extent[0]>>level, 1), max(p.Extent[1]>>level, 1), max(p.Extent[2]>>level, 1)}
}

func (p *imageParts) layerBytes(level int) int {
	e := p.extentOf(level)
	return int(e[0]) * int(e[1]) * int(e[2]) * p.format.TexelSize()
}

// Format returns the format of the texels.
func (m *Image) Format() *Format { return m.format }

// Extent returns the width, height and depth. Those that the image lacks are 1.
func (m *Image) Extent() [3]int {
	e := m.image.extentOf(int(m.region.Level))
	return [3]int{int(e[0]), int(e[1]), int(e[2])}
}

// Dims returns the number of dimensions, without the layers.
func (m *Image) Dims() int { return m.image.Dims }

// Levels returns the number of mip levels.
func (m *Image) Levels() int { return int(m.region.Levels) }

// Layers returns the number of layers.
func (m *Image) Layers() int { return int(m.region.Layers) }

// IsCube tells whether the layers make whole cubes.
func (m *Image) IsCube() bool { return m.image.Cube && m.Layers()%cubeFaces == 0 }

// Shape returns the number of texels on each axis, outermost first: the layers if there are several, the depth,
// the height and the width, as far as the image has them.
func (m *Image) Shape() []int {
	extent := m.Extent()
	shape := extent[:m.Dims()]
	if m.Layers() > 1 {
		shape = append(shape, m.Layers())
	}
	slices.Reverse(shape)
	return shape
}

// Signature returns the format and size, such as "rgba8 image 640x480" or "rgba16f cube 64x64 with 7 levels".
func (m *Image) Signature() string {
	kind, extent, parts := "image", m.Extent(), []string{}
	if m.IsCube() {
		kind = "cube"
	}
	text := fmt.Sprintf("%s %s %d", m.format.Name, kind, extent[0])
	for _, side := range extent[1:m.Dims()] {
		text += fmt.Sprintf("x%d", side)
	}
	if m.Layers() > cubeFaces || m.Layers() > 1 && !m.IsCube() {
		parts = append(parts, fmt.Sprint(m.Layers(), " layers"))
	}
	if m.Levels() > 1 {
		parts = append(parts, fmt.Sprint(m.Levels(), " levels"))
	}
	if len(parts) > 0 {
		text += " with " + strings.Join(parts, " and ")
	}
	return text
}

func (m *Image) newLike() (Resource, error) {
	extent := m.Extent()
	return m.dev.NewImage(m.format, extent[:m.Dims()], ImageOptions{Levels: m.Levels(), Layers: m.Layers(), Cube: m.IsCube()})
}

// encodeOne takes a list of the channels, or one number for them all.
func (m *Image) encodeOne(e *layout.Encoder, value any) ([]byte, error) {
	format := m.format
	switch v := e.Source.Inspect(value); v.Kind {
	case layout.ValueNumber:
		e, value = &layout.Encoder{Source: layout.Go}, slices.Repeat([]float64{v.Number}, format.Channels)
	case layout.ValueInt, layout.ValueUint:
		value = slices.Repeat([]any{value}, format.Channels)
	default:
	}
	data, _, err := format.Encode(e, value)
	if err == nil && len(data) != format.TexelSize() {
		err = fmt.Errorf("a texel of %s has %d channels, got %d", format.Name, format.Channels, format.ChannelsIn(len(data)))
	}
	return data, err
}

func (m *Image) encodeMany(e *layout.Encoder, values any) ([]byte, []int, error) {
	data, shape, err := m.format.Encode(e, values)
	if last := len(shape) - 1; m.format.IsPacked() && last >= 0 {
		shape[last] /= m.format.Channels // it counts words
	}
	return data, shape, err
}

func (m *Image) partFor(offset, bytes int) (span, error) {
	if offset != 0 {
		return span{}, errors.New("an image is written whole, with no offset")
	}
	if f := m.format; bytes != m.size {
		return span{}, fmt.Errorf("%s takes %d values (%d bytes), got %d (%d bytes)", m.Signature(), f.ChannelsIn(m.size), m.size, f.ChannelsIn(bytes), bytes)
	}
	return m.span, nil
}
