package keep

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
)

// slot is a field of a table. Without a table it is the kept value whose name is the key.
type slot struct {
	table *lua.LTable
	key   lua.LValue
}

// move says that later versions get to from a slot, for as long as that holds from.
type move struct{ from, to lua.LValue }

// moves leave the running version's own tables as they are.
type moves map[slot]move

func (m moves) at(where slot, value lua.LValue) lua.LValue {
	if moved, found := m[where]; found && moved.from == value {
		return moved.to
	}
	return value
}

// holder is an upvalue, a global or a field that had a kept value when a loop began.
type holder struct {
	variable string // "" for a field
	now      func() lua.LValue
}

// holders lists them by that value, nearest to the loop's function first.
type holders map[lua.LValue][]holder

// Follow makes the kept values follow the variables that a loop's function reaches, so that `a, b = b, a` and
// `a = step(a)` last through a reload. Call stop when the loop ends.
func (s *Scope) Follow(fn *lua.LFunction) (stop func()) {
	start, held := moves{}, holders{}
	note := func(where slot, value lua.LValue) {
		start[where] = move{value, s.moves.at(where, value)}
		held[start[where].to] = nil
	}
	for name, e := range s.entries {
		note(slot{key: lua.LString(name)}, e.value)
		for _, part := range e.parts {
			if table, ok := part.(*lua.LTable); ok {
				vm.Each(table, func(key, value lua.LValue) {
					if isObject(value) {
						note(slot{table, key}, value)
					}
				})
			}
		}
	}
	held.find(fn)
	s.settle = func() {
		exchanged := held.exchanges()
		for where, was := range start {
			to := exchanged[was.to]
			if where.table == nil {
				to = held.successor(where.key.String(), was.to, to)
			}
			if s.moves[where] = was; to != nil && s.replaces(to, was.to) {
				s.moves[where] = move{was.from, to}
			}
		}
	}
	return func() {
		s.settle()
		s.settle = nil
	}
}

func isObject(v lua.LValue) bool { return v.Type() == lua.LTTable || v.Type() == lua.LTUserData }

// replaces tells a value's next state from another use of its variable.
func (s *Scope) replaces(next, previous lua.LValue) bool {
	if object, ok := next.(*lua.LUserData); ok {
		if _, keepable := s.objects.Adopt(object); !keepable {
			return false
		}
	}
	return next.Type() == previous.Type()
}

// find adds the holders that fn reaches through upvalues, globals and tables, for the values that are listed.
func (h holders) find(fn *lua.LFunction) {
	queue, seen := []lua.LValue{fn, fn.Env}, map[lua.LValue]bool{fn: true, fn.Env: true}
	wanted := func(value lua.LValue, variable string) bool {
		if (value.Type() == lua.LTTable || value.Type() == lua.LTFunction) && !seen[value] {
			queue, seen[value] = append(queue, value), true
		}
		_, listed := h[value]
		return listed && (variable != "" || isObject(value))
	}
	for i := 0; i < len(queue); i++ {
		switch v := queue[i].(type) {
		case *lua.LTable:
			vm.Each(v, func(key, value lua.LValue) {
				variable := ""
				if v == fn.Env {
					variable = key.String()
				}
				if wanted(value, variable) {
					h[value] = append(h[value], holder{variable, func() lua.LValue { return vm.Get(v, key) }})
				}
			})
			wanted(v.Metatable, "")
		case *lua.LFunction:
			if vm.IsLibrary(v) {
				continue
			}
			for n, upvalue := range v.Upvalues {
				if value, variable := upvalue.Value(), v.Proto.DbgUpvalues[n]; value != nil && wanted(value, variable) {
					h[value] = append(h[value], holder{variable, upvalue.Value})
				}
			}
		}
	}
}

// exchanges maps each object whose holders have passed it round in a ring, as a swap does, to the one in its place.
func (h holders) exchanges() map[lua.LValue]lua.LValue {
	next, rings := map[lua.LValue]lua.LValue{}, map[lua.LValue]lua.LValue{}
	for value, list := range h {
		if i := slices.IndexFunc(list, func(one holder) bool { return one.now() != value }); i >= 0 && isObject(value) {
			next[value] = list[i].now()
		}
	}
	for value := range next {
		var path []lua.LValue
		for next[value] != nil {
			path = append(path, value)
			value = next[value]
			delete(next, path[len(path)-1])
		}
		if first := slices.Index(path, value); first >= 0 {
			ring := append(path[first:], value)
			for i, member := range ring[1:] {
				rings[ring[i]] = member
			}
		}
	}
	return rings
}

// successor returns what has replaced a name's value: in the variable of that name, or else in all its holders.
// Only the name can tell a kept number from an equal one.
func (h holders) successor(name string, value, otherwise lua.LValue) lua.LValue {
	list := h[value]
	if i := slices.IndexFunc(list, func(one holder) bool { return one.variable == name && one.now() != value }); i >= 0 {
		return list[i].now()
	}
	if isObject(value) && len(list) > 0 && !slices.ContainsFunc(list, func(one holder) bool { return one.now() != list[0].now() }) {
		return list[0].now()
	}
	return otherwise
}
