package stdlib

import (
	"fmt"
	"os"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/compile"
	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
)

// LoadFile is the method of vm.VM.
func (std *Library) LoadFile(path string) (*lua.LFunction, error) {
	std.options.OnFile(path)
	source, err := await(std, mayBlock(path), func() ([]byte, error) { return os.ReadFile(path) })
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, withoutPath(err))
	}
	return std.Load(string(source), path)
}

// Load is the method of vm.VM.
func (std *Library) Load(source, name string) (*lua.LFunction, error) {
	return std.load(source, name, 0)
}

// LoadLibrary is the method of vm.VM.
func (std *Library) LoadLibrary(source, name string) (*lua.LFunction, error) {
	return std.load(source, name, gopher.LibraryCode)
}

func (std *Library) load(source, name string, flags uint8) (*lua.LFunction, error) {
	if flags != gopher.StringCode {
		source = compile.WithoutPreamble(source)
	}
	proto, err := await(std, len(source) > interp.PieceSize, func() (*lua.FunctionProto, error) {
		proto, problem := compile.Chunk(source, name, flags)
		if problem != nil {
			return nil, interp.ErrorOfSyntax(problem, name, source)
		}
		return proto, nil
	})
	if err != nil {
		return nil, err
	}
	return std.L.NewFunctionFromProto(proto), nil
}
