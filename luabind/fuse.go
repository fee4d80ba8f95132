package luabind

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/array"
	"github.com/vkscript/vkscript/runtime/gpu"
)

// fuse returns a Lua function, so that vk.keep and the debug library see what it captures.
func fuse(c call) int {
	s, fn := c.script, c.callback("fn", c.Get(1))
	if s.makeFused == nil {
		chunk, err := s.VM.LoadLibrary("local run, fn = ... return function(...) return run(fn, ...) end", "vk.fuse")
		c.check(err)
		s.makeFused = chunk
	}
	run := s.newFunction("vk.fuse", function{"fuse", anyArgs, func(c call) int { return c.push(c.runFused(nil)...) }})
	fused, err := vm.Call(c.LState, s.makeFused, run, fn)
	c.check(err)
	return c.push(fused...)
}

// explain runs a function fused, and returns the GLSL of the kernels that it dispatched.
func explain(c call) int {
	if c.script.fusion != nil {
		c.failf("it cannot be called inside a fused function")
	}
	var text strings.Builder
	c.runFused(func(name string, site gpu.Site, glsl string) {
		fmt.Fprintf(&text, "// %s, from %s\n%s\n", name, site, glsl)
	})
	return c.push(lua.LString(text.String()))
}

// runFused calls argument 1 with the others, and issues the library calls that it has made. Inside another fused
// function it leaves that to the outer one.
func (c call) runFused(onKernel func(name string, site gpu.Site, glsl string)) []lua.LValue {
	s, fn := c.script, c.callback("fn", c.Get(1))
	arguments := make([]lua.LValue, 0, 8)
	for i := 2; i <= c.GetTop(); i++ {
		arguments = append(arguments, c.Get(i))
	}
	outermost := s.fusion == nil
	if outermost {
		s.fusion, s.idleFusion.OnKernel = &s.idleFusion, onKernel
		defer func() {
			s.fusion = nil
			s.idleFusion.Abandon()
		}()
	}
	results, err := vm.Call(c.LState, fn, arguments...)
	c.check(err)
	if outermost {
		kept := make([]*array.Array, 0, 8)
		for _, o := range appendArraysIn(make([]*vm.Object, 0, 8), results...) {
			kept = append(kept, o.Value.(*array.Array))
		}
		c.check(s.fusion.Issue(kept...))
	}
	return results
}
