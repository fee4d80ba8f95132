package arrayfile

// A Radiance picture is lines of text, and then four bytes a pixel: red, green and blue, and the exponent that they share.

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

const (
	radianceMagic = "#?"
	radianceBias  = 128 + 8 // of the exponent, where the three bytes are whole numbers
	// radianceMostPerByte is what runs can pack: 127 pixels in two bytes for each of the four parts.
	radianceMostPerByte = 127.0 / 8
)

func openRadiance(ctx context.Context, f *File) ([]*Array, error) {
	r := bufio.NewReaderSize(f.stream(ctx, f.opts.Progress), 64<<10)
	sizeLine, err := readRadianceHeader(r)
	if err != nil {
		return nil, cutShort(err)
	}
	// The size is as in "-Y 480 +X 640": the way in which rows follow each other, and then the way along a row.
	var across, along string
	var rows, length int
	_, err = fmt.Sscan(sizeLine, &across, &rows, &along, &length)
	stored, known := radianceOrientations[across+along]
	if err != nil || !known {
		return nil, fmt.Errorf("its header is damaged: %.60q is no size", sizeLine)
	}
	p := floatPicture{width: length, height: rows}
	if stored.transposed {
		p.width, p.height = rows, length
	}
	if err := f.checkPixels(p.width, p.height, radianceMostPerByte); err != nil {
		return nil, err
	}
	p.decode = func(pixels []floatPixel) error {
		data := make([]byte, 4*len(pixels))
		for row := range slices.Chunk(data, 4*length) {
			if err := readRadianceRow(r, row); err != nil {
				return cutShort(err)
			}
		}
		for i := range pixels {
			x, y := stored.stored(i%p.width, i/p.width, length, rows)
			pixel, scale := data[4*(y*length+x):], float32(0)
			if pixel[3] > 0 {
				scale = float32(math.Ldexp(1, int(pixel[3])-radianceBias))
			}
			pixels[i] = floatPixel{float32(pixel[0]) * scale, float32(pixel[1]) * scale, float32(pixel[2]) * scale, 1}
		}
		return nil
	}
	return f.loadFloatPicture(p)
}

var radianceOrientations = map[string]orientation{
	"-Y+X": {}, "-Y-X": {flipX: true}, "+Y+X": {flipY: true}, "+Y-X": {flipX: true, flipY: true},
	"+X-Y": {true, false, false}, "+X+Y": {true, true, false}, "-X-Y": {true, false, true}, "-X+Y": {true, true, true},
}

// readRadianceHeader returns the line after the blank one.
func readRadianceHeader(r *bufio.Reader) (string, error) {
	if start, _ := r.Peek(len(radianceMagic)); string(start) != radianceMagic {
		return "", errors.New("this is not a Radiance picture: it does not start as one")
	}
	for afterBlank := false; ; {
		text, err := r.ReadSlice('\n')
		line := strings.TrimSpace(string(text))
		switch {
		case err != nil || afterBlank:
			return line, err
		case line == "FORMAT=32-bit_rle_xyze":
			return "", errors.New("it holds XYZ colours; only RGB can be read")
		}
		afterBlank = line == ""
	}
}

// readRadianceRow reads plain pixels, or each of their four parts in turn as runs.
func readRadianceRow(r *bufio.Reader, row []byte) error {
	length := len(row) / 4
	start, err := r.Peek(4)
	if err != nil {
		return err
	}
	if length < 8 || length >= 1<<15 || start[0] != 2 || start[1] != 2 || start[2] >= 128 {
		_, err := io.ReadFull(r, row)
		for pixel := range slices.Chunk(row, 4) {
			if string(pixel[:3]) == "\x01\x01\x01" && pixel[3] > 0 && err == nil {
				err = errors.New("it has the runs of Radiance before 1991, which cannot be read")
			}
		}
		return err
	}
	if int(start[2])<<8|int(start[3]) != length {
		return errors.New("the picture is damaged: a row has another length")
	}
	_, _ = r.Discard(4)
	for part := range 4 {
		for x := 0; x < length; {
			code, err := r.ReadByte()
			if err != nil {
				return err
			}
			count, values := int(code), int(code)
			if code > 128 {
				count, values = count-128, 1
			}
			run, err := r.Peek(values)
			if err != nil {
				return err
			} else if count == 0 || x+count > length {
				return errors.New("the picture is damaged: a run does not fit its row")
			}
			for i := range count {
				row[4*(x+i)+part] = run[min(i, values-1)]
			}
			x += count
			_, _ = r.Discard(values)
		}
	}
	return nil
}

// saveRadiance writes plain pixels, which every reader takes.
func saveRadiance(ctx context.Context, w io.Writer, items []Item, _ SaveOptions) error {
	item, err := items[0].asPicture()
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n", item.Shape[0], item.Shape[1]) // w keeps an error
	return item.eachBand(ctx, 16, func(band []float32, _ int) error {
		data := make([]byte, 0, len(band)/item.Shape[2]*4)
		for channels := range slices.Chunk(band, item.Shape[2]) {
			pixel := floatPixel{channels[0], channels[0], channels[0], 1}
			if len(channels) > 1 {
				pixel[2] = 0
				copy(pixel[:], channels)
			}
			bytes, err := sharedExponent(pixel)
			if err != nil {
				return err
			}
			data = append(data, bytes[:]...)
		}
		_, err := w.Write(data)
		return err
	})
}

func sharedExponent(pixel floatPixel) (bytes [4]byte, err error) {
	const largest = 255.49 * (1 << (255 - radianceBias))
	greatest := float64(max(pixel[0], pixel[1], pixel[2]))
	if !(min(pixel[0], pixel[1], pixel[2]) >= 0 && greatest < largest && pixel[3] == 1) {
		return bytes, fmt.Errorf("a .hdr file holds only opaque colours that are finite and not negative, not %v; .exr holds any", pixel)
	}
	_, exponent := math.Frexp(greatest * (256 / 255.5)) // so that the greatest does not round up to 256
	if greatest == 0 || exponent+128 < 1 {
		return bytes, nil
	}
	for i := range 3 {
		bytes[i] = byte(min(math.Round(math.Ldexp(float64(pixel[i]), 8-exponent)), 255))
	}
	bytes[3] = byte(exponent + 128)
	return bytes, nil
}
