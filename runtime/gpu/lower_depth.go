package gpu

import (
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Some devices compare only with images of a depth format, which kernels cannot write. There a dispatch gets a copy
// of the user's image in the depth format that has the same bytes.

var depthFormats = map[string]vk.Format{"r16": 124, "r32f": 126}

func (p *imageParts) isDepth() bool { return p.Format != p.format.vk }

// checkComparable refuses an image that a shadow sampler cannot read.
func (m *Image) checkComparable() error {
	info, depth := m.dev.info, depthFormats[m.format.Name]
	if depth == 0 {
		return fmt.Errorf("the shader compares with it, which takes an image of format r32f or r16, not %s", m.Signature())
	}
	lacksGraphics := func(q *submit.Queue) bool { return q.Compute && !info.Queues[q.ID.Family].Graphics }
	// Vulkan copies into a depth image only on a queue that can draw.
	if !m.image.support.Compared && (!info.physical.Format(depth).Sampled || slices.ContainsFunc(m.dev.queues.All(), lacksGraphics)) {
		return errorOf(ErrUnsupported, "%s cannot compare with %s in compute work; use textureGather and compare in the shader", info.Name, m.format.Name)
	}
	return nil
}

// asDepth returns a temporary copy of an image in its depth format.
func (l *lowering) asDepth(m *Image) (*Image, error) {
	spec := vk.ImageSpec{
		Format: depthFormats[m.format.Name], Dims: m.Dims(), Extent: m.image.extentOf(int(m.region.Level)),
		Levels: m.Levels(), Layers: m.Layers(), Cube: m.IsCube(), Sampled: true,
	}
	s, _, err := l.d.newImageStorage(l.ctx, layOutImage(spec, m.format))
	if err != nil {
		return nil, err
	}
	l.temporaries = append(l.temporaries, s)
	l.emit(layoutBarrier(s), s.whole().as(hazard.TransferWrite))
	depth := s.imageView(m.format, vk.Region{Levels: m.region.Levels, Layers: m.region.Layers, Depth: true})
	for level := range m.Levels() {
		if err := l.copy(depth.levels(level, 1).span, m.levels(level, 1).span); err != nil {
			return nil, err
		}
	}
	return depth, nil
}
