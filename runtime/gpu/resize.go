package gpu

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/texel"
)

// ResizeOptions configures [Recorder.Resize].
type ResizeOptions struct {
	// Format is that of the result; nil keeps the source's.
	Format *Format
	// Filter is as for [Recorder.ResizeInto].
	Filter Filter
}

// Resize returns a new image with the contents of src at another size, in another format, or both. A nil size keeps
// the source's. The result has the source's layers, and one level.
func (r Recorder) Resize(src *Image, size []int, opts ResizeOptions) (*Image, error) {
	if src == nil {
		return nil, errNoResource
	}
	if extent := src.Extent(); size == nil {
		size = extent[:src.Dims()]
	}
	if len(size) != src.Dims() {
		return nil, fmt.Errorf("%s takes a size of %d numbers, not %d", src.Signature(), src.Dims(), len(size))
	}
	isCube := src.IsCube() && size[0] == size[1]
	dst, err := src.dev.NewImage(cmp.Or(opts.Format, src.format), size, ImageOptions{Layers: src.Layers(), Cube: isCube})
	if err != nil {
		return nil, err
	}
	err = r.Discard(dst)
	if err == nil {
		err = r.ResizeInto(dst, src, opts.Filter)
	}
	if err != nil {
		dst.Free()
		return nil, err
	}
	return dst, nil
}

// Unpacked returns an image of a packed format as a new one with a number for each channel, and anything else as it is.
func (r Recorder) Unpacked(resource Resource) (Resource, error) {
	m, _ := resource.(*Image)
	if m == nil || !m.format.IsPacked() {
		return resource, nil
	}
	name := "rgba16ui"
	if m.format.IsFloat() {
		name = "rgba32f"
	}
	return r.Resize(m, nil, ResizeOptions{Format: texel.Named(name)})
}

// mostShrinking is how many texels one thread averages along an axis. Beyond that, an image shrinks in several steps.
const mostShrinking = 8

// ResizeInto fills the first level of dst from that of src, whatever their sizes. Linear filtering, the default,
// averages by area where it shrinks and interpolates where it grows; sRGB colours are mixed as linear ones.
// Formats that shaders see as floats convert to each other. Integers may become wider ones, and take the nearest texel.
func (r Recorder) ResizeInto(dst, src *Image, filter Filter) error {
	if dst == nil || src == nil {
		return errNoResource
	}
	dst, src = dst.levels(0, 1), src.levels(0, 1)
	if err := checkResize(dst, src, filter); err != nil {
		return fmt.Errorf("cannot resize %s into %s: %w", src.Signature(), dst.Signature(), err)
	}
	if !src.format.IsFloat() {
		filter = FilterNearest
	}
	from, between, isFar := src.Extent(), dst.Extent(), false
	for axis := range between {
		// A multiple of the final size keeps the mean exact: each final texel covers whole texels of this step.
		isFar = isFar || from[axis] > mostShrinking*between[axis]
		for from[axis] > mostShrinking*between[axis] {
			between[axis] *= mostShrinking
		}
	}
	if filter == FilterNearest || !isFar {
		return r.dispatchResize(dst, src, filter)
	}
	step, err := r.Resize(src, between[:src.Dims()], ResizeOptions{Format: texel.Named("rgba32f")})
	if err != nil {
		return err
	}
	if !r.isLate() {
		defer step.Free()
	}
	if err := r.betweenOwnKernels(step); err != nil {
		return err
	}
	return r.ResizeInto(dst, step, filter)
}

func checkResize(dst, src *Image, filter Filter) error {
	switch from, to := src.format, dst.format; {
	case filter > FilterLinear:
		return fmt.Errorf("unknown filter %d", filter)
	case dst.Dims() != src.Dims() || dst.Layers() != src.Layers():
		return errors.New("they need the same number of dimensions and of layers")
	case dst.overlaps(src.span):
		return errors.New("they overlap")
	case !src.image.Sampled || !dst.image.Storage:
		return errs.Unsupported("kernels on %s cannot read the one format or write the other", src.dev.info.Name)
	case from.IsFloat() && to.IsFloat():
		return nil
	case filter == FilterLinear:
		return errors.New("integers cannot be filtered linearly")
	case from.IsFloat() || to.IsFloat() || from.Scalar.IsSigned() != to.Scalar.IsSigned() || to.Bits(0) < from.Bits(0) || to.Bits(3) < from.Bits(3):
		return errors.New("integers convert only to integers that hold them all, and floats only to floats")
	case to.Scalar.Size() == 8:
		return errs.Unsupported("64-bit texels cannot be resized")
	}
	return nil
}

// GenerateMips fills each level of an image after the first from the one before it, as [Recorder.ResizeInto] does.
func (r Recorder) GenerateMips(m *Image) error {
	if m == nil {
		return errNoResource
	}
	for level := 1; level < m.Levels(); level++ {
		before := m.levels(level-1, 1)
		if level > 1 {
			if err := r.betweenOwnKernels(before); err != nil {
				return err
			}
		}
		if err := r.ResizeInto(m.levels(level, 1), before, FilterDefault); err != nil {
			return err
		}
	}
	return nil
}

// betweenOwnKernels orders two steps of one call, where the recorder would not.
func (r Recorder) betweenOwnKernels(written *Image) error {
	if r.Barriers() == BarriersAuto {
		return nil
	}
	return r.Barrier(Barrier{SrcStage: StageDispatch, DstStage: StageDispatch, Resources: []Resource{written}})
}

func (r Recorder) dispatchResize(dst, src *Image, filter Filter) error {
	kind := "uint"
	if src.format.IsFloat() {
		kind = "float"
	} else if src.format.Scalar.IsSigned() {
		kind = "int"
	}
	k, err := r.dev.builtins.kernel("resize", "resize_"+kind+"_"+shapeNames[src.Dims()])
	if err != nil {
		return err
	}
	from, to := src.threadGrid(), dst.threadGrid()
	return r.From(layout.Go).Dispatch(k, Threads(int(to[0]), int(to[1]), int(to[2])), Args{
		"source": src, "destination": dst.imageView(dst.format.Stored(), dst.region),
		"from": from, "to": to, "nearest": filter == FilterNearest, "toSRGB": dst.format.SRGB,
	})
}

// shapeNames has the variant of a built-in kernel for images of so many dimensions.
var shapeNames = [...]string{1: "1DArray", 2: "2DArray", 3: "3D"}

// threadGrid returns the extent of the level that a span is in, with its layers as the next axis.
func (s span) threadGrid() [3]uint32 {
	region := s.toRegion()
	grid := s.image.ExtentOf(int(region.Level))
	if s.image.Dims < 3 {
		grid[s.image.Dims] = region.Layers
	}
	return grid
}
