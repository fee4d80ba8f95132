package instrument

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// needsGuard tells whether guard puts a branch around an instruction, and so splits its block.
func (r *rewriter) needsGuard(in *ir.Instruction) bool {
	return slices.ContainsFunc(r.limitsOf(in), func(l limit) bool { return l.guarded })
}

// guard writes an instruction with the tests of its limits. Where a guarded one fails, the instruction is skipped
// and gives zero.
func (r *rewriter) guard(in *ir.Instruction) {
	if in.Op.IsAccessChain() {
		in = r.confine(in)
	}
	if in.Op == ir.OpSampledImage {
		r.sampledImages[in.ID] = sampledImage{in, r.Block}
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
	t := r.Def(in.Type)
	if in.ID == 0 || t.Op == ir.OpTypeVoid {
		r.When(r.All(conditions...), func() { r.putNearImage(in) })
		return
	}

	// A type that may only be stored cannot pass through a phi, so it does that as 32 bits.
	widen, passed, narrow := ir.OpCopyObject, in.Type, ir.OpCopyObject
	if r.onlyStored(t) {
		widen, passed = r.Widening(t)
		narrow = widen
		if widen == ir.OpUConvert {
			narrow = ir.OpSConvert // the same when bits are dropped
		}
	}
	zero, value := r.zero(passed), r.NewID()
	taken, skipped := r.When(r.All(conditions...), func() {
		r.putNearImage(&ir.Instruction{Op: in.Op, Type: in.Type, ID: value, Args: in.Args})
		value = r.Compute(widen, passed, value)
	})
	r.Put(&ir.Instruction{Op: narrow, Type: in.Type, ID: in.ID, Args: []uint32{r.Compute(ir.OpPhi, passed, value, taken, zero, skipped)}})
}

// putNearImage writes an instruction, after a copy of its OpSampledImage if a guard has come between them.
func (r *rewriter) putNearImage(in *ir.Instruction) {
	for position, id := range in.IDs() {
		if image, ok := r.sampledImages[id]; ok && image.block != r.Block {
			in = in.With(position, r.asUniformAs(id, r.Compute(image.Op, image.Type, image.Args...)))
		}
	}
	r.Put(in)
}

// asUniformAs gives a new id the NonUniform decoration of the one that it stands in for.
func (r *rewriter) asUniformAs(original, id uint32) uint32 {
	if r.Has(original, ir.Whole, ir.DecorNonUniform) {
		r.Decorate(id, ir.DecorNonUniform)
	}
	return id
}

func isDescriptor(class uint32) bool {
	return class == ir.ClassUniformConstant || class == ir.ClassUniform || class == ir.ClassStorageBuffer
}

// confine replaces an access chain's indices by 0 where they are out of range, in memory that no device bounds.
func (r *rewriter) confine(chain *ir.Instruction) *ir.Instruction {
	base := r.OriginOf(chain.Arg(0))
	class := r.Def(chain.Type).Arg(0)
	if r.ConfineShared && class == ir.ClassWorkgroup || r.Check && !isDescriptor(class) && class != ir.ClassPhysical {
		t := r.Pointee(chain.Arg(0))
		for i, index := range chain.Args[1:] {
			if length := r.fixedLength(base.Root, t); length != nil && !r.isAlwaysWithin(*length, index) {
				chain = chain.With(1+i, r.zeroPast(length, index))
			}
			t = r.Part(t, index)
		}
	} else if len(chain.Args) > 1 && len(base.Indices) == 0 {
		chain = chain.With(1, r.safeDescriptor(base.Root, chain.Arg(1)))
	}
	return chain
}

// isDescriptorArray tells the variables and parameters whose first index picks a descriptor.
func (r *rewriter) isDescriptorArray(root uint32) bool {
	t := r.Pointee(root)
	element := r.Def(t.Arg(0))
	return t.Op.IsArray() && isDescriptor(r.TypeOf(root).Arg(0)) &&
		(element.Op.IsHandle() || r.Has(element.ID, ir.Whole, ir.DecorBlock) || r.Has(element.ID, ir.Whole, ir.DecorBufferBlock))
}

// safeDescriptor replaces an index past the end of an array of descriptors, because even asking for
// such a descriptor's size may crash. The guard on the access still tests the index as it was.
func (r *rewriter) safeDescriptor(root, index uint32) uint32 {
	length := r.fixedLength(root, r.Pointee(root))
	if !r.isDescriptorArray(root) || length == nil || r.isAlwaysWithin(*length, index) {
		return index
	}
	return r.asUniformAs(index, r.zeroPast(length, index))
}

// zeroPast returns an index, or 0 where it is out of range.
func (r *rewriter) zeroPast(length *ir.Extent, index uint32) uint32 {
	word := r.Words(index)[0]
	return r.Arith(ir.OpSelect, r.Test(ir.OpULessThan, word, r.WordOf(*length)), word, r.Number(0))
}

// onlyStored tells the 8- and 16-bit types that the module may load and convert, but not compute with.
func (r *rewriter) onlyStored(t *ir.Instruction) bool {
	switch component, _ := r.ShapeOf(t); {
	case component.Op == ir.OpTypeFloat:
		return ir.WidthOf(component) == 16 && len(component.Args) == 1 && !r.Declares(ir.CapFloat16)
	case ir.WidthOf(component) == 16:
		return !r.Declares(ir.CapInt16)
	default:
		return ir.WidthOf(component) == 8 && !r.Declares(ir.CapInt8)
	}
}

// zero returns what a read out of range gives.
func (r *rewriter) zero(typ uint32) uint32 {
	switch t := r.Def(typ); {
	case t.Op == ir.OpTypePointer:
		return r.Compute(ir.OpBitcast, typ, r.Null(r.UvecType(2)))
	case r.isNullable(t):
		return r.Null(typ)
	case t.Op == ir.OpTypeStruct:
		members := make([]uint32, len(t.Args))
		for i, member := range t.Args {
			members[i] = r.zeroMember(member)
		}
		return r.Compute(ir.OpCompositeConstruct, typ, members...)
	}
	return r.Intern(ir.OpUndef, typ)
}

// zeroMember is zero for a struct's member. A nested struct that holds addresses is left undefined, so that the code
// stays small.
func (r *rewriter) zeroMember(typ uint32) uint32 {
	if t := r.Def(typ); t.Op == ir.OpTypeStruct && !r.isNullable(t) {
		return r.Intern(ir.OpUndef, typ)
	}
	return r.zero(typ)
}

// isNullable tells the types that OpConstantNull takes: those without addresses.
func (r *rewriter) isNullable(t *ir.Instruction) bool {
	nullable, known := r.nullable[t.ID]
	if !known {
		switch t.Op {
		case ir.OpTypeStruct:
			nullable = !slices.ContainsFunc(t.Args, func(member uint32) bool { return !r.isNullable(r.Def(member)) })
		case ir.OpTypeArray:
			nullable = r.isNullable(r.Def(t.Arg(0)))
		default:
			nullable = t.Op != ir.OpTypePointer
		}
		r.nullable[t.ID] = nullable
	}
	return nullable
}
