package arrayfile

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"

	"github.com/bep/imagemeta"
	"golang.org/x/image/tiff"
)

// A TIFF file starts with its byte order, and then 42 in that order.
const (
	tiffMagic    = "II*\x00"
	tiffMagicBig = "MM\x00*"
)

// describeTIFF describes the chosen page. The library reads only the first, and takes planes for pixels, so both are
// looked for here.
func (f *File) describeTIFF(ctx context.Context) (p picture, config image.Config, err error) {
	page, err := tiffPage(f.stream(ctx, nil), f.opts.Page)
	if err != nil {
		return p, config, err
	}
	tags := exifTags(io.NewSectionReader(page, 0, f.content.Size()), imagemeta.TIFF)
	if tags["PlanarConfiguration"] == 2 && tags["SamplesPerPixel"] > 1 {
		return p, config, errors.New("it stores each channel as a plane of its own, which cannot be read; save it with contiguous pixels")
	}
	config, err = tiff.DecodeConfig(io.NewSectionReader(page, 0, f.content.Size()))
	if _, unsupported := errors.AsType[tiff.UnsupportedError](err); unsupported {
		err = fmt.Errorf("%w; a TIFF can be read as grey, RGB or RGBA, in unsigned integers of up to 16 bits, and .exr and .npy hold floats", err)
	}
	p.decode = func(io.Reader) (image.Image, error) {
		decoded, err := tiff.Decode(io.NewSectionReader(page, 0, f.content.Size()))
		// The library takes a fax's bits as if 0 were always white.
		isFax, blackIsZero := tags["Compression"] == 3 || tags["Compression"] == 4, tags["PhotometricInterpretation"] == 1
		if grey, ok := decoded.(*image.Gray); ok && isFax && blackIsZero {
			for i := range grey.Pix {
				grey.Pix[i] ^= 0xff
			}
		}
		return decoded, err
	}
	p.deep = config.ColorModel == color.Gray16Model || config.ColorModel == color.RGBA64Model || config.ColorModel == color.NRGBA64Model
	p.orientation = orientationOf(tags)
	return p, config, err
}

// tiffPage returns the file as if a page, counted from 1, were its first. 0 asks for the only one.
func tiffPage(file *io.SectionReader, wanted int) (io.ReaderAt, error) {
	const entrySize = 12
	var start [8]byte
	if err := readAt(file, start[:], 0); err != nil {
		return nil, err
	}
	var order binary.ByteOrder = binary.LittleEndian
	if start[0] == 'M' {
		order = binary.BigEndian
	}
	pages, seen, link := 0, map[int64]bool{}, [4]byte(start[4:])
	for offset := int64(order.Uint32(link[:])); offset != 0 && !seen[offset]; offset = int64(order.Uint32(link[:])) {
		pages, seen[offset] = pages+1, true
		if pages == wanted {
			copy(start[4:], link[:])
			break
		}
		var entries [2]byte
		if err := readAt(file, entries[:], offset); err != nil {
			return nil, err
		}
		if err := readAt(file, link[:], offset+2+entrySize*int64(order.Uint16(entries[:]))); err != nil {
			return nil, err
		}
	}
	if wanted > pages || wanted == 0 && pages != 1 {
		return nil, fmt.Errorf("it has %d pages; choose one with option 'page', from 1", pages)
	}
	return withStart{file, start[:]}, nil
}

// withStart is a file with other first bytes.
type withStart struct {
	io.ReaderAt
	start []byte
}

func (w withStart) ReadAt(p []byte, offset int64) (int, error) {
	n, err := w.ReaderAt.ReadAt(p, offset)
	if offset >= 0 && offset < int64(len(w.start)) {
		copy(p[:n], w.start[offset:])
	}
	return n, err
}

func saveTIFF(ctx context.Context, w io.Writer, items []Item, opts SaveOptions) error {
	if items[0].Type.Scalar.IsFloat() && opts.Bits == 0 {
		return errors.New("a TIFF is saved with integers; give bits = 8 or 16 to scale floats from 0 to 1, or save a .exr to keep them")
	}
	c, err := paint(ctx, items[0], opts.Bits, false)
	if err != nil {
		return err
	}
	if len(c.pix) >= 1<<31 {
		return fmt.Errorf("the picture has %d bytes, and the limit for a TIFF is 2 GiB", len(c.pix))
	}
	return tiff.Encode(&countingWriter{ctx: ctx, w: w}, c.image(), &tiff.Options{Compression: tiff.Deflate})
}
