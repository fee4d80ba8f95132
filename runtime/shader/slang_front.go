package shader

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/spirv"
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
	exports, externs, err := p.setExterns()
	if err != nil {
		return job{}, err
	}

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
	inputs := slices.Concat([]string{s.found().identity, r.options.Entry, exports}, arguments)
	shown := map[string]string{} // Slang names files by their absolute paths
	for _, f := range p.files {
		f.label = labelOf(f.identity().path)
		shown[f.label] = labelOf(f.path)
		inputs = append(inputs, f.path, f.rewritten())
	}
	return job{inputs: inputs, rereads: true, compile: func(ctx context.Context) ([]byte, error) {
		module, err := s.compileMain(ctx, p, append(arguments, "-lang", "slang"), exports)
		if err != nil {
			return nil, err
		}
		editor := p.finishSlang(module).RenameFiles(shown).AddFixedConstants(externs)
		if r.options.Entry != "" { // Slang leaves out generic arguments
			editor.RenameEntry(r.options.Entry)
		}
		return editor.Code(), nil
	}}, nil
}

// compileMain gives Slang the main source's own file, or a copy where that needs changes.
func (s slangFront) compileMain(ctx context.Context, p *program, arguments []string, exports string) (module *spirv.Module, err error) {
	main := p.files[0]
	functions, macros := p.standInsOf(slangStandIns)
	for _, f := range p.files[1:] {
		if macros != "" && f.calls(msad4.name) {
			return nil, p.fault("Slang's msad4 gives wrong sums, and is mended only in the main file; define your own in %s", f.path)
		}
	}
	after := functions + exports
	isChanged, hasByteBuffers := p.source.Inline || len(main.edits) > 0 || after != "", len(p.namesMatching(byteBuffer())) > 0
	if !isChanged && !hasByteBuffers {
		return s.compile(ctx, p, p.options.Entry, append(arguments, main.identity().path), nil)
	}
	retyped := *main
	edits, names := p.retypeUnused()
	retyped.edits = slices.Concat(main.edits, edits)
	texts := []string{macros + main.rewritten() + after, macros + retyped.rewritten() + after + p.byteBufferKeeper(names)}
	err = inTempFolder(texts, func(dir string) error {
		path := main.identity().path
		if isChanged {
			path = filepath.Join(dir, textName(0))
		}
		arguments = slices.Clip(arguments)
		module, err = s.compile(ctx, p, p.options.Entry, append(arguments, path), append(arguments, filepath.Join(dir, textName(1))))
		return err
	})
	return module, err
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
