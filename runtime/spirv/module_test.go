package spirv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestParseSaysWhatIsWrong(t *testing.T) {
	good := assemble(t, twoEntries)
	word := func(at int, value uint32) []byte {
		code := slices.Clone(good)
		binary.LittleEndian.PutUint32(code[4*at:], value)
		return code
	}
	edit := func(old, replacement string) []byte {
		return assemble(t, strings.Replace(twoEntries, old, replacement, 1))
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
		{word(5, uint32(opCapability)), "at byte 20"},
		{edit("OpLoad %uint %p", "OpLoad %bool %p"), "operands of the wrong kind"},
		{edit("%from %zero %wide", "%from %at %at"), "operands of the wrong kind"},
		{edit("OpTypeRuntimeArray %uint", "OpTypeRuntimeArray %block"), "used before it is defined"},
		{edit("OpBranch %loop", ""), "blocks of function"},
		{edit("OpFunctionEnd\n%count", "%inner = OpFunction %void None %plain\nOpFunctionEnd\n%count"), "blocks of function"},
		{edit("%2 = OpFunctionCall %void %chase %a", "%2 = OpFunctionCall %void %count"), "recursive"},
		{compile(t, "#version 450\nvoid main() {}", "-fshader-stage=frag"), "no compute shader"},
	} {
		m, err := Parse(c.code)
		if err == nil {
			_, err = m.Reflect("count", nil)
		}
		wantError(t, err, c.want)
	}
	for n := 4; n < len(good); n++ {
		_, err := Parse(good[:n])
		wantError(t, err, "cut short")
	}
}

func TestEdit(t *testing.T) {
	m := glsl(t, `layout(binding=0) buffer B { vec4 v; }; layout(set=1, binding=0) uniform sampler2D tex;
void main() { v = texelFetch(tex, ivec2(gl_WorkGroupID), 0); }`)
	resources := m.Resources()
	if !bytes.Equal(m.Edit().RenameEntry("main").Rebind(resources).Code(), m.code) {
		t.Error("the same labels gave other code")
	}
	resources[slices.IndexFunc(resources, func(r Resource) bool { return r.Opaque })].Binding = 7
	for _, entry := range []string{"f", "blur", "blur_rows"} {
		code := m.Edit().RenameEntry(entry).Rebind(resources).Code()
		tool(t, code, "spirv-val", "-")
		in := reflected(t, parse(t, code), nil)
		wantText(t, in.Entry+"\n"+slots(in), entry+"\n0.0 storage buffer x1 uw /B\n1.7 combined image sampler x1 ur tex/")
	}
}

// exercise uses everything on a module that may be damaged; only a panic or a hang is a failure.
func exercise(code []byte) error {
	m, err := Parse(code)
	if err != nil {
		return err
	}
	constants := map[uint32]uint64{}
	for _, c := range m.Constants() {
		constants[c.ID] = c.Bits + 1
	}
	m.Edit().RenameEntry("another").Rebind(m.Resources()).RepairHLSL().PackAsGlslang(nil).FreeImageFormats().Code()
	_, _ = m.WithImageFormats(func(uint32, uint32) string { return "r8" })
	for _, entry := range m.EntryPoints() {
		m.LocalSizeIDs(entry)
		_, _, _ = m.Widened(entry, 64)
		_, _ = m.Instrument(entry, Instrumentation{GuardMatrices: true, ConfineShared: true, Empty: [][2]uint32{{0, 0}}})
		_, reflectErr := m.Reflect(entry, constants)
		out, instrumentErr := m.Instrument(entry, everything)
		if err = errors.Join(err, reflectErr, instrumentErr); instrumentErr != nil {
			continue
		}
		for _, describe := range out.faults {
			describe(make([]uint32, maxFaultValues), "")
		}
		for _, site := range out.prints {
			site.format(make([]uint32, maxRecordWords))
		}
	}
	return err
}

// seeds have no source text, where damage would change nothing.
func seeds(t testing.TB) [][]byte {
	all := [][]byte{assemble(t, twoEntries)}
	for _, code := range samples(t, "vulkan1.3") {
		m := parse(t, code)
		all = append(all, m.encode(m.bound, slices.DeleteFunc(m.instructions(), func(in *instruction) bool { return in.op == opSource })))
	}
	return all
}

// damage changes a few words to small numbers, which mostly are other ids.
func damage(code []byte, seed uint64) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	code = slices.Clone(code)
	for range 1 + random.IntN(3) {
		at := 4 * random.IntN(len(code)/4)
		binary.LittleEndian.PutUint16(code[at:], uint16(random.IntN(1<<(2+random.IntN(8)))))
	}
	return code
}

func TestDamageNeverPanics(t *testing.T) {
	const rounds = 1000
	for _, code := range seeds(t) {
		if err := exercise(code); err != nil {
			t.Fatal(err)
		}
		refused := 0
		for seed := range uint64(rounds) {
			if exercise(damage(code, seed)) != nil {
				refused++
			}
		}
		if refused < rounds/2 || refused == rounds {
			t.Errorf("%d of %d damaged modules were refused", refused, rounds)
		}
	}
}

func FuzzModule(f *testing.F) {
	for _, code := range seeds(f) {
		f.Add(code, uint64(0))
	}
	f.Fuzz(func(_ *testing.T, code []byte, seed uint64) {
		if seed != 0 && len(code) >= 4 {
			code = damage(code, seed)
		}
		_ = exercise(code)
	})
}
