package spirv

import (
	"errors"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// imageFormatOperand is the position of the format among the operands of OpTypeImage.
const imageFormatOperand = 6

// The capabilities for storage images that declare no format, and for declaring the less common formats.
const (
	capExtendedFormats    = 49
	capReadWithoutFormat  = 55
	capWriteWithoutFormat = 56
)

func isStorageImage(t *ir.Instruction, format string) bool {
	return t.Op == ir.OpTypeImage && ir.ImageOf(t).Storage && int(t.Arg(imageFormatOperand)) == slices.Index(imageFormats[:], format)
}

// FreeImageFormats lets the storage images that are declared as rgba32f take any float format. It is for glslang's
// HLSL, which declares every RWTexture2D<float4> so, and never leaves a format out.
func (e *Editor) FreeImageFormats() *Editor {
	return e.replace(ir.SectionDeclarations, func(in *ir.Instruction) *ir.Instruction {
		if !isStorageImage(in, "rgba32f") || ir.ImageOf(in).Buffer {
			return in
		}
		e.b.Require(capReadWithoutFormat)
		e.b.Require(capWriteWithoutFormat)
		return in.With(imageFormatOperand, 0)
	})
}

// WithImageFormats returns the module with a format declared for each storage image or texel buffer that has none,
// for a device that needs to be told. formatOf gives the one for a binding, or "" for any that suits its type.
func (m *Module) WithImageFormats(formatOf func(set, binding uint32) string) (*Module, error) {
	e := m.Edit()
	f := formatter{Editor: e, types: map[string]*ir.Instruction{}, placed: map[uint32]bool{}, formats: map[uint32]uint32{}}
	for _, in := range m.Sections[ir.SectionDeclarations] {
		if in.Op.IsHandle() {
			f.types[ir.InternKey(in.Op, 0, in.Args)] = in
		}
	}
	for _, variable := range m.Variables(ir.ClassUniformConstant) {
		if t := m.ResourceType(variable.ID); isStorageImage(t, "") {
			set, binding, _ := m.SlotOf(variable.ID)
			format := slices.Index(imageFormats[:], formatOf(set, binding))
			if format <= 0 {
				format = slices.Index(imageFormats[:], "rgba32"+formatSuffix(m.Def(t.Arg(0))))
			}
			f.formats[variable.ID] = uint32(format)
		}
	}
	e.parts[ir.SectionDeclarations] = nil
	for _, in := range m.Sections[ir.SectionDeclarations] {
		f.place(f.retyped(in))
	}
	passedOn := false
	e.replace(functionsPart, func(in *ir.Instruction) *ir.Instruction {
		for _, id := range in.IDs() {
			passedOn = passedOn || f.formats[m.OriginOf(id).Root] != 0 && (in.Op == ir.OpFunctionCall || in.Op == ir.OpStore || in.Op == ir.OpPhi || in.Op == ir.OpSelect) &&
				m.Def(id).Op != ir.OpImageTexelPointer
		}
		return f.retyped(in)
	})
	if passedOn {
		return nil, errors.New("it passes on an image that declares no format")
	}
	e.replace(ir.SectionCapabilities, func(in *ir.Instruction) *ir.Instruction {
		if in.Arg(0) == capReadWithoutFormat || in.Arg(0) == capWriteWithoutFormat {
			return nil
		}
		return in
	})
	e.b.Require(capExtendedFormats)
	return Parse(e.Code())
}

func formatSuffix(component *ir.Instruction) string {
	switch {
	case component.Op == ir.OpTypeFloat:
		return "f"
	case ir.IsSigned(component):
		return "i"
	default:
		return "ui"
	}
}

// A formatter gives images types of their own, since images that shared a type may now differ in format.
type formatter struct {
	*Editor
	formats map[uint32]uint32          // by variable
	types   map[string]*ir.Instruction // by their encoding; an image type may be declared only once
	placed  map[uint32]bool
}

// place adds a declaration, unless it was needed earlier.
func (f *formatter) place(in *ir.Instruction) {
	if in.ID == 0 || !f.placed[in.ID] {
		f.placed[in.ID] = true
		f.parts[ir.SectionDeclarations] = append(f.parts[ir.SectionDeclarations], in)
	}
}

// retyped returns the instruction with its new type, if its result is one of the images or points to one.
func (f *formatter) retyped(in *ir.Instruction) *ir.Instruction {
	format := f.formats[f.b.OriginOf(in.ID).Root]
	if format == 0 || in.Op == ir.OpImageTexelPointer {
		return in
	}
	return &ir.Instruction{Op: in.Op, Type: f.withFormat(f.b.Def(in.Type), format), ID: in.ID, Args: in.Args}
}

func (f *formatter) withFormat(t *ir.Instruction, format uint32) uint32 {
	switch {
	case t.Op == ir.OpTypeImage:
		t = t.With(imageFormatOperand, format)
	case t.Op == ir.OpTypePointer:
		t = t.With(1, f.withFormat(f.b.Def(t.Arg(1)), format))
	case t.Op.IsArray():
		t = t.With(0, f.withFormat(f.b.Def(t.Arg(0)), format))
	default:
		return t.ID
	}
	key := ir.InternKey(t.Op, 0, t.Args)
	if f.types[key] == nil {
		t.ID, f.types[key] = f.b.NewID(), t
	}
	f.place(f.types[key])
	return f.types[key].ID
}
