package instrument

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv"
	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
	"github.com/vkscript/vkscript/runtime/trace"
)

// Options says what Rewrite adds. Prints, assertions and indices into arrays of descriptors,
// which no device bounds, are always handled.
type Options struct {
	Split         bool // the shader sees the ids and counts of the whole dispatch that Params describes
	Guard         bool // out of a buffer's or image's range, writes are dropped and reads give zero
	GuardMatrices bool // as Guard, for cooperative matrices alone
	ConfineShared bool // an index past the end of a shared array stays inside it
	Check         bool // the first access out of range is reported, and none can reach memory that is not the shader's
	LoopLimit     int  // the turns after which the driver ends loops, which is then reported; 0 if it never does
	HideUniforms  bool // no branch seems to the driver to depend on uniform buffers alone
	DropFences    bool // only barriers of the whole group are left
	InStep        bool // the threads of a subgroup never part, so they need not wait for each other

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

// Shader is a rewritten shader, and what it takes to read its reports.
type Shader struct {
	Code []byte // the module's own where it needs no change
	// Binding numbers in set 0 that the shader did not use, or -1 where the buffer is not needed.
	ParamsBinding, ReportBinding int
	ScratchBinding               int // for one of BufferRaces, Trace and FindWriter
	// The buffer on GroupShadowBinding is for SharedRaces, where shared memory has no room. It takes GroupShadowBytes
	// for each group that is to be checked, and as much again once. Its contents do not matter.
	GroupShadowBinding, GroupShadowBytes int
	Watched                              []Slot // for BufferRaces and FindWriter
	Addressed                            int    // how many buffers BufferRaces can watch through their addresses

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
func (k *Shader) Prints() bool { return len(k.prints) > 0 }

// A rewriter instruments one entry point. Its first error ends the work.
type rewriter struct {
	ir.Builder
	channel
	Options
	survey
	entry     ir.EntryPoint
	reached   map[uint32]bool // the functions that it calls
	observers []observer
	out       *Shader
	err       error
	kept      [faultKinds]keptFault

	place         place    // of the instruction being rewritten
	loops         []string // where each one is
	sampledImages map[uint32]sampledImage
	nullable      map[uint32]bool
	addedBuiltIns map[uint32]uint32        // variables
	keepRolled    map[*ir.Instruction]bool // from unrollRequests
}

// A place is a line of source; file is the id of its name, or 0 in a stripped module.
type place struct{ file, line uint32 }

// A sampledImage is an OpSampledImage and the block that it is in. SPIR-V lets only that block use it.
type sampledImage struct {
	*ir.Instruction
	block uint32
}

// Rewrite instruments a module for one entry point; "" means the only one, or main.
// Changed code has that entry point alone, and takes the same specialization constants as before.
func Rewrite(m *spirv.Module, entry string, opts Options) (*Shader, error) {
	u, err := m.UsageOf(entry)
	if err != nil {
		return nil, err
	}
	r := &rewriter{
		Builder: ir.NewBuilder(m.Module), Options: opts, entry: u.Entry, reached: u.Reached, channel: channel{resources: m.Resources()},
		out:           &Shader{Code: m.Code, ParamsBinding: -1, ReportBinding: -1, ScratchBinding: -1, GroupShadowBinding: -1},
		sampledImages: map[uint32]sampledImage{}, nullable: map[uint32]bool{}, addedBuiltIns: map[uint32]uint32{},
	}
	if err := r.addObservers(); err != nil {
		return nil, err
	}
	if r.Check || len(r.observers) > 0 {
		r.keepRolled = r.unrollRequests()
	}
	for _, f := range m.Functions {
		if u.Reached[f.ID] {
			r.rewriteFunction(f)
		} else { // drivers without the extension refuse even prints that never run
			r.Code = append(r.Code, slices.DeleteFunc(slices.Clone(f.Body), r.isPrintf)...)
		}
	}
	main := r.wrapEntry()
	if r.NextID > ir.MaxBound {
		return nil, errors.New("the shader is too large to be instrumented")
	}
	if r.NextID != m.Bound || slices.ContainsFunc(m.Sections[ir.SectionHeading], importsPrintf) {
		r.out.Code = r.assemble(main)
	}
	if r.err != nil {
		return nil, r.err
	}
	return r.out, nil
}

// line names the current line, as in blur.comp:12. It is empty in a stripped module.
func (r *rewriter) line() string {
	file, _ := r.Def(r.place.file).Text(0)
	if file == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", file, r.place.line)
}

// where starts a message about the current line.
func (r *rewriter) where() string { return linePrefix(r.line()) }

// linePrefix gives "blur.comp:12: ", or nothing in a stripped module.
func linePrefix(line string) string {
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

func (r *rewriter) rewriteFunction(f *ir.Function) {
	var phis []*ir.Instruction
	var label uint32
	lastPart := map[uint32]uint32{} // of each block, which guards may split
	hoisted := false
	for i, in := range r.followLines(f) {
		original := in
		for _, o := range r.observers {
			o.before(original)
		}
		switch {
		case in.Op == ir.OpLabel:
			label, hoisted = in.ID, false
		case in.Op == ir.OpPhi:
			in = &ir.Instruction{Op: in.Op, Type: in.Type, ID: in.ID, Args: slices.Clone(in.Args)}
			phis = append(phis, in)
		case in.Op == ir.OpLoopMerge:
			r.loops = append(r.loops, r.where())
			if hoisted {
				continue
			}
			in = r.withoutUnrolling(in)
		case in.Op.EndsBlock():
			lastPart[label] = r.Block
		}
		if r.Block == label && in.Op != ir.OpLabel && r.needsGuard(in) {
			hoisted = r.hoistLoopMerge(f.Body[i:])
		}
		r.rewrite(in)
		for _, o := range r.observers {
			o.after(original)
		}
	}
	for _, phi := range phis {
		for i := 1; i < len(phi.Args); i += 2 {
			phi.Args[i] = lastPart[phi.Args[i]]
		}
	}
}

// followLines yields a function's instructions, with r.place at the line of each.
func (r *rewriter) followLines(f *ir.Function) iter.Seq2[int, *ir.Instruction] {
	return func(yield func(int, *ir.Instruction) bool) {
		var start place
		for i, in := range f.Body {
			if in.Op == ir.OpFunction {
				start = r.place
			} else if in.Op == ir.OpLine && !r.isMisplacedLine(in, f.Body[i+1], start) {
				r.place = place{in.Arg(0), in.Arg(1)}
			}
			if !yield(i, in) {
				return
			}
		}
	}
}

// isMisplacedLine works around glslang. To the first use of a global array whose length is a specialization constant,
// it gives the line of the array's declaration.
func (r *rewriter) isMisplacedLine(line, next *ir.Instruction, function place) bool {
	array := r.Pointee(next.Arg(0))
	_, fixed := r.Literal(array.Arg(1))
	return next.Op.IsAccessChain() && array.Op == ir.OpTypeArray && !fixed &&
		line.Arg(0) == function.file && line.Arg(1) < function.line
}

// hoistLoopMerge is called before a guard splits a block. A loop branches back to the start of its header block, and
// that block must hold the OpLoopMerge. So if this block is a header, the OpLoopMerge is written now, in its first
// part, and the function returns true.
func (r *rewriter) hoistLoopMerge(rest []*ir.Instruction) bool {
	end := slices.IndexFunc(rest, func(in *ir.Instruction) bool { return in.Op.EndsBlock() })
	at := slices.IndexFunc(rest[:end+1], func(in *ir.Instruction) bool { return in.Op == ir.OpLoopMerge })
	if at < 0 {
		return false
	}
	merge, branch, body := r.withoutUnrolling(rest[at]), rest[end], r.NewID()
	leaves := func(label uint32) bool { return label == merge.Arg(0) || label == merge.Arg(1) }
	if branch.Op == ir.OpBranchConditional && !leaves(branch.Arg(1)) && !leaves(branch.Arg(2)) {
		r.fail("a loop whose header branches two ways inside it cannot be checked: give vkscript unoptimized code")
	}
	if merge.Arg(1) == r.Block {
		merge = merge.With(1, body)
	}
	r.Put(merge)
	r.Do(ir.OpBranch, body)
	r.Begin(body)
	return true
}

func (r *rewriter) rewrite(in *ir.Instruction) {
	switch {
	case r.isPrintf(in):
		r.printf(in)
	case r.DropFences && r.dropFence(in):
	case r.InStep && r.relaxSubgroupBarrier(in):
	case r.Split && r.shiftBuiltIn(in):
	case in.Op == ir.OpArrayLength && r.isEmpty(r.OriginOf(in.Arg(0)).Root):
		r.Put(&ir.Instruction{Op: ir.OpCopyObject, Type: in.Type, ID: in.ID, Args: []uint32{r.Null(in.Type)}})
	default:
		r.guard(in)
	}
}

func (r *rewriter) isEmpty(variable uint32) bool {
	set, binding, bound := r.SlotOf(variable)
	return bound && slices.Contains(r.Empty, [2]uint32{set, binding})
}

// wrapEntry returns the function to start at. Where anything must run before or after the entry point's own
// function, that is a new one which calls it.
func (r *rewriter) wrapEntry() uint32 {
	probe := r.LoopLimit > 0 && len(r.loops) > 0
	if !probe && len(r.out.faults) == 0 && len(r.observers) == 0 {
		return r.entry.Function
	}
	return r.Procedure(nil, func([]uint32) {
		for _, o := range r.observers {
			o.start()
		}
		if probe {
			r.onRealLanes(func() { r.Call(r.entry.Function) })
		} else {
			r.Call(r.entry.Function)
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
