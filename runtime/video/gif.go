package video

import (
	"bytes"
	"compress/lzw"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"iter"
	"math"
	"runtime"
	"slices"
)

// A GIF counts time in hundredths of a second, and players stretch a frame of less than two to ten.
const gifTicksPerSecond, mostGIFFPS = 100, 50

// gifEncoder gives each frame a palette of its own. Package image/gif would need all the frames at once.
func gifEncoder(fps float64) (encoder, error) {
	if fps > mostGIFFPS {
		return nil, fmt.Errorf("a GIF plays at most %d frames a second, not %v; an .mp4 or a .webm has no such limit", mostGIFFPS, fps)
	}
	startOf := func(frame int) int { return int(math.Round(float64(frame) * gifTicksPerSecond / fps)) }
	return func(w io.Writer, size image.Point, frames iter.Seq[*image.NRGBA]) error {
		if max(size.X, size.Y) > math.MaxUint16 {
			return fmt.Errorf("a GIF's sides end at %d pixels, but the frames are %d x %d", math.MaxUint16, size.X, size.Y)
		}
		parts := orderedWriter{w: w}
		parts.add(func() []byte { return gifHeader(size) })
		count := 0
		for frame := range frames {
			ticks := startOf(count+1) - startOf(count)
			parts.add(func() []byte { return gifFrame(frame, ticks) })
			if parts.err != nil {
				break
			}
			count++
		}
		parts.add(func() []byte { return []byte{';'} })
		parts.flush(0)
		return parts.err
	}, nil
}

// orderedWriter makes a few parts of a file at once, and writes them in order.
type orderedWriter struct {
	w       io.Writer
	pending []chan []byte
	err     error
}

func (o *orderedWriter) add(makePart func() []byte) {
	const mostAtOnce = 8
	part := make(chan []byte, 1)
	go func() { part <- makePart() }()
	o.pending = append(o.pending, part)
	o.flush(min(runtime.GOMAXPROCS(0), mostAtOnce))
}

func (o *orderedWriter) flush(leave int) {
	for ; len(o.pending) > leave && o.err == nil; o.pending = o.pending[1:] {
		_, o.err = o.w.Write(<-o.pending[0])
	}
}

func appendShorts(data []byte, values ...int) []byte {
	for _, value := range values {
		data = binary.LittleEndian.AppendUint16(data, uint16(value))
	}
	return data
}

func gifHeader(size image.Point) []byte {
	const noGlobalPalette, repeatForEver = "\x70\x00\x00", "!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
	return append(appendShorts([]byte("GIF89a"), size.X, size.Y), noGlobalPalette+repeatForEver...)
}

func gifFrame(frame *image.NRGBA, ticks int) []byte {
	const control, ownPaletteOf256, indexBits, longestBlock = "!\xf9\x04\x00", 0x87, 8, 255
	palette, indices := quantize(frame.Pix)
	data := append(appendShorts([]byte(control), ticks), 0, 0, ',')
	data = append(appendShorts(data, 0, 0, frame.Rect.Dx(), frame.Rect.Dy()), ownPaletteOf256)
	for _, colour := range palette {
		data = append(data, colour[:]...)
	}
	var packed bytes.Buffer
	packer := lzw.NewWriter(&packed, lzw.LSB, indexBits)
	_, _ = packer.Write(indices) // a bytes.Buffer takes everything
	_ = packer.Close()
	data = append(data, indexBits)
	for block := range slices.Chunk(packed.Bytes(), longestBlock) {
		data = append(append(data, byte(len(block))), block...)
	}
	return append(data, 0)
}
