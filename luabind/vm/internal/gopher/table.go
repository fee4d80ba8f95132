package gopher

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

// IsNil is quicker than a comparison with lua.LNil.
func IsNil(v lua.LValue) bool {
	_, ok := v.(*lua.LNilType)
	return ok
}

// NewTable returns an empty table.
func NewTable() *lua.LTable { return &lua.LTable{Metatable: lua.LNil} }

// listed counts the values in the array.
func (t *Table) listed() (count int) {
	for _, v := range t.array {
		if !IsNil(v) {
			count++
		}
	}
	return count
}

// Position returns the positive integer that key is, or 0.
func Position(key lua.LValue) int {
	if n, ok := key.(lua.LNumber); ok && n >= 1 && n < 1<<31-1 && n == lua.LNumber(int(n)) {
		return int(n)
	}
	return 0
}

// Get is rawget.
func (t *Table) Get(key lua.LValue) lua.LValue {
	if i := Position(key); i > 0 && i <= len(t.array) {
		return t.array[i-1]
	}
	return t.getHashed(key)
}

// At is Get for a position.
func (t *Table) At(i int) lua.LValue {
	if i > 0 && i <= len(t.array) {
		return t.array[i-1]
	}
	if len(t.dict) == 0 {
		return lua.LNil
	}
	return t.getHashed(lua.LNumber(i))
}

func (t *Table) getHashed(key lua.LValue) (v lua.LValue) {
	if name, ok := key.(lua.LString); ok {
		return t.Named(string(name))
	}
	if len(t.dict) > 0 {
		v = t.dict[key]
	}
	if v == nil {
		return lua.LNil
	}
	return v
}

// Set is rawset, for a key that is neither nil nor NaN.
func (t *Table) Set(key, value lua.LValue) {
	i := Position(key)
	if i > 0 && i <= len(t.array) {
		t.array[i-1] = value
		return
	}
	// Overwriting or removing a key must not move it, since a traversal may be under way.
	if i == 0 || IsNil(value) || !IsNil(t.getHashed(key)) {
		t.setHashed(key, value)
		return
	}
	if i > len(t.array)+widestGap {
		spare := cap(t.keys) - len(t.keys)
		t.setHashed(key, value)
		if spare == 1 && len(t.keys) == cap(t.keys) { // seldom enough to stay linear
			t.absorbIfDense()
		}
		return
	}
	if i >= cap(t.array) && len(t.array) >= smallArray && t.evictIfSparse() {
		t.Set(key, value)
		return
	}
	if i > len(t.array)+1 {
		t.extend(i + 1) // a final nil makes length search for the gap
	} else {
		t.extend(i)
	}
	t.array[i-1] = value
}

// SetAt is Set for a position.
func (t *Table) SetAt(i int, value lua.LValue) {
	if i > 0 && i <= len(t.array) {
		t.array[i-1] = value
	} else {
		t.Set(Integer(i), value)
	}
}

// SetRange stores values, nils too, at the positions after offset.
func (t *Table) SetRange(offset int, values []lua.LValue) {
	t.extend(offset + len(values))
	copy(t.array[offset:], values)
}

// extend grows the array to at least size, and on for as long as dict has the next key.
func (t *Table) extend(size int) {
	if size > cap(t.array) {
		t.array = slices.Grow(t.array, max(size-len(t.array), len(t.array), 4)) // append would grow by a mere quarter
	}
	hashed := len(t.dict)
	for len(t.array) < size || len(t.dict) > 0 {
		v := t.At(len(t.array) + 1)
		if !IsNil(v) {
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
func (t *Table) absorbIfDense() {
	count, last := 0, 0
	for key := range t.dict {
		if i := Position(key); i > 0 {
			count, last = count+1, max(last, i)
		}
	}
	if last-len(t.array) <= count*slotsPerEntry {
		t.extend(last + 1)
	}
}

// evictIfSparse moves a mostly empty array, such as a queue leaves behind, to dict.
func (t *Table) evictIfSparse() bool {
	if t.listed() > len(t.array)/(4*slotsPerEntry) {
		return false
	}
	old := t.array
	kept := slices.IndexFunc(old, IsNil)
	t.array = slices.Clone(old[:kept])
	for i := kept; i < len(old); i++ {
		if !IsNil(old[i]) {
			t.setHashed(lua.LNumber(i+1), old[i])
		}
	}
	return true
}

func (t *Table) setHashed(key, value lua.LValue) {
	before := len(t.strdict) + len(t.dict)
	switch name, isName := key.(lua.LString); {
	case isName && IsNil(value):
		delete(t.strdict, string(name))
	case IsNil(value):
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
func (t *Table) listKey(key lua.LValue, others int) {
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
func (t *Table) forgetRemovedKeys() {
	live := len(t.strdict) + len(t.dict)
	if len(t.keys) <= 2*live+8 {
		return
	}
	old := t.keys
	t.keys, t.k2i = make([]lua.LValue, 0, live+4), make(map[lua.LValue]int, live)
	for _, key := range old {
		if !IsNil(t.getHashed(key)) {
			t.k2i[key], t.keys = len(t.keys), append(t.keys, key)
		}
	}
}

// Length returns a border, found as Lua finds it.
func (t *Table) Length() int {
	low, high := 0, len(t.array)
	if high == 0 || !IsNil(t.array[high-1]) {
		return high
	}
	for high-low > 1 {
		if middle := (low + high) / 2; IsNil(t.array[middle-1]) {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}

// IsFalse holds for false and nil.
func IsFalse(v lua.LValue) bool {
	b, isBool := v.(lua.LBool)
	return isBool && !bool(b) || IsNil(v)
}

// Slots returns the list, with any number of nils at its end.
func (t *Table) Slots() []lua.LValue { return t.array }

// NewList returns a table that takes over values as its list.
func NewList(values []lua.LValue) *lua.LTable {
	t := NewTable()
	Raw(t).array = slices.Clip(values)
	return t
}
