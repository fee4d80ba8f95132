package spirv

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/vkscript/vkscript/runtime/trace"
)

// Instrumentation says what Instrument adds. Prints, assertions and indices into arrays of descriptors,
// which no device bounds, are always handled.
type Instrumentation struct {
	Split         bool // the shader sees the ids and counts of the whole dispatch that Params describes
	Guard         bool // out of a buffer's or image's range, writes are dropped and reads give zero
	GuardMatrices bool // as Guard, for cooperative matrices alone
	ConfineShared bool // an index past the end of a shared array stays inside it
	Check         bool // the first access out of range is reported, and none can reach memory that is not the shader's
	LoopLimit     int  // the turns after which the driver ends loops, which is then reported; 0 if it never does

	// The options below make code that suits only the given values of the specialization constants.
	SharedRaces bool // report races on shared memory, reads of it that nothing wrote, and barriers that only some threads reach
	BufferRaces bool // report races on buffers and images
	NaNs        bool // report an operation that makes a NaN or an infinity from finite operands
	Trace       bool // log the steps of the thread Params.Traced, for DecodeTrace
	FindWriter  bool // note the thread that writes into Params.Windows, for DecodeWriter

	Constants          map[uint32]uint64 // as for Reflect
	SharedRoom         int               // the bytes of shared memory that the device has beyond the shader's own
	SubgroupArithmetic bool              // the device has that feature

	// Descriptors tells how many a slot has, for arrays that the shader gives no length. It may be nil.
	Descriptors func(set, binding uint32) int
	// Empty lists the set and binding of each buffer whose length is 0, whatever has to be bound in its place.
	Empty [][2]uint32
}

// Instrumented is a rewritten shader, and what it takes to read its reports.
type Instrumented struct {
	Code []byte // the module's own where it needs no change
	// Binding numbers in set 0 that the shader did not use, or -1 where the buffer is not needed.
	ParamsBinding, ReportBinding int
	ScratchBinding               int // for one of BufferRaces, Trace and FindWriter
	// The buffer on GroupShadowBinding is for SharedRaces, where shared memory has no room. It takes GroupShadowBytes
	// for each group that is to be checked, and as much again once. Its contents do not matter.
	GroupShadowBinding, GroupShadowBytes int
	Watched                              []Slot // for BufferRaces and FindWriter

	windows    int
	shadow     shadowShape
	localSize  [3]uint32
	traced     []traceSite
	source     map[trace.Line]string
	prints     []printSite
	faults     []faultSite
	cutMessage string
}

// Prints tells whether the shader may print.
func (k *Instrumented) Prints() bool { return len(k.prints) > 0 }

// A rewriter instruments one entry point. Its first error ends the work.
type rewriter struct {
	builder
	channel
	Instrumentation
	survey
	entry     entryPoint
	reached   map[uint32]bool // the functions that it calls
	observers []observer
	out       *Instrumented
	err       error
	kept      [faultKinds]keptFault

	place         place    // of the instruction being rewritten
	loops         []string // where each one is
	sampledImages map[uint32]sampledImage
	nullable      map[uint32]bool
	addedBuiltIns map[uint32]uint32     // variables
	keepRolled    map[*instruction]bool // from unrollRequests
}

// A place is a line of source; file is the id of its name, or 0 in a stripped module.
type place struct{ file, line uint32 }

// A sampledImage is an OpSampledImage, which only its own block may use.
type sampledImage struct {
	*instruction
	block uint32
}

// Instrument rewrites the module for one entry point; "" means the only one, or main.
// Changed code has that entry point alone, and takes the same specialization constants as before.
func (m *Module) Instrument(entry string, opts Instrumentation) (*Instrumented, error) {
	u, err := m.usageOf(entry)
	if err != nil {
		return nil, err
	}
	r := &rewriter{
		builder: newBuilder(m), Instrumentation: opts, entry: u.entry, reached: u.reached,
		out:           &Instrumented{Code: m.code, ParamsBinding: -1, ReportBinding: -1, ScratchBinding: -1, GroupShadowBinding: -1},
		sampledImages: map[uint32]sampledImage{}, nullable: map[uint32]bool{}, addedBuiltIns: map[uint32]uint32{},
	}
	if err := r.addObservers(); err != nil {
		return nil, err
	}
	if r.Check || len(r.observers) > 0 {
		r.keepRolled = r.unrollRequests()
	}
	for _, f := range m.functions {
		if u.reached[f.id] {
			r.rewriteFunction(f)
		} else { // drivers without the extension refuse even prints that never run
			r.code = append(r.code, slices.DeleteFunc(slices.Clone(f.body), m.isPrintf)...)
		}
	}
	main := r.wrapEntry()
	if r.nextID > maxBound {
		return nil, errors.New("the shader is too large to be instrumented")
	}
	if r.nextID != m.bound || slices.ContainsFunc(m.sections[sectionHeading], importsPrintf) {
		r.out.Code = r.assemble(main)
	}
	if r.err != nil {
		return nil, r.err
	}
	return r.out, nil
}

// line names the current line, as in blur.comp:12. It is empty in a stripped module.
func (r *rewriter) line() string {
	file, _ := r.def(r.place.file).text(0)
	if file == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", file, r.place.line)
}

// where starts a message about the current line.
func (r *rewriter) where() string { return prefix(r.line()) }

func prefix(line string) string {
	if line == "" {
		return ""
	}
	return line + ": "
}

func (r *rewriter) fail(format string, args ...any) {
	if r.err == nil {
		r.err = errors.New(r.where() + fmt.Sprintf(format, args...))
	}
}

func (r *rewriter) rewriteFunction(f *function) {
	var phis []*instruction
	var label uint32
	lastPart := map[uint32]uint32{} // of each block, which guards may split
	hoisted := false
	for i, in := range r.followLines(f) {
		original := in
		for _, o := range r.observers {
			o.before(original)
		}
		switch {
		case in.op == opLabel:
			label, hoisted = in.id, false
		case in.op == opPhi:
			in = &instruction{in.op, in.typ, in.id, slices.Clone(in.args)}
			phis = append(phis, in)
		case in.op == opLoopMerge:
			r.loops = append(r.loops, r.where())
			if hoisted {
				continue
			}
			in = r.withoutUnrolling(in)
		case in.op.endsBlock():
			lastPart[label] = r.block
		}
		if r.block == label && in.op != opLabel && r.needsGuard(in) {
			hoisted = r.hoistLoopMerge(f.body[i:])
		}
		r.rewrite(in)
		for _, o := range r.observers {
			o.after(original)
		}
	}
	for _, phi := range phis {
		for i := 1; i < len(phi.args); i += 2 {
			phi.args[i] = lastPart[phi.args[i]]
		}
	}
}

// followLines yields a function's instructions, with r.place at the line of each.
func (r *rewriter) followLines(f *function) iter.Seq2[int, *instruction] {
	return func(yield func(int, *instruction) bool) {
		var start place
		for i, in := range f.body {
			if in.op == opFunction {
				start = r.place
			} else if in.op == opLine && !r.isMisplacedLine(in, f.body[i+1], start) {
				r.place = place{in.arg(0), in.arg(1)}
			}
			if !yield(i, in) {
				return
			}
		}
	}
}

// isMisplacedLine works around glslang. To the first use of a global array whose length is a specialization constant,
// it gives the line of the array's declaration.
func (r *rewriter) isMisplacedLine(line, next *instruction, function place) bool {
	array := r.pointee(next.arg(0))
	_, fixed := r.literal(array.arg(1))
	return next.op.isAccessChain() && array.op == opTypeArray && !fixed &&
		line.arg(0) == function.file && line.arg(1) < function.line
}

// hoistLoopMerge comes before a block is split. If the rest of the block makes it a loop's header, the
// OpLoopMerge has to stay in the first part, where the loop branches back to, so it is written now.
func (r *rewriter) hoistLoopMerge(rest []*instruction) bool {
	end := slices.IndexFunc(rest, func(in *instruction) bool { return in.op.endsBlock() })
	at := slices.IndexFunc(rest[:end+1], func(in *instruction) bool { return in.op == opLoopMerge })
	if at < 0 {
		return false
	}
	merge, branch, body := r.withoutUnrolling(rest[at]), rest[end], r.newID()
	leaves := func(label uint32) bool { return label == merge.arg(0) || label == merge.arg(1) }
	if branch.op == opBranchConditional && !leaves(branch.arg(1)) && !leaves(branch.arg(2)) {
		r.fail("a loop whose header branches two ways inside it cannot be checked: give vkscript unoptimized code")
	}
	if merge.arg(1) == r.block {
		merge = merge.with(1, body)
	}
	r.put(merge)
	r.do(opBranch, body)
	r.begin(body)
	return true
}

func (r *rewriter) rewrite(in *instruction) {
	switch {
	case r.isPrintf(in):
		r.printf(in)
	case r.Split && r.shiftBuiltIn(in):
	case in.op == opArrayLength && r.isEmpty(r.originOf(in.arg(0)).root):
		r.put(&instruction{opCopyObject, in.typ, in.id, []uint32{r.null(in.typ)}})
	default:
		r.guard(in)
	}
}

func (r *rewriter) isEmpty(variable uint32) bool {
	set, binding, bound := r.slotOf(variable)
	return bound && slices.Contains(r.Empty, [2]uint32{set, binding})
}

// wrapEntry returns the function to start at. Where anything must run before or after the entry point's own
// function, that is a new one which calls it.
func (r *rewriter) wrapEntry() uint32 {
	probe := r.LoopLimit > 0 && len(r.loops) > 0
	if !probe && len(r.out.faults) == 0 && len(r.observers) == 0 {
		return r.entry.function
	}
	return r.procedure(nil, func([]uint32) {
		for _, o := range r.observers {
			o.start()
		}
		if probe {
			r.onRealLanes(func() { r.call(r.entry.function) })
		} else {
			r.call(r.entry.function)
		}
		for _, o := range r.observers {
			o.end()
		}
		if probe {
			r.probeLoopBudget()
		}
		r.reportFaults()
	})
}
