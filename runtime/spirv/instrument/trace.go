package instrument

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
	"github.com/vkscript/vkscript/runtime/trace"
)

// tracer makes one thread log what it assigns and which way it branches.
type tracer struct {
	*rewriter
	// Private variables: whether this is the thread, the steps that it has made, and the words that they have taken.
	chosen, steps, used uint32

	loggers    map[int]uint32    // the functions that log a step, by its number of words
	parameters map[uint32]string // names for the temporaries in which glslang passes arguments
	branches   map[*ir.Instruction]*ir.Instruction
}

// The words of the scratch buffer. Each step in the log is the number of its site, and then its values.
const (
	traceEnded = iota // 1 if the thread was part of the dispatch
	traceSteps
	traceUsed
	traceLog
)

const (
	// TraceBytes is the size of the scratch buffer of a traced shader, which must start as zeros.
	TraceBytes = 4 << 20

	maxStepWords = 256
	logWords     = TraceBytes/4 - traceLog - maxStepWords // a step that starts within these is written whole
)

// A traceSite is a place in the code that logs steps.
type traceSite struct {
	step  trace.Step // with no name and no value
	words int
	name  func(values []uint32) string
}

func (r *rewriter) newTracer() observer {
	t := &tracer{
		rewriter: r, chosen: r.PrivateWord(), steps: r.PrivateWord(), used: r.PrivateWord(),
		loggers: map[int]uint32{}, parameters: map[uint32]string{}, branches: map[*ir.Instruction]*ir.Instruction{},
	}
	r.out.source = r.sourceLines()
	joinsConditions := map[uint32]bool{} // the labels at which && and || end
	var label uint32
	for in := range r.reachedCode() {
		switch {
		case in.Op == ir.OpLabel:
			label = in.ID
		case in.Op == ir.OpPhi && r.Def(in.Type).Op == ir.OpTypeBool:
			joinsConditions[label] = true
		case in.Op == ir.OpFunctionCall:
			for i, argument := range in.Args[1:] {
				if r.Name(argument) == "param" {
					t.parameters[argument] = r.Name(r.FunctionByID[in.Arg(0)].Params[i])
				}
			}
		}
	}
	// Nothing may stand between a branch and its merge instruction, so the branch is logged before that.
	var previous *ir.Instruction
	for in := range r.reachedCode() {
		hasCases := in.Op == ir.OpSwitch && len(in.Args) > 2 // compilers use one with none as a block to break out of
		if hasCases || in.Op == ir.OpBranchConditional && !joinsConditions[in.Arg(1)] && !joinsConditions[in.Arg(2)] {
			if previous.Op == ir.OpSelectionMerge || previous.Op == ir.OpLoopMerge {
				t.branches[previous] = in
			} else {
				t.branches[in] = in
			}
		}
		if !in.Op.IsLine() {
			previous = in
		}
	}
	return t
}

func (t *tracer) start() {
	var same []uint32
	for axis, id := range t.invocation() {
		same = append(same, t.Equal(id, t.param(paramTraced+axis)))
	}
	t.StoreIf(t.All(same...), t.chosen, t.Number(1))
}

func (t *tracer) before(in *ir.Instruction) {
	if branch := t.branches[in]; branch != nil {
		t.log(trace.Branch, nil, func([]uint32) string { return "" }, branch.Arg(0))
	}
	if condition, isAssertion := t.assertion(in); isAssertion {
		t.log(trace.Assertion, nil, func([]uint32) string { return "" }, condition)
	}
}

func (t *tracer) after(in *ir.Instruction) {
	kind, value := trace.Assignment, in.Arg(1)
	switch {
	case in.Op == ir.OpStore:
	case in.Op == ir.OpImageWrite:
		value = in.Arg(2)
	case in.Op == ir.OpAtomicStore:
		value = in.Arg(3)
	case in.Op.IsAtomic():
		kind, value = trace.Atomic, in.ID
	default:
		return
	}
	operands := t.operandsOf(in)
	if len(operands) == 0 {
		return
	}
	o := operands[0]
	path, indices := t.pathTo(o, len(o.Indices)), t.outerIndices(o, len(o.Indices))
	if o.class == ir.ClassFunction || o.class == ir.ClassPrivate {
		if parameter, passed := t.parameters[o.Root]; passed {
			path[0] = parameter
		} else if name := t.Name(o.Root); name == "" || name == "indexable" { // the compiler's own
			return
		}
	}
	var position []uint32
	if texel := t.texelAccess(o); texel != nil {
		position = t.Words(texel.Arg(1))
	}
	t.log(kind, slices.Concat(indices, position), func(v []uint32) string {
		if position != nil {
			return fmt.Sprint(path.fill(v[:len(indices)]), tuple(v[len(indices):][:len(position)], true))
		}
		return path.fill(v[:len(indices)])
	}, value)
}

// log writes a step, with the words that its name needs and then its value.
func (t *tracer) log(kind trace.Kind, words []uint32, name func([]uint32) string, value uint32) {
	file, _ := t.Def(t.place.file).Text(0)
	if file == "" && len(t.out.source) > 0 { // the compiler's own code, such as naga's clearing of shared memory
		return
	}
	step := trace.Step{Kind: kind, File: file, Line: int(t.place.line), Type: t.flatType(t.TypeOf(value))}
	if step.Type != nil {
		words = append(words, t.flatten(value, t.TypeOf(value))...)
	}
	words = slices.Insert(words, 0, t.Number(len(t.out.traced)))
	t.out.traced = append(t.out.traced, traceSite{step, len(words), name})
	if t.loggers[len(words)] == 0 {
		t.loggers[len(words)] = t.Procedure(slices.Repeat([]uint32{t.UintType()}, len(words)), t.writeStep)
	}
	t.Call(t.loggers[len(words)], words...)
}

func (t *tracer) writeStep(words []uint32) {
	steps, used := t.Load(t.steps), t.Load(t.used)
	t.Store(t.steps, t.Plus(steps, t.Number(1)))
	t.When(t.All(t.IsSet(t.Load(t.chosen)), t.Less(steps, t.Number(trace.MaxSteps)), t.Less(used, t.Number(logWords))), func() {
		for i, word := range words {
			t.Store(t.scratchWord(t.Plus(used, t.Number(traceLog+i))), word)
		}
		t.Store(t.used, t.Plus(used, t.Number(len(words))))
	})
}

func (t *tracer) end() {
	t.When(t.IsSet(t.Load(t.chosen)), func() {
		for word, value := range [traceLog]uint32{t.Number(1), t.Load(t.steps), t.Load(t.used)} {
			t.Store(t.scratchWord(t.Number(word)), value)
		}
	})
}

// DecodeTrace reads the scratch buffer of a traced shader. It returns nil if the thread was not part of the dispatch.
func (k *Shader) DecodeTrace(scratch []byte, thread [3]uint32) *trace.Trace {
	w := reportWords(scratch)
	if w.at(traceEnded) == 0 {
		return nil
	}
	out := &trace.Trace{Thread: thread, Source: maps.Clone(k.source)}
	for at, end := traceLog, traceLog+int(w.at(traceUsed)); at < min(end, len(w)/4) && int(w.at(at)) < len(k.traced); {
		site := k.traced[w.at(at)]
		step, words := site.step, w.slice(at+1, site.words-1)
		step.Name = site.name(words)
		if step.Type != nil {
			step.Data = appendWords(nil, words[len(words)-step.Type.Size/4:]...)
		}
		out.Steps, at = append(out.Steps, step), at+site.words
	}
	out.Dropped = int(w.at(traceSteps)) - len(out.Steps)
	out.ReadMissingSource()
	return out
}
