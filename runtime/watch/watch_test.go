package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

func watching(t *testing.T, paths ...string) *Watcher {
	t.Helper()
	t.Parallel()
	w, err := New()
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	for _, path := range paths {
		w.Add(path)
	}
	return w
}

func expect(t *testing.T, w *Watcher, paths ...string) {
	t.Helper()
	for {
		select {
		case <-w.Ready():
		case <-time.After(10 * time.Second):
			t.Fatalf("no change reported for %v", paths)
		}
		if got := w.Take().Paths; slices.Equal(got, paths) {
			return
		} else if len(got) > 0 {
			t.Fatalf("got a change to %v, want %v", got, paths)
		}
	}
}

func expectNone(t *testing.T, w *Watcher) {
	t.Helper()
	time.Sleep(5 * quiet)
	if got := w.Check().Paths; len(got) > 0 {
		t.Fatalf("got a change to %v, want none", got)
	}
}

func TestEveryWayOfSavingGivesOneChange(t *testing.T) {
	ways := map[string]func(t *testing.T, path, text string){
		"in place": write,
		"by rename": func(t *testing.T, path, text string) {
			write(t, path+".tmp", text)
			must(t, os.Rename(path+".tmp", path))
		},
		"as vim": func(t *testing.T, path, text string) {
			must(t, os.Rename(path, path+"~"))
			time.Sleep(4 * quiet)
			write(t, path, text)
			must(t, os.Chmod(path, 0o600))
			must(t, os.Remove(path+"~"))
		},
		"truncate then write": func(t *testing.T, path, text string) {
			must(t, os.Truncate(path, 0))
			time.Sleep(4 * quiet)
			write(t, path, text)
		},
		"folders recreated": func(t *testing.T, path, text string) {
			must(t, os.RemoveAll(filepath.Dir(filepath.Dir(path))))
			time.Sleep(4 * quiet)
			write(t, path, text)
		},
		"folder swapped": func(t *testing.T, path, text string) {
			folder := filepath.Dir(path)
			write(t, filepath.Join(folder+".new", filepath.Base(path)), text)
			must(t, os.Rename(folder, folder+text))
			must(t, os.Rename(folder+".new", folder))
		},
		"keeping the time stamp": func(t *testing.T, path, text string) {
			write(t, path+".tmp", text)
			must(t, os.Chtimes(path+".tmp", time.Unix(1e9, 0), time.Unix(1e9, 0)))
			must(t, os.Rename(path+".tmp", path))
		},
	}
	for name, save := range ways {
		for _, linked := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", linked ", linked), func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "project", "shaders", "a.comp")
				write(t, path, "first")
				watched := path
				if linked {
					watched = filepath.Join(t.TempDir(), "link.comp")
					must(t, os.Symlink(path, watched))
				}
				w := watching(t, watched)
				for round := range 4 {
					save(t, path, fmt.Sprint("text", round))
					expect(t, w, watched)
					expectNone(t, w)
				}
			})
		}
	}
}

func TestLinkPointedElsewhere(t *testing.T) {
	root := t.TempDir()
	write(t, filepath.Join(root, "v1", "a"), "one")
	write(t, filepath.Join(root, "v2", "a"), "two")
	must(t, os.Symlink("v1", filepath.Join(root, "current")))
	path := filepath.Join(root, "current", "a")
	w := watching(t, path)
	must(t, os.Symlink("v2", filepath.Join(root, "next")))
	must(t, os.Rename(filepath.Join(root, "next"), filepath.Join(root, "current")))
	expect(t, w, path)
	write(t, filepath.Join(root, "v2", "a"), "three")
	expect(t, w, path)
}

func TestMissingEmptiedAndDeleted(t *testing.T) {
	root := t.TempDir()
	path, cycle := filepath.Join(root, "not", "yet", "here.lua"), filepath.Join(root, "cycle")
	must(t, os.Symlink("cycle", cycle))
	w := watching(t, path, cycle)
	write(t, path, "return 1")
	expect(t, w, path)
	write(t, path, "")
	expect(t, w, path)
	must(t, os.Remove(path))
	expect(t, w, path)
}

func TestSameTextOwnOutputAndPrunedFilesAreNoChange(t *testing.T) {
	root := t.TempDir()
	script, state := filepath.Join(root, "main.lua"), filepath.Join(root, "state.csv")
	write(t, script, "text")
	w := watching(t, script, state)
	write(t, script, "text")
	write(t, filepath.Join(root, "other"), "text")
	expectNone(t, w)

	w.Writing(state)
	write(t, state, "1")
	expectNone(t, w)
	w.DoneWriting()
	expectNone(t, w)
	write(t, state, "2")
	expect(t, w, state)

	w.Prune()
	w.Add(script)
	w.Prune()
	write(t, state, "3")
	expectNone(t, w)
}

func TestCheckSeesASaveAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	w := watching(t, path)
	for round := range 200 {
		write(t, path, fmt.Sprintf("%03d", round))
		if got := w.Check().Paths; len(got) != 1 {
			t.Fatalf("save %d: got %v", round, got)
		}
	}
}

func TestLargeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data.bin")
	write(t, path, strings.Repeat("a", largestRead+1))
	w := watching(t, path)
	write(t, path, strings.Repeat("b", largestRead+2))
	expect(t, w, path)
	expectNone(t, w)
}

func TestAGrowingLogHidesNoSave(t *testing.T) {
	log, script := filepath.Join(t.TempDir(), "log"), filepath.Join(t.TempDir(), "main.lua")
	write(t, log, strings.Repeat("a", largestAtOnce+1))
	write(t, script, "1")
	w := watching(t, log, script)
	for size, deadline := int64(largestAtOnce+2), time.Now().Add(10*time.Second); !slices.Contains(w.Take().Paths, script); size++ {
		must(t, os.Truncate(log, size))
		write(t, script+".new", "2")
		must(t, os.Rename(script+".new", script))
		if time.Sleep(patience / 10); time.Now().After(deadline) {
			t.Fatal("the save was never reported")
		}
	}
}
