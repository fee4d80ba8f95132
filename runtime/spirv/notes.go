package spirv

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

func (e *Editor) note(format string, args ...any) {
	e.b.Add(&ir.Instruction{Op: ir.OpModuleProcessed, Args: ir.TextWords(fmt.Sprintf(format, args...))})
}

// MarkOverrides makes [Module.Constants] list the plain constants that have these names, under these ids.
func (e *Editor) MarkOverrides(ids map[string]uint32) *Editor {
	for _, name := range slices.Sorted(maps.Keys(ids)) {
		e.note(ir.OverrideNote, ids[name], name)
	}
	return e
}

// MarkByteBuffers makes the buffers that have these names take u32 words.
func (e *Editor) MarkByteBuffers(names []string) *Editor {
	for _, name := range names {
		e.note(ir.BytesNote, name)
	}
	return e
}

// MarkBooleans makes the int members that have these names take true and false.
func (e *Editor) MarkBooleans(names []string) *Editor {
	members := map[string]bool{}
	for at, name := range e.b.Names {
		members[name] = members[name] || at.Member != ir.Whole
	}
	for _, name := range names {
		if members[name] {
			e.note(ir.BooleanNote, name)
		}
	}
	return e
}
