// Package vm is Lua 5.1 on gopher-lua. docs/lua.md lists what differs.
//
// gopher-lua gives the values, the parser, the code generator and the simpler instructions. The rest is in the
// packages below this one:
//
//   - internal/compile rewrites source, syntax tree and code around the faults of gopher-lua's compiler
//   - internal/interp runs most instructions, and all calls, coroutines and errors
//   - internal/stdlib is the standard library
//   - internal/gopher is all that knows gopher-lua's private layouts
//
// Load chunks with a VM's methods and run them with [Call]. The state's own
// Load, DoString, PCall, NewThread and SetContext go around all of this.
package vm

import (
	"context"
	"io"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
	"github.com/vkscript/vkscript/luabind/vm/internal/stdlib"
)

// Options configure a VM. Streams left nil are empty, or discard what is written.
type Options struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// NoSystem leaves out io, os and the loading of files by scripts.
	NoSystem bool
	// OnFile hears of every file that is loaded or opened for reading, or looked for and missing.
	OnFile func(path string)
	// OnWrite hears of every file that a script opens for writing.
	OnWrite func(path string)
}

// VM is one Lua universe. Only Interrupt and Context may be called from other goroutines.
type VM struct {
	// L is the main thread.
	L *lua.LState

	std *stdlib.Library
}

// New returns a VM with the standard library loaded. It panics if the program was built with another version of
// gopher-lua than the one in this module's go.mod.
func New(options Options) *VM {
	if err := gopher.CheckVersion(); err != nil {
		panic(err)
	}
	machine := interp.New()
	vm := &VM{L: machine.L, std: stdlib.Open(machine, stdlib.Config(options))}
	machine.Owner = vm
	return vm
}

// From returns the VM that a thread belongs to.
func From(L *lua.LState) *VM { return interp.ThreadOf(L).Machine.Owner.(*VM) }

// LoadFile compiles a file. A syntax error is an [*Error]; a failure to read wraps the system's error.
func (vm *VM) LoadFile(path string) (*lua.LFunction, error) { return vm.std.LoadFile(path) }

// Load compiles source. Messages call it name, and require looks beside name.
func (vm *VM) Load(source, name string) (*lua.LFunction, error) { return vm.std.Load(source, name) }

// LoadLibrary is Load for code that is not the user's: Where, the positions of
// errors and tracebacks pass over its functions to the line that called them.
func (vm *VM) LoadLibrary(source, name string) (*lua.LFunction, error) {
	return vm.std.LoadLibrary(source, name)
}

// Interrupt stops the running script in a way that it cannot catch: the
// outermost Call returns an error that wraps cause, and so does every later
// one until Resume. The first cause wins.
func (vm *VM) Interrupt(cause error) { vm.std.Interrupt(cause) }

// Resume lets scripts run again after Interrupt.
func (vm *VM) Resume() { vm.std.Resume() }

// Context is cancelled by Interrupt, with its cause. Go functions that block should watch it.
func (vm *VM) Context() context.Context { return vm.std.Context() }

// Number returns n as a value, more cheaply than lua.LNumber does.
func (vm *VM) Number(n float64) lua.LValue { return vm.std.Number(n) }

// Stdin returns the script's standard input, from where io.read has left it.
func (vm *VM) Stdin() io.Reader { return vm.std.Stdin() }

// Stdout returns what print writes to.
func (vm *VM) Stdout() io.Writer { return vm.std.Stdout() }

// Close flushes and closes the files that the script left open, and reports data that could not be written.
func (vm *VM) Close() error { return vm.std.Close() }
