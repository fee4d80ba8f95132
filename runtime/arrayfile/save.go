package arrayfile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/vkscript/vkscript/runtime/internal/atomicfile"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/progress"
	"github.com/vkscript/vkscript/runtime/units"
)

// Source is where an array's bytes come from, such as a buffer on a device.
type Source interface {
	// Save writes all the bytes to w, in order.
	Save(ctx context.Context, w io.Writer) error
}

type sourceFunc func(ctx context.Context, w io.Writer) error

func (f sourceFunc) Save(ctx context.Context, w io.Writer) error { return f(ctx, w) }

// Item is an array to save. An image is one of pixels, with the shape {height, width}.
type Item struct {
	Name  string // in a KindTable
	Type  *layout.Type
	Shape []int
	Data  Source
	// Layered marks an image with depth or layers, whose width must not be taken for channels.
	Layered bool
	// SRGB marks an image of four channels whose colours are stored with a gamma, which a picture of floats has not.
	SRGB bool
}

// SaveOptions say how to write a file. Errors call each field by its name in lower case.
type SaveOptions struct {
	As       string            // the format, where the extension does not tell it
	Columns  []string          // .csv: the names for a header line
	Compress bool              // .npz: deflate the arrays
	Quality  int               // .jpg: 1 to 100; 0 stands for 90
	Bits     int               // .png, .tif: 8 or 16 bits for each float; in a .png, 0 stands for 8
	Complex  bool              // a last dimension of 2 is written as complex numbers
	Metadata map[string]string // .safetensors

	Progress *progress.Counter // of bytes; may be nil
	Stdout   io.Writer         // what the paths Standard and /dev/stdout write to; nil is the process's
}

// Save writes one array, or a picture. The old file stays unless the new one is complete.
func Save(ctx context.Context, path string, item Item, opts SaveOptions) error {
	return save(ctx, path, []Item{item}, false, opts)
}

// SaveTable is Save for named arrays, which go in .npz and .safetensors files.
func SaveTable(ctx context.Context, path string, items []Item, opts SaveOptions) error {
	return save(ctx, path, slices.Clone(items), true, opts)
}

func save(ctx context.Context, path string, items []Item, table bool, opts SaveOptions) error {
	format, err := formatOf(path, opts.As)
	if err == nil {
		err = opts.check(format, table)
	}
	if err == nil {
		err = prepareItems(items, opts.Progress)
	}
	if err == nil {
		err = opts.write(path, func(w io.Writer) error { return format.save(ctx, w, items, opts) })
	}
	return inFile(path, err)
}

// write gives fill a buffered writer to a file, or to standard output.
func (o SaveOptions) write(path string, fill func(io.Writer) error) error {
	const stdoutDescriptor = 1
	buffer := func(w io.Writer) error {
		buffered := bufio.NewWriterSize(w, 64<<10)
		if err := fill(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	}
	if descriptor, _ := atomicfile.Descriptor(path); path == Standard || descriptor == stdoutDescriptor {
		return buffer(cmp.Or[io.Writer](o.Stdout, os.Stdout))
	}
	return atomicfile.Write(path, buffer)
}

// checkTakenBy refuses an option that is for other formats.
func (o SaveOptions) checkTakenBy(f format) error {
	given := map[string]bool{
		"columns": o.Columns != nil, "compress": o.Compress, "bits": o.Bits != 0, "quality": o.Quality != 0,
		"complex": o.Complex, "metadata": o.Metadata != nil,
	}
	for _, option := range slices.Sorted(maps.Keys(given)) {
		takes := func(f format) bool { return slices.Contains(f.options, option) }
		if given[option] && !takes(f) {
			return f.notFor(option, takes)
		}
	}
	return nil
}

func (o SaveOptions) check(f format, table bool) error {
	switch {
	case f.save == nil:
		return fmt.Errorf("arrays cannot be saved as .%s; use .npy, .npz or .safetensors", f.name)
	case table && f.kind != KindTable:
		return fmt.Errorf("a .%s file holds one array; a table of them goes in .npz or .safetensors", f.name)
	case !table && f.kind == KindTable:
		return fmt.Errorf("a .%s file holds arrays by name; give a table, such as {x = buf}", f.name)
	case o.Quality < 0 || o.Quality > 100:
		return fmt.Errorf("quality must be from 1 to 100, got %d", o.Quality)
	case o.Bits != 0 && o.Bits != 8 && o.Bits != 16:
		return fmt.Errorf("bits must be 8 or 16, got %d", o.Bits)
	}
	return o.checkTakenBy(f)
}

// prepareItems puts the items in order of name, and makes each count its bytes, so that a short one spoils no file.
func prepareItems(items []Item, counter *progress.Counter) error {
	slices.SortFunc(items, func(a, b Item) int { return cmp.Compare(a.Name, b.Name) })
	for i, item := range items {
		if i > 0 && item.Name == items[i-1].Name {
			return item.named(errors.New("two arrays have this name"))
		} else if !utf8.ValidString(item.Name) || slices.Contains([]byte(item.Name), 0) {
			return fmt.Errorf("the name %q is not UTF-8 text", item.Name)
		}
		if _, err := countOf(item.Shape, item.Type.Size); err != nil {
			return err
		}
		counter.Expect(item.size())
		items[i].Data = sourceFunc(func(ctx context.Context, w io.Writer) error {
			out := &countingWriter{ctx: ctx, w: w, progress: counter}
			if err := item.Data.Save(ctx, out); err != nil {
				return err
			} else if out.bytes != item.size() {
				return fmt.Errorf("the shape %s of %s needs %d bytes, but got %d", units.List(item.Shape), item.Type, item.size(), out.bytes)
			}
			return nil
		})
	}
	return nil
}

type countingWriter struct {
	ctx      context.Context
	w        io.Writer
	progress *progress.Counter
	bytes    int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, context.Cause(c.ctx)
	}
	n, err := c.w.Write(p)
	c.bytes += int64(n)
	c.progress.Advance(n)
	return n, err
}

func (item Item) named(err error) error { return fmt.Errorf("array '%s': %w", item.Name, err) }

func (item Item) size() int64 {
	count, _ := countOf(item.Shape, 1)
	size, _ := item.Type.Bytes(count)
	return int64(size)
}

// asScalars returns the item as unpadded numbers of one type, where a vector, matrix or struct is a last dimension.
// store, unless nil, picks the scalar that the file keeps.
func (item Item) asScalars(store func(layout.Scalar) layout.Scalar) (Item, error) {
	from, err := elementOf(item.Type)
	if err != nil {
		return item, err
	}
	s := from.numbers[0].Scalar
	if i := slices.IndexFunc(from.numbers, func(n layout.Number) bool { return n.Scalar != s }); i >= 0 {
		return item, fmt.Errorf("%s mixes %s and %s, so it fits only a .csv or .bin file", item.Type, s, from.numbers[i].Scalar)
	}
	if store != nil {
		s = store(s)
	}
	plain := item
	plain.Type = layout.Of(s)
	if len(from.numbers) > 1 {
		plain.Shape = append(slices.Clone(item.Shape), len(from.numbers))
	}
	if to := packed(s, len(from.numbers)); !to.equal(from) {
		plain.Data = item.recoded(from, to)
	}
	return plain, nil
}

// complexShape returns the shape of an item of scalars whose last dimension holds the two parts of complex numbers.
func (item Item) complexShape() ([]int, error) {
	last := len(item.Shape) - 1
	if last < 0 || item.Shape[last] != 2 || !item.Type.Scalar.IsFloat() {
		return nil, fmt.Errorf("complex numbers are floats with a last dimension of 2, not the shape %s of %s", units.List(item.Shape), item.Type)
	}
	return item.Shape[:last], nil
}

// eachRun visits the item's bytes in runs of whole elements, each with the position of its first.
func (item Item) eachRun(ctx context.Context, visit func(run []byte, first int64) error) error {
	size := item.Type.Size
	w := &runWriter{visit: visit, size: size, run: make([]byte, 0, min(item.size(), int64(blockSize/size*size))+int64(size))}
	if err := item.Data.Save(ctx, w); err != nil {
		return err
	}
	return w.flush()
}

type runWriter struct {
	visit func(run []byte, first int64) error
	size  int
	run   []byte // its capacity is a whole number of elements
	first int64
}

func (w *runWriter) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		copied := copy(w.run[len(w.run):cap(w.run)], p[n:])
		w.run, n = w.run[:len(w.run)+copied], n+copied
		if len(w.run) == cap(w.run) {
			err = w.flush()
		}
	}
	return n, err
}

func (w *runWriter) flush() error {
	run, first := w.run, w.first
	w.run, w.first = run[:0], first+int64(len(run)/w.size)
	return w.visit(run, first)
}

func saveBin(ctx context.Context, w io.Writer, items []Item, _ SaveOptions) error {
	return items[0].Data.Save(ctx, w)
}
