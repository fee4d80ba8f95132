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
	item := Item("", dst)
	file, err := array.Open(item.Type)
	if err != nil {
		return err
	}
	a := file.Arrays[0]
	switch whole := dst.(type) {
	case *gpu.Buffer:
		dst, err = whole.Slice(offset, a.Len())
	case *gpu.Image:
		shape := a.Shape
		if len(shape) > len(item.Shape) && shape[len(shape)-1] == 1 { // the one channel
			shape = shape[:len(shape)-1]
		}
		if offset != 0 || a.Size() != int64(whole.Size()) || len(shape) > 1 && !slices.Equal(shape, item.Shape) {
			err = fmt.Errorf("%s takes the shape %s of %s, not %s", whole.Signature(), units.List(item.Shape), item.Type, units.List(array.Shape))
		} else if stored := whole.Format().Scalar; whole.Format().Normalized && array.Type != layout.Of(stored) {
			err = fmt.Errorf("%s takes an array of its stored %s, not of %s; scale it to that type's whole range", whole.Signature(), stored, array.Type)
		}
	}
	if err != nil {
		return err
	}
	return a.Load(ctx, target{to, dst})
}
