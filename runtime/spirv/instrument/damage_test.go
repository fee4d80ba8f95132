package instrument

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vkscript/vkscript/runtime/spirv"
	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
	"github.com/vkscript/vkscript/runtime/spirv/internal/spirvtest"
)

// exercise uses everything on a module that may be damaged; only a panic or a hang is a failure.
func exercise(code []byte) error {
	m, err := spirv.Parse(code)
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
		_, _ = Rewrite(m, entry, Options{GuardMatrices: true, ConfineShared: true, Empty: [][2]uint32{{0, 0}}})
		_, reflectErr := m.Reflect(entry, constants)
		out, instrumentErr := Rewrite(m, entry, everything)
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
	all := [][]byte{spirvtest.Assemble(t, spirvtest.TwoEntries)}
	for _, code := range samples(t, "vulkan1.3") {
		m := spirvtest.Parse(t, code)
		all = append(all, m.Encode(m.Bound, slices.DeleteFunc(m.Instructions(), func(in *ir.Instruction) bool { return in.Op == ir.OpSource })))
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
