package spirv

import (
	"fmt"
	"slices"
	"strings"
)

//go:generate go run ./internal/genregistry $VULKAN_HEADERS/share/vulkan/registry/vk.xml $SPIRV_HEADERS/include/spirv/unified1/spirv.core.grammar.json registry.go

// The rows of registry.go. anyOf is [Need.AnyOf] with spaces between, or "always" for what every device has.
type (
	capability struct {
		id          uint32
		name, anyOf string
	}
	extension struct{ name, anyOf string }
)

// informative extensions only annotate a module. Compilers add them unasked, and drivers pass over them.
var informative = []string{
	"SPV_KHR_non_semantic_info", "SPV_KHR_relaxed_extended_instruction",
	"SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type", "SPV_GOOGLE_decorate_string",
}

// floatControls has the features of the execution modes that take a width.
var floatControls = map[uint32]string{
	4459: "denorm_preserve", 4460: "denorm_flush_to_zero", 4461: "signed_zero_inf_nan_preserve",
	4462: "rounding_mode_rte", 4463: "rounding_mode_rtz",
}

// Opcodes that matter only for what they need.
const (
	opFirstSubgroup, opLastSubgroup opcode = 333, 366
	opSubgroupRotate                opcode = 4431
	opReadClock                     opcode = 5056
)

// needList has each need once.
type needList []Need

func (l *needList) add(what, anyOf string) {
	need := Need{what, strings.Fields(anyOf)}
	if anyOf != "always" && !slices.ContainsFunc(*l, func(n Need) bool { return n.Capability == what && slices.Equal(n.AnyOf, need.AnyOf) }) {
		*l = append(*l, need)
	}
}

// needs lists the most specific first, so that a refusal names the very feature that is missing.
func (m *Module) needs(e entryPoint) []Need {
	var needs needList
	for _, f := range m.functions {
		for _, in := range f.body {
			m.addInstructionNeeds(&needs, in)
		}
	}
	for _, in := range m.sections[sectionHeading] {
		if control := floatControls[in.arg(1)]; in.op == opExecutionMode && in.arg(0) == e.function && control != "" {
			needs.add("an execution mode", fmt.Sprintf("shader_%s_float%d", control, in.arg(2)))
		}
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(m.capabilities))) {
		c := capability{name: fmt.Sprint("capability number ", id)}
		if i := slices.IndexFunc(capabilities[:], func(c capability) bool { return c.id == id }); i >= 0 {
			c = capabilities[i]
		}
		needs.add(c.name, c.anyOf)
	}
	if m.localSizeMode(e).op == opExecutionModeId {
		needs.add("LocalSizeId", "maintenance4")
	}
	for _, in := range m.sections[sectionDeclarations] {
		if scope, _ := m.literal(in.arg(1)); in.op == opTypeCooperativeMatrixKHR && scope == scopeWorkgroup {
			needs.add("CooperativeMatrixWorkgroupScope", "cooperative_matrix_workgroup_scope")
		} else if in.op == opVariable && in.arg(0) == classWorkgroup && in.arg(1) != 0 {
			needs.add("an initializer of shared memory", "shader_zero_initialize_workgroup_memory")
		}
	}
	return needs
}

// ExtensionNeeds returns what the module's SPIR-V extensions need. They mostly repeat its capabilities' needs.
func (m *Module) ExtensionNeeds() []Need {
	var needs needList
	for _, in := range m.sections[sectionHeading] {
		if name, _ := in.text(0); in.op == opExtension && !slices.Contains(informative, name) {
			anyOf := ""
			if i := slices.IndexFunc(extensions[:], func(e extension) bool { return e.name == name }); i >= 0 {
				anyOf = extensions[i].anyOf
			}
			needs.add(name, anyOf)
		}
	}
	return needs
}

// addInstructionNeeds follows the specification's rules for run time (VUID-RuntimeSpirv). One capability covers
// several features there, and the instruction's types and storage class say which.
func (m *Module) addInstructionNeeds(needs *needList, in *instruction) {
	switch {
	case in.op.isAtomic():
		if feature := m.atomicFeature(in); feature != "" {
			needs.add("an atomic operation", feature)
		}
	case in.op >= opFirstSubgroup && in.op <= opLastSubgroup || in.op == opSubgroupRotate:
		isExtended := func(t *instruction) bool {
			t = m.scalarIn(t)
			return t.op == opTypeInt && t.arg(0) != 32 || t.op == opTypeFloat && t.arg(0) == 16
		}
		// A vote gives a boolean, whatever it compares.
		if result := m.def(in.typ); isExtended(result) || result.op == opTypeBool && isExtended(m.typeOf(in.arg(1))) {
			needs.add("a subgroup operation on an 8-, 16- or 64-bit type", "shader_subgroup_extended_types")
		}
		if in.op == opSubgroupRotate && in.arg(3) != 0 {
			needs.add("a clustered rotation", "shader_subgroup_rotate_clustered")
		}
	case in.op == opReadClock:
		const scopeOfDevice = 1
		if scope, _ := m.literal(in.arg(0)); scope == scopeOfDevice {
			needs.add("reading a clock", "shader_device_clock")
		} else {
			needs.add("reading a clock", "shader_subgroup_clock")
		}
	case in.op == opFmaKHR:
		needs.add("OpFmaKHR", fmt.Sprint("shader_fma_float", m.scalarIn(m.def(in.typ)).arg(0)))
	}
}

func (m *Module) scalarIn(t *instruction) *instruction {
	if t.op == opTypeVector {
		return m.def(t.arg(0))
	}
	return t
}

// atomicFeature is "" for 32-bit integers, and for vectors, whose capability has a single feature.
func (m *Module) atomicFeature(in *instruction) string {
	const classOfTexels = 11
	pointer := m.typeOf(in.arg(0))
	place, value := "buffer", m.def(pointer.arg(1))
	switch pointer.arg(0) {
	case classWorkgroup:
		place = "shared"
	case classOfTexels:
		place = "image"
	}
	operation := "atomics"
	switch in.op {
	case opAtomicFAddEXT:
		operation = "atomic_add"
	case opAtomicFMinEXT, opAtomicFMaxEXT:
		operation = "atomic_min_max"
	}
	switch {
	case value.op == opTypeFloat:
		return fmt.Sprintf("shader_%s_float%d_%s", place, value.arg(0), operation)
	case value.op == opTypeInt && value.arg(0) == 64:
		return fmt.Sprintf("shader_%s_int64_atomics", place)
	default:
		return ""
	}
}
