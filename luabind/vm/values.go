package vm

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

// Each calls visit for every entry, in the order of pairs: the list first,
// then the other keys as they were added. Only list positions past 127 allocate.
func Each(t *lua.LTable, visit func(key, value lua.LValue)) { gopher.Raw(t).Each(visit) }

// Count returns the number of entries.
func Count(t *lua.LTable) int { return gopher.Raw(t).Count() }

// Get is rawget. Unlike LTable.RawGet, it finds integer keys far past the end of the list.
func Get(t *lua.LTable, key lua.LValue) lua.LValue { return gopher.Raw(t).Get(key) }

// Named is Get for a string.
func Named(t *lua.LTable, name string) lua.LValue { return gopher.Raw(t).Named(name) }

// Set is rawset, for a key that is neither nil nor NaN. Unlike LTable.RawSet, it keeps sparse tables small.
func Set(t *lua.LTable, key, value lua.LValue) { gopher.Raw(t).Set(key, value) }

// List returns t[1], t[2] and so on without copying; holes are lua.LNil. It is valid until t changes.
func List(t *lua.LTable) []lua.LValue { return Slots(t)[:t.Len()] }

// Slots is List with any number of nils at its end. It takes constant time, while List passes over all that a list has shrunk by.
func Slots(t *lua.LTable) []lua.LValue { return gopher.Raw(t).Slots() }

// NewList returns a table that takes over values as its list.
func NewList(values []lua.LValue) *lua.LTable { return gopher.NewList(values) }

// FormatNumber writes a number as Lua does, with more than 14 digits where it takes more to read back.
func FormatNumber(n float64) string { return scalar.FormatNumber(n) }

// ToString is Lua's tostring. It raises what a __tostring metamethod raises.
func ToString(L *lua.LState, v lua.LValue) string { return interp.ThreadOf(L).Display(v) }
