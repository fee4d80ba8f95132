// Package stdlib is Lua's standard library, one file for each part. Only a few functions are gopher-lua's own.
package stdlib

import (
	"cmp"
	"io"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"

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
	return std
}

// Stdin returns the script's standard input, from where io.read has left it.
func (std *Library) Stdin() io.Reader { return std.stdin }

// Stdout returns what print writes to.
func (std *Library) Stdout() io.Writer { return std.options.Stdout }
