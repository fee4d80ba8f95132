// Package ir is a SPIR-V module as a list of instructions: it parses and checks one, looks things up in it, and builds
// new instructions for it. Reflection and all rewriting stand on it.
//
// As in SPIR-V itself, every type, constant, variable and result is known by a number, its id; 0 is no id.
package ir

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	magic       = 0x07230203
	headerWords = 5
	MaxBound    = 1<<22 - 1 // the specification's limit on ids
	Whole       = -1        // in place of a member: the id itself
)

// Module is a parsed SPIR-V module. It never changes, so goroutines may share it.
type Module struct {
	Code      []byte
	version   uint32
	Bound     uint32
	Sections  [SectionCount][]*Instruction
	Functions []*Function
	entries   []EntryPoint // compute only

	defs         map[uint32]*Instruction
	FunctionByID map[uint32]*Function
	Names        map[Target]string
	decorations  map[decoration]uint32
	origins      map[uint32]Origin
	Capabilities []uint32
	MemoryModel  uint32
	Generator    uint32 // the compiler's registered number
	// madeUpBlocks is set for languages in which a buffer is a variable alone, and its block is the compiler's.
	madeUpBlocks    bool
	EntryParameters map[uint32]bool // the variables that Slang made of some entry point's parameters
	notes
}

// A Function's body runs from its OpFunction, or the lines before that, to its OpFunctionEnd.
type Function struct {
	ID     uint32
	Params []uint32
	Body   []*Instruction
}

// An EntryPoint is a function at which a dispatch can start.
type EntryPoint struct {
	Name     string
	Function uint32
	Decl     *Instruction
}

// A Target is an id, or a member of a struct type.
type Target struct {
	ID     uint32
	Member int
}

type decoration struct {
	Target
	kind uint32
}

// Version returns the version of SPIR-V that the module is written in.
func (m *Module) Version() (major, minor int) {
	return int(m.version >> 16 & 0xff), int(m.version >> 8 & 0xff)
}

// AtLeast tells whether the module is SPIR-V 1.minor or later.
func (m *Module) AtLeast(minor int) bool {
	_, have := m.Version()
	return have >= minor
}

// EntryPoints returns the names of the compute entry points.
func (m *Module) EntryPoints() []string {
	names := make([]string, len(m.entries))
	for i, e := range m.entries {
		names[i] = e.Name
	}
	return names
}

// FindEntry returns a compute entry point by name. "" means the only one, or else main.
func (m *Module) FindEntry(name string) (EntryPoint, error) {
	names := m.EntryPoints()
	switch {
	case len(names) == 0:
		return EntryPoint{}, errors.New("the module is no compute shader: it has no compute entry point")
	case name == "" && len(names) == 1:
		return m.entries[0], nil
	case name == "" && !slices.Contains(names, "main"):
		return EntryPoint{}, fmt.Errorf("the shader has several entry points: set entry to one of %s", strings.Join(names, ", "))
	case name == "":
		name = "main"
	}
	if i := slices.Index(names, name); i >= 0 {
		return m.entries[i], nil
	}
	return EntryPoint{}, fmt.Errorf("the shader has no compute entry point %q, only %s", name, strings.Join(names, ", "))
}

// Undefined stands in where a look-up finds nothing. Its opcode and operands are 0, so look-ups can be chained.
var Undefined Instruction

// Def returns the instruction that defines an id, or Undefined.
func (m *Module) Def(id uint32) *Instruction {
	if in := m.defs[id]; in != nil {
		return in
	}
	return &Undefined
}

// TypeOf returns the instruction that defines a value's type.
func (m *Module) TypeOf(id uint32) *Instruction { return m.Def(m.Def(id).Type) }

// Pointee returns the type that a pointer points to.
func (m *Module) Pointee(pointer uint32) *Instruction {
	if t := m.TypeOf(pointer); t.Op == OpTypePointer {
		return m.Def(t.Arg(1))
	}
	return &Undefined
}

// ResourceType returns the type of a variable, or of each descriptor in it.
func (m *Module) ResourceType(variable uint32) *Instruction {
	t := m.Pointee(variable)
	if t.Op.IsArray() {
		return m.Def(t.Arg(0))
	}
	return t
}

// Part returns the type that an index of an access chain selects from a composite type.
func (m *Module) Part(t *Instruction, index uint32) *Instruction {
	switch t.Op {
	case OpTypeStruct:
		if member, ok := m.Literal(index); ok && member < uint64(len(t.Args)) {
			return m.Def(t.Args[member])
		}
	case OpTypeArray, OpTypeRuntimeArray, OpTypeVector, OpTypeMatrix,
		OpTypeCooperativeMatrixKHR, OpTypeCooperativeMatrixNV, OpTypeCooperativeVectorNV:
		return m.Def(t.Arg(0))
	}
	return &Undefined
}

// Name returns the source's name for an id, or "".
func (m *Module) Name(id uint32) string { return m.Names[Target{id, Whole}] }

// Decoration returns the first operand of a decoration on a struct's member, or on the id itself for Whole.
func (m *Module) Decoration(id uint32, member int, kind uint32) (value uint32, ok bool) {
	value, ok = m.decorations[decoration{Target{id, member}, kind}]
	return value, ok
}

// Has tells whether there is such a Decoration.
func (m *Module) Has(id uint32, member int, kind uint32) bool {
	_, ok := m.Decoration(id, member, kind)
	return ok
}

// Declares tells whether the module declares a capability.
func (m *Module) Declares(capability uint32) bool { return slices.Contains(m.Capabilities, capability) }

// Variables returns the module's global variables of the given storage classes.
func (m *Module) Variables(classes ...uint32) []*Instruction {
	var found []*Instruction
	for _, in := range m.Sections[SectionDeclarations] {
		if in.Op == OpVariable && slices.Contains(classes, in.Arg(0)) {
			found = append(found, in)
		}
	}
	return found
}

// SlotOf returns where a variable is bound, and false if it has no binding number.
func (m *Module) SlotOf(variable uint32) (set, binding uint32, bound bool) {
	set, _ = m.Decoration(variable, Whole, DecorSet)
	binding, bound = m.Decoration(variable, Whole, DecorBinding)
	return set, binding, bound
}

// builtIn returns the first declaration that is decorated as the given built-in, or 0.
func (m *Module) builtIn(which uint32) uint32 {
	for _, in := range m.Sections[SectionAnnotations] {
		if in.Op == OpDecorate && in.Arg(1) == DecorBuiltIn && in.Arg(2) == which {
			return in.Arg(0)
		}
	}
	return 0
}
