package keep

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
)

// fingerprint stands for a function's code and the values that it captures, whatever its lines and its Lua state.
type fingerprint [sha256.Size]byte

// hasher visits each table and function once, from a queue, so that cycles and long chains are no trouble.
type hasher struct {
	hash    hash.Hash
	scratch []byte
	opaque  func(lua.LValue) (string, bool)
	places  map[lua.LValue]int
	queue   []lua.LValue
}

// fingerprintOf hashes fn. A value for which opaque gives a text counts as that text, and is not looked into.
func fingerprintOf(fn *lua.LFunction, opaque func(lua.LValue) (string, bool)) fingerprint {
	h := &hasher{hash: sha256.New(), opaque: opaque, places: map[lua.LValue]int{}}
	h.value(fn)
	for i := 0; i < len(h.queue); i++ {
		switch v := h.queue[i].(type) {
		case *lua.LTable:
			vm.Each(v, func(key, value lua.LValue) {
				h.value(key)
				h.value(value)
			})
			h.value(lua.LNil)
			h.value(v.Metatable)
		case *lua.LFunction:
			captured := make([]lua.LValue, len(v.Upvalues))
			for i, upvalue := range v.Upvalues {
				captured[i] = upvalue.Value()
			}
			h.code(v.Proto, captured, v.Env)
		}
	}
	return fingerprint(h.hash.Sum(nil))
}

func (h *hasher) number(n uint64) {
	h.scratch = binary.LittleEndian.AppendUint64(h.scratch[:0], n)
	h.hash.Write(h.scratch)
}

func (h *hasher) text(s string) {
	h.number(uint64(len(s)))
	h.hash.Write([]byte(s))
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
		if text, ok := h.opaque(v); ok {
			h.text(text)
			return
		}
		if h.places[v] == 0 {
			h.queue = append(h.queue, v)
			h.places[v] = len(h.queue)
		}
		h.number(uint64(h.places[v]))
	}
}

// code hashes a function's instructions, and each upvalue and global that they read.
// An entry of captured is nil for a local of an enclosing function, which is itself being hashed.
func (h *hasher) code(proto *lua.FunctionProto, captured []lua.LValue, globals *lua.LTable) {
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
			h.value(h.narrow(captured[i.B()], proto, pc))
		case lua.OP_GETGLOBAL:
			h.value(h.narrow(vm.Get(globals, proto.Constants[i.Bx()]), proto, pc))
			if next := vm.Instruction(proto.Code[pc+1]); proto.Constants[i.Bx()] == lua.LString("require") && next.Op() == lua.OP_LOADK {
				h.value(field(globals, lua.LString("package"), lua.LString("loaded"), proto.Constants[next.Bx()]))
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
			h.code(inner, passed, globals)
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
func (h *hasher) narrow(v lua.LValue, proto *lua.FunctionProto, pc int) lua.LValue {
	register := vm.Instruction(proto.Code[pc]).A()
	for _, word := range proto.Code[pc+1:] {
		next := vm.Instruction(word)
		table, isTable := v.(*lua.LTable)
		if !isTable || next.Op() != lua.OP_GETTABLEKS || next.A() != register || next.B() != register || next.C() < vm.ConstantBit {
			break
		}
		inner := vm.Get(table, proto.Constants[next.C()-vm.ConstantBit])
		if _, closed := h.opaque(table); closed || inner == lua.LNil && table.Metatable != lua.LNil {
			break
		}
		v = inner
	}
	return v
}
