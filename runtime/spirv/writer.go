package spirv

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
	return &writerSearch{r, r.procedure([]uint32{r.boolType()}, func(p []uint32) {
		r.when(p[0], func() {
			first := r.times(r.linearGroup(r.builtInVector), r.number(r.groupThreads()))
			groups := r.builtInVector(builtInNumWorkgroups)
			thread := r.plus(r.plus(first, r.builtInWord(builtInLocalInvocationIndex)), r.number(1))
			for word, value := range [writerWords]uint32{thread, groups[0], groups[1]} {
				r.arith(opAtomicExchange, r.scratchWord(r.number(word)), r.number(int(r.deviceScope())), r.number(0), value)
			}
		})
	})}
}

func (s *writerSearch) before(in *instruction) {
	for _, a := range s.accessesBy[in] {
		if _, watched := s.windowOf[a.root]; !watched || !a.kind.writes() {
			continue
		}
		var first, last uint32
		if a.texel != nil {
			_, first = s.texelNumber(a.texel)
			last = first
		} else {
			start, end := s.plus(s.movingOffset(a), s.number(a.offset)), a.scalars[len(a.scalars)-1]
			first, last = start, s.plus(start, s.number(end.offset+end.size-1))
		}
		w := s.windowFor(a)
		s.call(s.note, s.both(s.less(first, w.end), s.not(s.less(last, w.start))))
	}
}

func (*writerSearch) start()             {}
func (*writerSearch) after(*instruction) {}
func (*writerSearch) end()               {}

// DecodeWriter reads the scratch buffer of a shader that finds a writer, and returns the thread's
// gl_GlobalInvocationID. found is false if no thread wrote there.
func (k *Instrumented) DecodeWriter(scratch []byte) (thread [3]uint32, found bool) {
	words := reportWords(scratch).slice(0, writerWords)
	if words[writerThread] == 0 {
		return thread, false
	}
	number, threads := words[writerThread]-1, max(1, k.localSize[0]*k.localSize[1]*k.localSize[2])
	return [3]uint32(globalID(number/threads, words[writerGroupsX:], number%threads, k.localSize)), true
}
