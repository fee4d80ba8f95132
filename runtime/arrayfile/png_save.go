package arrayfile

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
)

// bandSize is about how many bytes of a picture one goroutine compresses at a time.
const bandSize = 512 << 10

// savePNG compresses bands of rows side by side. Package png takes one core, and tries five filters on every row.
func savePNG(ctx context.Context, w io.Writer, items []Item, opts SaveOptions) error {
	c, err := paint(ctx, items[0], opts.Bits, false)
	if err != nil {
		return err
	}
	if c.channels == 4 && c.opaque() {
		c.dropAlpha()
	}
	file := &pngWriter{w: &countingWriter{ctx: ctx, w: w}}
	file.begin(c)
	checksum := adler32.New()
	bands := pipeline[band]{take: func(b band) error {
		checksum.Write(b.filtered)
		for part := range slices.Chunk(b.deflated, 2*bandSize) { // one row can be longer than a chunk may be
			file.chunk("IDAT", part)
		}
		return file.err
	}}
	for y, rows := 0, max(1, bandSize/c.rowSize()); y < c.height; y += rows {
		if err := bands.add(func() band { return c.compress(y, min(y+rows, c.height)) }); err != nil {
			return err
		}
	}
	if err := bands.finish(); err != nil {
		return err
	}
	file.chunk("IDAT", checksum.Sum(nil))
	file.chunk("IEND", nil)
	return file.err
}

// dropAlpha leaves three of four channels.
func (c *canvas) dropAlpha() {
	kept := c.pix[:0]
	for rest := c.pix; len(rest) > 0; rest = rest[4*c.size:] {
		if kept = append(kept, rest[0], rest[1], rest[2]); c.size == 2 {
			kept = append(kept, rest[3], rest[4], rest[5])
		}
	}
	c.pix, c.channels = kept, 3
}

// pngWriter keeps its first error.
type pngWriter struct {
	w   io.Writer
	err error
}

func (p *pngWriter) begin(c canvas) {
	const zlibHeader = "\x78\x01"
	colourType := map[int]byte{1: 0, 3: 2, 4: 6}[c.channels]
	size := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(c.width)), uint32(c.height))
	_, p.err = io.WriteString(p.w, pngMagic)
	p.chunk("IHDR", append(size, byte(8*c.size), colourType, 0, 0, 0))
	p.chunk("IDAT", []byte(zlibHeader))
}

func (p *pngWriter) chunk(name string, data []byte) {
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(data))), []byte(name), data, make([]byte, crc32.Size))
	end := len(chunk) - crc32.Size
	binary.BigEndian.PutUint32(chunk[end:], crc32.ChecksumIEEE(chunk[4:end]))
	if p.err == nil {
		_, p.err = p.w.Write(chunk)
	}
}

// band is some rows of a PNG. Their deflated bytes end on a whole byte, so those of the next band can follow.
type band struct{ filtered, deflated []byte }

// compress stores each byte as its difference from the one above. That one filter packs about as well as a choice of all.
func (c canvas) compress(first, end int) band {
	const filterUp = 2
	rowSize := c.rowSize()
	filtered := make([]byte, 0, (end-first)*(1+rowSize))
	for y := first; y < end; y++ {
		filtered = append(append(filtered, filterUp), c.pix[y*rowSize:][:rowSize]...)
		row := filtered[len(filtered)-rowSize:]
		for i, above := range c.pix[max(y-1, 0)*rowSize : y*rowSize] {
			row[i] -= above
		}
	}
	deflated := bytes.NewBuffer(make([]byte, 0, len(filtered)/2))
	w, _ := flate.NewWriter(deflated, flate.DefaultCompression) // the level is valid, and a Buffer takes all
	_, _ = w.Write(filtered)
	if end < c.height {
		_ = w.Flush()
	} else {
		_ = w.Close()
	}
	return band{filtered, deflated.Bytes()}
}
