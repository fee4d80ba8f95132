package jsondata

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/vkscript/vkscript/runtime/layout"
)

// Source shows Encode the values of a host language. It reports null as layout.ValueNil.
type Source interface {
	layout.Source
	// IsEmptyObject reports whether a table with no keys is {} and not [].
	IsEmptyObject(table any) bool
}

// Encode returns a value as indented text. Tables must be comparable, so that one that holds itself is found.
func Encode(value any, source Source) ([]byte, error) {
	var text bytes.Buffer
	e := encoder{jsontext.NewEncoder(&text, jsontext.WithIndent("  ")), source, map[any]bool{}}
	err := e.value(value)
	return text.Bytes(), err
}

type encoder struct {
	*jsontext.Encoder
	source Source
	open   map[any]bool // the tables that are being written
}

// refuse is the error for the value that would be written next.
func (e encoder) refuse(format string, args ...any) error {
	_ = e.WriteToken(jsontext.Null) // so that the pointer names this value, and not the one before
	place := "the value"
	if pointer := e.StackPointer(); pointer != "" {
		place += " at " + string(pointer)
	}
	return errors.New(place + " " + fmt.Sprintf(format, args...))
}

func (e encoder) value(value any) error {
	switch v := e.source.Inspect(value); v.Kind {
	case layout.ValueNil:
		return e.WriteToken(jsontext.Null)
	case layout.ValueBool:
		return e.WriteToken(jsontext.Bool(v.Bits != 0))
	case layout.ValueNumber:
		return e.number(v.Number)
	case layout.ValueString:
		if !utf8.ValidString(v.Text) {
			return e.refuse("is not UTF-8 text")
		}
		return e.WriteToken(jsontext.String(v.Text))
	case layout.ValueTable:
		return e.table(value, v)
	case layout.ValueObject:
		return e.refuse("is %s, and JSON holds only plain data, such as buf:read() returns", v)
	default:
		return e.refuse("is %s, and JSON holds only plain data", v)
	}
}

func (e encoder) number(x float64) error {
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return e.refuse("is %s, which JSON has no number for", layout.FormatFloat(x, layout.F64))
	case x == 0 && math.Signbit(x):
		return e.WriteValue(jsontext.Value("-0.0"))
	case x == math.Trunc(x) && math.Abs(x) < 1e21: // all its digits, since readers take it for an exact integer
		return e.WriteValue(strconv.AppendFloat(nil, x, 'f', 0, 64))
	}
	return e.WriteToken(jsontext.Float(x))
}

func (e encoder) table(table any, v layout.Value) error {
	if e.open[table] {
		return e.refuse("is a table that holds itself")
	}
	e.open[table] = true
	defer delete(e.open, table)
	positions, last := 0, 0
	err := e.source.Each(table, func(key layout.Key, _ any) error {
		if key.IsIndex && key.Index < 1 {
			last = math.MaxInt
		}
		if key.IsIndex {
			positions, last = positions+1, max(last, key.Index)
		}
		return nil
	})
	switch {
	case err != nil:
		return e.refuse("has a wrong key: %v", err)
	case positions == 0 && (v.Keys > 0 || e.source.IsEmptyObject(table)):
		return e.between(jsontext.BeginObject, jsontext.EndObject, func() error { return e.source.Each(table, e.member) })
	case positions < v.Keys || last != positions:
		return e.refuse("has numbers as keys, but is no list from 1 without gaps; use strings as keys, or vk.null for a gap")
	}
	return e.between(jsontext.BeginArray, jsontext.EndArray, func() (err error) {
		for i := 0; i < positions && err == nil; i++ {
			err = e.value(e.source.Index(table, i))
		}
		return err
	})
}

func (e encoder) member(key layout.Key, value any) error {
	if !utf8.ValidString(key.Name) {
		return fmt.Errorf("the key %q is not UTF-8 text", key.Name)
	}
	if err := e.WriteToken(jsontext.String(key.Name)); err != nil {
		return err
	}
	return e.value(value)
}

func (e encoder) between(begin, end jsontext.Token, writeItems func() error) error {
	if err := e.WriteToken(begin); err != nil {
		return err
	}
	if err := writeItems(); err != nil {
		return err
	}
	return e.WriteToken(end)
}
