package shader

import (
	"context"
	"fmt"
	"slices"
)

// hlslFront is the front end for HLSL. Slang compiles it where that is installed, since it knows most of today's HLSL.
// glslang takes the rest, and the few old forms that Slang refuses. Both give the same arguments and layouts.
type hlslFront struct {
	glslang *glslang
	slang   *slang
}

func (h hlslFront) prepare(r *request) (job, error) {
	p, err := gather(r)
	if err != nil {
		return job{}, err
	}
	if err := p.chooseKernel(); err != nil {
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
	texts := p.assembleWith(func(f *file) []edit { return append(p.glslangEdits(f.code, matrices), p.widenAssignments(f.code)...) }, p.defines+p.glslangPrelude(), "")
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
	return module.Edit().Rebind(bindHLSL(module)).Freeze(unit).Freeze(mulMark).RepairHLSL().RepairArithmetic().DefineAsHLSL().FreeImageFormats().Code(), nil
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
func (p *program) assembleWith(more func(*file) []edit, before, after string) []string {
	for _, f := range p.files {
		defer func(shared []edit) { f.edits = shared }(slices.Clone(f.edits))
		f.edits = append(f.edits, more(f)...)
	}
	return p.assemble(before, after)
}
