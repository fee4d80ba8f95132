package vm

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/compile"
	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
)

// Error is a syntax error, or an error that a script did not catch. It has a File, a Line and a Message. Its Report
// adds the source line and a traceback, and errors.Is finds the Go error that was raised.
type Error = interp.Error

// ExitError is found, as a pointer, in the error of a script that called os.exit. It has the Code.
type ExitError = interp.ExitError

// Incomplete reports whether err is about source that ends too early, so that more input could mend it.
func Incomplete(err error) bool { return interp.Incomplete(err) }

// Call runs a Lua value and returns its results, at top level or from inside a
// Go function. An error is an [*Error], which [Raise] can pass on.
func Call(L *lua.LState, fn lua.LValue, args ...lua.LValue) ([]lua.LValue, error) {
	return interp.Call(L, fn, args...)
}

// Raise throws err as a Lua string that starts with the script's position. It
// does not return. errors.Is and errors.As find err in what [Call] returns. An
// error that came from Call is thrown again as it was.
func Raise(L *lua.LState, err error) { interp.Raise(L, err) }

// RaiseAt is [Raise] for an error that another line of the running chunk is to blame for. message stands in for
// the text of err.
func RaiseAt(L *lua.LState, line int, message string, err error) {
	interp.RaiseAt(L, line, message, err)
}

// Where returns the file and line that the user's code has reached, skipping
// Go functions and library chunks; "" and 0 if none is running.
func Where(L *lua.LState) (file string, line int) { return interp.Where(L) }

// Source returns the text of the chunk that [Where] names.
func Source(L *lua.LState) string { return interp.Source(L) }

// AssignedTo returns the name of the variable or field that gets the running Go function's result, or "".
// For both `local x = f()` and `t.x = f()` it is "x".
func AssignedTo(L *lua.LState) string { return gopher.StateOf(L).CurrentFrame.AssignedTo() }

// IsLibrary reports whether fn is a Go function or comes from LoadLibrary.
func IsLibrary(fn *lua.LFunction) bool { return !gopher.IsUserCode(fn) }

// Literal is a string as a chunk spells it out: its Text, its Line, and whether its lines are Verbatim those of the chunk.
type Literal = compile.Literal

// Literals returns the strings of a chunk that has compiled, in order.
func Literals(source string) []Literal { return compile.Literals(source) }

// Instruction is one word of lua.FunctionProto.Code, with the methods Op, A, B, C and Bx.
type Instruction = gopher.Instruction

// ConstantBit is set in an operand that names a constant, not a register.
const ConstantBit = gopher.ConstantBit
