package shader

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const hlslShader = `#include "scale.hlsl"
StructuredBuffer<float> x : register(t0);
RWStructuredBuffer<float> y : register(u0);
RWStructuredBuffer<float> z : register(u1);
RWStructuredBuffer<float> w : register(u0, space2);
cbuffer Params : register(b0) { float a; };
[numthreads(64, ROWS, 1)]
void saxpy(uint3 i : SV_DispatchThreadID) { y[i.x] = SCALE * a * x[i.x] + z[i.x] + w[i.x]; }
`

// goodShaders are each compiled from the file k.comp or k.hlsl; want holds patterns for the disassembly.
var goodShaders = map[string]struct {
	files   files
	options Options
	want    []string
}{
	"as editors save it": {
		files: files{
			"k.comp":     "\ufeff#!/usr/bin/env glslc\r\n// \xe9 in Latin-1\r\n #version 450 // old\r\n#include \"a b/v.glsl\" /* two\r\nlines */\r\n" + storeMain,
			"a b/v.glsl": "\ufeff#define VALUE 77 // no line break follows",
		},
		want: []string{`%uint 77 `, `OpString "k.comp"`, `OpLine %\d+ 7 0`, `OpName %B "B"`},
	},
	"includes that are off, guarded or built in": {
		files: files{
			"k.comp": "/*\n#include \"k.comp\"\n*/\n#if 0\n#include \"gone.glsl\"\n#endif\n#include \"a.glsl\"\n" +
				"#include \"lib/../b.glsl\"\n#include <vkscript/outer.glsl>\n" + storeMain,
			"a.glsl": "#ifndef A\n#define A\n#include \"b.glsl\"\nvoid a() {}\n#endif\n",
			"b.glsl": "#pragma once\n#include \"a.glsl\"\nvoid b() {}\n",
		},
		want: []string{`%uint 4242 `},
	},
	"extensions without a version": {
		files: files{"k.comp": "layout(scalar) buffer B { uint8_t y[]; };\nlayout(buffer_reference) buffer R { float16_t v; };\n" +
			"layout(push_constant) uniform P { R r; };\nvoid main() { y[0] = uint8_t(subgroupAdd(r.v)); }\n"},
		want: []string{`StorageBuffer8BitAccess`, `GroupNonUniformArithmetic`, `PhysicalStorageBufferAddresses`},
	},
	"unused extensions ask for nothing": {
		files: files{"k.comp": emptyMain},
		want:  []string{`Schema: 0 OpCapability Shader %\d+ = OpExtInstImport "GLSL.std.450" OpMemoryModel Logical GLSL450`},
	},
	"printf": {
		files: files{"k.comp": "#version 450\nvoid main() { debugPrintfEXT(\"a // b \\\" /* %d\", 1); }\n#include <vkscript/outer.glsl>\n"},
		want:  []string{`NonSemantic.DebugPrintf`, `OpString "a // b`},
	},
	"defines": {
		files:   files{"k.comp": storeMain},
		options: Options{Defines: map[string]string{"TWICE(x)": "((x) * 2)", "VALUE": "TWICE(20) // and\n + 3", "FLAG": ""}},
		want:    []string{`%uint 43 `},
	},
	"bindings": {
		files: files{"k.comp": "buffer U { uint u[]; } unused;\nbuffer A { uint a[]; } first;\nlayout(binding = 0) buffer B { uint b[]; } fixed_;\n" +
			"layout(binding = 0) buffer C { float c[]; } alias;\nlayout(set = 1, binding = 5) buffer D { float d[]; } idle;\n" +
			"layout(r32f) uniform image2D picture;\nuniform sampler2D tex;\nuniform P { uint p; } params;\n" +
			"void main() { first.a[0] = fixed_.b[0] + params.p; alias.c[1] = imageLoad(picture, ivec2(0)).x + texture(tex, vec2(0)).x; }\n"},
		want: []string{`%fixed_ Binding 0 `, `%alias Binding 0 `, `%first Binding 1 `, `%picture Binding 2 `, `%tex Binding 3 `,
			`%params Binding 4 `, `%unused Binding 5 `, `%idle Binding 5 `},
	},
	"numbered bindings stay": {
		files: files{"k.comp": "layout(binding = 0) uniform sampler2D a;\nlayout(binding = 3) uniform sampler2D b;\n" +
			"layout(binding = 1) buffer Y { vec4 v; } y;\nbuffer Off { vec4 v; } off;\n" +
			"void main() { if (false) y.v = off.v; y.v = texture(a, vec2(0)) + texture(b, vec2(0)); }\n"},
		want: []string{`%a Binding 0 `, `%b Binding 3 `, `%y Binding 1 `, `%off Binding 2 `},
	},
	"local size replaced and completed": {
		files: files{"k.comp": "// local_size_y = 9,\nlayout(local_size_x = 0x40u) in;\nshared uint tile[gl_WorkGroupSize.y];\n" +
			"void main() { tile[3] = 1; }\n"},
		options: Options{LocalSize: [3]uint32{16, 4}},
		want:    []string{`LocalSize 16 4 1 `},
	},
	"local size added": {
		files:   files{"k.comp": "#version 450\n#extension GL_EXT_scalar_block_layout : require\n" + emptyMain},
		options: Options{LocalSize: [3]uint32{32, 1, 2}},
		want:    []string{`LocalSize 32 1 2 `},
	},
	"local size from a macro or an id": {
		files:   files{"k.comp": "#define N 8\nlayout(local_size_x = N, local_size_y_id = 3, local_size_z = 2 * 2) in;\n" + emptyMain},
		options: Options{LocalSize: [3]uint32{32, 2, 2}},
		want:    []string{`LocalSize 8 1 4 `, `SpecId 3 `},
	},
	"local size leaves variables alone": {
		files: files{"k.comp": "const uint my_local_size_x = 71, local_size_y = 72, VALUE = my_local_size_x * local_size_y;\n" +
			"#define DEPTH \\\n local_size_z = 3, local_size_y = 1\nlayout(DEPTH) in;\n" + storeMain},
		options: Options{LocalSize: [3]uint32{32, 1, 2}},
		want:    []string{`LocalSize 32 1 2 `, `%uint 5112 `},
	},
	"local size as a macro's arguments": {
		files:   files{"k.comp": "#define GROUP(x, y) layout(x, y) in;\nGROUP(local_size_x = 16, local_size_y = 16)\n" + emptyMain},
		options: Options{LocalSize: [3]uint32{8, 4}},
		want:    []string{`LocalSize 8 4 1 `},
	},
	"another entry": {
		files:   files{"k.comp": "#define VALUE 1\n" + storeMain + "void other() { y[0] = 2; }"},
		options: Options{Entry: "other"},
		want:    []string{`OpEntryPoint GLCompute %main "other"`, `OpFunctionCall %void %other_ `},
	},
	"hlsl": {
		files:   files{"k.hlsl": hlslShader, "scale.hlsl": "#define SCALE 2"},
		options: Options{Vulkan: 3, Entry: "saxpy", LocalSize: [3]uint32{32, 5, 2}, Defines: map[string]string{"ROWS": "3"}},
		want: []string{`"saxpy"`, `LocalSize 32 3 2 `, `%z Binding 1 `, `%w Binding 0 `, `%w DescriptorSet 2 `,
			`%y_0 Binding 0 `, `%_ Binding 2 `, `%x_0 Binding 3 `, `OpString "k.hlsl"`},
	},
	"hlsl without numthreads": {
		files:   files{"k.hlsl": "static uint numthreads = 1;\n" + emptyMain},
		options: Options{LocalSize: [3]uint32{32, 1, 1}},
		want:    []string{`LocalSize 32 1 1 `},
	},
}

func mainOf(contents files) Source {
	if _, ok := contents["k.hlsl"]; ok {
		return Source{Path: "k.hlsl"}
	}
	return Source{Path: "k.comp"}
}

func TestGoodShaders(t *testing.T) {
	eachCompiler(t, func(t *testing.T, c *Compiler) {
		for name, test := range goodShaders {
			t.Run(name, func(t *testing.T) {
				inFolder(t, test.files)
				got := listing(t, mustCompile(t, c, mainOf(test.files), test.options).SPIRV)
				for _, want := range test.want {
					if !regexp.MustCompile(want).MatchString(got) {
						t.Fatalf("%s is not in %s", want, got)
					}
				}
			})
		}
	})
}

// A glslc from the same release as the library must give the same bytes.
func TestBothPathsAgree(t *testing.T) {
	library := os.Getenv("VKSCRIPT_TEST_SHADERC")
	if library != "" {
		t.Setenv("PATH", filepath.Join(filepath.Dir(library), "..", "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	inProcess, spawned := compilerFor(t, library, "slang", nil), compilerFor(t, "", "shaderc,slang", nil)
	for _, name := range []string{"includes that are off, guarded or built in", "bindings", "hlsl"} {
		test := goodShaders[name]
		inFolder(t, test.files)
		source := mainOf(test.files)
		if !bytes.Equal(mustCompile(t, inProcess, source, test.options).SPIRV, mustCompile(t, spawned, source, test.options).SPIRV) {
			t.Errorf("%s: the outputs differ", name)
		}
	}
}

func TestFaultyShaders(t *testing.T) {
	deep := files{"k.comp": "#include \"0.glsl\"\n"}
	for i := range 70 {
		deep[fmt.Sprint(i, ".glsl")] = fmt.Sprintf("#include \"%d.glsl\"\n", i+1)
	}
	const undeclared = "void f() { oops = 1; }\n"
	tests := []struct {
		files   files
		source  Source
		options Options
		want    string
	}{
		{files: files{"k.comp": "#version 450\n#include \"a.glsl\"\n\n" + undeclared, "a.glsl": "\n\n\n\n\n"},
			want: "k.comp:4: 'oops' : undeclared identifier\n    void f() { oops = 1; }"},
		{files: files{"k.comp": "#include \"lib/a.glsl\"\n", "lib/a.glsl": "\r\n" + undeclared}, want: "lib/a.glsl:2: 'oops'"},
		{source: Source{Path: `o:d"d.lua`, Inline: true, Line: 40, Text: "\n" + undeclared},
			want: "o:d\"d.lua:41: 'oops' : undeclared identifier\n    void f()"},
		{files: files{"k.hlsl": "\nvoid main() { oops = 1; }"}, want: "k.hlsl:2: 'oops'"},
		{files: files{"k.comp": "\n#include \"nosie.glsl\"\n" + undeclared, "noise.glsl": ""},
			want: `k.comp:2: cannot find include "nosie.glsl" (looked for nosie.glsl); did you mean 'noise.glsl'?`},
		{files: files{"k.comp": "#include <vkscript/outre.glsl>\n"},
			want: "k.comp:1: cannot find include <vkscript/outre.glsl> (looked for vkscript/outre.glsl); did you mean 'outer.glsl'?"},
		{files: files{"k.comp": "#include a.glsl\n"}, want: `k.comp:1: #include takes "FILE" or <FILE>`},
		{files: files{"k.comp": "#include \"a.glsl\"\n", "a.glsl": "#include \"b.glsl\"\n", "b.glsl": "\n#include \"./a.glsl\"\n"},
			want: "b.glsl:2: includes form a cycle: a.glsl -> b.glsl -> a.glsl"},
		{files: files{"k.comp": "#version 450\nvoid f() {}\n#include \"k.comp\"\n"}, want: "k.comp:3: includes form a cycle: k.comp -> k.comp"},
		{files: deep, want: `63.glsl:1: cannot include "64.glsl": includes nest deeper than the limit of 64`},
		{files: files{"k.comp": ""}, want: "k.comp: the shader has no function 'void main()'"},
		{files: files{"k.comp": emptyMain}, options: Options{Entry: "blur"}, want: "k.comp: the shader has no function 'void blur()'"},
		{files: files{"k.hlsl": "[numthreads(1, 1, 1)] void blur() {} [numthreads(1, 1, 1)] void fill() {}"}, want: "k.hlsl: the shader has several entry points, so the option entry must name one (it has blur, fill)"},
		{files: files{"k.hlsl": "void blur() {}"}, want: "k.hlsl: the shader has no function 'main'"},
		{files: files{"k.comp": "void main() {\n  int a;\n"}, want: "k.comp:2: syntax error, unexpected end of file"},
		{files: files{"k.comp": "\n#version 45\n" + emptyMain}, want: "k.comp:2: #version must be one of 420, "},
		{files: files{"k.comp": "#version 450\nvoid main() { 1.0hf; }"},
			want: "k.comp:2: 'half floating-point suffix' : required extension not requested: Possible extensions include: GL_AMD_gpu_shader_half_float GL_EXT_"},
		{files: files{"k.comp": "void f();\nvoid main() { f(); }"}, want: "k.comp: Linking compute stage: No function definition (body) found: f("},
		{files: files{"k.comp": "layout(binding = 32767) buffer B { float x; };\n" + emptyMain},
			want: "k.comp: the binding of 'B' is past the limit of 32766"},
		{source: Source{Path: strings.Repeat("long/", 300), Inline: true, Text: undeclared}, want: strings.Repeat("long/", 300) + ":1: 'oops'"},
	}
	eachCompiler(t, func(t *testing.T, c *Compiler) {
		for _, test := range tests {
			inFolder(t, test.files)
			if !test.source.Inline {
				test.source = mainOf(test.files)
			}
			_, err := c.Compile(t.Context(), test.source, test.options)
			if _, ok := errors.AsType[*Error](err); !ok || !strings.HasPrefix(err.Error(), test.want) || strings.Contains(err.Error(), textPrefix) {
				t.Errorf("got  %v\nwant %s", err, test.want)
			}
		}
	})
}

func TestIncludeLeavesLinkedFolder(t *testing.T) {
	inFolder(t, files{"real/src/k.comp": "#include \"../v.glsl\"\n" + storeMain, "real/v.glsl": "#define VALUE 11", "v.glsl": "#define VALUE 22"})
	if err := os.Symlink("real/src", "link"); err != nil {
		t.Fatal(err)
	}
	code := mustCompile(t, compilerFor(t, "", "shaderc", nil), Source{Path: "link/k.comp"}, Options{}).SPIRV
	if !strings.Contains(listing(t, code), "%uint 11 ") {
		t.Error("the include was not found beside the link's target")
	}
}
