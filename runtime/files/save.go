package files

import (
	"context"

	"github.com/vkscript/vkscript/runtime/arrayfile"
	"github.com/vkscript/vkscript/runtime/gpu"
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
	extent := image.Extent()
	shape := []int{extent[2], extent[1], extent[0]}
	if image.Dims() < 3 {
		shape = shape[1:]
	}
	return arrayfile.Item{Name: name, Type: PixelFormat(image.Format()).Pixel(), Shape: shape, Data: image, Layered: image.Dims() == 3}
}

// PixelFormat describes an image's format to package arrayfile.
func PixelFormat(f *gpu.Format) arrayfile.PixelFormat {
	return arrayfile.PixelFormat{Name: f.Name, Channels: f.Channels, Scalar: f.Scalar, Normalized: f.Normalized}
}
