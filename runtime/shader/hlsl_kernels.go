package shader

import (
	"maps"
	"slices"
	"strings"
)

var (
	mainFunction   = lazyPattern(`\bmain\s*\(`)
	markedFunction = lazyPattern(`\[\s*numthreads\s*\([^\]]*\]\s*(?:\[[^\]]*\]\s*)*void\s+(\w+)\s*\(`)
	// kernelPragma is Unity's way to list entry points, each with the macros that it is compiled with.
	kernelPragma = lazyPattern(`(?m)^[ \t]*#[ \t]*pragma[ \t]+kernel[ \t]+(\w+)(.*)`)
)

// chooseKernel takes the only entry point of an HLSL shader that has no main, and adds the macros of its #pragma kernel.
func (p *program) chooseKernel() (err error) {
	var names []string
	macros := map[string][]string{}
	for _, match := range kernelPragma().FindAllStringSubmatch(p.files[0].code, -1) {
		names, macros[match[1]] = append(names, match[1]), strings.Fields(match[2])
	}
	if names == nil {
		names = p.namesMatching(markedFunction())
	}
	names = slices.Compact(names)
	if p.options.Entry == "" && len(names) > 0 && len(p.namesMatching(mainFunction())) == 0 && !p.hasMacroFor(names) {
		if len(names) > 1 {
			return p.fault("the shader has several entry points, so the option entry must name one%s", offer(names))
		}
		p.entry = names[0]
	}
	if len(macros[p.entry]) == 0 {
		return nil
	}
	defines := map[string]string{}
	for _, macro := range macros[p.entry] {
		name, value, hasValue := strings.Cut(macro, "=")
		if !hasValue {
			value = "1"
		}
		defines[name] = value
	}
	maps.Copy(defines, p.options.Defines)
	p.options.Defines = defines
	return p.writeDefines()
}

// hasMacroFor tells whether any of the names is a macro, which may stand for main.
func (p *program) hasMacroFor(names []string) bool {
	for _, f := range p.files {
		for d := range directives(f.code) {
			if words := strings.Fields(d.argument); d.name == "define" && len(words) > 0 && slices.Contains(names, words[0]) {
				return true
			}
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return p.options.Defines[name] != "" })
}
