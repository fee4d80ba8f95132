package vm

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
)

// Promise is what a Go function says of itself, so that calls of it cost less.
type Promise = interp.Promise

const (
	// NoPromise is what any Go function has. A call of one ends all watches.
	NoPromise = interp.NoPromise
	// KeepsNothing says that the function holds no Lua value once it has returned, nor anything that shares one's memory,
	// and that it stores none in a table. While it calls Lua, the values that it still needs are among its arguments.
	// It can take that back with [VM.EndWatches].
	KeepsNothing = interp.KeepsNothing
	// Borrows is KeepsNothing, and makes arguments that are written {name = value, ...} cost no allocation.
	// In return the function may only read such a table, and only with [Each], [Get], [Named] and [Count].
	// It may also serve as the __call of a userdata.
	Borrows = interp.Borrows
)

// Promising gives a Go function a promise, and returns it.
func Promising(fn *lua.LFunction, promise Promise) *lua.LFunction {
	return interp.Promising(fn, promise)
}

// Object is a userdata that can be watched. It has a Value, and a Cache for its maker. Its Data is what scripts hold,
// whose own Value is the Object.
type Object = interp.Object

// NewObject returns an object with no metatable.
func NewObject(value any) *Object { return interp.NewObject(value) }

// ObjectOf returns the object that a value is, or nil.
func ObjectOf(value lua.LValue) *Object { return interp.ObjectOf(value) }

// OnDrop sets what hears of the watched objects that the script can no longer reach. It must not call Lua.
func (vm *VM) OnDrop(dropped func(*Object)) { vm.std.OnDrop = dropped }

// Watch starts to watch an object that the running function has made and is about to return.
// A watch may end with no report, which leaves the object to Go's collector.
func (vm *VM) Watch(o *Object) { vm.std.Watch(o) }

// WatchView is Watch for an object that needs another, which may be nil. That one is dropped only after its views are.
func (vm *VM) WatchView(view, of *Object) { vm.std.WatchView(view, of) }

// EndWatches leaves all objects that are watched by now to Go's collector.
func (vm *VM) EndWatches() { vm.std.EndWatches() }

// ReportDropped looks for dropped objects. It is for the start of a Go function, which has only its arguments by then.
func ReportDropped(L *lua.LState) { interp.ThreadOf(L).ReportDropped() }
