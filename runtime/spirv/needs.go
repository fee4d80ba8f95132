package spirv

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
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
	opFirstSubgroup, opLastSubgroup ir.Opcode = 333, 366
	opSubgroupRotate                ir.Opcode = 4431
	opReadClock                     ir.Opcode = 5056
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
func needs(m *ir.Module, e ir.EntryPoint) []Need {
	var needs needList
	for _, f := range m.Functions {
		for _, in := range f.Body {
			addInstructionNeeds(m, &needs, in)
		}
	}
	for _, in := range m.Sections[ir.SectionHeading] {
		if control := floatControls[in.Arg(1)]; in.Op == ir.OpExecutionMode && in.Arg(0) == e.Function && control != "" {
			needs.add("an execution mode", fmt.Sprintf("shader_%s_float%d", control, in.Arg(2)))
		}
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(m.Capabilities))) {
		c := capability{name: fmt.Sprint("capability number ", id)}
		if i := slices.IndexFunc(capabilities[:], func(c capability) bool { return c.id == id }); i >= 0 {
			c = capabilities[i]
		}
		needs.add(c.name, c.anyOf)
	}
	if m.LocalSizeMode(e).Op == ir.OpExecutionModeId {
		needs.add("LocalSizeId", "maintenance4")
	}
	for _, in := range m.Sections[ir.SectionDeclarations] {
		if scope, _ := m.Literal(in.Arg(1)); in.Op == ir.OpTypeCooperativeMatrixKHR && scope == ir.ScopeWorkgroup {
			needs.add("CooperativeMatrixWorkgroupScope", "cooperative_matrix_workgroup_scope")
		} else if in.Op == ir.OpVariable && in.Arg(0) == ir.ClassWorkgroup && in.Arg(1) != 0 {
			needs.add("an initializer of shared memory", "shader_zero_initialize_workgroup_memory")
		}
	}
	return needs
}

// ExtensionNeeds returns what the module's SPIR-V extensions need. They mostly repeat its capabilities' needs.
func (m *Module) ExtensionNeeds() []Need {
	var needs needList
	for _, in := range m.Sections[ir.SectionHeading] {
		if name, _ := in.Text(0); in.Op == ir.OpExtension && !slices.Contains(informative, name) {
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
func addInstructionNeeds(m *ir.Module, needs *needList, in *ir.Instruction) {
	switch {
	case in.Op.IsAtomic():
		if feature := atomicFeature(m, in); feature != "" {
			needs.add("an atomic operation", feature)
		}
	case in.Op >= opFirstSubgroup && in.Op <= opLastSubgroup || in.Op == opSubgroupRotate:
		isExtended := func(t *ir.Instruction) bool {
			t = scalarIn(m, t)
			return t.Op == ir.OpTypeInt && t.Arg(0) != 32 || t.Op == ir.OpTypeFloat && t.Arg(0) == 16
		}
		// A vote gives a boolean, whatever it compares.
		if result := m.Def(in.Type); isExtended(result) || result.Op == ir.OpTypeBool && isExtended(m.TypeOf(in.Arg(1))) {
			needs.add("a subgroup operation on an 8-, 16- or 64-bit type", "shader_subgroup_extended_types")
		}
		if in.Op == opSubgroupRotate && in.Arg(3) != 0 {
			needs.add("a clustered rotation", "shader_subgroup_rotate_clustered")
		}
	case in.Op == opReadClock:
		const scopeOfDevice = 1
		if scope, _ := m.Literal(in.Arg(0)); scope == scopeOfDevice {
			needs.add("reading a clock", "shader_device_clock")
		} else {
			needs.add("reading a clock", "shader_subgroup_clock")
		}
	case in.Op == ir.OpFmaKHR:
		needs.add("OpFmaKHR", fmt.Sprint("shader_fma_float", scalarIn(m, m.Def(in.Type)).Arg(0)))
	}
}

func scalarIn(m *ir.Module, t *ir.Instruction) *ir.Instruction {
	if t.Op == ir.OpTypeVector {
		return m.Def(t.Arg(0))
	}
	return t
}

// atomicFeature is "" for 32-bit integers, and for vectors, whose capability has a single feature.
func atomicFeature(m *ir.Module, in *ir.Instruction) string {
	const classOfTexels = 11
	pointer := m.TypeOf(in.Arg(0))
	place, value := "buffer", m.Def(pointer.Arg(1))
	switch pointer.Arg(0) {
	case ir.ClassWorkgroup:
		place = "shared"
	case classOfTexels:
		place = "image"
	}
	operation := "atomics"
	switch in.Op {
	case ir.OpAtomicFAddEXT:
		operation = "atomic_add"
	case ir.OpAtomicFMinEXT, ir.OpAtomicFMaxEXT:
		operation = "atomic_min_max"
	}
	switch {
	case value.Op == ir.OpTypeFloat:
		return fmt.Sprintf("shader_%s_float%d_%s", place, value.Arg(0), operation)
	case value.Op == ir.OpTypeInt && value.Arg(0) == 64:
		return fmt.Sprintf("shader_%s_int64_atomics", place)
	default:
		return ""
	}
}
