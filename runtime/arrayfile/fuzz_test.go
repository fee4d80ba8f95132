package arrayfile

import (
	"os"
	"path/filepath"
	"testing"
)

// fuzzReader requires that any bytes give an error or arrays of a size that the file can account for, and that
// a peek agrees with a load.
func fuzzReader(f *testing.F, extension, fixtures string, seeds ...string) {
	paths, err := filepath.Glob(fixture(fixtures))
	must(f, err)
	for _, path := range paths {
		f.Add(contents(f, path))
	}
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	path := filepath.Join(f.TempDir(), "fuzzed"+extension)
	f.Fuzz(func(t *testing.T, data []byte) {
		must(t, os.WriteFile(path, data, 0o600))
		file, err := Open(t.Context(), path, Options{})
		if err != nil {
			return
		}
		defer func() { must(t, file.Close()) }()
		peeked := opened(t, path, Options{Peek: true})
		for i, a := range file.Arrays {
			const mostBytesPerByte = 8 << 13 * 8 // a fax, as rgba16
			if a.Size() > int64(len(data))*mostBytesPerByte || a.Size() != peeked.Arrays[i].Size() {
				t.Fatalf("%d bytes give an array of %d, and of %d at a peek", len(data), a.Size(), peeked.Arrays[i].Size())
			}
			if err := a.Load(t.Context(), make(memory, a.Size())); err != nil && extension != ".npz" { // its checksums come last
				t.Fatalf("the file opened but does not load: %v", err)
			}
		}
	})
}

func FuzzNPY(f *testing.F)         { fuzzReader(f, ".npy", "*.npy", string(fortranFile([]int{2, 3, 2}))) }
func FuzzNPZ(f *testing.F)         { fuzzReader(f, ".npz", "*.npz") }
func FuzzSafetensors(f *testing.F) { fuzzReader(f, ".safetensors", "*.safetensors") }
func FuzzImage(f *testing.F)       { fuzzReader(f, ".png", "*.[pj][np]g") }
func FuzzGGUF(f *testing.F)        { fuzzReader(f, ".gguf", "*.gguf") }
func FuzzEXR(f *testing.F)         { fuzzReader(f, ".exr", "*.exr") }
func FuzzRadiance(f *testing.F)    { fuzzReader(f, ".hdr", "*.hdr") }
func FuzzTIFF(f *testing.F)        { fuzzReader(f, ".tif", "*.tif") }
func FuzzCSV(f *testing.F) {
	fuzzReader(f, ".csv", "*.csv", cleanCSV, "Title\n\na;\"b\"\r\n1,5;1.234,5\nNA;\n", "sep=|\n# a|b\n0|1\n", "# a b\n1 2\n")
}
