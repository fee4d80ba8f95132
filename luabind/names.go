package luabind

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
)

// Members lists the fields and methods of the vk module or of one of its objects, in order; else nothing.
func (s *Script) Members(value lua.LValue) []string {
	if value == s.module {
		return s.moduleNames()
	}
	if cl := s.classOf(value); cl != nil {
		return s.membersOf(cl)
	}
	return nil
}

func (s *Script) moduleNames() []string {
	names := []string{"job"}
	vm.Each(s.module, func(key, _ lua.LValue) {
		if name, ok := key.(lua.LString); ok {
			names = append(names, string(name))
		}
	})
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *Script) membersOf(cl *class) []string {
	names := slices.Concat(slices.Collect(maps.Keys(cl.bound)), slices.Collect(maps.Keys(cl.properties)))
	if cl.kind == "device" {
		names = append(names, deviceFields()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ClassName returns the name of an object's type, such as "Buffer", or "".
func (s *Script) ClassName(value lua.LValue) string {
	if cl := s.classOf(value); cl != nil {
		return cl.name
	}
	return ""
}

// Names lists all that the module offers, such as "vk.buffer" and "Buffer.read".
func (s *Script) Names() []string {
	var names []string
	for _, name := range s.moduleNames() {
		names = append(names, "vk."+name)
	}
	for id := range classCount {
		cl := s.class(id)
		for _, name := range s.membersOf(cl) {
			names = append(names, cl.name+"."+name)
		}
	}
	return names
}

// NameOf returns the name of a built-in function, such as "vk.buffer", "Buffer.read" or "math.sin", or else "".
func (s *Script) NameOf(fn *lua.LFunction) (name string) {
	look := func(prefix string, value lua.LValue) {
		if table, ok := value.(*lua.LTable); ok {
			vm.Each(table, func(key, value lua.LValue) {
				if value == fn && name == "" {
					name = prefix + key.String()
				}
			})
		}
	}
	look("vk.", s.module)
	for _, library := range []string{"math", "string", "table", "bit", "io", "os", "coroutine"} {
		look(library+".", s.VM.L.G.Global.RawGetString(library))
	}
	for id := range s.classes {
		for method, bound := range s.classes[id].bound {
			if bound == fn {
				name = s.classes[id].name + "." + method
			}
		}
	}
	look("", s.VM.L.G.Global)
	return name
}

// ArgumentsOf lists a kernel's argument names, and is nil for other values.
func (s *Script) ArgumentsOf(value lua.LValue) (names []string) {
	if k, ok := userValue(value).(*kernel); ok {
		for _, argument := range s.latest(k).Arguments() {
			names = append(names, argument.Name)
		}
	}
	return names
}
