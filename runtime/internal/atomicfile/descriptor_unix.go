//go:build unix

package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// openForWriting opens an existing file. A descriptor is duplicated, so that writing goes on where it stands: on Linux,
// opening /dev/stdout anew would start at the top of the file.
func openForWriting(path string) (file *os.File, shared bool, err error) {
	number, shared := Descriptor(path)
	if !shared {
		file, err = os.OpenFile(path, os.O_WRONLY, 0)
		return file, false, err
	}
	duplicate, err := unix.FcntlInt(uintptr(number), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, true, &os.PathError{Op: "write", Path: path, Err: err}
	}
	return os.NewFile(uintptr(duplicate), path), true, nil
}
