package instrument

import "github.com/vkscript/vkscript/runtime/spirv/internal/ir"

// writerSearch finds the thread that last wrote to the bytes or texels in a Window.
type writerSearch struct {
	*rewriter
	note uint32 // the function that notes the thread, if its argument is true
}

// The words of the scratch buffer, which must start as zeros.
const (
	writerThread = iota // 1 + the thread, counted group by group
	writerGroupsX
	writerGroupsY
	writerWords
)

// WriterBytes is the size of the scratch buffer of a shader that finds a writer.
const WriterBytes = 4 * writerWords

func (r *rewriter) newWriterSearch() observer {
	r.openWindows(r.boundAccesses())
	return &writerSearch{r, r.Procedure([]uint32{r.BoolType()}, func(p []uint32) {
		r.When(p[0], func() {
			first := r.Times(r.linearGroup(r.builtInVector), r.Number(r.groupThreads()))
			groups := r.builtInVector(ir.BuiltInNumWorkgroups)
			thread := r.Plus(r.Plus(first, r.builtInWord(ir.BuiltInLocalInvocationIndex)), r.Number(1))
			for word, value := range [writerWords]uint32{thread, groups[0], groups[1]} {
				r.Arith(ir.OpAtomicExchange, r.scratchWord(r.Number(word)), r.Number(int(r.deviceScope())), r.Number(0), value)
			}
		})
	})}
}

func (s *writerSearch) before(in *ir.Instruction) {
	s.passWindows(in)
	for _, a := range s.accessesBy[in] {
		if _, watched := s.windowOf[a.Root]; !watched || !a.kind.writes() {
			continue
		}
		var first, last uint32
		if a.texel != nil {
			_, first = s.texelNumber(a.texel)
			last = first
		} else {
			start, end := s.Plus(s.movingOffset(a, 1), s.Number(a.offset)), a.scalars[len(a.scalars)-1]
			first, last = start, s.Plus(start, s.Number(end.offset+end.size-1))
		}
		w := s.windowFor(a)
		s.Call(s.note, s.Both(s.Less(first, w.end), s.Not(s.Less(last, w.start))))
	}
}

func (s *writerSearch) start()              { s.loadWindows() }
func (*writerSearch) after(*ir.Instruction) {}
func (*writerSearch) end()                  {}

// DecodeWriter reads the scratch buffer of a shader that finds a writer, and returns the thread's
// gl_GlobalInvocationID. found is false if no thread wrote there.
func (k *Shader) DecodeWriter(scratch []byte) (thread [3]uint32, found bool) {
	words := reportWords(scratch).slice(0, writerWords)
	if words[writerThread] == 0 {
		return thread, false
	}
	number, threads := words[writerThread]-1, max(1, k.localSize[0]*k.localSize[1]*k.localSize[2])
	return [3]uint32(globalID(number/threads, words[writerGroupsX:], number%threads, k.localSize)), true
}
