package arrayfile

import (
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/flate"
)

// deflateRatio is the most that deflate can shrink anything.
const deflateRatio = 1032

func openNPZ(ctx context.Context, f *File) ([]*Array, error) {
	archive, err := zip.NewReader(f.content, f.content.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // names never become paths here
		return nil, fmt.Errorf("the file is cut short, or is no .npz archive (%w)", err)
	}
	archive.RegisterDecompressor(zip.Deflate, func(r io.Reader) io.ReadCloser { return flate.NewReader(bufio.NewReaderSize(r, 64<<10)) })
	var arrays []*Array
	for _, member := range archive.File {
		if member.FileInfo().IsDir() || strings.HasPrefix(member.Name, "__MACOSX/") || path.Base(member.Name) == ".DS_Store" {
			continue
		}
		a := &Array{Name: strings.TrimSuffix(member.Name, ".npy")}
		a.Err = a.readMember(ctx, f.content, member)
		a.verify = func(ctx context.Context) error { return a.verifyMember(ctx, member) }
		arrays = append(arrays, a)
	}
	return arrays, nil
}

func (a *Array) readMember(ctx context.Context, content *io.SectionReader, member *zip.File) error {
	offset, err := member.DataOffset()
	if err != nil {
		return damaged(err)
	}
	packedSize, size := member.CompressedSize64, member.UncompressedSize64
	switch {
	case member.Flags&1 != 0:
		return errors.New("it is encrypted")
	case offset < 0 || offset > content.Size() || packedSize > uint64(content.Size()-offset):
		return fmt.Errorf("%w: it claims %d bytes from byte %d of %d", errCutShort, packedSize, offset, content.Size())
	case member.Method == zip.Store && size != packedSize, size/deflateRatio > packedSize:
		return fmt.Errorf("the archive is damaged: it claims %d bytes, but holds %d", size, packedSize)
	case member.Method == zip.Store:
		return a.readNPY(ctx, io.NewSectionReader(content, offset, int64(size)), int64(size))
	}
	src := &unzipped{ctx: ctx, member: member}
	defer src.release()
	a.sequential, a.release = true, src.release
	return a.readNPY(ctx, src, int64(size))
}

func damaged(err error) error {
	if errors.Is(err, zip.ErrAlgorithm) {
		return errors.New("it is compressed in another way than NumPy's deflate")
	}
	return fmt.Errorf("the archive is damaged (%w)", err)
}

// memberVersion tells a member of an archive from any other, and from itself after the file has changed.
type memberVersion struct {
	path, name string
	modified   time.Time
	checksum   uint32
}

// soundMembers has the members that were checked for a part, so that loading one in many parts checks it only once.
var soundMembers sync.Map

// verifyMember compares all of an array with its checksum.
func (a *Array) verifyMember(ctx context.Context, member *zip.File) error {
	if member.Method != zip.Store && !a.partial {
		return nil // inflating all of it checks it
	}
	version := memberVersion{a.file.path, member.Name, a.file.modified, member.CRC32}
	if _, sound := soundMembers.Load(version); sound && a.partial {
		return nil
	}
	src := &unzipped{ctx: ctx, member: member}
	defer src.release()
	_, err := src.ReadAt(nil, int64(member.UncompressedSize64))
	if err == nil && a.partial && !version.modified.IsZero() {
		soundMembers.Store(version, true)
	}
	return err
}

// unzipped reads a member of an archive, which is only quick going forward. Reaching its end checks its checksum.
type unzipped struct {
	ctx      context.Context
	member   *zip.File
	r        io.ReadCloser
	position int64
}

func (u *unzipped) ReadAt(p []byte, offset int64) (n int, err error) {
	if u.r == nil || offset < u.position {
		u.release()
		u.r, err = u.member.Open()
		if err != nil {
			return 0, damaged(err)
		}
	}
	if err := u.skipTo(offset); err != nil {
		return 0, err
	}
	return computed{1, func(block []byte, _ int64) error { return u.read(block) }}.ReadAt(p, 0) // the checksum reads it back
}

func (u *unzipped) skipTo(offset int64) (err error) {
	block := blocks.Get().(*[blockSize]byte)
	defer blocks.Put(block)
	for err == nil && u.position < offset {
		err = u.read(block[:min(blockSize, offset-u.position)])
	}
	return err
}

func (u *unzipped) read(p []byte) error {
	if u.ctx.Err() != nil {
		return context.Cause(u.ctx)
	}
	n, err := io.ReadFull(u.r, p)
	u.position += int64(n)
	if err == nil && uint64(u.position) == u.member.UncompressedSize64 {
		_, err = io.Copy(io.Discard, u.r)
	}
	if err != nil {
		return damaged(cutShort(err))
	}
	return nil
}

func (u *unzipped) release() {
	if u.r != nil {
		_ = u.r.Close()
	}
	u.r, u.position = nil, 0
}

// spooled gives random access to data that must be read in order, by copying all of it at the first read.
type spooled struct {
	src    *io.SectionReader
	copy   spool
	filled bool
}

func (s *spooled) ReadAt(p []byte, offset int64) (int, error) {
	if !s.filled {
		if _, err := io.Copy(io.NewOffsetWriter(&s.copy, 0), io.NewSectionReader(s.src, 0, s.src.Size())); err != nil {
			return 0, err
		}
		s.filled = true
	}
	return s.copy.ReadAt(p, offset)
}

func (s *spooled) release() {
	_ = s.copy.Close()
	s.filled = false
}

func saveNPZ(ctx context.Context, w io.Writer, items []Item, opts SaveOptions) error {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.DefaultCompression) })
	for _, item := range items {
		// The first day that zip can name, so that equal data gives equal files.
		header := &zip.FileHeader{Name: item.Name + ".npy", ModifiedDate: 1<<5 | 1} //nolint:staticcheck // Modified adds a field
		if opts.Compress {
			header.Method = zip.Deflate
		}
		member, err := archive.CreateHeader(header)
		if err == nil {
			err = saveNPY(ctx, member, []Item{item}, opts)
		}
		if err != nil {
			return item.named(err)
		}
	}
	return archive.Close()
}
