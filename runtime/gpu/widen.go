package gpu

// A group of one thread wastes most of a GPU. So a shader with such groups runs in wide ones, provided that it cannot tell
// the difference. spirv.Widened rewrites the shader, and this file cuts the dispatch into tiles, one for each wide group.

import (
	"encoding/binary"
	"math/bits"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hardware"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spirv"
	"github.com/vkscript/vkscript/runtime/spirv/instrument"
)

// tileRule shapes a device's tiles. Its numbers are powers of two, given by their exponents.
type tileRule struct {
	width  uint32 // the threads of a group
	row    uint32 // what axis x gets before the others get any, so that neighbours read neighbouring memory
	spread uint32 // the least number of groups. A small dispatch gets smaller tiles to reach it, since each thread may run long
}

func tileRuleFor(info *Info) tileRule {
	rule := tileRule{width: 8, row: 6, spread: 6}
	if info.IsSoftware() { // where idle threads take time too
		rule = tileRule{width: 6, row: 5, spread: 3}
	}
	most := min(info.Limits.MaxComputeWorkGroupInvocations, info.Limits.MaxComputeWorkGroupSize[0])
	rule.width = min(rule.width, uint32(bits.Len(uint(most))-1))
	return rule
}

// tile returns the exponents of a tile's sides for so many threads. widen.comp does the same on the device.
func (r tileRule) tile(counts [3]int) (sides [3]uint32) {
	var room [3]uint32 // a side is no use once it covers its axis
	var total uint32
	for axis, count := range counts {
		count = max(count, 1)
		room[axis], total = uint32(bits.Len(uint(count-1))), total+uint32(bits.Len(uint(count))-1)
	}
	left := min(r.width, max(total, r.spread)-r.spread)
	grow := func(axis int, most uint32) {
		by := min(most, left, room[axis]-sides[axis])
		sides[axis], left = sides[axis]+by, left-by
	}
	grow(0, r.row)
	grow(1, left-min(left/2, room[2]))
	grow(2, left)
	grow(1, left)
	grow(0, left)
	return sides
}

// launch is a dispatch as the device runs it.
type launch struct {
	groups   [3]int // for an indirect size, ones
	indirect span
	wide     bool
	tiling   spirv.Tiling // of a wide dispatch whose size the host knows
}

// plainIsWide is false for a shader that reads no id, since that is mostly run as one thread.
func (c *kernelCode) plainIsWide() bool { return c.mayWiden && c.shader.ReadsID }

// layOut fills in a zero launch. An inspection is never widened, since it needs the shader's own groups.
func (g *launch) layOut(o *op) error {
	c, size := o.kernel.code, &o.size
	limit := &c.dev.info.Limits.MaxComputeWorkGroupCount
	if c.mayWiden && o.inspection == nil {
		g.tiling.Bits = c.tiles.tile(size.counts)
		g.wide = c.plainIsWide() || size.indirect != nil || g.tiling.Bits != [3]uint32{}
	}
	if !g.wide {
		return size.countGroups(&g.groups, &c.shader.LocalSize, limit)
	}
	var tile [3]uint32
	for axis, count := range size.counts {
		tile[axis], g.tiling.Last[axis] = 1<<g.tiling.Bits[axis], uint32(count-1)
	}
	threads := *size
	threads.inGroups = false // each of the shader's groups is one thread
	return threads.countGroups(&g.groups, &tile, limit)
}

// The result of widen.comp is a spirv.Tiling, and then the counts of groups.
const tiledIndirectBytes = spirv.TilingBytes + indirectBytes

// tileIndirect emits the kernel that lays out a wide dispatch from counts on the device.
func (l *lowering) tileIndirect(g *launch, rule tileRule) error {
	p, err := l.d.builtins.pipeline("indirect size", "widen", 12, vk.StorageBuffer, vk.StorageBuffer)
	if err != nil {
		return err
	}
	counts := g.indirect
	if counts.offset%l.d.info.Limits.MinStorageBufferOffsetAlignment != 0 {
		counts, err = l.temporary(MemoryDevice, indirectBytes)
		if err != nil {
			return err
		}
		l.emitCopy(counts, g.indirect, hazard.TransferRead)
	}
	result, err := l.temporary(MemoryDevice, tiledIndirectBytes)
	if err != nil {
		return err
	}
	push, _ := binary.Append(nil, binary.LittleEndian, [...]uint32{rule.width, rule.row, rule.spread}) // it cannot fail on an array of numbers
	l.descriptors = append(l.descriptors, vk.BufferDescriptor(counts.Buffer, counts.offset, counts.size), vk.BufferDescriptor(result.Buffer, result.offset, result.size))
	l.emit(submit.Command{Kind: submit.Dispatch, Pipeline: &p.Pipeline, Descriptors: l.descriptors[len(l.descriptors)-2:], Push: push, Groups: [3]uint32{1, 1, 1}},
		counts.as(hazard.KernelRead), result.as(hazard.KernelWrite))
	g.indirect = result.part(spirv.TilingBytes, indirectBytes)
	return nil
}

// bindTiling binds the last of a wide pipeline's descriptors, for the part of the dispatch that starts at base.
func (l *lowering) bindTiling(g *launch, base [3]int) error {
	if g.indirect.storage != nil {
		block := span{g.indirect.storage, g.indirect.offset - spirv.TilingBytes, spirv.TilingBytes}
		l.descriptors = append(l.descriptors, vk.BufferDescriptor(block.Buffer, block.offset, block.size))
		l.accesses = append(l.accesses, block.as(hazard.Scope{Stages: StageDispatch, Access: AccessUniformRead}))
		return nil
	}
	var block [spirv.TilingBytes]byte
	g.tiling.Base = [3]uint32{uint32(base[0]), uint32(base[1]), uint32(base[2])}
	g.tiling.Put(block[:])
	staged, err := l.stage(block[:])
	if err == nil {
		l.bindOwn(staged)
	}
	return err
}

// widen returns the code for wide groups, and adds the binding of its tiling.
func (c *kernelCode) widen(code *instrument.Shader, spec *vk.PipelineSpec) (*instrument.Shader, error) {
	module, err := spirv.Parse(code.Code)
	if err != nil {
		return nil, err
	}
	wide := *code
	var binding uint32
	wide.Code, binding, err = module.Widened(c.shader.Entry, 1<<c.tiles.width)
	spec.Bindings = append(spec.Bindings, vk.Binding{Binding: binding, Count: 1, Type: vk.UniformBuffer})
	return &wide, err
}

// hasRoomForTiling tells whether the device allows the kernel one more uniform buffer, beside those for reports.
func (c *kernelCode) hasRoomForTiling() bool {
	own := []vk.Binding{{Count: 2, Type: vk.UniformBuffer}, {Count: 1, Type: vk.StorageBuffer}}
	return hardware.CheckDescriptors(c.dev.info, append(c.bindings(nil), own...)) == nil
}
