package arrayfile

// Only OpenEXR's container is read and written here, around zlib. No sound Go library has its other compressions, so a
// program of OpenEXR's own undoes those, in a process that a damaged file cannot take us down with.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/klauspost/compress/zlib"
	"golang.org/x/sync/errgroup"

	"github.com/vkscript/vkscript/runtime/layout"
)

func openEXR(ctx context.Context, f *File) ([]*Array, error) {
	h, err := readEXRHeader(f.content)
	if err != nil {
		return nil, err
	}
	mostPerByte := deflateRatio / float64(h.pixelSize())
	if !h.isReadHere() {
		mostPerByte *= 64 // which the lossy compressions stay under
	}
	if err := f.checkPixels(h.width, h.height, mostPerByte); err != nil {
		return nil, err
	}
	chosen, err := h.choose(f.opts.Channels)
	if err != nil && (!f.opts.Peek || f.opts.Channels != nil) { // a peek is how to learn the names
		return nil, err
	}
	p := floatPicture{width: h.width, height: h.height}
	p.half = !slices.ContainsFunc(chosen[:], func(i int) bool { return i >= 0 && h.channels[i].scalar != layout.F16 })
	p.decode = func(pixels []floatPixel) error {
		if h.isReadHere() {
			return h.decode(ctx, f.content, chosen, pixels)
		}
		return h.decodeByProgram(ctx, f.content, chosen, pixels)
	}
	arrays, err := f.loadFloatPicture(p)
	if err == nil {
		arrays[0].Channels = h.channelNames()
	}
	return arrays, err
}

func (h exrHeader) isReadHere() bool {
	return h.compression == exrPlain || h.compression == exrZipRow || h.compression == exrZip
}

// decodeByProgram has exrmaketiled copy the picture with no compression, and reads the copy.
func (h exrHeader) decodeByProgram(ctx context.Context, content *io.SectionReader, chosen [4]int, pixels []floatPixel) error {
	program, err := exec.LookPath("exrmaketiled")
	if err != nil {
		return errors.New("its compression needs OpenEXR's program exrmaketiled on PATH (the package openexr); ZIP needs none")
	}
	folder, err := os.MkdirTemp("", "vkscript-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // nothing more can be done about it
	packed, plain := filepath.Join(folder, "packed.exr"), filepath.Join(folder, "plain.exr")
	if err := copyToFile(packed, content); err != nil {
		return err
	}
	output, err := exec.CommandContext(ctx, program, "-z", "none", packed, plain).CombinedOutput()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("exrmaketiled cannot read it (%w): %.300s", err, bytes.TrimSpace(bytes.ReplaceAll(output, []byte(packed), nil)))
	}
	file, err := os.Open(plain)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it was only read
	size, _ := file.Seek(0, io.SeekEnd)
	copied, err := readEXRHeader(io.NewSectionReader(file, 0, size))
	if err != nil {
		return err
	} else if copied.width != h.width || copied.height != h.height || !slices.Equal(copied.channels, h.channels) {
		return errors.New("its header is damaged: exrmaketiled finds another picture in it")
	}
	return copied.decode(ctx, io.NewSectionReader(file, 0, size), chosen, pixels)
}

func copyToFile(path string, content *io.SectionReader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.NewSectionReader(content, 0, content.Size()))
	return errors.Join(err, file.Close())
}

// decode reads the chunks on several goroutines. Of a picture with several levels of detail, the first is the full one.
func (h exrHeader) decode(ctx context.Context, content *io.SectionReader, chosen [4]int, pixels []floatPixel) error {
	across, down := (h.width+h.chunkWidth-1)/h.chunkWidth, (h.height+h.chunkHeight-1)/h.chunkHeight
	if int64(8*across*down) > content.Size() {
		return errCutShort
	}
	offsets := make([]byte, 8*across*down)
	if err := readAt(content, offsets, h.size); err != nil {
		return err
	}
	chunks, stopped := errgroup.WithContext(ctx)
	chunks.SetLimit(min(runtime.GOMAXPROCS(0), mostAtOnce))
	for i := 0; i < across*down && stopped.Err() == nil; i++ {
		chunks.Go(func() error {
			left, top := i%across*h.chunkWidth, i/across*h.chunkHeight
			width, height := min(h.chunkWidth, h.width-left), min(h.chunkHeight, h.height-top)
			place := []int{h.top + top}
			if h.tiled {
				place = []int{i % across, i / across, 0, 0}
			}
			data, err := readEXRChunk(content, int64(binary.LittleEndian.Uint64(offsets[8*i:])), place, width*height*h.pixelSize())
			for y := 0; y < height && err == nil; y++ {
				err = h.putRow(pixels[(top+y)*h.width+left:][:width], data[y*width*h.pixelSize():], chosen)
			}
			return err
		})
	}
	return cmp.Or(chunks.Wait(), context.Cause(ctx))
}

// readEXRChunk returns the size bytes of the chunk at an offset, which must start with these numbers.
func readEXRChunk(content *io.SectionReader, offset int64, place []int, size int) ([]byte, error) {
	errDamaged := fmt.Errorf("the picture is damaged at byte %d", offset)
	start := make([]byte, 4*len(place)+4)
	if err := readAt(content, start, offset); err != nil {
		return nil, err
	}
	stored := int32At(start, 4*len(place))
	for i, number := range place {
		if int32At(start, 4*i) != number || stored < 0 || stored > size {
			return nil, errDamaged
		}
	}
	if int64(stored) > content.Size() {
		return nil, errCutShort
	}
	data := make([]byte, stored)
	if err := readAt(content, data, offset+int64(len(start))); err != nil || stored == size { // as it is, where zlib gained nothing
		return data, err
	}
	inflater, err := zlib.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, errDamaged
	}
	differences := make([]byte, size)
	if _, err := io.ReadFull(inflater, differences); err != nil {
		return nil, errDamaged
	}
	if _, err := inflater.Read(make([]byte, 1)); err != io.EOF { // which compares the checksum
		return nil, errDamaged
	}
	data = make([]byte, size)
	previous := byte(128)
	for i, difference := range differences {
		previous += difference - 128
		data[exrBytePlace(i, size)] = previous
	}
	return data, nil
}

// exrBytePlace returns where the i-th byte that zlib sees belongs. It sees the even bytes first, and then the odd.
func exrBytePlace(i, size int) int {
	if half := (size + 1) / 2; i >= half {
		return 2*(i-half) + 1
	}
	return 2 * i
}

// putRow takes one row of a chunk. A missing colour is 0, and a missing alpha 1.
func (h exrHeader) putRow(pixels []floatPixel, data []byte, chosen [4]int) error {
	for x := range pixels {
		pixels[x][3] = 1
	}
	for i, channel := range h.channels {
		size := channel.scalar.Size()
		for part := range chosen {
			for x := 0; chosen[part] == i && x < len(pixels); x++ {
				value := layout.Float(data[x*size:], channel.scalar)
				pixels[x][part] = float32(value)
				if channel.scalar == layout.U32 && float64(pixels[x][part]) != value {
					return fmt.Errorf("channel '%s' has the integer %.0f, which an image of floats cannot hold", channel.name, value)
				}
			}
		}
		data = data[len(pixels)*size:]
	}
	return nil
}

// saveEXR writes zipped bands. It keeps them in a spool, since the table of their offsets comes first.
func saveEXR(ctx context.Context, w io.Writer, items []Item, _ SaveOptions) error {
	item, err := items[0].asPicture()
	if err != nil {
		return err
	}
	names, scalar := "RGBA"[:item.Shape[2]], layout.F32
	if len(names) == 1 {
		names = "Y"
	}
	if item.Type.Scalar == layout.F16 {
		scalar = layout.F16
	}
	h := exrHeader{width: item.Shape[1], height: item.Shape[0]}
	for i := range names { // backwards is the order of the alphabet, which the format asks for
		h.channels = append(h.channels, exrChannel{string(names[len(names)-1-i]), scalar})
	}
	start := h.bytes()
	first, chunks, size := len(start)+8*((h.height+exrRowsInZip-1)/exrRowsInZip), new(spool), int64(0)
	defer chunks.Close() //nolint:errcheck // it has been copied out
	zipping := pipeline[[]byte]{take: func(chunk []byte) error {
		start = binary.LittleEndian.AppendUint64(start, uint64(int64(first)+size))
		n, err := chunks.WriteAt(chunk, size)
		size += int64(n)
		return err
	}}
	err = item.eachBand(ctx, exrRowsInZip, func(band []float32, top int) error {
		return zipping.add(func() []byte { return h.zippedChunk(band, top) })
	})
	if err == nil {
		err = zipping.finish()
	}
	if err == nil {
		_, err = io.Copy(w, io.MultiReader(bytes.NewReader(start), io.NewSectionReader(chunks, 0, size)))
	}
	return err
}

func (h exrHeader) zippedChunk(band []float32, top int) []byte {
	count, scalar := len(h.channels), h.channels[0].scalar
	data := make([]byte, len(band)*scalar.Size())
	for i, value := range band {
		y, x, channel := i/count/h.width, i/count%h.width, count-1-i%count
		place := ((y*count+channel)*h.width + x) * scalar.Size()
		_ = layout.Put(data[place:], scalar, layout.Value{Kind: layout.ValueNumber, Number: float64(value)}) // it came as this type
	}
	differences, previous := make([]byte, len(data)), byte(128)
	for i := range differences {
		value := data[exrBytePlace(i, len(data))]
		differences[i], previous = value-previous+128, value
	}
	var zipped bytes.Buffer
	deflater := zlib.NewWriter(&zipped)
	_, _ = deflater.Write(differences) // to memory
	_ = deflater.Close()
	if zipped.Len() < len(data) {
		data = zipped.Bytes()
	}
	return append(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, uint32(top)), uint32(len(data))), data...)
}
