package shadertoy

import (
	"context"
	"strings"
	"testing"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/shader"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestDerivativesOnDevicesWithLess(t *testing.T) {
	device := must(gpu.Open(gpu.Options{}))
	t.Cleanup(func() { _ = device.Close(context.Background()) })
	pass := Pass{Buffer: true, Files: []File{{"a.glsl", `void mainImage(out vec4 O, vec2 U) {
		float product = floor(U.x) * floor(U.y);
		O = vec4(dFdx(product), dFdy(product), dFdx(dFdy(product)), fwidth(U).x);
	}`}}}
	for name, info := range map[string]*gpu.Info{
		"no quads": {Subgroup: gpu.Subgroup{MinSize: 4}}, "no subgroups": {Subgroup: gpu.Subgroup{MinSize: 1}},
	} {
		source := shader.Source{Text: must(pass.GLSL(info)), Inline: true}
		kernel := must(kernels.NewLoader(nil).Load(t.Context(), device, kernels.Spec{Source: source}))
		target := must(device.NewImage(must(gpu.ParseFormat("rgba32f")), []int{11, 9}, gpu.ImageOptions{}))
		texels := must(gpu.Upload(device, make([]float32, 11*9*4)))
		if err := device.Stream().Dispatch(kernel, gpu.Groups(2, 2), gpu.Args{"toy_target": target}); err != nil {
			t.Fatal(err)
		}
		if err := device.Stream().Copy(texels, target); err != nil {
			t.Fatal(err)
		}
		got := must(gpu.Download[float32](t.Context(), texels))
		for i := range 11 * 9 {
			if want := [4]float32{float32(i / 11), float32(i % 11), 1, 1}; [4]float32(got[4*i:]) != want {
				t.Fatalf("%s: pixel %d has %v, want %v", name, i, got[4*i:][:4], want)
			}
		}
	}
}

func TestOnlyVariablesAreZeroed(t *testing.T) {
	for text, want := range map[string]string{
		"float a, b = f(1., 2.), c[2]; // int d;":               "float a = float(0), b = f(1., 2.), c[2] = {}; // int d;",
		"vec2 f(vec2 a, int b); mat2[2] m;":                     "vec2 f(vec2 a, int b); mat2[2] m = {};",
		"struct S { int a; }; S s; uniform int u;":              "struct S { int a; }; S s = {}; uniform int u;",
		"#define F(n) for (int i; \\\n i < n;)\nint\n#if 1\nx;": "#define F(n) for (int i = int(0); \\\n i < n;)\nint\n#if 1\nx = int(0);",
		"#define X a = 1\nint X;":                               "#define X a = 1\nint X;",
	} {
		if got := new(rewriter).rewrite(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func FuzzRewriteKeepsLines(f *testing.F) {
	f.Add("#define V vec3\nstruct S { V a[2]; };\nvoid f(out S s) { for (V i, j[1] = V[](i); ; ) discard; }\n/* */ int a[")
	f.Fuzz(func(t *testing.T, text string) {
		if got := new(rewriter).rewrite(text); strings.Count(got, "\n") != strings.Count(withPlainLines(text), "\n") {
			t.Errorf("%q became %q", text, got)
		}
	})
}
