package shader

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// optionsLabel is the file name that the compiler gives to lines made from Options.
const optionsLabel = "vkscript-options"

// maxLabel is below the compiler's limit on the length of a string.
const maxLabel = 1000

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

// program gathers one shader's files and rewrites them into a job.
type program struct {
	builtin     fs.FS
	options     Options
	hlsl        bool
	sourceLines []int  // Source.Lines
	version     string // the main source's #version line

	files    []*file // files[0] is the main source
	known    map[location]*file
	stack    []*file  // the files being scanned, outermost first
	texts    []string // becomes job.texts
	problems []string // messages for the #error lines put in place of faulty includes
	touched  []string // becomes Result.Files
	stamps   Stamps
}

// file is a source text as its author wrote it, with the changes that the compiler's copy gets.
type file struct {
	location
	index     int    // in program.texts
	label     string // the path, in the form that a #line directive can hold
	firstLine int
	text      string
	code      string   // text with its comments blanked
	lines     []string // of text, once an error needs one
	edits     []edit
	once      bool // has #pragma once, which the compiler lacks
}

func newProgram(builtin fs.FS, options Options) *program {
	options.Entry = cmp.Or(options.Entry, "main")
	return &program{builtin: builtin, options: options, known: map[location]*file{}, stamps: Stamps{}}
}

// prepare reads all that source includes and applies the options.
func (p *program) prepare(source Source) (*job, error) {
	if !isIdentifier(p.options.Entry) {
		return nil, fmt.Errorf("entry must be the name of a function, got %q", p.options.Entry)
	}
	defines, err := defineLines(p.options.Defines)
	if err != nil {
		return nil, err
	}
	p.hlsl = hasExtension(source.Path, ".hlsl")
	p.texts = []string{""} // the header, written last
	main, err := p.add(location{path: cmp.Or(source.Path, "shader")}, source.Text)
	if err != nil {
		return nil, &Error{Diagnostics: []Diagnostic{{File: source.Path, Message: err.Error()}}}
	}
	main.firstLine, p.sourceLines = max(source.Line, 1), source.Lines
	if !source.Inline {
		p.known[main.identity()] = main
	}
	p.scan(main)
	sizes := p.applyLocalSize(main)
	for _, f := range p.files {
		p.texts[f.index] = f.rewritten()
	}

	optionsLine := lineDirective(1, optionsLabel)
	before, after := optionsLine+defines+sizes, ""
	if !p.hlsl {
		before = p.glslHeader() + before
		if p.options.Entry != "main" {
			// GLSL always starts at main, whatever the compiler is told.
			before += "#define main vkscript_replaced_main\n"
			after = "#undef main\n" + optionsLine + "void main() { " + p.options.Entry + "(); }\n"
		}
	}
	p.texts[0] = before + includeLine(main.index) + "\n" + after
	return &job{texts: p.texts, hlsl: p.hlsl, entry: p.options.Entry, vulkan: p.target()}, nil
}

func (p *program) target() int {
	if p.hlsl {
		// For later targets, older compilers reject their own output for an HLSL buffer.
		return 1
	}
	return min(max(p.options.Vulkan, 1), 3)
}

func (p *program) add(where location, text string) (*file, error) {
	text, err := normalize(text)
	if err != nil {
		return nil, err
	}
	f := &file{location: where, index: len(p.texts), label: labelOf(where.path), firstLine: 1, text: text, code: blankComments(text)}
	p.files, p.texts = append(p.files, f), append(p.texts, "")
	return f, nil
}

// scan notes the edits for f's directives, and adds the files that it includes.
func (p *program) scan(f *file) {
	p.stack = append(p.stack, f)
	for d := range directives(f.code) {
		replacement := ""
		switch {
		case d.name == "include":
			replacement = p.include(f, d)
		case d.name == "pragma" && d.argument == "once":
			f.once = true
		case d.name == "version" && f == p.files[0] && p.version == "" && !p.hlsl:
			p.version = strings.Join(strings.Fields("#version "+d.argument), " ")
			if !slices.Contains(computeVersions, strings.TrimSuffix(strings.TrimPrefix(p.version, "#version "), " core")) {
				// Given a bad version, the library prints all its built-in functions to standard output.
				replacement = p.errorLine(fmt.Sprintf("#version must be one of %s, or left out; got '%s'",
					strings.Join(computeVersions, ", "), d.argument))
				p.version = ""
			}
		default:
			continue
		}
		f.edits = append(f.edits, edit{d.start, d.end, replacement})
	}
	p.stack = p.stack[:len(p.stack)-1]
}

func (p *program) glslHeader() string {
	var header strings.Builder
	header.WriteString(cmp.Or(p.version, "#version 460") + "\n")
	enable := func(name string) {
		header.WriteString("#ifdef " + name + "\n#extension " + name + " : enable\n#endif\n")
	}
	enable("GL_EXT_debug_printf")
	if p.version == "" {
		for _, name := range commonExtensions {
			enable(name)
		}
	}
	return header.String()
}

func defineLines(defines map[string]string) (string, error) {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(defines)) {
		if macro, _, _ := strings.Cut(name, "("); !isIdentifier(macro) || strings.ContainsAny(name, "\r\n") {
			return "", fmt.Errorf("define %q is not a macro name", name)
		}
		value, err := normalize(defines[name])
		if err != nil {
			return "", fmt.Errorf("define %s: %w", name, err)
		}
		value = strings.ReplaceAll(blankComments(value), "\\\n", "")
		// The last space keeps a final backslash from joining the next line.
		lines.WriteString("#define " + name + " " + strings.ReplaceAll(value, "\n", " ") + " \n")
	}
	return lines.String(), nil
}

// rewritten returns the compiler's copy of f, in which errors and OpLine give f's own name and lines.
func (f *file) rewritten() string {
	text := lineDirective(f.firstLine, f.label) + applyEdits(f.text, f.edits) + "\n\n"
	if f.once {
		return fmt.Sprintf("#ifndef vkscript_once_%d\n#define vkscript_once_%[1]d\n%s#endif\n", f.index, text)
	}
	return text
}

func labelOf(path string) string {
	return strings.Map(func(r rune) rune {
		if r == '"' || r == '\\' || r < ' ' {
			return '_'
		}
		return r
	}, filepath.ToSlash(path[max(0, len(path)-maxLabel):]))
}

func lineDirective(line int, label string) string {
	return fmt.Sprintf("#line %d \"%s\"\n", line, label)
}
