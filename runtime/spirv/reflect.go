package spirv

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A reflector builds one Interface.
type reflector struct {
	*usage
	types *typeReader
	out   *Interface
}

// Reflect describes an entry point; "" means the only one, or main. constants holds the bits of
// specialization constants by id, and those that it leaves out keep their defaults.
func (m *Module) Reflect(entry string, constants map[uint32]uint64) (*Interface, error) {
	u, err := m.usageOf(entry)
	if err != nil {
		return nil, err
	}
	r := reflector{
		usage: u,
		types: m.newTypeReader(constants),
		out: &Interface{
			Entry: u.entry.name, Samplings: u.samplings(), Needs: m.needs(u.entry),
			UsesAddresses: m.declares(capAddresses), StoresAddresses: m.storesAddresses(),
		},
	}
	if r.out.LocalSize, err = r.types.localSizeOf(u.entry); err != nil {
		return nil, err
	}
	for _, step := range []func() error{r.bindings, r.pushConstants, r.sharedMemory, r.localArrays, r.references} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	r.out.Solitary, r.out.ReadsID = r.solitary(), len(m.inputsOf(u.entry)) > 0
	return r.out, nil
}

func (r *reflector) bindings() error {
	var all []Binding
	for _, variable := range r.variables(classUniformConstant, classUniform, classStorageBuffer) {
		if r.ofAnotherEntry(variable) {
			continue
		}
		b, err := r.binding(variable)
		if err == nil {
			all = append(all, b)
		} else if r.roots[variable.id] != 0 {
			return fmt.Errorf("%s: %w", r.label(variable.id), err)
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
func (r *reflector) ofAnotherEntry(variable *instruction) bool {
	if !r.entryParameters[variable.id] || r.roots[variable.id] != 0 {
		return false
	}
	return slices.ContainsFunc(r.sections[sectionDeclarations], func(other *instruction) bool {
		return other != variable && r.entryParameters[other.id] && r.name(other.id) == r.name(variable.id)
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

func (r *reflector) binding(variable *instruction) (b Binding, err error) {
	var bound bool
	if b.Set, b.Binding, bound = r.slotOf(variable.id); !bound {
		return b, errors.New("it has no binding number")
	}
	b.Count = 1
	if t := r.pointee(variable.id); t.op.isArray() {
		b.IsArray = true
		if b.Count, err = r.types.length(t); err != nil {
			return b, err
		}
	}
	how := r.roots[variable.id]
	block := Block{Name: r.name(variable.id), Used: how != 0}
	switch t := r.resourceType(variable.id); {
	case variable.arg(0) == classUniformConstant:
		b.Kind, b.Image, err = r.handle(t)
	case variable.arg(0) == classUniform && !r.has(t.id, whole, decorBufferBlock):
		b.Kind = UniformBuffer
		block, how, err = r.block(variable.id, std140)
	default:
		b.Kind = StorageBuffer
		block, how, err = r.block(variable.id, std430)
	}
	how = r.allowed(how, variable.id, whole)
	writable := b.Kind == StorageBuffer || b.Kind == StorageImage || b.Kind == StorageTexelBuffer
	b.Used, b.Reads, b.Writes, b.Blocks = block.Used, how&read != 0, writable && how&written != 0, []Block{block}
	return b, err
}

func (r *reflector) handle(t *instruction) (BindingKind, Image, error) {
	kind := SampledImage
	switch t.op {
	case opTypeSampler:
		return Sampler, Image{}, nil
	case opTypeSampledImage:
		kind, t = CombinedImageSampler, r.def(t.arg(0))
	}
	info := imageOf(t)
	if t.op != opTypeImage || info.dims == 0 || int(t.arg(6)) >= len(imageFormats) {
		return 0, Image{}, errors.New("only buffers, images and samplers can be bound")
	}
	switch {
	case info.buffer && info.storage:
		kind = StorageTexelBuffer
	case info.buffer:
		kind = UniformTexelBuffer
	case info.storage:
		kind = StorageImage
	}
	return kind, Image{
		Dims: info.dims, Arrayed: info.arrayed, Multisampled: info.multisampled, Cube: info.cube,
		Format: imageFormats[t.arg(6)], Scalar: scalarOf(r.def(t.arg(0))),
	}, nil
}

// imageType is the operands of an OpTypeImage; dims is 0 for those that compute shaders cannot have.
type imageType struct {
	dims                                         int
	cube, buffer, arrayed, multisampled, storage bool
}

func imageOf(t *instruction) imageType {
	dim := t.arg(1)
	info := imageType{
		cube: dim == dimCube, buffer: dim == dimBuffer,
		arrayed: t.arg(3) != 0, multisampled: t.arg(4) != 0, storage: t.arg(5) == 2,
	}
	switch dim {
	case dim1D, dimBuffer:
		info.dims = 1
	case dim2D, dimCube:
		info.dims = 2
	case dim3D:
		info.dims = 3
	}
	return info
}

// block describes a variable's struct, which the device lays out by the given rule unless a feature allows more.
func (r *reflector) block(variable uint32, rule int) (Block, access, error) {
	t := r.blockType(variable)
	if t.op != opTypeStruct {
		return Block{}, 0, errors.New("it is not a block")
	}
	p, err := r.types.place(typeKey{id: t.id})
	if err != nil {
		return Block{}, 0, err
	}
	r.needLayout(p, rule)
	own := *p.declared
	own.Fields = slices.Clone(own.Fields)
	b := Block{Type: &own, Used: r.roots[variable] != 0}
	b.Name, b.TypeName = r.blockNames(variable)
	own.Name = cmp.Or(b.TypeName, r.declaredName(t), b.Name)
	var how access
	for i, member := range p.order {
		used := r.memberAccess(variable, member)
		own.Fields[i].Name = r.fieldName(variable, member)
		b.UsedFields = append(b.UsedFields, used != 0)
		how |= r.allowed(used, t.id, member)
	}
	r.unwrapBlock(&b, variable)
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
	variables := r.variables(classPushConstant)
	if len(variables) == 0 {
		return nil
	}
	// Each entry point may have its own block.
	used := slices.DeleteFunc(slices.Clone(variables), func(v *instruction) bool { return r.roots[v.id] == 0 })
	if len(used) > 1 {
		return fmt.Errorf("%s and %s are both push constants, of which an entry point can have one block", r.label(used[0].id), r.label(used[1].id))
	}
	variable := append(used, variables[0])[0].id
	block, _, err := r.block(variable, std430)
	if err != nil {
		return fmt.Errorf("%s: %w", r.label(variable), err)
	}
	r.out.Push = &block
	return nil
}

func (r *reflector) sharedMemory() error {
	total := footprint{0, 1}
	for _, variable := range r.variables(classWorkgroup) {
		if r.roots[variable.id] == 0 {
			continue
		}
		if len(variable.args) > 1 {
			r.need("ZeroInitializeWorkgroupMemory", "shader_zero_initialize_workgroup_memory")
		}
		t := r.pointee(variable.id)
		if r.has(t.id, whole, decorBlock) { // shared blocks overlay each other
			p, err := r.types.place(typeKey{id: t.id})
			if err != nil {
				return fmt.Errorf("%s: %w", r.label(variable.id), err)
			}
			total.size = max(total.size, p.Size)
			continue
		}
		f, err := r.types.footprint(t)
		if err != nil {
			return fmt.Errorf("%s: %w", r.label(variable.id), err)
		}
		total = total.then(f)
	}
	r.out.SharedBytes = total.size
	return nil
}

// localArrays refuses constants that leave any other array without elements, which drivers do not survive.
func (r *reflector) localArrays() error {
	for _, t := range r.sections[sectionDeclarations] {
		if t.op == opTypeArray && r.types.values[t.arg(1)] != nil {
			if _, err := r.types.length(t); err != nil {
				return fmt.Errorf("%s: %w", r.arrayLabel(t), err)
			}
		}
	}
	return nil
}

// references notes the layouts of the blocks that are reached through addresses.
func (r *reflector) references() error {
	for _, t := range r.sections[sectionDeclarations] {
		if t.op == opTypePointer && t.arg(0) == classPhysical && r.has(t.arg(1), whole, decorBlock) {
			p, err := r.types.place(typeKey{id: t.arg(1)})
			if err != nil {
				return fmt.Errorf("%s: %w", cmp.Or(r.name(t.arg(1)), "a buffer reference"), err)
			}
			r.needLayout(p, std430)
		}
	}
	return nil
}
