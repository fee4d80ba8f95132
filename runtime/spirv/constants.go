package spirv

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
	for _, in := range m.sections[sectionDeclarations] {
		id, special := m.decoration(in.id, whole, decorSpecID)
		fixedID, fixed := m.overrides[m.name(in.id)]
		if scalar := scalarOf(m.def(in.typ)); scalar != 0 && (special || fixed) {
			id = cmp.Or(id, fixedID)
			all = append(all, Constant{m.name(in.id), id, scalar, m.bitsOf(in), !special})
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
	e, err := m.findEntry(entry)
	if err != nil {
		return ids // Reflect reports it
	}
	for i, axis := range m.localSize(e) {
		if id, ok := m.decoration(axis.constant, whole, decorSpecID); ok {
			ids[i] = int(id)
		}
	}
	return ids
}

// An extent is a size that is a constant's id or, where that is 0, a number.
type extent struct{ constant, number uint32 }

func (m *Module) localSize(e entryPoint) [3]extent {
	var size [3]extent
	builtIn := m.def(m.builtIn(builtInWorkgroupSize))
	mode := m.localSizeMode(e)
	for i := range size {
		switch {
		case builtIn.op == opConstantComposite, builtIn.op == opSpecConstantComposite: // overrides the mode
			size[i].constant = builtIn.arg(i)
		case builtIn.op == opConstantCompositeReplicateEXT, builtIn.op == opSpecConstantCompositeReplicateEXT:
			size[i].constant = builtIn.arg(0)
		case mode.op == opExecutionModeId:
			size[i].constant = mode.arg(2 + i)
		default:
			size[i].number = mode.arg(2 + i)
		}
	}
	return size
}

func (m *Module) localSizeMode(e entryPoint) *instruction {
	for _, in := range m.sections[sectionHeading] {
		if in.arg(0) == e.function && (in.op == opExecutionMode && in.arg(1) == modeLocalSize ||
			in.op == opExecutionModeId && in.arg(1) == modeLocalSizeID) {
			return in
		}
	}
	return &undefined
}

// widthOf returns the bits in a number of the given type; a boolean has one.
func widthOf(t *instruction) uint32 {
	if t.op == opTypeInt || t.op == opTypeFloat {
		return t.arg(0)
	}
	return 1
}

func isSigned(t *instruction) bool { return t.op == opTypeInt && t.arg(1) != 0 }

func truncate(bits uint64, width uint32) uint64 { return bits << (64 - width) >> (64 - width) }

func signExtend(bits uint64, width uint32) int64 { return int64(bits<<(64-width)) >> (64 - width) }

// bitsOf returns the value that a scalar constant is declared with.
func (m *Module) bitsOf(in *instruction) uint64 {
	if in.op == opConstantTrue || in.op == opSpecConstantTrue {
		return 1
	}
	return truncate(uint64(in.arg(1))<<32|uint64(in.arg(0)), widthOf(m.def(in.typ)))
}

// literal returns the value of a constant that specialization cannot change.
func (m *Module) literal(id uint32) (uint64, bool) {
	in := m.def(id)
	return m.bitsOf(in), in.op == opConstant || in.op == opConstantNull
}
