// Package interp runs compiled code on gopher-lua's stacks and values. Calls, errors, coroutines and most instructions
// are its own, since that library's are wrong or slow.
package interp

import (
	"context"
	"sync"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
)

// Machine is one Lua universe, without its standard library. Only Interrupt and Context may be called from other goroutines.
type Machine struct {
	// L is the main thread.
	L *lua.LState
	// Owner is the caller's.
	Owner any
	// Next and NextItem are the iterators of pairs and ipairs, which a for loop steps without calling them.
	Next, NextItem *lua.LFunction
	gopher.NumberBlock
	watcher
	causes

	nested int // calls from Go into Lua that have not returned

	halt    atomic.Pointer[error] // why no further instruction may run
	running atomic.Pointer[cancellation]
	halting sync.Mutex // keeps halt and running in step
}

// New returns a machine with an empty table of globals.
func New() *Machine {
	vm := &Machine{L: lua.NewState(gopher.ThreadOptions)}
	vm.Resume()
	vm.L.G.MainThread, vm.L.G.CurrentThread = vm.L, vm.L
	vm.adopt(vm.L).status = running
	return vm
}

type cancellation struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
}

// Interrupt makes every instruction fail with cause, until Resume.
func (vm *Machine) Interrupt(cause error) {
	vm.halting.Lock()
	defer vm.halting.Unlock()
	current := vm.running.Load()
	if current.ctx.Err() == nil {
		vm.halt.Store(&cause) // first, so that a function that wakes up cannot return to running code
		current.cancel(cause)
	}
}

// Resume lets scripts run again after Interrupt.
func (vm *Machine) Resume() {
	vm.halting.Lock()
	defer vm.halting.Unlock()
	if current := vm.running.Load(); current == nil || current.ctx.Err() != nil {
		ctx, cancel := context.WithCancelCause(context.Background())
		vm.running.Store(&cancellation{ctx, cancel})
	}
	vm.halt.Store(nil)
}

// Context is cancelled by Interrupt, with its cause. Go functions that block should watch it.
func (vm *Machine) Context() context.Context { return vm.running.Load().ctx }

// Exit ends the script as os.exit does, in a way that no Go function on the way out can swallow.
func (t *Thread) Exit(code int) {
	var cause error = &ExitError{code}
	t.Machine.halt.CompareAndSwap(nil, &cause)
	t.unwindFor(cause)
}
