package shader

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/vkscript/vkscript/runtime/spell"
)

const (
	maxIncludeDepth = 64
	builtinFolder   = "vkscript/"
	// problemMarker and a position in program.problems make the text of an #error line.
	problemMarker = "vkscript_problem_"
)

// location is a file on disk, or in Config.Builtin.
type location struct {
	path    string
	builtin bool
}

// identity is equal for two spellings of one path.
func (l location) identity() location {
	if absolute, err := filepath.Abs(l.path); err == nil && !l.builtin {
		l.path = absolute
	}
	return l
}

// include returns the line to put in place of an #include in from. Only the compiler knows whether an #if
// turns the line off, so a faulty include becomes an #error line and not an error.
func (p *program) include(from *file, d directive) string {
	target, err := p.resolve(from, d.argument)
	if err != nil {
		return p.errorLine(err.Error())
	}
	start := slices.Index(p.stack, target)
	if start < 0 {
		return includeLine(target.index)
	}
	// Include guards make a cycle harmless. It is endless only if this line is reached from within itself.
	var cycle []string
	for _, f := range p.stack[start:] {
		cycle = append(cycle, f.path)
	}
	problem := lineDirective(from.firstLine+d.line, from.label) +
		p.errorLine("includes form a cycle: "+strings.Join(append(cycle, target.path), " -> "))
	p.texts = append(p.texts, fmt.Sprintf(
		"#ifdef vkscript_inside_%d\n%s\n#else\n#define vkscript_inside_%[1]d\n%[3]s\n#undef vkscript_inside_%[1]d\n#endif\n",
		len(p.texts), problem, includeLine(target.index)))
	return includeLine(len(p.texts) - 1)
}

func includeLine(index int) string { return `#include "` + textName(index) + `"` }

func (p *program) errorLine(message string) string {
	p.problems = append(p.problems, message)
	return fmt.Sprintf("#error %s%d", problemMarker, len(p.problems)-1)
}

// resolve returns the file that an #include names, reading and scanning it the first time.
func (p *program) resolve(from *file, argument string) (*file, error) {
	quoted := strings.HasPrefix(argument, `"`) && strings.HasSuffix(argument, `"`)
	angled := strings.HasPrefix(argument, "<") && strings.HasSuffix(argument, ">")
	if len(argument) < 3 || !quoted && !angled {
		return nil, fmt.Errorf(`#include takes "FILE" or <FILE>, got '%s'`, argument)
	}
	name := strings.ReplaceAll(argument[1:len(argument)-1], `\`, "/")
	places := p.searchPath(from, name, quoted)
	for _, where := range places {
		if f := p.known[where.identity()]; f != nil {
			return f, nil
		}
		text, err := p.readLocation(where)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) {
			continue
		}
		if err == nil && len(p.stack) > maxIncludeDepth {
			err = fmt.Errorf("includes nest deeper than the limit of %d", maxIncludeDepth)
		}
		var f *file
		if err == nil {
			f, err = p.add(where, text)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot include %s: %w", argument, err)
		}
		p.known[where.identity()] = f
		p.scan(f)
		return f, nil
	}
	return nil, p.notFound(argument, places)
}

// searchPath lists the places where name may be, in order.
func (p *program) searchPath(from *file, name string, quoted bool) []location {
	if filepath.IsAbs(name) {
		return []location{{path: name}}
	}
	var places []location
	if quoted && from.builtin {
		places = append(places, location{path.Join(path.Dir(from.path), name), true})
	} else if quoted {
		places = append(places, location{path: join(filepath.Dir(from.path), name)})
	}
	if p.builtin != nil && strings.HasPrefix(name, builtinFolder) {
		places = append(places, location{path.Clean(name), true})
	}
	for _, dir := range p.options.Include {
		places = append(places, location{path: join(dir, name)})
	}
	return places
}

// join is filepath.Join, except that ".." leaves a linked folder the way the system does.
func join(dir, name string) string {
	joined := filepath.Join(dir, name)
	if !strings.Contains(name, "..") {
		return joined
	}
	folder, base := path.Split(name)
	actual, err := filepath.EvalSymlinks(dir + string(filepath.Separator) + folder)
	if lexical, _ := filepath.EvalSymlinks(filepath.Dir(joined)); err != nil || actual == lexical {
		return joined
	}
	return filepath.Join(actual, base)
}

func (p *program) notFound(argument string, places []location) error {
	if len(places) == 0 {
		return fmt.Errorf(`cannot find include %s: no include folder is set, and only #include "FILE" looks beside the shader`, argument)
	}
	var tried []string
	hint := ""
	for _, where := range places {
		tried = append(tried, where.path)
		if near := spell.Nearest(filepath.Base(where.path), p.neighbours(where)); near != "" && hint == "" {
			hint = fmt.Sprintf("; did you mean '%s'?", near)
		}
	}
	return fmt.Errorf("cannot find include %s (looked for %s)%s", argument, strings.Join(tried, ", "), hint)
}

// neighbours lists the files in the folder of where.
func (p *program) neighbours(where location) []string {
	var listing []fs.DirEntry
	if where.builtin {
		listing, _ = fs.ReadDir(p.builtin, path.Dir(where.path))
	} else {
		listing, _ = os.ReadDir(filepath.Dir(where.path))
	}
	var names []string
	for _, entry := range listing {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (p *program) readLocation(where location) (string, error) {
	if !where.builtin {
		return p.read(where.path)
	}
	data, err := fs.ReadFile(p.builtin, where.path)
	return string(data), err
}
