package bridge

import (
	"fmt"
	"runtime"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/scripts"
)

// call(object, method, args, keywords) calls a method, or the object itself if method is nil.
func (s *Server) call(o operands) ([]lua.LValue, error) {
	callee, method, hadArrays := o.at(0), o.text(1), s.objects.arraysPassed
	keywords, _ := o.at(3).(*lua.LTable)
	args, err := s.arguments(callee, method, o.list(2), keywords)
	if err != nil {
		return nil, err
	}
	if method == "stats" {
		runtime.GC() // so that what the client has dropped is not counted
	}
	if method != "" {
		if callee != s.module() {
			args = append([]lua.LValue{callee}, args...)
		}
		found, err := s.help("index", callee, o.at(1))
		if err != nil {
			return nil, err
		}
		callee = found[0]
	}
	results, err := vm.Call(s.thread, callee, args...)
	switch {
	case err != nil && hadArrays && !takesArrays(method):
		err = fmt.Errorf("%w\n(An array is passed as nested lists; vk.array(a) makes a buffer of it.)", err)
	case err == nil && method == "bytes" && len(results) == 1: // which are not text, though they may pass for it
		results[0] = asBytes(lua.LVAsString(results[0]))
	}
	return results, err
}

// takesArrays tells the methods that take a host array as it is.
func takesArrays(method string) bool {
	return method == "array" || method == "write" || method == "update"
}

// arguments puts the keyword arguments in their places, and makes lists of arrays where the callee needs them.
func (s *Server) arguments(callee lua.LValue, method string, args []lua.LValue, keywords *lua.LTable) ([]lua.LValue, error) {
	switch {
	case keywords == nil || vm.Count(keywords) == 0:
	case method == "":
		args = append(args, keywords)
	default:
		args = placeKeywords(s.objects.signature(s.className(callee)+"."+method), args, keywords)
	}
	if takesArrays(method) {
		return args, nil
	}
	return s.withLists(args)
}

func placeKeywords(signature scripts.Signature, args []lua.LValue, keywords *lua.LTable) []lua.LValue {
	positional := len(args)
	vm.Each(keywords, func(keyword, value lua.LValue) {
		position, isField := signature.Place(keyword.String(), positional)
		for len(args) <= position {
			args = append(args, lua.LNil)
		}
		if !isField {
			args[position] = value
			return
		}
		table, started := args[position].(*lua.LTable)
		if !started {
			table = vm.NewList(nil)
			args[position] = table
		}
		vm.Set(table, keyword, value)
	})
	return args
}

// batch(values) dispatches kernels, up to the first that fails. Each call is a form, the kernel and its arguments.
// The form has each value's keyword, if any, and a # where the value is an object's id: "#,,x#,a".
func (s *Server) batch(o operands) (_ []lua.LValue, err error) {
	var form string
	var keywords *lua.LTable // a kernel does not keep it, so calls of one form share it
	var positional []lua.LValue
	for values := o.list(0); len(values) > 0 && err == nil && s.failed == nil; {
		if values.text(0) != form {
			form, keywords = values.text(0), vm.NewList(nil)
		}
		positional, values = positional[:0], values[1:]
		for slot := range strings.SplitSeq(form, ",") {
			value := values.at(0)
			keyword, isObject := strings.CutSuffix(slot, "#")
			if isObject {
				value = s.objects.byID[values.number(0)]
			}
			if keyword == "" {
				positional = append(positional, value)
			} else {
				keywords.RawSetString(keyword, value)
			}
			values = values[1:]
		}
		if vm.Count(keywords) > 0 {
			positional = append(positional, keywords)
		}
		_, err = vm.Call(s.thread, positional[0], positional[1:]...)
	}
	return nil, err
}
