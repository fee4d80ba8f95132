package atomicfile

import "os"

// openForWriting opens an existing file. Windows has no paths for descriptors.
func openForWriting(path string) (file *os.File, shared bool, err error) {
	file, err = os.OpenFile(path, os.O_WRONLY, 0)
	return file, false, err
}
