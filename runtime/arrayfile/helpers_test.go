package arrayfile

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/units"
)

var f32 = layout.Of(layout.F32)

// memory is a Target and a Source. It moves pieces that end inside elements, in parallel where it may.
type memory []byte

func (m memory) pieceSize() int { return len(m)/5 | 1 }

func (m memory) Load(_ context.Context, r io.ReaderAt) error {
	var group errgroup.Group
	for start := 0; start < len(m); start += m.pieceSize() {
		group.Go(func() error { return readAt(r, m[start:min(start+m.pieceSize(), len(m))], int64(start)) })
	}
	return group.Wait()
}

func (m memory) LoadStream(_ context.Context, r io.Reader) error {
	for piece := range slices.Chunk(m, m.pieceSize()) {
		if _, err := io.ReadFull(r, piece); err != nil {
			return err
		}
	}
	return nil
}

func (m memory) Save(_ context.Context, w io.Writer) error {
	for piece := range slices.Chunk(m, m.pieceSize()) {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func fixture(name string) string { return filepath.Join("testdata", name) }

func contents(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func written(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func opened(t testing.TB, path string, opts Options) *File {
	t.Helper()
	f, err := Open(t.Context(), path, opts)
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

func loaded(t testing.TB, a *Array) memory {
	t.Helper()
	data := make(memory, a.Size())
	must(t, a.Load(t.Context(), data))
	return data
}

// show loads a file and returns each array as a line such as "x f32{2} 1 2".
func show(t testing.TB, path string, opts Options) (string, error) {
	f, err := Open(t.Context(), path, opts)
	if err != nil {
		return "", err
	}
	defer func() { must(t, f.Close()) }()
	var lines []string
	for _, a := range f.Arrays {
		data := make(memory, a.Size())
		if err := a.Load(t.Context(), data); err != nil {
			return "", err
		}
		words := []string{a.Name + a.Format, a.Type.String() + units.List(a.Shape)}
		for element := range slices.Chunk(data, a.Type.Size) {
			words = append(words, layout.Format(element, a.Type))
		}
		lines = append(lines, strings.TrimSpace(strings.Join(words, " ")))
	}
	return strings.Join(lines, "\n"), nil
}

// wantShown compares what show returns with want, or its error with the rest of a want that starts with "error: ".
func wantShown(t *testing.T, path string, opts Options, want string) {
	t.Helper()
	got, err := show(t, path, opts)
	if text, ok := strings.CutPrefix(want, "error: "); ok && err != nil {
		wantError(t, err, text)
	} else if err != nil || got != want {
		t.Errorf("%s: got %q (%v), want %q", filepath.Base(path), got, err, want)
	}
}

func itemOf(t testing.TB, name string, typ *layout.Type, values any) Item {
	t.Helper()
	data, shape, err := (&layout.Encoder{Source: layout.Go}).EncodeList(typ, values)
	must(t, err)
	return Item{Name: name, Type: typ, Shape: shape, Data: memory(data)}
}

func saved(t testing.TB, name string, item Item, opts SaveOptions) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, Save(t.Context(), path, item, opts))
	return path
}

var (
	paddedVec3 = &layout.Type{Kind: layout.KindVector, Scalar: layout.F32, Len: 3, Size: 16}
	body       = &layout.Type{Kind: layout.KindStruct, Name: "Body", Size: 16, Fields: []layout.Field{
		{Name: "pos", Type: layout.Vector(layout.F32, 2)}, {Name: "id", Offset: 8, Type: layout.Of(layout.I32)},
	}}
)
