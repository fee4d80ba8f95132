package arrayfile

import (
	"context"
	"io"
	"slices"
	"unsafe"
)

const (
	// shortestRun is the fewest bytes that are worth a read of their own.
	shortestRun = 2 << 10
	// tileSize is how many bytes are reordered at once.
	tileSize = 1 << 20
)

// rowMajor reads a column-major array in row-major order, in time that grows with its size and in bounded memory.
// It reorders a band of rows at a time, tile by tile, into a spool. One goroutine may use it.
type rowMajor struct {
	ctx   context.Context
	src   io.ReaderAt
	shape []int // two dimensions at least, each longer than 1
	size  int   // of an element

	band               spool
	bandStart, bandEnd int64 // which bytes of the result the band holds
	in, out            []byte
}

func (r *rowMajor) ReadAt(p []byte, offset int64) (int, error) {
	for rest := p; len(rest) > 0; {
		if offset < r.bandStart || offset >= r.bandEnd {
			if err := r.fillBand(offset); err != nil {
				return 0, err
			}
		}
		n := min(int64(len(rest)), r.bandEnd-offset)
		if err := readAt(&r.band, rest[:n], offset-r.bandStart); err != nil {
			return 0, err
		}
		rest, offset = rest[n:], offset+n
	}
	return len(p), nil
}

func (r *rowMajor) release() {
	_ = r.band.Close()
	r.bandStart, r.bandEnd, r.in, r.out = 0, 0, nil, nil
}

// fillBand reorders the rows from the one that holds this byte of the result.
func (r *rowMajor) fillBand(offset int64) error {
	rowSize := strides(reversed(r.shape), r.size)[len(r.shape)-1]
	firstRow := int(offset / int64(rowSize))
	if firstRow >= r.shape[0] {
		return io.EOF
	}
	band := slices.Clone(r.shape)
	band[0] = min(max(tileSize/rowSize, shortestRun/r.size), r.shape[0]-firstRow)
	r.bandStart, r.bandEnd = int64(firstRow)*int64(rowSize), 0

	tile := tileFor(band, tileSize/r.size)
	counts, extent := make([]int, len(band)), make([]int, len(band))
	for d := range band {
		counts[d] = (band[d] + tile[d] - 1) / tile[d]
	}
	corner := make([]int, len(band))
	for position, more := make([]int, len(band)), true; more; more = advance(position, counts) {
		for d := range band {
			corner[d] = position[d] * tile[d]
			extent[d] = min(tile[d], band[d]-corner[d])
		}
		if err := r.moveTile(band, firstRow, corner, extent); err != nil {
			return err
		}
	}
	r.bandEnd = r.bandStart + int64(band[0])*int64(rowSize)
	return nil
}

func (r *rowMajor) moveTile(band []int, firstRow int, corner, extent []int) error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	count, _ := countOf(extent, r.size)
	bytes := count * r.size
	r.in, r.out = slices.Grow(r.in[:0], bytes)[:bytes], slices.Grow(r.out[:0], bytes)[:bytes]
	err := eachRun(r.in, r.shape, corner, extent, r.size, func(run []byte, offset int64) error {
		return readAt(r.src, run, offset+int64(firstRow*r.size))
	})
	if err != nil {
		return err
	}
	reverseAxes(r.out, r.in, extent, r.size)
	return eachRun(r.out, reversed(band), reversed(corner), reversed(extent), r.size, func(run []byte, offset int64) error {
		_, err := r.band.WriteAt(run, offset)
		return err
	})
}

// tileFor returns a box of about this many elements whose runs are long in both orders.
func tileFor(shape []int, elements int) []int {
	tile := slices.Repeat([]int{1}, len(shape))
	first, last := 0, len(shape)-1
	for turn := 0; 1<<turn < elements && first <= last; {
		d := first
		if turn%2 == 1 {
			d = last
		}
		switch {
		case tile[d] < shape[d]:
			tile[d] = min(2*tile[d], shape[d])
			turn++
		case d == first:
			first++
		default:
			last--
		}
	}
	return tile
}

// eachRun visits the pieces of a box that are contiguous in a column-major array, each with its offset there.
// The box's own bytes, in data, are column-major too.
func eachRun(data []byte, shape, corner, extent []int, size int, visit func(run []byte, offset int64) error) error {
	stride, split := strides(shape, size), 0
	for split < len(shape)-1 && extent[split] == shape[split] {
		split++
	}
	position := make([]int, len(shape))
	for run := range slices.Chunk(data, extent[split]*stride[split]) {
		offset := 0
		for d := range shape {
			offset += (corner[d] + position[d]) * stride[d]
		}
		if err := visit(run, int64(offset)); err != nil {
			return err
		}
		advance(position[split+1:], extent[split+1:])
	}
	return nil
}

// reverseAxes writes a column-major box of elements of 1, 2, 4, 8 or 16 bytes in row-major order.
func reverseAxes(dst, src []byte, extent []int, size int) {
	switch size {
	case 1:
		reverseAxesOf[[1]byte](dst, src, extent)
	case 2:
		reverseAxesOf[[2]byte](dst, src, extent)
	case 4:
		reverseAxesOf[[4]byte](dst, src, extent)
	case 8:
		reverseAxesOf[[8]byte](dst, src, extent)
	default:
		reverseAxesOf[[16]byte](dst, src, extent)
	}
}

// reverseAxesOf transposes the first and last dimensions at each position of those between.
func reverseAxesOf[T any](dstBytes, srcBytes []byte, extent []int) {
	count, last := len(srcBytes)/int(unsafe.Sizeof(*new(T))), len(extent)-1
	dst, src := unsafe.Slice((*T)(unsafe.Pointer(&dstBytes[0])), count), unsafe.Slice((*T)(unsafe.Pointer(&srcBytes[0])), count)
	srcStride, dstStride := strides(extent, 1), reversed(strides(reversed(extent), 1))
	for position, more := make([]int, last), true; more; more = advance(position[1:], extent[1:last]) {
		from, to := 0, 0
		for d, i := range position {
			from, to = from+i*srcStride[d], to+i*dstStride[d]
		}
		transpose(dst[to:], src[from:], extent[0], extent[last], dstStride[0], srcStride[last])
	}
}

// transpose takes a few columns at a time, so that the lines of cache that it reads from stay there.
func transpose[T any](dst, src []T, rows, columns, rowStride, columnStride int) {
	const atOnce = 8
	for first := 0; first < columns; first += atOnce {
		width := min(atOnce, columns-first)
		for row := range rows {
			out, from := dst[row*rowStride+first:][:width], first*columnStride+row
			for i := range out {
				out[i] = src[from]
				from += columnStride
			}
		}
	}
}

// advance steps to the next position, the first dimension fastest, and reports false after the last.
func advance(position, counts []int) bool {
	for d := range position {
		position[d]++
		if position[d] < counts[d] {
			return true
		}
		position[d] = 0
	}
	return false
}

// strides returns the bytes between neighbours along each dimension of a column-major array.
func strides(shape []int, size int) []int {
	stride := make([]int, len(shape))
	for d, length := range shape {
		stride[d], size = size, size*length
	}
	return stride
}

func reversed(list []int) []int {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}
