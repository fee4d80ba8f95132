package scripts

import (
	"fmt"
	"slices"
	"strings"
)

const stubsHeader = `# Written by "vkscript bridge --stubs" from the type definitions of the vk module.
import builtins as _b
import os as _os
import typing as _t

from ._objects import Object as _Object, Table as _Table
from ._session import Connection as _Connection
`

var pythonKeywords = strings.Fields("and as assert async await break class continue def del elif else except finally for from " +
	"global if import in is lambda nonlocal not or pass raise return try while with yield")

// PythonStubs returns the module's types as a .pyi file.
func PythonStubs() string {
	all, text := parsed(), stubsHeader
	for _, d := range all {
		if !d.function && d.alias == "" {
			text += all.pythonClass(d)
		}
	}
	return text
}

func (all definitions) pythonClass(class *definition) string {
	name, base := class.name, "_Object"
	if name == "vk" {
		name, base = "Module", "_Connection"
	} else if all.isPlain(class) && len(class.fields) > 0 {
		base = "_Table"
	}
	text := fmt.Sprintf("\nclass %s(%s):\n%s", name, base, docstring("    ", class.doc))
	var seen []string
	for _, field := range all.fieldsOf(class) {
		// A table's position is no attribute, and a dict keeps three names for its methods.
		if name := pythonName(field.bareName()); name[0] != '[' && !slices.Contains(append(seen, "values", "items", "keys"), name) {
			seen, text = append(seen, name), text+fmt.Sprintf("    %s: %s\n", name, all.pythonType(field.typ, false))
		}
	}
	for _, method := range all.methodsOf(class) {
		if !slices.Contains(seen, method) {
			seen, text = append(seen, method), text+all.pythonMethod(method, all.member(class.name, method))
		}
	}
	return text
}

func (all definitions) pythonMethod(name string, d *definition) string {
	params, keywords, rest := []string{"self"}, []string{}, ""
	taken, optional := map[string]bool{}, false
	for _, param := range d.params {
		taken[param.bareName()] = true
	}
	for i, param := range d.params {
		typ := all.pythonType(param.typ, true)
		if name == "array" && i < 2 { // a NumPy array may stand for both the type and the values
			typ, optional = "_t.Any", i > 0
		} else if param.name == "path" {
			typ += " | _os.PathLike[_b.str]"
		}
		optional = optional || param.name != param.bareName() || param.takesAnyName() || param.options() != nil
		switch {
		case param.name == "...":
			params = append(params, "*values: "+typ)
		case optional:
			params = append(params, fmt.Sprintf("%s: %s | None = ...", pythonName(param.bareName()), typ))
		default:
			params = append(params, pythonName(param.name)+": "+typ)
		}
		for _, option := range param.options() {
			if !taken[option.bareName()] {
				taken[option.bareName()] = true
				keywords = append(keywords, fmt.Sprintf("%s: %s | None = ...", pythonName(option.bareName()), all.pythonType(option.typ, true)))
			}
		}
		if param.takesAnyName() {
			rest = ", **by_name: _t.Any"
		}
	}
	if len(keywords) > 0 {
		params = append(append(params, "*"), keywords...)
	}
	return fmt.Sprintf("    def %s(%s%s) -> %s:\n%s", pythonName(name), strings.Join(params, ", "), rest, all.pythonResult(d), docstring("        ", d.doc))
}

func (all definitions) pythonResult(d *definition) string {
	switch {
	case strings.HasSuffix(d.name, ".bytes"):
		return "_b.bytes"
	case len(d.results) == 0:
		return "None"
	case len(d.results) > 1: // a tuple, unless the later ones are left out
		return "_t.Any"
	}
	return all.pythonType(d.results[0].typ, false)
}

// pythonType translates a type. One that is given may be of more kinds than one that is returned.
func (all definitions) pythonType(typ string, given bool) string {
	if choices := splitOutsideBrackets(typ, '|'); len(choices) > 1 && !strings.HasPrefix(typ, "fun(") {
		for i, choice := range choices {
			choices[i] = all.pythonType(choice, given)
		}
		if given {
			return strings.Join(choices, " | ")
		} else if len(slices.Compact(choices)) == 1 {
			return choices[0]
		}
		return "_t.Any" // a union would have to be narrowed at every use
	}
	item, isList := strings.CutSuffix(typ, "[]")
	plain := map[string]string{"integer": "_b.int", "number": "_b.float", "string": "_b.str", "boolean": "_b.bool"}
	switch d := all.find(typ); {
	case plain[typ] != "":
		return plain[typ]
	case strings.HasPrefix(typ, "fun("):
		return "_t.Callable[..., _t.Any]"
	case isList && given:
		return "_t.Sequence[" + all.pythonType(strings.Trim(item, "()"), given) + "]"
	case isList:
		return "_b.list[" + all.pythonType(strings.Trim(item, "()"), given) + "]"
	case strings.HasPrefix(typ, `"`) && given:
		return "_t.Literal[" + typ + "]"
	case strings.HasPrefix(typ, `"`):
		return "_b.str"
	case d != nil && d.alias != "":
		return all.pythonType(d.alias, given)
	case d != nil && (!given || !all.isPlain(d) || len(d.fields) == 0): // a plain table is given as any dict
		return d.name
	}
	return "_t.Any"
}

// pythonName puts an underscore after a name that Python keeps for itself.
func pythonName(name string) string {
	if slices.Contains(pythonKeywords, name) {
		return name + "_"
	}
	return name
}

func docstring(indent, doc string) string {
	doc = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", "\n"+indent).Replace(doc)
	return indent + `"""` + doc + `"""` + "\n"
}
