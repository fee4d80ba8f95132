// Package spirvtest has what the tests of packages spirv and instrument share.
package spirvtest

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/vkscript/vkscript/runtime/spirv"
)

// Tool runs one of glslc and SPIRV-Tools as a filter.
func Tool(t testing.TB, input []byte, name string, args ...string) []byte {
	t.Helper()
	cmd := exec.Command(name, args...)
	var problems bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &problems
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s%s", name, args, err, &problems, out)
	}
	return out
}

// Compile returns the SPIR-V of a shader, with names and lines.
func Compile(t testing.TB, source string, flags ...string) []byte {
	t.Helper()
	args := append([]string{"-g", "-fshader-stage=comp", "--target-env=vulkan1.1", "-I../../shaders", "-I../../../shaders"}, flags...)
	return Tool(t, []byte(source), "glslc", append(args, "-o", "-", "-")...)
}

// Parse ends the test if the code is refused.
func Parse(t testing.TB, code []byte) *spirv.Module {
	t.Helper()
	m, err := spirv.Parse(code)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// GLSL compiles and parses a shader that has no #version.
func GLSL(t testing.TB, source string, flags ...string) *spirv.Module {
	t.Helper()
	return Parse(t, Compile(t, "#version 450\n"+source, flags...))
}

// Assemble turns SPIR-V's text form into code.
func Assemble(t testing.TB, text string) []byte {
	t.Helper()
	return Tool(t, []byte(text), "spirv-as", "--target-env", "vulkan1.1", "-o", "-", "-")
}

// Reflected returns the interface of a module's only entry point.
func Reflected(t testing.TB, m *spirv.Module, constants map[uint32]uint64) *spirv.Interface {
	t.Helper()
	in, err := m.Reflect("", constants)
	if err != nil {
		t.Fatal(err)
	}
	return in
}

// WantError expects an error whose text has a part.
func WantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

// WantText expects a value that prints as want.
func WantText(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got\n%s\nwant\n%s", text, want)
	}
}

// Slots gives a line for each binding: its place, kind, count, use and names.
func Slots(in *spirv.Interface) string {
	var lines []string
	for _, b := range in.Bindings {
		line := fmt.Sprintf("%d.%d %v x%d ", b.Set, b.Binding, b.Kind, b.Count)
		for i, does := range []bool{b.Used, b.Reads, b.Writes} {
			if does {
				line += "urw"[i : i+1]
			}
		}
		for _, block := range b.Blocks {
			line += " " + block.Name + "/" + block.TypeName
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// TwoEntries has what GLSL cannot say: two entry points, a loop of one block, a 64-bit index, and pointers as parameters and values.
const TwoEntries = `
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
