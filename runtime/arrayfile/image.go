package arrayfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"
	"strings"

	"github.com/bep/imagemeta"
	"github.com/kovidgoyal/imaging/jpeg" // Go's own decoder, with every way of sampling colour

	"github.com/vkscript/vkscript/runtime/layout"
)

// mostPixels bounds a picture, which is decoded whole in host memory.
const mostPixels = 1 << 28

const (
	pngMagic  = "\x89PNG\r\n\x1a\n"
	jpegMagic = "\xff\xd8"
)

// PixelFormat is an image format whose channels are all the same scalar.
type PixelFormat struct {
	Name       string // as in GLSL
	Channels   int
	Scalar     layout.Scalar
	Normalized bool // its integers stand for fractions of the largest
}

// Pixel returns the type of one pixel.
func (p PixelFormat) Pixel() *layout.Type {
	if p.Channels == 1 {
		return layout.Of(p.Scalar)
	}
	return layout.Vector(p.Scalar, p.Channels)
}

// picture is what the start of a PNG, JPEG or TIFF file tells.
type picture struct {
	decode        func(io.Reader) (image.Image, error)
	width, height int // as stored
	deep          bool
	orientation   orientation
}

// openImage goes by the contents, since pictures are often saved under another format's extension.
func openImage(ctx context.Context, f *File) ([]*Array, error) {
	p, err := f.describePicture(ctx)
	if err != nil {
		return nil, err
	}
	own := PixelFormat{"rgba8", 4, layout.U8, true}
	if p.deep {
		own = PixelFormat{"rgba16", 4, layout.U16, true}
	}
	format := cmp.Or(f.opts.Format, f.opts.OutFormat, own)
	switch s := format.Scalar; {
	case format.Channels != 1 && format.Channels != 4 || s.IsSigned() && !s.IsFloat():
		return nil, fmt.Errorf("a picture cannot load as format '%s'; it loads as rgba or r with 8, 16, 16f, 32f, 8ui, 16ui or 32ui", format.Name)
	case p.deep && s == layout.U8:
		return nil, fmt.Errorf("the picture has 16 bits a channel, and format '%s' would lose 8 of them", format.Name)
	}
	a := &Array{Type: format.Pixel(), Shape: []int{p.height, p.width}, Format: format.Name}
	if p.orientation.transposed {
		a.Shape = []int{p.width, p.height}
	}
	if f.opts.Peek {
		return []*Array{a}, nil
	}
	decoded, err := p.decode(bufio.NewReaderSize(f.stream(ctx, f.opts.Progress), 64<<10))
	if err != nil {
		return nil, pictureError(err)
	}
	a.data = p.pixels(decoded, format, a.Shape[1])
	return []*Array{a}, nil
}

// pictureError words a decoder's error. Decoders report data that ends early as a fault in it.
func pictureError(err error) error {
	_, inPNG := errors.AsType[png.FormatError](err)
	_, inJPEG := errors.AsType[jpeg.FormatError](err)
	if inPNG || inJPEG {
		return fmt.Errorf("the picture is damaged or cut short (%w)", err)
	}
	return cutShort(err)
}

func (f *File) describePicture(ctx context.Context) (p picture, err error) {
	var start [26]byte // up to a PNG's bit depth and colour type
	_, _ = f.content.ReadAt(start[:], 0)
	var config image.Config
	var pixelsPerByte float64 // the most that this kind of file can pack
	switch magic := string(start[:]); {
	case strings.HasPrefix(magic, pngMagic):
		config, err = png.DecodeConfig(f.stream(ctx, nil))
		depth, channels := start[24], [8]byte{1, 1, 3, 1, 2, 1, 4, 1}[start[25]&7]
		p.decode, p.deep, pixelsPerByte = png.Decode, depth == 16, deflateRatio*8/float64(depth*channels)
	case strings.HasPrefix(magic, jpegMagic):
		config, err = jpeg.DecodeConfig(f.stream(ctx, nil))
		p.decode, pixelsPerByte = jpeg.Decode, 8*64 // a bit for each block
		p.orientation = orientationOf(exifTags(f.stream(ctx, nil), imagemeta.JPEG))
	case strings.HasPrefix(magic, tiffMagic), strings.HasPrefix(magic, tiffMagicBig):
		p, config, err = f.describeTIFF(ctx)
		pixelsPerByte = 8 << 13 // a fax takes a bit for a blank row
	case strings.HasPrefix(magic, "II+\x00"), strings.HasPrefix(magic, "MM\x00+"):
		return p, errors.New("this is a BigTIFF, which cannot be read; save it as a plain TIFF")
	default:
		return p, errors.New("this is not a PNG, JPEG or TIFF picture: it does not start as one")
	}
	if err != nil {
		return p, pictureError(err)
	}
	p.width, p.height = config.Width, config.Height
	return p, f.checkPixels(p.width, p.height, pixelsPerByte)
}

// pixels returns the decoded picture, upright and in this format. Its rows are then width pixels long.
func (p picture) pixels(decoded image.Image, format PixelFormat, width int) io.ReaderAt {
	if format.Channels == 4 && format.Scalar == layout.U8 && p.orientation == (orientation{}) {
		switch m := decoded.(type) {
		case *image.NRGBA:
			return bytes.NewReader(m.Pix)
		case *image.RGBA: // opaque, unless a TIFF stores it so
			return bytes.NewReader(m.Pix)
		case *image.YCbCr, *image.Gray:
			return drawn(m, width)
		}
	}
	colorAt, samples := colorReader(decoded), format.samples(p.deep)
	size, shift := format.Scalar.Size(), 8
	if p.deep {
		shift = 0
	}
	return computed{format.Channels * size, func(dst []byte, first int64) error {
		for x, y := int(first)%width, int(first)/width; len(dst) > 0; x++ {
			if x == width {
				x, y = 0, y+1
			}
			c := colorAt(p.orientation.stored(x, y, p.width, p.height))
			if format.Channels == 1 && (c.G != c.R || c.B != c.R || c.A != math.MaxUint16) {
				return errNotGrey(x, y)
			}
			if format.Channels == 4 && size == 1 {
				*(*[4]byte)(dst), dst = [4]byte{byte(c.R >> 8), byte(c.G >> 8), byte(c.B >> 8), byte(c.A >> 8)}, dst[4:]
				continue
			}
			channels := [4]uint16{c.R, c.G, c.B, c.A}
			for _, channel := range channels[:format.Channels] {
				layout.PutBits(dst, format.Scalar, samples[channel>>shift])
				dst = dst[size:]
			}
		}
		return nil
	}}
}

// drawn returns an opaque picture as rgba8, through the loops that package draw has for the common kinds.
func drawn(opaque image.Image, width int) io.ReaderAt {
	return computed{4, func(dst []byte, first int64) error {
		for x, y := int(first)%width, int(first)/width; len(dst) > 0; x, y = 0, y+1 {
			part := image.Rect(x, y, min(x+len(dst)/4, width), y+1)
			draw.Draw(&image.RGBA{Pix: dst, Stride: 4 * part.Dx(), Rect: part}, part, opaque, part.Min, draw.Src)
			dst = dst[4*part.Dx():]
		}
		return nil
	}}
}

// samples returns the format's bits for each value of an 8- or 16-bit channel.
func (p PixelFormat) samples(deep bool) []uint64 {
	largest := math.MaxUint8
	if deep {
		largest = math.MaxUint16
	}
	table := make([]uint64, largest+1)
	for i := range table {
		switch {
		case p.Scalar.IsFloat():
			table[i], _ = layout.ScalarBits(p.Scalar, layout.Value{Kind: layout.ValueNumber, Number: float64(i) / float64(largest)})
		case p.Scalar == layout.U16 && p.Normalized:
			table[i] = uint64(i * (math.MaxUint16 / largest))
		default:
			table[i] = uint64(i)
		}
	}
	return table
}

// colorReader returns a picture's colours without the multiplication by alpha that image.Image's own methods apply.
func colorReader(decoded image.Image) func(x, y int) color.NRGBA64 {
	widen := func(c color.NRGBA) color.NRGBA64 {
		return color.NRGBA64{R: uint16(c.R) * 0x101, G: uint16(c.G) * 0x101, B: uint16(c.B) * 0x101, A: uint16(c.A) * 0x101}
	}
	switch m := decoded.(type) {
	case *image.NRGBA64:
		return m.NRGBA64At
	case *image.NRGBA:
		return func(x, y int) color.NRGBA64 { return widen(m.NRGBAAt(x, y)) }
	case *image.Paletted:
		var palette [256]color.NRGBA64
		for i, c := range m.Palette {
			palette[i] = widen(color.NRGBAModel.Convert(c).(color.NRGBA))
		}
		return func(x, y int) color.NRGBA64 { return palette[m.ColorIndexAt(x, y)] }
	case *image.YCbCr:
		return func(x, y int) color.NRGBA64 {
			chroma := m.COffset(x, y)
			r, g, b := color.YCbCrToRGB(m.Y[m.YOffset(x, y)], m.Cb[chroma], m.Cr[chroma])
			return widen(color.NRGBA{R: r, G: g, B: b, A: math.MaxUint8})
		}
	}
	if m, ok := decoded.(image.RGBA64Image); ok {
		return func(x, y int) color.NRGBA64 { return color.NRGBA64(m.RGBA64At(x, y)) }
	}
	return func(x, y int) color.NRGBA64 { return color.NRGBA64Model.Convert(decoded.At(x, y)).(color.NRGBA64) }
}
