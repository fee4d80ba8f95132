// Package arrayfile reads and writes files of numbers: arrays, tables of arrays and pictures. formats.go lists them.
//
// Open describes a file's arrays, and each then loads as little-endian, row-major bytes into a Target,
// such as a buffer on a device. Only pictures are ever held whole in host memory.
package arrayfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/progress"
	"github.com/vkscript/vkscript/runtime/spell"
)

// Options say how to read a file. The zero value reads all of it as it is.
// Errors call each field by its name in lower case.
type Options struct {
	As       string       // the format, where the extension does not tell it: "bin", "csv" and so on
	Type     *layout.Type // converts the numbers to this type; for .bin, the type of its bytes
	Names    []string     // of a KindTable: the arrays wanted; nil for all
	Format   PixelFormat  // of a KindImage; the zero value is the one that the picture needs
	Channels []string     // .exr: up to four to load; nil is R, G, B and A
	Page     int          // .tif: from 1; 0 is the only one
	CSV      CSVOptions

	Part Part

	// OutFormat is that of the image to load into. It stands in for Format.
	OutFormat PixelFormat

	// Peek describes the arrays without reading their data, and keeps those that cannot load, with their Err.
	Peek     bool
	Progress *progress.Counter // of bytes; may be nil
	Stdin    io.Reader         // what the path Standard reads; nil is the process's
	OnFile   func(path string) // hears of each file before it is opened; may be nil
}

// File is an open file of arrays.
type File struct {
	Kind   Kind
	Arrays []*Array // one for KindArray and KindImage
	// Metadata is what a KindTable says about itself: text, numbers, bools, and []any or map[string]any of those.
	Metadata map[string]any
	JSON     []byte // the text of a KindJSON

	path     string
	modified time.Time // zero for a pipe
	opts     Options
	content  *io.SectionReader
	closers  []io.Closer
}

// Open checks a file and describes its arrays. Whatever a header claims is checked against the file's size first.
// The context must last until the arrays have loaded.
func Open(ctx context.Context, path string, opts Options) (*File, error) {
	f := &File{path: path, opts: opts, Metadata: map[string]any{}}
	if err := f.open(ctx); err != nil {
		_ = f.Close()
		return nil, inFile(path, err)
	}
	return f, nil
}

// Fail returns an error about the file's contents, with its name.
func (f *File) Fail(err error) error { return inFile(f.path, err) }

// inFile puts the path before an error, once. It leaves nil as it is.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := err.(*fs.PathError); ok && failed.Path == path {
		err = failed.Err
	}
	if path == Standard {
		path = `"-"`
	}
	return fmt.Errorf("%s: %w", path, err)
}

func (f *File) open(ctx context.Context) error {
	content, piped, err := f.contentOf(ctx, f.path)
	if err != nil {
		return err
	}
	format, err := formatOf(f.path, f.opts.As)
	if found, ok := formatByMagic(content); ok && piped && err != nil && f.opts.As == "" {
		format, err = found, nil
	}
	switch empty := content.Size() == 0 && format.name != "bin"; {
	case empty && piped:
		return errors.New("nothing came in; a pipe can be read only once")
	case err != nil:
		return err
	case empty:
		return errors.New("the file is empty")
	}
	if err := f.opts.check(format); err != nil {
		return err
	}
	f.Kind, f.content = format.kind, content
	f.Arrays, err = format.open(ctx, f)
	if err != nil {
		return err
	}
	if err := f.keepNamed(); err != nil {
		return err
	}
	if err := f.prepareArrays(); err != nil {
		return err
	}
	return f.keepPart(f.opts.Part)
}

func (o Options) check(f format) error {
	holds := func(kind Kind) func(format) bool { return func(f format) bool { return f.kind == kind } }
	csv := o.CSV.given()
	switch {
	case o.Names != nil && f.isCSV():
		return errors.New("option 'names' is for files of several arrays; choose from this one with 'columns'")
	case o.Names != nil && f.kind != KindTable:
		return f.notFor("names", holds(KindTable))
	case o.Format.Name != "" && f.kind != KindImage:
		return f.notFor("format", holds(KindImage))
	case o.OutFormat.Name != "" && f.kind != KindImage:
		return fmt.Errorf("an image takes a picture, not a .%s file; load that as a buffer, and use image:copy(buf)", f.name)
	case o.Type != nil && f.kind == KindImage:
		return errors.New("a picture has no 'type'; give a 'format', such as \"rgba32f\"")
	case f.kind == KindJSON && (o.Type != nil || !o.Part.isWhole()):
		return errors.New("JSON loads whole, as plain data, with no 'type', 'out' or part; vk.array makes a buffer of a list")
	case o.Channels != nil && !f.isEXR():
		return f.notFor("channels", format.isEXR)
	case o.Page != 0 && !f.isTIFF():
		return f.notFor("page", format.isTIFF)
	case csv != "" && !f.isCSV():
		return f.notFor(csv, format.isCSV)
	}
	return nil
}

func byName(arrays []*Array) (map[string]*Array, error) {
	named := make(map[string]*Array, len(arrays))
	for _, a := range arrays {
		if named[a.Name] != nil {
			return nil, fmt.Errorf("two arrays have the name '%s'", a.Name)
		}
		named[a.Name] = a
	}
	return named, nil
}

// keepNamed narrows Arrays to the names that were asked for.
func (f *File) keepNamed() error {
	named, err := byName(f.Arrays)
	if err != nil || f.opts.Names == nil {
		return err
	}
	f.Arrays = nil
	for _, name := range slices.Compact(slices.Sorted(slices.Values(f.opts.Names))) {
		if named[name] == nil {
			return spell.Unknown("array", name, slices.Sorted(maps.Keys(named)))
		}
		f.Arrays = append(f.Arrays, named[name])
	}
	return nil
}

func (f *File) prepareArrays() error {
	for _, a := range f.Arrays {
		a.file = f
		if a.Err == nil && f.opts.Type != nil && a.Type != f.opts.Type {
			a.Err = a.convert(f.opts.Type)
		}
		switch {
		case a.Err == nil || f.opts.Peek && f.Kind == KindTable:
		case f.opts.Names == nil && len(f.Arrays) > 1:
			return fmt.Errorf("%w; option 'names' loads the others", a.named(a.Err))
		default:
			return a.named(a.Err)
		}
	}
	return nil
}

// Close releases the file and any temporary files. Its arrays can no longer load.
func (f *File) Close() (err error) {
	for _, c := range f.closers {
		err = errors.Join(err, c.Close())
	}
	f.closers = nil
	return err
}

func openBin(_ context.Context, f *File) ([]*Array, error) {
	t := f.opts.ownType(layout.Raw)
	count, err := t.Count(int(f.content.Size()))
	if err != nil {
		return nil, err
	}
	return []*Array{{Type: t, Shape: []int{count}, data: f.content}}, nil
}

// ownType returns the type for a file that names none.
func (o Options) ownType(fallback *layout.Type) *layout.Type {
	return cmp.Or(o.Type, o.Part.OutType, fallback)
}
