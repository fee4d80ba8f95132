package bridge

import (
	"runtime"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/scripts"
)

// objects are what passes by reference: Lua's objects to the client, and the client's functions to Lua.
type objects struct {
	byID         map[int]lua.LValue // an object gets a new id each time that it is sent, until the client releases it
	lastID       int
	described    map[string]bool // the classes whose help the client has
	signatures   map[string]scripts.Signature
	arraysPassed bool // in the message that was decoded last

	mutex   sync.Mutex
	dropped []lua.LValue // the ids of callbacks that Lua no longer holds
}

func newObjects() objects {
	return objects{byID: map[int]lua.LValue{}, described: map[string]bool{}, signatures: map[string]scripts.Signature{}}
}

func (o *objects) add(value lua.LValue) int {
	o.lastID++
	o.byID[o.lastID] = value
	return o.lastID
}

func (o *objects) signature(name string) scripts.Signature {
	if _, known := o.signatures[name]; !known {
		o.signatures[name] = scripts.SignatureOf(name)
	}
	return o.signatures[name]
}

// callback returns the Lua function for one of the client's.
func (s *Server) callback(id int) *lua.LFunction {
	function := s.thread.NewFunction(func(L *lua.LState) int { return s.callBack(L, id) })
	runtime.AddCleanup(function, s.objects.dropCallback, id)
	return function
}

func (o *objects) dropCallback(id int) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.dropped = append(o.dropped, lua.LNumber(id))
}

func (o *objects) takeDroppedCallbacks() *lua.LTable {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	dropped := o.dropped
	o.dropped = nil
	if dropped == nil {
		return nil
	}
	return vm.NewList(dropped)
}

// className is an object's name in the type definitions, or "" for a function or another object of a script's own.
func (s *Server) className(value lua.LValue) string {
	if value == s.module() {
		return "vk"
	}
	return s.script.ClassName(value)
}
