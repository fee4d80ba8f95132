package shader

import (
	"slices"
	"strings"
)

var (
	// compoundAssignment has the groups: a place without side effects, and the operator.
	compoundAssignment = lazyPattern(`(?:^|[^\w.:\s]|[^:]:)\s*(?:(?:else|do)\s+)?(\w+(?:\.\w+|\[[\w\s.*/+\[\]-]*\])*)\s*([-+*/])=`)
	subscripts         = lazyPattern(`\[[^\]]*\]`)
	integerDeclaration = lazyPattern(`\b(?:u?int|dword|min16u?int)\w*\s*>?\s+(\w+(?:\s*(?:=[^,;()]*)?,\s*\w+)*)`)
)

// widenAssignments rewrites n *= x as n = n * (x) where n may be an integer. HLSL computes in the wider of the two
// types, but both compilers would first cut x to an integer.
func (p *program) widenAssignments(code string) (edits []edit) {
	integers := words(strings.Join(p.namesMatching(integerDeclaration()), ","))
	for _, match := range compoundAssignment().FindAllStringSubmatchIndex(code, -1) {
		place, bounds := code[match[2]:match[3]], argumentBounds(code, match[1])
		end := match[1] + strings.IndexByte(code[match[1]:], ';')
		if len(bounds) > 1 {
			end = bounds[1]
		}
		outsideBrackets := subscripts().ReplaceAllString(place, "")
		if end < match[1] || !slices.ContainsFunc(words(outsideBrackets), func(name string) bool { return slices.Contains(integers, name) }) {
			continue
		}
		// A macro's argument may have side effects, and a comma may stand between a template's arguments.
		value, inMacro := code[match[1]:end], strings.HasPrefix(strings.TrimSpace(statementAround(code, match[4])), "define")
		isPlain := !inMacro && !strings.ContainsAny(value, "#{") && (code[end] != ',' || !strings.Contains(value, "<")) &&
			!strings.Contains(place, "++") && !strings.Contains(place, "--") && !strings.Contains(place, "\n")
		if isPlain && !soleLiteral().MatchString(value) {
			edits = append(edits, edit{match[4], match[1], "= " + place + " " + code[match[4]:match[5]] + " ("}, edit{end, end, ")"})
		}
	}
	return edits
}
