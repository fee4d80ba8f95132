// Package atomicfile replaces a file so that readers see the old contents or the new, never a part.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	// tempPattern matches the name of the temporary file beside the target.
	tempPattern = ".vkscript-*.tmp"
	maxLinks    = 40
)

var errTakesOutput = errors.New("this program's output is redirected to that file, and replacing it would lose the output; " +
	"write to /dev/stdout, or to another file")

// Write replaces the file at path with what fill writes. If fill fails, the disk fills up or the process is
// killed, the old file stays, and a crash of the machine leaves the old file or the new. It keeps the old
// file's permissions and writes through symbolic links.
//
// The writer is unbuffered. A pipe, a device or a Descriptor cannot be replaced, and is written directly.
func Write(path string, fill func(io.Writer) error) error {
	err := write(path, fill)
	// The temporary file's name would mean nothing to the user.
	if link, ok := err.(*os.LinkError); ok {
		return &fs.PathError{Op: "write", Path: path, Err: link.Err}
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		if temporary, _ := filepath.Match(tempPattern, filepath.Base(failed.Path)); temporary {
			return &fs.PathError{Op: "write", Path: path, Err: failed.Err}
		}
	}
	return err
}

func write(path string, fill func(io.Writer) error) error {
	// Renaming would succeed over a read-only file, so ask for the right to write it first.
	old, shared, err := openForWriting(path)
	if errors.Is(err, fs.ErrNotExist) {
		return replace(path, nil, fill)
	}
	if err != nil {
		return err
	}
	info, err := old.Stat()
	if err == nil && (shared || !info.Mode().IsRegular()) {
		return errors.Join(fill(old), old.Close())
	}
	if err := errors.Join(err, old.Close()); err != nil {
		return err
	}
	if takesOutput(info) {
		return &fs.PathError{Op: "write", Path: path, Err: errTakesOutput}
	}
	return replace(path, info, fill)
}

// replace fills a temporary file and renames it to path. old describes the file there, if there is one.
func replace(path string, old fs.FileInfo, fill func(io.Writer) error) error {
	chain, err := linkChain(path)
	if err != nil {
		return err
	}
	target, mode := chain[len(chain)-1], fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	dir, _ := filepath.Split(target)
	// Not os.CreateTemp, whose files only their owner may read.
	name := dir + strings.Replace(tempPattern, "*", strconv.FormatUint(rand.Uint64(), 16), 1)
	temp, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	renamed := false
	defer func() {
		if !renamed {
			_ = temp.Close()
			_ = os.Remove(name)
		}
	}()
	if old != nil {
		// Undoes the umask. It fails only on file systems that have no permissions to keep.
		_ = temp.Chmod(mode)
	}
	if err := fill(temp); err != nil {
		return err
	}
	// The rename may reach the disk before the data does. A new file has nothing to lose, so it does not wait.
	if old != nil {
		if err := temp.Sync(); err != nil {
			return err
		}
	}
	if err := temp.Close(); err != nil {
		return err
	}
	err = os.Rename(name, target)
	renamed = err == nil
	return err
}

// linkChain returns a path and each one that it links to in turn. The last is no link, and need not exist.
func linkChain(path string) ([]string, error) {
	chain := []string{path}
	for range maxLinks {
		current := chain[len(chain)-1]
		next, err := os.Readlink(current)
		if err != nil {
			return chain, nil
		}
		if !filepath.IsAbs(next) {
			// Not filepath.Join, whose cleaning of ".." is wrong behind a linked folder.
			dir, _ := filepath.Split(current)
			next = dir + next
		}
		chain = append(chain, next)
	}
	return nil, fmt.Errorf("write %s: more than %d levels of symbolic links", path, maxLinks)
}
