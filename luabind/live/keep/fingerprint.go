package keep

import (
	"hash/maphash"
	"math"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
)

// digest stands for code or data, whatever its lines and its Lua state. It holds only within this process.
type digest uint64

var seed = maphash.MakeSeed()

// usesOf describes a function. The contents of its sources are yet to be read.
func (s *Scope) usesOf(fn *lua.LFunction) (u uses) {
	var name string // of the variable that is being hashed
	data := newHasher(func(v lua.LValue) (string, bool) {
		resource, isResource := s.resource(v)
		if isResource {
			u.sources = append(u.sources, &source{variable: name, value: v, object: weak.Make(resource)})
		} else if s.partOf[v] != nil {
			u.sources = append(u.sources, &source{variable: name, value: v})
			return "a kept table", true
		}
		return s.objects.Opaque(v)
	})
	code := newHasher(s.objects.Opaque)
	code.whole = func(v lua.LValue) bool {
		_, opaque := s.objects.Opaque(v)
		return opaque || s.partOf[v] != nil
	}
	data.whole = code.whole
	code.function(fn, func(variableName string, value lua.LValue) {
		name = variableName
		u.variables = append(u.variables, variable{name, data.digestOf(value)})
	})
	u.code = digest(code.hash.Sum64())
	return u
}

// hasher visits each table and function once, from a queue, so that cycles and long chains are no trouble.
type hasher struct {
	hash maphash.Hash
	// opaque gives the text that a value counts as, if it is not to be looked into.
	opaque func(lua.LValue) (string, bool)
	// whole, if set, picks tables that count as a whole even where code reads only one field.
	whole  func(lua.LValue) bool
	places map[lua.LValue]int
	queue  []lua.LValue
}

func newHasher(opaque func(lua.LValue) (string, bool)) *hasher {
	h := &hasher{opaque: opaque, places: map[lua.LValue]int{}}
	h.hash.SetSeed(seed)
	return h
}

// digestOf hashes v and all that it leads to. What an earlier call has visited counts only by its place in the order.
func (h *hasher) digestOf(v lua.LValue) digest {
	h.hash.Reset()
	h.value(v)
	for ; len(h.queue) > 0; h.queue = h.queue[1:] {
		switch v := h.queue[0].(type) {
		case *lua.LTable:
			vm.Each(v, func(key, value lua.LValue) {
				h.value(key)
				h.value(value)
			})
			h.value(lua.LNil)
			h.value(v.Metatable)
		case *lua.LFunction:
			h.function(v, func(_ string, value lua.LValue) { h.value(value) })
		}
	}
	return digest(h.hash.Sum64())
}

func (h *hasher) number(n uint64) { maphash.WriteComparable(&h.hash, n) }

func (h *hasher) text(s string) {
	h.number(uint64(len(s)))
	_, _ = h.hash.WriteString(s) // it cannot fail
}

func (h *hasher) value(v lua.LValue) {
	if v == nil {
		v = lua.LNil
	}
	h.number(uint64(v.Type()))
	switch v := v.(type) {
	case lua.LNumber:
		h.number(math.Float64bits(float64(v)))
	case lua.LString, lua.LBool:
		h.text(v.String())
	case *lua.LTable, *lua.LFunction, *lua.LUserData:
		if h.places[v] == 0 {
			h.places[v] = len(h.places) + 1
			if text, ok := h.opaque(v); ok {
				h.text(text)
			} else {
				h.queue = append(h.queue, v)
			}
		}
		h.number(uint64(h.places[v]))
	}
}

// function hashes the instructions of fn, and tells read of each upvalue and global that they read.
func (h *hasher) function(fn *lua.LFunction, read func(name string, value lua.LValue)) {
	if fn.IsG {
		return
	}
	captured := make([]lua.LValue, len(fn.Upvalues))
	for i, upvalue := range fn.Upvalues {
		captured[i] = upvalue.Value()
	}
	h.code(fn.Proto, captured, fn.Env, read)
}

// code is function for a prototype. An entry of captured is nil for a local of an enclosing function that is itself being hashed.
func (h *hasher) code(proto *lua.FunctionProto, captured []lua.LValue, globals *lua.LTable, read func(string, lua.LValue)) {
	h.number(uint64(len(proto.Code))<<32 | uint64(len(proto.Constants))<<8 | uint64(proto.NumParameters))
	for _, word := range proto.Code {
		h.number(uint64(word))
	}
	for _, constant := range proto.Constants {
		h.value(constant)
	}
	for pc := 0; pc < len(proto.Code); pc++ {
		switch i := vm.Instruction(proto.Code[pc]); i.Op() {
		case lua.OP_GETUPVAL:
			read(h.narrow(proto.DbgUpvalues[i.B()], captured[i.B()], proto, pc))
		case lua.OP_GETGLOBAL:
			name := proto.Constants[i.Bx()]
			read(h.narrow(name.String(), vm.Get(globals, name), proto, pc))
			if next := vm.Instruction(proto.Code[pc+1]); name == lua.LString("require") && next.Op() == lua.OP_LOADK {
				module := proto.Constants[next.Bx()]
				read(module.String(), field(globals, lua.LString("package"), lua.LString("loaded"), module))
			}
		case lua.OP_CLOSURE:
			inner := proto.FunctionPrototypes[i.Bx()]
			passed := make([]lua.LValue, inner.NumUpvalues)
			for n := range passed {
				pc++
				if from := vm.Instruction(proto.Code[pc]); from.Op() == lua.OP_GETUPVAL {
					passed[n] = captured[from.B()]
				}
			}
			h.code(inner, passed, globals, read)
		}
	}
}

// field follows keys through tables, without metamethods.
func field(v lua.LValue, keys ...lua.LValue) lua.LValue {
	for _, key := range keys {
		table, ok := v.(*lua.LTable)
		if !ok {
			return lua.LNil
		}
		v = vm.Get(table, key)
	}
	return v
}

// narrow follows config.grid.size from the value of config, which the instruction at pc loads.
// So an edit to config.speed, or to another function of a module, costs no state.
func (h *hasher) narrow(name string, v lua.LValue, proto *lua.FunctionProto, pc int) (string, lua.LValue) {
	register := vm.Instruction(proto.Code[pc]).A()
	for _, word := range proto.Code[pc+1:] {
		next := vm.Instruction(word)
		table, isTable := v.(*lua.LTable)
		if !isTable || next.Op() != lua.OP_GETTABLEKS || next.A() != register || next.B() != register || next.C() < vm.ConstantBit {
			break
		}
		key := proto.Constants[next.C()-vm.ConstantBit]
		inner := vm.Get(table, key)
		if h.whole != nil && h.whole(table) || inner == lua.LNil && table.Metatable != lua.LNil {
			break
		}
		name, v = name+"."+key.String(), inner
	}
	return name, v
}
