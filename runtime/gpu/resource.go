package gpu

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/layout"
)

// Resource is a [*Buffer] or an [*Image].
type Resource interface {
	Device() *Device
	Size() int
	Signature() string
	Free()
	Drop()

	base() *resource
	grid() grid
	newLike() (Resource, error)
	// encodeOne returns the bytes of one element or texel, and encodeMany those of a list.
	encodeOne(e *layout.Encoder, value any) ([]byte, error)
	encodeMany(e *layout.Encoder, values any) (data []byte, shape []int, err error)
	// partFor returns where so many bytes go, from an offset in elements.
	partFor(offset, bytes int) (span, error)
}

// resource is what buffers and images share.
type resource struct{ span }

var errNoResource = errors.New("the buffer or image is nil")

func (r *resource) base() *resource { return r }

// Device returns the device that holds the memory.
func (r *resource) Device() *Device { return r.dev }

// Size returns the size in bytes.
func (r *resource) Size() int { return r.size }

// Name returns the name given at creation.
func (r *resource) Name() string { return r.name }

// Freed tells whether the memory was freed, through this value or one that shares it, or its device closed.
func (r *resource) Freed() bool {
	r.dev.mu.Lock()
	defer r.dev.mu.Unlock()
	return r.freed || r.dev.mu.closed
}

// Free releases the memory early, with every slice and view of it. It is safe while work is in flight, and does
// nothing the second time. Memory whose address a shader has seen is kept until nothing refers to it.
func (r *resource) Free() {
	r.dev.mu.Lock()
	defer r.dev.mu.Unlock()
	r.free()
}

// Drop is Free for a caller that knows of no further reference, as a language's own collector does. It leaves memory
// whose address a shader has seen as it is, since another buffer may hold that address.
func (r *resource) Drop() {
	r.dev.mu.Lock()
	defer r.dev.mu.Unlock()
	if !r.addressed {
		r.free()
	}
}

func (s *storage) free() {
	if s.freed || s.dev.mu.closed {
		return
	}
	s.freed = true
	if s.addressed && !s.scratch {
		s.dev.pool.Uncount(s.Allocation)
	} else {
		s.dev.pool.End(&s.Lease)
	}
}

// Overlaps tells whether two resources share any bytes, and whether they cover exactly the same ones.
func Overlaps(a, b Resource) (some, all bool) {
	return a.base().overlaps(b.base().span), a.base().span == b.base().span
}

func isNil(r Resource) bool { return r == nil || r == (*Buffer)(nil) || r == (*Image)(nil) }

// spanOn returns the bytes of a resource that commands of the device may use.
func spanOn(d *Device, r Resource) (span, error) {
	if isNil(r) {
		return span{}, errNoResource
	}
	return r.base().span, r.base().usableOn(d)
}

// checkCopy refuses a copy that would drop or reinterpret bytes.
func checkCopy(dst, src Resource) error {
	problem := ""
	to, toImage := dst.(*Image)
	from, fromImage := src.(*Image)
	switch {
	case toImage && fromImage && (to.Format() != from.Format() || to.Extent() != from.Extent() || to.Layers() != from.Layers()):
		problem = "two images need the same format, size and layers; resize makes one fit"
	case toImage && !fromImage && !holdsTexels(src.(*Buffer).typ, to.Format()),
		fromImage && !toImage && !holdsTexels(dst.(*Buffer).typ, from.Format()),
		!toImage && !fromImage && !sameNumbers(dst.(*Buffer).typ, src.(*Buffer).typ):
		problem = "their types differ; to copy the bytes, view a buffer as the other's type"
	case dst.Size() != src.Size():
		problem = fmt.Sprintf("it has %d bytes, and the destination %d", src.Size(), dst.Size())
	default:
		if err := checkRows(dst, src.grid()); err != nil {
			problem = err.Error()
		}
	}
	if problem != "" {
		return fmt.Errorf("cannot copy %s into %s: %s", src.Signature(), dst.Signature(), problem)
	}
	return nil
}

func sameNumbers(a, b *layout.Type) bool {
	return a.Kind == layout.KindRaw || b.Kind == layout.KindRaw || layout.Equal(a, b) || plainScalar(a) != 0 && plainScalar(a) == plainScalar(b)
}

// plainScalar returns the scalar of a type that is one or a vector of them without padding, else 0.
func plainScalar(t *layout.Type) layout.Scalar {
	if (t.Kind == layout.KindScalar || t.Kind == layout.KindVector) && t.Size == max(t.Len, 1)*t.Scalar.Size() {
		return t.Scalar
	}
	return 0
}

// elementCount multiplies a shape out.
func elementCount(shape []int) (int, error) {
	if len(shape) > layout.MaxDims {
		return 0, fmt.Errorf("a shape has at most %d dimensions, not %d", layout.MaxDims, len(shape))
	}
	count := 1
	for _, n := range shape {
		if n < 0 {
			return 0, fmt.Errorf("a count cannot be negative, got %d", n)
		}
		if n > 0 && count > math.MaxInt/n {
			return 0, errs.Of(ErrOutOfMemory, "out of device memory: the shape %v has more elements than can be counted", shape)
		}
		count *= n
	}
	return count, nil
}

// grid is a row-major shape, with the size of an element.
type grid struct {
	shape   []int
	element int
}

// strides lists the sizes of rows, planes and so on. A single row or column has none.
func (g grid) strides() (sizes []int) {
	size := g.element
	for _, n := range slices.Backward(g.shape) {
		if n > 1 {
			sizes, size = append(sizes, size), size*n
		}
	}
	return sizes[min(1, len(sizes)):]
}

// checkRows refuses data whose rows would not land on the destination's. Either side may be flatter than the other.
func checkRows(dst Resource, src grid) error {
	within := func(some, all []int) bool {
		return !slices.ContainsFunc(some, func(size int) bool { return !slices.Contains(all, size) })
	}
	if to, from := dst.grid().strides(), src.strides(); within(to, from) || within(from, to) {
		return nil
	}
	return fmt.Errorf("its shape %v has other rows than %s, whose shape is %v; flat data fits any shape", src.shape, dst.Signature(), dst.grid().shape)
}

func (b *Buffer) grid() grid { return grid{b.shape, b.typ.Size} }

func (m *Image) grid() grid {
	return grid{append(m.Shape(), m.format.TexelSize()/m.format.Scalar.Size()), m.format.Scalar.Size()}
}

// holdsTexels tells whether a buffer's elements are a format's channels, or its texels packed into integers.
func holdsTexels(t *layout.Type, f *Format) bool {
	packed := f.Channels > 1 && t.Kind == layout.KindScalar && t.Size == f.TexelSize() && !t.Scalar.IsSigned()
	return t.Kind == layout.KindRaw || plainScalar(t) == f.Scalar || packed
}
