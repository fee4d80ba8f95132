package instrument

import (
	"math/big"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// A phase is the code that a group runs from one barrier to the next. All its threads start a phase at the same
// barrier, or checkArrival reports that. So two accesses that share no phase cannot race on shared memory, and need
// not look for each other. That frees the reads in the inner loop of most tiled kernels.
type phases struct {
	*flow
	// A set of phases has a bit for the entry point's start, and one for the site of each barrier.
	started  map[*ir.Instruction]*big.Int // by each barrier
	stops    marks                        // barriers and calls
	atReturn map[uint32]phaseSet
	atStart  map[uint32]*big.Int
}

// A phaseSet is the phases that start within a function. inherits adds those in which the function was called.
type phaseSet struct {
	own      *big.Int
	inherits bool
}

func (r *rewriter) newPhases(barriers map[*ir.Instruction]int) *phases {
	p := &phases{
		flow: r.flow, started: map[*ir.Instruction]*big.Int{}, stops: marks{},
		atReturn: map[uint32]phaseSet{}, atStart: map[uint32]*big.Int{r.entry.Function: big.NewInt(1)},
	}
	for in := range r.reachedCode() {
		if site, isBarrier := barriers[in]; isBarrier {
			p.started[in] = new(big.Int).SetBit(new(big.Int), site, 1)
		}
		if p.started[in] != nil || in.Op == ir.OpFunctionCall {
			p.mark(p.stops, in)
		}
	}
	p.summarize(r.Module, r.entry.Function)
	return p
}

// of returns the phases in which an instruction can run.
func (p *phases) of(in *ir.Instruction) *big.Int {
	set, function := p.within(in), p.points[in].function.ID
	if !set.inherits {
		return set.own
	}
	if p.atStart[function] == nil {
		p.atStart[function] = new(big.Int)
		for _, call := range p.calls[function] {
			p.atStart[function].Or(p.atStart[function], p.of(call))
		}
	}
	return set.own.Or(set.own, p.atStart[function])
}

func (p *phases) within(in *ir.Instruction) phaseSet {
	own := new(big.Int)
	inherits := p.walkBack(in, p.stops, func(stop *ir.Instruction) bool {
		after := phaseSet{own: p.started[stop]}
		if stop.Op == ir.OpFunctionCall {
			after = p.atReturn[stop.Arg(0)]
		}
		own.Or(own, after.own)
		return after.inherits
	}, nil)
	return phaseSet{own, inherits}
}

// summarize works out atReturn for a function, after that of each one that it calls.
func (p *phases) summarize(m *ir.Module, function uint32) {
	if _, done := p.atReturn[function]; done {
		return
	}
	for _, in := range m.FunctionByID[function].Body {
		if in.Op == ir.OpFunctionCall {
			p.summarize(m, in.Arg(0))
		}
	}
	all := phaseSet{own: new(big.Int)}
	for _, end := range p.returns[function] {
		set := p.within(end)
		all = phaseSet{all.own.Or(all.own, set.own), all.inherits || set.inherits}
	}
	p.atReturn[function] = all
}

// noteRivals sets the rivals of accesses to one region of shared memory.
func (p *phases) noteRivals(accesses []*memoryAccess) {
	var ofKind [accessKinds]big.Int
	sets := make([]*big.Int, len(accesses))
	for i, a := range accesses {
		sets[i] = p.of(a.user)
		ofKind[a.kind].Or(&ofKind[a.kind], sets[i])
	}
	for i, a := range accesses {
		for kind := range accessKinds {
			a.rivals[kind] = a.kind.racesWith(kind) && new(big.Int).And(sets[i], &ofKind[kind]).Sign() != 0
		}
	}
}
