package vm

// gopher-lua's table library takes the size of the array part for the length, nils at its end included.

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openTable() {
	vm.module("table", builtins{
		"concat":   tableConcat,
		"foreach":  tableForEach,
		"foreachi": tableForEachItem,
		"getn":     func(t *thread) int { return t.pushInt(t.tableArg(1).length()) },
		"insert":   tableInsert,
		"maxn":     tableMaxn,
		"pack":     tablePack,
		"remove":   tableRemove,
		"sort":     tableSort,
		"unpack":   baseUnpack,
	})
}

func tableConcat(t *thread) int {
	list, separator := t.tableArg(1), t.optionalString(2, "")
	first, last := t.optionalInt(3, 1), t.optionalInt(4, list.length())
	items := make([]lua.LValue, 0, max(min(last-first+1, len(list.array)), 0))
	for i := first; i <= last; i++ {
		v := list.at(i)
		if !lua.LVCanConvToString(v) {
			t.fail("invalid value (%s) at index %d in table for 'concat'", v.Type(), i)
		}
		items = append(items, v)
	}
	return t.push(t.join(items, separator))
}

func tableForEach(t *thread) int {
	list, visit := t.tableArg(1), typedArg[*lua.LFunction](t, 2)
	for key, v, ok := list.next(lua.LNil); ok && !isNil(key); key, v, ok = list.next(key) {
		if result := t.call1(visit, key, v); !isNil(result) {
			return t.push(result)
		}
	}
	return 0
}

func tableForEachItem(t *thread) int {
	list, visit := t.tableArg(1), typedArg[*lua.LFunction](t, 2)
	for i := range list.length() {
		if result := t.call1(visit, integer(i+1), list.at(i+1)); !isNil(result) {
			return t.push(result)
		}
	}
	return 0
}

func tableInsert(t *thread) int {
	list := t.tableArg(1)
	end := list.length() + 1
	switch t.argCount() {
	case 2:
		list.setAt(end, t.arg(2))
	case 3:
		place := t.intArg(2)
		for ; end > place && (end > len(list.array) || place < 1); end-- {
			t.checkHalt()
			list.setAt(end, list.at(end-1))
		}
		if end > place {
			copy(list.array[place:end], list.array[place-1:])
		}
		list.setAt(place, t.arg(3))
	default:
		t.fail("wrong number of arguments to 'insert'")
	}
	return 0
}

func tableRemove(t *thread) int {
	list := t.tableArg(1)
	end := list.length()
	place := t.optionalInt(2, end)
	if place < 1 || place > end {
		return 0
	}
	removed := list.array[place-1]
	copy(list.array[place-1:], list.array[place:end])
	list.array[end-1] = lua.LNil
	return t.push(removed)
}

func tableMaxn(t *thread) int {
	list := typedArg[*lua.LTable](t, 1)
	largest := lua.LNumber(list.Len())
	for key := range raw(list).dict {
		if n, ok := key.(lua.LNumber); ok {
			largest = max(largest, n)
		}
	}
	return t.push(largest)
}

func tablePack(t *thread) int {
	list := NewList(slices.Clone(t.arguments()))
	Set(list, lua.LString("n"), integer(t.argCount()))
	return t.push(list)
}

// tableSort sorts a copy, so that a comparison that fails or changes the table loses no item.
func tableSort(t *thread) int {
	list := t.tableArg(1)
	less := t.L.LessThan
	if !t.absent(2) {
		order := typedArg[*lua.LFunction](t, 2)
		less = func(a, b lua.LValue) bool { return !isFalse(t.call1(order, a, b)) }
	}
	items := slices.Clone(list.array[:list.length()])
	slices.SortFunc(items, func(a, b lua.LValue) int {
		t.checkHalt()
		if less(a, b) {
			return -1
		}
		return 1 // SortFunc asks only whether a comes first
	})
	list.setRange(0, items)
	return 0
}
