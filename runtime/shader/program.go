package shader

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// optionsLabel is the file name that the compiler gives to lines made from Options.
const optionsLabel = "vkscript-options"

// maxLabel is below the compiler's limit on the length of a string.
const maxLabel = 1000

const textPrefix = "vkscript-source-"

// textName is the file name by which a compiler knows one of a program's texts.
func textName(index int) string { return textPrefix + strconv.Itoa(index) }

// program is the files of one shader. For GLSL and HLSL it rewrites them into a set of texts that include only each
// other, so that every compiler sees the same input, and a hash of that input is an exact cache key.
type program struct {
	*request
	entry        string
	defines      string // the #define lines for Options.Defines
	missingEntry string // what to say if the shader lacks its entry point

	files    []*file // files[0] is the main source
	known    map[location]*file
	matches  map[*regexp.Regexp][]string
	stack    []*file  // the files being scanned, outermost first
	texts    []string // by index; assemble fills in those of files
	problems []string // messages for the #error lines put in place of faulty includes
}

// file is a source text as its author wrote it, with the changes that the compiler's copy gets.
type file struct {
	location
	index     int    // in program.texts
	label     string // the path, in the form that a #line directive can hold
	firstLine int
	text      string
	code      string   // text with its comments blanked
	lines     []string // of text, once an error needs one
	edits     []edit
	once      bool // has #pragma once, which the compiler lacks
}

// newProgram returns a program that has the main source alone.
func newProgram(r *request) (*program, error) {
	// texts[0] is the header, which is written last.
	p := &program{request: r, entry: cmp.Or(r.options.Entry, "main"), known: map[location]*file{}, matches: map[*regexp.Regexp][]string{}, texts: []string{""}}
	main, err := p.add(location{path: r.source.Path}, r.source.Text)
	if err != nil {
		return nil, r.fault("%v", err)
	}
	main.firstLine = max(r.source.Line, 1)
	if !r.source.Inline {
		p.known[main.identity()] = main
	}
	return p, nil
}

// gather returns a program that has all that the main source includes.
func gather(r *request) (*program, error) {
	p, err := newProgram(r)
	if err != nil {
		return nil, err
	}
	if err := p.writeDefines(); err != nil {
		return nil, err
	}
	p.scan(p.files[0])
	return p, nil
}

func (p *program) writeDefines() error {
	defines, err := defineLines(p.options.Defines)
	p.defines = lineDirective(1, optionsLabel) + defines
	return err
}

// assemble returns the texts for a compiler, which starts at the first: the main source, between before and after.
func (p *program) assemble(before, after string) []string {
	texts := slices.Clone(p.texts)
	for _, f := range p.files {
		texts[f.index] = f.rewritten()
	}
	texts[0] = before + includeLine(p.files[0].index) + "\n" + after
	return texts
}

func (p *program) add(where location, text string) (*file, error) {
	text, err := normalize(text)
	if err != nil {
		return nil, err
	}
	f := &file{location: where, index: len(p.texts), label: labelOf(where.path), firstLine: 1, text: text, code: blankComments(text)}
	p.files, p.texts = append(p.files, f), append(p.texts, "")
	return f, nil
}

// scan notes the edits for f's directives, and adds the files that it includes.
func (p *program) scan(f *file) {
	p.stack = append(p.stack, f)
	for d := range directives(f.code) {
		replacement := ""
		switch {
		case d.name == "include":
			replacement = p.include(f, d)
		case d.name == "pragma" && d.argument == "once":
			f.once = true
		default:
			continue
		}
		f.edits = append(f.edits, edit{d.start, d.end, replacement})
	}
	p.stack = p.stack[:len(p.stack)-1]
}

// namesMatching returns what the groups of a pattern match in the program's files, which must all have been added.
func (p *program) namesMatching(pattern *regexp.Regexp) []string {
	names, known := p.matches[pattern]
	if known {
		return names
	}
	for _, f := range p.files {
		for _, match := range pattern.FindAllStringSubmatch(f.code, -1) {
			names = append(names, strings.Join(match[1:], ""))
		}
	}
	p.matches[pattern] = slices.Clip(names)
	return p.matches[pattern]
}

func defineLines(defines map[string]string) (string, error) {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(defines)) {
		if macro, _, _ := strings.Cut(name, "("); !isIdentifier(macro) || strings.ContainsAny(name, "\r\n") {
			return "", fmt.Errorf("define %q is not a macro name", name)
		}
		value, err := normalize(defines[name])
		if err != nil {
			return "", fmt.Errorf("define %s: %w", name, err)
		}
		value = strings.ReplaceAll(blankComments(value), "\\\n", "")
		// The last space keeps a final backslash from joining the next line.
		lines.WriteString("#define " + name + " " + strings.ReplaceAll(value, "\n", " ") + " \n")
	}
	return lines.String(), nil
}

// rewritten returns the compiler's copy of f, in which errors and OpLine give f's own name and lines.
func (f *file) rewritten() string {
	text := lineDirective(f.firstLine, f.label) + applyEdits(f.text, f.edits) + "\n\n"
	if f.once {
		return fmt.Sprintf("#ifndef vkscript_once_%d\n#define vkscript_once_%[1]d\n%s#endif\n", f.index, text)
	}
	return text
}

func labelOf(path string) string {
	return strings.Map(func(r rune) rune {
		if r == '"' || r == '\\' || r < ' ' {
			return '_'
		}
		return r
	}, filepath.ToSlash(path[max(0, len(path)-maxLabel):]))
}

func lineDirective(line int, label string) string {
	return fmt.Sprintf("#line %d \"%s\"\n", line, label)
}
