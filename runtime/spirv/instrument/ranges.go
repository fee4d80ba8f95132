package instrument

import (
	"math"
	"math/bits"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// ranges proves that indices are small: those made of thread ids, constants, remainders and the counters of loops.
// Such an index needs no test, which makes a checked kernel quicker to compile and to run.
type ranges struct {
	*rewriter
	known    map[component]span
	stores   map[uint32]marks // to each local variable; nil if it can change in other ways
	counters map[uint32]span  // what holds of a variable at all times
}

type component struct{ id, index uint32 }

// A span is what is known of a 32-bit integer, read as unsigned: its greatest value, and how many low bits are zero.
type span struct {
	most  uint64
	zeros int
}

var anything, nothing = span{math.MaxUint32, 0}, span{0, 32}

// spanOf wraps round as the shader does.
func spanOf(most uint64, zeros int) span {
	zeros = min(zeros, 32)
	return span{min(most, math.MaxUint32) >> zeros << zeros, zeros}
}

func (s span) or(t span) span { return span{max(s.most, t.most), min(s.zeros, t.zeros)} }

func (r *rewriter) newRanges() *ranges {
	return &ranges{r, map[component]span{}, map[uint32]marks{}, map[uint32]span{}}
}

// of returns the span of a scalar, or of a vector's component.
func (g *ranges) of(id, index uint32) span {
	key := component{id, index}
	if _, known := g.known[key]; !known {
		g.known[key] = anything // for a value that depends on itself
		if scalar, _ := g.ShapeOf(g.TypeOf(id)); scalar.Op == ir.OpTypeInt && ir.WidthOf(scalar) == 32 {
			g.known[key] = g.work(g.Def(id), index)
		}
	}
	return g.known[key]
}

func (g *ranges) work(in *ir.Instruction, index uint32) span {
	if v := g.constants.Values[in.ID]; v != nil && g.Def(in.Type).Op == ir.OpTypeInt && in.Op != ir.OpUndef {
		return spanOf(v.Bits, bits.TrailingZeros64(v.Bits))
	}
	operand := func(i int) span { return g.of(in.Arg(i), index) }
	switch in.Op {
	case ir.OpLoad:
		return g.ofLoad(in, index)
	case ir.OpCopyObject, ir.OpBitcast:
		return operand(0)
	case ir.OpCompositeExtract:
		return g.of(in.Arg(0), in.Arg(1))
	case ir.OpVectorShuffle:
		if from := in.Arg(2 + int(index)); from < g.TypeOf(in.Arg(0)).Arg(1) {
			return g.of(in.Arg(0), from)
		}
	case ir.OpSelect:
		return operand(1).or(operand(2))
	case ir.OpIAdd:
		return spanOf(operand(0).most+operand(1).most, min(operand(0).zeros, operand(1).zeros))
	case ir.OpIMul:
		return spanOf(operand(0).most*operand(1).most, operand(0).zeros+operand(1).zeros)
	case ir.OpBitwiseAnd:
		return spanOf(min(operand(0).most, operand(1).most), max(operand(0).zeros, operand(1).zeros))
	case ir.OpBitwiseOr, ir.OpBitwiseXor:
		either := operand(0).or(operand(1))
		return spanOf(1<<bits.Len64(either.most)-1, either.zeros)
	case ir.OpUDiv, ir.OpSDiv, ir.OpUMod, ir.OpSMod, ir.OpSRem, ir.OpShiftLeftLogical, ir.OpShiftRightLogical, ir.OpShiftRightArithmetic:
		if by := g.constants.Values[in.Arg(1)]; by != nil && by.Bits > 0 && by.Bits <= math.MaxInt32 {
			return byConstant(in.Op, operand(0), by.Bits)
		}
	case ir.OpFunctionParameter:
		all := nothing
		for _, a := range g.flow.arguments[in.ID] {
			all = all.or(g.of(a.id, index))
		}
		return all
	case ir.OpFunctionCall:
		all := nothing
		for _, end := range g.flow.returns[in.Arg(0)] {
			all = all.or(g.of(end.Arg(0), index))
		}
		return all
	}
	return anything
}

func byConstant(op ir.Opcode, s span, n uint64) span {
	signed := op == ir.OpSDiv || op == ir.OpSMod || op == ir.OpSRem || op == ir.OpShiftRightArithmetic
	switch {
	case signed && s.most > math.MaxInt32:
	case op == ir.OpUDiv, op == ir.OpSDiv:
		return spanOf(s.most/n, 0)
	case op == ir.OpUMod, op == ir.OpSMod, op == ir.OpSRem:
		return spanOf(min(s.most, n-1), 0)
	case n >= 32:
	case op == ir.OpShiftLeftLogical:
		return spanOf(s.most<<n, s.zeros+int(n))
	default:
		return spanOf(s.most>>n, 0)
	}
	return anything
}

func (g *ranges) ofLoad(load *ir.Instruction, index uint32) span {
	origin := g.OriginOf(load.Arg(0))
	if len(origin.Indices) > 0 {
		at, constant := g.Literal(origin.Indices[0])
		if !constant || g.Pointee(origin.Root).Op != ir.OpTypeVector {
			return anything
		}
		index = uint32(at)
	}
	switch builtIn, _ := g.Decoration(origin.Root, ir.Whole, ir.DecorBuiltIn); {
	case builtIn == ir.BuiltInLocalInvocationID && index < 3:
		return spanOf(uint64(g.groupSize[index]-1), 0)
	case builtIn == ir.BuiltInLocalInvocationIndex:
		return spanOf(uint64(g.groupThreads()-1), 0)
	}
	return g.ofVariable(origin.Root, index, load)
}

// ofVariable returns the span of a local variable as an instruction finds it.
func (g *ranges) ofVariable(variable, index uint32, in *ir.Instruction) span {
	stores := g.storesTo(variable)
	if stores == nil {
		return anything
	}
	if g.Def(variable).Op != ir.OpFunctionParameter {
		always := g.ofCounter(variable)
		now := g.search(variable, index, in, always.most <= math.MaxInt32)
		return spanOf(now.most, max(now.zeros, always.zeros))
	}
	if len(stores) > 0 {
		return anything
	}
	all := nothing
	for _, a := range g.flow.arguments[variable] {
		all = all.or(g.ofVariable(a.id, index, a.call))
	}
	return all
}

// search looks back along each path for a store, or for a branch that has compared the variable. A comparison of
// signed numbers only bounds one that is not negative.
func (g *ranges) search(variable, index uint32, from *ir.Instruction, notNegative bool) span {
	var values []uint32
	all := nothing
	unset := g.flow.walkBack(from, g.stores[variable], func(store *ir.Instruction) bool {
		values = append(values, store.Arg(1))
		return false
	}, func(from, to *block) bool {
		most, bounded := g.boundBy(from, to, variable, notNegative)
		if bounded {
			all = all.or(spanOf(most, 0))
		}
		return !bounded
	})
	if unset {
		return anything
	}
	for _, value := range values {
		all = all.or(g.of(value, index))
	}
	return all
}

// boundBy returns the variable's greatest value, where the branch between two blocks compares it with a constant.
func (g *ranges) boundBy(from, to *block, variable uint32, notNegative bool) (most uint64, bounded bool) {
	branch := from.end
	if branch.Op != ir.OpBranchConditional || branch.Arg(1) == branch.Arg(2) {
		return 0, false
	}
	test, holds := g.Def(branch.Arg(0)), g.flow.points[g.Def(branch.Arg(1))].block == to
	load, limit := g.Def(test.Arg(0)), g.constants.Values[test.Arg(1)]
	comparison, compares := comparisons[test.Op]
	if !compares || comparison.boundsIfTrue != holds || comparison.signed && !notNegative ||
		limit == nil || limit.Bits < comparison.below || limit.Bits > math.MaxInt32 ||
		load.Op != ir.OpLoad || load.Arg(0) != variable || g.flow.points[load].block != from {
		return 0, false
	}
	for _, store := range g.stores[variable][from] {
		if g.flow.points[store].at > g.flow.points[load].at {
			return 0, false
		}
	}
	return limit.Bits - comparison.below, true
}

// comparisons says on which branch the left operand is at most the right one less below.
var comparisons = map[ir.Opcode]struct {
	boundsIfTrue, signed bool
	below                uint64
}{
	ir.OpULessThan: {true, false, 1}, ir.OpULessThanEqual: {true, false, 0},
	ir.OpSLessThan: {true, true, 1}, ir.OpSLessThanEqual: {true, true, 0},
	ir.OpUGreaterThanEqual: {false, false, 1}, ir.OpUGreaterThan: {false, false, 0},
	ir.OpSGreaterThanEqual: {false, true, 1}, ir.OpSGreaterThan: {false, true, 0},
}

// ofCounter returns a span that holds after each store to a scalar, of which some may add to it. Those are taken to
// find it not negative, which the result bears out if it is not negative either.
func (g *ranges) ofCounter(variable uint32) span {
	if _, known := g.counters[variable]; known {
		return g.counters[variable]
	}
	g.counters[variable] = anything
	if g.Pointee(variable).Op != ir.OpTypeInt {
		return anything
	}
	all, counts := nothing, false
	var others []uint32
	for _, store := range g.memory.users[variable] {
		if store.Op != ir.OpStore {
			continue
		}
		sum := g.Def(store.Arg(1))
		if load := g.Def(sum.Arg(0)); sum.Op == ir.OpIAdd && load.Op == ir.OpLoad && load.Arg(0) == variable {
			step := g.of(sum.Arg(1), 0)
			all, counts = all.or(span{g.search(variable, 0, load, true).most + step.most, step.zeros}), true
		} else {
			others = append(others, sum.ID)
		}
	}
	if counts && !g.mayBeUnset(variable) {
		for _, value := range others {
			all = all.or(g.of(value, 0))
		}
		g.counters[variable] = all
	}
	return g.counters[variable]
}

func (g *ranges) mayBeUnset(variable uint32) bool {
	return slices.ContainsFunc(g.memory.users[variable], func(user *ir.Instruction) bool {
		return user.Op != ir.OpStore && !g.IsDebugInfo(user) &&
			g.flow.walkBack(user, g.stores[variable], func(*ir.Instruction) bool { return false }, nil)
	})
}

// storesTo returns the stores to a local variable, or nil if it can change in any other way.
func (g *ranges) storesTo(variable uint32) marks {
	stores, known := g.stores[variable]
	if known || g.TypeOf(variable).Op != ir.OpTypePointer || g.TypeOf(variable).Arg(0) != ir.ClassFunction ||
		g.Def(variable).Op != ir.OpVariable && g.Def(variable).Op != ir.OpFunctionParameter {
		return stores
	}
	stores = marks{}
	for _, user := range g.memory.users[variable] {
		if user.Op == ir.OpStore && user.Arg(0) == variable {
			g.flow.mark(stores, user)
		} else if !g.onlyReads(user, variable) {
			stores = nil
			break
		}
	}
	g.stores[variable] = stores
	return stores
}

func (g *ranges) onlyReads(user *ir.Instruction, pointer uint32) bool {
	switch {
	case user.Op.IsAccessChain():
		for _, next := range g.memory.users[user.ID] {
			if next.Op != ir.OpLoad {
				return false
			}
		}
		return true
	case user.Op == ir.OpFunctionCall:
		for i, parameter := range g.FunctionByID[user.Arg(0)].Params {
			if user.Arg(1+i) == pointer && (g.storesTo(parameter) == nil || len(g.storesTo(parameter)) > 0) {
				return false
			}
		}
		return true
	}
	return user.Op == ir.OpLoad || g.IsDebugInfo(user)
}
