package scripts

import (
	"slices"
	"strings"
)

// Signature is a function of the module as a language with keyword arguments calls it.
// The zero value is for a function that the definitions do not have, such as a kernel.
type Signature struct{ params []value }

// SignatureOf returns the signature for a name such as "vk.buffer" or "Buffer.read".
func SignatureOf(name string) Signature {
	all := parsed()
	d := all.find(name)
	if class, member, _ := strings.Cut(name, "."); d == nil {
		d = all.member(class, member)
	}
	if d == nil {
		return Signature{}
	}
	return Signature{d.params}
}

// Place tells where a keyword argument goes, after so many positional ones. It is the parameter of that name, or else a
// field of the parameter that lists it as an option, or else a field of the table that takes any name.
// Positions count from 0.
func (s Signature) Place(keyword string, positional int) (position int, isField bool) {
	free := s.params[min(positional, len(s.params)):]
	if i := slices.IndexFunc(free, func(p value) bool { return p.bareName() == keyword }); i >= 0 {
		return positional + i, false
	}
	listsIt := func(p value) bool {
		return slices.ContainsFunc(p.options(), func(option value) bool { return option.bareName() == keyword })
	}
	if i := slices.IndexFunc(free, listsIt); i >= 0 {
		return positional + i, true
	}
	if i := slices.IndexFunc(free, value.takesAnyName); i >= 0 {
		return positional + i, true
	}
	return max(positional, len(s.params)-1), true // where the function itself refuses the name
}

func (v value) bareName() string { return strings.TrimSuffix(v.name, "?") }

// takesAnyName tells the arguments of a kernel or of an expression from other tables.
func (v value) takesAnyName() bool { return v.bareName() == "args" }

// options returns the fields of a parameter that is a table of options, or nothing.
func (v value) options() (fields []value) {
	all := parsed()
	if class := all.find(v.typ); class != nil && all.isPlain(class) {
		return all.fieldsOf(class)
	}
	if inner, isInline := strings.CutPrefix(v.typ, "{"); isInline && strings.HasSuffix(inner, "}") {
		for _, field := range splitOutsideBrackets(inner[:len(inner)-1], ',') {
			name, typ, _ := strings.Cut(field, ":")
			fields = append(fields, value{name: strings.TrimSpace(name), typ: strings.TrimSpace(typ)})
		}
	}
	return fields
}

func splitOutsideBrackets(text string, separator byte) (parts []string) {
	depth, start := 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case strings.IndexByte("({<[", c) >= 0:
			depth++
		case strings.IndexByte(")}>]", c) >= 0:
			depth--
		case c == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}
