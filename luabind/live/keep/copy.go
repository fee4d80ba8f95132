package keep

import (
	"cmp"
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
)

// adopter is like [Objects.Adopt].
type adopter func(*lua.LUserData) (*lua.LUserData, bool)

// tableCopies has the copy of each table, for values that are copied one by one and must go on sharing it.
type tableCopies map[*lua.LTable]*lua.LTable

type tableToFill struct{ from, to *lua.LTable }

// copier copies plain data and device resources. What two places shared, they share in the copy.
type copier struct {
	adopt   adopter
	earlier tableCopies
	copies  map[lua.LValue]lua.LValue
	queue   []tableToFill
	// leftOut describes the first value that is not plain, and firstMetatable the first table with a metatable.
	leftOut, firstMetatable string
}

// copyValue copies v, leaving out metatables, functions, and objects that adopt refuses.
func copyValue(v lua.LValue, adopt adopter, earlier tableCopies) (lua.LValue, *copier) {
	c := &copier{adopt: adopt, earlier: earlier, copies: map[lua.LValue]lua.LValue{}}
	result := c.copy(v, nil)
	for i := 0; i < len(c.queue); i++ {
		from, to := c.queue[i].from, c.queue[i].to
		vm.Each(from, func(key, value lua.LValue) {
			copiedKey := c.copy(key, nil)
			if copiedKey != lua.LNil {
				vm.Set(to, copiedKey, c.copy(value, key))
			}
		})
	}
	return result, c
}

func (c *copier) copy(v, key lua.LValue) lua.LValue {
	switch v.(type) {
	case *lua.LNilType, lua.LBool, lua.LNumber, lua.LString:
		return v
	}
	if c.copies[v] != nil {
		return c.copies[v]
	}
	what := "a " + v.Type().String()
	switch v := v.(type) {
	case *lua.LTable:
		// One that was copied earlier is gone through again, to find its parts, but that second copy is dropped.
		to := vm.NewList(nil)
		if isMark(v.Metatable) {
			to.Metatable = v.Metatable
		} else if v.Metatable != lua.LNil && c.firstMetatable == "" {
			c.firstMetatable = place("a table with a metatable", key)
		}
		c.earlier[v] = cmp.Or(c.earlier[v], to)
		c.copies[v], c.queue = c.earlier[v], append(c.queue, tableToFill{v, to})
		return c.copies[v]
	case *lua.LUserData:
		adopted, ok := c.adopt(v)
		if ok {
			c.copies[v] = adopted
			return adopted
		}
		if v.Value == nil && v.Env == nil { // a constant of no Lua state, such as vk.null
			return v
		}
		what = "an object that is neither a buffer nor an image"
	}
	if c.leftOut == "" {
		c.leftOut = place(what, key)
	}
	return lua.LNil
}

// isMark holds for a metatable that has only flags, as that of an empty JSON object has.
func isMark(metatable lua.LValue) bool {
	table, ok := metatable.(*lua.LTable)
	if !ok {
		return false
	}
	onlyFlags := vm.Count(table) > 0
	vm.Each(table, func(_, value lua.LValue) { onlyFlags = onlyFlags && value.Type() == lua.LTBool })
	return onlyFlags
}

func place(what string, key lua.LValue) string {
	if key == nil {
		return what
	}
	return fmt.Sprintf("%s (in field '%s')", what, key)
}
