package interp

// A table that is dropped lets go of its values, as in `state = {x = state.x + 1}`. To see that, the table needs a count
// too. It has no room for one, so a short list has the counts of the latest tables that were given a watched value.
// A count must start at 0, so the table must then still be fresh: it has never been anywhere but in registers.

import (
	"slices"
	"unsafe"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
)

const mostWatchedTables = 64

// containers is the part of a watcher that knows tables.
type containers struct {
	fresh     [8]*lua.LTable // the latest fresh ones
	nextFresh int            // which one gives way when all places are taken
	tables    []watchedTable
}

// watchedTable does not keep a table alive while something holds it, since that holder may itself be dropped unseen.
type watchedTable struct {
	address uintptr
	holders int
	loose   *lua.LTable // while it has no holders
	weak    weak.Pointer[lua.LTable]
}

func addressOf(table *lua.LTable) uintptr { return uintptr(unsafe.Pointer(table)) }

func (w *watcher) forgetTables() {
	clear(w.tables)
	w.containers = containers{tables: w.tables[:0]}
}

// noteNew makes the table of a constructor fresh.
func (w *watcher) noteNew(table *lua.LTable) *lua.LTable {
	if w.era == 0 {
		return table
	}
	at := slices.Index(w.fresh[:], nil)
	if at < 0 {
		at, w.nextFresh = w.nextFresh, (w.nextFresh+1)%len(w.fresh)
	}
	w.fresh[at] = table
	return table
}

// takeFresh tells whether a table is fresh, which it then no longer is.
func (w *watcher) takeFresh(table *lua.LTable) bool {
	at := slices.Index(w.fresh[:], table)
	if at >= 0 {
		w.fresh[at] = nil
	}
	return at >= 0
}

func (w *watcher) watchIfFresh(table *lua.LTable) {
	if !w.takeFresh(table) {
		return
	}
	if len(w.tables) == mostWatchedTables {
		w.tables = slices.Delete(w.tables, 0, 1)
	}
	w.tables = append(w.tables, watchedTable{address: addressOf(table), loose: table})
}

func (w *watcher) findTable(table *lua.LTable) *watchedTable {
	for i := range w.tables {
		if t := &w.tables[i]; t.address == addressOf(table) && (t.loose == table || t.weak.Value() == table) {
			return t
		}
	}
	return nil
}

func (w *watcher) holdTable(table *lua.LTable) bool {
	t := w.findTable(table)
	if t == nil {
		w.takeFresh(table)
		return false
	}
	t.holders++
	if t.loose != nil {
		t.loose, t.weak = nil, weak.Make(table)
	}
	return true
}

func (w *watcher) releaseTable(table *lua.LTable) {
	if t := w.findTable(table); t != nil {
		t.holders--
		if t.holders == 0 {
			t.loose = table
		}
	}
}

// dropTablesBut releases the values of each table that nothing holds, and that is not among those in registers.
func (w *watcher) dropTablesBut(inRegisters []*lua.LTable) {
	for i, table := range &w.fresh {
		if table != nil && !slices.Contains(inRegisters, table) {
			w.fresh[i] = nil
		}
	}
	for i := 0; i < len(w.tables); i++ {
		if table := w.tables[i].loose; table != nil && !slices.Contains(inRegisters, table) {
			w.tables, i = slices.Delete(w.tables, i, i+1), -1 // start again, since it may have held an earlier table
			gopher.Raw(table).Each(func(_, value lua.LValue) { w.Release(value) })
		}
	}
}
