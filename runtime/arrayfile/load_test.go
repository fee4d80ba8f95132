package arrayfile

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/progress"
	"github.com/vkscript/vkscript/runtime/units"
)

func counting(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprint(&text, " ", i)
	}
	return text.String()
}

func npyFile(header string, data []byte) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), []byte(header), data)
}

func tensorFile(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...)
}

func zipped(t testing.TB, method uint16, data []byte) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	member, err := archive.CreateHeader(&zip.FileHeader{Name: "a.npy", Method: method})
	must(t, err)
	_, err = member.Write(data)
	must(t, errors.Join(err, archive.Close()))
	return out.Bytes()
}

func TestFilesThatNumPyWrote(t *testing.T) {
	for _, name := range []string{"version1.npy", "version2.npy", "version3.npy"} {
		wantShown(t, fixture(name), Options{}, "f32{2, 3, 4}"+counting(24))
	}
	for s, code := range npyCodes {
		for _, name := range []string{"little_" + code, "big_fortran_" + code} {
			if code != "" {
				wantShown(t, fixture("types.npz"), Options{Names: []string{name}}, fmt.Sprintf("%s %s{2, 3, 4}%s", name, layout.Scalar(s), counting(24)))
			}
		}
	}
	for name, want := range map[string]string{
		"scalar": "scalar f64{} 0", "empty": "empty i32{0, 3}", "empty_fortran": "empty_fortran i32{2, 0, 3}", "flags": "flags u8{2} 0 1",
		"complex64": "complex64 f32{2, 3, 2}" + counting(12), "complex128": "complex128 f64{2, 3, 2}" + counting(12),
		"text": "error: array 'text': it holds text", "dates": "error: it holds dates", "records": "error: it holds records",
		"scaler": "error: unknown array 'scaler'; did you mean 'scalar'?",
	} {
		wantShown(t, fixture("odd.npz"), Options{Names: []string{name}}, want)
	}
	wantShown(t, fixture("odd.npz"), Options{}, "error: option 'names' loads the others")
	wantShown(t, fixture("objects.npy"), Options{}, "error: objects.npy: it holds Python objects")
	wantShown(t, fixture("model.safetensors"), Options{Names: []string{"weight", "bias", "empty", "flags", "scalar"}},
		"bias i64{3} 0 1 2\nempty f32{0, 3}\nflags u8{2} 0 1\nscalar f32{} 0\nweight f16{2, 3, 4}"+counting(24))
}

func TestPeekKeepsArraysThatCannotLoad(t *testing.T) {
	arrays := opened(t, fixture("odd.npz"), Options{Peek: true}).Arrays
	if len(arrays) != 9 || arrays[1].Err != nil || arrays[6].Err == nil {
		t.Errorf("got %v", arrays)
	}
}

func TestHeaders(t *testing.T) {
	const tensor = `"a":{"dtype":"BF16","shape":[1],"data_offsets":[0,2]}`
	header := func(shape string) string {
		return "{'descr': '|u1', 'fortran_order': False, 'shape': " + shape + ", }\n"
	}
	for _, c := range []struct {
		name string
		data []byte
		want string
	}{
		{"A.NPY", npyFile(`{"shape":(2L,1L),"fortran_order":True,"descr":"|u1"}`, []byte{1, 2}), "u8{2, 1} 1 2"},
		{"a.npy", npyFile(header("(1000000000000,)"), []byte{1}), "error: cut short: the shape {1000000000000} of u8 needs 1000000000000 bytes, but 1 follow"},
		{"a.npy", npyFile(header("(4294967296, 4294967296)"), nil), "error: not a possible size"},
		{"a.npy", npyFile(header("(-1,)"), nil), "error: not a possible size"},
		{"a.npy", npyFile(header("(1,)"), []byte{1, 2}), "error: 1 more bytes follow"},
		{"a.npy", npyFile("{'descr': '|u1'}", nil), "error: header is damaged"},
		{"a.npy", []byte(npyMagic + "\x02\x00\xff\xff\xff\xff"), "error: its header claims 4294967295 bytes"},
		{"a.npy", []byte(npyMagic + "\x04\x00\x00\x00"), "error: version 4"},
		{"a.npy", []byte("1,2,3\n4,5,6\n"), "error: not a NumPy array"},
		{"a.npy", contents(t, fixture("odd.npz")), "error: name it .npz"},
		{"a.npy", nil, "error: the file is empty"},
		{"a.npz", zipped(t, zip.Deflate, npyFile(header("(1000000000000,)"), nil)), "error: cut short"},
		{"a.safetensors", tensorFile("{"+tensor+"}", "\xc0\x3f"), "a bf16{1} 1.5"},
		{"a.safetensors", tensorFile("{"+tensor+"}", "\xc0\x3f."), "error: 1 bytes follow the last array"},
		{"a.safetensors", tensorFile("{"+tensor+","+strings.Replace(tensor, "a", "b", 1)+"}", "...."), "error: the one before ends at 2"},
		{"a.safetensors", tensorFile("{"+tensor+","+strings.Replace(tensor, "0,2", "2,4", 1)+"}", "...."), "error: two arrays have the name 'a'"},
		{"a.safetensors", tensorFile("{"+strings.Replace(tensor, "[1]", "[9]", 1)+"}", ".."), "error: needs 18 bytes"},
		{"a.safetensors", tensorFile("{"+strings.Replace(tensor, "BF16", "F6_E2M3", 1)+"}", ".."), "error: the type 'F6_E2M3'"},
		{"a.safetensors", []byte("\xff\xff\xff\xff\xff\xff\xff\xff{}"), "error: cut short"},
		{"a.safetensors", []byte("version https://git-lfs"), "error: Git LFS pointer"},
		{"a.bin", nil, "raw{0}"},
		{"a.bin", []byte{1, 255}, "raw{2} 1 255"},
		{"a.safetensor", []byte{1}, "error: did you mean '.safetensors'?"},
		{"README", []byte{1}, `error: as = "bin"`},
	} {
		wantShown(t, written(t, c.name, c.data), Options{}, c.want)
	}
	wantShown(t, t.TempDir(), Options{}, "error: this is a folder")
	if _, err := Open(t.Context(), "absent.npy", Options{}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v for a file that is not there", err)
	}
}

func TestEveryFileThatIsCutShortIsRefused(t *testing.T) {
	for _, name := range []string{"version2.npy", "types.npz", "model.safetensors", "alpha.png", "orientation6.jpg", "orientation7.jpg",
		"model.gguf", "ramp.exr", "ramp.hdr", "ramp.tif"} {
		data := contents(t, fixture(name))
		path := written(t, name, data)
		for size := len(data) - 1; size >= 0; size -= 1 + size/100 {
			must(t, os.Truncate(path, int64(size)))
			if _, err := show(t, path, Options{}); err == nil {
				t.Errorf("%s loads from %d of its %d bytes", name, size, len(data))
			}
		}
	}
}

func TestChangedBytesInAnArchiveAreFound(t *testing.T) {
	noise := make([]byte, 1<<16) // which deflate stores as it is
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		data := zipped(t, method, npyFile("{'descr': '|u1', 'fortran_order': False, 'shape': (65536,)}", noise))
		data[len(data)*3/5] ^= 1
		wantShown(t, written(t, "a.npz", data), Options{}, "error: the archive is damaged")
		wantShown(t, written(t, "a.npz", data), Options{Part: Part{Count: new(50_000)}}, "error: the archive is damaged")
	}
}

func TestFileThatShrinksAndContextThatEnds(t *testing.T) {
	path := written(t, "a.npy", contents(t, fixture("version1.npy")))
	a := opened(t, path, Options{}).Arrays[0]
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := a.Load(ctx, make(memory, a.Size())); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after a cancel", err)
	}
	must(t, os.Truncate(path, 130))
	wantError(t, a.Load(t.Context(), make(memory, a.Size())), "cut short")
}

func TestTypeOption(t *testing.T) {
	of := func(s layout.Scalar) Options { return Options{Type: layout.Of(s)} }
	doubles := saved(t, "a.npy", itemOf(t, "", layout.Of(layout.F64), [][]float64{{1, 2, 3}, {4, 5, 1e39}}), SaveOptions{})
	wantShown(t, doubles, of(layout.F32), "error: element 5: 1e+39 is too large for f32")
	wantShown(t, doubles, Options{Type: layout.Vector(layout.F64, 2)}, "error: dvec2 has 2 numbers, which the shape {2, 3} does not end in")
	wantShown(t, doubles, Options{Type: layout.Raw}, "error: buf:view")
	wantShown(t, saved(t, "a.npy", itemOf(t, "", f32, []float64{1, 1.5}), SaveOptions{}), of(layout.I32), "error: element 1: i32 takes whole numbers")
	ints := saved(t, "a.npy", itemOf(t, "", layout.Of(layout.I64), [][]int{{1, 2, 3}, {4, 5, 6}}), SaveOptions{})
	wantShown(t, ints, of(layout.U8), "u8{2, 3} 1 2 3 4 5 6")
	wantShown(t, ints, Options{Type: paddedVec3}, "vec3{2} {1, 2, 3} {4, 5, 6}")
	wantShown(t, ints, Options{Type: body}, "Body{2} {pos = {1, 2}, id = 3} {pos = {4, 5}, id = 6}")
	bytes := written(t, "a.dat", []byte{1, 0, 0, 1})
	wantShown(t, bytes, Options{As: "bin", Type: layout.Of(layout.U16)}, "u16{2} 1 256")
	wantShown(t, bytes, Options{As: "bin", Type: layout.Of(layout.F64)}, "error: 4 bytes are not a whole number of f64")
}

func TestOptionsOfAnotherFormatAreRefused(t *testing.T) {
	for text, opts := range map[string]Options{
		"'names' is for": {Names: []string{"a"}}, "'format' is for": {Format: pixelFormats["r8"]}, "'skip' is for .csv, .tsv files, not .npy": {CSV: CSVOptions{Skip: 1}},
	} {
		wantShown(t, fixture("version1.npy"), opts, "error: "+text)
	}
}

func TestPartsAndShapes(t *testing.T) {
	u8 := layout.Of(layout.U8)
	for _, name := range []string{"little_f4", "big_fortran_i2"} {
		for want, part := range map[string]Part{
			"{1, 3, 4} [12 13 14 15 16 17 18 19 20 21 22 23]": {Offset: new(12)},
			"{2} [7 8]":            {Offset: new(7), OutType: u8, OutLen: 2},
			"{2, 1} [0 1]":         {Count: new(2), Shape: []int{2, 1}, OutType: u8, OutLen: 9},
			"{0, 3, 4} []":         {Offset: new(24)},
			"offset 25 is outside": {Offset: new(25)},
			"5 elements from offset 20 go past the end of the 24": {Offset: new(20), Count: new(5)},
			"the shape {5, 5} has 25 elements, but there are 24":  {Shape: []int{5, 5}},
			"24 elements to load, but out has 25":                 {OutType: u8, OutLen: 25},
			"it holds u8, but out holds f32":                      {OutType: f32, OutLen: 24},
		} {
			f, err := Open(t.Context(), fixture("types.npz"), Options{Names: []string{name}, Type: u8, Part: part})
			if err != nil {
				wantError(t, err, want)
				continue
			}
			t.Cleanup(func() { must(t, f.Close()) })
			if got := fmt.Sprintf("%s %d", units.List(f.Arrays[0].Shape), loaded(t, f.Arrays[0])); got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
		}
	}
	wantShown(t, fixture("types.npz"), Options{Part: Part{Count: new(1)}}, "error: choose it with 'names'")
	wantShown(t, fixture("grey.png"), Options{Part: Part{Count: new(1)}}, "error: loads whole")
}

// fortranFile returns a column-major file whose numbers are their own row-major positions.
func fortranFile(shape []int) []byte {
	count, _ := countOf(shape, 4)
	data, stride := make([]byte, 0, 4*count), reversed(strides(reversed(shape), 1))
	for position, more := make([]int, len(shape)), true; more; more = advance(position, shape) {
		n := 0
		for d, i := range position {
			n += i * stride[d]
		}
		data = binary.LittleEndian.AppendUint32(data, uint32(n))
	}
	return npyFile(fmt.Sprintf("{'descr': '<u4', 'fortran_order': True, 'shape': (%s,)}", strings.Trim(units.List(shape), "{}")), data)
}

func TestFortranOrderAtAnyShape(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// The first of these needs a temporary file.
	shapes := [][]int{{3, inMemory/12 + 5}, {200_003, 3}, {1031, 769}, {7, 301, 2, 211}}
	for range 40 {
		shape := make([]int, 2+random.IntN(4))
		for d := range shape {
			shape[d] = 1 + random.IntN(6)
		}
		shapes = append(shapes, shape)
	}
	for i, shape := range shapes {
		name, data := "a.npy", fortranFile(shape)
		if i > 2 && i%2 == 1 {
			name, data = "a.npz", zipped(t, zip.Deflate, data)
		}
		count, _ := countOf(shape, 1)
		offset := random.IntN(count/4 + 1)
		a := opened(t, written(t, name, data), Options{Part: Part{Offset: &offset}}).Arrays[0]
		got := loaded(t, a)
		for n := range a.Len() {
			if value := binary.LittleEndian.Uint32(got[4*n:]); int(value) != offset+n {
				t.Fatalf("shape %v: element %d is %d", shape, offset+n, value)
			}
		}
	}
}

func TestProgressReachesItsTotal(t *testing.T) {
	var counter progress.Counter
	f := opened(t, written(t, "a.csv", []byte("1,2\n3,4\n")), Options{Progress: &counter})
	if f.ExpectLoad(); counter.Percent() != 33 { // 8 bytes of text are read, and 16 of numbers are to come
		t.Errorf("it stands at %d%% before the load", counter.Percent())
	}
	loaded(t, f.Arrays[0])
	if counter.Percent() != 100 {
		t.Errorf("it ends at %d%%", counter.Percent())
	}
}

// The fixture has every byte in each format of 8-bit floats, and beside it the value that ml_dtypes gives.
func TestFloat8sWidenExactly(t *testing.T) {
	for name := range float8s {
		values := func(name string, typ *layout.Type) memory {
			return loaded(t, opened(t, fixture("float8.safetensors"), Options{Names: []string{name}, Type: typ}).Arrays[0])
		}
		got, want := values(name, f32), values(name+".value", nil)
		for code, stored := range values(name, layout.Raw) {
			if got, want := layout.Format(got[4*code:], f32), layout.Format(want[4*code:], f32); got != want || int(stored) != code {
				t.Errorf("%s: byte %d is stored as %d and loads as %s, want %s", name, code, stored, got, want)
			}
		}
	}
}
