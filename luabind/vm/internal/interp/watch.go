package interp

// Go's collector takes a millisecond to find a dropped value, in which a GPU can fill gigabytes with new results. So the
// interpreter watches each new result: it counts the table entries and upvalues that hold it. Registers are not counted,
// since they change with every instruction. A value whose count is 0 is loose, and ReportDropped scans the registers for
// it. If it is in none, the script has dropped it.
//
// A count that is too low would free memory that is in use. So anything that might copy a value without counting it, such
// as a Go function with no promise, a coroutine or an error, ends all watches and leaves those values to the collector.
// The time between two such ends is an era. A count that is too high only leaves that one value to the collector.

import (
	"slices"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
)

// mostScanned is the most registers that a scan looks at. A deeper stack would make each call slow, so it ends the era.
const mostScanned = 1024

// Object is a userdata that can be watched.
type Object struct {
	// Value is what the userdata stands for, and Cache is free for its maker to use.
	Value, Cache any

	data    lua.LUserData
	era     uint64 // in which it was watched
	seen    uint64 // the last scan that found it in a register
	holders int
	loose   bool    // it is in watcher.loose
	owner   *Object // of the memory that it is a view of
}

// NewObject is vm.NewObject.
func NewObject(value any) *Object {
	o := &Object{Value: value}
	o.data.Value = o
	return o
}

// Data returns the object as scripts hold it.
func (o *Object) Data() *lua.LUserData { return &o.data }

// ObjectOf is vm.ObjectOf.
func ObjectOf(value lua.LValue) *Object {
	if data, ok := value.(*lua.LUserData); ok {
		o, _ := data.Value.(*Object)
		return o
	}
	return nil
}

// watcher is the part of a machine that finds dropped values.
type watcher struct {
	// OnDrop hears of each dropped object, apart from views.
	OnDrop func(*Object)

	era   uint64 // 0 while nothing is watched
	held  bool   // a table has been given a watched value in this era
	scans uint64
	loose []*Object // those that may be in registers alone
	containers
	captures
}

// eras counts the eras of all machines together, so that a value from another machine never passes for watched.
var eras atomic.Uint64

// Watch starts to watch a new object.
func (w *watcher) Watch(o *Object) {
	if w.era == 0 {
		w.era = eras.Add(1)
	}
	o.era = w.era
	w.loosen(o)
}

// WatchView watches a new view, which counts as one holder of the object that owns the memory.
func (w *watcher) WatchView(view, of *Object) {
	if !w.watches(of) {
		return
	}
	view.owner = of
	if of.owner != nil {
		view.owner = of.owner
	}
	view.owner.holders++
	w.Watch(view)
}

func (w *watcher) watches(o *Object) bool { return o != nil && o.era == w.era && w.era != 0 }

// EndWatches ends the era.
func (w *watcher) EndWatches() {
	if w.era != 0 {
		clear(w.loose)
		w.era, w.held, w.loose = 0, false, w.loose[:0]
		w.forgetTables()
		w.forgetClosures()
	}
}

func (w *watcher) loosen(o *Object) {
	if !o.loose {
		o.loose, w.loose = true, append(w.loose, o)
	}
}

// Hold counts one more place that holds a value, and tells whether that is watched.
func (w *watcher) Hold(value lua.LValue) bool {
	switch value := value.(type) {
	case *lua.LTable:
		return w.era != 0 && w.holdTable(value)
	case *lua.LFunction:
		w.shareClosure(value)
		return false
	}
	o := ObjectOf(value)
	if !w.watches(o) {
		return false
	}
	o.holders++
	return true
}

// Release undoes one Hold.
func (w *watcher) Release(value lua.LValue) {
	if table, ok := value.(*lua.LTable); ok {
		w.releaseTable(table)
	} else if o := ObjectOf(value); w.watches(o) {
		w.releaseObject(o)
	}
}

func (w *watcher) releaseObject(o *Object) {
	o.holders--
	if o.holders == 0 {
		w.loosen(o)
	}
}

// NoteStore counts a value that goes into a table.
func (w *watcher) NoteStore(table *lua.LTable, value lua.LValue) {
	if w.Hold(value) {
		w.held = true
		w.watchIfFresh(table)
	}
}

// beforeSet comes before table[key] = value.
func (t *Thread) beforeSet(table *lua.LTable, key, value lua.LValue) {
	w := &t.Machine.watcher
	if w.held {
		w.Release(gopher.Raw(table).Get(key))
	}
	w.Hold(key) // and never released, since a table may keep a removed key
	w.NoteStore(table, value)
}

// setUpvalue is the instruction. An upvalue needs no count if it is private, or one of this thread's registers.
func (t *Thread) setUpvalue(upvalue *lua.Upvalue, value lua.LValue) {
	if w := &t.Machine.watcher; w.era != 0 && !gopher.IsOpenIn(upvalue, t.Reg) && !w.isPrivate(upvalue) {
		w.Release(upvalue.Value())
		w.Hold(value)
	}
	upvalue.SetValue(value)
}

// closeUpvalues moves values from the registers into their upvalues, from that register on, and counts them there.
func (t *Thread) closeUpvalues(register int) {
	if t.Machine.era == 0 {
		gopher.CloseUpvaluesFrom(t.L, register)
		return
	}
	// A closure that a shared upvalue holds shares its own upvalues, which may be among those that close. So the values
	// are counted only once all of them have closed.
	shared := make([]*lua.Upvalue, 0, 16)
	for upvalue := range t.OpenUpvaluesFrom(register) {
		if !t.Machine.isPrivate(upvalue) {
			shared = append(shared, upvalue)
		}
	}
	gopher.CloseUpvaluesFrom(t.L, register)
	for _, upvalue := range shared {
		t.Machine.Hold(upvalue.Value())
	}
}

// beforeRunning ends the era for a function that gets its extra arguments in the table arg, which gopher-lua fills unseen.
func (w *watcher) beforeRunning(fn *lua.LFunction) {
	if w.era != 0 && !fn.IsG && fn.Proto.IsVarArg&lua.VarArgNeedsArg != 0 {
		w.EndWatches()
	}
}

// ReportDropped scans the registers, and calls OnDrop for each loose object that is in none.
func (t *Thread) ReportDropped() {
	w, registers := &t.Machine.watcher, t.Reg.Array[:t.Reg.Top]
	if len(registers) > mostScanned {
		w.EndWatches()
	}
	if w.era == 0 {
		return
	}
	w.scans++
	tables := make([]*lua.LTable, 0, 16)
	tables = w.see(registers, tables)
	for _, l := range t.loans { // what a lent table holds is not counted, so it is scanned
		tables = w.see(gopher.Raw(l.table).Fields(), tables)
	}
	w.dropUnseenClosures()
	w.dropTablesBut(tables)
	kept := 0
	for i := 0; i < len(w.loose); i++ { // the list grows when the last view of an object is dropped
		switch o := w.loose[i]; {
		case o.holders > 0:
			o.loose = false
		case o.seen == w.scans:
			w.loose[kept], kept = o, kept+1
		case o.owner != nil:
			w.releaseObject(o.owner)
		default:
			w.OnDrop(o)
		}
	}
	w.loose = slices.Delete(w.loose, kept, len(w.loose))
}

// see marks the objects among some values as found, and lists the tables.
func (w *watcher) see(values []lua.LValue, tables []*lua.LTable) []*lua.LTable {
	for _, value := range values {
		switch value := value.(type) {
		case *lua.LTable:
			tables = append(tables, value)
		case *lua.LFunction:
			tables = w.seeClosure(value, tables)
		case *lua.LUserData:
			if o, _ := value.Value.(*Object); w.watches(o) {
				o.seen = w.scans
			}
		}
	}
	return tables
}
