package instrument

import (
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// assemble writes the rewritten module, which starts at main.
func (r *rewriter) assemble(main uint32) []byte {
	var all []*ir.Instruction
	for section, own := range r.Sections {
		if section == ir.SectionHeading {
			own = r.heading(main)
		}
		all = append(append(all, own...), r.Added[section]...)
	}
	all = slices.DeleteFunc(all, func(in *ir.Instruction) bool {
		return in.Op == ir.OpName && (r.isPrintf(r.Def(in.Arg(0))) || importsPrintf(r.Def(in.Arg(0))))
	})
	return r.Encode(r.NextID, slices.Concat(all, r.Code, r.Helpers))
}

// heading keeps the one entry point, now starting at main, and what the code still needs.
func (r *rewriter) heading(main uint32) []*ir.Instruction {
	all := slices.DeleteFunc(slices.Clone(r.Sections[ir.SectionHeading]), importsPrintf)
	nonSemantic := slices.ContainsFunc(all, func(in *ir.Instruction) bool {
		name, _ := in.Text(0)
		return in.Op == ir.OpExtInstImport && strings.HasPrefix(name, ir.NonSemanticPrefix)
	})
	var kept []*ir.Instruction
	for _, in := range all {
		switch name, _ := in.Text(0); {
		case in == r.entry.Decl:
			in = in.With(1, main)
			for _, v := range r.Globals {
				if v.Arg(0) == ir.ClassInput || r.AtLeast(4) {
					in.Args = append(in.Args, v.ID)
				}
			}
		case in.Op == ir.OpEntryPoint, in.Op == ir.OpExtension && name == "SPV_KHR_non_semantic_info" && !nonSemantic:
			continue
		case in.Op == ir.OpExecutionMode, in.Op == ir.OpExecutionModeId:
			if in.Arg(0) != r.entry.Function {
				continue
			}
			in = in.With(0, main)
		}
		kept = append(kept, in)
	}
	return kept
}
