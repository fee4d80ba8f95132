package gopher

// What the compiler records about a function for the interpreter's messages, in fields that gopher-lua leaves alone.

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Bits of FunctionProto.IsVarArg that gopher-lua leaves alone.
const (
	LibraryCode = 1 << 6 // from LoadLibrary
	StringCode  = 1 << 7 // from a script's load or loadstring, so its name is no path
)

// SourceNote is the position whose note is the text of the whole chunk. Notes are entries of DbgCalls at negative
// positions, which gopher-lua never looks up.
const SourceNote = -1

// AddNote attaches text to the instruction at pc.
func AddNote(p *lua.FunctionProto, pc int, text string) {
	p.DbgCalls = append(p.DbgCalls, lua.DbgCall{Pc: -2 - pc, Name: text})
}

// noteAt returns the note of the instruction at pc, or "".
func noteAt(p *lua.FunctionProto, pc int) string {
	for _, note := range p.DbgCalls {
		if note.Pc == -2-pc {
			return note.Name
		}
	}
	return ""
}

// The note of an instruction lists what the source calls its operands, such as "global x". That of a call ends with
// ResultMark and a name, if the result is assigned to a variable or a field.
const (
	OperandSeparator = ","
	ResultMark       = "="
)

// ChunkOf returns the source text that a function was compiled from.
func ChunkOf(fn *lua.LFunction) string { return noteAt(fn.Proto, SourceNote) }

// IsUserCode is false for Go functions and for library chunks.
func IsUserCode(fn *lua.LFunction) bool { return !fn.IsG && fn.Proto.IsVarArg&LibraryCode == 0 }

// Line returns the line that a Lua function has reached.
func (f *Frame) Line() int { return f.Fn.Proto.DbgSourcePositions[max(f.Pc-1, 0)] }

// CalledAs returns how the caller named the function of f, such as "method" and "read".
func (f *Frame) CalledAs() (kind, name string) {
	if !f.Parent.IsAtCall() || f.TailCall > 0 {
		return "", ""
	}
	return f.Parent.OperandName(0)
}

// IsAtCall reports whether f, which may be nil, is running a call that its source spells out.
func (f *Frame) IsAtCall() bool {
	if f == nil || f.Fn.IsG {
		return false
	}
	op := Instruction(f.Fn.Proto.Code[f.Pc-1]).Op()
	return op == lua.OP_CALL || op == lua.OP_TAILCALL
}

// OperandName returns what the source calls an operand of the running instruction, if anything.
func (f *Frame) OperandName(operand int) (kind, name string) {
	if names := strings.Split(noteAt(f.Fn.Proto, f.Pc-1), OperandSeparator); operand >= 0 && operand < len(names) {
		kind, name, _ = strings.Cut(names[operand], " ")
	}
	return kind, name
}

// ResultsAreDropped reports whether f was called as a statement, directly or through `return f()`.
func (f *Frame) ResultsAreDropped() bool {
	for f.Parent.IsAtCall() && Instruction(f.Parent.Fn.Proto.Code[f.Parent.Pc-1]).Op() == lua.OP_TAILCALL {
		f = f.Parent
	}
	return f.NRet == 0
}

// AssignedTo returns the variable or field that gets the result of the call that f is, or "".
func (f *Frame) AssignedTo() string {
	if !f.Parent.IsAtCall() {
		return ""
	}
	_, name, _ := strings.Cut(noteAt(f.Parent.Fn.Proto, f.Parent.Pc-1), OperandSeparator+ResultMark)
	return name
}
