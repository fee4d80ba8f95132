package shader

// HLSL through Slang, and what Slang has to be told first.

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var placedBySource = lazyPattern(`(\w+)\s*(?:\[[^\]]*\]\s*)*:\s*packoffset|vk::offset[^;]*?(\w+)\s*(?:\[[^\]]*\]\s*)*;`)

func (h hlslFront) throughSlang(ctx context.Context, p *program) ([]byte, error) {
	var allowed allowances
	for {
		code, err := h.trySlang(ctx, p, &allowed)
		if !allowed.extend(p, err) {
			return code, p.explainSlang(err)
		}
	}
}

var (
	template    = lazyPattern(`\btemplate\s*<`)
	ownOperator = lazyPattern(`\boperator\s*[^\w\s]`)
)

// explainSlang names the parts of HLSL 2021 that Slang lacks, since its own errors for them mislead.
func (p *program) explainSlang(err error) error {
	failure, failed := errors.AsType[*Error](err)
	if !failed {
		return err
	}
	switch first := &failure.Diagnostics[0]; {
	case template().MatchString(first.Source):
		first.Message = "Slang, which compiles HLSL here, has no templates; write overloads or a macro, or load a .spv file from DXC"
		failure.Diagnostics = failure.Diagnostics[:1]
	case strings.Contains(first.Message, filledStruct):
		first.Message = "Slang, which compiles HLSL here, can cast only 0 to a struct or an array; set the members one by one"
	case strings.HasPrefix(first.Message, "no overload for") && len(p.namesMatching(ownOperator())) > 0:
		first.Message += "; Slang takes an operator only outside its struct, with a parameter for each operand"
	}
	return err
}

func (h hlslFront) trySlang(ctx context.Context, p *program, allowed *allowances) (code []byte, err error) {
	edits := func(f *file) []edit {
		return slices.Concat(slangEdits(f.code), p.refuseFilledStructs(f.code), allowed.edits(f), p.widenAssignments(f.code))
	}
	texts := p.assembleWith(edits, allowed.prelude()+p.defines+p.slangPrelude(), "#ifdef vkscript_keep\n"+p.byteBufferKeeper(nil)+"#endif\n")
	err = inTempFolder(texts, func(dir string) error {
		arguments := slangArguments(p.options)
		if allowed.rowMajor {
			arguments[slices.Index(arguments, columnMajor)] = "-matrix-layout-row-major"
		}
		for _, register := range []string{"b", "s", "t", "u"} { // so that register(u3) is binding 3
			arguments = append(arguments, "-fvk-"+register+"-shift", "0", "all")
		}
		arguments = append(arguments, "-lang", "hlsl", filepath.Join(dir, textName(0)))
		module, err := h.slang.compile(ctx, p, p.entry, arguments, append([]string{"-Dvkscript_keep"}, arguments...))
		if err != nil {
			return err
		}
		editor := p.finishSlang(module).DefineAsHLSL()
		if p.options.Packing == "" {
			editor.PackAsGlslang(p.namesMatching(placedBySource()))
		}
		code = editor.Code()
		return nil
	})
	return code, err
}

const filledStruct = "vkscript_filled_struct"

var (
	severalMembers = lazyPattern(`\bstruct\s+(\w+)\s*\{[^};,\[]*[;,\[]\s*[^\s}]`)
	// cast has the groups: the word before it, a type, its length if it is an array, and the operand's first word.
	cast        = lazyPattern(`(\w*)\s*\(\s*(\w+)\s*(\[\s*\w+\s*\])?\s*\)\s*[-(]*([\w.]+)`)
	numericType = lazyPattern(`^(?:float|half|u?int)[1-4x]*$`)
)

// refuseFilledStructs makes an error of a cast such as (Pair)1 or (float[2])x, of which Slang would set only the first member.
func (p *program) refuseFilledStructs(code string) (edits []edit) {
	structs := p.namesMatching(severalMembers())
	for _, match := range cast().FindAllStringSubmatchIndex(code, -1) {
		before, typ, operand := code[match[2]:match[3]], code[match[4]:match[5]], code[match[8]:match[9]]
		isAggregate := slices.Contains(structs, typ) || match[6] >= 0 && numericType().MatchString(typ)
		if !isAggregate || before != "" && before != "return" || strings.TrimRight(operand, "0.fu") == "" && operand[0] == '0' {
			continue
		}
		asStruct := regexp.MustCompile(`\b(?:` + strings.Join(structs, "|") + `)\s*>?\s+` + regexp.QuoteMeta(operand) + `\b`)
		if len(structs) == 0 || len(p.namesMatching(asStruct)) == 0 {
			edits = append(edits, edit{match[8], match[9], filledStruct})
		}
	}
	return edits
}

var lowPrecision = lazyPattern(`\b((?:half|min1[06]float|min1[26]int|min16uint)(?:[1-4](?:x[1-4])?)?)\b`)

// slangPrelude gives half and the min16 types 32 bits, which they have in Direct3D's buffers and in glslang.
// float16_t has 16. It also mends intrinsics.
func (p *program) slangPrelude() string {
	var prelude strings.Builder
	widen := strings.NewReplacer("half", "float", "min16", "", "min12", "", "min10", "")
	for _, name := range slices.Compact(slices.Sorted(slices.Values(p.namesMatching(lowPrecision())))) {
		fmt.Fprintf(&prelude, "#ifndef %s\n#define %[1]s %s\n#endif\n", name, widen.Replace(name))
	}
	for _, operation := range []string{"Min", "Max"} {
		if slices.Contains(p.namesMatching(bufferAtomic()), operation) {
			prelude.WriteString(strings.ReplaceAll(signedAtomic, "@", operation))
		}
	}
	functions, macros := p.standInsOf(slangStandIns)
	return functions + macros + prelude.String()
}

// signedAtomic gives a byte buffer the minimum or maximum of ints, which Slang would convert to uints.
const signedAtomic = `extension RWByteAddressBuffer {
  [ForceInline] void Interlocked@(uint at, int value, out int old) { ::Interlocked@(__getEquivalentStructuredBuffer<int>(this)[at / 4], value, old); }
  [ForceInline] void Interlocked@(uint at, int value, out uint old) { int found; Interlocked@(at, value, found); old = found; }
  [ForceInline] void Interlocked@(uint at, uint value, out int old) { uint found; Interlocked@(at, value, found); old = found; }
  [ForceInline] void Interlocked@(uint at, int value) { int found; Interlocked@(at, value, found); }
}
`

// Each compiler has its own attribute for an image's format, and ignores the other's.
var (
	glslangFormat = lazyPattern(`spv::format_(\w+)`)
	dxcFormat     = lazyPattern(`vk::image_format\s*\(\s*"(\w+)"\s*\)`)
	// floatTexels matches the declaration of a texel buffer that has no attribute.
	floatTexels = lazyPattern(`(?m)(?:^|;)[ \t]*(RWBuffer\s*<\s*float([124]?)\s*>)\s+\w+\s*[:;]`)
)

// slangEdits makes a source's formats and atomic operands mean to Slang what they do to glslang.
func slangEdits(code string) []edit {
	edits := unsignedOperands(code)
	for _, match := range glslangFormat().FindAllStringSubmatchIndex(code, -1) {
		format := strings.NewReplacer("r11fg11fb10f", "r11f_g11f_b10f", "snorm", "_snorm", "10a2", "10_a2").Replace(code[match[2]:match[3]])
		edits = append(edits, edit{match[0], match[1], `vk::image_format("` + format + `")`})
	}
	// Without a format, a texel buffer would take its channels from the buffer that is bound.
	for _, match := range floatTexels().FindAllStringSubmatchIndex(code, -1) {
		format := map[string]string{"": "r32f", "1": "r32f", "2": "rg32f", "4": "rgba32f"}[code[match[4]:match[5]]]
		if !strings.HasSuffix(strings.TrimSpace(code[:match[2]]), "]") {
			edits = append(edits, edit{match[2], match[2], `[[vk::image_format("` + format + `")]] `})
		}
	}
	return edits
}
