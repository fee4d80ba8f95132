// Package vm is gopher-lua, made to compute what Lua 5.1 computes.
//
// The library is repaired from outside, at four points: the source text
// (source.go), the syntax tree (repair_tree.go), the compiled code
// (repair_code.go) and single instructions (interpreter.go, calls.go). The lib_
// files stand in for its faulty standard functions. docs/lua.md lists what differs.
//
// Load chunks with a VM's methods and run them with [Call]. The state's own
// Load, DoString, PCall, NewThread and SetContext go around the repairs.
package vm

import (
	"cmp"
	"context"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/pattern"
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

	options Options
	nested  int // calls from Go into Lua that have not returned
	// raised is the last error from Raise, whose cause a script passes on by rethrowing its text.
	raised   Error
	patterns map[string]*pattern.Pattern
	// next and nextItem are the iterators of pairs and ipairs.
	next, nextItem *lua.LFunction
	numberBlock
	modules
	files

	halt    atomic.Pointer[error] // why no further instruction may run
	running atomic.Pointer[cancellation]
	halting sync.Mutex // keeps halt and running in step
}

type cancellation struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
}

// New returns a VM with the standard library loaded.
func New(options Options) *VM {
	options.Stdin = cmp.Or[io.Reader](options.Stdin, strings.NewReader(""))
	writing := &sync.Mutex{}
	options.Stdout = shareable(cmp.Or(options.Stdout, io.Discard), writing)
	options.Stderr = shareable(cmp.Or(options.Stderr, io.Discard), writing)
	if options.OnFile == nil {
		options.OnFile = func(string) {}
	}
	if options.OnWrite == nil {
		options.OnWrite = func(string) {}
	}
	vm := &VM{options: options, patterns: map[string]*pattern.Pattern{}}
	vm.unflushed = map[*file]struct{}{}
	vm.Resume()
	vm.L = lua.NewState(threadOptions)
	vm.L.G.MainThread, vm.L.G.CurrentThread = vm.L, vm.L
	vm.adopt(vm.L).status = running
	vm.openLibraries()
	return vm
}

// From returns the VM that a thread belongs to.
func From(L *lua.LState) *VM { return threadOf(L).vm }

// Interrupt stops the running script in a way that it cannot catch: the
// outermost Call returns an error that wraps cause, and so does every later
// one until Resume. The first cause wins.
func (vm *VM) Interrupt(cause error) {
	vm.halting.Lock()
	defer vm.halting.Unlock()
	current := vm.running.Load()
	if current.ctx.Err() == nil {
		vm.halt.Store(&cause) // first, so that a function that wakes up cannot return to running code
		current.cancel(cause)
	}
}

// Resume lets scripts run again after Interrupt.
func (vm *VM) Resume() {
	vm.halting.Lock()
	defer vm.halting.Unlock()
	if current := vm.running.Load(); current == nil || current.ctx.Err() != nil {
		ctx, cancel := context.WithCancelCause(context.Background())
		vm.running.Store(&cancellation{ctx, cancel})
	}
	vm.halt.Store(nil)
}

// Context is cancelled by Interrupt, with its cause. Go functions that block should watch it.
func (vm *VM) Context() context.Context { return vm.running.Load().ctx }

// Where returns the file and line that the user's code has reached, skipping
// Go functions and library chunks; "" and 0 if none is running.
func Where(L *lua.LState) (file string, line int) {
	f := userFrame(L, stateOf(L).currentFrame)
	if f == nil {
		return "", 0
	}
	return f.Fn.Proto.SourceName, f.line()
}

// AssignedTo returns the name of the variable or field that gets the running Go function's result, or "".
// For both `local x = f()` and `t.x = f()` it is "x".
func AssignedTo(L *lua.LState) string {
	caller := stateOf(L).currentFrame.Parent
	if !caller.isAtCall() {
		return ""
	}
	_, name, _ := strings.Cut(noteAt(caller.Fn.Proto, caller.Pc-1), operandSeparator+resultMark)
	return name
}

// userFrame returns the nearest frame of user code at or below f, going on into the threads that resumed L.
func userFrame(L *lua.LState, f *frame) *frame {
	for {
		for ; f != nil; f = f.Parent {
			if isUserCode(f.Fn) {
				return f
			}
		}
		resumer := threadOf(L).resumer
		if resumer == nil {
			return nil
		}
		L, f = resumer.L, resumer.currentFrame
	}
}

// IsLibrary reports whether fn is a Go function or comes from LoadLibrary.
func IsLibrary(fn *lua.LFunction) bool { return !isUserCode(fn) }

func isUserCode(fn *lua.LFunction) bool { return !fn.IsG && fn.Proto.IsVarArg&libraryCode == 0 }

func (f *frame) line() int { return f.Fn.Proto.DbgSourcePositions[max(f.Pc-1, 0)] }
