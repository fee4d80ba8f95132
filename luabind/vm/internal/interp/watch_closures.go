package interp

// A closure that is dropped lets go of what it captured, as in
//
//	local y = x + 1
//	pcall(function() x = y * 2 end)
//
// An upvalue is private while only closures that have never been stored refer to it. Its value is then not counted.
// It is looked for as if it were in a register, for as long as one of those closures is found there. Storing a closure
// shares its upvalues, which from then on are counted like any others.

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
)

const (
	mostPrivateClosures = 8
	mostPrivateUpvalues = 32
)

// captures is the part of a watcher that knows closures. Both lists have the oldest first.
type captures struct {
	closures scanList[lua.LFunction] // all that have a private upvalue
	private  scanList[lua.Upvalue]
}

// scanList is a short list, in which a scan marks what it finds.
type scanList[T any] []scanEntry[T]

type scanEntry[T any] struct {
	item  *T
	found bool
}

func (l scanList[T]) index(item *T) int {
	for i := range l {
		if l[i].item == item {
			return i
		}
	}
	return -1
}

// mark tells whether the item is listed, and had not been found yet.
func (l scanList[T]) mark(item *T) bool {
	at := l.index(item)
	if at < 0 || l[at].found {
		return false
	}
	l[at].found = true
	return true
}

// remove tells whether the item was listed.
func (l *scanList[T]) remove(item *T) bool {
	at := l.index(item)
	if at >= 0 {
		*l = slices.Delete(*l, at, at+1)
	}
	return at >= 0
}

// endScan removes what was not found, unless it stays, and clears the marks.
func (l *scanList[T]) endScan(stays func(*T) bool) {
	kept := 0
	for _, entry := range *l {
		if entry.found || stays(entry.item) {
			(*l)[kept], kept = scanEntry[T]{item: entry.item}, kept+1
		}
	}
	*l = slices.Delete(*l, kept, len(*l))
}

func (c *captures) forgetClosures() {
	clear(c.closures)
	clear(c.private)
	c.closures, c.private = c.closures[:0], c.private[:0]
}

func (c *captures) isPrivate(upvalue *lua.Upvalue) bool { return c.private.index(upvalue) >= 0 }

// makeClosure is the instruction, which is followed by one more for each upvalue.
func (t *Thread) makeClosure(f *gopher.Frame, i gopher.Instruction) {
	w, opened := &t.Machine.watcher, make([]int, 0, mostPrivateUpvalues)
	if w.era != 0 {
		for n, word := range f.Fn.Proto.Code[f.Pc:][:f.Fn.Proto.FunctionPrototypes[i.Bx()].NumUpvalues] {
			if capture := gopher.Instruction(word); capture.Op() == lua.OP_MOVE && !t.IsCaptured(f.LocalBase+capture.B()) {
				opened = append(opened, n)
			}
		}
	}
	gopher.StockInstructions[lua.OP_CLOSURE](t.L, i, nil)
	if w.era != 0 {
		w.noteClosure(t.Reg.Array[f.LocalBase+i.A()].(*lua.LFunction), opened)
	}
}

// noteClosure takes a new closure, and the positions of the upvalues that no closure had before it.
func (w *watcher) noteClosure(fn *lua.LFunction, opened []int) {
	for _, n := range opened {
		if len(w.private) == mostPrivateUpvalues {
			w.shareUpvalue(w.private[0].item)
		}
		w.private = append(w.private, scanEntry[lua.Upvalue]{item: fn.Upvalues[n]})
	}
	if !slices.ContainsFunc(fn.Upvalues, w.isPrivate) {
		return
	}
	if len(w.closures) == mostPrivateClosures {
		w.shareClosure(w.closures[0].item)
	}
	w.closures = append(w.closures, scanEntry[lua.LFunction]{item: fn})
}

// shareClosure is for a closure that may from now on be where no scan finds it.
func (w *watcher) shareClosure(fn *lua.LFunction) {
	listed := w.closures.remove(fn)
	if listed {
		for _, upvalue := range fn.Upvalues {
			w.shareUpvalue(upvalue)
		}
	}
}

func (w *watcher) shareUpvalue(upvalue *lua.Upvalue) {
	wasPrivate := w.private.remove(upvalue)
	if wasPrivate && upvalue.IsClosed() { // an open one is counted when it closes
		w.Hold(upvalue.Value())
	}
}

// seeClosure is see for what a closure holds privately.
func (w *watcher) seeClosure(fn *lua.LFunction, tables []*lua.LTable) []*lua.LTable {
	if w.closures.mark(fn) {
		for _, upvalue := range fn.Upvalues {
			if upvalue.IsClosed() && w.private.mark(upvalue) {
				tables = w.see([]lua.LValue{upvalue.Value()}, tables)
			}
		}
	}
	return tables
}

// dropUnseenClosures ends a scan. An open upvalue stays private with no closure, since it has yet to be closed.
func (c *captures) dropUnseenClosures() {
	c.closures.endScan(func(*lua.LFunction) bool { return false })
	c.private.endScan(func(upvalue *lua.Upvalue) bool { return !upvalue.IsClosed() })
}
