package gopher

import (
	"iter"
	"maps"

	lua "github.com/yuin/gopher-lua"
)

// Each visits the list, then the other keys as they were added.
func (t *Table) Each(visit func(key, value lua.LValue)) {
	if t.isRecord() {
		for i := 0; i < len(t.keys); i += 2 {
			visit(t.keys[i], t.keys[i+1])
		}
		return
	}
	for i, v := range t.array {
		if !IsNil(v) {
			visit(Integer(i+1), v)
		}
	}
	for _, key := range t.keys {
		if v := t.getHashed(key); !IsNil(v) {
			visit(key, v)
		}
	}
}

// Count returns the number of entries.
func (t *Table) Count() int {
	if t.isRecord() {
		return len(t.keys) / 2
	}
	return t.listed() + len(t.strdict) + len(t.dict)
}

// Next returns the entry after key, a nil key at the end, and false for a key that t never had.
func (t *Table) Next(key lua.LValue) (nextKey, value lua.LValue, ok bool) {
	i := Position(key)
	fromList := IsNil(key) || i > 0 && i <= len(t.array)
	for ; fromList && i < len(t.array); i++ {
		if !IsNil(t.array[i]) {
			return Integer(i + 1), t.array[i], true
		}
	}
	place, listed := t.k2i[key]
	if fromList || !listed {
		if _, skipped := t.k2i[lua.LNil]; !fromList && !skipped {
			return nil, nil, false
		}
		place = t.skipRemovedStart()
	}
	for _, key := range t.keys[place+1:] {
		if v := t.getHashed(key); !IsNil(v) {
			return key, v, true
		}
	}
	return lua.LNil, lua.LNil, true
}

// skipRemovedStart returns the place before the first key that has a value. The
// removed keys up to there become nil, whose entry in k2i remembers that place,
// so that emptying a table with t[next(t)] = nil takes linear time.
func (t *Table) skipRemovedStart() int {
	place, skipped := t.k2i[lua.LNil]
	if !skipped {
		place = -1
	}
	for place+1 < len(t.keys) && IsNil(t.getHashed(t.keys[place+1])) {
		place++
		delete(t.k2i, t.keys[place])
		t.keys[place], t.k2i[lua.LNil] = lua.LNil, place
	}
	return place
}

// Names returns the keys that are strings.
func (t *Table) Names() iter.Seq[string] { return maps.Keys(t.strdict) }

// OtherKeys returns the keys that are neither strings nor in the list.
func (t *Table) OtherKeys() iter.Seq[lua.LValue] { return maps.Keys(t.dict) }

// Room returns how many positions and how many other keys the table has memory for.
func (t *Table) Room() (positions, keys int) { return cap(t.array), cap(t.keys) }
