package spirv

import "slices"

// A channel is the buffers through which a shader hears from the host and answers it; report.go has their layouts.
// Each id is 0 until something needs it.
type channel struct {
	params, report, scratch, groupShadow uint32         // the variables
	printers                             map[int]uint32 // the functions that print, by their number of values
}

// bind adds a block of one array, on the lowest free binding of set 0.
func (r *rewriter) bind(class, decoration, array, stride uint32) (variable uint32, binding int) {
	taken := map[int]bool{r.out.ParamsBinding: true, r.out.ReportBinding: true, r.out.ScratchBinding: true, r.out.GroupShadowBinding: true}
	for _, own := range r.Resources() {
		if own.Set == 0 {
			taken[int(own.Binding)] = true
		}
	}
	for taken[binding] {
		binding++
	}
	block := r.declare(opTypeStruct, 0, array)
	variable = r.variable(class, block)
	r.decorate(array, decorArrayStride, stride)
	r.decorate(block, decoration)
	r.add(&instruction{op: opMemberDecorate, args: []uint32{block, 0, decorOffset, 0}})
	r.decorate(variable, decorSet, 0)
	r.decorate(variable, decorBinding, uint32(binding))
	return variable, binding
}

// paramRow loads four words of the parameters.
func (r *rewriter) paramRow(row uint32) uint32 {
	if r.params == 0 {
		array := r.declare(opTypeArray, 0, r.uvecType(4), r.number(r.out.ParamsBytes()/16))
		r.params, r.out.ParamsBinding = r.bind(classUniform, decorBlock, array, 16)
	}
	return r.compute(opLoad, r.uvecType(4), r.compute(opAccessChain, r.pointerType(classUniform, r.uvecType(4)), r.params, r.number(0), row))
}

// param loads a word of the parameters.
func (r *rewriter) param(word int) uint32 {
	return r.arith(opCompositeExtract, r.paramRow(r.number(word/4)), uint32(word%4))
}

// bufferWord returns a pointer into a storage buffer of words. At its first use it adds the buffer, and sets its
// variable and its binding number.
func (r *rewriter) bufferWord(variable *uint32, binding *int, index uint32) uint32 {
	class, decoration := uint32(classStorageBuffer), uint32(decorBlock)
	if !r.atLeast(3) {
		class, decoration = classUniform, decorBufferBlock
	}
	if *variable == 0 {
		*variable, *binding = r.bind(class, decoration, r.declare(opTypeRuntimeArray, 0, r.uintType()), 4)
	}
	return r.compute(opAccessChain, r.pointerType(class, r.uintType()), *variable, r.number(0), index)
}

func (r *rewriter) reportWord(index uint32) uint32 {
	return r.bufferWord(&r.report, &r.out.ReportBinding, index)
}

func (r *rewriter) scratchWord(index uint32) uint32 {
	return r.bufferWord(&r.scratch, &r.out.ScratchBinding, index)
}

// deviceScope is the scope of atomic operations that all threads must see.
func (m *Module) deviceScope() uint32 {
	if m.memoryModel == memoryModelVulkan {
		return scopeQueueFamily // the device's scope would need a feature
	}
	return scopeDevice
}

// atomic works on a word of the report's header, with no ordering.
func (r *rewriter) atomic(op opcode, word uint32, operands ...uint32) uint32 {
	return r.arith(op, append([]uint32{r.reportWord(word), r.number(int(r.deviceScope())), r.number(0)}, operands...)...)
}

// setOnce sets a word of the header if it is still zero, and returns what it was.
func (r *rewriter) setOnce(word, value uint32) uint32 {
	return r.atomic(opAtomicCompareExchange, word, r.number(0), value, r.number(0))
}

// print appends a record to the report, or counts it as dropped.
func (r *rewriter) print(site int, values []uint32) {
	n := len(values)
	if r.printers[n] == 0 {
		if r.printers == nil {
			r.printers = map[int]uint32{}
		}
		r.printers[n] = r.procedure(slices.Repeat([]uint32{r.uintType()}, 1+n), func(p []uint32) {
			r.writeRecord(slices.Insert(p, 1, r.param(paramDispatch)))
		})
	}
	r.call(r.printers[n], append([]uint32{r.number(site<<recordLenBits | (recordHeading + n))}, values...)...)
}

func (r *rewriter) writeRecord(words []uint32) {
	hasRoom := func(at uint32) uint32 { return r.test(opULessThan, at, r.number(printWords)) }
	// Reserving only while there is room keeps the count from wrapping round.
	used := r.atomic(opAtomicLoad, r.number(wordPrinted))
	var reserved uint32
	taken, skipped := r.when(hasRoom(used), func() { reserved = r.atomic(opAtomicIAdd, r.number(wordPrinted), r.number(len(words))) })
	at := r.arith(opPhi, reserved, taken, used, skipped)
	fits := hasRoom(at)
	r.when(fits, func() {
		for i, word := range words {
			r.do(opStore, r.reportWord(r.arith(opIAdd, at, r.number(wordPrints+i))), word)
		}
	})
	r.when(r.test(opLogicalNot, fits), func() {
		before := r.atomic(opAtomicIAdd, r.number(wordDroppedLow), r.number(1))
		r.when(r.test(opIEqual, before, r.number(-1)), func() { r.atomic(opAtomicIAdd, r.number(wordDroppedHigh), r.number(1)) })
	})
}
