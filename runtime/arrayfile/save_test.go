package arrayfile

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vkscript/vkscript/runtime/layout"
)

// numpy runs a program in this folder with a Python that has NumPy.
func numpy(t *testing.T, dir, program string) {
	t.Helper()
	for _, python := range []string{"/usr/bin/python3", "python3", "python"} {
		command := exec.Command(python, "-c", "import numpy as np\nprint('started')\n"+program)
		command.Dir = dir
		if output, err := command.CombinedOutput(); err == nil {
			return
		} else if strings.Contains(string(output), "started\n") {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	t.Fatal("this test needs Python with NumPy (Debian: python3-numpy)")
}

func TestNumPyReadsOurFiles(t *testing.T) {
	dir := t.TempDir()
	var items []Item
	for s := layout.I8; s <= layout.F64; s++ {
		items = append(items, itemOf(t, s.String(), layout.Of(s), [][]int{{0, 1, 2}, {3, 4, 5}}))
	}
	items = append(items, itemOf(t, "vec3 é", paddedVec3, [][]int{{0, 1, 2}, {3, 4, 5}}))
	for _, item := range items {
		must(t, Save(t.Context(), filepath.Join(dir, item.Name+".npy"), item, SaveOptions{}))
		must(t, Save(t.Context(), filepath.Join(dir, item.Name+".csv"), item, SaveOptions{}))
	}
	must(t, SaveTable(t.Context(), filepath.Join(dir, "stored.npz"), items, SaveOptions{}))
	must(t, SaveTable(t.Context(), filepath.Join(dir, "deflated.npz"), items, SaveOptions{Compress: true}))
	must(t, Save(t.Context(), filepath.Join(dir, "scalar.npy"), Item{Type: layout.Raw, Data: memory{7}}, SaveOptions{}))
	must(t, Save(t.Context(), filepath.Join(dir, "empty.npy"), itemOf(t, "", f32, []int{}), SaveOptions{}))
	for _, s := range []layout.Scalar{layout.F16, layout.F32, layout.F64} {
		pairs := itemOf(t, "", layout.Of(s), [][]int{{1, 2}, {3, -4}})
		must(t, Save(t.Context(), filepath.Join(dir, "complex_"+s.String()+".npy"), pairs, SaveOptions{Complex: true}))
	}
	numpy(t, dir, `
for name, code in ("f16", "c8"), ("f32", "c8"), ("f64", "c16"):
    got = np.load(f"complex_{name}.npy")
    assert got.dtype == code and got.tolist() == [1 + 2j, 3 - 4j], got
want = np.arange(6).reshape(2, 3)
stored, deflated = np.load("stored.npz"), np.load("deflated.npz")
assert len(stored.files) == 13
for name in stored.files:
    code = "f4" if name[0] in "bv" else name[0] + str(int(name[1:]) // 8)
    for got in stored[name], deflated[name], np.load(name + ".npy", mmap_mode="r"):
        assert got.dtype == code and np.array_equal(got, want), (name, got)
    assert np.array_equal(np.loadtxt(name + ".csv", delimiter=","), want), name
assert np.load("scalar.npy").shape == () and np.load("scalar.npy") == 7
assert np.load("empty.npy").shape == (0,)
`)
}

func TestSafetensorsBytes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.safetensors")
	items := []Item{itemOf(t, "a", layout.Of(layout.U8), []int{1}), itemOf(t, "b", layout.Of(layout.BF16), [][]float64{{1.5}})}
	must(t, SaveTable(t.Context(), path, items, SaveOptions{}))
	header := `{"a":{"dtype":"U8","shape":[1],"data_offsets":[2,3]},"b":{"dtype":"BF16","shape":[1,1],"data_offsets":[0,2]}}   `
	if got := contents(t, path); string(got) != string(tensorFile(header, "\xc0\x3f\x01")) {
		t.Errorf("got %q", got)
	}
	wantShown(t, path, Options{Type: f32}, "b f32{1, 1} 1.5\na f32{1} 1")
}

func TestSavedCSV(t *testing.T) {
	floats := itemOf(t, "", f32, [][]float64{{0, 1, 2}, {0.1, 3e10, 1e-20}, {math.NaN(), math.Inf(-1), 123456792}})
	const numbers = "0.0,1.0,2.0\n0.1,30000000000.0,1e-20\nnan,-inf,123456790.0\n"
	bodies := itemOf(t, "", body, []any{map[string]any{"pos": []float64{0.5, 2}, "id": -3}})
	for _, c := range []struct {
		name string
		item Item
		opts SaveOptions
		want string
	}{
		{"a.csv", floats, SaveOptions{}, numbers},
		{"a.TSV", floats, SaveOptions{}, strings.ReplaceAll(numbers, ",", "\t")},
		{"a.csv", floats, SaveOptions{Columns: []string{"=1+1", `a "b", c`, "-x"}}, `"'=1+1","a ""b"", c","'-x"` + "\n" + numbers},
		{"a.csv", bodies, SaveOptions{}, "pos.x,pos.y,id\n0.5,2.0,-3\n"},
		{"a.csv", itemOf(t, "", layout.Of(layout.I64), []int64{math.MinInt64, 1<<53 + 1}), SaveOptions{}, "-9223372036854775808\n9007199254740993\n"},
		{"a.csv", itemOf(t, "", f32, []int{}), SaveOptions{}, "column1\n"},
	} {
		path := saved(t, c.name, c.item, c.opts)
		if got := contents(t, path); string(got) != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
		opts := Options{}
		if c.item.Type != f32 {
			opts.Type = c.item.Type
		}
		for _, name := range c.opts.Columns {
			opts.CSV.Columns = append(opts.CSV.Columns, ColumnChoice{Name: name})
		}
		want, err := show(t, saved(t, "a.bin", c.item, SaveOptions{}), Options{Type: c.item.Type})
		must(t, err)
		wantShown(t, path, opts, strings.Replace(want, "{9}", "{3, 3}", 1))
	}
}

func TestAnySavedHeaderLoadsBack(t *testing.T) {
	names := []string{"x", "2020", "0", "1.5", "1,5", "1st", "NA", "nan", "-3", "a;b", "two words", "two\nlines", "Total", "sep=;", `"`}
	u32 := layout.Of(layout.U32)
	for _, file := range []string{"a.csv", "a.tsv"} {
		for _, first := range names {
			for _, second := range append([]string{""}, names...) {
				item, header, want := itemOf(t, "", u32, [][]int{{1, 2}, {3, 4}}), []string{first, second}, []int{2, 2}
				if second == "" {
					item, header, want = itemOf(t, "", u32, []int{1, 2}), header[:1], want[:1]
				}
				a := opened(t, saved(t, file, item, SaveOptions{Columns: header}), Options{}).Arrays[0]
				if !slices.Equal(a.Shape, want) || !slices.EqualFunc(a.Columns, header, func(c Column, name string) bool { return c.Name == name }) {
					t.Errorf("%s with the header %q loads as %v under %v", file, header, a.Shape, a.Columns)
				}
			}
		}
	}
	wantShown(t, saved(t, "a.csv", itemOf(t, "", u32, []int{}), SaveOptions{Columns: []string{"2020"}}), Options{}, "f32{0}")
}

func TestFailedSaveLeavesTheOldFile(t *testing.T) {
	good := itemOf(t, "a", f32, [][]int{{1, 2}})
	failing, short, cube := good, good, good
	failing.Data = sourceFunc(func(_ context.Context, w io.Writer) error {
		_, err := w.Write([]byte{1, 2, 3, 4})
		return errors.Join(err, errors.New("the device was lost"))
	})
	short.Data, cube.Shape = memory{1, 2, 3, 4}, []int{1, 1, 2}
	for _, c := range []struct {
		name  string
		items []Item
		opts  SaveOptions
		err   string
	}{
		{"a.npy", []Item{failing}, SaveOptions{}, "a.npy: the device was lost"},
		{"a.png", []Item{failing}, SaveOptions{}, "the device was lost"},
		{"a.csv", []Item{short}, SaveOptions{}, "needs 8 bytes, but got 4"},
		{"a.csv", []Item{cube}, SaveOptions{}, "not the shape {1, 1, 2}"},
		{"a.csv", []Item{good}, SaveOptions{Columns: []string{"x"}}, "1 names, but the table has 2 columns"},
		{"a.npy", []Item{good}, SaveOptions{Compress: true}, "'compress' is for .npz"},
		{"a.npy", []Item{{Type: body, Shape: []int{0}, Data: memory{}}}, SaveOptions{}, "Body mixes f32 and i32"},
		{"a.npy", []Item{good, failing}, SaveOptions{}, "holds one array"},
		{"a.npz", []Item{good}, SaveOptions{}, "give a table"},
		{"a.npz", []Item{good, good}, SaveOptions{}, "two arrays have this name"},
		{"a.npy", []Item{itemOf(t, "", f32, []int{1})}, SaveOptions{Complex: true}, "a last dimension of 2, not the shape {1}"},
		{"a.safetensors.index.json", []Item{good, good}, SaveOptions{}, "cannot be saved as"},
		{"a.jpg", []Item{good}, SaveOptions{Quality: 101}, "from 1 to 100"},
	} {
		path := written(t, c.name, []byte("old"))
		if len(c.items) == 1 {
			wantError(t, Save(t.Context(), path, c.items[0], c.opts), c.err)
		} else {
			wantError(t, SaveTable(t.Context(), path, c.items, c.opts), c.err)
		}
		if left, err := os.ReadDir(filepath.Dir(path)); err != nil || len(left) != 1 || string(contents(t, path)) != "old" {
			t.Errorf("%s: the folder has %v (%v)", c.err, left, err)
		}
	}
}
