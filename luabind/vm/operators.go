package vm

// Operators that gopher-lua gets wrong: it reads "010" as 8, loses -0, prints
// +Inf, has its own % and ^, knows no sparse arrays and names no variable.

import (
	"fmt"
	"maps"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/runtime/spell"
)

var arithmeticEvents = [...]string{
	lua.OP_ADD: "__add", lua.OP_SUB: "__sub", lua.OP_MUL: "__mul", lua.OP_DIV: "__div",
	lua.OP_MOD: "__mod", lua.OP_POW: "__pow", lua.OP_UNM: "__unm",
}

func compute(op int, x, y float64) float64 {
	switch op {
	case lua.OP_ADD:
		return x + y
	case lua.OP_SUB:
		return x - y
	case lua.OP_MUL:
		return x * y
	case lua.OP_DIV:
		return x / y
	case lua.OP_MOD:
		return x - float64(math.Floor(x/y)*y) // the conversion forbids a fused multiply-add
	case lua.OP_POW:
		return power(x, y)
	default:
		return -x
	}
}

func (t *thread) arithmetic(result, op int, left, right lua.LValue) {
	if x, ok := left.(lua.LNumber); ok {
		if y, ok := right.(lua.LNumber); ok {
			t.set(result, t.vm.Number(compute(op, float64(x), float64(y))))
			return
		}
	}
	x, leftOK := toNumber(left)
	y, rightOK := toNumber(right)
	if leftOK && rightOK {
		t.set(result, t.vm.Number(compute(op, x, y)))
	} else if handler := t.binaryHandler(left, right, arithmeticEvents[op]); !isNil(handler) {
		t.set(result, t.call1(handler, left, right))
	} else if leftOK {
		t.failOperand("perform arithmetic on", right, 1)
	} else {
		t.failOperand("perform arithmetic on", left, 0)
	}
}

func (t *thread) binaryHandler(left, right lua.LValue, event string) lua.LValue {
	if handler := t.L.GetMetaField(left, event); !isNil(handler) {
		return handler
	}
	return t.L.GetMetaField(right, event)
}

// concatenate joins the registers from first to last, starting at the right.
func (t *thread) concatenate(first, last int) lua.LValue {
	right := t.reg.array[last]
	for next := last - 1; next >= first; {
		left := t.reg.array[next]
		if lua.LVCanConvToString(left) && lua.LVCanConvToString(right) {
			end := next + 1
			for next >= first && lua.LVCanConvToString(t.reg.array[next]) {
				next--
			}
			t.reg.array[end] = right
			right = t.join(t.reg.array[next+1:end+1], "")
		} else if handler := t.binaryHandler(left, right, "__concat"); !isNil(handler) {
			right = t.call1(handler, left, right)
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
func (t *thread) measure(v lua.LValue) lua.LValue {
	if text, ok := v.(lua.LString); ok {
		return t.vm.Number(float64(len(text)))
	}
	list, isTable := v.(*lua.LTable)
	if !isTable || !isNil(list.Metatable) {
		if handler := t.L.GetMetaField(v, "__len"); !isNil(handler) {
			return t.call1(handler, v)
		}
	}
	if !isTable {
		t.failOperand("get length of", v, 0)
	}
	return t.vm.Number(float64(raw(list).length()))
}

// index is object[key].
func (t *thread) index(object, key lua.LValue) lua.LValue {
	for hops := range lua.MaxTableGetLoop {
		contents, isTable := object.(*lua.LTable)
		if isTable {
			if v := raw(contents).get(key); !isNil(v) || isNil(contents.Metatable) {
				return v
			}
		}
		switch handler := t.L.GetMetaField(object, "__index").(type) {
		case *lua.LFunction:
			return t.call1(handler, object, key)
		case *lua.LNilType:
			if !isTable {
				t.failOperand("index", object, -hops) // only the first object has a name
			}
			return lua.LNil
		default:
			object = handler
		}
	}
	t.fail("loop in gettable")
	return nil
}

// assign is object[key] = value.
func (t *thread) assign(object, key, value lua.LValue) {
	for hops := range lua.MaxTableGetLoop {
		contents, isTable := object.(*lua.LTable)
		handler := lua.LNil
		if !isTable || !isNil(contents.Metatable) && isNil(raw(contents).get(key)) {
			handler = t.L.GetMetaField(object, "__newindex")
		}
		switch handler.(type) {
		case *lua.LFunction:
			t.call1(handler, object, key, value)
			return
		case *lua.LNilType:
			if !isTable {
				t.failOperand("index", object, -hops)
			}
			t.rawSet(contents, key, value)
			return
		}
		object = handler
	}
	t.fail("loop in settable")
}

func (t *thread) rawSet(contents *lua.LTable, key, value lua.LValue) {
	if n, ok := key.(lua.LNumber); ok && math.IsNaN(float64(n)) {
		t.fail("table index is NaN")
	} else if isNil(key) {
		t.fail("table index is nil")
	}
	raw(contents).set(key, value)
}

// failOperand reports that the running instruction cannot act on v, its operand of that number.
func (t *thread) failOperand(action string, v lua.LValue, operand int) {
	f := t.currentFrame
	var kind, name string
	if !f.Fn.IsG {
		kind, name = f.operandName(operand)
	}
	if name == "" {
		t.fail("attempt to %s a %s value", action, v.Type())
	}
	hint := ""
	if kind == "global" && isNil(v) {
		known := slices.AppendSeq(localsAround(noteAt(f.Fn.Proto, sourceNote), name), maps.Keys(raw(f.Fn.Env).strdict))
		if near := spell.Nearest(name, known); near != "" && near != name {
			hint = fmt.Sprintf("; did you mean '%s'?", near)
		}
	}
	t.fail("attempt to %s %s '%s' (a %s value)%s", action, kind, name, v.Type(), hint)
}
