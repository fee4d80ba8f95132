package keep

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
)

// holder is an upvalue, a global or a field, with what it held when a loop began.
type holder struct {
	name  string
	start lua.LValue
	now   func() lua.LValue
}

// Follow keeps what a loop's function assigns to the variables that got the kept values, so that `a, b = b, a` and
// `n = n + 1` last through a reload. Call stop when the loop ends.
func (s *Scope) Follow(fn *lua.LFunction) (stop func()) {
	followed, aliases := map[*entry][]holder{}, []holder(nil)
	byVariable := map[string][]*entry{}
	for _, e := range s.entries {
		byVariable[e.variable] = append(byVariable[e.variable], e)
	}
	delete(byVariable, "")
	s.eachHolder(fn, func(h holder) {
		for _, e := range byVariable[h.name] {
			if e.value == h.start {
				followed[e] = append(followed[e], h)
				return
			}
		}
		if s.partOf[h.start] != nil {
			aliases = append(aliases, h)
		}
	})
	s.follow = func() {
		for _, h := range aliases {
			if h.now() != h.start {
				s.warnOnce(fmt.Sprintf("what the loop assigns to '%s' is not kept; only the variable that gets vk.keep's result is, and the fields of a kept table", h.name))
			}
		}
		for e, holders := range followed {
			s.replaceValue(e, holders)
		}
	}
	return func() {
		aliases = nil // a loop that has ended is not taken over
		s.follow()
		s.follow = nil
	}
}

// replaceValue gives an entry what its variable holds now, if that can be kept.
func (s *Scope) replaceValue(e *entry, holders []holder) {
	value := holders[0].start
	for _, h := range holders {
		if h.now() != h.start {
			value = h.now()
			break
		}
	}
	if copied, _ := copyValue(value, s.objects.Adopt, tableCopies{}); value == e.value || copied == lua.LNil {
		return
	}
	s.forgetParts(e)
	e.value = value
	e.parts, _ = s.partsOf(value)
	s.put(e)
}

// eachHolder visits the upvalues, globals and named fields that fn reaches, except those inside kept values.
func (s *Scope) eachHolder(fn *lua.LFunction, visit func(holder)) {
	if len(s.entries) == 0 {
		return
	}
	queue, seen := []lua.LValue{fn, fn.Env}, map[lua.LValue]bool{fn: true, fn.Env: true}
	enqueue := func(value lua.LValue) {
		if (value.Type() == lua.LTTable || value.Type() == lua.LTFunction) && !seen[value] && s.partOf[value] == nil {
			queue, seen[value] = append(queue, value), true
		}
	}
	for i := 0; i < len(queue); i++ {
		switch v := queue[i].(type) {
		case *lua.LTable:
			vm.Each(v, func(key, value lua.LValue) {
				enqueue(value)
				if name, named := key.(lua.LString); named {
					visit(holder{string(name), value, func() lua.LValue { return vm.Get(v, key) }})
				}
			})
			enqueue(v.Metatable)
		case *lua.LFunction:
			for n, upvalue := range v.Upvalues {
				if value := upvalue.Value(); value != nil && !vm.IsLibrary(v) {
					enqueue(value)
					visit(holder{v.Proto.DbgUpvalues[n], value, upvalue.Value})
				}
			}
		}
	}
}
