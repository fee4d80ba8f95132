package luabind

import (
	"cmp"
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/array"
	"github.com/vkscript/vkscript/runtime/spell"
)

// function is a Go function that Lua calls. It returns the number of values that it pushed.
type function struct {
	name    string
	maxArgs int // self included; more is an error, since an argument would be dropped
	run     func(c call) int
}

// anyArgs is maxArgs for a function that counts its own.
const anyArgs = 1 << 30

// property is a field of an object that Lua can read. The object is argument 1.
type property func(c call) lua.LValue

type classID int

const (
	bufferClass classID = iota
	imageClass
	sampledClass
	samplerClass
	texelsClass
	typeClass
	kernelClass
	deviceClass
	streamClass
	commandBufferClass
	submissionClass
	eventClass
	semaphoreClass
	videoClass
	classCount
)

// definition is one type of object as scripts see it.
type definition struct {
	name       string // as in the editor's type definitions
	kind       string // as vk.kind gives it
	methods    []function
	properties map[string]property
	operators  []function // metamethods
	// missing finds what is neither a method nor a property, or returns nil.
	missing func(c call, key lua.LValue) lua.LValue
}

// class is a definition in one Lua state. It is built at its first use.
type class struct {
	definition
	metatable *lua.LTable
	bound     map[string]lua.LValue // the methods
}

func (s *Script) class(id classID) *class {
	cl := &s.classes[id]
	if cl.metatable != nil {
		return cl
	}
	cl.definition = [...]func() definition{
		defineBuffer, defineImage, defineSampled, defineSampler, defineTexels, defineType, defineKernel, defineDevice,
		defineStream, defineCommandBuffer, defineSubmission, defineEvent, defineSemaphore, defineVideo,
	}[id]()
	cl.metatable, cl.bound = s.VM.L.NewTable(), map[string]lua.LValue{}
	for _, method := range cl.methods {
		cl.bound[method.name] = s.newFunction(method.name, method)
	}
	operators := []function{
		{"__index", 2, cl.index},
		{"__newindex", 3, func(c call) int {
			return c.failf("cannot assign to %s of %s", keyText(c.Get(2)), describe(c.Get(1))+cl.positionHint(c.Get(2), "set and write"))
		}},
		{"__tostring", 1, func(c call) int { return c.push(lua.LString(cl.kind)) }},
	}
	for _, operator := range append(operators, cl.operators...) {
		cl.metatable.RawSetString(operator.name, s.newFunction("", operator))
	}
	cl.metatable.RawSetString("__metatable", lua.LString(cl.name))
	return cl
}

func (cl *class) index(c call) int {
	key := c.Get(2)
	name, _ := key.(lua.LString)
	if method, found := cl.bound[string(name)]; found {
		return c.push(method)
	}
	if get, found := cl.properties[string(name)]; found {
		return c.push(get(c))
	}
	if cl.missing != nil {
		if value := cl.missing(c, key); value != nil {
			return c.push(value)
		}
	}
	if name == "" {
		return c.failf("cannot index %s with %s", describe(c.Get(1)), keyText(key)+cl.positionHint(key, "get and read"))
	}
	return c.failf("%s: %w", describe(c.Get(1)), spell.Unknown("field", string(name), c.script.Members(c.Get(1))))
}

func (cl *class) positionHint(key lua.LValue, methods string) string {
	if _, numeric := key.(lua.LNumber); numeric && cl.kind == "buffer" {
		return "; use its methods " + methods + ", whose positions count from 0"
	}
	return ""
}

func keyText(key lua.LValue) string {
	if name, ok := key.(lua.LString); ok {
		return fmt.Sprintf("'%s'", name)
	}
	return "[" + describe(key) + "]"
}

// newFunction makes a Lua function whose errors start with label.
func (s *Script) newFunction(label string, f function) *lua.LFunction {
	is := s.conductOf(f.name)
	mayAllocate := is.promise != vm.NoPromise && !is.takesNoMemory
	return vm.Promising(s.VM.L.NewFunction(func(L *lua.LState) int {
		if mayAllocate {
			s.reportDropped(L)
		}
		return s.invoke(L, label, &f)
	}), is.promise)
}

func (s *Script) invoke(L *lua.LState, label string, f *function) int {
	c := call{L, s, label}
	for extra := L.GetTop(); extra > f.maxArgs; extra-- {
		if value := L.Get(extra); value != lua.LNil {
			return c.failf("too many arguments: %s is not expected", describe(value))
		}
	}
	if s.host.opts.Profile != nil {
		return c.profiled(*f)
	}
	return f.run(c)
}

// wrap returns the Lua value for an object. If the object has memory, a watched buffer may share that, and must then not
// be freed when it is dropped. So all watches end.
func (s *Script) wrap(id classID, object any) *lua.LUserData {
	if id.holdsMemory() {
		s.VM.EndWatches()
	}
	return s.newObject(id, object).Data()
}

func (s *Script) newObject(id classID, object any) *vm.Object {
	o := vm.NewObject(object)
	data := o.Data()
	data.Env, data.Metatable = s.VM.L.Env, s.class(id).metatable
	if s.host.leased.Load() {
		data.Env = cmp.Or(s.anchorOf(object), data.Env)
	}
	if a, ok := object.(*array.Array); ok {
		o.Cache = a
		_, stays := plainIfPossible(o).(*array.Array)
		s.hasArrays = s.hasArrays || stays
	}
	return o
}

// classOf returns the class of one of the module's objects, or nil.
func (s *Script) classOf(value lua.LValue) *class {
	if data, ok := value.(*lua.LUserData); ok {
		for id := range s.classes {
			if cl := &s.classes[id]; cl.metatable != nil && cl.metatable == data.Metatable {
				return cl
			}
		}
	}
	return nil
}

// userValue returns the Go value behind a userdata, or nil.
func userValue(value lua.LValue) any {
	if o := vm.ObjectOf(value); o != nil {
		return plainIfPossible(o)
	}
	if data, ok := value.(*lua.LUserData); ok { // an embedder's
		return data.Value
	}
	return nil
}
