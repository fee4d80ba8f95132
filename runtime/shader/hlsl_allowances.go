package shader

import (
	"errors"
	"slices"
	"strings"
)

// allowances are what HLSL has and Slang must be asked for. Each is made only once an error calls for it, since it
// could break other shaders.
type allowances struct {
	rowMajor  bool
	truncates bool            // a vector may stand for a shorter one
	mutating  map[*file][]int // where the methods start that change their struct
}

// Slang passes over #pragma pack_matrix. In its place goes an #error, which tells whether an #if has turned it off.
const (
	wantsRows      = "vkscript_row_major"
	changesPacking = "Slang packs all of a shader's matrices one way, so write column_major on those that differ"
)

var matrixPacking = lazyPattern(`^pack_matrix\s*\(\s*(row|column)_major`)

// extend makes the allowances that an error calls for, and tells whether any is new.
func (a *allowances) extend(p *program, err error) (extended bool) {
	failure, failed := errors.AsType[*Error](err)
	if !failed {
		return false
	}
	for _, d := range failure.Diagnostics {
		switch {
		case strings.Contains(d.Message, wantsRows) && !a.rowMajor:
			a.rowMajor, extended = true, true
		case strings.Contains(d.Message, "got 'vector<") && !a.truncates:
			a.truncates, extended = true, true
		case strings.Contains(d.Message, "l-value") || strings.Contains(d.Message, "immutable"):
			for _, f := range p.files {
				extended = f.path == d.File && a.allowMutation(f, d.Line) || extended
			}
		}
	}
	return extended
}

func (a *allowances) allowMutation(f *file, line int) (extended bool) {
	if a.mutating == nil {
		a.mutating = map[*file][]int{}
	}
	for _, start := range methodsOn(f.code, line-f.firstLine) {
		if !slices.Contains(a.mutating[f], start) {
			a.mutating[f], extended = append(a.mutating[f], start), true
		}
	}
	return extended
}

var structHeading = lazyPattern(`\b(?:struct|class)\b[^()]*$`)

// methodsOn returns where the methods start that have a part of a line, which counts from 0.
func methodsOn(code string, line int) (starts []int) {
	type block struct {
		isStruct          bool
		method, firstLine int // method is -1 for another block
	}
	open, statement, current := []block{{method: -1}}, 0, 0
	for i, c := range []byte(code) {
		switch inner := open[len(open)-1]; {
		case c == '\n':
			current++
		case c == '{':
			heading := code[statement:i]
			next := block{structHeading().MatchString(heading), -1, current}
			if before, _, found := strings.Cut(heading, "("); found && inner.isStruct && !strings.Contains(before, "static") {
				next.method = statement + strings.LastIndexByte(before, '\n') + 1
			}
			open = append(open, next)
		case c == '}' && len(open) > 1:
			open = open[:len(open)-1]
			if inner.method >= 0 && inner.firstLine <= line && line <= current {
				starts = append(starts, inner.method)
			}
		}
		if c == '{' || c == '}' || c == ';' {
			statement = i + 1
		}
	}
	return starts
}

func (a *allowances) edits(f *file) (edits []edit) {
	for _, start := range a.mutating[f] {
		edits = append(edits, edit{start, start, " [mutating] "})
	}
	for d := range directives(f.code) {
		switch packing := matrixPacking().FindStringSubmatch(d.argument); {
		case d.name != "pragma" || packing == nil:
		case packing[1] == "row" && !a.rowMajor:
			edits = append(edits, edit{d.start, d.end, "#error " + wantsRows})
		case packing[1] == "column" && a.rowMajor:
			edits = append(edits, edit{d.start, d.end, `#error "` + changesPacking + `"`})
		}
	}
	return edits
}

func (a *allowances) prelude() string {
	if !a.truncates {
		return ""
	}
	const truncating = "__implicit_conversion(900) __init"
	prelude := "__generic<T> extension vector<T, 3> { " + truncating + "(vector<T, 4> v) { this = v.xyz; } }\n" +
		"__generic<T> extension vector<T, 2> { " + truncating + "(vector<T, 4> v) { this = v.xy; } " + truncating + "(vector<T, 3> v) { this = v.xy; } }\n"
	for _, scalar := range []string{"float", "int", "uint"} {
		prelude += "extension " + scalar + " { " + truncating + "<let N : int>(vector<" + scalar + ", N> v) { this = v[0]; } }\n"
	}
	return prelude
}
