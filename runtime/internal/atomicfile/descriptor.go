package atomicfile

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Descriptor reports whether a path, such as /dev/stdout or /dev/fd/3, stands for a file that this process already has
// open, and returns its number.
func Descriptor(path string) (int, bool) {
	chain, _ := linkChain(path)
	own := "/proc/" + strconv.Itoa(os.Getpid()) + "/fd"
	for _, link := range chain {
		dir, name := filepath.Split(link)
		number, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		dir, _ = filepath.EvalSymlinks(dir)
		if dir == own || dir == "/dev/fd" {
			return number, true
		}
	}
	return 0, false
}

// takesOutput reports whether standard output or standard error is redirected to this file.
func takesOutput(file os.FileInfo) bool {
	return slices.ContainsFunc([]*os.File{os.Stdout, os.Stderr}, func(stream *os.File) bool {
		info, err := stream.Stat()
		return err == nil && os.SameFile(info, file)
	})
}
