package gpu

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/gpu/internal/imageplan"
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

// AllLevels asks for mip levels down to a single texel.
const AllLevels = imageplan.AllLevels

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

// NewImage creates a zero-filled image of {width}, {width, height} or {width, height, depth}.
func (d *Device) NewImage(format *Format, size []int, opts ImageOptions) (*Image, error) {
	plan, err := imageplan.New(d.info, format, size, imageplan.Options{Levels: opts.Levels, Layers: opts.Layers, Cube: opts.Cube})
	if err != nil {
		return nil, err
	}
	if err := d.mu.Enter(); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	if err := plan.ChooseUses(d.info, smallestKernelCopy); err != nil {
		return nil, err
	}
	a, isNew, err := d.pool.Get(context.Background(), memory.Class{Purpose: MemoryDevice, Bytes: plan.Bytes(), Image: plan.ImageSpec})
	if err != nil {
		return nil, err
	}
	s := &storage{Lease: memory.Lease{Allocation: a}, image: plan, dev: d, size: plan.Bytes()}
	if isNew {
		d.scheduler.setLayout(s)
	}
	s.handOut(opts.Name)
	d.pool.ZeroLater(s.Allocation, s.size)
	return s.imageView(format, vk.Region{Levels: uint8(plan.Levels), Layers: uint32(plan.Layers)}), nil
}

// Format returns the format of the texels.
func (m *Image) Format() *Format { return m.format }

// Extent returns the width, height and depth. Those that the image lacks are 1.
func (m *Image) Extent() [3]int {
	e := m.image.ExtentOf(int(m.region.Level))
	return [3]int{int(e[0]), int(e[1]), int(e[2])}
}

// Dims returns the number of dimensions, without the layers.
func (m *Image) Dims() int { return m.image.Dims }

// Levels returns the number of mip levels.
func (m *Image) Levels() int { return int(m.region.Levels) }

// Layers returns the number of layers.
func (m *Image) Layers() int { return int(m.region.Layers) }

// IsCube tells whether the layers make whole cubes.
func (m *Image) IsCube() bool { return m.image.Cube && m.Layers()%imageplan.CubeFaces == 0 }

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
	if m.Layers() > imageplan.CubeFaces || m.Layers() > 1 && !m.IsCube() {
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

// imageView returns a view of an image's storage.
func (s *storage) imageView(format *Format, region vk.Region) *Image {
	return &Image{resource{s.levelSpan(int(region.Level), region)}, format, region}
}

// levelSpan returns the bytes that stand for a region's layers in one level.
func (s *storage) levelSpan(level int, region vk.Region) span {
	offset, size := s.image.Locate(level, region)
	return span{s, offset, size}
}

// toRegion is the inverse of levelSpan.
func (s span) toRegion() vk.Region { return s.image.RegionAt(s.offset, s.size) }

// Level returns a view of some mip levels, counted from 0.
func (m *Image) Level(first, count int) (*Image, error) {
	if err := m.checkPart("level", first, count, m.Levels()); err != nil {
		return nil, err
	}
	return m.levels(first, count), nil
}

func (m *Image) levels(first, count int) *Image {
	region := m.region
	region.Level, region.Levels = region.Level+uint8(first), uint8(count)
	return m.imageView(m.format, region)
}

// Layer returns a view of some layers, counted from 0.
func (m *Image) Layer(first, count int) (*Image, error) {
	if err := m.checkPart("layer", first, count, m.Layers()); err != nil {
		return nil, err
	}
	region := m.region
	region.Layer, region.Layers = region.Layer+uint32(first), uint32(count)
	return m.imageView(m.format, region), nil
}

func (m *Image) checkPart(what string, first, count, has int) error {
	switch {
	case first < 0 || first >= has:
		return fmt.Errorf("%s has no %s %d; its %[2]ss are 0 to %[4]d", m.Signature(), what, first, has-1)
	case count < 1 || count > has-first:
		return fmt.Errorf("%s has 1 to %d %ss from %[3]s %d on, not %d", m.Signature(), has-first, what, first, count)
	}
	return nil
}

// View returns a view of an sRGB image's stored values as rgba8, which a kernel can write, or of that view as sRGB again.
func (m *Image) View(format *Format) (*Image, error) {
	if own := m.image.Texels; format != own && format != own.Stored() {
		return nil, fmt.Errorf("cannot view %s in that format: only an sRGB image has another, rgba8; resize converts to any", m.Signature())
	}
	return m.imageView(format, m.region), nil
}

// eachLevel returns a view of each level of an image, and anything else as it is.
func eachLevel(r Resource) []Resource {
	m, _ := r.(*Image)
	if m == nil || m.Levels() == 1 {
		return []Resource{r}
	}
	views := make([]Resource, m.Levels())
	for level := range views {
		views[level] = m.levels(level, 1)
	}
	return views
}
