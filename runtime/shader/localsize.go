package shader

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const integerLiteral = `(?:0[xX][0-9a-fA-F]+|[0-9]+)[uU]?`

var (
	glslAxis      = lazyPattern(`local_size_([xyz])(?:\s*=\s*(` + integerLiteral + `)\s*[,)]|(?:_id)?\b)`)
	hlslAttribute = lazyPattern(`numthreads\s*\(`)
	hlslThreads   = lazyPattern(`numthreads\s*\(([^,\]]*),([^,\]]*),([^,\]]*)\)\s*\]`)
	soleLiteral   = lazyPattern(`^\s*(` + integerLiteral + `)\s*$`)
)

// lazyPattern keeps the compiling of a pattern out of process start-up.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// wantedLocalSize returns Options.LocalSize with ones for zeros, and false if it was not given.
func (r *request) wantedLocalSize() (size [3]uint32, given bool) {
	for axis, count := range r.options.LocalSize {
		size[axis], given = max(count, 1), given || count > 0
	}
	return size, given
}

// declareLocalSize edits a GLSL source for Options.LocalSize, and returns the declarations to put before it.
func (p *program) declareLocalSize() string {
	main := p.files[0]
	size, given := p.wantedLocalSize()
	if !given {
		return ""
	}
	var declared [3]bool
	for _, f := range p.files {
		for _, match := range axisQualifiers(f.code) {
			axis := f.code[match[2]] - 'x'
			declared[axis] = true
			if f == main && match[4] >= 0 {
				main.edits = append(main.edits, edit{match[4], match[5], fmt.Sprint(size[axis])})
			}
		}
	}
	declarations := ""
	for axis, name := range "xyz" {
		if !declared[axis] && (axis == 0 || size[axis] > 1) {
			declarations += fmt.Sprintf("layout(local_size_%c = %d) in;\n", name, size[axis])
		}
	}
	return declarations
}

// axisQualifiers returns the matches of glslAxis that stand in a layout, a macro or a macro's arguments. Others are the shader's variables.
func axisQualifiers(code string) [][]int {
	var found [][]int
	inLayout, inMacro, inArguments, done := false, false, false, 0
	for _, match := range glslAxis().FindAllStringSubmatchIndex(code, -1) {
		before := code[done:match[0]]
		inLayout = isOpen(inLayout, before, "layout", ";{}")
		inMacro = isOpen(inMacro, strings.ReplaceAll(before, "\\\n", ""), "#", "\n")
		trimmed := strings.TrimSpace(before)
		inArguments = match[4] >= 0 && (strings.HasSuffix(trimmed, "(") || inArguments && trimmed == "")
		if startsWord := strings.TrimRightFunc(before, isWordRune) == before; startsWord && (inLayout || inMacro || inArguments) {
			found = append(found, match)
		}
		done = match[1]
	}
	return found
}

// isOpen tells whether, after text, an opener has come since the last of the closers. was is the answer before text.
func isOpen(was bool, text, opener, closers string) bool {
	closed := strings.LastIndexAny(text, closers)
	return was && closed < 0 || strings.Contains(text[closed+1:], opener)
}

// editNumThreads edits an HLSL or Slang source for Options.LocalSize.
func (p *program) editNumThreads() {
	main := p.files[0]
	size, given := p.wantedLocalSize()
	if !given {
		return
	}
	if !slices.ContainsFunc(p.files, func(f *file) bool { return hlslAttribute().MatchString(f.code) }) {
		entry := regexp.MustCompile(`\bvoid\s+` + p.entry + `\s*\(`)
		attribute := fmt.Sprintf("[numthreads(%d, %d, %d)] ", size[0], size[1], size[2])
		for _, match := range entry.FindAllStringIndex(main.code, -1) {
			main.edits = append(main.edits, edit{match[0], match[0], attribute})
		}
	}
	for _, match := range hlslThreads().FindAllStringSubmatchIndex(main.code, -1) {
		for axis := range size {
			start, end := match[2+2*axis], match[3+2*axis]
			if literal := soleLiteral().FindStringSubmatchIndex(main.code[start:end]); literal != nil {
				main.edits = append(main.edits, edit{start + literal[2], start + literal[3], fmt.Sprint(size[axis])})
			}
		}
	}
}
