package instrument

import "github.com/vkscript/vkscript/runtime/spirv/internal/ir"

// addressedBuffers is how many buffers a dispatch can have watched through their addresses. Each access looks at all.
const addressedBuffers = 12

// addressWindows are the windows on those buffers.
type addressWindows struct {
	windows [addressedBuffers]windowRange
	find    uint32    // the function that takes the halves of an address
	found   [3]uint32 // private variables, in which it leaves a window's end, first word and skew
}

// openAddressWindows comes after openWindows.
func (r *rewriter) openAddressWindows() *addressWindows {
	w := &addressWindows{found: [3]uint32{r.PrivateWord(), r.PrivateWord(), r.PrivateWord()}}
	for i := range w.windows {
		w.windows[i] = r.newWindows(1)
	}
	r.out.Addressed = addressedBuffers
	return w
}

func (r *rewriter) loadAddressWindows(w *addressWindows) {
	if w != nil {
		for _, window := range w.windows {
			r.loadWindow(window)
		}
	}
}

// windowAround returns a window whose skew is the pointer's offset in its buffer. It is empty for an unknown address.
func (r *rewriter) windowAround(w *addressWindows, pointer uint32) windowWords {
	if w.find == 0 {
		w.find = r.Procedure([]uint32{r.UintType(), r.UintType()}, func(p []uint32) { r.findWindow(w, p[0], p[1]) })
	}
	halves := r.Words(pointer)
	r.Call(w.find, halves[0], halves[len(halves)-1])
	return windowWords{end: r.Load(w.found[0]), firstWord: r.Load(w.found[1]), skew: r.Load(w.found[2])}
}

func (r *rewriter) findWindow(w *addressWindows, low, high uint32) {
	found := [3]uint32{r.Number(0), r.Number(0), r.Number(0)}
	for _, each := range w.windows {
		window := r.windowIn(r.Compute(ir.OpLoad, r.UvecType(4), each.loaded))
		offset, carry := r.Minus(low, window.start), r.Choose(r.Less(low, window.start), r.Number(1), r.Number(0))
		location := r.Arith(ir.OpUDiv, offset, r.Number(r.out.shadow.grain))
		inside := r.Both(r.Equal(high, r.Plus(window.skew, carry)), r.Less(location, window.end))
		for i, value := range [3]uint32{window.end, window.firstWord, offset} {
			found[i] = r.Choose(inside, value, found[i])
		}
	}
	for i, value := range found {
		r.Store(w.found[i], value)
	}
}
