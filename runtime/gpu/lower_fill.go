package gpu

import (
	"bytes"
	"encoding/binary"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/layout"
)

// tileBytes is how much of its pattern a fill starts from, where Vulkan cannot do it with one word.
const tileBytes = 16 << 10

func (l *lowering) fill(dst span, pattern []byte) error {
	if dst.image != nil {
		l.emit(submit.Command{Kind: submit.Fill, Dst: dst.vulkan(), Words: dst.image.format.color(pattern)}, dst.as(hazard.TransferWrite))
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
	if period := copyBlockBytes * len(pattern); l.prefersKernel(dst) && period <= tileBytes { // whole blocks, and whole patterns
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
