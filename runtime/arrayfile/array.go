package arrayfile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/units"
)

// Array is one array of an open file.
type Array struct {
	Name  string       // in a KindTable
	Type  *layout.Type // may be nil where Err is set
	Shape []int        // row-major; empty for a single number; a picture's is {height, width}
	Err   error        // why it cannot load; only Peek returns such arrays

	Stored      string   // the file's name for the type, where buffers have no such type
	StoredShape []int    // in numbers, where they are stored in blocks
	Channels    []string // of an OpenEXR picture: all of them, whichever were chosen
	Format      string   // of a picture, whose Type is one pixel
	Columns     []Column // of a CSV file: all of them, whichever were chosen

	file       *File
	data       io.ReaderAt
	start      int64                       // where in data the part to load begins
	partial    bool                        // only a part of the array is to load
	sequential bool                        // data must be read in order, in whole elements, by one goroutine
	verify     func(context.Context) error // checks the whole array against its checksum; may be nil
	release    func()                      // frees what reading data holds; may be nil
}

// Target is where an array loads to. It reads exactly as many bytes as the array has.
type Target interface {
	// Load may read in any order, from several goroutines.
	Load(ctx context.Context, r io.ReaderAt) error
	LoadStream(ctx context.Context, r io.Reader) error
}

// Len returns the number of elements.
func (a *Array) Len() int {
	count, _ := countOf(a.Shape, 1) // checked when Shape was set
	return count
}

// Size returns the number of bytes that Load delivers.
func (a *Array) Size() int64 {
	size, _ := a.Type.Bytes(a.Len())
	return int64(size)
}

// countOf returns the elements of a shape, and makes sure that their bytes can be counted.
func countOf(shape []int, elementSize int) (int, error) {
	if len(shape) > layout.MaxDims {
		return 0, fmt.Errorf("the shape has %d dimensions; the limit is %d", len(shape), layout.MaxDims)
	}
	count, nonzero := 1, max(elementSize, 1)
	for _, length := range shape {
		if length < 0 || length > math.MaxInt/nonzero {
			return 0, fmt.Errorf("the shape %s is not a possible size", units.List(shape))
		}
		count, nonzero = count*length, nonzero*max(length, 1)
	}
	return count, nil
}

func (a *Array) named(err error) error {
	if a.file.Kind != KindTable {
		return err
	}
	return fmt.Errorf("array '%s': %w", a.Name, err)
}

func (a *Array) failed(err error) error { return inFile(a.file.path, a.named(err)) }

// Part says which elements of an array to load, and in what shape. The zero value is all of them as they are.
type Part struct {
	// Offset and Count are in elements, in row-major order. Whole rows keep their shape; any other part is flat.
	Offset, Count *int
	Shape         []int
	// OutType and OutLen describe the buffer to load into, where there is one. An Offset alone then fills it,
	// and a file that names no type takes OutType.
	OutType *layout.Type
	OutLen  int
}

func (p Part) isWhole() bool {
	return p.Offset == nil && p.Count == nil && p.Shape == nil && p.OutType == nil
}

// Reshaped reports whether the options gave the array its shape.
func (f *File) Reshaped() bool { return f.opts.Part.Shape != nil }

// keepPart narrows the file's one array to a part.
func (f *File) keepPart(p Part) error {
	switch {
	case p.isWhole():
		return nil
	case f.Kind == KindImage:
		return errors.New("a picture loads whole into an image, with no 'offset', 'count' or 'shape'; buf:copy(image) fills a buffer")
	case len(f.Arrays) != 1:
		return fmt.Errorf("'offset', 'count', 'shape' and 'out' are for one array, not %d; choose it with 'names'", len(f.Arrays))
	}
	if err := f.Arrays[0].narrow(p); err != nil {
		return f.Arrays[0].named(err)
	}
	return nil
}

func (a *Array) narrow(p Part) error {
	if a.Err != nil {
		return a.Err
	}
	length, offset := a.Len(), *cmp.Or(p.Offset, new(0))
	count := length - offset
	if p.Count != nil {
		count = *p.Count
	} else if p.Offset != nil && p.OutType != nil {
		count = p.OutLen
	}
	_, isBlock := a.Type.Trailing()
	switch {
	case p.OutType != nil && !layout.Equal(a.Type, p.OutType):
		return fmt.Errorf("it holds %s, but out holds %s; type = out.type converts it", a.Type.Detail(), p.OutType.Detail())
	case offset < 0 || offset > length:
		return fmt.Errorf("offset %d is outside the %d elements", offset, length)
	case count < 0 || count > length-offset:
		return fmt.Errorf("%d elements from offset %d go past the end of the %d", count, offset, length)
	case p.OutType != nil && (count > p.OutLen || count < p.OutLen && (p.Count == nil || isBlock)):
		return fmt.Errorf("there are %d elements to load, but out has %d; 'offset' and 'count' choose a part", count, p.OutLen)
	case isBlock && count < length:
		return fmt.Errorf("%s is a whole block, which has no parts", a.Type)
	case count < length:
		a.Shape, a.partial = partShape(a.Shape, length, offset, count), true
		a.start += int64(offset) * int64(a.Type.Size)
	}
	if p.Shape != nil {
		if n, err := countOf(p.Shape, a.Type.Size); err != nil {
			return err
		} else if n != count {
			return fmt.Errorf("the shape %s has %d elements, but there are %d of %s", units.List(p.Shape), n, count, a.Type)
		}
		a.Shape = p.Shape
	}
	return nil
}

func partShape(shape []int, length, offset, count int) []int {
	if len(shape) > 1 {
		if row := length / shape[0]; offset%row == 0 && count%row == 0 {
			return append([]int{count / row}, shape[1:]...)
		}
	}
	return []int{count}
}

// Load delivers the array's bytes to dst. After an error dst may hold a part of them.
func (a *Array) Load(ctx context.Context, dst Target) error {
	if a.Err != nil {
		return a.failed(a.Err)
	}
	if a.file.opts.Peek {
		return a.failed(errors.New("the file was opened only to peek"))
	}
	if a.release != nil {
		defer a.release()
	}
	if a.Size() == 0 {
		return nil
	}
	checks, checkCtx := errgroup.WithContext(ctx)
	if a.verify != nil {
		checks.Go(func() error { return a.verify(checkCtx) })
	}
	var err error
	data := io.NewSectionReader(watched{ctx, a.data, a.file.opts.Progress}, a.start, a.Size())
	if a.sequential {
		err = dst.LoadStream(ctx, bufio.NewReaderSize(wholeElements{data, a.Type.Size}, max(a.Type.Size, 4096)))
	} else {
		err = dst.Load(ctx, data)
	}
	checks.Go(func() error { return err })
	if err := checks.Wait(); err != nil {
		return a.failed(err)
	}
	return nil
}

// ExpectLoad adds all the file's arrays to the total of its Progress.
func (f *File) ExpectLoad() {
	for _, a := range f.Arrays {
		f.opts.Progress.Expect(a.Size())
	}
}
