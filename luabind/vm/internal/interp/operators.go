package interp

// Operators that gopher-lua gets wrong: it reads "010" as 8, loses -0, prints
// +Inf, has its own % and ^, knows no sparse arrays and names no variable.

import (
	"fmt"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/compile"
	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
	"github.com/vkscript/vkscript/runtime/spell"
)

var arithmeticEvents = [...]string{
	lua.OP_ADD: "__add", lua.OP_SUB: "__sub", lua.OP_MUL: "__mul", lua.OP_DIV: "__div",
	lua.OP_MOD: "__mod", lua.OP_POW: "__pow", lua.OP_UNM: "__unm",
}

func (t *Thread) arithmetic(result, op int, left, right lua.LValue) {
	if x, ok := left.(lua.LNumber); ok {
		if y, ok := right.(lua.LNumber); ok {
			t.set(result, t.Machine.Number(scalar.Compute(op, float64(x), float64(y))))
			return
		}
	}
	x, leftOK := scalar.ToNumber(left)
	y, rightOK := scalar.ToNumber(right)
	if leftOK && rightOK {
		t.set(result, t.Machine.Number(scalar.Compute(op, x, y)))
	} else if handler := t.binaryHandler(left, right, arithmeticEvents[op]); !gopher.IsNil(handler) {
		t.set(result, t.Call1(handler, left, right))
	} else if leftOK {
		t.failOperand("perform arithmetic on", right, 1)
	} else {
		t.failOperand("perform arithmetic on", left, 0)
	}
}

// metamethod is LState.GetMetaField, with a short way for a userdata.
func (t *Thread) metamethod(v lua.LValue, event string) lua.LValue {
	if data, ok := v.(*lua.LUserData); ok {
		if metatable, ok := data.Metatable.(*lua.LTable); ok {
			return gopher.Raw(metatable).Named(event)
		}
	}
	return t.L.GetMetaField(v, event)
}

func (t *Thread) binaryHandler(left, right lua.LValue, event string) lua.LValue {
	if handler := t.metamethod(left, event); !gopher.IsNil(handler) {
		return handler
	}
	return t.metamethod(right, event)
}

// concatenate joins the registers from first to last, starting at the right.
func (t *Thread) concatenate(first, last int) lua.LValue {
	right := t.Reg.Array[last]
	for next := last - 1; next >= first; {
		left := t.Reg.Array[next]
		if lua.LVCanConvToString(left) && lua.LVCanConvToString(right) {
			end := next + 1
			for next >= first && lua.LVCanConvToString(t.Reg.Array[next]) {
				next--
			}
			t.Reg.Array[end] = right
			right = t.Join(t.Reg.Array[next+1:end+1], "")
		} else if handler := t.binaryHandler(left, right, "__concat"); !gopher.IsNil(handler) {
			right = t.Call1(handler, left, right)
			next--
		} else if lua.LVCanConvToString(left) {
			t.failOperand("concatenate", right, next+1-first)
		} else {
			t.failOperand("concatenate", left, next-first)
		}
	}
	return right
}

// measure is the operator #.
func (t *Thread) measure(v lua.LValue) lua.LValue {
	if text, ok := v.(lua.LString); ok {
		return t.Machine.Number(float64(len(text)))
	}
	list, isTable := v.(*lua.LTable)
	if !isTable || !gopher.IsNil(list.Metatable) {
		if handler := t.metamethod(v, "__len"); !gopher.IsNil(handler) {
			return t.Call1(handler, v)
		}
	}
	if !isTable {
		t.failOperand("get length of", v, 0)
	}
	return t.Machine.Number(float64(gopher.Raw(list).Length()))
}

// Index is object[key].
func (t *Thread) Index(object, key lua.LValue) lua.LValue {
	for hops := range lua.MaxTableGetLoop {
		contents, isTable := object.(*lua.LTable)
		if isTable {
			if v := gopher.Raw(contents).Get(key); !gopher.IsNil(v) || gopher.IsNil(contents.Metatable) {
				return v
			}
		}
		switch handler := t.metamethod(object, "__index").(type) {
		case *lua.LFunction:
			return t.Call1(handler, object, key)
		case *lua.LNilType:
			if !isTable {
				t.failOperand("index", object, -hops) // only the first object has a name
			}
			return lua.LNil
		default:
			object = handler
		}
	}
	t.Fail("loop in gettable")
	return nil
}

// assign is object[key] = value.
func (t *Thread) assign(object, key, value lua.LValue) {
	for hops := range lua.MaxTableGetLoop {
		contents, isTable := object.(*lua.LTable)
		handler := lua.LNil
		if !isTable || !gopher.IsNil(contents.Metatable) && gopher.IsNil(gopher.Raw(contents).Get(key)) {
			handler = t.metamethod(object, "__newindex")
		}
		switch handler.(type) {
		case *lua.LFunction:
			t.Call1(handler, object, key, value)
			return
		case *lua.LNilType:
			if !isTable {
				t.failOperand("index", object, -hops)
			}
			t.RawSet(contents, key, value)
			return
		}
		object = handler
	}
	t.Fail("loop in settable")
}

// RawSet is rawset.
func (t *Thread) RawSet(contents *lua.LTable, key, value lua.LValue) {
	if n, ok := key.(lua.LNumber); ok && math.IsNaN(float64(n)) {
		t.Fail("table index is NaN")
	} else if gopher.IsNil(key) {
		t.Fail("table index is nil")
	}
	if t.Machine.era != 0 {
		t.beforeSet(contents, key, value)
	}
	gopher.Raw(contents).Set(key, value)
}

// failOperand reports that the running instruction cannot act on v, its operand of that number.
func (t *Thread) failOperand(action string, v lua.LValue, operand int) {
	f := t.CurrentFrame
	var kind, name string
	if !f.Fn.IsG {
		kind, name = f.OperandName(operand)
	}
	if name == "" {
		t.Fail("attempt to %s a %s value", action, v.Type())
	}
	hint := ""
	if kind == "global" && gopher.IsNil(v) {
		known := slices.AppendSeq(compile.LocalsAround(gopher.ChunkOf(f.Fn), name), gopher.Raw(f.Fn.Env).Names())
		if near := spell.Nearest(name, known); near != "" && near != name {
			hint = fmt.Sprintf("; did you mean '%s'?", near)
		}
	}
	t.Fail("attempt to %s %s '%s' (a %s value)%s", action, kind, name, v.Type(), hint)
}
