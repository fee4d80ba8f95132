package shader

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
)

const maxFileSize = 64 << 20

// Stamps has the hash of each file's contents, by absolute path. That of a file that cannot be read is zero.
type Stamps map[string][sha256.Size]byte

// Changed tells whether any of the files is now different.
func (s Stamps) Changed() bool {
	for path, was := range s {
		_, now, _ := readStamped(path)
		if now != was {
			return true
		}
	}
	return false
}

func readStamped(path string) (text string, stamp [sha256.Size]byte, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", stamp, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return "", stamp, err
	}
	if len(data) > maxFileSize {
		return "", stamp, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileSize>>20)
	}
	return string(data), sha256.Sum256(data), nil
}
