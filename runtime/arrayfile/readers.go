package arrayfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/vkscript/vkscript/runtime/progress"
)

var errCutShort = errors.New("the file is cut short")

// readAt fills p. Every size was checked against the file, so its end here means that it shrank or lied.
func readAt(r io.ReaderAt, p []byte, offset int64) error {
	if n, err := r.ReadAt(p, offset); n < len(p) || err != io.EOF {
		return cutShort(err)
	}
	return nil
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	return err
}

// watched counts the bytes that are read, and stops when its context ends.
type watched struct {
	ctx      context.Context
	data     io.ReaderAt
	progress *progress.Counter
}

func (w watched) ReadAt(p []byte, offset int64) (int, error) {
	if w.ctx.Err() != nil {
		return 0, context.Cause(w.ctx)
	}
	if err := readAt(w.data, p, offset); err != nil {
		return 0, err
	}
	w.progress.Advance(len(p))
	return len(p), nil
}

// stream returns the whole file as a reader that stops with ctx and advances a counter, which may be nil.
func (f *File) stream(ctx context.Context, counter *progress.Counter) *io.SectionReader {
	counter.Expect(f.content.Size())
	return io.NewSectionReader(watched{ctx, f.content, counter}, 0, f.content.Size())
}

// wholeElements shortens each read to whole elements. It must be asked for one at least.
type wholeElements struct {
	r    io.Reader
	size int
}

func (w wholeElements) Read(p []byte) (int, error) { return w.r.Read(p[:len(p)-len(p)%w.size]) }

// computed is a ReaderAt of elements that are made on demand, a block of whole ones at a time. They are made aside
// and copied, because the destination may be staging memory, which is very slow to read back.
type computed struct {
	size int
	fill func(dst []byte, first int64) error
}

func (c computed) ReadAt(p []byte, offset int64) (n int, err error) {
	block := blocks.Get().(*[blockSize]byte)
	defer blocks.Put(block)
	for n < len(p) {
		first, inside := (offset+int64(n))/int64(c.size), int((offset+int64(n))%int64(c.size))
		made := block[:min((inside+len(p)-n+c.size-1)/c.size, blockSize/c.size)*c.size]
		if err := c.fill(made, first); err != nil {
			return n, err
		}
		n += copy(p[n:], made[inside:])
	}
	return n, nil
}

// blockSize is how much a conversion handles at once: enough to hide a system call, and still within the cache.
const blockSize = 256 << 10

var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

// inMemory is the most that a spool keeps in host memory.
const inMemory = 16 << 20

// spool holds bytes in memory while they are few, and in a temporary file once they are many.
type spool struct {
	memory []byte
	file   *os.File
}

func (s *spool) WriteAt(p []byte, offset int64) (int, error) {
	end := offset + int64(len(p))
	if s.file == nil && end <= inMemory {
		if int(end) > cap(s.memory) {
			s.memory = append(make([]byte, 0, min(4*end, inMemory)), s.memory...)
		}
		s.memory = s.memory[:max(len(s.memory), int(end))]
		return copy(s.memory[offset:], p), nil
	}
	err := s.spill()
	if err == nil {
		_, err = s.file.WriteAt(p, offset)
	}
	if err != nil {
		return 0, fmt.Errorf("this file needs room in the folder for temporary files (TMPDIR): %w", err)
	}
	return len(p), nil
}

func (s *spool) spill() (err error) {
	if s.file != nil {
		return nil
	}
	s.file, err = os.CreateTemp("", "vkscript-*")
	if err != nil {
		return err
	}
	_ = os.Remove(s.file.Name()) // so that a kill leaves nothing; Windows refuses, and Close removes it there
	_, err = s.file.Write(s.memory)
	s.memory = nil
	return err
}

func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	if s.file != nil {
		return s.file.ReadAt(p, offset)
	}
	return bytes.NewReader(s.memory).ReadAt(p, offset)
}

// Close empties the spool, which may then be used again.
func (s *spool) Close() (err error) {
	if s.file != nil {
		err = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
	*s = spool{}
	return err
}
