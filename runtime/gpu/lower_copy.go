package gpu

import (
	_ "embed"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv"
)

//go:generate glslc -O --target-env=vulkan1.1 copy.comp -o copy.spv
//go:embed copy.spv
var copyCode []byte

// A copy command runs on an engine that is sized for the bus. In a card's own memory a kernel is several times as fast.
const (
	smallestKernelCopy = 2 << 20
	copyGroupBytes     = 16 << 10
	copyWordBytes      = 16
)

func (l *lowering) copy(dst, src span) error {
	direct := !dst.overlaps(src)
	if dst.image != nil {
		direct = src.image == nil && src.offset%max(dst.image.format.TexelSize(), 4) == 0
	} else if src.image != nil {
		direct = dst.offset%max(src.image.format.TexelSize(), 4) == 0
	}
	if !direct {
		between, err := l.temporary(MemoryDevice, src.size)
		if err == nil {
			err = l.copyApart(between, src)
		}
		if err != nil {
			return err
		}
		src = between
	}
	return l.copyApart(dst, src)
}

// copyApart copies between spans that do not overlap.
func (l *lowering) copyApart(dst, src span) error {
	info := l.d.info
	suits := func(s span) bool {
		return s.image == nil && s.Purpose() == MemoryDevice && s.offset%max(info.Limits.MinStorageBufferOffsetAlignment, copyWordBytes) == 0
	}
	if !l.mayDispatch || dst.size < smallestKernelCopy || info.Memory.Unified || !suits(dst) || !suits(src) {
		l.emitCopy(dst, src, hazard.TransferRead)
		return nil
	}
	p, err := l.d.builtins.copyPipeline()
	if err != nil {
		return err
	}
	l.changedStage = true
	most := min(info.Limits.MaxStorageBufferRange/copyGroupBytes, info.Limits.MaxComputeWorkGroupCount[0]) * copyGroupBytes
	words := dst.size &^ (copyWordBytes - 1)
	for done := 0; done < words; done += most {
		from, to := src.part(done, min(most, words-done)), dst.part(done, min(most, words-done))
		l.descriptors = append(l.descriptors, vk.BufferDescriptor(from.Buffer, from.offset, from.size), vk.BufferDescriptor(to.Buffer, to.offset, to.size))
		l.emit(submit.Command{
			Kind: submit.Dispatch, Pipeline: &p.Pipeline, Descriptors: l.descriptors[len(l.descriptors)-2:], Dst: to.vulkan(),
			Groups: [3]uint32{uint32(layout.RoundUp(to.size, copyGroupBytes) / copyGroupBytes), 1, 1},
		}, from.as(hazard.KernelRead), to.as(hazard.KernelWrite)).parallel = done > 0
	}
	if rest := dst.size - words; rest > 0 {
		l.emitCopy(dst.part(words, rest), src.part(words, rest), hazard.TransferRead).parallel = true
	}
	return nil
}

func (l *lowering) emitCopy(dst, src span, reading hazard.Scope) *step {
	c := submit.Command{Kind: submit.Copy, Dst: dst.vulkan(), Src: src.vulkan()}
	if dst.image != nil {
		c.Groups = dst.image.Extent
	} else if src.image != nil {
		c.Groups = src.image.Extent
	}
	return l.emit(c, src.as(reading), dst.as(hazard.TransferWrite))
}

// builtins is the runtime's own kernels, each compiled at its first use.
type builtins struct {
	d             *Device
	copier, tiler *pipeline
}

func (b *builtins) destroy() {
	for _, p := range []*pipeline{b.copier, b.tiler} {
		if p != nil {
			b.d.destroyPipeline(p)
		}
	}
}

func (b *builtins) copyPipeline() (_ *pipeline, err error) {
	if b.copier == nil {
		b.copier, err = b.d.compile("", &spirv.Instrumented{Code: copyCode}, vk.PipelineSpec{
			Entry: "main", Bindings: []vk.Binding{{Binding: 0, Count: 1, Type: vk.StorageBuffer}, {Binding: 1, Count: 1, Type: vk.StorageBuffer}},
		})
	}
	return b.copier, err
}
