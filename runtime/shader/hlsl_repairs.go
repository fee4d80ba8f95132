package shader

// glslang gets some of HLSL wrong without a word. This file mends that in the source, or makes it an error.
// spirv.RepairHLSL mends more in the output.

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/runtime/spirv"
)

var glslangStandIns = []standIn{
	{"select", "(condition, a, b) ((condition) ? (a) : (b))", ""},
	{"and", "(a, b) ((a) && (b))", ""},
	{"or", "(a, b) ((a) || (b))", ""},
	{"mad", "(a, b, c) ((a) * (b) + (c))", ""},
	{"ldexp", "(x, power) ((x) * exp2(power))", ""},
	{"fmod", " vkscript_fmod", "float@ vkscript_fmod(float@ a, float@ b) { return (a < 0 ? -1.0 : 1.0) * (abs(a) % abs(b)); }"},
	{"sign", " vkscript_sign", "int@ vkscript_sign(float@ x) { return int@(x > 0) - int@(x < 0); }"},
	{"lit", " vkscript_lit", "float4 vkscript_lit(float l, float h, float m) { return float4(1, max(l, 0), min(l, h) < 0 ? 0 : pow(h, m), 1); }"},
	{"InterlockedCompareStore", "(place, expected, value) InterlockedCompareExchange(place, expected, value, vkscript_unread)", "static uint vkscript_unread;"},
	markedMul, msad4,
}

func (p *program) glslangPrelude() string {
	functions, macros := p.standInsOf(glslangStandIns)
	return unfolding + "float vkscript_variable(float x) { return x; }\n" + functions + macros
}

var (
	bufferAtomic    = lazyPattern(`\.\s*Interlocked(Add|And|Or|Xor|Min|Max|Exchange|CompareExchange|CompareStore)\s*\(`)
	longLiteral     = lazyPattern(`#\s*(?:el)?if\b.*|\d*\.\w*|\b(0[xX][0-9a-fA-F]{8,}|[1-9]\d{9})(?:[^\w.]|$)`)
	dimensionsCall  = lazyPattern(`\b(\w+)\s*\.\s*GetDimensions\s*\(\s*([\w.]+)\s*\)`)
	matrixOfLiteral = lazyPattern(`\(\s*(?:float|half)[1-4]x[1-4]\s*\)\s*(-?[\d.]+(?:[eE][-+]?\d+)?\w*)`)
)

// glslangEdits mends what a macro cannot.
func (p *program) glslangEdits(code string, matrices *regexp.Regexp) (edits []edit) {
	wrap := func(start, end int, before, after string) {
		edits = append(edits, edit{start, start, before}, edit{end, end, after})
	}
	for _, match := range dxcFormat().FindAllStringSubmatchIndex(code, -1) {
		format := strings.NewReplacer("r11g11b10f", "r11fg11fb10f", "_", "").Replace(code[match[2]:match[3]])
		edits = append(edits, edit{match[0], match[1], "spv::format_" + format})
	}
	// A constant that is cast to a matrix would fill only its diagonal.
	for _, match := range matrixOfLiteral().FindAllStringSubmatchIndex(code, -1) {
		if strings.Trim(code[match[2]:match[3]], "0.fF") != "" {
			wrap(match[2], match[3], "vkscript_variable(", ")")
		}
	}
	// A number that only a uint can hold would be a negative int.
	for _, match := range longLiteral().FindAllStringSubmatchIndex(code, -1) {
		if match[2] >= 0 && needsUint(code[match[2]:match[3]]) {
			edits = append(edits, edit{match[3], match[3], "u"})
		}
	}
	edits = append(edits, unfoldOperators(code, matrices)...)
	// A byte buffer's size comes out in words.
	byteBuffers := p.namesMatching(byteBuffer())
	for _, match := range dimensionsCall().FindAllStringSubmatchIndex(code, -1) {
		if slices.Contains(byteBuffers, code[match[2]:match[3]]) {
			edits = append(edits, edit{match[1], match[1], ", " + code[match[4]:match[5]] + " *= 4"})
		}
	}
	// A byte buffer's atomic operations do not convert their operands. A signed minimum or maximum stays an error.
	return append(edits, unsignedOperands(code)...)
}

// needsUint leaves out 2147483648, which follows a minus in the least int.
func needsUint(literal string) bool {
	value, err := strconv.ParseUint(literal, 0, 32)
	return err == nil && value > math.MaxInt32 && literal != "2147483648"
}

// unsignedOperands casts the operands of a byte buffer's atomic operations to uint, but for those whose type
// chooses between a signed and an unsigned comparison. There a plain number counts as unsigned.
func unsignedOperands(code string) (edits []edit) {
	for _, match := range bufferAtomic().FindAllStringSubmatchIndex(code, -1) {
		operation, arguments := code[match[2]:match[3]], argumentBounds(code, match[1])
		operands := 1 + strings.Count(operation, "Compare")
		for i := 1; i <= operands && i+1 < len(arguments); i++ {
			start, end := arguments[i]+1, arguments[i+1]
			if operation != "Min" && operation != "Max" || soleLiteral().MatchString(code[start:end]) {
				edits = append(edits, edit{start, start, "uint("}, edit{end, end, ")"})
			}
		}
	}
	return edits
}

// argumentBounds returns the positions of a call's parentheses and of the commas between them. start follows the first.
func argumentBounds(code string, start int) []int {
	bounds, depth := []int{start - 1}, 0
	for i := start; i < len(code) && depth >= 0 && code[i] != ';'; i++ {
		switch code[i] {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		if depth < 0 || depth == 0 && code[i] == ',' {
			bounds = append(bounds, i)
		}
	}
	return bounds
}

const slangCan = "`make compilers` installs Slang, which can"

// refuseMiscompiled finds in glslang's output what cannot be mended.
func (p *program) refuseMiscompiled(module *spirv.Module) error {
	if module.MovesThreeChannels() {
		return p.fault("glslang cannot compile an RWTexture of three channels, so use four; %s", slangCan)
	}
	return p.refuseMatrixProducts(module)
}
