package spirv

import "slices"

// needsGuard tells whether guard puts a branch around an instruction, and so splits its block.
func (r *rewriter) needsGuard(in *instruction) bool {
	return slices.ContainsFunc(r.limitsOf(in), func(l limit) bool { return l.guarded })
}

// guard writes an instruction with the tests of its limits. Where a guarded one fails, the instruction is skipped
// and gives zero.
func (r *rewriter) guard(in *instruction) {
	if in.op.isAccessChain() {
		in = r.confine(in)
	}
	if in.op == opSampledImage {
		r.sampledImages[in.id] = sampledImage{in, r.block}
	}
	var conditions []uint32
	for _, l := range r.limitsOf(in) {
		holds := l.test()
		if l.guarded {
			conditions = append(conditions, holds)
		}
	}
	if len(conditions) == 0 {
		r.putNearImage(in)
		return
	}
	t := r.def(in.typ)
	if in.id == 0 || t.op == opTypeVoid {
		r.when(r.all(conditions...), func() { r.putNearImage(in) })
		return
	}

	// A type that may only be stored cannot pass through a phi, so it does that as 32 bits.
	widen, passed, narrow := opCopyObject, in.typ, opCopyObject
	if r.onlyStored(t) {
		widen, passed = r.widening(t)
		narrow = widen
		if widen == opUConvert {
			narrow = opSConvert // the same when bits are dropped
		}
	}
	zero, value := r.zero(passed), r.newID()
	taken, skipped := r.when(r.all(conditions...), func() {
		r.putNearImage(&instruction{in.op, in.typ, value, in.args})
		value = r.compute(widen, passed, value)
	})
	r.put(&instruction{narrow, in.typ, in.id, []uint32{r.compute(opPhi, passed, value, taken, zero, skipped)}})
}

// putNearImage writes an instruction, after a copy of its OpSampledImage if a guard has come between them.
func (r *rewriter) putNearImage(in *instruction) {
	for position, id := range in.ids() {
		if image, ok := r.sampledImages[id]; ok && image.block != r.block {
			in = in.with(position, r.asUniformAs(id, r.compute(image.op, image.typ, image.args...)))
		}
	}
	r.put(in)
}

// asUniformAs gives a new id the NonUniform decoration of the one that it stands in for.
func (r *rewriter) asUniformAs(original, id uint32) uint32 {
	if r.has(original, whole, decorNonUniform) {
		r.decorate(id, decorNonUniform)
	}
	return id
}

func isDescriptor(class uint32) bool {
	return class == classUniformConstant || class == classUniform || class == classStorageBuffer
}

// confine replaces an access chain's indices by 0 where they are out of range, in memory that no device bounds.
func (r *rewriter) confine(chain *instruction) *instruction {
	base := r.originOf(chain.arg(0))
	class := r.def(chain.typ).arg(0)
	if r.ConfineShared && class == classWorkgroup || r.Check && !isDescriptor(class) && class != classPhysical {
		t := r.pointee(chain.arg(0))
		for i, index := range chain.args[1:] {
			if length := r.fixedLength(base.root, t); length != nil && !length.covers(r.Module, index) {
				chain = chain.with(1+i, r.zeroPast(length, index))
			}
			t = r.part(t, index)
		}
	} else if len(chain.args) > 1 && len(base.indices) == 0 {
		chain = chain.with(1, r.safeDescriptor(base.root, chain.arg(1)))
	}
	return chain
}

// isDescriptorArray tells the variables and parameters whose first index picks a descriptor.
func (m *Module) isDescriptorArray(root uint32) bool {
	t := m.pointee(root)
	element := m.def(t.arg(0))
	return t.op.isArray() && isDescriptor(m.typeOf(root).arg(0)) &&
		(element.op.isHandle() || m.has(element.id, whole, decorBlock) || m.has(element.id, whole, decorBufferBlock))
}

// safeDescriptor replaces an index past the end of an array of descriptors, because even asking for
// such a descriptor's size may crash. The guard on the access still tests the index as it was.
func (r *rewriter) safeDescriptor(root, index uint32) uint32 {
	length := r.fixedLength(root, r.pointee(root))
	if !r.isDescriptorArray(root) || length == nil || length.covers(r.Module, index) {
		return index
	}
	return r.asUniformAs(index, r.zeroPast(length, index))
}

func (r *rewriter) zeroPast(length *extent, index uint32) uint32 {
	word := r.words(index)[0]
	return r.arith(opSelect, r.test(opULessThan, word, r.wordOf(*length)), word, r.number(0))
}

// onlyStored tells the 8- and 16-bit types that the module may load and convert, but not compute with.
func (m *Module) onlyStored(t *instruction) bool {
	switch component, _ := m.shapeOf(t); {
	case component.op == opTypeFloat:
		return widthOf(component) == 16 && len(component.args) == 1 && !m.declares(capFloat16)
	case widthOf(component) == 16:
		return !m.declares(capInt16)
	default:
		return widthOf(component) == 8 && !m.declares(capInt8)
	}
}

// zero returns what a read out of range gives.
func (r *rewriter) zero(typ uint32) uint32 {
	switch t := r.def(typ); {
	case t.op == opTypePointer:
		return r.compute(opBitcast, typ, r.null(r.uvecType(2)))
	case r.isNullable(t):
		return r.null(typ)
	case t.op == opTypeStruct:
		members := make([]uint32, len(t.args))
		for i, member := range t.args {
			members[i] = r.zeroMember(member)
		}
		return r.compute(opCompositeConstruct, typ, members...)
	}
	return r.intern(opUndef, typ)
}

// zeroMember leaves addresses that are nested more deeply undefined, so that the code stays small.
func (r *rewriter) zeroMember(typ uint32) uint32 {
	if t := r.def(typ); t.op == opTypeStruct && !r.isNullable(t) {
		return r.intern(opUndef, typ)
	}
	return r.zero(typ)
}

// isNullable tells the types that OpConstantNull takes: those without addresses.
func (r *rewriter) isNullable(t *instruction) bool {
	nullable, known := r.nullable[t.id]
	if !known {
		switch t.op {
		case opTypeStruct:
			nullable = !slices.ContainsFunc(t.args, func(member uint32) bool { return !r.isNullable(r.def(member)) })
		case opTypeArray:
			nullable = r.isNullable(r.def(t.arg(0)))
		default:
			nullable = t.op != opTypePointer
		}
		r.nullable[t.id] = nullable
	}
	return nullable
}
