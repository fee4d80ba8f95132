package shader

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// slangFront is the front end for Slang. Modules depend on their files' names, so Slang reads them itself. They are
// also found here, for the cache and for hot reload.
type slangFront struct{ *slang }

// reference matches the ways in which one file names another.
var reference = lazyPattern(`(?:\b(?:import|__import|__include|implementing)\s+([\w.]+)\s*;|(?:\bimport|\b__import|\b__include|\bimplementing|#\s*include)\s*["<]([^">\n]+)[">])`)

func (s slangFront) prepare(r *request) (job, error) {
	p, err := newProgram(r)
	if err != nil {
		return job{}, err
	}
	p.missingEntry = fmt.Sprintf("the shader has no function '%s'; the option entry names another", p.entry)
	main := p.files[0]
	folders := append([]string{filepath.Dir(main.path)}, r.options.Include...)
	for i := 0; i < len(p.files); i++ { // the list grows
		p.addReferenced(p.files[i], folders)
	}
	p.editNumThreads()

	arguments := slangArguments(r.options)
	for _, folder := range folders {
		arguments = append(arguments, "-I", location{path: folder}.identity().path)
	}
	for _, name := range slices.Sorted(maps.Keys(r.options.Defines)) {
		if !isIdentifier(name) {
			return job{}, fmt.Errorf("define %q is not a macro name", name)
		}
		arguments = append(arguments, "-D", name+"="+r.options.Defines[name])
	}
	inputs := slices.Concat([]string{s.found().identity, r.options.Entry}, arguments)
	shown := map[string]string{} // Slang names files by their absolute paths
	for _, f := range p.files {
		f.label = labelOf(f.identity().path)
		shown[f.label] = labelOf(f.path)
		inputs = append(inputs, f.path, f.rewritten())
	}
	return job{inputs: inputs, rereads: true, compile: func(ctx context.Context) (code []byte, err error) {
		build := func(path string) error {
			module, err := s.compile(ctx, p, append(arguments, "-lang", "slang", path), r.options.Entry)
			if err == nil {
				code = p.finishSlang(module).RenameFiles(shown).Code()
			}
			return err
		}
		if !r.source.Inline && len(main.edits) == 0 {
			err = build(main.identity().path)
		} else {
			err = inTempFolder([]string{main.rewritten()}, func(dir string) error { return build(filepath.Join(dir, textName(0))) })
		}
		return code, err
	}}, nil
}

// addReferenced adds every file that Slang might take for one that from names. Too many do no harm.
func (p *program) addReferenced(from *file, folders []string) {
	for _, match := range reference().FindAllStringSubmatch(from.code, -1) {
		name := match[2] + strings.ReplaceAll(match[1], ".", "/")
		names := []string{name}
		if !strings.HasPrefix(match[0], "#") {
			name = strings.TrimSuffix(name, ".slang")
			hyphenated := strings.ReplaceAll(name, "_", "-")
			names = []string{name + ".slang", hyphenated + ".slang", name + ".slang-module", hyphenated + ".slang-module"}
		}
		for _, folder := range append([]string{filepath.Dir(from.path)}, folders...) {
			for _, name := range names {
				if !filepath.IsAbs(name) {
					name = join(folder, name)
				}
				p.addIfThere(location{path: name})
			}
		}
	}
}

func (p *program) addIfThere(where location) {
	if _, tried := p.known[where.identity()]; tried {
		return
	}
	p.known[where.identity()] = nil
	text, err := p.read(where.path)
	if err != nil {
		return
	}
	if strings.ContainsRune(text, 0) { // a compiled module counts by its hash
		text = fmt.Sprintf("%x", p.stamps[where.identity().path])
	}
	p.known[where.identity()], _ = p.add(where, text) // which refuses only zero bytes
}
