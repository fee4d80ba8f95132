package gpu

import (
	"context"
	"reflect"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/vkscript/vkscript/runtime/layout"
	"golang.org/x/sync/errgroup"
)

// Large transfers go in pieces through a few staging buffers. One thread copies memory more slowly than the bus carries
// it, so several threads work at once. Each has one piece on the bus while it copies the next.
const (
	pieceBytes    = 2 << 20
	maxCopiers    = 12
	piecesPerCopy = 2
)

// pieces hands out the parts of a transfer, in order, to the goroutines that share it.
type pieces struct {
	size    int
	next    atomic.Int64
	stopped atomic.Bool
}

func (p *pieces) take() (offset, size int, ok bool) {
	offset = int(p.next.Add(pieceBytes)) - pieceBytes
	return offset, min(pieceBytes, p.size-offset), offset < p.size && !p.stopped.Load()
}

// inPieces runs work on as many goroutines as the size is worth, or on one where order matters.
// The caller holds mu, and so does work.
func inPieces(d *Device, size int, inOrder bool, work func(*pieces) error) error {
	p := &pieces{size: size}
	copiers := min(maxCopiers, runtime.GOMAXPROCS(0), size/pieceBytes)
	if inOrder || copiers < 2 {
		return work(p)
	}
	var group errgroup.Group
	var err error
	d.mu.Without(func() {
		for range copiers {
			group.Go(func() error {
				err := d.mu.Enter()
				if err == nil {
					err = work(p)
					d.mu.Unlock()
				}
				if err != nil {
					p.stopped.Store(true)
				}
				return err
			})
		}
		err = group.Wait()
	})
	if err != nil {
		return err
	}
	return d.mu.Err()
}

// visitor reads or fills one piece of host memory, which stands at an offset in the whole transfer.
type visitor func(offset int, piece []byte) error

// visit calls a visitor on mapped memory without holding mu.
func visit(ctx context.Context, s span, offset int, fn visitor) (err error) {
	d := s.dev
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	d.mu.Without(func() { err = fn(offset, s.mapping()) })
	if err != nil {
		return err
	}
	return d.mu.Err()
}

// visitMapping goes through memory that the host can reach as it is, and that the device is done with.
func visitMapping(ctx context.Context, s span, inOrder bool, fn visitor) error {
	d := s.dev
	if err := d.pool.Invalidate(s.Allocation); err != nil {
		return err
	}
	return inPieces(d, s.size, inOrder, func(p *pieces) error {
		for offset, size, ok := p.take(); ok; offset, size, ok = p.take() {
			if err := visit(ctx, s.part(offset, size), offset, fn); err != nil {
				return err
			}
		}
		return nil
	})
}

// Number is a Go type that a buffer can hold as it is.
type Number interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
}

var scalarsByKind = [...]layout.Scalar{
	reflect.Int8: layout.I8, reflect.Uint8: layout.U8, reflect.Int16: layout.I16, reflect.Uint16: layout.U16,
	reflect.Int32: layout.I32, reflect.Uint32: layout.U32, reflect.Int64: layout.I64, reflect.Uint64: layout.U64,
	reflect.Float32: layout.F32, reflect.Float64: layout.F64,
}

// TypeOf returns the type of a buffer of T.
func TypeOf[T Number]() *layout.Type { return layout.Of(scalarsByKind[reflect.TypeFor[T]().Kind()]) }

// AsBytes returns the memory of a slice, without copying.
func AsBytes[T Number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}
