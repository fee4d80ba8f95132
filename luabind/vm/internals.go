package vm

// This file holds all that the package knows about gopher-lua's private
// structures, as mirrors that are laid over them. internals_test.go compares
// every field with the original and fails on any other version.

import (
	"context"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// state mirrors lua.LState.
type state struct {
	G            *lua.Global
	Parent       *lua.LState
	Env          *lua.LTable
	Panic        func(*lua.LState)
	Dead         bool
	Options      lua.Options
	_            int32
	reg          *registers
	stack        stackInterface
	_            unsafe.Pointer
	currentFrame *frame
	_            bool
	_            *lua.Upvalue
	hasErrorFunc bool // while false, any error closes every open upvalue
	mainLoop     func(*lua.LState, *frame)
	ctx          context.Context
	_            context.CancelFunc
}

// frame mirrors lua.callFrame. Base, LocalBase and ReturnBase index registers.array.
type frame struct {
	Idx        int
	Fn         *lua.LFunction
	Parent     *frame
	Pc         int
	Base       int
	LocalBase  int
	ReturnBase int
	NArgs      int
	NRet       int
	TailCall   int
}

// registers mirrors the start of lua.registry. Every live value lies below top.
type registers struct {
	array  []lua.LValue
	top    int
	growBy int
}

// stackInterface mirrors a lua.callFrameStack, as threadOptions choose it.
type stackInterface struct {
	_      unsafe.Pointer
	frames *frameStack
}

// frameStack mirrors lua.autoGrowingCallFrameStack. The next frame goes to segments[segIdx][segSp], unless that segment is full.
type frameStack struct {
	segments []*[lua.FramesPerSegment]frame
	segIdx   uint16
	segSp    uint8
}

// table mirrors lua.LTable. keys lists the keys of dict and strdict in the
// order of their arrival, removed ones too, and k2i finds a key's place in it.
type table struct {
	Metatable lua.LValue
	array     []lua.LValue
	dict      map[lua.LValue]lua.LValue
	strdict   map[string]lua.LValue
	keys      []lua.LValue
	k2i       map[lua.LValue]int
}

// A version of gopher-lua whose structures have other sizes must not compile.
var (
	_ [unsafe.Sizeof(lua.LState{})]byte = [unsafe.Sizeof(state{})]byte{}
	_ [unsafe.Sizeof(lua.LTable{})]byte = [unsafe.Sizeof(table{})]byte{}
)

func stateOf(L *lua.LState) *state { return (*state)(unsafe.Pointer(L)) }
func raw(t *lua.LTable) *table     { return (*table)(unsafe.Pointer(t)) }

// stockInstructions runs one instruction, by opcode.
//
//go:linkname stockInstructions github.com/yuin/gopher-lua.jumpTable
var stockInstructions [lua.OP_NOP + 1]func(L *lua.LState, i Instruction, base *frame) int

// layOutRegisters gives a new frame its missing arguments, its varargs and room for its registers.
//
//go:linkname layOutRegisters github.com/yuin/gopher-lua.(*LState).initCallFrame
func layOutRegisters(L *lua.LState, f *frame)

//go:linkname closeUpvaluesFrom github.com/yuin/gopher-lua.(*LState).closeUpvalues
func closeUpvaluesFrom(L *lua.LState, register int)

// resize sets top, and fills what that uncovers with nil.
//
//go:linkname resize github.com/yuin/gopher-lua.(*registry).SetTop
func resize(r *registers, top int)

// reserve makes room for that many frames.
func (s *frameStack) reserve(frames int) {
	if missing := frames/lua.FramesPerSegment + 1 - len(s.segments); missing > 0 {
		s.segments = append(s.segments, make([]*[lua.FramesPerSegment]frame, missing)...)
	}
}

func (s *frameStack) depth() int { return int(s.segIdx)*lua.FramesPerSegment + int(s.segSp) }

// push returns a new frame, of which only Idx is set.
func (s *frameStack) push() *frame {
	if s.segSp == lua.FramesPerSegment {
		s.segIdx, s.segSp = s.segIdx+1, 0
		if s.segments[s.segIdx] == nil {
			s.segments[s.segIdx] = new([lua.FramesPerSegment]frame)
		}
	}
	f := &s.segments[s.segIdx][s.segSp]
	f.Idx = s.depth()
	s.segSp++
	return f
}

// pop drops f, the frame on top.
func (s *frameStack) pop(f *frame) {
	s.segIdx, s.segSp = uint16(uint(f.Idx)/lua.FramesPerSegment), uint8(uint(f.Idx)%lua.FramesPerSegment)
	f.Fn, f.Parent = nil, nil
}

// unwindTo drops the frames above f, or all if f is nil.
func (s *frameStack) unwindTo(f *frame) {
	for top := s.depth() - 1; top >= 0 && (f == nil || top > f.Idx); top-- {
		s.pop(&s.segments[top/lua.FramesPerSegment][top%lua.FramesPerSegment])
	}
}

// boxAt returns the number at p as a value, without the allocation of a conversion. The number must never change.
func boxAt(p *float64) lua.LValue {
	var v lua.LValue = lua.LNumber(0)
	(*[2]unsafe.Pointer)(unsafe.Pointer(&v))[1] = unsafe.Pointer(p)
	return v
}

// Bits of FunctionProto.IsVarArg that gopher-lua leaves alone.
const (
	libraryCode = 1 << 6 // from LoadLibrary
	stringCode  = 1 << 7 // from a script's load or loadstring, so its name is no path
)

// A function's notes are entries of DbgCalls at negative positions, which
// gopher-lua never looks up. The note for sourceNote is the whole chunk.
const sourceNote = -1

func addNote(p *lua.FunctionProto, pc int, text string) {
	p.DbgCalls = append(p.DbgCalls, lua.DbgCall{Pc: -2 - pc, Name: text})
}

func noteAt(p *lua.FunctionProto, pc int) string {
	for _, note := range p.DbgCalls {
		if note.Pc == -2-pc {
			return note.Name
		}
	}
	return ""
}

// declaresLocalFunction tells `local function f` from `local f = function`,
// which the parser gives the same tree except for the last line.
func declaresLocalFunction(statement interface{ LastLine() int }) bool {
	return statement.LastLine() != 0
}
