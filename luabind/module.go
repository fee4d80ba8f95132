package luabind

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/job"
	"github.com/vkscript/vkscript/runtime/spell"
)

// deviceFunctions are those of the module that work on the current device. Every device has them as methods too.
func deviceFunctions() []function {
	return slices.Concat(
		bufferConstructors(),
		imageConstructors(),
		fileConstructors(),
		kernelConstructors(),
		recorderConstructors(),
		syncConstructors(),
		deviceQueries(),
		libraryConstructors(),
		[]function{{"bench", 2, benchmark}, {"capture", 1, captureWork}},
	)
}

// plainFunctions are the module's other functions.
func plainFunctions() []function {
	return slices.Concat(
		instanceFunctions(),
		waitFunctions(),
		liveFunctions(),
		testFunctions(),
		fileFunctions(),
		libraryFunctions(),
		[]function{
			{"now", 0, func(c call) int { return c.push(lua.LNumber(time.Since(processStart).Seconds())) }},
			{"path", 1, func(c call) int { return c.push(lua.LString(c.beside(c.text("name", c.Get(1))))) }},
			{"type", 1, func(c call) int { return c.made(typeClass, c.elementType("type", c.Get(1)), nil) }},
			{"tune", 4, tuneKernel},
			{"trace", 4, traceThread},
			{"sampler", 1, newSampler},
			{"kind", 1, kindOf},
			{"signature", anyArgs, signatureOf},
			{"check_options", 2, checkOptions},
		},
	)
}

// processStart is where vk.now counts from, so that it goes on across reloads.
var processStart = time.Now()

func (s *Script) openModule() {
	L := s.VM.L
	s.module = L.NewTable()
	for _, f := range slices.Concat(deviceFunctions(), plainFunctions()) {
		s.module.RawSetString(f.name, s.newFunction("vk."+f.name, f))
	}
	s.module.RawSetString("null", Null)
	metatable := L.NewTable()
	metatable.RawSetString("__index", s.newFunction("", function{"__index", 2, findInModule}))
	s.module.Metatable = metatable
	L.SetGlobal("vk", s.module)
	packages := L.GetGlobal("package")
	L.SetField(L.GetField(packages, "loaded"), "vk", s.module)
}

// findInModule supplies what is made only when it is first asked for.
func findInModule(c call) int {
	s, name := c.script, c.text("a field of vk", c.Get(2))
	if name != "job" {
		return c.failf("vk: %w", spell.Unknown("field", name, s.moduleNames()))
	}
	place, err := job.FromEnvironment(os.Getenv)
	c.check(err)
	value := c.tableOf(place)
	s.module.RawSetString(name, value)
	return c.push(value)
}

// beside resolves a path against the folder of the calling Lua file.
func (c call) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	file, _ := vm.Where(c.LState)
	return filepath.Join(filepath.Dir(file), path)
}

func kindOf(c call) int {
	if cl := c.script.classOf(c.Get(1)); cl != nil {
		return c.push(lua.LString(cl.kind))
	}
	return c.push(lua.LNil)
}

func checkOptions(c call) int {
	known := c.texts("names", c.Get(2))
	if len(known) == 0 {
		c.expected("names", "a list of at least one name", c.Get(2))
	}
	c.label = "" // the mistake is in the caller's options
	c.options(c.Get(1), known...)
	return 0
}
