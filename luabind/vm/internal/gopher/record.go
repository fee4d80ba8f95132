package gopher

// A record is a table of a few names that is filled, read by a Go function and emptied, again and again. Hashing would
// take longer than all of that, so it keeps name, value, name, value in the list keys. Only a record has keys and no k2i.
// Get, Each and Count know it, and gopher-lua's own methods take it for empty.

import lua "github.com/yuin/gopher-lua"

// NewRecord returns an empty record.
func NewRecord() *lua.LTable {
	t := NewTable()
	Raw(t).keys = make([]lua.LValue, 0, 8)
	return t
}

func (t *Table) isRecord() bool { return t.k2i == nil && t.keys != nil }

// AddField gives a record a name that it does not have.
func (t *Table) AddField(name, value lua.LValue) {
	if !IsNil(value) {
		t.keys = append(t.keys, name, value)
	}
}

// Fields returns a record's names and values in turn.
func (t *Table) Fields() []lua.LValue { return t.keys }

// ClearFields empties a record.
func (t *Table) ClearFields() {
	clear(t.keys)
	t.keys = t.keys[:0]
}

// Named is Get for a string.
func (t *Table) Named(name string) lua.LValue {
	if t.isRecord() {
		for i := 0; i < len(t.keys); i += 2 {
			if key, _ := t.keys[i].(lua.LString); string(key) == name {
				return t.keys[i+1]
			}
		}
	} else if v := t.strdict[name]; v != nil {
		return v
	}
	return lua.LNil
}
