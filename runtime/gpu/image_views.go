package gpu

import (
	"fmt"
	"sort"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// imageView returns a view of an image's storage.
func (s *storage) imageView(format *Format, region vk.Region) *Image {
	return &Image{resource{s.levelSpan(int(region.Level), region)}, format, region}
}

// levelSpan returns the bytes that stand for a region's layers in one level.
func (s *storage) levelSpan(level int, region vk.Region) span {
	layer := s.image.layerBytes(level)
	return span{s, s.image.starts[level] + int(region.Layer)*layer, int(region.Layers) * layer}
}

// toRegion is the inverse of levelSpan.
func (s span) toRegion() vk.Region {
	p := s.image
	level := sort.SearchInts(p.starts, s.offset+1) - 1
	layer := p.layerBytes(level)
	return vk.Region{
		Level: uint8(level), Levels: 1, Layer: uint32((s.offset - p.starts[level]) / layer), Layers: uint32(s.size / layer),
	}
}

// Level returns a view of some mip levels, counted from 0.
func (m *Image) Level(first, count int) (*Image, error) {
	if err := m.checkPart("level", first, count, m.Levels()); err != nil {
		return nil, err
	}
	return m.levels(first, count), nil
}

func (m *Image) levels(first, count int) *Image {
	region := m.region
	region.Level, region.Levels = region.Level+uint8(first), uint8(count)
	return m.imageView(m.format, region)
}

// Layer returns a view of some layers, counted from 0.
func (m *Image) Layer(first, count int) (*Image, error) {
	if err := m.checkPart("layer", first, count, m.Layers()); err != nil {
		return nil, err
	}
	region := m.region
	region.Layer, region.Layers = region.Layer+uint32(first), uint32(count)
	return m.imageView(m.format, region), nil
}

func (m *Image) checkPart(what string, first, count, has int) error {
	switch {
	case first < 0 || first >= has:
		return fmt.Errorf("%s has no %s %d; its %[2]ss are 0 to %[4]d", m.Signature(), what, first, has-1)
	case count < 1 || count > has-first:
		return fmt.Errorf("%s has 1 to %d %ss from %[3]s %d on, not %d", m.Signature(), has-first, what, first, count)
	}
	return nil
}

// View returns a view of an sRGB image's stored values as rgba8, which a kernel can write, or of that view as sRGB again.
func (m *Image) View(format *Format) (*Image, error) {
	if own := m.image.format; format != own && format != own.Stored() {
		return nil, fmt.Errorf("cannot view %s in that format: only an sRGB image has another, rgba8; resize converts to any", m.Signature())
	}
	return m.imageView(format, m.region), nil
}

// eachLevel returns a view of each level of an image, and anything else as it is.
func eachLevel(r Resource) []Resource {
	m, _ := r.(*Image)
	if m == nil || m.Levels() == 1 {
		return []Resource{r}
	}
	views := make([]Resource, m.Levels())
	for level := range views {
		views[level] = m.levels(level, 1)
	}
	return views
}
