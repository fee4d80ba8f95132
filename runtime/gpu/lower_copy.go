package gpu

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/texel"
)

// A copy command runs on an engine that is sized for the bus. In a card's own memory a kernel is many times as fast.
const (
	smallestKernelCopy = 64 << 10
	smallestKernelFill = 256
	copyBlockBytes     = 16      // copy.comp moves blocks of this size,
	copyGroupBytes     = 8 << 10 // and so many bytes in each group
)

// prefersKernel tells whether a kernel should move the bytes of a span.
func (l *lowering) prefersKernel(s span) bool { return s.size >= smallestKernelCopy && l.isOnCard(s) }

// isOnCard tells whether a span is in a card's own memory, and a kernel may write it.
func (l *lowering) isOnCard(s span) bool {
	return l.mayDispatch && !l.d.info.Memory.Unified && s.Purpose() == MemoryDevice
}

func (l *lowering) copy(dst, src span) error {
	if !dst.overlaps(src) {
		switch {
		case dst.image == nil && src.image == nil:
			return l.copyApart(dst, src)
		case l.copiesTexels(dst, src):
			return l.copyTexels(dst, src)
		case dst.image == nil && src.image.TakesOffset(dst.offset), src.image == nil && dst.image.TakesOffset(src.offset):
			l.emitCopy(dst, src, hazard.TransferRead)
			return nil
		}
	}
	between, err := l.temporary(MemoryDevice, src.size)
	if err == nil {
		err = l.copy(between, src)
	}
	if err != nil {
		return err
	}
	return l.copy(dst, between)
}

// copyApart copies between buffers' spans that do not overlap.
func (l *lowering) copyApart(dst, src span) error {
	if !l.prefersKernel(dst) || !l.prefersKernel(src) {
		l.emitCopy(dst, src, hazard.TransferRead)
		return nil
	}
	return l.inKernelParts(dst, func(part span) error {
		from := src.part(part.offset-dst.offset, part.size)
		blocks := l.inBlocks(from)
		return l.emitKernelCopy(part, blocks, from.offset-blocks.offset, false)
	})
}

// inKernelParts cuts a span into parts that one dispatch of copy.comp can write.
func (l *lowering) inKernelParts(dst span, visit func(part span) error) error {
	limits := &l.d.info.Limits
	groups := min(limits.MaxStorageBufferRange, 1<<30) / copyGroupBytes
	most := (min(groups, limits.MaxComputeWorkGroupCount[0]) - 1) * copyGroupBytes // one group is spare, since inBlocks widens a part
	for done := 0; done < dst.size; done += most {
		if err := visit(dst.part(done, min(most, dst.size-done))); err != nil {
			return err
		}
	}
	return nil
}

// inBlocks widens a span to what copy.comp binds. An allocation is always whole blocks.
func (l *lowering) inBlocks(s span) span {
	start := s.offset &^ (max(l.d.info.Limits.MinStorageBufferOffsetAlignment, copyBlockBytes) - 1)
	return span{s.storage, start, layout.RoundUp(s.offset+s.size, copyBlockBytes) - start}
}

// emitKernelCopy copies to dst from byte srcFirst of src. With repeats, src is a pattern instead, which is laid end to
// end from the start of inBlocks(dst).
func (l *lowering) emitKernelCopy(dst, src span, srcFirst int, repeats bool) error {
	to := l.inBlocks(dst)
	first := dst.offset - to.offset
	push := []uint32{uint32(first), uint32(first + dst.size), uint32(srcFirst - first), 0}
	if repeats {
		push[3] = 1
	}
	p, err := l.d.builtins.pipeline("", "copy", 4*len(push), vk.StorageBuffer, vk.StorageBuffer)
	if err == nil {
		l.emitBuiltin(p, [3]uint32{groupsFor(to.size, copyGroupBytes), 1, 1}, push, src, to, to.descriptor(), src.descriptor())
	}
	return err
}

// emitKernelFill writes a block of bytes over dst, again and again from where inBlocks(dst) starts.
func (l *lowering) emitKernelFill(dst span, block []byte) error {
	to := l.inBlocks(dst)
	push := make([]uint32, copyBlockBytes/4, 6)
	copy(AsBytes(push), block)
	push = append(push, uint32(dst.offset-to.offset), uint32(dst.offset-to.offset+dst.size))
	p, err := l.d.builtins.pipeline("", "fill", 4*len(push), vk.StorageBuffer)
	if err == nil {
		l.emitBuiltin(p, [3]uint32{groupsFor(to.size, copyGroupBytes), 1, 1}, push, span{}, to, to.descriptor())
	}
	return err
}

func groupsFor(count, each int) uint32 { return uint32((count + each - 1) / each) }

func (l *lowering) emitCopy(dst, src span, reading hazard.Scope) *step {
	c := submit.Command{Kind: submit.Copy, Dst: dst.vulkan(), Src: src.vulkan()}
	if dst.image != nil {
		c.Groups = dst.image.ExtentOf(int(c.Dst.Region.Level))
	} else if src.image != nil {
		c.Groups = src.image.ExtentOf(int(c.Src.Region.Level))
	}
	return l.emit(c, src.as(reading), dst.as(hazard.TransferWrite))
}

// Vulkan fills only with a 4-byte word. Any other fill uploads up to tileBytes of its pattern, and copies those on.
const tileBytes = 16 << 10

func (l *lowering) fill(dst span, pattern []byte) error {
	if dst.image != nil {
		l.emit(submit.Command{Kind: submit.Fill, Dst: dst.vulkan(), Words: dst.image.Texels.ClearColor(pattern)}, dst.as(hazard.TransferWrite))
		return nil
	}
	// repeated returns the bytes of the fill from an offset in dst, which may be negative.
	repeated := func(from, size int) []byte {
		from = (from%len(pattern) + len(pattern)) % len(pattern)
		return bytes.Repeat(pattern, (from+size)/len(pattern)+1)[from:][:size]
	}
	if len(pattern) == 4 && dst.offset%4 == 0 && dst.size%4 == 0 {
		l.emit(submit.Command{Kind: submit.Fill, Dst: dst.vulkan(), Words: [4]uint32{binary.LittleEndian.Uint32(pattern)}}, dst.as(hazard.TransferWrite))
		return nil
	}
	if copyBlockBytes%len(pattern) == 0 && dst.size >= smallestKernelFill && l.isOnCard(dst) {
		return l.inKernelParts(dst, func(part span) error {
			return l.emitKernelFill(part, repeated(l.inBlocks(part).offset-dst.offset, copyBlockBytes))
		})
	}
	if period := copyBlockBytes * len(pattern); l.prefersKernel(dst) && period <= tileBytes { // a period is whole blocks and whole patterns
		return l.inKernelParts(dst, func(part span) error {
			tile, err := l.stage(repeated(l.inBlocks(part).offset-dst.offset, period))
			if err != nil {
				return err
			}
			return l.emitKernelCopy(part, tile, 0, true)
		})
	}
	head := min(-dst.offset&3, dst.size)
	body := (dst.size - head) &^ 3
	if body == 0 || !bytes.Equal(repeated(0, len(pattern)), repeated(4, len(pattern))) {
		return l.fillByDoubling(dst, repeated(0, min(dst.size, layout.RoundUp(tileBytes, len(pattern)))))
	}
	// Vulkan fills whole words, so the edges are copied.
	if err := l.fill(dst.part(head, body), repeated(head, 4)); err != nil {
		return err
	}
	for _, edge := range []hazard.Interval{{Hi: head}, {Lo: head + body, Hi: dst.size}} {
		if size := edge.Size(); size > 0 {
			if err := l.update(dst.part(edge.Lo, size), repeated(edge.Lo, size)); err != nil {
				return err
			}
			l.steps[len(l.steps)-1].parallel = true
		}
	}
	return nil
}

func (l *lowering) fillByDoubling(dst span, tile []byte) error {
	if err := l.update(dst.part(0, len(tile)), tile); err != nil {
		return err
	}
	for done := len(tile); done < dst.size; done *= 2 {
		size := min(done, dst.size-done)
		if err := l.copyApart(dst.part(done, size), dst.part(0, size)); err != nil {
			return err
		}
	}
	return nil
}

// On a card, large copies to, from and between images run as copy_texels.comp, whose groups move tiles of this size.
const (
	texelTileWidth  = 64
	texelTileHeight = 8
)

// texelCopy is a copy with an image on one side or both.
type texelCopy struct {
	picture, buffer span    // the buffer is empty between two images
	item            *Format // the format in which the kernel reads or writes the buffer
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
	c.item = c.picture.image.Texels.AsIntegers()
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
		return dst.image.KernelCopies && src.image.KernelCopies && dst.image.Dims == src.image.Dims
	}
	item := c.item.TexelSize()
	return c.picture.image.KernelCopies && c.buffer.offset%item == 0 &&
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
	grid, texels := c.picture.threadGrid(), uint32(c.item.TexelSize()/c.picture.image.Texels.TexelSize())
	grid[0] /= texels
	for _, s := range []span{dst, src} {
		l.d.pool.LimitTexelViews(s.Allocation)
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
			Region: s.toRegion(), Format: vulkanFormat(s.image.Texels.AsIntegers()), Dims: s.image.Dims, Arrayed: s.image.Dims < 3, Storage: written,
		})
		return texelSide{s, "image", imageKind, vk.ImageDescriptor(view, 0), 0}, err
	}
	texels := l.asTexels(s, item.TexelSize())
	view, err := l.d.pool.TexelView(s.Allocation, vulkanFormat(item), texels.offset, texels.size, l.views)
	return texelSide{texels, "buffer", bufferKind, vk.TexelDescriptor(view), (s.offset - texels.offset) / item.TexelSize()}, err
}
