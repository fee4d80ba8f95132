package gpu

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
)

// Image is an image of one to three dimensions. Its bytes are its texels, row by row, without padding.
type Image struct{ resource }

type imageParts struct {
	vk.ImageSpec
	format *Format
}

// ImageOptions configures a new image.
type ImageOptions struct {
	// Name is what messages and debuggers call it.
	Name string
}

// NewImage creates a zero-filled image of {width}, {width, height} or {width, height, depth}.
func (d *Device) NewImage(format *Format, size []int, opts ImageOptions) (*Image, error) {
	if format == nil || format.vk == 0 || len(size) < 1 || len(size) > 3 {
		return nil, fmt.Errorf("an image needs a format and a size of 1 to 3 numbers, not %d", len(size))
	}
	limits := &d.info.Limits
	limit := [...]int{limits.MaxImageDimension1D, limits.MaxImageDimension2D, limits.MaxImageDimension3D}[len(size)-1]
	parts, bytes := &imageParts{vk.ImageSpec{Format: format.vk, Dims: len(size), Extent: [3]uint32{1, 1, 1}}, format}, format.TexelSize()
	for axis, n := range size {
		if n < 1 || n > limit {
			return nil, errorOf(ErrUnsupported, "an image's sides are 1 to %d on %s (max_image_dimension_%dd), got %d", limit, d.info.Name, len(size), n)
		}
		parts.Extent[axis], bytes = uint32(n), bytes*n
	}
	if err := d.mu.Enter(); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	parts.Support = d.info.physical.Format(format.vk)
	if !parts.Support.Sampled && !parts.Support.Storage {
		return nil, errorOf(ErrUnsupported, "%s has no images of format %s", d.info.Name, format.Name)
	}
	a, isNew, err := d.pool.Get(context.Background(), memory.Class{Purpose: MemoryDevice, Bytes: bytes, Image: parts.ImageSpec})
	if err != nil {
		return nil, err
	}
	s := &storage{Lease: memory.Lease{Allocation: a}, image: parts, dev: d, size: bytes}
	if isNew {
		d.scheduler.setLayout(s)
	}
	s.handOut(opts.Name)
	d.pool.ZeroLater(a, bytes)
	return &Image{resource{s.whole()}}, nil
}

// Format returns the format of the texels.
func (m *Image) Format() *Format { return m.image.format }

// Extent returns the width, height and depth. Those that the image lacks are 1.
func (m *Image) Extent() [3]int {
	e := m.image.Extent
	return [3]int{int(e[0]), int(e[1]), int(e[2])}
}

// Dims returns the number of dimensions.
func (m *Image) Dims() int { return m.image.Dims }

// Signature returns the format and size, such as "rgba8 image 640x480".
func (m *Image) Signature() string {
	text := fmt.Sprintf("%s image %d", m.image.format.Name, m.image.Extent[0])
	for _, side := range m.image.Extent[1:m.image.Dims] {
		text += fmt.Sprintf("x%d", side)
	}
	return text
}

func (m *Image) newLike() (Resource, error) {
	extent := m.Extent()
	return m.dev.NewImage(m.image.format, extent[:m.image.Dims], ImageOptions{})
}

// encodeOne takes a list of the channels, or one number for them all.
func (m *Image) encodeOne(e *layout.Encoder, value any) ([]byte, error) {
	format := m.image.format
	switch v := e.Source.Inspect(value); v.Kind {
	case layout.ValueNumber:
		e, value = &layout.Encoder{Source: layout.Go}, slices.Repeat([]float64{v.Number}, format.Channels)
	case layout.ValueInt, layout.ValueUint:
		value = slices.Repeat([]any{value}, format.Channels)
	default:
	}
	data, _, err := format.encode(e, value)
	if err == nil && len(data) != format.TexelSize() {
		err = fmt.Errorf("a texel of %s has %d channels, got %d", format.Name, format.Channels, len(data)/format.Scalar.Size())
	}
	return data, err
}

func (m *Image) encodeMany(e *layout.Encoder, values any) ([]byte, []int, error) {
	return m.image.format.encode(e, values)
}

func (m *Image) partFor(offset, bytes int) (span, error) {
	if offset != 0 {
		return span{}, errors.New("an image is written whole, with no offset")
	}
	if channel := m.image.format.Scalar.Size(); bytes != m.size {
		return span{}, fmt.Errorf("%s takes %d values (%d bytes), got %d (%d bytes)", m.Signature(), m.size/channel, m.size, bytes/channel, bytes)
	}
	return m.span, nil
}
