package arrayfile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
)

// Standard is the path of standard input for Open, and of standard output for a save.
const Standard = "-"

// contentOf opens a file for reading at any position. A pipe is first read to its end, which piped reports.
func (f *File) contentOf(ctx context.Context, path string) (content *io.SectionReader, piped bool, err error) {
	if path == Standard {
		content, err = f.drain(ctx, func() (io.ReadCloser, error) { return io.NopCloser(cmp.Or[io.Reader](f.opts.Stdin, os.Stdin)), nil })
		return content, true, err
	}
	if f.opts.OnFile != nil {
		f.opts.OnFile(path)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, false, err
	case info.Mode()&fs.ModeNamedPipe != 0:
		content, err = f.drain(ctx, func() (io.ReadCloser, error) { return os.Open(path) })
		return content, true, err
	case !info.Mode().IsRegular():
		return nil, false, errors.New("this is a folder or a device, not a file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	f.closers = append(f.closers, file)
	info, err = file.Stat() // again, since a save may have replaced the file meanwhile
	if err != nil {
		return nil, false, err
	}
	f.modified = info.ModTime()
	return io.NewSectionReader(file, 0, info.Size()), false, nil
}

// drain copies a stream into a spool. Opening and reading a pipe can block for ever, so another goroutine does both.
func (f *File) drain(ctx context.Context, open func() (io.ReadCloser, error)) (*io.SectionReader, error) {
	copied, size, done := new(spool), int64(0), make(chan error, 1)
	go func() {
		stream, err := open()
		if err == nil {
			size, err = io.Copy(&countingWriter{ctx: ctx, w: io.NewOffsetWriter(copied, 0)}, stream)
			_ = stream.Close()
		}
		done <- err
	}()
	select {
	case err := <-done:
		f.closers = append(f.closers, copied)
		return io.NewSectionReader(copied, 0, size), err
	case <-ctx.Done():
		go func() { <-done; _ = copied.Close() }()
		return nil, context.Cause(ctx)
	}
}
