package interp

// Go's collector takes a millisecond to find a dropped value, in which a GPU can fill gigabytes with new results.
// But most results never leave the registers, and for those a look at the stack tells at once that they are gone.
//
// A watched value is in no other place than the running thread's registers, or a lent table. Whatever might copy it
// elsewhere first ends the watch, which leaves it to the collector.

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
)

const (
	mostWatched = 16
	mostScanned = 1024 // registers; a deeper stack would make each call slow
)

// watcher is the part of a machine that finds dropped values.
type watcher struct {
	watched []watch
	// keepsNothing is what the innermost Go function has promised.
	keepsNothing bool
}

type watch struct {
	data    *lua.LUserData
	dropped func(*lua.LUserData)
	lentIn  *lua.LTable
}

// KeepNothing is vm.KeepNothing.
func (vm *Machine) KeepNothing() { vm.keepsNothing = true }

// Watch is vm.Watch.
func (vm *Machine) Watch(data *lua.LUserData, dropped func(*lua.LUserData)) {
	if len(vm.watched) == mostWatched {
		vm.watched = slices.Delete(vm.watched, 0, 1)
	}
	vm.watched = append(vm.watched, watch{data: data, dropped: dropped})
}

func (w *watcher) unwatchAll() {
	if len(w.watched) > 0 {
		clear(w.watched)
		w.watched = w.watched[:0]
	}
}

// reportDropped ends the watch of each value that is in no register.
func (t *Thread) reportDropped() {
	vm, registers := t.Machine, t.Reg.Array[:t.Reg.Top]
	if len(registers) > mostScanned {
		vm.unwatchAll()
	}
	vm.watched = slices.DeleteFunc(vm.watched, func(w watch) bool {
		if w.lentIn != nil || slices.ContainsFunc(registers, w.is) {
			return false
		}
		w.dropped(w.data)
		return true
	})
}

func (w watch) is(value lua.LValue) bool {
	data, _ := value.(*lua.LUserData)
	return data == w.data
}

// beforeEscape comes before anything that may copy any of the registers elsewhere.
func (t *Thread) beforeEscape() {
	if len(t.Machine.watched) > 0 {
		t.reportDropped()
		t.Machine.unwatchAll()
	}
}

// beforeStore comes before a key and a value go into a table.
func (t *Thread) beforeStore(table, key, value lua.LValue) {
	vm := t.Machine
	for i, w := range vm.watched {
		if w.is(value) && w.lentIn == nil && table == t.loan.table {
			vm.watched[i].lentIn = t.loan.table
			return
		}
	}
	vm.watched = slices.DeleteFunc(vm.watched, func(w watch) bool { return w.is(key) || w.is(value) })
}

// afterLoan notes that a lent table has been emptied.
func (w *watcher) afterLoan(table *lua.LTable) {
	for i := range w.watched {
		if w.watched[i].lentIn == table {
			w.watched[i].lentIn = nil
		}
	}
}
