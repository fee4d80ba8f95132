package arrayfile

import (
	"math/rand/v2"
	"testing"

	"github.com/vkscript/vkscript/runtime/layout"
)

// benchmarkFormat times a save and a load, for profiles. test/bench/scale.lua times them through a device.
func benchmarkFormat(b *testing.B, name string, item Item) {
	path := saved(b, name, item, SaveOptions{})
	b.Run("save", func(b *testing.B) {
		b.SetBytes(item.size())
		for b.Loop() {
			must(b, Save(b.Context(), path, item, SaveOptions{}))
		}
	})
	b.Run("load", func(b *testing.B) {
		b.SetBytes(item.size())
		data := make(memory, item.size())
		for b.Loop() {
			f, err := Open(b.Context(), path, Options{})
			must(b, err)
			must(b, f.Arrays[0].Load(b.Context(), data))
			must(b, f.Close())
		}
	})
}

func BenchmarkCSV(b *testing.B) {
	for name, rows := range map[string]int{"short": 400, "long": 16000} {
		numbers := make([]float32, rows*256)
		for i := range numbers {
			numbers[i] = rand.Float32()
		}
		item := itemOf(b, "", f32, numbers)
		item.Shape = []int{rows, 256}
		b.Run(name, func(b *testing.B) { benchmarkFormat(b, "a.csv", item) })
	}
}

// The picture is a gradient with some noise, as a photograph has.
func BenchmarkPicture(b *testing.B) {
	const width, height = 4000, 3000
	pixels := make(memory, 0, width*height*4)
	for i := range width * height {
		x, y, noise := i%width, i/width, rand.IntN(8)
		pixels = append(pixels, byte(x/17+noise), byte(y/13+noise), byte((x+y)/29+noise), 255)
	}
	item := Item{Type: layout.Vector(layout.U8, 4), Shape: []int{height, width}, Data: pixels}
	b.Run("png", func(b *testing.B) { benchmarkFormat(b, "a.png", item) })
	b.Run("jpg", func(b *testing.B) { benchmarkFormat(b, "a.jpg", item) })
}
