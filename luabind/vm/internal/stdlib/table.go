package stdlib

// gopher-lua's table library takes the size of the array part for the length, nils at its end included.

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
)

func (std *Library) openTable() {
	std.module("table", builtins{
		"concat":   tableConcat,
		"foreach":  tableForEach,
		"foreachi": tableForEachItem,
		"getn":     func(t call) int { return t.pushInt(t.tableArg(1).Length()) },
		"insert":   tableInsert,
		"maxn":     tableMaxn,
		"pack":     tablePack,
		"remove":   tableRemove,
		"sort":     tableSort,
		"unpack":   baseUnpack,
	})
}

func tableConcat(t call) int {
	list, separator := t.tableArg(1), t.optionalString(2, "")
	first, last := t.optionalInt(3, 1), t.optionalInt(4, list.Length())
	items := make([]lua.LValue, 0, max(min(last-first+1, len(list.Slots())), 0))
	for i := first; i <= last; i++ {
		v := list.At(i)
		if !lua.LVCanConvToString(v) {
			t.Fail("invalid value (%s) at index %d in table for 'concat'", v.Type(), i)
		}
		items = append(items, v)
	}
	return t.Push(t.Join(items, separator))
}

func tableForEach(t call) int {
	list, visit := t.tableArg(1), typedArg[*lua.LFunction](t, 2)
	for key, v, ok := list.Next(lua.LNil); ok && !gopher.IsNil(key); key, v, ok = list.Next(key) {
		result := t.Call1(visit, key, v)
		if !gopher.IsNil(result) {
			return t.Push(result)
		}
	}
	return 0
}

func tableForEachItem(t call) int {
	list, visit := t.tableArg(1), typedArg[*lua.LFunction](t, 2)
	for i := range list.Length() {
		result := t.Call1(visit, gopher.Integer(i+1), list.At(i+1))
		if !gopher.IsNil(result) {
			return t.Push(result)
		}
	}
	return 0
}

func tableInsert(t call) int {
	list := t.tableArg(1)
	end := list.Length() + 1
	switch t.argCount() {
	case 2:
		list.SetAt(end, t.arg(2))
	case 3:
		place := t.intArg(2)
		for ; end > place && (end > len(list.Slots()) || place < 1); end-- {
			t.CheckHalt()
			list.SetAt(end, list.At(end-1))
		}
		if end > place {
			copy(list.Slots()[place:end], list.Slots()[place-1:])
		}
		list.SetAt(place, t.arg(3))
	default:
		t.Fail("wrong number of arguments to 'insert'")
	}
	t.Machine.NoteStore(typedArg[*lua.LTable](t, 1), t.arg(t.argCount()))
	return 0
}

func tableRemove(t call) int {
	list := t.tableArg(1)
	end := list.Length()
	place := t.optionalInt(2, end)
	if place < 1 || place > end {
		return 0
	}
	removed := list.Slots()[place-1]
	copy(list.Slots()[place-1:], list.Slots()[place:end])
	list.Slots()[end-1] = lua.LNil
	t.Machine.Release(removed)
	return t.Push(removed)
}

func tableMaxn(t call) int {
	list := typedArg[*lua.LTable](t, 1)
	largest := lua.LNumber(list.Len())
	for key := range gopher.Raw(list).OtherKeys() {
		if n, ok := key.(lua.LNumber); ok {
			largest = max(largest, n)
		}
	}
	return t.Push(largest)
}

func tablePack(t call) int {
	list := gopher.NewList(slices.Clone(t.Arguments()))
	gopher.Raw(list).Set(lua.LString("n"), gopher.Integer(t.argCount()))
	return t.Push(list)
}

// tableSort sorts a copy, so that a comparison that fails or changes the table loses no item.
func tableSort(t call) int {
	list := t.tableArg(1)
	less := t.L.LessThan
	if !t.absent(2) {
		order := typedArg[*lua.LFunction](t, 2)
		less = func(a, b lua.LValue) bool { return !gopher.IsFalse(t.Call1(order, a, b)) }
	}
	items := slices.Clone(list.Slots()[:list.Length()])
	slices.SortFunc(items, func(a, b lua.LValue) int {
		t.CheckHalt()
		if less(a, b) {
			return -1
		}
		return 1 // SortFunc asks only whether a comes first
	})
	list.SetRange(0, items)
	return 0
}
