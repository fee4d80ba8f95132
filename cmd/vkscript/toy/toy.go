// Package toy runs Shadertoy shaders, through a Lua script of its own and the public vk module.
package toy

import (
	"context"
	_ "embed"
	"errors"
	"path/filepath"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/shadertoy"
	"github.com/vkscript/vkscript/runtime/video"
)

//go:embed toy.lua
var script string

// Toy is a set of shaders, and how to run them.
type Toy struct {
	Common string // the path of code that goes before each pass, or ""
	Passes []Pass // the buffers in order, and then the image
	Size   [2]int
	FPS    float64
	Time   float64 // of the first frame
	Output string  // the path of a picture or a video, or ""
	Paced  bool    // frames follow the clock, since someone may be watching
}

// Run runs the toy in a fresh Lua state.
func (t Toy) Run(ctx context.Context, s *luabind.Script) error {
	var read []shadertoy.File
	settings := t.settings()
	settings.RawSetString("translate", s.VM.L.NewFunction(func(L *lua.LState) int {
		pass := shadertoy.Pass{Buffer: L.CheckBool(2)}
		for i := 3; i < L.GetTop(); i += 2 {
			pass.Files = append(pass.Files, shadertoy.File{Path: L.CheckString(i), Text: L.CheckString(i + 1)})
		}
		read = append(read, pass.Files...)
		glsl, err := pass.GLSL(luabind.Unwrap(L.Get(1)).(*gpu.Device).Info())
		if err != nil {
			vm.Raise(L, err)
		}
		L.Push(lua.LString(glsl))
		return 1
	}))
	s.VM.L.SetGlobal("toy", settings)
	_, err := s.RunString(ctx, script, "toy")
	return withoutScriptLine(shadertoy.Explain(err, read))
}

// withoutScriptLine leaves out the place in toy.lua, which is none of the user's concern.
func withoutScriptLine(err error) error {
	inScript, ok := errors.AsType[*vm.Error](err)
	switch {
	case !ok:
		return err
	case errors.Unwrap(inScript) != nil:
		return errors.Unwrap(inScript)
	default:
		return errors.New(inScript.Message)
	}
}

type fields = map[string]lua.LValue

func tableOf(named fields) *lua.LTable {
	table := vm.NewList(nil)
	for name, value := range named {
		table.RawSetString(name, value)
	}
	return table
}

// settings is toy.Settings in the script.
func (t Toy) settings() *lua.LTable {
	var passes []lua.LValue
	for _, pass := range t.Passes {
		var channels []lua.LValue
		for _, c := range pass.Channels {
			channels = append(channels, tableOf(fields{
				"kind": lua.LString(c.kind), "source": lua.LString(c.source),
				"filter": lua.LString(c.filter), "wrap": lua.LString(c.wrap), "flip": lua.LBool(c.flip),
			}))
		}
		passes = append(passes, tableOf(fields{
			"name": lua.LString(pass.Name), "path": lua.LString(pass.Path), "folder": lua.LString(filepath.Dir(pass.Path)),
			"channels": vm.NewList(channels),
		}))
	}
	last := len(passes) - 1
	return tableOf(fields{
		"image": passes[last], "buffers": vm.NewList(passes[:last:last]), "common": lua.LString(t.Common),
		"size": vm.NewList([]lua.LValue{lua.LNumber(t.Size[0]), lua.LNumber(t.Size[1])}),
		"fps":  lua.LNumber(t.FPS), "time": lua.LNumber(t.Time), "paced": lua.LBool(t.Paced),
		"output": lua.LString(t.Output), "records": lua.LBool(video.Handles(t.Output)),
	})
}
