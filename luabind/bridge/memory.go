package bridge

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/vkscript/vkscript/runtime/arrayfile"
)

// probe is what the client keeps at the address that it gives in "hello".
const probe = "vkscript"

// clientMemory is where the bytes of the client's arrays are. Where the system allows, that is the client's own
// address space, so that they are copied only once, straight to or from staging memory. Otherwise an address is an
// offset in a file that both processes use.
type clientMemory struct {
	space interface {
		io.ReaderAt
		io.WriterAt
	}
}

// choose reports whether the client's address space can be reached. A pid of 0 asks for the file.
func (m *clientMemory) choose(pid, address int, path string) (direct bool) {
	found := make([]byte, len(probe))
	_, err := addressSpace(pid).ReadAt(found, int64(address))
	if err == nil && bytes.Equal(found, []byte(probe)) {
		m.space = addressSpace(pid)
		return true
	}
	m.space = sharedFile(path)
	return false
}

func (m *clientMemory) reader(address, size int) io.ReaderAt {
	return io.NewSectionReader(m.space, int64(address), int64(size))
}

// fill writes an array at an address, on several cores where its source can, since one cannot keep up with a card's bus.
func (m *clientMemory) fill(ctx context.Context, address int, source arrayfile.Source) error {
	w := io.NewOffsetWriter(m.space, int64(address))
	if parallel, ok := source.(parallelSource); ok {
		return parallel.SaveAt(ctx, w)
	}
	return source.Save(ctx, w)
}

type parallelSource interface {
	SaveAt(context.Context, io.WriterAt) error
}

// sharedFile is the path of the file. It is opened for each use, so that the client may delete it.
type sharedFile string

func (f sharedFile) ReadAt(p []byte, offset int64) (int, error) {
	file, err := os.Open(string(f))
	if err != nil {
		return 0, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	return file.ReadAt(p, offset)
}

func (f sharedFile) WriteAt(p []byte, offset int64) (int, error) {
	file, err := os.OpenFile(string(f), os.O_WRONLY, 0)
	if err != nil {
		return 0, err
	}
	n, err := file.WriteAt(p, offset)
	return n, errors.Join(err, file.Close())
}
