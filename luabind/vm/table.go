package vm

// gopher-lua keeps every positive integer key in the array part, however far
// out, and never forgets a removed key. Here far keys go to dict, with the rule
// that dict holds no key from 1 to len(array)+1: a list is always in the array.

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
)

const (
	// widestGap is how many nils the array takes on to hold a key past its end.
	widestGap = 32
	// smallArray is the size below which a mostly empty array is left alone.
	smallArray = 1024
	// An entry of dict takes the memory of about this many slots of the array.
	slotsPerEntry = 16
)

// smallIntegers spares the allocation of common numbers.
var smallIntegers = func() (boxed [128]lua.LValue) {
	for i := range boxed {
		boxed[i] = lua.LNumber(i)
	}
	return boxed
}()

func integer(i int) lua.LValue {
	if uint(i) < uint(len(smallIntegers)) {
		return smallIntegers[i]
	}
	return lua.LNumber(i)
}

func isNil(v lua.LValue) bool {
	_, ok := v.(*lua.LNilType)
	return ok
}

func newTable() *lua.LTable { return &lua.LTable{Metatable: lua.LNil} }

// Each calls visit for every entry, in the order of pairs: the list first,
// then the other keys as they were added. Only list positions past 127 allocate.
func Each(t *lua.LTable, visit func(key, value lua.LValue)) {
	contents := raw(t)
	for i, v := range contents.array {
		if !isNil(v) {
			visit(integer(i+1), v)
		}
	}
	for _, key := range contents.keys {
		if v := contents.getHashed(key); !isNil(v) {
			visit(key, v)
		}
	}
}

// Count returns the number of entries.
func Count(t *lua.LTable) int { return raw(t).listed() + len(raw(t).strdict) + len(raw(t).dict) }

// listed counts the values in the array.
func (t *table) listed() (count int) {
	for _, v := range t.array {
		if !isNil(v) {
			count++
		}
	}
	return count
}

// Get is rawget. Unlike LTable.RawGet, it finds integer keys far past the end of the list.
func Get(t *lua.LTable, key lua.LValue) lua.LValue { return raw(t).get(key) }

// Set is rawset, for a key that is neither nil nor NaN. Unlike LTable.RawSet, it keeps sparse tables small.
func Set(t *lua.LTable, key, value lua.LValue) { raw(t).set(key, value) }

// List returns t[1], t[2] and so on without copying; holes are lua.LNil. It is valid until t changes.
func List(t *lua.LTable) []lua.LValue { return Slots(t)[:t.Len()] }

// Slots is List with any number of nils at its end. It takes constant time, while List passes over all that a list has shrunk by.
func Slots(t *lua.LTable) []lua.LValue { return raw(t).array }

// NewList returns a table that takes over values as its list.
func NewList(values []lua.LValue) *lua.LTable {
	t := newTable()
	raw(t).array = slices.Clip(values)
	return t
}

// position returns the positive integer that key is, or 0.
func position(key lua.LValue) int {
	if n, ok := key.(lua.LNumber); ok && n >= 1 && n < 1<<31-1 && n == lua.LNumber(int(n)) {
		return int(n)
	}
	return 0
}

func (t *table) get(key lua.LValue) lua.LValue {
	if i := position(key); i > 0 && i <= len(t.array) {
		return t.array[i-1]
	}
	return t.getHashed(key)
}

func (t *table) at(i int) lua.LValue {
	if i > 0 && i <= len(t.array) {
		return t.array[i-1]
	}
	if len(t.dict) == 0 {
		return lua.LNil
	}
	return t.getHashed(lua.LNumber(i))
}

func (t *table) getHashed(key lua.LValue) (v lua.LValue) {
	if name, ok := key.(lua.LString); ok {
		v = t.strdict[string(name)]
	} else if len(t.dict) > 0 {
		v = t.dict[key]
	}
	if v == nil {
		return lua.LNil
	}
	return v
}

func (t *table) set(key, value lua.LValue) {
	i := position(key)
	if i > 0 && i <= len(t.array) {
		t.array[i-1] = value
		return
	}
	// Overwriting or removing a key must not move it, since a traversal may be under way.
	if i == 0 || isNil(value) || !isNil(t.getHashed(key)) {
		t.setHashed(key, value)
		return
	}
	if i > len(t.array)+widestGap {
		spare := cap(t.keys) - len(t.keys)
		if t.setHashed(key, value); spare == 1 && len(t.keys) == cap(t.keys) { // seldom enough to stay linear
			t.absorbIfDense()
		}
		return
	}
	if i >= cap(t.array) && len(t.array) >= smallArray && t.evictIfSparse() {
		t.set(key, value)
		return
	}
	if i > len(t.array)+1 {
		t.extend(i + 1) // a final nil makes length search for the gap
	} else {
		t.extend(i)
	}
	t.array[i-1] = value
}

func (t *table) setAt(i int, value lua.LValue) {
	if i > 0 && i <= len(t.array) {
		t.array[i-1] = value
	} else {
		t.set(integer(i), value)
	}
}

// setRange stores values, nils too, at the positions after offset.
func (t *table) setRange(offset int, values []lua.LValue) {
	t.extend(offset + len(values))
	copy(t.array[offset:], values)
}

// extend grows the array to at least size, and on for as long as dict has the next key.
func (t *table) extend(size int) {
	if size > cap(t.array) {
		t.array = slices.Grow(t.array, max(size-len(t.array), len(t.array), 4)) // append would grow by a mere quarter
	}
	hashed := len(t.dict)
	for len(t.array) < size || len(t.dict) > 0 {
		v := t.at(len(t.array) + 1)
		if !isNil(v) {
			delete(t.dict, lua.LNumber(len(t.array)+1))
		} else if len(t.array) >= size {
			break
		}
		t.array = append(t.array, v)
	}
	if hashed > 0 && len(t.dict) == 0 {
		t.dict = nil // a map never shrinks
		t.forgetRemovedKeys()
	}
}

// absorbIfDense moves the integer keys of dict to the array, if that saves memory, as when a list is filled from its end.
func (t *table) absorbIfDense() {
	count, last := 0, 0
	for key := range t.dict {
		if i := position(key); i > 0 {
			count, last = count+1, max(last, i)
		}
	}
	if last-len(t.array) <= count*slotsPerEntry {
		t.extend(last + 1)
	}
}

// evictIfSparse moves a mostly empty array, such as a queue leaves behind, to dict.
func (t *table) evictIfSparse() bool {
	if t.listed() > len(t.array)/(4*slotsPerEntry) {
		return false
	}
	old := t.array
	kept := slices.IndexFunc(old, isNil)
	t.array = slices.Clone(old[:kept])
	for i := kept; i < len(old); i++ {
		if !isNil(old[i]) {
			t.setHashed(lua.LNumber(i+1), old[i])
		}
	}
	return true
}

func (t *table) setHashed(key, value lua.LValue) {
	before := len(t.strdict) + len(t.dict)
	switch name, isName := key.(lua.LString); {
	case isName && isNil(value):
		delete(t.strdict, string(name))
	case isNil(value):
		delete(t.dict, key)
		if key.Type() != lua.LTNumber {
			t.skipRemovedStart() // lets go of the key, which may be a buffer
		}
	case isName:
		if t.strdict == nil {
			t.strdict = map[string]lua.LValue{}
		}
		t.strdict[string(name)] = value
	default:
		if t.dict == nil {
			t.dict = map[lua.LValue]lua.LValue{}
		}
		t.dict[key] = value
	}
	if len(t.strdict)+len(t.dict) > before {
		t.listKey(key, before)
	}
}

// listKey gives a new key its place in the order of traversal.
func (t *table) listKey(key lua.LValue, others int) {
	// A table that is built again in the same order, as lent ones are, needs no lookup.
	if others < len(t.keys) && t.keys[others] == key {
		return
	}
	if others < len(t.keys) { // some were removed, and this may be one
		if _, listed := t.k2i[key]; listed {
			return
		}
	}
	if t.keys == nil {
		t.keys, t.k2i = make([]lua.LValue, 0, 4), map[lua.LValue]int{}
	}
	t.k2i[key], t.keys = len(t.keys), append(t.keys, key)
	t.forgetRemovedKeys()
}

// forgetRemovedKeys acts once they are the majority. Only adding a key may lead here, since that ends any traversal.
func (t *table) forgetRemovedKeys() {
	live := len(t.strdict) + len(t.dict)
	if len(t.keys) <= 2*live+8 {
		return
	}
	old := t.keys
	t.keys, t.k2i = make([]lua.LValue, 0, live+4), make(map[lua.LValue]int, live)
	for _, key := range old {
		if !isNil(t.getHashed(key)) {
			t.k2i[key], t.keys = len(t.keys), append(t.keys, key)
		}
	}
}

// length returns a border, found as Lua finds it.
func (t *table) length() int {
	low, high := 0, len(t.array)
	if high == 0 || !isNil(t.array[high-1]) {
		return high
	}
	for high-low > 1 {
		if middle := (low + high) / 2; isNil(t.array[middle-1]) {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}

// next returns the entry after key, a nil key at the end, and false for a key that t never had.
func (t *table) next(key lua.LValue) (nextKey, value lua.LValue, ok bool) {
	i := position(key)
	fromList := isNil(key) || i > 0 && i <= len(t.array)
	for ; fromList && i < len(t.array); i++ {
		if !isNil(t.array[i]) {
			return integer(i + 1), t.array[i], true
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
		if v := t.getHashed(key); !isNil(v) {
			return key, v, true
		}
	}
	return lua.LNil, lua.LNil, true
}

// skipRemovedStart returns the place before the first key that has a value. The
// removed keys up to there become nil, whose entry in k2i remembers that place,
// so that emptying a table with t[next(t)] = nil takes linear time.
func (t *table) skipRemovedStart() int {
	place, skipped := t.k2i[lua.LNil]
	if !skipped {
		place = -1
	}
	for place+1 < len(t.keys) && isNil(t.getHashed(t.keys[place+1])) {
		place++
		delete(t.k2i, t.keys[place])
		t.keys[place], t.k2i[lua.LNil] = lua.LNil, place
	}
	return place
}
