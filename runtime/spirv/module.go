// Package spirv reads what a compute shader takes and needs, and rewrites it so that it can print,
// check its accesses and run in parts. It is pure Go and needs no device.
package spirv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	magic       = 0x07230203
	headerWords = 5
	maxBound    = 1<<22 - 1 // the specification's limit on ids
	whole       = -1        // in place of a member: the id itself
)

// Module is a parsed SPIR-V module. It never changes, so goroutines may share it.
type Module struct {
	code      []byte
	version   uint32
	bound     uint32
	sections  [sectionCount][]*instruction
	functions []*function
	entries   []entryPoint // compute only

	defs         map[uint32]*instruction
	functionByID map[uint32]*function
	names        map[target]string
	decorations  map[decoration]uint32
	origins      map[uint32]origin
	capabilities []uint32
	memoryModel  uint32
	generator    uint32 // the compiler's registered number
	// madeUpBlocks is set for languages in which a buffer is a variable alone, and its block is the compiler's.
	madeUpBlocks    bool
	entryParameters map[uint32]bool // the variables that Slang made of some entry point's parameters
	notes
}

// A function's body runs from its OpFunction, or the lines before that, to its OpFunctionEnd.
type function struct {
	id     uint32
	params []uint32
	body   []*instruction
}

type entryPoint struct {
	name     string
	function uint32
	decl     *instruction
}

// A target is an id, or a member of a struct type.
type target struct {
	id     uint32
	member int
}

type decoration struct {
	target
	kind uint32
}

// Version returns the version of SPIR-V that the module is written in.
func (m *Module) Version() (major, minor int) {
	return int(m.version >> 16 & 0xff), int(m.version >> 8 & 0xff)
}

func (m *Module) atLeast(minor int) bool {
	_, have := m.Version()
	return have >= minor
}

// EntryPoints returns the names of the compute entry points.
func (m *Module) EntryPoints() []string {
	names := make([]string, len(m.entries))
	for i, e := range m.entries {
		names[i] = e.name
	}
	return names
}

// findEntry takes "" for the only entry point, or main.
func (m *Module) findEntry(name string) (entryPoint, error) {
	names := m.EntryPoints()
	switch {
	case len(names) == 0:
		return entryPoint{}, errors.New("the module is no compute shader: it has no compute entry point")
	case name == "" && len(names) == 1:
		return m.entries[0], nil
	case name == "" && !slices.Contains(names, "main"):
		return entryPoint{}, fmt.Errorf("the shader has several entry points: set entry to one of %s", strings.Join(names, ", "))
	case name == "":
		name = "main"
	}
	if i := slices.Index(names, name); i >= 0 {
		return m.entries[i], nil
	}
	return entryPoint{}, fmt.Errorf("the shader has no compute entry point %q, only %s", name, strings.Join(names, ", "))
}

var undefined instruction

// def returns the instruction that defines id, or an empty one.
func (m *Module) def(id uint32) *instruction {
	if in := m.defs[id]; in != nil {
		return in
	}
	return &undefined
}

func (m *Module) typeOf(id uint32) *instruction { return m.def(m.def(id).typ) }

// pointee returns the type that a pointer points to.
func (m *Module) pointee(pointer uint32) *instruction {
	if t := m.typeOf(pointer); t.op == opTypePointer {
		return m.def(t.arg(1))
	}
	return &undefined
}

// resourceType returns the type of a variable, or of each descriptor in it.
func (m *Module) resourceType(variable uint32) *instruction {
	t := m.pointee(variable)
	if t.op.isArray() {
		return m.def(t.arg(0))
	}
	return t
}

// part returns the type that an index of an access chain selects from a composite type.
func (m *Module) part(t *instruction, index uint32) *instruction {
	switch t.op {
	case opTypeStruct:
		if member, ok := m.literal(index); ok && member < uint64(len(t.args)) {
			return m.def(t.args[member])
		}
	case opTypeArray, opTypeRuntimeArray, opTypeVector, opTypeMatrix,
		opTypeCooperativeMatrixKHR, opTypeCooperativeMatrixNV, opTypeCooperativeVectorNV:
		return m.def(t.arg(0))
	}
	return &undefined
}

func (m *Module) name(id uint32) string { return m.names[target{id, whole}] }

func (m *Module) decoration(id uint32, member int, kind uint32) (value uint32, ok bool) {
	value, ok = m.decorations[decoration{target{id, member}, kind}]
	return value, ok
}

func (m *Module) has(id uint32, member int, kind uint32) bool {
	_, ok := m.decoration(id, member, kind)
	return ok
}

func (m *Module) declares(capability uint32) bool { return slices.Contains(m.capabilities, capability) }

// variables returns the module's global variables of the given storage classes.
func (m *Module) variables(classes ...uint32) []*instruction {
	var found []*instruction
	for _, in := range m.sections[sectionDeclarations] {
		if in.op == opVariable && slices.Contains(classes, in.arg(0)) {
			found = append(found, in)
		}
	}
	return found
}

// slotOf returns where a variable is bound, and false if it has no binding number.
func (m *Module) slotOf(variable uint32) (set, binding uint32, bound bool) {
	set, _ = m.decoration(variable, whole, decorSet)
	binding, bound = m.decoration(variable, whole, decorBinding)
	return set, binding, bound
}

// builtIn returns the first declaration that is decorated as the given built-in, or 0.
func (m *Module) builtIn(which uint32) uint32 {
	for _, in := range m.sections[sectionAnnotations] {
		if in.op == opDecorate && in.arg(1) == decorBuiltIn && in.arg(2) == which {
			return in.arg(0)
		}
	}
	return 0
}
