//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func expect(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Write("f", text("old")))
	err := Write("f", func(w io.Writer) error {
		must(t, text("half")(w))
		expect(t, "f", "old") // what a kill would leave
		return &os.PathError{Op: "write", Path: w.(*os.File).Name(), Err: syscall.ENOSPC}
	})
	if !errors.Is(err, syscall.ENOSPC) || !strings.HasPrefix(err.Error(), "write f: ") {
		t.Errorf("got %v", err)
	}
	expect(t, "f", "old")
	if listing, _ := os.ReadDir("."); len(listing) != 1 {
		t.Errorf("the folder holds %v", listing)
	}
	if err := Write("gone/f", text("")); err == nil || err.Error() != "write gone/f: no such file or directory" {
		t.Errorf("got %v", err)
	}
}

func TestKeepsLinksAndPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, errors.Join(os.MkdirAll("real/sub", 0o777), os.Symlink("real/sub", "sub"), os.Symlink("../f", "real/sub/link")))
	must(t, Write("sub/link", text("through a dangling link")))
	must(t, os.Chmod("real/f", 0o662))
	must(t, Write("sub/link", text("new")))
	expect(t, "real/f", "new")
	if info, err := os.Stat("real/f"); err != nil || info.Mode() != 0o662 {
		t.Errorf("got %v, %v", info, err)
	}
	must(t, os.Symlink("loop", "loop"))
	if err := Write("loop", text("")); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("got %v for a loop of links", err)
	}
}

func TestWritesIntoAPipe(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, syscall.Mkfifo("pipe", 0o600))
	done := make(chan error)
	go func() { done <- Write("pipe", text("streamed")) }()
	expect(t, "pipe", "streamed")
	must(t, <-done)
}

func TestWritesOnThroughADescriptor(t *testing.T) {
	t.Chdir(t.TempDir())
	file, err := os.Create("log")
	must(t, err)
	path := fmt.Sprint("/dev/fd/", file.Fd())
	must(t, os.Symlink(path, "link"))
	must(t, errors.Join(text("a")(file), Write(path, text("b")), Write("link", text("c")), text("d")(file), file.Close()))
	expect(t, "log", "abcd")
}
