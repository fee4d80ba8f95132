package gpu

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/layout"
)

// uncachedReadBytes can be read across the bus in less time than a copy command takes.
const uncachedReadBytes = 128

// Read waits for the work that writes the contents, and copies them to dst, which must have their size.
func (r *resource) Read(ctx context.Context, dst []byte) error {
	if len(dst) != r.size {
		return fmt.Errorf("cannot read %d bytes into room for %d", r.size, len(dst))
	}
	return r.download(ctx, false, copyInto(dst))
}

func copyInto(dst []byte) visitor {
	return func(offset int, piece []byte) error {
		copy(dst[offset:], piece)
		return nil
	}
}

// Bytes waits for the work that writes the contents, and returns them.
func (r *resource) Bytes(ctx context.Context) ([]byte, error) {
	data := hostBytes(r.dev, r.size)
	if err := r.Read(ctx, data); err != nil {
		return nil, err
	}
	return data, nil
}

// hostBytes returns room for a download.
func hostBytes(d *Device, size int) []byte {
	if size < memory.LargeDownload || d.mu.Enter() != nil {
		return memory.UnzeroedBytes(size)
	}
	defer d.mu.Unlock()
	return d.pool.HostBytes(size)
}

// Save waits for the work that writes the contents, and writes them to w, holding a few megabytes at a time.
func (r *resource) Save(ctx context.Context, w io.Writer) error {
	return r.download(ctx, true, func(_ int, piece []byte) error {
		_, err := w.Write(piece)
		return err
	})
}

// SaveAt is Save for a destination that takes pieces in any order, from several goroutines.
func (r *resource) SaveAt(ctx context.Context, w io.WriterAt) error {
	return r.download(ctx, false, func(offset int, piece []byte) error {
		_, err := w.WriteAt(piece, int64(offset))
		return err
	})
}

func (r *resource) download(ctx context.Context, inOrder bool, fn visitor) error {
	d, s := r.dev, r.span
	if err := d.mu.Enter(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	if err := d.scheduler.awaitMemory(ctx, s, hazard.TransferRead); err != nil {
		return err
	}
	if err := s.usableOn(d); err != nil {
		return err
	}
	if err := s.checkKept(s.interval(), ""); err != nil {
		return err
	}
	d.stats.DownloadedBytes += s.size
	d.pool.Pin(s.Allocation)
	defer d.pool.Unpin(s.Allocation)

	// Copy on the queue that wrote the bytes, since another may be busy with something long.
	stream := d.main
	if writer := s.History.LastWriter(); writer != nil && writer != stream.queue {
		stream = newStream(d, writer, KindTransfer)
	}
	if s.image != nil {
		texels, err := d.newStorage(ctx, MemoryDevice, s.size)
		if err != nil {
			return err
		}
		defer d.pool.Release(texels.Allocation)
		if err := d.scheduler.issue(ctx, stream, &op{kind: opCopy, dst: texels.whole(), src: s}); err != nil {
			return err
		}
		s = texels.whole()
	}
	if err := stream.fetch(ctx, s, inOrder, fn); err != nil {
		return err
	}
	return d.reportLate(ctx)
}

// fetch waits for the work that writes a buffer's span, and visits its bytes.
func (s *Stream) fetch(ctx context.Context, src span, inOrder bool, fn visitor) error {
	d := s.dev
	if !src.IsMapped() || !src.IsCached() && src.size > uncachedReadBytes {
		return inPieces(d, src.size, inOrder, func(p *pieces) error { return s.downloadPieces(ctx, src, p, fn) })
	}
	if src.Unzeroed() > 0 {
		d.scheduler.zeroAll(s)
	}
	written := src.History.Written()
	if src.addressed {
		written = d.queues.LastWrite(&src.History)
	}
	if err := d.queues.Wait(ctx, written); err != nil {
		return err
	}
	return visitMapping(ctx, src, inOrder, fn)
}

// downloadPieces copies pieces through cached host memory, since mapped device memory reads very slowly.
func (s *Stream) downloadPieces(ctx context.Context, src span, p *pieces, fn visitor) error {
	d := s.dev
	type flight struct {
		staging *storage
		offset  int
	}
	flights := make([]flight, 0, piecesPerCopy)
	defer func() {
		for _, f := range flights {
			d.pool.Release(f.staging.Allocation)
		}
	}()
	for {
		offset, size, ok := p.take()
		if ok {
			staging, err := d.newStorage(ctx, MemoryReadback, size)
			if err != nil {
				return err
			}
			flights = append(flights, flight{staging, offset})
			if err := d.scheduler.issue(ctx, s, &op{kind: opCopy, dst: staging.whole(), src: src.part(offset, size)}); err != nil {
				return err
			}
			s.queue.FlushIfShortOfWork()
			if len(flights) < piecesPerCopy {
				continue
			}
		}
		if len(flights) == 0 {
			return nil
		}
		oldest := flights[0]
		if err := d.queues.Wait(ctx, oldest.staging.History.Written()); err != nil {
			return err
		}
		if err := d.pool.Invalidate(oldest.staging.Allocation); err != nil {
			return err
		}
		if err := visit(ctx, oldest.staging.whole(), oldest.offset, fn); err != nil {
			return err
		}
		flights = append(flights[:0], flights[1:]...)
		d.pool.Release(oldest.staging.Allocation)
	}
}

// Snapshot is a copy of a buffer or image as it was at one point of the program, for an onlooker on another
// goroutine. It is no part of [Stats]. Reading it reports no late error and no shader's output: those are left
// for the program's own next wait.
type Snapshot struct{ copy resource }

// Snapshot queues a copy of src. In [MemoryReadback] it can be read as soon as the copy is done;
// in [MemoryDevice] it costs less if it is never read.
func (r Recorder) Snapshot(src Resource, purpose Memory) (*Snapshot, error) {
	if r.keep != nil {
		return nil, errDeferring
	}
	if r.cmd != nil {
		return nil, errors.New("a snapshot cannot be recorded into a command buffer")
	}
	if err := r.begin(); err != nil {
		return nil, err
	}
	d := r.dev
	defer d.mu.Unlock()
	from, err := spanOn(d, src)
	if err != nil {
		return nil, err
	}
	to, err := d.newStorage(r.ctx, purpose, from.size)
	if err != nil {
		return nil, err
	}
	if from.size > 0 {
		if err := r.accept(&op{kind: opCopy, dst: to.whole(), src: from}); err != nil {
			d.pool.Release(to.Allocation)
			return nil, err
		}
	}
	return &Snapshot{resource{to.whole()}}, nil
}

// Read waits for the copy and returns its bytes, in scratch if they fit.
func (s *Snapshot) Read(ctx context.Context, scratch []byte) ([]byte, error) {
	return s.ReadPart(ctx, 0, s.copy.size, scratch)
}

// ReadPart is Read for size bytes from an offset.
func (s *Snapshot) ReadPart(ctx context.Context, offset, size int, scratch []byte) ([]byte, error) {
	if offset < 0 || size < 0 || size > s.copy.size-offset {
		return nil, fmt.Errorf("%d bytes from %d do not lie within a snapshot of %d", size, offset, s.copy.size)
	}
	d, from := s.copy.dev, s.copy.part(offset, size)
	if err := d.mu.Enter(); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	if err := d.scheduler.awaitMemory(ctx, from, hazard.TransferRead); err != nil {
		return nil, err
	}
	data := slices.Grow(scratch[:0], from.size)[:from.size]
	return data, d.main.fetch(ctx, from, false, copyInto(data))
}

// Free releases the copy. It must be called, and not during a Read.
func (s *Snapshot) Free() { s.copy.Free() }

// Download waits for a buffer of T, or of vectors of T, and returns its numbers.
func Download[T Number](ctx context.Context, b *Buffer) ([]T, error) {
	t := TypeOf[T]()
	if plainScalar(b.typ) != t.Scalar && (b.typ.Kind != layout.KindRaw || b.size%t.Size != 0) {
		return nil, fmt.Errorf("cannot read %s as %s; view it as that first", b.Signature(), t)
	}
	values := make([]T, b.size/t.Size)
	if err := b.Read(ctx, AsBytes(values)); err != nil {
		return nil, err
	}
	return values, nil
}
