package luabind

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/shader"
)

// shortestPiece keeps strings such as "x", which any shader may happen to hold, from counting as pieces of it.
const shortestPiece = 8

// chunkLiterals has the strings of the chunk that last made an inline shader.
type chunkLiterals struct {
	source string
	list   []vm.Literal
}

// literals returns the strings of the running chunk.
func (c call) literals() []vm.Literal {
	cached, source := &c.script.literals, vm.Source(c.LState)
	if cached.source != source {
		cached.source, cached.list = source, vm.Literals(source)
	}
	return cached.list
}

// locate sets the lines on which a chunk spells out an inline shader, whole or in pieces that were joined.
// What is in none of its literals is put on the line of the call.
func locate(source *shader.Source, literals []vm.Literal, callLine int) {
	if source.Path == "" { // the caller is not Lua, so the shader has only its own lines
		source.Path = "shader"
		return
	}
	var pieces []vm.Literal
	for _, literal := range literals {
		text := strings.TrimSpace(literal.Text)
		if literal.Text != source.Text && len(text) < shortestPiece || !strings.Contains(source.Text, text) {
			continue
		}
		if literal.Verbatim {
			literal.Line += linesBefore(literal.Text, text)
		}
		pieces = append(pieces, vm.Literal{Text: text, Line: literal.Line, Verbatim: literal.Verbatim})
	}
	// The surest pieces come last, and overwrite the others: the longest, and of equals the nearest to the call.
	distance := func(piece vm.Literal) int { return max(piece.Line-callLine, callLine-piece.Line) }
	slices.SortFunc(pieces, func(a, b vm.Literal) int { return cmp.Or(len(a.Text)-len(b.Text), distance(b)-distance(a)) })

	source.Line, source.Lines = callLine, slices.Repeat([]int{callLine}, strings.Count(source.Text, "\n")+1)
	for _, piece := range pieces {
		above := linesBefore(source.Text, piece.Text)
		for i := range strings.Count(piece.Text, "\n") + 1 {
			source.Lines[above+i] = piece.Line
			if piece.Verbatim {
				source.Lines[above+i] += i
			}
		}
		source.Line = max(piece.Line-above, 1)
		if piece.Verbatim && piece.Text == strings.TrimSpace(source.Text) && piece == pieces[len(pieces)-1] {
			source.Lines = nil // the lines simply count up
		}
	}
}

func linesBefore(text, part string) int {
	before, _, _ := strings.Cut(text, part)
	return strings.Count(before, "\n")
}

// checkInline raises the error of a shader whose text is in the running call, with only the fault's line. For a shader
// that is higher up in the file it does nothing, so that the error names both the call's line and the fault's.
func (c call) checkInline(spec kernels.Spec, err error) {
	if err == nil || !spec.Source.Inline {
		return
	}
	source := spec.Source
	file, callLine := vm.Where(c.LState)
	if source.Path != file || source.Line < callLine {
		return
	}
	refused, byDevice := errors.AsType[*kernels.RefusedError](err)
	if byDevice && spec.Kernel.Name == "" { // the kernel's name is its place
		vm.RaiseAt(c.LState, callLine, refused.Reason(), err)
	}
	faults, inSource := errors.AsType[*shader.Error](err)
	if !inSource || faults.Diagnostics[0].File != file {
		return
	}
	first := faults.Diagnostics[0]
	message := first.Message
	if source.Lines != nil { // otherwise the chunk's own line, which a report shows, is the shader's
		message = first.Detail()
	}
	for _, other := range faults.Diagnostics[1:] {
		message += "\n" + other.String()
	}
	vm.RaiseAt(c.LState, cmp.Or(first.Line, callLine), message, err)
}
