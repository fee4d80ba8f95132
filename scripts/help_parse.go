package scripts

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// Types holds the folder types: the vk module's definitions for lua-language-server.
//
//go:embed types
var Types embed.FS

// typeFiles gives the order in which the topics are listed.
var typeFiles = []string{"buffers", "images", "kernels", "vk", "recorders", "sync", "files", "library", "live", "preview", "measure"}

// value is a parameter, a result or a field.
type value struct{ name, typ, doc string }

// definition is a function, a class or an alias.
type definition struct {
	name     string // "vk.buffer", "Buffer.read" or "Buffer"
	topic    string
	doc      string
	params   []value
	results  []value
	function bool
	parents  []string
	fields   []value
	alias    string // the type that the name stands for
}

type definitions []*definition

var parsed = sync.OnceValue(func() (all definitions) {
	for _, name := range typeFiles {
		text, _ := fs.ReadFile(Types, "types/"+name+".lua") // the tests read each of them
		all = append(all, parseTypes(strings.ReplaceAll(string(text), "\r\n", "\n"))...)
	}
	return all
})

func (all definitions) find(name string) *definition {
	if i := slices.IndexFunc(all, func(d *definition) bool { return d.name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// parseTypes reads the annotations that the files use. Blank lines part definitions, and the first has the topic.
func parseTypes(text string) (list definitions) {
	blocks := strings.Split(text, "\n\n")
	topic := strings.TrimPrefix(strings.Split(blocks[0], "\n")[1], "-- ")
	for _, block := range blocks[1:] {
		d := &definition{topic: topic}
		for line := range strings.SplitSeq(strings.ReplaceAll(block, "\n---|", "|"), "\n") {
			d.parseLine(line)
		}
		if d.name != "" {
			list = append(list, d)
		}
	}
	return list
}

func (d *definition) parseLine(line string) {
	switch tag, rest, _ := strings.Cut(line, " "); tag {
	case "function":
		name, _, _ := strings.Cut(rest, "(")
		d.name, d.function = strings.Replace(name, ":", ".", 1), true
	case "---@param":
		if param := parseValue(rest); param.name != "self" {
			d.params = append(d.params, param)
		}
	case "---@return":
		d.results = append(d.results, parseValue(" "+rest))
	case "---@field":
		d.fields = append(d.fields, parseValue(rest))
	case "---@class":
		names := strings.FieldsFunc(withoutPrefix(rest), func(r rune) bool { return strings.ContainsRune(":, ", r) })
		d.name, d.parents = names[0], names[1:]
	case "---@alias":
		rest = withoutPrefix(rest)
		end := strings.IndexAny(rest, " |")
		d.name, d.alias = rest[:end], rest[end+1:]
	default:
		if doc, isDoc := strings.CutPrefix(line, "---"); isDoc && !strings.HasPrefix(doc, "@") {
			d.doc = strings.TrimPrefix(d.doc+"\n"+doc, "\n")
		}
	}
}

// parseValue reads "name type description". The type ends at a space that is in no bracket and follows no colon.
func parseValue(text string) value {
	name, text, _ := strings.Cut(text, " ")
	end := 0
	for depth := 0; end < len(text) && (text[end] != ' ' || depth > 0 || text[end-1] == ':'); end++ {
		if strings.IndexByte("({<[", text[end]) >= 0 {
			depth++
		} else if strings.IndexByte(")}>]", text[end]) >= 0 {
			depth--
		}
	}
	return value{name, withoutPrefix(text[:end]), strings.TrimLeft(text[end:], " #")}
}

// withoutPrefix drops the "vk." that keeps the classes apart from those of an editor's other libraries.
func withoutPrefix(types string) string { return strings.ReplaceAll(types, "vk.", "") }
