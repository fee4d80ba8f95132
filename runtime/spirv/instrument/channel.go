package instrument

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv"
	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// A channel is the buffers through which a shader hears from the host and answers it; report.go has their layouts.
// Each id is 0 until something needs it.
type channel struct {
	params, report, scratch, groupShadow uint32           // the variables
	resources                            []spirv.Resource // the shader's own, whose binding numbers are taken
	printers                             map[int]uint32   // the functions that print, by their number of values
}

// bind adds a block of one array, on the lowest free binding of set 0.
func (r *rewriter) bind(class, decoration, array, stride uint32) (variable uint32, binding int) {
	taken := map[int]bool{r.out.ParamsBinding: true, r.out.ReportBinding: true, r.out.ScratchBinding: true, r.out.GroupShadowBinding: true}
	for _, own := range r.resources {
		if own.Set == 0 {
			taken[int(own.Binding)] = true
		}
	}
	for taken[binding] {
		binding++
	}
	block := r.Declare(ir.OpTypeStruct, 0, array)
	variable = r.Variable(class, block)
	r.Decorate(array, ir.DecorArrayStride, stride)
	r.Decorate(block, decoration)
	r.Add(&ir.Instruction{Op: ir.OpMemberDecorate, Args: []uint32{block, 0, ir.DecorOffset, 0}})
	r.Decorate(variable, ir.DecorSet, 0)
	r.Decorate(variable, ir.DecorBinding, uint32(binding))
	return variable, binding
}

// paramRow loads four words of the parameters.
func (r *rewriter) paramRow(row uint32) uint32 {
	if r.params == 0 {
		array := r.Declare(ir.OpTypeArray, 0, r.UvecType(4), r.Number(r.out.ParamsBytes()/16))
		r.params, r.out.ParamsBinding = r.bind(ir.ClassUniform, ir.DecorBlock, array, 16)
	}
	if r.HideUniforms {
		row = r.Choose(r.alwaysTrue(), row, r.Plus(row, r.Number(1)))
	}
	return r.Compute(ir.OpLoad, r.UvecType(4), r.Compute(ir.OpAccessChain, r.PointerType(ir.ClassUniform, r.UvecType(4)), r.params, r.Number(0), row))
}

// param loads a word of the parameters.
func (r *rewriter) param(word int) uint32 {
	return r.Arith(ir.OpCompositeExtract, r.paramRow(r.Number(word/4)), uint32(word%4))
}

// bufferWord returns a pointer into a storage buffer of words. At its first use it adds the buffer, and sets its
// variable and its binding number.
func (r *rewriter) bufferWord(variable *uint32, binding *int, index uint32) uint32 {
	class, decoration := uint32(ir.ClassStorageBuffer), uint32(ir.DecorBlock)
	if !r.AtLeast(3) {
		class, decoration = ir.ClassUniform, ir.DecorBufferBlock
	}
	if *variable == 0 {
		*variable, *binding = r.bind(class, decoration, r.Declare(ir.OpTypeRuntimeArray, 0, r.UintType()), 4)
	}
	return r.Compute(ir.OpAccessChain, r.PointerType(class, r.UintType()), *variable, r.Number(0), index)
}

func (r *rewriter) reportWord(index uint32) uint32 {
	return r.bufferWord(&r.report, &r.out.ReportBinding, index)
}

func (r *rewriter) scratchWord(index uint32) uint32 {
	return r.bufferWord(&r.scratch, &r.out.ScratchBinding, index)
}

// deviceScope is the scope of atomic operations that all threads must see.
func (r *rewriter) deviceScope() uint32 {
	if r.MemoryModel == ir.MemoryModelVulkan {
		return ir.ScopeQueueFamily // the device's scope would need a feature
	}
	return ir.ScopeDevice
}

// atomic works on a word of the report's header, with no ordering.
func (r *rewriter) atomic(op ir.Opcode, word uint32, operands ...uint32) uint32 {
	return r.Arith(op, append([]uint32{r.reportWord(word), r.Number(int(r.deviceScope())), r.Number(0)}, operands...)...)
}

// setOnce sets a word of the header if it is still zero, and returns what it was.
func (r *rewriter) setOnce(word, value uint32) uint32 {
	return r.atomic(ir.OpAtomicCompareExchange, word, r.Number(0), value, r.Number(0))
}

// print appends a record to the report, or counts it as dropped.
func (r *rewriter) print(site int, values []uint32) {
	n := len(values)
	if r.printers[n] == 0 {
		if r.printers == nil {
			r.printers = map[int]uint32{}
		}
		r.printers[n] = r.Procedure(slices.Repeat([]uint32{r.UintType()}, 1+n), func(p []uint32) {
			r.writeRecord(slices.Insert(p, 1, r.param(paramDispatch)))
		})
	}
	r.Call(r.printers[n], append([]uint32{r.Number(site<<recordLenBits | (recordHeading + n))}, values...)...)
}

func (r *rewriter) writeRecord(words []uint32) {
	hasRoom := func(at uint32) uint32 { return r.Test(ir.OpULessThan, at, r.Number(printWords)) }
	// Reserving only while there is room keeps the count from wrapping round.
	used := r.atomic(ir.OpAtomicLoad, r.Number(wordPrinted))
	var reserved uint32
	taken, skipped := r.When(hasRoom(used), func() { reserved = r.atomic(ir.OpAtomicIAdd, r.Number(wordPrinted), r.Number(len(words))) })
	at := r.Arith(ir.OpPhi, reserved, taken, used, skipped)
	fits := hasRoom(at)
	r.When(fits, func() {
		for i, word := range words {
			r.Do(ir.OpStore, r.reportWord(r.Arith(ir.OpIAdd, at, r.Number(wordPrints+i))), word)
		}
	})
	r.When(r.Test(ir.OpLogicalNot, fits), func() {
		before := r.atomic(ir.OpAtomicIAdd, r.Number(wordDroppedLow), r.Number(1))
		r.When(r.Test(ir.OpIEqual, before, r.Number(-1)), func() { r.atomic(ir.OpAtomicIAdd, r.Number(wordDroppedHigh), r.Number(1)) })
	})
}
