package shader

// glslang gets some of HLSL wrong without a word. This file mends that in the source, or makes it an error.
// spirv.RepairHLSL mends more in the output.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/spirv"
)

// standIn takes the place of an intrinsic that glslang lacks or gets wrong.
type standIn struct {
	name, macro string
	functions   string // that the macro needs; with a @, once for each length of vector
}

var standIns = []standIn{
	{"select", "(condition, a, b) ((condition) ? (a) : (b))", ""},
	{"and", "(a, b) ((a) && (b))", ""},
	{"or", "(a, b) ((a) || (b))", ""},
	{"mad", "(a, b, c) ((a) * (b) + (c))", ""},
	{"ldexp", "(x, power) ((x) * exp2(power))", ""},
	{"fmod", " vkscript_fmod", "float@ vkscript_fmod(float@ a, float@ b) { return (a < 0 ? -1.0 : 1.0) * (abs(a) % abs(b)); }"},
	{"sign", " vkscript_sign", "int@ vkscript_sign(float@ x) { return int@(x > 0) - int@(x < 0); }"},
	{"lit", " vkscript_lit", "float4 vkscript_lit(float l, float h, float m) { return float4(1, max(l, 0), min(l, h) < 0 ? 0 : pow(h, m), 1); }"},
	{"InterlockedCompareStore", "(place, expected, value) InterlockedCompareExchange(place, expected, value, vkscript_unread)", "static uint vkscript_unread;"},
}

var ownDefinition = lazyPattern(`#\s*define\s+(\w+)|\w\s+(\w+)\s*\([^()]*\)\s*\{`)

// glslangPrelude defines the stand-ins for the intrinsics that the shader calls and does not define itself.
func (p *program) glslangPrelude() string {
	defined := p.namesMatching(ownDefinition())
	prelude := unfolding + "float vkscript_variable(float x) { return x; }\n"
	for _, s := range standIns {
		call := regexp.MustCompile(`\b` + s.name + `\s*\(`)
		if _, given := p.options.Defines[s.name]; given || slices.Contains(defined, s.name) || len(p.namesMatching(call)) == 0 {
			continue
		}
		lengths := []string{""}
		if strings.Contains(s.functions, "@") {
			lengths = []string{"", "2", "3", "4"}
		}
		for _, length := range lengths {
			prelude += strings.ReplaceAll(s.functions, "@", length) + "\n"
		}
		prelude += "#define " + s.name + s.macro + "\n"
	}
	return prelude
}

var (
	bufferAtomic    = lazyPattern(`\.\s*Interlocked(\w+)\s*\(`)
	dimensionsCall  = lazyPattern(`\b(\w+)\s*\.\s*GetDimensions\s*\(\s*([\w.]+)\s*\)`)
	matrixOfLiteral = lazyPattern(`\(\s*(?:float|half)[1-4]x[1-4]\s*\)\s*(-?[\d.]+(?:[eE][-+]?\d+)?\w*)`)
)

// glslangEdits mends what a macro cannot.
func (p *program) glslangEdits(code string) (edits []edit) {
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
	edits = append(edits, unfoldRemainders(code)...)
	// A byte buffer's size comes out in words.
	byteBuffers := p.namesMatching(byteBuffer())
	for _, match := range dimensionsCall().FindAllStringSubmatchIndex(code, -1) {
		if slices.Contains(byteBuffers, code[match[2]:match[3]]) {
			edits = append(edits, edit{match[1], match[1], ", " + code[match[4]:match[5]] + " *= 4"})
		}
	}
	// A byte buffer's atomic operations do not convert their operands. A signed minimum or maximum stays an error.
	for _, match := range bufferAtomic().FindAllStringSubmatchIndex(code, -1) {
		operation, arguments := code[match[2]:match[3]], argumentBounds(code, match[1])
		operands := 1 + strings.Count(operation, "Compare")
		for i := 1; i <= operands && i+1 < len(arguments); i++ {
			start, end := arguments[i]+1, arguments[i+1]
			if operation != "Min" && operation != "Max" || soleLiteral().MatchString(code[start:end]) {
				wrap(start, end, "uint(", ")")
			}
		}
	}
	return edits
}

// unit is a specialization constant of 1, which is made a plain one after the compile.
const unit = "vkscript_unit"

// unfolding has what unfoldRemainders needs. Where foldMacro is defined its edits come to nothing.
const (
	foldMacro = "vkscript_fold"
	unfolding = "#ifdef " + foldMacro + "\n#define vkscript_times_one\n#define vkscript_one_times\n#else\n" +
		"[[vk::constant_id(2046)]] const int " + unit + " = 1;\nint vkscript_one() { return " + unit + "; }\n" +
		"#define vkscript_times_one * vkscript_one()\n#define vkscript_one_times vkscript_one() *\n#endif\n"
)

// remainder matches the operator, and the strings and conditions in which a % must stay as it is.
var remainder = lazyPattern(`"(?:[^"\\\n]|\\.)*"|#\s*(?:el)?if\b.*|%=?`)

// unfoldRemainders multiplies an operand of each % by a 1 that the compiler cannot know, since it would work out
// the remainder of two constants by GLSL's rules. * and % bind alike, so no parentheses are needed.
func unfoldRemainders(code string) (edits []edit) {
	for _, match := range remainder().FindAllStringIndex(code, -1) {
		switch code[match[0]:match[1]] {
		case "%":
			edits = append(edits, edit{match[0], match[0], " vkscript_times_one "})
		case "%=":
			edits = append(edits, edit{match[1], match[1], " vkscript_one_times "})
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

var macroWithMul = lazyPattern(`#\s*define(?:[^\n]|\\\n)*\bmul\b`)

// refuseMiscompiled finds in glslang's output what cannot be mended.
func (p *program) refuseMiscompiled(module *spirv.Module) error {
	const cure = "`make compilers` installs Slang, which can"
	if module.MovesThreeChannels() {
		return p.fault("glslang cannot compile an RWTexture of three channels, so use four; %s", cure)
	}
	for file, line := range module.MatrixProducts() {
		d := p.locate(file, line)
		if strings.Contains(d.Source, "*") && !strings.Contains(d.Source, "mul") && len(p.namesMatching(macroWithMul())) == 0 {
			d.Message = fmt.Sprintf("glslang cannot multiply matrices element by element, which is what * means in HLSL; %s", cure)
			return &Error{[]Diagnostic{d}}
		}
	}
	return nil
}

// namesMatching returns what the groups of a pattern match in the program's files.
func (p *program) namesMatching(pattern *regexp.Regexp) (names []string) {
	for _, f := range p.files {
		for _, match := range pattern.FindAllStringSubmatch(f.code, -1) {
			names = append(names, strings.Join(match[1:], ""))
		}
	}
	return names
}
