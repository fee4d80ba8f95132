package instrument

import (
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
	"github.com/vkscript/vkscript/runtime/trace"
)

// sourceLines returns the source that the compiler left in the module, by the files and lines that OpLine gives.
func (r *rewriter) sourceLines() map[trace.Line]string {
	var files, texts []string
	for _, in := range r.Sections[ir.SectionDebug] {
		if in.Op == ir.OpSource {
			file, _ := r.Def(in.Arg(2)).Text(0)
			text, _ := in.Text(3)
			files, texts = append(files, file), append(texts, text)
		} else if in.Op == ir.OpSourceContinued && len(texts) > 0 {
			more, _ := in.Text(0)
			texts[len(texts)-1] += more
		}
	}
	lines := map[trace.Line]string{}
	for i, text := range texts {
		next := trace.Line{File: files[i], Number: 1}
		for line := range strings.Lines(text) {
			if moved, isDirective := followDirective(next, line); isDirective {
				next = moved
				continue
			}
			if strings.TrimSpace(line) != "" {
				lines[next] = strings.TrimRight(line, "\r\n")
			}
			next.Number++
		}
	}
	return lines
}

// followDirective returns the place of the line after a directive such as #line 12 "blur.comp".
func followDirective(current trace.Line, line string) (next trace.Line, isDirective bool) {
	rest, isDirective := strings.CutPrefix(strings.TrimSpace(line), "#line ")
	digits, file, namesFile := strings.Cut(rest, ` "`)
	number, err := strconv.Atoi(digits)
	if namesFile {
		current.File = strings.TrimSuffix(file, `"`)
	}
	return trace.Line{File: current.File, Number: number}, isDirective && err == nil
}
