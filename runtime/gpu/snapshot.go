package gpu

import (
	"context"
	"errors"
	"slices"
)

// Snapshot is a copy of a buffer or image as it was at one point of the program, for an onlooker on another
// goroutine. It is no part of [Stats], and reading it never takes the errors and prints that are due to the
// program's own next wait.
type Snapshot struct{ copy resource }

// Snapshot queues a copy of src. In [MemoryReadback] it can be read as soon as the copy is done;
// in [MemoryDevice] it costs less if it is never read.
func (r Recorder) Snapshot(src Resource, memory Memory) (*Snapshot, error) {
	if r.cmd != nil {
		return nil, errors.New("a snapshot cannot be recorded into a command buffer")
	}
	if err := r.begin(); err != nil {
		return nil, err
	}
	d := r.dev
	defer d.mu.Unlock()
	from, err := d.spanOf(src)
	if err != nil {
		return nil, err
	}
	to, err := d.newStorage(r.ctx, memory, from.size)
	if err != nil {
		return nil, err
	}
	if from.size > 0 {
		if err := r.accept(&op{kind: opCopy, dst: to.whole(), src: from}); err != nil {
			d.release(to.allocation)
			return nil, err
		}
	}
	return &Snapshot{resource{to.whole()}}, nil
}

// Read waits for the copy and returns its bytes, in scratch if they fit.
func (s *Snapshot) Read(ctx context.Context, scratch []byte) ([]byte, error) {
	d, from := s.copy.dev, s.copy.span
	if err := d.lock(); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	if err := d.awaitRelease(ctx, from, transferRead); err != nil {
		return nil, err
	}
	data := slices.Grow(scratch[:0], from.size)[:from.size]
	return data, d.fetch(ctx, d.main, from, false, copyInto(data))
}

// Free releases the copy. It must be called, and not during a Read.
func (s *Snapshot) Free() { s.copy.Free() }
