package imageplan

import (
	"strings"
	"testing"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hardware"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/texel"
)

var device = &hardware.Info{Limits: hardware.Limits{
	MaxImageDimension1D: 64, MaxImageDimension2D: 64, MaxImageDimension3D: 16, MaxImageDimensionCube: 32, MaxImageArrayLayers: 12,
}}

func TestLevelsAndLayersCoverTheBytesOnce(t *testing.T) {
	p, err := New(device, texel.Named("rgba8"), []int{5, 2}, Options{Levels: AllLevels, Layers: 3})
	if err != nil {
		t.Fatal(err)
	}
	next := 0
	for level := range p.Levels {
		for layer := range p.Layers {
			region := vk.Region{Level: uint8(level), Levels: 1, Layer: uint32(layer), Layers: 1}
			offset, size := p.Locate(level, region)
			if offset != next || p.RegionAt(offset, size) != region {
				t.Errorf("%+v lies at %d and not %d, or comes back as %+v", region, offset, next, p.RegionAt(offset, size))
			}
			next += size
		}
	}
	if want := (5*2 + 2 + 1) * 3 * 4; next != want || p.Bytes() != want {
		t.Errorf("the parts have %d bytes and the whole %d, want %d", next, p.Bytes(), want)
	}
}

func TestImpossibleImagesAreRefused(t *testing.T) {
	for _, c := range []struct {
		size []int
		opts Options
		want string
	}{
		{[]int{17, 1, 1}, Options{}, "max_image_dimension_3d"},
		{[]int{8, 8}, Options{Levels: 5}, "1 to 4 mip levels"},
		{[]int{8, 8}, Options{Layers: 13}, "max_image_array_layers"},
		{[]int{8, 4}, Options{Cube: true}, "square"},
		{[]int{8, 8}, Options{Cube: true, Layers: 7}, "multiple of 6"},
	} {
		if _, err := New(device, texel.Named("r32f"), c.size, c.opts); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v with %+v gives %v, want %q", c.size, c.opts, err, c.want)
		}
	}
}
