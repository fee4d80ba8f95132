package spirv

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vkscript/vkscript/runtime/trace"
)

// tracer makes one thread log what it assigns and which way it branches.
type tracer struct {
	*rewriter
	// Private variables: whether this is the thread, the steps that it has made, and the words that they have taken.
	chosen, steps, used uint32

	loggers    map[int]uint32    // the functions that log a step, by its number of words
	parameters map[uint32]string // names for the temporaries in which glslang passes arguments
	branches   map[*instruction]*instruction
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
		rewriter: r, chosen: r.privateWord(), steps: r.privateWord(), used: r.privateWord(),
		loggers: map[int]uint32{}, parameters: map[uint32]string{}, branches: map[*instruction]*instruction{},
	}
	r.out.source = r.sourceLines()
	joinsConditions := map[uint32]bool{} // the labels at which && and || end
	var label uint32
	for in := range r.reachedCode() {
		switch {
		case in.op == opLabel:
			label = in.id
		case in.op == opPhi && r.def(in.typ).op == opTypeBool:
			joinsConditions[label] = true
		case in.op == opFunctionCall:
			for i, argument := range in.args[1:] {
				if r.name(argument) == "param" {
					t.parameters[argument] = r.name(r.functionByID[in.arg(0)].params[i])
				}
			}
		}
	}
	// Nothing may stand between a branch and its merge instruction, so the branch is logged before that.
	var previous *instruction
	for in := range r.reachedCode() {
		hasCases := in.op == opSwitch && len(in.args) > 2 // compilers use one with none as a block to break out of
		if hasCases || in.op == opBranchConditional && !joinsConditions[in.arg(1)] && !joinsConditions[in.arg(2)] {
			if previous.op == opSelectionMerge || previous.op == opLoopMerge {
				t.branches[previous] = in
			} else {
				t.branches[in] = in
			}
		}
		if !in.op.isLine() {
			previous = in
		}
	}
	return t
}

func (t *tracer) start() {
	var same []uint32
	for axis, id := range t.invocation() {
		same = append(same, t.equal(id, t.param(paramTraced+axis)))
	}
	t.storeIf(t.all(same...), t.chosen, t.number(1))
}

func (t *tracer) before(in *instruction) {
	if branch := t.branches[in]; branch != nil {
		t.log(trace.Branch, nil, func([]uint32) string { return "" }, branch.arg(0))
	}
	if condition, isAssertion := t.assertion(in); isAssertion {
		t.log(trace.Assertion, nil, func([]uint32) string { return "" }, condition)
	}
}

func (t *tracer) after(in *instruction) {
	kind, value := trace.Assignment, in.arg(1)
	switch {
	case in.op == opStore:
	case in.op == opImageWrite:
		value = in.arg(2)
	case in.op == opAtomicStore:
		value = in.arg(3)
	case in.op.isAtomic():
		kind, value = trace.Atomic, in.id
	default:
		return
	}
	operands := t.operandsOf(in)
	if len(operands) == 0 {
		return
	}
	o := operands[0]
	path, indices := t.pathTo(o, len(o.indices)), t.outerIndices(o, len(o.indices))
	if o.class == classFunction || o.class == classPrivate {
		if parameter, passed := t.parameters[o.root]; passed {
			path[0] = parameter
		} else if name := t.name(o.root); name == "" || name == "indexable" { // the compiler's own
			return
		}
	}
	var position []uint32
	if texel := t.texelAccess(o); texel != nil {
		position = t.words(texel.arg(1))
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
	file, _ := t.def(t.place.file).text(0)
	if file == "" && len(t.out.source) > 0 { // the compiler's own code, such as naga's clearing of shared memory
		return
	}
	step := trace.Step{Kind: kind, File: file, Line: int(t.place.line), Type: t.flatType(t.typeOf(value))}
	if step.Type != nil {
		words = append(words, t.flatten(value, t.typeOf(value))...)
	}
	words = slices.Insert(words, 0, t.number(len(t.out.traced)))
	t.out.traced = append(t.out.traced, traceSite{step, len(words), name})
	if t.loggers[len(words)] == 0 {
		t.loggers[len(words)] = t.procedure(slices.Repeat([]uint32{t.uintType()}, len(words)), t.writeStep)
	}
	t.call(t.loggers[len(words)], words...)
}

func (t *tracer) writeStep(words []uint32) {
	steps, used := t.load(t.steps), t.load(t.used)
	t.store(t.steps, t.plus(steps, t.number(1)))
	t.when(t.all(t.isSet(t.load(t.chosen)), t.less(steps, t.number(trace.MaxSteps)), t.less(used, t.number(logWords))), func() {
		for i, word := range words {
			t.store(t.scratchWord(t.plus(used, t.number(traceLog+i))), word)
		}
		t.store(t.used, t.plus(used, t.number(len(words))))
	})
}

func (t *tracer) end() {
	t.when(t.isSet(t.load(t.chosen)), func() {
		for word, value := range [traceLog]uint32{t.number(1), t.load(t.steps), t.load(t.used)} {
			t.store(t.scratchWord(t.number(word)), value)
		}
	})
}

// DecodeTrace reads the scratch buffer of a traced shader. It returns nil if the thread was not part of the dispatch.
func (k *Instrumented) DecodeTrace(scratch []byte, thread [3]uint32) *trace.Trace {
	w := reportWords(scratch)
	if w.at(traceEnded) == 0 {
		return nil
	}
	out := &trace.Trace{Thread: thread, Source: maps.Clone(k.source)}
	for at, end := traceLog, traceLog+int(w.at(traceUsed)); at < min(end, len(w)/4) && int(w.at(at)) < len(k.traced); {
		site := k.traced[w.at(at)]
		step, words := site.step, w.slice(at+1, site.words-1)
		if step.Name = site.name(words); step.Type != nil {
			step.Data = appendWords(nil, words[len(words)-step.Type.Size/4:]...)
		}
		out.Steps, at = append(out.Steps, step), at+site.words
	}
	out.Dropped = int(w.at(traceSteps)) - len(out.Steps)
	out.ReadMissingSource()
	return out
}
