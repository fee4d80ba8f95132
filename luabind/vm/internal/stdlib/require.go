package stdlib

// The ways in which a script loads code, which all lead to Library.load.

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

// modules is what require knows.
type modules struct {
	library, loaded *lua.LTable       // package and package.loaded
	origins         map[string]string // the file that a name in loaded came from
	underWay        map[string]bool
}

func (std *Library) openLoading() {
	library := std.L.GetGlobal("package").(*lua.LTable)
	std.modules = modules{library, library.RawGetString("loaded").(*lua.LTable), map[string]string{}, map[string]bool{}}
	std.loaded.RawSetString("package", library)
	std.fill(std.L.G.Global, builtins{
		"dofile": baseDoFile, "load": baseLoad, "loadfile": baseLoadFile, "loadstring": baseLoad, "require": baseRequire,
	})
	loaders := []lua.LValue{std.newFunction(searchPreload), std.newFunction(searchFiles)}
	if std.options.NoSystem {
		loaders = loaders[:1]
		std.L.SetGlobal("dofile", lua.LNil)
		std.L.SetGlobal("loadfile", lua.LNil)
	}
	library.RawSetString("loaders", gopher.NewList(loaders))
}

// baseLoad is load(string | reader, name?, mode?, environment?).
func baseLoad(t call) int {
	source, isText := scalar.ToText(t.arg(1))
	name := t.optionalString(2, source)
	if !isText {
		reader := typedArg[*lua.LFunction](t, 1)
		name = t.optionalString(2, "=(load)")
		if failure := t.Protect(t.Reg.Top, func() { source = t.readChunk(reader) }, nil); failure != nil {
			return t.pushLoaded(nil, failure)
		}
	}
	fn, err := t.std.load(source, chunkName(name), gopher.StringCode)
	if err == nil && !t.absent(4) {
		fn.Env = typedArg[*lua.LTable](t, 4)
	}
	return t.pushLoaded(fn, err)
}

func (t call) readChunk(reader *lua.LFunction) string {
	source := t.NewBuilder()
	for {
		v := t.Call1(reader)
		piece, ok := scalar.ToText(v)
		if !ok && !gopher.IsNil(v) {
			t.Fail("reader function must return a string")
		}
		if piece == "" {
			return source.String()
		}
		source.Add(piece)
	}
}

// chunkName returns what messages call a chunk that a script has named.
func chunkName(name string) string {
	const longest = 43
	if strings.HasPrefix(name, "=") || strings.HasPrefix(name, "@") {
		return name[1:]
	}
	if end := min(scalar.Span(name, func(c byte) bool { return c != '\n' && c != '\r' }), longest); end < len(name) {
		name = name[:end] + "..."
	}
	return `[string "` + name + `"]`
}

func (t call) pushLoaded(fn *lua.LFunction, err error) int {
	t.CheckHalt()
	if err != nil {
		return t.Push(lua.LNil, lua.LString(err.Error()))
	}
	if fn.Env == t.std.L.Env {
		fn.Env = t.Env
	}
	return t.Push(fn)
}

// loadArgument compiles the file that the first argument names, or else standard input.
func (t call) loadArgument() (*lua.LFunction, error) {
	if !t.absent(1) {
		return t.std.LoadFile(t.stringArg(1))
	}
	source := t.NewBuilder()
	if _, err := t.std.stdin.WriteTo(&source); err != nil {
		return nil, err
	}
	return t.std.Load(source.String(), "stdin")
}

func baseLoadFile(t call) int { return t.pushLoaded(t.loadArgument()) }

func baseDoFile(t call) int {
	fn, err := t.loadArgument()
	if err != nil {
		interp.Raise(t.L, err)
	}
	t.L.SetTop(0)
	t.Push(fn)
	t.CallTop(0, lua.MultRet)
	return t.argCount()
}

func baseRequire(t call) int {
	name := t.stringArg(1)
	key := t.moduleKey(name)
	loaded := t.std.loaded
	if v := loaded.RawGetString(key); !gopher.IsFalse(v) {
		return t.Push(v)
	}
	if t.std.underWay[key] {
		t.Fail("module '%s' requires itself, directly or through others", name)
	}
	var loader lua.LValue
	if key == name {
		delete(t.std.origins, name)
		loader = t.findLoader(name)
	} else {
		loader = t.mustLoadFile(t.fileBesideCaller(name))
	}
	t.std.underWay[key] = true
	defer delete(t.std.underWay, key)
	v := t.Call1(loader, lua.LString(name))
	if !gopher.IsNil(v) {
		loaded.RawSetString(key, v)
	} else if gopher.IsNil(loaded.RawGetString(key)) {
		loaded.RawSetString(key, lua.LTrue)
	}
	return t.Push(loaded.RawGetString(key))
}

// moduleKey returns the key of a module in package.loaded. That is its name,
// unless a file in another folder has taken the name: then it is its path.
func (t call) moduleKey(name string) string {
	if origin, taken := t.std.origins[name]; taken {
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

func (t call) findLoader(name string) lua.LValue {
	loaders, ok := t.std.library.RawGetString("loaders").(*lua.LTable)
	if !ok {
		t.Fail("'package.loaders' must be a table")
	}
	tried := ""
	for _, searcher := range slices.Clone(gopher.Raw(loaders).Slots()[:loaders.Len()]) {
		switch found := t.Call1(searcher, lua.LString(name)).(type) {
		case *lua.LFunction:
			return found
		case lua.LString:
			tried += string(found)
		}
	}
	t.Fail("module '%s' not found:%s", name, tried)
	return nil
}

func searchPreload(t call) int {
	name := t.stringArg(1)
	if loader := t.Index(t.std.library.RawGetString("preload"), lua.LString(name)); !gopher.IsNil(loader) {
		return t.Push(loader)
	}
	return t.pushString("\n\tno field package.preload['" + name + "']")
}

// searchFiles looks beside the calling file, then beside the files that called that one, then along package.path.
func searchFiles(t call) int {
	name, tried := t.stringArg(1), ""
	var candidates []string
	for _, folder := range t.callerFolders() {
		candidates = append(candidates, moduleFiles(folder, name)...)
	}
	templates, _ := scalar.ToText(t.std.library.RawGetString("path"))
	for template := range strings.SplitSeq(templates, ";") {
		path := filepath.Clean(strings.ReplaceAll(template, "?", modulePath(name)))
		if template != "" && !slices.Contains(candidates, path) {
			candidates = append(candidates, path)
		}
	}
	for _, path := range candidates {
		if isFile(path) {
			t.std.origins[name] = identity(path)
			return t.Push(t.mustLoadFile(path))
		}
		t.std.options.OnFile(path)
		tried += "\n\tno file '" + path + "'"
	}
	return t.pushString(tried)
}

func (t call) mustLoadFile(path string) *lua.LFunction {
	fn, err := t.std.LoadFile(path)
	if err != nil {
		interp.Raise(t.L, err)
	}
	return fn
}

// callerFolders lists the folders of the user's files that are running, innermost first.
func (t call) callerFolders() (folders []string) {
	for _, f := range t.UserFrames(t.CurrentFrame) {
		if folder := filepath.Dir(f.Fn.Proto.SourceName); f.Fn.Proto.IsVarArg&gopher.StringCode == 0 && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// fileBesideCaller returns the file of a module in the calling file's folder, or "".
func (t call) fileBesideCaller(name string) string {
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

func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
