// Package files loads files into buffers and images, and saves them. Package arrayfile has the formats.
//
//	x, err := files.LoadBuffer(ctx, device, "x.npy", files.Options{})
//	err = files.Save(ctx, "x.csv", x, arrayfile.SaveOptions{})
package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/vkscript/vkscript/runtime/arrayfile"
	"github.com/vkscript/vkscript/runtime/gpu"
)

// Options say how to load a file. The zero value loads all of it as it is.
type Options struct {
	Read arrayfile.Options
	// Buffer is for each new buffer. An image takes only its Name.
	Buffer gpu.BufferOptions
}

// LoadBuffer loads a file of one array, such as a .npy or a .csv.
func LoadBuffer(ctx context.Context, device *gpu.Device, path string, opts Options) (*gpu.Buffer, error) {
	buffers, err := load[*gpu.Buffer](ctx, device, path, opts, arrayfile.KindArray, "one array")
	return buffers[""], err
}

// LoadTable loads a file of arrays by name, such as a .npz or a .safetensors.
func LoadTable(ctx context.Context, device *gpu.Device, path string, opts Options) (map[string]*gpu.Buffer, error) {
	return load[*gpu.Buffer](ctx, device, path, opts, arrayfile.KindTable, "arrays by name")
}

// LoadImage loads a picture.
func LoadImage(ctx context.Context, device *gpu.Device, path string, opts Options) (*gpu.Image, error) {
	images, err := load[*gpu.Image](ctx, device, path, opts, arrayfile.KindImage, "a picture")
	return images[""], err
}

// load returns the arrays of a file of this kind by name. An array that is alone has the empty name.
func load[R gpu.Resource](ctx context.Context, device *gpu.Device, path string, opts Options, kind arrayfile.Kind, noun string) (map[string]R, error) {
	file, err := arrayfile.Open(ctx, path, opts.Read)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	if file.Kind != kind {
		return nil, fmt.Errorf("%s does not hold %s", path, noun)
	}
	resources, err := LoadNew(ctx, device.Stream().WithContext(ctx), file, opts.Buffer)
	if err != nil {
		return nil, err
	}
	named := make(map[string]R, len(resources))
	for i, r := range resources {
		named[file.Arrays[i].Name] = r.(R)
	}
	return named, nil
}

// LoadNew makes a buffer or an image for each array of an open file, and fills it through a recorder.
// A failure frees them all at once, since they may be large.
func LoadNew(ctx context.Context, to gpu.Recorder, file *arrayfile.File, opts gpu.BufferOptions) ([]gpu.Resource, error) {
	file.ExpectLoad()
	var made []gpu.Resource
	for _, a := range file.Arrays {
		r, err := newResource(to.Device(), a, opts)
		if err == nil {
			made = append(made, r)
			err = a.Load(ctx, target{to, r})
		}
		if err != nil {
			for _, r := range made {
				r.Free()
			}
			return nil, err
		}
	}
	return made, nil
}

func newResource(device *gpu.Device, a *arrayfile.Array, opts gpu.BufferOptions) (gpu.Resource, error) {
	if opts.Name != "" && a.Name != "" {
		opts.Name += "."
	}
	opts.Name += a.Name
	if a.Format == "" {
		return device.NewBuffer(a.Type, a.Shape, opts)
	}
	if opts.Memory != gpu.MemoryDevice {
		return nil, errors.New("option 'memory' is for buffers, and a picture loads as an image")
	}
	format, err := gpu.ParseFormat(a.Format)
	if err != nil {
		return nil, err
	}
	return device.NewImage(format, []int{a.Shape[1], a.Shape[0]}, gpu.ImageOptions{Name: opts.Name})
}

// LoadInto fills a buffer or an image from a file of one array, through a recorder.
// It returns what it filled: out, or a view of it where the options give a smaller count or another shape.
func LoadInto(ctx context.Context, to gpu.Recorder, out gpu.Resource, path string, opts arrayfile.Options) (gpu.Resource, error) {
	file, err := arrayfile.Open(ctx, path, For(out, opts))
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	return Fill(ctx, to, out, file)
}

// For returns the options with which to open a file that will fill out.
func For(out gpu.Resource, opts arrayfile.Options) arrayfile.Options {
	switch out := out.(type) {
	case *gpu.Buffer:
		opts.Part.OutType, opts.Part.OutLen = out.Type(), out.Len()
	case *gpu.Image:
		opts.OutFormat = PixelFormat(out.Format())
	}
	return opts
}

// Fill is LoadInto for a file that was opened with the options that For returns.
func Fill(ctx context.Context, to gpu.Recorder, out gpu.Resource, file *arrayfile.File) (gpu.Resource, error) {
	filled, err := partToFill(out, file)
	if err != nil {
		return nil, err
	}
	file.ExpectLoad()
	return filled, file.Arrays[0].Load(ctx, target{to, filled})
}

func partToFill(out gpu.Resource, file *arrayfile.File) (gpu.Resource, error) {
	a := file.Arrays[0]
	switch out := out.(type) {
	case *gpu.Image:
		if a.Format != out.Format().Name || out.Layers() > 1 || out.Extent() != [3]int{a.Shape[1], a.Shape[0], 1} {
			return nil, fmt.Errorf("the picture is %s %dx%d, but out is %s", a.Format, a.Shape[1], a.Shape[0], out.Signature())
		}
	case *gpu.Buffer:
		if a.Len() < out.Len() || file.Reshaped() && !slices.Equal(a.Shape, out.Shape()) {
			start, err := out.Slice(0, a.Len())
			if err != nil {
				return nil, err
			}
			return start.View(out.Type(), a.Shape)
		}
	}
	return out, nil
}

// target loads through a recorder, which has its own context.
type target struct {
	recorder gpu.Recorder
	dst      gpu.Resource
}

func (t target) Load(_ context.Context, r io.ReaderAt) error { return t.recorder.Load(t.dst, r) }

func (t target) LoadStream(_ context.Context, r io.Reader) error {
	return t.recorder.LoadStream(t.dst, r)
}
