package shader

// glslang takes * between matrices for their product, where HLSL multiplies element by element. And it works out %
// of constant floats as the dividend. Constants leave no instruction to find or mend, so they are kept from folding.

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/spirv"
)

// These are specialization constants of 1, which are made plain ones after the compile.
const (
	unit    = "vkscript_unit"
	mulMark = "vkscript_mul_mark"
)

// unfolding has what unfoldOperators needs. foldMacro, where it is defined, takes the place of the unit before each %.
const (
	foldMacro = "vkscript_before_remainder"
	unfolding = "[[vk::constant_id(2046)]] const int " + unit + " = 1;\nint vkscript_one() { return " + unit + "; }\n" +
		"#ifndef " + foldMacro + "\n#define " + foldMacro + " * vkscript_one()\n#endif\n"
)

// markedMul tells the products that mul makes from those that * does.
var markedMul = standIn{"mul", "(a, b) (mul(a, b) * vkscript_marked())",
	"[[vk::constant_id(2045)]] const int " + mulMark + " = 1;\nint vkscript_marked() { return " + mulMark + "; }"}

var (
	// operator also matches the strings and conditions in which one must stay as it is.
	operator = lazyPattern(`"(?:[^"\\\n]|\\.)*"|#\s*(?:el)?if\b.*|[%*]=?|[\[\]]`)
	// definition matches where a name is given to a constant, a type or some text.
	definition  = lazyPattern(`#\s*define\s+(\w+)(?:\\\n|.)*|\btypedef\b[^;]*?(\w+)\s*;|\bstruct\s+(\w+)[^};]*\{[^}]*|\bconst\b[^;=(){]*=[^;]*`)
	initialized = lazyPattern(`(\w+)\s*(?:\[[^\]]*\]\s*)*=[^=]`)
)

// constantMatrices matches the words from which a constant matrix may come: its types, and what is defined with them.
func (p *program) constantMatrices() *regexp.Regexp {
	words := []string{`\w+[1-4]x[1-4]`, "matrix"}
	for {
		pattern, known := regexp.MustCompile(`\b(?:`+strings.Join(words, "|")+`)\b`), len(words)
		for _, f := range p.files {
			for _, match := range definition().FindAllStringSubmatch(f.code, -1) {
				for _, name := range namesGiven(match) {
					if !slices.Contains(words, name) && pattern.MatchString(match[0]) {
						words = append(words, name)
					}
				}
			}
		}
		if len(words) == known {
			return pattern
		}
	}
}

// namesGiven returns those of a match of definition.
func namesGiven(match []string) (names []string) {
	if name := strings.Join(match[1:], ""); name != "" {
		return []string{name}
	}
	for _, constant := range initialized().FindAllStringSubmatch(match[0], -1) {
		names = append(names, constant[1])
	}
	return names
}

// unfoldOperators multiplies an operand by a 1 that the compiler cannot know: at each %, and at each * in a statement
// that may have constant matrices. The three bind alike, so no parentheses are needed.
func unfoldOperators(code string, matrices *regexp.Regexp) (edits []edit) {
	brackets := 0 // between them, * may give an array's length
	for _, match := range operator().FindAllStringIndex(code, -1) {
		switch at := match[0]; code[at:match[1]] {
		case "[":
			brackets++
		case "]":
			brackets--
		case "%":
			edits = append(edits, edit{at, at, " " + foldMacro + " "})
		case "%=":
			edits = append(edits, edit{match[1], match[1], " vkscript_one() * "})
		case "*":
			if brackets == 0 && matrices.MatchString(statementAround(code, at)) {
				edits = append(edits, edit{at, at, " * vkscript_one() "})
			}
		}
	}
	return edits
}

// statementAround returns the statement or the directive that has a position.
func statementAround(code string, at int) string {
	start := strings.LastIndexAny(code[:at], ";{}#") + 1
	if start > 0 && code[start-1] == '#' {
		end := lineEnd(code, start)
		if at < end {
			return code[start:end]
		}
		start = end
	}
	length := strings.IndexAny(code[at:], ";{}#")
	if length < 0 {
		return code[start:]
	}
	return code[start : at+length]
}

func (p *program) refuseMatrixProducts(module *spirv.Module) error {
	isMarked := !p.definesItself("mul")
	for file, line := range module.MatrixProducts(mulMark) {
		if d := p.locate(file, line); isMarked || strings.Contains(d.Source, "*") {
			d.Message = "glslang cannot multiply matrices element by element, which is what * means in HLSL; " + slangCan
			return &Error{[]Diagnostic{d}}
		}
	}
	return nil
}

// compileFolding is for a shader with a % where a constant is needed, as in an array's length. That is right for
// integers. Floats are found by two more compiles, with factors that cancel only in 32-bit integers.
func (h hlslFront) compileFolding(ctx context.Context, p *program, work glslangJob) (*spirv.Module, error) {
	var modules []*spirv.Module
	for _, before := range []string{"", "* 1000003 * 2021759595", "* 1000005 * -1627488115"} {
		folding := work
		folding.texts = slices.Clone(work.texts)
		folding.texts[0] = "#define " + foldMacro + " " + before + "\n" + work.texts[0]
		module, err := h.glslang.compile(ctx, p, &folding)
		if err != nil {
			return nil, err
		}
		modules = append(modules, module)
	}
	if !modules[1].DiffersOnlyInDividends(modules[2]) {
		return nil, p.fault("glslang cannot compile %% of constant floats in a shader that also has a %% where a constant is needed, so use fmod; %s", slangCan)
	}
	return modules[0], nil
}
