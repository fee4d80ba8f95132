package instrument

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// A flow tells what can run before an instruction. With that, phases.go and ranges.go prove checks needless.
type flow struct {
	points    map[*ir.Instruction]point
	calls     map[uint32][]*ir.Instruction // of each function
	returns   map[uint32][]*ir.Instruction // the instructions that end it
	arguments map[uint32][]argument        // for each parameter
	walks     int
}

type argument struct {
	call *ir.Instruction
	id   uint32
}

type block struct {
	function *ir.Function
	isFirst  bool
	end      *ir.Instruction
	before   []*block
	lastWalk int // that came through its end
}

// A point is where an instruction stands. at rises through a block.
type point struct {
	*block
	at int
}

func (r *rewriter) newFlow() *flow {
	f := &flow{
		points: map[*ir.Instruction]point{}, arguments: map[uint32][]argument{},
		calls: map[uint32][]*ir.Instruction{}, returns: map[uint32][]*ir.Instruction{},
	}
	for _, function := range r.Functions {
		if !r.reached[function.ID] {
			continue
		}
		var blocks []*block
		byLabel := map[uint32]*block{}
		for at, in := range function.Body {
			if in.Op == ir.OpLabel {
				byLabel[in.ID] = &block{function: function, isFirst: blocks == nil}
				blocks = append(blocks, byLabel[in.ID])
			}
			if blocks == nil {
				continue
			}
			current := blocks[len(blocks)-1]
			f.points[in] = point{current, at}
			switch in.Op {
			case ir.OpFunctionCall:
				f.calls[in.Arg(0)] = append(f.calls[in.Arg(0)], in)
				for i, parameter := range r.FunctionByID[in.Arg(0)].Params {
					f.arguments[parameter] = append(f.arguments[parameter], argument{in, in.Arg(1 + i)})
				}
			case ir.OpReturn, ir.OpReturnValue:
				f.returns[function.ID] = append(f.returns[function.ID], in)
			}
			if in.Op.EndsBlock() {
				current.end = in
			}
		}
		for _, b := range blocks {
			for _, label := range r.targetsOf(b.end) {
				if next := byLabel[label]; next != nil {
					next.before = append(next.before, b)
				}
			}
		}
	}
	return f
}

// targetsOf returns the labels to which a block's last instruction can branch.
func (r *rewriter) targetsOf(end *ir.Instruction) []uint32 {
	switch end.Op {
	case ir.OpBranch:
		return end.Args
	case ir.OpBranchConditional:
		return end.Args[1:3]
	case ir.OpSwitch:
		var labels []uint32
		for at := 1; at < len(end.Args); at += 1 + ir.WordsPer(r.TypeOf(end.Arg(0))) {
			labels = append(labels, end.Args[at])
		}
		return labels
	}
	return nil
}

// marks are some instructions by their block, each list in the order of the code.
type marks map[*block][]*ir.Instruction

func (f *flow) mark(m marks, in *ir.Instruction) {
	b := f.points[in].block
	m[b] = append(m[b], in)
}

// walkBack follows every path that leads to an instruction, backwards and within its function. A path ends at a mark
// or a branch that it may not pass. The result tells whether one leads to the function's start. passes and crosses
// must not start another walk.
func (f *flow) walkBack(from *ir.Instruction, m marks, passes func(*ir.Instruction) bool, crosses func(from, to *block) bool) (fromStart bool) {
	if f.points[from].block == nil { // in a damaged module
		return true
	}
	f.walks++
	for open := []point{f.points[from]}; len(open) > 0; {
		p, blocked := open[len(open)-1], false
		open = open[:len(open)-1]
		for _, in := range slices.Backward(m[p.block]) {
			blocked = blocked || f.points[in].at < p.at && !passes(in)
		}
		if blocked {
			continue
		}
		fromStart = fromStart || p.isFirst
		for _, b := range p.before {
			if (crosses == nil || crosses(b, p.block)) && b.lastWalk != f.walks {
				b.lastWalk = f.walks
				open = append(open, f.points[b.end])
			}
		}
	}
	return fromStart
}
