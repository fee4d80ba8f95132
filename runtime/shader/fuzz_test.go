package shader

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Whatever a source holds, the compiler's copy must keep each line at its number.
func FuzzSource(f *testing.F) {
	pieces := []string{
		"\n", "\n", "\n", "\r\n", " ", "#", "include", "#include ", `"`, `"a"`, "<vkscript/outer.glsl>", "<", ">", "/*", "*/", "//",
		`\`, "#version ", "450", "#pragma once", "local_size_x", "=", "8", ",", ")", "numthreads(1,", "]", "void main(", "\xff", "é",
		"int n;", "n *=", "n[", "(S)", "struct S { int a, b; ", "{", "}", ";", "*", "%", "const float2x2 m =", "#define ", "ByteAddressBuffer b",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		var text strings.Builder
		for range random.IntN(32) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		f.Add(text.String(), "1", i%2 == 0)
	}
	f.Add(hlslShader, "2 /* rows */ \\\n", true)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text, define string, hlsl bool) {
		if strings.Contains(text, "..") || absoluteName().MatchString(text) {
			return // includes stay inside the empty folder
		}
		p, err := gather(&request{
			source: Source{Path: dir + "/k", Text: text, Inline: true}, builtin: builtin, stamps: Stamps{},
			options: Options{LocalSize: [3]uint32{128, 2, 1}, Defines: map[string]string{"D": define}},
		})
		if err != nil {
			if !strings.ContainsRune(text+define, 0) {
				t.Fatal(err)
			}
			return
		}
		main := p.files[0]
		if hlsl {
			p.editNumThreads()
			main.edits = slices.Concat(main.edits, slangEdits(main.code), p.glslangEdits(main.code, p.constantMatrices()),
				p.refuseFilledStructs(main.code), p.widenAssignments(main.code), new(allowances).edits(main))
			methodsOn(main.code, 0)
			p.retypeUnused()
			_ = p.chooseKernel()
		} else {
			p.glslHeader()
			p.declareLocalSize()
		}
		if got := applyEdits(main.text, main.edits); strings.Count(got, "\n") != strings.Count(main.text, "\n") {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

var absoluteName = lazyPattern(`["<][/\\]`)

// Whatever the compiler says of a shader that failed, the user gets an error with a file in it.
func FuzzLog(f *testing.F) {
	f.Add("k.comp:2: error: 'x' : undeclared identifier\n1 error generated.\n")
	f.Add("vkscript-source-0: error: k.comp:99999999999999999999: '#error' : vkscript_problem_7\n")
	f.Add("k.comp:1: error: '#error' : vkscript_problem_0")
	f.Add("vkscript-source-0: error: Linking compute stage:\nvkscript-source-0:     f(")
	f.Add(":1: error: no name")
	f.Add("error[E1]: title\n --> k.comp:2:1\n99999999999999999999 | x\n  | ^ remark\nk.comp(0): error 1: old")
	p, err := gather(&request{source: Source{Path: "k.comp", Inline: true, Text: "#include <gone>\n" + emptyMain}, stamps: Stamps{}})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, log string) {
		for _, failure := range []error{p.diagnose(log, true), p.failure(p.parseAnnotatedLog(log), log)} {
			err, ok := errors.AsType[*Error](failure)
			if !ok || len(err.Diagnostics) > maxDiagnostics || err.Diagnostics[0].File == "" {
				t.Fatalf("got %v", err)
			}
		}
	})
}
