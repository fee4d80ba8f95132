package spirv_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/vkscript/vkscript/runtime/spirv"
	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
	"github.com/vkscript/vkscript/runtime/spirv/internal/spirvtest"
)

func TestParseSaysWhatIsWrong(t *testing.T) {
	good := spirvtest.Assemble(t, spirvtest.TwoEntries)
	word := func(at int, value uint32) []byte {
		code := slices.Clone(good)
		binary.LittleEndian.PutUint32(code[4*at:], value)
		return code
	}
	edit := func(old, replacement string) []byte {
		return spirvtest.Assemble(t, strings.Replace(spirvtest.TwoEntries, old, replacement, 1))
	}
	for _, c := range []struct {
		code []byte
		want string
	}{
		{nil, "not SPIR-V"},
		{[]byte("#version 450\n"), `not SPIR-V: it starts with "#ver"`},
		{word(0, 0x03022307), "big-endian"},
		{word(1, 0x00020000), "SPIR-V 2.0"},
		{word(3, 1<<30), "claims 1073741824 ids"},
		{word(3, 5), "past the module's bound"},
		{word(5, uint32(ir.OpCapability)), "at byte 20"},
		{edit("OpLoad %uint %p", "OpLoad %bool %p"), "operands of the wrong kind"},
		{edit("%from %zero %wide", "%from %at %at"), "operands of the wrong kind"},
		{edit("OpTypeRuntimeArray %uint", "OpTypeRuntimeArray %block"), "used before it is defined"},
		{edit("OpBranch %loop", ""), "blocks of function"},
		{edit("OpFunctionEnd\n%count", "%inner = OpFunction %void None %plain\nOpFunctionEnd\n%count"), "blocks of function"},
		{edit("%2 = OpFunctionCall %void %chase %a", "%2 = OpFunctionCall %void %count"), "recursive"},
		{spirvtest.Compile(t, "#version 450\nvoid main() {}", "-fshader-stage=frag"), "no compute shader"},
	} {
		m, err := spirv.Parse(c.code)
		if err == nil {
			_, err = m.Reflect("count", nil)
		}
		spirvtest.WantError(t, err, c.want)
	}
	for n := 4; n < len(good); n++ {
		_, err := spirv.Parse(good[:n])
		spirvtest.WantError(t, err, "cut short")
	}
}

func TestEdit(t *testing.T) {
	m := spirvtest.GLSL(t, `layout(binding=0) buffer B { vec4 v; }; layout(set=1, binding=0) uniform sampler2D tex;
void main() { v = texelFetch(tex, ivec2(gl_WorkGroupID), 0); }`)
	resources := m.Resources()
	if !bytes.Equal(m.Edit().RenameEntry("main").Rebind(resources).Code(), m.Code) {
		t.Error("the same labels gave other code")
	}
	resources[slices.IndexFunc(resources, func(r spirv.Resource) bool { return r.Opaque })].Binding = 7
	for _, entry := range []string{"f", "blur", "blur_rows"} {
		code := m.Edit().RenameEntry(entry).Rebind(resources).Code()
		spirvtest.Tool(t, code, "spirv-val", "-")
		in := spirvtest.Reflected(t, spirvtest.Parse(t, code), nil)
		spirvtest.WantText(t, in.Entry+"\n"+spirvtest.Slots(in), entry+"\n0.0 storage buffer x1 uw /B\n1.7 combined image sampler x1 ur tex/")
	}
}
