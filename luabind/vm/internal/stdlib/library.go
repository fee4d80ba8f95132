// Package stdlib is Lua's standard library, one file for each part. Only a few functions are gopher-lua's own.
package stdlib

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
	"github.com/vkscript/vkscript/luabind/vm/internal/pattern"
)

// Config is vm.Options, which describes its fields.
type Config struct {
	Stdin           io.Reader
	Stdout, Stderr  io.Writer
	NoSystem        bool
	OnFile, OnWrite func(path string)
}

// Library is the state of the standard functions on one machine.
type Library struct {
	*interp.Machine
	options  Config
	patterns map[string]*pattern.Pattern
	modules
	files
}

// Open gives a machine its standard library.
func Open(machine *interp.Machine, options Config) *Library {
	options.Stdin = cmp.Or[io.Reader](options.Stdin, strings.NewReader(""))
	writing := &sync.Mutex{}
	options.Stdout = shareable(cmp.Or(options.Stdout, io.Discard), writing)
	options.Stderr = shareable(cmp.Or(options.Stderr, io.Discard), writing)
	if options.OnFile == nil {
		options.OnFile = func(string) {}
	}
	if options.OnWrite == nil {
		options.OnWrite = func(string) {}
	}
	std := &Library{Machine: machine, options: options, patterns: map[string]*pattern.Pattern{}}
	std.unflushed = map[*file]struct{}{}
	std.openStock(lua.OpenPackage)
	std.openBase()
	std.openCoroutine()
	std.openLoading()
	std.openString()
	std.openTable()
	std.openMath()
	std.openBit()
	std.openDebug()
	if !std.options.NoSystem {
		std.openIO()
		std.openOS()
	}
	interp.Promising(std.NextItem, interp.KeepsNothing)
	for name, list := range keepingNothing {
		if library, ok := std.L.GetGlobal(name).(*lua.LTable); ok {
			promise(library, list)
		}
	}
	return std
}

// keepingNothing has the functions that make the promise [interp.KeepsNothing], by library. An empty list
// stands for all of them. Those that do store a value, as table.insert does, have the machine count it.
var keepingNothing = map[string]string{
	"_G": "assert collectgarbage getmetatable ipairs next pairs pcall print rawequal rawget rawset select setmetatable " +
		"tonumber tostring type unpack xpcall",
	"table": "concat getn insert maxn remove unpack", "io": "close flush lines open read type write", "math": "", "bit": "", "string": "", "os": "",
}

// promise gives that promise to the named functions of a library, or to all.
func promise(library *lua.LTable, list string) {
	names := strings.Fields(list)
	gopher.Raw(library).Each(func(key, value lua.LValue) {
		if fn, ok := value.(*lua.LFunction); ok && fn.IsG && (list == "" || slices.Contains(names, key.String())) {
			interp.Promising(fn, interp.KeepsNothing)
		}
	})
}

// newIterator is newFunction for an iterator over strings, which keeps nothing.
func (std *Library) newIterator(fn builtin) *lua.LFunction {
	return interp.Promising(std.newFunction(fn), interp.KeepsNothing)
}

// Stdin returns the script's standard input, from where io.read has left it.
func (std *Library) Stdin() io.Reader { return std.stdin }

// Stdout returns what print writes to.
func (std *Library) Stdout() io.Writer { return std.options.Stdout }
