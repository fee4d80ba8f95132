package arrayfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"math"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/units"
)

// canvas is a picture being collected for an encoder, in the layout of the image package.
type canvas struct {
	pix      []byte
	bounds   image.Rectangle
	channels int // 1 or 4
	size     int // of a channel: 1 or 2 bytes, big-endian
}

// Picture waits for an item and returns it at 8 bits, as an *image.Gray or an *image.NRGBA, by the rules of a save.
func Picture(ctx context.Context, item Item) (image.Image, error) {
	items := []Item{item}
	if err := prepareItems(items, nil); err != nil {
		return nil, err
	}
	c, err := paint(ctx, items[0], 0, true)
	if err != nil {
		return nil, err
	}
	return c.image(), nil
}

func savePNG(ctx context.Context, w io.Writer, items []Item, opts SaveOptions) error {
	c, err := paint(ctx, items[0], opts.Bits, false)
	if err != nil {
		return err
	}
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	return encoder.Encode(&countingWriter{ctx: ctx, w: w}, c.image())
}

func saveJPEG(ctx context.Context, w io.Writer, items []Item, opts SaveOptions) error {
	const longestSide = math.MaxUint16
	c, err := paint(ctx, items[0], 0, true)
	if err != nil {
		return err
	}
	if size := c.bounds.Size(); max(size.X, size.Y) > longestSide {
		return fmt.Errorf("a JPEG's sides end at %d pixels, but the picture is %d x %d", longestSide, size.X, size.Y)
	}
	picture := c.image()
	if m, ok := picture.(*image.NRGBA); ok {
		if !m.Opaque() {
			return errors.New("the picture has pixels whose alpha is below 1, which a JPEG cannot keep; save a .png, or make them opaque")
		}
		picture = (*image.RGBA)(m) // the same bytes, which the encoder reads faster
	}
	return jpeg.Encode(&countingWriter{ctx: ctx, w: w}, picture, &jpeg.Options{Quality: cmp.Or(opts.Quality, 90)})
}

func (c canvas) image() image.Image {
	stride := c.bounds.Dx() * c.channels * c.size
	switch {
	case c.channels == 1 && c.size == 1:
		return &image.Gray{Pix: c.pix, Stride: stride, Rect: c.bounds}
	case c.channels == 1:
		return &image.Gray16{Pix: c.pix, Stride: stride, Rect: c.bounds}
	case c.size == 1:
		return &image.NRGBA{Pix: c.pix, Stride: stride, Rect: c.bounds}
	}
	return &image.NRGBA64{Pix: c.pix, Stride: stride, Rect: c.bounds}
}

// asPicture returns an item of shape {height, width} or {height, width, channels} as scalars of the latter shape.
func (item Item) asPicture() (Item, error) {
	item, err := item.asScalars(nil)
	if err != nil {
		return item, err
	}
	s, shape, channels := item.Type.Scalar, item.Shape, 1
	if len(shape) == 3 {
		channels = shape[2]
	}
	switch {
	case item.Layered:
		return item, errors.New("a picture holds one layer, not an image with depth or layers; .npy holds any shape")
	case len(shape) < 2 || len(shape) > 3 || channels > 4 || item.size() == 0:
		return item, fmt.Errorf("a picture has the shape {height, width}, with up to 4 channels, not %s; .npy holds any shape", units.List(shape))
	case shape[0]*shape[1] > mostPixels:
		return item, fmt.Errorf("the picture has %d x %d pixels; the limit is %d in all", shape[1], shape[0], mostPixels)
	case !s.IsFloat() && s != layout.U8 && s != layout.U16:
		return item, fmt.Errorf("a picture holds u8, u16 or floats, not %s; .npy holds any type", s)
	}
	item.Shape = []int{shape[0], shape[1], channels}
	return item, nil
}

// paint collects a picture. Integers keep their bits unless only8 is set, and floats get floatBits.
func paint(ctx context.Context, item Item, floatBits int, only8 bool) (c canvas, err error) {
	item, err = item.asPicture()
	if err != nil {
		return c, err
	}
	s, shape, channels := item.Type.Scalar, item.Shape, item.Shape[2]
	if !s.IsFloat() && floatBits != 0 && floatBits != 8*s.Size() {
		return c, fmt.Errorf("option 'bits' is for floats; a picture of %s keeps its own %d", s, 8*s.Size())
	}
	c = canvas{bounds: image.Rect(0, 0, shape[1], shape[0]), channels: min(channels*channels, 4), size: 1}
	if floatBits == 16 || s == layout.U16 && !only8 {
		c.size = 2
	}
	c.pix = make([]byte, shape[0]*shape[1]*c.channels*c.size)
	item.Type, item.Shape = layout.Vector(s, channels), shape[:2]
	return c, item.eachRun(ctx, func(run []byte, first int64) error {
		c.put(c.pix[int(first)*c.channels*c.size:], run, s, channels)
		return nil
	})
}

// put converts pixels of this many channels. As in a shader, a missing colour is 0 and a missing alpha 1.
func (c canvas) put(dst, src []byte, s layout.Scalar, channels int) {
	if s == layout.U8 && channels == c.channels {
		copy(dst, src)
		return
	}
	largest, scale := float64(int(1)<<(8*c.size)-1), 1.0
	if !s.IsFloat() {
		scale = 1 / float64(int(1)<<(8*s.Size())-1)
	}
	for len(src) > 0 {
		pixel := [4]float64{3: 1}
		for i := range channels {
			pixel[i], src = layout.Float(src, s)*scale, src[s.Size():]
		}
		for _, x := range pixel[:c.channels] {
			var level uint16
			if x > 0 { // which NaN is not
				level = uint16(min(x, 1)*largest + 0.5)
			}
			dst[0] = byte(level >> 8)
			dst[c.size-1], dst = byte(level), dst[c.size:]
		}
	}
}
