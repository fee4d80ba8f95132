package gpu

import (
	"context"
	"errors"
	"io"
	"unsafe"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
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
	if r.keep != nil {
		return errDeferring
	}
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

// upload calls fill for the bytes of dst. fill writes into dst itself if that is mapped and idle, and else into
// staging memory or a command.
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
	if log := d.writers.Load(); log != nil && r.cmd == nil {
		defer log.noteUpload(dst, r.site) // last, or the log would name the copies that carry the upload out
	}
	dst.streamed = dst.streamed || r.cmd == nil
	d.pool.Pin(dst.Allocation)
	defer d.pool.Unpin(dst.Allocation)
	// A read of another part of non-coherent memory would invalidate what is written here and not yet flushed.
	inPlace := dst.IsMapped() && (dst.IsCoherent() || dst.isWhole())
	switch later := r.isLate() || d.scheduler.isHeldUp(dst, hazard.TransferWrite); {
	case !later && inPlace && d.queues.IsIdle(&dst.History):
		err = uploadInPlace(r.ctx, dst, inOrder, fill)
	case later || dst.size <= chunkBytes/2:
		return r.uploadCaptured(dst, targets, fill)
	case dst.image != nil:
		texels, err := d.newStorage(r.ctx, MemoryDevice, dst.size)
		if err != nil {
			return err
		}
		defer d.pool.Release(texels.Allocation)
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

// skipZeroing cancels the zeroing of new memory that is about to be overwritten whole. Call the result with the
// upload's error: after a failure, the memory is zeroed after all.
func skipZeroing(dst span) func(error) {
	if dst.Unzeroed() == 0 || !dst.isWhole() {
		return func(error) {}
	}
	dst.CancelZeroing()
	return func(err error) {
		if err != nil && !dst.freed {
			dst.dev.pool.ZeroLater(dst.Allocation, dst.size)
		}
	}
}

func uploadInPlace(ctx context.Context, dst span, inOrder bool, fill visitor) error {
	d, ended := dst.dev, skipZeroing(dst)
	if dst.Unzeroed() > 0 {
		clear(dst.whole().mapping())
		if err := d.pool.Flush(dst.Allocation); err != nil {
			return err
		}
		dst.CancelZeroing()
	}
	dst.discarded.Remove(dst.interval())
	err := visitMapping(ctx, dst, inOrder, fill)
	if err == nil {
		err = d.pool.Flush(dst.Allocation)
	}
	ended(err)
	return err
}

// uploadCaptured makes one command that holds all the bytes.
func (r *Recorder) uploadCaptured(dst span, targets []*storage, fill visitor) (err error) {
	data := make([]byte, dst.size)
	r.dev.mu.Without(func() { err = fill(0, data) })
	if err == nil {
		err = r.dev.mu.Err()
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
	err := inPieces(d, dst.size, inOrder, func(p *pieces) error {
		var flights [piecesPerCopy]submit.Mark
		for turn := 0; ; turn++ {
			offset, size, ok := p.take()
			if !ok {
				return nil
			}
			if err := d.queues.Wait(r.ctx, flights[turn%piecesPerCopy]); err != nil {
				return err
			}
			if err := r.uploadPiece(dst.part(offset, size), offset, fill); err != nil {
				return err
			}
			flights[turn%piecesPerCopy] = r.stream.last
		}
	})
	ended(err)
	if err == nil {
		r.stream.queue.Flush()
	}
	return err
}

func (r *Recorder) uploadPiece(dst span, offset int, fill visitor) error {
	d := r.dev
	staging, err := d.newStorage(r.ctx, MemoryUpload, dst.size)
	if err != nil {
		return err
	}
	defer d.pool.Release(staging.Allocation)
	if err := visit(r.ctx, staging.whole(), offset, fill); err != nil {
		return err
	}
	if err := d.pool.Flush(staging.Allocation); err != nil {
		return err
	}
	err = r.accept(&op{kind: opCopy, dst: dst, src: staging.whole()})
	r.stream.queue.FlushIfShortOfWork()
	return err
}

// Upload creates a buffer that holds the values.
func Upload[T Number](d *Device, values []T) (*Buffer, error) {
	data := AsBytes(values)
	return d.main.NewArray(TypeOf[T](), unsafe.String(unsafe.SliceData(data), len(data)), BufferOptions{})
}
