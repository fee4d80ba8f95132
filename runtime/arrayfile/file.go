// Package arrayfile reads and writes files of numbers: .npy, .npz, .safetensors, .csv, .bin, .png and .jpg.
//
// Open describes a file's arrays, and each then loads as little-endian, row-major bytes into a Target,
// such as a buffer on a device. Only pictures are ever held whole in host memory.
package arrayfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/progress"
	"github.com/vkscript/vkscript/runtime/spell"
)

// Kind is what a file holds.
type Kind uint8

// The kinds of file.
const (
	KindArray Kind = iota + 1 // one array
	KindTable                 // arrays by name
	KindImage                 // one picture
)

// Options say how to read a file. The zero value reads all of it as it is.
// Errors call each field by its name in lower case.
type Options struct {
	As     string       // the format, where the extension does not tell it: "bin", "csv" and so on
	Type   *layout.Type // converts the numbers to this type; for .bin, the type of its bytes
	Names  []string     // of a KindTable: the arrays wanted; nil for all
	Format PixelFormat  // of a KindImage; the zero value is rgba8 or rgba16, as the picture needs
	CSV    CSVOptions

	// OutType and OutFormat are those of the buffer or image to load into. They stand in for Format, and for Type
	// where the file names no type itself.
	OutType   *layout.Type
	OutFormat PixelFormat

	// Peek describes the arrays without reading their data, and keeps those that cannot load, with their Err.
	Peek     bool
	Progress *progress.Counter // of bytes; may be nil
}

// File is an open file of arrays.
type File struct {
	Kind   Kind
	Arrays []*Array // exactly one, unless Kind is KindTable

	path    string
	opts    Options
	content *io.SectionReader
	closers []io.Closer
}

// format is one kind of file, by its extension.
type format struct {
	name string
	kind Kind
	open func(context.Context, *File) ([]*Array, error)
	save func(context.Context, io.Writer, []Item, SaveOptions) error
}

var formats = []format{
	{"npy", KindArray, openNPY, saveNPY},
	{"csv", KindArray, openCSV, saveCSV},
	{"tsv", KindArray, openCSV, saveTSV},
	{"bin", KindArray, openBin, saveBin},
	{"npz", KindTable, openNPZ, saveNPZ},
	{"safetensors", KindTable, openSafetensors, saveSafetensors},
	{"png", KindImage, openImage, savePNG},
	{"jpg", KindImage, openImage, saveJPEG},
	{"jpeg", KindImage, openImage, saveJPEG},
}

func (f format) isText() bool { return f.name == "csv" || f.name == "tsv" }

func formatOf(path, as string) (format, error) {
	name, known := as, make([]string, len(formats))
	if as == "" {
		name = filepath.Ext(path)
	}
	name = strings.ToLower(strings.TrimPrefix(name, "."))
	for i, f := range formats {
		if f.name == name {
			return f, nil
		}
		known[i] = f.name
	}
	if as != "" {
		return format{}, spell.Unknown("format", as, known)
	}
	if near := spell.Nearest(name, known); near != "" && near != "bin" {
		return format{}, fmt.Errorf("unknown extension '.%s'; did you mean '.%s'? Else name the format, as in as = \"bin\"", name, near)
	}
	return format{}, fmt.Errorf("the name ends in none of .%s; name the format, as in as = \"bin\"", strings.Join(known, ", ."))
}

// Open checks a file and describes its arrays. Whatever a header claims is checked against the file's size first.
// The context must last until the arrays have loaded.
func Open(ctx context.Context, path string, opts Options) (*File, error) {
	f := &File{path: path, opts: opts}
	if err := f.open(ctx); err != nil {
		_ = f.Close()
		return nil, inFile(path, err)
	}
	return f, nil
}

// inFile puts the path before an error, once.
func inFile(path string, err error) error {
	if failed, ok := err.(*fs.PathError); ok && failed.Path == path {
		err = failed.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

func (f *File) open(ctx context.Context) error {
	info, err := os.Stat(f.path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() { // before opening, which would wait on a pipe
		return errors.New("this is a folder, a pipe or a device, not a file")
	}
	format, err := formatOf(f.path, f.opts.As)
	if err != nil {
		return err
	}
	if err := f.opts.check(format); err != nil {
		return err
	}
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	f.closers = append(f.closers, file)
	if info, err = file.Stat(); err != nil { // a save may have replaced it meanwhile
		return err
	}
	if info.Size() == 0 && format.name != "bin" {
		return errors.New("the file is empty")
	}
	f.Kind, f.content = format.kind, io.NewSectionReader(file, 0, info.Size())
	if f.Arrays, err = format.open(ctx, f); err != nil {
		return err
	}
	if err := f.keepNamed(); err != nil {
		return err
	}
	return f.prepareArrays()
}

func (o Options) check(f format) error {
	csv := o.CSV.given()
	switch {
	case o.Names != nil && f.isText():
		return errors.New("option 'names' is for .npz and .safetensors files; choose from this one with 'columns'")
	case o.Names != nil && f.kind != KindTable:
		return notFor("names", ".npz and .safetensors", f)
	case o.Format.Name != "" && f.kind != KindImage:
		return notFor("format", ".png and .jpg", f)
	case o.OutFormat.Name != "" && f.kind != KindImage:
		return fmt.Errorf("an image takes a picture, not a .%s file; load that as a buffer, and use image:copy(buf)", f.name)
	case o.Type != nil && f.kind == KindImage:
		return errors.New("a picture has no 'type'; give a 'format', such as \"rgba32f\"")
	case csv != "" && !f.isText():
		return notFor(csv, ".csv", f)
	}
	return nil
}

func notFor(option, formats string, f format) error {
	return fmt.Errorf("option '%s' is for %s files, not .%s", option, formats, f.name)
}

// keepNamed narrows Arrays to the names that were asked for.
func (f *File) keepNamed() error {
	byName, known := make(map[string]*Array, len(f.Arrays)), make([]string, len(f.Arrays))
	for i, a := range f.Arrays {
		if byName[a.Name] != nil {
			return fmt.Errorf("two arrays have the name '%s'", a.Name)
		}
		byName[a.Name], known[i] = a, a.Name
	}
	if f.opts.Names == nil {
		return nil
	}
	f.Arrays = nil
	for _, name := range slices.Compact(slices.Sorted(slices.Values(f.opts.Names))) {
		if byName[name] == nil {
			return spell.Unknown("array", name, known)
		}
		f.Arrays = append(f.Arrays, byName[name])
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
	if o.Type != nil {
		return o.Type
	} else if o.OutType != nil {
		return o.OutType
	}
	return fallback
}
