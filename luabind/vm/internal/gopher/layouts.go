// Package gopher holds all that vkscript knows about gopher-lua's private parts: mirrors that are laid over its
// structures, its encoding of instructions, and tables that work directly on its fields.
//
// To move to another version, compare this package and the repairs of package compile with the new source, and
// then change version.go. The tests compare each field of the mirrors with the original.
package gopher

import (
	"context"
	"iter"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// State mirrors lua.LState.
type State struct {
	G            *lua.Global
	Parent       *lua.LState
	Env          *lua.LTable
	Panic        func(*lua.LState)
	Dead         bool
	Options      lua.Options
	_            int32
	Reg          *Registers
	Stack        StackInterface
	_            unsafe.Pointer
	CurrentFrame *Frame
	_            bool
	uvcache      *Upvalue // the open ones
	HasErrorFunc bool     // while false, any error closes every open upvalue
	MainLoop     func(*lua.LState, *Frame)
	Ctx          context.Context
	_            context.CancelFunc
}

// Frame mirrors lua.callFrame. Base, LocalBase and ReturnBase index Registers.Array.
type Frame struct {
	Idx        int
	Fn         *lua.LFunction
	Parent     *Frame
	Pc         int
	Base       int
	LocalBase  int
	ReturnBase int
	NArgs      int
	NRet       int
	TailCall   int
}

// Upvalue mirrors lua.Upvalue. While it is open, its value is in a register.
type Upvalue struct {
	next   *Upvalue
	reg    *Registers
	index  int
	value  lua.LValue
	closed bool
}

// IsOpenIn tells whether an upvalue is one of some registers.
func IsOpenIn(upvalue *lua.Upvalue, registers *Registers) bool {
	u := (*Upvalue)(unsafe.Pointer(upvalue))
	return !u.closed && u.reg == registers
}

// OpenUpvaluesFrom returns the open upvalues from a register on.
func (s *State) OpenUpvaluesFrom(register int) iter.Seq[*lua.Upvalue] {
	return func(yield func(*lua.Upvalue) bool) {
		for u := s.uvcache; u != nil; u = u.next {
			if u.index >= register && !yield((*lua.Upvalue)(unsafe.Pointer(u))) {
				return
			}
		}
	}
}

// IsCaptured tells whether a register has an open upvalue.
func (s *State) IsCaptured(register int) bool {
	for u := s.uvcache; u != nil; u = u.next {
		if u.index == register {
			return true
		}
	}
	return false
}

// Registers mirrors the start of lua.registry. Every live value lies below top.
type Registers struct {
	Array  []lua.LValue
	Top    int
	GrowBy int
}

// StackInterface mirrors a lua.callFrameStack, as ThreadOptions choose it.
type StackInterface struct {
	_      unsafe.Pointer
	Frames *FrameStack
}

// FrameStack mirrors lua.autoGrowingCallFrameStack. The next frame goes to segments[segIdx][segSp], unless that segment is full.
type FrameStack struct {
	segments []*[lua.FramesPerSegment]Frame
	segIdx   uint16
	segSp    uint8
}

// Table mirrors lua.LTable. keys lists the keys of dict and strdict in the
// order of their arrival, removed ones too, and k2i finds a key's place in it.
type Table struct {
	Metatable lua.LValue
	array     []lua.LValue
	dict      map[lua.LValue]lua.LValue
	strdict   map[string]lua.LValue
	keys      []lua.LValue
	k2i       map[lua.LValue]int
}

// A version of gopher-lua whose structures have other sizes must not compile.
var (
	_ [unsafe.Sizeof(lua.LState{})]byte = [unsafe.Sizeof(State{})]byte{}
	_ [unsafe.Sizeof(lua.LTable{})]byte = [unsafe.Sizeof(Table{})]byte{}
)

// StateOf uncovers the private fields of a state.
func StateOf(L *lua.LState) *State { return (*State)(unsafe.Pointer(L)) }

// Raw uncovers the private fields of a table.
func Raw(t *lua.LTable) *Table { return (*Table)(unsafe.Pointer(t)) }

// StockInstructions runs one instruction, by opcode.
//
//go:linkname StockInstructions github.com/yuin/gopher-lua.jumpTable
var StockInstructions [lua.OP_NOP + 1]func(L *lua.LState, i Instruction, base *Frame) int

// LayOutRegisters gives a new frame its missing arguments, its varargs and room for its registers.
//
//go:linkname LayOutRegisters github.com/yuin/gopher-lua.(*LState).initCallFrame
func LayOutRegisters(L *lua.LState, f *Frame)

// CloseUpvaluesFrom detaches the closures from the registers from that one up.
//
//go:linkname CloseUpvaluesFrom github.com/yuin/gopher-lua.(*LState).closeUpvalues
func CloseUpvaluesFrom(L *lua.LState, register int)

// Resize sets top, and fills what that uncovers with nil.
//
//go:linkname Resize github.com/yuin/gopher-lua.(*registry).SetTop
func Resize(r *Registers, top int)

// Reserve makes room for that many frames.
func (s *FrameStack) Reserve(frames int) {
	if missing := frames/lua.FramesPerSegment + 1 - len(s.segments); missing > 0 {
		s.segments = append(s.segments, make([]*[lua.FramesPerSegment]Frame, missing)...)
	}
}

func (s *FrameStack) depth() int { return int(s.segIdx)*lua.FramesPerSegment + int(s.segSp) }

// Push returns a new frame, of which only Idx is set.
func (s *FrameStack) Push() *Frame {
	if s.segSp == lua.FramesPerSegment {
		s.segIdx, s.segSp = s.segIdx+1, 0
		if s.segments[s.segIdx] == nil {
			s.segments[s.segIdx] = new([lua.FramesPerSegment]Frame)
		}
	}
	f := &s.segments[s.segIdx][s.segSp]
	f.Idx = s.depth()
	s.segSp++
	return f
}

// Pop drops f, the frame on top.
func (s *FrameStack) Pop(f *Frame) {
	s.segIdx, s.segSp = uint16(uint(f.Idx)/lua.FramesPerSegment), uint8(uint(f.Idx)%lua.FramesPerSegment)
	f.Fn, f.Parent = nil, nil
}

// UnwindTo drops the frames above f, or all if f is nil.
func (s *FrameStack) UnwindTo(f *Frame) {
	for top := s.depth() - 1; top >= 0 && (f == nil || top > f.Idx); top-- {
		s.Pop(&s.segments[top/lua.FramesPerSegment][top%lua.FramesPerSegment])
	}
}

// DeclaresLocalFunction tells `local function f` from `local f = function`,
// which the parser gives the same tree except for the last line.
func DeclaresLocalFunction(statement interface{ LastLine() int }) bool {
	return statement.LastLine() != 0
}

// ThreadOptions give the kind of stack that FrameStack mirrors. They start small, since every coroutine gets them.
var ThreadOptions = lua.Options{
	CallStackSize:       2 * lua.FramesPerSegment,
	MinimizeStackMemory: true,
	RegistrySize:        128,
	RegistryGrowStep:    256,
	RegistryMaxSize:     1 << 23,
	SkipOpenLibs:        true,
}

// Arguments returns the running function's stack, which is valid until the next push or call.
func (s *State) Arguments() []lua.LValue { return s.Reg.Array[s.CurrentFrame.LocalBase:s.Reg.Top] }
