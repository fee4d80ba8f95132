package spirv

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var everything = Instrumentation{
	Split: true, Guard: true, Check: true, LoopLimit: 65535, Descriptors: func(_, _ uint32) int { return 2 },
	SharedRaces: true, BufferRaces: true, NaNs: true,
}

// inspections are the choices that exclude those of everything.
var inspections = []Instrumentation{{Trace: true}, {FindWriter: true, Split: true}, {Check: true, SharedRaces: true, SharedRoom: 1 << 15}}

func instrumented(t testing.TB, m *Module, opts Instrumentation) *Instrumented {
	t.Helper()
	out, err := m.Instrument("", opts)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// checkRewrites holds the rewritten module against spirv-val, and against what the host was told of the original.
func checkRewrites(t *testing.T, code []byte, env string, choices ...Instrumentation) {
	t.Helper()
	m := parse(t, code)
	before := reflected(t, m, nil)
	for _, opts := range choices {
		out := instrumented(t, m, opts)
		tool(t, out.Code, "spirv-val", "--target-env", env, "--scalar-block-layout", "-")
		after := reflected(t, parse(t, out.Code), nil)
		own := after.Bindings[:0]
		for _, b := range after.Bindings {
			if b.Set != 0 || !slices.Contains([]int{out.ParamsBinding, out.ReportBinding, out.ScratchBinding, out.GroupShadowBinding}, int(b.Binding)) {
				own = append(own, b)
			}
		}
		after.Bindings = own
		for _, in := range []*Interface{before, after} { // every device has this
			in.Needs = slices.DeleteFunc(in.Needs, func(n Need) bool { return n.Capability == "GroupNonUniform" })
		}
		wantText(t, []any{slots(after), after.LocalSize, after.Needs}, fmt.Sprint([]any{slots(before), before.LocalSize, before.Needs}))
		if bytes.Contains(out.Code, []byte(printfSet)) {
			t.Errorf("%+v leaves prints for the driver", opts)
		}
	}
}

// CheckFullRewrite is for the test that needs package shader, which imports this one.
func CheckFullRewrite(t *testing.T, code []byte) { checkRewrites(t, code, "vulkan1.2", everything) }

func compileFile(path, env string) ([]byte, error) {
	args := []string{"-g", "-fshader-stage=comp", "-I../../shaders", "-o", "-", path}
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
					checkRewrites(t, code, validIn, Instrumentation{GuardMatrices: true, ConfineShared: true}, Instrumentation{Guard: true}, everything)
					checkRewrites(t, code, validIn, inspections...)
					checkRewrites(t, tool(t, code, "spirv-opt", "-O", "--strip-debug", "-o", "-", "-"), validIn, everything, inspections[0])
				})
			}
		})
	}
}

func TestUntouchedWhenNothingIsNeeded(t *testing.T) {
	m := glsl(t, "layout(binding=0) buffer B { uint y[4]; }; void main() { y[3] = gl_LocalInvocationIndex; }")
	out := instrumented(t, m, Instrumentation{Split: true, Guard: true, Check: true, LoopLimit: 65535, SharedRaces: true})
	if &out.Code[0] != &m.code[0] || out.ParamsBinding != -1 || out.ReportBinding != -1 {
		t.Errorf("the shader was changed, or got bindings %d and %d", out.ParamsBinding, out.ReportBinding)
	}
}

func TestBindingsAreFreeAndOnlyAddedWhenNeeded(t *testing.T) {
	m := glsl(t, `layout(binding=0) buffer B { uint y[]; }; layout(binding=2) buffer Idle { uint z[]; };
void main() { y[gl_GlobalInvocationID.x] = 1; }`)
	for opts, want := range map[*Instrumentation]string{
		{Guard: true, LoopLimit: 65535}: "[-1 -1]", {Split: true}: "[1 -1]", {Check: true}: "[3 1]",
	} {
		out := instrumented(t, m, *opts)
		wantText(t, []int{out.ParamsBinding, out.ReportBinding}, want)
	}
}

// twoEntries has what GLSL cannot say: two entry points, a loop of one block, a 64-bit index, and pointers as parameters and values.
const twoEntries = `
OpCapability Shader
OpCapability VariablePointers
OpCapability Int64
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %count "count"
OpEntryPoint GLCompute %pick "pick"
OpExecutionMode %count LocalSize 2 1 1
OpExecutionMode %pick LocalSize 3 1 1
OpDecorate %array ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %a DescriptorSet 0
OpDecorate %a Binding 0
OpDecorate %b DescriptorSet 0
OpDecorate %b Binding 1
OpDecorate %b NonWritable
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%ulong = OpTypeInt 64 0
%zero = OpConstant %uint 0
%yes = OpConstantTrue %bool
%array = OpTypeRuntimeArray %uint
%block = OpTypeStruct %array
%toBlock = OpTypePointer StorageBuffer %block
%toUint = OpTypePointer StorageBuffer %uint
%plain = OpTypeFunction %void
%taking = OpTypeFunction %void %toBlock
%a = OpVariable %toBlock StorageBuffer
%b = OpVariable %toBlock StorageBuffer
%chase = OpFunction %void None %taking
%from = OpFunctionParameter %toBlock
%start = OpLabel
OpBranch %loop
%loop = OpLabel
%at = OpPhi %uint %zero %start %next %loop
%wide = OpUConvert %ulong %at
%p = OpAccessChain %toUint %from %zero %wide
%next = OpLoad %uint %p
%more = OpINotEqual %bool %next %zero
OpLoopMerge %done %loop None
OpBranchConditional %more %loop %done
%done = OpLabel
OpReturn
OpFunctionEnd
%count = OpFunction %void None %plain
%1 = OpLabel
%2 = OpFunctionCall %void %chase %a
OpReturn
OpFunctionEnd
%pick = OpFunction %void None %plain
%3 = OpLabel
%either = OpSelect %toBlock %yes %a %b
OpReturn
OpFunctionEnd`

func TestSeveralEntryPoints(t *testing.T) {
	m := parse(t, assemble(t, twoEntries))
	_, err := m.Reflect("", nil)
	wantError(t, err, "set entry to one of count, pick")
	_, err = m.Instrument("main", everything)
	wantError(t, err, `no compute entry point "main", only count, pick`)
	for entry, want := range map[string]string{
		"count": "[2 1 1] 0.0 storage buffer x1 ur /, 0.1 storage buffer x1  /",
		"pick":  "[3 1 1] 0.0 storage buffer x1 urw /, 0.1 storage buffer x1 ur /",
	} {
		in, err := m.Reflect(entry, nil)
		if err != nil {
			t.Fatal(err)
		}
		wantText(t, fmt.Sprintf("%v %s", in.LocalSize, strings.ReplaceAll(slots(in), "\n", ", ")), want)
	}
	out, err := m.Instrument("count", everything)
	if err != nil {
		t.Fatal(err)
	}
	tool(t, out.Code, "spirv-val", "--target-env", "vulkan1.1", "-")
	wantText(t, parse(t, out.Code).EntryPoints(), "[count]")
}

func TestChecksAddNoBranchesAndNoUnrolledCopies(t *testing.T) {
	count := func(accesses int, opts Instrumentation) (branches, unrolled int) {
		m := glsl(t, `#extension GL_EXT_control_flow_attributes : require
layout(binding=0) buffer B { uint y[]; };
void inner(uint i) { [[unroll]] for (uint k = 0; k < 4; k++) {`+strings.Repeat("y[i + k]++;", accesses)+`} }
void main() { [[unroll]] for (uint i = 0; i < 256; i++) inner(i); }`)
		for _, in := range parse(t, instrumented(t, m, opts).Code).instructions() {
			if in.op == opBranchConditional {
				branches++
			} else if in.op == opLoopMerge && in.arg(2)&loopUnroll != 0 {
				unrolled++
			}
		}
		return branches, unrolled
	}
	few, _ := count(1, Instrumentation{Check: true})
	many, unrolled := count(20, Instrumentation{Check: true})
	_, whereTurnsAreLimited := count(1, Instrumentation{Check: true, LoopLimit: 65535})
	_, unchecked := count(1, Instrumentation{Guard: true})
	wantText(t, []int{many - few, unrolled, whereTurnsAreLimited, unchecked}, "[0 0 1 2]")
}

// Shared blocks overlay each other, and allow no other shared variable, so their shadow must go in a buffer.
func TestSharedBlocksAreShadowedInABuffer(t *testing.T) {
	m := glsl(t, `#extension GL_EXT_shared_memory_block : require
layout(local_size_x = 4) in;
shared A { uint a[8]; }; shared B { uvec2 b[4]; };
void main() { b[gl_LocalInvocationIndex] = uvec2(1); barrier(); a[gl_LocalInvocationIndex]++; }`, "--target-env=vulkan1.2")
	out := instrumented(t, m, inspections[2])
	tool(t, out.Code, "spirv-val", "--target-env", "vulkan1.2", "-")
	const locations, cellWords = 8, 5
	wantText(t, (out.GroupShadowBytes/4-spareCell-spareCellWords)/cellWords, fmt.Sprint(locations))
}
