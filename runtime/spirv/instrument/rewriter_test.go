package instrument

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vkscript/vkscript/runtime/spirv"
	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
	"github.com/vkscript/vkscript/runtime/spirv/internal/spirvtest"
)

var everything = Options{
	Split: true, Guard: true, Check: true, LoopLimit: 65535, Descriptors: func(_, _ uint32) int { return 2 },
	SharedRaces: true, BufferRaces: true, NaNs: true,
}

// inspections are the choices that exclude those of everything.
var inspections = []Options{{Trace: true}, {FindWriter: true, Split: true}, {Check: true, SharedRaces: true, SharedRoom: 1 << 15}}

func instrumented(t testing.TB, m *spirv.Module, opts Options) *Shader {
	t.Helper()
	out, err := Rewrite(m, "", opts)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// checkRewrites holds the rewritten module against spirv-val, and against what the host was told of the original.
func checkRewrites(t *testing.T, code []byte, env string, choices ...Options) {
	t.Helper()
	m := spirvtest.Parse(t, code)
	before := spirvtest.Reflected(t, m, nil)
	for _, opts := range choices {
		out := instrumented(t, m, opts)
		spirvtest.Tool(t, out.Code, "spirv-val", "--target-env", env, "--scalar-block-layout", "-")
		after := spirvtest.Reflected(t, spirvtest.Parse(t, out.Code), nil)
		own := after.Bindings[:0]
		for _, b := range after.Bindings {
			if b.Set != 0 || !slices.Contains([]int{out.ParamsBinding, out.ReportBinding, out.ScratchBinding, out.GroupShadowBinding}, int(b.Binding)) {
				own = append(own, b)
			}
		}
		after.Bindings = own
		for _, in := range []*spirv.Interface{before, after} { // every device has this
			in.Needs = slices.DeleteFunc(in.Needs, func(n spirv.Need) bool { return n.Capability == "GroupNonUniform" })
		}
		spirvtest.WantText(t, []any{spirvtest.Slots(after), after.LocalSize, after.Needs}, fmt.Sprint([]any{spirvtest.Slots(before), before.LocalSize, before.Needs}))
		if bytes.Contains(out.Code, []byte(ir.PrintfSet)) {
			t.Errorf("%+v leaves prints for the driver", opts)
		}
	}
}

func compileFile(path, env string) ([]byte, error) {
	args := []string{"-g", "-fshader-stage=comp", "-I../../../shaders", "-o", "-", path}
	if filepath.Ext(path) == ".hlsl" {
		env = min(env, "vulkan1.1") // all that older versions of glslc manage
	}
	return exec.Command("glslc", append(args, "--target-env="+env)...).Output()
}

// samples compiles the shaders in testdata.
func samples(t testing.TB, env string) map[string][]byte {
	t.Helper()
	all := map[string][]byte{}
	for _, name := range []string{"buffers.comp", "images.comp", "addresses.comp", "threads.comp", "signed.hlsl"} {
		if (name == "addresses.comp" || name == "threads.comp") && env == "vulkan1.0" {
			continue // their memory model came later
		}
		code, err := compileFile("testdata/"+name, env)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		all[name] = code
	}
	return all
}

func TestRewritesAreValid(t *testing.T) {
	for _, env := range []string{"vulkan1.0", "vulkan1.1", "vulkan1.3"} {
		t.Run(env, func(t *testing.T) {
			t.Parallel()
			validIn := max(env, "vulkan1.1")
			for name, code := range samples(t, env) {
				t.Run(name, func(t *testing.T) {
					checkRewrites(t, code, validIn, Options{GuardMatrices: true, ConfineShared: true}, Options{Guard: true, HideUniforms: true, DropFences: true}, Options{InStep: true}, everything)
					checkRewrites(t, code, validIn, inspections...)
					checkRewrites(t, spirvtest.Tool(t, code, "spirv-opt", "-O", "--strip-debug", "-o", "-", "-"), validIn, everything, inspections[0])
				})
			}
		})
	}
}

func TestUntouchedWhenNothingIsNeeded(t *testing.T) {
	m := spirvtest.GLSL(t, "layout(binding=0) buffer B { uint y[4]; }; void main() { y[3] = gl_LocalInvocationIndex; }")
	out := instrumented(t, m, Options{Split: true, Guard: true, Check: true, LoopLimit: 65535, SharedRaces: true})
	if &out.Code[0] != &m.Code[0] || out.ParamsBinding != -1 || out.ReportBinding != -1 {
		t.Errorf("the shader was changed, or got bindings %d and %d", out.ParamsBinding, out.ReportBinding)
	}
}

func TestPushConstantsAreHiddenAsUniformsAre(t *testing.T) {
	for _, block := range []string{"layout(push_constant)", "layout(binding=1)"} {
		m := spirvtest.GLSL(t, block+" uniform P { uint n; }; layout(binding=0) buffer B { uint y; }; void main() { if (n > 1) y = 1; }")
		text := string(spirvtest.Tool(t, instrumented(t, m, Options{HideUniforms: true}).Code, "spirv-dis", "-"))
		if !strings.Contains(text, "BuiltIn WorkgroupId") || !strings.Contains(text, "OpPhi") {
			t.Errorf("%s: the branch does not depend on the workgroup:\n%s", block, text)
		}
	}
}

func TestBindingsAreFreeAndOnlyAddedWhenNeeded(t *testing.T) {
	m := spirvtest.GLSL(t, `layout(binding=0) buffer B { uint y[]; }; layout(binding=2) buffer Idle { uint z[]; };
void main() { y[gl_GlobalInvocationID.x] = 1; }`)
	for opts, want := range map[*Options]string{
		{Guard: true, LoopLimit: 65535}: "[-1 -1]", {Split: true}: "[1 -1]", {Check: true}: "[3 1]",
	} {
		out := instrumented(t, m, *opts)
		spirvtest.WantText(t, []int{out.ParamsBinding, out.ReportBinding}, want)
	}
}

func TestSeveralEntryPoints(t *testing.T) {
	m := spirvtest.Parse(t, spirvtest.Assemble(t, spirvtest.TwoEntries))
	_, err := m.Reflect("", nil)
	spirvtest.WantError(t, err, "set entry to one of count, pick")
	_, err = Rewrite(m, "main", everything)
	spirvtest.WantError(t, err, `no compute entry point "main", only count, pick`)
	for entry, want := range map[string]string{
		"count": "[2 1 1] 0.0 storage buffer x1 ur /, 0.1 storage buffer x1  /",
		"pick":  "[3 1 1] 0.0 storage buffer x1 urw /, 0.1 storage buffer x1 ur /",
	} {
		in, err := m.Reflect(entry, nil)
		if err != nil {
			t.Fatal(err)
		}
		spirvtest.WantText(t, fmt.Sprintf("%v %s", in.LocalSize, strings.ReplaceAll(spirvtest.Slots(in), "\n", ", ")), want)
	}
	out, err := Rewrite(m, "count", everything)
	if err != nil {
		t.Fatal(err)
	}
	spirvtest.Tool(t, out.Code, "spirv-val", "--target-env", "vulkan1.1", "-")
	spirvtest.WantText(t, spirvtest.Parse(t, out.Code).EntryPoints(), "[count]")
}

func TestChecksAddNoBranchesAndNoUnrolledCopies(t *testing.T) {
	count := func(accesses int, opts Options) (branches, unrolled int) {
		m := spirvtest.GLSL(t, `#extension GL_EXT_control_flow_attributes : require
layout(binding=0) buffer B { uint y[]; };
void inner(uint i) { [[unroll]] for (uint k = 0; k < 4; k++) {`+strings.Repeat("y[i + k]++;", accesses)+`} }
void main() { [[unroll]] for (uint i = 0; i < 256; i++) inner(i); }`)
		for _, in := range spirvtest.Parse(t, instrumented(t, m, opts).Code).Instructions() {
			if in.Op == ir.OpBranchConditional {
				branches++
			} else if in.Op == ir.OpLoopMerge && in.Arg(2)&ir.LoopUnroll != 0 {
				unrolled++
			}
		}
		return branches, unrolled
	}
	few, _ := count(1, Options{Check: true})
	many, unrolled := count(20, Options{Check: true})
	_, whereTurnsAreLimited := count(1, Options{Check: true, LoopLimit: 65535})
	_, unchecked := count(1, Options{Guard: true})
	spirvtest.WantText(t, []int{many - few, unrolled, whereTurnsAreLimited, unchecked}, "[0 0 1 2]")
}

// Shared blocks overlay each other, and allow no other shared variable, so their shadow must go in a buffer.
func TestSharedBlocksAreShadowedInABuffer(t *testing.T) {
	m := spirvtest.GLSL(t, `#extension GL_EXT_shared_memory_block : require
layout(local_size_x = 4) in;
shared A { uint a[8]; }; shared B { uvec2 b[4]; };
void main() { b[gl_LocalInvocationIndex] = uvec2(1); barrier(); a[gl_LocalInvocationIndex]++; }`, "--target-env=vulkan1.2")
	out := instrumented(t, m, inspections[2])
	spirvtest.Tool(t, out.Code, "spirv-val", "--target-env", "vulkan1.2", "-")
	const locations, cellWords = 8, 5
	spirvtest.WantText(t, (out.GroupShadowBytes/4-spareCell-spareCellWords)/cellWords, fmt.Sprint(locations))
}
