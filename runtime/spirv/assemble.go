package spirv

import (
	"encoding/binary"
	"slices"
	"strings"
)

// encode writes the module's header with the given bound on ids, and then the instructions.
func (m *Module) encode(bound uint32, instructions []*instruction) []byte {
	code := append(make([]byte, 0, 2*len(m.code)), m.code[:4*headerWords]...)
	binary.LittleEndian.PutUint32(code[12:], bound)
	for _, in := range instructions {
		code = in.appendTo(code)
	}
	return code
}

// instructions returns all of the module's, in order, in a list that the caller may change.
func (m *Module) instructions() []*instruction {
	all := slices.Concat(m.sections[:]...)
	for _, f := range m.functions {
		all = append(all, f.body...)
	}
	return all
}

// assemble writes the rewritten module, which starts at main.
func (r *rewriter) assemble(main uint32) []byte {
	var all []*instruction
	for section, own := range r.sections {
		if section == sectionHeading {
			own = r.heading(main)
		}
		all = append(append(all, own...), r.added[section]...)
	}
	all = slices.DeleteFunc(all, func(in *instruction) bool {
		return in.op == opName && (r.isPrintf(r.def(in.arg(0))) || importsPrintf(r.def(in.arg(0))))
	})
	return r.encode(r.nextID, slices.Concat(all, r.code, r.helpers))
}

// heading keeps the one entry point, now starting at main, and what the code still needs.
func (r *rewriter) heading(main uint32) []*instruction {
	all := slices.DeleteFunc(slices.Clone(r.sections[sectionHeading]), importsPrintf)
	nonSemantic := slices.ContainsFunc(all, func(in *instruction) bool {
		name, _ := in.text(0)
		return in.op == opExtInstImport && strings.HasPrefix(name, nonSemanticPrefix)
	})
	var kept []*instruction
	for _, in := range all {
		switch name, _ := in.text(0); {
		case in == r.entry.decl:
			in = in.with(1, main)
			for _, v := range r.globals {
				if v.arg(0) == classInput || r.atLeast(4) {
					in.args = append(in.args, v.id)
				}
			}
		case in.op == opEntryPoint, in.op == opExtension && name == "SPV_KHR_non_semantic_info" && !nonSemantic:
			continue
		case in.op == opExecutionMode, in.op == opExecutionModeId:
			if in.arg(0) != r.entry.function {
				continue
			}
			in = in.with(0, main)
		}
		kept = append(kept, in)
	}
	return kept
}
