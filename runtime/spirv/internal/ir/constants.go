package ir

import (
	"cmp"
	"slices"

	"github.com/vkscript/vkscript/runtime/layout"
)

// Constant is a specialization constant.
type Constant struct {
	Name   string // empty where the module gives none, as for local_size_x_id
	ID     uint32
	Scalar layout.Scalar
	Bits   uint64 // of the default value
	Fixed  bool   // a WGSL override, whose value was built in when the shader was compiled
}

// Bytes returns the value as package layout reads and formats it.
func (c Constant) Bytes() []byte {
	data := make([]byte, c.Scalar.Size())
	layout.PutBits(data, c.Scalar, c.Bits)
	return data
}

// Constants returns the specialization constants, one for each id, in order of id.
func (m *Module) Constants() []Constant {
	var all []Constant
	for _, in := range m.Sections[SectionDeclarations] {
		id, special := m.Decoration(in.ID, Whole, DecorSpecID)
		fixedID, fixed := m.overrides[m.Name(in.ID)]
		if scalar := ScalarOf(m.Def(in.Type)); scalar != 0 && (special || fixed) {
			id = cmp.Or(id, fixedID)
			all = append(all, Constant{m.Name(in.ID), id, scalar, m.bitsOf(in), !special})
		}
	}
	// local_size_x_id declares an id once more, with no name and a default of 1. The shader's own declaration stays.
	implied := func(c Constant) int {
		if c.Bits == 1 {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b Constant) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(len(b.Name), len(a.Name)), implied(a)-implied(b))
	})
	return slices.CompactFunc(all, func(a, b Constant) bool { return a.ID == b.ID })
}

// LocalSizeIDs returns the id of the specialization constant that sets each axis of the local size,
// or -1 where none does.
func (m *Module) LocalSizeIDs(entry string) [3]int {
	ids := [3]int{-1, -1, -1}
	e, err := m.FindEntry(entry)
	if err != nil {
		return ids // Reflect reports it
	}
	for i, axis := range m.LocalSize(e) {
		if id, ok := m.Decoration(axis.Constant, Whole, DecorSpecID); ok {
			ids[i] = int(id)
		}
	}
	return ids
}

// An Extent is a size, such as an array's length. The module gives it either as the id of a Constant, which
// specialization may change, or as a plain Number, and Constant is then 0.
type Extent struct{ Constant, Number uint32 }

// LocalSize returns the size of an entry point's groups on each axis, before specialization.
func (m *Module) LocalSize(e EntryPoint) [3]Extent {
	var size [3]Extent
	builtIn := m.Def(m.builtIn(BuiltInWorkgroupSize))
	mode := m.LocalSizeMode(e)
	for i := range size {
		switch {
		case builtIn.Op == OpConstantComposite, builtIn.Op == OpSpecConstantComposite: // overrides the mode
			size[i].Constant = builtIn.Arg(i)
		case builtIn.Op == OpConstantCompositeReplicateEXT, builtIn.Op == OpSpecConstantCompositeReplicateEXT:
			size[i].Constant = builtIn.Arg(0)
		case mode.Op == OpExecutionModeId:
			size[i].Constant = mode.Arg(2 + i)
		default:
			size[i].Number = mode.Arg(2 + i)
		}
	}
	return size
}

// LocalSizeMode returns the execution mode that gives an entry point's local size, or Undefined.
func (m *Module) LocalSizeMode(e EntryPoint) *Instruction {
	for _, in := range m.Sections[SectionHeading] {
		if in.Arg(0) == e.Function && (in.Op == OpExecutionMode && in.Arg(1) == ModeLocalSize ||
			in.Op == OpExecutionModeId && in.Arg(1) == ModeLocalSizeID) {
			return in
		}
	}
	return &Undefined
}

// Truncate keeps the low bits of a number.
func Truncate(bits uint64, width uint32) uint64 { return bits << (64 - width) >> (64 - width) }

// SignExtend reads the low bits of a number as a signed one.
func SignExtend(bits uint64, width uint32) int64 { return int64(bits<<(64-width)) >> (64 - width) }

// bitsOf returns the value that a scalar constant is declared with.
func (m *Module) bitsOf(in *Instruction) uint64 {
	if in.Op == OpConstantTrue || in.Op == OpSpecConstantTrue {
		return 1
	}
	return Truncate(uint64(in.Arg(1))<<32|uint64(in.Arg(0)), WidthOf(m.Def(in.Type)))
}

// Literal returns the value of a constant that specialization cannot change.
func (m *Module) Literal(id uint32) (uint64, bool) {
	in := m.Def(id)
	return m.bitsOf(in), in.Op == OpConstant || in.Op == OpConstantNull
}
