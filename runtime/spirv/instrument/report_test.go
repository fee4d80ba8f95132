package instrument

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/vkscript/vkscript/runtime/spirv"
	"github.com/vkscript/vkscript/runtime/spirv/internal/spirvtest"
)

const printHeader = "#extension GL_EXT_shader_explicit_arithmetic_types: require\n#include <vkscript/debug.glsl>\n"

var operationSite, operationRecord = wordFaultSites + int(faultOperation), faultRecord(faultOperation)

func printing(t testing.TB, statements string) *spirv.Module {
	return spirvtest.GLSL(t, printHeader+"void main() { "+statements+" }")
}

func reportOf(header map[int]uint32, records ...uint32) []byte {
	data := make([]byte, 4*wordPrints)
	header[wordPrinted] = uint32(len(records))
	for at, word := range header {
		binary.LittleEndian.PutUint32(data[4*at:], word)
	}
	data, _ = binary.Append(data, binary.LittleEndian, records)
	return data
}

func TestFormats(t *testing.T) {
	f := math.Float32bits
	cases := []struct {
		args  string
		words []uint32
		want  string
	}{
		{`"100%% plain\n"`, nil, "100% plain"},
		{`"%d|%5i|%-3u|%+d", -1, 2, 3u, 4u`, []uint32{1<<32 - 1, 2, 3, 1<<32 - 1}, "-1|    2|3  |+4294967295"},
		{`"%08X %#x %o", 1u, int8_t(1), 1`, []uint32{0xbeef, 1<<32 - 1, 8}, "0000BEEF 0xff 10"},
		{`"%lu %ul %ld", 1ul, 1ul, 1l`, []uint32{1, 1 << 31, 0, 1, 0, 1 << 31}, "9223372036854775809 4294967296 -9223372036854775808"},
		{`"%f %.2e %g %g %a", 1., 1., 1., 1., 1.`, []uint32{f(0.5), f(1500), f(0.1), f(1e7), f(3)}, "0.500000 1.50e+03 0.1 1e+07 0x1.8p+01"},
		{`"(%.1v3f) %d", vec3(1), ivec2(1)`, []uint32{f(1), 0xff800000, 0x7fc00000, 1, 2}, "(1.0, -inf, nan) 1, 2"},
		{`"%#x %+x %#o", 0u, 1u, 0u`, []uint32{0, 255, 0}, "0 ff 0"},
		{`"%+f|%-5E|% f|%+05f", 1., 1., 1., 1.`, []uint32{0x7f800000, 0x7fc00000, 0x7f800000, 0xff800000}, "+inf|NAN  | inf| -inf"},
		{`"%.17g", 1.lf`, []uint32{0x9999999a, 0x3fb99999}, "0.10000000000000001"},
	}
	var source string
	var records []uint32
	for site, c := range cases {
		source += "debugPrintfEXT(" + c.args + ");"
		records = append(append(records, uint32(site<<recordLenBits|(recordHeading+len(c.words))), 7), c.words...)
	}
	k := instrumented(t, printing(t, source), Options{})
	report := DecodeReport(reportOf(map[int]uint32{wordDroppedLow: 5}, records...), func(uint32) *Shader { return k })
	if len(report.Lines) != len(cases) || report.Dropped != 5 || report.Fault != nil {
		t.Fatalf("got %+v", report)
	}
	for i, c := range cases {
		spirvtest.WantText(t, report.Lines[i], c.want)
	}
}

func TestBadFormatsAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		`"%d", 1.5`:       `<stdin>:4: debugPrintfEXT("%d"): value 1 does not suit %d: it is a float`,
		`"%f", 1`:         "it is an integer",
		`"%v3f", vec2(1)`: "it has 2 components",
		`"%f", mat2(1)`:   "only numbers",
		`"%d %d", 1`:      "no value for conversion 2",
		`"%d", 1, 2`:      "no conversion for value 2",
		`"%s", 1`:         `"%s" starts no conversion`,
	} {
		_, err := Rewrite(printing(t, "debugPrintfEXT("+args+");"), "", Options{})
		spirvtest.WantError(t, err, want)
	}
}

func TestEndedLoopOutranksItsEffects(t *testing.T) {
	k := instrumented(t, printing(t, "for (uint i = 0; i < gl_WorkGroupID.x; i++) vk_assert(i < 9);"), everything)
	for cut, want := range map[uint32]string{5: "this loop used up the 65535 turns", 0: "assertion failed in invocation (0, 2, 0)"} {
		header := map[int]uint32{operationSite: 1, operationRecord + faultDispatch: 4, operationRecord + faultInvocation + 1: 2, wordCutDispatch: cut}
		fault := DecodeReport(reportOf(header), func(uint32) *Shader { return k }).Fault
		if fault == nil || fault.Dispatch != 4 || !strings.HasPrefix(fault.Message, "<stdin>:4: "+want) {
			t.Errorf("got %+v, want %q", fault, want)
		}
	}
}

func TestRequirementHasItsOwnMessage(t *testing.T) {
	m := printing(t, `int i = int(gl_WorkGroupID.x); debugPrintfEXT("vk_require:%d is outside %u", i < 3, i, 3u);`)
	k := instrumented(t, m, Options{})
	spirvtest.Tool(t, k.Code, "spirv-val", "-")
	header := map[int]uint32{operationSite: 1, operationRecord + faultValues: 1<<32 - 2, operationRecord + faultValues + 1: 3}
	spirvtest.WantText(t, DecodeReport(reportOf(header), func(uint32) *Shader { return k }).Fault.Message, "-2 is outside 3")
}

func TestARaceOutranksOnlyWhatItMayHaveCaused(t *testing.T) {
	k := &Shader{faults: []faultSite{
		func([]uint32, string) string { return "assertion" }, func([]uint32, string) string { return "race" },
	}}
	race := faultRecord(faultSharedRace)
	for dispatchOfRace, want := range []string{"race", "assertion"} {
		header := map[int]uint32{
			operationSite: 1, wordFaultSites + int(faultSharedRace): 2, race + faultOrder: 1, race + faultDispatch: uint32(dispatchOfRace),
		}
		spirvtest.WantText(t, DecodeReport(reportOf(header), func(uint32) *Shader { return k }).Fault.Message, want)
	}
}

func FuzzReport(f *testing.F) {
	kernels := []*Shader{nil}
	for _, code := range samples(f, "vulkan1.1") {
		kernels = append(kernels, instrumented(f, spirvtest.Parse(f, code), everything))
	}
	for dispatch := range uint32(len(kernels)) {
		f.Add(reportOf(map[int]uint32{operationSite: 3, operationRecord + faultDispatch: dispatch}, 4, dispatch, 1, 2))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		report := DecodeReport(data, func(dispatch uint32) *Shader { return kernels[int(dispatch)%len(kernels)] })
		if report.Dropped < 0 || len(report.Lines) > len(data)/4 {
			t.Errorf("%d bytes gave %d lines and %d dropped", len(data), len(report.Lines), report.Dropped)
		}
	})
}
