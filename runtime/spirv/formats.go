package spirv

import (
	"errors"
	"slices"
)

// imageFormatOperand is the position of the format among the operands of OpTypeImage.
const imageFormatOperand = 6

// The capabilities for storage images that declare no format, and for declaring the less common formats.
const (
	capExtendedFormats    = 49
	capReadWithoutFormat  = 55
	capWriteWithoutFormat = 56
)

func isStorageImage(t *instruction, format string) bool {
	return t.op == opTypeImage && imageOf(t).storage && int(t.arg(imageFormatOperand)) == slices.Index(imageFormats[:], format)
}

// FreeImageFormats lets the storage images that are declared as rgba32f take any float format. It is for glslang's
// HLSL, which declares every RWTexture2D<float4> so, and never leaves a format out.
func (e *Editor) FreeImageFormats() *Editor {
	return e.replace(sectionDeclarations, func(in *instruction) *instruction {
		if !isStorageImage(in, "rgba32f") || imageOf(in).buffer {
			return in
		}
		e.b.require(capReadWithoutFormat)
		e.b.require(capWriteWithoutFormat)
		return in.with(imageFormatOperand, 0)
	})
}

// WithImageFormats returns the module with a format declared for each storage image or texel buffer that has none,
// for a device that needs to be told. formatOf gives the one for a binding, or "" for any that suits its type.
func (m *Module) WithImageFormats(formatOf func(set, binding uint32) string) (*Module, error) {
	e := m.Edit()
	f := formatter{Editor: e, types: map[string]*instruction{}, placed: map[uint32]bool{}, formats: map[uint32]uint32{}}
	for _, in := range m.sections[sectionDeclarations] {
		if in.op.isHandle() {
			f.types[internKey(in.op, 0, in.args)] = in
		}
	}
	for _, variable := range m.variables(classUniformConstant) {
		if t := m.resourceType(variable.id); isStorageImage(t, "") {
			set, binding, _ := m.slotOf(variable.id)
			format := slices.Index(imageFormats[:], formatOf(set, binding))
			if format <= 0 {
				format = slices.Index(imageFormats[:], "rgba32"+formatSuffix(m.def(t.arg(0))))
			}
			f.formats[variable.id] = uint32(format)
		}
	}
	e.parts[sectionDeclarations] = nil
	for _, in := range m.sections[sectionDeclarations] {
		f.place(f.retyped(in))
	}
	passedOn := false
	e.replace(functionsPart, func(in *instruction) *instruction {
		for _, id := range in.ids() {
			passedOn = passedOn || f.formats[m.originOf(id).root] != 0 && (in.op == opFunctionCall || in.op == opStore || in.op == opPhi || in.op == opSelect) &&
				m.def(id).op != opImageTexelPointer
		}
		return f.retyped(in)
	})
	if passedOn {
		return nil, errors.New("it passes on an image that declares no format")
	}
	e.replace(sectionCapabilities, func(in *instruction) *instruction {
		if in.arg(0) == capReadWithoutFormat || in.arg(0) == capWriteWithoutFormat {
			return nil
		}
		return in
	})
	e.b.require(capExtendedFormats)
	return Parse(e.Code())
}

func formatSuffix(component *instruction) string {
	switch {
	case component.op == opTypeFloat:
		return "f"
	case isSigned(component):
		return "i"
	default:
		return "ui"
	}
}

// A formatter gives images types of their own, since images that shared a type may now differ in format.
type formatter struct {
	*Editor
	formats map[uint32]uint32       // by variable
	types   map[string]*instruction // by their encoding; an image type may be declared only once
	placed  map[uint32]bool
}

// place adds a declaration, unless it was needed earlier.
func (f *formatter) place(in *instruction) {
	if in.id == 0 || !f.placed[in.id] {
		f.placed[in.id] = true
		f.parts[sectionDeclarations] = append(f.parts[sectionDeclarations], in)
	}
}

// retyped returns the instruction with its new type, if its result is one of the images or points to one.
func (f *formatter) retyped(in *instruction) *instruction {
	format := f.formats[f.b.originOf(in.id).root]
	if format == 0 || in.op == opImageTexelPointer {
		return in
	}
	return &instruction{in.op, f.withFormat(f.b.def(in.typ), format), in.id, in.args}
}

func (f *formatter) withFormat(t *instruction, format uint32) uint32 {
	switch {
	case t.op == opTypeImage:
		t = t.with(imageFormatOperand, format)
	case t.op == opTypePointer:
		t = t.with(1, f.withFormat(f.b.def(t.arg(1)), format))
	case t.op.isArray():
		t = t.with(0, f.withFormat(f.b.def(t.arg(0)), format))
	default:
		return t.id
	}
	key := internKey(t.op, 0, t.args)
	if f.types[key] == nil {
		t.id, f.types[key] = f.b.newID(), t
	}
	f.place(f.types[key])
	return f.types[key].id
}
