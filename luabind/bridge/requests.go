package bridge

import (
	"bytes"
	"context"
	_ "embed"
	"os"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/arrayfile"
	"github.com/vkscript/vkscript/scripts"
)

// request is what the server does for one verb.
type request struct {
	run    func(*Server, operands) ([]lua.LValue, error)
	silent bool // it has no answer
}

var requests map[string]request

func init() { // not a plain initializer, which would refer to itself through callbacks
	requests = map[string]request{
		"hello":    {run: (*Server).hello},
		"get":      {run: (*Server).get},
		"call":     {run: (*Server).call},
		"operate":  {run: (*Server).operate},
		"members":  {run: (*Server).members},
		"run":      {run: (*Server).runScript},
		"refresh":  {run: (*Server).refresh},
		"describe": {run: (*Server).describe},
		"read":     {run: (*Server).read},
		"picture":  {run: (*Server).picture},
		"batch":    {run: (*Server).batch, silent: true},
		"release":  {run: (*Server).release, silent: true},
		"chdir":    {run: func(_ *Server, o operands) ([]lua.LValue, error) { return nil, os.Chdir(o.text(0)) }, silent: true},
	}
}

// operands are the values after a verb. One that is missing, or of another type, reads as empty.
type operands []lua.LValue

// at returns an operand. The client's null is nil here, and vk.null only inside a table.
func (o operands) at(i int) lua.LValue {
	if i >= len(o) || o[i] == lua.LValue(luabind.Null) {
		return lua.LNil
	}
	return o[i]
}

func (o operands) text(i int) string { return lua.LVAsString(o.at(i)) }
func (o operands) number(i int) int  { return int(lua.LVAsNumber(o.at(i))) }

func (o operands) list(i int) operands {
	table, isTable := o.at(i).(*lua.LTable)
	if !isTable {
		return nil
	}
	items := operands(vm.List(table))
	for i := range items {
		items[i] = items.at(i)
	}
	return items
}

//go:embed bridge.lua
var helpersSource string

func (s *Server) loadHelpers() error {
	chunk, err := s.script.VM.LoadLibrary(helpersSource, "bridge")
	if err != nil {
		return err
	}
	results, err := vm.Call(s.thread, chunk)
	if err == nil {
		s.helpers = results[0].(*lua.LTable)
	}
	return err
}

func (s *Server) help(name string, args ...lua.LValue) ([]lua.LValue, error) {
	return vm.Call(s.thread, s.helpers.RawGetString(name), args...)
}

func (s *Server) module() lua.LValue { return s.helpers.RawGetString("module") }

// hello(pid, address, file) returns the module, and whether arrays pass through the client's own memory and not the file.
func (s *Server) hello(o operands) ([]lua.LValue, error) {
	direct := s.memory.choose(o.number(0), o.number(1), o.text(2))
	return []lua.LValue{s.module(), lua.LBool(direct)}, nil
}

// get(object, key) returns the value. For a method it returns nil and the method's help.
func (s *Server) get(o operands) ([]lua.LValue, error) {
	results, err := s.help("index", o.at(0), o.at(1))
	if err != nil || results[0].Type() != lua.LTFunction {
		return append(results, lua.LNil), err
	}
	help, _ := scripts.Help(s.className(o.at(0)) + "." + o.text(1))
	return []lua.LValue{lua.LNil, lua.LString(help)}, nil
}

func (s *Server) members(o operands) ([]lua.LValue, error) {
	return []lua.LValue{textList(s.script.Members(o.at(0)))}, nil
}

func (s *Server) release(o operands) ([]lua.LValue, error) {
	for _, id := range o.list(0) {
		delete(s.objects.byID, int(lua.LVAsNumber(id)))
	}
	return nil, nil
}

// operate(operator, a, b) applies one of Lua's operators. An array is uploaded first.
func (s *Server) operate(o operands) ([]lua.LValue, error) {
	a, err := s.uploaded(o.at(1))
	if err != nil {
		return nil, err
	}
	b, err := s.uploaded(o.at(2))
	if err != nil {
		return nil, err
	}
	return s.help(o.text(0), a, b)
}

// runScript(name, source, args, globals, lookup) runs a file, or the source if there is one. It returns the globals
// that the script assigned, if there is a function to look up those that it lacks, and then the script's results.
func (s *Server) runScript(o operands) (results []lua.LValue, err error) {
	var chunk *lua.LFunction
	if o.at(1) == lua.LNil {
		chunk, err = s.script.VM.LoadFile(o.text(0))
	} else {
		chunk, err = s.script.VM.Load(o.text(1), o.text(0))
	}
	if err != nil {
		return nil, err
	}
	globals, err := s.replaceArrays(o.at(3), s.uploaded)
	if err != nil {
		return nil, err
	}
	args, err := s.replaceArrays(o.at(2), s.uploaded)
	if err != nil {
		return nil, err
	}
	entry := func() (err error) {
		results, err = s.help("run", chunk, lua.LString(o.text(0)), args, globals, o.at(4))
		return err
	}
	return results, s.withFreshShaders(entry)
}

// refresh puts the shaders that were edited in force.
func (s *Server) refresh(operands) ([]lua.LValue, error) {
	return nil, s.withFreshShaders(func() error { return nil })
}

func (s *Server) withFreshShaders(entry func() error) error {
	if s.depth > 0 { // the call that is under way keeps the shaders that it began with
		return entry()
	}
	return s.prompt.Run(s.ctx, entry)
}

// describe(value) returns the type and shape of the array that read gives.
func (s *Server) describe(o operands) (results []lua.LValue, err error) {
	err = s.withArray(o.at(0), func(_ context.Context, item arrayfile.Item) error {
		results = []lua.LValue{describeType(item.Type), numberList(item.Shape)}
		return nil
	})
	return results, err
}

// read(value, address) waits for a buffer or an image, and writes it into the client's memory.
func (s *Server) read(o operands) ([]lua.LValue, error) {
	return nil, s.withArray(o.at(0), func(ctx context.Context, item arrayfile.Item) error {
		return s.memory.fill(ctx, o.number(1), item.Data)
	})
}

func (s *Server) withArray(value lua.LValue, use func(context.Context, arrayfile.Item) error) error {
	return s.script.WithItem(s.thread, value, func(ctx context.Context, item arrayfile.Item) error {
		item, err := item.ForNumPy()
		if err != nil {
			return err
		}
		return use(ctx, item)
	})
}

// picture(image) returns a PNG file.
func (s *Server) picture(o operands) ([]lua.LValue, error) {
	var png bytes.Buffer
	err := s.script.WithItem(s.thread, o.at(0), func(ctx context.Context, item arrayfile.Item) error {
		return arrayfile.Save(ctx, arrayfile.Standard, item, arrayfile.SaveOptions{As: "png", Stdout: &png})
	})
	return []lua.LValue{asBytes(png.String())}, err
}
