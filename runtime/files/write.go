package files

import (
	"context"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/arrayfile"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/units"
)

// Write converts an array in host memory to a buffer's type, and writes it there from an offset in elements.
// An image takes its stored texels, all at once, in its own shape or flat.
func Write(ctx context.Context, to gpu.Recorder, dst gpu.Resource, offset int, array *arrayfile.Memory) error {
	element := Item("", dst).Type
	file, err := array.Open(element)
	if err != nil {
		return err
	}
	a := file.Arrays[0]
	switch whole := dst.(type) {
	case *gpu.Buffer:
		dst, err = whole.Slice(offset, a.Len())
	case *gpu.Image:
		err = checkTexels(whole, offset, array, a)
	}
	if err != nil {
		return err
	}
	return a.Load(ctx, target{to, dst})
}

// checkTexels compares an image with an array, as it was given and as texels.
func checkTexels(image *gpu.Image, offset int, given *arrayfile.Memory, texels *arrayfile.Array) error {
	format, want, shape := image.Format(), image.Shape(), texels.Shape
	if len(shape) > len(want) && shape[len(shape)-1] == 1 { // the one channel
		shape = shape[:len(shape)-1]
	}
	switch {
	case format.IsPacked():
		return fmt.Errorf("%s is packed; write to an image of floats, and convert that with resize", image.Signature())
	case offset != 0 || texels.Size() != int64(image.Size()) || len(shape) > 1 && !slices.Equal(shape, want):
		return fmt.Errorf("%s takes the shape %s of %s, not %s", image.Signature(), units.List(want), texels.Type, units.List(given.Shape))
	case format.Normalized && given.Type != layout.Of(format.Scalar):
		return fmt.Errorf("%s takes an array of its stored %s, not of %s; scale it to that type's whole range",
			image.Signature(), format.Scalar, given.Type)
	}
	return nil
}
