package gpu

import (
	_ "embed"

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
		return s.image == nil && s.class.memory == MemoryDevice && s.offset%max(info.Limits.MinStorageBufferOffsetAlignment, copyWordBytes) == 0
	}
	if !l.mayDispatch || dst.size < smallestKernelCopy || info.Memory.Unified || !suits(dst) || !suits(src) {
		l.emitCopy(dst, src, transferRead)
		return nil
	}
	p, err := l.d.copyPipeline()
	if err != nil {
		return err
	}
	l.disguised = true
	most := min(info.Limits.MaxStorageBufferRange/copyGroupBytes, info.Limits.MaxComputeWorkGroupCount[0]) * copyGroupBytes
	words := dst.size &^ (copyWordBytes - 1)
	for done := 0; done < words; done += most {
		from, to := src.part(done, min(most, words-done)), dst.part(done, min(most, words-done))
		l.descriptors = append(l.descriptors, vk.BufferDescriptor(from.Buffer, from.offset, from.size), vk.BufferDescriptor(to.Buffer, to.offset, to.size))
		l.emit(command{
			kind: commandDispatch, pipeline: p, descriptors: l.descriptors[len(l.descriptors)-2:], dst: to.vulkan(),
			groups: [3]uint32{uint32(layout.RoundUp(to.size, copyGroupBytes) / copyGroupBytes), 1, 1},
		}, access{from, scope{StageDispatch, AccessDispatchRead}}, access{to, scope{StageDispatch, AccessDispatchWrite}}).joined = done > 0
	}
	if rest := dst.size - words; rest > 0 {
		l.emitCopy(dst.part(words, rest), src.part(words, rest), transferRead).joined = true
	}
	return nil
}

func (l *lowering) emitCopy(dst, src span, reading scope) *step {
	c := command{kind: commandCopy, dst: dst.vulkan(), src: src.vulkan()}
	if dst.image != nil {
		c.groups = dst.image.extent
	} else if src.image != nil {
		c.groups = src.image.extent
	}
	return l.emit(c, access{src, reading}, access{dst, transferWrite})
}

func (d *Device) copyPipeline() (_ *pipeline, err error) {
	if d.copier == nil {
		d.copier, err = d.compile("copy", &spirv.Instrumented{Code: copyCode}, vk.PipelineSpec{
			Entry: "main", Bindings: []vk.Binding{{Binding: 0, Count: 1, Type: vk.StorageBuffer}, {Binding: 1, Count: 1, Type: vk.StorageBuffer}},
		})
	}
	return d.copier, err
}
