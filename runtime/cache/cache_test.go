package cache

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRoundTrip(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "yet")
	t.Setenv("VKSCRIPT_CACHE", dir)
	for _, data := range []string{"data", ""} {
		Default().Put(NewKey("ab", "c"), []byte(data))
		if got, ok := At(dir).Get(NewKey("ab", "c")); !ok || string(got) != data {
			t.Errorf("got %q, %v; want %q", got, ok, data)
		}
	}
	if _, ok := Default().Get(NewKey("a", "bc")); ok {
		t.Error("the parts of a key ran together")
	}
}

func TestDamageIsAMiss(t *testing.T) {
	c, key := At(t.TempDir()), NewKey("k")
	c.Put(key, []byte("some data"))
	good, err := os.ReadFile(c.path(key))
	must(t, err)
	for i := range good {
		flipped := bytes.Clone(good)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{good[:i], flipped, make([]byte, i)} {
			must(t, os.WriteFile(c.path(key), damaged, 0o666))
			if got, ok := c.Get(key); ok {
				t.Fatalf("the entry %q was read as %q", damaged, got)
			}
		}
	}
	other := NewKey("other")
	must(t, os.WriteFile(c.path(other), good, 0o666))
	if _, ok := c.Get(other); ok {
		t.Error("an entry was read under another's name")
	}
}

func TestUnusableCacheKeepsNothing(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o666))
	for _, c := range []*Cache{nil, At(filepath.Join(file, "cache"))} {
		c.Put(NewKey(), []byte("data"))
		if _, ok := c.Get(NewKey()); ok {
			t.Errorf("the cache in %q had a hit", c.Dir())
		}
	}
}

func TestTrimDropsOnlyOurOldest(t *testing.T) {
	c := At(t.TempDir())
	c.limit = 16 * blockSize // so small that every Put trims
	age := func(path string, hours int) {
		then := time.Now().Add(-time.Duration(hours) * time.Hour)
		must(t, os.Chtimes(path, then, then))
	}
	foreign := filepath.Join(c.dir, "notes.cache")
	must(t, os.WriteFile(foreign, nil, 0o666))
	age(foreign, 1000)
	for i := range 40 {
		key := NewKey(fmt.Sprint(i))
		c.Put(key, []byte("data"))
		age(c.path(key), 100-i)
		if _, ok := c.Get(NewKey("0")); !ok {
			t.Fatal("the entry in use was dropped")
		}
	}
	listing, err := os.ReadDir(c.dir)
	must(t, err)
	if len(listing) > 16 {
		t.Errorf("%d files are left", len(listing))
	}
	for path, want := range map[string]bool{foreign: true, c.path(NewKey("1")): false, c.path(NewKey("38")): true} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: %v, want it kept: %v", path, err, want)
		}
	}
}

func TestWritersAtOnce(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	for writer := range 4 {
		group.Go(func() {
			c := At(dir)
			for range 100 {
				c.Put(NewKey("agreed"), make([]byte, 20000))
				if got, ok := c.Get(NewKey("agreed")); !ok || len(got) != 20000 {
					t.Errorf("of an entry that all writers agree on, hit: %v, with %d bytes", ok, len(got))
				}
				c.Put(NewKey("disputed"), bytes.Repeat([]byte{byte(1 + writer)}, 10000*(1+writer)))
				if got, ok := c.Get(NewKey("disputed")); ok && !bytes.Equal(got, bytes.Repeat(got[:1], 10000*int(got[0]))) {
					t.Errorf("a hit has %d bytes that no writer stored", len(got))
				}
			}
		})
	}
	group.Wait()
}

func TestKilledWriterLeavesNothingBroken(t *testing.T) {
	const size, folderVariable = 100 << 20, "TEST_KILLED_WRITER_FOLDER"
	key := NewKey("k")
	if dir := os.Getenv(folderVariable); dir != "" { // this is the process to kill
		At(dir).Put(key, make([]byte, size))
		return
	}
	c := At(t.TempDir())
	stored := func() int64 {
		info, err := os.Stat(c.path(key))
		must(t, err)
		return info.Size()
	}
	for attempt, torn := 0, false; !torn; attempt++ {
		if attempt == 20 {
			t.Fatal("no kill came in the middle of the write")
		}
		c.Put(key, []byte("old"))
		writer := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), folderVariable+"="+c.dir)
		must(t, writer.Start())
		for deadline := time.Now().Add(time.Minute); stored() < blockSize && time.Now().Before(deadline); {
			time.Sleep(100 * time.Microsecond)
		}
		_ = writer.Process.Kill() // it may have finished
		_ = writer.Wait()
		if stored() < blockSize {
			t.Fatal("the write never began")
		}
		torn = stored() < size
	}
	if got, ok := c.Get(key); ok {
		t.Errorf("half an entry was read as %d bytes", len(got))
	}
	c.Put(key, []byte("new"))
	if got, _ := c.Get(key); string(got) != "new" {
		t.Errorf("the next write gave %d bytes", len(got))
	}
	if listing, err := os.ReadDir(c.dir); len(listing) != 1 {
		t.Errorf("the folder holds %v (%v)", listing, err)
	}
}

// A file is a hit only if it is exactly what Put writes for the data that comes back.
func FuzzEntry(f *testing.F) {
	c, key := At(f.TempDir()), NewKey("k")
	c.Put(key, []byte("some data"))
	good, _ := os.ReadFile(c.path(key))
	f.Add(good)
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, stored []byte) {
		must(t, os.WriteFile(c.path(key), stored, 0o666))
		if data, ok := c.Get(key); ok {
			c.Put(key, data)
			if written, _ := os.ReadFile(c.path(key)); !bytes.Equal(written, stored) {
				t.Fatalf("%q was a hit, though its data is stored as %q", stored, written)
			}
		}
	})
}
