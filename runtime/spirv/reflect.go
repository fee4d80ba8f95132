package spirv

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// A reflector builds one Interface.
type reflector struct {
	*ir.Usage
	types *typeReader
	out   *Interface
}

// Reflect describes an entry point; "" means the only one, or main. constants holds the bits of
// specialization constants by id, and those that it leaves out keep their defaults.
func (m *Module) Reflect(entry string, constants map[uint32]uint64) (*Interface, error) {
	u, err := m.UsageOf(entry)
	if err != nil {
		return nil, err
	}
	r := reflector{
		Usage: u,
		types: newTypeReader(m.Module, constants),
		out: &Interface{
			Entry: u.Entry.Name, Samplings: samplings(u), Needs: needs(m.Module, u.Entry),
			UsesAddresses: m.Declares(ir.CapAddresses), StoresAddresses: storesAddresses(m.Module),
		},
	}
	r.out.LocalSize, err = r.types.LocalSizeOf(u.Entry)
	if err != nil {
		return nil, err
	}
	for _, step := range []func() error{r.bindings, r.pushConstants, r.sharedMemory, r.localArrays, r.references} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	r.out.Solitary, r.out.ReadsID = r.solitary(), len(inputsOf(m.Module, u.Entry)) > 0
	return r.out, nil
}

func (r *reflector) bindings() error {
	var all []Binding
	for _, variable := range r.Variables(ir.ClassUniformConstant, ir.ClassUniform, ir.ClassStorageBuffer) {
		if r.ofAnotherEntry(variable) {
			continue
		}
		b, err := r.binding(variable)
		if err == nil {
			all = append(all, b)
		} else if r.Roots[variable.ID] != 0 {
			return fmt.Errorf("%s: %w", r.Label(variable.ID), err)
		}
	}
	slot := func(a, b Binding) int { return cmp.Or(cmp.Compare(a.Set, b.Set), cmp.Compare(a.Binding, b.Binding)) }
	slices.SortStableFunc(all, slot)
	for len(all) > 0 {
		n := 1
		for n < len(all) && slot(all[0], all[n]) == 0 {
			n++
		}
		merged, err := merge(all[:n])
		if err != nil {
			return err
		}
		r.out.Bindings, all = append(r.out.Bindings, merged), all[n:]
	}
	return nil
}

// ofAnotherEntry tells a parameter that may well be another entry point's, and have the same name as one of ours.
func (r *reflector) ofAnotherEntry(variable *ir.Instruction) bool {
	if !r.EntryParameters[variable.ID] || r.Roots[variable.ID] != 0 {
		return false
	}
	return slices.ContainsFunc(r.Sections[ir.SectionDeclarations], func(other *ir.Instruction) bool {
		return other != variable && r.EntryParameters[other.ID] && r.Name(other.ID) == r.Name(variable.ID)
	})
}

// merge joins the variables on one slot. Those that the entry point uses decide its kind.
func merge(aliases []Binding) (Binding, error) {
	first := aliases[max(0, slices.IndexFunc(aliases, func(b Binding) bool { return b.Used }))]
	samples := func(k BindingKind) bool { return k == SampledImage || k == Sampler || k == CombinedImageSampler }
	out := first
	out.Blocks = nil
	for _, b := range aliases {
		switch {
		case b.Kind == out.Kind:
		case !b.Used:
			continue
		case samples(b.Kind) && samples(out.Kind):
			out.Kind, out.Image = CombinedImageSampler, cmp.Or(out.Image, b.Image)
		default:
			name := func(b Binding) string { return cmp.Or(b.Blocks[0].Name, b.Blocks[0].TypeName, "a variable") }
			return out, fmt.Errorf("%s (%v) and %s (%v) are both on binding %d of set %d: give each its own",
				name(first), first.Kind, name(b), b.Kind, b.Binding, b.Set)
		}
		if b.Used {
			out.Reads, out.Writes, out.IsArray = out.Reads || b.Reads, out.Writes || b.Writes, out.IsArray || b.IsArray
			if b.Count == 0 || out.Count != 0 && b.Count > out.Count {
				out.Count = b.Count
			}
		}
		// Slang declares a byte buffer once for each type that it is used with.
		if name := b.Blocks[0].Name; name == "" || !slices.ContainsFunc(out.Blocks, func(other Block) bool { return other.Name == name }) {
			out.Blocks = append(out.Blocks, b.Blocks...)
		}
	}
	return out, nil
}

func (r *reflector) binding(variable *ir.Instruction) (b Binding, err error) {
	var bound bool
	b.Set, b.Binding, bound = r.SlotOf(variable.ID)
	if !bound {
		return b, errors.New("it has no binding number")
	}
	b.Count = 1
	if t := r.Pointee(variable.ID); t.Op.IsArray() {
		b.IsArray = true
		b.Count, err = r.types.Length(t)
		if err != nil {
			return b, err
		}
	}
	how := r.Roots[variable.ID]
	block := Block{Name: r.Name(variable.ID), Used: how != 0}
	switch t := r.ResourceType(variable.ID); {
	case variable.Arg(0) == ir.ClassUniformConstant:
		b.Kind, b.Image, err = r.handle(t)
	case variable.Arg(0) == ir.ClassUniform && !r.Has(t.ID, ir.Whole, ir.DecorBufferBlock):
		b.Kind = UniformBuffer
		block, how, err = r.block(variable.ID, std140)
	default:
		b.Kind = StorageBuffer
		block, how, err = r.block(variable.ID, std430)
	}
	how = r.Allowed(how, variable.ID, ir.Whole)
	writable := b.Kind == StorageBuffer || b.Kind == StorageImage || b.Kind == StorageTexelBuffer
	b.Used, b.Reads, b.Writes, b.Blocks = block.Used, how&ir.Read != 0, writable && how&ir.Written != 0, []Block{block}
	return b, err
}

func (r *reflector) handle(t *ir.Instruction) (BindingKind, Image, error) {
	kind := SampledImage
	switch t.Op {
	case ir.OpTypeSampler:
		return Sampler, Image{}, nil
	case ir.OpTypeSampledImage:
		kind, t = CombinedImageSampler, r.Def(t.Arg(0))
	}
	info := ir.ImageOf(t)
	if t.Op != ir.OpTypeImage || info.Dims == 0 || int(t.Arg(6)) >= len(imageFormats) {
		return 0, Image{}, errors.New("only buffers, images and samplers can be bound")
	}
	switch {
	case info.Buffer && info.Storage:
		kind = StorageTexelBuffer
	case info.Buffer:
		kind = UniformTexelBuffer
	case info.Storage:
		kind = StorageImage
	}
	return kind, Image{
		Dims: info.Dims, Arrayed: info.Arrayed, Multisampled: info.Multisampled, Cube: info.Cube,
		Format: imageFormats[t.Arg(6)], Scalar: ir.ScalarOf(r.Def(t.Arg(0))),
	}, nil
}

// block describes a variable's struct, which the device lays out by the given rule unless a feature allows more.
func (r *reflector) block(variable uint32, rule int) (Block, ir.Access, error) {
	t := r.BlockType(variable)
	if t.Op != ir.OpTypeStruct {
		return Block{}, 0, errors.New("it is not a block")
	}
	p, err := r.types.place(typeKey{id: t.ID})
	if err != nil {
		return Block{}, 0, err
	}
	r.needLayout(p, rule)
	own := *p.declared
	own.Fields = slices.Clone(own.Fields)
	b := Block{Type: &own, Used: r.Roots[variable] != 0}
	b.Name, b.TypeName = r.BlockNames(variable)
	own.Name = cmp.Or(b.TypeName, r.DeclaredName(t), b.Name)
	var how ir.Access
	for i, member := range p.order {
		used := r.MemberAccess(variable, member)
		own.Fields[i].Name = r.FieldName(variable, member)
		b.UsedFields = append(b.UsedFields, used != 0)
		how |= r.Allowed(used, t.ID, member)
	}
	unwrapBlock(r.Module, &b, variable)
	return b, how, nil
}

func (r *reflector) need(capability string, anyOf ...string) {
	if !slices.ContainsFunc(r.out.Needs, func(n Need) bool { return n.Capability == capability }) {
		r.out.Needs = append(r.out.Needs, Need{capability, anyOf})
	}
}

func (r *reflector) needLayout(p *placed, rule int) {
	if !p.fits[std430] {
		r.need("ScalarBlockLayout", "scalar_block_layout")
	} else if !p.fits[rule] {
		r.need("UniformBufferStandardLayout", "uniform_buffer_standard_layout", "scalar_block_layout")
	}
}

func (r *reflector) pushConstants() error {
	variables := r.Variables(ir.ClassPushConstant)
	if len(variables) == 0 {
		return nil
	}
	// Each entry point may have its own block.
	used := slices.DeleteFunc(slices.Clone(variables), func(v *ir.Instruction) bool { return r.Roots[v.ID] == 0 })
	if len(used) > 1 {
		return fmt.Errorf("%s and %s are both push constants, of which an entry point can have one block", r.Label(used[0].ID), r.Label(used[1].ID))
	}
	variable := append(used, variables[0])[0].ID
	block, _, err := r.block(variable, std430)
	if err != nil {
		return fmt.Errorf("%s: %w", r.Label(variable), err)
	}
	r.out.Push = &block
	return nil
}

func (r *reflector) sharedMemory() error {
	total := footprint{0, 1}
	for _, variable := range r.Variables(ir.ClassWorkgroup) {
		if r.Roots[variable.ID] == 0 {
			continue
		}
		if len(variable.Args) > 1 {
			r.need("ZeroInitializeWorkgroupMemory", "shader_zero_initialize_workgroup_memory")
		}
		t := r.Pointee(variable.ID)
		if r.Has(t.ID, ir.Whole, ir.DecorBlock) { // shared blocks overlay each other
			p, err := r.types.place(typeKey{id: t.ID})
			if err != nil {
				return fmt.Errorf("%s: %w", r.Label(variable.ID), err)
			}
			total.size = max(total.size, p.Size)
			continue
		}
		f, err := r.types.footprint(t)
		if err != nil {
			return fmt.Errorf("%s: %w", r.Label(variable.ID), err)
		}
		total = total.then(f)
	}
	r.out.SharedBytes = total.size
	return nil
}

// localArrays refuses constants that give any array a length below 1, which would crash the driver. The arrays of
// blocks and of shared memory have been checked by then, with better messages.
func (r *reflector) localArrays() error {
	for _, t := range r.Sections[ir.SectionDeclarations] {
		if t.Op == ir.OpTypeArray && r.types.Values[t.Arg(1)] != nil {
			if _, err := r.types.Length(t); err != nil {
				return fmt.Errorf("%s: %w", r.ArrayLabel(t), err)
			}
		}
	}
	return nil
}

// references checks which layout rules the blocks behind buffer references need of the device.
func (r *reflector) references() error {
	for _, t := range r.Sections[ir.SectionDeclarations] {
		if t.Op == ir.OpTypePointer && t.Arg(0) == ir.ClassPhysical && r.Has(t.Arg(1), ir.Whole, ir.DecorBlock) {
			p, err := r.types.place(typeKey{id: t.Arg(1)})
			if err != nil {
				return fmt.Errorf("%s: %w", cmp.Or(r.Name(t.Arg(1)), "a buffer reference"), err)
			}
			r.needLayout(p, std430)
		}
	}
	return nil
}
