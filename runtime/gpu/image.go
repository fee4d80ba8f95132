package gpu

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
)

// Image is an image of one to three dimensions. Its bytes are its texels, row by row, without padding.
type Image struct{ resource }

type imageParts struct {
	format  *Format
	support vk.FormatSupport
	dims    int
	extent  [3]uint32
	view    vk.ImageView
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
	parts, bytes := &imageParts{format: format, dims: len(size), extent: [3]uint32{1, 1, 1}}, format.TexelSize()
	for axis, n := range size {
		if n < 1 || n > limit {
			return nil, errorOf(ErrUnsupported, "an image's sides are 1 to %d on %s (max_image_dimension_%dd), got %d", limit, d.info.Name, len(size), n)
		}
		parts.extent[axis], bytes = uint32(n), bytes*n
	}
	if err := d.lock(); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	if parts.support = d.info.physical.Format(format.vk); !parts.support.Sampled && !parts.support.Storage {
		return nil, errorOf(ErrUnsupported, "%s has no images of format %s", d.info.Name, format.Name)
	}
	if err := d.checkAllocatable(bytes); err != nil {
		return nil, err
	}
	ctx := context.Background()
	d.collectAhead(bytes)
	d.collectIfDue(bytes)
	a, err := d.allocate(ctx, poolClass{MemoryDevice, bytes}, func() (vk.Resource, error) {
		image, err := d.vk.NewImage(format.vk, parts.dims, parts.extent, parts.support)
		return vk.Resource{Image: image}, err
	})
	if err != nil {
		return nil, err
	}
	a.image = parts
	s := d.occupy(a, bytes)
	if parts.view, err = d.vk.NewImageView(a.Image, format.vk, parts.dims); err == nil {
		err = d.issue(ctx, d.main, &op{kind: opInitImage, dst: s.whole()})
	}
	if err != nil {
		d.release(a)
		return nil, err
	}
	d.handOut(s, opts.Name)
	d.zeroLater(s)
	return &Image{resource{s.whole()}}, nil
}

// Format returns the format of the texels.
func (m *Image) Format() *Format { return m.image.format }

// Extent returns the width, height and depth. Those that the image lacks are 1.
func (m *Image) Extent() [3]int {
	e := m.image.extent
	return [3]int{int(e[0]), int(e[1]), int(e[2])}
}

// Dims returns the number of dimensions.
func (m *Image) Dims() int { return m.image.dims }

// Signature returns the format and size, such as "rgba8 image 640x480".
func (m *Image) Signature() string {
	text := fmt.Sprintf("%s image %d", m.image.format.Name, m.image.extent[0])
	for _, side := range m.image.extent[1:m.image.dims] {
		text += fmt.Sprintf("x%d", side)
	}
	return text
}

func (m *Image) newLike() (Resource, error) {
	extent := m.Extent()
	return m.dev.NewImage(m.image.format, extent[:m.image.dims], ImageOptions{})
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
