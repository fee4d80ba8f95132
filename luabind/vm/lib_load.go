package vm

// The ways in which a script loads code, which all lead to VM.load.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// modules is what require knows.
type modules struct {
	library, loaded *lua.LTable       // package and package.loaded
	origins         map[string]string // the file that a name in loaded came from
	underWay        map[string]bool
}

func (vm *VM) openLoading() {
	library := vm.L.GetGlobal("package").(*lua.LTable)
	vm.modules = modules{library, library.RawGetString("loaded").(*lua.LTable), map[string]string{}, map[string]bool{}}
	vm.loaded.RawSetString("package", library)
	vm.fill(vm.L.G.Global, builtins{
		"dofile": baseDoFile, "load": baseLoad, "loadfile": baseLoadFile, "loadstring": baseLoad, "require": baseRequire,
	})
	loaders := []lua.LValue{vm.newFunction(searchPreload), vm.newFunction(searchFiles)}
	if vm.options.NoSystem {
		loaders = loaders[:1]
		vm.L.SetGlobal("dofile", lua.LNil)
		vm.L.SetGlobal("loadfile", lua.LNil)
	}
	library.RawSetString("loaders", NewList(loaders))
}

// baseLoad is load(string | reader, name?, mode?, environment?).
func baseLoad(t *thread) int {
	source, isText := toText(t.arg(1))
	name := t.optionalString(2, source)
	if !isText {
		reader := typedArg[*lua.LFunction](t, 1)
		name = t.optionalString(2, "=(load)")
		if failure := t.protect(t.reg.top, func() { source = t.readChunk(reader) }, nil); failure != nil {
			return t.pushLoaded(nil, failure)
		}
	}
	fn, err := t.vm.load(source, chunkName(name), stringCode)
	if err == nil && !t.absent(4) {
		fn.Env = typedArg[*lua.LTable](t, 4)
	}
	return t.pushLoaded(fn, err)
}

func (t *thread) readChunk(reader *lua.LFunction) string {
	source := builder{t: t}
	for {
		v := t.call1(reader)
		piece, ok := toText(v)
		if !ok && !isNil(v) {
			t.fail("reader function must return a string")
		}
		if piece == "" {
			return source.String()
		}
		source.add(piece)
	}
}

// chunkName returns what messages call a chunk that a script has named.
func chunkName(name string) string {
	const longest = 43
	if strings.HasPrefix(name, "=") || strings.HasPrefix(name, "@") {
		return name[1:]
	}
	if end := min(span(name, func(c byte) bool { return c != '\n' && c != '\r' }), longest); end < len(name) {
		name = name[:end] + "..."
	}
	return `[string "` + name + `"]`
}

func (t *thread) pushLoaded(fn *lua.LFunction, err error) int {
	t.checkHalt()
	if err != nil {
		return t.push(lua.LNil, lua.LString(err.Error()))
	}
	if fn.Env == t.vm.L.Env {
		fn.Env = t.Env
	}
	return t.push(fn)
}

// loadArgument compiles the file that the first argument names, or else standard input.
func (t *thread) loadArgument() (*lua.LFunction, error) {
	if !t.absent(1) {
		return t.vm.LoadFile(t.stringArg(1))
	}
	source := builder{t: t}
	if _, err := t.vm.stdin.WriteTo(&source); err != nil {
		return nil, err
	}
	return t.vm.Load(source.String(), "stdin")
}

func baseLoadFile(t *thread) int { return t.pushLoaded(t.loadArgument()) }

func baseDoFile(t *thread) int {
	fn, err := t.loadArgument()
	if err != nil {
		Raise(t.L, err)
	}
	t.L.SetTop(0)
	t.push(fn)
	t.callTop(0, lua.MultRet)
	return t.argCount()
}

func baseRequire(t *thread) int {
	name := t.stringArg(1)
	key := t.moduleKey(name)
	loaded := t.vm.loaded
	if v := loaded.RawGetString(key); !isFalse(v) {
		return t.push(v)
	}
	if t.vm.underWay[key] {
		t.fail("module '%s' requires itself, directly or through others", name)
	}
	var loader lua.LValue
	if key == name {
		delete(t.vm.origins, name)
		loader = t.findLoader(name)
	} else {
		loader = t.mustLoadFile(t.fileBesideCaller(name))
	}
	t.vm.underWay[key] = true
	defer delete(t.vm.underWay, key)
	if v := t.call1(loader, lua.LString(name)); !isNil(v) {
		loaded.RawSetString(key, v)
	} else if isNil(loaded.RawGetString(key)) {
		loaded.RawSetString(key, lua.LTrue)
	}
	return t.push(loaded.RawGetString(key))
}

// moduleKey returns the key of a module in package.loaded. That is its name,
// unless a file in another folder has taken the name: then it is its path.
func (t *thread) moduleKey(name string) string {
	if origin, taken := t.vm.origins[name]; taken {
		if own := t.fileBesideCaller(name); own != "" && identity(own) != origin {
			return identity(own)
		}
	}
	return name
}

// identity spells all paths to one file alike.
func identity(path string) string {
	for _, resolve := range []func(string) (string, error){filepath.Abs, filepath.EvalSymlinks} {
		if resolved, err := resolve(path); err == nil {
			path = resolved
		}
	}
	return path
}

func (t *thread) findLoader(name string) lua.LValue {
	loaders, ok := t.vm.library.RawGetString("loaders").(*lua.LTable)
	if !ok {
		t.fail("'package.loaders' must be a table")
	}
	tried := ""
	for _, searcher := range slices.Clone(List(loaders)) {
		switch found := t.call1(searcher, lua.LString(name)).(type) {
		case *lua.LFunction:
			return found
		case lua.LString:
			tried += string(found)
		}
	}
	t.fail("module '%s' not found:%s", name, tried)
	return nil
}

func searchPreload(t *thread) int {
	name := t.stringArg(1)
	if loader := t.index(t.vm.library.RawGetString("preload"), lua.LString(name)); !isNil(loader) {
		return t.push(loader)
	}
	return t.pushString("\n\tno field package.preload['" + name + "']")
}

// searchFiles looks beside the calling file, then beside the files that called that one, then along package.path.
func searchFiles(t *thread) int {
	name, tried := t.stringArg(1), ""
	var candidates []string
	for _, folder := range t.callerFolders() {
		candidates = append(candidates, moduleFiles(folder, name)...)
	}
	templates, _ := toText(t.vm.library.RawGetString("path"))
	for template := range strings.SplitSeq(templates, ";") {
		path := filepath.Clean(strings.ReplaceAll(template, "?", modulePath(name)))
		if template != "" && !slices.Contains(candidates, path) {
			candidates = append(candidates, path)
		}
	}
	for _, path := range candidates {
		if isFile(path) {
			t.vm.origins[name] = identity(path)
			return t.push(t.mustLoadFile(path))
		}
		t.vm.options.OnFile(path)
		tried += "\n\tno file '" + path + "'"
	}
	return t.pushString(tried)
}

func (t *thread) mustLoadFile(path string) *lua.LFunction {
	fn, err := t.vm.LoadFile(path)
	if err != nil {
		Raise(t.L, err)
	}
	return fn
}

// callerFolders lists the folders of the user's files that are running, innermost first.
func (t *thread) callerFolders() (folders []string) {
	for _, f := range t.userFrames(t.currentFrame) {
		if folder := filepath.Dir(f.Fn.Proto.SourceName); f.Fn.Proto.IsVarArg&stringCode == 0 && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// fileBesideCaller returns the file of a module in the calling file's folder, or "".
func (t *thread) fileBesideCaller(name string) string {
	if folders := t.callerFolders(); len(folders) > 0 {
		for _, path := range moduleFiles(folders[0], name) {
			if isFile(path) {
				return path
			}
		}
	}
	return ""
}

func moduleFiles(folder, name string) []string {
	base := filepath.Join(folder, modulePath(name))
	return []string{base + ".lua", filepath.Join(base, "init.lua")}
}

// modulePath turns the dots of a name into separators, except those of a leading ./ or ../.
func modulePath(name string) string {
	rest := strings.TrimLeft(name, "./")
	return filepath.FromSlash(name[:len(name)-len(rest)] + strings.ReplaceAll(rest, ".", "/"))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
