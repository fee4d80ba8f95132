package luabind

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/spell"
)

// options is a table of options, which may be absent. Its methods unpack one option each, as those of call do.
type options struct {
	c     call
	table *lua.LTable
}

// options unpacks nothing, or a table with only the known keys.
func (c call) options(value lua.LValue, known ...string) options {
	if value == lua.LNil {
		return options{c: c}
	}
	table := c.table("options", value)
	vm.Each(table, func(key, _ lua.LValue) {
		name, named := key.(lua.LString)
		if !named {
			c.failf("options go by name, as in {%s = ...}, but one has the key %s", known[0], keyText(key))
		}
		if !slices.Contains(known, string(name)) {
			c.check(spell.Unknown("option", string(name), known))
		}
	})
	return options{c, table}
}

func (o options) get(name string) lua.LValue {
	if o.table == nil {
		return lua.LNil
	}
	return vm.Named(o.table, name)
}

func (o options) has(name string) bool { return o.get(name) != lua.LNil }

func (o options) text(name string) string { return o.c.optionalText(name, o.get(name)) }

func (o options) texts(name string) []string { return o.c.texts(name, o.get(name)) }

func (o options) flag(name string) bool { return o.c.flag(name, o.get(name)) }

func (o options) choice(name string, names []string) int { return o.c.choice(name, o.get(name), names) }

func (o options) count(name string, fallback int) int {
	return o.c.optionalCount(name, o.get(name), fallback)
}

// number is 0 where the option is left out.
func (o options) number(name string) float64 {
	if !o.has(name) {
		return 0
	}
	return o.c.number(name, o.get(name))
}

// positive is a count from 1, or 0 where the option is left out.
func (o options) positive(name string) int {
	if value := o.get(name); value == lua.LNumber(0) {
		o.c.expected(name, "at least 1", value)
	}
	return o.count(name, 0)
}

// character is 0 where the option is left out.
func (o options) character(name string) rune {
	if !o.has(name) {
		return 0
	}
	text := []rune(o.text(name))
	if len(text) != 1 {
		o.c.expected(name, "one character", o.get(name))
	}
	return text[0]
}

// givenCount and givenNumber are for options where 0 differs from nothing, which is nil.
func (o options) givenCount(name string) *int {
	if !o.has(name) {
		return nil
	}
	return new(o.count(name, 0))
}

func (o options) givenNumber(name string) *float64 {
	if !o.has(name) {
		return nil
	}
	return new(o.number(name))
}
