package gpu

import (
	"math"
	"strconv"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hardware"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/texel"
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
	integers := hardware.Physical(info).Format(vulkanFormat(p.format.AsIntegers()))
	return info.Features["shader_storage_image_write_without_format"] && info.Features["shader_storage_image_extended_formats"] &&
		integers.Sampled && integers.Storage && integers.UniformTexels && integers.StorageTexels
}

// texelCopy is a copy with an image on one side or both.
type texelCopy struct {
	picture, buffer span    // the buffer is empty between two images
	item            *Format // as which the buffer is viewed
}

// planTexelCopy packs narrow texels into words where the rows allow it, since a card is bound by the number of
// texel operations long before it is by their bytes.
func planTexelCopy(dst, src span) texelCopy {
	c := texelCopy{picture: dst, buffer: src}
	if dst.image == nil {
		c.picture, c.buffer = src, dst
	} else if src.image != nil {
		c.buffer = span{}
	}
	c.item = c.picture.image.format.AsIntegers()
	if size := c.item.TexelSize(); size < 4 && c.buffer.size > 0 && c.buffer.offset%4 == 0 && int(c.picture.threadGrid()[0])*size%4 == 0 {
		c.item = texel.Named([...]string{1: "rgba8ui", 2: "rg16ui"}[size])
	}
	return c
}

// copiesTexels tells whether a copy with an image on one side or both runs as a kernel.
func (l *lowering) copiesTexels(dst, src span) bool {
	if !l.prefersKernel(dst) || !l.prefersKernel(src) {
		return false
	}
	c := planTexelCopy(dst, src)
	if c.buffer.size == 0 {
		return dst.image.kernelCopies && src.image.kernelCopies && dst.image.Dims == src.image.Dims
	}
	item := c.item.TexelSize()
	return c.picture.image.kernelCopies && c.buffer.offset%item == 0 &&
		l.asTexels(c.buffer, item).size/item <= min(l.d.info.Limits.MaxTexelBufferElements, math.MaxInt32)
}

// asTexels widens a buffer's span to a start at which it can be viewed as texels.
func (l *lowering) asTexels(s span, size int) span {
	before := s.offset % max(l.d.info.Limits.MinTexelBufferOffsetAlignment, size)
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
	c := planTexelCopy(dst, src)
	grid, texels := c.picture.threadGrid(), uint32(c.item.TexelSize()/c.picture.image.format.TexelSize())
	grid[0] /= texels
	for _, s := range []span{dst, src} {
		l.d.pool.BoundTexelViews(s.Allocation)
	}
	from, err := l.texelSideOf(src, c.item, false)
	if err != nil {
		return err
	}
	to, err := l.texelSideOf(dst, c.item, true)
	if err != nil {
		return err
	}
	push := []uint32{grid[0], grid[1], uint32(from.first + to.first)}
	name := from.name + "_to_" + to.name + "_" + shapeNames[c.picture.image.Dims] + "_" + strconv.Itoa(int(texels))
	p, err := l.d.builtins.pipeline("", name, 4*len(push), from.kind, to.kind)
	if err == nil {
		groups := [3]uint32{groupsFor(int(grid[0]), texelTileWidth), groupsFor(int(grid[1]), texelTileHeight), grid[2]}
		l.emitBuiltin(p, groups, push, from.span, to.span, from.descriptor, to.descriptor)
	}
	return err
}

func (l *lowering) texelSideOf(s span, item *Format, written bool) (texelSide, error) {
	imageKind, bufferKind := vk.SampledImage, vk.UniformTexelBuffer
	if written {
		imageKind, bufferKind = vk.StorageImage, vk.StorageTexelBuffer
	}
	if s.image != nil {
		view, err := l.d.pool.ImageView(s.Allocation, vk.ViewSpec{
			Region: s.toRegion(), Format: vulkanFormat(s.image.format.AsIntegers()), Dims: s.image.Dims, Arrayed: s.image.Dims < 3, Storage: written,
		})
		return texelSide{s, "image", imageKind, vk.ImageDescriptor(view, 0), 0}, err
	}
	texels := l.asTexels(s, item.TexelSize())
	view, err := l.d.pool.TexelView(s.Allocation, vulkanFormat(item), texels.offset, texels.size, l.views)
	return texelSide{texels, "buffer", bufferKind, vk.TexelDescriptor(view), (s.offset - texels.offset) / item.TexelSize()}, err
}
