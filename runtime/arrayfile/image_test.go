package arrayfile

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vkscript/vkscript/runtime/layout"
)

var pixelFormats = map[string]PixelFormat{
	"r8": {"r8", 1, layout.U8, true}, "rg8": {"rg8", 2, layout.U8, true}, "rgba8": {"rgba8", 4, layout.U8, true},
	"r16": {"r16", 1, layout.U16, true}, "rgba8i": {"rgba8i", 4, layout.I8, false},
	"r32ui": {"r32ui", 1, layout.U32, false}, "r32f": {"r32f", 1, layout.F32, false},
}

func TestPNGsThatPillowWrote(t *testing.T) {
	const translucent = "rgba8 u8vec4{1, 2} {255, 128, 7, 0} {9, 8, 7, 1}"
	for _, c := range [][3]string{
		{"alpha.png", "", translucent},
		{"palette.png", "", translucent},
		{"colour_key.png", "", "rgba8 u8vec4{1, 2} {255, 128, 7, 255} {9, 8, 7, 0}"},
		{"grey_alpha.png", "", "rgba8 u8vec4{1, 2} {200, 200, 200, 0} {100, 100, 100, 3}"},
		{"grey.png", "", "rgba8 u8vec4{1, 2} {0, 0, 0, 255} {128, 128, 128, 255}"},
		{"grey16.png", "", "rgba16 u16vec4{1, 2} {1, 1, 1, 65535} {65534, 65534, 65534, 65535}"},
		{"bits.png", "r8", "r8 u8{1, 2} 0 255"},
		{"grey.png", "r16", "r16 u16{1, 2} 0 32896"},
		{"grey.png", "r32ui", "r32ui u32{1, 2} 0 128"},
		{"grey.png", "r32f", "r32f f32{1, 2} 0 0.5019608"},
		{"grey16.png", "r16", "r16 u16{1, 2} 1 65534"},
		{"grey16.png", "rgba8", "error: would lose 8"},
		{"alpha.png", "r8", "error: has colour or transparency"},
		{"alpha.png", "rg8", "error: cannot load as format 'rg8'"},
		{"alpha.png", "rgba8i", "error: cannot load as format"},
	} {
		wantShown(t, fixture(c[0]), Options{Format: pixelFormats[c[1]]}, c[2])
	}
	wantShown(t, written(t, "really a png.JPG", contents(t, fixture("alpha.png"))), Options{}, translucent)
}

// wantQuarters requires the fixtures' upright picture, give or take what JPEG loses.
func wantQuarters(t *testing.T, path string) memory {
	t.Helper()
	a := opened(t, path, Options{}).Arrays[0]
	if peeked := opened(t, path, Options{Peek: true}).Arrays[0]; !slices.Equal(a.Shape, []int{16, 32}) || !slices.Equal(peeked.Shape, a.Shape) {
		t.Fatalf("%s has the shape %v, and %v at a peek", path, a.Shape, peeked.Shape)
	}
	data := loaded(t, a)
	for pixel, want := range map[int][4]int{0: {255, 0, 0, 255}, 31: {0, 255, 0, 255}, 480: {0, 0, 255, 255}, 511: {255, 255, 255, 255}} {
		for i, level := range want {
			if got := int(data[4*pixel+i]); max(got-level, level-got) > 12 {
				t.Errorf("%s: pixel %d is %v, want %v", path, pixel, data[4*pixel:][:4], want)
			}
		}
	}
	return data
}

func TestJPEGsLoadUprightAndSave(t *testing.T) {
	for tag := 1; tag <= 8; tag++ {
		item := Item{Type: pixelFormats["rgba8"].Pixel(), Shape: []int{16, 32}, Data: wantQuarters(t, fixture(fmt.Sprintf("orientation%d.jpg", tag)))}
		wantQuarters(t, saved(t, "a.jpeg", item, SaveOptions{}))
	}
}

func TestJPEGWhoseChromaPlanesDiffer(t *testing.T) { wantQuarters(t, fixture("chroma.jpg")) }

func TestJPEGForPrint(t *testing.T) {
	wantShown(t, fixture("cmyk.jpg"), Options{}, "rgba8 u8vec4{1, 1} {171, 108, 38, 255}")
}

// Format rgba8 has a quick way of its own, which the wider formats do not share.
func TestPhotographLoadsAlikeInEachFormat(t *testing.T) {
	const photo = "../../examples/photo/rocket.jpg"
	wide := loaded(t, opened(t, photo, Options{Format: PixelFormat{"rgba32ui", 4, layout.U32, false}}).Arrays[0])
	for i, got := range loaded(t, opened(t, photo, Options{}).Arrays[0]) {
		if got != wide[4*i] {
			t.Fatalf("byte %d is %d, and %d as rgba32ui", i, got, wide[4*i])
		}
	}
}

func TestLargePNGsComeBackUnchanged(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, format := range []PixelFormat{pixelFormats["r8"], pixelFormats["r16"], pixelFormats["rgba8"], {"rgba16", 4, layout.U16, true}} {
		for _, shape := range [][]int{{1100, 501}, {2, 300_000}} {
			item := Item{Type: format.Pixel(), Shape: shape}
			data := make(memory, item.size())
			_, _ = random.Read(data)
			if size := format.Scalar.Size(); format.Channels == 4 && shape[0] > 2 { // opaque, and so saved without alpha
				for pixel := range slices.Chunk(data, 4*size) {
					copy(pixel[3*size:], "\xff\xff")
				}
			}
			item.Data = data
			if back := opened(t, saved(t, "a.png", item, SaveOptions{}), Options{Format: format}); !slices.Equal(loaded(t, back.Arrays[0]), data) {
				t.Errorf("%s of shape %v comes back changed", format.Name, shape)
			}
		}
	}
}

func TestPictureThatClaimsTooManyPixels(t *testing.T) {
	data := contents(t, fixture("alpha.png"))
	binary.BigEndian.PutUint64(data[16:], 16000<<32|16000)
	binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	wantShown(t, written(t, "a.png", data), Options{}, "error: cannot hold the 16000 x 16000 pixels")
}

func TestSavedPictures(t *testing.T) {
	u8, u16 := layout.Of(layout.U8), layout.Of(layout.U16)
	floats := itemOf(t, "", f32, [][]float64{{-1, 0.5, 2, math.NaN(), math.Inf(1)}})
	for _, c := range []struct {
		item         Item
		bits         int
		format, want string
	}{
		{itemOf(t, "", u8, [][][]int{{{255, 128, 7, 0}}}), 0, "", "rgba8 u8vec4{1, 1} {255, 128, 7, 0}"},
		{itemOf(t, "", u8, [][][]int{{{1, 2, 3}}}), 0, "", "rgba8 u8vec4{1, 1} {1, 2, 3, 255}"},
		{itemOf(t, "", u8, [][][]int{{{1, 2}}}), 0, "", "rgba8 u8vec4{1, 1} {1, 2, 0, 255}"},
		{itemOf(t, "", u16, [][][]int{{{65534, 258, 1, 2}}}), 0, "", "rgba16 u16vec4{1, 1} {65534, 258, 1, 2}"},
		{itemOf(t, "", u16, [][][]int{{{65534, 258, 1}}}), 0, "", "rgba16 u16vec4{1, 1} {65534, 258, 1, 65535}"},
		{itemOf(t, "", paddedVec3, [][][]float64{{{0, 0.25, 1}}}), 0, "", "rgba8 u8vec4{1, 1} {0, 64, 255, 255}"},
		{floats, 0, "r8", "r8 u8{1, 5} 0 128 255 0 255"},
		{floats, 16, "r16", "r16 u16{1, 5} 0 32768 65535 0 65535"},
	} {
		wantShown(t, saved(t, "a.png", c.item, SaveOptions{Bits: c.bits}), Options{Format: pixelFormats[c.format]}, c.want)
	}
	for text, item := range map[string]Item{
		"alpha is below 1": itemOf(t, "", u8, [][][]int{{{1, 2, 3, 4}}}),
		"not i32":          itemOf(t, "", layout.Of(layout.I32), [][]int{{1}}),
		"not {2}":          itemOf(t, "", u8, []int{1, 2}),
	} {
		wantError(t, Save(t.Context(), written(t, "a.jpg", nil), item, SaveOptions{}), text)
	}
}
