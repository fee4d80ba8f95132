package instrument

import (
	"iter"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// An observer is a check, or a trace, that adds code around the shader's own. What it writes before or after an
// instruction must not branch; it calls a function for that.
type observer interface {
	start() // before the entry point's code
	before(in *ir.Instruction)
	after(in *ir.Instruction)
	end() // after the entry point's code
}

// survey is what observers need to know of the entry point as a whole.
type survey struct {
	constants     ir.Specialization
	groupSize     [3]uint32
	memory        memoryUse
	flow          *flow
	ranges        *ranges
	accessesBy    map[*ir.Instruction][]*memoryAccess
	barrierScopes map[int]bool
	sizes         map[storedType]int
	windowOf      map[uint32]windowRange // by variable
}

// addObservers makes those that the options ask for, unless the shader gives them nothing to do.
func (r *rewriter) addObservers() error {
	var makers []func() observer
	switch {
	case r.Trace:
		makers = append(makers, r.newTracer)
	case r.FindWriter:
		makers = append(makers, r.newWriterSearch)
	case r.BufferRaces:
		makers = append(makers, r.newBufferCheck)
	}
	if r.SharedRaces {
		makers = append(makers, r.newSharedCheck)
	}
	if r.NaNs {
		makers = append(makers, func() observer { return nanCheck{r} })
	}
	if len(makers) == 0 {
		return nil
	}
	if err := r.takeSurvey(); err != nil {
		return err
	}
	for _, newObserver := range makers {
		if o := newObserver(); o != nil {
			r.observers = append(r.observers, o)
		}
	}
	return nil
}

func (r *rewriter) takeSurvey() (err error) {
	r.survey = survey{
		constants: r.Specialize(r.Constants), accessesBy: map[*ir.Instruction][]*memoryAccess{},
		barrierScopes: map[int]bool{}, sizes: map[storedType]int{}, windowOf: map[uint32]windowRange{},
	}
	r.groupSize, err = r.constants.LocalSizeOf(r.entry)
	r.out.localSize = r.groupSize
	r.flow = r.newFlow()
	r.findMemoryUse()
	r.ranges = r.newRanges()
	for _, a := range r.memory.accesses {
		r.accessesBy[a.user] = append(r.accessesBy[a.user], a)
	}
	for in := range r.reachedCode() {
		for _, scope := range []int{ir.ScopeWorkgroup, ir.ScopeSubgroup} {
			r.barrierScopes[scope] = r.barrierScopes[scope] || r.isBarrier(in, scope)
		}
	}
	return err
}

func (s *survey) groupThreads() int { return int(s.groupSize[0] * s.groupSize[1] * s.groupSize[2]) }

// constant returns the value of a small constant after specialization, and 0 for any other id.
func (s *survey) constant(id uint32) int {
	if v := s.constants.Values[id]; v != nil {
		return int(v.Bits & (1<<24 - 1))
	}
	return 0
}

// reachedCode yields the instructions of the functions that the entry point reaches, with r.place at each.
func (r *rewriter) reachedCode() iter.Seq[*ir.Instruction] {
	return func(yield func(*ir.Instruction) bool) {
		r.place = place{}
		defer func() { r.place = place{} }()
		for _, f := range r.Functions {
			if !r.reached[f.ID] {
				continue
			}
			for _, in := range r.followLines(f) {
				if !yield(in) {
					return
				}
			}
		}
	}
}
