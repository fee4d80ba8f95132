package files

import (
	"context"
	"io"
	"strings"

	"github.com/vkscript/vkscript/runtime/arrayfile"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// Save waits for a buffer or an image, and saves it by the path's extension. A failure leaves an older file as it was.
func Save(ctx context.Context, path string, value gpu.Resource, opts arrayfile.SaveOptions) error {
	return arrayfile.Save(ctx, path, Item("", value), opts)
}

// SaveTable is Save for buffers and images by name, which go in .npz and .safetensors files.
func SaveTable[R gpu.Resource](ctx context.Context, path string, values map[string]R, opts arrayfile.SaveOptions) error {
	items := make([]arrayfile.Item, 0, len(values))
	for name, value := range values {
		items = append(items, Item(name, value))
	}
	return arrayfile.SaveTable(ctx, path, items, opts)
}

// Item describes a buffer or an image to package arrayfile.
func Item(name string, r gpu.Resource) arrayfile.Item {
	if buffer, ok := r.(*gpu.Buffer); ok {
		return arrayfile.Item{Name: name, Type: buffer.Type(), Shape: buffer.Shape(), Data: buffer}
	}
	image := r.(*gpu.Image)
	format := image.Format()
	item := arrayfile.Item{
		Name: name, Type: PixelFormat(format).Pixel(), Shape: image.Shape(), Data: image,
		Layered: image.Dims() == 3 || image.Layers() > 1, SRGB: format.SRGB,
	}
	if image.Dims() == 1 && !item.Layered {
		item.Shape = []int{1, image.Extent()[0]}
	}
	if format.IsPacked() {
		item.Type, item.Data = layout.Vector(layout.F32, 4), unpacked{image}
		if strings.HasSuffix(format.Name, "ui") {
			item.Type = layout.Vector(layout.U16, 4)
		}
	}
	return item
}

// unpacked saves an image whose channels share a word, with a number for each channel.
type unpacked struct{ image *gpu.Image }

func (u unpacked) Save(ctx context.Context, w io.Writer) error {
	plain, err := u.image.Device().Stream().WithContext(ctx).Unpacked(u.image)
	if err != nil {
		return err
	}
	defer plain.Free()
	return plain.(*gpu.Image).Save(ctx, w)
}

// PixelFormat describes an image's format to package arrayfile. A packed one has no channels, so nothing loads into it.
func PixelFormat(f *gpu.Format) arrayfile.PixelFormat {
	format := arrayfile.PixelFormat{Name: f.Name, Channels: f.Channels, Scalar: f.Scalar, Normalized: f.Normalized}
	if f.IsPacked() {
		format.Channels = 0
	}
	return format
}
