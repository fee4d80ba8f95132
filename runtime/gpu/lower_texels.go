package gpu

import (
	"cmp"
	"math"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// On a card, large copies to, from and between images run as copy_texels.comp, whose groups move tiles of this size.
const (
	texelTileWidth  = 64
	texelTileHeight = 8
)

// copiesByKernel tells whether copy_texels.comp can read and write the image, and is worth it.
func (p *imageParts) copiesByKernel(info *Info) bool {
	if info.Memory.Unified || p.Dims == 1 || p.Layers*p.layerBytes(0) < smallestKernelCopy || !p.Sampled || !p.Storage {
		return false
	}
	integers := info.physical.Format(p.format.asIntegers().vk)
	return info.Features["shader_storage_image_write_without_format"] &&
		integers.Sampled && integers.Storage && integers.UniformTexels && integers.StorageTexels
}

// copiesTexels tells whether a copy with an image on one side or both runs as a kernel.
func (l *lowering) copiesTexels(dst, src span) bool {
	texel := cmp.Or(dst.image, src.image).format.TexelSize()
	suits := func(s span) bool {
		if s.image != nil {
			return s.image.kernelCopies && s.image.Dims == cmp.Or(dst.image, src.image).Dims
		}
		return s.offset%texel == 0 && l.asTexels(s, texel).size/texel <= min(l.d.info.Limits.MaxTexelBufferElements, math.MaxInt32)
	}
	return l.prefersKernel(dst) && l.prefersKernel(src) && suits(dst) && suits(src)
}

// asTexels widens a buffer's span to a start at which it can be viewed as texels.
func (l *lowering) asTexels(s span, texel int) span {
	before := s.offset % max(l.d.info.Limits.MinTexelBufferOffsetAlignment, texel)
	return s.part(-before, before+s.size)
}

// texelSide is the source or the destination of copy_texels.comp.
type texelSide struct {
	span
	name       string
	kind       vk.DescriptorType
	descriptor vk.Descriptor
	first      int // the texel at which a buffer's bytes start
}

func (l *lowering) copyTexels(dst, src span) error {
	picture := dst
	if dst.image == nil {
		picture = src
	}
	format, grid := picture.image.format.asIntegers(), picture.threadGrid()
	for _, s := range []span{dst, src} {
		l.d.pool.BoundTexelViews(s.Allocation)
	}
	from, err := l.texelSideOf(src, format, false)
	if err != nil {
		return err
	}
	to, err := l.texelSideOf(dst, format, true)
	if err != nil {
		return err
	}
	push := []uint32{grid[0], grid[1], uint32(from.first + to.first)}
	p, err := l.d.builtins.pipeline("", from.name+"_to_"+to.name+"_"+shapeNames[picture.image.Dims], 4*len(push), from.kind, to.kind)
	if err == nil {
		groups := [3]uint32{groupsFor(int(grid[0]), texelTileWidth), groupsFor(int(grid[1]), texelTileHeight), grid[2]}
		l.emitBuiltin(p, groups, push, from.span, to.span, from.descriptor, to.descriptor)
	}
	return err
}

func (l *lowering) texelSideOf(s span, format *Format, written bool) (texelSide, error) {
	imageKind, bufferKind := vk.SampledImage, vk.UniformTexelBuffer
	if written {
		imageKind, bufferKind = vk.StorageImage, vk.StorageTexelBuffer
	}
	if s.image != nil {
		view, err := l.d.pool.ImageView(s.Allocation, vk.ViewSpec{
			Region: s.toRegion(), Format: format.vk, Dims: s.image.Dims, Arrayed: s.image.Dims < 3, Storage: written,
		})
		return texelSide{s, "image", imageKind, vk.ImageDescriptor(view, 0), 0}, err
	}
	texels := l.asTexels(s, format.TexelSize())
	view, err := l.d.pool.TexelView(s.Allocation, format.vk, texels.offset, texels.size, l.views)
	return texelSide{texels, "buffer", bufferKind, vk.TexelDescriptor(view), (s.offset - texels.offset) / format.TexelSize()}, err
}
