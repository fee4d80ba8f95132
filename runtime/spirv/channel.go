package spirv

import "slices"

// A channel is the shader's side of report.go. Each id is 0 until something needs it.
type channel struct {
	params, report uint32

	// An invocation keeps its first fault in private variables and reports it when it ends,
	// so that each check stays small.
	noteFault, faultSite uint32
	faultValues          [2]uint32

	printers map[int]uint32 // by the number of values
}

// bind adds a block of one array, on the lowest free binding of set 0.
func (r *rewriter) bind(class, decoration, array, stride uint32) (variable uint32, binding int) {
	taken := map[int]bool{r.out.ParamsBinding: true, r.out.ReportBinding: true}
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

// param loads a word of the parameters.
func (r *rewriter) param(word int) uint32 {
	if r.params == 0 {
		array := r.declare(opTypeArray, 0, r.uvecType(4), r.number(ParamsBytes/16))
		r.params, r.out.ParamsBinding = r.bind(classUniform, decorBlock, array, 16)
	}
	return r.arith(opLoad, r.compute(opAccessChain, r.pointerType(classUniform, r.uintType()),
		r.params, r.number(0), r.number(word/4), r.number(word%4)))
}

// reportWord returns a pointer into the report.
func (r *rewriter) reportWord(index uint32) uint32 {
	class, decoration := uint32(classStorageBuffer), uint32(decorBlock)
	if !r.atLeast(3) {
		class, decoration = classUniform, decorBufferBlock
	}
	if r.report == 0 {
		r.report, r.out.ReportBinding = r.bind(class, decoration, r.declare(opTypeRuntimeArray, 0, r.uintType()), 4)
	}
	return r.compute(opAccessChain, r.pointerType(class, r.uintType()), r.report, r.number(0), index)
}

// atomic works on a word of the report's header, with no ordering.
func (r *rewriter) atomic(op opcode, word int, operands ...uint32) uint32 {
	scope := scopeDevice
	if r.memoryModel == memoryModelVulkan {
		scope = scopeQueueFamily // the device's scope would need a feature
	}
	return r.arith(op, append([]uint32{r.reportWord(r.number(word)), r.number(scope), r.number(0)}, operands...)...)
}

// claim sets a word of the header if it is still zero, and returns what it was.
func (r *rewriter) claim(word int, value uint32) uint32 {
	return r.atomic(opAtomicCompareExchange, word, r.number(0), value, r.number(0))
}

// expect records a fault unless ok holds. first and second are up to three words each, which describe gets as six.
func (r *rewriter) expect(ok uint32, first, second []uint32, describe faultSite) {
	if r.noteFault == 0 {
		word, triple := r.uintType(), r.uvecType(3)
		r.faultSite = r.variable(classPrivate, word, r.null(word))
		for i := range r.faultValues {
			r.faultValues[i] = r.variable(classPrivate, triple, r.null(triple))
		}
		r.noteFault = r.procedure([]uint32{r.boolType(), word, triple, triple}, func(p []uint32) {
			isFirst := r.test(opIEqual, r.arith(opLoad, r.faultSite), r.number(0))
			r.when(r.test(opLogicalAnd, r.test(opLogicalNot, p[0]), isFirst), func() {
				r.do(opStore, r.faultSite, p[1])
				r.do(opStore, r.faultValues[0], p[2])
				r.do(opStore, r.faultValues[1], p[3])
			})
		})
	}
	r.out.faults = append(r.out.faults, describe)
	r.call(r.noteFault, ok, r.number(len(r.out.faults)), r.uvec3(first...), r.uvec3(second...))
}

// reportFault hands the invocation's fault to the host, unless another came first.
func (r *rewriter) reportFault() {
	site := r.arith(opLoad, r.faultSite)
	r.when(r.test(opINotEqual, site, r.number(0)), func() {
		r.when(r.test(opIEqual, r.claim(wordFaultSite, site), r.number(0)), func() {
			words := append([]uint32{r.param(paramDispatch)}, r.invocation()...)
			for _, variable := range r.faultValues {
				words = append(words, r.components(r.compute(opLoad, r.uvecType(3), variable), r.uintType(), 3)...)
			}
			for i, word := range words {
				r.do(opStore, r.reportWord(r.number(wordFaultDispatch+i)), word)
			}
		})
	})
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
	used := r.atomic(opAtomicLoad, wordPrinted)
	var reserved uint32
	taken, skipped := r.when(hasRoom(used), func() { reserved = r.atomic(opAtomicIAdd, wordPrinted, r.number(len(words))) })
	at := r.arith(opPhi, reserved, taken, used, skipped)
	fits := hasRoom(at)
	r.when(fits, func() {
		for i, word := range words {
			r.do(opStore, r.reportWord(r.arith(opIAdd, at, r.number(wordPrints+i))), word)
		}
	})
	r.when(r.test(opLogicalNot, fits), func() {
		before := r.atomic(opAtomicIAdd, wordDroppedLow, r.number(1))
		r.when(r.test(opIEqual, before, r.number(-1)), func() { r.atomic(opAtomicIAdd, wordDroppedHigh, r.number(1)) })
	})
}
