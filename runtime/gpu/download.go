package gpu

import (
	"context"
	"fmt"
	"io"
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
	data := r.dev.hostMemory(r.size)
	if err := r.Read(ctx, data); err != nil {
		return nil, err
	}
	return data, nil
}

// Save waits for the work that writes the contents, and writes them to w, holding a few megabytes at a time.
func (r *resource) Save(ctx context.Context, w io.Writer) error {
	return r.download(ctx, true, func(_ int, piece []byte) error {
		_, err := w.Write(piece)
		return err
	})
}

func (r *resource) download(ctx context.Context, inOrder bool, fn visitor) error {
	d, s := r.dev, r.span
	if err := d.lock(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	if err := d.awaitRelease(ctx, s, transferRead); err != nil {
		return err
	}
	if err := s.usableOn(d); err != nil {
		return err
	}
	if err := s.checkKept(""); err != nil {
		return err
	}
	d.stats.DownloadedBytes += s.size
	s.pins++
	defer d.unpin(s.allocation)

	// The queue that wrote it has it soonest; another may be busy with something long.
	stream := d.main
	if s.lastWriter != nil && s.lastWriter != stream.queue {
		stream = newStream(d, s.lastWriter, KindTransfer)
	}
	if s.image != nil {
		texels, err := d.newStorage(ctx, MemoryDevice, s.size)
		if err != nil {
			return err
		}
		defer d.release(texels.allocation)
		if err := d.issue(ctx, stream, &op{kind: opCopy, dst: texels.whole(), src: s}); err != nil {
			return err
		}
		s = texels.whole()
	}
	if err := d.fetch(ctx, stream, s, inOrder, fn); err != nil {
		return err
	}
	return d.settle(ctx)
}

// fetch waits for the work that writes a buffer's span, and visits its bytes.
func (d *Device) fetch(ctx context.Context, stream *Stream, s span, inOrder bool, fn visitor) error {
	if !s.isMapped() || !s.block.cached && s.size > uncachedReadBytes {
		return d.share(s.size, inOrder, func(p *pieces) error { return d.downloadPieces(ctx, stream, s, p, fn) })
	}
	if s.unzeroed > 0 {
		if err := d.zeroAll(ctx, stream); err != nil {
			return err
		}
	}
	written := s.written
	if s.addressed {
		written = d.lastUse(s.allocation, false)
	}
	if err := d.awaitAll(ctx, written); err != nil {
		return err
	}
	return d.visitMapping(ctx, s, inOrder, fn)
}

// downloadPieces copies pieces through cached host memory, since mapped device memory reads very slowly.
func (d *Device) downloadPieces(ctx context.Context, stream *Stream, src span, p *pieces, fn visitor) error {
	type flight struct {
		staging *storage
		offset  int
	}
	flights := make([]flight, 0, piecesPerCopy)
	defer func() {
		for _, f := range flights {
			d.release(f.staging.allocation)
		}
	}()
	for {
		if offset, size, ok := p.take(); ok {
			staging, err := d.newStorage(ctx, MemoryReadback, size)
			if err != nil {
				return err
			}
			flights = append(flights, flight{staging, offset})
			if err := d.issue(ctx, stream, &op{kind: opCopy, dst: staging.whole(), src: src.part(offset, size)}); err != nil {
				return err
			}
			if stream.queue.flushIfShort(); len(flights) < piecesPerCopy {
				continue
			}
		}
		if len(flights) == 0 {
			return nil
		}
		oldest := flights[0]
		if err := d.awaitAll(ctx, oldest.staging.written); err != nil {
			return err
		}
		if err := d.heap.invalidate(oldest.staging.placement); err != nil {
			return err
		}
		if err := d.visit(ctx, oldest.staging.whole(), oldest.offset, fn); err != nil {
			return err
		}
		flights = append(flights[:0], flights[1:]...)
		d.release(oldest.staging.allocation)
	}
}
