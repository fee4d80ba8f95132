package spirv

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vkscript/vkscript/runtime/layout"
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

// AddFixedConstants makes [Module.Constants] list booleans and 32-bit numbers that the compiler has folded away.
func (e *Editor) AddFixedConstants(constants []Constant) *Editor {
	b, free := &e.b, uint32(0)
	for _, c := range b.Constants() {
		free = max(free, c.ID+1)
	}
	for i, c := range constants {
		var id uint32
		switch {
		case c.Scalar == layout.Bool && c.Bits == 0:
			id = b.Declare(ir.OpConstantFalse, b.BoolType())
		case c.Scalar == layout.Bool:
			id = b.Declare(ir.OpConstantTrue, b.BoolType())
		case c.Scalar == layout.F32:
			id = b.Declare(ir.OpConstant, b.Intern(ir.OpTypeFloat, 0, 32), uint32(c.Bits))
		case c.Scalar == layout.I32:
			id = b.Declare(ir.OpConstant, b.Intern(ir.OpTypeInt, 0, 32, 1), uint32(c.Bits))
		default:
			id = b.Declare(ir.OpConstant, b.UintType(), uint32(c.Bits))
		}
		// Names must come before the notes that have been added.
		e.parts[ir.SectionDebug] = append(e.parts[ir.SectionDebug], &ir.Instruction{Op: ir.OpName, Args: append([]uint32{id}, ir.TextWords(c.Name)...)})
		e.note(ir.OverrideNote, free+uint32(i), c.Name)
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
