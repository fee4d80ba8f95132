package shader

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/spirv"
)

var computeVersions = []string{"420", "430", "440", "450", "460", "310 es", "320 es"}

// commonExtensions are enabled in a source that has no #version, as far as the compiler knows them.
// An extension that the shader does not use asks nothing of the device.
var commonExtensions = []string{
	"GL_EXT_shader_explicit_arithmetic_types",
	"GL_EXT_shader_8bit_storage",
	"GL_EXT_shader_16bit_storage",
	"GL_EXT_scalar_block_layout",
	"GL_EXT_buffer_reference",
	"GL_EXT_buffer_reference2",
	"GL_EXT_control_flow_attributes",
	"GL_EXT_nonuniform_qualifier",
	"GL_EXT_shader_atomic_float",
	"GL_EXT_shader_atomic_int64",
	"GL_KHR_shader_subgroup_basic",
	"GL_KHR_shader_subgroup_vote",
	"GL_KHR_shader_subgroup_arithmetic",
	"GL_KHR_shader_subgroup_ballot",
	"GL_KHR_shader_subgroup_shuffle",
	"GL_KHR_shader_subgroup_shuffle_relative",
	"GL_KHR_shader_subgroup_clustered",
	"GL_KHR_shader_subgroup_quad",
	"GL_EXT_shader_subgroup_extended_types_int8",
	"GL_EXT_shader_subgroup_extended_types_int16",
	"GL_EXT_shader_subgroup_extended_types_int64",
	"GL_EXT_shader_subgroup_extended_types_float16",
}

// glslFront is the front end for GLSL.
type glslFront struct{ *glslang }

func (g glslFront) prepare(r *request) (job, error) {
	p, err := gather(r)
	if err != nil {
		return job{}, err
	}
	before, after := p.glslHeader()+p.defines+p.declareLocalSize(), ""
	p.missingEntry = fmt.Sprintf("the shader has no function 'void %s()'", p.entry)
	if p.entry != "main" {
		// GLSL always starts at main, whatever the compiler is told.
		before += "#define main vkscript_replaced_main\n"
		after = "#undef main\n" + lineDirective(1, optionsLabel) + "void main() { " + p.entry + "(); }\n"
	}
	work := &glslangJob{texts: p.assemble(before, after), language: GLSL, entry: p.entry, vulkan: min(max(r.options.Vulkan, 1), 3)}
	return job{inputs: g.inputs(work), compile: func(ctx context.Context) ([]byte, error) {
		module, resources, err := bindGLSL(func(base uint32) (*spirv.Module, error) {
			work.bindingBase = base
			return g.compile(ctx, p, work)
		})
		if err != nil {
			return nil, err
		}
		return module.Edit().RenameEntry(p.entry).Rebind(resources).Code(), nil
	}}, nil
}

func (g glslFront) warm(ctx context.Context) {
	g.glslang.warm(ctx, GLSL, "#version 460\nvoid main() {}\n", "#version 450\nvoid main() {}\n")
}

// takeVersion removes the #version line from the main source, and returns it, or "" if there is no good one.
func (p *program) takeVersion() string {
	main := p.files[0]
	for d := range directives(main.code) {
		if d.name != "version" {
			continue
		}
		version := strings.Join(strings.Fields(d.argument), " ")
		if slices.Contains(computeVersions, strings.TrimSuffix(version, " core")) {
			main.edits = append(main.edits, edit{d.start, d.end, ""})
			return "#version " + version
		}
		// Given a bad version, the compiler prints all its built-in functions.
		problem := fmt.Sprintf("#version must be one of %s, or left out; got '%s'", strings.Join(computeVersions, ", "), d.argument)
		main.edits = append(main.edits, edit{d.start, d.end, p.errorLine(problem)})
		break
	}
	return ""
}

func (p *program) glslHeader() string {
	version := p.takeVersion()
	var header strings.Builder
	header.WriteString(cmp.Or(version, "#version 460") + "\n")
	enable := func(name string) {
		header.WriteString("#ifdef " + name + "\n#extension " + name + " : enable\n#endif\n")
	}
	enable("GL_EXT_debug_printf")
	if version == "" {
		for _, name := range commonExtensions {
			enable(name)
		}
	}
	return header.String()
}
