package arrayfile

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"unsafe"

	"github.com/vkscript/vkscript/runtime/layout"
)

// floatPixel is red, green, blue and alpha.
type floatPixel = [4]float32

// floatPicture is what the start of a picture of high dynamic range tells.
type floatPicture struct {
	width, height int // upright
	half          bool
	// decode fills the upright picture, row by row.
	decode func(pixels []floatPixel) error
}

func (f *File) loadFloatPicture(p floatPicture) ([]*Array, error) {
	own := PixelFormat{"rgba32f", 4, layout.F32, false}
	if p.half {
		own = PixelFormat{"rgba16f", 4, layout.F16, false}
	}
	format := cmp.Or(f.opts.Format, f.opts.OutFormat, own)
	if format.Channels != 1 && format.Channels != 4 || !format.Scalar.IsFloat() {
		return nil, fmt.Errorf("a picture of floats cannot load as format '%s'; it loads as rgba or r with 16f or 32f", format.Name)
	}
	a := &Array{Type: format.Pixel(), Shape: []int{p.height, p.width}, Format: format.Name}
	if f.opts.Peek {
		return []*Array{a}, nil
	}
	pixels := make([]floatPixel, p.width*p.height)
	if err := p.decode(pixels); err != nil {
		return nil, err
	}
	for i := 0; format.Channels == 1 && i < len(pixels); i++ {
		c := pixels[i]
		if red := math.Float32bits(c[0]); math.Float32bits(c[1]) != red || math.Float32bits(c[2]) != red || c[3] != 1 {
			return nil, errNotGrey(i%p.width, i/p.width)
		}
	}
	a.data = bytes.NewReader(unsafe.Slice((*byte)(unsafe.Pointer(&pixels[0])), 16*len(pixels)))
	if from, to := (element{16, packed(layout.F32, format.Channels).numbers}), packed(format.Scalar, format.Channels); !from.equal(to) {
		a.data = recoded(a.data, from, to)
	}
	return []*Array{a}, nil
}

// checkPixels refuses a picture that its file is too small for, or that is past the limit.
func (f *File) checkPixels(width, height int, mostPerByte float64) error {
	switch pixels := float64(width) * float64(height); {
	case width <= 0 || height <= 0:
		return fmt.Errorf("the picture is %d x %d pixels", width, height)
	case pixels > mostPerByte*float64(f.content.Size()):
		return fmt.Errorf("%w: %d bytes cannot hold the %d x %d pixels that its header claims", errCutShort, f.content.Size(), width, height)
	case pixels > mostPixels && !f.opts.Peek || pixels > 1<<56:
		return fmt.Errorf("the picture has %d x %d pixels; the limit is %d in all", width, height, mostPixels)
	}
	return nil
}

func errNotGrey(x, y int) error {
	return fmt.Errorf("pixel {%d, %d} has colour or transparency, which a format of one channel would lose", x, y)
}

// eachBand visits an item that asPicture returned, some rows at a time, as floats. u8 and u16 run from 0 to 1.
func (item Item) eachBand(ctx context.Context, rows int, visit func(band []float32, top int) error) error {
	s, width := item.Type.Scalar, item.Shape[1]*item.Shape[2]
	scale := 1.0
	if !s.IsFloat() {
		scale = float64(int(1)<<(8*s.Size()) - 1)
	}
	w := &runWriter{size: width * s.Size(), run: make([]byte, 0, rows*width*s.Size()), visit: func(run []byte, top int64) error {
		band := make([]float32, len(run)/s.Size())
		for i := range band {
			x := layout.Float(run[i*s.Size():], s) / scale
			if item.SRGB && i%4 != 3 {
				x = linearOf(x)
			}
			band[i] = float32(x)
			if math.IsInf(float64(band[i]), 0) && !math.IsInf(x, 0) {
				return fmt.Errorf("%g is too large for a picture's f32", x)
			}
		}
		if len(band) == 0 {
			return nil
		}
		return visit(band, int(top))
	}}
	if err := item.Data.Save(ctx, w); err != nil {
		return err
	}
	return w.flush()
}

// linearOf undoes the sRGB gamma.
func linearOf(x float64) float64 {
	if x <= 0.04045 {
		return x / 12.92
	}
	return math.Pow((x+0.055)/1.055, 2.4)
}
