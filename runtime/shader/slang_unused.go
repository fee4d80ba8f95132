package shader

// Slang keeps an unused resource if it is asked to, but fails on a byte buffer. Nothing helps for an array of them that is used.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var byteBufferDeclaration = lazyPattern(`(ByteAddressBuffer)\s+(\w+)\s*[^\w\s(]`)

// byteBufferKeeper returns an entry point that uses each global byte buffer, except those that were retyped.
func (p *program) byteBufferKeeper(retyped []string) string {
	var uses strings.Builder
	for _, f := range p.files {
		for _, match := range byteBufferDeclaration().FindAllStringSubmatchIndex(f.code, -1) {
			name, before := f.code[match[4]:match[5]], f.code[:match[0]]
			isGlobal := strings.Count(before, "{") == strings.Count(before, "}") && strings.Count(before, "(") == strings.Count(before, ")")
			if isGlobal && !slices.Contains(retyped, name) {
				fmt.Fprintf(&uses, "vkscript_kept += %s.Load(0); ", name)
			}
		}
	}
	return fmt.Sprintf("groupshared uint vkscript_kept;\n[numthreads(1, 1, 1)] void %s() { %s}\n", keeperPrefix, &uses)
}

// retypeUnused makes buffers of words of the main source's byte buffers that are only declared. That also serves an
// entry point's parameters and a struct's members, which no other function can reach.
func (p *program) retypeUnused() (edits []edit, names []string) {
	main, declared := p.files[0], p.namesMatching(byteBuffer())
	for _, match := range byteBufferDeclaration().FindAllStringSubmatchIndex(main.code, -1) {
		name := main.code[match[4]:match[5]]
		mentions := len(p.namesMatching(regexp.MustCompile(`\b` + name + `\b`)))
		if others := slices.DeleteFunc(slices.Clone(declared), func(other string) bool { return other == name }); mentions == len(declared)-len(others) {
			edits, names = append(edits, edit{match[2], match[3], "StructuredBuffer<uint>"}), append(names, name)
		}
	}
	return edits, names
}
