package interp

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

// interpret runs instructions until base returns or the thread yields. Those that
// gopher-lua gets wrong have a case here, as have the shortest; it runs the rest itself.
func (t *Thread) interpret(base *gopher.Frame) {
	f := t.CurrentFrame
	code := f.Fn.Proto.Code
	for {
		i := gopher.Instruction(code[f.Pc])
		f.Pc++
		t.CheckHalt()
		a := f.LocalBase + i.A()
		switch i.Op() {
		case lua.OP_MOVE:
			t.set(a, t.Reg.Array[f.LocalBase+i.B()])
		case lua.OP_LOADK:
			t.set(a, f.Fn.Proto.Constants[i.Bx()])
		case lua.OP_GETUPVAL:
			t.set(a, f.Fn.Upvalues[i.B()].Value())
		case lua.OP_JMP:
			f.Pc += i.Jump()
		case lua.OP_TEST:
			if gopher.IsFalse(t.Reg.Array[a]) == (i.C() != 0) {
				f.Pc++
			}
		case lua.OP_ADD, lua.OP_SUB, lua.OP_MUL, lua.OP_DIV, lua.OP_MOD, lua.OP_POW:
			t.arithmetic(a, i.Op(), t.operand(f, i.B()), t.operand(f, i.C()))
		case lua.OP_UNM:
			v := t.operand(f, i.B())
			t.arithmetic(a, lua.OP_UNM, v, v)
		case lua.OP_CONCAT:
			t.set(a, t.concatenate(f.LocalBase+i.B(), f.LocalBase+i.C()))
		case lua.OP_LEN:
			t.set(a, t.measure(t.operand(f, i.B())))
		case lua.OP_GETGLOBAL:
			t.set(a, t.Index(f.Fn.Env, f.Fn.Proto.Constants[i.Bx()]))
		case lua.OP_SETGLOBAL:
			t.assign(f.Fn.Env, f.Fn.Proto.Constants[i.Bx()], t.Reg.Array[a])
		case lua.OP_GETTABLE, lua.OP_GETTABLEKS:
			t.set(a, t.Index(t.operand(f, i.B()), t.operand(f, i.C())))
		case lua.OP_SELF:
			object, key := t.operand(f, i.B()), t.operand(f, i.C())
			t.set(a, object) // so that it stays in a register while __index runs, and is not taken for dropped
			t.set(a, t.Index(object, key))
			t.set(a+1, object)
		case lua.OP_SETTABLE, lua.OP_SETTABLEKS:
			key, value := t.operand(f, i.B()), t.operand(f, i.C())
			if !t.fillIfLent(t.Reg.Array[a], key, value) {
				t.assign(t.Reg.Array[a], key, value)
			}
		case lua.OP_NEWTABLE:
			t.set(a, t.construct(f, i))
		case lua.OP_SETLIST:
			t.storeList(a, i)
		case lua.OP_SETUPVAL:
			t.setUpvalue(f.Fn.Upvalues[i.B()], t.Reg.Array[a])
		case lua.OP_CLOSURE:
			t.makeClosure(f, i)
		case lua.OP_CLOSE:
			t.closeUpvalues(a)
		case lua.OP_FORPREP:
			t.startCounting(a)
			f.Pc += i.Jump()
		case lua.OP_FORLOOP:
			if t.count(a) {
				f.Pc += i.Jump()
			}
		case lua.OP_TFORLOOP:
			if !t.iterate(a, i.C()) {
				f.Pc++ // past the jump back
			}
		case lua.OP_TAILCALL:
			if fn := t.functionOf(t.Reg.Array[a]); !mustKeepCaller(f, fn) {
				t.closeUpvalues(f.LocalBase)
				t.Machine.beforeRunning(fn)
				gopher.StockInstructions[lua.OP_TAILCALL](t.L, i, base)
				code = f.Fn.Proto.Code
				break
			}
			fallthrough // the compiler follows every tail call with a return
		case lua.OP_CALL:
			callee := t.enter(a, t.valuesFrom(a+1, i.B()), i.C()-1)
			if !callee.Fn.IsG {
				f, code = callee, callee.Fn.Proto.Code
				break
			}
			t.runGo(callee)
			if len(t.loans) > 0 {
				t.takeBack(a)
			}
			if t.status == suspended {
				return
			}
		case lua.OP_RETURN:
			if len(f.Fn.Proto.FunctionPrototypes) > 0 { // a function with no inner ones has none to close, and looking is slow
				t.closeUpvalues(f.LocalBase)
			}
			t.leave(f, a, t.valuesFrom(a, i.B()))
			if f == base || t.CurrentFrame == nil {
				return
			}
			f = t.CurrentFrame
			code = f.Fn.Proto.Code
		default:
			gopher.StockInstructions[i.Op()](t.L, i, base)
		}
	}
}

// valuesFrom decodes the B of a call or a return: one more than the count, or 0 for all up to the top.
func (t *Thread) valuesFrom(register, b int) int {
	if b == 0 {
		return t.Reg.Top - register
	}
	return b - 1
}

// operand returns the register or constant that an instruction names.
func (t *Thread) operand(f *gopher.Frame, index int) lua.LValue {
	if index&gopher.ConstantBit != 0 {
		return f.Fn.Proto.Constants[index-gopher.ConstantBit]
	}
	return t.Reg.Array[f.LocalBase+index]
}

func (t *Thread) set(register int, v lua.LValue) {
	r := t.Reg
	r.Array[register] = v
	r.Top = max(r.Top, register+1)
}

// startCounting prepares the registers of a numeric for, which takes numerals in strings too.
func (t *Thread) startCounting(first int) {
	loop := t.Reg.Array[first : first+3]
	for i, v := range loop {
		if _, isNumber := v.(lua.LNumber); !isNumber {
			n, ok := scalar.ToNumber(v)
			if !ok {
				t.Fail("'for' %s must be a number", [...]string{"initial value", "limit", "step"}[i])
			}
			loop[i] = lua.LNumber(n)
		}
	}
	loop[0] = t.Machine.Number(float64(loop[0].(lua.LNumber) - loop[2].(lua.LNumber)))
}

// count takes a numeric for to its next turn, and reports whether there is one.
func (t *Thread) count(first int) bool {
	loop := t.Reg.Array[first : first+3]
	limit, step := loop[1].(lua.LNumber), loop[2].(lua.LNumber)
	if next := loop[0].(lua.LNumber) + step; step > 0 && next <= limit || step <= 0 && next >= limit {
		loop[0] = t.Machine.Number(float64(next))
		t.set(first+3, loop[0])
		return true
	}
	gopher.Resize(t.Reg, first+1)
	return false
}

// iterate is count for a generic for with that many variables.
func (t *Thread) iterate(first, variables int) bool {
	gopher.Resize(t.Reg, first+3)
	if key, value, ok := t.stepInPlace(t.Reg.Array[first:]); ok {
		t.Push(key, value)
		gopher.Resize(t.Reg, first+3+variables)
	} else {
		t.Push(t.Reg.Array[first : first+3]...)
		t.CallTop(2, variables)
	}
	t.Reg.Array[first+2] = t.Reg.Array[first+3]
	return !gopher.IsNil(t.Reg.Array[first+2])
}

// stepInPlace does the work of the iterators of pairs and ipairs, since calling one takes half of a turn's time.
// It is false for any other iterator, and where the iterator would raise an error.
func (t *Thread) stepInPlace(loop []lua.LValue) (key, value lua.LValue, ok bool) {
	iterator, _ := loop[0].(*lua.LFunction)
	list, isTable := loop[1].(*lua.LTable)
	if isTable && iterator == t.Machine.Next {
		return gopher.Raw(list).Next(loop[2])
	}
	if last, isNumber := loop[2].(lua.LNumber); isTable && isNumber && iterator == t.Machine.NextItem && last == lua.LNumber(int32(last)) {
		value = gopher.Raw(list).At(int(last) + 1)
		if gopher.IsNil(value) {
			return value, value, true
		}
		return t.Machine.Number(float64(last + 1)), value, true
	}
	return nil, nil, false
}

// storeList stores a batch of a constructor's items, minding integer keys that its fields have set.
func (t *Thread) storeList(a int, i gopher.Instruction) {
	end := a + 1 + i.B()
	if i.B() == 0 {
		end = t.Reg.Top
	}
	table, items := t.Reg.Array[a].(*lua.LTable), t.Reg.Array[a+1:end]
	if t.Machine.era != 0 {
		for _, item := range items {
			t.Machine.NoteStore(table, item)
		}
	}
	gopher.Raw(table).SetRange((i.C()-1)*lua.FieldsPerFlush, items)
}
