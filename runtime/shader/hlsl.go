package shader

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// hlslFront is the front end for HLSL. Slang compiles it where that is installed, since it knows today's HLSL.
// glslang takes the rest, and the few old forms that Slang refuses. Both give the same arguments and layouts.
type hlslFront struct {
	glslang *glslang
	slang   *slang
}

var (
	placedBySource = lazyPattern(`(\w+)\s*(?:\[[^\]]*\]\s*)*:\s*packoffset|vk::offset[^;]*?(\w+)\s*(?:\[[^\]]*\]\s*)*;`)
)

func (h hlslFront) prepare(r *request) (job, error) {
	p, err := gather(r)
	if err != nil {
		return job{}, err
	}
	p.missingEntry = fmt.Sprintf("the shader has no function '%s'; the option entry names another", p.entry)
	p.editNumThreads()
	// Both compilers' inputs follow from these.
	inputs := slices.Concat([]string{h.glslang.found().identity, h.slang.found().identity, p.entry}, slangArguments(r.options), p.assemble(p.defines, ""))
	return job{inputs: inputs, compile: func(ctx context.Context) ([]byte, error) {
		if !h.slang.installed() && r.options.Packing == "" {
			return h.throughGlslang(ctx, p)
		}
		code, err := h.throughSlang(ctx, p)
		if err != nil && r.options.Packing == "" && ctx.Err() == nil {
			if code, oldErr := h.throughGlslang(ctx, p); oldErr == nil {
				return code, nil
			}
		}
		return code, err
	}}, nil
}

func (h hlslFront) throughGlslang(ctx context.Context, p *program) ([]byte, error) {
	matrices := p.constantMatrices()
	texts := p.assembleWith(func(code string) []edit { return p.glslangEdits(code, matrices) }, p.defines+p.glslangPrelude(), "")
	// For later targets, older releases of glslang reject their own output for an HLSL buffer.
	work := glslangJob{texts: texts, language: HLSL, entry: p.entry, vulkan: 1}
	module, err := h.glslang.compile(ctx, p, &work)
	if err != nil && ctx.Err() == nil {
		module, err = h.compileFolding(ctx, p, work)
	}
	if err != nil {
		return nil, err
	}
	if err := p.refuseMiscompiled(module); err != nil {
		return nil, err
	}
	return module.Edit().Rebind(bindHLSL(module)).Freeze(unit).Freeze(mulMark).RepairHLSL().RepairArithmetic().FreeImageFormats().Code(), nil
}

func (h hlslFront) throughSlang(ctx context.Context, p *program) (code []byte, err error) {
	texts := p.assembleWith(slangEdits, p.defines+p.slangPrelude(), "#ifdef vkscript_keep\n"+p.byteBufferKeeper(nil)+"#endif\n")
	err = inTempFolder(texts, func(dir string) error {
		arguments := slangArguments(p.options)
		for _, register := range []string{"b", "s", "t", "u"} { // so that register(u3) is binding 3
			arguments = append(arguments, "-fvk-"+register+"-shift", "0", "all")
		}
		arguments = append(arguments, "-lang", "hlsl", filepath.Join(dir, textName(0)))
		module, err := h.slang.compile(ctx, p, p.entry, arguments, append([]string{"-Dvkscript_keep"}, arguments...))
		if err != nil {
			return err
		}
		editor := p.finishSlang(module)
		if p.options.Packing == "" {
			editor.PackAsGlslang(p.namesMatching(placedBySource()))
		}
		code = editor.Code()
		return nil
	})
	return code, err
}

func (h hlslFront) warm(ctx context.Context) {
	if h.slang.installed() {
		h.slang.warm(ctx)
	} else {
		h.glslang.warm(ctx, HLSL, "[numthreads(1, 1, 1)] void main() {}\n")
	}
}

func (h hlslFront) describe() Description {
	if h.slang.installed() {
		return h.slang.describe()
	}
	description := h.glslang.describe()
	description.Problems = []string{"this takes only older HLSL; Slang takes today's"}
	return description
}

// assembleWith is assemble with more edits, which are for one compiler alone.
func (p *program) assembleWith(more func(code string) []edit, before, after string) []string {
	for _, f := range p.files {
		defer func(shared []edit) { f.edits = shared }(slices.Clone(f.edits))
		f.edits = append(f.edits, more(f.code)...)
	}
	return p.assemble(before, after)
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
