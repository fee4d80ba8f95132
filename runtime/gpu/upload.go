package gpu

import (
	"context"
	"errors"
	"io"
)

// Load fills the contents from the start of src, reading in parallel straight into staging memory.
func (r *resource) Load(ctx context.Context, src io.ReaderAt) error {
	return r.dev.main.WithContext(ctx).load(r.span, src)
}

// LoadStream fills the contents from src, holding a few megabytes at a time.
func (r *resource) LoadStream(ctx context.Context, src io.Reader) error {
	return r.dev.main.WithContext(ctx).loadStream(r.span, src)
}

// Load is the resource's Load, on this recorder. A command buffer reads all of src now, and keeps it.
func (r Recorder) Load(dst Resource, src io.ReaderAt) error {
	if isNil(dst) {
		return errNoResource
	}
	return r.load(dst.base().span, src)
}

// LoadStream is the resource's LoadStream, on this recorder. A command buffer reads all of src now, and keeps it.
func (r Recorder) LoadStream(dst Resource, src io.Reader) error {
	if isNil(dst) {
		return errNoResource
	}
	return r.loadStream(dst.base().span, src)
}

func (r Recorder) load(dst span, src io.ReaderAt) error {
	return r.upload(dst, nil, false, func(offset int, piece []byte) error {
		return readFull(io.NewSectionReader(src, int64(offset), int64(len(piece))), piece)
	})
}

func (r Recorder) loadStream(dst span, src io.Reader) error {
	return r.upload(dst, nil, true, func(_ int, piece []byte) error { return readFull(src, piece) })
}

func readFull(src io.Reader, piece []byte) error {
	_, err := io.ReadFull(src, piece)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *Recorder) update(dst span, data []byte, targets []*storage) error {
	return r.upload(dst, targets, false, func(offset int, piece []byte) error {
		copy(piece, data[offset:])
		return nil
	})
}

// copyAcross pipes one device's download into the other's upload.
func (r *Recorder) copyAcross(dst, src Resource) error {
	if r.cmd != nil {
		return errors.New("a copy between devices waits, so it cannot be recorded into a command buffer")
	}
	in, out := io.Pipe()
	saved := make(chan error, 1)
	go func() {
		err := src.base().Save(r.ctx, out)
		out.CloseWithError(err)
		saved <- err
	}()
	err := r.loadStream(dst.base().span, in)
	in.CloseWithError(err)
	if saveErr := <-saved; err == nil {
		return saveErr
	}
	return err
}

// upload has fill produce the bytes of dst, as near to their destination as the host can get.
func (r *Recorder) upload(dst span, targets []*storage, inOrder bool, fill visitor) (err error) {
	d := r.dev
	if err := r.begin(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	if err := dst.usableOn(d); err != nil || dst.size == 0 {
		return err
	}
	d.stats.UploadedBytes += dst.size
	dst.pins++
	defer d.unpin(dst.allocation)
	// A read of another part of non-coherent memory would invalidate what is written here and not yet flushed.
	inPlace := dst.isMapped() && (dst.block.coherent || dst.isWhole())
	switch later := r.cmd != nil || d.held.blocks(dst, transferWrite); {
	case !later && inPlace && d.reached(d.lastUse(dst.allocation, true)):
		err = d.uploadInPlace(r.ctx, dst, inOrder, fill)
	case later || dst.size <= chunkBytes/2:
		return r.uploadCaptured(dst, targets, fill)
	case dst.image != nil:
		texels, err := d.newStorage(r.ctx, MemoryDevice, dst.size)
		if err != nil {
			return err
		}
		defer d.release(texels.allocation)
		if err := r.uploadStaged(texels.whole(), inOrder, fill); err != nil {
			return err
		}
		return r.accept(&op{kind: opCopy, dst: dst, src: texels.whole()})
	default:
		err = r.uploadStaged(dst, inOrder, fill)
	}
	if err == nil {
		dst.holdOnly(targets)
	}
	return err
}

// skipZeroing spares new memory its zeroing while all of it is being overwritten. The result undoes that on failure.
func skipZeroing(dst span) func(error) {
	if dst.unzeroed == 0 || !dst.isWhole() {
		return func(error) {}
	}
	dst.unzeroed = 0
	return func(err error) {
		if err != nil && !dst.freed {
			dst.dev.zeroLater(dst.storage)
		}
	}
}

func (d *Device) uploadInPlace(ctx context.Context, dst span, inOrder bool, fill visitor) error {
	ended := skipZeroing(dst)
	if dst.unzeroed > 0 {
		clear(dst.whole().mapping())
		if err := d.heap.flush(dst.placement); err != nil {
			return err
		}
		dst.unzeroed = 0
	}
	dst.discarded.remove(dst.interval())
	err := d.visitMapping(ctx, dst, inOrder, fill)
	if err == nil {
		err = d.heap.flush(dst.placement)
	}
	ended(err)
	return err
}

// uploadCaptured makes one command that holds all the bytes.
func (r *Recorder) uploadCaptured(dst span, targets []*storage, fill visitor) (err error) {
	data := make([]byte, dst.size)
	r.dev.without(func() { err = fill(0, data) })
	if err == nil {
		err = r.dev.usable()
	}
	if err == nil && r.cmd != nil {
		err = r.cmd.checkOpen()
	}
	if err != nil {
		return err
	}
	return r.accept(&op{kind: opUpdate, dst: dst, data: data, targets: targets})
}

func (r *Recorder) uploadStaged(dst span, inOrder bool, fill visitor) error {
	d, ended := r.dev, skipZeroing(dst)
	err := d.share(dst.size, inOrder, func(p *pieces) error {
		var flights [piecesPerCopy]serials
		for turn := 0; ; turn++ {
			offset, size, ok := p.take()
			if !ok {
				return nil
			}
			if err := d.awaitAll(r.ctx, flights[turn%piecesPerCopy]); err != nil {
				return err
			}
			if err := r.uploadPiece(dst.part(offset, size), offset, fill); err != nil {
				return err
			}
			flights[turn%piecesPerCopy] = r.stream.last
		}
	})
	if ended(err); err == nil {
		r.stream.queue.flush(true)
	}
	return err
}

func (r *Recorder) uploadPiece(dst span, offset int, fill visitor) error {
	d := r.dev
	staging, err := d.newStorage(r.ctx, MemoryUpload, dst.size)
	if err != nil {
		return err
	}
	defer d.release(staging.allocation)
	if err := d.visit(r.ctx, staging.whole(), offset, fill); err != nil {
		return err
	}
	if err := d.heap.flush(staging.placement); err != nil {
		return err
	}
	err = r.accept(&op{kind: opCopy, dst: dst, src: staging.whole()})
	r.stream.queue.flushIfShort()
	return err
}
